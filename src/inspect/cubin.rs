//! What only the GPU code itself tells: the toolkit that compiled it, and whether it is empty.

use std::borrow::Cow;
use std::io::Read;

use memchr::memmem;

use crate::python::Dotted;

/// How an image is stored in its container.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    Plain,
    Lz4 { packed: usize, unpacked: usize },
    Zstd { packed: usize, unpacked: usize },
}

impl Packing {
    /// What `unpack` allocates.
    pub(crate) fn unpacked_size(self) -> u64 {
        match self {
            Self::Plain => 0,
            Self::Lz4 { unpacked, .. } | Self::Zstd { unpacked, .. } => unpacked as u64,
        }
    }

    pub(crate) fn unpack(self, payload: &[u8]) -> Option<Cow<'_, [u8]>> {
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

/// Each function of a cubin has a section `.text.<name>`.
pub(crate) fn may_have_kernels(image: &[u8]) -> bool {
    !image.starts_with(b"\x7fELF") || memmem::find(image, b".text.").is_some()
}

pub(crate) fn toolkit(image: &[u8]) -> Option<Dotted> {
    let ident_and_version = image.strip_prefix(b"\x7fELF")?.first_chunk::<20>()?;
    // With ABI version 7, `e_version` is 128 for CUDA 12.8.
    let version = if let [_, _, _, _, 7, .., version, 0, 0, 0] = *ident_and_version {
        Dotted::new(&[u16::from(version / 10), u16::from(version % 10)])
    } else {
        // Later ones have a note with "Cuda compilation tools, release 13.0, V13.0.88".
        let lead = b"tools, release ";
        let rest = &image[memmem::find(image, lead)? + lead.len()..];
        str::from_utf8(rest.split(|byte| *byte == b',').next()?)
            .ok()?
            .parse()
            .ok()?
    };
    Some(version).filter(|version| (8..30).contains(&version.major()))
}

/// The toolkit that emits a version of PTX, from the release history in NVIDIA's PTX manual.
pub(crate) fn toolkit_of_ptx(isa: Dotted) -> Option<Dotted> {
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
