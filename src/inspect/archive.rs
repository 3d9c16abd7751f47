//! The zip container: its directory, its limits, and members that are checked as they are read.

use std::io::{self, BufReader, Read};
use std::sync::OnceLock;

use flate2::Crc;
use flate2::bufread::DeflateDecoder;
use itertools::Itertools;
use rawzip::{
    CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord,
    ZipLocator,
};

use super::Error;
use super::excerpt::at_most_usize;
use super::stream::buffer_size;
use crate::model::MetadataFile;

const MAX_MEMBERS: usize = 500_000;
const MAX_MEMBER_GIB: u64 = 8;
/// All members together may inflate to one member's limit plus this many times the wheel's size.
const MAX_RATIO: u64 = 20;
const MAX_METADATA_MIB: u64 = 16;

/// The end record of a zip file, with the longest comment that it can have.
const LONGEST_END: u64 = 22 + 0xffff;

const MIN_BUFFER: u64 = 256;
/// How much of a wheel's end is searched at a time for the end record.
const MAX_END_BUFFER: u64 = 16 << 10;
/// Large enough to fetch nearly any directory in one read.
const MAX_DIRECTORY_BUFFER: u64 = 4 << 20;

pub(super) struct ZipEntry {
    pub path: String,
    place: ZipArchiveEntryWayfinder,
    is_deflated: bool,
    crc: u32,
}

impl ZipEntry {
    /// Refuses a member that an installer could not unpack, or should not.
    fn new(record: &ZipFileHeaderRecord<'_>) -> Result<Self, String> {
        let path = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
        let is_stored = record.compression_method() == CompressionMethod::STORE;
        let is_deflated = record.compression_method() == CompressionMethod::DEFLATE;
        if record.flags().is_encrypted() || !(is_stored || is_deflated) {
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
        Ok(Self {
            path,
            place: record.wayfinder(),
            is_deflated,
            crc: record.crc32(),
        })
    }

    pub(super) fn size(&self) -> u64 {
        self.place.uncompressed_size_hint()
    }

    /// Its size in the archive.
    pub(super) fn stored_size(&self) -> u64 {
        self.place.compressed_size_hint()
    }
}

pub(super) struct Archive<R> {
    zip: ZipArchive<R>,
    entries: Vec<ZipEntry>,
}

impl<R: ReaderAt> Archive<Watched<R>> {
    /// Runs `read` on the archive. Whatever goes wrong is the wheel's fault, unless `reader` failed.
    pub(super) fn with<T>(
        reader: R,
        size: u64,
        read: impl FnOnce(&Self) -> Result<T, String>,
    ) -> Result<T, Error> {
        let watched = Watched {
            reader,
            size,
            failure: OnceLock::new(),
        };
        let mut buffer = vec![0; at_most_usize(size.clamp(MIN_BUFFER, MAX_END_BUFFER))];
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
        match watched.failure.into_inner() {
            Some(failure) => Err(Error::Io(failure)),
            None => result.map_err(Error::Corrupt),
        }
    }
}

impl<R: ReaderAt> Archive<R> {
    pub(super) fn entries(&self) -> &[ZipEntry] {
        &self.entries
    }

    /// The member's bytes. Reading fails past its declared size, and at the end on a wrong CRC.
    pub(super) fn open(&self, entry: &ZipEntry) -> io::Result<impl Read> {
        Ok(CrcChecked {
            reader: self.inflate(entry, u64::MAX)?,
            left: entry.size(),
            crc: Crc::new(),
            expected: entry.crc,
        })
    }

    /// As many of the member's bytes as its first `stored` bytes in the archive give. No CRC covers them.
    pub(super) fn open_start(&self, entry: &ZipEntry, stored: u64) -> io::Result<impl Read> {
        Ok(EndsWhereCut(self.inflate(entry, stored)?).take(entry.size()))
    }

    fn inflate(&self, entry: &ZipEntry, most_stored: u64) -> io::Result<Box<dyn Read + '_>> {
        let member = self.zip.get_entry(entry.place).map_err(io::Error::other)?;
        let stored = member.reader().take(most_stored);
        if !entry.is_deflated {
            return Ok(Box::new(stored));
        }
        let buffered = BufReader::with_capacity(buffer_size(entry.stored_size()), stored);
        Ok(Box::new(DeflateDecoder::new(buffered)))
    }

