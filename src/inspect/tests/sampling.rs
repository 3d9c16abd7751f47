use super::*;

/// As large as a library that is only sampled.
const SIZE: u64 = 1 << 30;

fn sample_of(start: &[u8]) -> Option<Member> {
    sample_member("demo/_C.so", SIZE, start).unwrap()
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let blocks = (0_u32..).flat_map(|block| Sha256::of(&block.to_le_bytes()).0);
    blocks.take(length).collect()
}

#[test]
fn the_start_of_a_library_gives_what_its_section_table_leads_to() {
    for name in [
        "extension.so",
        "extension-old-abi.so",
        "extension-stable.so",
        "extension.dll",
        "zstd.so",
    ] {
        let bytes = fixture(name);
        let members = [sample_of(&bytes).unwrap(), read(&bytes).unwrap()];
        assert!(members[0].is_sample, "{name}");
        let [of_sample, of_whole] = members.map(|member| contents(&[member]));
        assert_eq!(of_sample, of_whole, "{name}");
    }
}

#[test]
fn a_sample_goes_past_a_link_stub_and_stops_at_the_first_kernels() {
    assert_eq!(
        pieces(&sample_of(&fixture("link-stub.so")).unwrap()),
        "sm80 ptx80"
    );
    let first_of_two = sample_of(&fixture("rocm-compressed.so")).unwrap();
    assert_eq!(pieces(&first_of_two), "gfx110x gfx115x gfx90a gfx942");
}

#[test]
fn tables_that_were_moved_after_linking_are_unknown() {
    let mut bytes = fixture("extension.so");
    // patchelf overwrites the table that it has moved.
    let names = memchr::memmem::find(&bytes, b"\0__gmon_start__").unwrap();
    let end = memchr::memmem::rfind(&bytes, b"GLIBC").unwrap();
    bytes[names..end].fill(b'X');
    let summed = contents(&[sample_of(&bytes).unwrap()]);
    assert_eq!(
        (summed.links_torch, summed.glibc, summed.cxx11abi),
        (None, None, None)
    );
    assert_eq!(summed.gpu_code.concat().iter().join(" "), "sm80 ptx80");
}

/// Counts the bytes that are read.
struct Metered<'a>(&'a [u8], Cell<usize>);

impl ReaderAt for Metered<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let read = self.0.read_at(buffer, offset)?;
        self.1.set(self.1.get() + read);
        Ok(read)
    }
}

#[test]
fn the_search_for_gpu_code_ends_at_a_limit_and_then_proves_nothing() {
    let sampled = |padding| {
        let library = [fixture("cpu.so"), noise(padding)].concat();
        let bytes = zipped(&[("demo/_C.so", &library), METADATA]);
        let reader = Metered(&bytes, Cell::new(0));
        let found = sample(&reader, bytes.len() as u64).unwrap().contents;
        (found.links_torch, found.uses_accel, reader.1.get() >> 20)
    };
    assert_eq!(sampled(2 << 20), (Some(false), Some(false), 2));
    assert_eq!(sampled(6 << 20), (Some(false), None, 4));
}

#[test]
fn a_member_that_does_not_inflate_is_unknown() {
    let mut bytes = zipped(&[("demo/_C.so", &fixture("cpu.so")), METADATA]);
    bytes[100..200].fill(0xff);
    let inspection = sample(&bytes, bytes.len() as u64).unwrap();
    let found = &inspection.contents;
    assert_eq!(
        (found.native, found.links_torch, found.uses_accel),
        (true, None, None)
    );
    assert_eq!(inspection.problems().count(), 1);
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn a_start_of_any_length_gives_the_truth_or_nothing(bytes in any_fixture(), end: Index) {
        let whole = contents(read(&bytes).as_slice());
        let part = contents(sample_of(&bytes[..64 + end.index(bytes.len() - 64)]).as_slice());
        prop_assert_ne!(part.uses_accel, Some(false));
        prop_assert!(part.links_torch.is_none() || part.links_torch == whole.links_torch);
        prop_assert!(part.cxx11abi.is_none() || part.cxx11abi == whole.cxx11abi);
        prop_assert!(part.glibc.is_none() || part.glibc == whole.glibc);
        let all_archs = whole.gpu_code.concat();
        prop_assert!(part.gpu_code.concat().iter().all(|arch| all_archs.contains(arch)));
    }

    #[test]
    fn a_damaged_start_is_still_compiled_code_that_may_need_a_gpu(mut bytes in any_fixture(), damage in damage(), in_tables: bool) {
        let start = if in_tables { 64 } else { start_of_gpu_code(&bytes) };
        for (index, byte) in damage {
            *index.get_mut(&mut bytes[start..start + 2048]) = byte;
        }
        let summed = contents(sample_of(&bytes).as_slice());
        prop_assert!(summed.native);
        prop_assert_ne!(summed.uses_accel, Some(false));
    }
}
