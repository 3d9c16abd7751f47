//! Which builds go on which of their library's pages, and the links to them.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use rayon::prelude::*;

use crate::matrix::{Build, BuildId, EmptyCell, Library, LibraryId, Matrix};
use crate::model::Link;
use crate::python::ProjectName;

/// The bytes of entries that a page may hold, by a generous estimate, so that it stays under 500 kB.
const PAGE_WEIGHT: usize = 400_000;

/// One line of a library's pages.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Build(BuildId),
    /// By its position among the library's empty cells.
    EmptyCell(usize),
}

/// Where an entry is.
#[derive(Clone, Copy, Default)]
struct Place {
    /// None when its library's overview has room for all entries.
    page: Option<usize>,
    /// Among all the entries of its library.
    number: usize,
}

pub(super) struct Pagination {
    /// For each library, the entries on each of its pages. It has at least one page.
    pages: Vec<Vec<Vec<Entry>>>,
    /// One for each build of the matrix.
    of_builds: Vec<Place>,
    /// One for each gap of the catalog.
    of_cells: Vec<Place>,
}

impl Pagination {
    pub(super) fn new(matrix: &Matrix<'_>) -> Self {
        let libraries = matrix.libraries.par_iter();
        let pages: Vec<_> = libraries.map(|library| paginate(matrix, library)).collect();
        let mut of_builds = vec![Place::default(); matrix.builds.len()];
        let mut of_cells = vec![Place::default(); matrix.catalog.gaps.len()];
        for (library, pages) in matrix.libraries.iter().zip(&pages) {
            let mut number = 0;
            for (page, entries) in pages.iter().enumerate() {
                let page = (pages.len() > 1).then_some(page);
                for entry in entries {
                    match *entry {
                        Entry::Build(id) => of_builds[id.0] = Place { page, number },
                        Entry::EmptyCell(cell) => {
                            of_cells[library.empty_cells[cell].position] = Place { page, number }
                        }
                    }
                    number += 1;
                }
            }
        }
        Self {
            pages,
            of_builds,
            of_cells,
        }
    }

    pub(super) fn pages(&self, library: LibraryId) -> &[Vec<Entry>] {
        &self.pages[library.0]
    }

    pub(super) fn link_to_build<'a>(&self, build: &Build<'a>) -> EntryLink<'a> {
        EntryLink::new(&build.listing.name.project, self.of_builds[build.id.0])
    }

    pub(super) fn link_to_cell<'a>(&self, cell: &EmptyCell<'a>) -> EntryLink<'a> {
        EntryLink::new(&cell.gap.project, self.of_cells[cell.position])
    }
}

/// Within a version, people look for their torch first. The cells without a file come last.
fn paginate(matrix: &Matrix<'_>, library: &Library<'_>) -> Vec<Vec<Entry>> {
    let builds = matrix.versions(&library.builds).flat_map(|of_version| {
        matrix.builds_at(of_version).sorted_by_key(|build| {
            let tags = &build.listing.name.tags;
            (
                Reverse((build.needs.known_torch(), build.needs.only_accel())),
                tags.system(),
                tags.pythons().next(),
            )
        })
    });
    let builds = builds.map(|build| (Entry::Build(build.id), weight_of(build)));
    let cells = library
        .empty_cells
        .iter()
        .enumerate()
        .map(|(position, cell)| (Entry::EmptyCell(position), 500 + length_of(cell.gap.log())));
    let (mut pages, mut page, mut page_weight) = (Vec::new(), Vec::new(), 0);
    for (entry, weight) in builds.chain(cells) {
        if page_weight + weight > PAGE_WEIGHT && !page.is_empty() {
            pages.push(std::mem::take(&mut page));
            page_weight = 0;
        }
        page_weight += weight;
        page.push(entry);
    }
    pages.push(page);
    pages
}

fn weight_of(build: &Build<'_>) -> usize {
    let command = 350 + length_of(build.listing.link.as_ref());
    let remarks = build
        .remarks
        .iter()
        .map(|remark| remark.message.len() + 100);
    700 + command * (1 + build.indexes.len()) + remarks.sum::<usize>()
}

fn length_of(link: Option<&Link>) -> usize {
    link.map_or(200, |link| link.as_str().len())
}

/// The path of one of a library's pages.
#[derive(Clone, Copy)]
pub(super) struct LibraryPath<'a> {
    pub project: &'a ProjectName,
    /// None for its overview.
    pub page: Option<usize>,
}

impl<'a> LibraryPath<'a> {
    pub(super) fn overview(project: &'a ProjectName) -> Self {
        Self {
            project,
            page: None,
        }
    }
}

impl fmt::Display for LibraryPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.page {
            None => write!(f, "libraries/{}/index.html", self.project),
            Some(page) => write!(f, "libraries/{}/page-{}.html", self.project, page + 1),
        }
    }
}

/// The path and fragment of an entry.
pub(super) struct EntryLink<'a> {
    path: LibraryPath<'a>,
    pub number: usize,
}

impl<'a> EntryLink<'a> {
    fn new(project: &'a ProjectName, Place { page, number }: Place) -> Self {
        Self {
            path: LibraryPath { project, page },
            number,
        }
    }
}

impl fmt::Display for EntryLink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#b{}", self.path, self.number)
    }
}
