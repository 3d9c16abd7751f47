//! Reads wheels: whole as far as the budget goes, and the others' METADATA by ranges.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::wanted::{Wanted, Word};
use super::{Progress, Run, Task, ask};
use crate::inspect;
use crate::lock::{Lock, LockedWheel, MetadataKey};
use crate::model::{Contents, Sha256};
use crate::net::{self, RemoteFile};
use crate::report::Report;

/// Downloads past this size share the bandwidth and the temporary folder among only a few.
const LARGE: u64 = 16 << 20;
const LARGE_AT_ONCE: usize = 4;
/// The least time between two saves of the lock, and so about the most work that a kill loses.
const SAVE_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Totals {
    pub downloaded: u64,
    pub wrote_lock: bool,
}

struct Job {
    index: usize,
    wheel: LockedWheel,
    /// The most bytes to take, when it is to be downloaded whole.
    download: Option<u64>,
}

/// What one job found.
#[derive(Default)]
struct Reading {
    metadata: Option<MetadataKey>,
    whole: Option<(Sha256, Contents)>,
    downloaded: Option<u64>,
    corrupt: Option<String>,
    sidecar: Option<bool>,
}

/// Why a wheel should be downloaded, the most pressing reason first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Replaced,
    Hash,
    Contents,
    /// A cache in front of its host may have caught up with the declared hash.
    SecondLook,
}

fn need(wheel: &LockedWheel, lock: &Lock, recheck: bool) -> Option<Need> {
    match wheel {
        LockedWheel {
            corrupt: Some(_), ..
        } => recheck.then_some(Need::SecondLook),
        LockedWheel {
            earlier: Some(_), ..
        } => Some(Need::Replaced),
        _ if wheel.sha256().is_none() => Some(Need::Hash),
        _ if lock.contents_of(wheel).is_none() => Some(Need::Contents),
        _ => (recheck || wheel.wrong_hash().is_some()).then_some(Need::SecondLook),
    }
}

fn lacks_metadata(wheel: &LockedWheel) -> bool {
    wheel.metadata.is_none() && wheel.corrupt.is_none()
}

/// The wheels to download, newest first for each need. One that does not fit lets smaller ones by.
fn choose(
    lock: &Lock,
    indexes: &[usize],
    recheck: bool,
    budget: &mut u64,
) -> Vec<(usize, Option<u64>)> {
    let needs = indexes.iter().filter_map(|index| {
        let wheel = &lock.wheels[*index];
        Some((
            need(wheel, lock, recheck)?,
            Reverse((wheel.uploaded, wheel.sync)),
            *index,
        ))
    });
    let (mut chosen, mut hashes) = (Vec::new(), HashSet::new());
    for (need, _, index) in needs.sorted() {
        let wheel = &lock.wheels[index];
        let size = wheel.size.unwrap_or(0);
        if size <= *budget
            && (need != Need::Contents || hashes.insert(wheel.declared.or(wheel.computed)))
        {
            *budget -= size;
            chosen.push((index, wheel.size));
        }
    }
    chosen
}

pub(super) fn wheels(
    run: &Run,
    lock: &mut Lock,
    tasks: &mut [Task],
    report: &mut Report,
) -> io::Result<Totals> {
    let readable = |tasks: &[Task]| {
        tasks
            .iter()
            .positions(|task| task.trouble.is_none() && !task.wanted.is_left_alone())
            .collect_vec()
    };
    let job = |lock: &Lock, index: usize, download| Job {
        index,
        wheel: lock.wheels[index].clone(),
        download,
    };
    let mut budget = run.options.budget;
    let chosen = choose(lock, &readable(tasks), run.options.recheck, &mut budget);
    let (mut large, mut small, mut unmeasured) = (Vec::new(), Vec::new(), Vec::new());
    for &(index, size) in &chosen {
        match size {
            Some(LARGE..) => large.push(job(lock, index, size)),
            Some(_) => small.push(job(lock, index, size)),
            None => unmeasured.push(index),
        }
    }
    let chosen: HashSet<_> = chosen.into_iter().map(|(index, _)| index).collect();
    let others = readable(tasks).into_iter().filter(|index| {
        let (wheel, wanted) = (&lock.wheels[*index], &tasks[*index].wanted);
        !chosen.contains(index) && (lacks_metadata(wheel) || doubts_sidecar(run, wheel, wanted))
    });
    small.extend(others.map(|index| job(lock, index, None)));

    let mut reader = Reader {
        run,
        lock,
        tasks,
        report,
        totals: Totals::default(),
    };
    (run.progress)(Progress::Stage(
        "reading wheels",
        small.len() + unmeasured.len(),
    ));
    reader.work(&small, net::WORKERS)?;
    // What these cost is only known afterwards, so they go one by one.
    for index in unmeasured.into_iter().filter(|_| run.options.budget > 0) {
        let before = reader.totals.downloaded;
        reader.work(&[job(reader.lock, index, Some(budget))], 1)?;
        budget = budget.saturating_sub(reader.totals.downloaded - before);
    }
    (run.progress)(Progress::Stage("downloading large wheels", large.len()));
    reader.work(&large, LARGE_AT_ONCE)?;
    Ok(reader.totals)
}

/// A sidecar that has gone breaks pip and uv, so one that only a catalog advertises is checked each time.
fn doubts_sidecar(run: &Run, wheel: &LockedWheel, wanted: &Wanted) -> bool {
    let is_listed_by_host = matches!(wanted.word, Word::File { .. }) && !run.options.recheck;
    wheel.sidecar != wanted.advertises_sidecar || (wheel.sidecar && !is_listed_by_host)
}

