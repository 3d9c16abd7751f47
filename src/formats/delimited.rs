//! CSV and its relatives with semicolons, tabs or any separator that the file declares.

use std::io::Cursor;

use csv::{Position, StringRecord};

use super::cell::Cell;
use super::collector::Collector;
use super::table::{Table, TableFormat, header_score};
use super::{Fault, LineStarts, MAX_COLUMNS, limit_marks, reference, start_of};
use crate::model::Context;
use crate::report::Code;

/// A title and a few notes may stand above the header.
const HEADER_WITHIN: usize = 30;
/// In text of no stated format, a header is within this many rows, and has this score at least.
const GUESS_WITHIN: usize = 5;
const TWO_KNOWN_COLUMNS: usize = 4;
/// Where two fit equally well, the later one is taken.
const USUAL_DELIMITERS: [u8; 3] = [b'\t', b';', b','];
/// ASCII's unit separator. It stands in for a separator that is not one byte, as `csv` needs.
const STAND_IN: u8 = 0x1f;

/// Whether text of no stated format starts as a table does. A comment may well list "python, cuda".
pub(super) fn has_header(text: &str) -> bool {
    let is_header = |row: &str| {
        USUAL_DELIMITERS
            .iter()
            .any(|delimiter| Fit::of(row, *delimiter).header_score >= TWO_KNOWN_COLUMNS)
    };
    let rows = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    declared_separator(text).is_some() || rows.take(GUESS_WITHIN).any(is_header)
}

/// How well a delimiter splits a text. Fields compare in order, and the greater wins.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    header_score: usize,
    columns: usize,
}

impl Fit {
    /// That of the best row near the start of `text`.
    fn of(text: &str, delimiter: u8) -> Self {
        let rows = start_of(text).lines().filter(|it| !it.trim().is_empty());
        let fits = rows.take(HEADER_WITHIN).map(|row| {
            let cells = row
                .split(char::from(delimiter))
                .map(|cell| cell.trim().trim_matches('"'));
            let columns = cells.clone().count();
            let may_be_header = columns > 1 && !reference::has_extension(row);
            Self {
                header_score: if may_be_header {
                    header_score(cells)
                } else {
                    0
                },
                columns,
            }
        });
        fits.max().unwrap_or_default()
    }
}

fn guess_delimiter(text: &str) -> u8 {
    let usual = USUAL_DELIMITERS
        .into_iter()
        .max_by_key(|delimiter| Fit::of(text, *delimiter))
        .unwrap_or(b',');
    // Notes hold bars more often than they separate cells, so bars must give a better header.
    if Fit::of(text, b'|').header_score > Fit::of(text, usual).header_score {
        b'|'
    } else {
        usual
    }
}

/// Reads a first line such as `sep=|`, which Excel obeys. Returns the separator and the other lines.
fn declared_separator(text: &str) -> Option<(char, &str)> {
    let (line, rest) = text.split_once('\n')?;
    let (keyword, value) = line
        .trim_start_matches('"')
        .split_at_checked("sep=".len())?;
    if !keyword.eq_ignore_ascii_case("sep=") {
        return None;
    }
    if value.starts_with("\\t") {
        return Some(('\t', rest));
    }
    let mut value = value.chars();
    let separator = value.next()?;
    // A spreadsheet that saved the line again has quoted it, or padded it with empty cells.
    let is_alone = value.all(|c| c == separator || "\", ;\t".contains(c));
    is_alone.then_some((separator, rest))
}

/// Reads `text`, which starts at the line of `context`.
pub(super) fn read(
    text: &str,
    context: &Context,
    collector: &mut Collector<'_>,
) -> Result<(), Fault> {
    let Some((separator, rows)) = declared_separator(text) else {
        return read_rows(text, guess_delimiter(text), context, collector);
    };
    let context = context.at_line(context.origin.line.unwrap_or(1) + 1);
    match u8::try_from(separator) {
        Ok(byte) if byte.is_ascii() => read_rows(rows, byte, &context, collector),
        _ => {
            let rows = rows.replace(separator, &char::from(STAND_IN).to_string());
            read_rows(&rows, STAND_IN, &context, collector)
        }
    }
}

fn read_rows(
    text: &str,
    delimiter: u8,
    context: &Context,
    collector: &mut Collector<'_>,
) -> Result<(), Fault> {
    for line in text.lines() {
        limit_marks(line, &[delimiter]).map_err(|_| Fault::TooManyColumns)?;
    }
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(Cursor::new(text));
    let lines = LineStarts::of(text, context.origin.line.unwrap_or(1));
    let mut table = Table::new(TableFormat::Csv, context.clone());
    let mut record = StringRecord::new();
    let mut cells = Vec::new();
    // Reading valid UTF-8 from memory cannot fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        if record.len() > MAX_COLUMNS {
            return Err(Fault::TooManyColumns);
        }
        let end = offset(reader.position());
        let raw = text[record.position().map_or(0, offset)..end].trim_start_matches('\n');
        let start = end - raw.len();
        let line = lines.line(start);
        if let Some(line_end) = raw.trim_end().find('\n')
            && has_stray_quote(raw, &record, &table)
        {
            let message = "this row opens a quote and does not close it";
            let origin = context.origin.at(line);
            collector.report.push(Code::BadRow, &origin, message);
            // The quote has swallowed the rows below it, so reading starts again after its line.
            let mut next_line = Position::new();
            next_line.set_byte((start + line_end + 1) as u64);
            if reader.seek(next_line).is_err() {
                break;
            }
            continue;
        }
        // A header may start with "#" too, as the name of a column of row numbers.
        let is_comment = raw.starts_with('#') && (table.width() > 0 || record.len() == 1);
        if !is_comment {
            fill(&mut cells, &record, delimiter);
            table.push(&cells, line, collector);
        }
    }
    Ok(())
}

fn offset(position: &Position) -> usize {
    usize::try_from(position.byte()).unwrap_or(usize::MAX)
}

/// Whether a record spans lines by mistake, and not because a cell holds a line break.
fn has_stray_quote(raw: &str, record: &StringRecord, table: &Table) -> bool {
    let has_odd_quotes = raw.matches('"').count() % 2 == 1;
    let has_wrong_width = match table.width() {
        // Above the header no width is known, but no title holds a wheel.
        0 => reference::has_extension(raw),
        width => record.len() != width,
    };
    has_odd_quotes || has_wrong_width
}

/// Copies the fields into `cells`, whose memory is used again for each row.
///
/// A word processor curls the quotes around a field such as `“12.6, 12.8”`, and `csv` then splits it.
/// Such a field is put together again here.
fn fill(cells: &mut Vec<Cell>, record: &StringRecord, delimiter: u8) {
    cells.resize_with(record.len(), Cell::default);
    let mut filled = 0;
    let mut open_quote = None;
    for field in record {
        field.clone_into(&mut cells[filled].text);
        filled += 1;
        let field = field.trim();
        if field.starts_with(['“', '„']) {
            open_quote = Some(filled - 1);
        }
        if field.contains('”') || field.ends_with('“') {
            let Some(first) = open_quote.take() else {
                continue;
            };
            let pieces: Vec<_> = cells[first..filled].iter().map(|it| &*it.text).collect();
            cells[first].text = pieces.join(&char::from(delimiter).to_string());
            filled = first + 1;
        }
    }
    cells.truncate(filled);
}
