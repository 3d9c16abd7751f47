//! The front page: the finder, then the whole matrix or a grid of what it covers.

use askama::Template;
use itertools::Itertools;

use super::finder::Finder;
use super::grid::{Grid, MatrixTable};
use super::paths::LibraryPath;
use super::{Frame, Site};
use crate::python::Dotted;
use crate::pytorch::Accel;

/// Past either limit, one table is too long to read and too heavy to load.
const MAX_ROWS: usize = 80;
const MAX_CELLS: usize = 600;

#[derive(Template)]
#[template(path = "pages/front.html")]
struct FrontPage<'s> {
    frame: Frame<'s>,
    wheels: usize,
    targets: usize,
    finder: String,
    table: Option<MatrixTable<'s>>,
    coverage: Option<Coverage<'s>>,
    /// Each with its number of builds.
    libraries: Vec<(LibraryPath<'s>, usize)>,
}

/// Torch versions as rows, accelerators as columns, and targets in the cells.
struct Coverage<'s> {
    accels: Vec<Option<Accel>>,
    rows: Vec<(Option<Dotted>, Vec<Vec<&'s Grid<'s>>>)>,
}

pub(super) fn render(site: &Site<'_>) -> askama::Result<String> {
    let matrix = site.matrix;
    let grids = site
        .grids
        .iter()
        .sorted_by_key(|grid| std::cmp::Reverse((grid.index.target.torch, grid.index.target.accel)))
        .collect_vec();
    let rows: usize = grids.iter().map(|grid| grid.rows.len()).sum();
    let is_small = rows <= MAX_ROWS && rows * matrix.libraries.len() <= MAX_CELLS;
    FrontPage {
        frame: site.frame(""),
        wheels: matrix
            .builds
            .iter()
            .filter(|build| build.withheld.is_none())
            .count(),
        targets: matrix.indexes_with_wheels().count(),
        // Inside a script element, only `<` could end the text early.
        finder: serde_json::to_string(&Finder::new(site, &grids))
            .map_err(askama::Error::custom)?
            .replace('<', "\\u003c"),
        table: is_small.then(|| MatrixTable::new(site, &grids, "", true)),
        coverage: (!is_small).then(|| Coverage::new(&grids)),
        libraries: matrix
            .libraries
            .iter()
            .map(|library| {
                (
                    LibraryPath::first(library.name),
                    library.builds.len() + library.kernels.len(),
                )
            })
            .collect(),
    }
    .render()
}

impl<'s> Coverage<'s> {
    fn new(grids: &[&'s Grid<'s>]) -> Self {
        let order = |accel: &Option<Accel>| {
            (
                accel.is_none(),
                accel.map(|accel| {
                    (
                        accel == Accel::CPU,
                        accel.backend,
                        std::cmp::Reverse(accel.version),
                    )
                }),
            )
        };
        let accels = grids
            .iter()
            .map(|grid| grid.index.target.accel)
            .sorted_by_key(order)
            .dedup()
            .collect_vec();
        let rows = grids
            .chunk_by(|first, second| first.index.target.torch == second.index.target.torch)
            .map(|of_torch| {
                let cell = |accel: &Option<Accel>| {
                    of_torch
                        .iter()
                        .copied()
                        .filter(|grid| grid.index.target.accel == *accel)
                        .collect()
                };
                (
                    of_torch[0].index.target.torch,
                    accels.iter().map(cell).collect(),
                )
            });
        Self {
            rows: rows.collect(),
            accels,
        }
    }
}

impl Grid<'_> {
    fn wheels(&self) -> usize {
        self.index
            .shown_libraries()
            .map(|held| held.listed.len())
            .sum()
    }

    fn qualifiers(&self) -> String {
        self.index.target.qualifiers().join(" ")
    }
}
