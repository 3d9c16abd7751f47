//! From findings to the builds of a site that would cure them.

use itertools::Itertools;

use super::{Cause, Finding};
use crate::client::Setup;
use crate::client::pick::{self, Choice, Request};

use crate::hosting::{Site, SiteError};
use crate::install::Offer;
use crate::python::Baseline;
use crate::pytorch::projects::comes_with_torch;
use crate::report::Level;

/// None when no finding is one that another build would cure.
pub(crate) fn remedy(
    site: &Site,
    findings: &[Finding],
    setup: &Setup,
) -> Result<Option<Choice>, SiteError> {
    let curable = findings
        .iter()
        .filter(|finding| finding.level == Level::Error || finding.cause == Cause::CachedWheel);
    let projects = curable
        .clone()
        .filter_map(|finding| finding.package.as_ref())
        .filter(|project| !comes_with_torch(project));
    let is_listed = |project: &&_| {
        site.manifest
            .libraries
            .iter()
            .any(|library| library.name == **project)
    };
    let (listed, unlisted): (Vec<_>, Vec<_>) = projects.unique().partition(is_listed);
    let replaces_torch = curable
        .clone()
        .any(|finding| finding.cause == Cause::CpuTorch);
    let mut requests = Vec::new();
    for project in if listed.is_empty() && !replaces_torch {
        unlisted
    } else {
        listed
    } {
        let mut request = Request::new(site, project.clone().into())?;
        for finding in curable
            .clone()
            .filter(|finding| finding.package.as_ref() == Some(project))
        {
            request.retain(|build| is_known_to_differ(build, finding, setup));
        }
        requests.push(request);
    }
    match (replaces_torch, requests.is_empty()) {
        (true, _) => pick::pick_with_gpu_torch(site, &requests, setup).map(Some),
        (false, false) => pick::pick(site, &requests, setup).map(Some),
        (false, true) => Ok(None),
    }
}

/// A build that says nothing on the very point that failed may be the one that failed.
fn is_known_to_differ(build: &Offer, finding: &Finding, setup: &Setup) -> bool {
    match (finding.cause, setup.system()) {
        (Cause::GpuArchMissing, _) => !build.needs.gpu_pieces().is_empty(),
        (Cause::GlibcTooOld, Some(system)) => {
            let mut floors = build.needs.floors(&build.name.tags, system).flatten();
            floors.any(|floor| {
                finding
                    .glibc
                    .is_none_or(|failed| floor < Baseline::Glibc(failed))
            })
        }
        _ => true,
    }
}
