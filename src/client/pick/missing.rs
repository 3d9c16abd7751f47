//! Why a library has no build for an environment, and the smallest change that would give it one.

use std::fmt::Display;

use itertools::Itertools;

use super::answer::{Missing, Near};
use super::{Answer, Libraries, Question, SiteBuild, TorchOption};
use crate::compat::{Environment, Fit, Mismatch};
use crate::install::{InstallPlan, Request, Unmet};
use crate::python::{Dotted, Requirement};
use crate::pytorch::{Accel, Torch, TorchBuilds, projects};

const NEAR_MATCHES: usize = 3;
/// How many targets or versions one message names.
const NAMED: usize = 6;

/// Plans some requests for one torch.
type Attempt<'f, 'a> =
    &'f dyn Fn(&'a TorchOption<'a>, &[Request<'a>]) -> Result<InstallPlan<'a>, Box<Unmet<'a>>>;

/// Why no option has a plan for all of `requests`.
pub(super) fn explain<'a>(
    libraries: &Libraries<'_>,
    question: &Question,
    requests: &[Request<'a>],
    options: &'a [TorchOption<'a>],
    builds: &TorchBuilds,
    attempt: Attempt<'_, 'a>,
) -> Answer<'a> {
    let mut answer = Answer::default();
    let torch = projects::torch();
    let allowed_torch = question.versions_of(&torch);
    if requests.is_empty()
        || !options.iter().any(TorchOption::has_torch) && !allowed_torch.is_empty()
    {
        let reason = match &question.setup.torch {
            Some(installed) => format!(
                "torch{allowed_torch} is asked for, and torch {} is installed, which is never replaced",
                installed.version
            ),
            None => format!(
                "the site has no target of torch{allowed_torch} that this machine can install"
            ),
        };
        answer.missing.push(Missing {
            project: torch,
            reasons: vec![reason],
            near: Vec::new(),
        });
        return answer;
    }
    let machine = question.setup.environment(builds);
    match options {
        [only] if only.is_installed() => {
            beside_installed_torch(&mut answer, libraries, requests, only, attempt);
        }
        _ => beside_any_torch(&mut answer, libraries, requests, options, &machine, attempt),
    }
    answer
}

fn beside_installed_torch<'a>(
    answer: &mut Answer<'a>,
    libraries: &Libraries<'_>,
    requests: &[Request<'a>],
    option: &'a TorchOption<'a>,
    attempt: Attempt<'_, 'a>,
) {
    let machine = &option.environment;
    for request in requests {
        match attempt(option, std::slice::from_ref(request)) {
            Ok(plan) => answer.add_picks(&plan, machine),
            Err(unmet) => answer.missing.push(of_unmet(libraries, &unmet, machine)),
        }
    }
    // Each can be had alone, so two of them disagree about a dependency.
    if answer.missing.is_empty()
        && let Err(unmet) = attempt(option, requests)
    {
        answer.missing.push(of_unmet(libraries, &unmet, machine));
    }
}

fn beside_any_torch<'a>(
    answer: &mut Answer<'a>,
    libraries: &Libraries<'_>,
    requests: &[Request<'a>],
    options: &'a [TorchOption<'a>],
    machine: &Environment,
    attempt: Attempt<'_, 'a>,
) {
    let mut available = Vec::new();
    for request in requests {
        let alone = std::slice::from_ref(request);
        let serving = options
            .iter()
            .filter(|option| attempt(option, alone).is_ok());
        if let Some(torches) = in_words(serving.take(NAMED).map(TorchOption::title).collect()) {
            let reason =
                format!("no one torch has all of these libraries; this one is in {torches}");
            available.push(Missing {
                project: request.requirement.project.clone(),
                reasons: vec![reason],
                near: Vec::new(),
            });
            continue;
        }
        let mut failures = options
            .iter()
            .filter_map(|option| Some((attempt(option, alone).err()?, option)));
        let mut missing = match failures.find(|(unmet, _)| unmet.required_by.is_some()) {
            Some((unmet, option)) => of_unmet(libraries, &unmet, &option.environment),
            None => of_requirement(libraries, &request.requirement, machine),
        };
        if missing.reasons.is_empty() {
            let reason = "built only for a torch that PyTorch does not publish for this Python, platform and GPU";
            missing.reasons.push(reason.to_owned());
        }
        answer.missing.push(missing);
    }
    if answer.missing.is_empty() {
        answer.missing = available;
    }
}

