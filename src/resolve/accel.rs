//! Which accelerator a build needs, or which few it has libraries for.

use itertools::Itertools;

use super::claims::linked_accels;
use super::weigh::{self, Said};
use super::{Claims, Remark};
use crate::compat::{Accels, Evidence, Need};
use crate::label::Claim;
use crate::python::Os;
use crate::pytorch::{Accel, Backend, Torch, projects};
use crate::report::Code;

pub(super) fn need(
    claims: &Claims<'_>,
    torch: Option<Torch>,
    remarks: &mut Vec<Remark>,
) -> Need<Accels> {
    let said = settled_claims(claims, torch, remarks);
    let merged = weigh::merge(said.iter().copied(), "accel", remarks);
    let merged = merged.map(|merged| with_toolkit_minor(merged, &said, claims));
    match weigh::into_need(merged, claims, "accel", remarks) {
        Need::Known(accel, evidence) => Need::Known(accel.into(), evidence),
        _ if merged.is_some() => Need::Unknown,
        _ => match on_pypi(claims) {
            Some(accel) => Need::Known(accel.into(), Evidence::FileName),
            None => unlabelled(claims),
        },
    }
}

/// Each claim, with a number that has two readings read one way where that is possible.
fn settled_claims(
    claims: &Claims<'_>,
    torch: Option<Torch>,
    remarks: &mut Vec<Remark>,
) -> Vec<Said<Accel>> {
    let all = claims.on(|label| label.accel);
    let mut said = Vec::new();
    for &(evidence, claim) in &all {
        let settled = match claim {
            // A spreadsheet's `13` is CUDA 13 or 13.0. The narrow reading is right under both.
            Claim::Either(major, minor) if major.covers(minor) && all.len() == 1 => {
                let message = format!(
                    "its row says {}, which is read as {}; write {} if it is for every minor version",
                    major.title(),
                    minor.title(),
                    major.local_version()
                );
                remarks.push(Remark::new(Code::SpreadsheetNumber, message));
                Claim::One(minor)
            }
            Claim::Either(major, minor) if major.covers(minor) => Claim::One(major),
            _ => claims.builds.settle_accel(claim, torch),
        };
        said.push((evidence, settled));
    }
    said
}

/// The toolkit that compiled a wheel need not be its torch's CUDA, so the toolkit's minor counts
/// only when nothing else names a version of CUDA.
fn with_toolkit_minor(
    merged: Said<Accel>,
    said: &[Said<Accel>],
    claims: &Claims<'_>,
) -> Said<Accel> {
    let ((Evidence::Binary, claim), Some(contents)) = (merged, claims.contents) else {
        return merged;
    };
    let is_cuda_version = |accel: Accel| accel.backend == Backend::Cuda && accel.version.is_some();
    let mut others = said
        .iter()
        .filter(|(evidence, _)| *evidence != Evidence::Binary);
    if others.any(|(_, claim)| claim.readings().any(is_cuda_version)) {
        return merged;
    }
    let toolkits = contents
        .toolkits
        .iter()
        .filter(|toolkit| toolkit.minor().is_some());
    match toolkits.map(|toolkit| toolkit.to_minor()).all_equal_value() {
        Ok(toolkit) => (
            Evidence::Binary,
            claim.within(Claim::One(Accel::cuda(toolkit))),
        ),
        Err(_) => merged,
    }
}

/// What is known when nothing names one accelerator.
fn unlabelled(claims: &Claims<'_>) -> Need<Accels> {
    if claims.tags.is_pure() || projects::is_torch_dependency(claims.project) {
        return Need::Free;
    }
    let Some(contents) = claims.contents else {
        return Need::Unknown;
    };
    let linked = Accels(linked_accels(contents).collect());
    if linked.iter().next().is_some() {
        return Need::Known(linked, Evidence::Binary);
    }
    Need::Unknown.or_free_if(contents.uses_accel == Some(false))
}

/// A torch without a local version is PyPI's, unless it has the bare `linux` tag that PyPI refuses.
fn on_pypi(claims: &Claims<'_>) -> Option<Accel> {
    let name = claims.name?;
    let platform = name.tags.platforms().first()?;
    let has_bare_tag = platform.system.os == Os::Linux && platform.baseline.is_none();
    if !projects::is_torch(&name.project) || !name.local_version().is_empty() || has_bare_tag {
        return None;
    }
    claims
        .builds
        .on_pypi((&name.public).into(), platform.system)
}
