//! METADATA in the lock. The builds of one release differ in little but their `Version`, and
//! each carries the whole README, so the text is stored without that value and shared.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use compact_str::CompactString;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::model::Sha256;

/// The folder of the texts, inside the lock's.
pub(super) const TEXTS: &str = "metadata";
const VERSION_FIELD: &[u8] = b"\nVersion: ";

/// `<file> <version>`: the name of the shared text, and the value that completes it.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct MetadataKey {
    pub(super) text: TextName,
    version: CompactString,
}

/// The first half of a shared text's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TextName([u8; 16]);

impl TextName {
    pub(super) fn of(text: &[u8]) -> Self {
        let hash = Sha256::of(text).0;
        Self(std::array::from_fn(|index| hash[index]))
    }

    pub(super) fn path_in(self, lock_folder: &Path) -> PathBuf {
        lock_folder.join(TEXTS).join(self.to_string())
    }
}

impl MetadataKey {
    /// The key of `metadata`, and the text to store.
    pub(super) fn split(metadata: &[u8]) -> (Self, Vec<u8>) {
        let (before, rest) = metadata.split_at(version_start(metadata));
        let length = rest.iter().take_while(|it| it.is_ascii_graphic()).count();
        let (version, after) = rest.split_at(length);
        let text = [before, after].concat();
        let key = Self {
            text: TextName::of(&text),
            version: CompactString::from_utf8_lossy(version),
        };
        (key, text)
    }

    pub(super) fn join(&self, text: &[u8]) -> Vec<u8> {
        let (before, after) = text.split_at(version_start(text));
        [before, self.version.as_bytes(), after].concat()
    }
}

fn version_start(metadata: &[u8]) -> usize {
    memchr::memmem::find(metadata, VERSION_FIELD)
        .map_or(metadata.len(), |field| field + VERSION_FIELD.len())
}

impl fmt::Display for TextName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for TextName {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

impl fmt::Display for MetadataKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.text, self.version)
    }
}

impl FromStr for MetadataKey {
    type Err = hex::FromHexError;

    fn from_str(key: &str) -> Result<Self, Self::Err> {
        let (text, version) = key.split_once(' ').unwrap_or((key, ""));
        Ok(Self {
            text: text.parse()?,
            version: version.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn builds_of_one_release_share_their_text() {
        let text = |version| {
            MetadataKey::split(format!("Name: a\r\nVersion: {version}\r\n\r\nA.").as_bytes()).1
        };
        assert_eq!(text("1+cu126"), text("1+cu128"));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_bytes_come_back_exactly(parts in prop::collection::vec(
            prop_oneof![Just(VERSION_FIELD.to_vec()), Just(b"Version: ".to_vec()), prop::collection::vec(any::<u8>(), 0..4)],
            0..8,
        )) {
            let metadata = parts.concat();
            let (key, text) = MetadataKey::split(&metadata);
            prop_assert_eq!(key.to_string().parse::<MetadataKey>().unwrap().join(&text), metadata);
        }
    }
}
