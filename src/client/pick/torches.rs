//! The torches that a plan can be made for: the installed one, or else those that could be installed.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Libraries, Question, SiteBuild};
use crate::client::Setup;
use crate::compat::{Environment, best};
use crate::install::{TorchPin, TorchSource, TorchStep};
use crate::label::TorchInstall;
use crate::python::{Dotted, Os};
use crate::pytorch::{Accel, Backend, Gpu, Target, Torch, TorchBuilds, projects};

/// A torch, and the machine as it is or would be with that torch.
pub(crate) struct TorchOption<'a> {
    pub environment: Environment,
    pin: Option<TorchPin<'a>>,
    origin: TorchOrigin,
    /// The site's own file of it.
    pub(super) file: Option<&'a SiteBuild>,
}

#[derive(Clone, PartialEq, Eq)]
enum TorchOrigin {
    Installed,
    Published(TorchSource),
    Site,
    /// The machine stays without torch.
    Nowhere,
}

/// How soon a torch is proposed. Fields compare in order, and the greater wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a step of the ranking"
)]
struct Preference {
    /// It installs with no network.
    is_on_site: bool,
    /// Unless the GPU rules it out, a GPU is most likely NVIDIA's.
    is_for_cuda: bool,
    is_for_a_gpu: bool,
    minor: Option<Dotted>,
    accel: Option<Accel>,
    /// Most of the target's wheels were built with this patch release.
    is_main_release: bool,
    release: Option<Dotted>,
}

impl<'a> TorchOption<'a> {
    pub(super) fn step(&'a self) -> TorchStep<'a> {
        match (&self.origin, &self.pin) {
            (TorchOrigin::Installed, pin) => TorchStep::Keep(pin.as_ref()),
            (TorchOrigin::Published(source), Some(pin)) => TorchStep::Install(pin, source.clone()),
            (TorchOrigin::Site, Some(pin)) => TorchStep::FromSite(pin),
            _ => TorchStep::Absent,
        }
    }

    pub(super) fn has_torch(&self) -> bool {
        self.origin != TorchOrigin::Nowhere
    }

    pub(super) fn is_installed(&self) -> bool {
        self.origin == TorchOrigin::Installed
    }

    /// `cu128-torch2.9`, with the patch release where the target has several.
    pub(super) fn title(&self) -> String {
        let target = self.environment.target();
        match self.pin.as_ref().and_then(|pin| pin.release) {
            Some(release) => format!("{target} ({release})"),
            None => target.to_string(),
        }
    }
}

/// The most preferred first. None is left if the requests rule every torch out.
pub(crate) fn torch_options<'a>(
    libraries: &'a Libraries<'a>,
    question: &Question,
    builds: &'a TorchBuilds,
) -> Vec<TorchOption<'a>> {
    let mut options = match &question.setup.torch {
        Some(torch) => installed(torch, question, builds),
        None => installable(libraries, question, builds),
    };
    let allowed = question.versions_of(&projects::torch());
    options.retain(|option| {
        let Some(pin) = &option.pin else { return true };
        let versions = [
            pin.version.parse().ok(),
            question
                .setup
                .torch
                .as_ref()
                .map(|torch| torch.version.clone()),
        ];
        versions
            .iter()
            .flatten()
            .any(|version| allowed.allows(version))
            || pin.release.is_none() && allowed.is_empty()
    });
    options
}

fn installed<'a>(
    torch: &TorchInstall,
    question: &Question,
    builds: &'a TorchBuilds,
) -> Vec<TorchOption<'a>> {
    let environment = question.setup.environment(builds);
    let (target, system) = (environment.target(), environment.system);
    let release = torch.torch().patch_release();
    let has_plain_label = !torch.version.is_local()
        || torch.accel.is_some_and(|accel| {
            torch
                .version
                .to_string()
                .ends_with(&format!("+{}", accel.local_version()))
        });
    // PyPI's torch calls itself 2.8.0+cu128 while its METADATA says 2.8.0, so a version that was
    // typed or logged is named as its target's pages name it.
    let is_as_on_pages =
        environment.has_pypi_torch(builds) && has_plain_label || torch.version.release().len() < 3;
    let pin = if !question.is_torch_version_exact && is_as_on_pages {
        TorchPin::of_target(&target, release, system, None, builds)
    } else {
        Some(TorchPin::installed(&torch.version, &target, system, builds))
    };
    vec![TorchOption {
        environment,
        pin,
        origin: TorchOrigin::Installed,
        file: None,
    }]
}

