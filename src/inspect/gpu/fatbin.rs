//! NVIDIA's containers of GPU code. Their headers name each target, so few images are unpacked.
//!
//! The layout is not published, so a container counts only if its entries fill it exactly.

use std::io::{self, Read};

use super::container::Container;
use super::cubin::{self, Packing};
use super::header::{self, CONTAINER_HEADER, ENTRY_HEADER, Header, Kind};
use crate::inspect::stream::Stream;

const MAX_ENTRY_HEADER: usize = 1 << 20;
pub(super) const MAX_ENTRIES: usize = 500_000;
/// How many cubins of a library are opened to learn its toolkit, and how large they may be.
pub(super) const MAX_OPENED: u8 = 4;
const MAX_OPENED_SIZE: u64 = 16 << 20;
/// A larger cubin is taken to hold a kernel without being opened.
const MAX_STUB_SIZE: u64 = 8 << 10;

impl Container {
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

pub(super) struct Scanner<'s, R> {
    pub stream: &'s mut Stream<R>,
    /// How many containers and images of this library were seen.
    pub entries: &'s mut usize,
    /// How many more of its cubins may be opened for the toolkit.
    pub left_to_open: &'s mut u8,
}

impl<R: Read> Scanner<'_, R> {
    /// Reads the container that the stream is at, up to its last payload. None if it only looked like one.
    pub(super) fn container(&mut self) -> io::Result<Option<Container>> {
        *self.entries += 1;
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
        if size > left || !has_sound_header || *self.entries > MAX_ENTRIES {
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
        *self.entries += container.add_images(header).max(1);
        let (kind, packing) = (header.kind(), header.packing());
        self.stream.skip(header_size as u64)?;

        let is_last = size == left;
        if matches!(kind, Some(Kind::Cubin | Kind::Group)) {
            self.look_inside(payload_size, packing, container)?;
        } else if is_last && !container.has_sass() {
            // PTX is not opened. Beside cubins it is the same source again, and alone it counts as kernels.
            container.has_kernels = true;
        }
        // A sample has no need of the last payload, which can be megabytes.
        if !is_last {
            self.stream.skip(payload_size)?;
        }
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
        let may_name_toolkit = *self.left_to_open > 0 && size <= MAX_OPENED_SIZE;
        if container.has_kernels && !may_name_toolkit {
            return Ok(());
        }
        let stored = usize::try_from(stored).unwrap_or(0);
        let payload = self.stream.peek(stored)?.get(..stored);
        let image = payload.and_then(|payload| packing.unpack(payload));
        if image.as_deref().is_none_or(cubin::may_have_kernels) {
            container.has_kernels = true;
        }
        if may_name_toolkit {
            container.toolkit = image.as_deref().and_then(cubin::toolkit);
            *self.left_to_open = match container.toolkit {
                Some(_) => 0,
                None => *self.left_to_open - 1,
            };
        }
        Ok(())
    }
}
