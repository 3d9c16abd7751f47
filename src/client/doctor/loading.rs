//! Rules for what goes wrong once a package is installed: it does not load, or does not run.

use super::finding::{Cause, Finding};
use super::log::pattern;
use super::{Case, Rule, symbol};
use crate::label::{Label, TorchInstall};
use crate::python::{ProjectName, Python};
use crate::pytorch::Torch;
use crate::signs;

pub(super) const RULES: &[Rule] = &[
    undefined_symbol,
    missing_library,
    old_system_library,
    unexplained_load,
    missing_extension,
    swallowed_import,
    missing_operator,
    built_for_another,
    requires_another_torch,
    other_cuda,
    other_python,
    no_gpu_code,
    cpu_torch,
];

fn torch() -> Option<ProjectName> {
    "torch".parse().ok()
}

fn undefined_symbol(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        // Linux
        r"(?:(?<binary>[\w./+-]+): )?undefined symbol: ?(?<symbol>\w+)(?:, version lib[\w.]+)?",
        // macOS
        r"|dlopen\((?<binary_2>[\w./+-]+), \w+\): [Ss]ymbol not found[^_]{0,30}_(?<symbol_2>\w+)",
        // Windows
        r"|entry point (?<symbol_3>\?\S+) could not be located in the dynamic link library (?<binary_3>\S+)",
    );
    case.each(message, |hit| {
        // With no file before it, the word before "undefined symbol" is the error's class.
        let binary = hit.group("binary");
        let package = if binary.contains('.') {
            case.packages.of_binary(binary, hit.start())
        } else {
            case.packages.running(hit.start())
        };
        symbol::explain(hit.group("symbol"), package, case.setup)
    })
}

fn missing_library(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(?<by_tensorflow>dlerror: )?\b(?<library>lib[\w-]+)\.so(?<version>(?:\.\d+)*)",
        r"(?:: cannot open shared object|\S* not found in the system path)",
    );
    case.each(message, |hit| {
        // TensorFlow reports every optional library that it looks for.
        if hit.has("by_tensorflow") {
            return None;
        }
        let package = case.packages.running(hit.start());
        explain_missing_library(case, package, hit.group("library"), hit.group("version"))
    })
}

/// `library` and `version` are the parts of `libcudart.so.12` before and after the `.so`.
fn explain_missing_library(
    case: &Case,
    package: Option<ProjectName>,
    library: &str,
    version: &str,
) -> Option<Finding> {
    let of_toolkit = pattern!(
        r"^lib(?:cu(?:dart|blas|blasLt|dnn\w*|fft|rand|solver|sparse|sparseLt|pti|file)",
        r"|nv(?:rtc|JitLink|ToolsExt|shmem\w*)|nccl)$",
    );
    let needs = format!("needs {library}.so{version}");
    let has_gpu_torch = case.setup.accel().is_some() && !case.setup.has_cpu_torch();
    let finding = match library {
        "libc10_cuda" | "libtorch_cuda" if !has_gpu_torch => {
            let predicate = format!("{needs}, which only a CUDA build of torch has");
            Finding::new(Cause::CpuTorch, package, predicate)
        }
        "libtorch_cuda_cu" | "libtorch_cuda_cpp" => {
            let predicate = format!("{needs}, a part of torch 1");
            case.against_torch(Cause::TorchAbiMismatch, package, &predicate)
        }
        "libcuda" => {
            let predicate = format!("{needs}, a part of NVIDIA's driver");
            Finding::new(Cause::CudaRuntimeMissing, package, predicate).advising(
                "Install NVIDIA's driver, or start the container with its GPUs (`--gpus all`).",
            )
        }
        _ if !of_toolkit.is_match(library.as_bytes()) => return None,
        _ if package == torch() => Finding::new(Cause::CudaRuntimeMissing, package, needs).advising(
            "Reinstall torch with its dependencies: the nvidia-* packages hold its CUDA libraries.",
        ),
        _ => case.against_torch(Cause::CudaRuntimeMissing, package, &needs),
    };
    Some(finding)
}

fn old_system_library(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"\b(?<family>GLIBC|GLIBCXX|CXXABI)_(?<version>[\d.]+)\S{0,3} not found",
        r"(?: \(required by (?<binary>[^)]+)\))?",
    );
    case.each(message, |hit| {
        let package = case
            .packages
            .of_binary_or_running(hit.group("binary"), hit.start());
        let (family, version) = (hit.group("family"), hit.group("version"));
        if family == "GLIBC" {
            let predicate = format!("needs glibc {version}, and this system's is older");
            return Some(Finding {
                glibc: version.parse().ok(),
                ..Finding::new(Cause::GlibcTooOld, package, predicate)
            });
        }
        let predicate = format!("needs a libstdc++ with {family}_{version}");
        let advice = "Update libstdc++ (in conda, `conda install -c conda-forge libstdcxx-ng`), \
                      or install a build made on an older system.";
        Some(Finding::new(Cause::GlibcTooOld, package, predicate).advising(advice))
    })
}

