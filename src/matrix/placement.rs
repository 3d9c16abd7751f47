//! The placement table: from what a build is for to the targets that it belongs in.
//!
//! Unknown is never universal, and a neighbouring minor is never a match.

use itertools::Itertools;

use super::Build;
use crate::config::Settings;
use crate::label::{Hints, Label};
use crate::model::{Facts, Gap};
use crate::python::{Cpu, Dotted, Os, System, WheelTags};
use crate::pytorch::projects;
use crate::pytorch::{Accel, Target, Torch, TorchBuilds, Variant};

/// The facts that decide placement. Many builds share them, so each is placed once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Aim {
    accel: Option<Accel>,
    torch: Option<Torch>,
    container: Option<Dotted>,
    /// With the CPU that it is for; set on Linux only.
    cxx11abi: Option<(bool, Cpu)>,
    variant: Variant,
}

impl Aim {
    pub(super) fn of(facts: &Facts, system: Option<System>) -> Self {
        let linux_cpu = system
            .filter(|system| system.os == Os::Linux)
            .map(|system| system.cpu);
        Self {
            accel: facts.accel,
            torch: facts.torch,
            container: facts.container,
            cxx11abi: facts.cxx11abi.zip(linux_cpu),
            variant: facts.variant.clone(),
        }
    }

    pub(super) fn of_build(build: &Build<'_>) -> Self {
        let name = &build.listing.name;
        let mut aim = Self::of(&build.facts, name.tags.system());
        if projects::is_torch(&name.project) {
            aim.torch =
                Some(Torch::from(&name.version())).filter(|torch| torch.version.minor().is_some());
        }
        aim
    }

    pub(super) fn targets(&self, builds: &TorchBuilds) -> Vec<Target> {
        let own = Target {
            torch: self.torch.map(|torch| torch.version.to_minor()),
            accel: self.accel.map(Accel::to_minor),
            nightly: self.container.is_none() && self.torch.is_some_and(Torch::is_nightly),
            container: self.container,
            cxx11abi: None,
            variant: Some(self.variant.clone()).filter(|variant| !variant.is_empty()),
        };
        let Some(torch) = self.torch.filter(|_| self.container.is_none()) else {
            return vec![own];
        };
        let version = self.accel.and_then(|accel| accel.version);
        let is_major_only = version.is_some_and(|version| version.minor().is_none());
        let published = builds
            .serving(torch, self.accel)
            .filter(|_| is_major_only || torch.is_floor());
        let mut targets = published
            .map(|(minor, build)| Target {
                torch: Some(minor),
                accel: version.map_or(own.accel, |_| Some(build)),
                ..own.clone()
            })
            .dedup()
            .collect_vec();
        if targets.is_empty() {
            targets.push(own);
        }
        for target in &mut targets {
            let stock = |cpu| TorchBuilds::cxx11abi(target.torch?, target.accel, cpu);
            target.cxx11abi = self
                .cxx11abi
                .filter(|&(built, cpu)| stock(cpu) != Some(built))
                .map(|(built, _)| built);
        }
        targets
    }
}

/// All that is said of a cell without a file: by the config, its row and its headings.
pub(super) fn label_of_gap(gap: &Gap, settings: &Settings) -> Label {
    let configured = settings.source(gap.context.source).claims.clone();
    [&gap.context.row, &gap.context.heading]
        .into_iter()
        .flatten()
        .fold(configured, |inner, outer| inner.within(outer))
}

/// With the system that it names, or else the usual one.
pub(super) fn facts_of_gap(gap: &Gap, settings: &Settings) -> (Facts, System) {
    let (label, builds) = (label_of_gap(gap, settings), &settings.builds);
    let python = label
        .python
        .one()
        .map(|claim| claim.python.tag())
        .unwrap_or_default();
    let tags = WheelTags::parse(python.trim_end_matches('t'), &python, "any");
    let torch = builds
        .settle_torch(
            label.torch,
            Hints {
                accel: label.accel.readings().next(),
                tags: &tags,
            },
        )
        .one();
    let facts = Facts {
        accel: builds.settle_accel(label.accel, torch).readings().last(),
        torch,
        container: label.container,
        cxx11abi: label.cxx11abi.one(),
        variant: label.variant.clone(),
        ..Facts::default()
    };
    (facts, label.system().unwrap_or(System::LINUX_X86_64))
}
