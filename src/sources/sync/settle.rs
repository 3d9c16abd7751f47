//! The end of a run: marks the dead links, and reports all that is wrong with each wheel.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Run;
use super::wanted::{Presence, Task, Wanted};
use crate::lock::{Lock, LockedWheel};
use crate::model::SourceId;
use crate::net;
use crate::report::{Code, Report};
use crate::sources::locked::describe_wrong_hash;
use crate::sources::shrinking::has_lost_most;

pub(super) fn tasks(run: &Run, lock: &mut Lock, tasks: &[Task], report: &mut Report) {
    let outages = sources_whose_links_died_at_once(run, tasks, report);
    for Task { wanted, trouble } in tasks {
        let url = &wanted.url;
        let wheel = &mut lock[url];
        match trouble {
            Some(error) if !is_gone(wanted, error) => {
                let message = format!("{url} could not be read: {error}");
                wanted.report(report, Code::WheelUnreachable, message);
            }
            Some(_) if was_alive(run, wanted) && outages.contains(&wanted.source) => {}
            Some(error) => {
                wheel.dead = true;
                let code = if error.needs_token() {
                    Code::SourcePrivate
                } else {
                    Code::DeadLink
                };
                wanted.report(report, code, format!("{url} is left out: {error}"));
            }
            None if wanted.is_withheld || wanted.presence == Presence::OnDisk => {}
            None => report_bytes(wheel, wanted, report),
        }
        // While it was dead another file may have taken its name in the index, and keeps that.
        if !wheel.dead && run.old.wheel(url).is_some_and(|before| before.dead) {
            wheel.sync = run.number;
        }
    }
}

/// Whether its host has said that the site's users cannot have it.
fn is_gone(wanted: &Wanted, error: &net::Error) -> bool {
    error.is_not_found() || (error.needs_token() && !wanted.is_private)
}

fn has_died(task: &Task) -> bool {
    let trouble = task.trouble.as_ref();
    trouble.is_some_and(|error| is_gone(&task.wanted, error))
}

fn was_alive(run: &Run, wanted: &Wanted) -> bool {
    let before = run.old.wheel(&wanted.url);
    before.is_some_and(|wheel| !wheel.dead)
}

fn sources_whose_links_died_at_once(
    run: &Run,
    tasks: &[Task],
    report: &mut Report,
) -> BTreeSet<SourceId> {
    let mut outages = BTreeSet::new();
    if run.options.accept_removals {
        return outages;
    }
    let alive_before = tasks.iter().filter(|task| was_alive(run, &task.wanted));
    let by_source = alive_before.into_group_map_by(|task| task.wanted.source);
    for (source_id, source) in run.settings.sources_with_ids() {
        let tasks = by_source.get(&source_id).map_or(&[][..], Vec::as_slice);
        let had = tasks.len();
        let died = tasks.iter().filter(|task| has_died(task)).count();
        // One link that dies is no outage, even if it was the only one.
        if died > 1 && has_lost_most(had - died, had) {
            let name = &source.name;
            let message = format!("{died} of the {had} links of {name} have died at once");
            report.push(Code::SourceShrank, &source.origin, message);
            outages.insert(source_id);
        }
    }
    outages
}

fn report_bytes(wheel: &LockedWheel, wanted: &Wanted, report: &mut Report) {
    let url = &wheel.url;
    if let Some(message) = describe_wrong_hash(wheel) {
        wanted.report(report, Code::WrongHash, message);
    } else if let Some(reason) = &wheel.corrupt {
        let message = format!("{url} is withheld: {reason}");
        wanted.report(report, Code::CorruptWheel, message);
    } else if let Some(earlier) = wheel.earlier {
        let message = format!(
            "{url} has changed since it had the hash {earlier}, and is not downloaded again yet"
        );
        wanted.report(report, Code::HashChanged, message);
    }
}
