//! The structure that Markdown and HTML share: headings, lists, tables and links.
//!
//! Both readers call the same methods here, so a Markdown file may switch to HTML anywhere.

use super::cell::{Anchor, Cell};
use super::collector::{Collector, Comment, Mention, MentionKind, StatusCell, WrittenLibrary};
use super::grid::Grid;
use super::headings::{Headings, Level};
use super::status::status_of;
use super::{Fault, MAX_NESTING, lines, reference};
use crate::label::{Excerpt, Quote};
use crate::model::{Context, Status};
use crate::report::Code;

/// A longer paragraph is prose, whatever it ends in.
const MAX_HEADING: usize = 100;

pub(super) struct Outline<'c, 'a> {
    pub collector: &'c mut Collector<'a>,
    pub line: u32,
    /// Inside `~~` or `<del>`.
    pub is_struck: bool,
    headings: Headings,
    /// The open cell, or else the open block of prose.
    block: Cell,
    block_line: u32,
    /// How much of the block's text is bold.
    bold_bytes: usize,
    link: Option<OpenLink>,
    /// The last comment, while the next one may still continue it.
    comment: Option<Comment>,
    grid: Option<Grid>,
    /// The open tables inside a cell of `grid`, which are read as text.
    inner_tables: usize,
    open_lists: usize,
    fault: Option<Fault>,
}

struct OpenLink {
    anchor: Anchor,
    /// Where its text starts in the block.
    text_start: usize,
}

impl<'c, 'a> Outline<'c, 'a> {
    pub(super) fn new(headings: Headings, collector: &'c mut Collector<'a>) -> Self {
        Self {
            collector,
            line: 1,
            is_struck: false,
            headings,
            block: Cell::default(),
            block_line: 1,
            bold_bytes: 0,
            link: None,
            comment: None,
            grid: None,
            inner_tables: 0,
            open_lists: 0,
            fault: None,
        }
    }

    /// Ends whatever the document left open.
    pub(super) fn end_all(&mut self) {
        while self.grid.is_some() {
            self.close_table();
        }
        self.end_block();
        self.end_comment();
    }

    pub(super) fn finish(mut self) -> Result<(), Fault> {
        self.end_all();
        self.fault.map_or(Ok(()), Err)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.fault.is_some()
    }

    pub(super) fn context(&self) -> Context {
        self.headings.context().at_line(self.line)
    }

    fn in_cell(&self) -> bool {
        self.grid.as_ref().is_some_and(Grid::has_open_cell)
    }

    pub(super) fn text(&mut self, text: &str, is_bold: bool) {
        if self.comment.is_some() && !text.trim().is_empty() {
            self.end_comment();
        }
        if self.block.text.trim_end().is_empty() {
            self.block.text.clear();
            self.block_line = self.line;
        }
        self.block.text.push_str(text);
        if is_bold {
            self.bold_bytes += text.len();
        }
        if self.is_struck
            && !text.is_empty()
            && let Some(link) = &mut self.link
        {
            link.anchor.cross_out();
        }
    }

    /// Sets a comment aside for `comments`, which reads it apart from the text around it.
    ///
    /// Some editors comment a section out line by line, so a run of such comments is read as one.
    pub(super) fn comment(&mut self, text: &str, line: u32) {
        self.comment
            .get_or_insert_with(|| Comment::new(line, self.headings.clone()))
            .push(text, line);
        if text.contains('\n') && reference::has_extension(text) {
            self.end_comment();
        }
    }

    fn end_comment(&mut self) {
        if let Some(comment) = self.comment.take()
            && reference::has_extension(&comment.text)
        {
            self.collector.comments.push(comment);
        }
    }

    pub(super) fn open_link(&mut self, mut anchor: Anchor) {
        self.close_link();
        // A link may be the first thing in its block, which then starts on this line.
        self.text("", false);
        anchor.line = self.line;
        let text_start = self.block.text.len();
        self.link = Some(OpenLink { anchor, text_start });
    }

