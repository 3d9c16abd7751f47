//! Which wheels to sample and which to download within the budget, and which to read only for METADATA.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use itertools::Itertools;
use jiff::Timestamp;

use super::Run;
use super::wanted::{Task, Wanted};
use crate::lock::{Lock, LockedWheel};
use crate::model::Link;

/// Wheels whose last download failed go first with this part of the budget, one in four, so that a
/// backlog cannot keep them waiting. With the rest they go last, so that they starve no other.
const SHARE_OF_FAILED: u64 = 4;

/// A sample of a wheel that is no larger would cost nearly as much as the wheel, and give no hash.
const TOO_SMALL_TO_SAMPLE: u64 = 1 << 20;

/// What is read before any large wheel is downloaded. Each list holds positions among the tasks.
#[derive(Default)]
pub(super) struct FirstLook {
    pub samples: Vec<usize>,
    /// The wheels that are too small to sample. Their sizes are reserved in the budget.
    pub downloads: Vec<usize>,
}

impl FirstLook {
    /// Empty when there is nothing to sample.
    pub(super) fn new(run: &Run, lock: &Lock, tasks: &[Task]) -> Self {
        let mut first_look = Self::default();
        let mut small = Vec::new();
        for Candidate { task, .. } in queue(run, lock, tasks, &HashSet::new()) {
            let wheel = &lock[&tasks[task].wanted.url];
            let is_sampled = wheel.sample.as_ref().is_some_and(|it| !it.is_outdated());
            if is_sampled || lock.is_inspected(wheel) || wheel.corrupt.is_some() {
                continue;
            }
            let not_enough = wheel.sample_exceeds.unwrap_or(0);
            match wheel.size {
                Some(size @ ..=TOO_SMALL_TO_SAMPLE) => small.push((task, size)),
                Some(size) if not_enough < size.min(run.options.budget) => {
                    first_look.samples.push(task);
                }
                _ => {}
            }
        }
        if !first_look.samples.is_empty() {
            for (task, size) in small {
                if run.budget.reserve(size) {
                    first_look.downloads.push(task);
                }
            }
        }
        first_look
    }
}

/// Whether the budget covers every download that is due. Then nothing needs a sample or has to wait.
pub(super) fn all_fit(run: &Run, lock: &Lock, tasks: &[Task]) -> bool {
    let due = queue(run, lock, tasks, &HashSet::new());
    let sizes = due
        .iter()
        .filter_map(|it| lock[&tasks[it.task].wanted.url].size);
    sizes.fold(0, u64::saturating_add) <= run.budget.spare()
}

/// Each list holds positions among the tasks.
#[derive(Default)]
pub(super) struct Plan {
    /// Their sizes are reserved in the budget.
    pub downloads: Vec<usize>,
    /// Their hosts give no size, so they get what the others leave of the budget.
    pub unmeasured: Vec<usize>,
    /// Their METADATA or their sidecar is to be read.
    pub partial_reads: Vec<usize>,
}

/// Why a wheel should be downloaded, the most pressing reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NewBytes,
    NoHash,
    NotInspected,
    /// `--recheck` asks for it, or a cache in front of its host may have caught up.
    SecondLook,
    OlderInspector,
}

/// A wheel's place in the queue. Fields compare in order, and the lesser goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Set for a wheel whose last download was no good. It is drawn anew in each run: that gives
    /// each its turn, and puts no count or time in the lock.
    lot: Option<u64>,
    reason: Reason,
    /// The files that constraints pin are those that users install.
    is_unpinned: bool,
    uploaded: Reverse<Option<Timestamp>>,
    added_in: Reverse<u32>,
    task: usize,
}

