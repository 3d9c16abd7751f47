//! `doctor`: from a log, or from an environment, to the cause of a failure.
//!
//! Each rule reads one kind of message. A cause is named only when the log shows it.

mod finding;
mod installing;
mod loading;
mod log;
mod packages;
mod setup;
mod symbol;

use std::cmp::Reverse;

use itertools::Itertools;
use regex::bytes::Regex;

pub use finding::{Cause, Finding};
pub use log::{Log, Quote};
pub use setup::Setup;

use crate::python::ProjectName;
use crate::report::Level;
use crate::target::{Accel, Label};
use log::Hit;
use packages::Packages;

pub struct Diagnosis {
    pub setup: Setup,
    /// The most likely first.
    pub findings: Vec<Finding>,
}

/// A log, with what was read from it before any rule ran.
struct Case<'a> {
    log: &'a Log,
    setup: Setup,
    packages: Packages<'a>,
}

type Rule = fn(&Case) -> Vec<Finding>;

pub fn read(log: &Log) -> Diagnosis {
    let case = Case { log, setup: Setup::of(log), packages: Packages::of(log) };
    let found = loading::RULES.iter().chain(installing::RULES).flat_map(|rule| rule(&case)).collect();
    let quoted = |finding: Finding| Finding { evidence: log.quote(&finding.span), ..finding };
    Diagnosis { findings: ranked(found).into_iter().map(quoted).collect(), setup: case.setup }
}

/// People paste their attempts in order, so the last error that stopped a program comes first,
/// unless another finding explains it.
fn ranked(found: Vec<Finding>) -> Vec<Finding> {
    let weight = |finding: &Finding| (finding.level, !finding.is_survived, finding.span.start);
    let found = found.into_iter().sorted_by_key(|finding| Reverse(weight(finding)));
    let found = found.unique_by(|finding| (finding.cause, finding.package.clone())).collect_vec();
    let is_repeat = |finding: &Finding, other: &Finding| {
        let is_vaguer = finding
            .package
            .as_ref()
            .is_none_or(|package| finding.cause == Cause::CpuTorch && package.as_str() == "torch");
        let is_same = other.cause == finding.cause && other.package != finding.package && other.package.is_some();
        is_vaguer && is_same && other.level >= finding.level
    };
    let rank = |finding: &Finding| {
        let follows =
            |other: &&Finding| finding.level == Level::Error && finding.explains(other) || is_repeat(other, finding);
        let effects = found.iter().filter(follows).map(|effect| (weight(effect), true));
        Reverse(effects.fold((weight(finding), false), Ord::max))
    };
    let is_told = |finding: &Finding| {
        let is_effect = |other: &Finding| {
            finding.level < other.level && other.package == finding.package && finding.cause != Cause::CachedWheel
        };
        found.iter().any(|other| is_repeat(finding, other) || is_effect(other))
    };
    found.iter().filter(|finding| !is_told(finding)).sorted_by_cached_key(|finding| rank(finding)).cloned().collect()
}

impl Case<'_> {
    /// What `explain` makes of each place where the log has this message.
    fn each(&self, message: &Regex, explain: impl Fn(&Hit) -> Option<Finding>) -> Vec<Finding> {
        let found = self.log.find(message).filter_map(|hit| {
            let finding = explain(&hit)?.at(hit.span());
            Some(if self.packages.warning(hit.start()).is_some() { finding.survived() } else { finding })
        });
        found.collect()
    }

    /// A GPU build's quarrel with torch. With a CPU-only torch, that is the cause behind it.
    fn against_torch(&self, cause: Cause, package: Option<ProjectName>, predicate: &str) -> Finding {
        match &self.setup.torch {
            Some(torch) if self.setup.has_cpu_torch() => {
                Finding::new(Cause::CpuTorch, package, format!("{predicate}, and torch {} is CPU-only", torch.version))
            }
            Some(torch) => Finding::new(cause, package, format!("{predicate}, and torch is {}", torch.version)),
            None => Finding::new(cause, package, predicate),
        }
    }

    /// Why a build with this label cannot load here, if the log shows enough to tell.
    fn compare(&self, package: &ProjectName, label: &Label) -> Option<Finding> {
        let torch = self.setup.torch.as_ref()?;
        let package = Some(package.clone());
        let accel = label.accel.one().filter(|accel| *accel != Accel::CPU);
        let major = |accel: Accel| (accel.backend, accel.version.map(crate::python::Dotted::major));
        let other_torch = label.torch.one().filter(|built| !built.covers(torch.torch().version));
        match (other_torch, accel.zip(torch.accel).filter(|(built, has)| major(*built) != major(*has))) {
            (Some(built), _) if !self.setup.has_cpu_torch() || accel.is_none() => Some(Finding::new(
                Cause::TorchAbiMismatch,
                package,
                format!("was built for torch {built}, and torch is {}", torch.version),
            )),
            (_, Some((built, _))) => Some(self.against_torch(
                Cause::CudaRuntimeMissing,
                package,
                &format!("was built for {}", built.title()),
            )),
            _ => None,
        }
    }
}
