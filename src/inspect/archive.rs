//! The zip container: its directory, its limits, and members that are checked as they are read.

use std::io::{self, BufReader, Read};
use std::sync::OnceLock;

use flate2::Crc;
use flate2::bufread::DeflateDecoder;
use itertools::Itertools;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::Error;
use super::stream::buffer_size;
use crate::model::MetadataFile;

const MAX_MEMBERS: usize = 500_000;
const MAX_MEMBER_GIB: u64 = 8;
/// All members together may inflate to one member's limit plus this many times the wheel's size.
const MAX_RATIO: u64 = 20;
const MAX_METADATA_MIB: u64 = 16;

/// The end record of a zip file, with the longest comment that it can have.
const LONGEST_END: u64 = 22 + 0xffff;

pub(crate) struct Entry {
    pub path: String,
    place: ZipArchiveEntryWayfinder,
    is_deflated: bool,
    crc: u32,
}

impl Entry {
    pub(crate) fn size(&self) -> u64 {
        self.place.uncompressed_size_hint()
    }
}

pub(crate) struct Archive<R> {
    zip: ZipArchive<R>,
    entries: Vec<Entry>,
}

impl<R: ReaderAt> Archive<Watched<R>> {
    /// Runs `read` on the archive. Whatever goes wrong is the wheel's fault, unless `reader` failed.
    pub(crate) fn with<T>(
        reader: R,
        size: u64,
        read: impl FnOnce(&Self) -> Result<T, String>,
    ) -> Result<T, Error> {
        let watched = Watched {
            reader,
            size,
            failure: OnceLock::new(),
        };
        let mut buffer = vec![0; size.clamp(256, 1 << 14) as usize];
        let locator = ZipLocator::new().max_search_space(LONGEST_END);
        let (result, watched) = match locator.locate_in_reader(watched, &mut buffer, size) {
            Err((watched, _)) => (Err(not_a_zip(&watched)), watched),
            Ok(zip) => match directory(&zip, size) {
                Err(reason) => (Err(reason), zip.into_inner()),
                Ok(entries) => {
                    let archive = Self { zip, entries };
                    (read(&archive), archive.zip.into_inner())
                }
            },
        };
        watched
            .failure
            .into_inner()
            .map_or(
                result.map_err(Error::Corrupt),
                |failure| Err(failure.into()),
            )
    }
}

impl<R: ReaderAt> Archive<R> {
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The member's bytes. Reading fails past its declared size, and at the end on a wrong CRC.
    pub(crate) fn open(&self, entry: &Entry) -> io::Result<impl Read> {
        let stored = self
            .zip
            .get_entry(entry.place)
            .map_err(io::Error::other)?
            .reader();
        let reader: Box<dyn Read> = if entry.is_deflated {
            let capacity = buffer_size(entry.place.compressed_size_hint());
            Box::new(DeflateDecoder::new(BufReader::with_capacity(
                capacity, stored,
            )))
        } else {
            Box::new(stored)
        };
        Ok(Checked {
            reader,
            left: entry.size(),
            crc: Crc::new(),
            expected: entry.crc,
        })
    }

    pub(crate) fn metadata(&self) -> Result<MetadataFile, String> {
        let folders = self
            .entries
            .iter()
            .filter_map(|entry| Some(entry.path.split_once('/')?.0));
        let folder = match folders
            .filter(|folder| folder.ends_with(".dist-info"))
            .unique()
            .take(2)
            .collect_vec()[..]
        {
            [folder] => folder,
            [] => return Err("it has no .dist-info folder".into()),
            ref both => {
                return Err(format!(
                    "it has both {}, and installers take one",
                    both.join(" and ")
                ));
            }
        };
        let path = format!("{folder}/METADATA");
        let entry = self
            .entries
            .iter()
            .rfind(|entry| entry.path == path)
            .ok_or_else(|| format!("it has no {path}"))?;
        if entry.size() > MAX_METADATA_MIB << 20 {
            return Err(format!(
                "its METADATA inflates past the limit of {MAX_METADATA_MIB} MiB"
            ));
        }
        let mut bytes = Vec::new();
        let read = self
            .open(entry)
            .and_then(|mut reader| reader.read_to_end(&mut bytes));
        read.map_err(|error| format!("its METADATA is damaged: {error}"))?;
        MetadataFile::parse(bytes).map_err(|reason| format!("its METADATA is invalid: {reason}"))
    }
}

