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

/// A question about one reading. If only one of two readings passes it, that one is meant.
type Test = fn(&TorchBuilds, Dotted, Hints<'_>) -> bool;

/// The surest test first.
const TESTS: [Test; 5] = [
    could_exist,
    has_the_python,
    has_a_build_near_the_accel,
    has_the_accel_major,
    is_released,
];

impl TorchBuilds {
    pub(crate) fn settle_torch(&self, claim: Claim<Torch>, hints: Hints<'_>) -> Claim<Torch> {
        TESTS.iter().fold(claim, |claim, test| {
            narrow(claim, |torch| test(self, torch.version, hints))
        })
    }

    /// `rocm711` is 7.1.1, because there is no ROCm 7.11. `rocm714` needs the torch to tell.
    pub(crate) fn settle_accel(&self, claim: Claim<Accel>, torch: Option<Torch>) -> Claim<Accel> {
        let is_published = |accel| self.all().iter().any(|build| build.accel == accel);
        match (claim, torch) {
            (Claim::Either(with_patch, long_minor), _) if !is_published(long_minor) => {
                Claim::One(with_patch)
            }
            (_, Some(torch)) => narrow(claim, |accel| {
                self.serving(torch, Some(accel)).next().is_some()
            }),
            (_, None) => claim,
        }
    }
}

fn narrow<T: Copy>(claim: Claim<T>, passes: impl Fn(T) -> bool) -> Claim<T> {
    let Claim::Either(first, second) = claim else {
        return claim;
    };
    match (passes(first), passes(second)) {
        (true, false) => Claim::One(first),
        (false, true) => Claim::One(second),
        _ => claim,
    }
}

fn could_exist(builds: &TorchBuilds, torch: Dotted, _: Hints<'_>) -> bool {
    nearest_release(builds, torch).is_some()
}

fn has_the_python(builds: &TorchBuilds, torch: Dotted, hints: Hints<'_>) -> bool {
    let takes_wheel = |minor| {
        [false, true].into_iter().any(|free_threaded| {
            hints.tags.accepts(Python {
                minor,
                free_threaded,
            })
        })
    };
    nearest_release(builds, torch)
        .is_some_and(|release| release.python_minors.clone().any(takes_wheel))
}

/// The wheel's CUDA or ROCm is no older than that of every build of the release. For a release that
/// is out already, it is no newer than that of every build either.
fn has_a_build_near_the_accel(builds: &TorchBuilds, torch: Dotted, hints: Hints<'_>) -> bool {
    let Some((claimed, built)) = accel_versions(builds, torch, hints) else {
        return false;
    };
    let has_older = built.iter().any(|built| claimed.at_least(built.to_minor()));
    let has_newer = built.iter().any(|built| built.at_least(claimed));
    has_older && (has_newer || !is_released(builds, torch, hints))
}

fn has_the_accel_major(builds: &TorchBuilds, torch: Dotted, hints: Hints<'_>) -> bool {
    let Some((claimed, built)) = accel_versions(builds, torch, hints) else {
        return false;
    };
    built.iter().any(|built| built.major() == claimed.major())
}

fn is_released(builds: &TorchBuilds, torch: Dotted, _: Hints<'_>) -> bool {
    builds
        .releases()
        .last()
        .is_some_and(|newest| newest.version.at_least(torch))
}

/// The wheel's version of CUDA or ROCm, and those that the release was built for.
fn accel_versions(
    builds: &TorchBuilds,
    torch: Dotted,
    hints: Hints<'_>,
) -> Option<(Dotted, Vec<Dotted>)> {
    let accel = hints.accel?;
    let release = nearest_release(builds, torch)?;
    let of_backend = release
        .gpu_builds
        .iter()
        .filter(|build| build.backend == accel.backend);
    Some((
        accel.version?,
        of_backend.filter_map(|build| build.version).collect(),
    ))
}

/// The release itself, or the nearest one for a plausible release just outside the table.
fn nearest_release(builds: &TorchBuilds, torch: Dotted) -> Option<&Release> {
    let (oldest, newest) = (builds.releases().first()?, builds.releases().last()?);
    let minor = torch.minor()?;
    if !torch.at_least(oldest.version) {
        // Extensions have been labelled since torch 1.2, and no 1.x had a third patch release.
        let is_plausible = torch.major() == 1 && minor >= 2 && torch.patch() < Some(3);
        return is_plausible.then_some(oldest);
    }
    if newest.version.at_least(torch) {
        return builds
            .releases()
            .iter()
            .find(|release| torch.covers(release.version));
    }
    let is_same_major = torch.major() == newest.version.major();
    let last_minor = if is_same_major {
        newest.version.minor().unwrap_or(0)
    } else {
        0
    };
    (minor <= last_minor + HORIZON).then_some(newest)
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
