//! The commands that `build` suggests trying.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::install::{Installer, Invocation, Request, TargetPlanner, TorchLine};
use crate::matrix::{Index, IndexedLibrary, Matrix, Tag};
use crate::python::System;

pub(crate) struct Example {
    /// The machine that the commands are for.
    pub machine: String,
    /// For someone who does not have the target's torch yet.
    pub torch_line: Option<String>,
    pub command: String,
}

/// How good an example a target makes. Fields compare in order, and the greater wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a step of the ranking"
)]
struct Familiarity {
    has_published_torch: bool,
    runs_on_usual_linux: bool,
    is_no_variant: bool,
    names_a_target: bool,
}

/// Commands that install one library of the site at `site`.
pub(crate) fn example(matrix: &Matrix<'_>, site: &str) -> Option<Example> {
    let familiarity = |index: &Index<'_>| {
        let mut builds = index
            .shown_libraries()
            .flat_map(|library| matrix.builds_at(&library.builds));
        Familiarity {
            has_published_torch: matrix
                .settings
                .builds
                .of_target(&index.target)
                .next()
                .is_some(),
            runs_on_usual_linux: builds
                .any(|build| build.name().tags.runs_on(System::LINUX_X86_64)),
            is_no_variant: index.target.variant.is_none(),
            names_a_target: !index.target.is_simple(),
        }
    };
    let indexes = matrix
        .indexes_with_wheels()
        .sorted_by_cached_key(|index| familiarity(index));
    indexes
        .rev()
        .find_map(|index| example_for(matrix, index, site))
}

fn example_for(matrix: &Matrix<'_>, index: &Index<'_>, site: &str) -> Option<Example> {
    let planner = TargetPlanner::new(matrix, index, site);
    let tags = matrix.tags(index).into_keys();
    let pip = Invocation::plain(Installer::Pip);
    let libraries_in = |tag: Tag| {
        let has_build = |library: &&IndexedLibrary<'_>| {
            matrix
                .builds_at(&library.builds)
                .any(|build| tag.shows(&build.name().tags))
        };
        index.libraries.iter().filter(has_build).count()
    };
    // A folder that was downloaded for one Python also has wheels that any other could take.
    let fullest_first = tags.sorted_by_cached_key(|tag| {
        (
            tag.needs_direct_urls(),
            tag.system,
            Reverse((libraries_in(*tag), tag.python)),
        )
    });
    for tag in fullest_first {
        for (library, torch) in planner
            .libraries()
            .collect_vec()
            .into_iter()
            .cartesian_product(planner.torches(tag.system))
        {
            let row = planner.row(tag, torch);
            if let Some(plan) = row.plan(&[Request::named(matrix[library.id].name.clone())]) {
                return Some(Example {
                    machine: tag.title(),
                    torch_line: row
                        .torch_line(TorchLine::Short)
                        .map(|line| line.install(&pip)),
                    command: plan.arguments(|_| false).install(&pip),
                });
            }
        }
    }
    None
}
