//! With no log: each installed extension against torch, the C library and the GPU. Files are read, never loaded.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::Quote;
use super::finding::{Cause, Finding};
use crate::client::{Probe, Setup};
use crate::compat::{Evidence, Fit, Mismatch, Need, Needs, fit};
use crate::inspect::{self, Member, Obstacle, TorchLibraries, Verdict};

use crate::python::{ProjectName, WheelTags};
use crate::pytorch::TorchBuilds;
use crate::pytorch::projects::{comes_with_torch, needs_compiled_code};
use crate::report::Level;

/// How many of a package's obstacles are quoted.
const QUOTED: usize = 8;

pub(crate) fn examine(probe: &Probe, setup: &Setup) -> Vec<Finding> {
    let torch = probe
        .torch_folder
        .as_deref()
        .map(TorchLibraries::read)
        .transpose();
    let unread = torch.as_ref().err().map(|error| {
        Finding::new(
            Cause::LoadFailed,
            "torch".parse().ok(),
            format!("could not be read, so no symbols were compared: {error}"),
        )
        .advising("If torch does not import, reinstall it.")
        .warning()
    });
    let torch = torch.ok().flatten();
    let packages = probe
        .installed
        .par_iter()
        .filter(|(project, _)| !comes_with_torch(project));
    let found = packages
        .flat_map_iter(|(project, info)| examine_package(project, info, torch.as_ref(), setup));
    let mut findings: Vec<_> = found.chain(unread).collect();
    findings.sort_by_key(|finding| {
        (
            finding.level != Level::Error,
            finding.cause != Cause::CpuTorch,
        )
    });
    findings
}

fn examine_package(
    project: &ProjectName,
    info: &Path,
    torch: Option<&TorchLibraries>,
    setup: &Setup,
) -> Vec<Finding> {
    let Some(members) = compiled_files(info) else {
        return Vec::new();
    };
    let finding = |cause, predicate: &str| Finding::new(cause, Some(project.clone()), predicate);
    if members.is_empty() {
        return needs_compiled_code(project)
            .then(|| finding(Cause::NoCompiledCode, "is installed without compiled code"))
            .into_iter()
            .collect();
    }
    let contents = inspect::contents(&members);
    let glibc = contents.shared_glibc();
    let gpu_code = Some(contents.gpu_code).filter(|pieces| !pieces.is_empty());
    let needs = Needs {
        cxx11abi: Need::from_option(contents.cxx11abi, Evidence::Binary),
        gpu_code: Need::from_option(gpu_code, Evidence::Binary),
        glibc,
        glibc_by_accel: contents.glibc_by_accel,
        ..Needs::default()
    };
    let tags = tags(info);
    let mut environment = setup.environment(&TorchBuilds::default());
    // An installer or a tool such as conda judged the tags, and only the Python can have changed since.
    environment.system = environment.system.filter(|system| tags.runs_on(*system));
    if tags.pythons().next().is_none() {
        environment.python = None;
    }
    let mismatches = match fit(&tags, &needs, &environment) {
        Fit::Fails(mismatches) => mismatches.into_vec(),
        _ => Vec::new(),
    };
    let mut findings = Vec::new();
    for mismatch in &mismatches {
        let cause = match mismatch {
            Mismatch::Baseline(..) => Cause::GlibcTooOld,
            Mismatch::Gpu(..) => Cause::GpuArchMissing,
            Mismatch::Cxx11Abi(_) => Cause::Cxx11abiMismatch,
            _ => Cause::WrongPythonOrPlatform,
        };
        let found = finding(cause, &format!("does not fit: {mismatch}"));
        // Other packages often carry alternatives, of which they load one.
        findings.push(if contents.links_torch == Some(true) {
            found
        } else {
            found.warning()
        });
    }
    let Some(Verdict::WillNotLoad(failing)) = torch.map(|torch| torch.check(&members)) else {
        return findings;
    };
    let obstacles = failing
        .iter()
        .flat_map(|(path, obstacles)| obstacles.iter().map(move |obstacle| (path, obstacle)))
        .collect_vec();
    let (path, first) = obstacles[0];
    let cause = match first {
        Obstacle::System => Cause::WrongPythonOrPlatform,
        Obstacle::Library(_) | Obstacle::Runtime { .. } if setup.has_cpu_torch() => Cause::CpuTorch,
        Obstacle::Runtime { .. } => Cause::CudaRuntimeMissing,
        _ if findings
            .iter()
            .any(|found| found.cause == Cause::Cxx11abiMismatch) =>
        {
            Cause::Cxx11abiMismatch
        }
        _ => Cause::TorchAbiMismatch,
    };
    let quotes = obstacles
        .iter()
        .take(QUOTED)
        .map(|(path, obstacle)| format!("{path} {obstacle}"));
    let more = obstacles
        .len()
        .checked_sub(QUOTED)
        .filter(|more| *more > 0)
        .map(|more| format!("and {more} more"));
    let evidence = quotes
        .chain(more)
        .map(|text| Quote { line: None, text })
        .collect();
    findings.retain(|found| found.cause != cause);
    findings.insert(
        0,
        Finding {
            evidence,
            ..finding(
                cause,
                &format!("will not load with this torch, starting with {path}"),
            )
        },
    );
    findings
}

/// None when its files are not listed, as in an editable install.
fn compiled_files(info: &Path) -> Option<Vec<Member>> {
    let mut record = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_path(info.join("RECORD"))
        .ok()?;
    let paths = record
        .records()
        .flatten()
        .filter_map(|row| row.get(0).map(str::to_owned))
        .collect_vec();
    let is_library = |path: &&String| {
        path.rsplit('/').next().is_some_and(|name| {
            name.split('.')
                .skip(1)
                .any(|part| ["so", "pyd", "dll", "dylib"].contains(&part))
        })
    };
    let home = info.parent()?;
    let members: Vec<_> = paths
        .iter()
        .filter(is_library)
        .filter_map(|path| inspect::library(&home.join(path), path).ok()?)
        .collect();
    let is_editable = || {
        paths.iter().any(|path| {
            Path::new(path)
                .extension()
                .is_some_and(|extension| extension == "pth")
        })
    };
    (!members.is_empty() || !is_editable()).then_some(members)
}

fn tags(info: &Path) -> WheelTags {
    let wheel = fs_err::read_to_string(info.join("WHEEL")).unwrap_or_default();
    let tags = wheel
        .lines()
        .filter_map(|line| line.strip_prefix("Tag:")?.trim().split('-').collect_tuple());
    let (pythons, abis, platforms): (Vec<_>, Vec<_>, Vec<_>) = tags.take(16).multiunzip();
    WheelTags::parse(&pythons.join("."), &abis.join("."), &platforms.join("."))
}
