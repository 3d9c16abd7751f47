//! The lock's folder: `wheels.jsonl`, with one record on each line, and `metadata/`.
//!
//! Texts are written before the file that names them, that file is replaced in one step, and
//! unused texts go last. So the folder is whole whenever a run is killed.

use std::borrow::Cow;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::metadata::TextName;
use super::{Lock, LockedGap, LockedKernel, LockedSource, LockedWheel, MetadataKey};
use crate::model::{Contents, MetadataFile, Sha256};
use crate::report::Origin;

const VERSION: u32 = 1;
const FILE: &str = "wheels.jsonl";
const TEXTS: &str = "metadata";
/// Git must not change the line ends of METADATA.
const ATTRIBUTES: &str = "* -text\nmetadata/* linguist-generated\n";
const UNFINISHED: &str = ".unfinished-";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "{0} is a lock of version {1}, and this wheelgrid reads version {VERSION}\nhelp: use a newer wheelgrid"
    )]
    Newer(PathBuf, u32),
    #[error(
        "{0}: the lock is damaged: {1}\nhelp: restore it from version control, or delete it and sync again"
    )]
    Damaged(Origin, String),
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<'a> {
    Source(Cow<'a, LockedSource>),
    /// These two are of the source above them.
    Gap(Cow<'a, LockedGap>),
    Kernel(Cow<'a, LockedKernel>),
    Wheel(Cow<'a, LockedWheel>),
    Contents(Sha256, Arc<Contents>),
}

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(crate) fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
        }
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    fn text_file(&self, name: TextName) -> PathBuf {
        self.folder.join(TEXTS).join(name.to_string())
    }

    /// Where there is no lock, it is empty.
    pub(crate) fn read(&self) -> Result<Lock, Error> {
        let file = match fs_err::File::open(self.file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Lock::default()),
            file => file?,
        };
        let origin = Origin::file(self.file().display().to_string());
        let damaged =
            |line: u32, error: &dyn ToString| Error::Damaged(origin.at(line), error.to_string());
        let mut lines =
            io::BufRead::split(io::BufReader::with_capacity(1 << 18, file), b'\n').zip(1..);
        let header = lines
            .next()
            .map(|(line, _)| line)
            .transpose()?
            .unwrap_or_default();
        let Header { version } =
            serde_json::from_slice(&header).map_err(|error| damaged(1, &error))?;
        if version > VERSION {
            return Err(Error::Newer(self.file(), version));
        }

        let mut lock = Lock::default();
        // In batches, so that the text is never in memory all at once.
        for batch in &lines.chunks(4096) {
            let batch: Vec<_> = batch
                .map(|(line, number)| line.map(|line| (line, number)))
                .try_collect()?;
            let records: Vec<_> = batch
                .par_iter()
                .map(|(line, _)| serde_json::from_slice(line))
                .collect();
            for (record, (_, number)) in records.into_iter().zip(batch) {
                let above = lock.sources.last_mut().ok_or(number);
                let above = || above.map_err(|number| damaged(number, &"no source is above it"));
                match record.map_err(|error| damaged(number, &error))? {
                    Line::Source(source) => lock.sources.push(source.into_owned()),
                    Line::Gap(gap) => above()?.gaps.push(gap.into_owned()),
                    Line::Kernel(kernel) => above()?.kernels.push(kernel.into_owned()),
                    Line::Wheel(wheel) => lock.wheels.push(wheel.into_owned()),
                    Line::Contents(sha256, contents) => {
                        drop(lock.contents.insert(sha256, contents))
                    }
                }
            }
        }
        // A merge of two branches may have left them out of order.
        if !lock
            .wheels
            .is_sorted_by(|first, second| first.url < second.url)
        {
            lock.wheels
                .sort_by(|first, second| first.url.cmp(&second.url));
            lock.wheels
                .dedup_by(|first, second| first.url == second.url);
        }
        Ok(lock)
    }

    fn text(&self, name: TextName) -> Option<Vec<u8>> {
        fs_err::read(self.text_file(name))
            .ok()
            .filter(|text| TextName::of(text) == name)
    }

    /// None when its text is missing or was changed.
    pub(crate) fn metadata(&self, key: &MetadataKey) -> Option<Vec<u8>> {
        Some(key.join(&self.text(key.text)?))
    }

    /// Tells of each key of `lock` whether [`Self::metadata`] has it.
    pub(crate) fn intact_texts(&self, lock: &Lock) -> impl Fn(&MetadataKey) -> bool + use<> {
        let intact: FxHashSet<_> = used_texts(lock)
            .into_par_iter()
            .filter(|name| self.text(*name).is_some())
            .collect();
        move |key| intact.contains(&key.text)
    }

    /// Every distinct METADATA of the lock, less those whose text is missing or was changed.
    pub(crate) fn all_metadata<'a>(
        &self,
        lock: &'a Lock,
    ) -> FxHashMap<&'a MetadataKey, Arc<MetadataFile>> {
        let keys: FxHashSet<_> = lock
            .wheels
            .iter()
            .filter_map(|wheel| wheel.metadata.as_ref())
            .collect();
        let by_text = keys.into_iter().into_group_map_by(|key| key.text);
        let files = by_text
            .into_par_iter()
            .filter_map(|(name, keys)| Some((self.text(name)?, keys)));
        let files = files.flat_map(|(text, keys)| {
            keys.into_par_iter().filter_map(move |key| {
                Some((key, Arc::new(MetadataFile::parse(key.join(&text)).ok()?)))
            })
        });
        files.collect()
    }

    /// Waits until no other run is writing here, after telling `on_wait`.
    pub(crate) fn into_writer(self, on_wait: impl FnOnce()) -> Result<Writer, Error> {
        fs_err::create_dir_all(self.folder.join(TEXTS))?;
        // The one file that is never replaced. The system unlocks it however the process ends.
        let path = self.folder.join(".gitattributes");
        let mut guard = fs_err::OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?
            .into_file();
        match guard.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                guard.lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        if guard.metadata()?.len() == 0 {
            guard.write_all(ATTRIBUTES.as_bytes())?;
        }
        Ok(Writer {
            store: self,
            _guard: guard,
        })
    }
}

