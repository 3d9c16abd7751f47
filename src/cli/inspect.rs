//! `wheelgrid inspect`

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::output::{self, count};
use super::{Outcome, Result};
use crate::inspect::{self, Format, Inspection, Member, TorchLibraries, Verdict};
use crate::model::{Link, Sha256};
use crate::net;
use crate::python::{Dotted, Metadata, WheelName};
use crate::pytorch::{Accel, Arch, Coverage, Gpu};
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
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let read_torch = |path: &PathBuf| {
        TorchLibraries::read(path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let torch = arguments.against.as_ref().map(read_torch).transpose()?;
    let read: Vec<_> = arguments
        .wheels
        .par_iter()
        .with_max_len(1)
        .map(|wheel| read(wheel))
        .collect::<Result<_>>()?;

    let (mut records, mut report) = (Vec::new(), Report::default());
    for (origin, filename, inspection) in &read {
        match inspection {
            Ok(wheel) => {
                wheel
                    .problems()
                    .for_each(|problem| report.push(Code::UnreadBinary, origin, problem));
                records.push(Record::new(filename, wheel, torch.as_ref()));
            }
            Err(reason) => report.push(
                Code::CorruptWheel,
                origin,
                format!("{filename} cannot be installed: {reason}"),
            ),
        }
    }
    if arguments.json {
        output::json(&records)?;
    } else {
        output::lines(
            records
                .iter()
                .flat_map(|record| record.lines().chain([String::new()])),
        )?;
    }
    output::report(&report, true);
    let fails = |record: &Record| {
        record
            .against
            .as_ref()
            .is_some_and(|against| !against.members.is_empty())
    };
    Ok(Outcome::findings_if(
        report.has(Level::Warning) || records.iter().any(fails),
    ))
}

/// The inner `Err` says why the wheel is corrupt.
fn read(wheel: &str) -> Result<(Origin, String, std::result::Result<Inspection, String>)> {
    let (place, filename, inspection) = if wheel.contains("://") {
        let link: Link = wheel
            .parse()
            .map_err(|reason| format!("a wheel's URL cannot be used: {reason}"))?;
        let file = net::download(link.as_str(), MAX_DOWNLOAD)
            .map_err(|error| format!("{link}: {error}"))?;
        (
            link.to_string(),
            link.file_name().into_owned(),
            inspect::wheel(file.path()),
        )
    } else {
        let path = Path::new(wheel);
        (
            wheel.to_owned(),
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            inspect::wheel(path),
        )
    };
    match inspection {
        Ok(inspection) => Ok((Origin::file(place), filename, Ok(inspection))),
        Err(inspect::Error::Corrupt(reason)) => Ok((Origin::file(place), filename, Err(reason))),
        Err(error) => Err(error.into()),
    }
}

#[derive(Serialize)]
struct Record<'a> {
    filename: &'a str,
    sha256: Sha256,
    size: u64,
    metadata: MetadataRecord<'a>,
    native: bool,
    #[serde(flatten)]
    code: Targets,
    /// The named GPUs for which every source file has code, and those for which only some have.
    gpus: Option<Vec<Gpu>>,
    gpus_in_part: Option<Vec<Gpu>>,
    uses_accel: Option<bool>,
    cuda_runtimes: &'a [u16],
    toolkits: &'a [Dotted],
    other_accels: &'a [Accel],
    links_torch: Option<bool>,
    stable_abi: bool,
    cxx11abi: Option<bool>,
    glibc: Option<Dotted>,
    glibcxx: Option<Dotted>,
    members: Vec<MemberRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<Against>,
}

#[derive(Serialize)]
struct MetadataRecord<'a> {
    name: &'a str,
    version: String,
    requires_python: Option<&'a str>,
    requires_torch: Vec<String>,
    agrees: bool,
    disagreement: Option<String>,
}

/// Both are unknown when there is no code that was read, and may be some that was not.
#[derive(Serialize)]
struct Targets {
    sass: Option<Vec<String>>,
    ptx: Option<Vec<String>>,
}

#[derive(Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "these are keys of the JSON")]
struct MemberRecord<'a> {
    path: &'a str,
    size: u64,
    format: Format,
    vendored: bool,
    read: bool,
    #[serde(flatten)]
    code: Targets,
    images: usize,
    relocatable: bool,
    toolkit: Option<Dotted>,
    needed: Vec<&'a str>,
    torch_symbols: usize,
    stable_abi: bool,
    cxx11abi: Option<bool>,
    glibc: Option<Dotted>,
    glibcxx: Option<Dotted>,
}

#[derive(Serialize)]
struct Against {
    verdict: &'static str,
    members: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    path: String,
    reasons: Vec<String>,
}

