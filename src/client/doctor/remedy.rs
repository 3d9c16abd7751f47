//! From findings to the builds of a site that would cure them.

use itertools::Itertools;

use super::{Cause, Finding};
use crate::client::Setup;
use crate::client::pick::{Libraries, Question, SiteBuild};
use crate::hosting::{Site, SiteError};
use crate::python::Baseline;
use crate::pytorch::projects::comes_with_torch;
use crate::report::Level;

/// Adds to `question` the libraries that another build would cure, and reads the builds of them
/// that could. None when no finding is of that kind.
pub(crate) fn remedy<'s>(
    site: &'s Site,
    findings: &[Finding],
    question: &mut Question,
) -> Result<Option<Libraries<'s>>, SiteError> {
    let is_curable =
        |finding: &&Finding| finding.level == Level::Error || finding.cause == Cause::CachedWheel;
    let curable = findings.iter().filter(is_curable).collect_vec();
    let blamed = curable
        .iter()
        .filter_map(|finding| finding.package.as_ref());
    let mut projects = blamed
        .filter(|project| !comes_with_torch(project))
        .unique()
        .collect_vec();
    question.replaces_cpu_torch = curable
        .iter()
        .any(|finding| finding.cause == Cause::CpuTorch);

    // A project that the site lacks is named only when there is nothing else to say.
    let is_on_site = |project: &&_| {
        site.manifest
            .libraries
            .iter()
            .any(|library| library.name == **project)
    };
    if question.replaces_cpu_torch || projects.iter().any(is_on_site) {
        projects.retain(is_on_site);
    }
    if projects.is_empty() && !question.replaces_cpu_torch {
        return Ok(None);
    }
    if question.replaces_cpu_torch {
        (question.setup.torch, question.setup.cxx11abi) = (None, None);
    }
    question.named = projects
        .into_iter()
        .map(|project| project.clone().into())
        .collect();
    let mut libraries = Libraries::read(site, question.projects())?;
    for finding in curable {
        if let Some(project) = &finding.package {
            libraries.retain(project, |build| {
                is_known_to_differ(build, finding, &question.setup)
            });
        }
    }
    Ok(Some(libraries))
}

/// A build that says nothing on the very point that failed may be the one that failed.
fn is_known_to_differ(build: &SiteBuild, finding: &Finding, setup: &Setup) -> bool {
    match (finding.cause, setup.system()) {
        (Cause::GpuArchMissing, _) => !build.needs.gpu_pieces().is_empty(),
        (Cause::GlibcTooOld, Some(system)) => {
            let mut floors = build
                .needs
                .floors(&build.name.tags, system, setup.accel())
                .flatten();
            floors.any(|floor| {
                finding
                    .glibc
                    .is_none_or(|failed| floor < Baseline::Glibc(failed))
            })
        }
        _ => true,
    }
}
