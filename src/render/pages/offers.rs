//! What the finder offers in each row of a target, worked out with the same planner as `pick`'s.

use itertools::Itertools;
use serde::Serialize;

use super::Site;
use super::grid::Grid;
use super::snippets::{self, Snippet};
use crate::compat::{Environment, Fit};
use crate::install::{Arguments, InstallPlan, Offer, Request, RowPlanner, cautions};
use crate::matrix::{BuildId, LibraryId, Tag};
use crate::python::{Dotted, Python};
use crate::pytorch::{Gpu, Target, Variant};

/// Stands for the URL of a target's folder, so that targets can share their arguments.
const FOLDER: &str = "https://this-target.invalid/";

pub(super) struct Answer<'s> {
    pub tag: Tag,
    pub torch: RowTorch,
    pub offered: Vec<Offered<'s>>,
}

/// One patch release of a target's torch, on one platform.
#[serde_with::skip_serializing_none]
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct RowTorch {
    release: Option<Dotted>,
    /// Its pieces of a command with constraints, and of one without.
    by_index: Vec<String>,
    by_url: Vec<String>,
    lines: Vec<Snippet>,
    /// For each named GPU, `n` if this torch has no code for it, and else `y`.
    gpus: String,
    caution: Option<&'static str>,
}

pub(super) struct Offered<'s> {
    pub facts: OfferFacts<'s>,
    pub by_index: Option<Arguments>,
    pub by_url: Option<Arguments>,
}

/// What a user is told of one build. Most builds of a version share one.
#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct OfferFacts<'s> {
    project: &'s str,
    version: &'s str,
    publisher: &'s str,
    /// For each named GPU: `y` fits, `?` unproven, `n` fails or has a better build.
    gpus: String,
    /// It is offered only once the user has named a GPU that it is the best for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_gpu: bool,
    floor: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<String>,
}

pub(super) fn answers<'s>(site: &'s Site<'s>, grid: &'s Grid<'s>) -> Vec<Answer<'s>> {
    let variants = gpu_variants(site, grid);
    let with_variants = variants
        .iter()
        .chain([&grid])
        .flat_map(|grid| grid.planner.libraries());
    let libraries = with_variants
        .map(|library| library.id)
        .sorted()
        .dedup()
        .collect_vec();
    let mut answers = Vec::new();
    for tag in variants
        .iter()
        .chain([&grid])
        .flat_map(|grid| tags(site, grid))
        .sorted()
        .dedup()
    {
        for torch in grid.planner.torches(tag.system) {
            let row = grid.planner.row(tag, torch);
            let plans = libraries
                .iter()
                .flat_map(|library| plans(site, grid, &row, *library, &variants))
                .collect_vec();
            if !plans.is_empty() {
                answers.push(Answer {
                    tag,
                    torch: RowTorch::new(&row),
                    offered: offered(site, &row, plans),
                });
            }
        }
    }
    answers
}

/// A target's rows, and also the other Pythons that its abi3 wheels serve.
fn tags(site: &Site<'_>, grid: &Grid<'_>) -> Vec<Tag> {
    let matrix = site.matrix;
    let mut tags = grid.rows.iter().map(|row| row.tag).collect_vec();
    let mut builds = grid
        .index
        .shown_libraries()
        .flat_map(|library| matrix.builds_at(&library.builds));
    if builds.any(|build| build.name().tags.has_open_python()) {
        let systems = grid.rows.iter().filter_map(|row| row.tag.system).dedup();
        for (system, minor) in systems.cartesian_product(
            matrix
                .settings
                .builds
                .python_minors(grid.index.target.torch),
        ) {
            tags.push(Tag {
                system: Some(system),
                python: Some(Python::regular(minor)),
            });
        }
    }
    tags
}

/// The variants of a target that a user's GPU is enough to choose.
fn gpu_variants<'s>(site: &'s Site<'s>, grid: &Grid<'_>) -> Vec<&'s Grid<'s>> {
    let is_variant_of_it = |other: &&Grid<'_>| {
        let target = &other.index.target;
        let is_for_gpus = target.variant.as_ref().is_some_and(Variant::is_only_gpus);
        is_for_gpus
            && Target {
                variant: None,
                ..target.clone()
            } == grid.index.target
    };
    site.grids.iter().filter(is_variant_of_it).collect()
}

/// A plan for one library, and the GPUs for which it is the best.
struct LibraryPlan<'s> {
    plan: InstallPlan<'s>,
    /// None for the plan of a user who names no GPU, which also serves the GPUs that have no other.
    only_for: Option<Vec<Gpu>>,
}

