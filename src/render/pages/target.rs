//! A target's page: its grid, its URLs and its commands.

use askama::Template;
use itertools::Itertools;

use super::grid::{Grid, MatrixTable};
use super::snippets::{Recipe, Snippet, Wanted, cautions, torch_caution};
use super::{Frame, Site};
use crate::matrix::{Build, Tag};
use crate::python::System;
use crate::pytorch::projects::comes_with_torch;
use crate::render::links::Address;

/// A command for more libraries than this is of use to nobody.
const MAX_NAMED: usize = 8;

#[derive(Template)]
#[template(path = "pages/target.html")]
struct TargetPage<'s> {
    frame: Frame<'s>,
    grid: &'s Grid<'s>,
    folder: String,
    table: MatrixTable<'s>,
    commands: Vec<Commands>,
    /// The position of the commands that name the most libraries.
    fullest: Option<usize>,
}

/// The commands for the rows that get the same libraries in the same way.
struct Commands {
    title: String,
    cautions: Vec<String>,
    snippets: Vec<Snippet>,
}

pub(super) fn render<'s>(site: &'s Site<'s>, grid: &'s Grid<'s>) -> askama::Result<String> {
    let root = if grid.index.target.is_simple() {
        ""
    } else {
        "../"
    };
    let folder = format!("{}{}", site.address(), grid.index.folder());
    let offered = grid.rows.iter().map(|row| {
        let libraries = grid
            .index
            .shown_libraries()
            .filter(|held| !comes_with_torch(site.matrix[held.id].name));
        (
            row.tag,
            libraries
                .filter_map(|held| site.matrix.pinned(grid.index, held, row.tag))
                .take(MAX_NAMED)
                .collect_vec(),
        )
    });
    let offered = offered
        .filter(|(_, builds)| !builds.is_empty())
        .sorted_by_key(|(tag, _)| (tag.system, tag.needs_direct_urls()))
        .collect_vec();
    let commands = offered
        .chunk_by(is_alike)
        .map(|rows| commands(site, grid, &folder, rows))
        .collect();
    let fullest = offered
        .chunk_by(is_alike)
        .position_min_by_key(|rows| std::cmp::Reverse(rows[0].1.len()));
    TargetPage {
        frame: site.frame(root),
        grid,
        table: MatrixTable::new(site, &[grid], root, false),
        folder,
        commands,
        fullest,
    }
    .render()
}

type Offered<'s> = (Tag, Vec<&'s Build<'s>>);

fn is_alike((first, ours): &Offered<'_>, (second, theirs): &Offered<'_>) -> bool {
    let said = |build: &&Build<'_>| {
        (
            build.listing.name.project.clone(),
            build.listing.name.public_version().to_owned(),
            cautions(build),
        )
    };
    first.system == second.system
        && !first.needs_direct_urls()
        && !second.needs_direct_urls()
        && ours.iter().map(said).eq(theirs.iter().map(said))
}

fn commands(site: &Site<'_>, grid: &Grid<'_>, folder: &str, rows: &[Offered<'_>]) -> Commands {
    let (tag, builds) = &rows[0];
    let libraries = builds.iter().map(|build| Wanted {
        project: build.listing.name.project.as_str(),
        version: build.listing.name.public_version(),
        url: Address::direct(build, site.address())
            .map(|address| address.with_hash(build).to_string())
            .unwrap_or_default(),
    });
    let torch = grid.pin(tag.system);
    let recipe = Recipe {
        folder: (!tag.needs_direct_urls()).then(|| folder.to_owned()),
        torch,
        libraries: libraries.collect(),
        brackets: ["", ""],
    };
    let said = builds.iter().flat_map(|build| {
        cautions(build)
            .into_iter()
            .map(|caution| (caution, &build.listing.name.project))
    });
    let by_caution = said.sorted().chunk_by(|(caution, _)| caution.clone());
    let of_builds = by_caution.into_iter().map(|(caution, projects)| {
        format!(
            "{}: {caution}.",
            projects.map(|(_, project)| project).format(", ")
        )
    });
    let pythons = rows.iter().filter_map(|(tag, _)| tag.python).join(", ");
    let system = tag
        .system
        .map_or_else(|| "Any platform".to_owned(), System::title);
    Commands {
        title: if pythons.is_empty() {
            system
        } else {
            format!("{system}, Python {pythons}")
        },
        cautions: of_builds
            .chain(torch_caution(torch).map(str::to_owned))
            .collect(),
        snippets: recipe.snippets(),
    }
}
