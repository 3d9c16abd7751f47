//! Finding the names, paths and URLs of wheels in free text.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::python::Version;

/// No name or URL is longer, and the limit keeps the search linear.
const MAX_LENGTH: usize = 8192;
const EXTENSION: &str = ".whl";
/// The curly quotes and the Chinese punctuation that may stand right beside a URL.
const WIDE_PUNCTUATION: &str = "“”„‘’«»，：";

/// Where each `.whl` stands in `text`. Installers take only lower case, but any case is found here,
/// so that such a file is reported and not passed over.
pub(super) fn extensions(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'w', b'W', bytes).filter_map(|w| {
        let dot = w.checked_sub(1)?;
        let extension = bytes.get(dot..dot + EXTENSION.len())?;
        extension
            .eq_ignore_ascii_case(EXTENSION.as_bytes())
            .then_some(dot)
    })
}

pub(super) fn has_extension(text: &str) -> bool {
    extensions(text).next().is_some()
}

/// `name` without the `.whl` at its end.
pub(super) fn strip_extension(name: &str) -> Option<&str> {
    let (stem, extension) = name.split_at_checked(name.len().checked_sub(EXTENSION.len())?)?;
    extension.eq_ignore_ascii_case(EXTENSION).then_some(stem)
}

/// Where each reference to a wheel stands in `text`. Templates are left out.
pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut previous_end = 0;
    extensions(text).filter_map(move |dot| {
        let before = text.get(previous_end..dot)?;
        let after = &text[dot + EXTENSION.len()..];
        // `.whlx` and `.whl.metadata` are other files.
        if starts_word(after.strip_prefix('.').unwrap_or(after)) {
            return None;
        }
        let stem = without_glued_front(last_word(before));
        let start = dot - stem.len();
        let mut end = dot + EXTENSION.len();
        if after.starts_with(['?', '#']) && is_url(stem) {
            end += query_and_fragment(after).len();
        }
        previous_end = end;
        // In `<package>-1.0-….whl` and `<TAG>/a.whl`, the part after the `>` is no reference.
        let follows_placeholder = text[..start].ends_with(['>', ']']) && !starts_word(stem);
        if stem.is_empty() || follows_placeholder || is_template(stem) {
            return None;
        }
        Some(start..end)
    })
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// The part of a URL that `text` starts with, without the punctuation of the sentence around it.
fn query_and_fragment(text: &str) -> &str {
    let is_end =
        |c: char| c.is_whitespace() || "\"'<>`|]),;".contains(c) || WIDE_PUNCTUATION.contains(c);
    text[..text.find(is_end).unwrap_or(text.len())].trim_end_matches(['.', '?'])
}

fn last_word(text: &str) -> &str {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_LENGTH))..];
    let is_break = |byte: u8| {
        byte.is_ascii_whitespace()
            || matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'`' | b'|' | b']')
    };
    let word = &text[text.bytes().rposition(is_break).map_or(0, |at| at + 1)..];
    if word.is_ascii() {
        return word;
    }
    word.rsplit(|c: char| c.is_whitespace() || WIDE_PUNCTUATION.contains(c))
        .next()
        .unwrap_or(word)
}

/// `word` without what is glued to its front: `(`, `pkg@`, `url=`, the cell before it.
fn without_glued_front(word: &str) -> &str {
    for colon in memchr::memrchr_iter(b':', word.as_bytes()) {
        if !word[colon..].starts_with("://") {
            continue;
        }
        let front = word[..colon].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        // A proxy's URL holds another URL after a slash, and is the one to keep.
        if !front.ends_with('/') {
            return &word[front.len()..];
        }
    }
    if has_scheme(word) {
        return word;
    }
    let last = word.rsplit([',', ';', '(', '[', '=', '@']).next();
    // `sha256sum` marks a binary file with a star.
    last.unwrap_or(word).trim_start_matches('*')
}

pub(super) fn is_url(reference: &str) -> bool {
    reference.contains("://")
}

/// Also `javascript:` and `file:`, but not a Windows drive.
pub(super) fn has_scheme(reference: &str) -> bool {
    reference.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.len() > 1
            && scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
            && rest.contains('/')
    })
}

/// Whether a link or a cell as a whole points to a wheel.
pub(super) fn is_wheel(reference: &str) -> bool {
    let path = without_suffix(reference);
    strip_extension(path).is_some() && !is_template(path)
}

/// A link such as `/a.whl/download` or `?file=a.whl`, from which installers cannot take the name.
pub(super) fn hides_wheel(link: &str) -> bool {
    link.contains(".whl/") || has_extension(&link[without_suffix(link).len()..])
}

pub(super) fn is_sdist(reference: &str) -> bool {
    let name = file_name(reference);
    let stem = [".tar.gz", ".zip", ".tar.bz2"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension));
    stem.and_then(|stem| stem.rsplit_once('-'))
        .is_some_and(|(_, version)| version.replace("%2B", "+").parse::<Version>().is_ok())
}

/// Without its query and fragment.
pub(super) fn without_suffix(reference: &str) -> &str {
    &reference[..memchr::memchr2(b'?', b'#', reference.as_bytes()).unwrap_or(reference.len())]
}

/// The last part of its path, as spelled.
pub(super) fn file_name(reference: &str) -> &str {
    let path = without_suffix(reference);
    &path[memchr::memrchr2(b'/', b'\\', path.as_bytes()).map_or(0, |slash| slash + 1)..]
}

pub(super) fn decoded_file_name(reference: &str) -> Cow<'_, str> {
    percent_decode_str(file_name(reference)).decode_utf8_lossy()
}

/// Whether it has a placeholder, a variable, a wildcard or an ellipsis.
fn is_template(reference: &str) -> bool {
    let bytes = reference.as_bytes();
    let has_cmd_variable = reference.starts_with('%') && reference.contains("%/");
    (0..bytes.len()).any(|at| starts_with_placeholder(&bytes[at..]))
        || reference.contains('…')
        || has_cmd_variable
}

/// It looks at bytes, in one pass, because every reference of a catalog is tested.
fn starts_with_placeholder(text: &[u8]) -> bool {
    match text {
        [b'{' | b'}' | b'$' | b'*' | b'<' | b'>', ..]
        | [b'.', b'.', b'.', ..]
        | [b'X', b'.', b'Y', ..]
        | [b'x', b'.', b'y', b'.' | b'-' | b'+', ..]
        | [b'X', b'X', b'X', ..] => true,
        // A Python tag such as `cp3XX` or `cp3NN`.
        [b'-', b'c', b'p', version @ ..] => {
            let after_digits = version.iter().find(|byte| !byte.is_ascii_digit());
            matches!(after_digits, Some(b'x' | b'X' | b'N'))
        }
        _ => false,
    }
}
