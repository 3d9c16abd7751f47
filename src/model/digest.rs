//! SHA-256 digests. One malformed hash makes uv refuse a whole page, so none is kept as text.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::Digest;

use crate::python::ParseError;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Sha256(pub [u8; 32]);

impl Sha256 {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }
}

impl FromStr for Sha256 {
    type Err = ParseError;

    /// Takes 64 hex digits, alone or after `sha256:` or `sha256=`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let digits = match text.split_once([':', '=']) {
            Some((algorithm, digits)) if algorithm.eq_ignore_ascii_case("sha256") => digits,
            _ => text,
        };
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits, &mut bytes)
            .map_err(|_| ParseError::new(text, "a SHA-256 hash"))?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.pad(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}
