//! What was read from local wheels, kept so that an unchanged wheel is not read again.
//!
//! The cache only saves time: one that is missing, damaged or unwritable changes no result.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inspect;
use crate::model::{Contents, MetadataFile, Sha256};

/// Raise the last number whenever `inspect` comes to give other facts for the same bytes.
const VERSION: &str = concat!("wheels-", env!("CARGO_PKG_VERSION"), "-1");

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    pub sha256: Sha256,
    pub size: u64,
    #[serde(serialize_with = "write_metadata", deserialize_with = "read_metadata")]
    pub metadata: Arc<MetadataFile>,
    pub contents: Arc<Contents>,
    /// What was not understood of its members.
    pub problems: Vec<String>,
}

/// An `Err` says why the wheel is corrupt.
pub(super) type Outcome = Result<Reading, String>;

/// What changes when a file does.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    /// On Unix, its inode and when that changed: `cp -p` and `rsync` restore `modified`.
    inode: Option<(u64, SystemTime)>,
}

type Entries = BTreeMap<String, (Stamp, Outcome)>;

/// Reads the wheels of one `input`, which has a cache file of its own.
pub(super) fn read_all(input: &Path, wheels: &[&Path]) -> io::Result<Vec<Outcome>> {
    let file = location(input).filter(|_| !wheels.is_empty());
    let known: Entries = file
        .as_ref()
        .and_then(|file| load(file))
        .unwrap_or_default();
    let started = SystemTime::now();
    let read = |path: &&Path| {
        let (key, stamp) = (
            path.strip_prefix(input)
                .unwrap_or(path)
                .display()
                .to_string(),
            Stamp::of(path)?,
        );
        let cached = known
            .get(&key)
            .filter(|(earlier, _)| *earlier == stamp)
            .map(|(_, outcome)| outcome.clone());
        let is_new = cached.is_none();
        Ok((
            key,
            stamp,
            cached.map_or_else(|| inspected(path), Ok)?,
            is_new,
        ))
    };
    let results: Vec<_> = wheels
        .par_iter()
        .with_max_len(1)
        .map(read)
        .collect::<io::Result<_>>()?;
    if let Some(file) = file.filter(|_| results.iter().any(|(.., is_new)| *is_new)) {
        let settled = results
            .iter()
            .filter(|(_, stamp, ..)| stamp.is_settled(started));
        let entries =
            settled.map(|(key, stamp, outcome, _)| (key.clone(), (*stamp, outcome.clone())));
        drop(store(&file, &entries.collect()));
    }
    Ok(results
        .into_iter()
        .map(|(_, _, outcome, _)| outcome)
        .collect())
}

fn inspected(path: &Path) -> io::Result<Outcome> {
    match inspect::wheel(path) {
        Ok(wheel) => Ok(Ok(Reading {
            problems: wheel.problems().collect(),
            sha256: wheel.sha256,
            size: wheel.size,
            metadata: wheel.metadata.into(),
            contents: wheel.contents.into(),
        })),
        Err(inspect::Error::Corrupt(reason)) => Ok(Err(reason)),
        Err(inspect::Error::Io(error)) => Err(error),
    }
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let file = fs_err::metadata(path)?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            let changed = Duration::new(
                file.ctime().unsigned_abs(),
                file.ctime_nsec().try_into().unwrap_or(0),
            );
            SystemTime::UNIX_EPOCH
                .checked_add(changed)
                .map(|changed| (file.ino(), changed))
        };
        #[cfg(not(unix))]
        let inode = None;
        Ok(Self {
            size: file.len(),
            modified: file.modified()?,
            inode,
        })
    }

    /// A file that is written twice within one tick of its file system's clock keeps its stamp.
    fn is_settled(self, now: SystemTime) -> bool {
        let changed = self.inode.map_or(self.modified, |(_, changed)| changed);
        let is_coarse = changed
            .duration_since(SystemTime::UNIX_EPOCH)
            .is_ok_and(|time| time.subsec_nanos() == 0);
        now.duration_since(changed)
            .is_ok_and(|age| age > Duration::from_millis(if is_coarse { 2000 } else { 20 }))
    }
}

fn location(input: &Path) -> Option<PathBuf> {
    let chosen = std::env::var_os("WHEELGRID_CACHE_DIR").filter(|folder| !folder.is_empty());
    let folder = chosen
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("wheelgrid")))?;
    let name = Sha256::of(
        fs_err::canonicalize(input)
            .ok()?
            .as_os_str()
            .as_encoded_bytes(),
    );
    Some(folder.join(VERSION).join(name.to_string()))
}

/// The file starts with the hash of the rest, since a damaged digit would still be valid JSON.
fn load(file: &Path) -> Option<Entries> {
    let bytes = fs_err::read(file).ok()?;
    let (hash, json) = bytes.split_first_chunk()?;
    serde_json::from_slice(json)
        .ok()
        .filter(|_| Sha256::of(json) == Sha256(*hash))
}

fn store(file: &Path, entries: &Entries) -> io::Result<()> {
    let (folder, json) = (file.with_file_name(""), serde_json::to_vec(entries)?);
    fs_err::create_dir_all(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&Sha256::of(&json).0)?;
    draft.write_all(&json)?;
    Ok(draft.persist(file).map(drop)?)
}

fn write_metadata<S: serde::Serializer>(
    metadata: &MetadataFile,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(&metadata.bytes))
}

fn read_metadata<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<MetadataFile>, D::Error> {
    let bytes = BASE64_STANDARD
        .decode(<&str>::deserialize(deserializer)?)
        .map_err(serde::de::Error::custom)?;
    MetadataFile::parse(bytes)
        .map(Arc::new)
        .map_err(serde::de::Error::custom)
}
