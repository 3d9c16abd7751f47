//! `pick`: the builds of a site that an environment should get, or why there are none.

mod command;
mod missing;
mod propose;

use serde::Serialize;

pub(crate) use command::{Installer, Invocation};
pub(crate) use missing::Missing;

use super::Setup;
use crate::compat::{Certainty, Doubt, Environment, best, open_questions};
use crate::hosting::{Site, SiteError};
use crate::install::Offer;
use crate::install::command::TorchPin;
use crate::model::Sha256;
use crate::python::{ProjectName, Requirement, WheelName};

/// A requirement, and every build that the site has of its project.
pub(crate) struct Request {
    requirement: Requirement,
    /// None when the site has no such library.
    builds: Option<Vec<Offer>>,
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

impl Request {
    pub(crate) fn new(site: &Site, requirement: Requirement) -> Result<Self, SiteError> {
        let library = site
            .manifest
            .libraries
            .iter()
            .find(|library| library.name == requirement.project);
        let mut request = Self {
            builds: library.map(|library| site.builds(library)).transpose()?,
            requirement,
        };
        let project = request.requirement.project.clone();
        request.retain(|build| build.name.project == project);
        Ok(request)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Offer) -> bool) {
        self.builds
            .iter_mut()
            .for_each(|builds| builds.retain(&keep));
    }

    /// The builds of the versions that will do, in the site's order.
    fn allowed(&self) -> impl Iterator<Item = &Offer> {
        self.builds
            .iter()
            .flatten()
            .filter(|build| self.requirement.versions.allows(&build.name.version()))
    }

    fn best(&self, environment: &Environment) -> Option<(&Offer, Certainty)> {
        // With no torch, the target says which accelerator is meant.
        let stands_alone = |build: &Offer| {
            !build.needs.is_for_a_torch()
                && (environment.accel.is_some() || build.needs.only_accel().is_none())
        };
        let usable = self.allowed().filter(|build| {
            build.yanked.is_none() && (environment.torch.is_some() || stands_alone(build))
        });
        best(usable, Offer::candidate, environment).map(|(build, rank)| (build, rank.certainty))
    }
}

/// Chooses for the torch that `setup` has, or else proposes one.
pub(crate) fn pick(site: &Site, requests: &[Request], setup: &Setup) -> Result<Choice, SiteError> {
    let environment = setup.environment(&site.manifest.torch_builds());
    match setup.torch {
        Some(_) => choose_for(site, requests, &environment),
        None => propose::with_new_torch(site, requests, setup, false),
    }
}

/// Proposes a GPU build of torch in place of the CPU-only one that `setup` has.
pub(crate) fn pick_with_gpu_torch(
    site: &Site,
    requests: &[Request],
    setup: &Setup,
) -> Result<Choice, SiteError> {
    propose::with_new_torch(
        site,
        requests,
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
    requests: &[Request],
    environment: &Environment,
) -> Result<Choice, SiteError> {
    let mut choice = Choice::default();
    for request in requests {
        let Some((build, _)) = request.best(environment) else {
            choice
                .missing
                .push(Missing::new(site, request, environment)?);
            continue;
        };
        let reasons = reasons(build, environment);
        choice.picks.push(Pick {
            project: request.requirement.project.clone(),
            filename: build.name.clone(),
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
            extras: request.requirement.extras.clone(),
        });
    }
    Ok(choice)
}

/// Why a build is not proven to fit.
fn reasons(build: &Offer, environment: &Environment) -> Vec<String> {
    let mut reasons = build.candidate().fit(environment).reasons();
    if environment.torch.is_none() && open_questions(&build.needs).contains(&Doubt::TorchUnknown) {
        reasons.push("nothing says whether it needs torch".to_owned());
    }
    reasons
}
