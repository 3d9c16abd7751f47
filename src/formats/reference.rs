//! Finding the names, paths and URLs of wheels in free text.

use std::ops::Range;

/// No name or URL is longer, and the limit keeps the search linear.
const MAX_LENGTH: usize = 8192;

/// Where each reference to a wheel stands in `text`. Templates are left out.
pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut taken = 0;
    memchr::memmem::find_iter(text.as_bytes(), ".whl").filter_map(move |dot| {
        let (before, rest) = (text.get(taken..dot)?, &text[dot + 4..]);
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        if goes_on(rest) || rest.strip_prefix('.').is_some_and(goes_on) {
            return None;
        }
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_LENGTH))..];
        let word =
            before.rsplit(|c: char| c.is_whitespace() || "\"'<>`|]“”‘’，：".contains(c)).next().unwrap_or(before);
        let start = dot - start_in(word).len();
        let suffix = if rest.starts_with(['?', '#']) && is_url(&text[start..dot]) {
            rest.find(|c: char| c.is_whitespace() || "\"'<>`|]),;".contains(c)).unwrap_or(rest.len())
        } else {
            0
        };
        let end = dot + 4 + rest[..suffix].trim_end_matches(['.', '?']).len();
        taken = end;
        // In `<package>-1.0-….whl` and `<TAG>/a.whl`, the part after the `>` is no reference.
        let follows_placeholder = text[..start].ends_with(['>', ']']) && !goes_on(&text[start..]);
        (start < dot && !follows_placeholder && !is_template(&text[start..dot])).then_some(start..end)
    })
}

/// `word` without what is glued to its front: `(`, `pkg@`, `url=`, the cell before it.
fn start_in(word: &str) -> &str {
    // A proxy's URL holds another URL after a slash, and is the one to keep.
    let mut schemes = memchr::memmem::rfind_iter(word.as_bytes(), "://")
        .map(|colon| word[..colon].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    match schemes.find(|start| !word[..*start].ends_with('/')) {
        Some(start) => &word[start..],
        None if has_scheme(word) => word,
        None => word.rsplit([',', ';', '(', '[', '=', '@']).next().unwrap_or(word).trim_start_matches('*'),
    }
}

pub(super) fn is_url(reference: &str) -> bool {
    reference.contains("://")
}

/// Also `javascript:` and `file:`, but not a Windows drive.
pub(super) fn has_scheme(reference: &str) -> bool {
    reference.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) && rest.contains('/')
    })
}

/// Whether a link or a cell as a whole points to a wheel.
pub(super) fn is_wheel(reference: &str) -> bool {
    let path = without_suffix(reference);
    path.strip_suffix(".whl").is_some() && !is_template(path)
}

pub(super) fn is_sdist(reference: &str) -> bool {
    let name = without_suffix(reference).rsplit('/').next().unwrap_or_default();
    let stem = [".tar.gz", ".zip", ".tar.bz2"].iter().find_map(|extension| name.strip_suffix(extension));
    stem.and_then(|stem| stem.rsplit_once('-'))
        .is_some_and(|(_, version)| version.replace("%2B", "+").parse::<crate::python::Version>().is_ok())
}

/// Without its query and fragment.
pub(super) fn without_suffix(reference: &str) -> &str {
    reference.split(['?', '#']).next().unwrap_or(reference)
}

fn is_template(reference: &str) -> bool {
    let has_unknown_python = || {
        reference.match_indices("-cp").any(|(at, _)| {
            let rest = reference[at + 3..].trim_start_matches(|c: char| c.is_ascii_digit());
            rest.starts_with(['x', 'X', 'N'])
        })
    };
    let has_windows_variable = || reference.starts_with('%') && reference.contains("%/");
    reference.contains(['{', '}', '$', '*', '<', '>', '…'])
        || ["...", "X.Y", "x.y", "XXX"].iter().any(|blank| reference.contains(blank))
        || has_unknown_python()
        || has_windows_variable()
}
