//! Markdown as GitHub and Hugging Face render it.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::cell::Anchor;
use super::collector::{Collector, MentionKind};
use super::headings::{Headings, Level, markdown_heading};
use super::outline::Outline;
use super::{Fault, LineStarts, delimited, fences, html, limit_marks, lines, reference, repair};
use crate::report::Code;

pub(super) fn read(text: &str, collector: &mut Collector<'_>) -> Result<(), Fault> {
    let repaired = repair::restore_line_breaks(text);
    if repaired.is_some() {
        let message = "this file lost its line breaks, so they were restored before it was read";
        let origin = &collector.document.origin;
        collector.report.push(Code::LinesRestored, origin, message);
    }
    let text = repaired.as_deref().unwrap_or(text);
    let outline = Outline::new(Headings::new(collector.root_context(1)), collector);
    read_into(text, &LineStarts::of(text, 1), outline)
}

pub(super) fn read_into(
    text: &str,
    lines: &LineStarts,
    mut outline: Outline<'_, '_>,
) -> Result<(), Fault> {
    limit_marks(text, b"*_~`[]<>|&\\!")?;
    let mut reader = Reader {
        text,
        lines,
        outline: &mut outline,
        definitions: Vec::new(),
        block: None,
        is_bold: false,
        depth: 0,
        last_cell_end: 0,
    };
    for part in fences::parts(text) {
        reader.read_part(part)?;
    }
    let mut definitions = reader.definitions;
    outline.end_all();
    // A definition that no link uses is a URL like any other. It stands under no heading.
    definitions.sort_unstable();
    for (offset, url) in definitions {
        let context = outline.collector.root_context(lines.line(offset));
        lines::add_references(&url, context, MentionKind::InPassing, outline.collector);
    }
    outline.finish()
}

struct Reader<'r, 'c, 'a> {
    text: &'r str,
    lines: &'r LineStarts,
    outline: &'r mut Outline<'c, 'a>,
    /// The offset and the URL of each `[name]: URL` line.
    definitions: Vec<(usize, String)>,
    block: Option<VerbatimBlock>,
    is_bold: bool,
    depth: usize,
    last_cell_end: usize,
}

/// A block of code or HTML, which is read whole once it ends.
struct VerbatimBlock {
    offset: usize,
    text: String,
    /// Its fence says `csv` or `tsv`.
    is_csv: bool,
}

