//! From findings to the builds of a site that would cure them.

use itertools::Itertools;

use super::{Cause, Finding};
use crate::client::Setup;
use crate::client::pick::{self, Choice, Wish};
use crate::compat::Candidate;
use crate::hosting::{Site, SiteError};
use crate::install::manifest::BuildEntry;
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
    let mut wishes = Vec::new();
    for project in if listed.is_empty() && !replaces_torch {
        unlisted
    } else {
        listed
    } {
        let mut wish = Wish::new(site, project.clone().into())?;
        for finding in curable
            .clone()
            .filter(|finding| finding.package.as_ref() == Some(project))
        {
            wish.retain(|build| is_known_to_differ(build, finding, setup));
        }
        wishes.push(wish);
    }
    match (replaces_torch, wishes.is_empty()) {
        (true, _) => pick::pick_with_gpu_torch(site, &wishes, setup).map(Some),
        (false, false) => pick::pick(site, &wishes, setup).map(Some),
        (false, true) => Ok(None),
    }
}

/// A build that says nothing on the very point that failed may be the one that failed.
fn is_known_to_differ(build: &BuildEntry<'_>, finding: &Finding, setup: &Setup) -> bool {
    match (finding.cause, setup.system()) {
        (Cause::GpuArchMissing, _) => !build.needs().gpu_code().is_empty(),
        (Cause::GlibcTooOld, Some(system)) => {
            let mut floors = build.needs().floors(system).flatten();
            floors.any(|floor| {
                finding
                    .glibc
                    .is_none_or(|failed| floor < Baseline::Glibc(failed))
            })
        }
        _ => true,
    }
}
