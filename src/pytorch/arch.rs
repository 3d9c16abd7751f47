//! What a piece of GPU code was compiled for. `build.rs` compiles this file too.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::python::ParseError;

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
