//! Which torch a build needs: a minor, an exact release, or a floor.

use itertools::Itertools;

use super::weigh::{self, Said};
use super::{Claims, Remark, traces};
use crate::compat::{Evidence, Need};
use crate::label::{Claim, Hints};
use crate::model::{Contents, TorchTraces};
use crate::python::{Dotted, VersionRange};
use crate::pytorch::{Torch, projects};
use crate::report::Code;

pub(super) struct TorchNeed<'a> {
    pub need: Need<Torch>,
    /// What its binary leaves possible, when the need is unknown.
    pub traces: Option<&'a TorchTraces>,
    /// Its binary contradicts the only torch that it could be published for.
    pub is_refuted: bool,
}

pub(super) fn need<'a>(claims: &Claims<'a>, remarks: &mut Vec<Remark>) -> TorchNeed<'a> {
    let mut said = settled_claims(claims, remarks);
    let loose_floors = said
        .extract_if(.., |said| is_loose_floor(*said, claims))
        .collect_vec();
    for (evidence, floor) in &loose_floors {
        // "2.9+" in a row under the heading "torch 2.7" shows that the heading is not about it.
        if *evidence == Evidence::Row {
            said.retain(|(other, claim)| *other != Evidence::Heading || !floor.contradicts(*claim));
        }
    }
    add_floor_of_stable_binary(claims, &mut said);
    let traces = traces::usable(claims).filter(|traces| speaks_of_labels(traces, &said, claims));
    if let Some(traces) = traces {
        traces::add_decided(traces, &mut said);
    }

    let merged = weigh::merge(said, "torch", remarks);
    if let Some((winner, held)) = merged
        && let Some((loser, floor)) = loose_floors
            .iter()
            .find(|(_, floor)| floor.contradicts(held))
    {
        let (held, floor) = (weigh::readings(held), weigh::readings(*floor));
        remarks.push(weigh::disagreement(
            "torch",
            (winner, &held),
            (*loser, &floor),
        ));
    }
    let need = weigh::into_need(merged, claims, "torch", remarks);
    let mut need = narrowed_by_binary(need, claims).or_free_if(loads_without_torch(claims));
    if merged.is_none() && !need.is_free() {
        remarks.extend(describe_range(claims, &loose_floors));
    }
    let mut is_refuted = false;
    if let Some(traces) = traces {
        need = traces::raise_floor(traces, need, remarks);
        is_refuted = traces::refutes(traces, &need, claims, remarks);
    }
    if is_refuted {
        need = Need::Unknown;
    }
    TorchNeed {
        traces: if need == Need::Unknown { traces } else { None },
        need,
        is_refuted,
    }
}

/// False when the labels name a torch that the binary was not compared with, such as a newer one.
fn speaks_of_labels(traces: &TorchTraces, said: &[Said<Torch>], claims: &Claims<'_>) -> bool {
    let Some((_, labelled)) = weigh::merge(said.iter().copied(), "torch", &mut Vec::new()) else {
        return true;
    };
    labelled
        .readings()
        .all(|torch| traces::was_compared_with(traces, torch, claims))
}

/// Each claim, with a packed version such as `torch211` read one way where that is possible.
fn settled_claims(claims: &Claims<'_>, remarks: &mut Vec<Remark>) -> Vec<Said<Torch>> {
    // The accelerator is only a hint here. It gets its remarks when its own turn comes.
    let accel = weigh::merge(claims.on(|label| label.accel), "accel", &mut Vec::new());
    let hints = Hints {
        accel: accel.and_then(|(_, claim)| claim.readings().next()),
        tags: &claims.tags,
    };
    let mut said = Vec::new();
    for (evidence, claim) in claims.on(|label| label.torch) {
        let claim = traces::usable(claims).map_or(claim, |traces| traces::settle(traces, claim));
        said.push((evidence, claims.builds.settle_torch(claim, hints)));
    }
    if let Some(row) = said
        .iter()
        .position(|(evidence, _)| *evidence == Evidence::Row)
        && let Some(meant) = with_lost_zero(claims, &said, row, hints)
    {
        let shortened = weigh::readings(said.remove(row).1);
        let message = format!(
            "its row says torch {shortened}, which looks like {meant} after a spreadsheet \
             dropped the zero"
        );
        remarks.push(Remark::new(Code::SpreadsheetNumber, message));
    }
    said
}

