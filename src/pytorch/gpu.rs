//! GPUs, and NVIDIA's rules for which code runs on which.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::gpu_names::{AMD_GPUS, GPUS};
use super::{Accel, Arch, Suffix};
use crate::python::{Dotted, ParseError};

/// The families that `f` code spans. NVIDIA allows exceptions to "same major", so they are data.
const FAMILIES: &[&[u16]] = &[&[100, 103, 107], &[120, 121]];

/// NVIDIA excludes these parts from binary compatibility with any other.
const TEGRA: &[u16] = &[53, 62, 72, 87, 101, 110];

impl Arch {
    pub(crate) fn runs_on(&self, gpu: &Gpu) -> bool {
        match (self, gpu) {
            (&(Self::Sass(built, suffix) | Self::Ptx(built, suffix)), &Gpu::Nvidia(has)) => {
                let within_major =
                    built / 10 == has / 10 && !TEGRA.contains(&built) && !TEGRA.contains(&has);
                let reaches_later = match suffix {
                    Suffix::Specific => false,
                    Suffix::Family => FAMILIES
                        .iter()
                        .any(|family| family.contains(&built) && family.contains(&has)),
                    Suffix::None => within_major || matches!(self, Self::Ptx(..)),
                };
                has == built || has > built && reaches_later
            }
            (Self::Gfx(built), Gpu::Amd(has)) => {
                has.starts_with(built.trim_end_matches('x')) && has.len() >= built.len()
            }
            _ => false,
        }
    }

    /// The oldest GPU that it was compiled for.
    pub(crate) fn gpu(&self) -> Gpu {
        match self {
            Self::Sass(capability, _) | Self::Ptx(capability, _) => Gpu::Nvidia(*capability),
            Self::Gfx(name) => Gpu::Amd(name.clone()),
        }
    }
}

impl Accel {
    /// Whether this CUDA could have code for `gpu` at all.
    pub(crate) fn can_compile_for(self, gpu: &Gpu) -> bool {
        let is_from = |major, minor| {
            self.version
                .is_none_or(|version| version.at_least(Dotted::new(&[major, minor])))
        };
        match gpu {
            // CUDA 13 dropped what is older than Turing, and 12.8 brought Blackwell.
            Gpu::Nvidia(..75) => !is_from(13, 0),
            Gpu::Nvidia(100..) => is_from(12, 8),
            Gpu::Nvidia(_) => true,
            Gpu::Amd(_) => false,
        }
    }
}

/// A GPU in a machine.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) enum Gpu {
    /// Its compute capability, as 10 × major + minor.
    Nvidia(u16),
    Amd(CompactString),
}

/// How many of a wheel's pieces of GPU code a GPU can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    All,
    Some,
    None,
}

impl Gpu {
    /// One GPU of each capability that has a name.
    pub(crate) fn named() -> impl Iterator<Item = Self> {
        GPUS.iter().map(|(capability, _)| Self::Nvidia(*capability))
    }

    /// Each kind of GPU that has a name, NVIDIA's and then AMD's, with its cards. The best known is first.
    pub(crate) fn with_names() -> impl Iterator<Item = (Self, &'static [&'static str])> {
        let nvidia = GPUS
            .iter()
            .map(|(capability, names)| (Self::Nvidia(*capability), *names));
        let amd = AMD_GPUS
            .iter()
            .map(|(number, names)| (Self::Amd((*number).into()), *names));
        nvidia.chain(amd)
    }

    /// Every card that has a name, with its GPU.
    pub(crate) fn cards() -> impl Iterator<Item = (&'static str, Self)> {
        Self::with_names()
            .flat_map(|(gpu, names)| names.iter().map(move |name| (*name, gpu.clone())))
    }

    /// The first known GPU that `text` names, as in "NVIDIA GeForce RTX 4090".
    pub(crate) fn named_in(text: &str) -> Option<Self> {
        // People write "RTX4090" and "RX7900" too, and a driver writes "A100-SXM4".
        let words = |text: &str| {
            let text = text.to_ascii_uppercase().replace(['-', ',', '_', '.'], " ");
            let joined = text
                .replace("RTX ", "RTX")
                .replace("GTX ", "GTX")
                .replace("RX ", "RX");
            format!(" {joined} ")
        };
        let text = words(text);
        let (_, gpu) = Self::cards().find(|(name, _)| text.contains(&words(name)))?;
        Some(gpu)
    }

    /// Each piece lists the architectures that it was compiled for.
    pub(crate) fn coverage(&self, pieces: &[Vec<Arch>]) -> Coverage {
        let runs = |piece: &&Vec<Arch>| piece.iter().any(|arch| arch.runs_on(self));
        // A wheel with libraries for both makers loads only those of one.
        let needed = pieces.iter().filter(|piece| self.is_of_maker_in(piece));
        match pieces.iter().filter(runs).count() {
            0 => Coverage::None,
            running if running < needed.count() => Coverage::Some,
            _ => Coverage::All,
        }
    }

    /// Whether some of `archs` are for its maker's GPUs.
    pub(crate) fn is_of_maker_in(&self, archs: &[Arch]) -> bool {
        let is_amd = matches!(self, Self::Amd(_));
        archs
            .iter()
            .any(|arch| matches!(arch, Arch::Gfx(_)) == is_amd)
    }
}

impl FromStr for Gpu {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.parse() {
            Ok(arch @ (Arch::Sass(..) | Arch::Gfx(_))) => Ok(arch.gpu()),
            _ => Self::named_in(text).ok_or_else(|| {
                ParseError::new(text, "a GPU such as sm89, 8.9, \"RTX 4090\" or gfx1100")
            }),
        }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(capability) => write!(f, "sm{capability}"),
            Self::Amd(name) => write!(f, "gfx{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs_on(arch: &str) -> String {
        let arch: Arch = arch.parse().unwrap();
        Gpu::named()
            .filter(|gpu| arch.runs_on(gpu))
            .map(|gpu| gpu.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn code_runs_where_nvidia_says() {
        assert_eq!(runs_on("sm80"), "sm80 sm86 sm89");
        assert_eq!(runs_on("sm_87"), "sm87");
        assert_eq!(runs_on("sm100a"), "sm100");
        assert_eq!(runs_on("sm100f"), "sm100 sm103");
        assert_eq!(runs_on("12.0"), "sm120 sm121");
        assert_eq!(runs_on("compute_103"), "sm103 sm110 sm120 sm121");
        assert_eq!(runs_on("ptx90a"), "sm90");
        assert!(
            "gfx120x"
                .parse::<Arch>()
                .unwrap()
                .runs_on(&"gfx1201".parse().unwrap())
        );
        assert!(
            !"gfx1200"
                .parse::<Arch>()
                .unwrap()
                .runs_on(&"gfx1201".parse().unwrap())
        );
    }

    #[test]
    fn gpus_are_found_by_name() {
        for (name, gpu) in [
            ("NVIDIA GeForce RTX 4070 Ti", "sm89"),
            ("a100-sxm4", "sm80"),
            ("A10", "sm86"),
            ("rtx5090", "sm120"),
            ("gtx1080", "sm61"),
            ("Quadro RTX 4000", "sm75"),
            ("NVIDIA RTX 4000 Ada Generation", "sm89"),
            ("NVIDIA RTX A4500", "sm86"),
            ("Jetson AGX Orin", "sm87"),
            ("AMD Instinct MI300X", "gfx942"),
            ("Radeon RX 7900 XTX", "gfx1100"),
        ] {
            assert_eq!(name.parse::<Gpu>().unwrap().to_string(), gpu);
        }
    }
}
