//! What `pick` found: a plan, or what is missing.

use serde::Serialize;

use super::guard::Guard;
use super::{Question, TorchOption};
use crate::compat::{Doubt, Environment, open_questions};
use crate::hosting::{Site, SiteError};
use crate::install::{InstallPlan, Item, Offer, Supplier};
use crate::model::Sha256;
use crate::python::{ProjectName, WheelName};

#[derive(Default)]
pub(crate) struct Answer<'a> {
    /// None unless every request can be met.
    pub plan: Option<InstallPlan<'a>>,
    /// The plan's files or, with no plan, those of the requests that can be met.
    pub picks: Vec<Pick>,
    pub missing: Vec<Missing>,
    /// The URL of the folder whose index and constraints the command also has.
    pub guard: Option<&'a str>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Pick {
    pub project: ProjectName,
    pub filename: WheelName,
    pub url: String,
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    pub source: String,
    pub fit: Proof,
    pub reasons: Vec<String>,
    /// None for one that was asked for.
    pub required_by: Option<ProjectName>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Proof {
    Fits,
    Unproven,
}

#[derive(Serialize)]
pub(crate) struct Missing {
    pub project: ProjectName,
    pub reasons: Vec<String>,
    /// Builds that do not fit, nearest first.
    pub near: Vec<Near>,
}

#[derive(Serialize)]
pub(crate) struct Near {
    pub filename: WheelName,
    pub url: String,
    pub reasons: Vec<String>,
}

impl<'a> Answer<'a> {
    pub(super) fn planned(plan: InstallPlan<'a>, option: &TorchOption<'_>) -> Self {
        let mut answer = Self::default();
        answer.add_picks(&plan, &option.environment);
        answer.notes.extend(plan.items.iter().filter_map(note));
        answer.plan = Some(plan);
        answer
    }

    /// `is_for_here` says that the command will run on this machine.
    pub(crate) fn add_guard(
        &mut self,
        site: &Site,
        question: &Question,
        is_for_here: bool,
    ) -> Result<(), SiteError> {
        let Some(plan) = &self.plan else {
            return Ok(());
        };
        match Guard::of(site, plan, question, is_for_here)? {
            Guard::Needless => {}
            Guard::Constraints(folder) => self.guard = Some(folder),
            Guard::Lacking(note) => self.notes.push(note),
        }
        Ok(())
    }

    pub(super) fn add_picks(&mut self, plan: &InstallPlan<'_>, environment: &Environment) {
        for (item, offer) in plan.files() {
            if self
                .picks
                .iter()
                .all(|pick| pick.project != *item.project())
            {
                self.picks.push(Pick::new(item, offer, environment));
            }
        }
    }
}

impl Pick {
    fn new(item: &Item<'_>, offer: Offer<'_>, environment: &Environment) -> Self {
        let mut reasons = offer.candidate.fit(environment).reasons();
        if environment.torch.is_none()
            && let Some(doubt) = open_questions(offer.candidate.needs).first()
        {
            match doubt {
                Doubt::TorchUnknown => {
                    reasons.push("nothing says whether it needs torch".to_owned());
                }
                Doubt::TorchUndecided(_) => reasons.push(doubt.to_string()),
                _ => {}
            }
        }
        Self {
            project: item.project().clone(),
            filename: offer.candidate.name.clone(),
            url: offer.url.0.to_string(),
            sha256: offer.url.1,
            size: offer.size,
            source: offer.source.to_owned(),
            fit: if reasons.is_empty() {
                Proof::Fits
            } else {
                Proof::Unproven
            },
            reasons,
            required_by: item.required_by.cloned(),
        }
    }
}

/// Tells of a library that the plan takes from elsewhere although the user might expect the site's.
fn note(item: &Item<'_>) -> Option<String> {
    let project = item.project();
    match item.supplier {
        Supplier::PyTorch(version, _) => Some(format!(
            "{project}: {version} from PyTorch, which goes with this torch"
        )),
        Supplier::PyPi { only_wheels: true } => Some(format!(
            "{project}: the site has no build that fits, so a wheel from PyPI may serve"
        )),
        _ => None,
    }
}
