//! The tag × library × version model: evidence is weighed into facts, facts place each build in
//! its targets, and `fit` judges a build against an environment.

mod build;
mod grid;
mod index;
mod placement;
mod review;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use build::Build;
pub(crate) use grid::{Cell, Tag};
pub(crate) use index::{Index, Shelf};

use crate::config::Settings;
use crate::model::{Catalog, Facts, Gap, Kernel, SourceId};
use crate::python::{ProjectName, Version};
use crate::report::Report;

pub(crate) struct Matrix<'a> {
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    /// One for each wheel of the catalog, in its order.
    pub builds: Vec<Build<'a>>,
    /// Sorted by name.
    pub libraries: Vec<Library<'a>>,
    /// Sorted by target.
    pub indexes: Vec<Index<'a>>,
}

/// Everything that is listed under one project name.
pub(crate) struct Library<'a> {
    pub name: &'a ProjectName,
    /// Positions in `Matrix::builds`: final releases first, then newest first, then by preference.
    pub builds: Vec<usize>,
    pub gaps: Vec<&'a Gap>,
    pub kernels: Vec<&'a Kernel>,
}

impl<'a> Matrix<'a> {
    pub(crate) fn new(catalog: &'a Catalog, settings: &'a Settings, report: &mut Report) -> Self {
        let mut builds: Vec<_> = catalog
            .wheels
            .par_iter()
            .enumerate()
            .map(|(position, listing)| Build::new(position, listing, settings))
            .collect();
        let libraries = libraries(catalog, &builds);
        build::serve_under_true_names(&mut builds, settings.host);
        let indexes = index::place_all(&mut builds, &libraries, settings);
        let mut matrix = Self {
            settings,
            catalog,
            builds,
            libraries,
            indexes,
        };
        review::review(&mut matrix);
        for build in &matrix.builds {
            let is_allowed = |code: &crate::report::Code| {
                settings
                    .rules
                    .for_wheel(build.listing)
                    .allowed_codes()
                    .contains(code)
            };
            for (code, message) in build.remarks.iter().filter(|(code, _)| !is_allowed(code)) {
                report.push(
                    *code,
                    &build.listing.context.origin,
                    format!("{}: {message}", build.listing.name),
                );
            }
        }
        review::unused_rules(&matrix, report);
        matrix
    }

    pub(crate) fn builds_at<'m>(
        &'m self,
        positions: &'m [usize],
    ) -> impl Iterator<Item = &'m Build<'a>> + Clone {
        positions.iter().map(|position| &self.builds[*position])
    }

    /// Splits builds that are in their library's order into those of each version.
    pub(crate) fn versions<'m>(
        &'m self,
        positions: &'m [usize],
    ) -> impl Iterator<Item = &'m [usize]> {
        let version = |build: &usize| self.builds[*build].listing.name.public_version();
        positions.chunk_by(move |first, second| version(first) == version(second))
    }

    /// The indexes that a build is placed in.
    pub(crate) fn indexes_of<'m>(
        &'m self,
        build: &'m Build<'_>,
    ) -> impl Iterator<Item = &'m Index<'a>> + Clone {
        build
            .indexes
            .iter()
            .map(|position| &self.indexes[*position])
    }

    /// The targets that have a wheel to install.
    pub(crate) fn stocked_indexes(&self) -> impl Iterator<Item = &Index<'a>> {
        self.indexes.iter().filter(|index| index.is_stocked())
    }

    /// What a failed or skipped cell would have been built for.
    pub(crate) fn facts_of_gap(&self, gap: &Gap) -> Facts {
        placement::facts_of_gap(gap, self.settings).0
    }

    pub(crate) fn source_name(&self, source: SourceId) -> &'a str {
        &self.settings.source(source).name
    }
}

fn libraries<'a>(catalog: &'a Catalog, builds: &[Build<'_>]) -> Vec<Library<'a>> {
    fn named<'m, 'a>(
        all: &'m mut FxHashMap<&'a ProjectName, Library<'a>>,
        name: &'a ProjectName,
    ) -> &'m mut Library<'a> {
        all.entry(name).or_insert_with(|| Library {
            name,
            builds: Vec::new(),
            gaps: Vec::new(),
            kernels: Vec::new(),
        })
    }
    let mut all = FxHashMap::default();
    for (position, listing) in catalog.wheels.iter().enumerate() {
        named(&mut all, &listing.name.project).builds.push(position);
    }
    for gap in &catalog.gaps {
        named(&mut all, &gap.project).gaps.push(gap);
    }
    for kernel in &catalog.kernels {
        named(&mut all, &kernel.name).kernels.push(kernel);
    }
    let mut libraries = all
        .into_values()
        .sorted_unstable_by_key(|library| library.name)
        .collect_vec();
    libraries.par_iter_mut().for_each(|library| {
        library.builds.par_sort_by_cached_key(|position| {
            let name = &builds[*position].listing.name;
            // Local versions are labels, and their order means nothing.
            let public = name.public_version().parse::<Version>().ok();
            (
                public.as_ref().is_some_and(Version::any_prerelease),
                std::cmp::Reverse(public),
                builds[*position].preference(),
            )
        });
    });
    libraries
}
