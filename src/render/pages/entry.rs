//! One line of a library's pages: a build with all that is known of it, or a cell without a file.

use askama::Template;
use itertools::Itertools;

use super::Site;
use super::grid::Grid;
use super::snippets;
use crate::compat::{Need, Needs};
use crate::config::Publisher;
use crate::install::{Address, Installer, Invocation, cautions};
use crate::matrix::{Build, EmptyCell, LibraryId};
use crate::python::{Baseline, Os, System};
use crate::render::links::Href;

/// The way from a library's page to the site's root.
pub(super) const ROOT: &str = "../../";

#[derive(Template)]
#[template(path = "pages/build.html")]
pub(super) struct BuildDetails<'s> {
    pub site: &'s Site<'s>,
    pub library: LibraryId,
    pub build: &'s Build<'s>,
}

#[derive(Template)]
#[template(path = "pages/empty-cell.html")]
pub(super) struct EmptyCellDetails<'s> {
    pub site: &'s Site<'s>,
    pub cell: &'s EmptyCell<'s>,
}

/// How to install a build beside one target's torch.
struct Command<'s> {
    grid: &'s Grid<'s>,
    /// None when one of its dependencies has no one build that goes with it.
    text: Option<String>,
    has_unpublished_torch: bool,
}

impl<'s> BuildDetails<'s> {
    fn download(&self) -> Option<Href<'s>> {
        Address::direct(self.build, ROOT).map(|address| Href(address.with_hash(self.build)))
    }

    fn source(&self) -> &'s str {
        self.site
            .matrix
            .source_name(self.build.listing.context.source)
    }

    fn publisher(&self) -> Option<&'s Publisher> {
        self.site.publishers[self.build.listing.context.source.0].as_ref()
    }

    fn gpus(&self) -> Option<String> {
        let archs = self.build.needs.archs();
        (!archs.is_empty()).then(|| archs.iter().join(" "))
    }

    fn floor(&self) -> Option<Baseline> {
        let tags = &self.build.name().tags;
        self.build.needs.lowest_floor(tags, tags.system()?)
    }

    fn is_for_linux(&self) -> bool {
        self.build.listing.name.tags.is_for(Os::Linux)
    }

    fn size(&self) -> Option<indicatif::DecimalBytes> {
        self.build.listing.file.size.map(indicatif::DecimalBytes)
    }

    fn cautions(&self) -> Vec<String> {
        cautions(&self.build.needs)
    }

    /// For each of its targets, the command that installs this very file.
    fn commands(&self) -> Vec<Command<'s>> {
        let pip = Invocation::plain(Installer::Pip);
        let mut commands = Vec::new();
        for index in &self.build.indexes {
            let grid = &self.site.grids[index.0];
            let here = grid.index.library(self.library);
            // A plain dependency is the same file in every target, and needs one command.
            if here.is_none_or(|here| here.is_only_a_dependency) {
                continue;
            }
            let (plan, row) = grid.planner.plan_for_file(self.build).unzip();
            commands.push(Command {
                grid,
                text: plan.map(|plan| plan.arguments(|_| false).install(&pip)),
                has_unpublished_torch: row.is_some_and(|row| row.has_unpublished_torch()),
            });
        }
        commands
    }
}

pub(super) fn torch_title(needs: &Needs) -> String {
    match &needs.torch {
        Need::Known(torch, _) => format!("torch {}", torch.title()),
        Need::Free => "any torch".to_owned(),
        Need::Unknown => "torch unknown".to_owned(),
    }
}

pub(super) fn accel_title(needs: &Needs) -> String {
    let mut title = match &needs.accel {
        Need::Known(accels, _) => accels.title(),
        Need::Free => "any accelerator".to_owned(),
        Need::Unknown => "accelerator unknown".to_owned(),
    };
    if !needs.variant.is_empty() {
        title = format!("{title}, {}", needs.variant);
    }
    if needs.known_cxx11abi() == Some(false) {
        title.push_str(", old C++ ABI");
    }
    title
}

/// The Python and the platform of a cell without a file.
pub(super) fn tag_titles(cell: &EmptyCell<'_>) -> [String; 2] {
    let python = cell
        .tag
        .python
        .map_or_else(|| "unknown".to_owned(), |python| python.to_string());
    [
        format!("Python {python}"),
        cell.tag
            .system
            .map_or_else(|| "platform not stated".to_owned(), System::title),
    ]
}
