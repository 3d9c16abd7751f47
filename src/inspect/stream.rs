//! One forward pass over a member, since deflate cannot seek.

use std::io::{self, Read};
use std::ops::Range;

use super::excerpt::Excerpt;

/// A buffer for reading `size` bytes: no larger than they are, and small enough to stay in the CPU's cache.
pub(crate) fn buffer_size(size: u64) -> usize {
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
    pub(crate) fn new(reader: R, excerpt: Excerpt) -> Self {
        Self {
            reader,
            buffer: vec![0; buffer_size(excerpt.size())],
            ahead: 0..0,
            position: 0,
            excerpt,
        }
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    pub(crate) fn left(&self) -> u64 {
        self.excerpt.size().saturating_sub(self.position)
    }

    /// Chooses what to keep, before anything is skipped.
    pub(crate) fn keep(&mut self, ranges: Vec<Range<u64>>) {
        self.excerpt.expect(ranges);
        self.excerpt
            .offer(self.position, &self.buffer[self.ahead.clone()]);
    }

    /// The bytes ahead: at least `wanted` of them, unless the member ends first.
    pub(crate) fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        let wanted = wanted.min(self.left().max(1).try_into().unwrap_or(usize::MAX));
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
    pub(crate) fn skip(&mut self, mut count: u64) -> io::Result<()> {
        while count > 0 && !self.peek(1)?.is_empty() {
            let step = self.ahead.len().min(count.try_into().unwrap_or(usize::MAX));
            self.ahead.start += step;
            self.position += step as u64;
            count -= step as u64;
        }
        Ok(())
    }

    pub(crate) fn into_excerpt(self) -> Excerpt {
        self.excerpt
    }
}
