//! Why a build does not fit, or is not proven to, in the words that users read.

use std::fmt;

use itertools::Itertools;

use super::Accels;
use crate::model::TorchTraces;
use crate::python::{Baseline, Dotted, Python, RequiresPython, System, VersionRange, WheelTags};
use crate::pytorch::{Accel, Arch, Gpu, Torch, Variant};

/// Something that rules a build out: what it needs, and then what the environment has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mismatch<'a> {
    Python(&'a WheelTags, Python),
    RequiresPython(&'a RequiresPython, Python),
    System(&'a WheelTags, System),
    Baseline(Baseline, Baseline),
    Torch(Torch, Torch),
    /// Its torch is not known, and its binary shows that it is not this one.
    TorchTraces(&'a TorchTraces, Torch),
    RequiresTorch(&'a VersionRange, Torch),
    Container(Dotted),
    Accel(&'a Accels, Accel),
    Cxx11Abi(bool),
    Gpu(Vec<Arch>, Gpu),
    Variant(&'a Variant),
}

/// Something that could rule a build out, and is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Doubt<'a> {
    TorchUnknown,
    /// Its binary matches the environment's torch, and does not prove it.
    TorchUndecided(&'a TorchTraces),
    /// The build names a torch, and the environment does not.
    TorchUnstated(Torch),
    OtherNightly(Torch),
    AccelUnknown,
    /// The build names an accelerator more exactly than the environment does.
    AccelUnstated(&'a Accels),
    /// The environment's torch has an unusual C++ ABI, and the build's is unknown.
    AbiUnknown,
    /// The build names a C++ ABI, and that of the environment's torch is unknown.
    AbiUnstated(bool),
    GpusUnknown,
    PartOfGpuCode(Gpu),
    /// A sample has code for this GPU, and the rest is unread.
    GpuOnlySampled(Gpu),
    /// A sample has none, so at least a part of the wheel does not run on it.
    GpuNotInSample(Gpu),
    Variant(&'a Variant),
}

fn abi_name(is_cxx11: bool) -> &'static str {
    if is_cxx11 { "C++11" } else { "pre-C++11" }
}

impl Mismatch<'_> {
    /// The half that is about the build: "built for torch 2.8".
    pub(crate) fn need(&self) -> String {
        match self {
            Self::Python(tags, _) => format!("built for Python {}", tags.python_text()),
            Self::RequiresPython(range, _) => format!("requires Python {range}"),
            Self::System(tags, _) => format!("built for {}", tags.system_text()),
            Self::Baseline(floor, _) => format!("needs {floor}"),
            Self::Torch(built, _) => format!("built for torch {}", built.title()),
            Self::TorchTraces(traces, _) => {
                format!("its binary is for torch {}", traces.candidates_text())
            }
            Self::RequiresTorch(range, _) => format!("requires torch{range}"),
            Self::Container(release) => {
                let (year, month) = (release.major(), release.minor().unwrap_or_default());
                format!("built for the torch of NVIDIA's {year}.{month:02} container")
            }
            Self::Accel(built, _) => format!("built for {}", built.title()),
            Self::Cxx11Abi(needed) => format!("built with the {} ABI", abi_name(*needed)),
            Self::Gpu(archs, _) if archs.is_empty() => "built for another maker's GPUs".to_owned(),
            Self::Gpu(archs, _) => format!("has GPU code for {}", archs.iter().format(", ")),
            Self::Variant(variant) => format!("is the {variant} variant"),
        }
    }
}

impl fmt::Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.need())?;
        match self {
            Self::Python(_, has) | Self::RequiresPython(_, has) => write!(f, "; you have {has}"),
            Self::System(_, has) => write!(f, "; you have {has}"),
            Self::Baseline(_, has) => write!(f, "; you have {has}"),
            Self::Torch(_, has) | Self::TorchTraces(_, has) | Self::RequiresTorch(_, has) => {
                write!(f, "; you have {has}")
            }
            Self::Accel(_, has) => write!(f, "; your torch is for {}", has.title()),
            Self::Cxx11Abi(needed) => write!(f, "; your torch has the {} ABI", abi_name(!needed)),
            Self::Gpu(_, has) => write!(f, "; yours is {has}"),
            Self::Container(_) | Self::Variant(_) => Ok(()),
        }
    }
}

impl Doubt<'_> {
    /// The half that is about the build.
    pub(crate) fn need(&self) -> String {
        match self {
            Self::TorchUnknown => "nothing says which torch it was built for".to_owned(),
            Self::TorchUndecided(traces) => format!(
                "its binary matches torch {}, and nothing says for sure",
                traces.candidates_text()
            ),
            Self::TorchUnstated(built) => format!("built for torch {}", built.title()),
            Self::OtherNightly(built) => format!("built for the nightly torch {built}"),
            Self::AccelUnknown => {
                "nothing says exactly which accelerator it was built for".to_owned()
            }
            Self::AccelUnstated(built) => format!("built for {}", built.title()),
            Self::AbiUnknown => "nothing says which C++ ABI it has".to_owned(),
            Self::AbiUnstated(needed) => format!("built with the {} ABI", abi_name(*needed)),
            Self::GpusUnknown => "nothing says which GPUs it has code for".to_owned(),
            Self::PartOfGpuCode(gpu) => format!("only part of its GPU code runs on {gpu}"),
            Self::GpuOnlySampled(gpu) => {
                format!("a sample of it has code for {gpu}, and the rest is not read yet")
            }
            Self::GpuNotInSample(gpu) => {
                format!("a sample of it has no code for {gpu}, so it will probably fail there")
            }
            Self::Variant(variant) => format!("is the {variant} variant"),
        }
    }
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.need())?;
        f.write_str(match self {
            Self::TorchUnstated(_) => ", and nothing says which torch you have",
            Self::OtherNightly(_) => ", which may differ from yours",
            Self::AccelUnstated(_) => ", and nothing says exactly what your torch is built for",
            Self::AbiUnknown => ", and your torch's is not that of PyTorch's own build",
            Self::AbiUnstated(_) => ", and nothing says which your torch has",
            Self::Variant(_) => ", which may not suit your machine",
            Self::TorchUnknown
            | Self::TorchUndecided(_)
            | Self::GpuOnlySampled(_)
            | Self::GpuNotInSample(_)
            | Self::AccelUnknown
            | Self::GpusUnknown
            | Self::PartOfGpuCode(_) => "",
        })
    }
}
