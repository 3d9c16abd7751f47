//! Asks hosts whether each wheel is still there, and still has the same bytes.

use itertools::Itertools;

use super::change::{self, Sighting};
use super::fetch;
use super::wanted::{Presence, Task, Wanted};
use super::{Progress, Run};
use crate::lock::{Lock, LockedWheel};
use crate::net::{self, Head};
use crate::report::Report;

pub(super) fn hosts(run: &Run, lock: &mut Lock, tasks: &mut [Task], report: &mut Report) {
    let wanted = tasks.iter().map(|task| &task.wanted);
    let asked = wanted.filter(|it| must_ask(run, it, lock)).collect_vec();
    (run.progress)(Progress::Stage("checking links", asked.len()));
    let answers = net::concurrently_by_host(
        &asked,
        |wanted| wanted.url.host(),
        |wanted| {
            let answer = ask(run, wanted, &lock[&wanted.url]);
            (run.progress)(Progress::Step);
            answer
        },
    );

    let mut answers = answers.into_iter();
    for Task { wanted, trouble } in tasks {
        let answer = if must_ask(run, wanted, lock) {
            answers.next()
        } else {
            None
        };
        let wheel = &mut lock[&wanted.url];
        match answer {
            None if wanted.presence == Presence::OnDisk => {}
            None if wanted.is_left_alone() => change::fill_blanks(wheel, wanted),
            None => Sighting::new(wanted, &Head::default()).record(wheel, wanted, report),
            Some(Ok(head)) => {
                wheel.dead = false;
                Sighting::new(wanted, &head).record(wheel, wanted, report);
            }
            Some(Err(error)) => {
                change::fill_blanks(wheel, wanted);
                *trouble = Some(error);
            }
        }
    }
}

fn must_ask(run: &Run, wanted: &Wanted, lock: &Lock) -> bool {
    if wanted.is_left_alone() {
        return false;
    }
    !wanted.is_hosted() || run.options.recheck || lock[&wanted.url].dead
}

/// A host in trouble may answer 200 with an error, a login page or nothing. So before what was read
/// from a URL is forgotten, the URL must show that it serves a wheel.
fn ask(run: &Run, wanted: &Wanted, known: &LockedWheel) -> Result<Head, net::Error> {
    let request = wanted.wheel_request()?;
    let head = run.client.head(&request)?;
    let is_in_doubt = match &wanted.presence {
        Presence::Hosted { size, .. } => head.size != *size,
        // Only the Hub's file storage gives a hash.
        _ if head.sha256.is_some() => false,
        _ => head.size != known.size || Sighting::new(wanted, &head).shows_new_bytes(known),
    };
    if is_in_doubt && fetch::has_served_wheel(known) {
        fetch::require_wheel(&run.client, &request, head.size)?;
    }
    Ok(head)
}
