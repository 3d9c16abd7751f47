//! The pages that people read. Templates loop and print; every judgement is made here or above.

mod coverage;
mod entry;
mod export;
mod finder;
mod front;
mod grid;
mod library;
mod paths;
mod snippets;
mod table;
mod target;

use std::sync::Arc;

use askama::Template;
use rayon::prelude::*;

use self::grid::Grid;
use super::{File, Stage};
use crate::config::{Publisher, Source};
use crate::matrix::Matrix;
use crate::model::{Link, SourceId};
use crate::pytorch::Target;

/// Stands for the site's address when the config gives none. The script puts the real one in its place.
const UNKNOWN_SITE: &str = "https://this-site.invalid/";

macro_rules! assets {
    ($($path:literal),+) => { [$(($path, include_str!(concat!("../../../templates/", $path)))),+] };
}

/// Each is served under its path in `templates/`.
const ASSETS: &[(&str, &str)] = &assets![
    "wheelgrid.css",
    "scripts/common.js",
    "scripts/builds.js",
    "scripts/library.js",
    "scripts/plan.js",
    "scripts/remedies.js",
    "scripts/question.js",
    "scripts/missing.js",
    "scripts/answer.js",
    "scripts/paste.js",
    "scripts/finder.js"
];

/// The 404 page cannot link to a script, since it does not know where it is.
const FIND_HOME: &str = include_str!("../../../templates/scripts/home.js");

/// What all pages share, worked out once.
struct Site<'a> {
    matrix: &'a Matrix<'a>,
    /// One for each of the matrix's indexes.
    grids: Vec<Grid<'a>>,
    pagination: paths::Pagination,
    axes: finder::Axes,
    /// One for each source. A local source has none but the maintainer.
    publishers: Vec<Option<Publisher>>,
    /// The day of the newest upload.
    newest: Option<String>,
}

/// The frame around a page.
struct Frame<'a> {
    title: &'a str,
    /// The way from the page to the site's root.
    root: &'a str,
    newest: Option<&'a str>,
    knows_address: bool,
}

impl Site<'_> {
    fn frame<'s>(&'s self, root: &'s str) -> Frame<'s> {
        let settings = self.matrix.settings;
        Frame {
            title: &settings.title,
            root,
            newest: self.newest.as_deref(),
            knows_address: settings.site_url.is_some(),
        }
    }

    fn grid_of(&self, target: &Target) -> Option<&Grid<'_>> {
        let position = self
            .grids
            .binary_search_by_key(&target, |grid| &grid.index.target)
            .ok()?;
        Some(&self.grids[position])
    }

    fn address(&self) -> &str {
        address(self.matrix)
    }

    /// Who publishes a source's wheels: its repository or host, or else its name in the config.
    fn publisher_name(&self, source: SourceId) -> &str {
        match &self.publishers[source.0] {
            Some(publisher) => &publisher.name,
            None => self.matrix.source_name(source),
        }
    }
}

fn address<'a>(matrix: &Matrix<'a>) -> &'a str {
    matrix
        .settings
        .site_url
        .as_ref()
        .map_or(UNKNOWN_SITE, Link::as_str)
}

/// Hosts serve it at any depth, so it has no relative link.
#[derive(Template)]
#[template(path = "pages/404.html")]
struct NotFound<'a> {
    title: &'a str,
    home: Option<&'a str>,
}

pub(super) fn files<'a>(matrix: &'a Matrix<'a>) -> Vec<File<'a>> {
    let published = matrix
        .builds
        .iter()
        .filter(|build| build.withheld.is_none());
    let site = Arc::new(Site {
        matrix,
        grids: matrix
            .indexes
            .par_iter()
            .map(|index| Grid::new(matrix, index, address(matrix)))
            .collect(),
        pagination: paths::Pagination::new(matrix),
        axes: finder::Axes::new(matrix),
        publishers: matrix
            .settings
            .sources
            .iter()
            .map(Source::publisher)
            .collect(),
        newest: published
            .filter_map(|build| build.listing.file.uploaded)
            .max()
            .map(|time| time.strftime("%Y-%m-%d").to_string()),
    });
    let settings = matrix.settings;
    let mut files = vec![
        File::html("404.html".to_owned(), Stage::Wheels, || NotFound {
            title: &settings.title,
            home: settings.site_url.as_ref().map(Link::as_str),
        }),
        page(&site, "index.html".to_owned(), Stage::Entry, front::render),
        page(&site, "matrix.csv".to_owned(), Stage::Roots, |site| {
            export::csv(site).map_err(askama::Error::custom)
        }),
        page(&site, "matrix.md".to_owned(), Stage::Roots, |site| {
            Ok(export::markdown(site))
        }),
    ];
    for (path, text) in ASSETS {
        files.push(File::fixed(*path, Stage::Wheels, text));
    }
    for (position, grid) in site.grids.iter().enumerate() {
        files.push(page(&site, grid.page(), Stage::Roots, move |site| {
            target::render(site, &site.grids[position])
        }));
    }
    for library in &matrix.libraries {
        for path in library::paths(&site, library) {
            let (id, number) = (library.id, path.page);
            files.push(page(
                &site,
                path.to_string(),
                Stage::Projects,
                move |site| library::render(site, &site.matrix[id], number),
            ));
        }
    }
    files.extend(finder::files(&site));
    files
}

fn page<'a>(
    site: &Arc<Site<'a>>,
    path: String,
    stage: Stage,
    render: impl for<'s> Fn(&'s Site<'s>) -> askama::Result<String> + Send + Sync + 'a,
) -> File<'a> {
    let site = Arc::clone(site);
    File::new(path, stage, move || {
        render(&site)
            .map(String::into_bytes)
            .map_err(askama::Error::into_io_error)
    })
}
