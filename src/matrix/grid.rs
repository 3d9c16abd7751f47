//! The rows of a target, and what each library has in each of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::placement::label_of_gap;
use super::{Build, Index, Matrix, Shelf};
use crate::compat::{Environment, choose};
use crate::model::{Gap, Kernel};
use crate::python::{Baseline, Dotted, Os, Python, System};
use crate::pytorch::Gpu;

/// A Python and a platform: with a target, one row of the matrix. `None` stands for any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tag {
    pub system: Option<System>,
    pub python: Option<Python>,
}

impl Tag {
    /// `Linux x86_64, Python 3.12`.
    pub(crate) fn title(self) -> String {
        let system = self
            .system
            .map_or_else(|| "any platform".to_owned(), System::title);
        self.python.map_or_else(
            || system.clone(),
            |python| format!("{system}, Python {python}"),
        )
    }

    /// Markers cannot tell a free-threaded Python from a regular one, so constraints are no use to it.
    pub(crate) fn needs_direct_urls(self) -> bool {
        self.python.is_some_and(|python| python.free_threaded)
    }

    /// A machine with a glibc new enough for anything, and so not a musl one.
    fn environment(self) -> Environment {
        let is_linux = self.system.is_some_and(|system| system.os == Os::Linux);
        let baseline = is_linux.then(|| Baseline::Glibc(Dotted::new(&[u16::MAX])));
        Environment {
            python: self.python,
            system: self.system,
            baseline,
            ..Environment::default()
        }
    }

    /// A row for any Python or platform holds only wheels that are for any.
    fn admits(self, build: &Build<'_>) -> bool {
        let tags = &build.listing.name.tags;
        (self.system.is_some() || tags.is_pure())
            && (self.python.is_some() || tags.pythons().any(|(_, and_later)| and_later))
    }
}

/// What one library has for one tag. All empty means that it was never built.
#[derive(Default)]
pub(crate) struct Cell<'m> {
    /// One build of each version that fits, best first. Yanked ones come last.
    pub builds: Vec<&'m Build<'m>>,
    pub gaps: Vec<&'m Gap>,
    pub kernels: Vec<&'m Kernel>,
}

