//! Changing the lock's folder.
//!
//! Texts are written before the file that names them, that file is replaced in one step, and
//! unused texts go last. So the folder is whole whenever a run is killed.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::metadata::{MetadataKey, TEXTS, TextName};
use super::store::Store;
use super::{Lock, line};

/// Git must not change the line ends of METADATA.
const ATTRIBUTES: &str = "* -text\nmetadata/* linguist-generated\n";
/// How the name of a file starts while it is being written.
const UNFINISHED: &str = ".unfinished-";

/// The right to change the lock, which one process has at a time.
pub(crate) struct Writer {
    pub store: Store,
    _guard: File,
}

/// Whether a file must survive a power cut. A text need not: its name shows whether it is whole,
/// and it can be read again.
#[derive(Clone, Copy, PartialEq)]
enum Durability {
    Flushed,
    Cached,
}

impl Writer {
    /// Waits until no other run is writing to `store`, after telling `on_wait`.
    pub(crate) fn new(store: Store, on_wait: impl FnOnce()) -> io::Result<Self> {
        fs_err::create_dir_all(store.folder.join(TEXTS))?;
        // The one file that is never replaced. The system unlocks it however the process ends.
        let mut guard = fs_err::OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(store.folder.join(".gitattributes"))?;
        match guard.file().try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                guard.file().lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        if guard.metadata()?.len() == 0 {
            guard.write_all(ATTRIBUTES.as_bytes())?;
        }
        Ok(Self {
            store,
            _guard: guard.into_file(),
        })
    }

    pub(crate) fn add_metadata(&self, metadata: &[u8]) -> io::Result<MetadataKey> {
        let (key, text) = MetadataKey::split(metadata);
        self.add_text(key.text, &text)?;
        Ok(key)
    }

    fn add_text(&self, name: TextName, text: &[u8]) -> io::Result<bool> {
        self.replace(&name.path_in(&self.store.folder), text, Durability::Cached)
    }

    /// Copies in the texts that `lock` borrows, and makes its wheels forget those that are missing
    /// or were changed, so that they are read again.
    pub(crate) fn restore_texts(&self, lock: &mut Lock) -> io::Result<()> {
        let mut lost = FxHashSet::default();
        for name in used_texts(lock) {
            if let Some(text) = self.store.text(name) {
                self.add_text(name, &text)?;
            } else {
                lost.insert(name);
            }
        }
        for wheel in &mut lock.wheels {
            wheel.metadata.take_if(|key| lost.contains(&key.text));
        }
        Ok(())
    }

    /// Returns whether the file changed.
    pub(crate) fn write(&self, lock: &Lock) -> io::Result<bool> {
        let text = line::text_of(lock)?;
        self.replace(&self.store.file(), text.as_bytes(), Durability::Flushed)
    }

    /// Removes the texts that `lock` does not name, and what a killed run left behind.
    pub(crate) fn prune(&self, lock: &Lock) -> io::Result<()> {
        let used = used_texts(lock);
        for entry in fs_err::read_dir(self.store.folder.join(TEXTS))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_unused = name.parse().is_ok_and(|name| !used.contains(&name));
            if is_unused || name.starts_with(UNFINISHED) {
                fs_err::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// Returns whether the file changed.
    fn replace(&self, path: &Path, bytes: &[u8], durability: Durability) -> io::Result<bool> {
        if fs_err::read(path).is_ok_and(|old| old == bytes) {
            return Ok(false);
        }
        // The unfinished file is deleted when it is dropped, as it is after any error.
        let write = || -> io::Result<File> {
            // Unlike a temporary file's own, these permissions follow the umask.
            let mut unfinished = tempfile::Builder::new()
                .prefix(UNFINISHED)
                .make_in(self.store.folder.join(TEXTS), |path| File::create_new(path))?;
            unfinished.as_file_mut().write_all(bytes)?;
            if durability == Durability::Flushed {
                unfinished.as_file().sync_all()?;
            }
            Ok(unfinished.persist(path)?)
        };
        match write() {
            Ok(_) => Ok(true),
            Err(error) => {
                let message = format!("cannot write {}: {error}", path.display());
                Err(io::Error::new(error.kind(), message))
            }
        }
    }
}

fn used_texts(lock: &Lock) -> FxHashSet<TextName> {
    let keys = lock.wheels.iter().filter_map(|it| it.metadata.as_ref());
    keys.map(|key| key.text).collect()
}
