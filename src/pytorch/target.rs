//! Targets: the PyTorch builds that get an index each, and their names in URLs.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use itertools::Itertools;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Accel, Arch, Backend, GPU_WORDS};
use crate::python::{Dotted, ParseError};

/// Words that set a build apart from others of its torch and accelerator: `sm89`, `avx512`.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    SerializeDisplay,
    DeserializeFromStr,
)]
pub(crate) struct Variant(CompactString);

impl Variant {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('-')
    }

    /// The words of both, sorted. An architecture says all that a name such as `ada` beside it does.
    pub(crate) fn and(&self, other: &Self) -> Self {
        if other.is_empty() || self.is_empty() {
            return if other.is_empty() { self } else { other }.clone();
        }
        let words = || self.words().chain(other.words());
        let has_arch = words().any(|word| arch_in(word).is_some());
        let words = words().filter(|word| !has_arch || archs_of_name(word).is_none());
        Self(
            words
                .sorted_by_key(|word| (arch_in(word), *word))
                .dedup()
                .join("-")
                .into(),
        )
    }

    /// The code that a build of this variant holds, as far as its words tell.
    pub(crate) fn archs(&self) -> Vec<Arch> {
        let named = self
            .words()
            .filter_map(archs_of_name)
            .flatten()
            .filter_map(|arch| arch_in(arch));
        self.words().filter_map(arch_in).chain(named).collect()
    }

    /// Whether every word names a GPU, so that a machine's GPU is enough to choose it.
    pub(crate) fn is_only_gpus(&self) -> bool {
        self.words()
            .all(|word| arch_in(word).is_some() || archs_of_name(word).is_some())
    }

    pub(crate) fn word(word: &str) -> Self {
        Self(word.into())
    }
}

fn arch_in(word: &str) -> Option<Arch> {
    (word.starts_with("sm") || word.starts_with("gfx")).then(|| word.parse().ok())?
}

fn archs_of_name(word: &str) -> Option<&'static [&'static str]> {
    GPU_WORDS
        .iter()
        .find(|(name, _)| *name == word)
        .map(|(_, archs)| *archs)
}

impl FromStr for Variant {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric())
                && !word.ends_with('.')
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_'))
        };
        if text.len() <= 160 && text.split('-').all(is_word) {
            Ok(Self(text.to_ascii_lowercase().into()))
        } else {
            Err(ParseError::new(
                text,
                "a variant: use letters and digits, as in sm120 or avx512",
            ))
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A PyTorch build, or as much of one as a wheel's evidence names. The default is `simple/`.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub(crate) struct Target {
    /// Major and minor.
    pub torch: Option<Dotted>,
    pub accel: Option<Accel>,
    pub nightly: bool,
    /// The NVIDIA container release, such as 25.09.
    pub container: Option<Dotted>,
    /// Set only when it is not known to be the ABI of PyTorch's own build.
    pub cxx11abi: Option<bool>,
    pub variant: Option<Variant>,
}

impl Target {
    pub(crate) fn is_simple(&self) -> bool {
        *self == Self::default()
    }

    /// Whether PyTorch's own wheels are the torch that this target means.
    pub(crate) fn is_stock(&self) -> bool {
        !self.nightly && self.container.is_none() && self.cxx11abi.is_none()
    }

    /// Whether it is one build of the kind that PyTorch publishes, which has its own local version.
    pub(crate) fn names_a_build(&self) -> bool {
        let is_one_build = |accel: Accel| match accel.backend {
            Backend::Cuda | Backend::Rocm => accel
                .version
                .is_some_and(|version| version.minor().is_some()),
            backend => matches!(backend, Backend::Cpu | Backend::Xpu),
        };
        self.is_stock() && self.torch.is_some() && self.accel.is_some_and(is_one_build)
    }

    /// The words of its name that follow the accelerator and torch.
    pub(crate) fn qualifiers(&self) -> impl Iterator<Item = String> {
        [
            self.nightly.then(|| "nightly".to_owned()),
            self.container.map(|release| {
                format!(
                    "nv{}.{:02}",
                    release.major(),
                    release.minor().unwrap_or_default()
                )
            }),
            self.cxx11abi
                .map(|new| if new { "cxx11" } else { "cxx98" }.to_owned()),
            self.variant.as_ref().map(ToString::to_string),
        ]
        .into_iter()
        .flatten()
    }

    /// `torch 2.8, CUDA 12.8, sm120`.
    pub(crate) fn title(&self) -> String {
        let torch = self.torch.map(|torch| format!("torch {torch}"));
        let title = torch
            .into_iter()
            .chain(self.accel.map(Accel::title))
            .chain(self.qualifiers())
            .join(", ");
        if title.is_empty() {
            "no stated target".to_owned()
        } else {
            title
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A bare variant keeps `simple` in front, so it cannot take the name of a folder of ours.
        let unnamed = (self.accel.is_none() && self.torch.is_none()).then(|| "simple".to_owned());
        let named = [
            unnamed,
            self.accel.map(Accel::local_version),
            self.torch.map(|torch| format!("torch{torch}")),
        ];
        write!(
            f,
            "{}",
            named
                .into_iter()
                .flatten()
                .chain(self.qualifiers())
                .format("-")
        )
    }
}