impl<'a> Matrix<'a> {
    /// The build that the constraints file gives a machine with this tag.
    pub(crate) fn pinned<'m>(&'m self, shelf: &'m Shelf<'_>, tag: Tag) -> Option<&'m Build<'a>> {
        self.best(shelf, tag, None)
    }

    /// The best build that is not yanked, for this tag and for `gpu` if one is given.
    pub(crate) fn best<'m>(
        &'m self,
        shelf: &'m Shelf<'_>,
        tag: Tag,
        gpu: Option<Gpu>,
    ) -> Option<&'m Build<'a>> {
        let offered = self
            .builds_at(&shelf.builds)
            .filter(|build| build.yanked.is_none() && tag.admits(build));
        choose(
            offered,
            &Environment {
                gpu,
                ..tag.environment()
            },
        )
    }

    pub(crate) fn cell<'m>(
        &'m self,
        index: &Index<'_>,
        shelf: &'m Shelf<'_>,
        tag: Tag,
    ) -> Cell<'m> {
        let mut builds = Vec::new();
        for of_version in self.versions(&shelf.builds) {
            let admitted = self.builds_at(of_version).filter(|build| tag.admits(build));
            let standing = admitted.clone().filter(|build| build.yanked.is_none());
            let any_libc = Environment {
                baseline: None,
                ..tag.environment()
            };
            builds.extend(
                choose(standing, &tag.environment()).or_else(|| choose(admitted, &any_libc)),
            );
        }
        builds.sort_by_key(|build| build.yanked.is_some());
        let was_built = |gap: &Gap| {
            builds.iter().any(|build| {
                gap.version
                    .as_ref()
                    .is_none_or(|version| version == build.listing.name.public_version())
            })
        };
        let gaps = shelf
            .gaps
            .iter()
            .copied()
            .filter(|gap| self.tag_of_gap(index, gap) == tag && !was_built(gap))
            .collect();
        // Compiled kernels use the stable ABI, which free-threaded Python lacks.
        let loads = |kernel: &&Kernel| {
            kernel.system.is_none()
                || kernel.system == tag.system
                    && tag.python.is_none_or(|python| !python.free_threaded)
        };
        Cell {
            builds,
            gaps,
            kernels: shelf.kernels.iter().copied().filter(loads).collect(),
        }
    }

    /// The rows of a target, each with the names that its sources give it.
    pub(crate) fn tags<'m>(&'m self, index: &'m Index<'_>) -> BTreeMap<Tag, BTreeSet<&'m str>> {
        let mut tags = BTreeMap::<Tag, BTreeSet<&str>>::new();
        let (supported, builds) = (self.pythons(index), || {
            index
                .shelves
                .iter()
                .flat_map(|shelf| self.builds_at(&shelf.builds))
        });
        for build in builds() {
            let wheel = &build.listing.name.tags;
            let label = build
                .listing
                .context
                .tag
                .as_deref()
                .filter(|_| build.listed_for.is_some());
            for system in wheel
                .platforms()
                .iter()
                .map(|platform| Some(platform.system))
            {
                let mut add = |python| {
                    tags.entry(Tag {
                        system,
                        python: Some(python),
                    })
                    .or_default()
                    .extend(label)
                };
                for (lowest, and_later) in wheel.pythons() {
                    match build.listed_for {
                        _ if !and_later => add(lowest),
                        Some(listed) => add(listed),
                        None => (lowest.minor.max(*supported.start())
                            ..=lowest.minor.max(*supported.end()))
                            .for_each(|minor| add(Python { minor, ..lowest })),
                    }
                }
            }
        }
        for gap in index.shelves.iter().flat_map(|shelf| &shelf.gaps) {
            tags.entry(self.tag_of_gap(index, gap))
                .or_default()
                .extend(gap.context.tag.as_deref());
        }
        // Pure wheels and kernels get a row of their own only where no other row shows them.
        for build in builds().filter(|build| build.listing.name.tags.is_pure()) {
            let wheel = &build.listing.name.tags;
            if !tags.keys().any(|tag| {
                tag.admits(build) && tag.python.is_none_or(|python| wheel.accepts(python))
            }) {
                tags.entry(Tag {
                    system: None,
                    python: wheel
                        .pythons()
                        .find(|(_, and_later)| !and_later)
                        .map(|(python, _)| python),
                })
                .or_default();
            }
        }
        for kernel in index.shelves.iter().flat_map(|shelf| &shelf.kernels) {
            if !tags
                .keys()
                .any(|tag| kernel.system.is_none() || tag.system == kernel.system)
            {
                tags.entry(Tag {
                    system: kernel.system,
                    python: None,
                })
                .or_default();
            }
        }
        tags
    }

    /// The Python minors that a target's torch supports, or else those of the last ten releases.
    pub(crate) fn pythons(&self, index: &Index<'_>) -> RangeInclusive<u8> {
        let releases = self
            .settings
            .builds
            .releases()
            .iter()
            .filter(|release| release.pythons.end() < &100);
        let own = releases
            .clone()
            .filter(|release| {
                index
                    .target
                    .torch
                    .is_some_and(|torch| torch.covers(release.version))
            })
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

    /// Few matrices name a platform, so a cell without one takes that of the wheels beside it.
    fn tag_of_gap(&self, index: &Index<'_>, gap: &Gap) -> Tag {
        let label = label_of_gap(gap, self.settings);
        let beside = || {
            let in_target = index
                .stocked()
                .map(|shelf| &self.builds[shelf.builds[0]])
                .find(|build| build.listing.context.source == gap.context.source);
            let first_of_source =
                self.builds
                    .get(self.builds.partition_point(|build| {
                        build.listing.context.source < gap.context.source
                    }));
            in_target
                .into_iter()
                .chain(first_of_source)
                .find_map(|build| build.listing.name.tags.system())
        };
        Tag {
            system: label.system().or_else(beside),
            python: label.python.one().map(|claim| claim.python),
        }
    }
}
