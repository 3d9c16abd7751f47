//! What a build needs of the place where it is installed, and on whose word.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use smallvec::SmallVec;

use crate::model::TorchTraces;
use crate::python::{Baseline, Dotted, RequiresPython, System, VersionRange, WheelTags};
use crate::pytorch::{Accel, Arch, Torch, Variant};

/// Kinds of evidence, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    #[strum(to_string = "config rule")]
    Rule,
    /// What the config claims for a whole source.
    #[strum(to_string = "source's config")]
    Source,
    #[strum(to_string = "binary")]
    Binary,
    #[strum(to_string = "METADATA")]
    Metadata,
    #[strum(to_string = "file name")]
    FileName,
    #[strum(to_string = "table row")]
    Row,
    /// A folder in its path or URL, or its release tag.
    #[strum(to_string = "folder or release tag")]
    Folder,
    /// A heading above it, or the name of its catalog.
    #[strum(to_string = "heading")]
    Heading,
    /// A published site, which gives what it concluded and not why.
    #[strum(to_string = "site")]
    Site,
}

/// What a build needs on one axis. Unknown is never taken for free.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Need<T> {
    #[default]
    Unknown,
    /// It is known to need none.
    Free,
    Known(T, Evidence),
}

impl<T> Need<T> {
    /// Known if there is a `value`, and otherwise unknown.
    pub(crate) fn from_option(value: Option<T>, evidence: Evidence) -> Self {
        value.map_or(Self::Unknown, |value| Self::Known(value, evidence))
    }

    /// Makes an unknown need free if `is_free`. A known one stays, since to find no trace of torch
    /// or CUDA in a wheel overrules no label.
    pub(crate) fn or_free_if(self, is_free: bool) -> Self {
        match self {
            Self::Unknown if is_free => Self::Free,
            need => need,
        }
    }

    pub(crate) fn value(&self) -> Option<&T> {
        match self {
            Self::Known(value, _) => Some(value),
            Self::Unknown | Self::Free => None,
        }
    }

    pub(crate) fn evidence(&self) -> Option<Evidence> {
        match self {
            Self::Known(_, evidence) => Some(*evidence),
            Self::Unknown | Self::Free => None,
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        matches!(self, Self::Known(..))
    }

    pub(crate) fn is_free(&self) -> bool {
        matches!(self, Self::Free)
    }
}

/// The accelerators of which any one will do. bitsandbytes has a library for each CUDA major.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Accels(pub SmallVec<[Accel; 1]>);

impl Accels {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Accel> {
        self.0.iter().copied()
    }

    /// The accelerator, when there is only one.
    pub(crate) fn only(&self) -> Option<Accel> {
        self.iter().exactly_one().ok()
    }

    /// `CUDA 12 or CUDA 13`.
    pub(crate) fn title(&self) -> String {
        self.iter().map(Accel::title).join(" or ")
    }
}

impl From<Accel> for Accels {
    fn from(accel: Accel) -> Self {
        Self([accel].into())
    }
}

impl fmt::Display for Accels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().format(" or ").fmt(f)
    }
}

/// Everything beyond its wheel tags that decides where a build fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    pub torch: Need<Torch>,
    /// When its torch is unknown, the minors that its binary leaves possible.
    pub torch_traces: Option<Arc<TorchTraces>>,
    pub accel: Need<Accels>,
    /// Whether torch must have the C++11 ABI. It is free everywhere but on Linux.
    pub cxx11abi: Need<bool>,
    /// For each piece of its GPU code, the architectures that it was compiled for. A label's list
    /// counts as one piece.
    pub gpu_code: Need<Vec<Vec<Arch>>>,
    /// The pieces that a sample of its binary has. Other pieces may be for other GPUs.
    pub sampled_gpu_code: Vec<Vec<Arch>>,
    /// The NVIDIA container whose torch it was built against.
    pub container: Option<Dotted>,
    pub variant: Variant,
    /// The floor that the binary shows, which may be above the platform tag's.
    pub glibc: Option<Dotted>,
    /// For a wheel with alternative libraries, the floors of those that are loaded with each accelerator.
    pub glibc_by_accel: BTreeMap<Accel, Dotted>,
    pub requires_python: Option<RequiresPython>,
    /// The range in its METADATA, such as `>=2.3,<3`. It places nothing, but installers obey it.
    pub requires_torch: Option<VersionRange>,
}

