//! What only the GPU code itself tells: the toolkit that compiled it, and whether it is empty.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use memchr::memmem;

use crate::python::Dotted;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// A toolkit with any other major was misread.
const PLAUSIBLE_MAJORS: Range<u16> = 8..30;

/// How an image is stored in its container.
#[derive(Clone, Copy)]
pub(super) enum Packing {
    Plain,
    Lz4 { packed: usize, unpacked: usize },
    Zstd { packed: usize, unpacked: usize },
}

impl Packing {
    /// What `unpack` allocates.
    pub(super) fn unpacked_size(self) -> u64 {
        match self {
            Self::Plain => 0,
            Self::Lz4 { unpacked, .. } | Self::Zstd { unpacked, .. } => unpacked as u64,
        }
    }

    pub(super) fn unpack(self, payload: &[u8]) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Plain => Some(payload.into()),
            Self::Lz4 { packed, unpacked } => {
                lz4_flex::decompress(payload.get(..packed)?, unpacked)
                    .ok()
                    .map(Cow::from)
            }
            Self::Zstd { packed, unpacked } => {
                let decoder =
                    ruzstd::decoding::StreamingDecoder::new(payload.get(..packed)?).ok()?;
                let mut image = Vec::with_capacity(unpacked);
                decoder.take(unpacked as u64).read_to_end(&mut image).ok()?;
                Some(image.into())
            }
        }
    }
}

/// False only for a cubin with no function. Each function has a section `.text.<name>`.
pub(super) fn may_have_kernels(image: &[u8]) -> bool {
    !image.starts_with(ELF_MAGIC) || memmem::find(image, b".text.").is_some()
}

/// The toolkit that a cubin names.
pub(super) fn toolkit(image: &[u8]) -> Option<Dotted> {
    if !image.starts_with(ELF_MAGIC) {
        return None;
    }
    let toolkit = toolkit_in_header(image).or_else(|| toolkit_in_note(image))?;
    PLAUSIBLE_MAJORS
        .contains(&toolkit.major())
        .then_some(toolkit)
}

/// In version 7 of NVIDIA's ABI, the ELF header's `e_version` is the toolkit: 128 for CUDA 12.8.
fn toolkit_in_header(image: &[u8]) -> Option<Dotted> {
    const ABI_VERSION: usize = 8;
    const E_VERSION: Range<usize> = 20..24;
    match (image.get(ABI_VERSION)?, image.get(E_VERSION)?) {
        (7, &[version, 0, 0, 0]) => Some(Dotted::new(&[version / 10, version % 10].map(u16::from))),
        _ => None,
    }
}

/// Later cubins have a note such as "Cuda compilation tools, release 13.0, V13.0.88".
fn toolkit_in_note(image: &[u8]) -> Option<Dotted> {
    const BEFORE_VERSION: &[u8] = b"tools, release ";
    let start = memmem::find(image, BEFORE_VERSION)? + BEFORE_VERSION.len();
    let version = image[start..].split(|byte| *byte == b',').next()?;
    str::from_utf8(version).ok()?.parse().ok()
}

/// The toolkit that emits a version of PTX, from the release history in NVIDIA's PTX manual.
pub(super) fn toolkit_of_ptx(isa: Dotted) -> Option<Dotted> {
    match *isa.parts() {
        [7, minor @ 0..=8] => Some(Dotted::new(&[11, minor])),
        [8, minor @ 0..=4] => Some(Dotted::new(&[12, minor])),
        [8, minor @ 7..=8] => Some(Dotted::new(&[12, minor + 1])),
        // 12.5 and 12.6 both emit 8.5.
        [8, _] => Some(Dotted::new(&[12])),
        [9, minor @ 0..=9] => Some(Dotted::new(&[13, minor])),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuda_12_names_itself_in_a_cubins_header_and_roughly_in_ptx() {
        assert_eq!(
            toolkit(b"\x7fELF\x02\x01\x01\x33\x07\0\0\0\0\0\0\0\x02\0\xbe\0\x80\0\0\0"),
            "12.8".parse().ok()
        );
        for (isa, toolkit) in [
            ("7.8", "11.8"),
            ("8.4", "12.4"),
            ("8.5", "12"),
            ("8.7", "12.8"),
            ("9.2", "13.2"),
            ("10.0", ""),
        ] {
            assert_eq!(
                toolkit_of_ptx(isa.parse().unwrap()),
                toolkit.parse().ok(),
                "{isa}"
            );
        }
    }
}
