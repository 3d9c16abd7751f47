//! Brings the lock up to date: lists the sources, asks hosts what has changed, and reads what is new.
//!
//! An outage is not a deletion. Only a source that answered in full, or a host that says a file
//! is gone, takes a wheel out, and not even then when most of a source would go at once.

mod ask;
mod read;
mod summary;
mod wanted;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

pub(crate) use summary::Summary;

use crate::config::Settings;
use crate::lock::{self, Lock, LockedWheel, Store, Writer};
use crate::net::{self, Client, Request};
use crate::report::{Code, Report};
use wanted::{Wanted, Word};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Local(#[from] super::Error),
    #[error(transparent)]
    Lock(#[from] lock::Error),
    #[error(transparent)]
    Net(#[from] net::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub(crate) struct Options {
    /// The bytes of whole wheels that this run may download.
    pub budget: u64,
    pub accept_removals: bool,
    /// Ask about, and as far as the budget goes download, wheels whose listing did not change.
    pub recheck: bool,
}

/// What a long run is doing.
pub(crate) enum Progress {
    /// A stage begins, with so many steps.
    Stage(&'static str, usize),
    Step,
    Waiting(String),
}

pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// What is known of one wheel during a run, beyond its record.
struct Task {
    wanted: Wanted,
    /// Why its host did not serve it.
    trouble: Option<net::Error>,
}

struct Run<'a> {
    settings: &'a Settings,
    options: &'a Options,
    client: Client,
    writer: Writer,
    progress: OnProgress,
    /// The number of this sync.
    number: u32,
}

pub(crate) fn sync(
    settings: &Settings,
    options: &Options,
    progress: OnProgress,
    report: &mut Report,
) -> Result<Summary, Error> {
    let local = super::read_local(settings, report)?;
    let waiting = || {
        progress(Progress::Waiting(
            "another sync is writing this lock".to_owned(),
        ))
    };
    let writer = Store::at(&settings.lock_dir).into_writer(waiting)?;
    let old = writer.store.read()?;
    let on_wait = Arc::clone(&progress);
    let client = Client::patient(move |reason| on_wait(Progress::Waiting(reason)))?;
    let number = old
        .wheels
        .iter()
        .map(|wheel| wheel.sync)
        .max()
        .unwrap_or(0)
        .saturating_add(1);
    let run = Run {
        settings,
        options,
        client,
        writer,
        progress,
        number,
    };

    let (sources, wanted) = wanted::gather(&run, local, &old, report);
    let (wheels, mut tasks) = ask::about(&run, wanted, &old, report);
    let mut lock = Lock {
        sources,
        wheels,
        contents: old.contents.clone(),
    };
    let intact = run.writer.store.intact_texts(&lock);
    for wheel in &mut lock.wheels {
        wheel.metadata.take_if(|key| !intact(key));
    }
    let reading = read::wheels(&run, &mut lock, &mut tasks, report)?;
    run.settle(&mut lock, &tasks, &old, report);

    let lock_changed = run.writer.write(&lock)? || reading.wrote_lock;
    run.writer.prune(&lock)?;
    Ok(Summary::between(
        &old,
        &lock,
        &tasks,
        reading.downloaded,
        lock_changed,
    ))
}

impl Run<'_> {
    /// Anonymous, like the site's users, unless the config says that they have tokens too.
    fn request(&self, wanted: &Wanted, url: &str) -> Result<Request, net::Error> {
        let request = Request::new(url)?;
        Ok(if self.settings.source(wanted.source).private {
            request.with_token()
        } else {
            request
        })
    }

    fn wheel_request(&self, wanted: &Wanted) -> Result<Request, net::Error> {
        match &wanted.private_url {
            Some(url) => Ok(self
                .request(wanted, url)?
                .accept("application/octet-stream")),
            None => self.request(wanted, wanted.url.as_str()),
        }
    }

    /// Whether a wheel's host has said that the site's users cannot have it.
    fn is_gone(&self, task: &Task) -> bool {
        let is_public = !self.settings.source(task.wanted.source).private;
        task.trouble
            .as_ref()
            .is_some_and(|error| error.is_not_found() || (is_public && error.needs_token()))
    }

    /// Marks the dead links, and reports all that is wrong with each wheel.
    fn settle(&self, lock: &mut Lock, tasks: &[Task], old: &Lock, report: &mut Report) {
        let was_alive = |task: &Task| old.wheel(&task.wanted.url).is_some_and(|wheel| !wheel.dead);
        let alive = tasks
            .iter()
            .filter(|task| was_alive(task))
            .counts_by(|task| task.wanted.source);
        let died = tasks
            .iter()
            .filter(|task| was_alive(task) && self.is_gone(task))
            .counts_by(|task| task.wanted.source);
        let mut outages: BTreeMap<_, _> = died.into_iter().collect();
        outages.retain(|source, died| {
            !self.options.accept_removals && *died > 1 && *died * 2 > alive[source]
        });
        for (source_id, died) in &outages {
            let source = self.settings.source(*source_id);
            let message = format!(
                "{died} of the {} links of {} have died at once",
                alive[source_id], source.name
            );
            report.push(Code::SourceShrank, &source.origin, message);
        }

        for (wheel, task) in lock.wheels.iter_mut().zip(tasks) {
            let (wanted, url) = (&task.wanted, &task.wanted.url);
            match &task.trouble {
                Some(error) if !self.is_gone(task) => {
                    wanted.report(
                        report,
                        Code::WheelUnreachable,
                        format!("{url} could not be read: {error}"),
                    );
                }
                Some(_) if was_alive(task) && outages.contains_key(&task.wanted.source) => {}
                Some(error) => {
                    wheel.dead = true;
                    let code = if error.needs_token() {
                        Code::SourcePrivate
                    } else {
                        Code::DeadLink
                    };
                    wanted.report(report, code, format!("{url} is left out: {error}"));
                }
                None if wanted.word == Word::Excluded => {}
                None => report_bytes(wheel, wanted, report),
            }
        }
    }
}

fn report_bytes(wheel: &LockedWheel, wanted: &Wanted, report: &mut Report) {
    let url = &wheel.url;
    if let Some(message) = super::locked::describe_wrong_hash(wheel) {
        wanted.report(report, Code::WrongHash, message);
    } else if let Some(reason) = &wheel.corrupt {
        wanted.report(
            report,
            Code::CorruptWheel,
            format!("{url} is withheld: {reason}"),
        );
    } else if let Some(earlier) = wheel.earlier {
        let message = format!(
            "{url} has changed since it had the hash {earlier}, and is not downloaded again yet"
        );
        wanted.report(report, Code::HashChanged, message);
    }
}
