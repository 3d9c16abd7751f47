//! Whether a command can ask for a library by name, and be sure of the file that it gets.

use super::Address;
use crate::matrix::{Build, Index, LibraryId, Matrix, Tag};

/// The build that a target's constraints hold a library to.
pub(crate) struct Pinned<'a> {
    pub build: &'a Build<'a>,
    /// Every installer then takes this very file.
    pub is_sure: bool,
}

impl<'a> Pinned<'a> {
    pub(crate) fn of(
        matrix: &'a Matrix<'a>,
        index: &'a Index<'a>,
        library: LibraryId,
        tag: Tag,
    ) -> Option<Self> {
        let library = index
            .library(library)
            .filter(|here| matrix.is_constrained(here))?;
        let build = matrix.pinned(index, library, tag)?;
        if Address::constraint(build, matrix.settings).is_some() {
            return Some(Self {
                build,
                is_sure: true,
            });
        }
        // The constraint can name only a version. Unless that has a label, older pip takes PyPI's
        // wheel of the same version.
        let version = build.served_version();
        let is_rival = |other: &Build<'_>| {
            other.id != build.id
                && tag.shows(&other.name().tags)
                && other.served_version() == version
        };
        let is_sure = version.is_local()
            && library.listed.contains(&build.id)
            && !matrix.builds_at(&library.listed).any(is_rival);
        Some(Self { build, is_sure })
    }
}
