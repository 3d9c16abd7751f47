//! A library's pages: every build, with all that is known of it.

use askama::Template;
use itertools::Itertools;

use super::grid::Grid;
use super::paths::LibraryPath;

use super::{Frame, Site};
use crate::compat::Need;
use crate::config::Publisher;
use crate::install::{Address, Installer, Invocation, cautions};
use crate::matrix::{Build, BuildId, EmptyCell, Library, LibraryId};
use crate::model::Kernel;
use crate::python::{Baseline, Os, ProjectName};
use crate::pytorch::Accel;
use crate::render::links::Href;

const ROOT: &str = "../../";

#[derive(Template)]
#[template(path = "pages/library.html")]
struct LibraryPage<'s> {
    frame: Frame<'s>,
    site: &'s Site<'s>,
    library: &'s Library<'s>,
    number: usize,
    /// Other pages, each with the versions on it. Only the first page lists them all.
    pages: Vec<(LibraryPath<'s>, String)>,
    entries: Vec<BuildDetails<'s>>,
}

struct BuildDetails<'s> {
    site: &'s Site<'s>,
    library: LibraryId,
    build: &'s Build<'s>,
}

pub(super) fn render<'s>(
    site: &'s Site<'s>,
    position: usize,
    number: usize,
) -> askama::Result<String> {
    let (library, all_pages) = (
        &site.matrix.libraries[position],
        site.pagination.pages(position),
    );
    let version = |build: &BuildId| site.matrix[*build].name().public_version();
    let linked = all_pages.iter().enumerate().filter(|(other, _)| {
        all_pages.len() > 1 && (number == 0 || *other == 0 || other.abs_diff(number) <= 3)
    });
    let pages = linked.map(|(number, builds)| {
        (
            LibraryPath {
                project: library.name,
                number,
            },
            builds
                .first()
                .into_iter()
                .chain(builds.last())
                .map(version)
                .dedup()
                .join(" – "),
        )
    });
    let entries = site
        .matrix
        .builds_at(&all_pages[number])
        .map(|build| BuildDetails {
            site,
            library: library.id,
            build,
        });
    let mut page = String::with_capacity(4096 + 900 * all_pages[number].len());
    LibraryPage {
        frame: site.frame(ROOT),
        site,
        library,
        number,
        pages: pages.collect(),
        entries: entries.collect(),
    }
    .render_into(&mut page)?;
    Ok(page)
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

    /// For each of its targets, the command that installs this very file. There is none when one of
    /// its dependencies has no one build that goes with it.
    fn commands(&self) -> Vec<(&'s Grid<'s>, Option<String>)> {
        let pip = Invocation::plain(Installer::Pip);
        let mut commands = Vec::new();
        for index in &self.build.indexes {
            let grid = &self.site.grids[index.0];
            let here = grid.index.library(self.library);
            // A plain dependency is the same file in every target, and needs one command.
            if here.is_some_and(|here| !here.is_only_a_dependency) {
                let plan = grid.planner.plan_for_file(self.build);
                commands.push((
                    grid,
                    plan.map(|plan| plan.arguments(|_| false).install(&pip)),
                ));
            }
        }
        commands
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

fn kernel_loading(kernel: &Kernel) -> String {
    let version = kernel
        .version
        .map(|version| format!(", version={version}"))
        .unwrap_or_default();
    // A JSON string is also a Python one.
    let repo = serde_json::Value::from(
        kernel
            .repo
            .clone()
            .unwrap_or_else(|| format!("OWNER/{}", kernel.name)),
    );
    format!("from kernels import get_kernel\nkernel = get_kernel({repo}{version})")
}

/// The source's own name for an empty cell's row, or else what the row says.
fn describe(cell: &EmptyCell<'_>) -> String {
    if let Some(tag) = &cell.gap.context.tag {
        return tag.to_string();
    }
    let said = [
        cell.needs
            .known_torch()
            .map(|torch| format!("torch {torch}")),
        cell.needs.only_accel().map(Accel::title),
        cell.tag.python.map(|python| format!("Python {python}")),
    ];
    said.into_iter().flatten().join(", ")
}
