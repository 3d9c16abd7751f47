//! Wheel file names. The published spelling is kept, because URLs are case-sensitive and a
//! parsed version prints differently.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use smallvec::SmallVec;

use super::{ProjectName, Version, WheelTags};

/// No file system takes a longer name, and a sidecar adds `.metadata` to it.
const MAX_LENGTH: usize = 246;

/// A wheel's name as published, with its parsed parts. It holds only `A-Za-z0-9._+!-`.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct WheelName {
    spelled: Box<str>,
    /// Where its version stands in `spelled`, and where the public part of that ends.
    version_at: Range<u8>,
    public_end: u8,
    pub project: ProjectName,
    /// Its version without the local part, which is only a label.
    pub public: Version,
    pub tags: WheelTags,
}

/// Why installers would not take a file name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NameError {
    #[error("it does not end in .whl")]
    Extension,
    #[error("it is longer than {MAX_LENGTH} characters")]
    Length,
    #[error("it holds the character {0:?}")]
    Character(char),
    #[error("it is not of the form name-version-python-abi-platform.whl")]
    Parts,
    #[error("`{0}` is not a project name")]
    Project(String),
    #[error("`{0}` is not a version")]
    Version(String),
    #[error("`{0}` stands where a build tag would, and does not start with a digit")]
    BuildTag(String),
    #[error("it ends in the variant label `{0}` (PEP 825), which released installers do not read")]
    VariantLabel(String),
}

impl WheelName {
    pub(crate) fn as_str(&self) -> &str {
        &self.spelled
    }

    /// The version with its local part. It is parsed on each call, since few are ever asked for and
    /// each takes more memory than the rest of the name.
    pub(crate) fn version(&self) -> Version {
        self.spelled_version()
            .parse()
            .expect("it parsed when the name did")
    }

    /// The project, as the name spells it.
    pub(crate) fn spelled_project(&self) -> &str {
        self.spelled.split('-').next().unwrap_or_default()
    }

    pub(crate) fn spelled_version(&self) -> &str {
        &self.spelled[self.version_at.start.into()..self.version_at.end.into()]
    }

    /// The version as spelled, up to its `+`.
    pub(crate) fn public_version(&self) -> &str {
        &self.spelled[self.version_at.start.into()..self.public_end.into()]
    }

    /// The text after the `+`, where most builds carry their label.
    pub(crate) fn local_version(&self) -> &str {
        self.spelled[self.public_end.into()..self.version_at.end.into()].trim_start_matches('+')
    }

    /// The leading number of the build tag, which installers use to break ties.
    pub(crate) fn build_number(&self) -> Option<u64> {
        // Without a build tag this is the Python tag, which starts with a letter.
        let third_part = &self.spelled[usize::from(self.version_at.end) + 1..];
        third_part
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    }

    /// This name with another version in it.
    pub(crate) fn with_version(&self, version: &Version) -> String {
        let rest = self.spelled.splitn(3, '-').nth(2).unwrap_or_default();
        format!("{}-{version}-{rest}", self.spelled_project())
    }
}

impl FromStr for WheelName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let stem = text.strip_suffix(".whl").ok_or(NameError::Extension)?;
        if text.len() > MAX_LENGTH {
            return Err(NameError::Length);
        }
        let allowed =
            |c: &char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '+' | '!' | '-');
        if let Some(stray) = stem.chars().find(|c| !allowed(c)) {
            return Err(NameError::Character(stray));
        }
        let parts: SmallVec<[&str; 6]> = stem.split('-').collect();
        let is_number = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
        let (project, version, tags) = match parts[..] {
            [project, version, python, abi, platform] => {
                (project, version, [python, abi, platform])
            }
            [project, version, build, python, abi, platform] if is_number(build) => {
                (project, version, [python, abi, platform])
            }
            [_, version, ..] if parts.len() == 6 && !is_number(version) => {
                return Err(NameError::Version(version.into()));
            }
            [_, _, python, _, _, label]
                if ["cp3", "py3"].iter().any(|tag| python.starts_with(tag)) =>
            {
                return Err(NameError::VariantLabel(label.into()));
            }
            [_, _, build, _, _, _] => return Err(NameError::BuildTag(build.into())),
            _ => return Err(NameError::Parts),
        };
        if tags
            .iter()
            .any(|set| set.contains(['+', '!']) || set.split('.').any(str::is_empty))
        {
            return Err(NameError::Parts);
        }
        let Ok(name) = project.parse() else {
            return Err(NameError::Project(project.into()));
        };
        if project.contains("__") {
            return Err(NameError::Project(project.into()));
        }
        let public = public_version(version).ok_or_else(|| NameError::Version(version.into()))?;
        let position = |within_version: usize| {
            u8::try_from(project.len() + 1 + within_version).map_err(|_| NameError::Length)
        };
        Ok(Self {
            version_at: position(0)?..position(version.len())?,
            public_end: position(version.find('+').unwrap_or(version.len()))?,
            project: name,
            public,
            tags: WheelTags::parse(tags[0], tags[1], tags[2]),
            spelled: text.into(),
        })
    }
}

