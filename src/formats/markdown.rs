//! Markdown as GitHub and Hugging Face render it.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::cell::Anchor;
use super::finds::{Finds, Standing, at_line};
use super::headings::Rank;
use super::outline::Outline;
use super::{Fault, LineStarts, delimited, html, limit_marks, lines, repair};
use crate::report::Code;

pub(super) fn read(text: &str, finds: &mut Finds<'_>) -> Result<(), Fault> {
    limit_marks(text, b"*_~`[]<>|&\\!")?;
    let repaired = repair::restore_line_breaks(text);
    if repaired.is_some() {
        let message = "this file lost its line breaks, so they were restored before it was read";
        finds
            .report
            .push(Code::LinesRestored, &finds.document.origin, message);
    }
    let text = repaired.as_deref().unwrap_or(text);
    let lines = LineStarts::of(text);
    let parser = Parser::new_ext(
        text,
        Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS,
    );
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, link)| (link.span.start, link.dest.to_string()))
        .collect();
    let mut outline = Outline::new(finds);
    // Code and HTML blocks are read whole, once they end.
    let mut verbatim = None::<(usize, String)>;
    let (mut is_table, mut is_bold, mut depth, mut cells_end) = (false, false, 0, 0);
    for (event, range) in parser.into_offset_iter() {
        outline.line = lines.line(range.start);
        depth += usize::from(matches!(event, Event::Start(_)));
        depth -= usize::from(matches!(event, Event::End(_)));
        outline.limit_nesting(depth);
        match event {
            _ if outline.has_failed() => break,
            Event::Start(block @ (Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_))) => {
                is_table = matches!(&block, Tag::CodeBlock(CodeBlockKind::Fenced(language)) if ["csv", "tsv"].contains(&&*language.to_lowercase()));
                outline.end_block();
                verbatim = Some((range.start, String::new()));
            }
            Event::Text(piece) | Event::Html(piece) if let Some((start, whole)) = &mut verbatim => {
                *start = if whole.is_empty() {
                    range.start
                } else {
                    *start
                };
                whole.push_str(&piece);
            }
            Event::End(block) if let Some((start, whole)) = verbatim.take() => {
                if block == TagEnd::HtmlBlock {
                    html::feed(&whole, start, &lines, &mut outline);
                    continue;
                } else if is_table || delimited::has_header(&whole) {
                    delimited::read(&whole, lines.line(start), &outline.context(), outline.finds)?;
                } else {
                    lines::read(
                        &whole,
                        lines.line(start),
                        Standing::Passing,
                        &outline.context(),
                        outline.finds,
                    );
                }
                outline.end_lead_in();
            }
            Event::Text(piece) | Event::Code(piece) => outline.text(&piece, is_bold),
            // `<TAG>` in a URL template looks like HTML, and must stay text.
            Event::InlineHtml(tag) if is_placeholder(text, &range) => outline.text(&tag, false),
            Event::InlineHtml(tag) => html::feed(&tag, range.start, &lines, &mut outline),
            Event::SoftBreak | Event::HardBreak => outline.text("\n", is_bold),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => {
                is_bold = matches!(event, Event::Start(_))
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                outline.open_link(Anchor {
                    href: dest_url.into_string(),
                    ..Anchor::default()
                });
            }
            Event::Start(Tag::Strikethrough) => outline.is_struck = true,
            Event::End(TagEnd::Strikethrough) => outline.is_struck = false,
            Event::Rule => outline.rule(),
            Event::End(TagEnd::Link) => outline.close_link(),
            Event::Start(Tag::Paragraph | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                outline.end_block();
            }
            Event::End(TagEnd::Heading(level)) => outline.end_heading(Rank::Heading(level as u8)),
            Event::Start(Tag::List(_)) => outline.open_list(),
            Event::Start(Tag::Item) => outline.open_item(),
            Event::End(TagEnd::List(_)) => outline.close_list(),
            Event::Start(Tag::Table(_)) => outline.open_table(),
            Event::Start(Tag::TableCell) => {
                cells_end = range.end;
                outline.open_cell(1, 1);
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                // The parser drops the cells that a row has beyond its header's.
                if let Some(beyond) = text
                    .get(cells_end..range.end)
                    .filter(|beyond| beyond.contains(".whl"))
                {
                    outline.open_cell(1, 1);
                    outline.text(beyond, false);
                }
                outline.end_row();
            }
            Event::End(TagEnd::Table) => outline.close_table(),
            _ => {}
        }
    }
    outline.finish()?;
    definitions.sort_unstable();
    for (start, url) in definitions {
        lines::references(
            &url,
            at_line(&finds.context(1), lines.line(start)),
            Standing::Passing,
            finds,
        );
    }
    Ok(())
}

/// One word in angle brackets, joined to a path or a file name.
fn is_placeholder(text: &str, tag: &Range<usize>) -> bool {
    let word = text[tag.clone()].trim_matches(['<', '>']);
    let is_joined = text[..tag.start].ends_with(['/', '-', '+'])
        || text[tag.end..].starts_with(['/', '-', '+']);
    is_joined && !word.contains(['/', '=']) && !word.eq_ignore_ascii_case("br")
}
