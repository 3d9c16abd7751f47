//! The command that `build` suggests trying.

use itertools::Itertools;

use crate::install::command::{TorchPin, TorchSource, install};
use crate::matrix::{Index, Matrix};
use crate::python::System;
use crate::pytorch::projects::comes_with_torch;

/// Commands that install one library of the site at `site`, with the machine that they are for.
pub(crate) fn example(matrix: &Matrix<'_>, site: &str) -> Option<(String, Vec<String>)> {
    let is_published = |index: &Index<'_>| {
        let pin = TorchPin::of(&index.target, None, None, &matrix.settings.builds);
        pin.is_some_and(|pin| matches!(pin.source, TorchSource::Index(_)))
    };
    let is_for_usual_linux = |index: &Index<'_>| {
        index.libraries_with_wheels().any(|held| {
            matrix
                .builds_at(&held.builds)
                .any(|build| build.listing.name.tags.runs_on(System::LINUX_X86_64))
        })
    };
    let index = matrix.indexes_with_wheels().max_by_key(|index| {
        (
            is_published(index),
            is_for_usual_linux(index),
            index.target.variant.is_none(),
            !index.target.is_simple(),
        )
    })?;
    let tags = matrix
        .tags(index)
        .into_keys()
        .filter(|tag| tag.python.is_none_or(|python| !python.free_threaded));
    let (tag, project) = tags
        .sorted_by_key(|tag| (tag.system, std::cmp::Reverse(tag.python)))
        .find_map(|tag| {
            let mut libraries = index
                .libraries_with_wheels()
                .filter(|held| matrix.pinned(index, held, tag).is_some());
            Some((
                tag,
                libraries.find_map(|held| {
                    Some(matrix[held.id].name).filter(|name| !comes_with_torch(name))
                })?,
            ))
        })?;
    let torch = TorchPin::of(
        &index.target,
        index.torch_release,
        tag.system,
        &matrix.settings.builds,
    );
    let library = install(
        "pip",
        &[project.to_string()],
        torch.as_ref(),
        Some(&format!("{site}{}", index.folder())),
    );
    Some((
        tag.title(),
        torch
            .and_then(|torch| torch.install("pip"))
            .into_iter()
            .chain([library])
            .collect(),
    ))
}