impl Reader<'_, '_, '_> {
    fn read_part(&mut self, part: Range<usize>) -> Result<(), Fault> {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let parser = Parser::new_ext(&self.text[part.clone()], options);
        for (_, link) in parser.reference_definitions().iter() {
            let offset = part.start + link.span.start;
            self.definitions.push((offset, link.dest.to_string()));
        }
        for (event, range) in parser.into_offset_iter() {
            let range = part.start + range.start..part.start + range.end;
            self.outline.line = self.lines.line(range.start);
            match event {
                Event::Start(tag) => self.start(tag, range),
                Event::End(tag) => self.end(tag, range)?,
                other => self.content(other, range),
            }
            if self.outline.has_failed() {
                break;
            }
        }
        Ok(())
    }

    fn start(&mut self, tag: Tag<'_>, range: Range<usize>) {
        let outline = &mut *self.outline;
        self.depth += 1;
        outline.limit_nesting(self.depth);
        match tag {
            Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_) => {
                outline.end_block();
                self.block = Some(VerbatimBlock {
                    offset: range.start,
                    text: String::new(),
                    is_csv: is_csv_fence(&tag),
                });
            }
            Tag::Strong => self.is_bold = true,
            Tag::Strikethrough => outline.is_struck = true,
            Tag::Link { dest_url, .. } => outline.open_link(Anchor {
                href: dest_url.into_string(),
                ..Anchor::default()
            }),
            Tag::Paragraph | Tag::Heading { .. } => outline.end_block(),
            Tag::List(_) => outline.open_list(),
            Tag::Item => outline.open_item(),
            Tag::Table(_) => outline.open_table(),
            Tag::TableCell => {
                self.last_cell_end = range.end;
                outline.open_cell(1, 1);
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) -> Result<(), Fault> {
        self.depth -= 1;
        if let Some(block) = self.block.take() {
            if tag == TagEnd::HtmlBlock {
                self.read_html(&block);
                return Ok(());
            }
            return self.read_code(&block);
        }
        let outline = &mut *self.outline;
        match tag {
            TagEnd::Strong => self.is_bold = false,
            TagEnd::Strikethrough => outline.is_struck = false,
            TagEnd::Link => outline.close_link(),
            TagEnd::Paragraph | TagEnd::Item => outline.end_block(),
            TagEnd::Heading(level) => outline.end_heading(Level::Heading(level as u8)),
            TagEnd::List(_) => outline.close_list(),
            TagEnd::TableHead | TagEnd::TableRow => {
                // The parser drops the cells that a row has beyond its header's.
                let dropped = self.text.get(self.last_cell_end..range.end);
                if let Some(dropped) = dropped.filter(|it| reference::has_extension(it)) {
                    outline.open_cell(1, 1);
                    outline.text(dropped, false);
                }
                outline.end_row();
            }
            TagEnd::Table => outline.close_table(),
            _ => {}
        }
        Ok(())
    }

    fn content(&mut self, event: Event<'_>, range: Range<usize>) {
        let outline = &mut *self.outline;
        match event {
            Event::Text(piece) | Event::Html(piece) if let Some(block) = &mut self.block => {
                if block.text.is_empty() {
                    block.offset = range.start;
                }
                block.text.push_str(&piece);
            }
            Event::Text(piece) | Event::Code(piece) => outline.text(&piece, self.is_bold),
            // `<TAG>` in a URL template looks like HTML, and must stay text.
            Event::InlineHtml(tag) if is_placeholder(self.text, &range) => {
                outline.text(&tag, false);
            }
            Event::InlineHtml(tag) => html::feed(&tag, range.start, self.lines, outline),
            Event::SoftBreak | Event::HardBreak => outline.text("\n", self.is_bold),
            Event::Rule => outline.rule(),
            _ => {}
        }
    }

    fn read_code(&mut self, block: &VerbatimBlock) -> Result<(), Fault> {
        let context = self
            .outline
            .context()
            .at_line(self.lines.line(block.offset));
        let collector = &mut *self.outline.collector;
        if block.is_csv || delimited::has_header(&block.text) {
            delimited::read(&block.text, &context, collector)?;
        } else {
            lines::read(&block.text, &context, MentionKind::InPassing, collector);
        }
        self.outline.end_lead_in();
        Ok(())
    }

    /// A heading right below a tag such as `</details>`, with no blank line between them, is part of
    /// the HTML block. It still heads what follows it.
    fn read_html(&mut self, block: &VerbatimBlock) {
        let may_hold_code = ["<!--", "<pre", "<code", "<script", "<style"]
            .iter()
            .any(|tag| block.text.contains(tag));
        let (mut fed, mut line_start) = (0, 0);
        for line in block.text.split_inclusive('\n') {
            if !may_hold_code && let Some((level, heading)) = markdown_heading(line) {
                let html = &block.text[fed..line_start];
                html::feed(html, block.offset + fed, self.lines, self.outline);
                self.outline.end_block();
                html::feed(heading, block.offset + line_start, self.lines, self.outline);
                self.outline.end_heading(Level::Heading(level));
                fed = line_start + line.len();
            }
            line_start += line.len();
        }
        html::feed(
            &block.text[fed..],
            block.offset + fed,
            self.lines,
            self.outline,
        );
    }
}

fn is_csv_fence(tag: &Tag<'_>) -> bool {
    let Tag::CodeBlock(CodeBlockKind::Fenced(language)) = tag else {
        return false;
    };
    language.eq_ignore_ascii_case("csv") || language.eq_ignore_ascii_case("tsv")
}

/// One word in angle brackets, joined to a path or a file name.
fn is_placeholder(text: &str, tag: &Range<usize>) -> bool {
    let word = text[tag.clone()].trim_matches(['<', '>']);
    let is_joined = text[..tag.start].ends_with(['/', '-', '+'])
        || text[tag.end..].starts_with(['/', '-', '+']);
    is_joined && !word.contains(['/', '=']) && !word.eq_ignore_ascii_case("br")
}
