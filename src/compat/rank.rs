//! Which one of a library's builds an environment gets.

use std::cmp::Reverse;

use super::{Environment, Needs, fit};
use crate::python::{Python, WheelName};
use crate::pytorch::Torch;

/// A build as the matrix holds it, or as a site's manifest describes it.
pub(crate) trait Candidate {
    fn name(&self) -> &WheelName;
    fn needs(&self) -> Needs<'_>;
    /// The Python of the row that listed it.
    fn listed_for(&self) -> Option<Python>;
}

/// The best build of the first version in `candidates` that has one for `environment`.
///
/// The candidates come in their library's order, which also breaks the last ties.
pub(crate) fn choose<'c, C: Candidate>(
    candidates: impl Iterator<Item = &'c C>,
    environment: &Environment,
) -> Option<&'c C> {
    let is_possible = |candidate: &&C| !fit(candidate.needs(), environment).fails();
    let mut candidates = candidates
        .skip_while(|candidate| !is_possible(candidate))
        .peekable();
    let version = candidates.peek().copied()?.name().public_version();
    let of_version =
        candidates.take_while(|candidate| candidate.name().public_version() == version);
    let suitability = |candidate: &C| {
        let (name, needs) = (candidate.name(), candidate.needs());
        let floor = environment
            .system
            .and_then(|system| needs.floors(system).flatten().min());
        let built_for = needs.facts.torch.map(|torch: Torch| torch.version);
        (
            // One abi3 name is often built again for each row.
            match candidate.listed_for() {
                Some(listed) if Some(listed) != environment.python => 2,
                None if name.tags.pythons().any(|(_, and_later)| and_later) => 1,
                _ => 0,
            },
            environment
                .torch
                .is_some_and(|has| has.version.patch().is_some() && built_for != Some(has.version)),
            name.tags.is_pure(),
            Reverse(needs.gpu_breadth()),
            (floor.is_none(), floor),
            needs.facts.accel.is_none_or(|accel| {
                accel
                    .version
                    .is_some_and(|version| version.minor().is_none())
            }),
        )
    };
    let as_installers_rank = |name: &WheelName| {
        let tag = environment
            .python
            .and_then(|python| name.tags.rank_for(python));
        (Reverse(name.version()), tag, Reverse(name.build_number()))
    };
    of_version.filter(is_possible).min_by(|first, second| {
        let by_name = || as_installers_rank(first.name()).cmp(&as_installers_rank(second.name()));
        suitability(first)
            .cmp(&suitability(second))
            .then_with(by_name)
    })
}
