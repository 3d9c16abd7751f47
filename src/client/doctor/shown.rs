//! The environment that a log shows. What a log only asks for or refuses is not part of it.

use itertools::Itertools;
use regex::bytes::Regex;

use super::log::{Hit, Log, pattern};
use crate::client::Setup;
use crate::label::TorchInstall;
use crate::python::{Baseline, Cpu, Os, Platform, Python, WheelName};
use crate::pytorch::{Accel, Gpu};

/// A torch version. It is strict about its end, where a lost line break may have joined the next word.
pub(super) const TORCH_VERSION: &str = concat!(
    r"([12]\.\d+\.\d+(?:(?:a|rc)\d+)?(?:\.post\d+)?(?:\.dev\d+)?",
    r"(?:\+(?:cu\d+|cpu|xpu|rocm\d+(?:\.\d+)*|[a-z0-9]+(?:\.[a-z0-9]+)*))?)",
);

/// What comes before the name torch, and not before that of open-clip-torch or onnx2torch.
const TORCH: &str = r"(?:^|[^\w./-]|(?:\.|\.post|_)\d+)(?i:(?:py)?torch)";

pub(super) const WHEEL: &str = r"([A-Za-z0-9][\w.]*-\d[\w.+!-]*?\.whl)";

pub(crate) fn setup_shown(log: &Log) -> Setup {
    let wheels = accepted_wheels(log);
    let platform = log.last(pattern!(
        r"(?:[Yy]ou're on \w+|matching platform tag) \((?:e\.g\., )?`(\w+)`"
    ));
    let platform = platform.and_then(|hit| hit.value().parse::<Platform>().ok());
    let tagged = wheels
        .iter()
        .rev()
        .find_map(|wheel| wheel.tags.platforms().first());
    let system = platform.as_ref().or(tagged).map(|platform| platform.system);
    let glibc = log.last(pattern!(
        r"(?:with-|Libc version ?: )glibc-?(2\.\d+)|ldd \([^)]*\) (2\.\d+)"
    ));
    let glibc = glibc
        .and_then(|hit| hit.value().parse().ok())
        .map(Baseline::Glibc);
    let abi = pattern!(
        r#"(?:\._GLIBCXX_USE_CXX11_ABI|compiled_with_cxx11_abi\(\))[)"':= ]*(True|False)"#
    );
    Setup {
        python: python(log).or_else(|| wheels.iter().rev().find_map(only_python)),
        torch: torch(log),
        os: system.map(|system| system.os).or_else(|| os(log)),
        cpu: system.map(|system| system.cpu).or_else(|| cpu(log)),
        baseline: glibc.or(platform.and_then(|platform| platform.baseline)),
        gpu: gpu(log),
        cxx11abi: log.last(abi).map(|hit| hit.value() == "True"),
        uses_uv: log.has(pattern!(
            r"\buv (?:pip|sync|add|run)\b|Resolved \d+ packages? in|environment at: "
        )),
        ..Setup::default()
    }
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

fn only_python(wheel: &WheelName) -> Option<Python> {
    let (python, is_open) = wheel.tags.pythons().exactly_one().ok()?;
    (!is_open).then_some(python)
}

/// The Python that failed outranks one that was only asked for its version.
fn python(log: &Log) -> Option<Python> {
    const HOME: &str = r"(?:[/-]python3\.(\d\d?t?)/|/[Pp]ython3(\d\d?)/|/cpython-3\.(\d\d?)\.)";
    let read = |hit: Hit| format!("3.{}", hit.value()).parse::<Python>().ok();
    let latest = |pattern: &Regex| log.find(pattern).rev().find_map(read);
    // Another Python's folder may be on the path, so paths vote.
    let commonest = |pattern: &Regex| {
        let seen = log.find(pattern).filter_map(read).collect_vec();
        let counts = seen.iter().counts();
        seen.iter().copied().max_by_key(|python| counts[python])
    };
    let stated = pattern!(
        r"\(python 3\.(\d+)\)|Using C?Python 3\.(\d+)|[Yy]ou(?:'re using| require) CPython 3\.(\d+t?)",
        r"|Python [\d.]+ \(you have 3\.(\d+)|different Python: 3\.(\d+)|interpreter version is incompatible: 3\.(\d+)",
        r"|matching Python [\w ]+ tag \(e\.g\., `cp3(\d+t?)`|(?i:python(?:[ _]version)?)\** ?[:=]\** ?`?3\.(\d+)",
    );
    let listed =
        pattern!(r"(?:(?:for|requires?|with|to) )?(?:Python|\bpython) 3\.(\d+)(?:\.\d|\b[^+])");
    commonest(pattern!(r#"File "?[^" ]*"#, HOME))
        .or_else(|| {
            latest(pattern!(
                r"\.cpython-3(\d+t?)-[\w-]+\.so[:)]|lib\.[\w.-]+-cpython-3(\d+t?)|\.cp3(\d+t?)-win_\w+\.pyd"
            ))
        })
        .or_else(|| latest(stated))
        .or_else(|| latest(pattern!(r"satisfied: torch(?:[=<>~!]\S*)? in \S*", HOME)))
        .or_else(|| commonest(pattern!(HOME)))
        .or_else(|| log.find(listed).rev().filter(|hit| hit.group(0)[1..].starts_with("ython")).find_map(read))
        .or_else(|| latest(pattern!(r"\bpython3\.(\d+t?) ")))
}

fn torch(log: &Log) -> Option<TorchInstall> {
    let installed = pattern!(
        r"(?:Successfully installed (?:[\w.-]+-\d\S* )*torch-|[+~] torch==)",
        TORCH_VERSION
    );
    let reported = pattern!(
        r"(?:PyTorch \S+ with CUDA \w+ \(you have |you have torch |Name: torch ?Version: ",
        r"|satisfied: torch(?:[=<>~!]\S*)? in [^()]*(?:\(from [^()]*(?:\([^()]*\)[^()]*)*\) )?\(",
        r#"|torch\.__version__(?:[)"': ]*(?:= )?|[^<>=$]{0,150}?\)["'] ?)|torch version \.+ |"#,
        TORCH,
        r#"(?:[ _](?i:version))?[*"']* ?[:=|][*"']* ?[`"']?v?)"#,
        TORCH_VERSION
    );
    let listed = log
        .find(pattern!(TORCH, r"(?:==| |-)", TORCH_VERSION))
        .filter(|hit| is_listing(log, hit));
    // An install ends whatever was true before it.
    let install = log.last(installed);
    let since = install.as_ref().map_or(0, Hit::start);
    let mentions = listed
        .chain(install)
        .chain(log.find(reported))
        .filter(|hit| hit.start() >= since);
    let mentions = mentions
        .filter_map(|hit| hit.value().parse::<TorchInstall>().ok())
        .collect_vec();
    // pip lists PyPI's torch without the local version that torch itself reports.
    let last = mentions.last()?;
    let precise = mentions
        .iter()
        .rev()
        .find(|other| other.torch() == last.torch() && other.accel.is_some());
    let torch = precise.unwrap_or(last).clone();
    Some(TorchInstall {
        accel: torch.accel.or_else(|| torch_accel(log)),
        ..torch
    })
}

/// Whether `torch 2.8.0` or `torch==2.8.0` here lists what is installed, and is no wish or requirement.
fn is_listing(log: &Log, hit: &Hit) -> bool {
    let name = hit.start()
        + hit
            .group(0)
            .to_ascii_lowercase()
            .find("torch")
            .unwrap_or_default();
    let wish = pattern!(
        r"(?i)(?:\b(?:requires?d?|requirement|needs?|depends on|for|to|in|since|than|before|after|from|because|only",
        r"|against|collecting|satisfied|downloading|download|cached|uninstalling|uninstalled|installation|requested",
        r#"|(?:built|compiled|compatible) with):? |(?:^| )- |[`(>])["'`]?(?:py)?$"#,
    );
    let arguments = pattern!(r"\b(?:install|add|download)(?: [^ $]+)* \W?(?:py)?$");
    let command = log.before(name, log.column(name).min(300), arguments);
    let is_argument = command.is_some_and(|command| {
        !["freeze", " list"]
            .iter()
            .any(|word| command.group(0).contains(word))
    });
    // A dash before `torch==` is uv's mark for a removal; before `torch 2.8.0` it is a bullet.
    let is_bullet =
        |wish: &Hit| wish.group(0).trim_start().starts_with('-') && !hit.group(0).contains("==");
    let is_file = hit.group(0).contains('-') && !log.rest(hit.end()).starts_with(" CUDA:");
    let is_wish = log
        .before(name, 30, wish)
        .is_some_and(|wish| !is_bullet(&wish));
    !(is_wish || is_argument || is_file || log.rest(hit.end()).starts_with(" with CUDA 1"))
}

/// What the log says of torch's accelerator, apart from a local version.
fn torch_accel(log: &Log) -> Option<Accel> {
    let cuda = pattern!(
        r#"(?:CUDA used to build PyTorch ?:|torch\.version\.cuda[)"':= ]*|PyTorch has CUDA [Vv]ersion=?) ?(\d+\.\d)"#,
        r"|\bpytorch [\d.]+ (?:py[\d.]+_)?cuda(\d+\.?\d)",
    );
    let rocm = pattern!(r"ROCM used to build PyTorch ?: (\d+\.\d+)");
    let cpu = pattern!(
        r"Torch not compiled with CUDA|\bpytorch [\d.]+ (?:py[\d.]+_)?cpu_",
        r"|CUDA used to build PyTorch ?: None ?ROCM used to build PyTorch ?: N/A",
    );
    let named = |prefix: &str, hit: Hit| format!("{prefix}{}", hit.value()).parse().ok();
    log.last(cuda)
        .and_then(|hit| {
            named(
                if hit.value().contains('.') {
                    "cuda"
                } else {
                    "cu"
                },
                hit,
            )
        })
        .or_else(|| named("rocm", log.last(rocm)?))
        .or_else(|| log.has(cpu).then_some(Accel::CPU))
}

fn os(log: &Log) -> Option<Os> {
    // A library's own messages hold the paths of the machine that built it, so those decide nothing.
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
    log.last(named).map(|hit| {
        if matches!(hit.value(), "aarch64" | "arm64") {
            Cpu::Aarch64
        } else {
            Cpu::X86_64
        }
    })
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
        .find_map(|hit| Gpu::named_in(hit.group(0)))
        .or(stated)
}
