//! What a wheel is built for: accelerators, torch versions and GPUs, and the labels that name them.

mod accel;
mod builds;
mod claim;
mod gpu;
mod label;
mod name;
mod prose;
mod release;
mod scan;
mod settle;
mod torch;

pub(crate) use accel::{Accel, Backend};
pub(crate) use builds::TorchBuilds;
pub(crate) use claim::{Claim, Merge};
pub(crate) use gpu::{Arch, Coverage, GPUS, Gpu, Suffix};
pub(crate) use label::{Label, PythonClaim};
pub(crate) use name::{Target, Variant};
pub(crate) use release::Release;
pub(crate) use settle::Hints;
pub(crate) use torch::{Torch, TorchInstall};

serde_as_text!(Accel, Arch, Gpu, Torch, Variant);
