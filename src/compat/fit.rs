//! The only judge of compatibility. Indexes, constraints, pages, `pick` and `doctor` all ask it.

use std::borrow::Cow;
use std::fmt;

use itertools::Itertools;

use crate::model::Facts;
use crate::python::{Baseline, Dotted, Os, Python, RequiresPython, System, WheelTags};
use crate::pytorch::{Accel, Arch, Backend, Coverage, Gpu, Target, Torch, TorchBuilds, Variant};

/// What a build asks of the place where it is installed.
#[derive(Clone, Copy)]
pub(crate) struct Needs<'a> {
    pub tags: &'a WheelTags,
    pub facts: &'a Facts,
}

/// A machine, or as much of one as a question names. What is `None` is not judged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    pub python: Option<Python>,
    pub system: Option<System>,
    pub baseline: Option<Baseline>,
    pub torch: Option<Torch>,
    /// What its torch is built for.
    pub accel: Option<Accel>,
    /// The NVIDIA container that its torch came with.
    pub container: Option<Dotted>,
    pub cxx11abi: Option<bool>,
    pub gpu: Option<Gpu>,
    /// The variant that was asked for.
    pub variant: Option<Variant>,
}

impl Environment {
    /// The torch that `target` stands for, on the system that `tags` name.
    pub(crate) fn of(target: &Target, tags: &WheelTags) -> Self {
        let system = tags.system();
        let stock_abi = || TorchBuilds::cxx11abi(target.torch?, target.accel, system?.cpu);
        Self {
            torch: target.torch.map(|minor| {
                if target.nightly {
                    Torch::nightly(minor)
                } else {
                    Torch::release(minor)
                }
            }),
            accel: target.accel,
            container: target.container,
            cxx11abi: target.cxx11abi.or_else(stock_abi),
            variant: Some(target.variant.clone().unwrap_or_default()),
            ..Self::default()
        }
    }
}

#[derive(Debug)]
pub(crate) enum Fit<'a> {
    Fits,
    /// Nothing rules it out, and something that could is unknown.
    Unproven(Vec<Doubt<'a>>),
    Fails(Vec<Mismatch<'a>>),
}

impl Fit<'_> {
    pub(crate) fn fails(&self) -> bool {
        matches!(self, Self::Fails(_))
    }
}

