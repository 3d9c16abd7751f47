//! The front page: the finder, then the whole matrix or a grid of what it covers.

use std::cmp::Reverse;

use askama::Template;
use itertools::Itertools;

use super::coverage::Coverage;
use super::paths::LibraryPath;
use super::table::MatrixTables;
use super::{Frame, Site, finder};
use crate::matrix::Library;
use crate::model::Status;

/// Past either limit, one table is too long to read and too heavy to load.
const MAX_ROWS: usize = 80;
const MAX_CELLS: usize = 600;

#[derive(Template)]
#[template(path = "pages/front.html")]
struct FrontPage<'s> {
    frame: Frame<'s>,
    wheels: usize,
    targets: usize,
    form: String,
    table: Option<MatrixTables<'s>>,
    coverage: Option<Coverage<'s>>,
    libraries: Vec<Counts<'s>>,
}

struct Counts<'s> {
    page: LibraryPath<'s>,
    built: usize,
    failed: usize,
    withheld: usize,
}

pub(super) fn render(site: &Site<'_>) -> askama::Result<String> {
    let matrix = site.matrix;
    let newest_first = site
        .grids
        .iter()
        .sorted_by_key(|grid| Reverse((grid.index.target.torch, grid.index.target.accel)));
    let grids = newest_first.collect_vec();
    let rows: usize = grids.iter().map(|grid| grid.rows.len()).sum();
    let is_small =
        rows <= MAX_ROWS && (rows * matrix.libraries.len()).max(matrix.builds.len()) <= MAX_CELLS;
    let form = serde_json::to_string(&finder::Form::new(site)).map_err(askama::Error::custom)?;
    FrontPage {
        frame: site.frame(""),
        wheels: matrix
            .builds
            .iter()
            .filter(|build| build.is_published())
            .count(),
        targets: matrix.indexes_with_wheels().count(),
        // Inside a script element, only `<` could end the text early.
        form: form.replace('<', "\\u003c"),
        table: is_small.then(|| MatrixTables::new(site, &grids, "", true)),
        coverage: (!is_small).then(|| Coverage::of_site(site)),
        libraries: matrix
            .libraries
            .iter()
            .map(|library| Counts::of(site, library))
            .collect(),
    }
    .render()
}

impl<'s> Counts<'s> {
    fn of(site: &Site<'_>, library: &Library<'s>) -> Self {
        let withheld = site
            .matrix
            .builds_at(&library.builds)
            .filter(|build| !build.is_published())
            .count();
        let cells = library.empty_cells.iter();
        Self {
            page: LibraryPath::overview(library.name),
            built: library.builds.len() - withheld + library.kernels.len(),
            failed: cells
                .filter(|cell| cell.gap.status == Status::Failed)
                .count(),
            withheld,
        }
    }
}
