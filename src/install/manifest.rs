//! `wheelgrid.json`, the entry point for `pick`, `doctor` and other programs, and the file of
//! each library's builds that it points to. Readers ignore keys that they do not know.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::PublishedNeeds;
use crate::config::Host;
use crate::matrix::Fallback;
use crate::model::{Link, Sha256};
use crate::python::{Dotted, ProjectName, Python, Requirement, System, WheelName};
use crate::pytorch::{Accel, Companions, Pythons, Rows, Target, TorchBuild, TorchBuilds};

pub(crate) const PATH: &str = "wheelgrid.json";

/// Raised only for a change that an older reader would misread.
pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub title: String,
    pub site_url: Option<Link>,
    pub host: Host,
    /// Their names, in the config's order. Older sites lack them.
    #[serde(default)]
    pub sources: Vec<String>,
    /// Those that have an index.
    pub targets: Vec<TargetEntry>,
    pub libraries: Vec<LibraryEntry>,
    /// PyTorch's releases, each summed up over its platforms.
    pub torch_releases: Vec<ReleaseEntry>,
    /// The tables of PyTorch's builds that the site was placed by. Older sites lack them.
    #[serde(default)]
    pub torch_builds: Vec<TorchBuild>,
    #[serde(default)]
    pub torch_companions: Vec<Companions>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TargetEntry {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
    /// The patch release of torch that suits most of its wheels, if any of them names one.
    pub torch_release: Option<Dotted>,
    /// Relative to the site, like every path here.
    pub index: String,
    pub constraints: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LibraryEntry {
    pub name: ProjectName,
    /// The path of its `Vec<BuildEntry>`.
    pub builds: String,
    /// It is also, or only, a Hugging Face kernel.
    pub kernel: bool,
    /// Any copy of it will do, from the site or from PyPI, as with numpy.
    #[serde(default)]
    pub plain_dependency: bool,
    /// What PyPI may supply where the site has no build. Older sites do not say.
    pub fallback: Option<Fallback>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReleaseEntry {
    pub version: Dotted,
    pub builds: Vec<Accel>,
    pub pypi: Option<Accel>,
    pub python_minors: (u16, u16),
}

/// A wheel that can be installed. Of two that rank alike, the earlier is the better.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(crate) struct BuildEntry<'a> {
    pub filename: Cow<'a, WheelName>,
    /// Absolute, or relative to the site. Installers take it as a direct URL.
    pub url: Cow<'a, str>,
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    /// The version in METADATA, where it is known not to be the one in the file name.
    pub installs_as: Option<String>,
    pub needs: PublishedNeeds,
    /// What it requires of the site's other projects, and of torchvision and torchaudio.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub requires: Cow<'a, [Requirement]>,
    /// Its METADATA requires torch, in any version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_torch: bool,
    /// It requires a project that the site does not have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depends_on_pypi: bool,
    pub listed_for: Option<Python>,
    pub yanked: Option<Cow<'a, str>>,
    pub targets: Vec<Cow<'a, str>>,
    pub source: Cow<'a, str>,
    /// The position of that source in the site's config. Earlier sources win ties.
    pub source_position: Option<usize>,
}

impl Manifest {
    /// The built-in table with the site's rows, which may be newer than this program.
    pub(crate) fn torch_builds(&self) -> TorchBuilds {
        let mut rows = Rows {
            builds: self.torch_builds.clone(),
            companions: self.torch_companions.clone(),
        };
        if rows.builds.is_empty() {
            // An older site knew Linux alone, and of that less than the built-in table does.
            let built_in = TorchBuilds::default();
            let unknown = self
                .torch_releases
                .iter()
                .filter(|entry| built_in.of(entry.version).is_empty());
            rows.builds
                .extend(unknown.flat_map(ReleaseEntry::linux_builds));
        }
        TorchBuilds::with(vec![rows])
    }
}

impl ReleaseEntry {
    fn linux_builds(&self) -> impl Iterator<Item = TorchBuild> {
        let (first, last) = self.python_minors;
        let minors = (first..=last).map_while(|minor| u8::try_from(minor).ok());
        let pythons = Pythons(minors.map(Python::regular).collect());
        self.builds
            .iter()
            .copied()
            .chain([Accel::CPU])
            .map(move |accel| TorchBuild {
                release: self.version,
                system: System::LINUX_X86_64,
                accel,
                has_local_version: true,
                on_index: pythons.clone(),
                on_pypi: if self.pypi == Some(accel) {
                    pythons.clone()
                } else {
                    Pythons::default()
                },
                gpu_code: Vec::new(),
            })
    }
}
