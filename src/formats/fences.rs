//! Finds the code fences that a Markdown file forgot to close.
//!
//! Such a fence swallows the headings below it, so their wheels would get the label of the heading
//! above the fence. The file is cut at the first such heading, and each part is parsed alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::headings::markdown_heading;
use super::lines::underline_sign;

struct Fence<'t> {
    /// The backticks or tildes.
    marker: &'t str,
    /// A fence that names a language can only open a block.
    has_language: bool,
}

/// What the fences below an opening one tell about it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Closing {
    Found,
    /// One block of this run lacks its end, and it may be this one.
    Doubtful,
    Missing,
}

/// The parts of `text` to parse. A file whose fences are all closed is one part.
pub(super) fn parts(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    if text.contains("```") || text.contains("~~~") {
        starts.extend(cuts(text));
    }
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(start, end)| *start..end)
        .collect()
}

fn cuts(text: &str) -> Vec<usize> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let closings = closings(&lines);
    let mut cuts = Vec::new();
    let mut open: Option<(Fence<'_>, Closing)> = None;
    let mut offset = 0;
    for (index, line) in lines.iter().enumerate() {
        let next_line = lines.get(index + 1).map_or("", |line| line.trim());
        match (&open, fence(line)) {
            (None, Some(fence)) => open = Some((fence, closings[&index])),
            (Some((opening, _)), Some(fence)) if fence.marker.starts_with(opening.marker) => {
                open = None;
                if fence.has_language {
                    cuts.push(offset);
                    open = Some((fence, closings[&index]));
                }
            }
            (Some((_, closing)), None) if starts_section(line.trim(), next_line, *closing) => {
                cuts.push(offset);
                open = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    cuts
}

/// For the line of each fence: whether it is closed, supposing that it opens a block.
fn closings(lines: &[&str]) -> FxHashMap<usize, Closing> {
    let mut closings = FxHashMap::default();
    // For each marker, how many bare fences follow before the next one with a language.
    let mut bare_below = FxHashMap::<&str, usize>::default();
    for (index, line) in lines.iter().enumerate().rev() {
        let Some(fence) = fence(line) else {
            continue;
        };
        let bare = bare_below.entry(fence.marker).or_default();
        // One of them closes this block, and the others must pair up.
        let closing = match *bare {
            0 => Closing::Missing,
            count if count % 2 == 0 => Closing::Doubtful,
            _ => Closing::Found,
        };
        closings.insert(index, closing);
        *bare = if fence.has_language { 0 } else { *bare + 1 };
    }
    closings
}

fn fence(line: &str) -> Option<Fence<'_>> {
    let line = line.trim();
    let sign = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let language = line.trim_start_matches(sign);
    let marker = &line[..line.len() - language.len()];
    // With more backticks after it, the line is a span of code.
    if marker.len() < 3 || language.contains('`') {
        return None;
    }
    Some(Fence {
        marker,
        has_language: !language.is_empty(),
    })
}

/// Whether a line inside a block is a heading of the document, and not code.
fn starts_section(line: &str, next_line: &str, closing: Closing) -> bool {
    if closing == Closing::Found {
        return false;
    }
    let is_missing = closing == Closing::Missing;
    if let Some((level, _)) = markdown_heading(line) {
        // A shell comment looks the same, but has its command right below it.
        let is_above_markdown = next_line.is_empty()
            || ["- ", "* ", "|", "[", "```", "<"]
                .iter()
                .any(|start| next_line.starts_with(start));
        return is_above_markdown || is_missing && level > 1;
    }
    let is_html = [
        "<h1",
        "<h2",
        "<h3",
        "<h4",
        "<h5",
        "<h6",
        "<details",
        "</details",
    ]
    .iter()
    .any(|tag| line.starts_with(tag));
    let is_bold = line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
    let is_underlined = !line.is_empty() && matches!(underline_sign(next_line), Some('=' | '-'));
    let is_lead_in = line.ends_with(':') && !line.starts_with('#');
    is_html || is_bold || is_missing && (is_underlined || is_lead_in)
}
