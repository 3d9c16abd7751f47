//! What was read from large local files, kept in the user's cache folder for the next run.
//!
//! A cache only saves time: one that is missing, damaged or unwritable changes no result.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::Sha256;

/// Raised when the shape of a cache file changes.
const FORMAT: u32 = 2;

/// How long one tick of a file system's clock can be, if its times have fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The same for a file system whose times are whole seconds. FAT counts them in twos.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A `T` for each file in one folder, by the file's relative path.
pub(crate) struct Cache<T> {
    /// None when this user has no cache folder.
    file: Option<PathBuf>,
    entries: BTreeMap<String, T>,
}

impl<T: Serialize + DeserializeOwned> Cache<T> {
    /// `kind` names what is stored, and keeps two caches of one folder apart.
    pub(crate) fn open(kind: &str, folder: &Path) -> Self {
        let file = location(kind, folder);
        let entries = file.as_deref().and_then(load).unwrap_or_default();
        Self { file, entries }
    }

    pub(crate) fn get(&self, path: &str) -> Option<&T> {
        self.entries.get(path)
    }

    /// Stores `entries` in place of all that it held.
    pub(crate) fn replace(self, entries: &BTreeMap<&str, impl Borrow<T> + Serialize>) {
        if let Some(file) = &self.file {
            // The next run reads the files again, and nothing else is lost.
            let _ = store(file, entries);
        }
    }
}

fn location(kind: &str, folder: &Path) -> Option<PathBuf> {
    let root = match std::env::var_os("WHEELGRID_CACHE_DIR") {
        Some(chosen) if !chosen.is_empty() => PathBuf::from(chosen),
        _ => dirs::cache_dir()?.join("wheelgrid"),
    };
    let real_folder = folder.canonicalize().ok()?;
    let name = Sha256::of(real_folder.as_os_str().as_encoded_bytes());
    let version = env!("CARGO_PKG_VERSION");
    Some(root.join(format!("{kind}-{version}-{FORMAT}/{name}")))
}

/// The file starts with the hash of the rest, since a damaged digit would still be valid JSON.
fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    let bytes = fs_err::read(file).ok()?;
    let (hash, json) = bytes.split_first_chunk()?;
    if Sha256::of(json) != Sha256(*hash) {
        return None;
    }
    serde_json::from_slice(json).ok()
}

fn store(file: &Path, entries: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(entries)?;
    let folder = file.with_file_name("");
    fs_err::create_dir_all(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&Sha256::of(&json).0)?;
    draft.write_all(&json)?;
    draft.persist(file)?;
    Ok(())
}

/// What the file system records of a file, and changes whenever its bytes change.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    size: u64,
    modified: SystemTime,
    /// Only Unix has it. It is needed because `cp -p` and `rsync` restore `modified`.
    inode: Option<Inode>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Inode {
    number: u64,
    changed: SystemTime,
}

impl Stamp {
    /// None for a file that changed in this tick of the clock: it could change again and keep its stamp.
    pub(crate) fn of(file: &Metadata) -> Option<Self> {
        let stamp = Self {
            size: file.len(),
            modified: file.modified().ok()?,
            inode: Inode::of(file),
        };
        let changed = stamp.inode.map_or(stamp.modified, |inode| inode.changed);
        let since_epoch = changed.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let tick = match since_epoch.subsec_nanos() {
            0 => COARSE_TICK,
            _ => FINE_TICK,
        };
        (changed.elapsed().ok()? > tick).then_some(stamp)
    }
}

impl Inode {
    #[cfg(unix)]
    fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let seconds = file.ctime().try_into().ok()?;
        let nanoseconds = file.ctime_nsec().try_into().ok()?;
        Some(Self {
            number: file.ino(),
            changed: SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))?,
        })
    }

    #[cfg(not(unix))]
    fn of(_file: &Metadata) -> Option<Self> {
        None
    }
}