impl<'a> Record<'a> {
    fn new(filename: &'a str, wheel: &'a Inspection, torch: Option<&TorchLibraries>) -> Self {
        let contents = &wheel.contents;
        let gpus = |coverage| {
            let covered = Gpu::named().filter(|gpu| gpu.coverage(&contents.gpu_code) == coverage);
            (!contents.gpu_code.is_empty()).then(|| covered.collect())
        };
        Self {
            filename,
            sha256: wheel.sha256,
            size: wheel.size,
            metadata: MetadataRecord::new(filename, &wheel.metadata.fields),
            native: contents.native,
            code: Targets::of(
                &wheel
                    .members
                    .iter()
                    .filter(|member| !member.is_vendored())
                    .collect_vec(),
            ),
            gpus: gpus(Coverage::All),
            gpus_in_part: gpus(Coverage::Some),
            uses_accel: contents.uses_accel,
            cuda_runtimes: &contents.cuda_runtimes,
            toolkits: &contents.toolkits,
            other_accels: &contents.other_accels,
            links_torch: contents.links_torch,
            stable_abi: contents.stable_abi,
            cxx11abi: contents.cxx11abi,
            glibc: contents.glibc,
            glibcxx: contents.glibcxx,
            members: wheel.members.iter().map(MemberRecord::new).collect(),
            against: torch.map(|torch| torch.check(&wheel.members).into()),
        }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let MetadataRecord {
            name,
            version,
            disagreement,
            ..
        } = &self.metadata;
        let agreement = disagreement
            .as_deref()
            .unwrap_or("agrees with the file name");
        let python = self
            .metadata
            .requires_python
            .map(|versions| format!("python{versions}"));
        let runtimes = self
            .cuda_runtimes
            .iter()
            .map(|major| format!("CUDA {major}"));
        let torch = match (self.links_torch, self.stable_abi, self.cxx11abi) {
            (None, ..) => "unknown",
            (Some(false), ..) => "not linked",
            (_, true, _) => "linked through the stable ABI",
            (_, _, Some(true)) => "linked, with the C++11 ABI",
            (_, _, Some(false)) => "linked, with the pre-C++11 ABI",
            _ => "linked",
        };
        let with_code = self.members.iter().filter(|member| member.images > 0);
        let is_all_vendored = with_code.map(|member| member.vendored).all_equal_value() == Ok(true);
        let code = if is_all_vendored {
            "in vendored libraries only".into()
        } else {
            self.code.text()
        };
        let floor = |version: Option<Dotted>| {
            version
                .map(|version| format!("{version} or later"))
                .unwrap_or_default()
        };
        let facts = [
            ("sha256", self.sha256.to_string()),
            (
                "size",
                count(self.size.try_into().unwrap_or(usize::MAX), "byte"),
            ),
            ("METADATA", format!("{name} {version}: {agreement}")),
            (
                "requires",
                python
                    .iter()
                    .chain(&self.metadata.requires_torch)
                    .join(", "),
            ),
            (
                "compiled code",
                if self.native {
                    count(self.members.len(), "member")
                } else {
                    "none".into()
                },
            ),
            ("GPU code", if self.native { code } else { String::new() }),
            ("has code for", self.gpus.iter().flatten().join(" ")),
            ("in part for", self.gpus_in_part.iter().flatten().join(" ")),
            (
                "runtime",
                runtimes
                    .chain(self.other_accels.iter().map(|accel| accel.title()))
                    .join(", "),
            ),
            ("toolkit", self.toolkits.iter().join(", ")),
            (
                "torch",
                if self.native {
                    torch.into()
                } else {
                    String::new()
                },
            ),
            ("glibc", floor(self.glibc)),
            ("GLIBCXX", floor(self.glibcxx)),
        ];
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let mut lines = vec![self.filename.to_owned()];
        lines.extend(output::aligned(
            &facts
                .map(|(key, value)| [format!("  {key}"), value])
                .collect_vec(),
        ));
        for (title, vendored) in [("members", false), ("vendored", true)] {
            let members = self
                .members
                .iter()
                .filter(|member| member.vendored == vendored);
            let rows = members
                .map(|member| [format!("    {}", member.path), member.text()])
                .collect_vec();
            lines.extend(
                (!rows.is_empty())
                    .then(|| format!("  {title}"))
                    .into_iter()
                    .chain(output::aligned(&rows)),
            );
        }
        lines
            .into_iter()
            .chain(self.against.iter().flat_map(Against::lines))
    }
}

