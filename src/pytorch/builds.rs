//! Questions about what PyTorch has published.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::table::{self, Companions, TorchBuild};
use super::{Accel, Backend, Target, Torch};
use crate::python::{Cpu, Dotted, Os, ProjectName, System};

/// The built-in tables, with the rows of a config or a site.
#[derive(Clone, Debug)]
pub(crate) struct TorchBuilds {
    /// Sorted by release.
    builds: Vec<TorchBuild>,
    companions: Vec<Companions>,
    releases: Vec<Release>,
    /// Each published pair of a torch minor and an accelerator minor, sorted.
    pairs: Vec<(Dotted, Accel)>,
}

/// Rows to add to the built-in tables.
#[derive(Default)]
pub(crate) struct Rows {
    pub builds: Vec<TorchBuild>,
    pub companions: Vec<Companions>,
}

/// One release, summed up over its platforms.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub version: Dotted,
    pub gpu_builds: Vec<Accel>,
    pub python_minors: RangeInclusive<u8>,
}

impl Default for TorchBuilds {
    fn default() -> Self {
        Self::with(Vec::new())
    }
}

impl TorchBuilds {
    /// The added builds replace the built-in ones of their release and platform.
    pub(crate) fn with(added: Vec<Rows>) -> Self {
        const CHECKED: &str = "build.rs checked the table";
        let (mut builds, mut companions) = (Vec::new(), Vec::new());
        for rows in added {
            builds.extend(rows.builds);
            companions.extend(rows.companions);
        }
        let replaced: Vec<_> = builds
            .iter()
            .map(|build| (build.release, build.system))
            .dedup()
            .collect();
        let built_in: Vec<TorchBuild> =
            table::rows(include_str!("torch-builds.tsv")).expect(CHECKED);
        builds.extend(
            built_in
                .into_iter()
                .filter(|build| !replaced.contains(&(build.release, build.system))),
        );
        builds.sort_by_key(|build| (build.release, build.system));

        companions.extend(
            table::rows::<Companions>(include_str!("torch-companions.tsv")).expect(CHECKED),
        );
        companions.sort_by_key(|companions| companions.release);
        companions.dedup_by_key(|companions| companions.release);

        let releases = builds.chunk_by(|first, second| first.release == second.release);
        let pairs = builds
            .iter()
            .map(|build| (build.release.to_minor(), build.accel.to_minor()));
        Self {
            releases: releases.map(Release::of).collect(),
            pairs: pairs.sorted().dedup().collect(),
            builds,
            companions,
        }
    }

    pub(crate) fn all(&self) -> &[TorchBuild] {
        &self.builds
    }

    pub(crate) fn all_companions(&self) -> &[Companions] {
        &self.companions
    }

    /// Oldest first.
    pub(crate) fn releases(&self) -> &[Release] {
        &self.releases
    }

    /// The builds of the releases that `torch` covers, oldest first.
    pub(crate) fn of(&self, torch: Dotted) -> &[TorchBuild] {
        let start = self.builds.partition_point(|build| build.release < torch);
        let count = self.builds[start..].partition_point(|build| torch.covers(build.release));
        &self.builds[start..start + count]
    }

    /// The builds that are the torch of `target`, on any platform.
    pub(crate) fn of_target<'s>(
        &'s self,
        target: &Target,
    ) -> impl Iterator<Item = &'s TorchBuild> + use<'s> {
        let accel = target.accel;
        let builds = match target.torch {
            Some(minor) if target.is_stock() => self.of(minor),
            _ => &[],
        };
        builds
            .iter()
            .filter(move |build| Some(build.accel.to_minor()) == accel)
    }

    /// The published builds that a wheel for `torch` and `accel` serves, as minors.
    pub(crate) fn serving(
        &self,
        torch: Torch,
        accel: Option<Accel>,
    ) -> impl Iterator<Item = (Dotted, Accel)> {
        let pairs = self.pairs.iter().copied();
        pairs.filter(move |&(minor, build)| {
            torch.covers(minor) && accel.is_none_or(|accel| accel.covers(build))
        })
    }

    /// The Python minors that a torch minor supports. With no such torch, those of the newest ten releases.
    pub(crate) fn python_minors(&self, torch: Option<Dotted>) -> RangeInclusive<u8> {
        let is_own = |release: &&Release| torch.is_some_and(|torch| torch.covers(release.version));
        let mut releases = self.releases.iter().filter(is_own).collect_vec();
        if releases.is_empty() {
            releases.extend(self.releases.iter().rev().take(10));
        }
        span(
            releases
                .into_iter()
                .flat_map(|release| release.python_minors.clone()),
        )
    }

    /// What PyPI's torch, which has no local version, is built for on `system`.
    pub(crate) fn on_pypi(&self, torch: Dotted, system: System) -> Option<Accel> {
        let mut builds = self.of(torch.to_minor()).iter().rev();
        match builds.find(|build| build.system == system && build.on_pypi.has(None)) {
            Some(build) => Some(build.accel),
            // Off Linux, PyPI has never had a build for a GPU.
            None => (system.os != Os::Linux).then_some(Accel::CPU),
        }
    }

    pub(crate) fn companions(&self, release: Dotted) -> Option<&Companions> {
        self.companions
            .iter()
            .find(|companions| companions.release == release)
    }

    /// The one release of torch that this version of torchvision or torchaudio was published with.
    pub(crate) fn torch_of_companion(
        &self,
        project: &ProjectName,
        version: Dotted,
    ) -> Option<Dotted> {
        let has_it = |row: &&Companions| {
            row.libraries()
                .any(|(name, published)| name == project.as_str() && published == version)
        };
        Some(
            self.companions
                .iter()
                .filter(has_it)
                .exactly_one()
                .ok()?
                .release,
        )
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

impl Release {
    fn of(builds: &[TorchBuild]) -> Self {
        let accels = builds
            .iter()
            .map(|build| build.accel)
            .filter(|accel| *accel != Accel::CPU);
        Self {
            version: builds[0].release,
            gpu_builds: accels.sorted().dedup().collect(),
            python_minors: span(
                builds
                    .iter()
                    .flat_map(TorchBuild::pythons)
                    .map(|python| python.minor),
            ),
        }
    }
}

/// From the lowest of `minors` to the highest.
fn span(minors: impl Iterator<Item = u8>) -> RangeInclusive<u8> {
    let (first, last) = minors.minmax().into_option().unwrap_or_default();
    first..=last
}
