//! From a catalog's text to listings.
//!
//! The reader of each format hands every table to one interpreter, and puts the wheels and statuses
//! that it finds into a collector. `join` then makes one listing of all that is said about each file.

mod cell;
mod collector;
mod column;
mod comments;
mod delimited;
mod fences;
mod field;
mod grid;
mod headings;
mod html;
mod join;
mod json;
pub(crate) mod kernel;
pub(crate) mod kernel_variant;
mod lines;
mod markdown;
mod outline;
mod reference;
mod repair;
mod simple;
mod status;
mod table;

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Deref;

use regex::Regex;
pub(crate) use simple::{SIMPLE_JSON, SimpleLink};

use self::collector::{Collector, MentionKind};
use crate::model::{Catalog, Link, SourceId, UrlTemplate};
use crate::report::{Origin, Report};

pub(crate) const MAX_BYTES: usize = 256 << 20;
const MAX_ROWS: usize = 2_000_000;
const MAX_COLUMNS: usize = 4096;
/// The parsers of JSON and Markdown keep a node for each mark, of about 70 bytes.
const MAX_MARKS: usize = 8_000_000;
/// The limit of `serde_json`, which the other readers share.
const MAX_NESTING: usize = 128;

/// A catalog, apart from its bytes.
pub(crate) struct Document<'a> {
    pub source: SourceId,
    pub origin: Origin,
    /// Its file name, which may tell its format and carry a label.
    pub name: &'a str,
    /// Its own URL, against which relative links are resolved.
    pub base: Option<&'a Link>,
    pub wheel_url: Option<&'a UrlTemplate>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}: {1}")]
pub(crate) struct Error(pub Origin, pub Fault);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("it is larger than the limit of {} MiB; split it into several sources", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it has more than the limit of {MAX_ROWS} rows; split it into several sources")]
    TooManyRows,
    #[error("a row has more than the limit of {MAX_COLUMNS} columns")]
    TooManyColumns,
    #[error(
        "it has more than the limit of {MAX_MARKS} values or marks; split it into several sources"
    )]
    TooManyMarks,
    #[error("it nests deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("it is not text; save it as UTF-8 (from a spreadsheet, as CSV)")]
    NotText,
    #[error("line {0} is not UTF-8; save it as UTF-8 (from a spreadsheet, as CSV UTF-8)")]
    NotUtf8(usize),
    #[error("it is not valid JSON: {0}")]
    Json(serde_json::Error),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Delimited,
    Html,
    Json,
    Markdown,
    Text,
}

/// Reads a catalog of any format. A wheel whose URL cannot be formed is listed without one.
pub(crate) fn read(
    bytes: &[u8],
    document: &Document<'_>,
    report: &mut Report,
) -> Result<Catalog, Error> {
    let fail = |fault| Error(document.origin.clone(), fault);
    let text = decode(bytes).map_err(fail)?;
    let mut collector = Collector::new(document, report);
    collect(&text, &mut collector).map_err(fail)?;
    let mut catalog = join::join(collector, &text);
    hide_secrets(&mut catalog);
    Ok(catalog)
}

/// Tags and the reasons for yanking are free text that pages show, and may quote an address.
fn hide_secrets(catalog: &mut Catalog) {
    for wheel in &mut catalog.wheels {
        hide_in(&mut wheel.context.tag);
        hide_in(&mut wheel.file.yanked);
    }
    for gap in &mut catalog.gaps {
        hide_in(&mut gap.context.tag);
    }
}

fn hide_in<Text: Deref<Target = str> + From<String>>(text: &mut Option<Text>) {
    if let Some(text) = text
        && let Cow::Owned(hidden) = Link::hide_secrets(text)
    {
        *text = hidden.into();
    }
}

