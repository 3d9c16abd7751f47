//! Rules for what goes wrong once a package is installed: it does not load, or does not run.

use super::finding::{Cause, Finding};
use super::log::pattern;
use super::shown::TORCH_VERSION;
use super::{Case, Rule, symbol};
use crate::label::{Label, TorchInstall};
use crate::python::{ProjectName, Python};
use crate::pytorch::Torch;

pub(super) const RULES: &[Rule] = &[
    undefined_symbol,
    missing_library,
    old_system_library,
    unexplained_load,
    missing_extension,
    swallowed_import,
    missing_operator,
    built_for_another,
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
        r"(?:([\w./+-]+): )?undefined symbol: ?(\w+)(?:, version (lib[\w.]+))?",
        r"|dlopen\(([\w./+-]+), \w+\): [Ss]ymbol not found[^_]{0,30}_(\w+)",
        r"|entry point (\?\S+) could not be located in the dynamic link library (\S+)",
    );
    case.each(message, |hit| {
        let either = |groups: [usize; 3]| groups.map(|group| hit.group(group)).concat();
        let (path, name) = (either([1, 4, 7]), either([2, 5, 6]));
        let package = if path.contains('.') {
            case.packages.of_binary(&path, hit.start())
        } else {
            case.packages.running(hit.start())
        };
        symbol::explain(&name, package, case.setup)
    })
}

fn missing_library(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(dlerror: )?\b(lib[\w-]+)\.so((?:\.\d+)*)(?:: cannot open shared object|\S* not found in the system path)",
    );
    let toolkit = pattern!(
        r"^lib(?:cu(?:dart|blas|blasLt|dnn\w*|fft|rand|solver|sparse|sparseLt|pti|file)|nv(?:rtc|JitLink|ToolsExt|shmem\w*)|nccl)$"
    );
    case.each(message, |hit| {
        let (library, package) = (hit.group(2), case.packages.running(hit.start()));
        let needs = format!("needs {library}.so{}", hit.group(3));
        let has_gpu_torch = case.setup.accel().is_some() && !case.setup.has_cpu_torch();
        Some(match library {
            // TensorFlow reports every optional library that it looks for in this way.
            _ if !hit.group(1).is_empty() => return None,
            "libc10_cuda" | "libtorch_cuda" if !has_gpu_torch => {
                Finding::new(Cause::CpuTorch, package, format!("{needs}, which only a CUDA build of torch has"))
            }
            "libtorch_cuda_cu" | "libtorch_cuda_cpp" => {
                case.against_torch(Cause::TorchAbiMismatch, package, &format!("{needs}, a part of torch 1"))
            }
            "libcuda" => {
                Finding::new(Cause::CudaRuntimeMissing, package, format!("{needs}, a part of NVIDIA's driver"))
                    .advising("Install NVIDIA's driver, or start the container with its GPUs (`--gpus all`).")
            }
            _ if !toolkit.is_match(library.as_bytes()) => return None,
            _ if package == torch() => Finding::new(Cause::CudaRuntimeMissing, package, needs)
                .advising("Reinstall torch with its dependencies: the nvidia-* packages hold its CUDA libraries."),
            _ => case.against_torch(Cause::CudaRuntimeMissing, package, &needs),
        })
    })
}

fn old_system_library(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"\b(GLIBC|GLIBCXX|CXXABI)_([\d.]+)\S{0,3} not found(?: \(required by ([^)]+)\))?"
    );
    case.each(message, |hit| {
        let package = case
            .packages
            .of_binary(hit.group(3), hit.start())
            .or_else(|| case.packages.running(hit.start()));
        let too_old = |predicate| Finding::new(Cause::GlibcTooOld, package, predicate);
        Some(match (hit.group(1), hit.group(2)) {
            ("GLIBC", version) => Finding {
                glibc: version.parse().ok(),
                ..too_old(format!("needs glibc {version}, and this system's is older"))
            },
            (kind, version) => too_old(format!("needs a libstdc++ with {kind}_{version}"))
                .advising(
                    "Update libstdc++ (in conda, `conda install -c conda-forge libstdcxx-ng`), \
                 or install a build made on an older system.",
                ),
        })
    })
}

/// Windows does not say what was missing, so only the versions in the log can name a cause.
fn unexplained_load(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"DLL load failed(?: while importing (\w+))?",
        r#"|(?:Could not find module '|Error loading "|Could not load this library: )([^'"]{1,300}?\.(?:pyd|dll|so))"#,
    );
    case.each(message, |hit| {
        let package = case
            .packages
            .of_binary(hit.value(), hit.start())
            .or_else(|| case.packages.running(hit.start()));
        if case
            .log
            .after(hit.end(), 50, pattern!("not a valid Win32"))
            .is_some()
        {
            return Some(Finding::new(
                Cause::WrongPythonOrPlatform,
                package,
                "was built for another CPU",
            ));
        }
        let compared = package
            .as_ref()
            .and_then(|package| case.compare(package, &case.packages.label(package)));
        let unexplained = || {
            Finding::new(
                Cause::LoadFailed,
                package,
                "did not load, and the log does not show why",
            )
        };
        Some(compared.unwrap_or_else(|| unexplained().warning()))
    })
}