fn directory<R: ReaderAt>(zip: &ZipArchive<R>, size: u64) -> Result<Vec<Entry>, String> {
    // Large enough to fetch nearly any directory in one read.
    let mut buffer = vec![
        0;
        size.saturating_sub(zip.directory_offset())
            .clamp(256, 4 << 20) as usize
    ];
    let mut records = zip.entries(&mut buffer);
    let (mut entries, mut stored, mut inflated) = (Vec::new(), 0_u64, 0);
    while let Some(record) = records
        .next_entry()
        .map_err(|error| format!("its directory is damaged: {error}"))?
    {
        let path = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
        let method = record.compression_method();
        if record.flags().is_encrypted()
            || ![CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method)
        {
            return Err(format!(
                "its member {path} is encrypted, or neither stored nor deflated"
            ));
        }
        if path.starts_with('/') || path.split(['/', '\\']).any(|part| part == "..") {
            return Err(format!(
                "its member {path} would be installed outside the environment"
            ));
        }
        if record.uncompressed_size_hint() > MAX_MEMBER_GIB << 30 {
            return Err(format!(
                "its member {path} inflates past the limit of {MAX_MEMBER_GIB} GiB"
            ));
        }
        stored = stored.saturating_add(record.compressed_size_hint());
        inflated += record.uncompressed_size_hint();
        if stored > size {
            return Err("its members overlap, or are larger than the file".into());
        }
        if inflated
            > size
                .saturating_mul(MAX_RATIO)
                .saturating_add(MAX_MEMBER_GIB << 30)
        {
            return Err(format!(
                "it inflates past the limit of {MAX_MEMBER_GIB} GiB plus {MAX_RATIO} times its size"
            ));
        }
        if entries.len() == MAX_MEMBERS {
            return Err(format!(
                "it has more than the limit of {MAX_MEMBERS} members"
            ));
        }
        let is_deflated = method == CompressionMethod::DEFLATE;
        entries.push(Entry {
            path,
            place: record.wayfinder(),
            is_deflated,
            crc: record.crc32(),
        });
    }
    Ok(entries)
}

/// Says what a file with no zip directory is instead.
fn not_a_zip(reader: &impl ReaderAt) -> String {
    let mut start = [0; 64];
    let read = reader.read_at(&mut start, 0).unwrap_or(0);
    match start[..read].trim_ascii_start() {
        _ if read == 0 => "it is empty",
        text if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer; `git lfs pull` fetches the wheel"
        }
        [b'P', b'K', ..] => "it is truncated: the zip directory at its end is missing or damaged",
        [b'<', ..] => "it is a web page, not a zip archive",
        _ => "it is not a zip archive",
    }
    .into()
}

/// Remembers a failure to read, which the layers above would report as bad data.
pub(crate) struct Watched<R> {
    reader: R,
    size: u64,
    failure: OnceLock<io::Error>,
}

impl<R: ReaderAt> ReaderAt for Watched<R> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = buffer.len().min(
            self.size
                .saturating_sub(offset)
                .try_into()
                .unwrap_or(usize::MAX),
        );
        if length == 0 {
            return Ok(0);
        }
        if self.failure.get().is_none() {
            let failure = match self.reader.read_at(&mut buffer[..length], offset) {
                Ok(0) => io::Error::new(
                    io::ErrorKind::UnexpectedEof,
                    "the file became shorter while it was read",
                ),
                Ok(read) => return Ok(read),
                Err(failure) => failure,
            };
            self.failure.get_or_init(|| failure);
        }
        Err(io::ErrorKind::Other.into())
    }
}

/// rawzip has such a reader too, but its CRC is slower than inflating.
struct Checked<R> {
    reader: R,
    left: u64,
    crc: Crc,
    expected: u32,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.crc.update(&buffer[..read]);
        let left = self.left.checked_sub(read as u64);
        self.left = left.ok_or_else(|| io::Error::other("it inflates past its declared size"))?;
        match (read, self.left) {
            (0, 1..) if !buffer.is_empty() => {
                Err(io::Error::other("it ends before its declared size"))
            }
            (0, 0) if self.crc.sum() != self.expected => Err(io::Error::other("its CRC is wrong")),
            _ => Ok(read),
        }
    }
}
