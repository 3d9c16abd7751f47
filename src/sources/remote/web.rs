//! A catalog on the web, or a whole simple index.

use std::collections::{BTreeMap, HashSet};

use super::{Error, Extent, Found, MAX_DOCUMENT, MAX_PAGES, Offer, Remote};
use crate::config::HUB;
use crate::formats::{self, Document, SimpleLink};
use crate::model::Link;
use crate::net::{self, Request};
use crate::python::ProjectName;
use crate::report::{Code, Origin, Report};

/// Only an index's JSON has sizes and upload times.
const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, */*;q=0.5";
/// Each page is held whole while it is read.
const PAGES_AT_ONCE: usize = 16;

/// A catalog, the root of an index, or the page of one project.
struct WebPage {
    found: Found,
    /// If it lists no wheel, the pages just below it that could be those of projects.
    project_pages: BTreeMap<Link, ProjectName>,
}

pub(super) fn list(remote: &Remote, url: &Link, report: &mut Report) -> Result<Found, Error> {
    let root = read(remote, url, report)?;
    if root.project_pages.len() > MAX_PAGES {
        return Err(Error::Invalid(format!(
            "it has more than {MAX_PAGES} projects; name those that you want in `projects`"
        )));
    }
    let project_pages = Vec::from_iter(root.project_pages);
    let answers = net::concurrently(&project_pages, PAGES_AT_ONCE, |(url, _)| {
        let mut report = Report::default();
        (read(remote, url, &mut report), report)
    });

    let live = remote.locked.iter().filter(|wheel| wheel.is_live());
    let had_wheels: HashSet<_> = live.filter_map(|wheel| wheel.project()).collect();
    let mut found = root.found;
    for ((url, project), (page, page_report)) in project_pages.iter().zip(answers) {
        report.append(page_report);
        let (code, trouble) = match page {
            // A host in trouble may answer 200 with a page of apology.
            Ok(page) if page.found.offers.is_empty() => {
                if remote.accept_removals || !had_wheels.contains(project) {
                    continue;
                }
                (Code::SourceShrank, "has lost all of its wheels".to_owned())
            }
            Ok(mut page) => {
                found.offers.append(&mut page.found.offers);
                continue;
            }
            // A page that is missing today may be back tomorrow; the links themselves will tell.
            Err(error) if error.is_not_found() => {
                (Code::DeadLink, format!("could not be read: {error}"))
            }
            Err(error) => (Code::SourceCutShort, format!("could not be read: {error}")),
        };
        report.push(code, &remote.origin(), format!("{url} {trouble}"));
        found.extent = Extent::Partial;
    }
    Ok(found)
}

fn read(remote: &Remote, url: &Link, report: &mut Report) -> Result<WebPage, Error> {
    let mut request = Request::new(url.as_str())?.accept(ACCEPT);
    if remote.source.private {
        request = request.with_token();
    }
    let page = remote.client.get(&request, MAX_DOCUMENT)?;
    let base = base_of(url, &page.url);
    let document = Document {
        source: remote.source_id,
        origin: Origin::file(url.as_str()),
        name: &url.file_name(),
        base: Some(&base),
        wheel_url: remote.source.wheel_url.as_ref(),
    };
    let catalog = formats::read(&page.bytes, &document, report)
        .map_err(|formats::Error(_, fault)| Error::Invalid(fault.to_string()))?;

    let links = SimpleLink::all(&page.bytes);
    let with_sidecar: HashSet<_> = links
        .iter()
        .filter(|link| link.has_sidecar)
        .filter_map(|link| base.join(&link.href).ok())
        .collect();
    let mut found = Found {
        gaps: catalog.gaps,
        ..Found::default()
    };
    for listing in catalog.wheels {
        let Some(link) = &listing.link else {
            let message = format!("{} has no URL", listing.name);
            report.push(Code::NoUrl, &listing.context.origin, message);
            continue;
        };
        found.offers.push(Offer {
            advertises_sidecar: with_sidecar.contains(link),
            ..Offer::link(listing)
        });
    }

    let mut project_pages = BTreeMap::new();
    if found.offers.is_empty() {
        let is_json = page.content_type.ends_with("json");
        let below = links.iter().map(|link| &link.href);
        project_pages.extend(below.filter_map(|href| project_page(&base, href, is_json)));
        project_pages.retain(|_, project| remote.source.projects.takes(project));
    }
    Ok(WebPage {
        found,
        project_pages,
    })
}

/// What a page's relative links start from. They follow a redirect, unless it leads somewhere that
/// will not last: a signed URL, or the Hub's cache or mirror.
fn base_of(asked: &Link, answered_from: &str) -> Link {
    match answered_from.parse::<Link>() {
        Ok(link) if !link.has_query() && !asked.as_str().starts_with(HUB) => link,
        _ => asked.clone(),
    }
}

/// Where `href` leads, if that is one step below `root` and could be a project's page. In a JSON
/// root, `href` is the project's name.
fn project_page(root: &Link, href: &str, is_json: bool) -> Option<(Link, ProjectName)> {
    let folder = if root.file_name().contains('.') {
        root.join(".").ok()?
    } else {
        root.clone().into_folder()
    };
    let page = if is_json { &folder } else { root }.join(href).ok()?;
    let below = page.as_str().strip_prefix(folder.as_str())?;
    let as_folder = below
        .strip_suffix("/index.html")
        .or(below.strip_suffix('/'));
    let name = match as_folder {
        Some(name) => name,
        // With a dot and no slash it is a file.
        None if below.contains('.') => return None,
        None => below,
    };
    let project = name.parse().ok()?;
    Some((page, project))
}
