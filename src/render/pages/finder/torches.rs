//! For each torch that a visitor can have: how commands name it, and where to get it.

use std::collections::BTreeMap;

use itertools::iproduct;
use serde::Serialize;

use super::axes::{Value, abi_id};
use super::{Table, pieces};
use crate::compat::{Axis, Environment};
use crate::install::{Arguments, Supplier, TargetPlanner, TorchLine, TorchPin, torch_pin};
use crate::matrix::{Index, IndexId, Tag};
use crate::pytorch::{Target, Torch};
use crate::render::pages::{Site, snippets};

#[derive(Serialize)]
pub(super) struct Torches<'s> {
    site: &'s str,
    /// By `torch accel platform`, those that PyTorch published or that the site has a target for.
    builds: BTreeMap<String, TorchBuild<'s>>,
    /// By torch, the pieces for any other build of it, with a blank for its local version.
    other_builds: BTreeMap<&'s str, usize>,
    /// The pieces for a machine whose torch does not matter.
    any_torch: usize,
    /// The ABI of PyTorch's own build and the one that is assumed, by `torch`, or by
    /// `torch accel platform` where that differs.
    abis: BTreeMap<String, [&'static str; 2]>,
    cautions: [&'static str; 2],
    arguments: Table<Arguments>,
    sources: Table<Source>,
    /// Lists of the ids of GPUs or Pythons.
    lists: Table<Vec<&'s str>>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct TorchBuild<'s> {
    /// The name of the site's target for it, and then those of that target's variants.
    target: Option<&'s str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variants: Vec<&'s str>,
    is_on_pypi: bool,
    by_name: usize,
    by_url: usize,
    /// The GPUs that it is not known to lack code for.
    gpus: usize,
    /// Each source, with the Pythons for which it has this torch.
    sources: Vec<[usize; 2]>,
}

/// Where a torch comes from.
#[serde_with::skip_serializing_none]
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Source {
    alone: usize,
    with_companions: Option<usize>,
    /// The pieces for torchvision and torchaudio, where a library requires them.
    companions: BTreeMap<&'static str, usize>,
}

impl<'s> Torches<'s> {
    pub(super) fn new(site: &'s Site<'s>) -> Self {
        let mut arguments = Table::default();
        let mut torches = Self {
            site: site.address(),
            builds: BTreeMap::new(),
            other_builds: BTreeMap::new(),
            any_torch: arguments.position(Arguments::keeping_torch(None)),
            abis: BTreeMap::new(),
            cautions: [snippets::NO_TORCH, snippets::UNPUBLISHED_TORCH],
            arguments,
            sources: Table::default(),
            lists: Table::default(),
        };
        let axes = &site.axes;
        for torch in axes.values(Axis::Torch) {
            torches.add_other_builds(site, torch);
            let usual_abis = abis_of(&torch.environment);
            torches.abis.insert(torch.id.clone(), usual_abis);
            for (accel, platform) in
                iproduct!(axes.values(Axis::Accel), axes.values(Axis::Platform))
            {
                let key = || format!("{} {} {}", torch.id, accel.id, platform.id);
                let mut machine = Environment {
                    accel: accel.environment.accel,
                    system: platform.environment.system,
                    ..torch.environment.clone()
                };
                if abis_of(&machine) != usual_abis {
                    torches.abis.insert(key(), abis_of(&machine));
                }
                machine.cxx11abi = machine.stock_cxx11abi();
                if let Some(build) = torches.describe(site, &machine) {
                    torches.builds.insert(key(), build);
                }
            }
        }
        torches
    }

    fn add_other_builds(&mut self, site: &Site<'_>, torch: &'s Value) {
        let requirement = if torch
            .environment
            .torch
            .and_then(Torch::patch_release)
            .is_some()
        {
            Some(format!("torch=={}+«local»", torch.id))
        } else {
            let builds = &site.matrix.settings.builds;
            let pin = TorchPin::of_target(&torch.environment.target(), None, None, None, builds);
            pin.map(|pin| pin.requirement(true).to_owned())
        };
        let arguments = Arguments::keeping_torch(requirement.as_deref());
        self.other_builds
            .insert(&torch.id, self.arguments.position(arguments));
    }

    /// None when neither PyTorch nor the site has anything for this machine's torch.
    fn describe(&mut self, site: &'s Site<'s>, machine: &Environment) -> Option<TorchBuild<'s>> {
        let (matrix, target) = (site.matrix, machine.target());
        let builds = &matrix.settings.builds;
        let release = machine.torch.and_then(Torch::patch_release);
        let grid = site.grid_of(&target).filter(|grid| grid.index.has_wheels());
        let is_published = builds
            .of_target(&target)
            .any(|build| Some(build.release) == release && Some(build.system) == machine.system);
        let has_rows = grid.is_some_and(|grid| {
            grid.rows
                .iter()
                .any(|row| row.tag.system.is_none() || row.tag.system == machine.system)
        });
        if !is_published && !has_rows {
            return None;
        }
        let variants = variants_of(site, &target);
        let (empty_index, of_empty_index);
        let planner = if let Some(grid) = grid {
            &grid.planner
        } else {
            empty_index = without_wheels(target);
            of_empty_index = TargetPlanner::new(matrix, &empty_index, site.address());
            &of_empty_index
        };
        let pin = torch_pin(matrix, planner.index, release, machine.system);
        let [by_name, by_url] = [true, false].map(|has_constraints| {
            let requirement = pin.as_ref().map(|pin| pin.requirement(has_constraints));
            self.arguments
                .position(Arguments::keeping_torch(requirement))
        });
        let mut gpus = Vec::new();
        for value in site.axes.values(Axis::Gpu) {
            let pair = pin.as_ref().zip(value.environment.gpu.as_ref());
            if !pair.is_some_and(|(pin, gpu)| pin.lacks_code_for(gpu)) {
                gpus.push(&*value.id);
            }
        }

        // Pythons that get their torch from one place share its lines. The site's own files differ.
        let mut pythons = BTreeMap::<_, Vec<&Value>>::new();
        for value in site.axes.values(Axis::Python) {
            let python = value.environment.python;
            let published = pin.as_ref().and_then(|pin| pin.source(python, None));
            let own_file = if matrix.torch.is_some() { python } else { None };
            pythons
                .entry((published, own_file))
                .or_default()
                .push(value);
        }
        let mut sources = Vec::new();
        for alike in pythons.values() {
            let tag = Tag {
                system: machine.system,
                python: alike[0].environment.python,
            };
            if let Some(source) = self.source(planner, tag, pin.as_ref()) {
                let ids = alike.iter().map(|value| &*value.id).collect();
                sources.push([self.sources.position(source), self.lists.position(ids)]);
            }
        }
        Some(TorchBuild {
            target: grid.map(|grid| &*grid.index.name),
            variants,
            is_on_pypi: machine.has_pypi_torch(builds),
            by_name,
            by_url,
            gpus: self.lists.position(gpus),
            sources,
        })
    }

    fn source(
        &mut self,
        planner: &TargetPlanner<'_>,
        tag: Tag,
        pin: Option<&TorchPin<'_>>,
    ) -> Option<Source> {
        let (pin, row) = (pin?, planner.row(tag, pin));
        let alone = self.arguments.position(row.torch_line(TorchLine::Alone)?);
        let mut companions = BTreeMap::new();
        if let Some(source) = pin.source(tag.python, None) {
            for (name, version) in pin.companions() {
                let supplier = Supplier::PyTorch(version, source.clone());
                let arguments = pieces::arguments(&name.parse().ok()?, supplier, false);
                companions.insert(name, self.arguments.position(arguments));
            }
        }
        let with_companions = row.torch_line(TorchLine::WithCompanions);
        Some(Source {
            alone,
            with_companions: with_companions.map(|line| self.arguments.position(line)),
            companions,
        })
    }
}

fn variants_of<'s>(site: &'s Site<'s>, target: &Target) -> Vec<&'s str> {
    let mut names = Vec::new();
    for index in site
        .matrix
        .indexes
        .iter()
        .filter(|index| index.target.variant.is_some())
    {
        if (Target {
            variant: None,
            ..index.target.clone()
        }) == *target
        {
            names.push(&*index.name);
        }
    }
    names
}

/// The index that a target would have, which is in no matrix.
fn without_wheels<'a>(target: Target) -> Index<'a> {
    let name = target.to_string();
    Index::new(IndexId(usize::MAX), target, name)
}

/// Only a release is assumed to have the ABI of PyTorch's own build.
fn abis_of(machine: &Environment) -> [&'static str; 2] {
    let stock = machine.stock_cxx11abi();
    let is_release = machine.torch.is_some_and(|torch| !torch.is_nightly());
    [abi_id(stock), abi_id(if is_release { stock } else { None })]
}
