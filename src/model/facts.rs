//! What is held true of a build once its evidence is weighed, and on whose word.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::python::{Dotted, RequiresPython};
use crate::pytorch::{Accel, Arch, Torch, Variant};

/// Kinds of evidence, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    Rule,
    /// What the config claims for a whole source.
    Source,
    Binary,
    Metadata,
    FileName,
    Row,
    /// A folder in its path or URL, or its release tag.
    Folder,
    /// A heading above it, or the name of its catalog.
    Heading,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rule => "config rule",
            Self::Source => "source's config",
            Self::Binary => "binary",
            Self::Metadata => "METADATA",
            Self::FileName => "file name",
            Self::Row => "table row",
            Self::Folder => "folder or release tag",
            Self::Heading => "heading",
        })
    }
}

/// Everything beyond its tags that decides where a build fits. Unknown is never universal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accel: Option<Accel>,
    /// The torch that it was built against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub torch: Option<Torch>,
    /// Its contents show that it loads without torch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub torch_free: bool,
    /// Its contents show that it has no GPU code and needs no GPU runtime.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accel_free: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<Dotted>,
    /// Known on Linux only; the flag means nothing elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cxx11abi: Option<bool>,
    #[serde(skip_serializing_if = "Variant::is_empty")]
    pub variant: Variant,
    /// As in `Contents`. A label's list of architectures counts as one piece.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpu_code: Vec<Vec<Arch>>,
    /// The floor that the binary shows, which may be above the platform tag's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub glibc: Option<Dotted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires_python: Option<RequiresPython>,
}

impl Facts {
    /// Every architecture that some of its code is for.
    pub(crate) fn archs(&self) -> Vec<&Arch> {
        let mut archs: Vec<_> = self.gpu_code.iter().flatten().collect();
        archs.sort();
        archs.dedup();
        archs
    }
}

/// The evidence that gave each fact its value.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Provenance {
    pub accel: Option<Evidence>,
    pub torch: Option<Evidence>,
    pub cxx11abi: Option<Evidence>,
    pub archs: Option<Evidence>,
}