fn of_unmet(libraries: &Libraries<'_>, unmet: &Unmet<'_>, machine: &Environment) -> Missing {
    let requirement = &unmet.requirement;
    let mut missing = match &unmet.rival {
        Some(rival) => Missing {
            project: requirement.project.clone(),
            reasons: vec![format!("no one build is both {rival} and {requirement}")],
            near: Vec::new(),
        },
        None => of_requirement(libraries, requirement, machine),
    };
    if let Some(project) = unmet.required_by {
        missing
            .reasons
            .insert(0, format!("{project} requires {requirement}"));
    }
    missing
}

fn of_requirement(
    libraries: &Libraries<'_>,
    requirement: &Requirement,
    machine: &Environment,
) -> Missing {
    let mut missing = Missing {
        project: requirement.project.clone(),
        reasons: Vec::new(),
        near: Vec::new(),
    };
    let all = libraries.builds(&requirement.project).unwrap_or_default();
    let allowed = all
        .iter()
        .filter(|build| requirement.versions.allows(&build.name.version()));
    let mut judged = Vec::new();
    for build in allowed {
        let mismatches = match build.candidate().fit(machine) {
            Fit::Fails(mismatches) => mismatches.into_vec(),
            Fit::Fits | Fit::Unproven(_) => Vec::new(),
        };
        match &build.yanked {
            None => judged.push((build, mismatches)),
            Some(reason) if mismatches.is_empty() && missing.reasons.is_empty() => {
                missing
                    .reasons
                    .push(format!("{} is yanked: {reason}", build.name));
            }
            Some(_) => {}
        }
    }
    judged.sort_by_cached_key(|(_, mismatches)| (changes(mismatches), distance(mismatches)));
    let Some((_, nearest)) = judged.first() else {
        if missing.reasons.is_empty() {
            missing
                .reasons
                .push(nothing_allowed(libraries, requirement));
        }
        return missing;
    };
    let most_changes = changes(nearest).max(1);
    let closest =
        &judged[..judged.partition_point(|(_, mismatches)| changes(mismatches) <= most_changes)];

    missing.reasons.extend(only_variants(closest, machine));
    let single = closest
        .iter()
        .filter_map(|(_, mismatches)| mismatches.iter().exactly_one().ok())
        .collect_vec();
    missing.reasons.extend(alternatives(&single));
    if nearest.len() > 1 {
        missing.reasons.push(format!(
            "the nearest build differs in {} ways: {}",
            nearest.len(),
            nearest.iter().join(", and ")
        ));
    }
    let near = closest.iter().map(|(build, _)| Near {
        filename: build.name.clone(),
        url: build.url.clone(),
        reasons: build.candidate().fit(machine).reasons(),
    });
    missing.near = near
        .unique_by(|near| near.reasons.clone())
        .take(NEAR_MATCHES)
        .collect();
    missing
}

