//! Which of several builds is the best. Indexes, constraints, pages and `pick` all ask here.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::fit::fit_on;
use super::{Axis, Doubt, Environment, Fit, Needs, fit};
use crate::model::SourceId;
use crate::python::{Baseline, LocalVersion, Python, Version, WheelName, WheelTags};
use crate::pytorch::{Coverage, Gpu};

/// A build whose GPU code is unknown probably runs on more GPUs than one for a single generation,
/// which covers three kinds at most.
const GPUS_OF_UNKNOWN_CODE: usize = 3;

/// What is compared of a build, whether the matrix holds it or a site's manifest describes it.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub name: &'a WheelName,
    pub needs: &'a Needs,
    pub source: SourceId,
    pub is_yanked: bool,
    /// The Python of the row that listed it.
    pub listed_for: Option<Python>,
    pub seniority: Seniority,
}

impl<'a> Candidate<'a> {
    pub(crate) fn fit(&self, environment: &Environment) -> Fit<'a> {
        fit(&self.name.tags, self.needs, environment)
    }
}

/// How good a build is for an environment. Fields compare in order, and the greater wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a step of the ranking"
)]
pub(crate) struct Rank<'a> {
    is_not_yanked: bool,
    is_wanted_variant: bool,
    pub certainty: Certainty,
    is_final_release: bool,
    version: &'a Version,
    source: Reverse<SourceId>,
    python_row: PythonRow,
    matches_torch_patch: bool,
    is_compiled: bool,
    gpus_covered: usize,
    /// A known floor beats an unknown one, and a lower one serves more machines.
    floor: Option<Reverse<Baseline>>,
    names_accel_minor: bool,
    // Installers break their own ties by the next three, in this order.
    local_version: LocalVersion<'a>,
    wheel_tag: Reverse<Option<u8>>,
    build_number: Option<u64>,
    seniority: Seniority,
}

/// How sure it is that a build loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Certainty {
    /// It fails, or is a variant that nothing asks for.
    NeverChosen,
    /// A sample of it has no code for the GPU.
    Unlikely,
    Doubtful,
    /// Only the GPU is in doubt.
    AllButGpu,
    Proven,
}

/// One abi3 name is often built again for each Python's row.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PythonRow {
    Another,
    Unstated,
    This,
}

/// What is left to choose by between files that look alike. A site's manifest leaves it out, and
/// lists such files in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seniority {
    /// The number of the sync that first locked it.
    pub locked_in: Option<Reverse<u32>>,
    /// pip discards a link whose name disagrees with its METADATA.
    pub agrees_with_metadata: bool,
    pub row_python: Reverse<Option<Python>>,
    pub uploaded: Option<Timestamp>,
}

impl<'a> Rank<'a> {
    pub(crate) fn of(candidate: Candidate<'a>, environment: &Environment) -> Self {
        Self::with_certainty(
            candidate,
            environment,
            Certainty::of(
                &candidate.fit(environment),
                &candidate.name.tags,
                environment,
            ),
        )
    }

    /// Its rank with all that depends on the machine left aside. The finder gets that from
    /// [`AxisVerdict`]s.
    pub(crate) fn anywhere(candidate: Candidate<'a>) -> Self {
        let tags = &candidate.name.tags;
        let own_machine = Environment {
            system: tags.system(),
            python: tags.pythons().next().map(|(python, _)| python),
            ..Environment::default()
        };
        Self {
            python_row: PythonRow::Unstated,
            ..Self::with_certainty(candidate, &own_machine, Certainty::Proven)
        }
    }

    /// Whether it is the best that can be in all that outranks the version.
    pub(crate) fn beats_older_versions(&self, environment: &Environment) -> bool {
        self.is_not_yanked
            && self.certainty == Certainty::Proven
            && (self.is_wanted_variant || environment.variant.is_none())
    }

    fn with_certainty(
        candidate: Candidate<'a>,
        environment: &Environment,
        certainty: Certainty,
    ) -> Self {
        let Candidate { name, needs, .. } = candidate;
        let accel_version = needs.only_accel().map(|accel| accel.version);
        Self {
            is_not_yanked: !candidate.is_yanked,
            is_wanted_variant: environment.variant.as_ref() == Some(&needs.variant),
            certainty,
            is_final_release: !name.public.any_prerelease(),
            version: &name.public,
            source: Reverse(candidate.source),
            python_row: PythonRow::of(&name.tags, candidate.listed_for, environment),
            matches_torch_patch: matches_torch_patch(needs, environment),
            is_compiled: !name.tags.is_pure(),
            gpus_covered: gpus_covered(needs),
            floor: environment
                .system
                .and_then(|system| needs.lowest_floor(&name.tags, system))
                .map(Reverse),
            names_accel_minor: accel_version
                .is_some_and(|version| version.is_none_or(|version| version.minor().is_some())),
            local_version: LocalVersion(name.local_version()),
            wheel_tag: Reverse(
                environment
                    .python
                    .and_then(|python| name.tags.rank_for(python)),
            ),
            build_number: name.build_number(),
            seniority: candidate.seniority,
        }
    }
}

