//! AMD's GPU code, in the bundles of Clang's offload bundler. A table at the start of each names its targets.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use ruzstd::decoding::StreamingDecoder;

use super::container::Container;
use crate::inspect::stream::Stream;
use crate::pytorch::Arch;

pub(super) const PLAIN_START: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_START: &[u8] = b"CCOB";

/// Room for a table of several hundred targets.
const MAX_TABLE: usize = 32 << 10;
/// Enough of a compressed bundle for its headers and one block of zstd, which has up to 128 KiB.
const MAX_COMPRESSED_TABLE: usize = 129 << 10;

/// The processors that each generic target runs on, from LLVM's guide to its AMDGPU back end.
#[rustfmt::skip]
const GENERIC_TARGETS: &[(&str, &[&str])] = &[
    ("gfx9-generic", &["900", "902", "904", "906", "909", "90c"]),
    ("gfx9-4-generic", &["942", "950"]),
    ("gfx10-1-generic", &["101x"]),
    ("gfx10-3-generic", &["103x"]),
    ("gfx11-generic", &["110x", "115x"]),
    ("gfx12-generic", &["120x"]),
];

/// Reads the table of the bundle that the stream is at. None if it only looked like one.
pub(super) fn read(stream: &mut Stream<impl Read>) -> io::Result<Option<Container>> {
    let (start, left) = (stream.position(), stream.left());
    let bundle = if stream.peek(PLAIN_START.len())?.starts_with(PLAIN_START) {
        plain(stream.peek(MAX_TABLE)?)
    } else {
        compressed(stream.peek(MAX_COMPRESSED_TABLE)?)
    };
    stream.skip(COMPRESSED_START.len() as u64)?;
    let Some(Bundle { size, ids }) = bundle.filter(|bundle| bundle.size <= left) else {
        return Ok(None);
    };

    let mut container = Container {
        range: start..start + size,
        is_amd: true,
        has_kernels: true,
        ..Container::default()
    };
    for id in ids.iter().filter(|id| !id.starts_with("host-")) {
        container.images += 1;
        match archs(id) {
            Some(archs) => container.archs.extend(archs),
            None => container.has_unknown_entries = true,
        }
    }
    Ok((container.images > 0).then_some(container))
}

struct Bundle {
    /// As it is stored.
    size: u64,
    /// What each entry is for, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    ids: Vec<String>,
}

/// Takes a little-endian number of `N` bytes from the front of `bytes`.
fn take_number<const N: usize>(bytes: &mut &[u8]) -> Option<u64> {
    let mut padded = [0; 8];
    padded[..N].copy_from_slice(bytes.split_off(..N)?);
    Some(u64::from_le_bytes(padded))
}

fn plain(bytes: &[u8]) -> Option<Bundle> {
    let mut table = bytes[..bytes.len().min(MAX_TABLE)].strip_prefix(PLAIN_START)?;
    let (mut size, mut ids) = (0, Vec::new());
    for _ in 0..take_number::<8>(&mut table)? {
        let offset = take_number::<8>(&mut table)?;
        let length = take_number::<8>(&mut table)?;
        let id_length = take_number::<8>(&mut table)?.try_into().ok()?;
        ids.push(
            str::from_utf8(table.split_off(..id_length)?)
                .ok()?
                .to_owned(),
        );
        size = size.max(offset.checked_add(length)?);
    }
    Some(Bundle { size, ids })
}

fn compressed(bytes: &[u8]) -> Option<Bundle> {
    const ZLIB: u64 = 0;
    const ZSTD: u64 = 1;
    let mut rest = bytes[..bytes.len().min(MAX_COMPRESSED_TABLE)].strip_prefix(COMPRESSED_START)?;
    let (version, method) = (take_number::<2>(&mut rest)?, take_number::<2>(&mut rest)?);
    // The size is followed by the size before compression, and by a hash. Version 1 has no size.
    let (size, other_fields) = match version {
        2 => (take_number::<4>(&mut rest)?, 4 + 8),
        3 => (take_number::<8>(&mut rest)?, 8 + 8),
        _ => return None,
    };
    let packed = rest.get(other_fields..)?;
    let table = match method {
        ZLIB => start_of(ZlibDecoder::new(packed))?,
        ZSTD => start_of(StreamingDecoder::new(&first_zstd_block(packed)?[..]).ok()?)?,
        _ => return None,
    };
    let ids = plain(&table)?.ids;
    Some(Bundle { size, ids })
}

fn start_of(decoder: impl Read) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    decoder
        .take(MAX_TABLE as u64)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}

/// The first block of a zstd frame, as a frame of its own (RFC 8878, 3.1.1). A bundle's window is
/// as large as the bundle, and the decoder gives nothing before it has filled its window.
fn first_zstd_block(frame: &[u8]) -> Option<Vec<u8>> {
    const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
    const HEADER_FOR_128_KIB: &[u8] = &[0, 7 << 3];
    const SINGLE_SEGMENT: u8 = 0x20;
    const LAST_BLOCK: u64 = 1;

    let (&descriptor, rest) = frame.strip_prefix(MAGIC)?.split_first()?;
    let is_single_segment = descriptor & SINGLE_SEGMENT != 0;
    let window_field = usize::from(!is_single_segment);
    let size_field = [usize::from(is_single_segment), 2, 4, 8][usize::from(descriptor >> 6)];
    let mut blocks = rest.get(window_field + size_field..)?;
    let header = take_number::<3>(&mut blocks)?;
    let block = blocks.get(..usize::try_from(header >> 3).ok()?)?;
    let last_header = &(header | LAST_BLOCK).to_le_bytes()[..3];
    Some([MAGIC, HEADER_FOR_128_KIB, last_header, block].concat())
}

/// What an entry is for. None for anything but a processor or a known family, as for SPIR-V.
fn archs(id: &str) -> Option<Vec<Arch>> {
    // Features such as `xnack` follow a colon. They are modes of one processor.
    let target = id[id.find("-gfx")? + 1..].split(':').next()?;
    match GENERIC_TARGETS.iter().find(|(name, _)| *name == target) {
        Some((_, processors)) => Some(
            processors
                .iter()
                .map(|it| Arch::Gfx((*it).into()))
                .collect(),
        ),
        None => Some(vec![target.parse().ok()?]),
    }
}
