//! Weighs the claims on one axis against each other.

use std::fmt::Display;

use itertools::Itertools;

use super::{Claims, Remark};
use crate::compat::{Evidence, Need};
use crate::label::{Claim, Merge};
use crate::report::Code;

/// A claim, and the evidence that makes it.
pub(super) type Said<T> = (Evidence, Claim<T>);

/// Merges claims that come strongest first. The evidence returned is that which gave the final
/// value. `key` is the config's name for the axis.
pub(super) fn merge<T: Merge + Display>(
    claims: impl IntoIterator<Item = Said<T>>,
    key: &str,
    remarks: &mut Vec<Remark>,
) -> Option<Said<T>> {
    let mut claims = claims.into_iter();
    let (mut winner, mut held) = claims.next()?;
    for (evidence, claim) in claims {
        let merged = held.and(claim);
        if merged == Claim::Several {
            remarks.push(disagreement(
                key,
                (winner, &readings(held)),
                (evidence, &readings(claim)),
            ));
        } else if merged != held && !is_widened_by_rule(winner, held, evidence) {
            (winner, held) = (evidence, merged);
        }
    }
    Some((winner, held))
}

/// A rule that names a range means all of it, and a later rule replaces an earlier one.
fn is_widened_by_rule<T: Merge>(winner: Evidence, held: Claim<T>, weaker: Evidence) -> bool {
    winner == Evidence::Rule
        && (weaker == Evidence::Rule || held.one().is_some_and(Merge::is_range))
}

pub(super) fn readings<T: Merge + Display>(claim: Claim<T>) -> String {
    claim.readings().join(" or ")
}

pub(super) fn disagreement(
    key: &str,
    (winner, held): (Evidence, &str),
    (loser, said): (Evidence, &str),
) -> Remark {
    // A rule is how a maintainer settles a conflict, so it must not fail `--strict`.
    let code = if winner == Evidence::Rule {
        Code::Overruled
    } else {
        Code::ClaimsDisagree
    };
    Remark::new(
        code,
        format!("its {winner} says {key} {held}, which overrules {said} from its {loser}"),
    )
}

/// A claim that still has two readings is reported, and counts as unknown.
pub(super) fn into_need<T: Merge + Display>(
    merged: Option<Said<T>>,
    claims: &Claims<'_>,
    key: &str,
    remarks: &mut Vec<Remark>,
) -> Need<T> {
    let Some((evidence, claim)) = merged else {
        return Need::Unknown;
    };
    if let Claim::Either(first, second) = claim {
        let pattern = claims.rule_pattern();
        let message = format!(
            "its {evidence} means {key} {first} or {second}; a [[rule]] with \
             match = \"{pattern}\" and {key} = \"{second}\" (or \"{first}\") settles it"
        );
        remarks.push(Remark::new(Code::AmbiguousLabel, message));
    }
    Need::from_option(claim.one(), evidence)
}
