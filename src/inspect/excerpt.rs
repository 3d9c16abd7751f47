//! The parts of a binary that were kept from a pass over it, for `object` to read as a whole file.
//!
//! A read of a part that was not kept fails and is noted, so that another pass can fetch it.

use std::cell::RefCell;
use std::ops::Range;

/// The most that is kept of one member.
const MAX_KEPT: u64 = 64 << 20;

/// How much is fetched around a missed read, since its neighbours tend to be read next.
const MARGIN: u64 = 64 << 10;

/// `object` reads structures in place, so a part starts at an offset that keeps them aligned.
const ALIGNMENT: u64 = 64;

pub(super) struct Excerpt {
    /// The size of the whole file.
    size: u64,
    parts: Vec<Part>,
    missed: RefCell<Vec<Range<u64>>>,
}

struct Part {
    range: Range<u64>,
    /// As much of the range as has been offered so far.
    bytes: Vec<u8>,
}

impl Excerpt {
    pub(super) fn new(size: u64) -> Self {
        Self {
            size,
            parts: Vec::new(),
            missed: RefCell::default(),
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// As much as was kept from the first byte on.
    pub(super) fn start(&self) -> &[u8] {
        self.kept_of(0..self.size).next().unwrap_or_default()
    }

    /// Makes room for `ranges`, as far as the limit allows.
    pub(super) fn expect(&mut self, mut ranges: Vec<Range<u64>>) {
        for range in &mut ranges {
            range.start -= range.start % ALIGNMENT;
            range.end = range.end.min(self.size);
        }
        let kept: u64 = self.parts.iter().map(|part| length(&part.range)).sum();
        let mut room = MAX_KEPT - kept;
        for range in merged(ranges) {
            if length(&range) <= room {
                room -= length(&range);
                let bytes = Vec::with_capacity(at_most_usize(length(&range)));
                self.parts.push(Part { range, bytes });
            }
        }
    }

    /// Takes what it expects of the `bytes` at `offset`.
    pub(super) fn offer(&mut self, offset: u64, bytes: &[u8]) {
        for part in &mut self.parts {
            let lacking = part.range.start + part.bytes.len() as u64..part.range.end;
            if let Some(wanted) = overlap(offset, bytes, &lacking) {
                part.bytes.extend_from_slice(wanted);
            }
        }
    }

    /// Expects the reads that were missed since the last call, and returns the ranges to offer.
    pub(super) fn expect_missed(&mut self) -> Vec<Range<u64>> {
        let first_new = self.parts.len();
        self.expect(self.missed.take());
        let new_parts = self.parts[first_new..].iter();
        new_parts.map(|part| part.range.clone()).collect()
    }

    /// From each part that holds the start of `range`, as much of the range as it holds.
    fn kept_of(&self, range: Range<u64>) -> impl Iterator<Item = &[u8]> {
        self.parts
            .iter()
            .filter_map(move |part| overlap(part.range.start, &part.bytes, &range))
    }

    fn note_miss(&self, range: Range<u64>) {
        if range.end <= self.size {
            let around = range.start.saturating_sub(MARGIN)..range.end.saturating_add(MARGIN);
            self.missed.borrow_mut().push(around);
        }
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

/// `number` as a length in memory. On a 32-bit machine it may be more than any slice has.
pub(super) fn at_most_usize(number: u64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

/// `ranges` in order, without the empty ones, and with those that touch made into one.
fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// As much of `range` as the `bytes` at `offset` hold, if they hold its start.
fn overlap<'a>(offset: u64, bytes: &'a [u8], range: &Range<u64>) -> Option<&'a [u8]> {
    let start = range.start.checked_sub(offset)?;
    let rest = bytes.get(at_most_usize(start)..)?;
    Some(&rest[..rest.len().min(at_most_usize(length(range)))])
}

impl<'a> object::ReadRef<'a> for &'a Excerpt {
    fn len(self) -> Result<u64, ()> {
        Ok(self.size)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        if size == 0 {
            return Ok(&[]);
        }
        let range = offset..offset.checked_add(size).ok_or(())?;
        for bytes in self.kept_of(range.clone()) {
            if bytes.len() as u64 == size {
                return Ok(bytes);
            }
        }
        self.note_miss(range);
        Err(())
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        for bytes in self.kept_of(range.clone()) {
            if let Some(end) = memchr::memchr(delimiter, bytes) {
                return Ok(&bytes[..end]);
            }
        }
        // `range` may reach to the end of a huge section, and the margin alone has room for a name.
        self.note_miss(range.start..range.start);
        Err(())
    }
}
