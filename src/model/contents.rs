//! What was read from inside a wheel.

use serde::{Deserialize, Serialize};

use super::Sha256;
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
pub(crate) const INSPECTOR_VERSION: u32 = 1;

/// What a wheel's binaries show, summed up. The lock stores this, once for each hash.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contents {
    /// It has a compiled member, of a format that we read or not.
    pub native: bool,
    /// Whether a member links to torch; unknown when one could not be read.
    pub links_torch: Option<bool>,
    /// It reaches torch through the stable C ABI alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stable_abi: bool,
    pub cxx11abi: Option<bool>,
    /// Whether a member, vendored or not, has GPU code or links to an accelerator's library; unknown when one
    /// could not be read. It can be true with the lists below empty.
    pub uses_accel: Option<bool>,
    /// The majors of the CUDA runtimes that its own libraries need, or have linked in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cuda_runtimes: Vec<u16>,
    /// What else its own libraries link to or have code for: `rocm6`, `xpu`. The targets of such code are unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_accels: Vec<Accel>,
    /// The toolkits that compiled its own GPU code, as precisely as the code tells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub toolkits: Vec<Dotted>,
    /// Each distinct set of architectures that a piece of its own GPU code was compiled for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpu_code: Vec<Vec<Arch>>,
    pub glibc: Option<Dotted>,
    pub glibcxx: Option<Dotted>,
}
