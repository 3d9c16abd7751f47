//! Versions and ranges of them (PEP 440).

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use pep440_rs::{LocalSegment, Operator, VersionSpecifiers};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::sync::Arc;

pub(crate) use pep440_rs::Version;

use super::{Dotted, ParseError, Python};

/// A `Requires-Python` value that every installer can parse.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct RequiresPython(Arc<(VersionSpecifiers, String)>);

impl RequiresPython {
    pub(crate) fn as_str(&self) -> &str {
        &self.0.1
    }

    /// Whether some patch release of this Python is allowed.
    pub(crate) fn allows(&self, python: Python) -> bool {
        let patch = |patch| Version::new([3, python.minor.into(), patch]);
        self.0.0.contains(&patch(0)) || self.0.0.contains(&patch(99))
    }

    /// The minors at which the answer of `allows` can change.
    pub(crate) fn turning_points(&self) -> impl Iterator<Item = u8> {
        let named = self
            .0
            .0
            .iter()
            .filter_map(|specifier| u8::try_from(*specifier.version().release().get(1)?).ok());
        named.flat_map(|minor| [minor, minor.saturating_add(1)])
    }
}

impl FromStr for RequiresPython {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        match text.parse::<VersionSpecifiers>() {
            Ok(specifiers) if !specifiers.is_empty() => {
                Ok(Self(Arc::new((specifiers, text.into()))))
            }
            _ => Err(ParseError::new(text, "a range of Python versions")),
        }
    }
}

impl fmt::Display for RequiresPython {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A local version as a file name spells it. It sorts as installers sort it (PEP 440).
#[derive(Clone, Copy)]
pub(crate) struct LocalVersion<'a>(pub &'a str);

impl LocalVersion<'_> {
    fn segments(&self) -> impl Iterator<Item = LocalSegment> {
        self.0
            .split_terminator(['.', '_'])
            .map(|text| match text.parse() {
                Ok(number) => LocalSegment::Number(number),
                Err(_) => LocalSegment::String(text.to_ascii_lowercase()),
            })
    }
}

impl Ord for LocalVersion<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 == other.0 {
            return Ordering::Equal;
        }
        self.segments().cmp(other.segments())
    }
}

impl PartialOrd for LocalVersion<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for LocalVersion<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for LocalVersion<'_> {}

/// The versions that a requirement allows, such as `>=2.3,<3`. An empty one allows all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct VersionRange(Arc<VersionSpecifiers>);

/// The one version, or the one minor, that a range allows.
pub(crate) struct Pin<'a> {
    pub version: &'a Version,
    /// It is `==2.9.1`, and not `==2.9.*` or `~=2.9.0`.
    pub is_exact: bool,
}

impl VersionRange {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The versions that both allow.
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self(Arc::new(
            self.0.iter().chain(other.0.iter()).cloned().collect(),
        ))
    }

    /// A specifier that names no local version takes any (PEP 440).
    pub(crate) fn allows(&self, version: &Version) -> bool {
        let public = version.clone().without_local();
        self.0.iter().all(|specifier| {
            specifier.contains(if specifier.version().is_local() {
                version
            } else {
                &public
            })
        })
    }

    /// The version that `==` or `~=X.Y.Z` fixes, to the minor at least.
    pub(crate) fn pin(&self) -> Option<Pin<'_>> {
        self.0.iter().find_map(|specifier| {
            let version = specifier.version();
            let is_exact = match (specifier.operator(), version.release().len()) {
                (Operator::Equal | Operator::ExactEqual, 2..) | (Operator::EqualStar, 3..) => true,
                (Operator::EqualStar, 2) | (Operator::TildeEqual, 3..) => false,
                _ => return None,
            };
            Some(Pin { version, is_exact })
        })
    }

    /// The version that `>=` names, when nothing limits it from above.
    pub(crate) fn open_floor(&self) -> Option<Dotted> {
        match &**self.0 {
            [only] if *only.operator() == Operator::GreaterThanEqual => Some(only.version().into()),
            _ => None,
        }
    }
}

impl From<VersionSpecifiers> for VersionRange {
    fn from(specifiers: VersionSpecifiers) -> Self {
        Self(Arc::new(specifiers))
    }
}

impl Default for VersionRange {
    fn default() -> Self {
        Self(Arc::new(VersionSpecifiers::empty()))
    }
}

impl FromStr for VersionRange {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let specifiers = text
            .parse()
            .map_err(|_| ParseError::new(text, "a range of versions such as >=2.8,<2.10"))?;
        Ok(Self(Arc::new(specifiers)))
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().format(",").fmt(f)
    }
}

impl From<&Version> for Dotted {
    fn from(version: &Version) -> Self {
        let part = |part: &u64| u16::try_from(*part).unwrap_or(u16::MAX);
        Self::new(&version.release().iter().map(part).collect::<Vec<_>>())
    }
}

impl From<Dotted> for Version {
    fn from(dotted: Dotted) -> Self {
        Self::new(dotted.parts().iter().map(|part| u64::from(*part)))
    }
}
