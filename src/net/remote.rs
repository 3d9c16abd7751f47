//! A zip archive on a host, read by ranges: its end, its directory, and then one member.

use std::cell::{Cell, RefCell};
use std::io;

use rawzip::{RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use super::client::Client;
use super::error::Error;
use super::request::Request;

/// For most wheels this holds the directory, and METADATA before it.
const TAIL: u64 = 128 << 10;
/// Enough for nearly any compressed METADATA.
const BLOCK: u64 = 256 << 10;
/// All that is ever fetched of one file. The directory of torch takes 1.3 MB.
const MAX_FETCHED: u64 = 32 << 20;

/// Some bytes that were fetched.
struct Piece {
    start: u64,
    bytes: Vec<u8>,
}

impl Piece {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Its bytes from `offset` on, if it holds that one.
    fn bytes_from(&self, offset: u64) -> Option<&[u8]> {
        if !(self.start..self.end()).contains(&offset) {
            return None;
        }
        self.bytes.get(usize::try_from(offset - self.start).ok()?..)
    }
}

pub(crate) struct RemoteFile<'a> {
    client: &'a Client,
    request: &'a Request,
    size: u64,
    /// How much a read of something new fetches.
    read_ahead: u64,
    pieces: RefCell<Vec<Piece>>,
    failure: Cell<Option<Error>>,
}

impl<'a> RemoteFile<'a> {
    /// Lends the file to `read`. A failed request is the error, whatever `read` made of it, so an
    /// outage is never taken for a corrupt archive.
    pub(crate) fn read<T>(
        client: &'a Client,
        request: &'a Request,
        size: u64,
        read: impl FnOnce(&Self) -> T,
    ) -> Result<T, Error> {
        let mut file = Self {
            client,
            request,
            size,
            read_ahead: size,
            pieces: RefCell::default(),
            failure: Cell::new(None),
        };
        file.fetch(size.saturating_sub(TAIL), TAIL)?;
        // Whoever touches the directory first gets all of it in one range.
        if let Ok(archive) = ZipLocator::new().max_search_space(TAIL).locate_in_reader(
            &file,
            &mut vec![0; RECOMMENDED_BUFFER_SIZE],
            size,
        ) {
            file.fetch(archive.directory_offset(), size)?;
        }
        file.read_ahead = BLOCK;
        let result = read(&file);
        file.failure.take().map_or(Ok(result), Err)
    }

    /// Fetches up to `length` bytes from `start`, as far as the first byte that is at hand.
    fn fetch(&self, start: u64, length: u64) -> Result<(), Error> {
        let mut pieces = self.pieces.borrow_mut();
        let mut end = start.saturating_add(length).min(self.size);
        for piece in pieces.iter().filter(|piece| piece.end() > start) {
            end = end.min(piece.start);
        }
        if end <= start {
            return Ok(());
        }
        let fetched: u64 = pieces.iter().map(|piece| piece.bytes.len() as u64).sum();
        if fetched + (end - start) > MAX_FETCHED {
            return Err(Error::TooLarge(MAX_FETCHED));
        }
        let bytes = self.client.range(self.request, start..end, self.size)?;
        pieces.push(Piece { start, bytes });
        Ok(())
    }
}

impl ReaderAt for RemoteFile<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if let Err(error) = self.fetch(offset, self.read_ahead) {
            let copy = io::Error::other(error.to_string());
            self.failure.set(Some(error));
            return Err(copy);
        }
        let pieces = self.pieces.borrow();
        let at_hand = pieces.iter().find_map(|piece| piece.bytes_from(offset));
        io::Read::read(&mut at_hand.unwrap_or_default(), buffer)
    }
}
