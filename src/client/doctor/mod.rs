//! `doctor`: from a log, or from an environment, to the cause of a failure.
//!
//! Each rule reads one kind of message. A cause is named only when the log shows it.

mod compare;
mod finding;
mod installed;
mod installing;
mod loading;
mod log;
mod packages;
mod remedy;
mod shown;
mod symbol;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use regex::bytes::Regex;

pub(crate) use finding::{Cause, Finding};
pub(crate) use installed::examine;
pub(crate) use log::{Log, LogError, Quote};
pub(crate) use remedy::remedy;
pub(crate) use shown::setup_shown;

use super::Setup;
use crate::python::ProjectName;
use crate::report::Level;
use log::Hit;
use packages::Packages;

/// A log, with what was read from it before any rule ran.
struct Case<'a> {
    log: &'a Log,
    setup: &'a Setup,
    packages: Packages<'a>,
    successes: BTreeMap<ProjectName, usize>,
}

type Rule = fn(&Case) -> Vec<Finding>;

/// What the log shows to be wrong, the most likely first.
pub(crate) fn read(log: &Log, setup: &Setup) -> Vec<Finding> {
    let case = Case {
        log,
        setup,
        packages: Packages::of(log),
        successes: installing::successes(log),
    };
    let found = loading::RULES
        .iter()
        .chain(installing::RULES)
        .flat_map(|rule| rule(&case))
        .collect();
    let quoted = |finding: Finding| Finding {
        evidence: log.quote(&finding.span),
        ..finding
    };
    ranked(found).into_iter().map(quoted).collect()
}

/// People paste their attempts in order, so the last error that stopped a program comes first,
/// unless another finding explains it.
fn ranked(found: Vec<Finding>) -> Vec<Finding> {
    let weight = |finding: &Finding| (finding.level, !finding.is_survived, finding.span.start);
    let found = found
        .into_iter()
        .sorted_by_key(|finding| Reverse(weight(finding)));
    let found = found
        .unique_by(|finding| (finding.cause, finding.package.clone()))
        .collect_vec();
    let is_repeat = |finding: &Finding, other: &Finding| {
        let is_vaguer = finding
            .package
            .as_ref()
            .is_none_or(|package| finding.cause == Cause::CpuTorch && package.as_str() == "torch");
        let is_same = other.cause == finding.cause
            && other.package != finding.package
            && other.package.is_some();
        is_vaguer && is_same && other.level >= finding.level
    };
    let rank = |finding: &Finding| {
        let follows = |other: &&Finding| {
            finding.level == Level::Error && finding.explains(other) || is_repeat(other, finding)
        };
        let effects = found
            .iter()
            .filter(follows)
            .map(|effect| (weight(effect), true));
        Reverse(effects.fold((weight(finding), false), Ord::max))
    };
    let is_told = |finding: &Finding| {
        let is_effect = |other: &Finding| {
            finding.level < other.level
                && other.package == finding.package
                && finding.cause != Cause::CachedWheel
        };
        found
            .iter()
            .any(|other| is_repeat(finding, other) || is_effect(other))
    };
    found
        .iter()
        .filter(|finding| !is_told(finding))
        .sorted_by_cached_key(|finding| rank(finding))
        .cloned()
        .collect()
}

impl Case<'_> {
    /// What `explain` makes of each place where the log has this message.
    fn each(&self, message: &Regex, explain: impl Fn(&Hit) -> Option<Finding>) -> Vec<Finding> {
        let found = self.log.find(message).filter_map(|hit| {
            let finding = explain(&hit)?.at(hit.span());
            Some(if self.packages.warning(hit.start()).is_some() {
                finding.survived()
            } else {
                finding
            })
        });
        found.collect()
    }

    fn is_installed_after(&self, package: &ProjectName, at: usize) -> bool {
        self.successes
            .get(package)
            .is_some_and(|installed| *installed >= at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_splice_of_logs_gives_findings_that_quote_it(cuts in prop::collection::vec((0..4000_usize, 0..400_usize, "\\PC{0,2}"), 1..6)) {
            let whole = concat!(
                include_str!("../../../tests/fixtures/logs/second-attempt.log"),
                include_str!("../../../tests/fixtures/logs/dll-other-torch.log"),
                include_str!("../../../tests/fixtures/logs/discarded-then-built.log"),
                include_str!("../../../tests/fixtures/logs/pip-hash.log"),
                include_str!("../../../tests/fixtures/logs/no-kernel-image.log"),
                include_str!("../../../tests/fixtures/logs/old-glibc-after-a-warning.log"),
            );
            let piece = |(start, length, joint): &(usize, usize, String)| whole.chars().skip(*start).take(*length).chain(joint.chars()).collect::<String>();
            let log = Log::read(format!("log: {}", cuts.iter().map(piece).join("")).as_bytes()).unwrap();
            for finding in read(&log, &setup_shown(&log)) {
                prop_assert!(!finding.evidence.is_empty());
            }
        }
    }
}
