//! The structure that Markdown and HTML share: headings, lists, tables and links.
//!
//! Both readers call the same methods here, so a Markdown file may switch to HTML anywhere.

use super::cell::{Anchor, Cell, status_of};
use super::finds::{Finds, Mark, Mention, Standing, at_line, nested};
use super::headings::{Headings, Rank};
use super::table::{Style, Table};
use super::{Fault, MAX_COLUMNS, MAX_NESTING, lines, reference};
use crate::label::Label;
use crate::model::{Context, Status};
use crate::report::Code;

/// A longer paragraph is prose, whatever it ends in.
const MAX_HEADING: usize = 100;

pub(super) struct Outline<'f, 'a> {
    pub finds: &'f mut Finds<'a>,
    pub line: u32,
    /// Inside `~~` or `<del>`.
    pub is_struck: bool,
    headings: Headings,
    /// The open cell, or else the open block of prose.
    block: Cell,
    block_line: u32,
    bold_bytes: usize,
    /// The open link, with where its text starts in the block.
    link: Option<(Anchor, usize)>,
    grid: Option<Grid>,
    lists: usize,
    fault: Option<Fault>,
}

/// An open table.
struct Grid {
    table: Table,
    row: Vec<Cell>,
    row_line: u32,
    /// The columns and rows that the open cell spans.
    cell: Option<(usize, usize)>,
    /// For each column, a cell from above and the number of rows that it still spans.
    spanning: Vec<(Cell, usize)>,
    /// Tables inside its cells, which are read as text.
    inner_tables: usize,
}

impl<'f, 'a> Outline<'f, 'a> {
    pub(super) fn new(finds: &'f mut Finds<'a>) -> Self {
        let headings = Headings::new(finds.context(1));
        let block = Cell::default();
        Self {
            finds,
            line: 1,
            is_struck: false,
            headings,
            block,
            block_line: 1,
            bold_bytes: 0,
            link: None,
            grid: None,
            lists: 0,
            fault: None,
        }
    }

    pub(super) fn finish(mut self) -> Result<(), Fault> {
        while self.grid.is_some() {
            self.close_table();
        }
        self.end_block();
        self.fault.map_or(Ok(()), Err)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.fault.is_some()
    }

    pub(super) fn context(&self) -> Context {
        at_line(self.headings.context(), self.line)
    }

    fn in_cell(&self) -> bool {
        self.grid.as_ref().is_some_and(|grid| grid.cell.is_some())
    }

    pub(super) fn text(&mut self, text: &str, is_bold: bool) {
        if self.block.text.trim_end().is_empty() {
            self.block.text.clear();
            self.block_line = self.line;
        }
        self.block.text.push_str(text);
        if let Some((anchor, _)) = self
            .link
            .as_mut()
            .filter(|_| self.is_struck && !text.is_empty())
        {
            anchor.cross_out();
        }
        self.bold_bytes += if is_bold { text.len() } else { 0 };
    }

    pub(super) fn open_link(&mut self, anchor: Anchor) {
        self.close_link();
        self.text("", false);
        self.link = Some((
            Anchor {
                line: self.line,
                ..anchor
            },
            self.block.text.len(),
        ));
    }

    pub(super) fn close_link(&mut self) {
        let Some((anchor, start)) = self.link.take() else {
            return;
        };
        if reference::is_wheel(&anchor.href) {
            let text = self.block.text.split_off(start.min(self.block.text.len()));
            self.block.text.push(' ');
            self.block.wheels.push(Anchor { text, ..anchor });
        } else if self
            .finds
            .leave_out_sdist(&anchor.href, &at_line(self.headings.context(), anchor.line))
        {
            self.block.text.truncate(start);
        } else {
            if reference::hides_wheel(&anchor.href) {
                let origin = self.finds.document.origin.at(anchor.line);
                self.finds.report.push(
                    Code::InvalidUrl,
                    &origin,
                    "this link's path does not end in its wheel's file name",
                );
            }
            self.block.other_links.push(anchor.href);
        }
    }

    /// A line break: it ends a block of prose, and stays text in a cell.
    pub(super) fn end_block(&mut self) {
        if self.in_cell() {
            self.block.text.push('\n');
            return;
        }
        self.close_link();
        let (block, bold_bytes) = (
            std::mem::take(&mut self.block),
            std::mem::take(&mut self.bold_bytes),
        );
        let text = block.trimmed();
        if block.has_wheel() {
            self.list_wheels(&block);
        } else if self.lists > 0 && !text.is_empty() {
            self.list_mark(&block);
            self.headings.open(Rank::Item(self.lists), text);
        } else if text.len() <= MAX_HEADING && bold_bytes >= text.trim_end_matches(':').len().max(1)
        {
            self.headings.open(Rank::Bold, text);
        } else if text.len() <= MAX_HEADING && text.ends_with(':') {
            self.headings.open(Rank::LeadIn, text);
        } else if !text.is_empty() {
            self.headings.close(Rank::LeadIn);
        }
    }

    fn list_wheels(&mut self, block: &Cell) {
        let beside = Label::of_note(&block.text);
        for anchor in &block.wheels {
            let context = Context {
                row: nested(anchor.label().within(&beside), None),
                ..at_line(self.headings.context(), anchor.line)
            };
            self.finds.mention(Mention {
                declared: anchor.declared.clone(),
                ..Mention::new(&anchor.href, context, Standing::Listed)
            });
        }
        for (line, text) in (self.block_line..)
            .zip(block.text.lines())
            .filter(|(_, text)| text.contains(".whl"))
        {
            let is_listed =
                self.lists > 0 || !text.trim().contains(' ') && block.text.trim().contains('\n');
            let standing = if is_listed {
                Standing::Listed
            } else {
                Standing::Passing
            };
            lines::references(
                text,
                at_line(self.headings.context(), line),
                standing,
                self.finds,
            );
        }
    }

