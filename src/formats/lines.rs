//! Text that is read line by line: plain lists, requirements files, checksum files and code blocks.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use smallvec::SmallVec;

use super::finds::{Finds, Mention, Standing, at_line, nested};
use super::headings::{Headings, Rank};
use super::reference;
use crate::label::Label;
use crate::model::{Context, FileFacts, Sha256};
use crate::report::Code;

/// `BASE=…` in a POSIX shell or cmd, and `$base = "…"` in PowerShell.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)(?:^|[ \t])(?:\$env:|\$)?(\w+) ?= ?["']?([\w:/.+%~-]{1,500})["']?(?:[ \t;]|$)"#)
});
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\$\{(\w+)\}|\$(?:env:)?(\w+)|%([A-Za-z_]\w\w+)%"));

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern in the source")
}

pub(super) fn read(
    text: &str,
    first_line: u32,
    standing: Standing,
    outer: &Context,
    finds: &mut Finds<'_>,
) {
    let uses_variables = text.contains('$') || text.contains("%/");
    let mut headings = Headings::new(outer.clone());
    let (mut last_mention, mut above, mut underlines) = (None, "", String::new());
    for (number, raw) in (first_line..).zip(text.lines()) {
        let line = if uses_variables {
            expand(raw.trim(), finds)
        } else {
            raw.trim().into()
        };
        if let Some(level) = underline_level(raw, &mut underlines)
            .filter(|_| !above.is_empty() && !above.contains(".whl"))
        {
            headings.open(Rank::Heading(level), above);
        }
        above = raw;
        let context = at_line(headings.context(), number);
        let is_comment = line.starts_with('#');
        let found = references(
            &line,
            context.clone(),
            if is_comment {
                Standing::Passing
            } else {
                standing
            },
            finds,
        );
        if found == 0 && (is_comment || line.is_empty()) {
            // A comment heads the lines up to the next blank one, unless it is a requirement or an option.
            let is_prose = !line.contains(['=', '/']) || line.contains(" / ");
            headings.open(
                Rank::LeadIn,
                if is_prose {
                    line.trim_start_matches('#')
                } else {
                    ""
                },
            );
        } else if found == 0 {
            line.split_whitespace()
                .any(|word| finds.leave_out_sdist(word, &context));
            if standing == Standing::Listed && line.ends_with(").whl") {
                finds.report.push(
                    Code::InvalidName,
                    &context.origin,
                    format!("`{line}` is not a wheel's name"),
                );
            }
        }
        // pip's `--hash` may stand on the line after its requirement.
        last_mention = if found == 1 {
            finds.mentions.len().checked_sub(1)
        } else {
            last_mention.filter(|_| line.starts_with("--hash"))
        };
        if let Some(mention) = last_mention
            .map(|last| &mut finds.mentions[last])
            .filter(|mention| line.len() >= mention.reference.len() + 64 || found == 0)
            && let Some(sha256) = hash_in(&line)
        {
            mention.declared = Some(Box::new(FileFacts {
                sha256: Some(sha256),
                ..FileFacts::default()
            }));
        }
    }
}

/// reStructuredText ranks its headings by the order in which their underlines first appear.
fn underline_level(line: &str, seen: &mut String) -> Option<u8> {
    let sign = line.chars().next().filter(|sign| {
        "=-~^\"".contains(*sign) && line.len() > 2 && line.chars().all(|c| c == *sign)
    })?;
    if !seen.contains(sign) {
        seen.push(sign);
    }
    seen.find(sign)?.try_into().ok()
}

/// Adds each reference in `text`, and returns their number. The words around them describe them.
pub(super) fn references(
    text: &str,
    mut context: Context,
    standing: Standing,
    finds: &mut Finds<'_>,
) -> usize {
    let found: SmallVec<[_; 2]> = reference::find(text).collect();
    let mut mentioned: SmallVec<[_; 2]> = found.iter().map(|range| &text[range.clone()]).collect();
    // In "`name <URL>`_" and the like, the name is only the link's text.
    if mentioned
        .iter()
        .any(|reference| reference::is_url(reference))
    {
        mentioned.retain(|reference| reference::is_url(reference));
    }
    if let (Some(first), Some(last)) = (found.first(), found.last())
        && last.end - first.start < text.len()
    {
        let before = text[..first.start]
            .split("pip install")
            .next()
            .unwrap_or_default();
        let mut beside = Label::of_note(before).and(&Label::of_note(&text[last.end..]));
        // Words between two references could be about either.
        for (left, right) in found.iter().zip(&found[1..]) {
            beside = beside.and(&Label::of_note(&text[left.end..right.start]).distrusted());
        }
        context.row = nested(beside, context.row.as_ref());
    }
    for reference in &mentioned {
        finds.mention(Mention::new(reference, context.clone(), standing));
    }
    mentioned.len()
}

/// The one hash on a line, as `sha256sum` or pip's `--hash` writes it.
fn hash_in(line: &str) -> Option<Sha256> {
    let mut hashes = line
        .split_whitespace()
        .filter_map(|word| word.trim_start_matches("--hash=").parse().ok());
    hashes.next().filter(|_| hashes.next().is_none())
}

/// Notes the variables that `line` sets, and fills in those that it uses.
fn expand<'t>(line: &'t str, finds: &mut Finds<'_>) -> Cow<'t, str> {
    for assignment in ASSIGNMENT.captures_iter(line) {
        finds
            .variables
            .insert(assignment[1].to_lowercase(), assignment[2].to_owned());
    }
    // The limit keeps a line of nothing but variables from growing without bound.
    VARIABLE.replacen(line, 64, |used: &Captures<'_>| {
        let name = used
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|name| name.as_str().to_lowercase());
        name.and_then(|name| finds.variables.get(&name))
            .map_or(&used[0], String::as_str)
            .to_owned()
    })
}
