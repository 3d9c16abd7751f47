//! Text that is read line by line: plain lists, requirements files, checksum files and code blocks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::collector::{Collector, Mention, MentionKind};
use super::headings::{Headings, Level};
use super::{pattern, reference};
use crate::label::{Excerpt, Quote};
use crate::model::{Context, Sha256};
use crate::report::Code;

/// The number of hex digits in a SHA-256 hash.
const HASH_LENGTH: usize = 64;
/// The limit keeps a line of nothing but variables from growing without bound.
const MAX_VARIABLES_IN_LINE: usize = 64;

/// `BASE=…` in a POSIX shell or cmd, and `$base = "…"` in PowerShell.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)(?:^|[ \t])(?:\$env:|\$)?(\w+) ?= ?["']?([\w:/.+%~-]{1,500})["']?(?:[ \t;]|$)"#)
});
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\$\{(\w+)\}|\$(?:env:)?(\w+)|%([A-Za-z_]\w\w+)%"));

/// Reads `text`, which starts at the line of `outer`.
pub(super) fn read(text: &str, outer: &Context, kind: MentionKind, collector: &mut Collector<'_>) {
    let uses_variables = text.contains('$') || text.contains("%/");
    let mut headings = Headings::new(outer.clone());
    let mut underlined = UnderlinedHeadings::default();
    // Whether the last line named one wheel, to which a `--hash` on this line would belong.
    let mut awaits_hash = false;
    for (number, raw) in (outer.origin.line.unwrap_or(1)..).zip(text.lines()) {
        let line = if uses_variables {
            expand_variables(raw.trim(), &mut collector.variables)
        } else {
            raw.trim().into()
        };
        underlined.read(raw.trim(), &mut headings);
        let is_comment = line.starts_with('#');
        let kind = if is_comment {
            MentionKind::InPassing
        } else {
            kind
        };
        let context = headings.context().at_line(number);
        let found = add_references(&line, context, kind, collector);
        if found == 0 && (is_comment || line.is_empty()) {
            headings.open(Level::LeadIn, prose_of_comment(&line));
        } else if found == 0 {
            report_other_file(&line, &headings.context().at_line(number), kind, collector);
        }
        awaits_hash = found == 1 || awaits_hash && line.starts_with("--hash");
        if awaits_hash && let Some(mention) = collector.mentions.last_mut() {
            let has_room_for_hash =
                found == 0 || line.len() >= mention.reference.len() + HASH_LENGTH;
            if has_room_for_hash && let Some(sha256) = only_hash_in(&line) {
                mention.declared.get_or_insert_default().sha256 = Some(sha256);
            }
        }
    }
}

/// A comment heads the lines up to the next blank one. A requirement or an option that was
/// commented out heads nothing.
fn prose_of_comment(line: &str) -> &str {
    // "# for torch>=2.7" is prose, whatever its `=` suggests.
    let has_assignment = line.replace(">=", "").replace("<=", "").contains('=');
    if (has_assignment || line.contains('/')) && !line.contains(" / ") {
        ""
    } else {
        line.trim_start_matches('#')
    }
}

/// Reports an sdist, or a download that a browser renamed to `a-1-… (1).whl`.
fn report_other_file(
    line: &str,
    context: &Context,
    kind: MentionKind,
    collector: &mut Collector<'_>,
) {
    if let Some(sdist) = line
        .split_whitespace()
        .find(|word| reference::is_sdist(word))
    {
        collector.report_sdist(sdist, context);
    }
    if kind == MentionKind::Listed && line.ends_with(").whl") {
        let message = format!("`{line}` is not a wheel's name");
        collector
            .report
            .push(Code::InvalidName, &context.origin, message);
    }
}

/// The headings of reStructuredText, whose levels follow the order in which underlines first appear.
#[derive(Default)]
struct UnderlinedHeadings<'t> {
    previous_line: &'t str,
    signs: Vec<char>,
}

impl<'t> UnderlinedHeadings<'t> {
    fn read(&mut self, line: &'t str, headings: &mut Headings) {
        let title = std::mem::replace(&mut self.previous_line, line);
        let Some(sign) = underline_sign(line) else {
            return;
        };
        if !self.signs.contains(&sign) {
            self.signs.push(sign);
        }
        if !title.is_empty()
            && !reference::has_extension(title)
            && let Some(position) = self.signs.iter().position(|seen| *seen == sign)
            && let Ok(level) = u8::try_from(position)
        {
            headings.open(Level::Heading(level), title);
        }
    }
}

/// The sign that `line` repeats, if it is a heading's underline.
pub(super) fn underline_sign(line: &str) -> Option<char> {
    let sign = line.chars().all_equal_value().ok()?;
    (line.len() >= 3 && "=-~^\"".contains(sign)).then_some(sign)
}

/// Adds each reference in `text`, and returns their number. The words around them describe them.
pub(super) fn add_references(
    text: &str,
    mut context: Context,
    kind: MentionKind,
    collector: &mut Collector<'_>,
) -> usize {
    let found: SmallVec<[_; 2]> = reference::find(text).collect();
    context.row = Excerpt::nested(notes_around(text, &found), context.row.as_ref());
    let mut references: SmallVec<[_; 2]> = found.into_iter().map(|range| &text[range]).collect();
    // In "`name <URL>`_" and the like, the name is only the link's text.
    if references.iter().any(|it| reference::is_url(it)) {
        references.retain(|it| reference::is_url(it));
    }
    for reference in &references {
        collector.add_mention(Mention::new(reference, context.clone(), kind));
    }
    references.len()
}

/// The words before, after and between the references that were `found` in `text`.
fn notes_around(text: &str, found: &[Range<usize>]) -> Option<Excerpt> {
    let (before, after) = (&text[..found.first()?.start], &text[found.last()?.end..]);
    // What follows `pip install` is other packages and options.
    let before = before
        .split_once("pip install")
        .map_or(before, |(prose, _)| prose);
    let outside = [before, after].map(|note| Quote::Note(note.into()));
    let between = found
        .iter()
        .tuple_windows()
        .map(|(left, right)| Quote::NoteBetween(text[left.end..right.start].into()));
    Excerpt::together(outside.into_iter().chain(between).map(Quote::read))
}

/// The one hash on a line, as `sha256sum` or pip's `--hash` writes it.
fn only_hash_in(line: &str) -> Option<Sha256> {
    line.split_whitespace()
        .filter_map(|word| word.trim_start_matches("--hash=").parse().ok())
        .exactly_one()
        .ok()
}

/// Notes the variables that `line` sets, and fills in those that it uses.
fn expand_variables<'t>(line: &'t str, variables: &mut FxHashMap<String, String>) -> Cow<'t, str> {
    for assignment in ASSIGNMENT.captures_iter(line) {
        variables.insert(assignment[1].to_lowercase(), assignment[2].to_owned());
    }
    VARIABLE.replacen(line, MAX_VARIABLES_IN_LINE, |used: &Captures<'_>| {
        // Each shell's spelling has a group of its own.
        let (spelled, [name]) = used.extract();
        let value = variables.get(&name.to_lowercase());
        value.map_or(spelled, String::as_str).to_owned()
    })
}
