//! Hugging Face kernels. They show in the matrix, and never enter a pip index.

use super::{Context, Link};
use crate::label::Label;
use crate::python::{ProjectName, System};

/// One build of a kernel: a `build/<variant>/` folder.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    /// Its `tag` is the variant folder's name, where that is known.
    pub context: Context,
    pub name: ProjectName,
    /// The major version of its API.
    pub version: Option<u32>,
    /// Its torch, accelerator, C++ ABI and GPUs.
    pub label: Label,
    pub works_with_any_torch: bool,
    /// None for a build that is Python alone.
    pub system: Option<System>,
    pub license: Option<String>,
    /// Under their PyPI names.
    pub depends: Vec<String>,
    pub origins: Vec<KernelOrigin>,
    /// The Hub repository that `get_kernel` loads it from.
    pub repo: Option<String>,
    pub link: Option<Link>,
    /// Whether its files match its digests; unknown when either is not at hand.
    pub verified: Option<bool>,
}

/// The commit of the kernel, or of its builder, that a build came from.
#[derive(Clone, Debug)]
pub(crate) struct KernelOrigin {
    /// `kernel`, or `kernel-builder` with its version.
    pub part: String,
    pub commit: Option<String>,
    /// It was built with uncommitted changes.
    pub dirty: bool,
}
