//! A target's page: its grid, its URLs, its commands and its project files.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use askama::Template;
use itertools::Itertools;

use super::grid::Grid;
use super::snippets::{self, Snippet};
use super::table::MatrixTables;
use super::{Frame, Site};
use crate::install::{
    FileFormat, InstallPlan, Installer, Invocation, MachinePlans, Request, RowPlanner,
};
use crate::matrix::Tag;
use crate::python::{ProjectName, System};
use crate::pytorch::Torch;

/// A command for more libraries than this is of use to nobody. The page lists the rest.
const MAX_NAMED: usize = 8;

#[derive(Template)]
#[template(path = "pages/target.html")]
struct TargetPage<'s> {
    frame: Frame<'s>,
    grid: &'s Grid<'s>,
    table: MatrixTables<'s>,
    /// The projects that are in the index only because others need them.
    dependencies: Vec<&'s ProjectName>,
    groups: Vec<Group>,
    /// The position of the group that names the most libraries, and then has the most Pythons.
    fullest: Option<usize>,

    files: Vec<Snippet>,
}

/// Rows of one system that have the same commands.
struct Group {
    tags: Vec<Tag>,
    commands: Commands,
}

#[derive(PartialEq, Eq)]
struct Commands {
    /// What gets installed, and who publishes it.
    offered: Vec<String>,
    /// The libraries that the row also has.
    unnamed: Vec<String>,
    cautions: Vec<String>,
    snippets: Vec<Snippet>,
}

/// What one row can have beside one patch release of torch.
struct Selection<'s> {
    row: RowPlanner<'s>,
    requests: Vec<Request<'s>>,
    /// What else it has, beyond the most that one command names.
    others: Vec<Request<'s>>,
    plan: InstallPlan<'s>,
}

pub(super) fn render<'s>(site: &'s Site<'s>, grid: &'s Grid<'s>) -> askama::Result<String> {
    let root = if grid.index.target.is_simple() {
        ""
    } else {
        "../"
    };
    let mut groups: Vec<Group> = Vec::new();
    let mut for_files = Vec::new();
    for tag in grid
        .rows
        .iter()
        .map(|row| row.tag)
        .sorted_by_key(|tag| (tag.system, tag.needs_direct_urls()))
    {
        let selections = selections(site, grid, tag);
        let Some((usual, others)) = selections.split_first() else {
            continue;
        };
        let commands = commands(site, usual, others);
        match groups.last_mut() {
            Some(last) if last.tags[0].system == tag.system && last.commands == commands => {
                last.tags.push(tag);
            }
            _ => groups.push(Group {
                tags: vec![tag],
                commands,
            }),
        }
        // A file's markers cannot tell a free-threaded Python from a regular one.
        if !tag.needs_direct_urls() {
            let plan = usual.row.plan_for_empty_environment(&usual.requests);
            for_files.extend(plan.map(|plan| (tag, plan)));
        }
    }
    let dependencies = grid
        .index
        .libraries
        .iter()
        .filter(|library| library.is_only_a_dependency);
    TargetPage {
        frame: site.frame(root),
        grid,
        table: MatrixTables::new(site, &[grid], root, false),
        dependencies: dependencies
            .map(|library| site.matrix[library.id].name)
            .collect(),
        fullest: groups.iter().position_min_by_key(|group| {
            Reverse((
                group.commands.offered.len(),
                group.tags.len(),
                group.tags[0].python,
            ))
        }),
        groups,

        files: files(&MachinePlans {
            plans: for_files,
            others: Vec::new(),
        }),
    }
    .render()
}

/// One for each patch release that has something for this row. The first has the most libraries,
/// and then the most that were built with that very release.
fn selections<'s>(site: &'s Site<'s>, grid: &'s Grid<'s>, tag: Tag) -> Vec<Selection<'s>> {
    let torches = grid.planner.torches(tag.system).into_iter();
    let mut selections = torches
        .filter_map(|torch| select(site, grid, grid.planner.row(tag, torch)))
        .collect_vec();
    selections.sort_by_key(|selection| {
        let release = selection.row.torch.and_then(|torch| torch.release);
        let built_with = selection.plan.files().filter_map(|(_, offer)| {
            offer
                .candidate
                .needs
                .known_torch()
                .and_then(Torch::patch_release)
        });
        Reverse((
            selection.requests.len(),
            built_with.filter(|built| Some(*built) == release).count(),
        ))
    });
    selections
}

