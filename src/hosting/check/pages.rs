//! Reading a site's indexes and constraints files, to learn which wheels they link to.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use url::Url;

use super::visitor::{Visitor, each};
use crate::formats::{SIMPLE_JSON, SimpleLink};
use crate::install::manifest::Manifest;
use crate::net;
use crate::report::{Code, Origin, Report};

/// What pip and uv ask for.
const ACCEPT_JSON_FIRST: &str = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01";
/// What an older client or a browser asks for.
const ACCEPT_HTML: &str = "text/html";
const HTML_TYPES: [&str; 2] = ["application/vnd.pypi.simple.v1+html", "text/html"];
const MAX_PAGE: u64 = 256 << 20;
const NO_SUCH_PROJECT: &str = "no-such-project-wheelgrid-check/";

/// What one page says of a wheel.
pub(super) struct WheelLink {
    /// With an absolute `href`.
    pub link: SimpleLink,
    pub page: Origin,
}

pub(super) struct Pages {
    pub count: usize,
    /// Every link to each wheel, by the wheel's URL.
    pub wheels: BTreeMap<String, Vec<WheelLink>>,
}

pub(super) fn read_all(site: &Visitor<'_>, manifest: &Manifest, report: &mut Report) -> Pages {
    let mut roots = Vec::new();
    let mut constraints = Vec::new();
    for target in &manifest.targets {
        roots.extend(site.root.join(&target.index));
        constraints.extend(site.root.join(&target.constraints));
    }
    if let Some(root) = roots.first() {
        expect_not_found(site, &format!("{root}{NO_SUCH_PROJECT}"), report);
    }
    let projects = each(&roots, report, |root, report| {
        index_links(site, root, report)
    })
    .into_iter()
    .flatten()
    .filter_map(|link| link.href.parse().ok())
    .collect_vec();
    let listed = each(&projects, report, |page, report| {
        index_links(site, page, report)
    });
    let pinned = each(&constraints, report, |file, report| {
        pins(site, file, report)
    });

    let mut wheels = BTreeMap::<_, Vec<_>>::new();
    for (url, links) in projects
        .iter()
        .zip(listed)
        .chain(constraints.iter().zip(pinned))
    {
        let page = site.origin(url.as_str());
        for link in links {
            let to_same_wheel = wheels.entry(link.href.clone()).or_default();
            let page = page.clone();
            to_same_wheel.push(WheelLink { link, page });
        }
    }
    Pages {
        count: roots.len() + projects.len() + constraints.len(),
        wheels,
    }
}

/// uv looks no further than an index that answers for a project with anything but 404.
fn expect_not_found(site: &Visitor<'_>, url: &str, report: &mut Report) {
    let answer = match site.get(url, ACCEPT_JSON_FIRST, MAX_PAGE) {
        // An outage is reported with the pages that do exist.
        Err(error) if error.status() == Some(404) || error.is_outage() => return,
        Err(error) => error.to_string(),
        Ok(_) => "the host answered with a page".to_owned(),
    };
    let message = format!("for a project that does not exist, {answer}");
    report.push(Code::CatchAll, &site.origin(url), message);
}

fn fetch(
    site: &Visitor<'_>,
    url: &Url,
    accept: &'static str,
    report: &mut Report,
) -> Option<net::Document> {
    match site.get(url.as_str(), accept, MAX_PAGE) {
        Ok(page) => Some(page),
        Err(error) => {
            let message = format!("this page cannot be fetched: {error}");
            report.push(Code::BrokenLink, &site.origin(url.as_str()), message);
            None
        }
    }
}

/// The links of an index page, in each form that its host serves.
fn index_links(site: &Visitor<'_>, url: &Url, report: &mut Report) -> BTreeSet<SimpleLink> {
    let Some(page) = fetch(site, url, ACCEPT_JSON_FIRST, report) else {
        return BTreeSet::new();
    };
    let mut links = links_in(site, url, &page, report);
    if is_json(&page)
        && let Some(html) = fetch(site, url, ACCEPT_HTML, report)
    {
        links.extend(links_in(site, url, &html, report));
    }
    links
}

fn is_json(page: &net::Document) -> bool {
    page.bytes.starts_with(b"{")
}

/// The links of the `page` that was served for `url`.
fn links_in(
    site: &Visitor<'_>,
    url: &Url,
    page: &net::Document,
    report: &mut Report,
) -> BTreeSet<SimpleLink> {
    let origin = site.origin(url.as_str());
    let right_types: &[&str] = if is_json(page) {
        &[SIMPLE_JSON]
    } else {
        &HTML_TYPES
    };
    if !right_types.contains(&&*page.content_type) {
        let message = format!("this page is served as `{}`", page.content_type);
        report.push(Code::WrongContentType, &origin, message);
    }
    let links = SimpleLink::all(&page.bytes);
    if links.is_empty() {
        let message = "this page has no links, so it is not the one that was built";
        report.push(Code::BrokenLink, &origin, message);
    }
    // Relative links start from where redirects ended, so a host that drops the last slash breaks them.
    let base = Url::parse(&page.url).unwrap_or_else(|_| url.clone());
    links
        .into_iter()
        .filter_map(|link| absolute(site, &base, link))
        .collect()
}

/// The URLs in a constraints file, whose pins have the form `name @ URL ; marker`.
fn pins(site: &Visitor<'_>, url: &Url, report: &mut Report) -> BTreeSet<SimpleLink> {
    let Some(file) = fetch(site, url, "*/*", report) else {
        return BTreeSet::new();
    };
    if file.bytes.trim_ascii_start().starts_with(b"<") {
        let message = "a web page is served in its place";
        report.push(Code::BrokenLink, &site.origin(url.as_str()), message);
    }
    let mut pins = BTreeSet::new();
    for line in String::from_utf8_lossy(&file.bytes).lines() {
        if !line.starts_with('#')
            && let Some((_name, rest)) = line.split_once(" @ ")
        {
            let href = rest.split(' ').next().unwrap_or_default();
            pins.extend(absolute(site, url, SimpleLink::of_href(href)));
        }
    }
    pins
}

fn absolute(site: &Visitor<'_>, page: &Url, mut link: SimpleLink) -> Option<SimpleLink> {
    link.href = site.resolve(page, &link.href)?.into();
    Some(link)
}
