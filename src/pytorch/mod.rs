//! PyTorch's side: accelerators, torch versions, GPUs, targets, and what PyTorch has published.

mod accel;
mod arch;
mod builds;
mod gpu;
mod gpu_names;
pub(crate) mod projects;
pub(crate) mod table;
mod target;
mod torch;

pub(crate) use accel::{Accel, Backend};
pub(crate) use arch::{Arch, Suffix};
pub(crate) use builds::{Release, Rows, TorchBuilds};
pub(crate) use gpu::{Coverage, Gpu};
pub(crate) use gpu_names::GPU_WORDS;
pub(crate) use table::{Companions, Pythons, TorchBuild};
pub(crate) use target::{Target, Variant};
pub(crate) use torch::{Reach, Torch};
