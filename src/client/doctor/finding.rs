//! What `doctor` can conclude, and what it advises for each.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::log::Quote;
use crate::python::{Dotted, ProjectName};
use crate::report::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Cause {
    TorchAbiMismatch,
    Cxx11abiMismatch,
    NoCompiledCode,
    GpuArchMissing,
    GlibcTooOld,
    CudaRuntimeMissing,
    WrongPythonOrPlatform,
    SourceBuild,
    VersionMismatch,
    CpuTorch,
    HashMismatch,
    CachedWheel,
    ForeignSitePackages,
    /// A library did not load, and nothing shows why.
    LoadFailed,
}

impl Cause {
    /// `{}` stands for the package.
    fn advice(self) -> &'static str {
        match self {
            Self::TorchAbiMismatch => {
                "Install a build of {} for exactly this torch minor, or the torch that it was built for."
            }
            Self::Cxx11abiMismatch => {
                "Install a build of {} with this torch's C++ ABI. PyTorch's own builds use the C++11 ABI \
                 (cxx11abiTRUE) from 2.7 and in 2.6.0+cu126, and the old one before. A label can be wrong: \
                 `wheelgrid inspect` reads the ABI from the wheel."
            }
            Self::NoCompiledCode => {
                "Uninstall {}, remove it from the installer's cache, and install a prebuilt wheel for this torch. \
                 A source build that skips compiling, or finds no CUDA toolkit, leaves only the Python files."
            }
            Self::GpuArchMissing => {
                "Install a build of {} that has code for this GPU. A CUDA version in a wheel's name does not \
                 promise that: `wheelgrid inspect` lists the architectures."
            }
            Self::GlibcTooOld => {
                "Install a build of {} made on an older system, or run in a newer container image. Do not \
                 replace the system's glibc. The tag linux_x86_64 says nothing about glibc."
            }
            Self::CudaRuntimeMissing => {
                "Install a build of {} for the same CUDA major version as torch. Pin that exact build, so that a \
                 newer one from another index or a cached one cannot take its place."
            }
            Self::WrongPythonOrPlatform => {
                "Install a build of {} for this Python and platform. This error is not about CUDA or torch, \
                 but the replacement must match those too."
            }
            Self::SourceBuild => {
                "Install a prebuilt wheel: pin a version that has one for this environment, and add \
                 `--only-binary {}` so that a newer source release is not chosen."
            }
            Self::VersionMismatch => {
                "Give pip the wheel's URL or path in place of the name {}: it compares the two versions only \
                 for wheels that it finds through an index."
            }
            Self::CpuTorch => {
                "Uninstall torch and install a GPU build from PyTorch's own index, pinned with its local version \
                 (as in torch==2.8.0+cu128) so that a later install cannot replace it. PyPI's torch for Windows \
                 is CPU-only."
            }
            Self::HashMismatch => {
                "Either the download was cut off, or the file was replaced after its hash was recorded. Download \
                 {} again without the cache. If the same wrong hash comes back, ask its publisher. Keep the hash \
                 check on."
            }
            Self::CachedWheel => {
                "Remove {} from the cache (`pip cache remove`, or `uv cache clean`) and install a wheel whose name \
                 says which torch and CUDA it is for."
            }
            Self::ForeignSitePackages => {
                "Unset PYTHONPATH, or remove the .pth file that adds that folder. Compiled packages from there \
                 cannot load in this Python."
            }
            Self::LoadFailed => {
                "Run `wheelgrid doctor` with no log in that environment, to compare {} with the installed torch."
            }
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    #[serde(serialize_with = "as_text")]
    pub cause: Cause,
    pub package: Option<ProjectName>,
    #[serde(serialize_with = "as_text")]
    pub level: Level,
    pub message: String,
    pub advice: String,
    pub evidence: Vec<Quote>,
    /// The version of glibc that the package needs, and the system lacks.
    #[serde(skip)]
    pub(super) glibc: Option<Dotted>,
    /// Where the log shows it.
    #[serde(skip)]
    pub(super) span: Range<usize>,
    /// The program went on after it, so another error is more likely the one that stopped it.
    #[serde(skip)]
    pub(super) is_survived: bool,
}

fn as_text<S: serde::Serializer>(
    value: &impl fmt::Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Finding {
    /// `predicate` follows the package's name in the message.
    pub(super) fn new(
        cause: Cause,
        package: Option<ProjectName>,
        predicate: impl fmt::Display,
    ) -> Self {
        let name = package.as_ref().map(ProjectName::as_str);
        Self {
            cause,
            level: Level::Error,
            message: format!("{} {predicate}", name.unwrap_or("a package")),
            advice: cause.advice().replace("{}", name.unwrap_or("the package")),
            package,
            evidence: Vec::new(),
            glibc: None,
            span: 0..0,
            is_survived: false,
        }
    }

    pub(super) fn warning(self) -> Self {
        Self {
            level: Level::Warning,
            ..self
        }
    }

    pub(super) fn survived(self) -> Self {
        Self {
            is_survived: true,
            ..self
        }
    }

    pub(super) fn advising(self, advice: impl Into<String>) -> Self {
        Self {
            advice: advice.into(),
            ..self
        }
    }
}
