//! The torch that a command names, and where someone who lacks it can get it.

use itertools::Itertools;

use crate::python::{Dotted, ProjectName, Python, System, Version};
use crate::pytorch::{Accel, Backend, Companions, Coverage, Gpu, Target, TorchBuild, TorchBuilds};

const PYTORCH_INDEXES: &str = "https://download.pytorch.org/whl/";

/// One torch, named so that another build of it does not meet the requirement.
#[derive(Clone, Debug)]
pub(crate) struct TorchPin<'a> {
    /// None where any patch release will do.
    pub release: Option<Dotted>,
    /// `2.9.1+cu126`, `2.9.1` or `2.9.*`.
    pub version: String,
    /// `torch==2.9.1`. Without a local version, every build of that release meets it.
    requirement: String,
    /// The same with `!=2.9.1+cpu` and the like, for a command that has no constraints file.
    strict_requirement: String,
    published: Option<&'a TorchBuild>,
    companions: Option<&'a Companions>,
    /// Its target names no accelerator, so PyPI's build will do on any machine.
    takes_any_build: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TorchSource {
    PyPi,
    /// One of PyTorch's own indexes.
    Index(String),
}

impl<'a> TorchPin<'a> {
    /// The torch of a target on one system. `on_site` is the version of the site's own file of it.
    pub(crate) fn of_target(
        target: &Target,
        release: Option<Dotted>,
        system: Option<System>,
        on_site: Option<&Version>,
        builds: &'a TorchBuilds,
    ) -> Option<Self> {
        let minor = target.torch?;
        // Pure wheels name no system, and most of their users are on this one.
        let system = system.unwrap_or(System::LINUX_X86_64);
        let published = builds
            .of_target(target)
            .find(|build| Some(build.release) == release && build.system == system);
        let is_published_build = |version: &&Version| {
            published.is_some_and(|build| build.index_version() == version.to_string())
        };
        let unusual = on_site.filter(|version| !is_published_build(version));
        let version = match (release, published, unusual) {
            (_, _, Some(own)) => own.to_string(),
            (None, ..) => format!("{minor}.*"),
            // PyPI's file has no local version in its METADATA, although it is the same build.
            (Some(release), Some(build), None) if build.on_pypi.has(None) => release.to_string(),
            (_, Some(build), None) => build.index_version(),
            (Some(release), None, None) => match target.accel {
                Some(accel) if target.names_a_build() && target.cxx11abi.is_none() => {
                    format!("{release}+{}", accel.local_version())
                }
                _ => release.to_string(),
            },
        };
        let mut pin = Self::exactly(version, release, target, builds);
        if target.nightly && on_site.is_none() {
            // `==2.13.*` would also take the release that these nightlies lead up to.
            pin.requirement = format!("torch>={minor}.0.dev0,<{minor}.0rc1");
            pin.strict_requirement.clone_from(&pin.requirement);
        }
        if target.cxx11abi.is_some() && on_site.is_none() {
            // PyTorch's own build for this accelerator has the other ABI, and the constraints allow it.
            let stock = Target {
                cxx11abi: None,
                ..target.clone()
            };
            let of_release = builds.of_target(&stock).filter(|build| {
                build.has_local_version && release.is_none_or(|release| build.release == release)
            });
            for version in of_release.map(TorchBuild::index_version).dedup() {
                pin.requirement.extend([",!=", &version]);
                pin.strict_requirement.extend([",!=", &version]);
            }
        }
        pin.published = published;
        pin.takes_any_build =
            target.is_stock() && target.accel.is_none_or(|accel| accel == Accel::METAL);
        Some(pin)
    }

    /// A torch that is installed, and whose METADATA has this `version`.
    pub(crate) fn installed(
        version: &Version,
        target: &Target,
        system: Option<System>,
        builds: &'a TorchBuilds,
    ) -> Self {
        let release = Dotted::from(version);
        let mut pin = Self::exactly(version.to_string(), Some(release), target, builds);
        pin.strict_requirement.clone_from(&pin.requirement);
        pin.published = builds
            .of_target(target)
            .find(|build| build.release == release && Some(build.system) == system);
        pin
    }

