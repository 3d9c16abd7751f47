//! Whether a URL still has the bytes that the lock knows, judged without reading them.

use jiff::Timestamp;

use super::wanted::{Presence, Wanted};
use crate::lock::LockedWheel;
use crate::model::Sha256;
use crate::net::Head;
use crate::report::{Code, Report};

/// What a URL's source and its host say of it today.
#[derive(Default)]
pub(super) struct Sighting {
    id: Option<String>,
    validator: Option<String>,
    size: Option<u64>,
    /// From GitHub's or the Hub's own listing or headers. It cannot be out of date.
    host_hash: Option<Sha256>,
    /// From the source. A catalog's may be out of date, or wrong.
    declared: Option<Sha256>,
    uploaded: Option<Timestamp>,
    modified: Option<Timestamp>,
}

impl Sighting {
    /// `head` is empty when the host was not asked.
    pub(super) fn new(wanted: &Wanted, head: &Head) -> Self {
        let said = Self {
            declared: wanted.declared,
            uploaded: wanted.uploaded,
            modified: head.modified,
            ..Self::default()
        };
        match &wanted.presence {
            Presence::Hosted { id, size } => Self {
                id: Some(id.clone()),
                size: *size,
                host_hash: wanted.declared,
                ..said
            },
            _ => Self {
                validator: head.validator.clone(),
                size: head.size,
                host_hash: head.sha256,
                ..said
            },
        }
    }

    /// Whether the bytes may be other than those that `wheel` is about. The strongest sign decides.
    pub(super) fn shows_new_bytes(&self, wheel: &LockedWheel) -> bool {
        if let (Some(now), Some(known)) = (self.host_hash, wheel.sha256()) {
            // If a download had another hash than the host gave, the host has not changed its word.
            let host_said_so_before = wheel.declared == Some(now);
            return now != known && !host_said_so_before;
        }
        // What was no wheel may have been an error page, and those often come without a size.
        let has_outgrown_error = wheel.corrupt.is_some() && wheel.size.is_none();
        if has_outgrown_error && self.size.is_some() {
            return true;
        }
        if differ(wheel.size, self.size) || differ(wheel.id.as_ref(), self.id.as_ref()) {
            return true;
        }
        if let (Some(known), Some(now)) = (&wheel.validator, &self.validator) {
            return known != now;
        }
        // The host gives no sign, so a catalog that now declares another hash is the only one.
        self.declared != wheel.declared && differ(wheel.sha256(), self.declared)
    }

    /// Stores this in `wheel`, which forgets what was read if the bytes may be new.
    pub(super) fn record(mut self, wheel: &mut LockedWheel, wanted: &Wanted, report: &mut Report) {
        if self.shows_new_bytes(wheel) {
            // No source lists it today, so what one said before was about the old bytes.
            if wanted.presence == Presence::Unconfirmed {
                self.declared = None;
                self.uploaded = None;
            }
            forget_bytes(wheel);
            if let Some(now) = self.host_hash.or(self.declared)
                && differ(wheel.earlier, Some(now))
            {
                report_new_hash(wheel.earlier.take(), now, wanted, report);
            }
        }
        // A hash from a repository's listing outlasts that listing, while the bytes stay the same.
        let is_from_host = wheel.id.is_some() && wheel.wrong_hash().is_none();
        let listed_before = if is_from_host { wheel.declared } else { None };
        wheel.declared = self.declared.or(self.host_hash).or(listed_before);
        // The host's own hash shows that a catalog's is wrong, with no download.
        if differ(wheel.declared, self.host_hash) {
            wheel.computed = self.host_hash;
        }
        wheel.size = self.size.or(wheel.size);
        wheel.id = self.id.or(wheel.id.take());
        wheel.validator = self.validator.or(wheel.validator.take());
        wheel.uploaded = self.uploaded.or(wheel.uploaded).or(self.modified);
    }
}

/// Without a look at the host, what a source says can only fill a blank.
pub(super) fn fill_blanks(wheel: &mut LockedWheel, wanted: &Wanted) {
    if wheel.sha256().is_none() {
        wheel.declared = wanted.declared;
    }
    wheel.uploaded = wheel.uploaded.or(wanted.uploaded);
}

/// Keeps only the URL's place in the lock, and the hash that users may have in their own lock files.
fn forget_bytes(wheel: &mut LockedWheel) {
    let published = match wheel.corrupt {
        Some(_) => wheel.computed,
        None => wheel.sha256(),
    };
    *wheel = LockedWheel {
        listed: std::mem::take(&mut wheel.listed),
        earlier: wheel.earlier.or(published),
        ..LockedWheel::new(wheel.url.clone(), wheel.sync)
    };
}

/// Both are known, and they are not the same.
fn differ<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    matches!((first, second), (Some(first), Some(second)) if first != second)
}

pub(super) fn report_new_hash(
    earlier: Option<Sha256>,
    now: Sha256,
    wanted: &Wanted,
    report: &mut Report,
) {
    if let Some(earlier) = earlier
        && earlier != now
    {
        let url = &wanted.url;
        let message = format!("{url} has new bytes: its hash was {earlier}, and is {now}");
        wanted.report(report, Code::HashChanged, message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: Option<Sha256> = Some(Sha256([1; 32]));
    const NEW: Option<Sha256> = Some(Sha256([2; 32]));

    fn is_new(edit: fn(&mut LockedWheel, &mut Sighting)) -> bool {
        let mut wheel = LockedWheel::new("https://h.example/a.whl".parse().unwrap(), 1);
        wheel.computed = OLD;
        wheel.size = Some(9);
        let mut sighting = Sighting::default();
        edit(&mut wheel, &mut sighting);
        sighting.shows_new_bytes(&wheel)
    }

    #[test]
    fn the_strongest_sign_says_whether_bytes_are_new() {
        assert!(!is_new(|_, _| ()));
        assert!(is_new(|_, seen| seen.size = Some(8)));
        assert!(is_new(|_, seen| seen.host_hash = NEW));
        assert!(is_new(|_, seen| seen.declared = NEW));
        assert!(!is_new(|_, seen| {
            seen.host_hash = OLD;
            seen.size = Some(8);
        }));
        assert!(!is_new(|wheel, seen| {
            wheel.declared = NEW;
            seen.host_hash = NEW;
        }));
        assert!(!is_new(|wheel, seen| {
            wheel.validator = Some("a".into());
            seen.validator = Some("a".into());
            seen.declared = NEW;
        }));
    }
}
