//! With no torch to keep: the newest target that has every library.

use std::cmp::Reverse;

use itertools::Itertools;

use super::missing::listed;
use super::{Certainty, Choice, Missing, Request, choose_for};
use crate::client::Setup;
use crate::compat::Environment;
use crate::hosting::{Site, SiteError};
use crate::install::command::{TorchPin, TorchSource};
use crate::install::manifest::TargetEntry;
use crate::label::TorchInstall;
use crate::python::{Dotted, Os};
use crate::pytorch::{Accel, Backend, Gpu, Target, TorchBuilds};

/// A target, and the machine as it would be with that target's torch.
struct Prospect {
    target: Target,
    torch: Option<TorchPin>,
    environment: Environment,
}

pub(super) fn with_new_torch(
    site: &Site,
    requests: &[Request],
    setup: &Setup,
    replaces_cpu_torch: bool,
) -> Result<Choice, SiteError> {
    let builds = site.manifest.torch_builds();
    let prospects = site
        .manifest
        .targets
        .iter()
        .filter_map(|entry| Prospect::new(entry, setup, &builds, replaces_cpu_torch));
    let prospects = prospects
        .sorted_by_key(|prospect| Reverse(prospect.appeal()))
        .unique_by(|prospect| prospect.target.clone())
        .collect_vec();
    // A library that names no torch is no reason to install one.
    let is_doubtful = |prospect: &Prospect| {
        let chosen: Vec<_> = requests
            .iter()
            .map(|request| request.best(&prospect.environment))
            .collect::<Option<_>>()?;
        let uses_torch =
            replaces_cpu_torch || chosen.iter().any(|(build, _)| build.needs.is_for_a_torch());
        (uses_torch == prospect.torch.is_some()).then(|| {
            chosen
                .iter()
                .any(|(_, certainty)| *certainty == Certainty::Doubtful)
        })
    };
    let complete = prospects
        .iter()
        .filter_map(|prospect| Some((is_doubtful(prospect)?, prospect)));
    if let Some((_, prospect)) = complete.min_by_key(|(is_doubtful, _)| *is_doubtful) {
        return Ok(Choice {
            new_torch: prospect.torch.clone(),
            ..choose_for(site, requests, &prospect.environment)?
        });
    }
    let homes = |request: &Request| {
        let stocked = prospects
            .iter()
            .filter(|prospect| request.best(&prospect.environment).is_some());
        listed(stocked.take(6).map(|prospect| prospect.target.to_string()))
    };
    let all_have_homes = requests.iter().all(|request| homes(request).is_some());
    let mut choice = Choice::default();
    for request in requests {
        match homes(request) {
            Some(targets) if all_have_homes => {
                choice.missing.push(Missing::because(
                    request,
                    format!("no one target has all of these libraries; this one is in {targets}"),
                ));
            }
            Some(_) => {}
            None => {
                let mut missing = Missing::new(site, request, &setup.environment(&builds))?;
                if missing.reasons.is_empty() {
                    missing.reasons.push(
                        "built only for a torch that PyTorch does not publish for this machine"
                            .to_owned(),
                    );
                }
                choice.missing.push(missing);
            }
        }
    }
    Ok(choice)
}

impl Prospect {
    /// None when this machine could not install or run that torch.
    fn new(
        entry: &TargetEntry,
        setup: &Setup,
        builds: &TorchBuilds,
        replaces_cpu_torch: bool,
    ) -> Option<Self> {
        let target = Target {
            variant: None,
            ..entry.target.clone()
        };
        let is_gpu_torch =
            target.torch.is_some() && target.accel.is_some_and(|accel| accel != Accel::CPU);
        if !target.is_stock()
            || target.accel.is_some_and(|accel| !runs(accel, setup))
            || replaces_cpu_torch && !is_gpu_torch
        {
            return None;
        }
        // `torch==2.8.0` would leave 2.8.0+cpu in place, so a replacement names its build.
        let system = setup.system().filter(|_| !replaces_cpu_torch);
        let Some(pin) = TorchPin::of(&target, entry.torch_release, system, builds) else {
            let environment = Environment {
                accel: target.accel,
                ..setup.environment(builds)
            };
            return Some(Self {
                target,
                torch: None,
                environment,
            });
        };
        let torch: TorchInstall = pin.version.trim_end_matches(".*").parse().ok()?;
        let release = builds
            .releases()
            .iter()
            .rfind(|release| torch.torch().version.covers(release.version))?;
        let has_python = setup
            .python
            .is_none_or(|python| release.pythons.contains(&python.minor.into()));
        let environment = Setup {
            torch: Some(torch),
            cxx11abi: None,
            ..setup.clone()
        }
        .environment(builds);
        (has_python && pin.source != TorchSource::Elsewhere).then_some(Self {
            target,
            torch: Some(pin),
            environment,
        })
    }

    /// The newest for a GPU first. Unless the GPU rules it out, that is NVIDIA's.
    fn appeal(&self) -> impl Ord + use<> {
        let backend = self.target.accel.map(|accel| accel.backend);
        (
            backend == Some(Backend::Cuda),
            backend.is_some_and(|backend| backend != Backend::Cpu),
            self.target.torch,
            self.target.accel,
        )
    }
}

/// Whether builds for `accel` are of use on this machine.
fn runs(accel: Accel, setup: &Setup) -> bool {
    let from = |major, minor| {
        accel
            .version
            .is_none_or(|version| version.at_least(Dotted::new(&[major, minor])))
    };
    let has_driver = setup
        .driver_cuda
        .zip(accel.version)
        .is_none_or(|(newest, version)| version.major() <= newest);
    match (accel.backend, &setup.gpu) {
        (Backend::Cpu | Backend::Metal | Backend::Vulkan, _) => true,
        _ if setup.os == Some(Os::Mac) => false,
        // CUDA 13 dropped what is older than Turing, and 12.8 brought Blackwell.
        (Backend::Cuda, Some(Gpu::Nvidia(..75))) => has_driver && !from(13, 0),
        (Backend::Cuda, Some(Gpu::Nvidia(100..))) => has_driver && from(12, 8),
        (Backend::Cuda, Some(Gpu::Nvidia(_))) => has_driver,
        (Backend::Rocm, Some(Gpu::Amd(_))) | (_, None) => true,
        _ => false,
    }
}
