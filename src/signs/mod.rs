//! The signs by which a log shows its environment. `signs.toml` has them, and explains each field.
//!
//! They are data so that `doctor` and the pages read a log alike.

mod pattern;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub(crate) use pattern::{Pattern, expanded};

use crate::pytorch::Gpu;

pub(crate) static SIGNS: LazyLock<Signs> =
    LazyLock::new(|| toml::from_str(pattern::FILE).expect("signs.toml is valid"));

#[derive(Deserialize, Serialize)]
pub(crate) struct Signs {
    pub max_hits: usize,
    pub reach: usize,
    max_paste: usize,
    max_word: usize,
    pub cleaning: Cleaning,
    pub torch_install: Pattern,
    pub refused_wheel: Pattern,
    pub spellings: BTreeMap<String, String>,
    pub torch: Vec<Sign>,
    pub accel: Vec<Sign>,
    local_accel: Vec<Sign>,
    local_container: Vec<Sign>,
    pub python: Vec<Sign>,
    pub os: Vec<Sign>,
    pub cpu: Vec<Sign>,
    pub gpu_name: Vec<Sign>,
    pub gpu_mention: Vec<Sign>,
    pub gpu: Vec<Sign>,
    pub cxx11abi: Vec<Sign>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Cleaning {
    pub rewrites: Vec<Rewrite>,
    pub line_prefix: Pattern,
    /// The first and last code point of each range, in rising order.
    blanks: Vec<(u32, u32)>,
}

impl Cleaning {
    pub(crate) fn is_blank(&self, c: char) -> bool {
        let code = u32::from(c);
        let range = self.blanks.iter().find(|(_, last)| code <= *last);
        range.is_some_and(|(first, _)| code >= *first)
    }
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Rewrite {
    pub pattern: Pattern,
    pub with: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sign {
    pub pattern: Pattern,
    #[serde(default)]
    pub gives: String,
    #[serde(default)]
    pub pick: Pick,
    #[serde(default)]
    pub unless: Vec<Unless>,
}

/// Which of a sign's hits counts most.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pick {
    #[default]
    Last,
    First,
    Commonest,
}

/// What rules out a hit.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unless {
    pub pattern: Pattern,
    pub except: Option<Pattern>,
}

/// The signs and the names of GPUs, as `readPaste` in `templates/scripts/paste.js` takes them.
pub(crate) fn signs_json() -> String {
    let mut signs = json!(*SIGNS);
    signs["cards"] = Gpu::cards()
        .map(|(name, gpu)| json!({ "name": name, "gpu": gpu }))
        .collect();
    signs.to_string()
}
