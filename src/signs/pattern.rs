//! A pattern of `signs.toml`, with its named parts filled in.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

pub(super) const FILE: &str = include_str!("signs.toml");

#[derive(Deserialize)]
struct Parts {
    parts: BTreeMap<String, Vec<String>>,
}

/// `pattern` with each `{name}` replaced by the part of that name, which may use other parts.
pub(crate) fn expanded(pattern: &str) -> String {
    static PARTS: LazyLock<Parts> =
        LazyLock::new(|| toml::from_str(FILE).expect("signs.toml is valid"));
    let mut pattern = pattern.to_owned();
    for (name, alternatives) in &PARTS.parts {
        let placeholder = format!("{{{name}}}");
        if pattern.contains(&placeholder) {
            let part = format!("(?:{})", expanded(&alternatives.join("|")));
            pattern = pattern.replace(&placeholder, &part);
        }
    }
    pattern
}

/// It is read from a list of alternatives, and written as one regular expression.
#[derive(Clone, Deserialize, Serialize)]
#[serde(from = "Vec<String>", into = "String")]
pub(crate) struct Pattern {
    source: String,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    /// Its classes are ASCII, as a browser's are. It is compiled on first use.
    pub(crate) fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            Regex::new(&format!("(?-u){}", self.source)).expect("the pattern is valid")
        })
    }
}

impl From<Vec<String>> for Pattern {
    fn from(alternatives: Vec<String>) -> Self {
        Self {
            source: expanded(&alternatives.join("|")),
            compiled: OnceLock::new(),
        }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source
    }
}
