//! What the names of libraries and symbols say about torch and accelerators.

use std::fmt;

use crate::python::Dotted;
use crate::pytorch::{Accel, Backend};

const TORCH_LIBRARIES: &[&str] = &[
    "c10",
    "c10_cuda",
    "c10_hip",
    "c10_xpu",
    "torch",
    "torch_cpu",
    "torch_cuda",
    "torch_cuda_cpp",
    "torch_cuda_cu",
    "torch_hip",
    "torch_python",
    "torch_xpu",
];

/// How the libraries of each accelerator begin, without `lib`.
#[rustfmt::skip]
const ACCELERATOR_LIBRARIES: &[(Backend, &[&str])] = &[
    (Backend::Cuda, &["cuda", "nvcuda", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "cutensor", "cupti",
        "nccl", "npp", "nvinfer", "nvjitlink", "nvjpeg", "nvrtc", "nvshmem", "c10_cuda", "torch_cuda"]),
    (Backend::Rocm, &["amdhip", "hipblas", "hipfft", "hiprand", "hiprtc", "hipsolver", "hipsparse", "hsa-runtime", "miopen",
        "rccl", "rocblas", "c10_hip", "torch_hip"]),
    (Backend::Xpu, &["sycl", "ze_loader", "c10_xpu", "torch_xpu"]),
    (Backend::Vulkan, &["vulkan"]),
    (Backend::OpenCl, &["opencl"]),
    (Backend::Musa, &["musa", "mublas"]),
    (Backend::Cann, &["ascendcl", "torch_npu"]),
    (Backend::DirectMl, &["directml"]),
];

/// `c10` for `libc10.so` and `C10.dll`.
fn stem(library: &str) -> String {
    let name = library.to_ascii_lowercase();
    name.strip_prefix("lib")
        .unwrap_or(&name)
        .split('.')
        .next()
        .unwrap_or_default()
        .to_owned()
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// auditwheel, delvewheel and delocate copy other projects' libraries into such folders.
pub(crate) fn is_vendored(path: &str) -> bool {
    path.contains(".libs/") || path.contains(".dylibs/")
}

pub(crate) fn is_torch_library(library: &str) -> bool {
    let extension = library.rsplit('.').next().unwrap_or_default();
    ["so", "dll", "dylib"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        && TORCH_LIBRARIES.contains(&stem(library).as_str())
}

/// The accelerator that a library belongs to. Only CUDA's and HIP's runtimes carry its major:
/// CUDA 13 ships a `cusparse64_12.dll`.
pub(crate) fn accelerator(library: &str) -> Option<Accel> {
    let stem = stem(library);
    let &(backend, _) = ACCELERATOR_LIBRARIES
        .iter()
        .find(|(_, starts)| starts.iter().any(|s| stem.starts_with(s)))?;
    let digits = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<u16>()
            .ok()
    };
    let major = match library.split_once(".so.") {
        _ if !stem.starts_with("cudart") && !stem.starts_with("amdhip64") => None,
        Some((_, version)) => digits(version),
        // `cudart64_110.dll` is CUDA 11, and `cudart64_12.dll` is 12.
        None => stem
            .split_once('_')
            .and_then(|(_, rest)| digits(rest))
            .map(|n| if n < 30 { n } else { n / 10 }),
    };
    Some(Accel {
        backend,
        version: major
            .filter(|major| *major < 30)
            .map(|major| Dotted::new(&[major])),
    })
}

/// The major of the CUDA runtime that `library` is.
pub(crate) fn cuda_runtime(library: &str) -> Option<u16> {
    accelerator(library)
        .filter(|accel| accel.backend == Backend::Cuda)?
        .version
        .map(Dotted::major)
}

/// A C function of torch's stable ABI.
pub(crate) fn is_shim(symbol: &str) -> bool {
    symbol.starts_with("aoti_torch_") || symbol.starts_with("torch_")
}

/// Whether torch is what would define this ELF symbol.
pub(crate) fn is_torch_symbol(symbol: &str) -> bool {
    const SCOPES: [&str; 7] = [
        "3c10",
        "2at",
        "5torch",
        "6caffe2",
        "4c10d",
        "8pybind116detail11type_casterIN2at",
        "8pybind116detail11type_casterIN3c10",
    ];
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return is_shim(symbol) || symbol.starts_with("THP");
    };
    // Capitals mark nesting, qualifiers, vtables and type info. `St` and the like begin names in `std`.
    let name = mangled.trim_start_matches(|c: char| c.is_ascii_uppercase());
    SCOPES.iter().any(|scope| name.starts_with(scope))
        || name
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with("THP")
}

/// The C++ ABI that a symbol was compiled for, if it has a `std::string` in it.
pub(crate) fn cxx11abi(symbol: &str) -> Option<bool> {
    if symbol.contains("__cxx11") || symbol.contains("B5cxx11") {
        return Some(true);
    }
    // `Ss` abbreviates the old string, but may also be part of a name.
    (symbol.contains("Ss") && demangle(symbol).contains("std::string")).then_some(false)
}

/// A symbol as C++ spells it. C and MSVC names stay as they are.
pub(crate) fn demangle(symbol: &str) -> String {
    let parsed = symbol
        .starts_with("_Z")
        .then(|| cpp_demangle::Symbol::new(symbol).ok())
        .flatten();
    let mut text = Bounded(String::new());
    let written = parsed
        .map(|parsed| parsed.structured_demangle(&mut text, &cpp_demangle::DemangleOptions::new()));
    if written == Some(Ok(())) {
        text.0
    } else {
        symbol.to_owned()
    }
}

/// Back-references let a short symbol expand to gigabytes.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 1 << 14 {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_runtime_gives_its_major() {
        for (library, accel) in [
            ("libcudart.so.11.0", "cuda11"),
            ("libcudart.e8e8b82a.so.12", "cuda12"),
            ("libcudart-d0da41ae.so.11.0", "cuda11"),
            ("cudart64_110.dll", "cuda11"),
            ("CUDART64_12-0a1b.DLL", "cuda12"),
            ("cusparse64_12.dll", "cuda"),
            ("libcuda.so.1", "cuda"),
            ("libamdhip64.so.6", "rocm6"),
            ("amdhip64_7.dll", "rocm7"),
            ("libsycl.so.8", "xpu"),
        ] {
            assert_eq!(
                accelerator(library).unwrap().to_string(),
                accel,
                "{library}"
            );
        }
        assert_eq!(accelerator("libcurl.so.4"), None);
    }

    #[test]
    fn torchs_symbols_are_told_from_those_that_only_mention_it() {
        for symbol in [
            "_ZNK2at6Tensor3sumEv",
            "_ZTVN3c105ErrorE",
            "aoti_torch_abi_version",
            "_Z16THPVariable_WrapRKN2at10TensorBaseE",
        ] {
            assert!(is_torch_symbol(symbol), "{symbol}");
        }
        for symbol in [
            "_ZN5flash3runEN2at6TensorE",
            "_ZNSt6vectorIN2at6TensorEE5clearEv",
            "PyList_New",
            "_ZN3atx1fEv",
        ] {
            assert!(!is_torch_symbol(symbol), "{symbol}");
        }
    }

    #[test]
    fn only_a_string_shows_the_abi() {
        assert_eq!(
            cxx11abi("_ZN3c105ErrorC2ENS_14SourceLocationESs"),
            Some(false)
        );
        assert_eq!(cxx11abi("_ZNK3c106Device3strB5cxx11Ev"), Some(true));
        assert_eq!(cxx11abi("_ZN2at7callSsmEv"), None);
    }
}
