//! Whether a build is in an index. Placement and `list --explain` both ask here.
//!
//! A build is in an index only if `fit` proves that it fits the target. If the build did not propose
//! that target, it must also be of use there.

use std::fmt;

use super::{Build, Index, Library, Matrix, Tag, targets};
use crate::compat::{Environment, Fit, Needs, fit};
use crate::python::{Os, System, WheelTags};
use crate::pytorch::{Gpu, Target, projects};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Membership {
    /// The build proposed this target.
    Own,
    /// Another build proposed it, and this one fits it too.
    Joined,
}

pub(crate) enum Refusal<'a> {
    Unfit(Fit<'a>),
    /// Torch is what a target stands for, so it is in its own target alone.
    OtherTorch,
    VariantHasOwnBuild,
    FailsOnVariantGpu(Gpu),
    ProjectHasTargetedBuilds,
    NothingRequiresIt,
    TargetHasNoWheels,
    LacksWheelFor(Tag),
}

pub(crate) fn admission<'b>(
    matrix: &Matrix<'_>,
    build: &'b Build<'_>,
    index: &Index<'_>,
) -> Result<Membership, Refusal<'b>> {
    let tags = &build.name().tags;
    let verdict = fit_to_target(tags, &build.needs, &index.target);
    if !verdict.is_proven() {
        return Err(Refusal::Unfit(verdict));
    }
    if targets::proposed(&build.needs, tags.system(), &matrix.settings.builds)
        .contains(&index.target)
    {
        return Ok(Membership::Own);
    }
    may_join(matrix, matrix.library_of(build), build, index)?;
    Ok(Membership::Joined)
}

/// Judges a build against the machines of a target, on the build's own system.
pub(super) fn fit_to_target<'b>(tags: &'b WheelTags, needs: &'b Needs, target: &Target) -> Fit<'b> {
    let mut system = tags.system();
    // A target that names a C++ ABI is for Linux alone.
    if target.cxx11abi.is_some() && system.is_some_and(|system| system.os != Os::Linux) {
        system = Some(System::LINUX_X86_64);
    }
    fit(tags, needs, &Environment::of_target(target, system))
}

/// Whether a build that fits a target, and did not propose it, is of use there.
pub(super) fn may_join<'r>(
    matrix: &Matrix<'_>,
    library: &Library<'_>,
    build: &Build<'_>,
    index: &Index<'_>,
) -> Result<(), Refusal<'r>> {
    if projects::is_torch(library.name) && index.target.variant.is_none() {
        return Err(Refusal::OtherTorch);
    }
    if build.needs.is_universal() || projects::is_torch_dependency(library.name) {
        return may_join_as_dependency(matrix, library, build, index);
    }
    match &index.target.variant {
        Some(variant) if build.needs.variant.is_empty() => {
            if index
                .library(library.id)
                .is_some_and(|here| here.has_own_build)
            {
                return Err(Refusal::VariantHasOwnBuild);
            }
            for arch in variant.archs() {
                let on_gpu = Environment {
                    gpu: Some(arch.gpu()),
                    ..Environment::default()
                };
                if build.candidate().fit(&on_gpu).fails() {
                    return Err(Refusal::FailsOnVariantGpu(arch.gpu()));
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn may_join_as_dependency<'r>(
    matrix: &Matrix<'_>,
    library: &Library<'_>,
    build: &Build<'_>,
    index: &Index<'_>,
) -> Result<(), Refusal<'r>> {
    if index.tags_to_serve.is_empty() {
        return Err(Refusal::TargetHasNoWheels);
    }
    if !library.is_plain_dependency {
        return Err(Refusal::ProjectHasTargetedBuilds);
    }
    if !library.supporting.contains(&build.id) {
        return Err(Refusal::NothingRequiresIt);
    }
    // A pinned name must never come from PyPI, so there is nothing for it to hide.
    if library.is_pinned {
        return Ok(());
    }
    // uv looks no further than the first index that lists a name, so a name without a wheel for
    // some machine would hide PyPI's wheel from it.
    for tag in &index.tags_to_serve {
        let environment = tag.environment(&index.target);
        let serves = |other: &Build<'_>| {
            let is_offered = other.is_published()
                && other.yanked.is_none()
                && library.supporting.contains(&other.id);
            is_offered
                && tag.shows(&other.name().tags)
                && other.candidate().fit(&environment).is_proven()
        };
        if !serves(build) && !matrix.builds_at(&library.builds).any(serves) {
            return Err(Refusal::LacksWheelFor(*tag));
        }
    }
    Ok(())
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfit(fit) => f.write_str(&fit.needs()),
            Self::OtherTorch => f.write_str("a build of torch is only in the target that it names"),
            Self::VariantHasOwnBuild => {
                f.write_str("the variant has its own build of this project")
            }
            Self::FailsOnVariantGpu(gpu) => write!(f, "it has no code for {gpu}"),
            Self::ProjectHasTargetedBuilds => f.write_str(
                "its project has builds for a torch or a GPU, which it must not stand in for",
            ),
            Self::NothingRequiresIt => {
                f.write_str("it is in no local folder, and no wheel of its source requires it")
            }
            Self::TargetHasNoWheels => f.write_str("the target has no wheel that could need it"),
            Self::LacksWheelFor(tag) => write!(
                f,
                "its project has no wheel for {}, where uv would then not look on PyPI",
                tag.title()
            ),
        }
    }
}