/// The part of `version` before its `+`, if the whole of it is a version (PEP 440).
fn public_version(version: &str) -> Option<Version> {
    let Some((public, local)) = version.split_once('+') else {
        return version.parse().ok();
    };
    let is_segment =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric());
    if !local.split(['.', '_']).all(is_segment) {
        return None;
    }
    public.parse().ok()
}

impl fmt::Display for WheelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.spelled)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn invalid_names_say_what_is_wrong() {
        let error = |name: &str| name.parse::<WheelName>().unwrap_err();
        assert_eq!(
            error("a-1-hopper-cp313-cp313-linux_x86_64.whl"),
            NameError::BuildTag("hopper".into())
        );
        assert_eq!(
            error("a-b-1-cp313-cp313-linux_x86_64.whl"),
            NameError::Version("b".into())
        );
        assert_eq!(
            error("a-nightly-py3-none-any.whl"),
            NameError::Version("nightly".into())
        );
        assert_eq!(
            error("a-1+cu128+torch2.8-py3-none-any.whl"),
            NameError::Version("1+cu128+torch2.8".into())
        );
        assert_eq!(error("a-1-py3-none-any (1).whl"), NameError::Character(' '));
        assert_eq!(
            error("a-1-py3-none-any-cu128.whl"),
            NameError::VariantLabel("cu128".into())
        );
        assert_eq!(error("a-1-py3-any.whl"), NameError::Parts);
        assert_eq!(
            error("..-1-py3-none-any.whl"),
            NameError::Project("..".into())
        );
    }

    #[test]
    fn renaming_keeps_everything_but_the_version() {
        let name: WheelName = "My_Pkg-2.8+cu12cxx11abiTRUE-7b-cp39-abi3-win_amd64.whl"
            .parse()
            .unwrap();
        assert_eq!(
            name.with_version(&"2.8".parse().unwrap()),
            "My_Pkg-2.8-7b-cp39-abi3-win_amd64.whl"
        );
        assert_eq!(name.build_number(), Some(7));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn valid_names_keep_their_spelling(
            project in "[A-Za-z][A-Za-z0-9]{0,6}(_[a-z0-9]{1,4}){0,2}",
            public in "[0-9]{1,3}(\\.[0-9]{1,2}){0,3}(rc[0-9])?(\\.post[0-9])?(\\.dev[0-9]{1,8})?",
            local in "([A-Za-z0-9]{1,9}(\\.[A-Za-z0-9]{1,9}){0,2})?",
            build in "(-[0-9][a-z]?)?",
            tags in "(cp3[0-9]{1,2}|py2\\.py3)-(none|abi3|cp313t)-(any|win32|manylinux_2_28_x86_64\\.linux_x86_64)",
        ) {
            let plus = if local.is_empty() { "" } else { "+" };
            let text = format!("{project}-{public}{plus}{local}{build}-{tags}.whl");
            let name: WheelName = text.parse().unwrap();
            prop_assert_eq!(name.as_str(), &text);
            prop_assert_eq!(name.project.as_str(), project.to_lowercase().replace('_', "-"));
            prop_assert_eq!((name.public_version(), name.local_version()), (&*public, &*local));
            prop_assert_eq!(name.build_number().is_some(), !build.is_empty());
        }

        #[test]
        fn a_character_that_is_unsafe_in_a_path_or_a_command_spoils_a_valid_name(
            valid in "[a-z]{1,5}-[1-9](\\+[a-z]{1,5})?(-1)?-py3-none-any",
            stray in "[/\\\\ %$\"'`<>&#?:\n\u{0}é]",
            place in any::<prop::sample::Index>(),
        ) {
            let is_wheel = |stem: &str| format!("{stem}.whl").parse::<WheelName>().is_ok();
            prop_assert!(is_wheel(&valid));
            let mut spoilt = valid.clone();
            spoilt.insert_str(place.index(valid.len() + 1), &stray);
            prop_assert!(!is_wheel(&spoilt), "{spoilt:?}");
        }
    }
}
