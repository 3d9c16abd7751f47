//! Labels: everything that one piece of text says about a build.
//!
//! One grammar (`scan`) reads them all. The constructors here and in `prose` differ only in how much of its
//! result each kind of text can be trusted with.

use crate::pytorch::{Accel, Arch, Backend, Torch, Variant};
mod claim;
mod installed;
mod prose;
mod scan;
mod settle;

pub(crate) use claim::{Claim, Merge};
pub(crate) use installed::TorchInstall;
pub(crate) use settle::Hints;

use crate::python::{Cpu, Dotted, Os, Python, System};

/// `3.12`, or `3.9+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PythonClaim {
    pub python: Python,
    pub and_later: bool,
}

impl Merge for PythonClaim {}

impl std::fmt::Display for PythonClaim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}{}",
            self.python,
            if self.and_later { "+" } else { "" }
        )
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

impl Label {
    /// A local version: the wheel's own label, trusted whole.
    pub(crate) fn of_version(text: &str) -> Self {
        scan::scan(text, |_| {})
    }

    /// A tag, a folder or a release tag. A bare `cuda` there would only split an index in two.
    pub(crate) fn of_tag(text: &str) -> Self {
        let mut label = Self::of_version(text);
        if label.accel.one()
            == Some(Accel {
                backend: Backend::Cuda,
                version: None,
            })
        {
            label.accel = Claim::Silent;
        }
        label
    }

    /// The folders of a path, of which an inner one wins.
    pub(crate) fn of_path(path: &str) -> Self {
        // In `cuda/12.4/`, two folders make one word.
        let mut starts = path
            .match_indices('/')
            .map(|(slash, _)| slash + 1)
            .filter(|start| !is_version(&path[*start..]));
        let (mut label, mut from) = (Self::default(), 0);
        while from < path.len() {
            let to = starts.next().unwrap_or(path.len());
            label = Self::of_tag(&path[from..to]).within(&label);
            from = to;
        }
        label
    }

