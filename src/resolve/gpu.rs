//! Which GPUs a build has code for, and which variant it is.

use itertools::Itertools;

use super::{Claims, Remark, weigh};
use crate::compat::{Evidence, Need};
use crate::pytorch::{Arch, Variant};

/// Lists are not merged: the strongest is taken whole.
pub(super) fn code(claims: &Claims<'_>, remarks: &mut Vec<Remark>) -> Need<Vec<Vec<Arch>>> {
    let mut lists = claims.labels().filter(|(_, label)| !label.archs.is_empty());
    let Some((winner, label)) = lists.next() else {
        return Need::Unknown;
    };
    let runs_on_gpu_of =
        |claimed: &Arch| label.archs.iter().any(|arch| arch.runs_on(&claimed.gpu()));
    if let Some((loser, weaker)) =
        lists.find(|(_, weaker)| !weaker.archs.iter().any(runs_on_gpu_of))
    {
        let (held, said) = (label.archs.iter().join(" "), weaker.archs.iter().join(" "));
        remarks.push(weigh::disagreement(
            "archs",
            (winner, &held),
            (loser, &said),
        ));
    }
    let pieces = match claims.contents {
        Some(contents) if winner == Evidence::Binary => contents.gpu_code.clone(),
        _ => vec![label.archs.clone()],
    };
    Need::Known(pieces, winner)
}

/// What a sample has, unless the config states the GPUs.
pub(super) fn sampled_code(claims: &Claims<'_>) -> Vec<Vec<Arch>> {
    let mut stronger = claims
        .labels()
        .filter(|(evidence, _)| *evidence < Evidence::Binary);
    match claims.contents {
        Some(contents)
            if contents.is_sample && stronger.all(|(_, label)| label.archs.is_empty()) =>
        {
            contents.gpu_code.clone()
        }
        _ => Vec::new(),
    }
}

/// The config's strongest word, with those of the wheel's own labels.
pub(super) fn variant(claims: &Claims<'_>) -> Variant {
    let mut variant = Variant::default();
    for (evidence, label) in claims.labels() {
        let is_overruled = evidence <= Evidence::Source && !variant.is_empty();
        if !is_overruled {
            variant = variant.and(&label.variant);
        }
    }
    variant
}
