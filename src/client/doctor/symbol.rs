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
    let of_python = pattern!(r"^_?Py[A-Z_]");
    let of_cuda = pattern!(r"^_*(?:cu(?:da|blas|dnn|sparse|solver|pti)|nvJitLink|nvrtc|nccl)[A-Z]");
    // MSVC writes the namespace after the name.
    let of_torch_on_windows = pattern!("@(?:c10|at|torch)@@");

    let (cause, why) = if of_python.is_match(symbol.as_bytes()) {
        let why = "was built for another Python";
        (Cause::WrongPythonOrPlatform, why.to_owned())
    } else if of_cuda.is_match(symbol.as_bytes()) {
        let why = "found too old a CUDA library";
        (Cause::CudaRuntimeMissing, why.to_owned())
    } else if inspect::is_torch_symbol(symbol) || of_torch_on_windows.is_match(symbol.as_bytes()) {
        why_torch_lacks(symbol, setup)
    } else {
        return None;
    };
    let finding = Finding::new(cause, package, format!("{why}: it needs {}", shown(symbol)));
    if cause == Cause::CudaRuntimeMissing {
        let advice = "An older CUDA library is loaded in place of the one that is needed. Unset LD_LIBRARY_PATH, \
                      and check that the package and torch are built for the same CUDA version.";
        return Some(finding.advising(advice));
    }
    Some(finding)
}

/// The cause, and what it says of the package.
fn why_torch_lacks(symbol: &str, setup: &Setup) -> (Cause, String) {
    if setup.has_cpu_torch() && symbol.to_ascii_lowercase().contains("cuda") {
        let why = "was built for a GPU, and torch is a CPU-only build";
        return (Cause::CpuTorch, why.to_owned());
    }
    if let Some(needs_cxx11) = inspect::cxx11abi(symbol) {
        let torch_has_cxx11 = setup.environment(&TorchBuilds::default()).cxx11abi;
        if torch_has_cxx11 == Some(!needs_cxx11) || is_in_every_torch(symbol) {
            let why = if needs_cxx11 {
                "was built with the C++11 ABI, and this torch with the old one"
            } else {
                "was built with the old C++ ABI, and this torch with the C++11 one"
            };
            return (Cause::Cxx11abiMismatch, why.to_owned());
        }
    }
    let why = match &setup.torch {
        Some(torch) => format!("was built for another torch than {}", torch.version),
        None => "was built for another torch".to_owned(),
    };
    (Cause::TorchAbiMismatch, why)
}

/// Every version of torch has these functions, so one can be missing only for its kind of string:
/// the constructor of `c10::Error`, `torchCheckFail` and `torchInternalAssertFail`.
fn is_in_every_torch(symbol: &str) -> bool {
    let functions = pattern!(
        r"^_ZN3c10(?:5ErrorC[12]ENS_14SourceLocationE|6detail(?:14torchCheckFail|23torchInternalAssertFail))"
    );
    functions.is_match(symbol.as_bytes())
}

fn shown(symbol: &str) -> String {
    let demangled = inspect::demangle(symbol);
    if demangled == symbol {
        demangled
    } else {
        format!("{symbol}, that is {demangled}")
    }
}