    /// An item such as "xformers — ❌" under a tag.
    fn list_mark(&mut self, block: &Cell) {
        let parts = [" — ", " – ", " - ", ": "]
            .iter()
            .find_map(|dash| block.trimmed().split_once(dash));
        if let Some((library, mark)) = parts.filter(|_| self.headings.context().tag.is_some())
            && let Some(status @ (Status::Failed | Status::Skipped)) = status_of(mark.trim())
        {
            let context = at_line(self.headings.context(), self.block_line);
            self.finds.mark(Mark {
                context,
                status,
                library: Some(library.to_owned()),
            });
        }
    }

    pub(super) fn end_heading(&mut self, rank: Rank) {
        if !self.in_cell() {
            let text = if self.block.has_wheel() {
                String::new()
            } else {
                std::mem::take(&mut self.block.text)
            };
            self.headings.open(rank, &text);
        }
        self.end_block();
    }

    /// A horizontal rule ends what is less than a heading.
    pub(super) fn rule(&mut self) {
        self.end_block();
        self.headings.close(Rank::Bold);
    }

    pub(super) fn open_details(&mut self) {
        self.end_block();
        self.headings.details += 1;
        self.limit_nesting(self.headings.details);
    }

    pub(super) fn close_details(&mut self) {
        self.end_block();
        if self.headings.details > 0 {
            self.headings.close(Rank::Summary);
        }
        self.headings.details = self.headings.details.saturating_sub(1);
    }

    pub(super) fn open_list(&mut self) {
        self.end_block();
        self.lists += 1;
        self.limit_nesting(self.lists);
    }

    pub(super) fn open_item(&mut self) {
        self.end_block();
        self.headings.close(Rank::Item(self.lists));
    }

    pub(super) fn close_list(&mut self) {
        self.open_item();
        self.lists = self.lists.saturating_sub(1);
        if self.lists == 0 {
            self.end_lead_in();
        }
    }

    /// Call after the table, list or code block that a lead-in was for.
    pub(super) fn end_lead_in(&mut self) {
        if self.lists == 0 && !self.in_cell() {
            self.headings.close(Rank::LeadIn);
        }
    }

    pub(super) fn limit_nesting(&mut self, depth: usize) {
        if depth > MAX_NESTING {
            self.fault = Some(Fault::TooDeep);
        }
    }

    pub(super) fn open_table(&mut self) {
        self.end_block();
        if let Some(grid) = &mut self.grid {
            grid.inner_tables += 1;
            let depth = grid.inner_tables;
            return self.limit_nesting(depth);
        }
        let table = Table::new(Style::Printed, self.context());
        self.grid = Some(Grid {
            table,
            row: Vec::new(),
            row_line: self.line,
            cell: None,
            spanning: Vec::new(),
            inner_tables: 0,
        });
    }

    pub(super) fn close_table(&mut self) {
        self.end_row();
        match &mut self.grid {
            Some(grid) if grid.inner_tables > 0 => grid.inner_tables -= 1,
            _ => self.grid = None,
        }
        self.end_lead_in();
    }

    pub(super) fn open_cell(&mut self, columns: usize, rows: usize) {
        self.end_cell();
        if let Some(grid) = self.grid.as_mut().filter(|grid| grid.inner_tables == 0) {
            grid.row_line = if grid.row.is_empty() {
                self.line
            } else {
                grid.row_line
            };
            grid.take_spanning();
            grid.cell = Some((columns.clamp(1, 64), rows.max(1)));
        }
    }

    pub(super) fn end_cell(&mut self) {
        self.close_link();
        let Some(grid) = self.grid.as_mut().filter(|grid| grid.inner_tables == 0) else {
            return self.end_block();
        };
        let Some((columns, rows)) = grid.cell.take() else {
            return self.end_block();
        };
        let mut cell = std::mem::take(&mut self.block);
        if let (Some(Status::Failed), [anchor]) = (cell.status(), &mut cell.wheels[..]) {
            anchor.cross_out();
        }
        self.bold_bytes = 0;
        let is_short =
            !cell.has_wheel() && cell.text.len() <= MAX_HEADING && cell.other_links.len() <= 1;
        if rows > 1 && is_short {
            grid.spanning.resize_with(
                grid.spanning.len().max(grid.row.len() + columns),
                Default::default,
            );
            grid.spanning[grid.row.len()..][..columns].fill((cell.clone(), rows - 1));
        }
        let repeated = if is_short && columns > 1 {
            cell.clone()
        } else {
            Cell::default()
        };
        grid.row.push(cell);
        grid.row.resize(grid.row.len() + columns - 1, repeated);
        if grid.row.len() > MAX_COLUMNS {
            self.fault = Some(Fault::TooManyColumns);
        }
    }

    pub(super) fn end_row(&mut self) {
        self.end_cell();
        if let Some(grid) = self
            .grid
            .as_mut()
            .filter(|grid| grid.inner_tables == 0 && !grid.row.is_empty())
        {
            grid.take_spanning();
            grid.table.push(&grid.row, grid.row_line, self.finds);
            grid.row.clear();
        }
    }
}

impl Grid {
    /// Fills the next columns with the cells that span down into them.
    fn take_spanning(&mut self) {
        while let Some((cell, rows_left @ 1..)) = self.spanning.get_mut(self.row.len()) {
            *rows_left -= 1;
            self.row.push(cell.clone());
        }
    }
}
