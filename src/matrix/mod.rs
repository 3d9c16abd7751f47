//! The tag × library × version model. Each wheel is resolved once. Wheels then propose targets,
//! and `fit` admits them to those targets' indexes.

mod admission;
mod build;
mod fallback;
mod grid;
mod id;
mod index;
mod library;
mod patches;
mod placement;
mod review;
mod tag;
mod targets;

use std::ops;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub(crate) use admission::{Membership, admission};
pub(crate) use build::Build;
pub(crate) use fallback::Fallback;
pub(crate) use grid::Cell;
pub(crate) use id::{BuildId, IndexId, LibraryId};
pub(crate) use index::{Index, IndexedLibrary};
pub(crate) use library::{EmptyCell, KernelBuild, Library};
pub(crate) use tag::Tag;

use crate::config::Settings;
use crate::model::{Catalog, SourceId};
use crate::python::ProjectName;
use crate::pytorch::projects;
use crate::report::Report;

pub(crate) struct Matrix<'a> {
    pub settings: &'a Settings,
    pub catalog: &'a Catalog,
    /// One for each wheel of the catalog, in its order.
    pub builds: Vec<Build<'a>>,
    /// Sorted by name.
    pub libraries: Vec<Library<'a>>,
    /// The library of torch itself, if the site has that.
    pub torch: Option<LibraryId>,
    /// Sorted by target.
    pub indexes: Vec<Index<'a>>,
}

impl<'a> Matrix<'a> {
    pub(crate) fn new(catalog: &'a Catalog, settings: &'a Settings, report: &mut Report) -> Self {
        let listings = catalog.wheels.par_iter().enumerate();
        let mut builds: Vec<_> = listings
            .map_init(FxHashSet::default, |seen, (position, listing)| {
                Build::new(BuildId(position), listing, settings, seen)
            })
            .collect();
        build::serve_under_true_names(&mut builds, settings.host);
        let libraries = library::gather(catalog, &mut builds, settings);
        let torch = libraries
            .iter()
            .find(|library| projects::is_torch(library.name));
        let mut matrix = Self {
            torch: torch.map(|library| library.id),
            settings,
            catalog,
            builds,
            libraries,
            indexes: Vec::new(),
        };
        placement::place_all(&mut matrix);
        review::review(&mut matrix, report);
        matrix
    }

    pub(crate) fn builds_at<'m>(
        &'m self,
        ids: &'m [BuildId],
    ) -> impl Iterator<Item = &'m Build<'a>> + Clone {
        ids.iter().map(|id| &self[*id])
    }

    /// Splits builds that are in their library's order into those of each version.
    pub(crate) fn versions<'m>(
        &'m self,
        ids: &'m [BuildId],
    ) -> impl Iterator<Item = &'m [BuildId]> {
        ids.chunk_by(|first, second| self[*first].name().public == self[*second].name().public)
    }

    /// The indexes that a build is in.
    pub(crate) fn indexes_of<'m>(
        &'m self,
        build: &'m Build<'_>,
    ) -> impl Iterator<Item = &'m Index<'a>> + Clone {
        build.indexes.iter().map(|id| &self[*id])
    }

    /// The targets that have a wheel to install. The others have only failed cells or kernels.
    pub(crate) fn indexes_with_wheels(&self) -> impl Iterator<Item = &Index<'a>> {
        self.indexes.iter().filter(|index| index.has_wheels())
    }

    pub(crate) fn library_named(&self, name: &ProjectName) -> Option<&Library<'a>> {
        let position = self
            .libraries
            .binary_search_by_key(&name, |library| library.name)
            .ok()?;
        Some(&self.libraries[position])
    }

    pub(crate) fn library_of(&self, build: &Build<'_>) -> &Library<'a> {
        self.library_named(&build.name().project)
            .expect("every build was gathered into a library")
    }

    pub(crate) fn source_name(&self, source: SourceId) -> &'a str {
        &self.settings.source(source).name
    }
}

impl<'a> ops::Index<BuildId> for Matrix<'a> {
    type Output = Build<'a>;

    fn index(&self, id: BuildId) -> &Build<'a> {
        &self.builds[id.0]
    }
}

impl<'a> ops::Index<LibraryId> for Matrix<'a> {
    type Output = Library<'a>;

    fn index(&self, id: LibraryId) -> &Library<'a> {
        &self.libraries[id.0]
    }
}

impl<'a> ops::Index<IndexId> for Matrix<'a> {
    type Output = Index<'a>;

    fn index(&self, id: IndexId) -> &Index<'a> {
        &self.indexes[id.0]
    }
}
