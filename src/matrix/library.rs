//! Everything that is listed under one project name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Build, BuildId, Fallback, LibraryId, Tag};
use crate::compat::{Needs, Rank};
use crate::config::{MatchedRules, Settings};
use crate::model::{Catalog, Gap, Kernel};
use crate::python::{ProjectName, WheelTags};
use crate::pytorch::projects;
use crate::resolve::{self, Claims, resolve};

pub(crate) struct Library<'a> {
    pub id: LibraryId,
    pub name: &'a ProjectName,
    /// Final releases first, then newest first, then best first.
    pub builds: Vec<BuildId>,
    pub empty_cells: Vec<EmptyCell<'a>>,
    pub kernels: Vec<KernelBuild<'a>>,
    /// None of its wheels has to match a torch or a GPU, so any target can take them as they are.
    pub is_plain_dependency: bool,
    /// A rule holds it to the site's own files in every target.
    pub is_pinned: bool,
    /// It has wheels, and each of them is for any platform, torch and accelerator.
    pub is_pure: bool,
    pub fallback: Fallback,
    /// Its universal wheels that were listed for the sake of others: they lie in a local folder,
    /// or a wheel of their source requires them.
    pub(super) supporting: FxHashSet<BuildId>,
}

/// A cell that failed or was skipped, with what its wheel would have been for.
#[derive(Clone)]
pub(crate) struct EmptyCell<'a> {
    /// Its position among the catalog's gaps.
    pub position: usize,
    pub gap: &'a Gap,
    pub rules: MatchedRules<'a>,
    pub needs: Needs,
    pub tag: Tag,
}

#[derive(Clone)]
pub(crate) struct KernelBuild<'a> {
    /// Its position among the catalog's kernels.
    pub position: usize,
    pub kernel: &'a Kernel,
    pub needs: Needs,
    /// What a wheel with the same contents would have.
    pub(super) tags: WheelTags,
}

impl<'a> EmptyCell<'a> {
    fn new(position: usize, gap: &'a Gap, settings: &'a Settings) -> Self {
        let rules = settings.rules.for_gap(gap);
        let claims = Claims::of_gap(gap, &rules, settings);
        let resolved = resolve(&claims);
        let lowest_python = claims.tags.pythons().next().map(|(python, _)| python);
        let tag = Tag {
            system: claims.tags.system(),
            python: resolved.listed_for.or(lowest_python),
        };
        Self {
            position,
            gap,
            rules,
            needs: resolved.needs,
            tag,
        }
    }
}

impl<'a> KernelBuild<'a> {
    fn new(position: usize, kernel: &'a Kernel) -> Self {
        let tags = match kernel.system {
            Some(system) => WheelTags::of(None, Some(system)),
            None => WheelTags::pure(),
        };
        Self {
            position,
            kernel,
            needs: resolve::kernel_needs(kernel),
            tags,
        }
    }
}

/// The libraries, sorted by name. Some needs show only beside a project's other builds, and are
/// settled here.
pub(super) fn gather<'a>(
    catalog: &'a Catalog,
    builds: &mut [Build<'a>],
    settings: &'a Settings,
) -> Vec<Library<'a>> {
    let mut by_name = BTreeMap::new();
    for build in &*builds {
        Library::in_map(&mut by_name, &build.name().project)
            .builds
            .push(build.id);
    }
    for (position, gap) in catalog.gaps.iter().enumerate() {
        Library::in_map(&mut by_name, &gap.project)
            .empty_cells
            .push(EmptyCell::new(position, gap, settings));
    }
    for (position, kernel) in catalog.kernels.iter().enumerate() {
        Library::in_map(&mut by_name, &kernel.name)
            .kernels
            .push(KernelBuild::new(position, kernel));
    }
    let mut libraries: Vec<_> = by_name.into_values().collect();
    for (position, library) in libraries.iter_mut().enumerate() {
        library.id = LibraryId(position);
        library.find_cpu_builds(builds);
    }
    libraries.par_iter_mut().for_each(|library| {
        library.sort_builds(builds);
        library.is_plain_dependency = library.has_only_plain_wheels(builds);
        let pin = library.accepted(builds).find_map(|build| build.rules.pin());
        library.is_pinned = pin == Some(true);
        library.is_pure = library.has_only_pure_wheels(builds);
    });
    for library in &libraries {
        for (place, id) in library.builds.iter().enumerate() {
            builds[id.0].place_in_library = place;
        }
    }
    find_requirements(&libraries, builds);
    find_supporting_wheels(&mut libraries, builds);
    for library in &mut libraries {
        let own = library.builds.iter().map(|id| &builds[id.0]).collect_vec();
        let has_empty_cells = library.empty_cells.iter().any(|cell| !cell.rules.exclude());
        library.fallback = Fallback::of(library.name, &own, has_empty_cells);
    }
    libraries
}