/// The first libraries that can all be installed together.
fn select<'s>(
    site: &'s Site<'s>,
    grid: &'s Grid<'s>,
    row: RowPlanner<'s>,
) -> Option<Selection<'s>> {
    let mut requests = Vec::new();
    for library in grid.planner.libraries() {
        let request = Request::named(site.matrix[library.id].name.clone());
        // Those that the command will not name need no whole plan.
        let is_available = if requests.len() < MAX_NAMED {
            row.plan_by_urls(std::slice::from_ref(&request)).is_some()
        } else {
            site.matrix
                .best_unyanked(&library.builds, row.tag, &row.environment)
                .is_some()
        };
        if is_available {
            requests.push(request);
        }
    }
    for count in (1..=requests.len().min(MAX_NAMED)).rev() {
        if let Some(plan) = row.plan(&requests[..count]) {
            let others = requests.split_off(count);
            return Some(Selection {
                row,
                requests,
                others,
                plan,
            });
        }
    }
    None
}

fn commands(site: &Site<'_>, usual: &Selection<'_>, others: &[Selection<'_>]) -> Commands {
    let mut cautions = usual.plan.cautions();
    cautions.extend(snippets::torch_caution(&usual.row).map(str::to_owned));
    let mut snippets = snippets::torch_lines(&usual.row);
    let [pip, uv] = [Installer::Pip, Installer::Uv].map(Invocation::plain);
    let arguments = usual.plan.arguments(|_| true);
    snippets.extend(snippets::commands(&arguments, &pip));
    snippets.push(Snippet::closed("uv", arguments.install(&uv)));
    for other in others {
        let Some(release) = other.row.torch.and_then(|torch| torch.release) else {
            continue;
        };
        let arguments = other.plan.arguments(|_| true);
        for (name, invocation) in [("pip", &pip), ("uv", &uv)] {
            let title = format!("{name}, if your torch is {release}");
            snippets.push(Snippet::closed(title, arguments.install(invocation)));
        }
        let in_usual: BTreeSet<_> = usual.projects().collect();
        for project in other.projects() {
            if !in_usual.contains(project) {
                cautions.push(format!(
                    "{project} is only for torch {release}, so the first commands leave it out."
                ));
            }
        }
    }
    let offered = usual.plan.files().map(|(item, offer)| {
        let (version, publisher) = (
            offer.candidate.name.public_version(),
            site.publisher_name(offer.candidate.source),
        );
        format!("{} {version} from {publisher}", item.project())
    });
    Commands {
        offered: offered.collect(),
        unnamed: usual
            .others
            .iter()
            .map(|request| request.requirement.project.to_string())
            .collect(),
        cautions,
        snippets,
    }
}

fn files(plans: &MachinePlans<'_>) -> Vec<Snippet> {
    if plans.plans.is_empty() {
        return Vec::new();
    }
    let formats = [
        ("requirements.txt", FileFormat::Requirements),
        ("pyproject.toml for uv", FileFormat::Uv),
        ("pyproject.toml for Poetry", FileFormat::Poetry),
    ];
    let whole = formats.map(|(title, format)| Snippet::closed(title, plans.write(format)));
    let pdm = plans
        .pdm_sources()
        .map(|text| Snippet::closed("To add to a PDM project", text));
    whole.into_iter().chain(pdm).collect()
}

impl Selection<'_> {
    fn projects(&self) -> impl Iterator<Item = &ProjectName> {
        self.requests
            .iter()
            .chain(&self.others)
            .map(|request| &request.requirement.project)
    }
}

impl Group {
    fn title(&self) -> String {
        let system = self.tags[0]
            .system
            .map_or_else(|| "Any platform".to_owned(), System::title);
        let pythons = self.tags.iter().filter_map(|tag| tag.python).join(", ");
        if pythons.is_empty() {
            system
        } else {
            format!("{system}, Python {pythons}")
        }
    }
}
