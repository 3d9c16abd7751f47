//! One library's entries, for the finder and for the filters of the library's page.

use std::collections::BTreeMap;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Table;
use super::axes::{Scale, Subject};
use super::pieces::Pieces;
use super::requirement::RequirementData;
use super::urls::{Urls, stamp};
use crate::compat::{Axis, Needs};
use crate::install::{Pinned, cautions, is_for_some_gpus};
use crate::matrix::{Build, BuildId, EmptyCell, IndexId, Library, Tag};

use crate::python::{
    Baseline, Dotted, ProjectName, Python, Requirement, RequiresPython, System, WheelTags,
};
use crate::pytorch::projects;
use crate::render::pages::Site;
use crate::render::pages::entry::{accel_title, tag_titles, torch_title};
use crate::render::pages::paths::Entry;

const TAG_AXES: &[Axis] = &[Axis::Python, Axis::Platform];
const NEEDS_AXES: &[Axis] = &[
    Axis::Abi,
    Axis::Torch,
    Axis::Accel,
    Axis::Gpu,
    Axis::Variant,
];

#[derive(Serialize)]
pub(super) struct LibraryData<'s> {
    name: &'s ProjectName,
    /// The ids of each axis's values, in the order of its scales.
    axes: BTreeMap<Axis, Vec<&'s str>>,
    /// The titles of the platforms.
    platforms: Vec<&'s str>,
    /// Each page's number of entries, and its stamp.
    pages: Vec<(usize, String)>,
    /// Those of a library that has one page. A larger one has a file of them for each page.
    urls: Option<Urls>,
    /// In the order of the pages.
    entries: Vec<EntryData>,
    #[serde(flatten)]
    shared: Shared<'s>,
    /// By name, the targets that it has something in.
    targets: BTreeMap<&'s str, TargetData>,
    pieces: Option<Pieces>,
    is_plain_dependency: bool,
    comes_with_torch: bool,
}

/// Its positions in `versions`, `tags`, `needs`, `target_lists`, `publishers`, `states` and
/// `requirements`. Then its rank by version and source, and by all else; the lowest are the best.
#[derive(Serialize)]
struct EntryData([usize; 7], usize, usize);

/// Entries have much in common, so they point into these lists.
#[derive(Default, Serialize)]
struct Shared<'s> {
    versions: Table<&'s str>,
    tags: Vec<Profile>,
    needs: Vec<Profile>,
    target_lists: Table<Vec<&'s str>>,
    publishers: Table<&'s str>,
    /// The class that the pages give it, and the reason.
    states: Table<(&'static str, String)>,
    requirements: Table<Vec<RequirementData>>,
    scales: Table<Arc<Scale>>,
    #[serde(skip)]
    tag_positions: FxHashMap<(WheelTags, Option<RequiresPython>, Option<Python>), usize>,
    #[serde(skip)]
    needs_positions: FxHashMap<(&'s Needs, Option<System>, Option<Baseline>), usize>,
    #[serde(skip)]
    requirement_positions: FxHashMap<Vec<String>, usize>,
}

/// The verdicts on some axes, with what is said of them.
#[derive(Default, Serialize)]
struct Profile {
    scales: BTreeMap<Axis, usize>,
    titles: [String; 2],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_for_some_gpus: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    floor: Option<String>,
}

#[derive(Serialize)]
struct TargetData {
    torch: Option<Dotted>,
    /// Its id and its title.
    accel: Option<(String, String)>,
    /// By `platform python`, the entry that its constraints are sure to give, or -1 for another.
    pinned: BTreeMap<String, isize>,
}

impl<'s> LibraryData<'s> {
    pub(super) fn new(site: &'s Site<'s>, library: &'s Library<'s>) -> Self {
        let (matrix, pages) = (site.matrix, site.pagination.pages(library.id));
        let (targets, indexes) = targets_of(site, library);
        let mut shared = Shared::default();
        let mut entries = Vec::new();
        let releases = release_ranks(site, library);
        for (entry, indexes) in pages.iter().flatten().zip(indexes) {
            let names = indexes.iter().map(|id| &*matrix[*id].name).collect();
            let targets = shared.target_lists.position(names);
            entries.push(match *entry {
                Entry::Build(id) => {
                    let build = &matrix[id];
                    let place = build.place_in_library;
                    EntryData(
                        shared.add_build(site, build, targets),
                        releases[place],
                        place,
                    )
                }
                Entry::EmptyCell(position) => {
                    let cell = as_placed(site, library, &library.empty_cells[position], &indexes);
                    EntryData(shared.add_cell(site, cell, targets), 0, 0)
                }
            });
        }
        Self {
            name: library.name,
            axes: site.axes.ids(),
            platforms: site
                .axes
                .values(Axis::Platform)
                .iter()
                .map(|value| &*value.title)
                .collect(),
            pages: pages
                .iter()
                .map(|page| (page.len(), stamp(site, page)))
                .collect(),
            urls: (pages.len() == 1).then(|| Urls::new(site, library.id, 0)),
            entries,
            shared,
            targets,
            pieces: library
                .builds
                .first()
                .map(|id| Pieces::new(library, &matrix[*id])),
            is_plain_dependency: library.takes_any_copy(),
            comes_with_torch: projects::is_torch_dependency(library.name),
        }
    }
}

/// In a target, a cell that names no platform has that of the wheels beside it.
fn as_placed<'s>(
    site: &'s Site<'s>,
    library: &Library<'_>,
    cell: &'s EmptyCell<'s>,
    indexes: &[IndexId],
) -> &'s EmptyCell<'s> {
    let here = indexes
        .first()
        .and_then(|id| site.matrix[*id].library(library.id));
    let mut placed = here.into_iter().flat_map(|here| &here.empty_cells);
    placed
        .find(|other| other.position == cell.position)
        .unwrap_or(cell)
}

