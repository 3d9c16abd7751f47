//! The pages that people read. Templates loop and print; every judgement is made here or above.

mod export;
mod finder;
mod front;
mod grid;
mod library;
mod offers;
mod paths;
mod snippets;
mod target;

use std::sync::Arc;

use askama::Template;
use rayon::prelude::*;

use self::grid::Grid;
use super::{File, Stage};
use crate::config::{Publisher, Source};
use crate::matrix::Matrix;
use crate::model::{Link, SourceId};

/// Stands for the site's address when the config gives none. The script puts the real one in its place.
const UNKNOWN_SITE: &str = "https://this-site.invalid/";

/// What all pages share, worked out once.
struct Site<'a> {
    matrix: &'a Matrix<'a>,
    /// One for each of the matrix's indexes.
    grids: Vec<Grid<'a>>,
    pagination: paths::Pagination,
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
        File::fixed(
            "wheelgrid.css",
            Stage::Wheels,
            include_str!("../../../templates/wheelgrid.css"),
        ),
        File::fixed(
            "wheelgrid.js",
            Stage::Wheels,
            include_str!("../../../templates/wheelgrid.js"),
        ),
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
    for (position, grid) in site.grids.iter().enumerate() {
        files.push(page(&site, grid.page(), Stage::Roots, move |site| {
            target::render(site, &site.grids[position])
        }));
    }
    for (position, library) in matrix.libraries.iter().enumerate() {
        for number in 0..site.pagination.pages(position).len() {
            let path = paths::LibraryPath {
                project: library.name,
                number,
            }
            .to_string();
            files.push(page(&site, path, Stage::Projects, move |site| {
                library::render(site, position, number)
            }));
        }
    }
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
