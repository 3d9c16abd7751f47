//! The contents of one target's index.

use super::{BuildId, EmptyCell, IndexId, KernelBuild, LibraryId, Tag};
use crate::python::Dotted;
use crate::pytorch::Target;

pub(crate) struct Index<'a> {
    pub id: IndexId,
    pub target: Target,
    /// The target as URLs spell it.
    pub name: String,
    /// Each library that has anything here, in the libraries' order.
    pub libraries: Vec<IndexedLibrary<'a>>,
    /// The patch release of torch that suits most of its wheels, if any of them names one.
    pub torch_release: Option<Dotted>,
    /// The Pythons and platforms that a plain dependency must serve before it joins.
    pub(super) tags_to_serve: Vec<Tag>,
}

/// What one library has in one target.
pub(crate) struct IndexedLibrary<'a> {
    pub id: LibraryId,
    /// In the library's order.
    pub builds: Vec<BuildId>,
    /// Those of `builds` that the index's page lists.
    pub listed: Vec<BuildId>,
    /// One of its builds proposed this target. Otherwise they all joined it.
    pub has_own_build: bool,
    /// It is here only so that the index is complete, as numpy is. The pages leave it out.
    pub is_only_a_dependency: bool,
    /// The builds that would be here if they were not withheld.
    pub withheld: Vec<BuildId>,
    pub empty_cells: Vec<EmptyCell<'a>>,
    pub kernels: Vec<KernelBuild<'a>>,
}

impl<'a> Index<'a> {
    /// With nothing in it yet.
    pub(crate) fn new(id: IndexId, target: Target, name: String) -> Self {
        Self {
            id,
            target,
            name,
            libraries: Vec::new(),
            torch_release: None,
            tags_to_serve: Vec::new(),
        }
    }

    pub(crate) fn libraries_with_wheels(&self) -> impl Iterator<Item = &IndexedLibrary<'a>> {
        self.libraries
            .iter()
            .filter(|library| !library.builds.is_empty())
    }

    /// The libraries that the matrix has a column for.
    pub(crate) fn shown_libraries(&self) -> impl Iterator<Item = &IndexedLibrary<'a>> {
        self.libraries
            .iter()
            .filter(|library| !library.is_only_a_dependency)
    }

    pub(crate) fn has_wheels(&self) -> bool {
        self.libraries_with_wheels().next().is_some()
    }

    pub(crate) fn library(&self, id: LibraryId) -> Option<&IndexedLibrary<'a>> {
        let position = self
            .libraries
            .binary_search_by_key(&id, |library| library.id)
            .ok()?;
        Some(&self.libraries[position])
    }

    /// The site's folder that holds its `simple/` and its constraints: empty, or ending in a slash.
    pub(crate) fn folder(&self) -> String {
        if self.target.is_simple() {
            String::new()
        } else {
            format!("{}/", self.name)
        }
    }
}

impl IndexedLibrary<'_> {
    pub(super) fn new(id: LibraryId) -> Self {
        Self {
            id,
            builds: Vec::new(),
            listed: Vec::new(),
            has_own_build: false,
            is_only_a_dependency: false,
            withheld: Vec::new(),
            empty_cells: Vec::new(),
            kernels: Vec::new(),
        }
    }
}
