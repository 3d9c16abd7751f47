//! The facts about a file that a catalog may state: its hash, size, upload time and so on.

use jiff::Timestamp;

use super::status::{is_placeholder, status_of};
use crate::label::yes_or_no;
use crate::model::{FileFacts, Status};

/// The number of hex digits in an MD5, a SHA-1 and a SHA-512 hash.
const OTHER_HASH_LENGTHS: [usize; 3] = [32, 40, 128];
/// From 2001 to 2286. A number outside this range is no time in seconds.
const PLAUSIBLE_SECONDS: std::ops::Range<i64> = 1_000_000_000..10_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Sha256,
    Size,
    Uploaded,
    RequiresPython,
    Yanked,
}

impl Field {
    /// An `Err` is a value that was meant as this field and is broken. A rounded size or another
    /// algorithm's hash is merely of no use.
    pub(super) fn read(self, text: &str, file: &mut FileFacts) -> Result<(), String> {
        if is_placeholder(text) {
            return Ok(());
        }
        match self {
            Self::Yanked => read_yanked(text, file),
            // A build that is "pending" has no such facts yet.
            _ if status_of(text) == Some(Status::Skipped) => {}
            Self::Sha256 if is_other_hash(text) => {}
            Self::Sha256 => file.sha256 = Some(text.parse()?),
            Self::Size => file.size = whole_bytes(text).or(file.size),
            Self::Uploaded => file.uploaded = time(text).or(file.uploaded),
            Self::RequiresPython => file.requires_python = Some(text.parse()?),
        }
        Ok(())
    }
}

/// Anything but a plain yes or no is the reason.
fn read_yanked(text: &str, file: &mut FileFacts) {
    match yes_or_no(text) {
        // Another column may have given the reason already.
        Some(true) => file.yanked = Some(file.yanked.take().unwrap_or_default()),
        Some(false) => {}
        None => file.yanked = Some(text.into()),
    }
}

fn is_other_hash(text: &str) -> bool {
    let names_other = ["md5", "sha1", "sha384", "sha512", "blake"]
        .iter()
        .any(|name| text.starts_with(name));
    names_other || OTHER_HASH_LENGTHS.contains(&text.len())
}

/// uv refuses a file whose size is off by a byte, so `1.234` and `250 MB` are no sizes.
fn whole_bytes(text: &str) -> Option<u64> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    let groups: Vec<_> = text
        .split([',', '.', ' ', '_', '\u{a0}', '\u{202f}'])
        .collect();
    let is_grouped_by_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let may_be_fraction = text.matches('.').count() == 1;
    if !is_grouped_by_thousands || may_be_fraction {
        return None;
    }
    groups.concat().parse().ok().filter(|size| *size > 0)
}

/// RFC 3339, ISO 8601 without a zone (taken as UTC), or seconds since 1970.
fn time(text: &str) -> Option<Timestamp> {
    let time = if let Ok(time) = text.parse::<Timestamp>() {
        time
    } else if let Ok(civil) = text.parse::<jiff::civil::DateTime>() {
        jiff::tz::Offset::UTC.to_timestamp(civil).ok()?
    } else {
        Timestamp::from_second(text.parse().ok()?).ok()?
    };
    PLAUSIBLE_SECONDS
        .contains(&time.as_second())
        .then_some(time)
}