impl Plan {
    pub(super) fn new(run: &Run, lock: &Lock, tasks: &[Task], pinned: &HashSet<Link>) -> Self {
        let wheel_of = |task: usize| &lock[&tasks[task].wanted.url];
        let mut plan = Self::default();
        let mut hashes = HashSet::new();
        for Candidate { reason, task, .. } in queue(run, lock, tasks, pinned) {
            let wheel = wheel_of(task);
            // Contents belong to a hash, so one of its URLs is enough.
            let is_for_contents = matches!(reason, Reason::NotInspected | Reason::OlderInspector);
            if is_for_contents && hashes.contains(&wheel.sha256()) {
                continue;
            }
            match wheel.size {
                None => plan.unmeasured.push(task),
                Some(size) if run.budget.reserve(size) => plan.downloads.push(task),
                // One that does not fit lets smaller ones by.
                Some(_) => continue,
            }
            hashes.insert(wheel.sha256());
        }

        let downloads: HashSet<_> = plan.downloads.iter().chain(&plan.unmeasured).collect();
        for task in readable(tasks) {
            let wheel = wheel_of(task);
            // A host that breaks off long downloads may still serve short ranges.
            let will_be_read = downloads.contains(&task) && !wheel.download_failed;
            let has_question =
                lacks_metadata(wheel) || doubts_sidecar(run, wheel, &tasks[task].wanted);
            if has_question && !will_be_read {
                plan.partial_reads.push(task);
            }
        }
        plan
    }
}

fn readable(tasks: &[Task]) -> impl Iterator<Item = usize> {
    tasks
        .iter()
        .positions(|task| task.trouble.is_none() && !task.wanted.is_left_alone())
}

/// The wheels that should be downloaded, in the order in which the budget goes to them.
fn queue(run: &Run, lock: &Lock, tasks: &[Task], pinned: &HashSet<Link>) -> Vec<Candidate> {
    let lottery = RandomState::new();
    let mut candidates = Vec::new();
    for task in readable(tasks) {
        let wheel = &lock[&tasks[task].wanted.url];
        let Some(reason) = reason(wheel, lock, run.options.recheck) else {
            continue;
        };
        let mut lot = None;
        if wheel.download_failed || wheel.wrong_hash().is_some() {
            lot = Some(lottery.hash_one(&wheel.url));
        }
        candidates.push(Candidate {
            lot,
            reason,
            is_unpinned: !pinned.contains(&wheel.url),
            uploaded: Reverse(wheel.uploaded),
            added_in: Reverse(wheel.sync),
            task,
        });
    }
    candidates.sort();

    let mut share = run.options.budget / SHARE_OF_FAILED;
    let (mut first, mut rest) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match lock[&tasks[candidate.task].wanted.url].size {
            Some(size) if candidate.lot.is_some() && size <= share => {
                share -= size;
                first.push(candidate);
            }
            _ => rest.push(candidate),
        }
    }
    first.append(&mut rest);
    first
}

fn reason(wheel: &LockedWheel, lock: &Lock, recheck: bool) -> Option<Reason> {
    if wheel.corrupt.is_some() {
        // Without a size, nothing else would show that a wheel has taken an error page's place.
        let may_have_changed = recheck || wheel.size.is_none();
        return may_have_changed.then_some(Reason::SecondLook);
    }
    if wheel.earlier.is_some() {
        return Some(Reason::NewBytes);
    }
    if wheel.sha256().is_none() {
        return Some(Reason::NoHash);
    }
    match lock.contents_of(wheel) {
        None => Some(Reason::NotInspected),
        Some(_) if recheck || wheel.wrong_hash().is_some() => Some(Reason::SecondLook),
        Some(contents) if contents.is_outdated() => Some(Reason::OlderInspector),
        Some(_) => None,
    }
}

pub(super) fn lacks_metadata(wheel: &LockedWheel) -> bool {
    wheel.metadata.is_none() && wheel.corrupt.is_none()
}

/// A sidecar that has gone breaks pip and uv, so one that only a catalog advertises is checked each time.
fn doubts_sidecar(run: &Run, wheel: &LockedWheel, wanted: &Wanted) -> bool {
    let is_vouched_for = wanted.is_hosted() && !run.options.recheck;
    wheel.sidecar != wanted.advertises_sidecar || (wheel.sidecar && !is_vouched_for)
}
