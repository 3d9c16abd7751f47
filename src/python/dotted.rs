//! Version numbers of up to three parts that remember how precise they are.
//!
//! `build.rs` compiles this file too.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::ParseError;

const MAX_PARTS: usize = 3;

/// `12`, `12.8` or `12.8.1`. The shorter ones stand for every version that starts with them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Dotted {
    /// Those past `len` are 0.
    parts: [u16; MAX_PARTS],
    len: u8,
}

impl Dotted {
    /// Takes the first three of `parts`.
    pub(crate) fn new(parts: &[u16]) -> Self {
        let mut dotted = Self {
            parts: [0; MAX_PARTS],
            len: 0,
        };
        for (slot, part) in dotted.parts.iter_mut().zip(parts) {
            *slot = *part;
            dotted.len += 1;
        }
        dotted
    }

    pub(crate) fn parts(&self) -> &[u16] {
        &self.parts[..usize::from(self.len)]
    }

    pub(crate) fn major(self) -> u16 {
        self.parts[0]
    }

    pub(crate) fn minor(self) -> Option<u16> {
        self.parts().get(1).copied()
    }

    pub(crate) fn patch(self) -> Option<u16> {
        self.parts().get(2).copied()
    }

    /// Without the patch: the precision at which builds are compatible.
    pub(crate) fn to_minor(self) -> Self {
        Self::new(&self.parts[..usize::from(self.len.min(2))])
    }

    /// Whether `other` is this version, said at least as precisely.
    pub(crate) fn covers(self, other: Self) -> bool {
        other.parts().starts_with(self.parts())
    }

    /// Compares by value, so that `2.9` is at least `2.9.0`.
    pub(crate) fn at_least(self, floor: Self) -> bool {
        self.parts >= floor.parts
    }
}

impl FromStr for Dotted {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = Vec::new();
        for part in text.split('.') {
            // Rust would take `+8` for a number.
            match part.parse::<u16>() {
                Ok(number) if !part.starts_with('+') && parts.len() < MAX_PARTS => {
                    parts.push(number);
                }
                _ => return Err(ParseError::new(text, "a version such as 2.8 or 2.8.1")),
            }
        }
        Ok(Self::new(&parts))
    }
}

impl fmt::Display for Dotted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.parts().iter().enumerate() {
            if index > 0 {
                f.write_str(".")?;
            }
            part.fmt(f)?;
        }
        Ok(())
    }
}
