//! The answers that the front page's script filters. It judges nothing itself.
//!
//! The types here are mirrored by the JSDoc types at the top of `wheelgrid.js`.

use std::collections::BTreeMap;
use std::hash::Hash;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Site;
use super::grid::Grid;
use super::offers::{Answer, OfferFacts, Offered, RowTorch, answers};
use super::snippets::{self, Snippet};
use crate::install::Arguments;
use crate::python::{Dotted, Python, System};
use crate::pytorch::{GPUS, Gpu, Variant};

#[derive(Serialize)]
pub(super) struct Finder<'s> {
    site: &'s str,
    /// Each capability with the names of its GPUs.
    gpus: Vec<(Gpu, &'static [&'static str])>,
    /// Each platform with its title.
    systems: Vec<(System, String)>,
    /// By platform and torch minor, the accelerator of a torch that has no local version.
    pypi: BTreeMap<System, BTreeMap<Dotted, String>>,
    targets: Vec<FinderTarget>,
    /// The commands, with blanks for the pieces of `arguments` and of a torch.
    commands: Vec<Snippet>,
    // Rows have much in common, so they point into these lists.
    offers: Vec<FinderOffer<'s>>,
    arguments: Vec<Arguments>,
    torches: Vec<RowTorch>,
}

#[derive(Serialize)]
struct FinderTarget {
    title: String,
    page: String,
    folder: String,
    torch: Option<Dotted>,
    /// As `torch.__version__` spells it, and its title.
    accel: Option<(String, String)>,
    variant: String,
    /// It is for an unusual torch or CPU, so it is never chosen for the user.
    special: bool,
    rows: Vec<FinderRow>,
}

/// A platform, a Python, a torch and its offers. A tag has a row for each patch release, the usual
/// one first. Among a library's offers, the first that does not fail on the user's GPU is the best.
#[derive(Serialize)]
struct FinderRow(Option<System>, Option<Python>, usize, Vec<usize>);

#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct FinderOffer<'s> {
    #[serde(flatten)]
    facts: OfferFacts<'s>,
    /// Its arguments where the index is sure to give it.
    by_index: Option<usize>,
    /// Its arguments by URL, where some offer of its row needs those.
    by_url: Option<usize>,
}

/// Numbers values as they first appear.
struct Table<T>(FxHashMap<T, usize>);

impl<T: Hash + Eq> Table<T> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    fn position(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_list(self) -> Vec<T> {
        self.0
            .into_iter()
            .sorted_by_key(|(_, position)| *position)
            .map(|(value, _)| value)
            .collect()
    }
}

impl<'s> Finder<'s> {
    pub(super) fn new(site: &'s Site<'s>, grids: &[&'s Grid<'s>]) -> Self {
        let all: Vec<_> = grids.par_iter().map(|grid| answers(site, grid)).collect();
        let (mut offers, mut arguments, mut torches) = (Table::new(), Table::new(), Table::new());
        let mut targets = Vec::new();
        for (grid, answers) in grids
            .iter()
            .zip(all)
            .filter(|(_, answers)| !answers.is_empty())
        {
            let mut rows = Vec::new();
            for Answer {
                tag,
                torch,
                offered,
            } in answers
            {
                let mut positions = Vec::new();
                for Offered {
                    facts,
                    by_index,
                    by_url,
                } in offered
                {
                    let [by_index, by_url] =
                        [by_index, by_url].map(|route| route.map(|it| arguments.position(it)));
                    positions.push(offers.position(FinderOffer {
                        facts,
                        by_index,
                        by_url,
                    }));
                }
                rows.push(FinderRow(
                    tag.system,
                    tag.python,
                    torches.position(torch),
                    positions,
                ));
            }
            targets.push(FinderTarget::new(grid, rows));
        }
        let rows = targets.iter().flat_map(|target| &target.rows);
        let systems = rows.filter_map(|row| row.0).sorted().dedup().collect_vec();
        Self {
            site: site.address(),
            gpus: Gpu::named()
                .zip(GPUS)
                .map(|(gpu, (_, names))| (gpu, *names))
                .collect(),
            pypi: systems
                .iter()
                .map(|system| (*system, on_pypi(site, *system)))
                .collect(),
            systems: systems
                .into_iter()
                .map(|system| (system, system.title()))
                .collect(),
            targets,
            commands: commands_with_blanks(),
            offers: offers.into_list(),
            arguments: arguments.into_list(),
            torches: torches.into_list(),
        }
    }
}

impl FinderTarget {
    fn new(grid: &Grid<'_>, rows: Vec<FinderRow>) -> Self {
        let target = &grid.index.target;
        let is_chosen_by_gpu = target.variant.as_ref().is_none_or(Variant::is_only_gpus);
        Self {
            title: target.title(),
            page: grid.page(),
            folder: grid.index.folder(),
            torch: target.torch,
            accel: target
                .accel
                .map(|accel| (accel.local_version(), accel.title())),
            variant: target.qualifiers().join("-"),
            special: !target.is_stock() || !is_chosen_by_gpu,
            rows,
        }
    }
}

fn on_pypi(site: &Site<'_>, system: System) -> BTreeMap<Dotted, String> {
    let builds = &site.matrix.settings.builds;
    let minors = builds
        .releases()
        .iter()
        .map(|release| release.version.to_minor());
    minors
        .filter_map(|minor| Some((minor, builds.on_pypi(minor, system)?.local_version())))
        .collect()
}

/// Each blank is named for the field of [`Arguments`] whose pieces go there.
fn commands_with_blanks() -> Vec<Snippet> {
    let blank = |field: &str| vec![format!("«{field}»")];
    snippets::commands(&Arguments {
        libraries: blank("libraries"),
        torch: blank("torch"),
        options: blank("options"),
        uv_options: blank("uv_options"),
        replaced: blank("replaced"),
    })
}
