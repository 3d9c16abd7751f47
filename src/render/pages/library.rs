//! A library's pages: what it is, where it has builds, and then every build.

use askama::Template;
use itertools::Itertools;

use super::coverage::Coverage;
use super::entry::{BuildDetails, EmptyCellDetails, ROOT};
use super::paths::{Entry, LibraryPath};
use super::{Frame, Site};
use crate::compat::Need;
use crate::config::Publisher;
use crate::matrix::{BuildId, Library};
use crate::model::{Kernel, Link};
use crate::python::{About, ProjectName};

/// A page of entries links to this many on each side of it. The overview links to all.
const NEIGHBOURS: usize = 3;

#[derive(Template)]
#[template(path = "pages/library.html")]
struct LibraryPage<'s> {
    frame: Frame<'s>,
    site: &'s Site<'s>,
    library: &'s Library<'s>,
    /// None for the overview.
    page: Option<usize>,
    overview: Option<Overview<'s>>,
    /// Pages of entries, each with the versions on it.
    links: Vec<(LibraryPath<'s>, String)>,
    entries: &'s [Entry],
}

struct Overview<'s> {
    about: About,
    home_page: Option<Link>,
    /// The name of each source that has a wheel of it, and who is behind a remote one.
    publishers: Vec<(&'s str, Option<&'s Publisher>)>,
    coverage: Option<Coverage<'s>>,
}

/// Its overview, and the pages of its entries unless the overview has room for them.
pub(super) fn paths<'a>(site: &Site<'_>, library: &Library<'a>) -> Vec<LibraryPath<'a>> {
    let mut paths = vec![LibraryPath::overview(library.name)];
    let count = site.pagination.pages(library.id).len();
    if count > 1 {
        paths.extend((0..count).map(|page| LibraryPath {
            project: library.name,
            page: Some(page),
        }));
    }
    paths
}

pub(super) fn render<'s>(
    site: &'s Site<'s>,
    library: &'s Library<'s>,
    page: Option<usize>,
) -> askama::Result<String> {
    let pages = site.pagination.pages(library.id);
    let entries = match (page, pages) {
        (Some(page), _) => &pages[page][..],
        (None, [only]) => only,
        (None, _) => &[],
    };
    let mut links = Vec::new();
    for path in paths(site, library) {
        if let Some(other) = path.page
            && page.is_none_or(|own| own.abs_diff(other) <= NEIGHBOURS)
        {
            links.push((path, versions_on(site, &pages[other])));
        }
    }
    let mut text = String::with_capacity(8192 + 1200 * entries.len());
    LibraryPage {
        frame: site.frame(ROOT),
        site,
        library,
        page,
        overview: page.is_none().then(|| Overview::new(site, library)),
        links,
        entries,
    }
    .render_into(&mut text)?;
    Ok(text)
}

impl<'s> LibraryPage<'s> {
    fn details(&self, build: BuildId) -> BuildDetails<'s> {
        BuildDetails {
            site: self.site,
            library: self.library.id,
            build: &self.site.matrix[build],
        }
    }

    fn cell_details(&self, position: usize) -> EmptyCellDetails<'s> {
        EmptyCellDetails {
            site: self.site,
            cell: &self.library.empty_cells[position],
        }
    }
}

/// `2.8.3 – 2.7.4`.
fn versions_on(site: &Site<'_>, entries: &[Entry]) -> String {
    let version = |entry: &Entry| match entry {
        Entry::Build(id) => site.matrix[*id].name().public_version(),
        Entry::EmptyCell(_) => "not built",
    };
    let ends = entries.first().into_iter().chain(entries.last());
    ends.map(version).dedup().join(" – ")
}

impl<'s> Overview<'s> {
    fn new(site: &'s Site<'s>, library: &'s Library<'s>) -> Self {
        let builds = site
            .matrix
            .builds_at(&library.builds)
            .filter(|build| build.is_published());
        let newest = builds
            .clone()
            .find_map(|build| build.listing.file.metadata.as_ref());
        let about = newest
            .map(|metadata| About::parse(&metadata.bytes))
            .unwrap_or_default();
        let sources = builds
            .map(|build| build.listing.context.source)
            .dedup()
            .sorted()
            .dedup();
        Self {
            home_page: about.home_page.as_ref().and_then(|text| text.parse().ok()),
            about,
            publishers: sources
                .map(|source| {
                    (
                        site.publisher_name(source),
                        site.publishers[source.0].as_ref(),
                    )
                })
                .collect(),
            coverage: Coverage::of_library(site, library, ROOT),
        }
    }
}

fn kernel_install(kernel: &Kernel) -> String {
    let projects = kernel
        .depends
        .iter()
        .filter_map(|name| name.parse::<ProjectName>().ok());
    format!(
        "pip install kernels{}",
        projects.map(|project| format!(" {project}")).join("")
    )
}