/// A missing module is a cause only when it is the compiled part of a package that is there.
fn missing_extension(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"No module named \W{1,3}([\w.]+\w)|cannot import name '(\w+)' from (?:partially initialized module )?'([\w.]+)'",
    );
    let compiled = pattern!(
        r"(?:^|_)(?:C|cuda|CUDA|rocm|hip)(?:_|$)|^_(?:\w+_)?(?:ext|fused|kernels?|ops|cpp|native|sm\d+)$|_ext$"
    );
    case.each(message, |hit| {
        let module = if hit.group(1).is_empty() {
            [hit.group(3), hit.group(2)].join(".")
        } else {
            hit.group(1).into()
        };
        let (top, last) = (module.split('.').next()?, module.rsplit('.').next()?);
        let package = if top == module {
            case.packages.of_extension(top, hit.start())
        } else {
            case.packages.of_module(top)
        };
        let is_compiled = last.contains('_') && compiled.is_match(last.as_bytes());
        let is_own = top != module || package != top.parse().ok();
        let predicate = format!("is installed without its compiled module {module}");
        (is_compiled && is_own && package != torch())
            .then(|| Finding::new(Cause::NoCompiledCode, package, predicate))
    })
}

/// A package that caught the failed import trips over the name later.
fn swallowed_import(case: &Case) -> Vec<Finding> {
    case.each(pattern!("NameError: name '_C' is not defined"), |hit| {
        Some(Finding::new(
            Cause::NoCompiledCode,
            case.packages.running(hit.start()),
            "is running without its compiled module _C",
        ))
    })
}

/// A package that hides the failure to load its extension trips over the operators later.
fn missing_operator(case: &Case) -> Vec<Finding> {
    case.each(
        pattern!(r"operator (\w+)::\w+ does not exist|Couldn't load custom C\+\+ ops"),
        |hit| {
            let package = case
                .packages
                .of_module(hit.value())
                .or_else(|| case.packages.running(hit.start()))?;
            let compared = case.compare(&package, &case.packages.label(&package));
            let predicate =
                "could not register its operators, as happens when it was built for another torch";
            compared.or_else(|| {
                Some(Finding::new(
                    Cause::TorchAbiMismatch,
                    Some(package),
                    predicate,
                ))
            })
        },
    )
}

/// Some packages say what they were built for, and pip says what they require.
fn built_for_another(case: &Case) -> Vec<Finding> {
    let confession = pattern!(r"([\w-]+) was built for: ?PyTorch ", TORCH_VERSION);
    let pythons = pattern!(r"Python (3\.\d+)\S* \(you have (3\.\d+)");
    let mut findings = case.each(confession, |hit| {
        let package = case.packages.of_module(hit.group(1))?;
        let built: TorchInstall = hit.group(2).parse().ok()?;
        let label = Label {
            torch: Some(built.torch()).into(),
            accel: built.accel.into(),
            ..Label::default()
        };
        case.compare(&package, &label).or_else(|| {
            let pythons = case
                .log
                .after(hit.end(), 200, pythons)
                .filter(|hit| hit.group(1) != hit.group(2))?;
            let predicate = format!("was built for Python {}", pythons.group(1));
            Some(Finding::new(
                Cause::WrongPythonOrPlatform,
                Some(package),
                predicate,
            ))
        })
    });
    let conflict = pattern!(
        r"([\w-]+) \d\S* (?:requires|has requirement) torch==([\d.]+\d)\S*, but you have torch"
    );
    findings.extend(case.each(conflict, |hit| {
        let label = Label {
            torch: hit.group(2).parse::<Torch>().ok().into(),
            ..Label::default()
        };
        case.compare(&hit.group(1).parse().ok()?, &label)
            .map(Finding::survived)
    }));
    findings
}

fn other_cuda(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"PyTorch has CUDA [Vv]ersion[= ][\d.]+ (?:and|whereas) ([\w-]+) has CUDA [Vv]ersion[= ](\d+\.\d+)"
    );
    case.each(message, |hit| {
        let predicate = format!("was built for CUDA {}", hit.group(2));
        Some(case.against_torch(
            Cause::CudaRuntimeMissing,
            case.packages.of_module(hit.group(1)),
            &predicate,
        ))
    })
}

fn other_python(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"Module use of python3(\d+)\.dll conflicts|module was compiled for Python 3\.(\d+)"
    );
    case.each(message, |hit| {
        let predicate = format!(
            "was built for Python {}",
            Python::regular(hit.value().parse().ok()?)
        );
        Some(Finding::new(
            Cause::WrongPythonOrPlatform,
            case.packages.running(hit.start()),
            predicate,
        ))
    })
}

fn no_gpu_code(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(?:\(([\w./+:-]+):\d+\): )?(?:no kernel image is available|(?:cuda|hip)ErrorNo(?:KernelImage|BinaryForGpu)",
        r"|CUDA_ERROR_NO_BINARY_FOR_GPU|error: invalid device function|only supports \w+ GPUs or newer)",
        r"|Could not run '(\w+)::\w+' with arguments from the 'CUDA' backend",
    );
    let gpu = case
        .setup
        .gpu
        .as_ref()
        .map_or_else(|| "this GPU".to_owned(), |gpu| format!("this GPU ({gpu})"));
    let finding = |package| {
        Finding::new(
            Cause::GpuArchMissing,
            package,
            format!("has no code for {gpu}"),
        )
    };
    let unsupported =
        pattern!(r"CUDA capability sm_\d+ is not compatible with the current PyTorch");
    let mut findings = case.each(unsupported, |_| Some(finding(torch())));
    // Without kernels of its own, torch fails wherever it is first called.
    let torch_lacks_code = !findings.is_empty();
    findings.extend(case.each(message, |hit| {
        let package = match hit.group(2) {
            "aten" | "quantized" => return None,
            "" => case
                .packages
                .in_path(hit.group(1))
                .or_else(|| torch().filter(|_| torch_lacks_code)),
            namespace => case.packages.of_module(namespace),
        };
        let bundler = || {
            case.packages.of_module(
                hit.group(1)
                    .split_once("/third_party/")?
                    .0
                    .rsplit('/')
                    .next()?,
            )
        };
        Some(finding(
            package
                .or_else(|| case.packages.running(hit.start()))
                .or_else(bundler),
        ))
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
