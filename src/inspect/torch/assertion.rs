//! The text that torch's inline assertions leave in every library that is compiled with its headers.

use super::tables;

/// How the text starts. A quoted path, a colon and a line number follow.
pub(in crate::inspect) const START: &str = "INTERNAL ASSERT FAILED at \"";
/// Room for the text with any likely path.
pub(in crate::inspect) const MAX_LENGTH: usize = 1024;

/// A line of one of torch's headers. The lines move from one minor to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Assertion {
    /// Its last two names, since what stands before them depends on how the library was built.
    pub(super) header: &'static str,
    pub(super) line: u32,
}

impl Assertion {
    /// Reads the assertion at the start of `bytes`. None if it is cut off, or is not torch's.
    pub(in crate::inspect) fn parse(bytes: &[u8]) -> Option<Self> {
        let text = bytes[..bytes.len().min(MAX_LENGTH)].strip_prefix(START.as_bytes())?;
        let (path, rest) = text.split_at(memchr::memchr(b'"', text)?);
        let rest = rest.strip_prefix(b"\":")?;
        // Something must follow the digits, or there may have been more of them.
        let digits = &rest[..rest.iter().position(|byte| !byte.is_ascii_digit())?];

        // MSVC doubles its backslashes, and mixes them with slashes.
        let path = String::from_utf8_lossy(path);
        let mut names = path.rsplit(['/', '\\']).filter(|name| !name.is_empty());
        let (file, folder) = (names.next()?, names.next()?);
        Some(Self {
            header: tables::known_header(&format!("{folder}/{file}"))?,
            line: str::from_utf8(digits).ok()?.parse().ok()?,
        })
    }
}
