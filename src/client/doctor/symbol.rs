//! What a symbol that could not be found says about the cause.

use super::finding::{Cause, Finding};
use super::log::pattern;
use crate::client::Setup;
use crate::inspect;
use crate::python::ProjectName;
use crate::pytorch::TorchBuilds;

/// None for a symbol that is not torch's, CUDA's or Python's.
pub(super) fn explain(
    symbol: &str,
    package: Option<ProjectName>,
    setup: &Setup,
) -> Option<Finding> {
    let is = |pattern: &regex::bytes::Regex| pattern.is_match(symbol.as_bytes());
    let demangled = inspect::demangle(symbol);
    let shown = if demangled == symbol {
        demangled
    } else {
        format!("{symbol}, that is {demangled}")
    };
    let finding = |cause, why: &str| {
        Some(Finding::new(
            cause,
            package,
            format!("{why}: it needs {shown}"),
        ))
    };
    if is(pattern!(r"^_?Py[A-Z_]")) {
        return finding(Cause::WrongPythonOrPlatform, "was built for another Python");
    }
    if is(pattern!(
        r"^_*(?:cu(?:da|blas|dnn|sparse|solver|pti)|nvJitLink|nvrtc|nccl)[A-Z]"
    )) {
        let advice = "An older CUDA library is loaded in place of the one that is needed. Unset LD_LIBRARY_PATH, \
                      and check that the package and torch are built for the same CUDA version.";
        return finding(Cause::CudaRuntimeMissing, "found too old a CUDA library")
            .map(|found| found.advising(advice));
    }
    // MSVC puts the namespace last.
    if !inspect::is_torch_symbol(symbol) && !is(pattern!("@(?:c10|at|torch)@@")) {
        return None;
    }
    if setup.has_cpu_torch() && is(pattern!("(?i)cuda")) {
        return finding(
            Cause::CpuTorch,
            "was built for a GPU, and torch is a CPU-only build",
        );
    }
    let has = setup.environment(&TorchBuilds::default()).cxx11abi;
    // Every torch has these, so only the kind of string can be what differs.
    let is_in_every_torch = is(pattern!(
        r"^_ZN3c10(?:5ErrorC[12]ENS_14SourceLocationE|6detail(?:14torchCheckFail|23torchInternalAssertFail))"
    ));
    match inspect::cxx11abi(symbol) {
        Some(needs) if is_in_every_torch || has == Some(!needs) => {
            let (ours, theirs) = if needs {
                ("C++11", "old")
            } else {
                ("old C++", "C++11")
            };
            finding(
                Cause::Cxx11abiMismatch,
                &format!("was built with the {ours} ABI, and this torch with the {theirs} one"),
            )
        }
        _ => {
            let torch = setup
                .torch
                .as_ref()
                .map(|torch| format!(" than {}", torch.version));
            finding(
                Cause::TorchAbiMismatch,
                &format!("was built for another torch{}", torch.unwrap_or_default()),
            )
        }
    }
}
