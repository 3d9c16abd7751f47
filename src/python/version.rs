//! PEP 440 versions and PEP 508 requirements. The only module that imports their crates.

use std::fmt;
use std::str::FromStr;

use pep440_rs::{Operator, VersionSpecifiers};
use pep508_rs::{VerbatimUrl, VersionOrUrl};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::sync::Arc;

pub(crate) use pep440_rs::Version;

use super::{Dotted, ParseError, ProjectName, Python};

/// A `Requires-Python` value that every installer can parse.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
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

/// A project, with the versions of it that will do.
#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub project: ProjectName,
    pub extras: Vec<String>,
    /// It holds only with an extra, or on some systems.
    pub is_conditional: bool,
    specifiers: VersionSpecifiers,
}

impl Requirement {
    /// A specifier that names no local version takes any (PEP 440).
    pub(crate) fn allows(&self, version: &Version) -> bool {
        let public = version.clone().without_local();
        self.specifiers.iter().all(|specifier| {
            specifier.contains(if specifier.version().is_local() {
                version
            } else {
                &public
            })
        })
    }

    /// The version that `==` or `~=X.Y.Z` fixes, to the minor at least.
    pub(crate) fn pin(&self) -> Option<&Version> {
        self.specifiers.iter().find_map(|specifier| {
            let needed = match specifier.operator() {
                Operator::Equal | Operator::ExactEqual | Operator::EqualStar => 2,
                Operator::TildeEqual => 3,
                _ => return None,
            };
            Some(specifier.version()).filter(|version| version.release().len() >= needed)
        })
    }

    /// The version that `>=` names, when nothing limits it from above.
    pub(crate) fn open_floor(&self) -> Option<Dotted> {
        match &*self.specifiers {
            [only] if *only.operator() == Operator::GreaterThanEqual => Some(only.version().into()),
            _ => None,
        }
    }
}

impl From<ProjectName> for Requirement {
    fn from(project: ProjectName) -> Self {
        Self {
            project,
            extras: Vec::new(),
            is_conditional: false,
            specifiers: VersionSpecifiers::empty(),
        }
    }
}

impl FromStr for Requirement {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid =
            || ParseError::new(text, "a requirement such as flash-attn or xformers>=0.0.30");
        let parsed: pep508_rs::Requirement<VerbatimUrl> = text.parse().map_err(|_| invalid())?;
        let specifiers = match parsed.version_or_url {
            Some(VersionOrUrl::VersionSpecifier(specifiers)) => specifiers,
            Some(VersionOrUrl::Url(_)) => return Err(invalid()),
            None => VersionSpecifiers::empty(),
        };
        Ok(Self {
            project: parsed.name.as_ref().parse()?,
            extras: parsed.extras.iter().map(ToString::to_string).collect(),
            is_conditional: !parsed.marker.is_true(),
            specifiers,
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.project, self.specifiers)
    }
}

impl From<&Version> for Dotted {
    fn from(version: &Version) -> Self {
        let part = |part: &u64| u16::try_from(*part).unwrap_or(u16::MAX);
        Self::new(&version.release().iter().map(part).collect::<Vec<_>>())
    }
}