/// A build that nothing rules out was passed over because it is a variant.
fn only_variants(
    closest: &[(&SiteBuild, Vec<Mismatch<'_>>)],
    machine: &Environment,
) -> Option<String> {
    let possible = closest
        .iter()
        .filter(|(_, mismatches)| mismatches.is_empty());
    let variants = possible
        .map(|(build, _)| &build.needs.variant)
        .filter(|variant| !variant.is_empty());
    let or_gpu = if machine.gpu.is_none() {
        " or --gpu"
    } else {
        ""
    };
    Some(format!(
        "built only as the variant {}; choose with --variant{or_gpu}",
        listed(variants)?
    ))
}

/// Another system is a larger change than any number of installs.
fn changes(mismatches: &[Mismatch<'_>]) -> usize {
    mismatches
        .iter()
        .map(|mismatch| {
            if matches!(mismatch, Mismatch::System(..)) {
                10
            } else {
                1
            }
        })
        .sum()
}

/// Among equally many changes, a neighbouring CUDA or torch is the smallest.
fn distance(mismatches: &[Mismatch<'_>]) -> u32 {
    let number =
        |version: Dotted| u32::from(version.major()) * 20 + u32::from(version.minor().unwrap_or(0));
    let of = |mismatch: &Mismatch<'_>| match mismatch {
        Mismatch::Torch(built, has) => number(built.version).abs_diff(number(has.version)),
        Mismatch::Accel(built, has)
            if let Some(built) = built.only()
                && built.backend == has.backend =>
        {
            built
                .version
                .zip(has.version)
                .map_or(0, |(built, has)| number(built).abs_diff(number(has)))
        }
        _ => 100,
    };
    mismatches.iter().map(of).sum()
}

/// One line for each thing that could change by itself, with every value that would do.
fn alternatives(mismatches: &[&Mismatch<'_>]) -> Vec<String> {
    let (mut torches, mut accels, mut pythons) = (Vec::new(), Vec::new(), Vec::new());
    for mismatch in mismatches {
        match mismatch {
            Mismatch::Torch(built, _) => torches.push(*built),
            Mismatch::Accel(built, _) => accels.extend(built.iter()),
            Mismatch::Python(tags, _) => pythons.extend(tags.pythons()),
            _ => {}
        }
    }
    let torches = torches
        .into_iter()
        .sorted()
        .map(Torch::title)
        .dedup()
        .collect();
    let accels = accels
        .into_iter()
        .sorted()
        .map(Accel::title)
        .dedup()
        .collect();
    let python_text = |(python, and_later)| {
        if and_later {
            format!("{python}+")
        } else {
            format!("{python}")
        }
    };
    let pythons = pythons
        .into_iter()
        .sorted()
        .map(python_text)
        .dedup()
        .collect();
    let [torches, accels, pythons] =
        [torches, accels, pythons].map(|words| in_words(words).unwrap_or_default());

    let one_of_each_kind = mismatches
        .iter()
        .unique_by(|mismatch| std::mem::discriminant(**mismatch));
    let line = |mismatch: &&Mismatch<'_>| match mismatch {
        Mismatch::Torch(_, has) => format!("built for torch {torches}; you have {has}"),
        Mismatch::Accel(_, has) => format!("built for {accels}; your torch is for {}", has.title()),
        Mismatch::Python(_, has) => format!("built for Python {pythons}; you have {has}"),
        other => other.to_string(),
    };
    one_of_each_kind.map(line).collect()
}

fn nothing_allowed(libraries: &Libraries<'_>, requirement: &Requirement) -> String {
    let Some(builds) = libraries.builds(&requirement.project) else {
        let names = libraries
            .site
            .manifest
            .libraries
            .iter()
            .map(|library| library.name.as_str());
        let first_word = requirement
            .project
            .as_str()
            .split('-')
            .next()
            .unwrap_or_default();
        let similar = names.filter(|name| {
            name.replace('-', "").contains(first_word) || first_word.starts_with(name)
        });
        return match listed(similar.take(NAMED)) {
            Some(names) => format!("the site has no such library; it has {names}"),
            None => "the site has no such library".to_owned(),
        };
    };
    let standing = builds.iter().filter(|build| build.yanked.is_none());
    let versions = standing.map(|build| build.name.public_version().to_owned());
    match in_words(versions.unique().take(NAMED).collect()) {
        Some(versions) => format!("no version satisfies {requirement}; the newest are {versions}"),
        None => "the site has no wheel of it that is known to help".to_owned(),
    }
}

fn listed<T: Ord + Display>(values: impl Iterator<Item = T>) -> Option<String> {
    in_words(
        values
            .sorted()
            .dedup()
            .map(|value| value.to_string())
            .collect(),
    )
}

/// `a, b and c`.
fn in_words(mut words: Vec<String>) -> Option<String> {
    let last = words.pop()?;
    Some(if words.is_empty() {
        last
    } else {
        format!("{} and {last}", words.join(", "))
    })
}
