//! Torch versions: the one that a wheel was built against, and the one that is installed.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::python::{Dotted, ParseError, Version, VersionRange};

/// No minor of torch has had more than two patch releases.
const MAX_PATCH: u16 = 5;

/// How far a claim reaches beyond its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    /// Every release of that minor. A patch number only says which one built the wheel.
    Release,
    /// That very release, which METADATA pins.
    Exact,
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

    /// To installers, `==2.9` means 2.9.0.
    pub(crate) fn exactly(version: Dotted) -> Self {
        let parts = [
            version.major(),
            version.minor().unwrap_or(0),
            version.patch().unwrap_or(0),
        ];
        Self {
            version: Dotted::new(&parts),
            reach: Reach::Exact,
        }
    }

    /// The torch that `torch==version` allows.
    pub(crate) fn pinned(version: &Version) -> Self {
        let torch = Self::from(version);
        if torch.is_nightly() {
            torch
        } else {
            Self::exactly(torch.version)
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

    pub(crate) fn is_exact(self) -> bool {
        self.reach == Reach::Exact
    }

    /// The patch release that built the wheel, if that is known.
    pub(crate) fn patch_release(self) -> Option<Dotted> {
        let is_release = matches!(self.reach, Reach::Release | Reach::Exact);
        (is_release && self.version.patch().is_some()).then_some(self.version)
    }

    /// Whether a wheel with this claim is for the minor of `torch`. Patch releases share an ABI.
    pub(crate) fn covers(self, torch: Dotted) -> bool {
        torch.to_minor() == self.version.to_minor()
            || self.is_floor() && torch.at_least(self.version)
    }

    /// Whether a wheel with this claim installs and loads beside `installed`.
    pub(crate) fn accepts(self, installed: Self) -> bool {
        match self.reach {
            Reach::AndLater => self.covers(installed.version),
            Reach::Release => self.covers(installed.version) && !installed.is_nightly(),
            Reach::Exact => installed.version.covers(self.version) && !installed.is_nightly(),
            Reach::Nightly(_) => self.covers(installed.version) && installed.is_nightly(),
        }
    }

    /// Whether `range` allows it. Without a patch number, some release of its minor must do.
    pub(crate) fn is_within(self, range: &VersionRange) -> bool {
        if self.version.patch().is_some() {
            return range.allows(&self.version.into());
        }
        let (major, minor) = (self.version.major(), self.version.minor().unwrap_or(0));
        (0..=MAX_PATCH).any(|patch| range.allows(&Dotted::new(&[major, minor, patch]).into()))
    }

    /// As `Display` writes it, and for an exact release `2.9.1 only`.
    pub(crate) fn title(self) -> String {
        if self.is_exact() {
            format!("{self} only")
        } else {
            self.to_string()
        }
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
            Reach::Release | Reach::Exact => version.fmt(f),
            Reach::AndLater => write!(f, ">={version}"),
            Reach::Nightly(Some(date)) => write!(f, "{version}.dev{date}"),
            Reach::Nightly(None) => write!(f, "{version}a0"),
        }
    }
}
