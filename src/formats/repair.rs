//! Puts line breaks back into Markdown that lost them when it was copied from a web page.
//!
//! Such a file parses without error, as one long heading with no table, list or code in it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::lines::pattern;

/// The row of dashes under a table's header.
static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\|(?: ?:?-+:? ?\|)+"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^| )(#{1,6} )"));
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" ([-*] (?:\*\*|`|\[|https?://|[!-~]+\.whl))"));

/// None when no line needs it.
pub(super) fn restore_line_breaks(text: &str) -> Option<String> {
    text.lines().any(is_flattened).then(|| {
        text.lines()
            .map(|line| {
                if is_flattened(line) {
                    restore(line)
                } else {
                    line.to_owned()
                }
            })
            .join("\n")
    })
}

/// A heading or a table's rule in the middle of a long line.
fn is_flattened(line: &str) -> bool {
    line.len() > 200
        && line.contains(".whl")
        && [
            " ## ", " ### ", "| |--", "| | --", "| |:-", "| | :-", " ```csv ",
        ]
        .iter()
        .any(|sign| line.contains(sign))
}

fn restore(line: &str) -> String {
    let parts = line.split("```").enumerate().map(|(index, part)| {
        if index % 2 == 0 {
            let prose = HEADING.replace_all(&tables(part), "\n\n$1").into_owned();
            return ITEM
                .replace_all(&prose, "\n$1")
                .lines()
                .map(end_heading)
                .join("\n");
        }
        let (language, code) = part.split_once(' ').unwrap_or(("", part));
        // The rows of a CSV have no spaces of their own; commands need theirs.
        let code = if language == "csv" {
            code.replace(' ', "\n")
        } else {
            code.to_owned()
        };
        format!("\n\n```{language}\n{code}\n```\n\n")
    });
    parts.collect()
}

/// A heading has swallowed the paragraph after it, whose later sentences must claim nothing.
fn end_heading(line: &str) -> String {
    let end = [". ", ": "]
        .iter()
        .filter_map(|stop| line.find(stop))
        .min()
        .filter(|_| line.starts_with('#'));
    end.map_or_else(
        || line.trim_start().to_owned(),
        |end| format!("{}\n\n{}", &line[..end], &line[end + 2..]),
    )
}

/// Every row of a table has as many bars as its rule.
fn tables(mut rest: &str) -> String {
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
        while let Some((end, _)) = rest
            .starts_with('|')
            .then(|| rest.match_indices('|').nth(bars - 1))
            .flatten()
        {
            restored.extend([&rest[..=end], "\n"]);
            rest = rest[end + 1..].trim_start();
        }
        restored.push('\n');
    }
    restored + rest
}