/// Windows does not say what was missing, so only the versions in the log can name a cause.
fn unexplained_load(case: &Case) -> Vec<Finding> {
    /// How far after the message Windows gives its own words for the failure.
    const REASON_REACH: usize = 50;
    let message = pattern!(
        r"DLL load failed(?: while importing (\w+))?",
        r#"|(?:Could not find module '|Error loading "|Could not load this library: )([^'"]{1,300}?\.(?:pyd|dll|so))"#,
    );
    let other_cpu = pattern!("not a valid Win32");
    case.each(message, |hit| {
        let package = case.packages.of_binary_or_running(hit.value(), hit.start());
        if case.log.after(hit.end(), REASON_REACH, other_cpu).is_some() {
            let predicate = "was built for another CPU";
            return Some(Finding::new(
                Cause::WrongPythonOrPlatform,
                package,
                predicate,
            ));
        }
        if let Some(mismatch) = package.as_ref().and_then(|it| case.compare_label(it)) {
            return Some(mismatch);
        }
        let predicate = "did not load, and the log does not show why";
        Some(Finding::new(Cause::LoadFailed, package, predicate).warning())
    })
}

/// A missing module is a cause only when it is the compiled part of a package that is there.
fn missing_extension(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"No module named \W{1,3}(?<module>[\w.]+\w)",
        r"|cannot import name '(?<name>\w+)' from (?:partially initialized module )?'(?<parent>[\w.]+)'",
    );
    case.each(message, |hit| {
        let module = if hit.has("module") {
            hit.group("module").to_owned()
        } else {
            format!("{}.{}", hit.group("parent"), hit.group("name"))
        };
        if !is_named_like_an_extension(module.rsplit('.').next()?) {
            return None;
        }
        let package = if let Some((top, _)) = module.split_once('.') {
            case.packages.of_module(top)
        } else {
            let package = case.packages.of_extension(&module, hit.start());
            // A module that is a whole package means only that this package is not installed.
            if package == module.parse().ok() {
                return None;
            }
            package
        };
        if package == torch() {
            return None;
        }
        let predicate = format!("is installed without its compiled module {module}");
        Some(Finding::new(Cause::NoCompiledCode, package, predicate))
    })
}

/// Such as `_C`, `flash_attn_2_cuda`, `_fused` or `_qattn_sm80`, and not a plain `cuda`.
fn is_named_like_an_extension(module: &str) -> bool {
    let usual_names = pattern!(
        r"(?:^|_)(?:C|cuda|CUDA|rocm|hip)(?:_|$)",
        r"|^_(?:\w+_)?(?:ext|fused|kernels?|ops|cpp|native|sm\d+)$|_ext$",
    );
    module.contains('_') && usual_names.is_match(module.as_bytes())
}

/// A package that caught the failed import of its extension fails later, when it uses the name.
fn swallowed_import(case: &Case) -> Vec<Finding> {
    case.each(pattern!("NameError: name '_C' is not defined"), |hit| {
        let package = case.packages.running(hit.start());
        let predicate = "is running without its compiled module _C";
        Some(Finding::new(Cause::NoCompiledCode, package, predicate))
    })
}

/// A package that hid the failure to load its extension fails later, when it uses an operator.
fn missing_operator(case: &Case) -> Vec<Finding> {
    let message =
        pattern!(r"operator (?<namespace>\w+)::\w+ does not exist|Couldn't load custom C\+\+ ops");
    case.each(message, |hit| {
        let package = case
            .packages
            .of_module(hit.group("namespace"))
            .or_else(|| case.packages.running(hit.start()))?;
        if let Some(mismatch) = case.compare_label(&package) {
            return Some(mismatch);
        }
        let predicate =
            "could not register its operators, as happens when it was built for another torch";
        Some(Finding::new(
            Cause::TorchAbiMismatch,
            Some(package),
            predicate,
        ))
    })
}

