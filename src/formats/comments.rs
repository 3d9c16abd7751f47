//! The wheels in HTML comments.
//!
//! A URL counts wherever it stands. A section that was commented out takes its headings with it, so
//! each comment is read as a small document, whose headings end where it does.

use itertools::Itertools;

use super::collector::{Collector, Comment, MentionKind};
use super::headings::Level;
use super::outline::Outline;
use super::{Fault, Format, LineStarts, html, lines, markdown, reference};
use crate::label::Label;

/// Reads the comments that the reader of a document in `format` has set aside.
pub(super) fn read_all(format: Format, collector: &mut Collector<'_>) -> Result<(), Fault> {
    let base = collector.base.clone();
    let mentions_before = collector.mentions.len();
    let cells_before = collector.status_cells.len();
    for comment in std::mem::take(&mut collector.comments) {
        read(comment, format, collector)?;
    }
    // What lies between two `<!--` could be under any heading, so it gets none.
    for inner in std::mem::take(&mut collector.comments) {
        let context = collector.root_context(inner.line);
        lines::read(&inner.text, &context, MentionKind::InPassing, collector);
    }
    // Only the wheels count. A bare name may be an example, and a status or a `<base>` is withdrawn.
    for mention in &mut collector.mentions[mentions_before..] {
        mention.kind = MentionKind::InPassing;
    }
    collector.status_cells.truncate(cells_before);
    collector.base = base;
    Ok(())
}

fn read(mut comment: Comment, format: Format, collector: &mut Collector<'_>) -> Result<(), Fault> {
    let text = without_indent(&comment.text);
    let lines = LineStarts::of(&text, comment.line);
    if let Some(title) = title_of(&text) {
        comment.headings.open(Level::Bold, title);
    }
    let mut outline = Outline::new(comment.headings, collector);
    if format == Format::Html && text.contains("</") {
        html::feed(&text, 0, &lines, &mut outline);
        outline.finish()
    } else {
        markdown::read_into(&text, &lines, outline)
    }
}

/// Nobody sees a comment, so its writer may head it with a plain line such as "CUDA 12.4".
fn title_of(text: &str) -> Option<&str> {
    let line = text.trim_start().lines().next()?;
    let is_prose = line.starts_with(char::is_alphanumeric) && !reference::has_extension(line);
    (is_prose && !Label::of_note(line).is_empty()).then_some(line)
}

/// Markdown would take an indented comment for a block of code.
fn without_indent(text: &str) -> String {
    let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    // The first line follows `<!--`, so its indent is not that of the others.
    let others = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let indent = others.map(indent_of).min().unwrap_or(0);
    text.trim_start_matches([' ', '\t'])
        .lines()
        .map(|line| &line[indent.min(indent_of(line))..])
        .join("\n")
}
