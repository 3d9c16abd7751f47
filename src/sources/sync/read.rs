//! Carries out the plan, and puts what is read into the lock as it comes.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::fetch::{Fetch, Reading};
use super::plan::Plan;
use super::wanted::{Task, Wanted};
use super::{Progress, Run, change};
use crate::lock::{Lock, LockedContents, LockedWheel};
use crate::model::INSPECTOR_VERSION;
use crate::net;
use crate::report::Report;

/// Downloads past this size share the bandwidth and the temporary folder among only a few.
const LARGE: u64 = 16 << 20;
const LARGE_AT_ONCE: usize = 4;
/// The least time between two saves of the lock, and so about the most work that a kill loses.
const SAVE_EVERY: Duration = Duration::from_millis(500);
/// A large lock takes a while to write. After a save, the next waits this many times as long.
const WORK_PER_SAVE: u32 = 10;

#[derive(Default)]
pub(super) struct Totals {
    pub failed_downloads: usize,
    pub saved_lock: bool,
}

struct Job {
    /// Its position among the tasks.
    task: usize,
    /// As the lock had it when the job was made.
    wheel: LockedWheel,
    /// The most bytes to take, when it is to be downloaded whole.
    download: Option<u64>,
}

pub(super) fn wheels(
    run: &Run,
    lock: &mut Lock,
    tasks: &mut [Task],
    report: &mut Report,
) -> io::Result<Totals> {
    let plan = Plan::new(run, lock, tasks);
    let job = |task: usize| Job {
        task,
        wheel: lock[&tasks[task].wanted.url].clone(),
        download: None,
    };
    let (mut large, mut small) = (Vec::new(), Vec::new());
    for mut job in plan.downloads.into_iter().map(job) {
        job.download = job.wheel.size;
        if job.download >= Some(LARGE) {
            large.push(job);
        } else {
            small.push(job);
        }
    }
    small.extend(plan.partial_reads.into_iter().map(job));
    let unmeasured: Vec<_> = plan.unmeasured.into_iter().map(job).collect();

    let mut reader = Reader {
        run,
        lock,
        report,
        totals: Totals::default(),
        has_unsaved_work: false,
        next_save: Instant::now() + SAVE_EVERY,
    };
    (run.progress)(Progress::Stage("reading wheels", small.len()));
    reader.work(&small, net::WORKERS, tasks)?;
    let steps = large.len() + unmeasured.len();
    (run.progress)(Progress::Stage("downloading large wheels", steps));
    reader.work(&large, LARGE_AT_ONCE, tasks)?;
    // What these cost is only known afterwards, so each in turn may take all that is left.
    for mut job in unmeasured {
        let spare = run.budget.spare();
        if spare > 0 && run.budget.reserve(spare) {
            job.download = Some(spare);
            reader.work(&[job], 1, tasks)?;
        }
    }
    Ok(reader.totals)
}

struct Reader<'a> {
    run: &'a Run<'a>,
    lock: &'a mut Lock,
    report: &'a mut Report,
    totals: Totals,
    has_unsaved_work: bool,
    next_save: Instant,
}

impl Reader<'_> {
    /// Only a fault of this machine, such as a full disk, is an `Err`.
    fn work(&mut self, jobs: &[Job], workers: usize, tasks: &mut [Task]) -> io::Result<()> {
        let run = self.run;
        let fetch = |job: &Job| {
            let (wanted, wheel) = (&tasks[job.task].wanted, &job.wheel);
            let fetch = Fetch { run, wanted, wheel };
            match job.download {
                Some(limit) => fetch.whole(limit),
                None => fetch.in_part(),
            }
        };
        let mut troubles = Vec::new();
        net::stream(jobs, workers, fetch, |results| {
            loop {
                match results.recv_timeout(SAVE_EVERY) {
                    Ok((_, Err(net::Error::Io(error)))) => return Err(error),
                    Ok((position, result)) => {
                        let job = &jobs[position];
                        let trouble = self.finish(job, &tasks[job.task].wanted, result);
                        troubles.extend(trouble.map(|error| (job.task, error)));
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
                self.save_if_due()?;
            }
        })?;
        for (task, error) in troubles {
            tasks[task].trouble = Some(error);
        }
        Ok(())
    }

    /// Returns what went wrong, if it is to be reported.
    fn finish(
        &mut self,
        job: &Job,
        wanted: &Wanted,
        result: Result<Reading, net::Error>,
    ) -> Option<net::Error> {
        (self.run.progress)(Progress::Step);
        self.has_unsaved_work = true;
        let error = match result {
            Ok(reading) => {
                self.record(job, wanted, reading);
                return None;
            }
            Err(error) => error,
        };
        let wheel = &mut self.lock[&wanted.url];
        // The change that its host showed was an outage, so what was known before still holds.
        if matches!(error, net::Error::NoLongerWheel)
            && let Some(before) = self.run.old.wheel(&wanted.url)
        {
            *wheel = LockedWheel {
                listed: std::mem::take(&mut wheel.listed),
                unlisted: false,
                ..before.clone()
            };
        }
        if job.download.is_some() {
            self.totals.failed_downloads += 1;
            // A wheel that has all it needs is in no queue, so there is no place for it to lose.
            let contents = self.lock.contents_of(&job.wheel);
            let is_complete = contents.is_some_and(|contents| !contents.is_outdated());
            if !is_complete && !error.is_about_host() {
                self.lock[&wanted.url].download_failed = true;
            }
        }
        // A wheel of unknown size that turns out larger than the budget only waits for a larger one.
        let is_over_budget = job.wheel.size.is_none() && matches!(error, net::Error::TooLarge(_));
        if is_over_budget { None } else { Some(error) }
    }

    fn record(&mut self, job: &Job, wanted: &Wanted, reading: Reading) {
        let wheel = &mut self.lock[&wanted.url];
        wheel.sidecar = reading.sidecar.unwrap_or(wheel.sidecar);
        if job.download.is_some() {
            wheel.download_failed = false;
        }
        if reading.corrupt.is_some() {
            wheel.metadata = None;
            wheel.corrupt = reading.corrupt;
        } else if reading.whole.is_some() || wheel.corrupt.is_none() {
            // A range cannot show that a member is sound, so only a download lifts that finding.
            wheel.metadata = reading.metadata.or(wheel.metadata.take());
            wheel.corrupt = None;
        }
        let Some(whole) = reading.whole else { return };
        let earlier = wheel.earlier.take().or(wheel.computed);
        change::report_new_hash(earlier, whole.sha256, wanted, self.report);
        wheel.computed = Some(whole.sha256);
        wheel.size = Some(whole.size);
        if wanted.is_hash_from_later_source && wheel.wrong_hash().is_some() {
            wheel.declared = None;
        }
        let contents = LockedContents {
            sha256: whole.sha256,
            inspector: INSPECTOR_VERSION,
            found: Arc::new(whole.contents),
        };
        self.lock.contents.insert(whole.sha256, contents);
    }

    /// Saves the lock on the way, so that a run that is killed has not worked for nothing.
    fn save_if_due(&mut self) -> io::Result<()> {
        let now = Instant::now();
        if self.has_unsaved_work && now >= self.next_save {
            self.totals.saved_lock |= self.run.writer.write(self.lock)?;
            self.has_unsaved_work = false;
            self.next_save = now + SAVE_EVERY.max(now.elapsed() * WORK_PER_SAVE);
        }
        Ok(())
    }
}
