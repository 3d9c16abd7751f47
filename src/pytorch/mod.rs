//! PyTorch's side: accelerators, torch versions, GPUs, targets, and what PyTorch has published.

mod accel;
mod builds;
mod gpu;
pub(crate) mod projects;
mod release;
mod target;
mod torch;

pub(crate) use accel::{Accel, Backend};
pub(crate) use builds::TorchBuilds;
pub(crate) use gpu::{Arch, Coverage, GPU_WORDS, GPUS, Gpu, Suffix};
pub(crate) use release::Release;
pub(crate) use target::{Target, Variant};
pub(crate) use torch::{Reach, Torch};
