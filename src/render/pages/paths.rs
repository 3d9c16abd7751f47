//! Which builds go on which of their library's pages, and the links to them.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use rayon::prelude::*;

use crate::matrix::{Build, BuildId, Library, Matrix};
use crate::python::ProjectName;

/// The bytes of builds that a page may hold, by a generous estimate, so that it stays under 1 MB.
const PAGE_WEIGHT: usize = 800_000;

/// Which builds go on which of their library's pages.
pub(super) struct Pagination {
    /// For each library, the builds on each of its pages. It has at least one page.
    pages: Vec<Vec<Vec<BuildId>>>,
    /// For each build of the matrix, its page's number and its own on that page.
    places: Vec<(usize, usize)>,
}

impl Pagination {
    pub(super) fn new(matrix: &Matrix<'_>) -> Self {
        let pages: Vec<_> = matrix
            .libraries
            .par_iter()
            .map(|library| paginate(matrix, library))
            .collect();
        let mut places = vec![(0, 0); matrix.builds.len()];
        for (number, page) in pages.iter().flat_map(|pages| pages.iter().enumerate()) {
            for (entry, build) in page.iter().enumerate() {
                places[build.0] = (number, entry);
            }
        }
        Self { pages, places }
    }

    pub(super) fn pages(&self, library: usize) -> &[Vec<BuildId>] {
        &self.pages[library]
    }
}

/// Within a version, people look for their torch first.
fn paginate(matrix: &Matrix<'_>, library: &Library<'_>) -> Vec<Vec<BuildId>> {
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
    let (mut pages, mut page, mut weight) = (Vec::new(), Vec::new(), 0);
    for build in builds {
        let link = 300
            + build
                .listing
                .link
                .as_ref()
                .map_or(200, |link| link.as_str().len());
        let own = 900
            + link * (1 + build.indexes.len())
            + build
                .remarks
                .iter()
                .map(|remark| remark.message.len() + 100)
                .sum::<usize>();
        if weight + own > PAGE_WEIGHT && !page.is_empty() {
            pages.push(std::mem::take(&mut page));
            weight = 0;
        }
        weight += own;
        page.push(build.id);
    }
    pages.push(page);
    pages
}

/// The path of one of a library's pages.
#[derive(Clone, Copy)]
pub(super) struct LibraryPath<'a> {
    pub project: &'a ProjectName,
    pub number: usize,
}

impl<'a> LibraryPath<'a> {
    pub(super) fn first(project: &'a ProjectName) -> Self {
        Self { project, number: 0 }
    }
}

impl fmt::Display for LibraryPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "libraries/{}/index.html", self.project),
            number => write!(f, "libraries/{}/page-{}.html", self.project, number + 1),
        }
    }
}

/// The path and fragment of a build's entry.
pub(super) struct BuildLink<'a>(LibraryPath<'a>, usize);

impl<'a> BuildLink<'a> {
    pub(super) fn to(pagination: &Pagination, build: &Build<'a>) -> Self {
        let (number, entry) = pagination.places[build.id.0];
        Self(
            LibraryPath {
                project: &build.listing.name.project,
                number,
            },
            entry,
        )
    }
}

impl fmt::Display for BuildLink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#b{}", self.0, self.1)
    }
}
