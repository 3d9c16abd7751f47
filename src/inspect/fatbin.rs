//! NVIDIA's containers of GPU code. Their headers name each target, so no code is decompressed.
//!
//! NVIDIA does not publish the layout. A container counts only if its entries fill it exactly.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

use memchr::memmem::Finder;

use super::cubin::{self, Packing};
use super::stream::Stream;
use crate::python::Dotted;
use crate::pytorch::{Arch, Suffix};

/// The magic number, version 1, and a header of 16 bytes.
const START: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";
const CONTAINER_HEADER: usize = 16;
const ENTRY_HEADER: usize = 64;

const PTX: u64 = 1;
const CUBIN: u64 = 2;
const LTO_IR: u64 = 8;
const GROUP: u64 = 0x100;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;

const MAX_ENTRY_HEADER: usize = 1 << 20;
const MAX_ENTRIES: usize = 500_000;
/// The largest cubin that is opened to learn the toolkit.
const MAX_SAMPLE: u64 = 16 << 20;
/// A larger cubin is taken to hold a kernel without being opened.
const MAX_EMPTY: u64 = 8 << 10;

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
    /// What its first cubin says, if no earlier container told.
    pub toolkit: Option<Dotted>,
    pub ptx_isa: Option<Dotted>,
}

/// Every container in the rest of `stream`. An ELF file's section table comes last, so they are searched for.
pub(crate) fn scan(stream: &mut Stream<impl Read>) -> io::Result<Vec<Container>> {
    let finder = Finder::new(START);
    let mut scanner = Scanner {
        entries: 0,
        samples_left: 4,
    };
    let mut containers = Vec::new();
    loop {
        let ahead = stream.peek(CONTAINER_HEADER + ENTRY_HEADER)?;
        let length = ahead.len();
        if length < CONTAINER_HEADER + ENTRY_HEADER || scanner.entries > MAX_ENTRIES {
            return Ok(containers);
        }
        if let Some(offset) = finder.find(ahead) {
            stream.skip(offset as u64)?;
            containers.extend(scanner.container(stream)?);
        } else {
            stream.skip((length + 1 - START.len()) as u64)?;
        }
    }
}

struct Scanner {
    entries: usize,
    /// How many more cubins may be opened for the toolkit.
    samples_left: u8,
}

impl Scanner {
    fn container(&mut self, stream: &mut Stream<impl Read>) -> io::Result<Option<Container>> {
        self.entries += 1;
        let start = stream.position();
        let mut left = number(stream.peek(CONTAINER_HEADER)?, 8..16);
        stream.skip(CONTAINER_HEADER as u64)?;
        if left > stream.left() {
            return Ok(None);
        }
        let mut container = Container {
            range: start..stream.position() + left,
            ..Container::default()
        };
        while left > 0 {
            let fixed = Header(stream.peek(ENTRY_HEADER)?);
            let (header_size, stored) = (fixed.index(4..8), fixed.field(8..16));
            let is_sound = (ENTRY_HEADER..=MAX_ENTRY_HEADER).contains(&header_size)
                && self.entries <= MAX_ENTRIES;
            let Some(rest) = left
                .checked_sub(stored.saturating_add(header_size as u64))
                .filter(|_| is_sound)
            else {
                return Ok(None);
            };
            let Some(header) = stream.peek(header_size)?.get(..header_size).map(Header) else {
                return Ok(None);
            };
            self.entries += container.list(header).max(1);
            let (kind, packing) = (header.kind(), header.packing());
            stream.skip(header_size as u64)?;
            match kind {
                CUBIN | GROUP => self.look_inside(stream, stored, packing, &mut container)?,
                // PTX beside cubins is the same source again.
                _ => container.has_kernels |= rest == 0 && !container.archs.iter().any(is_sass),
            }
            stream.skip(stored)?;
            left = rest;
        }
        Ok(Some(container))
    }

    fn look_inside(
        &mut self,
        stream: &mut Stream<impl Read>,
        stored: u64,
        packing: Packing,
        container: &mut Container,
    ) -> io::Result<()> {
        let size = stored.max(packing.unpacked_size());
        container.has_kernels |= size > MAX_EMPTY;
        let is_sample = self.samples_left > 0 && size <= MAX_SAMPLE;
        if container.has_kernels && !is_sample {
            return Ok(());
        }
        let stored = usize::try_from(stored).unwrap_or(0);
        let image = stream
            .peek(stored)?
            .get(..stored)
            .and_then(|payload| packing.unpack(payload));
        container.has_kernels |= image.as_deref().is_none_or(cubin::may_have_kernels);
        if is_sample {
            container.toolkit = image.as_deref().and_then(cubin::toolkit);
            self.samples_left = if container.toolkit.is_some() {
                0
            } else {
                self.samples_left - 1
            };
        }
        Ok(())
    }
}

