//! Puts line breaks back into Markdown that lost them when it was copied from a web page.
//!
//! Such a file parses without error, as one long heading with no table, list or code in it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::pattern;

/// The row of dashes under a table's header.
static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\|(?: ?:?-+:? ?\|)+"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^| )(#{1,6} )"));
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" ([-*] (?:\*\*|`|\[|https?://|[!-~]+\.whl))"));

/// A shorter line with a heading's or a table's signs in it is more likely to be prose about them.
const MIN_FLATTENED: usize = 200;

/// None when no line needs it.
pub(super) fn restore_line_breaks(text: &str) -> Option<String> {
    if !text.lines().any(is_flattened) {
        return None;
    }
    let mut lines = text.lines().map(|line| {
        if is_flattened(line) {
            restore(line)
        } else {
            line.to_owned()
        }
    });
    Some(lines.join("\n"))
}

/// A heading or a table's rule in the middle of a long line.
fn is_flattened(line: &str) -> bool {
    line.len() > MIN_FLATTENED
        && line.contains(".whl")
        && [
            " ## ", " ### ", "| |--", "| | --", "| |:-", "| | :-", " ```csv ",
        ]
        .iter()
        .any(|sign| line.contains(sign))
}

fn restore(line: &str) -> String {
    let mut restored = String::new();
    for (index, part) in line.split("```").enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            restored.push_str(&restore_code(part));
        } else {
            restored.push_str(&restore_prose(part));
        }
    }
    restored
}

fn restore_prose(text: &str) -> String {
    let with_tables = restore_tables(text);
    let with_headings = HEADING.replace_all(&with_tables, "\n\n$1");
    let with_items = ITEM.replace_all(&with_headings, "\n$1");
    with_items.lines().map(end_heading).join("\n")
}

fn restore_code(text: &str) -> String {
    let (language, code) = text.split_once(' ').unwrap_or(("", text));
    // The rows of a CSV have no spaces of their own; commands need theirs.
    let code = if language == "csv" {
        &code.replace(' ', "\n")
    } else {
        code
    };
    format!("\n\n```{language}\n{code}\n```\n\n")
}

/// A heading has swallowed the paragraph after it. It is ended at the first full stop or colon, so
/// that the later sentences label nothing.
fn end_heading(line: &str) -> String {
    let stops = [". ", ": "].iter().filter_map(|stop| line.find(stop));
    match stops.min() {
        Some(end) if line.starts_with('#') => {
            format!("{}\n\n{}", &line[..end], &line[end + ". ".len()..])
        }
        _ => line.trim_start().to_owned(),
    }
}

/// Every row of a table has as many bars as its rule.
fn restore_tables(mut rest: &str) -> String {
    let mut restored = String::new();
    while let Some(rule) = RULE.find(rest) {
        let bars = rule.as_str().matches('|').count();
        let header = rest[..rule.start()]
            .rmatch_indices('|')
            .nth(bars - 1)
            .map_or(rule.start(), |(start, _)| start);
        restored.extend([
            &rest[..header],
            "\n\n",
            &rest[header..rule.start()],
            "\n",
            rule.as_str(),
            "\n",
        ]);
        rest = rest[rule.end()..].trim_start();
        while rest.starts_with('|')
            && let Some((end, _)) = rest.match_indices('|').nth(bars - 1)
        {
            restored.extend([&rest[..=end], "\n"]);
            rest = rest[end + 1..].trim_start();
        }
        restored.push('\n');
    }
    restored + rest
}
