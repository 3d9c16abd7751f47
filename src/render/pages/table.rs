//! The matrix of one or several targets, as tables.

use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;

use super::Site;
use super::grid::{Grid, Row};
use super::paths::{EntryLink, LibraryPath};
use crate::matrix::{Build, Cell, EmptyCell, Library, LibraryId, Tag};

/// How many versions a cell shows before it folds the rest away.
const VERSIONS_SHOWN: usize = 3;
/// A page with more versions than this would pass 500 kB. It links to the older ones, on their
/// libraries' pages.
const MAX_VERSIONS: usize = 3000;

#[derive(Template)]
#[template(path = "pages/matrix.html")]
pub(super) struct MatrixTables<'s> {
    site: &'s Site<'s>,
    root: &'s str,
    tables: Vec<Table<'s>>,
    has_room_for_older: bool,
}

struct Table<'s> {
    corner: &'static str,
    columns: Vec<Header<'s>>,
    groups: Vec<Group<'s>>,
}

/// The rows of one target.
struct Group<'s> {
    /// None when the page is about that target.
    heading: Option<&'s Grid<'s>>,
    rows: Vec<(Header<'s>, Vec<Shown<'s>>)>,
}

enum Header<'s> {
    Library(LibraryPath<'s>),
    Tag(&'s Row<'s>),
}

/// What a table shows of one library in one row.
enum Shown<'s> {
    Cell(&'s Library<'s>, &'s Cell<'s>, &'s Grid<'s>, Tag),
    /// It has a pure wheel, which is in another index.
    Pure(&'s Library<'s>),
    NeverBuilt,
    /// A row for any Python or platform says nothing of a compiled library.
    Blank,
}

impl<'s> MatrixTables<'s> {
    /// A table grows downwards, so its rows are the tags or the libraries, whichever are more.
    pub(super) fn new(
        site: &'s Site<'s>,
        grids: &[&'s Grid<'s>],
        root: &'s str,
        names_targets: bool,
    ) -> Self {
        let libraries = libraries_of(grids);
        let tags: usize = grids.iter().map(|grid| grid.rows.len()).sum();
        let heading = |grid| names_targets.then_some(grid);
        let mut tables = Vec::new();
        if libraries.len() > tags {
            for grid in grids {
                tables.push(with_library_rows(site, grid, heading(*grid)));
            }
        } else {
            let group = |grid: &&'s Grid<'s>| Group {
                heading: heading(*grid),
                rows: grid
                    .rows
                    .iter()
                    .map(|row| (Header::Tag(row), shown_in(site, grid, row, &libraries)))
                    .collect(),
            };
            tables.push(Table {
                corner: "Tag",
                columns: libraries
                    .iter()
                    .map(|id| Header::of(&site.matrix[*id]))
                    .collect(),
                groups: grids.iter().map(group).collect(),
            });
        }
        let cells = grids
            .iter()
            .flat_map(|grid| &grid.rows)
            .flat_map(|row| &row.cells);
        let versions: usize = cells.map(|cell| cell.builds.len()).sum();
        Self {
            site,
            root,
            tables,
            has_room_for_older: versions <= MAX_VERSIONS,
        }
    }

    fn link(&self, build: &Build<'s>) -> EntryLink<'s> {
        self.site.pagination.link_to_build(build)
    }

    fn link_to_cell(&self, cell: &EmptyCell<'s>) -> EntryLink<'s> {
        self.site.pagination.link_to_cell(cell)
    }
}

impl<'s> Header<'s> {
    fn of(library: &Library<'s>) -> Self {
        Self::Library(LibraryPath::overview(library.name))
    }
}

/// Those that have something in some row.
fn libraries_of(grids: &[&Grid<'_>]) -> Vec<LibraryId> {
    let mut libraries = BTreeSet::new();
    for grid in grids {
        for (position, library) in grid.index.shown_libraries().enumerate() {
            if grid.rows.iter().any(|row| !row.cells[position].is_empty()) {
                libraries.insert(library.id);
            }
        }
    }
    Vec::from_iter(libraries)
}

fn with_library_rows<'s>(
    site: &'s Site<'s>,
    grid: &'s Grid<'s>,
    heading: Option<&'s Grid<'s>>,
) -> Table<'s> {
    let libraries = libraries_of(&[grid]);
    let mut rows = libraries
        .iter()
        .map(|id| (Header::of(&site.matrix[*id]), Vec::new()))
        .collect_vec();
    for tag in &grid.rows {
        for ((_, cells), shown) in rows.iter_mut().zip(shown_in(site, grid, tag, &libraries)) {
            cells.push(shown);
        }
    }
    Table {
        corner: "Library",
        columns: grid.rows.iter().map(Header::Tag).collect(),
        groups: vec![Group { heading, rows }],
    }
}

/// One for each of `libraries`.
fn shown_in<'s>(
    site: &'s Site<'s>,
    grid: &'s Grid<'s>,
    row: &'s Row<'s>,
    libraries: &[LibraryId],
) -> Vec<Shown<'s>> {
    let mut shown = Vec::new();
    for (cell, id) in grid.cells(row, libraries.iter().copied()).zip(libraries) {
        let library = &site.matrix[*id];
        shown.push(match cell {
            Some(cell) if !cell.is_empty() => Shown::Cell(library, cell, grid, row.tag),
            _ if library.is_pure => Shown::Pure(library),
            _ if row.tag.system.is_none() || row.tag.python.is_none() => Shown::Blank,
            _ => Shown::NeverBuilt,
        });
    }
    shown
}