fn installable<'a>(
    libraries: &'a Libraries<'a>,
    question: &Question,
    builds: &'a TorchBuilds,
) -> Vec<TorchOption<'a>> {
    let setup = &question.setup;
    let mut options = Vec::new();
    for entry in &libraries.site.manifest.targets {
        let target = Target {
            variant: None,
            ..entry.target.clone()
        };
        let is_for_a_gpu = target.accel.is_some_and(|accel| accel != Accel::CPU);
        let is_useful = !question.replaces_cpu_torch || is_for_a_gpu && target.torch.is_some();
        if !is_useful || target.accel.is_some_and(|accel| !runs(accel, setup)) {
            continue;
        }
        for option in of_target(&target, libraries, setup, builds) {
            let release = option.pin.as_ref().and_then(|pin| pin.release);
            let preference = Preference {
                is_on_site: option.file.is_some(),
                is_for_cuda: target
                    .accel
                    .is_some_and(|accel| accel.backend == Backend::Cuda),
                is_for_a_gpu,
                minor: target.torch,
                accel: target.accel,
                is_main_release: release == entry.torch_release,
                release,
            };
            options.push((Reverse(preference), option));
        }
    }
    options.sort_by(|(first, _), (second, _)| first.cmp(second));
    let without_torch = TorchOption {
        environment: setup.environment(builds),
        pin: None,
        origin: TorchOrigin::Nowhere,
        file: None,
    };
    options
        .into_iter()
        .map(|(_, option)| option)
        .chain([without_torch])
        .unique_by(TorchOption::title)
        .collect()
}

/// The releases of a target's torch that this machine could install and run.
fn of_target<'a>(
    target: &Target,
    libraries: &'a Libraries<'a>,
    setup: &Setup,
    builds: &'a TorchBuilds,
) -> Vec<TorchOption<'a>> {
    let Some(minor) = target.torch else {
        let environment = Environment {
            accel: target.accel,
            ..setup.environment(builds)
        };
        let without_torch = TorchOption {
            environment,
            pin: None,
            origin: TorchOrigin::Nowhere,
            file: None,
        };
        return target
            .is_stock()
            .then_some(without_torch)
            .into_iter()
            .collect();
    };
    let system = setup.system();
    // A target that names no accelerator gets PyPI's build.
    let accel = target
        .accel
        .filter(|accel| *accel != Accel::METAL)
        .or_else(|| builds.on_pypi(minor, system?));
    let target = &Target {
        accel,
        ..target.clone()
    };
    let own_files = libraries.builds(&projects::torch()).unwrap_or_default();
    let on_site = own_files
        .iter()
        .filter_map(|build| build.needs.known_torch()?.patch_release());
    let published = builds.of_target(target).map(|build| build.release);
    let mut options = Vec::new();
    for release in on_site
        .filter(|release| minor.covers(*release))
        .chain(published)
        .unique()
    {
        let of_target = Environment::of_target(target, system);
        let environment = Environment {
            torch: Some(Torch::release(release)),
            accel,
            cxx11abi: of_target.cxx11abi,
            ..setup.environment(builds)
        };
        let usable = own_files
            .iter()
            .filter(|build| build.yanked.is_none() && build.needs.accel.is_known());
        let file = best(usable, SiteBuild::candidate, &environment).map(|(build, _)| build);
        let version = file.map(|build| build.name.version());
        let Some(pin) =
            TorchPin::of_target(target, Some(release), system, version.as_ref(), builds)
        else {
            continue;
        };
        let origin = match (file, pin.source(setup.python, setup.gpu.as_ref())) {
            (Some(_), _) => TorchOrigin::Site,
            (None, Some(source)) => TorchOrigin::Published(source),
            (None, None) => continue,
        };
        options.push(TorchOption {
            environment,
            pin: Some(pin),
            origin,
            file,
        });
    }
    options
}

/// Whether builds for `accel` are of use on this machine.
fn runs(accel: Accel, setup: &Setup) -> bool {
    let has_driver = setup
        .driver_cuda
        .zip(accel.version)
        .is_none_or(|(newest, version)| version.major() <= newest);
    match (accel.backend, &setup.gpu) {
        (Backend::Cpu | Backend::Metal | Backend::Vulkan, _) => true,
        _ if setup.os == Some(Os::Mac) => false,
        (Backend::Cuda, Some(gpu)) => has_driver && accel.can_compile_for(gpu),
        (Backend::Rocm, Some(Gpu::Amd(_))) | (_, None) => true,
        _ => false,
    }
}