    /// The words of `text` that the grammar does not know, leaving out hashes, dates and counters.
    pub(crate) fn unknown_words(text: &str) -> Vec<String> {
        let mut words = Vec::new();
        scan::scan(text, |word| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_counter =
                ["", "v", "d", "r", "rc", "pr", "post", "dev", "git", "build"].contains(&stem);
            let is_hash = scan::is_hash(word.trim_start_matches("git").trim_start_matches('g'));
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
        Some(System {
            os,
            cpu: self.cpu.one().unwrap_or(if os == Os::Mac {
                Cpu::Aarch64
            } else {
                Cpu::X86_64
            }),
        })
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

fn is_version(path: &str) -> bool {
    path.split('/')
        .next()
        .is_some_and(|folder| folder.contains('.') && folder.parse::<Dotted>().is_ok())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn said(label: &Label) -> String {
        let python = |claim: PythonClaim| {
            format!(
                "py{}{}",
                claim.python,
                if claim.and_later { "+" } else { "" }
            )
        };
        let parts = [
            label.accel.readings().join("|"),
            label.torch.readings().join("|"),
            label.cxx11abi.readings().join(""),
            label
                .container
                .map(|release| format!("nv{release}"))
                .unwrap_or_default(),
            label.archs.iter().join(","),
            label
                .variant
                .words()
                .map(|word| format!("[{word}]"))
                .join(""),
            label.python.readings().map(python).join(""),
            label.os.readings().map(|os| format!("{os:?}")).join(""),
            label.cpu.readings().map(|cpu| format!("{cpu:?}")).join(""),
        ];
        parts.iter().filter(|part| !part.is_empty()).join(" ")
    }

    #[test]
    fn local_versions_in_every_spelling() {
        for (text, wanted) in [
            ("cu126torch2.7", "cuda12.6 2.7"),
            ("cu11torch2.2cxx11abiFALSE", "cuda11 2.2 false"),
            ("cu90", "cuda9.0"),
            ("cu1241", "cuda12.4.1"),
            ("cu.12.6.torch.2.12", "cuda12.6 2.12"),
            (
                "cuda11.7.torch2.0.1.dev20230101",
                "cuda11.7 2.0.1.dev20230101",
            ),
            ("torch2.8c129", "cuda12.9 2.8"),
            ("d20250101cu128torch2.7.1cxx11abi0", "cuda12.8 2.7.1 false"),
            ("abc12dept2.4.1cu121", "cuda12.1 2.4.1"),
            ("cu126torch2.11git0a1b2c3", "cuda12.6 2.11"),
            ("cu126torch2.8.0andhigher.post2", "cuda12.6 >=2.8"),
            ("cu126torch2.6.0.post2", "cuda12.6 2.6.0"),
            ("cu128torch2110cxx11abitrue.1234ab", "cuda12.8 2.11.0 true"),
            ("pt24cpu", "cpu 2.4"),
            ("torch212", "2.1.2|2.12"),
            ("torch201", "2.0.1"),
            ("cu13torch26.01cxx11abiTRUE", "cuda13 true nv26.1"),
            ("rocm6.2.9f8e7d6c5b", "rocm6.2"),
            ("rocm6.3.1avx2", "rocm6.3.1 [avx2]"),
            ("rocm62", "rocm6.2"),
            ("rocm602", "rocm6.0.2"),
            ("rocmsdk20250101", "rocm"),
            ("rocm_git1234abc", "rocm"),
            ("cpuavx512", "cpu [avx512]"),
            ("cpu.cxx11.abi", "cpu true"),
            ("musa41", "musa4.1"),
            ("cuda12.4.sm86.ampere", "cuda12.4 sm86 [sm86]"),
            ("sm120.sm89", "sm89,sm120 [sm89][sm120]"),
            ("gfx110x.rocm7.1", "rocm7.1 gfx110x [gfx110x]"),
            ("cu130.gb200", "cuda13.0 [gb200]"),
            ("cu128ptxas", "cuda12.8"),
        ] {
            assert_eq!(said(&Label::of_version(text)), wanted, "{text}");
        }
    }

    #[test]
    fn stray_letters_are_not_labels() {
        for text in [
            "custom.20",
            "pytorch3d",
            "torchvision0.20",
            "script21",
            "1ada200",
            "3a100f2",
            "c128",
            "cudnn9",
            "metallic",
            "window",
        ] {
            assert_eq!(said(&Label::of_version(text)), "", "{text}");
        }
    }

    #[test]
    fn folders_release_tags_and_headings() {
        assert_eq!(
            said(&Label::of_path("Windows/Torch260")),
            "2.6.0|2.60 Windows"
        );
        assert_eq!(said(&Label::of_path("cu118/old/cu121")), "cuda12.1");
        assert_eq!(
            said(&Label::of_path("py39_cu113_pyt1110")),
            "cuda11.3 1.11.0 py3.9"
        );
        assert_eq!(
            said(&Label::of_path("1.0/cuda/12.4/torch/2.5/cu124/3.1")),
            "cuda12.4 2.5"
        );
        assert_eq!(said(&Label::of_path("rocm-rel-6.2/gpu")), "rocm6.2");
        assert_eq!(
            said(&Label::of_tag("torch-2.7.0+cu126.html")),
            "cuda12.6 2.7.0"
        );
        assert_eq!(
            said(&Label::of_tag("torch2.7.0a0+79aa17489c.nv25.04-cu12.9")),
            "cuda12.9 2.7.0a0 nv25.4"
        );
        assert_eq!(said(&Label::of_tag("v1-hip-radeon")), "rocm");
        for (text, wanted) in [
            ("Python 3.13t / PyTorch 2.9 / Cuda 13", "cuda13 2.9 py3.13t"),
            ("Ampere cards (sm_86), Linux arm64", "sm86 Linux Aarch64"),
            ("torch >= 2.9, Python 3.9+", ">=2.9 py3.9+"),
            ("PyTorch 2.10 or newer", ">=2.10"),
            ("torch 2.13 nightly", "2.13a0"),
            ("CUDA 12.6, 12.8 and torch 2.7-2.9", ""),
            ("CUDA 12.3+", ""),
            ("CUDA 12.x", "cuda12"),
            ("CPU and GPU wheels", ""),
            ("CUDA wheels", ""),
        ] {
            assert_eq!(said(&Label::of_heading(text)), wanted, "{text}");
        }
    }

    #[test]
    fn notes_and_project_names_say_less() {
        assert_eq!(said(&Label::of_note("with CPU offload, torch 2.7")), "2.7");
        assert_eq!(said(&Label::of_note("doesn't load on torch 2.9")), "");
        assert_eq!(said(&Label::of_project("cupy-cuda12x")), "cuda12");
        assert_eq!(said(&Label::of_project("onnxruntime-rocm")), "");
    }

    #[test]
    fn unknown_words_leave_out_hashes_and_dates() {
        assert_eq!(
            Label::unknown_words("cu128tensorcores.d20250101.g1a2b3c4.post2"),
            ["tensorcores"]
        );
    }
}
