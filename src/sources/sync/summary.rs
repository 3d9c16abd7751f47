//! What a sync changed, and what is left for the next one.

use serde::Serialize;

use super::wanted::{Presence, Task};
use crate::lock::{Lock, LockedWheel};
use crate::model::Link;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub added: Vec<Link>,
    /// Wheels with other bytes, or of which a source says something else, such as a yank.
    pub changed: Vec<Link>,
    /// Those that no source lists any more, and links that have died.
    pub removed: Vec<Link>,
    /// The live wheels of the lock, and how many of them wait for each kind of reading.
    pub wheels: usize,
    pub without_metadata: usize,
    pub without_hash: usize,
    pub uninspected: usize,
    /// Those of the uninspected that are known from a sample.
    pub sampled: usize,
    /// Those that an older wheelgrid inspected.
    pub to_inspect_again: usize,
    /// With the bytes of samples, and of the downloads that failed.
    pub downloaded_bytes: u64,
    pub failed_downloads: usize,
    pub lock_changed: bool,
}

impl Summary {
    pub(super) fn between(old: &Lock, new: &Lock, tasks: &[Task]) -> Self {
        let mut summary = Self::default();
        for wheel in new.wheels.iter().filter(|wheel| wheel.is_live()) {
            summary.wheels += 1;
            match live_wheel(old, &wheel.url) {
                None => summary.added.push(wheel.url.clone()),
                Some(before) if has_changed(before, wheel) => {
                    summary.changed.push(wheel.url.clone());
                }
                Some(_) => {}
            }
        }
        for wheel in old.wheels.iter().filter(|wheel| wheel.is_live()) {
            if live_wheel(new, &wheel.url).is_none() {
                summary.removed.push(wheel.url.clone());
            }
        }
        for Task { wanted, .. } in tasks {
            let wheel = &new[&wanted.url];
            let is_never_read = wanted.is_withheld || wanted.presence == Presence::OnDisk;
            if is_never_read || wheel.dead || wheel.corrupt.is_some() {
                continue;
            }
            summary.without_metadata += usize::from(wheel.metadata.is_none());
            summary.without_hash += usize::from(wheel.sha256().is_none());
            match new.contents_of(wheel) {
                None => {
                    summary.uninspected += 1;
                    summary.sampled += usize::from(wheel.sample.is_some());
                }
                Some(contents) => summary.to_inspect_again += usize::from(contents.is_outdated()),
            }
        }
        summary
    }
}

fn live_wheel<'a>(lock: &'a Lock, url: &Link) -> Option<&'a LockedWheel> {
    lock.wheel(url).filter(|wheel| wheel.is_live())
}

/// Learning more about the same bytes is no change.
fn has_changed(before: &LockedWheel, now: &LockedWheel) -> bool {
    let has_other_hash = before.sha256().is_some() && before.sha256() != now.sha256();
    let has_other_size = before.size.is_some() && before.size != now.size;
    let is_listed_otherwise = before.listed.iter().any(|before| {
        let by_same_source = now.listed.iter().find(|now| now.source == before.source);
        by_same_source.is_some_and(|now| !now.agrees_with(before))
    });
    has_other_hash || has_other_size || is_listed_otherwise
}
