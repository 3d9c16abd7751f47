//! The statuses in a row: one in a status column, or one in each cell of a matrix.

use itertools::Itertools;

use super::row::{Row, audit, status_of_unbuilt_file};
use super::{TableFormat, files};
use crate::formats::cell::Cell;
use crate::formats::collector::{Collector, StatusCell, WrittenLibrary};
use crate::formats::column::Column;
use crate::formats::reference;
use crate::model::Status;
use crate::report::Code;

/// What the status column makes of the files that its row names.
#[derive(PartialEq, Eq)]
pub(super) enum Files {
    AreBuilt,
    AreLeftOut,
}

pub(super) fn read_status_column(row: &Row<'_>, collector: &mut Collector<'_>) -> Files {
    let Some(cell) = row.status.filter(|it| !it.is_blank() && !it.has_wheel()) else {
        return Files::AreBuilt;
    };
    match cell.status() {
        None => read_unknown_status(cell.trimmed(), row, collector),
        Some(Status::Built) if row.has_wheel => Files::AreBuilt,
        Some(Status::Built) if files::report_other_link(row, collector) => Files::AreLeftOut,
        Some(status) => {
            add_row(status, cell, row, collector);
            Files::AreLeftOut
        }
    }
}

fn read_unknown_status(text: &str, row: &Row<'_>, collector: &mut Collector<'_>) -> Files {
    let (format, origin) = (row.table.format, &row.context.origin);
    // A column named "Built" may hold dates, and JSON's "state" may be about anything.
    let is_date = text.starts_with(|c: char| c.is_ascii_digit());
    if is_date || format == TableFormat::Json || row.is_marked_yanked() {
        return Files::AreBuilt;
    }
    // People put any word of praise in a table that is meant for readers.
    if row.has_wheel && format == TableFormat::Markup {
        let message = format!("`{text}` is not a status, so this row counts as built");
        collector.report.push(Code::InvalidValue, origin, message);
        return Files::AreBuilt;
    }
    if row.has_wheel || row.context.row_label().is_some() {
        let message = format!("`{text}` is not a status; use ok, failed or skipped");
        collector.report.push(Code::BadRow, origin, message);
        return Files::AreLeftOut;
    }
    Files::AreBuilt
}

/// Adds the status of a whole row, once for each file that the row names.
fn add_row(status: Status, cell: &Cell, row: &Row<'_>, collector: &mut Collector<'_>) {
    let mut context = row.context.clone();
    if context.audit.is_none() {
        context.audit = cell.other_link().and_then(audit);
    }
    // A row may give both a file's name and its URL, of which the URL tells more.
    let named = row.file_cells().flat_map(|(_, cell)| cell.references());
    let mut files = named
        .sorted_by_key(|file| !reference::is_url(file))
        .unique_by(|file| reference::decoded_file_name(file))
        .map(Some)
        .collect_vec();
    if files.is_empty() {
        files.push(None);
    }
    for file in files {
        let library = file.and_then(WrittenLibrary::of_file);
        collector.add_status_cell(StatusCell {
            context: context.clone(),
            status,
            library: library.or_else(|| row.written_library()),
            file: file.map(Into::into),
        });
    }
}

pub(super) fn read_matrix_cells(row: &Row<'_>, collector: &mut Collector<'_>) {
    add_unbuilt_files(row, collector);
    let lists_files = row.has_wheel && row.table.columns.contains(&Column::File);
    if row.status.is_some() || lists_files || row.table.format == TableFormat::Json {
        return;
    }
    // In a row that names its library and its file, the other headers are no libraries.
    let has_own_library = row.has_wheel && row.library.is_some();
    for (index, (column, cell)) in row.columns().enumerate() {
        if cell.has_wheel() {
            continue;
        }
        let Some(status) = cell.status() else {
            continue;
        };
        let library = match column {
            Column::Other(header) if !header.is_empty() && !has_own_library => {
                Some(WrittenLibrary::named(header))
            }
            Column::Matrix(_) if index > 0 => row.written_library(),
            _ => continue,
        };
        add_cell(index, status, library, None, row, collector);
    }
}

fn add_unbuilt_files(row: &Row<'_>, collector: &mut Collector<'_>) {
    for (index, cell) in row.file_cells() {
        if let Some(status) = status_of_unbuilt_file(cell) {
            for file in cell.references() {
                let library = WrittenLibrary::of_file(file);
                add_cell(index, status, library, Some(file), row, collector);
            }
        }
    }
}

fn add_cell(
    index: usize,
    status: Status,
    library: Option<WrittenLibrary>,
    file: Option<&str>,
    row: &Row<'_>,
    collector: &mut Collector<'_>,
) {
    let mut context = row.context_of(index);
    context.audit = row.cells[index].other_link().and_then(audit);
    collector.add_status_cell(StatusCell {
        context,
        status,
        library,
        file: file.map(Into::into),
    });
}
