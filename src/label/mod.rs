//! Labels: everything that one piece of text says about a build.
//!
//! One grammar (`scan`) reads them all. The constructors here and in `prose` differ only in how much
//! of its result each kind of text can be trusted with. `excerpt` keeps a text with its label.

mod cell;
mod claim;
mod excerpt;
mod format1;
mod installed;
mod keyword;
mod limit;
mod number;
mod prose;
mod redact;
mod scan;
mod settle;

#[cfg(test)]
mod tests;

use std::hash::{Hash, Hasher};

pub(crate) use cell::{BuildColumn, Versions, find_by_header, yes_or_no};
pub(crate) use claim::{Claim, Merge};
pub(crate) use excerpt::{Excerpt, Quote};
pub(crate) use format1::Format1Label;
pub(crate) use installed::TorchInstall;
pub(crate) use keyword::is_quote;
pub(crate) use settle::Hints;

use crate::python::{Cpu, Dotted, Os, Python, System};
use crate::pytorch::{Accel, Arch, Backend, Torch, Variant};

/// `3.12`, or `3.9+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PythonClaim {
    pub python: Python,
    pub and_later: bool,
}

impl Merge for PythonClaim {}

impl std::fmt::Display for PythonClaim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plus = if self.and_later { "+" } else { "" };
        write!(f, "{}{plus}", self.python)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Label {
    pub accel: Claim<Accel>,
    pub torch: Claim<Torch>,
    pub cxx11abi: Claim<bool>,
    /// The NVIDIA container release, such as 25.09.
    pub container: Option<Dotted>,
    pub archs: Vec<Arch>,
    pub variant: Variant,
    pub python: Claim<PythonClaim>,
    pub os: Claim<Os>,
    pub cpu: Claim<Cpu>,
}

impl Hash for Label {
    /// Equal labels hash alike. These axes are enough to tell nearly all others apart.
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.accel.readings().next().hash(state);
        self.torch.readings().next().hash(state);
        self.python.one().map(|claim| claim.python).hash(state);
        self.archs.hash(state);
        self.variant.hash(state);
    }
}

impl Label {
    /// A local version: the wheel's own label, trusted whole.
    pub(crate) fn of_version(text: &str) -> Self {
        scan::scan(None, text, |_| {})
    }

    /// A tag, a folder or a release tag.
    pub(crate) fn of_tag(text: &str) -> Self {
        Self::of_version(text).without_bare_cuda()
    }

    /// Outside a local version, `cuda` without a number would only split an index in two.
    fn without_bare_cuda(mut self) -> Self {
        if let Claim::One(accel) = self.accel
            && accel.backend == Backend::Cuda
            && accel.version.is_none()
        {
            self.accel = Claim::Silent;
        }
        self
    }

    /// The folders of a path, of which an inner one wins.
    pub(crate) fn of_path(path: &str) -> Self {
        let mut label = Self::default();
        let mut start = 0;
        for (slash, _) in path.match_indices('/') {
            // In `cuda/12.4/`, two folders make one word.
            if !starts_with_version_folder(&path[slash + 1..]) {
                label = Self::of_tag(&path[start..slash]).within(&label);
                start = slash + 1;
            }
        }
        Self::of_tag(&path[start..]).within(&label)
    }

    /// The words of `text` that the grammar does not know, leaving out hashes, dates and counters.
    pub(crate) fn unknown_words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        scan::scan(None, text, |word| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_counter =
                ["", "v", "d", "r", "rc", "pr", "post", "dev", "git", "build"].contains(&stem);
            let is_hash = keyword::is_hash(word.trim_start_matches("git").trim_start_matches('g'));
            if !is_counter && !is_hash {
                words.push(word.to_owned());
            }
        });
        words
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it says anything about torch or an accelerator.
    pub(crate) fn names_a_build(&self) -> bool {
        self.torch.readings().next().is_some() || self.accel.readings().next().is_some()
    }

    /// The system that it names, with the usual CPU where it names none.
    pub(crate) fn system(&self) -> Option<System> {
        let os = self.os.one()?;
        let usual_cpu = if os == Os::Mac {
            Cpu::Aarch64
        } else {
            Cpu::X86_64
        };
        let cpu = self.cpu.one().unwrap_or(usual_cpu);
        Some(System { os, cpu })
    }

    /// Whether the two cannot describe one build.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        self.accel.contradicts(other.accel) || self.torch.contradicts(other.torch)
    }

    /// What two cells of one row say together.
    pub(crate) fn and(self, other: &Self) -> Self {
        let mut archs = self.archs;
        archs.extend_from_slice(&other.archs);
        archs.sort();
        archs.dedup();
        Self {
            accel: self.accel.and(other.accel),
            torch: self.torch.and(other.torch),
            cxx11abi: self.cxx11abi.and(other.cxx11abi),
            container: self.container.or(other.container),
            archs,
            variant: self.variant.and(&other.variant),
            python: self.python.and(other.python),
            os: self.os.and(other.os),
            cpu: self.cpu.and(other.cpu),
        }
    }

    /// This label, with what it leaves open taken from `outer`.
    pub(crate) fn within(self, outer: &Self) -> Self {
        Self {
            accel: self.accel.within(outer.accel),
            torch: self.torch.within(outer.torch),
            cxx11abi: self.cxx11abi.within(outer.cxx11abi),
            container: self.container.or(outer.container),
            archs: if self.archs.is_empty() {
                outer.archs.clone()
            } else {
                self.archs
            },
            variant: self.variant.and(&outer.variant),
            python: self.python.within(outer.python),
            os: self.os.within(outer.os),
            cpu: self.cpu.within(outer.cpu),
        }
    }
}

fn starts_with_version_folder(path: &str) -> bool {
    path.split('/')
        .next()
        .is_some_and(|folder| folder.contains('.') && folder.parse::<Dotted>().is_ok())
}