    fn exactly(
        version: String,
        release: Option<Dotted>,
        target: &Target,
        builds: &'a TorchBuilds,
    ) -> Self {
        let requirement = format!("torch=={version}");
        let mut strict_requirement = requirement.clone();
        if !version.contains('+') {
            for other in other_builds(target, release, builds) {
                strict_requirement.extend([",!=", &other]);
            }
        }
        let companions = release.and_then(|release| builds.companions(release));
        Self {
            release,
            version,
            requirement,
            strict_requirement,
            published: None,
            companions,
            takes_any_build: false,
        }
    }

    /// `has_constraints` says that a constraints file already excludes the other builds.
    pub(crate) fn requirement(&self, has_constraints: bool) -> &str {
        if has_constraints {
            &self.requirement
        } else {
            &self.strict_requirement
        }
    }

    /// None unless PyTorch published it for this Python, with code for this GPU.
    pub(crate) fn source(&self, python: Option<Python>, gpu: Option<&Gpu>) -> Option<TorchSource> {
        let Some(build) = self.published else {
            return self.takes_any_build.then_some(TorchSource::PyPi);
        };
        if gpu.is_some_and(|gpu| self.lacks_code_for(gpu)) {
            None
        } else if build.on_pypi.has(python) {
            Some(TorchSource::PyPi)
        } else if build.on_index.has(python) {
            Some(TorchSource::Index(format!(
                "{PYTORCH_INDEXES}{}",
                build.accel.local_version()
            )))
        } else {
            None
        }
    }

    pub(crate) fn lacks_code_for(&self, gpu: &Gpu) -> bool {
        let Some(build) = self.published else {
            return false;
        };
        match (build.accel.backend, gpu) {
            (Backend::Cpu, _) | (Backend::Rocm, Gpu::Amd(_)) => false,
            (Backend::Cuda, Gpu::Nvidia(_)) if build.gpu_code.is_empty() => {
                !build.accel.can_compile_for(gpu)
            }
            (Backend::Cuda, _) => {
                gpu.coverage(std::slice::from_ref(&build.gpu_code)) == Coverage::None
            }
            _ => true,
        }
    }

    /// torchvision and torchaudio, each with the version that goes with it.
    pub(crate) fn companions(&self) -> impl Iterator<Item = (&'static str, Dotted)> {
        self.companions.into_iter().flat_map(Companions::libraries)
    }

    /// The triton that it requires, where that is on PyTorch's index alone.
    pub(crate) fn triton(&self) -> Option<&'a ProjectName> {
        match self.published?.accel.backend {
            Backend::Rocm => self.companions?.rocm_triton.as_ref(),
            Backend::Xpu => self.companions?.xpu_triton.as_ref(),
            _ => None,
        }
    }
}

/// The published versions of a target's torch that are not for it: `2.9.0+cpu`, `2.9.0+cu126`.
/// With a `release`, only those of that release.
pub(crate) fn other_builds(
    target: &Target,
    release: Option<Dotted>,
    builds: &TorchBuilds,
) -> Vec<String> {
    let (Some(torch), Some(accel)) = (release.or(target.torch), target.accel) else {
        return Vec::new();
    };
    // A wheel for Metal or Vulkan is not tied to one of PyTorch's builds.
    if !matches!(
        accel.backend,
        Backend::Cpu | Backend::Cuda | Backend::Rocm | Backend::Xpu
    ) {
        return Vec::new();
    }
    let others = builds
        .of(torch)
        .iter()
        .filter(|build| build.has_local_version && !accel.covers(build.accel));
    others
        .map(TorchBuild::index_version)
        .sorted()
        .dedup()
        .collect()
}
