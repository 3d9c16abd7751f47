//! Words and signs that make a version one end of a range: "since 2.7", "prior to 2.7", `<2.7`.
//!
//! All text here is in lower case. Each function returns the limit with the text that follows it.

use super::keyword::{ends_word, is_quote, skip_joiners};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    /// That version and every later one.
    Floor,
    /// Any other end of a range, such as "before 2.7" or "newer than 2.7".
    Bound,
}

/// Where one starts another, the longer is first.
const SIGNS: &[(&str, Limit)] = &[
    (">=", Limit::Floor),
    ("≥", Limit::Floor),
    ("<=", Limit::Bound),
    ("≤", Limit::Bound),
    ("<", Limit::Bound),
    (">", Limit::Bound),
];

/// The phrases that stand before a version. Where one starts another, the longer is first.
#[rustfmt::skip]
const FLOOR_PHRASES: &[&str] = &[
    "since", "at least", "as of", "minimum", "min", "starting", "beginning", "from",
    "available from", "supported from", "greater than or equal to", "newer than or equal to",
];
#[rustfmt::skip]
const BOUND_PHRASES: &[&str] = &[
    "prior to", "before", "pre", "predating", "preceding", "below", "up to", "up until",
    "up through", "until", "till", "through", "at most", "maximum", "max", "older than",
    "earlier than", "lower than", "less than", "after", "above", "beyond", "newer than",
    "later than", "higher than", "greater than",
];

/// What may stand between such a phrase and its version, as in "minimum required version of torch".
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "versions", "version", "ver", "releases", "release", "requirements", "requirement", "required",
    "supported", "and including", "or equal to", "the", "of", "is", "from", "with", "at", "in",
];

/// The words that follow "and" or "or" after a version.
#[rustfmt::skip]
const LATER: &[&str] = &[
    "higher", "later", "newer", "above", "upwards", "upward", "up", "greater", "beyond", "after",
    "onwards", "onward", "more recent", "any later",
];
#[rustfmt::skip]
const EARLIER: &[&str] = &[
    "earlier", "older", "lower", "below", "before", "prior", "under", "less", "previous",
    "any earlier",
];

/// The limit that stands before a keyword, as in "prior to PyTorch 2.7". `before` is all the text
/// that precedes `text`.
pub(super) fn before_keyword<'a>(before: &str, text: &'a str) -> Option<(Limit, &'a str)> {
    let (phrase, limit, rest) = phrase_at(text)?;
    let is_glued = before.ends_with(['-', '_', '.', '+']);
    let starts_clause = !is_glued && !before.trim_end().ends_with(char::is_alphanumeric);
    let is_limit = match phrase {
        // "Ryzen AI Max ROCm 7.1" names a processor.
        "max" => starts_clause,
        // "Built from torch 2.7" names one release, unless it goes on with "on".
        "from" => starts_clause || is_followed_by_on(rest),
        // The tag `v1-pre-cu128` is of a pre-release.
        "pre" | "min" => !is_glued,
        _ => true,
    };
    is_limit.then_some((limit, rest))
}

/// The limit of a sign that directly precedes a keyword, as in "≥ torch 2.7".
pub(super) fn sign_at_end(before: &str) -> Option<Limit> {
    // `>` alone is as likely to be an arrow or a breadcrumb, and `<torch2.7>` is a placeholder.
    let trimmed = before.trim_end();
    if trimmed.ends_with(">=") || trimmed.ends_with('≥') {
        Some(Limit::Floor)
    } else if trimmed.ends_with("<=") || trimmed.ends_with('≤') || before.ends_with("< ") {
        Some(Limit::Bound)
    } else {
        None
    }
}

/// The limit between a keyword and its number, as in "torch >= 2.7" or "torch versions before 2.7".
pub(super) fn before_number(text: &str) -> Option<(Limit, &str)> {
    let text = skip_joiners(text);
    let text = strip_any(text, &["versions", "version", "releases"]).unwrap_or(text);
    let text = skip_joiners(skip_joiners(text).trim_start_matches('('));
    for (sign, limit) in SIGNS {
        if let Some(rest) = text.strip_prefix(sign) {
            return Some((*limit, skip_joiners(rest)));
        }
    }
    // Before a keyword these two have other senses: "built under torch 2.7".
    if let Some(rest) = strip_any(text, &["under", "over"]) {
        return Some((Limit::Bound, skip_joiners(rest)));
    }
    let (_, limit, rest) = phrase_at(text)?;
    Some((limit, skip_joiners(rest.trim_start_matches(')'))))
}

