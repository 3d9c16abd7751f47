//! Hugging Face kernels. They show in the matrix, and never enter a pip index.

use super::{Context, Link};
use crate::label::Label;
use crate::python::{ProjectName, Python, System};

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
    /// The oldest Python of a compiled build. It is free-threaded if the build loads in those too.
    pub python: Option<Python>,
    pub license: Option<String>,
    /// Under their PyPI names.
    pub depends: Vec<String>,
    pub origins: Vec<KernelOrigin>,
    /// The Hub repository that it lies in.
    pub repo: Option<String>,
    /// The branch, tag or commit at which `get_kernel` finds it. None where that client does not look.
    pub revision: Option<String>,
    pub link: Option<Link>,
    /// Whether its files match its digests; unknown when either is not at hand.
    pub verified: Option<bool>,
}

impl Kernel {
    pub(crate) fn loads_in(&self, python: Python) -> bool {
        self.python.is_none_or(|oldest| {
            python.minor >= oldest.minor && (oldest.free_threaded || !python.free_threaded)
        })
    }

    /// The Python that loads it from the Hub. None for a local build, and wherever `get_kernel` would not find it.
    pub(crate) fn loading_snippet(&self) -> Option<String> {
        // A JSON string is also a Python one.
        let repo = serde_json::Value::from(self.repo.as_deref()?);
        let revision = self.revision.as_deref()?;
        let which = match version_of_branch(revision) {
            Some(version) => format!("version={version}"),
            None => format!("revision={}", serde_json::Value::from(revision)),
        };
        // The client refuses a publisher that the Hub has not vouched for, unless the repository is named.
        Some(format!(
            "from kernels import get_kernel\n\
             kernel = get_kernel({repo}, {which}, trust_remote_code=[{repo}])"
        ))
    }
}

/// A kernel's builds lie on one branch for each major version of its API: `v1`, `v2`.
pub(crate) fn version_of_branch(branch: &str) -> Option<u32> {
    let version: u32 = branch.strip_prefix('v')?.parse().ok()?;
    (branch == format!("v{version}")).then_some(version)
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
