//! The environment that a log shows. What a log only asks for or refuses is not part of it.

use itertools::Itertools;
use regex::bytes::Regex;

use super::log::{Hit, Log, pattern};
use crate::client::Setup;
use crate::label::TorchInstall;
use crate::python::{Baseline, Cpu, Os, Platform, Python, WheelName};
use crate::pytorch::{Accel, Gpu};

/// A torch version. It is strict about its end, since a lost line break may have joined the next word to it.
pub(super) const TORCH_VERSION: &str = concat!(
    r"([12]\.\d+\.\d+(?:(?:a|rc)\d+)?(?:\.post\d+)?(?:\.dev\d+)?",
    r"(?:\+(?:cu\d+|cpu|xpu|rocm\d+(?:\.\d+)*|[a-z0-9]+(?:\.[a-z0-9]+)*))?)",
);

/// The name torch with what may stand before it, which rules out open-clip-torch and onnx2torch.
/// After a lost line break, that can be the end of another package's version.
const TORCH: &str = r"(?:^|[^\w./-]|(?:\.|\.post|_)\d+)(?i:(?:py)?torch)";

/// A wheel's file name.
pub(super) const WHEEL: &str = r"([A-Za-z0-9][\w.]*-\d[\w.+!-]*?\.whl)";

pub(crate) fn setup_shown(log: &Log) -> Setup {
    let wheels = accepted_wheels(log);
    let stated_platform = platform_stated_by_uv(log);
    let wheel_platform = wheels
        .iter()
        .rev()
        .find_map(|it| it.tags.platforms().first());
    let system = stated_platform
        .as_ref()
        .or(wheel_platform)
        .map(|it| it.system);
    Setup {
        python: python(log).or_else(|| wheels.iter().rev().find_map(only_python)),
        torch: torch(log),
        os: system.map(|system| system.os).or_else(|| os(log)),
        cpu: system.map(|system| system.cpu).or_else(|| cpu(log)),
        // A wheel's tag gives only a floor, and so says nothing here.
        baseline: glibc(log).or(stated_platform.and_then(|platform| platform.baseline)),
        gpu: gpu(log),
        cxx11abi: cxx11abi(log),
        uses_uv: log.has(pattern!(
            r"\buv (?:pip|sync|add|run)\b|Resolved \d+ packages? in|environment at: "
        )),
        ..Setup::default()
    }
}

fn platform_stated_by_uv(log: &Log) -> Option<Platform> {
    let stated = pattern!(r"(?:[Yy]ou're on \w+|matching platform tag) \((?:e\.g\., )?`(\w+)`");
    log.last(stated)?.value().parse().ok()
}

fn glibc(log: &Log) -> Option<Baseline> {
    let stated = pattern!(r"(?:with-|Libc version ?: )glibc-?(2\.\d+)|ldd \([^)]*\) (2\.\d+)");
    log.last(stated)?.value().parse().ok().map(Baseline::Glibc)
}

fn cxx11abi(log: &Log) -> Option<bool> {
    let printed = pattern!(
        r#"(?:\._GLIBCXX_USE_CXX11_ABI|compiled_with_cxx11_abi\(\))[)"':= ]*(True|False)"#
    );
    Some(log.last(printed)?.value() == "True")
}

/// The wheels that an installer took or built, which therefore fit its Python and platform.
fn accepted_wheels(log: &Log) -> Vec<WheelName> {
    let taken = pattern!(
        r"(?:Downloading |Using cached |Processing |pip install |filename=|wheel URL: |from (?:https?|file):)(?:\S*/)?",
        WHEEL
    );
    let refusal = pattern!(
        WHEEL,
        r"\S* (?:is not a supported|dependency is incompatible)|current platform: (?:\S*/)?",
        WHEEL
    );
    let refused = log.find(refusal).map(|hit| hit.value()).collect_vec();
    log.find(taken)
        .map(|hit| hit.value())
        .filter(|name| !refused.contains(name))
        .filter_map(|name| name.parse().ok())
        .collect()
}

/// The Python of a wheel that runs on no other.
fn only_python(wheel: &WheelName) -> Option<Python> {
    let (python, and_later) = wheel.tags.pythons().exactly_one().ok()?;
    (!and_later).then_some(python)
}

