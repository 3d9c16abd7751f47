//! The rows of `torch-builds.tsv` and `torch-companions.tsv`. A site's manifest has the same rows.
//!
//! `build.rs` compiles this file too, and fails the build on a row that it refuses.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Accel, Arch};
use crate::python::{Dotted, ParseError, ProjectName, Python, System};

/// An empty cell.
const NONE: &str = "-";

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {error}")]
pub(crate) struct BadRow {
    line: usize,
    error: ParseError,
}

pub(crate) fn rows<T: FromStr<Err = ParseError>>(table: &str) -> Result<Vec<T>, BadRow> {
    let lines = (1..)
        .zip(table.lines())
        .filter(|(_, text)| !text.starts_with('#'));
    lines
        .map(|(line, text)| text.parse().map_err(|error| BadRow { line, error }))
        .collect()
}

/// One build of one release of torch, for one platform.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct TorchBuild {
    pub release: Dotted,
    pub system: System,
    pub accel: Accel,
    /// Whether its version on PyTorch's index ends in its accelerator. On PyPI none does.
    pub has_local_version: bool,
    pub on_index: Pythons,
    pub on_pypi: Pythons,
    /// Empty when it is not known.
    pub gpu_code: Vec<Arch>,
}

impl TorchBuild {
    /// Its version on PyTorch's own index: `2.9.1+cu128`.
    pub(crate) fn index_version(&self) -> String {
        if self.has_local_version {
            format!("{}+{}", self.release, self.accel.local_version())
        } else {
            self.release.to_string()
        }
    }

    pub(crate) fn pythons(&self) -> impl Iterator<Item = Python> {
        self.on_index.0.iter().chain(&self.on_pypi.0).copied()
    }
}

/// A release has its patch number.
pub(crate) fn release(text: &str) -> Result<Dotted, ParseError> {
    let version = text
        .parse::<Dotted>()
        .ok()
        .filter(|version| version.patch().is_some());
    version.ok_or_else(|| ParseError::new(text, "a release of torch: it needs its patch number"))
}

/// A build of torch is for one minor of CUDA or ROCm.
pub(crate) fn accel(text: &str) -> Result<Accel, ParseError> {
    let accel: Accel = text.parse()?;
    if accel
        .version
        .is_some_and(|version| version.minor().is_none())
    {
        return Err(ParseError::new(
            text,
            "a build of torch: it needs its minor version",
        ));
    }
    Ok(accel)
}

/// Reads torch's own list of architectures: `8.0 9.0+PTX`.
pub(crate) fn gpu_code<'a>(items: impl Iterator<Item = &'a str>) -> Result<Vec<Arch>, ParseError> {
    let read = |item| {
        Arch::with_ptx(item)
            .ok_or_else(|| ParseError::new(item, "a GPU architecture such as 8.0 or 12.0+PTX"))
    };
    items.map(read).flatten_ok().collect()
}

fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([' ', ','])
        .filter(|word| !word.is_empty() && *word != NONE)
}

fn cell(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let text = items.into_iter().join(" ");
    if text.is_empty() {
        NONE.to_owned()
    } else {
        text
    }
}

impl FromStr for TorchBuild {
    type Err = ParseError;

    fn from_str(row: &str) -> Result<Self, ParseError> {
        let cells = row.split('\t').next_tuple();
        let (version, system, build, on_index, on_pypi, gpus) =
            cells.ok_or_else(|| ParseError::new(row, "a row of six columns"))?;
        Ok(Self {
            release: release(version.split('+').next().unwrap_or(version))?,
            system: system.parse()?,
            accel: accel(build)?,
            has_local_version: version.contains('+'),
            on_index: on_index.parse()?,
            on_pypi: on_pypi.parse()?,
            gpu_code: gpu_code(words(gpus))?,
        })
    }
}

