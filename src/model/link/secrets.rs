//! Which parts of an address may be published or printed.
//!
//! Any query key can carry a token, so the harmless keys are listed and all others are suspect.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// Query keys that choose a file or its form, and grant no access. Case is ignored.
#[rustfmt::skip]
const HARMLESS_KEYS: &[&str] = &[
    // The file itself, and not a page about it.
    "download", "dl", "raw", "inline", "alt", "viasf", "use_mirror",
    // Which file, and which version of it.
    "path", "file", "filename", "filepath", "job", "ref", "ref_type", "at", "rev", "revision",
    "branch", "tag", "v", "version", "versionid", "generation",
    // A sheet of a spreadsheet, as CSV.
    "format", "output", "export", "gid", "single", "sheet", "tqx",
    // A view of a README or a build log.
    "tab", "plain", "page", "per_page", "view", "pr", "check_suite_focus", "buildid",
];

/// Keys that are part of a host's public sharing links, and could be a signature elsewhere.
const SHARING_KEYS: [(&str, &[&str]); 4] = [
    ("dropbox.com", &["rlkey", "st", "e"]),
    ("dl.dropboxusercontent.com", &["rlkey", "st", "e"]),
    ("drive.google.com", &["id", "usp"]),
    ("docs.google.com", &["id", "usp"]),
];

const HIDDEN: &str = "***";

/// What stands before the `@` of an address.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?<start> // ) (?:
            [^\s/:]* : \d* [^\s\d/] \S*   # a password, which is no port and may hold a slash
          | [^\s/]*                       # a user name or token
        ) @
        | (?<word_start> ^ | [\s'"`=] ) [\w.%-]+ : [^\s/\\]+ @   # a password with no scheme before it
        "#,
    )
});

/// A word with a query in it, or with a fragment that holds a value.
static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?<start> [^\s?\#]+ (?: \? | \#\w+= ) )
        (?<rest> \S* [^\s'"`),.:;] )   # without the punctuation of the sentence around it
        "#,
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Whether `query` is known to hold no secret, in an address on `host`.
pub(super) fn is_harmless(host: &str, query: &str) -> bool {
    query.split('&').all(|pair| is_harmless_pair(host, pair))
}

fn is_harmless_pair(host: &str, pair: &str) -> bool {
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    // A value must not hold a second pair, or an address with a password.
    if percent_decode_str(value).any(|byte| matches!(byte, b'=' | b'@' | b'?')) {
        return false;
    }
    let host = host.strip_prefix("www.").unwrap_or(host);
    let sharing_keys = SHARING_KEYS
        .iter()
        .filter(|(owner, _)| *owner == host)
        .flat_map(|(_, keys)| *keys);
    let mut known_keys = HARMLESS_KEYS.iter().chain(sharing_keys);
    pair.is_empty() || known_keys.any(|known| key.eq_ignore_ascii_case(known))
}

/// `text` with whatever could be a secret in an address replaced. The address need not be valid:
/// messages quote just those that were refused.
pub(super) fn hide(text: &str) -> Cow<'_, str> {
    if !text.contains(['@', '?', '#']) {
        return text.into();
    }
    let text = CREDENTIAL.replace_all(text, format!("${{start}}${{word_start}}{HIDDEN}@"));
    let text = QUERY.replace_all(&text, |found: &Captures<'_>| {
        let (start, rest) = (&found["start"], &found["rest"]);
        // A rule's pattern may hold a `?` too.
        let is_address = start.contains("://") || rest.contains('=');
        if !is_address || start.ends_with("#sha256=") {
            found[0].to_owned()
        } else if start.ends_with('?') {
            format!("{start}{}", rest.split('&').map(hide_pair).join("&"))
        } else {
            format!("{start}{HIDDEN}")
        }
    });
    text.into_owned().into()
}

/// The key stays, so that the reader can tell which one was refused.
fn hide_pair(pair: &str) -> Cow<'_, str> {
    if is_harmless_pair("", pair) {
        return pair.into();
    }
    // A token in base64 ends in `=`, and is no key.
    match pair.trim_end_matches('=').split_once('=') {
        Some((key, _)) => format!("{key}={HIDDEN}").into(),
        None => HIDDEN.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Link;

    #[test]
    fn only_the_secret_is_hidden() {
        for (text, shown) in [
            (
                "at https://me:pw@h.example/a.",
                "at https://***@h.example/a.",
            ),
            ("'https://me:p/w@d@h.example'", "'https://***@h.example'"),
            ("`me:pw@h.example/a`", "`***@h.example/a`"),
            ("(a.whl?ref=x&key=pw), or", "(a.whl?ref=x&key=***), or"),
            ("https://h.example/?cHc=", "https://h.example/?***"),
            (
                "https://h.example/#token=pw",
                "https://h.example/#token=***",
            ),
        ] {
            assert_eq!(hide(text), shown);
        }
        for harmless in [
            "is it there? Run `pip install a @ https://h.example/a.whl#sha256=00`",
            "no wheel matches `*/cu12?/*`",
            "http://127.0.0.1:80/@scope/a?ref=main",
            "replace OWNER/wheelgrid@REF, as docs/hosts.md#s3 says",
        ] {
            assert_eq!(hide(harmless), harmless);
        }
    }

    #[test]
    fn the_manual_lists_every_harmless_key() {
        let page = include_str!("../../../docs/publishing.md").to_lowercase();
        let sharing_keys = SHARING_KEYS.iter().flat_map(|(_, keys)| *keys);
        for key in HARMLESS_KEYS.iter().chain(sharing_keys) {
            assert!(page.contains(&format!("`{key}`")), "{key}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn a_secret_is_neither_a_link_nor_shown(
            secret in "[0-9!$*+~']{0,3}hunter2[a-z0-9!$*+~=]{0,3}",
            key in "(x-|access_|api)?(key|auth|code|k|t|sig|Token|session)",
            form in prop::sample::select(vec![
                "https://me:SECRET@h.example/a.whl",
                "https://SECRET@h.example/a.whl",
                "https://h.example/a.whl?KEY=SECRET",
                "https://h.example/a.whl?download=true&KEY=SECRET&ref=main#sha256=00",
                "https://h.example/a.whl?ref=main;KEY=SECRET",
            ]),
        ) {
            let address = form.replace("KEY", &key).replace("SECRET", &secret);
            prop_assert!(address.parse::<Link>().is_err());
            let message = format!("`{address}` is wrong");
            prop_assert!(!hide(&message).contains("hunter2"), "{}", hide(&message));
        }
    }
}
