//! Wheel bytes to facts. Nothing is run or unpacked, and memory does not grow with a wheel's size.
//!
//! What is not recognised is unknown, never absent.

mod against;
mod archive;
mod cubin;
mod elf;
mod excerpt;
mod fatbin;
mod member;
mod names;
mod pe;
mod stream;
mod summary;

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::io::{self, Read};
use std::path::Path;

use rawzip::{FileReader, RangeReader, ReaderAt};
use rayon::prelude::*;
use sha2::Digest;

pub(crate) use against::{Obstacle, TorchLibraries, Verdict};
pub(crate) use member::{Format, Member, read as read_member};
pub(crate) use names::{cxx11abi, demangle, is_torch_symbol};
pub(crate) use summary::contents;

use crate::model::{Contents, MetadataFile, Sha256};
use archive::{Archive, Entry};

/// A smaller wheel is read sooner than its work could be shared out.
const WORTH_THREADS: u64 = 1 << 18;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The bytes could not be had. This says nothing about the wheel.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The bytes are not a wheel that installs, or are past a limit.
    #[error("{0}")]
    Corrupt(String),
}

/// All that one pass over a wheel shows.
#[derive(Debug)]
pub(crate) struct Inspection {
    pub sha256: Sha256,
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

/// Reads every byte of a wheel, and checks each member against its CRC.
pub(crate) fn wheel(path: &Path) -> Result<Inspection, Error> {
    let (file, size) = open(path)?;
    let read_archive = || {
        Archive::with(&file, size, |archive| {
            Ok((archive.metadata()?, members(archive, size, |_| true)?))
        })
    };
    let hash = || hash::<sha2::Sha256>(RangeReader::new(&file, 0..size), size);
    let (read, sha256) = if size < WORTH_THREADS {
        (read_archive(), hash())
    } else {
        rayon::join(read_archive, hash)
    };
    let (metadata, members) = read?;
    Ok(Inspection {
        sha256: Sha256(sha256?.into()),
        size,
        metadata,
        contents: contents(&members),
        members,
    })
}

/// Reads an installed file as the member `name` of its wheel. None when it is not compiled code.
pub(crate) fn library(path: &Path, name: &str) -> io::Result<Option<Member>> {
    let (file, size) = open(path)?;
    read_member(name, size, || Ok(RangeReader::new(&file, 0..size)))
}

fn open(path: &Path) -> io::Result<(FileReader, u64)> {
    // Opening a pipe would wait for ever.
    if !fs_err::metadata(path)?.is_file() {
        return Err(io::Error::other(format!(
            "{} is not a file",
            path.display()
        )));
    }
    let file = fs_err::File::open(path)?;
    let size = file.metadata()?.len();
    Ok((file.into_parts().0.into(), size))
}

fn members<R: ReaderAt + Sync>(
    archive: &Archive<R>,
    size: u64,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Member>, String> {
    let read = |entry: &Entry| {
        let member = read_member(&entry.path, entry.size(), || archive.open(entry));
        member
            .map_err(|error| (entry.path.clone(), error.to_string()))
            .transpose()
    };
    // One library is often most of a wheel, so it must not be the last to start.
    let mut entries: Vec<_> = archive
        .entries()
        .iter()
        .filter(|entry| is_wanted(&entry.path))
        .collect();
    entries.sort_by_key(|entry| Reverse(entry.size()));
    let entries = entries.into_iter();
    let results: Vec<_> = if size < WORTH_THREADS {
        entries.filter_map(read).collect()
    } else {
        entries.par_bridge().filter_map(read).collect()
    };
    if let Some((path, reason)) = results
        .iter()
        .filter_map(|result| result.as_ref().err())
        .min()
    {
        return Err(format!("its member {path} is damaged: {reason}"));
    }
    let mut members: Vec<_> = results.into_iter().flatten().collect();
    members.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(members)
}

pub(crate) fn sha256(path: &Path) -> io::Result<Sha256> {
    Ok(Sha256(hash_file::<sha2::Sha256>(path)?.into()))
}

pub(crate) fn hash_file<Hasher: Digest>(path: &Path) -> io::Result<sha2::digest::Output<Hasher>> {
    let (file, size) = open(path)?;
    hash::<Hasher>(RangeReader::new(&file, 0..size), size)
}

/// Hashes a file of about `size` bytes.
pub(crate) fn hash<Hasher: Digest>(
    mut file: impl Read,
    size: u64,
) -> io::Result<sha2::digest::Output<Hasher>> {
    let mut buffer = vec![0; stream::buffer_size(size)];
    let mut hasher = Hasher::new();
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize()),
            read => hasher.update(&buffer[..read]),
        }
    }
}
