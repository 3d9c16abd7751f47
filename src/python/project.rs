//! Project names, normalised as PEP 503 asks.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::ParseError;

/// A name becomes a folder's name, and file systems take 255 bytes.
const MAX_LENGTH: usize = 200;
const SEPARATORS: [char; 3] = ['-', '_', '.'];

/// Lower-case letters, digits and single dashes: safe as a path, in a URL and in a shell.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct ProjectName(CompactString);

impl ProjectName {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ProjectName {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
        let is_valid = text.len() <= MAX_LENGTH
            && text.starts_with(is_alphanumeric)
            && text.ends_with(is_alphanumeric)
            && text
                .chars()
                .all(|c| is_alphanumeric(c) || SEPARATORS.contains(&c));
        if !is_valid {
            return Err(ParseError::new(text, "a project name"));
        }
        let mut name = CompactString::default();
        for word in text.split(SEPARATORS).filter(|word| !word.is_empty()) {
            if !name.is_empty() {
                name.push('-');
            }
            name.push_str(word);
        }
        name.make_ascii_lowercase();
        Ok(Self(name))
    }
}

impl fmt::Display for ProjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
