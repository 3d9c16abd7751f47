//! Goes through a site as an installer would, and reports what would stop one.
//!
//! A folder is put behind the preview server first, so both kinds of site get the same checks.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use url::{Position, Url};

use super::serve::Preview;
use super::site::Site;
use crate::formats::{SIMPLE_JSON, SimpleLink};
use crate::install::manifest::Manifest;
use crate::model::Sha256;
use crate::net::{self, Client, Request};
use crate::report::{Code, Origin, Report};

/// What pip and uv ask for, and what an older client or a browser does.
const ACCEPTS: [&str; 2] = [
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01",
    "text/html",
];
const PAGE_TYPES: [&str; 3] = [
    SIMPLE_JSON,
    "application/vnd.pypi.simple.v1+html",
    "text/html",
];
const MAX_PAGE: u64 = 256 << 20;
const MAX_SIDECAR: u64 = 16 << 20;
const NO_SUCH_PROJECT: &str = "no-such-project-wheelgrid-check/";

#[derive(Default)]
pub(crate) struct Checked {
    pub pages: usize,
    pub wheels: usize,
    pub hashes: usize,
}

/// A wheel, and a page that links to it.
struct Wheel {
    /// With an absolute `href`.
    link: SimpleLink,
    origin: Origin,
}

struct Check<'a> {
    client: Client,
    manifest: &'a Manifest,
    /// Ends in a slash.
    root: Url,
    folder: Option<&'a Path>,
}

/// `budget` is the bytes that may be downloaded to compare hashes, beyond a folder's own files.
pub(crate) fn check(site: &Site, budget: u64, report: &mut Report) -> Result<Checked, net::Error> {
    let folder = site.folder.as_deref();
    let preview = folder.map(|folder| Preview::start(folder, 0)).transpose()?;
    let root = match &preview {
        Some(preview) => Url::parse(&preview.url).map_err(|_| net::Error::NotHttp)?,
        None => site.root.clone(),
    };
    let check = Check {
        client: Client::patient(drop)?,
        manifest: &site.manifest,
        root,
        folder,
    };
    let (pages, wheels) = check.pages(report);
    Ok(Checked {
        pages,
        ..check.wheels(&wheels, budget, report)
    })
}

/// Runs `work` on all items at once, with the diagnostics in the items' order.
fn each<T: Sync, R: Send>(
    items: &[T],
    report: &mut Report,
    work: impl Fn(&T, &mut Report) -> R + Sync,
) -> Vec<R> {
    let results = net::concurrently(items, net::WORKERS, |item| {
        let mut report = Report::default();
        (work(item, &mut report), report)
    });
    let (results, reports): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    for other in reports {
        report.append(other);
    }
    results
}

