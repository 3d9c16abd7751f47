//! A log as people paste it, cleaned so that rules can search it.
//!
//! Rules search one flat line in which every run of white space is one space. So a log reads the
//! same whether its line breaks were kept, lost, or added by a narrow terminal.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Captures, Regex};
use serde::Serialize;

use crate::signs::SIGNS;

/// A verbose source build writes a few megabytes.
const MAX_MIB: u64 = 16;

/// The longest quotation, for a log that is all one line.
const MAX_QUOTE: usize = 400;
const MAX_QUOTED_LINES: usize = 4;

/// A regular expression with ASCII classes, compiled on first use.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
            regex::bytes::Regex::new(&["(?-u)", $($part),+].concat()).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LogError {
    #[error(
        "the log is larger than {MAX_MIB} MiB; give its end, as in `tail -n 2000 LOG | wheelgrid doctor -`"
    )]
    TooLarge,
    #[error("the log is empty; errors go to stderr, so capture them with 2>&1")]
    Empty,
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

pub(crate) struct Log {
    /// The cleaned lines, joined by spaces.
    text: String,
    /// The same, byte for byte, with `/` for every `\`.
    flat: String,
    /// The lines that are not blank.
    lines: Vec<Line>,
}

struct Line {
    /// Where it starts in the log's `text`.
    start: usize,
    /// Its number as it was pasted, from 1.
    number: usize,
}

/// What shows a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Quote {
    /// None for what was read from an installed file.
    pub line: Option<usize>,
    pub text: String,
}

/// One match of a pattern.
pub(super) struct Hit<'a> {
    flat: &'a str,
    pattern: &'a Regex,
    groups: Captures<'a>,
}

impl<'a> Hit<'a> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.groups.get_match().range()
    }

    pub(crate) fn start(&self) -> usize {
        self.span().start
    }

    pub(crate) fn end(&self) -> usize {
        self.span().end
    }

    /// All that the pattern matched.
    pub(crate) fn text(&self) -> &'a str {
        self.flat.get(self.span()).unwrap_or_default()
    }

    /// What the group `name` matched. It is empty if the group took no part in the match.
    ///
    /// A pattern cannot use a name twice, so further alternatives call theirs `name_2` and `name_3`.
    pub(crate) fn group(&self, name: &str) -> &'a str {
        for (index, own_name) in self.pattern.capture_names().enumerate() {
            let unnumbered = own_name.map(|own| own.trim_end_matches(['_', '2', '3']));
            if unnumbered == Some(name) && !self.group_at(index).is_empty() {
                return self.group_at(index);
            }
        }
        ""
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.group(name).is_empty()
    }

    /// The first group that matched any text. For a pattern whose alternatives each capture the
    /// same thing, that is the thing, and its groups need no names.
    pub(crate) fn value(&self) -> &'a str {
        let mut groups = (1..self.groups.len()).map(|index| self.group_at(index));
        groups.find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// What all its groups matched, joined.
    pub(crate) fn joined_groups(&self) -> String {
        (1..self.groups.len())
            .map(|index| self.group_at(index))
            .collect()
    }

    fn group_at(&self, index: usize) -> &'a str {
        let range = self.groups.get(index).map(|group| group.range());
        self.flat.get(range.unwrap_or_default()).unwrap_or_default()
    }
}