pub(crate) fn is_sass(arch: &Arch) -> bool {
    matches!(arch, Arch::Sass(..))
}

impl Container {
    /// Adds the images of one entry, and returns their number.
    fn list(&mut self, header: Header) -> usize {
        let images = if header.kind() == GROUP {
            header.grouped()
        } else {
            Some(vec![header])
        };
        self.has_unknown_entries |= images.is_none();
        let images = images.unwrap_or_default();
        // The driver does not link LTO IR by itself, so it makes no GPU usable.
        for image in images.iter().filter(|image| image.kind() != LTO_IR) {
            let Some(arch) = image.arch() else {
                self.has_unknown_entries = true;
                continue;
            };
            if image.kind() == PTX {
                self.ptx_isa = Some(Dotted::new(&[image.short(26), image.short(24)]));
            }
            self.archs.insert(arch);
            self.images += 1;
        }
        images.len()
    }
}

/// An entry's header. A field that lies past its end reads as 0.
#[derive(Clone, Copy)]
struct Header<'a>(&'a [u8]);

impl Header<'_> {
    fn field(self, range: Range<usize>) -> u64 {
        number(self.0, range)
    }

    fn index(self, range: Range<usize>) -> usize {
        self.field(range).try_into().unwrap_or(usize::MAX)
    }

    fn short(self, offset: usize) -> u16 {
        self.field(offset..offset + 2).try_into().unwrap_or(0)
    }

    fn kind(self) -> u64 {
        self.field(0..2)
    }

    fn has(self, flag: u64) -> bool {
        self.field(40..48) & flag != 0
    }

    fn arch(self) -> Option<Arch> {
        let number = u16::try_from(self.field(28..32))
            .ok()
            .filter(|number| (20..1000).contains(number))?;
        let suffix = match (self.has(SUFFIX_A), self.has(SUFFIX_F)) {
            (true, _) => Suffix::Specific,
            (_, true) => Suffix::Family,
            _ => Suffix::None,
        };
        match self.kind() {
            CUBIN => Some(Arch::Sass(number, suffix)),
            PTX => Some(Arch::Ptx(number, suffix)),
            _ => None,
        }
    }

    fn packing(self) -> Packing {
        let (packed, unpacked) = (self.index(16..20), self.index(56..64));
        match (self.has(LZ4), self.has(ZSTD)) {
            (true, _) => Packing::Lz4 { packed, unpacked },
            (_, true) => Packing::Zstd { packed, unpacked },
            _ => Packing::Plain,
        }
    }

    /// The headers of the images that `nvcc --concat` compressed together.
    fn grouped(self) -> Option<Vec<Self>> {
        let table = Self(self.0.get(self.index(20..24)..)?);
        let mut rest = table.0.get(8..table.index(4..8))?;
        let mut images = Vec::new();
        for _ in 0..table.field(0..4) {
            let image = Self(rest);
            // Its length is not stored: it ends after its name or its options, whichever is later.
            let end = |offset: u64, length: u64| if offset == 0 { 0 } else { offset + length + 1 };
            let options = Self(
                rest.get(image.index(20..24)..)
                    .filter(|_| image.field(20..24) != 0)
                    .unwrap_or(&[]),
            );
            let length = end(image.field(32..36), image.field(36..40))
                .max(end(options.field(0..4), options.field(4..8)))
                .max(if options.0.is_empty() {
                    0
                } else {
                    image.field(20..24) + 8
                })
                .max(ENTRY_HEADER as u64);
            rest = rest.get(usize::try_from(length.next_multiple_of(8)).ok()?..)?;
            images.push(image);
        }
        Some(images)
    }
}

/// The little-endian number in `range`, or 0 if `bytes` end before it.
fn number(bytes: &[u8], range: Range<usize>) -> u64 {
    bytes
        .get(range)
        .unwrap_or_default()
        .iter()
        .rev()
        .fold(0, |number, byte| number << 8 | u64::from(*byte))
}