/// The plans for GPUs that have a better build than the usual one, and then the usual plan.
fn plans<'s>(
    site: &'s Site<'s>,
    grid: &'s Grid<'s>,
    row: &RowPlanner<'s>,
    library: LibraryId,
    variants: &[&'s Grid<'s>],
) -> Vec<LibraryPlan<'s>> {
    let matrix = site.matrix;
    let usual = row.plan(&[Request::named(matrix[library].name.clone())]);
    let holdings = variants
        .iter()
        .chain([&grid])
        .filter_map(|grid| grid.index.library(library));
    let builds: Vec<BuildId> = holdings
        .flat_map(|here| here.builds.iter().copied())
        .collect();
    let mut plans = Vec::new();
    if matrix
        .builds_at(&builds)
        .any(|build| !build.needs.gpu_pieces().is_empty())
    {
        let usual_name = usual
            .as_ref()
            .and_then(|plan| Some(requested(plan)?.candidate.name));
        let best_for = |gpu: Gpu| {
            let variant = row
                .environment
                .variant
                .clone()
                .filter(|variant| !variant.is_empty());
            let machine = Environment {
                gpu: Some(gpu.clone()),
                variant,
                ..row.environment.clone()
            };
            let best = matrix.best_unyanked(&builds, row.tag, &machine)?;
            usual_name
                .is_none_or(|usual| !std::ptr::eq(usual, best.name()))
                .then_some((best.id, gpu))
        };
        for (build, gpus) in Gpu::named()
            .filter_map(best_for)
            .into_group_map()
            .into_iter()
            .sorted()
        {
            let plan = grid
                .planner
                .offer(&matrix[build])
                .and_then(|offer| row.plan(&[Request::exactly(offer)]));
            plans.extend(plan.map(|plan| LibraryPlan {
                plan,
                only_for: Some(gpus),
            }));
        }
    }
    plans.extend(usual.map(|plan| LibraryPlan {
        plan,
        only_for: None,
    }));
    plans
}

fn requested<'s>(plan: &InstallPlan<'s>) -> Option<Offer<'s>> {
    plan.items.first()?.supplier.offer()
}

fn offered<'s>(
    site: &'s Site<'s>,
    row: &RowPlanner<'s>,
    plans: Vec<LibraryPlan<'s>>,
) -> Vec<Offered<'s>> {
    // One command cannot mix the routes, since the constraints would pin a second file of a library.
    let needs_urls = plans.iter().any(|library| !library.plan.is_through_index);
    let mut offered = Vec::new();
    for LibraryPlan { mut plan, only_for } in plans {
        let Some(offer) = requested(&plan) else {
            continue;
        };
        plan.folder = Some(FOLDER);
        let by_index = plan.is_through_index.then(|| library_arguments(&plan));
        plan.is_through_index = false;
        let by_url = needs_urls.then(|| library_arguments(&plan));
        offered.push(Offered {
            facts: OfferFacts::new(site, row, offer, only_for.as_deref()),
            by_index,
            by_url,
        });
    }
    offered
}

/// Without the torch's pieces, which the row has.
fn library_arguments(plan: &InstallPlan<'_>) -> Arguments {
    Arguments {
        torch: Vec::new(),
        ..plan.arguments(|_| true)
    }
}

impl RowTorch {
    fn new(row: &RowPlanner<'_>) -> Self {
        let pieces = |is_through_index| {
            let plan = row.plan_by_urls(&[]).map(|plan| InstallPlan {
                is_through_index,
                ..plan
            });
            plan.map(|plan| plan.arguments(|_| false).torch)
                .unwrap_or_default()
        };
        let verdict = |gpu| {
            if row.torch.is_some_and(|torch| torch.lacks_code_for(&gpu)) {
                'n'
            } else {
                'y'
            }
        };
        Self {
            release: row.torch.and_then(|torch| torch.release),
            by_index: pieces(true),
            by_url: pieces(false),
            lines: snippets::torch_lines(row),
            gpus: Gpu::named().map(verdict).collect(),
            caution: snippets::torch_caution(row),
        }
    }
}

impl<'s> OfferFacts<'s> {
    fn new(
        site: &'s Site<'s>,
        row: &RowPlanner<'_>,
        offer: Offer<'s>,
        only_for: Option<&[Gpu]>,
    ) -> Self {
        let (name, needs) = (offer.candidate.name, offer.candidate.needs);
        let mut machine = Environment {
            variant: Some(needs.variant.clone()),
            ..row.environment.clone()
        };
        let mut verdict = |gpu: Gpu| {
            if only_for.is_some_and(|gpus| !gpus.contains(&gpu)) {
                return 'n';
            }
            machine.gpu = Some(gpu);
            match offer.candidate.fit(&machine) {
                Fit::Fits => 'y',
                Fit::Unproven(_) => '?',
                Fit::Fails(_) => 'n',
            }
        };
        Self {
            project: name.project.as_str(),
            version: name.public_version(),
            publisher: site.publisher_name(offer.candidate.source),
            gpus: Gpu::named().map(&mut verdict).collect(),
            needs_gpu: only_for.is_some(),
            floor: row
                .tag
                .system
                .and_then(|system| needs.lowest_floor(&name.tags, system))
                .map(|floor| floor.to_string()),
            cautions: cautions(needs),
        }
    }
}
