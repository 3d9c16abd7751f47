//! The hidden folder that holds a run's files until all of them are whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sha2::Digest;

use super::Error;
use crate::model::Sha256;
use crate::render::LocalWheel;

/// It lies in the site, because a rename cannot cross file systems.
const FOLDER: &str = ".wheelgrid-tmp";

const COPY_BUFFER: usize = 256 << 10;

/// Paths are those of the site, and errors name them so. The folder goes when this is dropped.
pub(super) struct Draft<'a> {
    site: &'a Path,
    folder: PathBuf,
}

impl<'a> Draft<'a> {
    /// Clears what a killed run has left.
    pub(super) fn new(site: &'a Path) -> io::Result<Self> {
        let folder = site.join(FOLDER);
        match fs_err::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(Self { site, folder }),
        }
    }

    pub(super) fn write(&self, path: &str, bytes: &[u8]) -> Result<(), Error> {
        self.create(path)?
            .write_all(bytes)
            .map_err(|cause| self.cannot_write(path, cause))
    }

    /// Hashes the bytes as it copies them, since the wheel may have changed after it was inspected.
    pub(super) fn copy(&self, path: &str, wheel: LocalWheel<'_>) -> Result<(), Error> {
        let mut original = BufReader::with_capacity(COPY_BUFFER, fs_err::File::open(wheel.path)?);
        let mut copy = self.create(path)?;
        let mut hasher = sha2::Sha256::new();
        loop {
            let bytes = original.fill_buf()?;
            if bytes.is_empty() {
                break;
            }
            hasher.update(bytes);
            copy.write_all(bytes)
                .map_err(|cause| self.cannot_write(path, cause))?;
            let copied = bytes.len();
            original.consume(copied);
        }
        if Sha256(hasher.finalize().into()) != wheel.sha256 {
            return Err(Error::WheelChanged(wheel.path.to_owned()));
        }
        Ok(())
    }

    /// Renames a file, or a folder that the site does not have.
    pub(super) fn move_into_site(&self, path: &str) -> Result<(), Error> {
        std::fs::rename(self.folder.join(path), self.site.join(path))
            .map_err(|cause| self.cannot_write(path, cause))
    }

    /// Fails if the file exists, as it would where two paths differ only in case and the file system ignores that.
    fn create(&self, path: &str) -> Result<File, Error> {
        let draft = self.folder.join(path);
        // Making the folder first would cost a system call for every file that shares one.
        let created = match File::create_new(&draft) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                std::fs::create_dir_all(draft.with_file_name(""))
                    .and_then(|()| File::create_new(&draft))
            }
            created => created,
        };
        created.map_err(|cause| self.cannot_write(path, cause))
    }

    fn cannot_write(&self, path: &str, cause: io::Error) -> Error {
        Error::Write(self.site.join(path), cause)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // If this fails, the next run tries again and reports it.
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