    pub(super) fn metadata(&self) -> Result<MetadataFile, String> {
        let path = format!("{}/METADATA", self.dist_info()?);
        // Of two members with one path, the later is the one that ends up installed.
        let Some(entry) = self.entries.iter().rfind(|entry| entry.path == path) else {
            return Err(format!("it has no {path}"));
        };
        if entry.size() > MAX_METADATA_MIB << 20 {
            return Err(format!(
                "its METADATA inflates past the limit of {MAX_METADATA_MIB} MiB"
            ));
        }
        let mut bytes = Vec::new();
        self.open(entry)
            .and_then(|mut reader| reader.read_to_end(&mut bytes))
            .map_err(|error| format!("its METADATA is damaged: {error}"))?;
        MetadataFile::parse(bytes).map_err(|reason| format!("its METADATA is invalid: {reason}"))
    }

    /// The name of its one `.dist-info` folder.
    fn dist_info(&self) -> Result<&str, String> {
        let mut folders = self
            .entries
            .iter()
            .filter_map(|entry| entry.path.split_once('/'))
            .map(|(folder, _)| folder)
            .filter(|folder| folder.ends_with(".dist-info"))
            .unique();
        match (folders.next(), folders.next()) {
            (None, _) => Err("it has no .dist-info folder".into()),
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(format!(
                "it has both {first} and {second}, and installers take one"
            )),
        }
    }
}

/// The entries of a wheel of `size` bytes, if they are within the limits.
fn directory<R: ReaderAt>(zip: &ZipArchive<R>, size: u64) -> Result<Vec<ZipEntry>, String> {
    let directory_size = size.saturating_sub(zip.directory_offset());
    let mut buffer = vec![0; at_most_usize(directory_size.clamp(MIN_BUFFER, MAX_DIRECTORY_BUFFER))];
    let mut records = zip.entries(&mut buffer);
    let max_inflated = size
        .saturating_mul(MAX_RATIO)
        .saturating_add(MAX_MEMBER_GIB << 30);

    let mut entries = Vec::new();
    let mut stored: u64 = 0;
    let mut inflated = 0;
    while let Some(record) = records
        .next_entry()
        .map_err(|error| format!("its directory is damaged: {error}"))?
    {
        let entry = ZipEntry::new(&record)?;
        stored = stored.saturating_add(record.compressed_size_hint());
        inflated += entry.size();
        if stored > size {
            return Err("its members overlap, or are larger than the file".into());
        }
        if inflated > max_inflated {
            return Err(format!(
                "it inflates past the limit of {MAX_MEMBER_GIB} GiB plus {MAX_RATIO} times its size"
            ));
        }
        if entries.len() == MAX_MEMBERS {
            return Err(format!(
                "it has more than the limit of {MAX_MEMBERS} members"
            ));
        }
        entries.push(entry);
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

/// Remembers the first failure to read. The zip and deflate readers would pass it on as bad data.
pub(super) struct Watched<R> {
    reader: R,
    size: u64,
    failure: OnceLock<io::Error>,
}

impl<R: ReaderAt> ReaderAt for Watched<R> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let left = self.size.saturating_sub(offset);
        let length = buffer.len().min(at_most_usize(left));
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

/// Takes the end of a deflate stream that was cut on purpose for the end of the data.
struct EndsWhereCut<R>(R);

impl<R: Read> Read for EndsWhereCut<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(0),
            result => result,
        }
    }
}

/// Checks a member's size and CRC. rawzip has such a reader too, but its CRC takes longer than inflating.
struct CrcChecked<R> {
    reader: R,
    left: u64,
    crc: Crc,
    expected: u32,
}

impl<R: Read> Read for CrcChecked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.crc.update(&buffer[..read]);
        let left = self.left.checked_sub(read as u64);
        self.left = left.ok_or_else(|| io::Error::other("it inflates past its declared size"))?;
        let is_at_end = read == 0 && !buffer.is_empty();
        if is_at_end && self.left > 0 {
            return Err(io::Error::other("it ends before its declared size"));
        }
        if is_at_end && self.crc.sum() != self.expected {
            return Err(io::Error::other("its CRC is wrong"));
        }
        Ok(read)
    }
}
