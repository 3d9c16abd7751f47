//! Libraries with the traces that a torch leaves in what is built against it.

use std::fmt::Write;

use super::REPOSITORY;
use super::wheel::shared_library;

/// Ten lines on which torch 2.9 has assertions. The first is no other minor's.
pub(crate) const LINES_OF_2_9: [(&str, u32); 10] = [
    ("c10/core/TensorImpl.h", 1332),
    ("c10/core/Device.h", 177),
    ("c10/core/Device.h", 181),
    ("c10/util/ArrayRef.h", 61),
    ("c10/util/intrusive_ptr.h", 118),
    ("c10/util/intrusive_ptr.h", 133),
    ("c10/util/intrusive_ptr.h", 274),
    ("c10/util/intrusive_ptr.h", 319),
    ("c10/util/intrusive_ptr.h", 483),
    ("c10/util/typeid.h", 468),
];

/// Every torch 2 exports it.
pub(crate) const COMMON_SYMBOL: &str = "_ZN3c1019UndefinedTensorImpl10_singletonE";

/// An extension for CUDA 12 that has assertions on `lines`, and imports one symbol from torch.
pub(crate) fn extension(lines: &[(&str, u32)], import: &str) -> Vec<u8> {
    shared_library(&source(lines, import), &["libc10.so", "libcudart.so.12"])
}

/// The same for torch 2.9, with the first container of GPU code in the library `fixture`.
pub(crate) fn extension_with_gpu_code(fixture: &str) -> Vec<u8> {
    let path = format!("{REPOSITORY}/tests/fixtures/binaries/{fixture}");
    let bytes = fs_err::read(&path).unwrap();
    let start = memchr::memmem::find(&bytes, b"\x50\xed\x55\xba\x01\x00").unwrap();
    let size = 16 + u64::from_le_bytes(*bytes[start + 8..].first_chunk().unwrap());
    let section = format!(r#".section .nv_fatbin,\"a\"\n.incbin \"{path}\",{start},{size}\n.text"#);
    let source = format!(
        "{}asm(\"{section}\");",
        source(&LINES_OF_2_9, COMMON_SYMBOL)
    );
    shared_library(&source, &["libc10.so", "libcudart.so.12"])
}

fn source(lines: &[(&str, u32)], import: &str) -> String {
    let mut source = format!("extern int {import}; int run(void) {{ return {import}; }}\n");
    for (number, (header, line)) in lines.iter().enumerate() {
        let text = format!(
            r#"x INTERNAL ASSERT FAILED at \"/env/torch/include/{header}\":{line}, please"#
        );
        writeln!(source, "const char text{number}[] = \"{text}\";").unwrap();
    }
    source
}
