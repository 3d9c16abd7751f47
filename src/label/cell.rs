//! The columns of a table that describe a build, and what a cell claims in each.

use super::keyword::Keyword;
use super::limit::{self, Limit};
use super::scan::limited;
use super::{Claim, Label};
use crate::python::Dotted;
use crate::pytorch::{Accel, Arch, Backend};

/// What the bare numbers of a column are versions of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Versions {
    Cuda,
    Rocm,
    Torch,
    Python,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuildColumn {
    /// The catalog's own name for the row, such as `pt28-cu128-cp312`.
    Tag,
    Variant,
    Platform,
    Abi,
    Gpu,
    Versions(Versions),
    /// One end of a range of versions, such as "Min PyTorch".
    Limit(Versions, Limit),
}

/// Looks a header up by its letters and digits alone, so that "PyTorch Ver." is found as `pytorch`.
pub(crate) fn find_by_header<T>(header: &str, by_key: impl Fn(&str) -> Option<T>) -> Option<T> {
    const MAX_HEADER: usize = 60;
    let key: String = header
        .chars()
        .take(MAX_HEADER)
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    ["", "versions", "version", "ver", "names", "name", "s"]
        .iter()
        .find_map(|suffix| by_key(key.strip_suffix(suffix)?))
}

/// The answer that a cell gives, if it holds nothing but a word or a mark for yes or no.
pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
    // U+FE0F asks for a mark to be drawn as an emoji.
    let word = text.trim_end_matches(['\u{fe0f}', '.', ' ']).to_lowercase();
    match word.as_str() {
        "yes" | "y" | "true" | "1" | "1.0" | "on" | "enabled" | "✅" | "✔" | "✓" | "☑" | "√"
        | ":white_check_mark:" | ":heavy_check_mark:" => Some(true),
        "no" | "n" | "false" | "0" | "0.0" | "off" | "disabled" | "❌" | "✗" | "✘" | "✖" | "✕"
        | "×" | "❎" | ":x:" => Some(false),
        _ => None,
    }
}

impl BuildColumn {
    pub(crate) fn named(header: &str) -> Option<Self> {
        let column = find_by_header(header, Self::by_key)?;
        Some(match column {
            Self::Versions(versions) if header.contains(">=") || header.contains('≥') => {
                Self::Limit(versions, Limit::Floor)
            }
            Self::Versions(versions) if header.contains(['<', '≤']) => {
                Self::Limit(versions, Limit::Bound)
            }
            _ => column,
        })
    }

    fn by_key(key: &str) -> Option<Self> {
        Some(match key {
            "tag" | "buildtag" | "matrixtag" | "releasetag" | "cell" | "target" | "config"
            | "configuration" | "combo" | "combination" | "environment" | "env" | "folder"
            | "directory" | "release" => Self::Tag,
            "variant" | "flavor" | "flavour" => Self::Variant,
            "platform" | "os" | "system" | "operatingsystem" | "platformtag" => Self::Platform,
            "cxx" | "cxx11" | "cxx11abi" | "cxxabi" | "c11abi" | "cabi" | "abi" => Self::Abi,
            "gpu" | "arch" | "architecture" | "gpuarch" | "gpuarchitecture" | "cudaarch" | "sm"
            | "computecapability" | "archlist" | "torchcudaarchlist" => Self::Gpu,
            _ => {
                return Versions::by_key(key)
                    .map(Self::Versions)
                    .or_else(|| Self::limit(key));
            }
        })
    }

    /// A key such as `minpytorch` or `torchversionmax`.
    fn limit(key: &str) -> Option<Self> {
        #[rustfmt::skip]
        const WORDS: [(&[&str], Limit); 2] = [
            (&["minimum", "min", "atleast", "since", "oldest", "earliest", "lowest"], Limit::Floor),
            (&["maximum", "max", "atmost", "upto", "until", "before", "highest"], Limit::Bound),
        ];
        for (words, limit) in WORDS {
            for word in words {
                let Some(rest) = key.strip_prefix(word).or(key.strip_suffix(word)) else {
                    continue;
                };
                let rest = rest
                    .trim_start_matches("supported")
                    .trim_start_matches("required")
                    .trim_end_matches("required")
                    .trim_end_matches("version");
                if let Some(versions) = Versions::by_key(rest) {
                    return Some(Self::Limit(versions, limit));
                }
            }
        }
        None
    }

