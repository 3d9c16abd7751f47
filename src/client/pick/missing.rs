//! Why a library has no build for an environment, and the smallest change that would give it one.

use std::fmt::Display;

use itertools::Itertools;
use serde::Serialize;

use super::{Offer, Request, reasons};
use crate::compat::{Environment, Fit, Mismatch};
use crate::hosting::{Site, SiteError};
use crate::python::{Dotted, ProjectName, WheelName};

const NEAR_MATCHES: usize = 3;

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

impl Missing {
    pub(super) fn because(request: &Request, reason: String) -> Self {
        Self {
            project: request.requirement.project.clone(),
            reasons: vec![reason],
            near: Vec::new(),
        }
    }

    pub(super) fn new(
        site: &Site,
        request: &Request,
        environment: &Environment,
    ) -> Result<Self, SiteError> {
        let judged = request
            .allowed()
            .filter(|build| build.yanked.is_none())
            .map(|build| match build.candidate().fit(environment) {
                Fit::Fails(mismatches) => (build, mismatches),
                _ => (build, smallvec::SmallVec::new()),
            });
        let judged = judged
            .sorted_by_cached_key(|(_, mismatches)| (changes(mismatches), distance(mismatches)))
            .collect_vec();
        let is_possible = |build: &&Offer| !build.candidate().fit(environment).fails();
        let yanked = request.allowed().filter(is_possible).find_map(|build| {
            Some(format!(
                "{} is yanked: {}",
                build.name,
                build.yanked.as_ref()?
            ))
        });
        let Some((_, nearest)) = judged.first() else {
            return Ok(Self::because(
                request,
                yanked.unwrap_or_else(|| nothing_allowed(site, request)),
            ));
        };
        let closest = judged
            .iter()
            .take_while(|(_, mismatches)| changes(mismatches) <= changes(nearest).max(1))
            .collect_vec();
        let variants = closest
            .iter()
            .filter(|(_, mismatches)| mismatches.is_empty())
            .map(|(build, _)| &build.needs.variant);
        let or_gpu = if environment.gpu.is_none() {
            " or --gpu"
        } else {
            ""
        };
        let variants = listed(variants.filter(|variant| !variant.is_empty()));
        let variants = variants.map(|names| {
            format!("built only as the variant {names}; choose with --variant{or_gpu}")
        });
        let single = closest
            .iter()
            .filter_map(|(_, mismatches)| mismatches.iter().exactly_one().ok())
            .collect_vec();
        let several = (nearest.len() > 1).then(|| {
            format!(
                "the nearest build differs in {} ways: {}",
                nearest.len(),
                nearest.iter().join(", and ")
            )
        });
        let near = closest
            .iter()
            .map(|(build, _)| (build, reasons(build, environment)))
            .unique_by(|(_, reasons)| reasons.clone());
        let near = near.take(NEAR_MATCHES).map(|(build, reasons)| {
            Ok(Near {
                filename: build.name.clone(),
                url: site.url_of(build)?,
                reasons,
            })
        });
        Ok(Self {
            project: request.requirement.project.clone(),
            reasons: yanked
                .into_iter()
                .chain(variants)
                .chain(alternatives(&single))
                .chain(several)
                .collect(),
            near: near.try_collect()?,
        })
    }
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
    let line = |first: &&Mismatch<'_>| {
        let all = mismatches.iter();
        Some(match first {
            Mismatch::Torch(_, has) => {
                let built = all.filter_map(|other| {
                    if let Mismatch::Torch(built, _) = other {
                        Some(built)
                    } else {
                        None
                    }
                });
                format!("built for torch {}; you have {has}", listed(built)?)
            }
            Mismatch::Accel(_, has) => {
                let built = all.filter_map(|other| {
                    if let Mismatch::Accel(built, _) = other {
                        Some(built.title())
                    } else {
                        None
                    }
                });
                format!(
                    "built for {}; your torch is for {}",
                    listed(built)?,
                    has.title()
                )
            }
            Mismatch::Python(_, has) => {
                let tags = all.filter_map(|other| {
                    if let Mismatch::Python(tags, _) = other {
                        Some(tags)
                    } else {
                        None
                    }
                });
                let built = tags.flat_map(|tags| tags.pythons()).sorted().dedup();
                let built = built
                    .map(|(python, is_open)| format!("{python}{}", if is_open { "+" } else { "" }));
                format!(
                    "built for Python {}; you have {has}",
                    in_words(built.collect())?
                )
            }
            _ => return None,
        })
    };
    let kinds = mismatches
        .iter()
        .unique_by(|mismatch| std::mem::discriminant(**mismatch));
    kinds
        .map(|first| line(first).unwrap_or_else(|| first.to_string()))
        .collect()
}

fn nothing_allowed(site: &Site, request: &Request) -> String {
    let Some(builds) = &request.builds else {
        let names = site
            .manifest
            .libraries
            .iter()
            .map(|library| library.name.as_str());
        let start = request
            .requirement
            .project
            .as_str()
            .split('-')
            .next()
            .unwrap_or_default();
        let similar = listed(
            names
                .filter(|name| name.replace('-', "").contains(start) || start.starts_with(name))
                .take(5),
        );
        return format!(
            "the site has no such library{}",
            similar
                .map(|names| format!("; it has {names}"))
                .unwrap_or_default()
        );
    };
    let versions = builds
        .iter()
        .filter(|build| build.yanked.is_none())
        .map(|build| build.name.public_version().to_owned());
    match in_words(versions.unique().take(8).collect()) {
        Some(versions) => format!(
            "no version satisfies {}; the newest are {versions}",
            request.requirement
        ),
        None => "the site has no wheel of it that is known to help".to_owned(),
    }
}

pub(super) fn listed<T: Ord + Display>(values: impl Iterator<Item = T>) -> Option<String> {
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