/// What the build needs, then what the environment has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mismatch<'a> {
    Python(&'a WheelTags, Python),
    RequiresPython(&'a RequiresPython, Python),
    System(&'a WheelTags, System),
    Baseline(Baseline, Baseline),
    Torch(Torch, Torch),
    Container(Dotted),
    Accel(Accel, Accel),
    Cxx11Abi(bool),
    Gpu(Vec<Arch>, Gpu),
    Variant(&'a Variant),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Doubt<'a> {
    TorchUnknown,
    OtherNightly(Torch),
    AccelUnknown,
    GpusUnknown,
    PartOfGpuCode(Gpu),
    Variant(&'a Variant),
}

pub(crate) fn fit<'a>(needs: Needs<'a>, environment: &Environment) -> Fit<'a> {
    let mut judge = Judge {
        needs,
        environment,
        mismatches: Vec::new(),
        doubts: Vec::new(),
    };
    judge.python();
    judge.platform();
    judge.torch();
    judge.accel();
    judge.gpu();
    match (judge.mismatches.is_empty(), judge.doubts.is_empty()) {
        (true, true) => Fit::Fits,
        (true, false) => Fit::Unproven(judge.doubts),
        (false, _) => Fit::Fails(judge.mismatches),
    }
}

impl<'a> Needs<'a> {
    /// The floors of which a machine of `system` must meet one. None is known for a bare `linux` tag.
    pub(crate) fn floors(self, system: System) -> impl Iterator<Item = Option<Baseline>> {
        let platforms = self
            .tags
            .platforms()
            .iter()
            .filter(move |platform| platform.system == system);
        let in_binary = self.facts.glibc.map(Baseline::Glibc);
        platforms.map(move |platform| match platform.baseline {
            tagged @ (None | Some(Baseline::Glibc(_))) => tagged.max(in_binary),
            other => other,
        })
    }

    /// The doubts that stay, whatever torch and accelerator it is installed beside.
    pub(crate) fn open_questions(self) -> Vec<Doubt<'a>> {
        let some_torch = Torch::release(Dotted::new(&[2, 0]));
        let environment = Environment {
            torch: self.facts.torch.or(Some(some_torch)),
            accel: self.facts.accel.or(Some(Accel::CPU)),
            container: self.facts.container,
            variant: Some(self.facts.variant.clone()).filter(Variant::is_only_gpus),
            ..Environment::default()
        };
        if let Fit::Unproven(doubts) = fit(self, &environment) {
            doubts
        } else {
            Vec::new()
        }
    }

    /// On how many kinds of GPU it runs. Unknown code ranks above a build for a single generation.
    pub(crate) fn gpu_breadth(self) -> usize {
        let code = self.gpu_code();
        if code.is_empty() {
            3
        } else {
            Gpu::named()
                .filter(|gpu| gpu.coverage(&code) != Coverage::None)
                .count()
        }
    }

    /// Its pieces of GPU code; empty when they are unknown.
    pub(crate) fn gpu_code(self) -> Cow<'a, [Vec<Arch>]> {
        if !self.facts.gpu_code.is_empty() || self.facts.variant.is_empty() {
            return Cow::Borrowed(&self.facts.gpu_code);
        }
        Some(self.facts.variant.archs())
            .into_iter()
            .filter(|archs| !archs.is_empty())
            .collect()
    }
}

struct Judge<'a, 'e> {
    needs: Needs<'a>,
    environment: &'e Environment,
    mismatches: Vec<Mismatch<'a>>,
    doubts: Vec<Doubt<'a>>,
}

impl Judge<'_, '_> {
    fn python(&mut self) {
        let (Some(python), Needs { tags, facts }) = (self.environment.python, self.needs) else {
            return;
        };
        if !tags.accepts(python) {
            self.mismatches.push(Mismatch::Python(tags, python));
        } else if let Some(range) = facts
            .requires_python
            .as_ref()
            .filter(|range| !range.allows(python))
        {
            self.mismatches
                .push(Mismatch::RequiresPython(range, python));
        }
    }

    fn platform(&mut self) {
        let Some(system) = self.environment.system else {
            return;
        };
        if !self.needs.tags.runs_on(system) {
            self.mismatches
                .push(Mismatch::System(self.needs.tags, system));
        } else if let Some(has) = self.environment.baseline
            && !self
                .needs
                .floors(system)
                .any(|floor| floor.is_none_or(|floor| has.satisfies(floor)))
            && let Some(floor) = self.needs.floors(system).flatten().next()
        {
            self.mismatches.push(Mismatch::Baseline(floor, has));
        }
    }

    fn torch(&mut self) {
        let (Needs { tags, facts }, environment) = (self.needs, self.environment);
        if let (Some(needed), Some(has)) = (facts.cxx11abi, environment.cxx11abi)
            && needed != has
            && !facts.torch_free
            && environment
                .system
                .is_none_or(|system| system.os == Os::Linux)
        {
            self.mismatches.push(Mismatch::Cxx11Abi(needed));
        }
        let Some(has) = environment.torch else { return };
        match (facts.container, facts.torch) {
            (Some(release), _) if environment.container != Some(release) => {
                self.mismatches.push(Mismatch::Container(release));
            }
            (None, Some(built)) => {
                let same_line = built.is_floor() || built.is_nightly() == has.is_nightly();
                if !built.covers(has.version) || !same_line {
                    self.mismatches.push(Mismatch::Torch(built, has));
                } else if built.is_nightly() && built != has {
                    self.doubts.push(Doubt::OtherNightly(built));
                }
            }
            (None, None) if !facts.torch_free && !tags.is_pure() => {
                self.doubts.push(Doubt::TorchUnknown)
            }
            _ => {}
        }
    }

    fn accel(&mut self) {
        let (Some(has), Needs { tags, facts }) = (self.environment.accel, self.needs) else {
            return;
        };
        match facts.accel {
            Some(built) if !built.covers(has) && !has.covers(built) => {
                self.mismatches.push(Mismatch::Accel(built, has));
            }
            // A bare `rocm` is for some version, and `cuda12` for every 12.x.
            Some(built)
                if !built.covers(has)
                    || built.version.is_none() && has.to_minor().version.is_some() =>
            {
                self.doubts.push(Doubt::AccelUnknown);
            }
            None if !facts.accel_free && !tags.is_pure() => self.doubts.push(Doubt::AccelUnknown),
            _ => {}
        }
    }

    fn gpu(&mut self) {
        let Needs { tags, facts } = self.needs;
        let mut is_judged = false;
        if let Some(gpu) = &self.environment.gpu {
            let code = self.needs.gpu_code();
            let backend = if matches!(gpu, Gpu::Nvidia(_)) {
                Backend::Cuda
            } else {
                Backend::Rocm
            };
            let uses_no_gpu = facts.accel_free || tags.is_pure() || facts.accel == Some(Accel::CPU);
            is_judged = !code.is_empty();
            match gpu.coverage(&code) {
                Coverage::All => {}
                Coverage::Some => self.doubts.push(Doubt::PartOfGpuCode(gpu.clone())),
                Coverage::None if !is_judged && uses_no_gpu => {}
                Coverage::None if !is_judged && !is_for_other_maker(facts.accel, backend) => {
                    self.doubts.push(Doubt::GpusUnknown);
                }
                Coverage::None => {
                    self.mismatches.push(Mismatch::Gpu(
                        code.iter().flatten().cloned().sorted().dedup().collect(),
                        gpu.clone(),
                    ));
                }
            }
        }
        match &self.environment.variant {
            _ if facts.variant.is_empty() => {}
            Some(wanted) if *wanted == facts.variant => {}
            Some(_) => self.mismatches.push(Mismatch::Variant(&facts.variant)),
            None if is_judged && facts.variant.is_only_gpus() => {}
            None => self.doubts.push(Doubt::Variant(&facts.variant)),
        }
    }
}

fn is_for_other_maker(accel: Option<Accel>, gpu: Backend) -> bool {
    accel.is_some_and(|accel| {
        accel.backend != gpu
            && !matches!(
                accel.backend,
                Backend::Vulkan | Backend::OpenCl | Backend::DirectMl
            )
    })
}

impl fmt::Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let abi = |new: bool| if new { "C++11" } else { "pre-C++11" };
        match self {
            Self::Python(tags, has) => {
                write!(f, "built for Python {}; you have {has}", tags.python_text())
            }
            Self::RequiresPython(range, has) => {
                write!(f, "requires Python {range}; you have {has}")
            }
            Self::System(tags, has) => {
                write!(f, "built for {}; you have {has}", tags.system_text())
            }
            Self::Baseline(floor, has) => write!(f, "needs {floor}; you have {has}"),
            Self::Torch(built, has) => write!(f, "built for torch {built}; you have {has}"),
            Self::Container(release) => {
                write!(
                    f,
                    "built for the torch of NVIDIA's {}.{:02} container",
                    release.major(),
                    release.minor().unwrap_or_default()
                )
            }
            Self::Accel(built, has) => write!(
                f,
                "built for {}; your torch is for {}",
                built.title(),
                has.title()
            ),
            Self::Cxx11Abi(needed) => {
                write!(
                    f,
                    "built with the {} ABI; your torch has the {} ABI",
                    abi(*needed),
                    abi(!needed)
                )
            }
            Self::Gpu(archs, has) if archs.is_empty() => {
                write!(f, "built for another maker's GPUs; yours is {has}")
            }
            Self::Gpu(archs, has) => write!(
                f,
                "has GPU code for {}; yours is {has}",
                archs.iter().format(", ")
            ),
            Self::Variant(variant) => write!(f, "is the {variant} variant"),
        }
    }
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TorchUnknown => f.write_str("nothing says which torch it was built for"),
            Self::OtherNightly(built) => write!(
                f,
                "built for the nightly torch {built}, which may differ from yours"
            ),
            Self::AccelUnknown => {
                f.write_str("nothing says exactly which accelerator it was built for")
            }
            Self::GpusUnknown => f.write_str("nothing says which GPUs it has code for"),
            Self::PartOfGpuCode(gpu) => write!(f, "only part of its GPU code runs on {gpu}"),
            Self::Variant(variant) => write!(
                f,
                "is the {variant} variant, which may not suit your machine"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(platform: &str, facts: &str, change: impl FnOnce(&mut Environment)) -> String {
        let mut environment = Environment {
            python: Some(Python::regular(12)),
            system: Some(System::LINUX_X86_64),
            baseline: Some(Baseline::Glibc(Dotted::new(&[2, 31]))),
            torch: "2.9.1".parse().ok(),
            accel: "cu128".parse().ok(),
            cxx11abi: Some(true),
            ..Environment::default()
        };
        change(&mut environment);
        let (tags, facts) = (
            WheelTags::parse("cp39", "abi3", platform),
            toml::from_str(&facts.replace(';', "\n")).unwrap(),
        );
        match fit(
            Needs {
                tags: &tags,
                facts: &facts,
            },
            &environment,
        ) {
            Fit::Fits => "fits".to_owned(),
            Fit::Unproven(doubts) => format!("unproven: {}", doubts.iter().format(" / ")),
            Fit::Fails(mismatches) => format!("fails: {}", mismatches.iter().format(" / ")),
        }
    }

    #[test]
    fn a_neighbouring_minor_fails_and_the_unknown_is_unproven() {
        let judge = |facts| verdict("linux_x86_64", facts, |_| {});
        assert_eq!(judge("torch='2.9.0';accel='cu12'"), "fits");
        assert_eq!(judge("torch='>=2.8';accel='cuda12.8.1'"), "fits");
        assert_eq!(
            judge("torch='2.8';accel='cu128'"),
            "fails: built for torch 2.8; you have 2.9.1"
        );
        assert_eq!(
            judge("torch='2.9';accel='cu126'"),
            "fails: built for CUDA 12.6; your torch is for CUDA 12.8"
        );
        assert_eq!(
            judge("torch='2.9.0.dev20250801';accel='cu128'"),
            "fails: built for torch 2.9.0.dev20250801; you have 2.9.1"
        );
        assert!(
            judge("torch='2.9';accel='cu128';cxx11abi=false")
                .starts_with("fails: built with the pre-C++11 ABI")
        );
        assert_eq!(
            judge("accel='cu128'"),
            "unproven: nothing says which torch it was built for"
        );
        assert_eq!(judge("accel='cu128';torch_free=true"), "fits");
    }

    #[test]
    fn the_binary_raises_the_glibc_floor_of_the_tag() {
        let facts = "torch='2.9';accel='cu128'";
        assert_eq!(verdict("manylinux_2_28_x86_64", facts, |_| {}), "fits");
        assert_eq!(
            verdict(
                "manylinux_2_28_x86_64",
                &format!("{facts};glibc='2.32'"),
                |_| {}
            ),
            "fails: needs glibc 2.32; you have glibc 2.31"
        );
        assert_eq!(
            verdict("musllinux_1_2_x86_64", facts, |_| {}),
            "fails: needs musl 1.2; you have glibc 2.31"
        );
    }

    #[test]
    fn a_gpu_is_judged_piece_by_piece() {
        let on = |gpu: &str, facts: &str| {
            verdict(
                "linux_x86_64",
                &format!("torch='2.9';accel='cu128';{facts}"),
                |machine| {
                    machine.gpu = gpu.parse().ok();
                },
            )
        };
        assert_eq!(on("sm90", "gpu_code=[['sm80','ptx80'],['sm90a']]"), "fits");
        assert_eq!(
            on("sm120", "gpu_code=[['sm80','ptx80'],['sm90a']]"),
            "unproven: only part of its GPU code runs on sm120"
        );
        assert_eq!(
            on("sm89", "variant='hopper'"),
            "fails: has GPU code for sm90; yours is sm89"
        );
        assert_eq!(on("sm90", "variant='hopper'"), "fits");
        assert_eq!(
            on("sm90", ""),
            "unproven: nothing says which GPUs it has code for"
        );
    }
}
