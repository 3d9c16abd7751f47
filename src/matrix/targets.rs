//! The targets that a build proposes, and the names that they get in URLs.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::compat::{Environment, Needs};
use crate::python::{Os, System};
use crate::pytorch::{Accel, Target, Torch, TorchBuilds};

/// The targets that must exist for a build with these needs to be in some index. It is `fit` that
/// then admits it, to these and to others.
pub(super) fn proposed(needs: &Needs, system: Option<System>, builds: &TorchBuilds) -> Vec<Target> {
    let (torch, accel) = (needs.known_torch(), needs.only_accel());
    let named = Target {
        torch: torch.map(|torch| torch.version.to_minor()),
        accel: accel.map(Accel::to_minor),
        nightly: needs.container.is_none() && torch.is_some_and(Torch::is_nightly),
        container: needs.container,
        cxx11abi: None,
        variant: (!needs.variant.is_empty()).then(|| needs.variant.clone()),
    };
    let (Some(torch), None) = (torch, needs.container) else {
        return vec![named];
    };

    // `cu12` and `>=2.9` stand for each build of PyTorch's that they cover.
    let version = accel.and_then(|accel| accel.version);
    let mut targets = Vec::new();
    if torch.is_floor() || version.is_some_and(|version| version.minor().is_none()) {
        for (minor, build) in builds.serving(torch, accel) {
            let accel = if version.is_some() {
                Some(build)
            } else {
                named.accel
            };
            targets.push(Target {
                torch: Some(minor),
                accel,
                ..named.clone()
            });
        }
        targets.dedup();
    }
    if targets.is_empty() {
        targets.push(named);
    }

    if system.is_none_or(|system| system.os == Os::Linux) {
        for target in &mut targets {
            let stock = Environment::of_target(target, system).stock_cxx11abi();
            target.cxx11abi = needs.known_cxx11abi().filter(|built| Some(*built) != stock);
        }
    }
    targets
}

/// A name for each target, and no two alike. A variant's words are the maintainer's own, and can
/// spell a part of another target's name, such as `nightly`. The variant then gives way.
pub(super) fn names(targets: &[Target]) -> Vec<String> {
    let mut names = targets.iter().map(Target::to_string).collect_vec();
    let mut taken = FxHashSet::default();
    let variant_length = |position: &usize| {
        targets[*position]
            .variant
            .as_ref()
            .map_or(0, |variant| variant.words().count())
    };
    for position in (0..targets.len()).sorted_by_key(variant_length) {
        let name = &mut names[position];
        while !taken.insert(name.clone()) {
            name.push_str("-variant");
        }
    }
    names
}