/// The signs are tried from the surest down: the Python that failed outranks one that was only asked
/// for its version. Each pattern captures the minor.
fn python(log: &Log) -> Option<Python> {
    const FOLDER: &str = r"(?:[/-]python3\.(\d\d?t?)/|/[Pp]ython3(\d\d?)/|/cpython-3\.(\d\d?)\.)";
    let in_traceback = pattern!(r#"File "?[^" ]*"#, FOLDER);
    let in_extension = pattern!(
        r"\.cpython-3(\d+t?)-[\w-]+\.so[:)]|lib\.[\w.-]+-cpython-3(\d+t?)|\.cp3(\d+t?)-win_\w+\.pyd"
    );
    let stated = pattern!(
        r"\(python 3\.(\d+)\)|Using C?Python 3\.(\d+)|[Yy]ou(?:'re using| require) CPython 3\.(\d+t?)",
        r"|Python [\d.]+ \(you have 3\.(\d+)|different Python: 3\.(\d+)|interpreter version is incompatible: 3\.(\d+)",
        r"|matching Python [\w ]+ tag \(e\.g\., `cp3(\d+t?)`|(?i:python(?:[ _]version)?)\** ?[:=]\** ?`?3\.(\d+)",
    );
    let of_installed_torch = pattern!(r"satisfied: torch(?:[=<>~!]\S*)? in \S*", FOLDER);
    let in_any_path = pattern!(FOLDER);
    let as_command = pattern!(r"\bpython3\.(\d+t?) ");
    commonest_python(log, in_traceback)
        .or_else(|| last_python(log, in_extension))
        .or_else(|| last_python(log, stated))
        .or_else(|| last_python(log, of_installed_torch))
        .or_else(|| commonest_python(log, in_any_path))
        .or_else(|| python_in_prose(log))
        .or_else(|| last_python(log, as_command))
}

fn python_with_minor(minor: &str) -> Option<Python> {
    format!("3.{minor}").parse().ok()
}

fn last_python(log: &Log, sign: &Regex) -> Option<Python> {
    let mut last_first = log.find(sign).rev();
    last_first.find_map(|hit| python_with_minor(hit.value()))
}

/// Another Python's folder may be on the path too, so the Python with the most paths wins.
fn commonest_python(log: &Log, sign: &Regex) -> Option<Python> {
    let seen = log
        .find(sign)
        .filter_map(|hit| python_with_minor(hit.value()))
        .collect_vec();
    let counts = seen.iter().counts();
    seen.iter().copied().max_by_key(|python| counts[python])
}

/// The last "Python 3.12" that is no requirement, as "requires Python 3.12" and "Python 3.12+" are.
fn python_in_prose(log: &Log) -> Option<Python> {
    let mention = pattern!(
        r"(?<wanted>(?:for|requires?|with|to) )?(?:Python|\bpython) 3\.(?<minor>\d+)(?:\.\d|\b[^+])"
    );
    let mut last_first = log.find(mention).rev().filter(|hit| !hit.has("wanted"));
    last_first.find_map(|hit| python_with_minor(hit.group("minor")))
}

fn torch(log: &Log) -> Option<TorchInstall> {
    let mentions = torch_mentions(log);
    let last = mentions.last()?;
    // pip lists PyPI's torch without the local version that torch itself reports.
    let with_accel = mentions
        .iter()
        .rfind(|other| other.torch() == last.torch() && other.accel.is_some());
    let mut torch = with_accel.unwrap_or(last).clone();
    if torch.accel.is_none() {
        torch.accel = torch_accel(log);
    }
    Some(torch)
}

/// The torches that the log shows as installed, from the least sure to the surest.
fn torch_mentions(log: &Log) -> Vec<TorchInstall> {
    let listed = pattern!(TORCH, r"(?:==| |-)", TORCH_VERSION);
    let installed = pattern!(
        r"(?:Successfully installed (?:[\w.-]+-\d\S* )*torch-|[+~] torch==)",
        TORCH_VERSION
    );
    let reported = pattern!(
        // By xformers, by pip's check, and by `pip show`.
        r"(?:PyTorch \S+ with CUDA \w+ \(you have |you have torch |Name: torch ?Version: ",
        // By `pip install`.
        r"|satisfied: torch(?:[=<>~!]\S*)? in [^()]*(?:\(from [^()]*(?:\([^()]*\)[^()]*)*\) )?\(",
        // By a `print`, and by DeepSpeed's report.
        r#"|torch\.__version__(?:[)"': ]*(?:= )?|[^<>=$]{0,150}?\)["'] ?)|torch version \.+ |"#,
        // In a form or a table, as "PyTorch version: …".
        TORCH,
        r#"(?:[ _](?i:version))?[*"']* ?[:=|][*"']* ?[`"']?v?)"#,
        TORCH_VERSION
    );
    let last_install = log.last(installed);
    // Whatever the log said before the last install is out of date.
    let since = last_install.as_ref().map_or(0, Hit::start);
    log.find(listed)
        .filter(|hit| lists_what_is_installed(log, hit))
        .chain(last_install)
        .chain(log.find(reported))
        .filter(|hit| hit.start() >= since)
        .filter_map(|hit| hit.value().parse().ok())
        .collect()
}

/// Whether this `torch 2.8.0`, `torch==2.8.0` or `torch-2.8.0` is installed, and not merely wanted.
fn lists_what_is_installed(log: &Log, hit: &Hit) -> bool {
    let text = hit.text().to_ascii_lowercase();
    let name_at = hit.start() + text.find("torch").unwrap_or_default();
    let follows = log.rest(hit.end());
    // With a dash it is a file's name, except in YOLO's banner, "torch-2.8.0 CUDA:0".
    let is_file = text.contains('-') && !follows.starts_with(" CUDA:");
    // xformers says "built for: PyTorch 2.8.0 with CUDA 1208".
    let is_built_for = follows.starts_with(" with CUDA 1");
    let is_pin = text.contains("==");
    !(is_file
        || is_built_for
        || is_argument(log, name_at)
        || is_wanted_or_gone(log, name_at, is_pin))
}

/// Whether the name at `name_at` is an argument of an install command.
fn is_argument(log: &Log, name_at: usize) -> bool {
    const LONGEST_COMMAND: usize = 300;
    let command = pattern!(r"\b(?:install|add|download)(?: [^ $]+)* \W?(?:py)?$");
    let reach = log.column(name_at).min(LONGEST_COMMAND);
    let Some(command) = log.before(name_at, reach, command) else {
        return false;
    };
    // After a lost line break, it may be the output of a `pip freeze` or `pip list` that came next.
    !command.text().contains("freeze") && !command.text().contains(" list")
}

/// Whether the words before the name at `name_at` make it a requirement, a download or a removal.
fn is_wanted_or_gone(log: &Log, name_at: usize, is_pin: bool) -> bool {
    const LONGEST_LEAD: usize = 30;
    let lead = pattern!(
        r"(?i)(?:\b(?:requires?d?|requirement|needs?|depends on|for|to|in|since|than|before|after|from|because|only",
        r"|against|collecting|satisfied|downloading|download|cached|uninstalling|uninstalled|installation|requested",
        r#"|(?:built|compiled|compatible) with):? |(?<dash>(?:^| )- )|[`(>])["'`]?(?:py)?$"#,
    );
    match log.before(name_at, LONGEST_LEAD, lead) {
        // A dash before `torch==` is uv's mark for a removal. Before `torch 2.8.0` it is a bullet.
        Some(lead) if lead.has("dash") => is_pin,
        Some(_) => true,
        None => false,
    }
}

/// What the log says of torch's accelerator, apart from a local version.
fn torch_accel(log: &Log) -> Option<Accel> {
    let cpu = pattern!(
        r"Torch not compiled with CUDA|\bpytorch [\d.]+ (?:py[\d.]+_)?cpu_",
        r"|CUDA used to build PyTorch ?: None ?ROCM used to build PyTorch ?: N/A",
    );
    torch_cuda(log)
        .or_else(|| torch_rocm(log))
        .or_else(|| log.has(cpu).then_some(Accel::CPU))
}

fn torch_cuda(log: &Log) -> Option<Accel> {
    let stated = pattern!(
        r#"(?:CUDA used to build PyTorch ?:|torch\.version\.cuda[)"':= ]*|PyTorch has CUDA [Vv]ersion=?) ?(\d+\.\d)"#,
        // The build string in `conda list`, which may leave out the dot.
        r"|\bpytorch [\d.]+ (?:py[\d.]+_)?cuda(\d+\.?\d)",
    );
    let version = log.last(stated)?.value();
    let prefix = if version.contains('.') { "cuda" } else { "cu" };
    format!("{prefix}{version}").parse().ok()
}

fn torch_rocm(log: &Log) -> Option<Accel> {
    let stated = pattern!(r"ROCM used to build PyTorch ?: (\d+\.\d+)");
    format!("rocm{}", log.last(stated)?.value()).parse().ok()
}

fn os(log: &Log) -> Option<Os> {
    // A library's own messages hold source paths from the machine that built it, so no sign is a bare path.
    let signs = [
        (
            Os::Windows,
            pattern!(
                r#"File "[A-Za-z]:/|(?:\bin|PS) [A-Za-z]:/|/Lib/site-packages|DLL load|\[MSC v|OS ?: Microsoft"#
            ),
        ),
        (
            Os::Mac,
            pattern!(r"-darwin\.so|\.dylib\b|OS ?: macOS|/Users/\w+/\S*lib/python3"),
        ),
        (
            Os::Linux,
            pattern!(r"-linux-gnu|\.so\b|platform ?: Linux|/lib(?:64)?/python3"),
        ),
    ];
    signs
        .into_iter()
        .find(|(_, sign)| log.has(sign))
        .map(|(os, _)| os)
}

fn cpu(log: &Log) -> Option<Cpu> {
    let named = pattern!(
        r"(x86_64|aarch64)-(?:linux-gnu|with-glibc)|(?:Architecture: |\(|linux-|win-)(x86_64|aarch64|arm64|(?i:amd64))"
    );
    match log.last(named)?.value() {
        "aarch64" | "arm64" => Some(Cpu::Aarch64),
        _ => Some(Cpu::X86_64),
    }
}

fn gpu(log: &Log) -> Option<Gpu> {
    let capability = pattern!(
        r"with CUDA capability (sm_\d+)|(?i:(?:compute|cuda) capability):? (\d+\.\d)\b|NVIDIA [\w -]+, (\d+\.\d) "
    );
    let named = pattern!(r"(?:NVIDIA|GeForce|Tesla|GPU:) [\w -]{2,40}");
    let stated = log
        .find(capability)
        .find_map(|hit| hit.value().parse().ok());
    log.find(named)
        .find_map(|hit| Gpu::named_in(hit.text()))
        .or(stated)
}
