//! The GPU code in a library: which GPUs it is for, and which toolkit compiled it.

mod bundle;
mod container;
mod cubin;
mod fatbin;
mod header;

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

pub(super) use container::Container;

use super::stream::Stream;
use crate::python::Dotted;
use crate::pytorch::{Arch, Backend};

/// A pattern for the first bytes of a container: NVIDIA's magic number with version 1 and a header
/// size of 16, the start of a plain bundle, and that of a compressed one with its version and method.
pub(super) const CONTAINER_STARTS: &str = concat!(
    r"\x50\xed\x55\xba\x01\x00\x10\x00",
    "|__CLANG_OFFLOAD_BUNDLE__",
    r"|CCOB[\x02\x03]\x00[\x00\x01]\x00",
);

/// A bundle's table may have to be unpacked, so a bundle counts as so many images against the limit.
const ENTRIES_PER_BUNDLE: usize = 25;

/// Linkers align containers. A larger gap between two holds something else.
const MAX_PADDING: u64 = 4096;

/// Reads the containers of one library, within limits for all of them together.
pub(super) struct GpuScanner {
    entries: usize,
    left_to_open: u8,
}

impl GpuScanner {
    pub(super) fn new() -> Self {
        Self {
            entries: 0,
            left_to_open: fatbin::MAX_OPENED,
        }
    }

    pub(super) fn is_past_limit(&self) -> bool {
        self.entries > fatbin::MAX_ENTRIES
    }

    /// Reads as much as it needs of the container that the stream is at, and always moves on. None
    /// if it only looked like one.
    pub(super) fn container(
        &mut self,
        stream: &mut Stream<impl Read>,
    ) -> io::Result<Option<Container>> {
        let start = stream.peek(bundle::PLAIN_START.len())?;
        if start.starts_with(bundle::PLAIN_START) || start.starts_with(bundle::COMPRESSED_START) {
            self.entries += ENTRIES_PER_BUNDLE;
            return bundle::read(stream);
        }
        let mut scanner = fatbin::Scanner {
            stream,
            entries: &mut self.entries,
            left_to_open: &mut self.left_to_open,
        };
        scanner.container()
    }
}

/// The code in a library's sections for CUDA and ROCm.
#[derive(Debug, Default)]
pub(crate) struct GpuCode {
    pub archs: BTreeSet<Arch>,
    /// The number of cubins and PTX texts, and of AMD's code objects.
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

    /// The backend of each of its targets.
    pub(super) fn backends(&self) -> impl Iterator<Item = Backend> {
        self.archs.iter().map(|arch| match arch {
            Arch::Sass(..) | Arch::Ptx(..) => Backend::Cuda,
            Arch::Gfx(_) => Backend::Rocm,
        })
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
        if container.oldest_ptx().is_none() && !container.is_amd {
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