/// For each place in the library's order, the first place with the same version and source.
fn release_ranks(site: &Site<'_>, library: &Library<'_>) -> Vec<usize> {
    let mut ranks = Vec::new();
    for of_version in site.matrix.versions(&library.builds) {
        let source = |id: BuildId| site.matrix[id].listing.context.source;
        for alike in of_version.chunk_by(|first, second| source(*first) == source(*second)) {
            ranks.resize(ranks.len() + alike.len(), ranks.len());
        }
    }
    ranks
}

/// The library's targets, and for each of its entries those that it is in.
fn targets_of<'s>(
    site: &'s Site<'s>,
    library: &Library<'_>,
) -> (BTreeMap<&'s str, TargetData>, Vec<Vec<IndexId>>) {
    let (matrix, pagination) = (site.matrix, &site.pagination);
    let mut targets = BTreeMap::new();
    let mut indexes = vec![Vec::new(); library.builds.len() + library.empty_cells.len()];
    for grid in &site.grids {
        let index = grid.index;
        let Some(here) = index.library(library.id) else {
            continue;
        };
        for build in matrix
            .builds_at(&here.builds)
            .chain(matrix.builds_at(&here.withheld))
        {
            indexes[pagination.link_to_build(build).number].push(index.id);
        }
        for cell in &here.empty_cells {
            indexes[pagination.link_to_cell(cell).number].push(index.id);
        }
        let mut pinned = BTreeMap::new();
        for tag in grid.rows.iter().map(|row| row.tag) {
            if let Tag {
                system: Some(system),
                python: Some(python),
            } = tag
                && let Some(Pinned { build, is_sure }) = Pinned::of(matrix, index, library.id, tag)
            {
                let number = pagination.link_to_build(build).number.cast_signed();
                let is_sure = is_sure && !tag.needs_direct_urls();
                pinned.insert(
                    format!("{system} {python}"),
                    if is_sure { number } else { -1 },
                );
            }
        }
        let accel = index
            .target
            .accel
            .map(|accel| (accel.local_version(), accel.title()));
        targets.insert(
            &*index.name,
            TargetData {
                torch: index.target.torch,
                accel,
                pinned,
            },
        );
    }
    (targets, indexes)
}