/// The limit that follows a number, as in `2.7+` or "2.7 and earlier".
pub(super) fn after_number(text: &str) -> Option<(Limit, &str)> {
    if let Some(rest) = text.strip_prefix('+') {
        let starts_local_version = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        return (!starts_local_version).then_some((Limit::Floor, rest));
    }
    let words = skip_joiners(skip_joiners(text).trim_start_matches([',', '(']));
    if !words.starts_with(|c: char| c.is_alphabetic() || c == '&') {
        return None;
    }
    // A local version glues the words together: `torch2.9.0andhigher`.
    let after_conjunction = ["and", "or", "&"]
        .iter()
        .find_map(|word| words.strip_prefix(word));
    if let Some(rest) = after_conjunction {
        let rest = skip_joiners(rest);
        // "2.4 and up to 2.7" is a range, and ", and newer GPUs" is about something else.
        if strip_phrase(rest, "up to").is_some() {
            return None;
        }
        let (limit, rest) = either(rest, LATER, EARLIER)?;
        return (!text.starts_with(',') || ends_clause(rest)).then_some((limit, rest));
    }
    if let Some(found) = in_chinese(words) {
        return Some(found);
    }
    if let Some(rest) = strip_any(words, &["onwards", "onward", "upwards", "upward"]) {
        return Some((Limit::Floor, rest));
    }
    // These could also start the next clause, as in "torch 2.7, minimum CUDA 12.1".
    let floors = ["minimum", "min", "at least", "plus"];
    let bounds = ["maximum", "max", "at most"];
    let (limit, rest) = either(words, &floors, &bounds)?;
    ends_clause(rest).then_some((limit, rest))
}

/// What follows the "on" of "from 2.7 on", which adds nothing to the floor.
pub(super) fn skip_on(text: &str) -> &str {
    match strip_any(text.trim_start(), &["on", "up", "forward"]) {
        Some(rest) if ends_clause(rest) => rest,
        _ => text,
    }
}

fn is_followed_by_on(keyword_and_number: &str) -> bool {
    let number = keyword_and_number.trim_start_matches(|c: char| !c.is_ascii_digit());
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    skip_on(rest) != rest
}

fn in_chinese(text: &str) -> Option<(Limit, &str)> {
    let text = text.trim_start_matches(['及', '或', '版', '本']);
    let floors = ["以上", "以后", "之后", "更高", "更新"];
    let bounds = ["以下", "以前", "之前", "更低", "更早"];
    either(text, &floors, &bounds)
}

/// The phrase that `text` starts with, its limit, and what follows it and its fillers.
fn phrase_at(text: &str) -> Option<(&'static str, Limit, &str)> {
    for (phrases, limit) in [(FLOOR_PHRASES, Limit::Floor), (BOUND_PHRASES, Limit::Bound)] {
        for phrase in phrases {
            let Some(rest) = strip_phrase(text, phrase) else {
                continue;
            };
            // "See below: torch 2.7" points at a place on the page.
            if matches!(*phrase, "below" | "above") && rest.starts_with([':', '.']) {
                return None;
            }
            return Some((phrase, limit, skip_fillers(rest)));
        }
    }
    None
}

/// Skips the words that may stand between a limit and its version.
pub(super) fn skip_fillers(mut text: &str) -> &str {
    while let Some(rest) = strip_any(skip_joiners(text), FILLERS) {
        text = rest;
    }
    skip_joiners(text)
}

fn either<'a>(text: &'a str, floors: &[&str], bounds: &[&str]) -> Option<(Limit, &'a str)> {
    match strip_any(text, floors) {
        Some(rest) => Some((Limit::Floor, rest)),
        None => Some((Limit::Bound, strip_any(text, bounds)?)),
    }
}

fn strip_any<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    phrases.iter().find_map(|phrase| strip_phrase(text, phrase))
}

/// The words of `phrase` may be joined by anything, as in `prior-to`.
fn strip_phrase<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    // Nearly every call fails here, which keeps labels without limits quick to read.
    if text.as_bytes().first() != phrase.as_bytes().first() {
        return None;
    }
    let mut rest = text;
    for word in phrase.split(' ') {
        rest = skip_joiners(rest).strip_prefix(word)?;
    }
    ends_word(rest).then_some(rest)
}

fn ends_clause(rest: &str) -> bool {
    let next = rest.trim_start_matches(|c| matches!(c, ' ' | '-' | '_') || is_quote(c));
    !next.starts_with(|c: char| c.is_alphanumeric())
}
