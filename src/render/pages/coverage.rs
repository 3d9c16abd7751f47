//! The grid of torches and accelerators: of the whole site, or of one library.

use std::cmp::Reverse;

use askama::Template;
use itertools::Itertools;

use super::Site;
use super::grid::Grid;
use crate::matrix::{IndexedLibrary, Library};
use crate::model::Status;
use crate::python::Dotted;
use crate::pytorch::{Accel, Backend};

#[derive(Template)]
#[template(path = "pages/coverage.html")]
pub(super) struct Coverage<'s> {
    root: &'s str,
    accels: Vec<Option<Accel>>,
    /// The newest torch first, with the targets under each accelerator.
    rows: Vec<(Option<Dotted>, Vec<Vec<Chip<'s>>>)>,
}

/// One target in the grid.
struct Chip<'s> {
    grid: &'s Grid<'s>,
    marks: Vec<Mark>,
}

struct Mark {
    class: &'static str,
    text: String,
    /// From the site's root.
    link: String,
}

impl<'s> Coverage<'s> {
    /// Each target with its numbers of wheels and failures.
    pub(super) fn of_site(site: &'s Site<'s>) -> Self {
        let mut chips = Vec::new();
        for grid in &site.grids {
            let libraries = grid.index.shown_libraries().collect_vec();
            let wheels: usize = libraries.iter().map(|library| library.listed.len()).sum();
            let mut marks = troubles(&libraries, &grid.page(), &grid.page());
            if wheels > 0 || marks.is_empty() {
                marks.insert(
                    0,
                    Mark {
                        class: if wheels > 0 { "count" } else { "skipped" },
                        text: wheels.to_string(),
                        link: grid.page(),
                    },
                );
            }
            chips.push(Chip { grid, marks });
        }
        Self::new("", chips)
    }

    /// Each target with the library's newest version there. None when it is in no target.
    pub(super) fn of_library(
        site: &'s Site<'s>,
        library: &Library<'_>,
        root: &'s str,
    ) -> Option<Self> {
        let (matrix, pagination) = (site.matrix, &site.pagination);
        let mut chips = Vec::new();
        for grid in &site.grids {
            let Some(here) = grid
                .index
                .library(library.id)
                .filter(|here| !here.is_only_a_dependency)
            else {
                continue;
            };
            let mut failures = here
                .empty_cells
                .iter()
                .filter(|cell| cell.gap.status == Status::Failed);
            let failure = failures
                .next()
                .map(|cell| pagination.link_to_cell(cell).to_string());
            let withheld = here
                .withheld
                .first()
                .map(|id| pagination.link_to_build(&matrix[*id]).to_string());
            let mut marks = troubles(
                &[here],
                &failure.unwrap_or_default(),
                &withheld.unwrap_or_default(),
            );
            // What a variant has from its base is shown there.
            let is_own = here.has_own_build || grid.index.target.variant.is_none();
            if is_own
                && let Some(newest) = matrix
                    .builds_at(&here.builds)
                    .find(|build| build.yanked.is_none())
            {
                let link = pagination.link_to_build(newest).to_string();
                marks.insert(
                    0,
                    Mark {
                        class: "count",
                        text: newest.name().public_version().to_owned(),
                        link,
                    },
                );
            }
            if !marks.is_empty() {
                chips.push(Chip { grid, marks });
            }
        }
        (!chips.is_empty()).then(|| Self::new(root, chips))
    }

    fn has_abi_target(&self) -> bool {
        let mut chips = self.rows.iter().flat_map(|(_, cells)| cells).flatten();
        chips.any(|chip| chip.grid.index.target.cxx11abi.is_some())
    }

    fn new(root: &'s str, chips: Vec<Chip<'s>>) -> Self {
        let accels = chips.iter().map(|chip| chip.grid.index.target.accel);
        let accels = accels
            .sorted_by_key(|accel| accel_order(*accel))
            .dedup()
            .collect_vec();
        let by_torch = chips
            .into_iter()
            .into_group_map_by(|chip| chip.grid.index.target.torch);
        let mut rows = Vec::new();
        for (torch, chips) in by_torch
            .into_iter()
            .sorted_by_key(|(torch, _)| Reverse(*torch))
        {
            let mut by_accel = chips
                .into_iter()
                .into_group_map_by(|chip| chip.grid.index.target.accel);
            let cells = accels
                .iter()
                .map(|accel| by_accel.remove(accel).unwrap_or_default());
            rows.push((torch, cells.collect()));
        }
        Self { root, accels, rows }
    }
}

/// The GPUs by maker and the newest first, then the CPU, then old versions of CUDA, which would
/// push the rest out of sight, and then "not stated".
pub(super) fn accel_order(accel: Option<Accel>) -> impl Ord {
    let is_old = |accel: Accel| {
        accel.backend == Backend::Cuda
            && accel
                .version
                .is_some_and(|version| version < Dotted::new(&[11, 8]))
    };
    let within = accel.map(|accel| {
        (
            is_old(accel),
            accel == Accel::CPU,
            accel.backend,
            Reverse(accel.version),
        )
    });
    (accel.is_none(), within)
}

fn troubles(
    libraries: &[&IndexedLibrary<'_>],
    failed_link: &str,
    withheld_link: &str,
) -> Vec<Mark> {
    let cells = libraries.iter().flat_map(|library| &library.empty_cells);
    let failed = cells
        .filter(|cell| cell.gap.status == Status::Failed)
        .count();
    let withheld = libraries.iter().map(|library| library.withheld.len()).sum();
    let mut marks = Vec::new();
    for (class, count, link) in [
        ("failed", failed, failed_link),
        ("withheld", withheld, withheld_link),
    ] {
        if count > 0 {
            marks.push(Mark {
                class,
                text: format!("{count} {class}"),
                link: link.to_owned(),
            });
        }
    }
    marks
}
