//! One compiled file of a wheel, and what follows from its tables.

use std::collections::BTreeSet;

use super::gpu::GpuCode;
use super::linkage::Linkage;
use super::names;
use super::torch::Assertion;
use crate::python::Dotted;
use crate::pytorch::{Accel, Backend};

/// How the mangled names of the constructors of `c10::Error` start.
const ERROR_CONSTRUCTOR: &str = "_ZN3c105ErrorC";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Format {
    Elf,
    Pe,
    MachO,
    Wasm,
    /// A sample found it named as a library, and could not read it.
    Unknown,
}

impl Format {
    pub(super) fn has_readable_tables(self) -> bool {
        matches!(self, Self::Elf | Self::Pe)
    }

    /// By the first bytes, since libraries have names such as `libnvjpeg.8dd2b5e6.so.12`.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        const DOS_HEADER: usize = 64;
        const OLDEST_JAVA_VERSION: u8 = 45;
        match head {
            [0x7f, b'E', b'L', b'F', ..] => Some(Self::Elf),
            // Text can begin with "MZ" too, but holds no zero byte.
            [b'M', b'Z', ..] if head.iter().take(DOS_HEADER).any(|byte| *byte == 0) => {
                Some(Self::Pe)
            }
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => Some(Self::MachO),
            // A universal binary counts its CPUs here. A Java class starts alike, and has its version here.
            [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, count, ..] if *count < OLDEST_JAVA_VERSION => {
                Some(Self::MachO)
            }
            [0, b'a', b's', b'm', ..] => Some(Self::Wasm),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Member {
    /// Its path in the wheel.
    pub path: String,
    pub size: u64,
    pub format: Format,
    /// None when its format is not one that we read, it is damaged, or a sample did not reach its tables.
    pub linkage: Option<Linkage>,
    pub gpu: GpuCode,
    pub assertions: BTreeSet<Assertion>,
    /// Only its start was read, so it may have more GPU code, for other targets.
    pub is_sample: bool,
    /// What could not be understood of an ELF or PE file.
    pub problem: Option<String>,
}

impl Member {
    /// One of which nothing more is known yet.
    pub(super) fn unread(path: &str, size: u64, format: Format) -> Self {
        Self {
            path: path.to_owned(),
            size,
            format,
            linkage: None,
            gpu: GpuCode::default(),
            assertions: BTreeSet::new(),
            is_sample: false,
            problem: None,
        }
    }

    pub(crate) fn file_name(&self) -> &str {
        names::file_name(&self.path)
    }

    pub(crate) fn is_vendored(&self) -> bool {
        names::is_vendored(&self.path)
    }

    pub(crate) fn needed(&self) -> impl Iterator<Item = &str> {
        self.names(|linkage| &linkage.needed)
    }

    pub(crate) fn torch_imports(&self) -> impl Iterator<Item = &str> {
        self.names(|linkage| &linkage.torch_imports)
    }

    pub(crate) fn torch_exports(&self) -> impl Iterator<Item = &str> {
        self.names(|linkage| &linkage.torch_exports)
    }

    /// One of the lists in its tables. It is empty if those were not read.
    fn names(&self, list: fn(&Linkage) -> &[Box<str>]) -> impl Iterator<Item = &str> {
        self.linkage.iter().flat_map(list).map(AsRef::as_ref)
    }

    /// The C++ ABI of the torch that it links to, or is part of. Only torch's symbols count, since a
    /// library can use both ABIs with libstdc++.
    pub(crate) fn cxx11abi(&self) -> Option<bool> {
        let mut symbols: Vec<_> = self.torch_imports().collect();
        // libc10 imports nothing of torch, so its exports must tell. A build with the old ABI exports
        // some names of the new one too, but no such constructor of `c10::Error`.
        if names::is_torch_library(self.file_name()) {
            let exports = self.torch_exports();
            symbols.extend(exports.filter(|symbol| symbol.starts_with(ERROR_CONSTRUCTOR)));
        }
        // One symbol of the new ABI outweighs any number of the old.
        symbols.into_iter().filter_map(names::cxx11abi).max()
    }

    /// The major of its CUDA runtime. If it has GPU code and needs no runtime library, then the
    /// runtime of its toolkit is linked into it.
    pub(crate) fn cuda_runtime(&self) -> Option<u16> {
        let shared = self.needed().find_map(names::cuda_runtime);
        shared.or(self.gpu.toolkit.map(Dotted::major))
    }

    /// It calls torch, through the stable C functions alone.
    pub(crate) fn uses_stable_abi(&self) -> bool {
        names::are_stable_abi(self.torch_imports())
    }

    /// The backend for which it has code whose targets were not read.
    pub(crate) fn unread_gpu_code(&self) -> Option<Backend> {
        self.linkage.as_ref()?.other_gpu_code
    }

    pub(crate) fn glibc(&self) -> Option<Dotted> {
        self.linkage.as_ref()?.glibc
    }

    /// The accelerators that it links to or has code for, with repeats.
    pub(crate) fn accels(&self) -> impl Iterator<Item = Accel> {
        let with_code = self.gpu.backends().chain(self.unread_gpu_code());
        let with_code = with_code.map(|backend| Accel {
            backend,
            version: None,
        });
        let linked = self.needed().filter_map(names::accelerator);
        linked.chain(with_code)
    }
}
