//! Finds out, without reading a wheel, whether each is still there and still has the same bytes.

use std::collections::HashMap;

use super::wanted::{Wanted, Word};
use super::{Progress, Run, Task};
use crate::lock::{Lock, LockedWheel};
use crate::model::Sha256;
use crate::net::{self, Head};
use crate::report::{Code, Report};

/// The record and the task of each wanted wheel.
pub(super) fn about(
    run: &Run,
    wanted: Vec<Wanted>,
    old: &Lock,
    report: &mut Report,
) -> (Vec<LockedWheel>, Vec<Task>) {
    let must_ask = |wanted: &Wanted| match wanted.word {
        Word::Excluded | Word::Outage => false,
        Word::Unlisted | Word::Link => true,
        Word::File { .. } => {
            run.options.recheck || old.wheel(&wanted.url).is_some_and(|wheel| wheel.dead)
        }
    };
    let asked: Vec<_> = wanted.iter().filter(|wanted| must_ask(wanted)).collect();
    (run.progress)(Progress::Stage("checking links", asked.len()));
    let answers = net::concurrently(&asked, net::WORKERS, |wanted| {
        let head = head(run, wanted, old.wheel(&wanted.url));
        (run.progress)(Progress::Step);
        head
    });

    // A file keeps its id when its release or repository is renamed, or its commit is squashed away.
    let is_wanted = |wheel: &LockedWheel| {
        wanted
            .binary_search_by(|wanted| wanted.url.cmp(&wheel.url))
            .is_ok()
    };
    let moved = old.wheels.iter().filter(|wheel| !is_wanted(wheel));
    let moved: HashMap<_, _> = moved
        .filter_map(|wheel| {
            Some((
                (wheel.id.clone()?, wheel.url.file_name().into_owned()),
                wheel,
            ))
        })
        .collect();

    let mut answers = answers.into_iter();
    let update = |mut wanted: Wanted| {
        let before = old.wheel(&wanted.url).cloned().or_else(|| {
            let Word::File { id, .. } = &wanted.word else {
                return None;
            };
            let wheel = *moved.get(&(id.clone(), wanted.url.file_name().into_owned()))?;
            Some(LockedWheel {
                url: wanted.url.clone(),
                dead: false,
                ..wheel.clone()
            })
        });
        let mut wheel = before.unwrap_or_else(|| LockedWheel::new(wanted.url.clone(), run.number));
        wheel.listed = std::mem::take(&mut wanted.listed);
        let mut trouble = None;
        match if must_ask(&wanted) {
            answers.next()
        } else {
            None
        } {
            None if wanted.is_left_alone() => {}
            None => observe(&mut wheel, &wanted, Head::default(), report),
            Some(Err(error)) => {
                // With no answer, what a catalog declares can only fill a blank.
                wheel.declared = wheel
                    .declared
                    .or(wanted.declared.filter(|_| wheel.computed.is_none()));
                wheel.uploaded = wheel.uploaded.or(wanted.uploaded);
                trouble = Some(error);
            }
            Some(Ok(head)) => {
                // While it was dead another file may have taken its name, and keeps it.
                if std::mem::take(&mut wheel.dead) {
                    wheel.sync = run.number;
                }
                observe(&mut wheel, &wanted, head, report);
            }
        }
        (wheel, Task { wanted, trouble })
    };
    wanted.into_iter().map(update).unzip()
}

fn head(run: &Run, wanted: &Wanted, known: Option<&LockedWheel>) -> Result<Head, net::Error> {
    let head = run.client.head(&run.wheel_request(wanted)?)?;
    if head.is_web_page
        && known.is_some_and(|wheel| wheel.metadata.is_some() && wheel.size != head.size)
    {
        return Err(net::Error::Unexpected("sends a web page in its place"));
    }
    Ok(head)
}

fn differ<T: PartialEq>(before: Option<T>, now: Option<T>) -> bool {
    before.zip(now).is_some_and(|(before, now)| before != now)
}

/// Takes in what the source and the host say, and forgets what was read if the bytes may be new.
fn observe(wheel: &mut LockedWheel, wanted: &Wanted, head: Head, report: &mut Report) {
    let (id, size, validator) = match &wanted.word {
        Word::File { id, size } => (Some(id.clone()), *size, None),
        _ => (None, head.size, head.validator),
    };
    // A hash that comes from the host itself cannot be out of date, as a catalog's can.
    let from_host = if id.is_some() {
        wanted.declared
    } else {
        head.sha256
    };
    let has_same_validator = validator.is_some() && validator == wheel.validator;
    let is_replaced = match from_host.zip(wheel.sha256()) {
        Some((now, before)) => now != before && Some(now) != wheel.declared,
        None => {
            differ(wheel.size, size)
                || differ(wheel.id.as_ref(), id.as_ref())
                || differ(wheel.validator.as_ref(), validator.as_ref())
                || (!has_same_validator
                    && wanted.declared != wheel.declared
                    && differ(wheel.sha256(), wanted.declared))
        }
    };

    let is_outdated = is_replaced && wanted.word == Word::Unlisted;
    let declared = wanted.declared.filter(|_| !is_outdated).or(head.sha256);
    if is_replaced {
        let mut earlier = wheel.earlier.or(wheel.sha256());
        if let Some(now) = from_host
            .or(declared)
            .filter(|now| differ(earlier, Some(*now)))
        {
            report_new_hash(earlier.take(), now, wanted, report);
        }
        let listed = std::mem::take(&mut wheel.listed);
        *wheel = LockedWheel {
            listed,
            earlier,
            ..LockedWheel::new(wheel.url.clone(), wheel.sync)
        };
    }
    wheel.declared = declared;
    if differ(declared, head.sha256) {
        wheel.computed = head.sha256;
    }
    wheel.size = size.or(wheel.size);
    wheel.id = id.or(wheel.id.take());
    wheel.validator = validator.or(wheel.validator.take());
    wheel.uploaded = wanted
        .uploaded
        .filter(|_| !is_outdated)
        .or(wheel.uploaded)
        .or(head.modified);
}

pub(super) fn report_new_hash(
    earlier: Option<Sha256>,
    now: Sha256,
    wanted: &Wanted,
    report: &mut Report,
) {
    if let Some(earlier) = earlier.filter(|earlier| *earlier != now) {
        let message = format!(
            "{} has new bytes: its hash was {earlier}, and is {now}",
            wanted.url
        );
        wanted.report(report, Code::HashChanged, message);
    }
}
