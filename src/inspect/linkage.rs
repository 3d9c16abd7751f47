//! What a library's tables say, in the same form for ELF and PE.

use std::ops::Range;

use crate::python::Dotted;
use crate::pytorch::Backend;

/// Names may overlap in their table, so even a small table could hold gigabytes of them.
const MAX_NAMES_MIB: usize = 96;

#[derive(Debug, Default)]
pub(crate) struct Linkage {
    /// The CPU, as its format numbers it.
    pub machine: u16,
    pub needed: Vec<Box<str>>,
    pub torch_imports: Vec<Box<str>>,
    pub torch_exports: Vec<Box<str>>,
    pub glibc: Option<Dotted>,
    pub glibcxx: Option<Dotted>,
    /// It holds GPU code whose targets were not read, such as a cubin outside the usual sections.
    pub other_gpu_code: Option<Backend>,
    /// Where in the file its sections of CUDA code lie.
    pub(super) fatbins: Vec<Range<u64>>,
    pub(super) relocatable_fatbins: Vec<Range<u64>>,
    /// Where its sections of ROCm code lie.
    pub(super) hip_fatbins: Vec<Range<u64>>,
    /// The size of all the names read so far.
    name_bytes: usize,
}

/// Why a library's tables were not understood.
pub(super) struct Unread(pub String);

impl From<object::Error> for Unread {
    fn from(error: object::Error) -> Self {
        Self(error.to_string())
    }
}

impl Linkage {
    pub(super) fn for_machine(machine: u16) -> Self {
        Self {
            machine,
            ..Self::default()
        }
    }

    /// Decodes a name, and counts it against the limit. One that is not UTF-8 reads as empty, since
    /// it is none that we look for.
    pub(super) fn name<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a str, Unread> {
        self.name_bytes += bytes.len() + size_of::<Box<str>>();
        if self.name_bytes > MAX_NAMES_MIB << 20 {
            return Err(Unread(format!(
                "its names are past the limit of {MAX_NAMES_MIB} MiB"
            )));
        }
        Ok(str::from_utf8(bytes).unwrap_or_default())
    }
}
