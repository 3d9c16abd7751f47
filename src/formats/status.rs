//! The words and marks that tell how a build went. They are no list of words for yes and no.

use crate::model::Status;

/// No status is longer, and the limit spares a huge cell from being copied.
const MAX_LENGTH: usize = 40;

#[rustfmt::skip]
const BUILT: &[&str] = &[
    "ok", "okay", "built", "success", "successful", "succeeded", "pass", "passed", "passing", "yes",
    "y", "true", "1", "done", "complete", "completed", "present", "available", "ready", "published",
    "released", "uploaded", "stable", "tested", "untested", "latest", "new", "current", "beta",
    "alpha", "preview", "nightly", "legacy", "deprecated", "active", "recommended", "supported",
    "verified", "working", "works", "experimental", "white check mark", "heavy check mark",
];
#[rustfmt::skip]
const FAILED: &[&str] = &[
    "failed", "fail", "failure", "failing", "error", "errored", "broken", "timeout", "timed out",
    "oom", "no", "n", "false", "0", "ko",
];
#[rustfmt::skip]
const SKIPPED: &[&str] = &[
    "skipped", "skip", "n/a", "na", "none", "missing", "not built", "unsupported", "cancelled",
    "canceled", "pending", "queued", "planned", "todo", "building",
];

/// The status that `text` starts with, as in "✅ 2.8.3" or "failed: out of memory".
pub(super) fn status_of(text: &str) -> Option<Status> {
    let mark = text.chars().next()?;
    // GitHub's `:x:` is a cross. A bare `x` may as well be a tick.
    if "✅✔✓☑🟢🟩👍√".contains(mark) {
        Some(Status::Built)
    } else if "❌✗✘✖✕×❎🔴🟥💥".contains(mark) || text.starts_with(":x:") {
        Some(Status::Failed)
    } else if "⏭➖⚪⬜🚫⏳🚧".contains(mark) || is_dashes(text) {
        Some(Status::Skipped)
    } else {
        of_words(text)
    }
}

fn of_words(text: &str) -> Option<Status> {
    let start = &text[..text.floor_char_boundary(MAX_LENGTH)];
    let words = start
        .trim_start_matches(':')
        .split([':', '(', ',', '!'])
        .next()?
        .trim_end_matches([' ', '.'])
        .to_ascii_lowercase()
        .replace(['_', '-'], " ");
    let words = words.strip_prefix("build ").unwrap_or(&words);
    if BUILT.contains(&words) {
        Some(Status::Built)
    } else if FAILED.contains(&words) {
        Some(Status::Failed)
    } else if SKIPPED.contains(&words) {
        Some(Status::Skipped)
    } else {
        None
    }
}

/// Whether a cell only stands in for a blank, as `—` and `n/a` do.
pub(super) fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 6] = ["n/a", "#n/a", "na", "nan", "none", "null"];
    is_dashes(text) || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn is_dashes(text: &str) -> bool {
    text.chars().all(|dash| "-–—−".contains(dash))
}
