//! Searches a log for the signs of `signs.toml`. `templates/scripts/paste.js` does the same on the pages.

use std::cmp::Reverse;
use std::str::FromStr;

use itertools::Itertools;

use super::log::{Hit, Log};
use crate::signs::{Pick, SIGNS, Sign, Unless};

#[derive(Clone)]
pub(super) struct Reader<'a> {
    log: &'a Log,
    refused_wheels: Vec<&'a str>,
    /// Hits that start before this place are out of date.
    since: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn of(log: &'a Log) -> Self {
        let refusals = log.find(SIGNS.refused_wheel.regex());
        Self {
            log,
            refused_wheels: refusals.map(|hit| hit.value()).collect(),
            since: 0,
        }
    }

    /// A reader of the log from its last install of torch on.
    pub(super) fn since_torch_install(&self) -> Self {
        let install = self.log.last(SIGNS.torch_install.regex());
        Self {
            since: install.as_ref().map_or(0, Hit::start),
            ..self.clone()
        }
    }

    /// Every value that the signs give, the surest first.
    pub(super) fn values(&self, signs: &[Sign]) -> impl Iterator<Item = String> {
        signs.iter().flat_map(|sign| self.values_of(sign))
    }

    pub(super) fn surest<T: FromStr>(&self, signs: &[Sign]) -> Option<T> {
        self.values(signs).find_map(|value| value.parse().ok())
    }

    fn values_of(&self, sign: &Sign) -> Vec<String> {
        let mut values = Vec::new();
        for hit in self.log.find(sign.pattern.regex()) {
            if self.counts(&hit, sign) {
                let value = sign.gives.clone() + &hit.joined_groups();
                values.push(SIGNS.spellings.get(&value).cloned().unwrap_or(value));
            }
        }
        match sign.pick {
            Pick::First => {}
            Pick::Last => values.reverse(),
            Pick::Commonest => {
                let counts = values.iter().cloned().counts();
                values.reverse();
                values.sort_by_key(|value| Reverse(counts[value]));
            }
        }
        values
    }

    fn counts(&self, hit: &Hit, sign: &Sign) -> bool {
        let is_refused = self
            .refused_wheels
            .iter()
            .any(|wheel| hit.text().contains(wheel));
        if hit.start() < self.since || is_refused {
            return false;
        }
        let context = self
            .log
            .lines_before(hit.end(), SIGNS.reach)
            .to_ascii_lowercase();
        !sign.unless.iter().any(|unless| applies(unless, &context))
    }
}

fn applies(unless: &Unless, context: &str) -> bool {
    let Some(found) = unless.pattern.regex().find(context.as_bytes()) else {
        return false;
    };
    let except = unless.except.as_ref();
    !except.is_some_and(|except| except.regex().is_match(found.as_bytes()))
}