    pub(super) fn close_link(&mut self) {
        let Some(OpenLink { anchor, text_start }) = self.link.take() else {
            return;
        };
        let text_start = text_start.min(self.block.text.len());
        if reference::is_wheel(&anchor.href) {
            let text = self.block.text.split_off(text_start);
            self.block.text.push(' ');
            self.block.wheels.push(Anchor { text, ..anchor });
        } else if reference::is_sdist(&anchor.href) {
            let context = self.headings.context().at_line(anchor.line);
            self.collector.report_sdist(&anchor.href, &context);
            self.block.text.truncate(text_start);
        } else {
            if reference::hides_wheel(&anchor.href) {
                let origin = self.collector.document.origin.at(anchor.line);
                let message = "this link's path does not end in its wheel's file name";
                self.collector
                    .report
                    .push(Code::InvalidUrl, &origin, message);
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
        let block = std::mem::take(&mut self.block);
        let bold_bytes = std::mem::take(&mut self.bold_bytes);
        let text = block.trimmed();
        if block.has_wheel() {
            return self.add_wheels(&block);
        }
        if text.is_empty() {
            return;
        }
        let is_short = text.len() <= MAX_HEADING;
        let is_all_bold = bold_bytes > 0 && bold_bytes >= text.trim_end_matches(':').len();
        if self.open_lists > 0 {
            self.add_status_of_item(text);
            self.headings.open(Level::Item(self.open_lists), text);
        } else if is_short && is_all_bold {
            self.headings.open(Level::Bold, text);
        } else if is_short && text.ends_with(':') {
            self.headings.open(Level::LeadIn, text);
        } else {
            self.headings.close(Level::LeadIn);
        }
    }

    /// Adds the wheels that a block of prose links to or names.
    fn add_wheels(&mut self, block: &Cell) {
        let note = Quote::Note(block.text.as_str().into()).read();
        for anchor in &block.wheels {
            let mut context = self.headings.context().at_line(anchor.line);
            context.row = Excerpt::nested(anchor.excerpt(), note.as_ref());
            let mut mention = Mention::new(&anchor.href, context, MentionKind::Listed);
            mention.declared.clone_from(&anchor.declared);
            self.collector.add_mention(mention);
        }
        let has_several_lines = block.text.trim().contains('\n');
        for (line, text) in (self.block_line..).zip(block.text.lines()) {
            if !reference::has_extension(text) {
                continue;
            }
            // A paragraph with one name on each line is a list without bullets.
            let is_alone_on_line = has_several_lines && !text.trim().contains(' ');
            let kind = if self.open_lists > 0 || is_alone_on_line {
                MentionKind::Listed
            } else {
                MentionKind::InPassing
            };
            let context = self.headings.context().at_line(line);
            lines::add_references(text, context, kind, self.collector);
        }
    }

    /// Reads an item such as "xformers — ❌" under a tag.
    fn add_status_of_item(&mut self, text: &str) {
        let context = self.headings.context();
        let parts = [" — ", " – ", " - ", ": "]
            .iter()
            .find_map(|dash| text.split_once(dash));
        if context.tag.is_some()
            && let Some((library, status)) = parts
            && let Some(status @ (Status::Failed | Status::Skipped)) = status_of(status.trim())
        {
            self.collector.add_status_cell(StatusCell {
                context: context.at_line(self.block_line),
                status,
                library: Some(WrittenLibrary::named(library)),
                file: None,
            });
        }
    }

    pub(super) fn end_heading(&mut self, level: Level) {
        if !self.in_cell() {
            // A heading that is a wheel's link ends the section before it, and labels nothing.
            let text = if self.block.has_wheel() {
                String::new()
            } else {
                std::mem::take(&mut self.block.text)
            };
            self.headings.open(level, &text);
        }
        self.end_block();
    }

    /// A horizontal rule ends the bold lines and lead-ins above it, but no real heading.
    pub(super) fn rule(&mut self) {
        self.end_block();
        self.headings.close(Level::Bold);
    }

    pub(super) fn open_details(&mut self) {
        self.end_block();
        self.headings.open_details += 1;
        self.limit_nesting(self.headings.open_details);
    }

    pub(super) fn close_details(&mut self) {
        self.end_block();
        if self.headings.open_details > 0 {
            self.headings.close(Level::Summary);
            self.headings.open_details -= 1;
        }
    }

    pub(super) fn open_list(&mut self) {
        self.end_block();
        self.open_lists += 1;
        self.limit_nesting(self.open_lists);
    }

    pub(super) fn open_item(&mut self) {
        self.end_block();
        self.headings.close(Level::Item(self.open_lists));
    }

    pub(super) fn close_list(&mut self) {
        self.end_block();
        self.headings.close(Level::Item(self.open_lists));
        self.open_lists = self.open_lists.saturating_sub(1);
        self.end_lead_in();
    }

    /// Call after the table, list or code block that a lead-in was for.
    pub(super) fn end_lead_in(&mut self) {
        if self.open_lists == 0 && !self.in_cell() {
            self.headings.close(Level::LeadIn);
        }
    }

    pub(super) fn limit_nesting(&mut self, depth: usize) {
        if depth > MAX_NESTING {
            self.fault = Some(Fault::TooDeep);
        }
    }

    pub(super) fn open_table(&mut self) {
        self.end_block();
        if self.grid.is_some() {
            self.inner_tables += 1;
            self.limit_nesting(self.inner_tables);
        } else {
            self.grid = Some(Grid::new(self.context()));
        }
    }

    pub(super) fn close_table(&mut self) {
        self.end_row();
        if self.inner_tables > 0 {
            self.inner_tables -= 1;
        } else {
            self.grid = None;
        }
        self.end_lead_in();
    }

    /// Opens a cell that spans so many columns and rows.
    pub(super) fn open_cell(&mut self, columns: usize, rows: usize) {
        self.end_cell();
        if self.inner_tables == 0
            && let Some(grid) = &mut self.grid
        {
            grid.open_cell(columns, rows, self.line);
        }
    }

    pub(super) fn end_cell(&mut self) {
        self.close_link();
        match &mut self.grid {
            Some(grid) if self.inner_tables == 0 && grid.has_open_cell() => {
                self.bold_bytes = 0;
                if let Err(fault) = grid.end_cell(std::mem::take(&mut self.block)) {
                    self.fault = Some(fault);
                }
            }
            _ => self.end_block(),
        }
    }

    pub(super) fn end_row(&mut self) {
        self.end_cell();
        if self.inner_tables == 0
            && let Some(grid) = &mut self.grid
        {
            grid.end_row(self.collector);
        }
    }
}
