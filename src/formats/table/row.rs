//! What the cells of one row say together.

use super::Table;
use crate::formats::cell::Cell;
use crate::formats::column::{Column, doubt};
use crate::formats::finds::Finds;
use crate::formats::reference;
use crate::formats::table::Style;
use crate::label::Label;
use crate::model::{Context, FileFacts};
use crate::report::Code;

/// What a row says of every file in it.
#[derive(Default)]
pub(super) struct Row<'c> {
    pub label: Label,
    pub tag: Option<&'c str>,
    pub library: Option<&'c str>,
    pub version: Option<&'c str>,
    pub status: Option<&'c Cell>,
    pub log: Option<&'c str>,
    pub declared: Option<Box<FileFacts>>,
}

impl Table {
    pub(super) fn describe<'c>(
        &'c self,
        cells: &'c [Cell],
        leading_blanks: usize,
        context: &Context,
        finds: &mut Finds<'_>,
    ) -> Row<'c> {
        let (mut row, mut notes, mut doubts) = (Row::default(), Label::default(), Label::default());
        for (index, cell) in cells.iter().enumerate() {
            let text = if index < leading_blanks {
                self.above.get(index).map_or("", String::as_str)
            } else {
                cell.trimmed()
            };
            let column = self.column(index);
            if let (0, Column::Build(corner)) = (index, column) {
                row.label = row.label.and(corner);
            }
            match column {
                Column::Status => row.status = Some(cell),
                Column::Log => {
                    row.log = cell.other_links.first().map(String::as_str).or(Some(text))
                }
                _ if text.is_empty() || cell.has_wheel() => {}
                Column::Declares(field) => {
                    if let Err(reason) = field.read(text, row.declared.get_or_insert_default()) {
                        finds
                            .report
                            .push(Code::InvalidValue, &context.origin, reason);
                    }
                }
                Column::Library => row.library = Some(text),
                Column::Version => row.version = Some(text),
                Column::File => {}
                Column::Build(_) if index > 0 => {}
                Column::Build(_) | Column::Other(_) if reference::is_url(text) => {}
                Column::Build(_) | Column::Other(_) => {
                    let is_word = !text.contains(' ');
                    let heads_row = index == 0 && self.style != Style::Data;
                    let label = if is_word || heads_row {
                        Label::of_heading(text)
                    } else {
                        Label::of_note(text)
                    };
                    if heads_row && label.is_empty() {
                        row.library = Some(text);
                    } else if heads_row && is_word && label.names_a_build() {
                        row.tag = row.tag.or(Some(text));
                        row.label = row.label.and(&Label::of_tag(text));
                    } else if heads_row || !is_word || label.names_a_build() {
                        notes = notes.and(&label);
                    }
                }
                _ => {
                    row.tag = if *column == Column::Tag {
                        Some(text)
                    } else {
                        row.tag
                    };
                    let said = column
                        .label(text, self.style == Style::Spreadsheet)
                        .unwrap_or_default();
                    doubts = doubts.and(&doubt(column, &said));
                    row.label = row.label.and(&said);
                }
            }
        }
        let in_names = [row.library, row.version]
            .into_iter()
            .flatten()
            .filter(|text| text.contains([' ', '+']));
        row.label = row
            .label
            .within(&in_names.fold(notes, |notes, text| notes.and(&Label::of_note(text))))
            .within(&doubts);
        row
    }
}

impl Row<'_> {
    /// The library and version that the row is about: those of a file in it, or else as written.
    pub(super) fn library_of(&self, cells: &[Cell]) -> Option<String> {
        let of_file = cells.iter().find_map(|cell| {
            let found = cell
                .wheels
                .first()
                .map(|anchor| &*anchor.href)
                .or_else(|| Some(&cell.text[reference::find(&cell.text).next()?]))?;
            let mut parts = reference::without_suffix(found)
                .rsplit('/')
                .next()?
                .split('-');
            Some(format!(
                "{} {}",
                parts.next()?,
                parts.next()?.split(['+', '%']).next()?
            ))
        });
        of_file.or_else(|| {
            Some(
                format!("{} {}", self.library?, self.version.unwrap_or_default())
                    .trim_end()
                    .to_owned(),
            )
        })
    }
}
