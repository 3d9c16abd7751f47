//! Patch releases of torch within one target. They share an ABI, but a wheel's METADATA can pin one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Build, Index, IndexedLibrary, Matrix, Tag};
use crate::compat::Environment;
use crate::python::Dotted;
use crate::pytorch::{Torch, projects};

impl Matrix<'_> {
    /// The patch releases that the wheels of an index name.
    pub(crate) fn named_releases(&self, index: &Index<'_>) -> BTreeSet<Dotted> {
        let builds = index
            .libraries
            .iter()
            .flat_map(|library| self.builds_at(&library.builds));
        builds
            .filter_map(|build| build.needs.known_torch()?.patch_release())
            .collect()
    }

    /// Of the named releases, the one that the most libraries can be installed with, and then the newest.
    pub(super) fn main_release(&self, index: &Index<'_>) -> Option<Dotted> {
        let served = |release: &Dotted| {
            let has_build = |library: &&IndexedLibrary<'_>| {
                self.builds_at(&library.builds)
                    .any(|build| takes(build, *release))
            };
            index.libraries.iter().filter(has_build).count()
        };
        self.named_releases(index).into_iter().max_by_key(served)
    }

    /// The first row of an index whose libraries have no release in common, and what each one needs.
    pub(super) fn release_conflict<'m>(
        &'m self,
        index: &'m Index<'_>,
    ) -> Option<(Tag, Vec<&'m Build<'m>>)> {
        let is_exact = |build: &Build<'_>| build.needs.known_torch().is_some_and(Torch::is_exact);
        let is_choosy = |library: &&IndexedLibrary<'_>| {
            !projects::is_torch(self[library.id].name)
                && self.builds_at(&library.builds).any(is_exact)
        };
        let choosy = index.libraries.iter().filter(is_choosy).collect_vec();
        if choosy.len() < 2 {
            return None;
        }
        let releases = self.named_releases(index);
        self.tags(index).into_keys().find_map(|tag| {
            let pinned = choosy
                .iter()
                .filter_map(|library| Some((library, self.pinned(index, library, tag)?)))
                .collect_vec();
            let serves_all = |release: &Dotted| {
                let machine = Environment {
                    torch: Some(Torch::release(*release)),
                    ..tag.environment(&index.target)
                };
                pinned.iter().all(|(library, _)| {
                    self.best_unyanked(&library.builds, tag, &machine).is_some()
                })
            };
            let builds = pinned
                .iter()
                .map(|(_, build)| *build)
                .filter(|build| is_exact(build));
            (!releases.iter().any(serves_all)).then(|| (tag, builds.collect()))
        })
    }
}

fn takes(build: &Build<'_>, release: Dotted) -> bool {
    let needed = build.needs.known_torch();
    build.yanked.is_none() && needed.is_none_or(|torch| torch.accepts(Torch::release(release)))
}
