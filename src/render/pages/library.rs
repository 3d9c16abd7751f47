//! A library's pages: every build, with all that is known of it.

use std::cmp::Reverse;
use std::fmt;

use askama::Template;
use itertools::Itertools;
use rayon::prelude::*;

use super::grid::Grid;
use super::snippets::cautions;
use super::{Frame, Site};
use crate::compat::Candidate;
use crate::install::command::{self, TorchPin};
use crate::matrix::{Build, Library, Matrix};
use crate::model::{Evidence, Facts, Gap, Kernel, Provenance};
use crate::python::{Baseline, Os, ProjectName};
use crate::pytorch::Accel;
use crate::render::links::{Address, Href};

const ROOT: &str = "../../";

/// The bytes of builds that a page may hold, by a generous estimate, so that it stays under 1 MB.
const PAGE_WEIGHT: usize = 800_000;

/// Which builds go on which of their library's pages.
pub(super) struct Pagination {
    /// For each library, the builds on each of its pages. It has at least one page.
    pages: Vec<Vec<Vec<usize>>>,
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
                places[*build] = (number, entry);
            }
        }
        Self { pages, places }
    }

    pub(super) fn pages(&self, library: usize) -> &[Vec<usize>] {
        &self.pages[library]
    }
}

/// Within a version, people look for their torch first.
fn paginate(matrix: &Matrix<'_>, library: &Library<'_>) -> Vec<Vec<usize>> {
    let builds = matrix.versions(&library.builds).flat_map(|of_version| {
        matrix.builds_at(of_version).sorted_by_key(|build| {
            let tags = &build.listing.name.tags;
            (
                Reverse((build.facts.torch, build.facts.accel)),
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
                .map(|(_, text)| text.len() + 100)
                .sum::<usize>();
        if weight + own > PAGE_WEIGHT && !page.is_empty() {
            pages.push(std::mem::take(&mut page));
            weight = 0;
        }
        weight += own;
        page.push(build.position);
    }
    pages.push(page);
    pages
}

/// The path of one of a library's pages.
#[derive(Clone, Copy)]
pub(super) struct Page<'a> {
    pub project: &'a ProjectName,
    pub number: usize,
}

impl<'a> Page<'a> {
    pub(super) fn first(project: &'a ProjectName) -> Self {
        Self { project, number: 0 }
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            0 => write!(f, "libraries/{}/index.html", self.project),
            number => write!(f, "libraries/{}/page-{}.html", self.project, number + 1),
        }
    }
}

/// The path and fragment of a build's entry.
pub(super) struct BuildLink<'a>(Page<'a>, usize);

impl<'a> BuildLink<'a> {
    pub(super) fn to(site: &Site<'_>, build: &Build<'a>) -> Self {
        let (number, entry) = site.pagination.places[build.position];
        Self(
            Page {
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

#[derive(Template)]
#[template(path = "pages/library.html")]
struct LibraryPage<'s> {
    frame: Frame<'s>,
    site: &'s Site<'s>,
    library: &'s Library<'s>,
    number: usize,
    /// Other pages, each with the versions on it. Only the first page lists them all.
    pages: Vec<(Page<'s>, String)>,
    entries: Vec<Entry<'s>>,
}

struct Entry<'s> {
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
    let version = |build: &usize| site.matrix.builds[*build].listing.name.public_version();
    let linked = all_pages.iter().enumerate().filter(|(other, _)| {
        all_pages.len() > 1 && (number == 0 || *other == 0 || other.abs_diff(number) <= 3)
    });
    let pages = linked.map(|(number, builds)| {
        (
            Page {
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
        .map(|build| Entry { site, build });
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

impl<'s> Entry<'s> {
    fn facts(&self) -> &'s Facts {
        &self.build.facts
    }

    fn provenance(&self) -> Provenance {
        self.build.provenance
    }

    fn download(&self) -> Option<Href<'s>> {
        Address::direct(self.build, ROOT).map(|address| Href(address.with_hash(self.build)))
    }

    fn source(&self) -> &'s str {
        self.site
            .matrix
            .source_name(self.build.listing.context.source)
    }

    fn gpus(&self) -> Option<String> {
        let code = self.build.needs().gpu_code();
        (!code.is_empty()).then(|| code.iter().flatten().sorted().dedup().join(" "))
    }

    fn floor(&self) -> Option<Baseline> {
        self.build
            .needs()
            .floors(self.build.listing.name.tags.system()?)
            .flatten()
            .next()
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
            let grid = &site.grids[*index];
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

/// Prints as ", from its file name", or as nothing.
struct Because(Option<Evidence>);

impl fmt::Display for Because {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .map_or(Ok(()), |evidence| write!(f, ", from its {evidence}"))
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

impl Site<'_> {
    /// The source's own name for a gap's row, or else what the row says.
    fn describe(&self, gap: &Gap) -> String {
        let facts = self.matrix.facts_of_gap(gap);
        let python = gap
            .context
            .row
            .as_ref()
            .and_then(|row| row.python.one())
            .map(|python| format!("Python {python}"));
        let said = [
            facts.torch.map(|torch| format!("torch {torch}")),
            facts.accel.map(Accel::title),
            python,
        ];
        gap.context.tag.as_ref().map_or_else(
            || said.into_iter().flatten().join(", "),
            ToString::to_string,
        )
    }
}