    /// What `text` claims in this column. A spreadsheet drops the zeros at the end of a version.
    pub(super) fn read(self, text: &str, is_spreadsheet: bool) -> Label {
        match self {
            Self::Tag | Self::Variant => Label::of_tag(text),
            Self::Platform => Label::of_heading(text),
            Self::Abi => Label {
                cxx11abi: abi(text),
                ..Label::default()
            },
            Self::Gpu => {
                let listed = Label {
                    archs: arch_list(text),
                    ..Label::default()
                };
                listed.and(&Label::of_heading(text))
            }
            Self::Versions(versions) => versions.read(text, is_spreadsheet),
            Self::Limit(Versions::Torch, limit) => Label {
                torch: limited(Versions::Torch.read(text, is_spreadsheet).torch, limit),
                ..Label::default()
            },
            // The oldest CUDA or Python that a project supports says nothing about a build.
            Self::Limit(..) => Label::default(),
        }
    }
}

impl Versions {
    fn by_key(key: &str) -> Option<Self> {
        Some(match key {
            "cuda" | "cu" | "cudatoolkit" | "accel" | "accelerator" | "backend" | "compute"
            | "computeplatform" | "hardware" | "hardwareplatform" | "device" | "cudarocm" => {
                Self::Cuda
            }
            "rocm" | "hip" => Self::Rocm,
            "torch" | "pytorch" | "pt" => Self::Torch,
            "python" | "py" | "cpython" | "pythontag" | "pytag" => Self::Python,
            _ => return None,
        })
    }

    fn keyword(self) -> Keyword {
        match self {
            Self::Cuda => Keyword::Backend(Backend::Cuda),
            Self::Rocm => Keyword::Backend(Backend::Rocm),
            Self::Torch => Keyword::Torch,
            Self::Python => Keyword::Python,
        }
    }

    fn read(self, text: &str, is_spreadsheet: bool) -> Label {
        if !starts_with_version(text) {
            return Label::of_heading(text);
        }
        let has_decimal_comma =
            text.len() <= "12,10".len() && text.chars().all(|c| c.is_ascii_digit() || c == ',');
        let text = if has_decimal_comma {
            &text.replace(',', ".")
        } else {
            text
        };
        let text = match (self, text) {
            // Python 3.1 had no wheels, so this lost its zero.
            (Self::Python, "3.1") => "3.10",
            (Self::Torch, "2") if is_spreadsheet => "2.0",
            _ => text,
        };
        let mut label = Label::of_heading_after(Some(self.keyword()), text);
        if is_spreadsheet {
            label.accel = with_dropped_zero(label.accel);
        }
        label
    }
}

/// Whether a cell starts with a bare version, perhaps behind a limit: `2.8` or "before 2.7".
fn starts_with_version(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let number = limit::before_number(&text).map_or(text.as_str(), |(_, number)| number);
    number
        .trim_start_matches(['v', '=', ' '])
        .starts_with(|c: char| c.is_ascii_digit())
}

/// A spreadsheet's `13` may be any 13.x, or a 13.0 that lost its zero.
fn with_dropped_zero(claim: Claim<Accel>) -> Claim<Accel> {
    if let Claim::One(major) = claim
        && let Some(version) = major.version
        && version.minor().is_none()
    {
        let version = Some(Dotted::new(&[version.major(), 0]));
        return Claim::Either(major, Accel { version, ..major });
    }
    claim
}

/// Whether a cell names the C++11 ABI. What follows its first words, as in "new (default)", is
/// a remark.
fn abi(text: &str) -> Claim<bool> {
    let answer = text.split(['(', ',']).next().unwrap_or_default().trim();
    if let Some(is_new) = yes_or_no(answer) {
        return Claim::One(is_new);
    }
    let answer = answer.to_ascii_lowercase();
    match answer
        .trim_end_matches("abi")
        .trim_end_matches([' ', '-', '_'])
    {
        "new" | "modern" => Claim::One(true),
        "old" | "legacy" | "c++98" | "c++03" | "cxx03" => Claim::One(false),
        _ => Label::of_heading(text).cxx11abi,
    }
}

/// A list such as `8.0;8.6;9.0+PTX`. Any other word in it makes it prose.
fn arch_list(text: &str) -> Vec<Arch> {
    let items = text
        .split([' ', ',', ';', '/', '\n'])
        .filter(|item| !item.is_empty());
    let archs: Option<Vec<_>> = items.map(Arch::with_ptx).collect();
    archs.unwrap_or_default().concat()
}
