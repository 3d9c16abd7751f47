//! The order in which findings are shown, and which of them would only repeat another.

use std::cmp::Reverse;

use itertools::Itertools;

use super::finding::{Cause, Finding};
use crate::report::Level;

/// How likely a finding is to be what the user asks about. Fields compare in order, and the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Importance {
    level: Level,
    stopped_the_program: bool,
    /// People paste their attempts in order, so a later place in the log is the more recent.
    place_in_log: usize,
    /// A cause takes the importance of what followed from it, and comes just before that.
    is_cause: bool,
}

impl Importance {
    fn of(finding: &Finding) -> Self {
        Self {
            level: finding.level,
            stopped_the_program: !finding.is_survived,
            place_in_log: finding.span.start,
            is_cause: false,
        }
    }

    /// Its own importance, or that of the most important of `all` that follows from it.
    fn with_effects(finding: &Finding, all: &[Finding]) -> Self {
        let mut importance = Self::of(finding);
        for other in all {
            if explains(finding, other) || is_vague_repeat(other, finding) {
                importance = importance.max(Self {
                    is_cause: true,
                    ..Self::of(other)
                });
            }
        }
        importance
    }
}

/// One finding for each cause and package, the most likely first.
pub(super) fn ranked(mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|finding| Reverse(Importance::of(finding)));
    let distinct = found
        .into_iter()
        .unique_by(|finding| (finding.cause, finding.package.clone()))
        .collect_vec();
    let mut shown = Vec::new();
    for finding in &distinct {
        let adds_nothing = distinct
            .iter()
            .any(|other| is_vague_repeat(finding, other) || is_overshadowed(finding, other));
        if !adds_nothing {
            shown.push(finding.clone());
        }
    }
    shown.sort_by_cached_key(|finding| Reverse(Importance::with_effects(finding, &distinct)));
    shown
}

/// Whether `other` has the same cause, and names the affected package where `finding` does not.
fn is_vague_repeat(finding: &Finding, other: &Finding) -> bool {
    let is_vague = match &finding.package {
        None => true,
        // "torch is a CPU-only build" does not say which package needs more.
        Some(package) => finding.cause == Cause::CpuTorch && package.as_str() == "torch",
    };
    let other_is_precise = other.package.is_some() && other.package != finding.package;
    is_vague && other_is_precise && other.cause == finding.cause && other.level >= finding.level
}

/// A warning says little beside an error about the same package. A cached wheel is the exception,
/// since the error comes back until the cache is cleared.
fn is_overshadowed(finding: &Finding, other: &Finding) -> bool {
    finding.package == other.package
        && finding.level < other.level
        && finding.cause != Cause::CachedWheel
}

/// Whether `effect` is what follows from the error `cause`.
fn explains(cause: &Finding, effect: &Finding) -> bool {
    use Cause::{
        CpuTorch, CudaRuntimeMissing, Cxx11abiMismatch, GlibcTooOld, GpuArchMissing, LoadFailed,
        NoCompiledCode, SourceBuild, TorchAbiMismatch, VersionMismatch,
    };
    let effects: &[Cause] = match cause.cause {
        CpuTorch => &[
            TorchAbiMismatch,
            CudaRuntimeMissing,
            GpuArchMissing,
            LoadFailed,
        ],
        // pip discards the wheel, and builds the sdist.
        VersionMismatch => &[SourceBuild],
        // A package whose extension does not load tries its next one, or goes on without any.
        TorchAbiMismatch => &[NoCompiledCode, LoadFailed],
        Cxx11abiMismatch | GlibcTooOld | CudaRuntimeMissing => {
            &[NoCompiledCode, LoadFailed, TorchAbiMismatch]
        }
        _ => &[],
    };
    // A CPU-only torch breaks every package. Any other cause breaks only its own.
    let reaches_package =
        cause.cause == CpuTorch || effect.package.is_none() || effect.package == cause.package;
    cause.level == Level::Error && reaches_package && effects.contains(&effect.cause)
}
