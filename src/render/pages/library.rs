//! A library's pages: every build, with all that is known of it.

use askama::Template;
use itertools::Itertools;

use super::grid::Grid;
use super::paths::LibraryPath;
use super::snippets::cautions;
use super::{Frame, Site};
use crate::compat::Need;
use crate::install::command::{self, TorchPin};
use crate::matrix::{Build, BuildId, EmptyCell, Library};
use crate::model::Kernel;
use crate::python::{Baseline, Os, ProjectName};
use crate::pytorch::Accel;
use crate::render::links::{Address, Href};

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
        .map(|build| BuildDetails { site, build });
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
        cautions(self.build)
    }

    /// For each of its targets, the command that installs this very file.
    fn commands(&self) -> impl Iterator<Item = (&'s Grid<'s>, String)> {
        let (site, build) = (self.site, self.build);
        let system = build.listing.name.tags.system();
        let url = Address::direct(build, site.address()).map(|address| address.with_hash(build));
        let requirement = url.map(|url| [format!("{} @ {url}", build.listing.name.project)]);
        build.indexes.iter().filter_map(move |index| {
            let grid = &site.grids[index.0];
            let torch: Option<&TorchPin> = grid
                .pin(system)
                .filter(|_| build.listing.name.project.as_str() != "torch");
            Some((
                grid,
                command::install("pip", requirement.as_ref()?, torch, None),
            ))
        })
    }
}

fn kernel_install(kernel: &Kernel) -> String {
    let is_project = |name: &&String| name.parse::<ProjectName>().is_ok();
    let projects = std::iter::once("kernels".to_owned())
        .chain(kernel.depends.iter().filter(is_project).cloned());
    command::install("pip", &projects.collect_vec(), None, None)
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
