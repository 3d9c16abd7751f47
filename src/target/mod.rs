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

pub use accel::{Accel, Backend};
pub use builds::TorchBuilds;
pub use claim::{Claim, Merge};
pub use gpu::{Arch, Coverage, GPUS, Gpu, Suffix};
pub use label::{Label, PythonClaim};
pub use name::{Target, Variant};
pub use release::Release;
pub use settle::Hints;
pub use torch::{Torch, TorchInstall};

serde_as_text!(Accel, Arch, Gpu, Torch, Variant);
