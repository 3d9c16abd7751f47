//! The contents of each target's index.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::{Aim, facts_of_gap};
use super::{Build, Library};
use crate::compat::{Candidate, Environment, Fit, fit};
use crate::config::Settings;
use crate::model::{Gap, Kernel};
use crate::python::Dotted;
use crate::pytorch::projects;
use crate::pytorch::{Accel, Backend, Gpu, Target, Torch, Variant};

pub(crate) struct Index<'a> {
    pub target: Target,
    /// The target as URLs spell it.
    pub name: String,
    /// One for each library that has anything here, in the libraries' order.
    pub shelves: Vec<Shelf<'a>>,
    /// The newest torch release that one of its wheels names to the patch.
    pub torch_release: Option<Dotted>,
}

/// What one library has in one target.
#[derive(Clone, Default)]
pub(crate) struct Shelf<'a> {
    /// Its position in `Matrix::libraries`.
    pub library: usize,
    /// Positions in `Matrix::builds`, in the library's order.
    pub builds: Vec<usize>,
    /// Those of `builds` that the index lists: one for each file name.
    pub listed: Vec<usize>,
    pub gaps: Vec<&'a Gap>,
    pub kernels: Vec<&'a Kernel>,
}

impl<'a> Index<'a> {
    /// The shelves that have a wheel.
    pub(crate) fn stocked(&self) -> impl Iterator<Item = &Shelf<'a>> {
        self.shelves.iter().filter(|shelf| !shelf.builds.is_empty())
    }

    pub(crate) fn is_stocked(&self) -> bool {
        self.stocked().next().is_some()
    }

    pub(crate) fn shelf(&self, library: usize) -> Option<&Shelf<'a>> {
        self.shelves
            .binary_search_by_key(&library, |shelf| shelf.library)
            .ok()
            .map(|position| &self.shelves[position])
    }

    /// The site's folder that holds its `simple/` and its constraints: empty, or ending in a slash.
    pub(crate) fn folder(&self) -> String {
        if self.target.is_simple() {
            String::new()
        } else {
            format!("{}/", self.name)
        }
    }
}

/// The shelves of every target, while they are being filled.
#[derive(Default)]
struct Racks<'a> {
    targets: Vec<(Target, BTreeMap<usize, Shelf<'a>>)>,
    positions: FxHashMap<Target, usize>,
    placed: FxHashMap<Aim, Vec<usize>>,
}

impl<'a> Racks<'a> {
    fn place(
        &mut self,
        aim: Aim,
        library: usize,
        settings: &Settings,
        mut put: impl FnMut(&mut Shelf<'a>),
    ) {
        let Self {
            targets,
            positions,
            placed,
        } = self;
        let racks = placed.entry(aim).or_insert_with_key(|aim| {
            let position = |target: Target| {
                *positions.entry(target.clone()).or_insert_with(|| {
                    targets.push((target, BTreeMap::new()));
                    targets.len() - 1
                })
            };
            aim.targets(&settings.builds)
                .into_iter()
                .map(position)
                .collect()
        });
        for rack in racks {
            put(targets[*rack].1.entry(library).or_default());
        }
    }

    /// The shelves of `library` in the site's torch targets for `accel`.
    fn under_any_torch(
        &mut self,
        accel: Option<Accel>,
        like: &Variant,
        library: usize,
    ) -> impl Iterator<Item = &mut Shelf<'a>> {
        let is_served = move |target: &Target| {
            target.torch.is_some()
                && target
                    .accel
                    .is_some_and(|built| accel.is_none_or(|accel| accel.covers(built)))
                && target
                    .variant
                    .as_ref()
                    .map_or(like.is_empty(), |variant| variant == like)
        };
        let racks = self
            .targets
            .iter_mut()
            .filter(move |(target, _)| is_served(target));
        racks.map(move |(_, shelves)| shelves.entry(library).or_default())
    }

    /// Gives each variant the projects of its base that it has no build of.
    fn inherit(&mut self, builds: &[Build<'_>]) {
        for position in 0..self.targets.len() {
            let target = &self.targets[position].0;
            let Some(&base) = target.base().and_then(|base| self.positions.get(&base)) else {
                continue;
            };
            let archs = target.variant.iter().flat_map(Variant::archs);
            let gpus: Vec<Gpu> = archs
                .filter_map(|arch| arch.to_string().parse().ok())
                .collect();
            let is_inherited = |build: &Build<'_>| {
                let on = |gpu: &Gpu| {
                    fit(
                        build.needs(),
                        &Environment {
                            gpu: Some(gpu.clone()),
                            ..Environment::default()
                        },
                    )
                };
                !projects::is_torch_dependency(&build.name().project)
                    && !gpus.iter().map(on).any(|fit| matches!(fit, Fit::Fails(_)))
            };
            for (library, mut offered) in self.targets[base].1.clone() {
                offered.builds.retain(|build| is_inherited(&builds[*build]));
                if !offered.builds.is_empty() {
                    let shelf = self.targets[position].1.entry(library).or_default();
                    if shelf.builds.is_empty() {
                        shelf.builds = offered.builds;
                    }
                }
            }
        }
    }
}

