//! Wheel bytes to facts. Nothing is run or unpacked, and memory does not grow with a wheel's size.
//!
//! What is not recognised is unknown, never absent.

mod against;
mod archive;
pub(crate) mod description;
mod elf;
mod elf_start;
mod excerpt;
mod file;
mod gpu;
mod linkage;
mod member;
mod names;
mod pe;
mod read;
mod sample;
mod scan;
mod stream;
mod summary;
mod torch;

#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use rawzip::ReaderAt;

pub(crate) use against::{Obstacle, TorchLibraries, Verdict};
pub(crate) use file::{hash_file, sha256};
pub(crate) use member::Member;
pub(crate) use names::{cxx11abi, demangle, is_torch_symbol};
pub(crate) use read::member as read_member;
#[cfg(any(test, fuzzing))]
pub(crate) use sample::member as sample_member;
pub(crate) use summary::contents;
pub(crate) use torch::newest_known_torch;

use self::archive::Archive;
use self::file::SharedFile;
use crate::model::{Contents, MetadataFile, Sha256};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The bytes could not be had. This says nothing about the wheel.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The bytes are not a wheel that installs, or are past a limit.
    #[error("{0}")]
    Corrupt(String),
}

/// All that one pass over a wheel shows, or over a sample of it.
#[derive(Debug)]
pub(crate) struct Inspection {
    pub size: u64,
    pub metadata: MetadataFile,
    /// Its compiled members, by path.
    pub members: Vec<Member>,
    pub contents: Contents,
}

impl Inspection {
    /// What was not understood of its members.
    pub(crate) fn problems(&self) -> impl Iterator<Item = String> {
        self.members
            .iter()
            .filter_map(|member| Some(format!("{}: {}", member.path, member.problem.as_ref()?)))
    }
}

/// A wheel's METADATA, from the end of the archive, its directory and that one member.
pub(crate) fn metadata(reader: impl ReaderAt, size: u64) -> Result<MetadataFile, Error> {
    Archive::with(reader, size, Archive::metadata)
}

/// Reads a wheel's METADATA and the start of each of its libraries.
pub(crate) fn sample(reader: impl ReaderAt, size: u64) -> Result<Inspection, Error> {
    let (metadata, members) = Archive::with(reader, size, |archive| {
        Ok((archive.metadata()?, sample::members(archive)))
    })?;
    let contents = Contents {
        is_sample: true,
        ..contents(&members)
    };
    Ok(Inspection {
        size,
        metadata,
        members,
        contents,
    })
}

/// Reads and hashes every byte of a wheel, and checks each member against its CRC.
pub(crate) fn wheel(path: &Path) -> Result<(Inspection, Sha256), Error> {
    let file = SharedFile::open(path)?;
    let size = file.size;
    let read_archive = || {
        Archive::with(&file.reader, size, |archive| {
            Ok((archive.metadata()?, read::members(archive, size, |_| true)?))
        })
    };
    let (archive, sha256) = if size < read::WORTH_THREADS {
        (read_archive(), file.sha256())
    } else {
        rayon::join(read_archive, || file.sha256())
    };
    let (metadata, members) = archive?;
    let inspection = Inspection {
        size,
        metadata,
        contents: contents(&members),
        members,
    };
    Ok((inspection, sha256?))
}

/// Reads an installed file as the member `name` of its wheel. None when it is not compiled code.
pub(crate) fn library(path: &Path, name: &str) -> io::Result<Option<Member>> {
    let file = SharedFile::open(path)?;
    read_member(name, file.size, || Ok(file.bytes()))
}
