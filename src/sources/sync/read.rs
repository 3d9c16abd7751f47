//! Carries out the plan, and puts what is read into the lock as it comes.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::fetch::{Fetch, Reading};
use super::plan::{self, FirstLook, Plan};
use super::wanted::{Task, Wanted};
use super::{Progress, Run, change};
use crate::lock::{Lock, LockedContents, LockedSample, LockedWheel};
use crate::model::INSPECTOR_VERSION;
use crate::net;
use crate::report::Report;

/// Downloads past this size share the bandwidth and the temporary folder among only a few.
const LARGE: u64 = 16 << 20;
const LARGE_AT_ONCE: usize = 4;
/// Each sample holds some megabytes, and inflates what it reads.
const SAMPLES_AT_ONCE: usize = 16;
/// A sample starts with this part of its wheel's size reserved, which is more than most take.
const SHARE_OF_SAMPLE: u64 = 6;
/// Less than this is not worth starting one.
const LEAST_SAMPLE: u64 = 1 << 19;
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
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    /// METADATA and its sidecar.
    Metadata,
    /// A sample, if so many bytes can be reserved for it when its turn comes.
    Sample(u64),
    /// A download of up to so many bytes, which are reserved.
    Download(u64),
}

pub(super) fn wheels(
    run: &Run,
    lock: &mut Lock,
    tasks: &mut [Task],
    report: &mut Report,
) -> io::Result<Totals> {
    let mut reader = Reader {
        run,
        lock,
        report,
        totals: Totals::default(),
        has_unsaved_work: false,
        next_save: Instant::now() + SAVE_EVERY,
    };
    let mut pinned = HashSet::new();
    if run.options.budget > 0 && !plan::all_fit(run, reader.lock, tasks) {
        reader.take_first_look(tasks)?;
        // What the samples show decides where wheels are placed, and so which are pinned.
        reader.totals.saved_lock |= run.writer.write(reader.lock)?;
        pinned = (run.options.find_pinned)(run.settings);
    }
    let plan = Plan::new(run, reader.lock, tasks, &pinned);
    reader.carry_out(plan, tasks)?;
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
    fn job(&self, tasks: &[Task], task: usize, work: impl Fn(u64) -> Work) -> Job {
        let wheel = self.lock[&tasks[task].wanted.url].clone();
        let work = work(wheel.size.unwrap_or(0));
        Job { task, wheel, work }
    }

    fn take_first_look(&mut self, tasks: &mut [Task]) -> io::Result<()> {
        let FirstLook { samples, downloads } = FirstLook::new(self.run, self.lock, tasks);
        let mut jobs = Vec::new();
        for task in downloads {
            jobs.push(self.job(tasks, task, Work::Download));
        }
        for task in samples {
            jobs.push(self.job(tasks, task, |size| Work::Sample(size / SHARE_OF_SAMPLE)));
        }
        (self.run.progress)(Progress::Stage("sampling wheels", jobs.len()));
        let waiting = self.work(&jobs, SAMPLES_AT_ONCE, tasks)?;

        // Together these would run out before any was done, so each in turn may take all that is left.
        for task in waiting {
            let mut job = self.job(tasks, task, Work::Sample);
            let spare = self.run.budget.spare();
            if spare > job.wheel.sample_exceeds.unwrap_or(0).max(LEAST_SAMPLE) {
                job.work = Work::Sample(spare);
                self.work(&[job], 1, tasks)?;
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, plan: Plan, tasks: &mut [Task]) -> io::Result<()> {
        let run = self.run;
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for task in plan.downloads {
            let job = self.job(tasks, task, Work::Download);
            if job.wheel.size >= Some(LARGE) {
                large.push(job);
            } else {
                small.push(job);
            }
        }
        for task in plan.partial_reads {
            small.push(self.job(tasks, task, |_| Work::Metadata));
        }
        (run.progress)(Progress::Stage("reading wheels", small.len()));
        self.work(&small, net::WORKERS, tasks)?;
        let steps = large.len() + plan.unmeasured.len();
        (run.progress)(Progress::Stage("downloading large wheels", steps));
        self.work(&large, LARGE_AT_ONCE, tasks)?;
        // What these cost is only known afterwards, so each in turn may take all that is left.
        for task in plan.unmeasured {
            let spare = run.budget.spare();
            if spare > 0 && run.budget.reserve(spare) {
                let job = self.job(tasks, task, |_| Work::Download(spare));
                self.work(&[job], 1, tasks)?;
            }
        }
        Ok(())
    }

    /// Returns the tasks whose samples the budget had no room for. Only a fault of this machine,
    /// such as a full disk, is an `Err`.
    fn work(&mut self, jobs: &[Job], workers: usize, tasks: &mut [Task]) -> io::Result<Vec<usize>> {
        let run = self.run;
        let fetch = |job: &Job| {
            let (wanted, wheel) = (&tasks[job.task].wanted, &job.wheel);
            let fetch = Fetch { run, wanted, wheel };
            match job.work {
                Work::Metadata => Some(fetch.in_part()),
                Work::Sample(reserved) => Some(fetch.sample(run.budget.allow(reserved)?)),
                Work::Download(limit) => Some(fetch.whole(limit)),
            }
        };
        let mut waiting = Vec::new();
        let mut troubles = Vec::new();
        net::stream(jobs, workers, fetch, |results| {
            loop {
                match results.recv_timeout(SAVE_EVERY) {
                    Ok((_, Some(Err(net::Error::Io(error))))) => return Err(error),
                    Ok((position, None)) => waiting.push(position),
                    Ok((position, Some(result))) => {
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
        waiting.sort_unstable();
        Ok(waiting
            .into_iter()
            .map(|position| jobs[position].task)
            .collect())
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
        if let (Work::Sample(_), net::Error::TooLarge(not_enough)) = (job.work, &error) {
            wheel.sample_exceeds = wheel.sample_exceeds.max(Some(*not_enough));
            return None;
        }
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
        if matches!(job.work, Work::Download(_)) {
            self.totals.failed_downloads += 1;
            // A wheel that has all it needs is in no queue, so there is no place for it to lose.
            if !self.lock.is_inspected(&job.wheel) && !error.is_about_host() {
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
        if matches!(job.work, Work::Download(_)) {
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
        if let Some(found) = reading.sample {
            wheel.sample_exceeds = None;
            wheel.sample = Some(LockedSample {
                inspector: INSPECTOR_VERSION,
                found: Arc::new(found),
            });
        }
        let Some(whole) = reading.whole else { return };
        wheel.sample = None;
        wheel.sample_exceeds = None;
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