/// Places everything, and tells each build where it went.
pub(super) fn place_all<'a>(
    builds: &mut [Build<'_>],
    libraries: &[Library<'a>],
    settings: &Settings,
) -> Vec<Index<'a>> {
    let mut racks = Racks::default();
    let mut rank = vec![0; builds.len()];
    let published = |library: &'_ Library<'_>| {
        library
            .builds
            .iter()
            .copied()
            .filter(|build| builds[*build].withheld.is_none())
            .collect::<Vec<_>>()
    };
    let aims: Vec<_> = builds.par_iter().map(Aim::of_build).collect();
    for (position, library) in libraries.iter().enumerate() {
        for (order, build) in published(library).into_iter().enumerate() {
            rank[build] = order;
            racks.place(aims[build].clone(), position, settings, |shelf| {
                shelf.builds.push(build)
            });
        }
        for gap in &library.gaps {
            let (facts, system) = facts_of_gap(gap, settings);
            racks.place(Aim::of(&facts, Some(system)), position, settings, |shelf| {
                shelf.gaps.push(gap)
            });
        }
        for kernel in &library.kernels {
            racks.place(
                Aim::of(&kernel.facts, kernel.system),
                position,
                settings,
                |shelf| shelf.kernels.push(kernel),
            );
        }
    }
    for (position, library) in libraries
        .iter()
        .enumerate()
        .filter(|(_, library)| !projects::comes_with_torch(library.name))
    {
        for build in published(library) {
            let facts = &builds[build].facts;
            // A bare `cuda` or `rocm` is for one version that we do not know.
            let is_precise = |accel: Accel| {
                accel.version.is_some() || !matches!(accel.backend, Backend::Cuda | Backend::Rocm)
            };
            if facts.torch_free && facts.accel.is_some_and(is_precise) {
                racks
                    .under_any_torch(facts.accel, &facts.variant, position)
                    .for_each(|shelf| shelf.builds.push(build));
            }
        }
        for kernel in library
            .kernels
            .iter()
            .filter(|kernel| kernel.facts.torch_free)
        {
            racks
                .under_any_torch(kernel.facts.accel, &kernel.facts.variant, position)
                .for_each(|shelf| shelf.kernels.push(kernel));
        }
    }
    racks.inherit(builds);

    racks
        .targets
        .sort_unstable_by(|(first, _), (second, _)| first.cmp(second));
    let indexes: Vec<_> = racks
        .targets
        .into_par_iter()
        .map(|(target, shelves)| finish(target, shelves, builds, &rank))
        .collect();
    for (position, index) in indexes.iter().enumerate() {
        for build in index.shelves.iter().flat_map(|shelf| &shelf.builds) {
            builds[*build].indexes.push(position);
            builds[*build].is_alternative = true;
        }
    }
    for build in indexes
        .iter()
        .flat_map(|index| &index.shelves)
        .flat_map(|shelf| &shelf.listed)
    {
        builds[*build].is_alternative = false;
    }
    indexes
}

fn finish<'a>(
    target: Target,
    shelves: BTreeMap<usize, Shelf<'a>>,
    builds: &[Build<'_>],
    rank: &[usize],
) -> Index<'a> {
    let mut names = FxHashSet::default();
    let shelves = shelves.into_iter().map(|(library, mut shelf)| {
        shelf.builds.sort_by_key(|build| rank[*build]);
        names.clear();
        let listed = shelf
            .builds
            .iter()
            .copied()
            .filter(|build| names.insert(builds[*build].served_name()))
            .collect();
        Shelf {
            library,
            listed,
            ..shelf
        }
    });
    let shelves: Vec<_> = shelves.collect();
    let named = shelves
        .iter()
        .flat_map(|shelf| &shelf.builds)
        .filter_map(|build| builds[*build].facts.torch);
    let is_release = |torch: &Torch| !torch.is_floor() && torch.version.patch().is_some();
    let torch_release = named.filter(is_release).map(|torch| torch.version).max();
    Index {
        name: target.to_string(),
        target,
        shelves,
        torch_release,
    }
}
