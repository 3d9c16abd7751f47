//! Comparing each wheel with what the site's pages say of it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::pages::WheelLink;
use super::visitor::{Visitor, each};
use crate::model::Sha256;
use crate::net::{self, Request};
use crate::report::{Code, Report};

const MAX_SIDECAR: u64 = 16 << 20;

/// One URL, and the one or more links to it.
struct LinkedWheel<'a> {
    site: &'a Visitor<'a>,
    url: &'a str,
    links: &'a [WheelLink],
}

/// Checks every wheel, and returns how many had their hash compared. `budget` is the bytes that may
/// be downloaded for that, beyond a folder's own files.
pub(super) fn check_all(
    site: &Visitor<'_>,
    links_by_url: &BTreeMap<String, Vec<WheelLink>>,
    mut budget: u64,
    report: &mut Report,
) -> usize {
    let wheels = links_by_url
        .iter()
        .map(|(url, links)| LinkedWheel { site, url, links })
        .collect_vec();
    let heads = each(&wheels, report, |wheel, report| {
        wheel.check_sidecar(report);
        wheel.check_head(report)
    });

    let mut stated_by_host = 0;
    let mut downloads = Vec::new();
    for (wheel, head) in wheels.iter().zip(heads) {
        let Some(head) = head else { continue };
        if wheel.links.iter().all(|it| it.link.sha256.is_none()) {
            continue;
        }
        if let Some(sha256) = head.sha256 {
            wheel.compare_hash(sha256, report);
            stated_by_host += 1;
        } else if let Some(size) = head.size {
            let cost = if wheel.is_in_folder() { 0 } else { size };
            if cost <= budget {
                budget -= cost;
                downloads.push((wheel, size));
            }
        }
    }
    each(&downloads, report, |(wheel, size), report| {
        wheel.download_and_compare(*size, report);
    });
    stated_by_host + downloads.len()
}

impl LinkedWheel<'_> {
    fn is_in_folder(&self) -> bool {
        self.site
            .local_path(self.url)
            .is_some_and(|path| path.is_file())
    }

    /// Fetches the `.metadata` file, once for each hash that pages state for it.
    fn check_sidecar(&self, report: &mut Report) {
        let url = format!("{}.metadata", self.url);
        let advertised = self.links.iter().filter(|it| it.link.has_sidecar);
        for WheelLink { link, page } in advertised.unique_by(|it| it.link.sidecar_sha256) {
            let shown = self.site.shown(&url);
            match self.site.get(&url, "*/*", MAX_SIDECAR) {
                Err(error) => report.push(Code::MissingSidecar, page, format!("{shown}: {error}")),
                Ok(sidecar) => {
                    let found = Sha256::of(&sidecar.bytes);
                    if link.sidecar_sha256.is_some_and(|listed| listed != found) {
                        report.push(
                            Code::HashMismatch,
                            page,
                            format!("{shown} has another hash"),
                        );
                    }
                }
            }
        }
    }

    /// What the host says of the wheel. None if that already shows a fault.
    fn check_head(&self, report: &mut Report) -> Option<net::Head> {
        let head = match Request::new(self.url).and_then(|it| self.site.client.head(&it)) {
            Ok(head) => head,
            Err(error) => {
                self.report_broken(&error, report);
                return None;
            }
        };
        for WheelLink { link, page } in self.links {
            if let (Some(listed), Some(size)) = (link.size, head.size)
                && listed != size
            {
                let message = format!("{} has {size} bytes, not {listed}", self.shown());
                report.push(Code::WrongSize, page, message);
                return None;
            }
        }
        Some(head)
    }

    fn download_and_compare(&self, size: u64, report: &mut Report) {
        match Request::new(self.url).and_then(|it| self.site.client.sha256(&it, size)) {
            Ok(sha256) => self.compare_hash(sha256, report),
            Err(error) => self.report_broken(&error, report),
        }
    }

    fn compare_hash(&self, found: Sha256, report: &mut Report) {
        for WheelLink { link, page } in self.links.iter().unique_by(|it| it.link.sha256) {
            if let Some(listed) = link.sha256
                && listed != found
            {
                let message = format!("{} has the hash {found}, not {listed}", self.shown());
                report.push(Code::HashMismatch, page, message);
            }
        }
    }

    /// It is reported once, on the first page that links to it.
    fn report_broken(&self, error: &net::Error, report: &mut Report) {
        let message = format!("{}: {error}", self.shown());
        report.push(Code::BrokenLink, &self.links[0].page, message);
    }

    fn shown(&self) -> String {
        self.site.shown(self.url)
    }
}
