//! What a sync changed, and what is left for the next one.

use serde::Serialize;

use super::Task;
use super::wanted::Word;
use crate::lock::{Lock, LockedWheel};
use crate::model::Link;

#[derive(Debug, Serialize)]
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
    pub downloaded_bytes: u64,
    pub lock_changed: bool,
}

impl Summary {
    pub(super) fn between(
        old: &Lock,
        new: &Lock,
        tasks: &[Task],
        downloaded_bytes: u64,
        lock_changed: bool,
    ) -> Self {
        fn alive(lock: &Lock) -> impl Iterator<Item = &LockedWheel> {
            lock.wheels.iter().filter(|wheel| !wheel.dead)
        }
        let only_in = |lock, other: &Lock| {
            let missing =
                alive(lock).filter(|wheel| other.wheel(&wheel.url).is_none_or(|other| other.dead));
            missing.map(|wheel| wheel.url.clone()).collect()
        };
        let changed = alive(new).filter(|now| {
            old.wheel(&now.url)
                .is_some_and(|before| has_changed(before, now))
        });
        let lacking = |lacks: &dyn Fn(&LockedWheel) -> bool| {
            let wanted = new
                .wheels
                .iter()
                .zip(tasks)
                .filter(|(_, task)| task.wanted.word != Word::Excluded);
            wanted
                .filter(|(wheel, _)| !wheel.dead && wheel.corrupt.is_none() && lacks(wheel))
                .count()
        };
        Self {
            added: only_in(new, old),
            changed: changed.map(|wheel| wheel.url.clone()).collect(),
            removed: only_in(old, new),
            wheels: alive(new).count(),
            without_metadata: lacking(&|wheel| wheel.metadata.is_none()),
            without_hash: lacking(&|wheel| wheel.sha256().is_none()),
            uninspected: lacking(&|wheel| new.contents_of(wheel).is_none()),
            downloaded_bytes,
            lock_changed,
        }
    }
}

/// Learning more about the same bytes is no change.
fn has_changed(before: &LockedWheel, now: &LockedWheel) -> bool {
    let has_other_bytes = (before.sha256().is_some() && before.sha256() != now.sha256())
        || (before.size.is_some() && before.size != now.size);
    let mut pairs = before
        .listed
        .iter()
        .zip(&now.listed)
        .filter(|(before, now)| before.source == now.source);
    !before.dead && (has_other_bytes || pairs.any(|(before, now)| before != now))
}
