//! The one interpreter of tables, whether they came as CSV, Markdown, HTML or JSON.
//!
//! A table lists files, one or more in a row, or is a matrix of statuses. Either way a cell's
//! meaning is what its row, its column and the corner say together.

mod files;
mod header;
mod row;
mod statuses;

pub(super) use self::header::header_score;
use self::row::Row;
use super::cell::Cell;
use super::collector::Collector;
use super::column::Column;
use crate::label::{Excerpt, Versions};
use crate::model::Context;

/// Where a table comes from, which decides what its blanks and numbers can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableFormat {
    /// Markdown or HTML, in which blank cells at the start of a row repeat those above.
    Markup,
    /// It may have passed through a spreadsheet, which drops the zeros of versions.
    Csv,
    /// One object, with its keys as the header.
    Json,
}

pub(super) struct Table {
    format: TableFormat,
    /// The headings above the table, its title rows, and the last divider row.
    context: Context,
    /// The same without the divider, which the next divider replaces.
    title: Option<Excerpt>,
    columns: Vec<Column>,
    /// How much the row that gave `columns` looked like a header.
    header_score: Option<usize>,
    has_data: bool,
    /// The text that a blank cell at the start of the next row would repeat, for each column.
    above: Vec<String>,
}

impl Table {
    pub(super) fn new(format: TableFormat, context: Context) -> Self {
        Self {
            format,
            title: context.heading.clone(),
            context,
            columns: Vec::new(),
            header_score: None,
            has_data: false,
            above: Vec::new(),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Takes the next row of a table whose header may come after a title, or never.
    pub(super) fn push(&mut self, cells: &[Cell], line: u32, collector: &mut Collector<'_>) {
        if cells.iter().all(Cell::is_blank) {
            return;
        }
        if !cells.iter().any(Cell::has_wheel) && self.take_as_heading(cells) {
            return;
        }
        self.read(cells, line, collector);
    }

    /// Reads a row of data, and returns the context that it gives.
    pub(super) fn read(
        &mut self,
        cells: &[Cell],
        line: u32,
        collector: &mut Collector<'_>,
    ) -> Context {
        self.has_data = true;
        let repeated = self.repeat_leading_blanks(cells);
        let row = Row::read(self, cells, repeated, line, collector.report);
        if statuses::read_status_column(&row, collector) == statuses::Files::AreBuilt {
            if row.has_wheel {
                files::list(&row, collector);
            } else {
                files::report_other_link(&row, collector);
            }
            statuses::read_matrix_cells(&row, collector);
        }
        row.context
    }

    /// Brings `above` up to this row, and returns how many of its cells repeat the row before.
    fn repeat_leading_blanks(&mut self, cells: &[Cell]) -> usize {
        if self.format != TableFormat::Markup {
            return 0;
        }
        let mut blanks = cells.iter().take_while(|cell| cell.is_blank()).count();
        // A row for ROCm leaves its CUDA cell blank because it has no CUDA.
        if self.column(blanks).versions() == Some(Versions::Rocm) {
            let is_cuda = |column: &Column| column.versions() == Some(Versions::Cuda);
            if let Some(cuda) = self.columns.iter().position(is_cuda) {
                blanks = blanks.min(cuda);
            }
        }
        self.above.resize(blanks, String::new());
        for cell in &cells[blanks..] {
            let text = if cell.has_wheel() { "" } else { cell.trimmed() };
            self.above.push(text.to_owned());
        }
        blanks
    }

    fn column(&self, index: usize) -> &Column {
        const UNNAMED: &Column = &Column::Other(String::new());
        self.columns.get(index).unwrap_or(UNNAMED)
    }
}