fn find_requirements(libraries: &[Library<'_>], builds: &mut [Build<'_>]) {
    let names: FxHashSet<_> = libraries.iter().map(|library| library.name).collect();
    // The site can lack torchvision and torchaudio, and a plan must still get the right ones.
    let matters = |project: &ProjectName| {
        !projects::is_torch(project)
            && (names.contains(project) || projects::is_torch_companion(project))
    };
    builds.par_iter_mut().for_each(|build| {
        if let Some(metadata) = build.metadata() {
            build.requires = metadata.requirements_on(matters).collect();
            build.requires_from_pypi = metadata.requires_more_than(|project| {
                matters(project) || projects::comes_with_torch(project)
            });
        }
    });
}

impl<'a> Library<'a> {
    fn in_map<'m>(
        map: &'m mut BTreeMap<&'a ProjectName, Self>,
        name: &'a ProjectName,
    ) -> &'m mut Self {
        map.entry(name).or_insert_with(|| Self {
            id: LibraryId(0),
            name,
            builds: Vec::new(),
            empty_cells: Vec::new(),
            kernels: Vec::new(),
            is_plain_dependency: false,
            is_pinned: false,
            is_pure: false,
            fallback: Fallback::Nothing,
            supporting: FxHashSet::default(),
        })
    }

    /// Whether an installed copy, or PyPI's, will do in place of the site's.
    pub(crate) fn takes_any_copy(&self) -> bool {
        self.is_plain_dependency && !self.is_pinned
    }

    /// Its builds, less those that the maintainer excluded or does not trust.
    pub(super) fn accepted<'b>(
        &self,
        builds: &'b [Build<'a>],
    ) -> impl Iterator<Item = &'b Build<'a>> {
        self.builds
            .iter()
            .map(|id| &builds[id.0])
            .filter(|build| !build.is_disowned())
    }

    /// Only a kernel's variant tells its platform. Without one it is not known to fit anywhere.
    pub(super) fn placed_kernels(&self) -> impl Iterator<Item = &KernelBuild<'a>> {
        self.kernels
            .iter()
            .filter(|build| build.kernel.context.tag.is_some())
    }

    fn find_cpu_builds(&self, builds: &mut [Build<'a>]) {
        let has_gpu_builds = projects::has_gpu_builds(self.name)
            || self
                .accepted(builds)
                .any(|build| build.needs.is_for_a_gpu());
        if !has_gpu_builds {
            return;
        }
        for id in &self.builds {
            let build = &mut builds[id.0];
            if build.has_compiled_code()
                && let Some(needs) = resolve::as_cpu_build(&build.needs)
            {
                build.needs = needs.into();
            }
        }
    }

    fn sort_builds(&mut self, builds: &[Build<'a>]) {
        self.builds.par_sort_by_cached_key(|id| {
            let build = &builds[id.0];
            let version = &build.name().public;
            (
                version.any_prerelease(),
                Reverse(version),
                Reverse(Rank::anywhere(build.candidate())),
            )
        });
    }

    fn has_only_pure_wheels(&self, builds: &[Build<'a>]) -> bool {
        let mut published = self
            .accepted(builds)
            .filter(|build| build.is_published())
            .peekable();
        published.peek().is_some()
            && published.all(|build| build.name().tags.is_pure() && build.needs.is_universal())
    }

    fn has_only_plain_wheels(&self, builds: &[Build<'a>]) -> bool {
        let is_plain = |build: &Build<'_>| {
            build.is_ordinary() || build.needs.is_universal() && !build.is_known_extension()
        };
        projects::is_torch_dependency(self.name) || self.accepted(builds).all(is_plain)
    }
}

fn find_supporting_wheels(libraries: &mut [Library<'_>], builds: &[Build<'_>]) {
    let mut required = FxHashSet::default();
    for build in builds.iter().filter(|build| build.is_published()) {
        for (source, requirement) in build.listing.sources().cartesian_product(&*build.requires) {
            required.insert((source, &requirement.project));
        }
    }
    for library in libraries
        .iter_mut()
        .filter(|library| library.is_plain_dependency)
    {
        let is_supporting = |build: &&Build<'_>| {
            let is_required = required.contains(&(build.listing.context.source, library.name));
            library.is_pinned || build.listing.local.is_some() || is_required
        };
        let supporting = library.accepted(builds).filter(is_supporting);
        library.supporting = supporting.map(|build| build.id).collect();
    }
}
