//! Finding NVIDIA's containers of GPU code. Their headers name each target, so few images are unpacked.
//!
//! The layout is not published, so a container counts only if its entries fill it exactly.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

use memchr::memmem::Finder;

use super::cubin::{self, Packing};
use super::header::{self, CONTAINER_HEADER, CONTAINER_START, ENTRY_HEADER, Header, Kind};
use crate::inspect::stream::Stream;
use crate::python::Dotted;
use crate::pytorch::Arch;

const SMALLEST_CONTAINER: usize = CONTAINER_HEADER + ENTRY_HEADER;
const MAX_ENTRY_HEADER: usize = 1 << 20;
const MAX_ENTRIES: usize = 500_000;
/// How many cubins of a library are opened to learn its toolkit, and how large they may be.
const MAX_SAMPLES: u8 = 4;
const MAX_SAMPLE_SIZE: u64 = 16 << 20;
/// A larger cubin is taken to hold a kernel without being opened.
const MAX_STUB_SIZE: u64 = 8 << 10;

/// The code of one source file, or of one device link, for each of its targets.
#[derive(Debug, Default)]
pub(crate) struct Container {
    pub range: Range<u64>,
    pub archs: BTreeSet<Arch>,
    /// The number of its cubins and PTX texts.
    pub images: usize,
    /// False for the stub that nvcc adds when it links, often for a target that nobody asked for.
    pub has_kernels: bool,
    pub has_unknown_entries: bool,
    /// The toolkit that one of its cubins names. It is looked for until one container has told it.
    pub toolkit: Option<Dotted>,
    pub ptx_isa: Option<Dotted>,
}

impl Container {
    pub(super) fn oldest_ptx(&self) -> Option<&Arch> {
        self.archs.iter().find(|arch| matches!(arch, Arch::Ptx(..)))
    }

    fn has_sass(&self) -> bool {
        self.archs.iter().any(|arch| matches!(arch, Arch::Sass(..)))
    }

    /// Adds the images of one entry, and returns their number.
    fn add_images(&mut self, entry: Header) -> usize {
        let Some(images) = entry.images() else {
            self.has_unknown_entries = true;
            return 0;
        };
        for image in &images {
            // The driver does not link LTO IR by itself, so it makes no GPU usable.
            if image.kind() == Some(Kind::LtoIr) {
                continue;
            }
            let Some(arch) = image.arch() else {
                self.has_unknown_entries = true;
                continue;
            };
            if image.kind() == Some(Kind::Ptx) {
                self.ptx_isa = Some(image.version());
            }
            self.archs.insert(arch);
            self.images += 1;
        }
        images.len()
    }
}

/// Every container in the rest of `stream`. They are searched for by their first bytes, because an
/// ELF file says only at its end where its sections are.
pub(crate) fn scan(stream: &mut Stream<impl Read>) -> io::Result<Vec<Container>> {
    let finder = Finder::new(CONTAINER_START);
    let mut scanner = Scanner {
        stream,
        entries: 0,
        samples_left: MAX_SAMPLES,
    };
    let mut containers = Vec::new();
    while scanner.entries <= MAX_ENTRIES {
        let ahead = scanner.stream.peek(SMALLEST_CONTAINER)?;
        if ahead.len() < SMALLEST_CONTAINER {
            break;
        }
        if let Some(offset) = finder.find(ahead) {
            scanner.stream.skip(offset as u64)?;
            containers.extend(scanner.container()?);
        } else {
            // The last few bytes stay, since a container could start among them.
            let searched = ahead.len() - (CONTAINER_START.len() - 1);
            scanner.stream.skip(searched as u64)?;
        }
    }
    Ok(containers)
}

struct Scanner<'s, R> {
    stream: &'s mut Stream<R>,
    /// How many containers and images it has seen.
    entries: usize,
    /// How many more cubins may be opened for the toolkit.
    samples_left: u8,
}

impl<R: Read> Scanner<'_, R> {
    /// Reads the container that the stream is at. None if it only looked like one.
    fn container(&mut self) -> io::Result<Option<Container>> {
        self.entries += 1;
        let start = self.stream.position();
        let size = header::entries_size(self.stream.peek(CONTAINER_HEADER)?);
        self.stream.skip(CONTAINER_HEADER as u64)?;
        if size > self.stream.left() {
            return Ok(None);
        }
        let mut container = Container {
            range: start..self.stream.position() + size,
            ..Container::default()
        };
        let mut left = size;
        while left > 0 {
            match self.entry(left, &mut container)? {
                Some(entry_size) => left -= entry_size,
                None => return Ok(None),
            }
        }
        Ok(Some(container))
    }

    /// Reads the entry that the stream is at, and returns its size. None if that is more than the
    /// `left` bytes of its container, or past a limit.
    fn entry(&mut self, left: u64, container: &mut Container) -> io::Result<Option<u64>> {
        let fixed_part = Header(self.stream.peek(ENTRY_HEADER)?);
        let (header_size, payload_size) = (fixed_part.size(), fixed_part.payload_size());
        let size = payload_size.saturating_add(header_size as u64);
        let has_sound_header = (ENTRY_HEADER..=MAX_ENTRY_HEADER).contains(&header_size);
        if size > left || !has_sound_header || self.entries > MAX_ENTRIES {
            return Ok(None);
        }
        let Some(header) = self
            .stream
            .peek(header_size)?
            .get(..header_size)
            .map(Header)
        else {
            return Ok(None);
        };
        self.entries += container.add_images(header).max(1);
        let (kind, packing) = (header.kind(), header.packing());
        self.stream.skip(header_size as u64)?;

        let is_last = size == left;
        if matches!(kind, Some(Kind::Cubin | Kind::Group)) {
            self.look_inside(payload_size, packing, container)?;
        } else if is_last && !container.has_sass() {
            // PTX is not opened. Beside cubins it is the same source again, and alone it counts as kernels.
            container.has_kernels = true;
        }
        self.stream.skip(payload_size)?;
        Ok(Some(size))
    }

    /// Opens the cubin that the stream is at, if only that can tell a stub or name the toolkit.
    fn look_inside(
        &mut self,
        stored: u64,
        packing: Packing,
        container: &mut Container,
    ) -> io::Result<()> {
        let size = stored.max(packing.unpacked_size());
        if size > MAX_STUB_SIZE {
            container.has_kernels = true;
        }
        let is_sample = self.samples_left > 0 && size <= MAX_SAMPLE_SIZE;
        if container.has_kernels && !is_sample {
            return Ok(());
        }
        let stored = usize::try_from(stored).unwrap_or(0);
        let payload = self.stream.peek(stored)?.get(..stored);
        let image = payload.and_then(|payload| packing.unpack(payload));
        if image.as_deref().is_none_or(cubin::may_have_kernels) {
            container.has_kernels = true;
        }
        if is_sample {
            container.toolkit = image.as_deref().and_then(cubin::toolkit);
            self.samples_left = match container.toolkit {
                Some(_) => 0,
                None => self.samples_left - 1,
            };
        }
        Ok(())
    }
}
