//! The unit in which compilers store GPU code: NVIDIA's fatbin container, or AMD's bundle.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::python::Dotted;
use crate::pytorch::Arch;

/// The code of one source file, or of one device link, for each of its targets.
#[derive(Debug, Default)]
pub(crate) struct Container {
    pub range: Range<u64>,
    pub is_amd: bool,
    pub archs: BTreeSet<Arch>,
    /// The number of its cubins and PTX texts, or of AMD's code objects.
    pub images: usize,
    /// False for the stub that nvcc adds when it links, often for a target that nobody asked for.
    pub has_kernels: bool,
    pub has_unknown_entries: bool,
    /// The toolkit that one of its cubins names. It is looked for until one container has told it.
    pub toolkit: Option<Dotted>,
    pub ptx_isa: Option<Dotted>,
}

impl Container {
    pub(super) fn oldest_ptx(&self) -> Option<&Arch> {
        self.archs.iter().find(|arch| matches!(arch, Arch::Ptx(..)))
    }

    pub(super) fn has_sass(&self) -> bool {
        self.archs.iter().any(|arch| matches!(arch, Arch::Sass(..)))
    }
}
