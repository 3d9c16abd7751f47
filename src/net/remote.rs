//! A zip archive on a host, read by ranges: its end, its directory, and then parts of its members.

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;

use rawzip::{RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use super::budget::Allowance;
use super::client::Client;
use super::error::Error;
use super::request::Request;

/// For most wheels this holds the directory, and METADATA before it.
const TAIL: u64 = 128 << 10;
/// Enough for nearly any compressed METADATA.
const BLOCK: u64 = 256 << 10;
/// While reads follow each other, ranges grow to one part in so many of what was read in a row.
/// That keeps down both the number of requests and what is fetched in vain.
const GROWTH: u64 = 4;
const MAX_BLOCK: u64 = 4 << 20;
/// The most that is fetched outside a budget, or in one range. The directory of torch takes 1.3 MB.
const MAX_FETCHED: u64 = 32 << 20;
/// How much of the members is kept, for a small one that is read twice.
const MAX_KEPT: u64 = 2 << 20;

/// Some bytes that were fetched.
struct Piece {
    start: u64,
    bytes: Vec<u8>,
}

impl Piece {
    fn length(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn end(&self) -> u64 {
        self.start + self.length()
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
    pub size: u64,
    allowance: Option<Allowance<'a>>,
    /// Where the directory starts. What lies from there on is fetched once, and kept.
    directory: Option<u64>,
    /// Oldest first.
    pieces: RefCell<Vec<Piece>>,
    /// What the latest ranges cover together, as far as each started where the one before ended.
    run: RefCell<Range<u64>>,
    fetched: Cell<u64>,
    failure: Cell<Option<Error>>,
}

impl<'a> RemoteFile<'a> {
    /// Lends the file to `read`. A failed request is the error, whatever `read` made of it, so an
    /// outage is never taken for a corrupt archive. `TooLarge` gives the bytes that were not enough.
    pub(crate) fn read<T>(
        client: &'a Client,
        request: &'a Request,
        size: u64,
        allowance: Option<Allowance<'a>>,
        read: impl FnOnce(&Self) -> T,
    ) -> Result<T, Error> {
        let mut file = Self {
            client,
            request,
            size,
            allowance,
            directory: None,
            pieces: RefCell::default(),
            run: RefCell::default(),
            fetched: Cell::new(0),
            failure: Cell::new(None),
        };
        let tail = size.saturating_sub(TAIL);
        file.fetch(tail, TAIL)?;
        // Whoever touches the directory first gets all of it in one range.
        let locator = ZipLocator::new().max_search_space(TAIL);
        let directory =
            match locator.locate_in_reader(&file, &mut vec![0; RECOMMENDED_BUFFER_SIZE], size) {
                Ok(archive) => archive.directory_offset().min(tail),
                Err(_) => tail,
            };
        file.fetch(directory, size)?;
        file.directory = Some(directory);
        let result = read(&file);
        file.failure.take().map_or(Ok(result), Err)
    }

    /// How much a read of something new at `offset` fetches.
    fn read_ahead(&self, offset: u64) -> u64 {
        let run = self.run.borrow();
        match self.directory {
            None => self.size,
            Some(_) if offset == run.end => {
                ((run.end - run.start) / GROWTH).clamp(BLOCK, MAX_BLOCK)
            }
            Some(_) => BLOCK,
        }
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
        self.pay_for(end - start)?;
        let bytes = self.client.range(self.request, start..end, self.size)?;
        self.forget_oldest(&mut pieces);
        pieces.push(Piece { start, bytes });
        let mut run = self.run.borrow_mut();
        if start != run.end {
            run.start = start;
        }
        run.end = end;
        Ok(())
    }

    fn pay_for(&self, length: u64) -> Result<(), Error> {
        let total = self.fetched.get() + length;
        let Some(allowance) = &self.allowance else {
            self.fetched.set(total);
            return if total > MAX_FETCHED {
                Err(Error::TooLarge(MAX_FETCHED))
            } else {
                Ok(())
            };
        };
        // Past the size of the file, to download it is cheaper.
        if length > MAX_FETCHED || total > self.size {
            return Err(Error::TooLarge(self.size));
        }
        if !allowance.spend(length) {
            return Err(Error::TooLarge(total - 1));
        }
        self.fetched.set(total);
        Ok(())
    }

    fn forget_oldest(&self, pieces: &mut Vec<Piece>) {
        let is_of_members = |piece: &Piece| self.directory.is_some_and(|start| piece.start < start);
        let of_members = pieces.iter().filter(|piece| is_of_members(piece));
        let mut kept: u64 = of_members.map(Piece::length).sum();
        pieces.retain(|piece| {
            let is_forgotten = kept > MAX_KEPT && is_of_members(piece);
            if is_forgotten {
                kept -= piece.length();
            }
            !is_forgotten
        });
    }
}

impl ReaderAt for RemoteFile<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if let Err(error) = self.fetch(offset, self.read_ahead(offset)) {
            let copy = io::Error::other(error.to_string());
            self.failure.set(Some(error));
            return Err(copy);
        }
        let pieces = self.pieces.borrow();
        let at_hand = pieces.iter().find_map(|piece| piece.bytes_from(offset));
        io::Read::read(&mut at_hand.unwrap_or_default(), buffer)
    }
}
