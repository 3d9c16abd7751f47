//! `pick`: the builds of a site that an environment should get, or why there are none.

mod command;
mod missing;
mod propose;

use itertools::Itertools;
use serde::Serialize;

pub(crate) use command::{Installer, Invocation};
pub(crate) use missing::Missing;

use super::Setup;
use crate::compat::{Candidate, Doubt, Environment, Fit, choose, fit};
use crate::hosting::{Site, SiteError};
use crate::install::command::TorchPin;
use crate::install::manifest::BuildEntry;
use crate::model::Sha256;
use crate::python::{Os, ProjectName, Requirement, WheelName};

type Build = BuildEntry<'static>;

/// A requirement, and every build that the site has of its project.
pub(crate) struct Wish {
    requirement: Requirement,
    /// None when the site has no such library.
    builds: Option<Vec<Build>>,
}

#[derive(Serialize)]
pub(crate) struct Pick {
    pub project: ProjectName,
    pub filename: WheelName,
    pub url: String,
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    pub source: String,
    /// `fits` or `unproven`.
    pub fit: &'static str,
    pub reasons: Vec<String>,
    #[serde(skip)]
    extras: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Choice {
    pub picks: Vec<Pick>,
    pub missing: Vec<Missing>,
    /// The torch to install first, when there is none to keep.
    pub new_torch: Option<TorchPin>,
}

impl Wish {
    pub(crate) fn new(site: &Site, requirement: Requirement) -> Result<Self, SiteError> {
        let library = site
            .manifest
            .libraries
            .iter()
            .find(|library| library.name == requirement.project);
        let mut wish = Self {
            builds: library.map(|library| site.builds(library)).transpose()?,
            requirement,
        };
        let project = wish.requirement.project.clone();
        wish.retain(|build| build.filename.project == project);
        Ok(wish)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&BuildEntry<'_>) -> bool) {
        self.builds
            .iter_mut()
            .for_each(|builds| builds.retain(&keep));
    }

    /// The builds of the versions that will do, in the site's order.
    fn allowed(&self) -> impl Iterator<Item = &Build> {
        self.builds
            .iter()
            .flatten()
            .filter(|build| self.requirement.allows(&build.filename.version()))
    }

    /// Proof counts before version: the newest of the builds that are surest to fit.
    fn best(&self, environment: &Environment) -> Option<(&Build, Certainty)> {
        let usable = self.allowed().filter(|build| build.yanked.is_none());
        // With no torch, the target says which accelerator is meant.
        let stands_alone = |build: &Build| {
            !needs_torch(build) && (environment.accel.is_some() || build.needs.accel.is_none())
        };
        let usable = usable.filter(|build| environment.torch.is_some() || stands_alone(build));
        let judged = usable.filter_map(|build| Some((build, Certainty::of(build, environment)?)));
        let is_asked_for =
            |build: &Build| environment.variant.as_ref() == Some(&build.needs.variant);
        let surest = judged.min_set_by_key(|(build, certainty)| (!is_asked_for(build), *certainty));
        Some((
            choose(surest.iter().map(|(build, _)| *build), environment)?,
            surest.first()?.1,
        ))
    }
}

fn needs_torch(build: &Build) -> bool {
    build.needs.torch.is_some() || build.needs.container.is_some()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Proven,
    /// Only the GPU is in doubt, or the wheel is pure and so proves nothing about it.
    ButForGpu,
    Doubtful,
}

impl Certainty {
    /// None for a build that must not be chosen.
    fn of(build: &Build, environment: &Environment) -> Option<Self> {
        let doubts = match fit(build.needs(), environment) {
            Fit::Fits if environment.gpu.is_some() && build.filename.tags.is_pure() => {
                return Some(Self::ButForGpu);
            }
            Fit::Fits => return Some(Self::Proven),
            Fit::Unproven(doubts) => doubts,
            Fit::Fails(_) => return None,
        };
        doubts
            .iter()
            .try_fold(Self::ButForGpu, |worst, doubt| match doubt {
                Doubt::Variant(_) => None,
                Doubt::GpusUnknown | Doubt::PartOfGpuCode(_) => Some(worst),
                _ => Some(Self::Doubtful),
            })
    }
}

/// Chooses for the torch that `setup` has, or else proposes one.
pub(crate) fn pick(site: &Site, wishes: &[Wish], setup: &Setup) -> Result<Choice, SiteError> {
    let environment = setup.environment(&site.manifest.torch_builds());
    match setup.torch {
        Some(_) => choose_for(site, wishes, &environment),
        None => propose::with_new_torch(site, wishes, setup, false),
    }
}

/// Proposes a GPU build of torch in place of the CPU-only one that `setup` has.
pub(crate) fn pick_with_gpu_torch(
    site: &Site,
    wishes: &[Wish],
    setup: &Setup,
) -> Result<Choice, SiteError> {
    propose::with_new_torch(
        site,
        wishes,
        &Setup {
            torch: None,
            cxx11abi: None,
            ..setup.clone()
        },
        true,
    )
}

fn choose_for(
    site: &Site,
    wishes: &[Wish],
    environment: &Environment,
) -> Result<Choice, SiteError> {
    let mut choice = Choice::default();
    for wish in wishes {
        let Some((build, _)) = wish.best(environment) else {
            choice.missing.push(Missing::new(site, wish, environment)?);
            continue;
        };
        let reasons = reasons(build, environment);
        choice.picks.push(Pick {
            project: wish.requirement.project.clone(),
            filename: build.filename.clone().into_owned(),
            url: site.url_of(build)?,
            sha256: build.sha256,
            size: build.size,
            source: build.source.to_string(),
            fit: if reasons.is_empty() {
                "fits"
            } else {
                "unproven"
            },
            reasons,
            extras: wish.requirement.extras.clone(),
        });
    }
    Ok(choice)
}

/// Why a build is not proven to fit.
fn reasons(build: &Build, environment: &Environment) -> Vec<String> {
    let mut reasons = match fit(build.needs(), environment) {
        Fit::Fits => Vec::new(),
        Fit::Unproven(doubts) => doubts.iter().map(ToString::to_string).collect(),
        Fit::Fails(mismatches) => mismatches.iter().map(ToString::to_string).collect(),
    };
    // `fit` does not judge what the environment leaves open.
    if environment.torch.is_none()
        && build
            .needs()
            .open_questions()
            .contains(&Doubt::TorchUnknown)
    {
        reasons.push("nothing says whether it needs torch".to_owned());
    }
    let is_open = environment.accel.is_none()
        && environment
            .system
            .is_some_and(|system| system.os != Os::Mac);
    if let Some(accel) = build
        .needs
        .accel
        .filter(|_| is_open && environment.torch.is_some() && environment.container.is_none())
    {
        reasons.push(format!(
            "built for {}, and nothing says what your torch is built for",
            accel.title()
        ));
    }
    reasons
}