fn collect(text: &str, collector: &mut Collector<'_>) -> Result<(), Fault> {
    let format = Format::of(collector.document.name, text);
    let start = collector.root_context(1);
    match format {
        Format::Delimited => delimited::read(text, &start, collector)?,
        Format::Html => html::read(text, collector)?,
        Format::Json => json::read(text, collector)?,
        Format::Markdown => markdown::read(text, collector)?,
        Format::Text => lines::read(text, &start, MentionKind::Listed, collector),
    }
    comments::read_all(format, collector)?;
    collector.check_limit()
}

/// The text, with `\n` at the end of each line. It is UTF-8, unless a BOM says that it is UTF-16.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    if bytes.len() > MAX_BYTES {
        return Err(Fault::TooLarge);
    }
    let (mut text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if text.trim_end_matches('\0').contains('\0') {
        return Err(Fault::NotText);
    }
    if has_errors && encoding == encoding_rs::UTF_8 {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let line = with_unix_line_ends(valid).matches('\n').count() + 1;
        return Err(Fault::NotUtf8(line));
    }
    if has_errors {
        return Err(Fault::NotText);
    }
    if text.contains('\r') {
        text = with_unix_line_ends(&text).into();
    }
    let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    // A link names its wheel twice.
    let wheels = reference::extensions(&text).count() / 2;
    if lines.max(wheels) > MAX_ROWS {
        return Err(Fault::TooManyRows);
    }
    Ok(text)
}

fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Refuses text before a parser fills the memory with what `marks` would make of it.
fn limit_marks(text: &str, marks: &[u8]) -> Result<(), Fault> {
    let found = text.bytes().filter(|byte| marks.contains(byte));
    if text.len() > MAX_MARKS && found.count() > MAX_MARKS {
        return Err(Fault::TooManyMarks);
    }
    Ok(())
}

/// As much of `text` as a guess about its format looks at.
fn start_of(text: &str) -> &str {
    const MAX_LOOKED_AT: usize = 64 << 10;
    &text[..text.floor_char_boundary(MAX_LOOKED_AT)]
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern in the source")
}

impl Format {
    /// By its extension, and for `.txt` and unknown ones by how it starts.
    fn of(name: &str, text: &str) -> Self {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let start = start_of(text.trim_start());
        match &*extension.to_ascii_lowercase() {
            "csv" | "tsv" => Self::Delimited,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "json" | "jsonl" | "ndjson" => Self::Json,
            // A simple index may answer with JSON at the URL of its `index.html`.
            _ if looks_like_json(start) => Self::Json,
            "html" | "htm" => Self::Html,
            _ if looks_like_markdown(start) => Self::Markdown,
            _ if looks_like_html(start) => Self::Html,
            _ if delimited::has_header(start) => Self::Delimited,
            _ => Self::Text,
        }
    }
}

fn looks_like_json(start: &str) -> bool {
    match start.strip_prefix('[') {
        // A Markdown link starts with a bracket too.
        Some(items) => items.trim_start().starts_with(['{', '"', '[']),
        None => start.starts_with('{'),
    }
}

/// Whether it has a table's rule, a code fence or a link.
fn looks_like_markdown(start: &str) -> bool {
    ["|--", "| --", "|:-", "| :-", "```", "](http"]
        .iter()
        .any(|sign| start.contains(sign))
}

fn looks_like_html(start: &str) -> bool {
    start.starts_with('<') && start.contains("</") || start.contains("<a href")
}

/// Turns byte offsets into line numbers.
struct LineStarts {
    first_line: u32,
    line_breaks: Vec<usize>,
}

impl LineStarts {
    /// `text` starts on `first_line` of its document.
    fn of(text: &str, first_line: u32) -> Self {
        Self {
            first_line,
            line_breaks: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        }
    }

    fn line(&self, offset: usize) -> u32 {
        let breaks_before = self.line_breaks.partition_point(|at| *at < offset);
        let breaks_before = u32::try_from(breaks_before).unwrap_or(u32::MAX);
        self.first_line.saturating_add(breaks_before)
    }
}
