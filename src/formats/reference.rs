//! Finding the names, paths and URLs of wheels in free text.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// No name or URL is longer, and the limit keeps the search linear.
const MAX_LENGTH: usize = 8192;

static EXTENSION: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(".whl"));

/// Where each reference to a wheel stands in `text`. Templates are left out.
pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut taken = 0;
    EXTENSION.find_iter(text.as_bytes()).filter_map(move |dot| {
        let (before, rest) = (text.get(taken..dot)?, &text[dot + 4..]);
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        if goes_on(rest) || rest.strip_prefix('.').is_some_and(goes_on) {
            return None;
        }
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_LENGTH))..];
        let word = last_word(before);
        let start = dot - start_in(word).len();
        let suffix = if rest.starts_with(['?', '#']) && is_url(&text[start..dot]) {
            rest.find(|c: char| c.is_whitespace() || "\"'<>`|]),;".contains(c))
                .unwrap_or(rest.len())
        } else {
            0
        };
        let end = dot + 4 + rest[..suffix].trim_end_matches(['.', '?']).len();
        taken = end;
        // In `<package>-1.0-….whl` and `<TAG>/a.whl`, the part after the `>` is no reference.
        let follows_placeholder = text[..start].ends_with(['>', ']']) && !goes_on(&text[start..]);
        (start < dot && !follows_placeholder && !is_template(&text[start..dot]))
            .then_some(start..end)
    })
}

fn last_word(text: &str) -> &str {
    let is_break = |byte: u8| {
        byte.is_ascii_whitespace()
            || matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'`' | b'|' | b']')
    };
    let word = &text[text.bytes().rposition(is_break).map_or(0, |at| at + 1)..];
    if word.is_ascii() {
        word
    } else {
        word.rsplit(|c: char| c.is_whitespace() || "“”‘’，：".contains(c))
            .next()
            .unwrap_or(word)
    }
}

/// `word` without what is glued to its front: `(`, `pkg@`, `url=`, the cell before it.
fn start_in(word: &str) -> &str {
    // A proxy's URL holds another URL after a slash, and is the one to keep.
    let mut schemes = memchr::memrchr_iter(b':', word.as_bytes())
        .filter(|colon| word[*colon..].starts_with("://"))
        .map(|colon| {
            word[..colon]
                .trim_end_matches(|c: char| c.is_ascii_alphabetic())
                .len()
        });
    match schemes.find(|start| !word[..*start].ends_with('/')) {
        Some(start) => &word[start..],
        None if has_scheme(word) => word,
        None => word
            .rsplit([',', ';', '(', '[', '=', '@'])
            .next()
            .unwrap_or(word)
            .trim_start_matches('*'),
    }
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
    path.strip_suffix(".whl").is_some() && !is_template(path)
}

/// A link such as `/a.whl/download` or `?file=a.whl`, from which installers cannot take the name.
pub(super) fn hides_wheel(link: &str) -> bool {
    link.contains(".whl/") || link[without_suffix(link).len()..].contains(".whl")
}

pub(super) fn is_sdist(reference: &str) -> bool {
    let name = without_suffix(reference)
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let stem = [".tar.gz", ".zip", ".tar.bz2"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension));
    stem.and_then(|stem| stem.rsplit_once('-'))
        .is_some_and(|(_, version)| {
            version
                .replace("%2B", "+")
                .parse::<crate::python::Version>()
                .is_ok()
        })
}

/// Without its query and fragment.
pub(super) fn without_suffix(reference: &str) -> &str {
    &reference[..memchr::memchr2(b'?', b'#', reference.as_bytes()).unwrap_or(reference.len())]
}

/// A placeholder, a wildcard, an ellipsis, or `cp3XX`.
fn is_template(reference: &str) -> bool {
    let bytes = reference.as_bytes();
    let is_blank = |at: usize| match bytes[at..] {
        [b'{' | b'}' | b'$' | b'*' | b'<' | b'>', ..]
        | [b'.', b'.', b'.', ..]
        | [b'X', b'.', b'Y', ..]
        | [b'x', b'.', b'y', b'.' | b'-' | b'+', ..]
        | [b'X', b'X', b'X', ..] => true,
        [b'-', b'c', b'p', ..] => {
            matches!(
                bytes[at + 3..].iter().find(|byte| !byte.is_ascii_digit()),
                Some(b'x' | b'X' | b'N')
            )
        }
        _ => false,
    };
    (0..bytes.len()).any(is_blank)
        || reference.contains('…')
        || reference.starts_with('%') && reference.contains("%/")
}
