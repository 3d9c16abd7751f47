//! Each target's part of the matrix, and the table that shows one or several of them.

use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;

use super::Site;
use super::paths::{BuildLink, LibraryPath};
use crate::install::TargetPlanner;
use crate::matrix::{Cell, Index, Library, LibraryId, Matrix, Tag};
use crate::model::{Gap, Link};

/// How many versions a cell shows before it links to the rest.
const VERSIONS_SHOWN: usize = 3;

pub(super) struct Grid<'a> {
    pub index: &'a Index<'a>,
    pub rows: Vec<Row<'a>>,
    pub planner: TargetPlanner<'a>,
}

pub(super) struct Row<'a> {
    pub tag: Tag,
    /// What its sources call it.
    pub labels: BTreeSet<&'a str>,
    /// One for each library that the index shows.
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(matrix: &'a Matrix<'a>, index: &'a Index<'a>, address: &'a str) -> Self {
        let cells = |tag| {
            index
                .shown_libraries()
                .map(|held| matrix.cell(index, held, tag))
                .collect()
        };
        let rows = matrix
            .tags(index)
            .into_iter()
            .map(|(tag, labels)| Row {
                tag,
                labels,
                cells: cells(tag),
            })
            .collect_vec();
        Self {
            index,
            rows,
            planner: TargetPlanner::new(matrix, index, address),
        }
    }

    /// `simple/index.html` is the installers' own, so that target's page has another name.
    pub(super) fn page(&self) -> String {
        if self.index.target.is_simple() {
            "simple.html".to_owned()
        } else {
            format!("{}/index.html", self.index.name)
        }
    }

    /// The cell of each of `libraries` in `row`; none where the library has nothing in this target.
    pub(super) fn cells<'g>(
        &'g self,
        row: &'g Row<'a>,
        libraries: impl Iterator<Item = LibraryId>,
    ) -> impl Iterator<Item = Option<&'g Cell<'a>>> {
        let mut own = self.index.shown_libraries().zip(&row.cells).peekable();
        libraries.map(move |library| {
            own.next_if(|(held, _)| held.id == library)
                .map(|(_, cell)| cell)
        })
    }
}

/// Tags as rows, libraries as columns.
#[derive(Template)]
#[template(path = "pages/matrix.html")]
pub(super) struct MatrixTable<'s> {
    root: &'s str,
    columns: Vec<LibraryPath<'s>>,
    groups: Vec<Group<'s>>,
}

struct Group<'s> {
    /// The target's page and title, when the table has several targets.
    heading: Option<(String, String)>,
    rows: Vec<(&'s Row<'s>, Vec<Vec<CellItem<'s>>>)>,
}

enum CellItem<'s> {
    /// The version, the build's entry, and who publishes it.
    Built(&'s str, BuildLink<'s>, &'s str),
    Yanked(&'s str, BuildLink<'s>),
    Older(usize, LibraryPath<'s>),
    Kernel(LibraryPath<'s>),
    Gap(&'s Gap, Option<&'s Link>),
}

impl<'s> MatrixTable<'s> {
    pub(super) fn new(
        site: &'s Site<'s>,
        grids: &[&'s Grid<'s>],
        root: &'s str,
        names_targets: bool,
    ) -> Self {
        let libraries = grids
            .iter()
            .flat_map(|grid| &grid.index.libraries)
            .map(|held| held.id)
            .sorted()
            .dedup()
            .collect_vec();
        let library = |id: LibraryId| &site.matrix[id];
        let group = |grid: &&'s Grid<'s>| {
            let cells = |row| {
                let cells = grid.cells(row, libraries.iter().copied()).zip(&libraries);
                cells
                    .map(|(cell, position)| {
                        cell.map(|cell| entries(site, library(*position), cell))
                            .unwrap_or_default()
                    })
                    .collect()
            };
            Group {
                heading: names_targets.then(|| (grid.page(), grid.index.target.title())),
                rows: grid.rows.iter().map(|row| (row, cells(row))).collect(),
            }
        };
        let columns = libraries
            .iter()
            .map(|position| LibraryPath::first(library(*position).name))
            .collect();
        Self {
            root,
            columns,
            groups: grids.iter().map(group).collect(),
        }
    }
}

fn entries<'s>(
    site: &'s Site<'s>,
    library: &'s Library<'s>,
    cell: &'s Cell<'s>,
) -> Vec<CellItem<'s>> {
    let builds = cell.builds.iter().take(VERSIONS_SHOWN).map(|build| {
        let (version, link) = (
            build.name().public_version(),
            BuildLink::to(&site.pagination, build),
        );
        match build.yanked {
            Some(_) => CellItem::Yanked(version, link),
            None => CellItem::Built(
                version,
                link,
                site.publisher_name(build.listing.context.source),
            ),
        }
    });
    let older = cell
        .builds
        .len()
        .checked_sub(VERSIONS_SHOWN)
        .filter(|older| *older > 0);
    let gaps = cell.empty_cells.iter().map(|cell| {
        let audit = cell.gap.context.audit.as_ref();
        CellItem::Gap(cell.gap, audit.and_then(|audit| audit.log.as_ref()))
    });
    let kernel = cell
        .kernels
        .first()
        .map(|_| CellItem::Kernel(LibraryPath::first(library.name)));
    builds
        .chain(older.map(|older| CellItem::Older(older, LibraryPath::first(library.name))))
        .chain(kernel)
        .chain(gaps)
        .collect()
}
