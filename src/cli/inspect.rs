//! `wheelgrid inspect`

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::output::{self, count};
use super::{Outcome, Result};
use crate::inspect::description::{
    Archs, Extent, MemberDescription, VerdictDescription, WheelDescription,
};
use crate::inspect::{self, Inspection, TorchLibraries};
use crate::model::Link;
use crate::net;
use crate::report::{Code, Level, Origin, Report};

const MAX_DOWNLOAD: u64 = 16 << 30;
/// How many reasons are shown for each member that will not load. The JSON has all.
const SHOWN: usize = 8;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Wheel files, or their URLs
    #[arg(value_name = "WHEEL", required = true)]
    wheels: Vec<String>,
    /// Look for what the wheels need in this torch: its wheel, or an environment that has it
    #[arg(long, value_name = "TORCH")]
    against: Option<PathBuf>,
    /// Of a wheel at a URL, read only the start of each library, as `sync` does at first
    #[arg(long)]
    sample: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let torch = arguments.against.as_deref().map(read_torch).transpose()?;
    // Wheels differ greatly in size, so each is a task of its own.
    let places = arguments.wheels.par_iter().with_max_len(1);
    let files: Vec<_> = places
        .map(|place| read(place, arguments.sample))
        .collect::<Result<_>>()?;

    let mut report = Report::default();
    let mut wheels = Vec::new();
    for file in &files {
        match &file.inspection {
            Ok((inspection, extent)) => {
                for problem in inspection.problems() {
                    report.push(Code::UnreadBinary, &file.origin, problem);
                }
                wheels.push(WheelDescription::new(
                    &file.name,
                    inspection,
                    *extent,
                    torch.as_ref(),
                ));
            }
            Err(reason) => {
                let message = format!("{} cannot be installed: {reason}", file.name);
                report.push(Code::CorruptWheel, &file.origin, message);
            }
        }
    }
    if arguments.json {
        output::json(&wheels)?;
    } else {
        output::lines(wheels.iter().flat_map(wheel_lines))?;
    }
    output::report(&report, true);
    let has_findings =
        report.has(Level::Warning) || wheels.iter().any(WheelDescription::will_not_load);
    Ok(Outcome::findings_if(has_findings))
}

