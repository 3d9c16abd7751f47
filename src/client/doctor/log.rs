//! A log as people paste it, cleaned so that rules can search it.
//!
//! Rules search one flat line in which every run of white space is one space. So a log reads the
//! same whether its line breaks were kept, lost, or added by a narrow terminal.

use std::io::{self, Read};
use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Captures, Regex};
use serde::Serialize;

/// A verbose source build writes a few megabytes.
const MAX_MIB: u64 = 16;

/// A failure repeats for every worker and request, so only the last matches of a pattern are read.
const MAX_HITS: usize = 200;

/// The longest quotation, for a log that is all one line.
const MAX_QUOTE: usize = 400;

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
    /// Where each line starts in `text`, and its number in the log.
    lines: Vec<(usize, usize)>,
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

    /// Empty when that group took no part in the match.
    pub(crate) fn group(&self, index: usize) -> &'a str {
        self.groups
            .get(index)
            .and_then(|group| self.flat.get(group.range()))
            .unwrap_or_default()
    }

    /// The text of whichever alternative matched.
    pub(crate) fn value(&self) -> &'a str {
        (1..self.groups.len())
            .map(|index| self.group(index))
            .find(|text| !text.is_empty())
            .unwrap_or_default()
    }
}

impl Log {
    pub(crate) fn read(reader: impl Read) -> Result<Self, LogError> {
        let mut bytes = Vec::new();
        if reader.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)? as u64 > MAX_MIB << 20 {
            return Err(LogError::TooLarge);
        }
        let log = Self::new(&encoding_rs::UTF_8.decode(&bytes).0);
        if log.lines.is_empty() {
            Err(LogError::Empty)
        } else {
            Ok(log)
        }
    }

    fn new(pasted: &str) -> Self {
        // Pasting drops the escape character of a colour code, or spells it out.
        let escapes = pattern!(
            r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x00",
            r"|(?:\^\[|\\x1b|\\033|\\u001b|(?u:[␛←\u{fffd}]))?\[\d\d?(?:;\d+)*m",
        );
        // What Docker, CI, torchrun, Ray, vLLM and a quoted reply put before each line.
        let prefixes = pattern!(
            r"^(?:\s*(?:#\d+ \d+\.\d+ |\d{4}-\d\d-\d\d[T ][\d:.,]+Z?|\[rank\d+\]:|\([\w ]+ pid=\d+[^)]*\)|> ",
            r"|ERROR \d\d-\d\d [\d:]+ \[?[\w./]+:\d+\]))+",
        );
        // A lost line break can leave no space before the words that pip and Python start lines with.
        let starts = pattern!(
            r"\B(?:(?:Collecting|Downloading|Using|Requirement|Successfully|Failed|Running|Traceback|ERROR:) ",
            r"|(?:Import|ModuleNotFound|OS|Runtime)Error: )",
        );
        let is_gap =
            |c: char| c.is_whitespace() || c.is_control() || ('\u{2500}'..='\u{25ff}').contains(&c);
        let uncoloured = escapes.replace_all(pasted.as_bytes(), b"");
        let spaced = starts.replace_all(&uncoloured, b" $0");
        let pasted = String::from_utf8_lossy(&spaced)
            .replace("%2B", "+")
            .replace("%2b", "+");
        let (mut text, mut lines) = (String::with_capacity(pasted.len()), Vec::new());
        for (index, line) in pasted.lines().enumerate() {
            let start = text.len();
            let line = &line[prefixes
                .find(line.as_bytes())
                .map_or(0, |prefix| prefix.end())..];
            text.extend(
                line.split(is_gap)
                    .filter(|word| !word.is_empty())
                    .flat_map(|word| [word, " "]),
            );
            if text.len() > start {
                lines.push((start, index + 1));
            }
        }
        Self {
            flat: text.replace('\\', "/"),
            text,
            lines,
        }
    }

    /// Every match, in order.
    pub(super) fn all<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = Hit<'a>> {
        pattern
            .captures_iter(self.flat.as_bytes())
            .map(|groups| Hit {
                flat: &self.flat,
                groups,
            })
    }

    /// The last matches, in order.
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

    /// The last matches that lie in `span`, in order.
    pub(super) fn within<'a>(
        &'a self,
        span: Range<usize>,
        pattern: &'a Regex,
    ) -> impl DoubleEndedIterator<Item = Hit<'a>> {
        let bytes = &self.flat.as_bytes()[..span.end.min(self.flat.len())];
        let first = pattern.find_at(bytes, span.start.min(bytes.len()));
        let matches =
            std::iter::successors(first, |last| pattern.find_at(bytes, last.end())).tail(MAX_HITS);
        matches.filter_map(|found| {
            Some(Hit {
                flat: &self.flat,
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

    pub(super) fn rest(&self, at: usize) -> &str {
        self.flat.get(at..).unwrap_or_default()
    }

    fn line_index(&self, at: usize) -> usize {
        self.lines
            .partition_point(|&(start, _)| start <= at)
            .saturating_sub(1)
    }

    /// How many bytes of its line come before `at`.
    pub(super) fn column(&self, at: usize) -> usize {
        at - self.lines[self.line_index(at)].0
    }

    /// The lines that hold `span`; of a very long one, the part around it.
    pub(super) fn quote(&self, span: &Range<usize>) -> Vec<Quote> {
        let quote = |index: usize| {
            let (start, line) = self.lines[index];
            let end = self
                .lines
                .get(index + 1)
                .map_or(self.text.len(), |next| next.0);
            let from = if end - start <= MAX_QUOTE {
                start
            } else {
                span.start.clamp(start, end)
            };
            let (from, to) = (
                self.text.floor_char_boundary(from),
                self.text.floor_char_boundary(from + MAX_QUOTE),
            );
            let cut = |is_cut| if is_cut { "…" } else { "" };
            Quote {
                line: Some(line),
                text: [
                    cut(from > start),
                    self.text[from..to.min(end)].trim_end(),
                    cut(to < end),
                ]
                .concat(),
            }
        };
        (self.line_index(span.start)..=self.line_index(span.end - 1))
            .take(4)
            .map(quote)
            .collect()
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
