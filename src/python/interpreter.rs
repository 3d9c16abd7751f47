//! The Pythons that wheels are built for. `build.rs` compiles this file too.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::ParseError;

/// A CPython 3 interpreter.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Python {
    pub minor: u8,
    pub free_threaded: bool,
}

impl Python {
    pub(crate) fn regular(minor: u8) -> Self {
        Self {
            minor,
            free_threaded: false,
        }
    }

    /// `cp313` or `cp313t`.
    pub(crate) fn tag(self) -> String {
        format!(
            "cp3{}{}",
            self.minor,
            if self.free_threaded { "t" } else { "" }
        )
    }
}

impl FromStr for Python {
    type Err = ParseError;

    /// Reads `3.13`, `3.13t`, `3.13.1` and `cp313`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let regular = text.strip_suffix('t').unwrap_or(text);
        let minor = regular
            .strip_prefix("3.")
            .or_else(|| regular.strip_prefix("cp3"));
        let minor = minor.and_then(|rest| rest.split('.').next()?.parse().ok());
        minor
            .map(|minor| Self {
                minor,
                free_threaded: regular != text,
            })
            .ok_or_else(|| ParseError::new(text, "a Python version such as 3.12 or 3.13t"))
    }
}

impl fmt::Display for Python {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "3.{}{}",
            self.minor,
            if self.free_threaded { "t" } else { "" }
        )
    }
}