impl fmt::Display for TorchBuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            system,
            accel,
            on_index,
            on_pypi,
            gpu_code,
            ..
        } = self;
        let (on_index, on_pypi) = (cell(&on_index.0), cell(&on_pypi.0));
        write!(
            f,
            "{}\t{system}\t{accel}\t{on_index}\t{on_pypi}\t{}",
            self.index_version(),
            cell(gpu_code)
        )
    }
}

/// The Pythons that a build is published for, written as `3.10-3.14 3.14t`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pythons(pub Vec<Python>);

impl Pythons {
    /// With no `python`, whether it has any.
    pub(crate) fn has(&self, python: Option<Python>) -> bool {
        python.map_or(!self.0.is_empty(), |python| self.0.contains(&python))
    }
}

impl FromStr for Pythons {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut pythons = Vec::new();
        for word in words(text) {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            let (first, last): (Python, Python) = (first.parse()?, last.parse()?);
            if last < first {
                return Err(ParseError::new(word, "a range such as 3.10-3.14"));
            }
            pythons.extend((first.minor..=last.minor).map(|minor| Python { minor, ..first }));
        }
        Ok(Self(pythons))
    }
}

/// What PyTorch publishes beside one release of torch.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Companions {
    pub release: Dotted,
    pub torchvision: Option<Dotted>,
    pub torchaudio: Option<Dotted>,
    /// The projects that its ROCm and XPU builds require for triton. PyPI has neither.
    pub rocm_triton: Option<ProjectName>,
    pub xpu_triton: Option<ProjectName>,
}

impl Companions {
    /// torchvision and torchaudio, each with its version.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = (&'static str, Dotted)> {
        let all = [
            ("torchvision", self.torchvision),
            ("torchaudio", self.torchaudio),
        ];
        all.into_iter()
            .filter_map(|(name, version)| Some((name, version?)))
    }
}

impl FromStr for Companions {
    type Err = ParseError;

    fn from_str(row: &str) -> Result<Self, ParseError> {
        fn optional<T: FromStr>(cell: &str) -> Result<Option<T>, T::Err> {
            words(cell).next().map(str::parse).transpose()
        }
        let cells = row.split('\t').next_tuple();
        let (torch, torchvision, torchaudio, rocm, xpu) =
            cells.ok_or_else(|| ParseError::new(row, "a row of five columns"))?;
        Ok(Self {
            release: release(torch)?,
            torchvision: optional(torchvision)?,
            torchaudio: optional(torchaudio)?,
            rocm_triton: optional(rocm)?,
            xpu_triton: optional(xpu)?,
        })
    }
}

impl fmt::Display for Companions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = [
            cell(self.torchvision),
            cell(self.torchaudio),
            cell(&self.rocm_triton),
            cell(&self.xpu_triton),
        ];
        write!(f, "{}\t{}", self.release, cells.join("\t"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_row_is_refused_with_its_line() {
        for (row, cause) in [
            ("2.9 linux_x86_64 cu128 3.10 - -", "patch number"),
            ("2.9.0 linux_x86_64 cu12 3.10 - -", "minor version"),
            ("2.9.0 linux_x86_64 cu128 3.13-3.9 - -", "a range"),
            ("2.9.0 plan9 cu128 3.10 - -", "a platform"),
            ("2.9.0 linux_x86_64 cu128 3.10 - big", "GPU architecture"),
            ("2.9.0 linux_x86_64 cu128", "six columns"),
        ] {
            let table = format!("# A comment\n{}", row.replace(' ', "\t"));
            let error = rows::<TorchBuild>(&table).unwrap_err().to_string();
            assert!(
                error.starts_with("line 2: ") && error.contains(cause),
                "{error}"
            );
        }
    }

    #[test]
    fn every_row_reads_back_the_same_from_a_manifest() {
        for build in rows::<TorchBuild>(include_str!("torch-builds.tsv")).unwrap() {
            assert_eq!(build.to_string().parse(), Ok(build));
        }
        for companions in rows::<Companions>(include_str!("torch-companions.tsv")).unwrap() {
            assert_eq!(companions.to_string().parse(), Ok(companions));
        }
    }
}
