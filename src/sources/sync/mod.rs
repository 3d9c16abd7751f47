//! Brings the lock up to date: lists the sources, asks hosts what has changed, and reads what is new.
//!
//! An outage is not a deletion. Only a source that answered in full, or a host that says a file
//! is gone, takes a wheel out, and not even then when most of a source would go at once.

mod ask;
mod change;
mod draft;
mod fetch;
mod list;
mod plan;
mod read;
mod settle;
mod summary;
mod wanted;

use std::collections::HashSet;
use std::sync::Arc;

pub(crate) use summary::Summary;

use super::lock_place::Inputs;
use super::trust::Trust;
use crate::config::Settings;
use crate::lock::{self, Lock, Writer};
use crate::model::{Catalog, Link};
use crate::net::{self, Budget, Client};
use crate::report::Report;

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
    #[error("there is no source named `{0}`")]
    NoSuchSource(String),
}

pub(crate) struct Options {
    /// The bytes that this run may take for samples and whole wheels.
    pub budget: u64,
    /// The wheels that a site built from the saved lock would pin. It is the matrix that knows.
    pub find_pinned: fn(&Settings) -> HashSet<Link>,
    pub accept_removals: bool,
    /// The names of sources that may have become another repository.
    pub accepted_repositories: Vec<String>,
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

struct Run<'a> {
    settings: &'a Settings,
    options: &'a Options,
    /// The lock as it was before this run.
    old: &'a Lock,
    client: Client,
    writer: Writer,
    budget: Budget,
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
    for name in &options.accepted_repositories {
        if !settings.sources.iter().any(|source| source.name == *name) {
            return Err(Error::NoSuchSource(name.clone()));
        }
    }
    let local = super::read_local(settings, report)?;
    let inputs = Inputs {
        settings,
        local: &local,
    };
    let mut writer = take_lock(inputs, &progress)?;
    let (store, old) = inputs.read_lock(writer.store.clone(), report)?;
    writer.store = store;

    let last_number = old.wheels.iter().map(|wheel| wheel.sync).max();
    let on_wait = Arc::clone(&progress);
    let run = Run {
        settings,
        options,
        old: &old,
        client: Client::patient(move |reason| on_wait(Progress::Waiting(reason)))?,
        writer,
        budget: Budget::new(options.budget),
        progress,
        number: last_number.unwrap_or(0).saturating_add(1),
    };
    let result = run.update(&local, report);
    // A run that stops, as on a full disk, must not leave texts that the saved lock does not name.
    if result.is_err()
        && let Ok(saved) = run.writer.store.read()
    {
        run.writer.prune(&saved).ok();
    }
    result
}

fn take_lock(inputs: Inputs, progress: &OnProgress) -> Result<Writer, Error> {
    let on_wait = || {
        let reason = "another sync is writing this lock";
        progress(Progress::Waiting(reason.to_owned()));
    };
    loop {
        let writer = Writer::new(inputs.own_store()?, on_wait)?;
        // The run that was waited for may have claimed this place for another config.
        if writer.store == inputs.own_store()? {
            return Ok(writer);
        }
    }
}

impl Run<'_> {
    fn update(&self, local: &Catalog, report: &mut Report) -> Result<Summary, Error> {
        let listings = list::sources(self, local, report);
        let mut lock = draft::lock(self, &listings);
        self.writer.restore_texts(&mut lock)?;

        let trust = Trust::of(self.settings, local, &lock, &self.writer.store);
        let mut tasks = wanted::tasks(self, listings.mentions, &trust);
        ask::hosts(self, &mut lock, &mut tasks, report);
        let totals = read::wheels(self, &mut lock, &mut tasks, report)?;
        settle::tasks(self, &mut lock, &tasks, report);
        // What was just read may require projects that a later source lists.
        let trust = Trust::of(self.settings, local, &lock, &self.writer.store);
        trust.report(self.settings, report);
        trust.record(self.settings, &mut lock);

        let lock_changed = self.writer.write(&lock)? || totals.saved_lock;
        self.writer.prune(&lock)?;
        Ok(Summary {
            downloaded_bytes: self.budget.received(),
            failed_downloads: totals.failed_downloads,
            lock_changed,
            ..Summary::between(self.old, &lock, &tasks)
        })
    }
}
