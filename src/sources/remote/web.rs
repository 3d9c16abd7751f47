//! A catalog on the web, or a whole simple index.

use std::collections::{BTreeSet, HashSet};

use super::{Error, Found, MAX_DOCUMENT, MAX_PAGES, Offer, Remote};
use crate::formats::{self, Document, SimpleLink};
use crate::model::Link;
use crate::net::{self, HUB, Request};
use crate::report::{Code, Origin, Report};

/// Only an index's JSON has sizes and upload times.
const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, */*;q=0.5";
/// Each page is held whole while it is read.
const PAGES_AT_ONCE: usize = 16;

struct Page {
    found: Found,
    /// The pages just below it that could be those of projects.
    projects: BTreeSet<Link>,
}

pub(super) fn list(remote: &Remote, url: &Link, report: &mut Report) -> Result<Found, Error> {
    let Page {
        mut found,
        projects,
    } = read(remote, url, report)?;
    if !found.offers.is_empty() {
        return Ok(found);
    }
    if projects.len() > MAX_PAGES {
        return Err(Error::Invalid(format!(
            "it has more than {MAX_PAGES} projects; make each that you want a source"
        )));
    }
    let projects = Vec::from_iter(projects);
    let pages = net::concurrently(&projects, PAGES_AT_ONCE, |url| {
        let mut report = Report::default();
        (read(remote, url, &mut report), report)
    });
    for (url, (page, page_report)) in projects.iter().zip(pages) {
        report.append(page_report);
        match page {
            Ok(mut page) => found.offers.append(&mut page.found.offers),
            Err(error) => {
                // A page that is missing today may be back tomorrow; the links themselves will tell.
                let is_missing = matches!(&error, Error::Net(error) if error.is_not_found());
                let code = if is_missing {
                    Code::DeadLink
                } else {
                    Code::SourceCutShort
                };
                report.push(
                    code,
                    &remote.origin(),
                    format!("{url} could not be read: {error}"),
                );
                found.is_partial = true;
            }
        }
    }
    Ok(found)
}

fn read(remote: &Remote, url: &Link, report: &mut Report) -> Result<Page, Error> {
    let request = Request::new(url.as_str())?.accept(ACCEPT);
    let page = remote.client.get(
        &if remote.source.private {
            request.with_token()
        } else {
            request
        },
        MAX_DOCUMENT,
    )?;
    // Relative links follow a redirect, but not one to a signed URL, a cache of the Hub or its mirror.
    let is_lasting = |base: &Link| !base.has_query() && !url.as_str().starts_with(HUB);
    let base = page
        .url
        .parse()
        .ok()
        .filter(is_lasting)
        .unwrap_or_else(|| url.clone());
    let document = Document {
        source: remote.source_id,
        origin: Origin::file(url.as_str()),
        name: &url.file_name(),
        base: Some(&base),
        wheel_url: remote.source.wheel_url.as_ref(),
    };
    let catalog = formats::read(&page.bytes, &document, report)
        .map_err(|error| Error::Invalid(error.1.to_string()))?;

    let links = SimpleLink::all(&page.bytes);
    let target = |link: &SimpleLink| base.join(&link.href).ok();
    let with_sidecar: HashSet<_> = links
        .iter()
        .filter(|link| link.has_sidecar)
        .filter_map(target)
        .collect();
    let mut found = Found {
        gaps: catalog.gaps,
        ..Found::default()
    };
    for listing in catalog.wheels {
        match &listing.link {
            Some(link) => {
                found.offers.push(Offer {
                    advertises_sidecar: with_sidecar.contains(link),
                    ..Offer::link(listing)
                });
            }
            None => report.push(
                Code::NoUrl,
                &listing.context.origin,
                format!("{} has no URL", listing.name),
            ),
        }
    }
    let is_json = page.content_type.ends_with("json");
    let projects = links
        .iter()
        .filter(|_| found.offers.is_empty())
        .filter_map(|link| project_page(remote, &base, &link.href, is_json));
    Ok(Page {
        projects: projects.collect(),
        found,
    })
}

/// Where `href` leads, if that is one step below `root` and has the name of a wanted project.
fn project_page(remote: &Remote, root: &Link, href: &str, is_name: bool) -> Option<Link> {
    let folder = if root.file_name().contains('.') {
        root.join(".").ok()?
    } else {
        root.clone().into_folder()
    };
    let page = if is_name { &folder } else { root }.join(href).ok()?;
    let below = page.as_str().strip_prefix(folder.as_str())?;
    // With a dot and no slash it is a file.
    let name = below
        .strip_suffix("/index.html")
        .or(below.strip_suffix('/'))
        .or((!below.contains('.')).then_some(below))?;
    name.parse()
        .is_ok_and(|project| remote.takes(&project))
        .then_some(page)
}
