//! From a catalog's text to listings.
//!
//! A reader finds mentions of wheels and marked cells, and hands every table to one interpreter.
//! `join` then makes one listing of all that a document says about each file.

mod cell;
mod column;
mod delimited;
mod finds;
mod headings;
mod html;
mod join;
mod json;
pub(crate) mod kernel;
mod lines;
mod location;
mod markdown;
mod outline;
mod reference;
mod repair;
mod simple;
mod table;

#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub(crate) use simple::{SIMPLE_JSON, SimpleLink};

use self::finds::Finds;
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
    #[error("it is not valid JSON: {0}")]
    Json(serde_json::Error),
}

#[derive(Clone, Copy)]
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
    let mut finds = Finds::new(document, report);
    match Format::of(document.name, &text) {
        Format::Delimited => delimited::read(&text, 1, &finds.context(1), &mut finds),
        Format::Html => html::read(&text, &mut finds),
        Format::Json => json::read(&text, &mut finds),
        Format::Markdown => markdown::read(&text, &mut finds),
        Format::Text => {
            lines::read(
                &text,
                1,
                finds::Standing::Listed,
                &finds.context(1),
                &mut finds,
            );
            Ok(())
        }
    }
    .and_then(|()| finds.within_limit())
    .map_err(fail)?;
    Ok(join::join(finds, &text))
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    if bytes.len() > MAX_BYTES {
        return Err(Fault::TooLarge);
    }
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.trim_end_matches('\0').contains('\0') {
        return Err(Fault::NotText);
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    // A link names its wheel twice.
    let wheels = memchr::memmem::find_iter(text.as_bytes(), ".whl").count() / 2;
    if memchr::memchr_iter(b'\n', text.as_bytes())
        .count()
        .max(wheels)
        > MAX_ROWS
    {
        return Err(Fault::TooManyRows);
    }
    Ok(text)
}

/// Refuses text before a parser fills the memory with what `marks` would make of it.
fn limit_marks(text: &str, marks: &[u8]) -> Result<(), Fault> {
    let is_past = text.len() > MAX_MARKS
        && text
            .bytes()
            .filter(|byte| marks.contains(byte))
            .nth(MAX_MARKS)
            .is_some();
    if is_past {
        Err(Fault::TooManyMarks)
    } else {
        Ok(())
    }
}

impl Format {
    /// By its extension, and for `.txt` and unknown ones by how it starts.
    fn of(name: &str, text: &str) -> Self {
        let extension = name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase());
        let start = text.trim_start();
        let start = &start[..start.floor_char_boundary(1 << 16)];
        let after_bracket = start.strip_prefix('[').map(str::trim_start);
        match extension.as_deref() {
            Some("csv" | "tsv") => Self::Delimited,
            Some("md" | "markdown" | "mdx") => Self::Markdown,
            _ if start.starts_with('{')
                || after_bracket.is_some_and(|rest| rest.starts_with(['{', '"', '['])) =>
            {
                Self::Json
            }
            Some("json" | "jsonl" | "ndjson") => Self::Json,
            Some("html" | "htm") => Self::Html,
            _ if ["|--", "| --", "|:-", "| :-", "```", "](http"]
                .iter()
                .any(|sign| start.contains(sign)) =>
            {
                Self::Markdown
            }
            _ if start.starts_with('<') && start.contains("</") || start.contains("<a href") => {
                Self::Html
            }
            _ if delimited::has_header(start) => Self::Delimited,
            _ => Self::Text,
        }
    }
}

/// Turns byte offsets into line numbers.
struct LineStarts(Vec<usize>);

impl LineStarts {
    fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    fn line(&self, offset: usize) -> u32 {
        u32::try_from(self.0.partition_point(|end| *end < offset) + 1).unwrap_or(u32::MAX)
    }
}
