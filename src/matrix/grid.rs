//! The rows of a target, and what each library has in each of them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Build, BuildId, EmptyCell, Index, IndexedLibrary, KernelBuild, Matrix, Tag};
use crate::compat::{Environment, Rank, best};
use crate::model::Status;
use crate::python::Python;
use crate::pytorch::{Target, Torch, projects};

/// Each row, with the names that its sources give it.
type Rows<'m> = BTreeMap<Tag, BTreeSet<&'m str>>;

/// What one library has for one tag. All empty means that it was never built.
#[derive(Default)]
pub(crate) struct Cell<'m> {
    /// The best build of each version, newest first. Yanked ones come last.
    pub builds: Vec<&'m Build<'m>>,
    pub withheld: Vec<&'m Build<'m>>,
    pub empty_cells: Vec<&'m EmptyCell<'m>>,
    pub kernels: Vec<&'m KernelBuild<'m>>,
}

impl Cell<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.builds.is_empty()
            && self.withheld.is_empty()
            && self.empty_cells.is_empty()
            && self.kernels.is_empty()
    }
}

impl<'a> Matrix<'a> {
    /// Whether the constraints hold a library to the site's files. Torch pins its own dependencies,
    /// and a plain dependency that only joined the target may stay as it is installed.
    pub(crate) fn is_constrained(&self, here: &IndexedLibrary<'_>) -> bool {
        let library = &self[here.id];
        let is_optional = here.is_only_a_dependency || projects::is_torch_dependency(library.name);
        !here.builds.is_empty()
            && !projects::is_torch(library.name)
            && (library.is_pinned || !is_optional)
    }

