//! A build's requirement on another library, with its versions and its marker already evaluated.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use crate::compat::Axis;
use crate::matrix::LibraryId;
use crate::python::{Dotted, ProjectName, Requirement};
use crate::render::pages::Site;
use crate::render::pages::paths::Entry;

#[serde_with::skip_serializing_none]
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct RequirementData {
    project: ProjectName,
    text: String,
    /// The entries of that library that meet it. None when the site has no such library.
    entries: Option<Vec<Range<usize>>>,
    /// The releases of torch whose own torchvision or torchaudio meets it.
    torches: Vec<Dotted>,
    /// The machines on which it holds, each as `platform python`. None for all.
    machines: Option<Vec<String>>,
}

impl RequirementData {
    /// None for one that holds only with an extra.
    pub(super) fn new(site: &Site<'_>, requirement: &Requirement) -> Option<Self> {
        let Requirement {
            project, versions, ..
        } = requirement;
        let mut machines = None;
        if requirement.is_conditional() {
            let all = itertools::iproduct!(
                site.axes.values(Axis::Platform),
                site.axes.values(Axis::Python)
            );
            let holding = all.filter(|(platform, python)| {
                requirement.applies(python.environment.python, platform.environment.system, &[])
            });
            machines = Some(
                holding
                    .map(|(platform, python)| format!("{} {}", platform.id, python.id))
                    .collect_vec(),
            );
        }
        if machines.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let mut torches = Vec::new();
        for companions in site.matrix.settings.builds.all_companions() {
            if companions
                .libraries()
                .any(|(name, version)| name == project.as_str() && versions.allows(&version.into()))
            {
                torches.push(companions.release);
            }
        }
        let library = site.matrix.library_named(project);
        Some(Self {
            project: project.clone(),
            text: format!("{project}{versions}"),
            entries: library.map(|library| entries_that_meet(site, library.id, requirement)),
            torches,
            machines,
        })
    }
}

fn entries_that_meet(
    site: &Site<'_>,
    library: LibraryId,
    requirement: &Requirement,
) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (number, entry) in site.pagination.pages(library).iter().flatten().enumerate() {
        let Entry::Build(id) = entry else { continue };
        if !requirement.versions.is_empty()
            && !requirement
                .versions
                .allows(&site.matrix[*id].name().version())
        {
            continue;
        }
        match ranges.last_mut() {
            Some(last) if last.end == number => last.end += 1,
            _ => ranges.push(number..number + 1),
        }
    }
    ranges
}
