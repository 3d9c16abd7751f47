//! Accelerators, as precisely as the evidence named them.
//!
//! `build.rs` compiles this file too.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::VariantArray;

use crate::python::{Dotted, ParseError};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Backend {
    Cpu,
    Cuda,
    Rocm,
    Xpu,
    Metal,
    Vulkan,
    Musa,
    Cann,
    Sycl,
    OpenCl,
    DirectMl,
    Tpu,
    Neuron,
}

impl Backend {
    /// As JSON and the config spell it.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// As its maker spells it.
    fn title(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Cuda => "CUDA",
            Self::Rocm => "ROCm",
            Self::Xpu => "XPU",
            Self::Metal => "Metal",
            Self::Vulkan => "Vulkan",
            Self::Musa => "MUSA",
            Self::Cann => "CANN",
            Self::Sycl => "SYCL",
            Self::OpenCl => "OpenCL",
            Self::DirectMl => "DirectML",
            Self::Tpu => "TPU",
            Self::Neuron => "Neuron",
        }
    }
}

/// `cuda12.8`, `cuda12`, `rocm6.4.1` or `cpu`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Accel {
    pub backend: Backend,
    pub version: Option<Dotted>,
}

impl Accel {
    pub(crate) const CPU: Self = Self {
        backend: Backend::Cpu,
        version: None,
    };

    pub(crate) const METAL: Self = Self {
        backend: Backend::Metal,
        version: None,
    };

    pub(crate) fn cuda(version: Dotted) -> Self {
        Self {
            backend: Backend::Cuda,
            version: Some(version),
        }
    }

    /// Reads CUDA's digits without dots: `12` is a major, `92` is 9.2 and `1281` is 12.8.1.
    pub(crate) fn packed_cuda(digits: u16) -> Option<Self> {
        Some(Self::cuda(match digits {
            8..=29 => Dotted::new(&[digits]),
            70..=299 => Dotted::new(&[digits / 10, digits % 10]),
            1000..=1999 => Dotted::new(&[digits / 100, digits / 10 % 10, digits % 10]),
            _ => return None,
        }))
    }

    /// As a target names it. Only CUDA's and ROCm's versions split PyTorch's builds.
    pub(crate) fn to_minor(self) -> Self {
        let version = if self.backend == Backend::Xpu {
            None
        } else {
            self.version
        };
        Self {
            version: version.map(Dotted::to_minor),
            ..self
        }
    }

    /// Whether a wheel with this claim is for `build`: `cuda12` covers 12.8, and 12.6 does not.
    pub(crate) fn covers(self, build: Self) -> bool {
        self.backend == build.backend
            && match (self.to_minor().version, build.version) {
                (Some(claimed), Some(built)) => claimed.covers(built),
                (claimed, _) => claimed.is_none(),
            }
    }

    /// The spelling of `torch.__version__`: `cu128`, `rocm6.4`.
    pub(crate) fn local_version(self) -> String {
        match (self.backend, self.version) {
            (Backend::Cuda, Some(version)) => format!("cu{}", version.to_minor()).replace('.', ""),
            _ => self.to_string(),
        }
    }

    /// `CUDA 12.8`.
    pub(crate) fn title(self) -> String {
        let name = self.backend.title();
        self.version
            .map_or_else(|| name.to_owned(), |version| format!("{name} {version}"))
    }
}

impl FromStr for Accel {
    type Err = ParseError;

    /// Reads our own two spellings, `cuda12.8` and `cu128`. Catalogs go through `Label`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = || {
            ParseError::new(
                text,
                "an accelerator such as cu128, cuda12.8, rocm6.4 or cpu",
            )
        };
        let (name, number) = text.split_at(
            text.find(|c: char| c.is_ascii_digit())
                .unwrap_or(text.len()),
        );
        if name == "cu" {
            return number
                .parse()
                .ok()
                .and_then(Self::packed_cuda)
                .ok_or_else(invalid);
        }
        let backend = *Backend::VARIANTS
            .iter()
            .find(|backend| backend.name() == name)
            .ok_or_else(invalid)?;
        if number.is_empty() {
            return Ok(Self {
                backend,
                version: None,
            });
        }
        let version: Dotted = number.parse().map_err(|_| invalid())?;
        // `cuda128` has lost its dot. Only Intel numbers its releases by the year.
        if version.major() >= 30 && backend != Backend::Xpu {
            return Err(invalid());
        }
        Ok(Self {
            backend,
            version: Some(version),
        })
    }
}

impl fmt::Display for Accel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.backend.name())?;
        self.version.map_or(Ok(()), |version| version.fmt(f))
    }
}