    /// The build that the constraints file gives a machine with this tag.
    pub(crate) fn pinned<'m>(
        &'m self,
        index: &Index<'_>,
        library: &'m IndexedLibrary<'_>,
        tag: Tag,
    ) -> Option<&'m Build<'a>> {
        let any_release = tag.environment(&index.target);
        let for_main_release = index.torch_release.and_then(|release| {
            let machine = Environment {
                torch: Some(Torch::release(release)),
                ..any_release.clone()
            };
            self.best_unyanked(&library.builds, tag, &machine)
        });
        for_main_release.or_else(|| self.best_unyanked(&library.builds, tag, &any_release))
    }

    /// The builds that some constraints file gives some row of its target, with repeats.
    pub(crate) fn pinned_builds(&self) -> impl Iterator<Item = &Build<'a>> {
        self.indexes_with_wheels().flat_map(move |index| {
            let constrained = index
                .libraries
                .iter()
                .filter(|here| self.is_constrained(here));
            let cells = constrained.cartesian_product(self.tags(index).into_keys().collect_vec());
            cells.filter_map(move |(here, tag)| self.pinned(index, here, tag))
        })
    }

    pub(crate) fn best_unyanked<'m>(
        &'m self,
        builds: &'m [BuildId],
        tag: Tag,
        environment: &Environment,
    ) -> Option<&'m Build<'a>> {
        self.best(builds, tag, environment)
            .filter(|build| build.yanked.is_none())
    }

    /// `builds` are in their library's order.
    fn best<'m>(
        &'m self,
        builds: &'m [BuildId],
        tag: Tag,
        environment: &Environment,
    ) -> Option<&'m Build<'a>> {
        let mut found: Option<(&Build<'_>, Rank<'_>)> = None;
        for of_version in self.versions(builds) {
            let in_row = self
                .builds_at(of_version)
                .filter(|build| tag.shows(&build.name().tags));
            let Some((build, rank)) = best(in_row, Build::candidate, environment) else {
                continue;
            };
            if rank.beats_older_versions(environment) {
                return Some(build);
            }
            if found.as_ref().is_none_or(|(_, newer)| rank > *newer) {
                found = Some((build, rank));
            }
        }
        found.map(|(build, _)| build)
    }

    pub(crate) fn cell<'m>(
        &'m self,
        index: &Index<'_>,
        library: &'m IndexedLibrary<'_>,
        tag: Tag,
    ) -> Cell<'m> {
        let with_glibc = tag.environment(&index.target);
        let with_any_libc = Environment {
            baseline: None,
            ..with_glibc.clone()
        };
        let mut builds = Vec::new();
        for of_version in self.versions(&library.builds) {
            let usual = self.best_unyanked(of_version, tag, &with_glibc);
            builds.extend(usual.or_else(|| self.best(of_version, tag, &with_any_libc)));
        }
        builds.sort_by_key(|build| build.yanked.is_some());

        let was_built = |cell: &EmptyCell<'_>| match &cell.gap.version {
            Some(version) => builds
                .iter()
                .any(|build| build.name().public_version() == version),
            // A failure that names no version may be that of a newer one than was built.
            None => cell.gap.status != Status::Failed && !builds.is_empty(),
        };
        let empty_cells = library
            .empty_cells
            .iter()
            .filter(|cell| cell.tag == tag && !was_built(cell))
            .collect();
        let loads = |build: &&KernelBuild<'_>| match build.kernel.system {
            None => true,
            system => {
                system == tag.system
                    && tag
                        .python
                        .is_none_or(|python| build.kernel.loads_in(python))
            }
        };
        Cell {
            builds,
            withheld: self
                .builds_at(&library.withheld)
                .filter(|build| tag.shows(&build.name().tags))
                .collect(),
            empty_cells,
            kernels: library.kernels.iter().filter(loads).collect(),
        }
    }

    /// The rows of a target.
    pub(crate) fn tags<'m>(&'m self, index: &'m Index<'_>) -> Rows<'m> {
        let mut builds = Vec::new();
        for library in index.shown_libraries() {
            // A variant also has its base's builds, and those have their rows in the base.
            if index.target.variant.is_none() || library.has_own_build {
                builds.extend(self.builds_at(&library.builds));
            }
            builds.extend(self.builds_at(&library.withheld));
        }
        let mut rows = self.tags_of_builds(&index.target, &builds);
        for cell in index
            .libraries
            .iter()
            .flat_map(|library| &library.empty_cells)
        {
            rows.entry(cell.tag)
                .or_default()
                .extend(cell.gap.context.tag.as_deref());
        }
        // A kernel gets a row of its own only where no other row shows it.
        for build in index.libraries.iter().flat_map(|library| &library.kernels) {
            let system = build.kernel.system;
            if !rows
                .keys()
                .any(|tag| system.is_none() || tag.system == system)
            {
                rows.entry(Tag {
                    system,
                    python: None,
                })
                .or_default();
            }
        }
        rows
    }

    pub(super) fn tags_of_builds<'m>(&self, target: &Target, builds: &[&'m Build<'_>]) -> Rows<'m> {
        let supported = self.settings.builds.python_minors(target.torch);
        let mut rows = Rows::new();
        for build in builds {
            let tags = &build.name().tags;
            let row_name = build.listed_for.and(build.listing.context.tag.as_deref());
            for (platform, (lowest, and_later)) in
                tags.platforms().iter().cartesian_product(tags.pythons())
            {
                let mut add_row = |python| {
                    let tag = Tag {
                        system: Some(platform.system),
                        python: Some(python),
                    };
                    rows.entry(tag).or_default().extend(row_name);
                };
                if !and_later {
                    add_row(lowest);
                } else if let Some(listed) = build.listed_for {
                    add_row(listed);
                } else {
                    let first = lowest.minor.max(*supported.start());
                    for minor in first..=first.max(*supported.end()) {
                        add_row(Python { minor, ..lowest });
                    }
                }
            }
        }
        // A pure wheel gets a row of its own only where no other row shows it.
        for tags in builds
            .iter()
            .map(|build| &build.name().tags)
            .filter(|tags| tags.is_pure())
        {
            if !rows.keys().any(|tag| tag.shows(tags)) {
                let only_python = tags.pythons().find(|(_, and_later)| !and_later);
                rows.entry(Tag {
                    system: None,
                    python: only_python.map(|(python, _)| python),
                })
                .or_default();
            }
        }
        rows
    }
}