fn used_texts(lock: &Lock) -> FxHashSet<TextName> {
    lock.wheels
        .iter()
        .filter_map(|wheel| Some(wheel.metadata.as_ref()?.text))
        .collect()
}

/// The right to change the lock, which one process has at a time.
pub(crate) struct Writer {
    pub store: Store,
    _guard: File,
}

impl Writer {
    pub(crate) fn add_metadata(&self, metadata: &[u8]) -> io::Result<MetadataKey> {
        let (key, text) = MetadataKey::split(metadata);
        self.replace(&self.store.text_file(key.text), &text, false)?;
        Ok(key)
    }

    /// Returns whether the file changed.
    pub(crate) fn write(&self, lock: &Lock) -> io::Result<bool> {
        let mut lines = vec![serde_json::to_string(&Header { version: VERSION })?];
        for source in lock.sources.iter().sorted_by_key(|source| &source.name) {
            lines.push(serde_json::to_string(&Line::Source(Cow::Borrowed(source)))?);
            let gaps = source
                .gaps
                .iter()
                .map(|gap| serde_json::to_string(&Line::Gap(Cow::Borrowed(gap))));
            lines.extend(gaps.process_results(|gaps| gaps.sorted().dedup())?);
            for kernel in &source.kernels {
                lines.push(serde_json::to_string(&Line::Kernel(Cow::Borrowed(kernel)))?);
            }
        }
        let hashes: FxHashSet<_> = lock.wheels.iter().filter_map(LockedWheel::sha256).collect();
        let contents = lock
            .contents
            .iter()
            .filter(|(sha256, _)| hashes.contains(sha256));
        let wheels = lock
            .wheels
            .iter()
            .map(|wheel| Line::Wheel(Cow::Borrowed(wheel)));
        for line in wheels
            .chain(contents.map(|(sha256, contents)| Line::Contents(*sha256, Arc::clone(contents))))
        {
            lines.push(serde_json::to_string(&line)?);
        }
        lines.push(String::new());
        self.replace(&self.store.file(), lines.join("\n").as_bytes(), true)
    }

    /// Removes the texts that `lock` does not name, and what a killed run left behind.
    pub(crate) fn prune(&self, lock: &Lock) -> io::Result<()> {
        let used = used_texts(lock);
        for entry in fs_err::read_dir(self.store.folder.join(TEXTS))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(UNFINISHED)
                || name
                    .parse()
                    .is_ok_and(|name: TextName| !used.contains(&name))
            {
                fs_err::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// A text need not be `durable`: its name shows whether it is whole, and it can be read again.
    fn replace(&self, path: &Path, bytes: &[u8], durable: bool) -> io::Result<bool> {
        if fs_err::read(path).is_ok_and(|old| old == bytes) {
            return Ok(false);
        }
        // Unlike a temporary file's own, these permissions follow the umask.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(self.store.folder.join(TEXTS), create)?;
        file.write_all(bytes)?;
        if durable {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        Ok(true)
    }
}
