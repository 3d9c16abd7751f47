//! `wheelgrid.json`, the entry point for `pick`, `doctor` and other programs, and the file of
//! each library's builds that it points to. Readers ignore keys that they do not know.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::PublishedNeeds;
use crate::config::Host;
use crate::model::{Link, Sha256};
use crate::python::{Dotted, ProjectName, Python, WheelName};
use crate::pytorch::{Accel, Release, Target, TorchBuilds};

pub(crate) const PATH: &str = "wheelgrid.json";

/// Raised only for a change that an older reader would misread.
pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub title: String,
    pub site_url: Option<Link>,
    pub host: Host,
    /// Those that have an index.
    pub targets: Vec<TargetEntry>,
    pub libraries: Vec<LibraryEntry>,
    /// The table of PyTorch's builds that the site was placed by.
    pub torch_releases: Vec<ReleaseEntry>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TargetEntry {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
    /// The newest torch release that one of its wheels names to the patch.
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
        let releases = self.torch_releases.iter().map(|entry| Release {
            version: entry.version,
            builds: entry.builds.clone(),
            pypi: entry.pypi,
            pythons: entry.python_minors.0..=entry.python_minors.1,
        });
        TorchBuilds::with(releases.collect())
    }
}
