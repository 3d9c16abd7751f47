//! What was read from inside a wheel.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Sha256, TorchTraces};
use crate::python::{Dotted, Metadata};
use crate::pytorch::{Accel, Arch};

/// A wheel's METADATA. pip compares a sidecar with the wheel, so the exact bytes are kept.
#[derive(Debug)]
pub(crate) struct MetadataFile {
    pub bytes: Vec<u8>,
    pub sha256: Sha256,
    pub fields: Metadata,
}

impl MetadataFile {
    pub(crate) fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        Ok(Self {
            fields: Metadata::parse(&bytes)?,
            sha256: Sha256::of(&bytes),
            bytes,
        })
    }
}

/// Raised whenever `inspect` gives other facts for the same bytes. The lock and the local cache store
/// it beside contents, so that they know which wheels to read again.
pub(crate) const INSPECTOR_VERSION: u32 = 2;

/// What a wheel's binaries show, summed up. The lock stores this, once for each hash.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    /// Only the start of each library was read, so `gpu_code` is that of one source file of each.
    #[serde(rename = "sample", skip_serializing_if = "std::ops::Not::not")]
    pub is_sample: bool,
    /// It has a compiled member, of a format that we read or not.
    pub native: bool,
    /// Whether a member links to torch; unknown when one could not be read.
    pub links_torch: Option<bool>,
    /// It reaches torch through the stable C ABI alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stable_abi: bool,
    pub torch: Option<TorchTraces>,
    pub cxx11abi: Option<bool>,
    /// Whether a member, vendored or not, has GPU code or links to an accelerator's library; unknown when one
    /// could not be read. It can be true with the lists below empty.
    pub uses_accel: Option<bool>,
    /// The majors of the CUDA runtimes that its own libraries need, or have linked in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cuda_runtimes: Vec<u16>,
    /// What else its own libraries link to or have code for: `rocm6`, `xpu`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_accels: Vec<Accel>,
    /// The toolkits that compiled its own GPU code, as precisely as the code tells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub toolkits: Vec<Dotted>,
    /// Each distinct set of architectures that a piece of its own GPU code was compiled for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpu_code: Vec<Vec<Arch>>,
    /// The highest floor of all its members.
    pub glibc: Option<Dotted>,
    /// For a wheel with alternative libraries, the floor of those that are loaded with each accelerator.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub glibc_by_accel: BTreeMap<Accel, Dotted>,
    pub glibcxx: Option<Dotted>,
}

impl Contents {
    /// Whether it is known to use more of torch than the stable ABI.
    pub(crate) fn imports_torch_cxx(&self) -> bool {
        // A sample that missed a library's tables cannot tell the stable ABI, and finds no traces.
        let is_proven = !self.is_sample || self.torch.is_some();
        self.links_torch == Some(true) && !self.stable_abi && is_proven
    }

    /// The floor of the libraries that are loaded whatever the accelerator.
    pub(crate) fn shared_glibc(&self) -> Option<Dotted> {
        if self.glibc_by_accel.is_empty() {
            return self.glibc;
        }
        self.glibc_by_accel.get(&Accel::CPU).copied()
    }

    /// What must be said beside anything that is shown of a sample. None after a whole read.
    pub(crate) fn sample_notice(&self) -> Option<&'static str> {
        self.is_sample.then_some(
            "Only the start of its libraries was read so far. The rest may have code for other GPUs, \
             or lack code for these.",
        )
    }
}
