//! The CUDA code in a library: which GPUs it is for, and which toolkit compiled it.

mod cubin;
mod fatbin;
mod header;

use std::collections::BTreeSet;
use std::ops::Range;

pub(super) use fatbin::{Container, scan};

use crate::python::Dotted;
use crate::pytorch::Arch;

/// Linkers align containers. A larger gap between two holds something else.
const MAX_PADDING: u64 = 4096;

/// The CUDA code in a library's fatbin sections.
#[derive(Debug, Default)]
pub(crate) struct GpuCode {
    pub archs: BTreeSet<Arch>,
    /// The number of cubins and PTX texts.
    pub images: usize,
    /// Each distinct set of targets that a source file with kernels was compiled for.
    pub pieces: BTreeSet<Vec<Arch>>,
    pub is_relocatable: bool,
    pub toolkit: Option<Dotted>,
}

impl GpuCode {
    /// `all` also has the containers outside the two kinds of section, which may name the toolkit.
    pub(super) fn new(
        linked: &[&Container],
        relocatable: &[&Container],
        all: &[Container],
    ) -> Self {
        let mut code = Self {
            pieces: pieces(linked, relocatable),
            is_relocatable: !relocatable.is_empty(),
            toolkit: all.iter().find_map(|container| container.toolkit),
            ..Self::default()
        };
        for container in linked.iter().chain(relocatable) {
            code.archs.extend(container.archs.iter().cloned());
            code.images += container.images;
            if code.toolkit.is_none() {
                code.toolkit = container.ptx_isa.and_then(cubin::toolkit_of_ptx);
            }
        }
        code
    }
}

/// The containers in `sections`. None unless they are all understood, and fill the sections.
pub(super) fn in_sections<'a>(
    sections: &[Range<u64>],
    containers: &'a [Container],
) -> Option<Vec<&'a Container>> {
    let mut found = Vec::new();
    for section in sections.iter().filter(|section| !section.is_empty()) {
        let first = containers.partition_point(|it| it.range.start < section.start);
        let count = containers[first..].partition_point(|it| it.range.end <= section.end);
        let inside = &containers[first..first + count];
        found.extend(inside);
        // Many sections that overlap would repeat the containers until the memory is full.
        let has_repeats = found.len() > containers.len();
        let is_understood = inside.iter().all(|it| !it.has_unknown_entries);
        if has_repeats || !is_understood || !fill(inside, section) {
            return None;
        }
    }
    Some(found)
}

/// Whether `section` holds `containers`, and besides them only padding.
fn fill(containers: &[Container], section: &Range<u64>) -> bool {
    let mut filled_to = section.start;
    for container in containers {
        if container.range.start - filled_to > MAX_PADDING {
            return false;
        }
        filled_to = container.range.end;
    }
    !containers.is_empty() && section.end - filled_to <= MAX_PADDING
}

fn pieces(linked: &[&Container], relocatable: &[&Container]) -> BTreeSet<Vec<Arch>> {
    let loaded = if linked.is_empty() {
        relocatable
    } else {
        linked
    };
    let relinkable = relinkable_ptx(relocatable);
    let mut pieces = BTreeSet::new();
    for container in loaded {
        if !container.has_kernels || container.archs.is_empty() {
            continue;
        }
        let mut archs: Vec<_> = container.archs.iter().cloned().collect();
        if container.oldest_ptx().is_none() {
            archs.extend(relinkable.cloned());
        }
        pieces.insert(archs);
    }
    pieces
}

/// A device link produces only SASS. For a newer GPU the driver links again, from the PTX of the
/// relocatable objects. Every object with kernels must have some, and the newest sets the floor.
fn relinkable_ptx<'a>(objects: &[&'a Container]) -> Option<&'a Arch> {
    let mut newest = None;
    for object in objects.iter().filter(|object| object.has_kernels) {
        newest = newest.max(Some(object.oldest_ptx()?));
    }
    newest
}