impl<'s> Shared<'s> {
    fn add_build(
        &mut self,
        site: &'s Site<'s>,
        build: &'s Build<'s>,
        targets: usize,
    ) -> [usize; 7] {
        let (name, needs) = (build.name(), &build.needs);
        let state = match (build.withheld, build.yanked) {
            (Some(reason), _) => ("withheld", reason.to_string()),
            (None, Some(reason)) => ("yanked", reason.to_owned()),
            (None, None) if build.is_alternative => ("built", "alternative".to_owned()),
            (None, None) => ("built", String::new()),
        };
        let titles = || {
            [
                format!("Python {}", name.tags.python_text()),
                name.tags.system_text(),
            ]
        };
        [
            self.versions.position(name.public_version()),
            self.add_tags(site, &name.tags, needs, build.listed_for, titles),
            self.add_needs(site, &name.tags, needs),
            targets,
            self.publishers
                .position(site.publisher_name(build.listing.context.source)),
            self.states.position(state),
            self.add_requirements(site, &build.requires),
        ]
    }

    fn add_cell(
        &mut self,
        site: &'s Site<'s>,
        cell: &'s EmptyCell<'s>,
        targets: usize,
    ) -> [usize; 7] {
        let tags = WheelTags::of(cell.tag.python, cell.tag.system);
        [
            self.versions
                .position(cell.gap.version.as_deref().unwrap_or_default()),
            self.add_tags(site, &tags, &cell.needs, None, || tag_titles(cell)),
            self.add_needs(site, &tags, &cell.needs),
            targets,
            self.publishers
                .position(site.publisher_name(cell.gap.context.source)),
            self.states
                .position((cell.gap.status.name(), String::new())),
            self.add_requirements(site, &[]),
        ]
    }

    fn add_tags(
        &mut self,
        site: &Site<'_>,
        tags: &WheelTags,
        needs: &Needs,
        listed_for: Option<Python>,
        titles: impl Fn() -> [String; 2],
    ) -> usize {
        let key = (tags.clone(), needs.requires_python.clone(), listed_for);
        if let Some(position) = self.tag_positions.get(&key) {
            return *position;
        }
        let needs = Needs {
            requires_python: needs.requires_python.clone(),
            ..Needs::default()
        };
        let scales = self.add_scales(
            site,
            Subject {
                axes: TAG_AXES,
                tags: tags.clone(),
                needs,
                listed_for,
            },
        );
        self.tags.push(Profile {
            scales,
            titles: titles(),
            ..Profile::default()
        });
        self.tag_positions.insert(key, self.tags.len() - 1);
        self.tags.len() - 1
    }

    fn add_needs(&mut self, site: &Site<'_>, tags: &WheelTags, needs: &'s Needs) -> usize {
        let system = tags.system();
        let floor = system.and_then(|system| needs.lowest_floor(tags, system));
        if let Some(position) = self.needs_positions.get(&(needs, system, floor)) {
            return *position;
        }
        let tags = system.map_or_else(WheelTags::pure, |system| WheelTags::of(None, Some(system)));
        let scales = self.add_scales(
            site,
            Subject {
                axes: NEEDS_AXES,
                tags,
                needs: needs.clone(),
                listed_for: None,
            },
        );
        self.needs.push(Profile {
            scales,
            titles: [torch_title(needs), accel_title(needs)],
            cautions: cautions(needs),
            is_for_some_gpus: is_for_some_gpus(needs),
            floor: floor.map(|floor| floor.to_string()),
        });
        self.needs_positions
            .insert((needs, system, floor), self.needs.len() - 1);
        self.needs.len() - 1
    }

    fn add_scales(&mut self, site: &Site<'_>, subject: Subject) -> BTreeMap<Axis, usize> {
        let scales = site.axes.judge(subject);
        scales
            .iter()
            .map(|(axis, scale)| (*axis, self.scales.position(Arc::clone(scale))))
            .collect()
    }

    fn add_requirements(&mut self, site: &Site<'_>, requirements: &[Requirement]) -> usize {
        let texts = requirements
            .iter()
            .map(Requirement::to_string)
            .collect_vec();
        *self.requirement_positions.entry(texts).or_insert_with(|| {
            let described = requirements
                .iter()
                .filter_map(|requirement| RequirementData::new(site, requirement));
            self.requirements.position(described.collect())
        })
    }
}
