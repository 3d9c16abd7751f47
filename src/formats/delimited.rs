//! CSV and its relatives with semicolons or tabs.

use std::io::Cursor;

use super::cell::Cell;
use super::finds::Finds;
use super::table::{Style, Table, header_score};
use super::{Fault, LineStarts, MAX_COLUMNS, limit_marks};
use crate::model::Context;
use crate::report::Code;

/// A title and a few notes may stand above the header.
const HEADER_WITHIN: usize = 30;

/// Whether text of no stated format starts as a table does. A comment may well list "python, cuda".
pub(super) fn has_header(text: &str) -> bool {
    let rows = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    rows.take(5).any(|row| delimiter(row).1 >= 4)
}

/// The delimiter that gives the best header, with that header's score.
fn delimiter(text: &str) -> (u8, usize) {
    let start = &text[..text.floor_char_boundary(1 << 16)];
    let best_row = |delimiter: u8| {
        let rows = start
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(HEADER_WITHIN)
            .map(|line| {
                let cells = line
                    .split(char::from(delimiter))
                    .map(|cell| cell.trim().trim_matches('"'));
                let is_header = !line.contains(".whl") && cells.clone().nth(1).is_some();
                (
                    if is_header {
                        header_score(cells.clone())
                    } else {
                        0
                    },
                    cells.count(),
                )
            });
        rows.max().unwrap_or_default()
    };
    let candidates = [b'\t', b';', b','].map(|delimiter| (delimiter, best_row(delimiter)));
    candidates
        .into_iter()
        .max_by_key(|(_, best)| *best)
        .map_or((b',', 0), |(delimiter, (score, _))| (delimiter, score))
}

pub(super) fn read(
    text: &str,
    first_line: u32,
    context: &Context,
    finds: &mut Finds<'_>,
) -> Result<(), Fault> {
    let (delimiter, _) = delimiter(text);
    text.lines()
        .try_for_each(|line| limit_marks(line, &[delimiter]).map_err(|_| Fault::TooManyColumns))?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(Cursor::new(text));
    let lines = LineStarts::of(text);
    let mut table = Table::new(Style::Spreadsheet, context.clone());
    let (mut record, mut cells) = (csv::StringRecord::new(), Vec::<Cell>::new());
    let offset = |position: &csv::Position| usize::try_from(position.byte()).unwrap_or(usize::MAX);
    // Reading valid UTF-8 from memory cannot fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        let end = offset(reader.position());
        let raw = text[record.position().map_or(0, offset)..end].trim_start_matches('\n');
        let (start, line) = (
            end - raw.len(),
            first_line + lines.line(end - raw.len()) - 1,
        );
        if record.len() > MAX_COLUMNS {
            return Err(Fault::TooManyColumns);
        }
        // A stray quote swallows the rows below it, so reading starts again after its line.
        if let Some(line_end) = raw.trim_end().find('\n')
            && (raw.matches('"').count() % 2 == 1
                || record.len() != table.width() && (table.width() > 0 || raw.contains(".whl")))
        {
            finds.report.push(
                Code::BadRow,
                &context.origin.at(line),
                "this row opens a quote and does not close it",
            );
            let mut next = csv::Position::new();
            next.set_byte((start + line_end + 1) as u64);
            if reader.seek(next).is_err() {
                break;
            }
            continue;
        }
        cells.resize_with(record.len(), Cell::default);
        for (cell, field) in cells.iter_mut().zip(&record) {
            field.clone_into(&mut cell.text);
        }
        let is_comment = raw.starts_with('#') && (table.width() > 0 || record.len() == 1);
        if !is_comment {
            table.push(&cells, line, finds);
        }
    }
    Ok(())
}
