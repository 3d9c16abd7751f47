//! Choosing between two readings of a packed version, from what PyTorch has published.
//!
//! Each test may only drop a reading that the other one passes. What no test decides stays
//! ambiguous, and is reported.

use super::Claim;
use crate::python::{Dotted, Python, WheelTags};
use crate::pytorch::{Accel, Release, Torch, TorchBuilds};

/// What else is known of the wheel whose label is in doubt.
#[derive(Clone, Copy)]
pub(crate) struct Hints<'a> {
    pub accel: Option<Accel>,
    pub tags: &'a WheelTags,
}

/// How many minor releases past the table's last one a label may plausibly name.
const HORIZON: u16 = 10;

impl TorchBuilds {
    pub(crate) fn settle_torch(&self, claim: Claim<Torch>, hints: Hints<'_>) -> Claim<Torch> {
        let release = |torch: Torch| self.stand_in(torch.version);
        let builds = |torch| {
            release(torch)
                .into_iter()
                .flat_map(|release| &release.builds)
        };
        let has_build = |torch, wanted: fn(Dotted, Dotted) -> bool| {
            let Some(Accel {
                backend,
                version: Some(claimed),
            }) = hints.accel
            else {
                return false;
            };
            builds(torch)
                .filter(|build| build.backend == backend)
                .filter_map(|build| build.version)
                .any(|built| wanted(built, claimed))
        };
        narrow(
            claim,
            &[
                &|torch| release(torch).is_some(),
                &|torch| release(torch).is_some_and(|release| supports(release, hints.tags)),
                &|torch| {
                    let in_future = !self.is_past(torch.version);
                    has_build(torch, |built, claimed| claimed.at_least(built.to_minor()))
                        && (in_future || has_build(torch, Dotted::at_least))
                },
                &|torch| has_build(torch, |built, claimed| built.major() == claimed.major()),
                &|torch| self.is_past(torch.version),
            ],
        )
    }

    /// `rocm711` is 7.1.1, because there is no ROCm 7.11. `rocm714` needs the torch to tell.
    pub(crate) fn settle_accel(&self, claim: Claim<Accel>, torch: Option<Torch>) -> Claim<Accel> {
        let mut published = self.releases().iter().flat_map(|release| &release.builds);
        match claim {
            Claim::Either(with_patch, long_minor)
                if !published.any(|build| *build == long_minor) =>
            {
                Claim::One(with_patch)
            }
            _ => narrow(
                claim,
                &[&|accel| {
                    torch.is_some_and(|torch| self.serving(torch, Some(accel)).next().is_some())
                }],
            ),
        }
    }

    fn is_past(&self, version: Dotted) -> bool {
        self.releases()
            .last()
            .is_some_and(|newest| newest.version.at_least(version))
    }

    /// The row of a release that exists, or the nearest row for one just outside the table.
    fn stand_in(&self, version: Dotted) -> Option<&Release> {
        let (oldest, newest) = (self.releases().first()?, self.releases().last()?);
        let minor = version.minor()?;
        if !version.at_least(oldest.version) {
            (version.major() == 1 && minor >= 2 && version.patch() < Some(3)).then_some(oldest)
        } else if self.is_past(version) {
            self.releases()
                .iter()
                .find(|release| version.covers(release.version))
        } else {
            let from = newest
                .version
                .minor()
                .filter(|_| version.major() == newest.version.major())
                .unwrap_or(0);
            (minor <= from + HORIZON).then_some(newest)
        }
    }
}

fn supports(release: &Release, tags: &WheelTags) -> bool {
    let last = (*release.pythons.end()).min(99);
    (*release.pythons.start()..=last)
        .filter_map(|minor| u8::try_from(minor).ok())
        .any(|minor| {
            [false, true].into_iter().any(|free_threaded| {
                tags.accepts(Python {
                    minor,
                    free_threaded,
                })
            })
        })
}

fn narrow<T: Copy>(claim: Claim<T>, tests: &[&dyn Fn(T) -> bool]) -> Claim<T> {
    let Claim::Either(first, second) = claim else {
        return claim;
    };
    let decided = tests
        .iter()
        .find_map(|test| match (test(first), test(second)) {
            (true, false) => Some(first),
            (false, true) => Some(second),
            _ => None,
        });
    decided.map_or(claim, Claim::One)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::label::Label;

    #[test]
    fn packed_torch_versions_are_settled_by_builds_and_python() {
        for (text, python, abi, wanted) in [
            ("torch280", "cp311", "cp311", "2.8.0"),
            ("torch213", "cp311", "cp311", "2.13"),
            ("pt112cu116", "cp39", "cp39", "1.12"),
            ("torch171", "cp38", "cp38", "1.7.1"),
            ("torch211cu118", "cp310", "cp310", "2.1.1"),
            ("torch211cu130", "cp310", "cp310", "2.11"),
            ("torch212cu128", "cp310", "cp310", "2.12"),
            ("torch210cu117", "cp310", "cp310", "2.1.0"),
            ("torch210rocm5.6", "cp310", "cp310", "2.1.0"),
            ("torch210cpu", "cp312", "cp312", "2.10"),
            ("torch210cpu", "cp39", "cp39", "2.1.0"),
            ("torch210cpu", "cp310", "cp310", "2.1.0|2.10"),
            ("torch210cpu", "cp39", "abi3", "2.1.0|2.10"),
            ("torch210cu124", "cp311", "cp311", "2.1.0|2.10"),
            ("torch220cpu", "cp311", "cp311", "2.2.0"),
            ("torch220cu142", "cp312", "cp312", "2.20"),
            ("torch217", "cp314", "cp314", "2.17"),
        ] {
            let label = Label::of_version(text);
            let hints = Hints {
                accel: label.accel.one(),
                tags: &WheelTags::parse(python, abi, "any"),
            };
            let settled = TorchBuilds::default().settle_torch(label.torch, hints);
            assert_eq!(settled.readings().join("|"), wanted, "{text} {python}");
        }
    }

    #[test]
    fn packed_rocm_versions_are_settled_by_torch() {
        let settled = |text| {
            let label = Label::of_version(text);
            TorchBuilds::default()
                .settle_accel(label.accel, label.torch.one())
                .readings()
                .join("|")
        };
        assert_eq!(settled("rocm711"), "rocm7.1.1");
        assert_eq!(settled("rocm714"), "rocm7.1.4|rocm7.14");
        assert_eq!(settled("rocm714torch2.14"), "rocm7.14");
        assert_eq!(settled("rocm714torch2.11"), "rocm7.1.4");
    }
}
