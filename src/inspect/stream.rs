//! One forward pass over a member, since deflate cannot seek.

use std::io::{self, Read};
use std::ops::Range;

use super::excerpt::{Excerpt, at_most_usize};

/// A buffer for reading `size` bytes: no larger than they are, and small enough to stay in the CPU's cache.
pub(super) fn buffer_size(size: u64) -> usize {
    size.clamp(1, 1 << 18) as usize
}

/// A reader that can look ahead, and that keeps chosen ranges as they go by.
pub(crate) struct Stream<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The part of the buffer that was read and not yet skipped.
    ahead: Range<usize>,
    position: u64,
    excerpt: Excerpt,
}

impl<R: Read> Stream<R> {
    pub(super) fn new(reader: R, excerpt: Excerpt) -> Self {
        Self {
            reader,
            buffer: vec![0; buffer_size(excerpt.size())],
            ahead: 0..0,
            position: 0,
            excerpt,
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn size(&self) -> u64 {
        self.excerpt.size()
    }

    pub(super) fn left(&self) -> u64 {
        self.excerpt.size().saturating_sub(self.position)
    }

    /// Chooses what to keep, before anything is skipped.
    pub(super) fn keep(&mut self, ranges: Vec<Range<u64>>) {
        self.excerpt.expect(ranges);
        self.excerpt
            .offer(self.position, &self.buffer[self.ahead.clone()]);
    }

    /// The bytes ahead: at least `wanted` of them, unless the member ends first.
    pub(super) fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        // At the end one more byte is asked for, so that the reader gets to check its CRC.
        let wanted = wanted.min(at_most_usize(self.left().max(1)));
        if self.ahead.len() < wanted {
            self.buffer.copy_within(self.ahead.clone(), 0);
            self.ahead = 0..self.ahead.len();
            self.buffer.resize(self.buffer.len().max(wanted), 0);
        }
        while self.ahead.len() < wanted {
            let free = &mut self.buffer[self.ahead.end..];
            let read = self.reader.read(free)?;
            if read == 0 {
                break;
            }
            self.excerpt
                .offer(self.position + self.ahead.len() as u64, &free[..read]);
            self.ahead.end += read;
        }
        Ok(&self.buffer[self.ahead.clone()])
    }

    /// Moves on by `count` bytes, or to the end.
    pub(super) fn skip(&mut self, mut count: u64) -> io::Result<()> {
        while count > 0 && !self.peek(1)?.is_empty() {
            let step = self.ahead.len().min(at_most_usize(count));
            self.ahead.start += step;
            self.position += step as u64;
            count -= step as u64;
        }
        Ok(())
    }

    pub(super) fn into_excerpt(self) -> Excerpt {
        self.excerpt
    }
}