fn read_torch(path: &Path) -> Result<TorchLibraries> {
    TorchLibraries::read(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

struct InspectedFile {
    origin: Origin,
    name: String,
    /// An `Err` says why the wheel is corrupt.
    inspection: std::result::Result<(Inspection, Extent), String>,
}

/// Inspects the wheel at a path or URL.
fn read(place: &str, wants_sample: bool) -> Result<InspectedFile> {
    if !place.contains("://") {
        let path = Path::new(place);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        return InspectedFile::new(place, &name, read_whole(path));
    }
    let link: Link = place
        .parse()
        .map_err(|reason| format!("a wheel's URL cannot be used: {reason}"))?;
    let failed = |error| format!("{link}: {error}");
    let reading = if wants_sample {
        let sample = net::sample(link.as_str(), |file| inspect::sample(file, file.size));
        let (inspection, fetched) = sample.map_err(failed)?;
        inspection.map(|inspection| (inspection, Extent::Sample(fetched)))
    } else {
        let download = net::download(link.as_str(), MAX_DOWNLOAD).map_err(failed)?;
        read_whole(download.path())
    };
    InspectedFile::new(link.as_str(), &link.file_name(), reading)
}

type Reading = std::result::Result<(Inspection, Extent), inspect::Error>;

fn read_whole(path: &Path) -> Reading {
    let (inspection, sha256) = inspect::wheel(path)?;
    Ok((inspection, Extent::Whole(sha256)))
}

impl InspectedFile {
    /// `place` and `name` are those by which the user knows the file.
    fn new(place: &str, name: &str, reading: Reading) -> Result<Self> {
        let inspection = match reading {
            Ok(inspection) => Ok(inspection),
            Err(inspect::Error::Corrupt(reason)) => Err(reason),
            Err(inspect::Error::Io(error)) => return Err(error.into()),
        };
        Ok(Self {
            origin: Origin::file(place),
            name: name.to_owned(),
            inspection,
        })
    }
}

fn wheel_lines(wheel: &WheelDescription<'_>) -> Vec<String> {
    let mut lines = vec![wheel.filename.to_owned()];
    lines.extend(output::aligned(&fact_rows(wheel)));
    let (vendored, own): (Vec<_>, _) = wheel.members.iter().partition(|member| member.vendored);
    for (title, members) in [("members", own), ("vendored", vendored)] {
        if !members.is_empty() {
            lines.push(format!("  {title}"));
            let rows = members.into_iter().map(member_row).collect_vec();
            lines.extend(output::aligned(&rows));
        }
    }
    if let Some(against) = &wheel.against {
        lines.extend(verdict_lines(against));
    }
    lines.push(String::new());
    lines
}

/// A name and a value for each fact that the wheel has.
fn fact_rows(wheel: &WheelDescription<'_>) -> Vec<[String; 2]> {
    let mut rows = Vec::new();
    let mut add = |name: &str, value: String| {
        if !value.is_empty() {
            rows.push([format!("  {name}"), value]);
        }
    };
    add("sha256", wheel.sha256.iter().join(""));
    add(
        "size",
        count(wheel.size.try_into().unwrap_or(usize::MAX), "byte"),
    );

    if let Some(read) = wheel.sampled {
        let share = (read * 100).div_ceil(wheel.size.max(1));
        add(
            "sample",
            format!("{share}% was read; the rest may have code for other GPUs"),
        );
    }

    let metadata = &wheel.metadata;
    let agreement = metadata.disagreement.as_deref();
    let agreement = agreement.unwrap_or("agrees with the file name");
    add(
        "METADATA",
        format!("{} {}: {agreement}", metadata.name, metadata.version),
    );
    let python = metadata.requires_python.map(|it| format!("python{it}"));
    add(
        "requires",
        python.iter().chain(&metadata.requires_torch).join(", "),
    );
    if !wheel.native {
        add("compiled code", "none".to_owned());
        return rows;
    }

    add("compiled code", count(wheel.members.len(), "member"));
    add("GPU code", gpu_code_text(wheel));
    add("has code for", wheel.gpus.iter().flatten().join(" "));
    add("in part for", wheel.gpus_in_part.iter().flatten().join(" "));
    let cuda = wheel
        .cuda_runtimes
        .iter()
        .map(|major| format!("CUDA {major}"));
    let others = wheel.other_accels.iter().map(|accel| accel.title());
    add("runtime", cuda.chain(others).join(", "));
    add("toolkit", wheel.toolkits.iter().join(", "));
    add("torch", torch_text(wheel).to_owned());
    if let Some(torch) = &wheel.torch {
        add("which torch", format!("it {}", torch.traces.finding()));
    }
    add("glibc", glibc_text(wheel));
    if let Some(floor) = wheel.glibcxx {
        add("GLIBCXX", format!("{floor} or later"));
    }
    rows
}

fn glibc_text(wheel: &WheelDescription<'_>) -> String {
    let mut floors = Vec::new();
    for (accel, floor) in wheel.glibc_by_accel {
        floors.push(format!("{floor} with {}", accel.title()));
    }
    match wheel.glibc {
        Some(floor) if floors.is_empty() => format!("{floor} or later"),
        _ => floors.join(", "),
    }
}

fn gpu_code_text(wheel: &WheelDescription<'_>) -> String {
    let with_code = wheel
        .members
        .iter()
        .filter(|member| member.images > 0)
        .collect_vec();
    if !with_code.is_empty() && with_code.iter().all(|member| member.vendored) {
        return "in vendored libraries only".to_owned();
    }
    archs_text(&wheel.archs)
}

fn archs_text(archs: &Archs) -> String {
    let (Some(sass), Some(ptx), Some(gfx)) = (&archs.sass, &archs.ptx, &archs.gfx) else {
        return "unknown".to_owned();
    };
    let mut kinds = Vec::new();
    for (kind, numbers) in [("SASS", sass), ("PTX", ptx), ("gfx", gfx)] {
        if !numbers.is_empty() {
            kinds.push(format!("{kind} {}", numbers.join(" ")));
        }
    }
    if kinds.is_empty() {
        return "none".to_owned();
    }
    kinds.join(", ")
}

fn torch_text(wheel: &WheelDescription<'_>) -> &'static str {
    match wheel.links_torch {
        None => "unknown",
        Some(false) => "not linked",
        Some(true) if wheel.stable_abi => "linked through the stable ABI",
        Some(true) => match wheel.cxx11abi {
            Some(true) => "linked, with the C++11 ABI",
            Some(false) => "linked, with the pre-C++11 ABI",
            None => "linked",
        },
    }
}

fn member_row(member: &MemberDescription<'_>) -> [String; 2] {
    let gpu_code = if !member.read {
        "not read".to_owned()
    } else if member.archs.sass.is_none() && member.sampled {
        "no GPU code at its start".to_owned()
    } else if member.archs.sass.is_none() {
        "GPU code for unknown targets".to_owned()
    } else if member.images == 0 {
        "no GPU code".to_owned()
    } else {
        archs_text(&member.archs)
    };
    let mut notes = vec![gpu_code];
    if member.relocatable {
        notes.push("relocatable".to_owned());
    }
    if let Some(toolkit) = member.toolkit {
        notes.push(format!("toolkit {toolkit}"));
    }
    if member.torch_symbols > 0 {
        notes.push(count(member.torch_symbols, "torch symbol"));
    }
    [format!("    {}", member.path), notes.join("; ")]
}

fn verdict_lines(against: &VerdictDescription) -> Vec<String> {
    let mut lines = vec![format!("  against this torch: {}", against.verdict)];
    for member in &against.members {
        lines.push(format!("    {}", member.path));
        for reason in member.reasons.iter().take(SHOWN) {
            lines.push(format!("      {reason}"));
        }
        if member.reasons.len() > SHOWN {
            lines.push(format!("      and {} more", member.reasons.len() - SHOWN));
        }
    }
    lines
}
