//! Shortening a quoted text to what could bear on a build, before the lock stores it.
//!
//! The lock is committed, so it must hold no secret, and must not change when a date or a download
//! count does. A part is left out only if the text reads the same without it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Label;
use super::keyword::is_quote;

/// Stands for a part whose mere presence counts, as an unknown word in a note does.
const OMITTED: &str = "[omitted]";
/// A longer run of letters is more likely to be a token than a word.
const MAX_WORD: usize = 16;

/// Each of these starts with its separator, so that it can be left out without a trace.
static CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^| ?[,;:(|—])[^,;:()|—]*[^,;:()|— ]\)?"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*[^\s,;()|]+"));
static PIECE_OF_URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[/:@?&#=]*[^/:@?&#=\s]+"));

static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\S*(?:://|[?&@][\w-]+[=.])\S*"));
static VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[<>=≤≥~!v]*[0-9]{1,2}(?:\.(?:[0-9]{1,2}|x|\*)){1,2}\+?$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern in the source")
}

/// `text` without the parts that are not about a build, as far as it still `reads_the_same`.
pub(super) fn redact(text: &str, reads_the_same: impl Fn(&str) -> bool) -> String {
    let mut text = text.to_owned();
    // One word, such as a version or a tag, is the label itself.
    if !text.contains(|c: char| c.is_whitespace() || c == '=') && !URL.is_match(&text) {
        return text;
    }
    let in_urls = URL.find_iter(&text).flat_map(|url| {
        PIECE_OF_URL
            .find_iter(url.as_str())
            .filter(|piece| !mentions_build(piece.as_str()))
            .map(move |piece| url.start() + piece.start()..url.start() + piece.end())
    });
    let in_urls = in_urls.collect();
    omit(&mut text, in_urls, &reads_the_same);

    let clauses = parts(&CLAUSE, &text, |clause| {
        // A cell such as "latest nightly" is about its column, though it names no version.
        let is_all = clause.len() == text.len();
        is_all || mentions_build(clause) || clause.split(' ').any(is_version)
    });
    omit(&mut text, clauses, &reads_the_same);

    let words = parts(&WORD, &text, |word| {
        is_plain(word) || is_version(word) || mentions_build(word)
    });
    omit(&mut text, words, &reads_the_same);
    text.trim().to_owned()
}

/// Whether the grammar finds anything in `text`, or it has a number beside a name that matters.
pub(super) fn mentions_build(text: &str) -> bool {
    if !Label::of_version(text).is_empty() {
        return true;
    }
    text.to_ascii_lowercase().contains("torch") && text.contains(|c: char| c.is_ascii_digit())
}

/// Where the parts of `text` stand that are not worth keeping.
fn parts(part: &Regex, text: &str, is_worth_keeping: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    part.find_iter(text)
        .filter(|part| !is_worth_keeping(part.as_str()))
        .map(|part| part.range())
        .collect()
}

fn omit(text: &mut String, parts: Vec<Range<usize>>, reads_the_same: impl Fn(&str) -> bool) {
    // From the end, so that the earlier ranges stay true.
    for part in parts.into_iter().rev() {
        let (before, after) = (&text[..part.start], &text[part.end..]);
        let content = text[part.clone()].trim_start_matches(|c: char| !c.is_alphanumeric());
        let separator = &text[part.start..part.end - content.len()];
        let closing = if content.ends_with(')') { ")" } else { "" };
        let without = format!("{before}{after}");
        let marked = format!("{before}{separator}{OMITTED}{closing}{after}");
        if let Some(shorter) = [without, marked]
            .into_iter()
            .find(|shorter| reads_the_same(shorter.trim()))
        {
            *text = shorter;
        }
    }
}

/// A word of ordinary prose, or a sign such as `>=`.
fn is_plain(word: &str) -> bool {
    let word = bare(word);
    let has_code = word.contains(|c: char| c.is_ascii_digit() || c == '_')
        || word.contains('=') && word.contains(char::is_alphabetic);
    !has_code && word.chars().count() <= MAX_WORD
}

fn is_version(word: &str) -> bool {
    VERSION.is_match(bare(word))
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_whitespace() || is_quote(c) || ".,;:()".contains(c))
}
