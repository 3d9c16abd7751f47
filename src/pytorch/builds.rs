//! Questions about what PyTorch has published.

use itertools::Itertools;

use super::{Accel, Backend, Release, Torch};
use crate::python::{Cpu, Dotted, Os, System};

/// The built-in table of PyTorch's releases, with the config's additions.
#[derive(Clone, Debug)]
pub(crate) struct TorchBuilds {
    releases: Vec<Release>,
    /// Each published pair of a torch minor and an accelerator minor, sorted.
    pairs: Vec<(Dotted, Accel)>,
}

impl Default for TorchBuilds {
    fn default() -> Self {
        Self::with(Vec::new())
    }
}

impl TorchBuilds {
    /// A release in `extra` replaces the built-in row of its version.
    pub(crate) fn with(extra: Vec<Release>) -> Self {
        let built_in =
            Release::table(include_str!("torch-builds.tsv")).expect("build.rs checked the table");
        let releases = extra
            .into_iter()
            .chain(built_in)
            .unique_by(|release| release.version);
        let releases = releases
            .sorted_by_key(|release| release.version)
            .collect_vec();
        let pairs = releases.iter().flat_map(|release| {
            let builds = release.builds.iter().chain([&Accel::CPU]);
            builds.map(|build| (release.version.to_minor(), build.to_minor()))
        });
        Self {
            pairs: pairs.sorted().dedup().collect(),
            releases,
        }
    }

    pub(crate) fn releases(&self) -> &[Release] {
        &self.releases
    }

    /// The Python minors that a torch minor supports, or else those of the last ten releases.
    pub(crate) fn python_minors(&self, torch: Option<Dotted>) -> std::ops::RangeInclusive<u8> {
        let releases = self
            .releases
            .iter()
            .filter(|release| release.pythons.end() < &100);
        let own = releases
            .clone()
            .filter(|release| torch.is_some_and(|torch| torch.covers(release.version)))
            .collect_vec();
        let releases = if own.is_empty() {
            releases.rev().take(10).collect()
        } else {
            own
        };
        let minors = releases
            .iter()
            .flat_map(|release| release.pythons.clone())
            .filter_map(|minor| u8::try_from(minor).ok());
        minors
            .minmax()
            .into_option()
            .map_or(10..=14, |(first, last)| first..=last)
    }

    /// The published builds that a wheel for `torch` and `accel` serves, as minors.
    pub(crate) fn serving(
        &self,
        torch: Torch,
        accel: Option<Accel>,
    ) -> impl Iterator<Item = (Dotted, Accel)> {
        self.pairs.iter().copied().filter(move |&(minor, build)| {
            torch.covers(minor) && accel.is_none_or(|accel| accel.covers(build))
        })
    }

    /// The newest release that `torch` covers and that has this build, with the build's full name.
    pub(crate) fn newest(&self, torch: Dotted, accel: Accel) -> Option<(&Release, Accel)> {
        self.releases
            .iter()
            .rev()
            .filter(|release| torch.covers(release.version))
            .find_map(|release| {
                let mut builds = release.builds.iter().chain([&Accel::CPU]);
                Some((
                    release,
                    *builds.find(|build| build.to_minor() == accel.to_minor())?,
                ))
            })
    }

    /// What PyPI's torch, which has no local version, is built for on `system`.
    pub(crate) fn on_pypi(&self, torch: Dotted, system: System) -> Option<Accel> {
        let mut releases = self.releases.iter().rev();
        let linux = releases.find(|release| release.version.to_minor() == torch.to_minor());
        match (system.os, system.cpu) {
            (Os::Linux, Cpu::X86_64) => linux?.pypi,
            // PyPI's Arm wheels gained CUDA in 2.11.
            (Os::Linux, Cpu::Aarch64) if torch.at_least(Dotted::new(&[2, 11])) => linux?.pypi,
            _ => Some(Accel::CPU),
        }
    }

    /// The C++ ABI of PyTorch's own Linux build. It changed in the course of 2.6, build by build.
    pub(crate) fn cxx11abi(torch: Dotted, accel: Option<Accel>, cpu: Cpu) -> Option<bool> {
        match torch.to_minor().cmp(&Dotted::new(&[2, 6])) {
            std::cmp::Ordering::Equal if cpu == Cpu::Aarch64 => Some(true),
            std::cmp::Ordering::Equal => {
                let accel = accel?.to_minor();
                match (accel.backend, accel.version.as_ref().map(Dotted::parts)) {
                    (Backend::Cpu, _) | (Backend::Cuda, Some([11, 8] | [12, 4])) => Some(false),
                    (Backend::Xpu, _)
                    | (Backend::Cuda, Some([12, 6]))
                    | (Backend::Rocm, Some([6, 2])) => Some(true),
                    _ => None,
                }
            }
            order => Some(order.is_gt()),
        }
    }
}
