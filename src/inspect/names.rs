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

/// How the mangled names in torch's namespaces begin. A number is the length of the name after it.
const TORCH_SCOPES: [&str; 7] = [
    "3c10",
    "2at",
    "5torch",
    "6caffe2",
    "4c10d",
    // `pybind11::detail::type_caster`, which torch defines for its own types.
    "8pybind116detail11type_casterIN2at",
    "8pybind116detail11type_casterIN3c10",
];

/// The names in torch's Python bindings start so, and lie in no namespace.
const BINDINGS_PREFIX: &str = "THP";

/// No runtime has a larger major. In a name, a larger number holds the minor too.
const MAX_MAJOR: u16 = 29;

/// Back-references let a short symbol expand to gigabytes.
const MAX_DEMANGLED: usize = 16 << 10;

/// `c10` for `libc10.so` and `C10.dll`.
fn stem(library: &str) -> String {
    let name = library.to_ascii_lowercase();
    let name = name.strip_prefix("lib").unwrap_or(&name);
    name.split('.').next().unwrap_or_default().to_owned()
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// auditwheel, delvewheel and delocate copy other projects' libraries into such folders.
pub(crate) fn is_vendored(path: &str) -> bool {
    path.contains(".libs/") || path.contains(".dylibs/")
}

/// Whether a member's path is that of compiled code: `_C.pyd`, `libnvjpeg.8dd2b5e6.so.12`, or `bin/ptxas`.
pub(super) fn is_named_as_compiled(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match unversioned.rsplit_once('.') {
        Some((_, extension)) => ["so", "pyd", "dll", "dylib", "exe", "wasm"].contains(&extension),
        None => path.contains("/bin/") || path.contains(".data/scripts/"),
    }
}

/// Whether `library` is torch's core, or a copy of it that was renamed, such as `libc10-1a2b.so`.
pub(super) fn is_c10(library: &str) -> bool {
    stem(library).split('-').next() == Some("c10")
}

pub(crate) fn is_torch_library(library: &str) -> bool {
    let extension = library.rsplit('.').next().unwrap_or_default();
    ["so", "dll", "dylib"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        && TORCH_LIBRARIES.contains(&stem(library).as_str())
}

/// The accelerator that a library belongs to.
pub(super) fn accelerator(library: &str) -> Option<Accel> {
    let stem = stem(library);
    let &(backend, _) = ACCELERATOR_LIBRARIES
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| stem.starts_with(start)))?;
    // Other libraries have versions of their own: CUDA 13 ships a `cusparse64_12.dll`.
    let is_runtime = stem.starts_with("cudart") || stem.starts_with("amdhip64");
    let major = if is_runtime {
        runtime_major(library, &stem)
    } else {
        None
    };
    let version = major.map(|major| Dotted::new(&[major]));
    Some(Accel { backend, version })
}

fn runtime_major(library: &str, stem: &str) -> Option<u16> {
    let major = if let Some((_, version)) = library.split_once(".so.") {
        leading_number(version)?
    } else {
        // `cudart64_12.dll` is CUDA 12, and `cudart64_110.dll` is CUDA 11.0.
        let (_, version) = stem.split_once('_')?;
        match leading_number(version)? {
            major @ ..=MAX_MAJOR => major,
            with_minor => with_minor / 10,
        }
    };
    (major <= MAX_MAJOR).then_some(major)
}

fn leading_number(text: &str) -> Option<u16> {
    let digits = text.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// The major of the CUDA runtime that `library` is.
pub(super) fn cuda_runtime(library: &str) -> Option<u16> {
    match accelerator(library)? {
        Accel {
            backend: Backend::Cuda,
            version,
        } => version.map(Dotted::major),
        _ => None,
    }
}

/// Whether `symbol` is one of the C functions that make up torch's stable ABI.
pub(super) fn is_stable_abi(symbol: &str) -> bool {
    symbol.starts_with("aoti_torch_") || symbol.starts_with("torch_")
}

/// Whether there are any `imports`, and all are of the stable ABI.
pub(super) fn are_stable_abi<'a>(imports: impl Iterator<Item = &'a str>) -> bool {
    let mut imports = imports.peekable();
    imports.peek().is_some() && imports.all(is_stable_abi)
}

/// Whether torch is what would define this ELF symbol.
pub(crate) fn is_torch_symbol(symbol: &str) -> bool {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return is_stable_abi(symbol) || symbol.starts_with(BINDINGS_PREFIX);
    };
    // Before the outermost name stand capitals, which mark nesting, qualifiers, vtables and type info.
    let name = mangled.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let without_length = name.trim_start_matches(|c: char| c.is_ascii_digit());
    TORCH_SCOPES.iter().any(|scope| name.starts_with(scope))
        || without_length.starts_with(BINDINGS_PREFIX)
}

/// The C++ ABI that a symbol was compiled for, if it has a `std::string` in it.
pub(crate) fn cxx11abi(symbol: &str) -> Option<bool> {
    if symbol.contains("__cxx11") || symbol.contains("B5cxx11") {
        return Some(true);
    }
    // `Ss` is the mangled form of the old string. It may also be part of a name, so demangling decides.
    if symbol.contains("Ss") && demangle(symbol).contains("std::string") {
        return Some(false);
    }
    None
}

/// A symbol as C++ spells it. C and MSVC names stay as they are.
pub(crate) fn demangle(symbol: &str) -> String {
    let mut text = BoundedText(String::new());
    let options = cpp_demangle::DemangleOptions::new();
    if symbol.starts_with("_Z")
        && let Ok(parsed) = cpp_demangle::Symbol::new(symbol)
        && parsed.structured_demangle(&mut text, &options).is_ok()
    {
        return text.0;
    }
    symbol.to_owned()
}

/// Fails once it holds more than `MAX_DEMANGLED` bytes.
struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED {
            return Err(fmt::Error);
        }
        Ok(())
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
