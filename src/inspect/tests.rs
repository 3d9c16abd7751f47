use std::cell::Cell;
use std::io::{self, Cursor, Read, Write};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::Index;
use rawzip::ReaderAt;

use super::*;

mod sampling;
mod torch;

const MAGIC: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";

fn fixture(name: &str) -> Vec<u8> {
    fs_err::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/binaries")
            .join(name),
    )
    .unwrap()
}

fn read(bytes: &[u8]) -> Option<Member> {
    read_member("demo/_C.so", bytes.len() as u64, || Ok(bytes)).unwrap()
}

fn pieces(member: &Member) -> String {
    member
        .gpu
        .pieces
        .iter()
        .map(|piece| piece.iter().join(" "))
        .join(" | ")
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in members {
        archive
            .start_file(
                *path,
                zip::write::SimpleFileOptions::default().large_file(true),
            )
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const METADATA: (&str, &[u8]) = ("demo-1.dist-info/METADATA", b"Name: demo\nVersion: 1\n");

#[test]
fn every_packing_gives_the_targets_that_nvcc_was_asked_for() {
    for name in ["plain.so", "lz4.so", "zstd.so", "concatenated.so"] {
        let member = read(&fixture(name)).unwrap();
        assert_eq!(
            pieces(&member),
            "sm80 sm90a sm100f sm120 ptx90a ptx120",
            "{name}"
        );
        assert_eq!(
            (member.gpu.images, member.gpu.toolkit, member.problem),
            (6, "13.5".parse().ok(), None),
            "{name}"
        );
    }
}

#[test]
fn relocatable_ptx_counts_for_the_linked_code_and_lto_ir_for_nothing() {
    let member = read(&fixture("relocatable.so")).unwrap();
    assert_eq!(
        (
            &*pieces(&member),
            member.gpu.images,
            member.gpu.is_relocatable
        ),
        ("sm80 ptx80", 3, true)
    );
    assert_eq!(pieces(&read(&fixture("lto.so")).unwrap()), "sm80");
}

#[test]
fn a_link_stub_is_listed_and_makes_no_gpu_usable() {
    let member = read(&fixture("link-stub.so")).unwrap();
    assert_eq!(member.gpu.archs.iter().join(" "), "sm75 sm80 ptx80");
    assert_eq!(pieces(&member), "sm80 ptx80");
}

#[test]
fn gpu_code_in_an_unknown_layout_is_unknown_and_not_absent() {
    // The container's version, the first entry's kind, and its size.
    for offset in [4, 16, 25] {
        let mut bytes = fixture("plain.so");
        let start = memchr::memmem::find(&bytes, MAGIC).unwrap();
        bytes[start + offset] ^= 0x40;
        let member = read(&bytes).unwrap();
        assert!(member.problem.is_some(), "{offset}");
        let summed = contents(&[member, read(&fixture("extension.so")).unwrap()]);
        assert_eq!((summed.gpu_code.len(), summed.uses_accel), (0, Some(true)));
    }
}

#[test]
fn amds_bundles_give_their_targets_piece_by_piece() {
    for name in ["rocm-plain.so", "rocm-compressed.so"] {
        let member = read(&fixture(name)).unwrap();
        assert_eq!(
            pieces(&member),
            "gfx110x gfx115x gfx90a gfx942 | gfx942",
            "{name}"
        );
        assert_eq!(
            (member.gpu.images, member.unread_gpu_code()),
            (4, None),
            "{name}"
        );
    }
}

#[test]
fn a_bundle_that_zlib_compressed_is_read_too() {
    let mut bytes = fixture("rocm-plain.so");
    let start = memchr::memmem::find(&bytes, b"__CLANG").unwrap();
    let length = 1 + memchr::memmem::find(&bytes[start + 1..], b"__CLANG").unwrap();
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&bytes[start..start + length]).unwrap();
    // It claims the room of the plain bundle, so that the library's layout stays.
    let size = u32::try_from(length).unwrap().to_le_bytes();
    let mut bundle = [
        b"CCOB\x02\0\0\0",
        &size[..],
        &size,
        &[0; 8],
        &packer.finish().unwrap(),
    ]
    .concat();
    bundle.resize(length, 0);
    bytes[start..start + length].copy_from_slice(&bundle);
    assert_eq!(
        pieces(&read(&bytes).unwrap()),
        "gfx110x gfx115x gfx90a gfx942 | gfx942"
    );
}

#[test]
fn one_bundle_for_an_unknown_target_makes_amds_targets_unknown_and_leaves_nvidias() {
    let mut bytes = fixture("rocm-plain.so");
    let target = memchr::memmem::rfind(&bytes, b"gfx942").unwrap();
    bytes[target..target + 6].copy_from_slice(b"spirv_");
    let members = [
        &bytes,
        &fixture("rocm-compressed.so"),
        &fixture("extension.so"),
    ];
    let summed = contents(&members.map(|bytes| read(bytes).unwrap()));
    assert_eq!(summed.gpu_code.concat().iter().join(" "), "sm80 ptx80");
}

#[test]
fn tables_in_an_unusual_place_cost_one_more_pass() {
    let mut bytes = fixture("extension.so");
    let field = |bytes: &[u8], at: usize| usize::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    // Moves the first string table, `.dynstr`, past everything that the first pass keeps.
    let header = (field(&bytes, 0x28)..)
        .step_by(64)
        .find(|header| bytes[header + 4] == 3)
        .unwrap();
    let strings = bytes[field(&bytes, header + 24)..][..field(&bytes, header + 32)].to_vec();
    bytes.resize(1 << 20, 0);
    bytes[header + 24..][..8].copy_from_slice(&(1_u64 << 20).to_le_bytes());
    bytes.extend(strings);
    let passes = Cell::new(0);
    let open = || {
        passes.set(passes.get() + 1);
        Ok(&bytes[..])
    };
    let member = read_member("_C.so", bytes.len() as u64, open)
        .unwrap()
        .unwrap();
    assert_eq!((member.torch_imports().count(), passes.get()), (2, 2));
}

#[test]
fn only_compiled_code_is_a_member() {
    for bytes in [
        &b""[..],
        b"MZ is where this text starts",
        b"\xca\xfe\xba\xbe\0\0\0\x34",
        b"INPUT(libc.so)",
    ] {
        assert!(read(bytes).is_none());
    }
    let summed = contents(&[read(b"\xcf\xfa\xed\xfe\x0c\0\0\x01").unwrap()]);
    assert_eq!(
        (summed.native, summed.links_torch, summed.uses_accel),
        (true, None, None)
    );
}

/// Counts its reads, and fails from the `failing`th on.
struct Flaky<'a> {
    bytes: &'a [u8],
    reads: Cell<usize>,
    failing: usize,
}