impl Needs {
    pub(crate) fn known_torch(&self) -> Option<Torch> {
        self.torch.value().copied()
    }

    /// Its accelerator, when it is for exactly one.
    pub(crate) fn only_accel(&self) -> Option<Accel> {
        self.accel.value()?.only()
    }

    pub(crate) fn known_cxx11abi(&self) -> Option<bool> {
        self.cxx11abi.value().copied()
    }

    /// Whether it is built against some torch, and so is of no use without it.
    pub(crate) fn is_for_a_torch(&self) -> bool {
        self.torch.is_known() || self.container.is_some()
    }

    pub(crate) fn is_for_a_gpu(&self) -> bool {
        let names_gpu = |accels: &Accels| accels.iter().any(|accel| accel != Accel::CPU);
        self.has_known_gpu_code() || self.accel.value().is_some_and(names_gpu)
    }

    /// Whether it is known to work beside any torch and accelerator, as numpy is.
    pub(crate) fn is_universal(&self) -> bool {
        self.torch.is_free()
            && self.accel.is_free()
            && self.container.is_none()
            && self.variant.is_empty()
    }

    pub(crate) fn has_known_gpu_code(&self) -> bool {
        self.gpu_code.is_known() || !self.sampled_gpu_code.is_empty()
    }

    /// Whether a sample is all that tells which GPUs it has code for.
    pub(crate) fn has_only_sampled_gpus(&self) -> bool {
        !self.sampled_gpu_code.is_empty() && self.stated_gpu_pieces().is_empty()
    }

    /// The most that is known of its GPU code, be it only a sample. Empty when nothing is.
    pub(crate) fn gpu_pieces(&self) -> Cow<'_, [Vec<Arch>]> {
        if self.has_only_sampled_gpus() {
            return Cow::Borrowed(&self.sampled_gpu_code);
        }
        self.stated_gpu_pieces()
    }

    /// All its pieces of GPU code, or else what its variant implies. Empty when they are unknown.
    pub(super) fn stated_gpu_pieces(&self) -> Cow<'_, [Vec<Arch>]> {
        if let Some(pieces) = self.gpu_code.value() {
            return Cow::Borrowed(pieces);
        }
        if self.variant.is_empty() {
            return Cow::Borrowed(&[]);
        }
        let implied = self.variant.archs();
        if implied.is_empty() {
            Cow::Borrowed(&[])
        } else {
            Cow::Owned(vec![implied])
        }
    }

    /// Every architecture that some of its code is for.
    pub(crate) fn archs(&self) -> Vec<Arch> {
        self.gpu_pieces()
            .iter()
            .flatten()
            .cloned()
            .sorted()
            .dedup()
            .collect()
    }

    /// The floors of which a machine of `system` must meet one, beside a torch for `accel`. A bare
    /// `linux` tag names none.
    pub(crate) fn floors(
        &self,
        tags: &WheelTags,
        system: System,
        accel: Option<Accel>,
    ) -> impl Iterator<Item = Option<Baseline>> {
        let is_loaded = |built: &Accel| accel.is_some_and(|has| built.covers(has));
        let loaded = self
            .glibc_by_accel
            .iter()
            .filter(|(built, _)| is_loaded(built));
        let highest = loaded.map(|(_, floor)| *floor).max().max(self.glibc);
        let in_binary = highest.map(Baseline::Glibc);
        let platforms = tags
            .platforms()
            .iter()
            .filter(move |platform| platform.system == system);
        platforms.map(move |platform| match platform.baseline {
            None | Some(Baseline::Glibc(_)) => platform.baseline.max(in_binary),
            Some(Baseline::Musl(_) | Baseline::Mac(_)) => platform.baseline,
        })
    }

    /// The oldest C library or macOS that it is known to load with on `system`.
    pub(crate) fn lowest_floor(&self, tags: &WheelTags, system: System) -> Option<Baseline> {
        self.floors(tags, system, self.only_accel()).flatten().min()
    }
}
