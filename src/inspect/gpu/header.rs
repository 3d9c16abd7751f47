//! The headers in a fatbin. NVIDIA does not publish their layout; this is what nvcc writes.

use std::ops::Range;

use super::cubin::Packing;
use crate::python::Dotted;
use crate::pytorch::{Arch, Suffix};

pub(super) const CONTAINER_HEADER: usize = 16;
/// The part of an entry's header that is always there. A name and options may follow.
pub(super) const ENTRY_HEADER: usize = 64;

/// Where a little-endian number lies in a header.
type Field = Range<usize>;

// In a container's header.
const ENTRIES_SIZE: Field = 8..16;

// In an entry's header.
const KIND: Field = 0..2;
const HEADER_SIZE: Field = 4..8;
const PAYLOAD_SIZE: Field = 8..16;
const PACKED_SIZE: Field = 16..20;
/// The offset of its table: for an image that of its options, and for a group that of its images.
const TABLE_OFFSET: Field = 20..24;
const VERSION_MINOR: Field = 24..26;
const VERSION_MAJOR: Field = 26..28;
const ARCH: Field = 28..32;
const NAME_OFFSET: Field = 32..36;
const NAME_LENGTH: Field = 36..40;
const FLAGS: Field = 40..48;
const UNPACKED_SIZE: Field = 56..64;

// In an image's table. The offset counts from the start of the image's header.
const OPTIONS_OFFSET: Field = 0..4;
const OPTIONS_LENGTH: Field = 4..8;

// In a group's table, which the headers of its images follow.
const IMAGE_COUNT: Field = 0..4;
const GROUP_SIZE: Field = 4..8;

/// The size of either kind of table, and the alignment of the headers in a group.
const TABLE_SIZE: usize = 8;

// In `FLAGS`.
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;

/// Any other number is no GPU architecture, and shows that the layout has changed.
const PLAUSIBLE_ARCHS: Range<u16> = 20..1000;

#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u16)]
pub(super) enum Kind {
    Ptx = 1,
    Cubin = 2,
    LtoIr = 8,
    /// Images that `nvcc --concat` compressed together.
    Group = 0x100,
}

/// The size of all the entries that follow a container's `header`.
pub(super) fn entries_size(header: &[u8]) -> u64 {
    number(header, ENTRIES_SIZE)
}

/// An entry's header. A field that lies past its end reads as 0.
#[derive(Clone, Copy)]
pub(super) struct Header<'a>(pub &'a [u8]);

impl Header<'_> {
    pub(super) fn kind(self) -> Option<Kind> {
        Kind::from_repr(self.short(KIND))
    }

    /// Its own size, with its name and options.
    pub(super) fn size(self) -> usize {
        index(self.0, HEADER_SIZE)
    }

    pub(super) fn payload_size(self) -> u64 {
        number(self.0, PAYLOAD_SIZE)
    }

    /// For PTX, the version of that language.
    pub(super) fn version(self) -> Dotted {
        Dotted::new(&[self.short(VERSION_MAJOR), self.short(VERSION_MINOR)])
    }

    pub(super) fn arch(self) -> Option<Arch> {
        let number = u16::try_from(number(self.0, ARCH)).ok()?;
        if !PLAUSIBLE_ARCHS.contains(&number) {
            return None;
        }
        let suffix = if self.has_flag(SUFFIX_A) {
            Suffix::Specific
        } else if self.has_flag(SUFFIX_F) {
            Suffix::Family
        } else {
            Suffix::None
        };
        match self.kind()? {
            Kind::Cubin => Some(Arch::Sass(number, suffix)),
            Kind::Ptx => Some(Arch::Ptx(number, suffix)),
            Kind::LtoIr | Kind::Group => None,
        }
    }

    pub(super) fn packing(self) -> Packing {
        let packed = index(self.0, PACKED_SIZE);
        let unpacked = index(self.0, UNPACKED_SIZE);
        if self.has_flag(LZ4) {
            Packing::Lz4 { packed, unpacked }
        } else if self.has_flag(ZSTD) {
            Packing::Zstd { packed, unpacked }
        } else {
            Packing::Plain
        }
    }

    /// The headers of the entry's images: its own, or those in its group. None for a damaged group.
    pub(super) fn images(self) -> Option<Vec<Self>> {
        if self.kind() != Some(Kind::Group) {
            return Some(vec![self]);
        }
        let table = self.0.get(index(self.0, TABLE_OFFSET)..)?;
        let mut rest = table.get(TABLE_SIZE..index(table, GROUP_SIZE))?;
        let mut images = Vec::new();
        for _ in 0..number(table, IMAGE_COUNT) {
            let image = Self(rest);
            rest = rest.get(usize::try_from(image.size_in_group()).ok()?..)?;
            images.push(image);
        }
        Some(images)
    }

    /// In a group a header does not state its size. It ends after the last of its parts.
    fn size_in_group(self) -> u64 {
        let mut end = end_of_text(self.0, NAME_OFFSET, NAME_LENGTH).max(ENTRY_HEADER as u64);
        let table_offset = index(self.0, TABLE_OFFSET);
        if table_offset != 0 && table_offset < self.0.len() {
            let table = &self.0[table_offset..];
            end = end.max((table_offset + TABLE_SIZE) as u64);
            end = end.max(end_of_text(table, OPTIONS_OFFSET, OPTIONS_LENGTH));
        }
        end.next_multiple_of(TABLE_SIZE as u64)
    }

    fn has_flag(self, flag: u64) -> bool {
        number(self.0, FLAGS) & flag != 0
    }

    fn short(self, field: Field) -> u16 {
        number(self.0, field).try_into().unwrap_or(0)
    }
}

/// Where a text ends, after the zero that closes it. An offset of 0 means that there is no text.
fn end_of_text(bytes: &[u8], offset: Field, length: Field) -> u64 {
    match number(bytes, offset) {
        0 => 0,
        offset => offset + number(bytes, length) + 1,
    }
}

/// The number in `field`, or 0 if `bytes` end before the field does.
fn number(bytes: &[u8], field: Field) -> u64 {
    let found = bytes.get(field).unwrap_or_default();
    let mut padded = [0; 8];
    padded[..found.len()].copy_from_slice(found);
    u64::from_le_bytes(padded)
}

fn index(bytes: &[u8], field: Field) -> usize {
    number(bytes, field).try_into().unwrap_or(usize::MAX)
}