struct Reader<'a> {
    run: &'a Run<'a>,
    lock: &'a mut Lock,
    tasks: &'a mut [Task],
    report: &'a mut Report,
    totals: Totals,
}

impl Reader<'_> {
    /// Saves the lock on the way, so that a run that is killed has not worked for nothing.
    fn work(&mut self, jobs: &[Job], workers: usize) -> io::Result<()> {
        let Self {
            run,
            lock,
            tasks,
            report,
            totals,
        } = self;
        let mut troubles = Vec::new();
        let work = |job: &Job| read(run, job, &tasks[job.index].wanted);
        net::stream(jobs, workers, work, |results| {
            let (mut is_saved, mut next_save) = (true, Instant::now() + SAVE_EVERY);
            loop {
                match results.recv_timeout(SAVE_EVERY) {
                    Ok((_, Err(net::Error::Io(error)))) => return Err(error),
                    Ok((position, result)) => {
                        let index = jobs[position].index;
                        match result {
                            Ok(reading) => {
                                totals.downloaded += reading.downloaded.unwrap_or(0);
                                record(lock, index, reading, &tasks[index].wanted, report);
                                is_saved = false;
                            }
                            Err(error) => troubles.push((index, error)),
                        }
                        (run.progress)(Progress::Step);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
                let now = Instant::now();
                if !is_saved && now >= next_save {
                    totals.wrote_lock |= run.writer.write(lock)?;
                    // A large lock takes a while to write, and is written less often.
                    (is_saved, next_save) = (true, now + SAVE_EVERY.max(now.elapsed() * 10));
                }
            }
        })?;
        for (index, error) in troubles {
            tasks[index].trouble = Some(error);
        }
        Ok(())
    }
}

fn record(lock: &mut Lock, index: usize, reading: Reading, wanted: &Wanted, report: &mut Report) {
    let wheel = &mut lock.wheels[index];
    wheel.sidecar = reading.sidecar.unwrap_or(wheel.sidecar);
    if let Some((sha256, contents)) = reading.whole {
        let earlier = wheel.earlier.take().or(wheel.computed);
        ask::report_new_hash(earlier, sha256, wanted, report);
        (wheel.computed, wheel.size) = (Some(sha256), reading.downloaded);
        lock.contents.insert(sha256, Arc::new(contents));
    }
    if reading.metadata.is_some() || reading.corrupt.is_some() {
        (wheel.metadata, wheel.corrupt) = (reading.metadata, reading.corrupt);
    }
}

fn read(run: &Run, job: &Job, wanted: &Wanted) -> Result<Reading, net::Error> {
    let (wheel, request) = (&job.wheel, run.wheel_request(wanted)?);
    let mut reading = Reading::default();
    let metadata = match (job.download, wheel.size) {
        (Some(limit), size) => {
            let file = match run.client.download(&request, limit) {
                Err(net::Error::TooLarge(_)) if size.is_none() => {
                    return Ok(Reading {
                        downloaded: Some(limit),
                        ..reading
                    });
                }
                file => file?,
            };
            reading.downloaded = Some(file.as_file().metadata()?.len());
            if size.is_some() && size != reading.downloaded {
                return Err(net::Error::Unexpected(
                    "sent less than the size that it gave",
                ));
            }
            Some(inspect::wheel(file.path()).map(|inspection| {
                reading.whole = Some((inspection.sha256, inspection.contents));
                inspection.metadata
            }))
        }
        (None, Some(size)) if lacks_metadata(wheel) => {
            match RemoteFile::read(&run.client, &request, size, |file| {
                inspect::metadata(file, size)
            }) {
                // It waits for its turn to be downloaded.
                Err(net::Error::NoRanges) => None,
                metadata => Some(metadata?),
            }
        }
        (None, _) => None,
    };
    match metadata {
        Some(Ok(metadata)) => reading.metadata = Some(run.writer.add_metadata(&metadata.bytes)?),
        Some(Err(inspect::Error::Corrupt(reason))) => reading.corrupt = Some(reason),
        Some(Err(inspect::Error::Io(error))) => return Err(error.into()),
        None => {}
    }
    reading.sidecar = match reading.metadata.as_ref().or(wheel.metadata.as_ref()) {
        Some(key) if wanted.advertises_sidecar => has_sidecar(
            run,
            wanted,
            key,
            wheel.sidecar && reading.metadata.is_none(),
        ),
        _ => Some(false),
    };
    Ok(reading)
}

/// Whether `<url>.metadata` holds the wheel's METADATA; unknown while the host is failing.
fn has_sidecar(run: &Run, wanted: &Wanted, key: &MetadataKey, was_compared: bool) -> Option<bool> {
    let metadata = run.writer.store.metadata(key)?;
    let size = metadata.len() as u64;
    // pip and uv disagree about where the sidecar of a URL with a query is.
    if wanted.url.has_query() {
        return Some(false);
    }
    let answer = run
        .request(wanted, &format!("{}.metadata", wanted.url))
        .and_then(|request| {
            if was_compared && !run.options.recheck {
                return Ok(run
                    .client
                    .head(&request)?
                    .size
                    .is_none_or(|found| found == size));
            }
            Ok(run.client.get(&request, size)?.bytes == metadata)
        });
    match answer {
        Err(error) if error.is_outage() => None,
        answer => Some(answer.unwrap_or(false)),
    }
}