impl ReaderAt for Flaky<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if self.reads.replace(self.reads.get() + 1) >= self.failing {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.bytes.read_at(buffer, offset)
    }
}

#[test]
fn metadata_takes_few_reads_and_a_failed_one_does_not_blame_the_wheel() {
    let names = (0..2000)
        .map(|number| format!("demo/module_{number}.py"))
        .collect_vec();
    let bytes = zipped(
        &names
            .iter()
            .map(|name| (name.as_str(), &b""[..]))
            .chain([METADATA])
            .collect_vec(),
    );
    let attempt = |failing| {
        let reader = Flaky {
            bytes: &bytes,
            reads: Cell::new(0),
            failing,
        };
        (metadata(&reader, bytes.len() as u64), reader.reads.get())
    };
    let (file, reads) = attempt(usize::MAX);
    assert_eq!(file.unwrap().bytes, METADATA.1);
    assert!(reads <= 6, "{reads}");
    for failing in 0..reads {
        assert!(matches!(attempt(failing).0, Err(Error::Io(_))), "{failing}");
    }
}

/// Gives a few bytes at a time.
struct Dribble<'a>(&'a [u8], usize);

impl Read for Dribble<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn any_fixture() -> impl Strategy<Value = Vec<u8>> {
    let names = &[
        "plain.so",
        "lz4.so",
        "zstd.so",
        "concatenated.so",
        "relocatable.so",
        "extension.so",
        "extension.dll",
        "rocm-plain.so",
        "rocm-compressed.so",
    ];
    proptest::sample::select(names).prop_map(fixture)
}

fn start_of_gpu_code(bytes: &[u8]) -> usize {
    let starts = [MAGIC, b"__CLANG_OFFLOAD", b"CCOB"];
    starts
        .iter()
        .filter_map(|start| memchr::memmem::find(bytes, start))
        .min()
        .unwrap()
}

fn damage() -> impl Strategy<Value = Vec<(Index, u8)>> {
    proptest::collection::vec(
        (
            any::<Index>(),
            prop_oneof![Just(0), Just(0xff), any::<u8>()],
        ),
        1..12,
    )
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn the_size_of_reads_changes_nothing(bytes in any_fixture(), step in 1..300_usize) {
        let dribbled = read_member("demo/_C.so", bytes.len() as u64, || Ok(Dribble(&bytes, step))).unwrap();
        prop_assert_eq!(format!("{dribbled:?}"), format!("{:?}", read(&bytes)));
    }

    #[test]
    fn a_damaged_library_is_still_compiled_code(mut bytes in any_fixture(), damage in damage(), part in 0..3) {
        let start = [64, start_of_gpu_code(&bytes), bytes.len() - 2048][usize::try_from(part).unwrap()];
        for (index, byte) in damage {
            *index.get_mut(&mut bytes[start..start + 1024]) = byte;
        }
        prop_assert!(contents(read(&bytes).as_slice()).native);
    }

    #[test]
    fn a_library_that_is_cut_short_never_seems_to_need_no_gpu(bytes in any_fixture(), end: Index) {
        let member = read(&bytes[..64 + end.index(bytes.len() - 64)]);
        prop_assert_ne!(contents(member.as_slice()).uses_accel, Some(false));
    }

    #[test]
    fn a_damaged_archive_is_corrupt_or_gives_the_same_facts(library in any_fixture(), damage in damage()) {
        let mut bytes = zipped(&[("demo/_C.so", &library), METADATA]);
        for (index, byte) in damage.into_iter().take(2) {
            *index.get_mut(&mut bytes) = byte;
        }
        let size = bytes.len() as u64;
        match Archive::with(&bytes, size, |archive| super::read::members(archive, size, |_| true)) {
            Ok(members) => prop_assert_eq!(contents(&members), contents(read(&library).as_slice())),
            Err(error) => prop_assert!(matches!(error, Error::Corrupt(_))),
        }
    }
}