/// xformers and some others say which torch and Python they were built for.
fn built_for_another(case: &Case) -> Vec<Finding> {
    /// How far after the torch the message names the Pythons.
    const PYTHONS_REACH: usize = 200;
    let message = pattern!(
        r"(?<module>[\w-]+) was built for: ?PyTorch (?<torch>",
        &signs::expanded("{version}"),
        ")"
    );
    let pythons = pattern!(r"Python (?<built>3\.\d+)\S* \(you have (?<running>3\.\d+)");
    case.each(message, |hit| {
        let package = case.packages.of_module(hit.group("module"))?;
        let built: TorchInstall = hit.group("torch").parse().ok()?;
        let label = Label {
            torch: Some(built.torch()).into(),
            accel: built.accel.into(),
            ..Label::default()
        };
        if let Some(mismatch) = case.compare(&package, &label) {
            return Some(mismatch);
        }
        let pythons = case.log.after(hit.end(), PYTHONS_REACH, pythons)?;
        if pythons.group("built") == pythons.group("running") {
            return None;
        }
        let predicate = format!("was built for Python {}", pythons.group("built"));
        Some(Finding::new(
            Cause::WrongPythonOrPlatform,
            Some(package),
            predicate,
        ))
    })
}

/// pip reports a package whose pinned torch is not the installed one, and goes on.
fn requires_another_torch(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(?<package>[\w-]+) \d\S* (?:requires|has requirement) torch==(?<torch>[\d.]+\d)\S*, but you have torch"
    );
    case.each(message, |hit| {
        let package = hit.group("package").parse().ok()?;
        let label = Label {
            torch: hit.group("torch").parse::<Torch>().ok().into(),
            ..Label::default()
        };
        case.compare(&package, &label).map(Finding::survived)
    })
}

fn other_cuda(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"PyTorch has CUDA [Vv]ersion[= ][\d.]+ (?:and|whereas) ",
        r"(?<module>[\w-]+) has CUDA [Vv]ersion[= ](?<cuda>\d+\.\d+)",
    );
    case.each(message, |hit| {
        let package = case.packages.of_module(hit.group("module"));
        let predicate = format!("was built for CUDA {}", hit.group("cuda"));
        Some(case.against_torch(Cause::CudaRuntimeMissing, package, &predicate))
    })
}

fn other_python(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"Module use of python3(\d+)\.dll conflicts|module was compiled for Python 3\.(\d+)"
    );
    case.each(message, |hit| {
        let package = case.packages.running(hit.start());
        let python = Python::regular(hit.value().parse().ok()?);
        let predicate = format!("was built for Python {python}");
        Some(Finding::new(
            Cause::WrongPythonOrPlatform,
            package,
            predicate,
        ))
    })
}

fn no_gpu_code(case: &Case) -> Vec<Finding> {
    let of_torch = pattern!(r"CUDA capability sm_\d+ is not compatible with the current PyTorch");
    let of_any_package = pattern!(
        r"(?:\((?<source_file>[\w./+:-]+):\d+\): )?",
        r"(?:no kernel image is available|(?:cuda|hip)ErrorNo(?:KernelImage|BinaryForGpu)",
        r"|CUDA_ERROR_NO_BINARY_FOR_GPU|error: invalid device function|only supports \w+ GPUs or newer)",
        r"|Could not run '(?<namespace>\w+)::\w+' with arguments from the 'CUDA' backend",
    );
    let predicate = match &case.setup.gpu {
        Some(gpu) => format!("has no code for this GPU ({gpu})"),
        None => "has no code for this GPU".to_owned(),
    };
    let mut findings = case.each(of_torch, |_| {
        Some(Finding::new(Cause::GpuArchMissing, torch(), &predicate))
    });
    let torch_lacks_code = !findings.is_empty();
    findings.extend(case.each(of_any_package, |hit| {
        let source_file = hit.group("source_file");
        let named = match hit.group("namespace") {
            // Some of torch's own operators have no CUDA form in any build.
            "aten" | "quantized" => return None,
            // A torch without code for the GPU fails inside whichever package calls it first.
            "" if torch_lacks_code => case.packages.in_path(source_file).or_else(torch),
            "" => case.packages.in_path(source_file),
            namespace => case.packages.of_module(namespace),
        };
        let package = named
            .or_else(|| case.packages.running(hit.start()))
            .or_else(|| case.packages.bundling(source_file));
        Some(Finding::new(Cause::GpuArchMissing, package, &predicate))
    }));
    findings
}

fn cpu_torch(case: &Case) -> Vec<Finding> {
    let message =
        pattern!("Torch not compiled with CUDA|PyTorch is not linked with support for cuda");
    case.each(message, |_| {
        Some(Finding::new(
            Cause::CpuTorch,
            torch(),
            "is a CPU-only build",
        ))
    })
}
