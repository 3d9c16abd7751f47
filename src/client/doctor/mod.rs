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
#[cfg(test)]
mod paste_tests;
mod ranking;
mod reader;
mod remedy;
mod shown;
mod symbol;
mod traceback;

use std::collections::BTreeMap;

use regex::bytes::Regex;

pub(crate) use finding::{Cause, Finding};
pub(crate) use installed::examine;
pub(crate) use log::{Log, LogError, Quote};
pub(crate) use remedy::remedy;
pub(crate) use shown::setup_shown;

use super::Setup;
use crate::python::ProjectName;
use log::Hit;
use packages::Packages;

/// A log, with what was read from it before any rule ran.
struct Case<'a> {
    log: &'a Log,
    setup: &'a Setup,
    packages: Packages<'a>,
    /// Where in the log each package was last reported as installed.
    last_installs: BTreeMap<ProjectName, usize>,
}

type Rule = fn(&Case) -> Vec<Finding>;

/// What the log shows to be wrong, the most likely first.
pub(crate) fn read(log: &Log, setup: &Setup) -> Vec<Finding> {
    let case = Case {
        log,
        setup,
        packages: Packages::of(log),
        last_installs: installing::last_installs(log),
    };
    let rules = loading::RULES.iter().chain(installing::RULES);
    let mut findings = ranking::ranked(rules.flat_map(|rule| rule(&case)).collect());
    for finding in &mut findings {
        finding.evidence = log.quote(&finding.span);
    }
    findings
}

impl Case<'_> {
    /// What `explain` makes of each place where the log has this message.
    fn each(&self, message: &Regex, explain: impl Fn(&Hit) -> Option<Finding>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for hit in self.log.find(message) {
            if let Some(mut finding) = explain(&hit) {
                finding.span = hit.span();
                // A program that prints an error inside a warning has caught it, and goes on.
                finding.is_survived |= self.packages.warning_around(hit.start()).is_some();
                findings.push(finding);
            }
        }
        findings
    }

    /// Why `package` cannot load here, judged by the label that the log shows for it.
    fn compare_label(&self, package: &ProjectName) -> Option<Finding> {
        self.compare(package, &self.packages.label(package))
    }

    fn is_installed_after(&self, package: &ProjectName, at: usize) -> bool {
        let last_install = self.last_installs.get(package);
        last_install.is_some_and(|installed| *installed >= at)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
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