/// Torch 2.10, where a row says 2.1 and the rest of the evidence says that it cannot be.
fn with_lost_zero(
    claims: &Claims<'_>,
    said: &[Said<Torch>],
    row: usize,
    hints: Hints<'_>,
) -> Option<Torch> {
    let (short, long) = (
        Torch::release(Dotted::new(&[2, 1])),
        Torch::release(Dotted::new(&[2, 10])),
    );
    if said[row].1 != Claim::One(short) {
        return None;
    }
    let mut either = Claim::Either(short, long);
    for (_, claim) in said
        .iter()
        .filter(|(evidence, _)| *evidence != Evidence::Row)
    {
        either = either.and(*claim);
    }
    if let Some(traces) = traces::usable(claims) {
        either = traces::settle(traces, either);
    }
    let settled = claims.builds.settle_torch(either, hints).one()?;
    long.covers(settled.version).then_some(settled)
}

/// In a cell, folder or heading, "2.5+" is what the project supports, and says nothing of one
/// binary. Only a binary that uses the stable ABI bears it out.
fn is_loose_floor((evidence, claim): Said<Torch>, claims: &Claims<'_>) -> bool {
    evidence > Evidence::FileName
        && claim.readings().any(Torch::is_floor)
        && !claims.has_stable_abi()
}

/// `torch>=2.10` in METADATA is true of a binary only if that uses the stable ABI.
fn add_floor_of_stable_binary(claims: &Claims<'_>, said: &mut Vec<Said<Torch>>) {
    if claims.has_stable_abi()
        && let Some(floor) = claims.required_torch().and_then(VersionRange::open_floor)
        && floor.minor().is_some()
    {
        said.push((Evidence::Metadata, Claim::One(Torch::and_later(floor))));
        said.sort_by_key(|(evidence, _)| *evidence);
    }
}

/// Torch's C++ changes with each minor, so a binary that imports it loads in that minor alone,
/// whatever its file name promises.
fn narrowed_by_binary(need: Need<Torch>, claims: &Claims<'_>) -> Need<Torch> {
    let imports_cxx = claims.contents.is_some_and(Contents::imports_torch_cxx);
    match need {
        Need::Known(floor, Evidence::FileName | Evidence::Metadata)
            if floor.is_floor() && imports_cxx =>
        {
            Need::Known(Torch::release(floor.version), Evidence::Binary)
        }
        need => need,
    }
}

fn loads_without_torch(claims: &Claims<'_>) -> bool {
    claims.tags.is_pure()
        || projects::is_torch_dependency(claims.project)
        || claims
            .contents
            .is_some_and(|contents| contents.links_torch == Some(false))
}

/// Tells of a floor or a bound that placed nothing, with the rule that would.
fn describe_range(claims: &Claims<'_>, loose_floors: &[Said<Torch>]) -> Option<Remark> {
    let rule = format!("a [[rule]] with match = \"{}\" and", claims.rule_pattern());
    if let Some((evidence, claim)) = loose_floors.first() {
        let floor = claim.readings().next()?;
        let minor = floor.version.to_minor();
        let message = format!(
            "its {evidence} says torch {floor}, which places nothing; {rule} torch = \"{minor}\" \
             places it if that minor built it, or torch = \"{floor}\" if it loads in all of them"
        );
        return Some(Remark::new(Code::TorchRange, message));
    }
    claims.labels().find_map(|(evidence, label)| {
        let Claim::Bound(bound) = label.torch else {
            return None;
        };
        let message = format!(
            "its {evidence} gives torch {} as a limit, which places nothing; {rule} torch = the \
             minor that built it, in quotes, places it",
            bound.version
        );
        Some(Remark::new(Code::TorchRange, message))
    })
}

/// The range in METADATA, unless the need already says as much, or stronger evidence denies it.
pub(super) fn required_range(
    claims: &Claims<'_>,
    need: &Need<Torch>,
    remarks: &mut Vec<Remark>,
) -> Option<VersionRange> {
    let range = claims.required_torch()?;
    let is_in_need = range.pin().is_some_and(|pin| pin.is_exact);
    if range.is_empty() || is_in_need {
        return None;
    }
    if let Need::Known(torch, evidence) = need
        && !torch.is_floor()
        && !Torch::release(torch.version.to_minor()).is_within(range)
    {
        // A pin was weighed with the other claims, and its conflict is already told.
        if range.pin().is_none() {
            let (held, said) = (torch.to_string(), range.to_string());
            remarks.push(weigh::disagreement(
                "torch",
                (*evidence, &held),
                (Evidence::Metadata, &said),
            ));
        }
        return None;
    }
    Some(range.clone())
}