impl<'a> MetadataRecord<'a> {
    fn new(filename: &str, metadata: &'a Metadata) -> Self {
        let disagreement = match filename.parse::<WheelName>() {
            Err(reason) => Some(format!("installers refuse the file name, as {reason}")),
            Ok(name) if name.project != metadata.project => {
                Some(format!("the file name says {}", name.project))
            }
            Ok(name) if name.version() != metadata.version => {
                Some(format!("the file name says {}", name.spelled_version()))
            }
            Ok(_) => None,
        };
        Self {
            name: metadata.project.as_str(),
            version: metadata.version.to_string(),
            requires_python: metadata
                .requires_python
                .as_ref()
                .map(crate::python::RequiresPython::as_str),
            requires_torch: metadata
                .required_torch()
                .iter()
                .map(ToString::to_string)
                .collect(),
            agrees: disagreement.is_none(),
            disagreement,
        }
    }
}

impl Targets {
    fn of(members: &[&Member]) -> Self {
        let archs = members
            .iter()
            .flat_map(|member| &member.gpu.archs)
            .sorted()
            .dedup()
            .collect_vec();
        let is_read = |member: &&Member| {
            member
                .linkage
                .as_ref()
                .is_some_and(|linkage| linkage.other_gpu_code.is_none())
        };
        let is_known = !archs.is_empty() || members.iter().all(is_read);
        let (sass, ptx): (Vec<_>, _) = archs
            .into_iter()
            .partition(|arch| matches!(arch, Arch::Sass(..)));
        let numbers =
            |archs: Vec<&Arch>| is_known.then(|| archs.into_iter().map(Arch::number).collect());
        Self {
            sass: numbers(sass),
            ptx: numbers(ptx),
        }
    }

    fn text(&self) -> String {
        let (Some(sass), Some(ptx)) = (&self.sass, &self.ptx) else {
            return "unknown".into();
        };
        let kinds = [("SASS", sass), ("PTX", ptx)]
            .into_iter()
            .filter(|(_, archs)| !archs.is_empty());
        let text = kinds
            .map(|(kind, archs)| format!("{kind} {}", archs.join(" ")))
            .join(", ");
        if text.is_empty() { "none".into() } else { text }
    }
}

impl<'a> MemberRecord<'a> {
    fn new(member: &'a Member) -> Self {
        Self {
            path: &member.path,
            size: member.size,
            format: member.format,
            vendored: member.is_vendored(),
            read: member.linkage.is_some(),
            code: Targets::of(&[member]),
            images: member.gpu.images,
            relocatable: member.gpu.is_relocatable,
            toolkit: member.gpu.toolkit,
            needed: member.needed().collect(),
            torch_symbols: member.torch_imports().count(),
            stable_abi: member.uses_stable_abi(),
            cxx11abi: member.cxx11abi(),
            glibc: member.linkage.as_ref().and_then(|linkage| linkage.glibc),
            glibcxx: member.linkage.as_ref().and_then(|linkage| linkage.glibcxx),
        }
    }

    fn text(&self) -> String {
        let code = match (self.read, &self.code.sass, self.images) {
            (false, ..) => "not read".into(),
            (_, None, _) => "GPU code for unknown targets".into(),
            (_, _, 0) => "no GPU code".into(),
            _ => self.code.text(),
        };
        let notes = [
            self.relocatable.then(|| "relocatable".into()),
            self.toolkit.map(|toolkit| format!("toolkit {toolkit}")),
            (self.torch_symbols > 0).then(|| count(self.torch_symbols, "torch symbol")),
        ];
        [code]
            .into_iter()
            .chain(notes.into_iter().flatten())
            .join("; ")
    }
}

impl From<Verdict> for Against {
    fn from(verdict: Verdict) -> Self {
        let (verdict, failing) = match verdict {
            Verdict::WillNotLoad(failing) => ("will not load", failing),
            Verdict::NoMissingSymbols => ("no missing symbols", Vec::new()),
            Verdict::Unknown => ("unknown", Vec::new()),
        };
        let failures = failing.into_iter().map(|(path, obstacles)| Failure {
            path,
            reasons: obstacles.iter().map(ToString::to_string).collect(),
        });
        Self {
            verdict,
            members: failures.collect(),
        }
    }
}

impl Against {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("  against this torch: {}", self.verdict)];
        for Failure { path, reasons } in &self.members {
            lines.push(format!("    {path}"));
            lines.extend(
                reasons
                    .iter()
                    .take(SHOWN)
                    .map(|reason| format!("      {reason}")),
            );
            lines.extend(
                (reasons.len() > SHOWN)
                    .then(|| format!("      and {} more", reasons.len() - SHOWN)),
            );
        }
        lines
    }
}
