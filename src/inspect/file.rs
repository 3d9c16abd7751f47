//! Opening and hashing files on this machine.

use std::io::{self, Read};
use std::path::Path;

use rawzip::{FileReader, RangeReader};
use sha2::Digest;
use sha2::digest::Output;

use super::stream::buffer_size;
use crate::model::Sha256;

/// A file that several threads can read at once.
pub(super) struct SharedFile {
    pub reader: FileReader,
    pub size: u64,
}

impl SharedFile {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        if !fs_err::metadata(path)?.is_file() {
            let message = format!("{} is not a file", path.display());
            return Err(io::Error::other(message));
        }
        let file = fs_err::File::open(path)?;
        Ok(Self {
            size: file.metadata()?.len(),
            reader: file.into_file().into(),
        })
    }

    pub(super) fn bytes(&self) -> impl Read {
        RangeReader::new(&self.reader, 0..self.size)
    }

    pub(super) fn sha256(&self) -> io::Result<Sha256> {
        Ok(Sha256(self.hash::<sha2::Sha256>()?.into()))
    }

    fn hash<Hasher: Digest>(&self) -> io::Result<Output<Hasher>> {
        let mut bytes = self.bytes();
        let mut buffer = vec![0; buffer_size(self.size)];
        let mut hasher = Hasher::new();
        loop {
            match bytes.read(&mut buffer)? {
                0 => return Ok(hasher.finalize()),
                read => hasher.update(&buffer[..read]),
            }
        }
    }
}

pub(crate) fn sha256(path: &Path) -> io::Result<Sha256> {
    SharedFile::open(path)?.sha256()
}

pub(crate) fn hash_file<Hasher: Digest>(path: &Path) -> io::Result<Output<Hasher>> {
    SharedFile::open(path)?.hash::<Hasher>()
}
