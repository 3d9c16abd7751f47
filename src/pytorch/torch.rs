//! Torch versions: the one that a wheel was built against, and the one that is installed.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::python::{Dotted, ParseError, Version};

/// How far a claim reaches beyond its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    /// That minor release.
    Release,
    /// That release and every later one.
    AndLater,
    /// A nightly or source build on the way to that release, with its date where known.
    Nightly(Option<u32>),
}

/// The torch that a wheel is for: `2.8`, `2.9.1`, `>=2.9` or `2.5.0.dev20240723`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Torch {
    pub version: Dotted,
    pub reach: Reach,
}

impl Torch {
    pub(crate) fn release(version: Dotted) -> Self {
        Self {
            version,
            reach: Reach::Release,
        }
    }

    pub(crate) fn nightly(version: Dotted) -> Self {
        Self {
            version,
            reach: Reach::Nightly(None),
        }
    }

    pub(crate) fn and_later(floor: Dotted) -> Self {
        let version = if floor.patch() == Some(0) {
            floor.to_minor()
        } else {
            floor
        };
        Self {
            version,
            reach: Reach::AndLater,
        }
    }

    pub(crate) fn is_floor(self) -> bool {
        self.reach == Reach::AndLater
    }

    pub(crate) fn is_nightly(self) -> bool {
        matches!(self.reach, Reach::Nightly(_))
    }

    /// Whether a wheel with this claim is for `torch`. Patch releases share an ABI.
    pub(crate) fn covers(self, torch: Dotted) -> bool {
        torch.to_minor() == self.version.to_minor()
            || self.is_floor() && torch.at_least(self.version)
    }
}

impl From<&Version> for Torch {
    fn from(version: &Version) -> Self {
        let date = version.dev().and_then(|date| date.try_into().ok());
        let is_nightly =
            version.is_dev() || version.pre().is_some_and(|pre| pre.to_string() == "a0");
        Self {
            version: version.into(),
            reach: if is_nightly {
                Reach::Nightly(date)
            } else {
                Reach::Release
            },
        }
    }
}

impl FromStr for Torch {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let torch = match text.strip_prefix(">=") {
            Some(floor) => floor.trim().parse().ok().map(Self::and_later),
            None => text
                .parse::<Version>()
                .ok()
                .filter(|version| !version.is_local())
                .as_ref()
                .map(Self::from),
        };
        torch
            .filter(|torch| torch.version.minor().is_some())
            .ok_or_else(|| ParseError::new(text, "a torch version such as 2.8, 2.9.1 or >=2.9"))
    }
}

impl fmt::Display for Torch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.version;
        match self.reach {
            Reach::Release => version.fmt(f),
            Reach::AndLater => write!(f, ">={version}"),
            Reach::Nightly(Some(date)) => write!(f, "{version}.dev{date}"),
            Reach::Nightly(None) => write!(f, "{version}a0"),
        }
    }
}
