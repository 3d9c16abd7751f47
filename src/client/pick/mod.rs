//! `pick`: the plan that a site has for an environment, or why it has none.

mod answer;
mod guard;
mod libraries;
mod missing;
mod question;
mod requirements_file;
mod torches;

pub(crate) use answer::Answer;

pub(crate) use libraries::{Libraries, SiteBuild};
pub(crate) use question::Question;
pub(crate) use requirements_file::RequirementsFiles;
pub(crate) use torches::{TorchOption, torch_options};

use itertools::Itertools;

use crate::compat::{Certainty, Rank};
use crate::install::{InstallPlan, Offer, Planner, Request, TorchStep, Unmet};
use crate::pytorch::{TorchBuilds, projects};

/// Plans for the first of `options` that has every library. A plan that is proven to fit comes
/// before one that is not.
pub(crate) fn pick<'a>(
    libraries: &'a Libraries<'a>,
    question: &Question,
    options: &'a [TorchOption<'a>],
    builds: &TorchBuilds,
) -> Answer<'a> {
    let requests = question.requests(libraries);
    let attempt =
        |option, requests: &[Request<'a>]| plan(libraries, question, option, requests, builds);
    let mut doubtful = None;
    for option in options {
        let Ok(plan) = attempt(option, &requests) else {
            continue;
        };
        // A library that names no torch is no reason to choose one, unless the site has its own.
        let calls_for_torch = |offer: Offer<'_>| {
            let is_torch = projects::is_torch(&offer.candidate.name.project);
            !is_torch
                && (offer.candidate.needs.is_for_a_torch()
                    || offer.requires_torch && option.file.is_some())
        };
        let mut offers = plan.items.iter().filter_map(|item| item.supplier.offer());
        let needs_torch = question.wants_torch() || offers.any(calls_for_torch);
        if !option.is_installed() && needs_torch == matches!(plan.torch, TorchStep::Absent) {
            continue;
        }
        let is_doubtful = |(_, offer): (_, Offer<'_>)| {
            Rank::of(offer.candidate, &option.environment).certainty <= Certainty::Doubtful
        };
        if !plan.files().any(is_doubtful) {
            return Answer::planned(plan, option);
        }
        doubtful.get_or_insert((plan, option));
    }
    if let Some((plan, option)) = doubtful {
        return Answer::planned(plan, option);
    }
    missing::explain(libraries, question, &requests, options, builds, &attempt)
}

fn plan<'a>(
    libraries: &'a Libraries<'a>,
    question: &Question,
    option: &'a TorchOption<'a>,
    requests: &[Request<'a>],
    builds: &TorchBuilds,
) -> Result<InstallPlan<'a>, Box<Unmet<'a>>> {
    let inventory = libraries.seen_from(&option.environment);
    let planner = Planner {
        inventory: &inventory,
        environment: &option.environment,
        torch: option.step(),
        installed: &question.installed,
        allowed: &|project| question.versions_of(project),
        builds,
    };
    let torch_file = option.file.map(|build| Request::exactly(build.offer(None)));
    planner.plan(
        &torch_file
            .into_iter()
            .chain(requests.iter().cloned())
            .collect_vec(),
    )
}
