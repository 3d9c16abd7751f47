//! The parts of a binary that were kept from a pass over it, for `object` to read as a whole file.
//!
//! A read of a part that was not kept fails and is noted, so that another pass can fetch it.

use std::cell::RefCell;
use std::ops::Range;

use itertools::Itertools;

/// The most that is kept of one member.
pub(crate) const MAX_KEPT_MIB: u64 = 64;

/// How much is fetched around a missed read, since its neighbours tend to be read next.
const MARGIN: u64 = 1 << 16;

pub(crate) struct Excerpt {
    size: u64,
    parts: Vec<(Range<u64>, Vec<u8>)>,
    missed: RefCell<Vec<Range<u64>>>,
}

impl Excerpt {
    pub(crate) fn new(size: u64) -> Self {
        Self {
            size,
            parts: Vec::new(),
            missed: RefCell::default(),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Makes room for `ranges`, as far as the limit allows.
    pub(crate) fn expect(&mut self, ranges: Vec<Range<u64>>) {
        let within = ranges
            .into_iter()
            .map(|range| range.start & !63..range.end.min(self.size));
        let sorted = within
            .filter(|range| !range.is_empty())
            .sorted_by_key(|range| range.start);
        let merged = sorted.coalesce(|a, b| {
            if b.start <= a.end {
                Ok(a.start..a.end.max(b.end))
            } else {
                Err((a, b))
            }
        });
        let mut room = (MAX_KEPT_MIB << 20)
            - self
                .parts
                .iter()
                .map(|(range, _)| range.end - range.start)
                .sum::<u64>();
        for range in merged {
            let length = range.end - range.start;
            if let (Some(left), Ok(capacity)) = (room.checked_sub(length), length.try_into()) {
                self.parts.push((range, Vec::with_capacity(capacity)));
                room = left;
            }
        }
    }

    /// Takes what it expects of the `bytes` at `offset`.
    pub(crate) fn offer(&mut self, offset: u64, bytes: &[u8]) {
        for (range, kept) in &mut self.parts {
            let lacking = range.start + kept.len() as u64..range.end;
            kept.extend_from_slice(overlap(offset, bytes, &lacking).unwrap_or_default());
        }
    }

    /// Expects the reads that were missed since the last call, and returns the ranges to offer.
    pub(crate) fn expect_missed(&mut self) -> Vec<Range<u64>> {
        let (known, missed) = (self.parts.len(), self.missed.take());
        self.expect(missed);
        self.parts[known..]
            .iter()
            .map(|(range, _)| range.clone())
            .collect()
    }

    /// The kept bytes from the start of `range` on, in each part that has any.
    fn starting(&self, range: Range<u64>) -> impl Iterator<Item = &[u8]> {
        self.parts
            .iter()
            .filter_map(move |(part, kept)| overlap(part.start, kept, &range))
    }

    fn miss(&self, range: Range<u64>) {
        if range.end <= self.size {
            self.missed
                .borrow_mut()
                .push(range.start.saturating_sub(MARGIN)..range.end.saturating_add(MARGIN));
        }
    }
}

/// As much of `range` as the `bytes` at `offset` hold, if they hold its start.
fn overlap<'a>(offset: u64, bytes: &'a [u8], range: &Range<u64>) -> Option<&'a [u8]> {
    let rest = bytes.get(usize::try_from(range.start.checked_sub(offset)?).ok()?..)?;
    Some(
        &rest[..rest.len().min(
            range
                .end
                .saturating_sub(range.start)
                .try_into()
                .unwrap_or(usize::MAX),
        )],
    )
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
        self.starting(range.clone())
            .find(|bytes| bytes.len() as u64 == size)
            .ok_or_else(|| self.miss(range))
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let found = self
            .starting(range.clone())
            .find_map(|bytes| Some(&bytes[..memchr::memchr(delimiter, bytes)?]));
        found.ok_or_else(|| self.miss(range.start..range.start))
    }
}
