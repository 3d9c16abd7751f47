//! The number after a keyword, with the limit or the list that it is part of.

use super::Claim;
use super::keyword::{is_hash, is_quote, keywords_at, leading, skip_joiners};
use super::limit::{self, Limit};
use crate::python::Dotted;

/// No major version is this high, so such a number is a version without its dots, like `128`.
const FIRST_PACKED: u16 = 50;
/// The majors in a list such as "11.8, 12.6, 13.0" are this close to each other.
const MAJORS_APART: u16 = 2;

pub(super) struct Number<'a> {
    pub version: Dotted,
    pub limit: Option<Limit>,
    /// It is part of a list or a range: "12.6, 12.8", "3.9–3.12" or ">=2.4,<2.7".
    pub is_one_of_several: bool,
    /// The text after it, and after the words of its limit.
    pub rest: &'a str,
}

impl<'a> Number<'a> {
    /// `lead` is the limit that stood before the keyword.
    pub(super) fn after_keyword(text: &'a str, lead: Option<Limit>) -> Option<Self> {
        let mut text = skip_joiners(text);
        if lead.is_some() {
            text = limit::skip_fillers(text);
        }
        let (limit_before, (version, rest)) = if let Some(plain) = dotted(text) {
            (lead, plain)
        } else {
            let (limit, number) = limit::before_number(text)?;
            (Some(limit), dotted(number)?)
        };
        let (limit_after, rest) = match limit::after_number(skip_wildcard(rest)) {
            Some((limit, rest)) => (Some(limit), rest),
            None if limit_before.is_some() => (None, limit::skip_on(rest)),
            None => (limit_after_suffix(rest), rest),
        };
        let limits_conflict =
            matches!((limit_before, limit_after), (Some(first), Some(second)) if first != second);
        Some(Self {
            version,
            limit: limit_before.or(limit_after),
            is_one_of_several: limits_conflict || ends_range(rest) || lists_another(version, rest),
            rest,
        })
    }

    /// Whether it names one version and no other.
    pub(super) fn is_exact(&self) -> bool {
        self.limit.is_none() && !self.is_one_of_several
    }
}

/// Up to three numbers with dots between them, and the text after them.
fn dotted(text: &str) -> Option<(Dotted, &str)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let first = leading(text, u8::is_ascii_digit);
    if first.len() > 4 {
        return None;
    }
    let mut parts = [first.parse().ok()?, 0, 0];
    let mut count = 1;
    let mut rest = &text[first.len()..];
    while count < parts.len()
        && parts[0] < FIRST_PACKED
        && let Some(next) = rest.strip_prefix('.')
    {
        let digits = leading(next, u8::is_ascii_digit);
        // In `rocm6.1.4d510c3a44` the 4 starts a commit hash.
        if !(1..=2).contains(&digits.len()) || is_hash(leading(next, u8::is_ascii_alphanumeric)) {
            break;
        }
        parts[count] = digits.parse().ok()?;
        count += 1;
        rest = &next[digits.len()..];
    }
    Some((Dotted::new(&parts[..count]), rest))
}

/// Skips the end of `12.x` or `2.7.*`.
pub(super) fn skip_wildcard(text: &str) -> &str {
    text.strip_prefix(".x")
        .or(text.strip_prefix(".*"))
        .unwrap_or(text)
}

/// In "2.7.0+cu128 or later" and "2.8.0a0 or later" the limit follows the rest of the version.
fn limit_after_suffix(rest: &str) -> Option<Limit> {
    let is_suffix = ["+", "a0", ".dev", "rc"]
        .iter()
        .any(|start| rest.starts_with(start));
    if !is_suffix {
        return None;
    }
    let (limit, _) = limit::after_number(&rest[rest.find(' ')?..])?;
    Some(limit)
}

/// Whether `rest` goes on to the other end of a range, as in ", <2.7" or " (up to 2.7)".
fn ends_range(rest: &str) -> bool {
    const ENDS: [&str; 10] = [
        "<", "≤", "!=", "up to", "until", "through", "older", "earlier", "lower", "below",
    ];
    if !rest.starts_with([' ', ',', ';', '(', '<', '≤', '!']) {
        return false;
    }
    let text = rest.trim_start_matches([' ', ',', ';', '(']);
    let text = ["and ", "or ", "but "]
        .iter()
        .find_map(|word| text.strip_prefix(word))
        .unwrap_or(text);
    match limit::before_number(text) {
        Some((_, next)) if dotted(next).is_some_and(|(end, _)| end.minor().is_some()) => true,
        // In "CUDA 12.6, up to torch 2.7" the limit belongs to the next keyword.
        Some((_, next)) if keywords_at(next).next().is_some() => false,
        _ => ENDS.iter().any(|end| text.starts_with(end)),
    }
}

/// Whether `rest` goes on with another version like `version`, as in ", 12.8" or "–3.12".
fn lists_another(version: Dotted, rest: &str) -> bool {
    const SEPARATORS: [&str; 12] = [
        ",", "/", "&", "-", "–", "—", "~", "to ", "and ", "or ", ";", "\n",
    ];
    let rest = skip_wildcard(rest).trim_start_matches(is_quote);
    // The `t` is that of a free-threaded Python, as in "3.13t, 3.14t".
    let after_t = rest.trim_start_matches([' ', 't']);
    let next = SEPARATORS.iter().find_map(|separator| {
        after_t
            .strip_prefix(separator)
            .or_else(|| rest.trim_start().strip_prefix(separator))
    });
    let Some(next) = next else {
        return false;
    };
    let next = next.trim_start().trim_start_matches(is_quote);
    let major = leading(next, u8::is_ascii_digit);
    let is_near = major
        .parse()
        .is_ok_and(|major: u16| major.abs_diff(version.major()) <= MAJORS_APART);
    let has_minor = skip_wildcard(&next[major.len()..]).starts_with('.');
    is_near && has_minor == version.minor().is_some()
}

/// Reads a version without its dots. Three digits have two readings: `211` is 2.1.1 or 2.11.
pub(super) fn unpack<T>(digits: u16, value_of: impl Fn(&[u16]) -> T) -> Option<Claim<T>> {
    let [thousands, hundreds, tens, ones] = [1000, 100, 10, 1].map(|place| digits / place % 10);
    Some(match digits {
        10..100 => Claim::One(value_of(&[tens, ones])),
        100..1000 if tens == 0 => Claim::One(value_of(&[hundreds, 0, ones])),
        100..1000 => Claim::Either(
            value_of(&[hundreds, tens, ones]),
            value_of(&[hundreds, tens * 10 + ones]),
        ),
        // `2100` is 2.10.0. With a minor outside 10 to 29, it is some other number.
        1000..10000 if matches!(hundreds, 1 | 2) => {
            Claim::One(value_of(&[thousands, hundreds * 10 + tens, ones]))
        }
        _ => return None,
    })
}
