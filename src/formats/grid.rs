//! Lays the cells of a Markdown or HTML table out in rows, repeating those that span several.

use super::cell::Cell;
use super::collector::Collector;
use super::table::{Table, TableFormat};
use super::{Fault, MAX_COLUMNS};
use crate::model::{Context, Status};

/// A longer cell is not repeated, so that spans cannot multiply the size of a document.
const MAX_REPEATED_TEXT: usize = 100;
const MAX_SPANNED_COLUMNS: usize = 64;

/// A table that is still open.
pub(super) struct Grid {
    table: Table,
    row: Vec<Cell>,
    row_line: u32,
    open_cell: Option<Span>,
    /// For each column, the cell that reaches down into it from above.
    from_above: Vec<SpanningCell>,
}

struct Span {
    columns: usize,
    rows: usize,
}

#[derive(Clone, Default)]
struct SpanningCell {
    cell: Cell,
    rows_left: usize,
}

impl Grid {
    pub(super) fn new(context: Context) -> Self {
        Self {
            table: Table::new(TableFormat::Markup, context),
            row: Vec::new(),
            row_line: 1,
            open_cell: None,
            from_above: Vec::new(),
        }
    }

    pub(super) fn has_open_cell(&self) -> bool {
        self.open_cell.is_some()
    }

    pub(super) fn open_cell(&mut self, columns: usize, rows: usize, line: u32) {
        if self.row.is_empty() {
            self.row_line = line;
        }
        self.take_cells_from_above();
        self.open_cell = Some(Span {
            columns: columns.clamp(1, MAX_SPANNED_COLUMNS),
            rows: rows.max(1),
        });
    }

    /// Ends the open cell, whose content is `cell`.
    pub(super) fn end_cell(&mut self, mut cell: Cell) -> Result<(), Fault> {
        let Some(span) = self.open_cell.take() else {
            return Ok(());
        };
        if let (Some(Status::Failed), [only_link]) = (cell.status(), &mut cell.wheels[..]) {
            only_link.cross_out();
        }
        let (start, end) = (self.row.len(), self.row.len() + span.columns);
        let mut repeated = Cell::default();
        if (span.columns > 1 || span.rows > 1) && may_repeat(&cell) {
            repeated = cell.clone();
            if self.from_above.len() < end {
                self.from_above.resize_with(end, SpanningCell::default);
            }
            self.from_above[start..end].fill(SpanningCell {
                cell: cell.clone(),
                rows_left: span.rows - 1,
            });
        }
        self.row.push(cell);
        self.row.resize(end, repeated);
        if self.row.len() > MAX_COLUMNS {
            return Err(Fault::TooManyColumns);
        }
        Ok(())
    }

    pub(super) fn end_row(&mut self, collector: &mut Collector<'_>) {
        if !self.row.is_empty() {
            self.take_cells_from_above();
            self.table.push(&self.row, self.row_line, collector);
            self.row.clear();
        }
    }

    /// Fills the next columns with the cells that span down into them.
    fn take_cells_from_above(&mut self) {
        while let Some(above) = self.from_above.get_mut(self.row.len())
            && above.rows_left > 0
        {
            above.rows_left -= 1;
            self.row.push(above.cell.clone());
        }
    }
}

fn may_repeat(cell: &Cell) -> bool {
    cell.text.len() <= MAX_REPEATED_TEXT && cell.other_links.len() <= 1 && !cell.has_wheel()
}
