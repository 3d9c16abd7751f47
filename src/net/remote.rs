//! A zip archive on a host, read by ranges: its end, its directory, and then one member.

use std::cell::{Cell, RefCell};
use std::io;

use rawzip::{RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use super::{Client, Error, Request};

/// For most wheels this holds the directory, and METADATA before it.
const TAIL: u64 = 128 << 10;
/// Enough for nearly any compressed METADATA.
const BLOCK: u64 = 256 << 10;
/// All that is ever fetched of one file. The directory of torch takes 1.3 MB.
const MAX_FETCHED: u64 = 32 << 20;

pub(crate) struct RemoteFile<'a> {
    client: &'a Client,
    request: &'a Request,
    size: u64,
    /// How much a read of something new fetches.
    read_ahead: u64,
    /// What was fetched, each piece with its offset.
    pieces: RefCell<Vec<(u64, Vec<u8>)>>,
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
        let ahead = pieces
            .iter()
            .filter(|(offset, bytes)| offset + bytes.len() as u64 > start);
        let end = ahead
            .map(|(offset, _)| *offset)
            .fold(start.saturating_add(length).min(self.size), u64::min);
        if end <= start {
            return Ok(());
        }
        if pieces
            .iter()
            .map(|(_, bytes)| bytes.len() as u64)
            .sum::<u64>()
            + (end - start)
            > MAX_FETCHED
        {
            return Err(Error::TooLarge(MAX_FETCHED));
        }
        pieces.push((
            start,
            self.client.range(self.request, start..end, self.size)?,
        ));
        Ok(())
    }
}

impl ReaderAt for RemoteFile<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.fetch(offset, self.read_ahead).map_err(|error| {
            let copy = io::Error::other(error.to_string());
            self.failure.set(Some(error));
            copy
        })?;
        let pieces = self.pieces.borrow();
        let mut rests = pieces.iter().filter_map(|(start, bytes)| {
            bytes.get(usize::try_from(offset.checked_sub(*start)?).ok()?..)
        });
        io::Read::read(
            &mut rests.find(|rest| !rest.is_empty()).unwrap_or_default(),
            buffer,
        )
    }
}