impl Check<'_> {
    /// A URL as the user knows it: a folder's files by their paths, and without a password.
    fn shown(&self, url: &str) -> String {
        match self.folder.zip(url.strip_prefix(self.root.as_str())) {
            Some((folder, path)) => folder
                .join(&*percent_encoding::percent_decode_str(path).decode_utf8_lossy())
                .display()
                .to_string(),
            None => url.replacen(
                &self.root[Position::BeforeUsername..Position::BeforeHost],
                "",
                1,
            ),
        }
    }

    /// A folder stands in for the site that it will become.
    fn resolve(&self, page: &Url, href: &str) -> Option<Url> {
        let future = self
            .manifest
            .site_url
            .as_ref()
            .filter(|_| self.folder.is_some());
        match future.and_then(|site| href.strip_prefix(site.as_str())) {
            Some(path) => self.root.join(path).ok(),
            None => page.join(href).ok(),
        }
    }

    fn get(&self, url: &Url, accept: &'static str, report: &mut Report) -> Option<net::Document> {
        let page = Request::new(url.as_str())
            .and_then(|request| self.client.get(&request.accept(accept), MAX_PAGE));
        let origin = Origin::file(self.shown(url.as_str()));
        page.inspect_err(|error| {
            report.push(
                Code::BrokenLink,
                &origin,
                format!("this page cannot be fetched: {error}"),
            );
        })
        .ok()
    }

    /// How many pages the indexes have, and every wheel that they and the constraints link to.
    fn pages(&self, report: &mut Report) -> (usize, Vec<Wheel>) {
        let targets = self.manifest.targets.iter();
        let roots = targets
            .clone()
            .filter_map(|target| self.root.join(&target.index).ok())
            .collect_vec();
        if let Some(root) = roots.first() {
            self.unknown_project(root, report);
        }
        let projects = each(&roots, report, |root, report| self.links(root, report))
            .into_iter()
            .flatten();
        let projects = projects
            .filter_map(|link| link.href.parse().ok())
            .collect_vec();
        let listed = each(&projects, report, |page, report| self.links(page, report));
        let constraints = targets
            .filter_map(|target| self.root.join(&target.constraints).ok())
            .collect_vec();
        let pinned = each(&constraints, report, |file, report| self.pins(file, report));

        let pages = projects
            .iter()
            .zip(listed)
            .chain(constraints.iter().zip(pinned));
        let wheels = pages.flat_map(|(page, links)| {
            let origin = Origin::file(self.shown(page.as_str()));
            links.into_iter().map(move |link| Wheel {
                link,
                origin: origin.clone(),
            })
        });
        (
            roots.len() + projects.len() + constraints.len(),
            wheels.collect(),
        )
    }

    /// The links of an index page, in each form that its host serves.
    fn links(&self, url: &Url, report: &mut Report) -> BTreeSet<SimpleLink> {
        let (origin, mut links) = (Origin::file(self.shown(url.as_str())), BTreeSet::new());
        for accept in ACCEPTS {
            let Some(page) = self.get(url, accept, report) else {
                break;
            };
            let is_json = page.bytes.starts_with(b"{");
            if !PAGE_TYPES.contains(&&*page.content_type)
                || is_json != (page.content_type == SIMPLE_JSON)
            {
                report.push(
                    Code::WrongContentType,
                    &origin,
                    format!("this page is served as `{}`", page.content_type),
                );
            }
            // A host that drops the last slash moves every relative link.
            let base = Url::parse(&page.url).unwrap_or_else(|_| url.clone());
            let found = SimpleLink::all(&page.bytes);
            if found.is_empty() {
                report.push(
                    Code::BrokenLink,
                    &origin,
                    "this page has no links, so it is not the one that was built",
                );
            }
            links.extend(found.into_iter().filter_map(|link| {
                Some(SimpleLink {
                    href: self.resolve(&base, &link.href)?.into(),
                    ..link
                })
            }));
            if !is_json {
                break;
            }
        }
        links
    }

    /// The URLs in a constraints file.
    fn pins(&self, url: &Url, report: &mut Report) -> BTreeSet<SimpleLink> {
        let bytes = self
            .get(url, "*/*", report)
            .map(|file| file.bytes)
            .unwrap_or_default();
        if bytes.trim_ascii_start().starts_with(b"<") {
            report.push(
                Code::BrokenLink,
                &Origin::file(self.shown(url.as_str())),
                "a web page is served in its place",
            );
        }
        let pin = |line: &str| {
            let link = SimpleLink::of_href(line.split_once(" @ ")?.1.split(' ').next()?);
            Some(SimpleLink {
                href: self.resolve(url, &link.href)?.into(),
                ..link
            })
        };
        String::from_utf8_lossy(&bytes)
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(pin)
            .collect()
    }

    /// uv looks no further than an index that answers for a project with anything but 404.
    fn unknown_project(&self, root: &Url, report: &mut Report) {
        let url = format!("{root}{NO_SUCH_PROJECT}");
        let answer = match Request::new(&url)
            .and_then(|request| self.client.get(&request.accept(ACCEPTS[0]), MAX_PAGE))
        {
            Err(error) if error.status() == Some(404) || error.is_outage() => return,
            Err(error) => error.to_string(),
            Ok(_) => "the host answered with a page".to_owned(),
        };
        report.push(
            Code::CatchAll,
            &Origin::file(self.shown(&url)),
            format!("for a project that does not exist, {answer}"),
        );
    }

    fn wheels(&self, wheels: &[Wheel], mut budget: u64, report: &mut Report) -> Checked {
        let by_url = wheels
            .iter()
            .into_group_map_by(|wheel| &wheel.link.href)
            .into_iter()
            .sorted_by_key(|(url, _)| *url)
            .collect_vec();
        let heads = each(&by_url, report, |(url, wheels), report| {
            self.head(url, wheels, report)
        });

        let (mut downloads, mut hashes) = (Vec::new(), 0);
        for ((url, wheels), head) in by_url.iter().zip(heads) {
            let Some(head) =
                head.filter(|_| wheels.iter().any(|wheel| wheel.link.sha256.is_some()))
            else {
                continue;
            };
            let is_free = self.folder.is_some() && Path::new(&self.shown(url)).is_file();
            match (head.sha256, head.size) {
                (Some(sha256), _) => self.compare(wheels, sha256, report),
                (None, Some(size)) if is_free || size <= budget => {
                    budget -= if is_free { 0 } else { size };
                    downloads.push((url, wheels, size));
                }
                _ => continue,
            }
            hashes += 1;
        }
        each(
            &downloads,
            report,
            |(url, wheels, size), report| match Request::new(url)
                .and_then(|request| self.client.sha256(&request, *size))
            {
                Ok(sha256) => self.compare(wheels, sha256, report),
                Err(error) => self.broken(wheels, &error, report),
            },
        );
        Checked {
            pages: 0,
            wheels: by_url.len(),
            hashes,
        }
    }

    /// Checks all of one URL that needs no download. None when there is no more to find out.
    fn head(&self, url: &str, wheels: &[&Wheel], report: &mut Report) -> Option<net::Head> {
        for wheel in wheels
            .iter()
            .filter(|wheel| wheel.link.has_sidecar)
            .unique_by(|wheel| wheel.link.sidecar_sha256)
        {
            self.sidecar(wheel, report);
        }
        let head = Request::new(url).and_then(|request| self.client.head(&request));
        let head = head
            .inspect_err(|error| self.broken(wheels, error, report))
            .ok()?;
        let mut sizes = wheels
            .iter()
            .filter_map(|wheel| Some((wheel, wheel.link.size?, head.size?)));
        if let Some((wheel, listed, size)) = sizes.find(|(_, listed, size)| listed != size) {
            report.push(
                Code::WrongSize,
                &wheel.origin,
                format!("{} has {size} bytes, not {listed}", self.shown(url)),
            );
            return None;
        }
        Some(head)
    }

    fn sidecar(&self, wheel: &Wheel, report: &mut Report) {
        let url = format!("{}.metadata", wheel.link.href);
        match Request::new(&url).and_then(|request| self.client.get(&request, MAX_SIDECAR)) {
            Err(error) => report.push(
                Code::MissingSidecar,
                &wheel.origin,
                format!("{}: {error}", self.shown(&url)),
            ),
            Ok(sidecar)
                if wheel
                    .link
                    .sidecar_sha256
                    .is_some_and(|listed| listed != Sha256::of(&sidecar.bytes)) =>
            {
                report.push(
                    Code::HashMismatch,
                    &wheel.origin,
                    format!("{} has another hash", self.shown(&url)),
                );
            }
            Ok(_) => {}
        }
    }

    fn compare(&self, wheels: &[&Wheel], sha256: Sha256, report: &mut Report) {
        for wheel in wheels.iter().unique_by(|wheel| wheel.link.sha256) {
            if let Some(listed) = wheel.link.sha256.filter(|listed| *listed != sha256) {
                let message = format!(
                    "{} has the hash {sha256}, not {listed}",
                    self.shown(&wheel.link.href)
                );
                report.push(Code::HashMismatch, &wheel.origin, message);
            }
        }
    }

    fn broken(&self, wheels: &[&Wheel], error: &net::Error, report: &mut Report) {
        report.push(
            Code::BrokenLink,
            &wheels[0].origin,
            format!("{}: {error}", self.shown(&wheels[0].link.href)),
        );
    }
}