/// `pasted` after each of the rewrites that clean a log.
fn rewritten(pasted: &str) -> String {
    let mut bytes = pasted.as_bytes().to_vec();
    for rewrite in &SIGNS.cleaning.rewrites {
        let regex = rewrite.pattern.regex();
        if let Cow::Owned(changed) = regex.replace_all(&bytes, rewrite.with.as_bytes()) {
            bytes = changed;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn without_prefix(line: &str) -> &str {
    match SIGNS.cleaning.line_prefix.regex().find(line.as_bytes()) {
        Some(prefix) => &line[prefix.end()..],
        None => line,
    }
}

impl Log {
    pub(crate) fn read(reader: impl Read) -> Result<Self, LogError> {
        let max_bytes = MAX_MIB << 20;
        let mut bytes = Vec::new();
        reader.take(max_bytes + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > max_bytes {
            return Err(LogError::TooLarge);
        }
        // A byte order mark overrides UTF-8. PowerShell's `>` writes UTF-16 with one.
        let (pasted, ..) = encoding_rs::UTF_8.decode(&bytes);
        let log = Self::new(&pasted);
        if log.lines.is_empty() {
            return Err(LogError::Empty);
        }
        Ok(log)
    }

    fn new(pasted: &str) -> Self {
        let cleaning = &SIGNS.cleaning;
        let cleaned = rewritten(pasted);
        let mut text = String::with_capacity(cleaned.len());
        let mut lines = Vec::new();
        for (line, number) in cleaned.lines().zip(1..) {
            let start = text.len();
            for word in without_prefix(line).split(|c| cleaning.is_blank(c)) {
                if !word.is_empty() {
                    text.push_str(word);
                    text.push(' ');
                }
            }
            if text.len() > start {
                lines.push(Line { start, number });
            }
        }
        let flat = text.replace('\\', "/");
        Self { text, flat, lines }
    }

    /// Every match, in order.
    pub(super) fn all<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = Hit<'a>> {
        pattern
            .captures_iter(self.flat.as_bytes())
            .map(|groups| Hit {
                flat: &self.flat,
                pattern,
                groups,
            })
    }

    /// The last `max_hits` matches, in order.
    pub(super) fn find<'a>(
        &'a self,
        pattern: &'a Regex,
    ) -> impl DoubleEndedIterator<Item = Hit<'a>> {
        self.within(0..self.flat.len(), pattern)
    }

    pub(super) fn last<'a>(&'a self, pattern: &'a Regex) -> Option<Hit<'a>> {
        self.find(pattern).next_back()
    }

    pub(super) fn has(&self, pattern: &Regex) -> bool {
        pattern.is_match(self.flat.as_bytes())
    }

    /// The last `max_hits` matches that lie in `span`, in order.
    pub(super) fn within<'a>(
        &'a self,
        span: Range<usize>,
        pattern: &'a Regex,
    ) -> impl DoubleEndedIterator<Item = Hit<'a>> {
        let bytes = &self.flat.as_bytes()[..span.end.min(self.flat.len())];
        // Finding a match is much faster than finding its groups, so only those that are kept get them.
        let first = pattern.find_at(bytes, span.start.min(bytes.len()));
        let matches = std::iter::successors(first, |last| pattern.find_at(bytes, last.end()))
            .tail(SIGNS.max_hits);
        matches.filter_map(|found| {
            Some(Hit {
                flat: &self.flat,
                pattern,
                groups: pattern.captures_at(bytes, found.start())?,
            })
        })
    }

    /// The nearest match in the `reach` bytes before `at`.
    pub(super) fn before<'a>(
        &'a self,
        at: usize,
        reach: usize,
        pattern: &'a Regex,
    ) -> Option<Hit<'a>> {
        self.within(at.saturating_sub(reach)..at, pattern)
            .next_back()
    }

    /// The nearest match in the `reach` bytes after `at`.
    pub(super) fn after<'a>(
        &'a self,
        at: usize,
        reach: usize,
        pattern: &'a Regex,
    ) -> Option<Hit<'a>> {
        self.within(at..at.saturating_add(reach), pattern).next()
    }

    /// The `reach` bytes before `end`, with a line break for the space that ends each line.
    pub(super) fn lines_before(&self, end: usize, reach: usize) -> String {
        let start = self.flat.floor_char_boundary(end.saturating_sub(reach));
        let mut text = self.flat[start..self.flat.floor_char_boundary(end)].to_owned();
        let later_lines = &self.lines[self.line_index(start) + 1..];
        for line in later_lines.iter().take_while(|line| line.start <= end) {
            let space = line.start - 1 - start;
            text.replace_range(space..=space, "\n");
        }
        text
    }

    fn line_index(&self, at: usize) -> usize {
        self.lines
            .partition_point(|line| line.start <= at)
            .saturating_sub(1)
    }

    /// How many bytes of its line come before `at`.
    pub(super) fn column(&self, at: usize) -> usize {
        at - self.lines[self.line_index(at)].start
    }

    /// The first few of the lines that hold `span`.
    pub(super) fn quote(&self, span: &Range<usize>) -> Vec<Quote> {
        let indexes = self.line_index(span.start)..=self.line_index(span.end - 1);
        let quotes = indexes.map(|index| self.quote_line(index, span.start));
        quotes.take(MAX_QUOTED_LINES).collect()
    }

    /// A line that is too long to quote is cut down to the part that starts at `wanted`.
    fn quote_line(&self, index: usize, wanted: usize) -> Quote {
        let Line { start, number } = self.lines[index];
        let next_line = self.lines.get(index + 1);
        let end = next_line.map_or(self.text.len(), |next| next.start);
        let from = if end - start > MAX_QUOTE {
            self.text.floor_char_boundary(wanted.clamp(start, end))
        } else {
            start
        };
        let to = self.text.floor_char_boundary(from + MAX_QUOTE).min(end);
        let mut text = self.text[from..to].trim_end().to_owned();
        if from > start {
            text.insert(0, '…');
        }
        if to < end {
            text.push('…');
        }
        let line = Some(number);
        Quote { line, text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_prefixes_and_boxes_are_dropped() {
        let log = Log::new(
            "#9 1.25 \x1b[1;31mERROR\x1b[0m: a\r\n\n[rank0]:   ╰─▶ ^[[31mb [0m\n2026-01-02T03:04:05.6Z c%2Bd C:\\e",
        );
        assert_eq!(log.flat, "ERROR: a b c+d C:/e ");
        assert_eq!(
            log.quote(&(11..12)),
            [Quote {
                line: Some(4),
                text: "c+d C:\\e".into()
            }]
        );
    }

    #[test]
    fn a_long_line_is_quoted_from_the_match() {
        let log = Log::new(&format!("{} needle {}", "é".repeat(900), "é".repeat(900)));
        let quotes = log.quote(&log.last(pattern!("needle")).unwrap().span());
        assert!(quotes[0].text.starts_with("…needle é") && quotes[0].text.ends_with("é…"));
        assert!(quotes[0].text.len() < MAX_QUOTE + 10);
    }
}
