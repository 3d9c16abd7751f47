//! Weighs what a wheel's binary shows of its torch against what its labels say.

use itertools::Itertools;

use super::weigh::{self, Said};
use super::{Claims, Remark};
use crate::compat::{Evidence, Need};
use crate::label::Claim;
use crate::model::TorchTraces;
use crate::python::{Cpu, Version, VersionRange};
use crate::pytorch::{Accel, Torch, TorchBuilds, projects};
use crate::report::Code;

/// The traces in its binary, if they tell releases of torch apart and nothing but a release is meant.
pub(super) fn usable<'a>(claims: &Claims<'a>) -> Option<&'a TorchTraces> {
    let traces = claims.contents?.torch.as_ref()?;
    let names_container = claims.labels().any(|(_, label)| label.container.is_some());
    let pin = claims.required_torch().and_then(VersionRange::pin);
    let pins_vendors_torch = pin.is_some_and(|pin| is_vendors(pin.version));
    let is_unusable = !traces.is_telling()
        || names_container
        || pins_vendors_torch
        || projects::is_torch(claims.project);
    (!is_unusable).then_some(traces)
}

/// PyTorch's own local versions name an accelerator and nothing else.
fn is_vendors(version: &Version) -> bool {
    version.is_local() && version.local().iter().join(".").parse::<Accel>().is_err()
}

/// Whether `torch` is among those that the binary was compared with. Any other may have the same
/// assertions and symbols as one of the candidates.
pub(super) fn was_compared_with(traces: &TorchTraces, torch: Torch, claims: &Claims<'_>) -> bool {
    let has_old_abi = claims.contents.is_some_and(|it| it.cxx11abi == Some(false));
    let is_custom_build =
        has_old_abi && TorchBuilds::cxx11abi(torch.version, None, Cpu::X86_64) == Some(true);
    let reaches_tables = torch.is_floor() && torch.covers(traces.compared[1]);
    let is_known =
        traces.was_compared_with(torch.version) || reaches_tables || traces.floor().is_some();
    is_known && !torch.is_nightly() && !is_custom_build
}

/// Of the two readings of a label such as `torch211`, the one that the binary matches.
pub(super) fn settle(traces: &TorchTraces, claim: Claim<Torch>) -> Claim<Torch> {
    let Claim::Either(first, second) = claim else {
        return claim;
    };
    let matches = |torch: Torch| traces.candidates.contains(&torch.version.to_minor());
    match (matches(first), matches(second)) {
        (true, false) => Claim::One(first),
        (false, true) => Claim::One(second),
        _ => claim,
    }
}

/// Adds the minor that the binary decides to the claims, which come strongest first.
pub(super) fn add_decided(traces: &TorchTraces, said: &mut Vec<Said<Torch>>) {
    if let Some(minor) = traces.decided() {
        let position = said.partition_point(|(evidence, _)| *evidence < Evidence::Binary);
        said.insert(
            position,
            (Evidence::Binary, Claim::One(Torch::release(minor))),
        );
    }
}

/// An import that a torch lacks is no matter of opinion, so it raises even a rule's floor.
pub(super) fn raise_floor(
    traces: &TorchTraces,
    need: Need<Torch>,
    remarks: &mut Vec<Remark>,
) -> Need<Torch> {
    match (&need, traces.floor()) {
        (Need::Known(said, evidence), Some(floor))
            if said.is_floor() && traces.rules_out(said.version) =>
        {
            let message = format!(
                "its {evidence} says torch {said}, but it {}",
                traces.finding()
            );
            remarks.push(Remark::new(Code::FloorRaised, message));
            Need::Known(Torch::and_later(floor), Evidence::Binary)
        }
        _ => need,
    }
}

/// Whether the wheel is for no torch that it could be published for.
pub(super) fn refutes(
    traces: &TorchTraces,
    need: &Need<Torch>,
    claims: &Claims<'_>,
    remarks: &mut Vec<Remark>,
) -> bool {
    let &Need::Known(torch, evidence) = need else {
        return false;
    };
    let is_ruled_out = !torch.is_floor() && traces.rules_out(torch.version);
    let candidates = traces.candidates_text();
    if evidence < Evidence::Binary {
        // The config is stronger than the binary. A decided minor was weighed with the other claims.
        if is_ruled_out && traces.decided().is_none() {
            let held = (evidence, &*torch.to_string());
            remarks.push(weigh::disagreement(
                "torch",
                held,
                (Evidence::Binary, &candidates),
            ));
        }
        return false;
    }
    let conflict = if is_ruled_out {
        format!("it is labelled for torch {torch}")
    } else if let Some(minor) = traces.decided()
        && let Some(range) = claims.required_torch()
        && !Torch::release(minor).is_within(range)
    {
        // Installers obey METADATA, so they would refuse it beside the torch that it loads in.
        format!("its METADATA requires torch{range}")
    } else {
        return false;
    };
    let message = format!(
        "{conflict}, but its binary is for torch {candidates}, by {}",
        traces.evidence()
    );
    remarks.push(Remark::new(Code::WrongTorch, message));
    true
}