/// The best of `builds` that may be chosen for `environment`. The first of equals wins.
pub(crate) fn best<'a, B: Copy>(
    builds: impl IntoIterator<Item = B>,
    as_candidate: impl Fn(B) -> Candidate<'a>,
    environment: &Environment,
) -> Option<(B, Rank<'a>)> {
    let mut best: Option<(B, Rank<'a>)> = None;
    for build in builds {
        let candidate = as_candidate(build);
        let certainty = Certainty::of(
            &candidate.fit(environment),
            &candidate.name.tags,
            environment,
        );
        if certainty == Certainty::NeverChosen {
            continue;
        }
        let rank = Rank::with_certainty(candidate, environment, certainty);
        if best.as_ref().is_none_or(|(_, best)| rank > *best) {
            best = Some((build, rank));
        }
    }
    best
}

impl Certainty {
    fn of(fit: &Fit<'_>, tags: &WheelTags, environment: &Environment) -> Self {
        let of_doubt = |doubt: &Doubt<'_>| match doubt {
            Doubt::Variant(_) => Self::NeverChosen,
            Doubt::GpuNotInSample(_) => Self::Unlikely,
            Doubt::GpusUnknown | Doubt::GpuOnlySampled(_) | Doubt::PartOfGpuCode(_) => {
                Self::AllButGpu
            }
            _ => Self::Doubtful,
        };
        match fit {
            // A pure wheel may compile its kernels when it first runs, so it proves nothing of the GPU.
            Fit::Fits if environment.gpu.is_some() && tags.is_pure() => Self::AllButGpu,
            Fit::Fits => Self::Proven,
            Fit::Unproven(doubts) => doubts.iter().map(of_doubt).fold(Self::Proven, Ord::min),
            Fit::Fails(_) => Self::NeverChosen,
        }
    }
}

impl PythonRow {
    fn of(tags: &WheelTags, listed_for: Option<Python>, environment: &Environment) -> Self {
        match listed_for {
            _ if environment.python.is_none() => Self::Unstated,
            Some(listed) if environment.python == Some(listed) => Self::This,
            Some(_) => Self::Another,
            None if tags.has_open_python() => Self::Unstated,
            None => Self::This,
        }
    }
}

fn matches_torch_patch(needs: &Needs, environment: &Environment) -> bool {
    let built_against = needs.known_torch().map(|torch| torch.version);
    let installed = environment.torch.map(|torch| torch.version);
    installed.is_some_and(|has| has.patch().is_some() && built_against == installed)
}

/// What one axis of a machine adds to a build's fit and to its [`Rank`]. There are too many machines
/// to list, so the finder is given these, and puts those of one machine together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct AxisVerdict {
    pub is_wanted_variant: bool,
    /// A build's certainty is the lowest of its axes'.
    pub certainty: Certainty,
    /// The sum over its axes decides among one source's builds of one version.
    pub preference: u8,
    /// What the build needs, unless it is proven to fit.
    pub reason: String,
}

impl AxisVerdict {
    pub(crate) fn of(
        axis: Axis,
        tags: &WheelTags,
        needs: &Needs,
        listed_for: Option<Python>,
        environment: &Environment,
    ) -> Self {
        let fit = fit_on(&[axis], tags, needs, environment);
        let preference = match axis {
            Axis::Python => 2 * PythonRow::of(tags, listed_for, environment) as u8,
            Axis::Torch => matches_torch_patch(needs, environment).into(),
            _ => 0,
        };
        Self {
            is_wanted_variant: environment.variant.as_ref() == Some(&needs.variant),
            certainty: Certainty::of(&fit, tags, environment),
            preference,
            reason: fit.needs(),
        }
    }
}

fn gpus_covered(needs: &Needs) -> usize {
    let pieces = needs.gpu_pieces();
    if pieces.is_empty() {
        return GPUS_OF_UNKNOWN_CODE;
    }
    Gpu::named()
        .filter(|gpu| gpu.coverage(&pieces) != Coverage::None)
        .count()
}
