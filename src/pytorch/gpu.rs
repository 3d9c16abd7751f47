//! GPUs, the code that a wheel holds for them, and NVIDIA's rules for which runs which.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::python::ParseError;

/// GPUs by the names that people know them by, from NVIDIA's list of compute capabilities.
/// A name also stands for the models that extend it, such as "RTX 4070 Ti".
#[rustfmt::skip]
pub(crate) const GPUS: &[(u16, &[&str])] = &[
    (60, &["P100"]),
    (61, &["GTX 1060", "GTX 1070", "GTX 1080", "P40"]),
    (70, &["V100", "TITAN V"]),
    (75, &["T4", "GTX 1650", "GTX 1660", "RTX 2060", "RTX 2070", "RTX 2080", "TITAN RTX"]),
    (80, &["A100", "A800", "A30"]),
    (86, &["A10", "A10G", "A40", "RTX 3050", "RTX 3060", "RTX 3070", "RTX 3080", "RTX 3090", "RTX A4000", "RTX A5000", "RTX A6000"]),
    (87, &["Jetson Orin"]),
    (89, &["L4", "L20", "L40", "L40S", "RTX 4050", "RTX 4060", "RTX 4070", "RTX 4080", "RTX 4090", "RTX 6000 Ada"]),
    (90, &["H100", "H200", "H800", "H20", "GH200"]),
    (100, &["B200", "GB200"]),
    (103, &["B300", "GB300"]),
    (110, &["Jetson Thor"]),
    (120, &["RTX 5050", "RTX 5060", "RTX 5070", "RTX 5080", "RTX 5090", "RTX PRO 6000"]),
    (121, &["GB10", "DGX Spark"]),
];

/// Words in a label that name a generation or a product, with the code that such a build holds.
pub(crate) const GPU_WORDS: &[(&str, &[&str])] = &[
    ("pascal", &["sm60"]),
    ("volta", &["sm70"]),
    ("turing", &["sm75"]),
    ("ampere", &["sm80"]),
    ("a100", &["sm80"]),
    ("orin", &["sm87"]),
    ("ada", &["sm89"]),
    ("l40s", &["sm89"]),
    ("rtx3090", &["sm86"]),
    ("rtx4090", &["sm89"]),
    ("rtx5090", &["sm120"]),
    ("hopper", &["sm90"]),
    ("h100", &["sm90"]),
    ("h200", &["sm90"]),
    ("gh200", &["sm90"]),
    // Blackwell's data-centre and desktop parts run different code, so the word proves neither.
    ("blackwell", &[]),
    ("b200", &["sm100"]),
    ("gb200", &["sm100"]),
    ("b300", &["sm103"]),
    ("gb300", &["sm103"]),
    ("thor", &["sm110"]),
    ("gb10", &["sm121"]),
    ("mi300", &["gfx942"]),
    ("mi300x", &["gfx942"]),
    ("rdna2", &["gfx103x"]),
    ("rdna3", &["gfx110x"]),
    ("rdna4", &["gfx120x"]),
];

/// The families that `f` code spans. NVIDIA allows exceptions to "same major", so they are data.
const FAMILIES: &[&[u16]] = &[&[100, 103, 107], &[120, 121]];

/// NVIDIA excludes these parts from binary compatibility with any other.
const TEGRA: &[u16] = &[53, 62, 72, 87, 101, 110];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Suffix {
    None,
    /// `a`: that architecture alone.
    Specific,
    /// `f`: its family, from there upwards.
    Family,
}

/// What a piece of GPU code was compiled for: `sm90a`, `ptx80` or `gfx1201`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) enum Arch {
    Sass(u16, Suffix),
    Ptx(u16, Suffix),
    /// The text after `gfx`, in which `x` stands for any digit.
    Gfx(CompactString),
}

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

    /// Reads one item of torch's list of architectures, in which `9.0+PTX` stands for two.
    pub(crate) fn with_ptx(item: &str) -> Option<Vec<Self>> {
        let plain = item
            .strip_suffix("+PTX")
            .or_else(|| item.strip_suffix("+ptx"));
        Some(match plain.unwrap_or(item).parse().ok()? {
            Self::Sass(number, suffix) if plain.is_some() => {
                vec![Self::Sass(number, suffix), Self::Ptx(number, suffix)]
            }
            arch => vec![arch],
        })
    }

    /// The oldest GPU that it was compiled for.
    pub(crate) fn gpu(&self) -> Gpu {
        match self {
            Self::Sass(capability, _) | Self::Ptx(capability, _) => Gpu::Nvidia(*capability),
            Self::Gfx(name) => Gpu::Amd(name.clone()),
        }
    }

    /// Without its kind: `90a`.
    pub(crate) fn number(&self) -> String {
        match self {
            Self::Sass(number, suffix) | Self::Ptx(number, suffix) => {
                let letter = match suffix {
                    Suffix::None => "",
                    Suffix::Specific => "a",
                    Suffix::Family => "f",
                };
                format!("{number}{letter}")
            }
            Self::Gfx(name) => name.to_string(),
        }
    }
}

impl FromStr for Arch {
    type Err = ParseError;

    /// Also reads nvcc's `sm_90a` and `compute_90`, and torch's `9.0a`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = || {
            ParseError::new(
                text,
                "a GPU architecture such as sm89, sm90a, ptx80 or gfx1201",
            )
        };
        let lower = text.to_ascii_lowercase();
        if let Some(name) = lower.strip_prefix("gfx") {
            let is_valid = (2..=4).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_hexdigit() || c == 'x');
            return is_valid.then(|| Self::Gfx(name.into())).ok_or_else(invalid);
        }
        let (kind, rest) = lower.split_at(
            lower
                .find(|c: char| c.is_ascii_digit())
                .ok_or_else(invalid)?,
        );
        let (digits, suffix) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, Suffix::Specific),
            (_, Some(digits)) => (digits, Suffix::Family),
            _ => (rest, Suffix::None),
        };
        let number = digits
            .replacen('.', "", 1)
            .parse()
            .ok()
            .filter(|number| (20..1000).contains(number));
        match (kind.trim_end_matches(['_', '-', ' ']), number) {
            ("" | "sm", Some(number)) => Ok(Self::Sass(number, suffix)),
            ("ptx" | "compute", Some(number)) => Ok(Self::Ptx(number, suffix)),
            _ => Err(invalid()),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Sass(..) => "sm",
            Self::Ptx(..) => "ptx",
            Self::Gfx(_) => "gfx",
        };
        write!(f, "{kind}{}", self.number())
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

    /// The first known GPU that `text` names, as in "NVIDIA GeForce RTX 4090".
    pub(crate) fn named_in(text: &str) -> Option<Self> {
        let words = |text: &str| {
            format!(
                " {} ",
                text.to_ascii_uppercase()
                    .replace("RTX ", "RTX")
                    .replace(['-', ','], " ")
            )
        };
        let text = words(text);
        let (capability, _) = GPUS
            .iter()
            .find(|(_, names)| names.iter().any(|name| text.contains(&words(name))))?;
        Some(Self::Nvidia(*capability))
    }

    /// Each piece lists the architectures that it was compiled for.
    pub(crate) fn coverage(&self, pieces: &[Vec<Arch>]) -> Coverage {
        match pieces
            .iter()
            .filter(|piece| piece.iter().any(|arch| arch.runs_on(self)))
            .count()
        {
            0 => Coverage::None,
            runs if runs < pieces.len() => Coverage::Some,
            _ => Coverage::All,
        }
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
        ] {
            assert_eq!(name.parse::<Gpu>().unwrap().to_string(), gpu);
        }
    }
}
