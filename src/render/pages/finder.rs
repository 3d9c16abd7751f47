//! The answers that the front page's script filters. It judges nothing itself.
//!
//! The types here are mirrored by the JSDoc types at the top of `wheelgrid.js`.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Site;
use super::grid::Grid;
use super::snippets::{Recipe, Snippet, Wanted, cautions, torch_caution};
use crate::compat::{Environment, Fit, fit};
use crate::install::command::{TorchPin, TorchSource};
use crate::matrix::{Build, IndexedLibrary, Tag};
use crate::python::{Dotted, Python, System};
use crate::pytorch::projects::comes_with_torch;
use crate::pytorch::{GPUS, Gpu};
use crate::render::links::Address;

#[derive(Serialize)]
pub(super) struct Finder<'s> {
    site: &'s str,
    /// Each capability with the names of its GPUs.
    gpus: Vec<(Gpu, &'static [&'static str])>,
    /// Each platform with its title.
    systems: Vec<(System, String)>,
    /// By platform and torch minor, the accelerator of a torch that has no local version.
    pypi: BTreeMap<System, BTreeMap<Dotted, String>>,
    targets: Vec<FinderTarget<'s>>,
    offers: Vec<Offer<'s>>,
    /// The snippets with blanks, by the `shape` of a torch and then by whether URLs are direct.
    recipes: BTreeMap<&'static str, [Vec<Snippet>; 2]>,
}

#[derive(Serialize)]
struct FinderTarget<'s> {
    title: String,
    page: String,
    folder: String,
    torch: Option<Dotted>,
    /// As `torch.__version__` spells it, and its title.
    accel: Option<(String, String)>,
    variant: String,
    /// It is for an unusual torch or CPU, so it is never chosen for the user.
    special: bool,
    platforms: Vec<FinderPlatform<'s>>,
}

#[derive(Serialize)]
struct FinderPlatform<'s> {
    system: Option<System>,
    shape: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pin: Option<&'s str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<&'s str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caution: Option<&'static str>,
    /// Each Python with its offers: positions in `Finder::offers`, a library's best one first.
    pythons: Vec<(Option<Python>, Vec<usize>)>,
}

/// What a user is told of one build. Most builds of a version share one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Offer<'s> {
    project: &'s str,
    version: &'s str,
    /// For each of `Finder::gpus`: `y` fits, `?` unproven, `n` fails.
    gpus: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    floor: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<String>,
    /// Set when the constraints file would give another build.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

impl<'s> Finder<'s> {
    pub(super) fn new(site: &'s Site<'s>, grids: &[&'s Grid<'s>]) -> Self {
        let answers: Vec<_> = grids.par_iter().map(|grid| answers(site, grid)).collect();
        let mut positions = FxHashMap::<Offer<'s>, usize>::default();
        let mut position = |offer| {
            let next = positions.len();
            *positions.entry(offer).or_insert(next)
        };
        let mut targets = Vec::new();
        for (grid, answers) in grids
            .iter()
            .zip(answers)
            .filter(|(_, answers)| !answers.is_empty())
        {
            let mut platforms = Vec::new();
            for (system, answers) in &answers.into_iter().chunk_by(|(tag, _)| tag.system) {
                let pythons = answers
                    .map(|(tag, offers)| {
                        (tag.python, offers.into_iter().map(&mut position).collect())
                    })
                    .collect();
                let pin = grid.pin(system);
                let index = pin.and_then(|pin| {
                    if let TorchSource::Index(url) = &pin.source {
                        Some(url.as_str())
                    } else {
                        None
                    }
                });
                platforms.push(FinderPlatform {
                    system,
                    shape: shape(pin),
                    pin: pin.map(|pin| &*pin.version),
                    index,
                    caution: torch_caution(pin),
                    pythons,
                });
            }
            let target = &grid.index.target;
            targets.push(FinderTarget {
                title: target.title(),
                page: grid.page(),
                folder: grid.index.folder(),
                torch: target.torch,
                accel: target
                    .accel
                    .map(|accel| (accel.local_version(), accel.title())),
                variant: target.qualifiers().join("-"),
                special: !target.is_stock()
                    || target
                        .variant
                        .as_ref()
                        .is_some_and(|variant| !variant.is_only_gpus()),
                platforms,
            });
        }
        let systems = targets
            .iter()
            .flat_map(|target| &target.platforms)
            .filter_map(|platform| platform.system)
            .sorted()
            .dedup()
            .collect_vec();
        let builds = &site.matrix.settings.builds;
        let on_pypi = |system: System| {
            let minors = builds
                .releases()
                .iter()
                .map(|release| release.version.to_minor());
            minors
                .filter_map(|minor| Some((minor, builds.on_pypi(minor, system)?.local_version())))
                .collect()
        };
        Self {
            site: site.address(),
            gpus: Gpu::named()
                .zip(GPUS)
                .map(|(gpu, (_, names))| (gpu, *names))
                .collect(),
            pypi: systems
                .iter()
                .map(|system| (*system, on_pypi(*system)))
                .collect(),
            systems: systems
                .into_iter()
                .map(|system| (system, system.title()))
                .collect(),
            targets,
            offers: positions
                .into_iter()
                .sorted_by_key(|(_, position)| *position)
                .map(|(offer, _)| offer)
                .collect(),
            recipes: recipes(),
        }
    }
}

/// A target's rows, and also the other Pythons that its abi3 wheels serve, with what each is offered.
fn answers<'s>(site: &'s Site<'s>, grid: &'s Grid<'s>) -> Vec<(Tag, Vec<Offer<'s>>)> {
    let matrix = site.matrix;
    let libraries = || {
        grid.index
            .shown_libraries()
            .filter(|held| !comes_with_torch(matrix[held.id].name))
    };
    let is_open = libraries()
        .flat_map(|held| matrix.builds_at(&held.builds))
        .any(|build| {
            build
                .listing
                .name
                .tags
                .pythons()
                .any(|(_, and_later)| and_later)
        });
    let minors = matrix
        .settings
        .builds
        .python_minors(grid.index.target.torch)
        .filter(|_| is_open);
    let systems = grid.rows.iter().filter_map(|row| row.tag.system).dedup();
    let others = systems
        .cartesian_product(minors)
        .map(|(system, minor)| Tag {
            system: Some(system),
            python: Some(Python::regular(minor)),
        });
    let tags = grid
        .rows
        .iter()
        .map(|row| row.tag)
        .chain(others)
        .sorted()
        .dedup();
    let offers = |tag| {
        libraries()
            .flat_map(|held| offers(site, grid.index, held, tag))
            .collect_vec()
    };
    tags.map(|tag| (tag, offers(tag)))
        .filter(|(_, offers)| !offers.is_empty())
        .collect()
}

/// The build that the constraints give, then those for the GPUs on which it fails.
fn offers<'s>(
    site: &'s Site<'s>,
    index: &crate::matrix::Index<'_>,
    held: &'s IndexedLibrary<'s>,
    tag: Tag,
) -> Vec<Offer<'s>> {
    let Some(pinned) = site.matrix.pinned(index, held, tag) else {
        return Vec::new();
    };
    let first = Offer::new(site, pinned, tag, tag.needs_direct_urls());
    let unserved = Gpu::named()
        .zip(first.gpus.chars())
        .filter(|(_, verdict)| *verdict == 'n' && !pinned.needs.gpu_pieces().is_empty());
    let others = unserved
        .filter_map(|(gpu, _)| {
            site.matrix.best_unyanked(
                &held.builds,
                tag,
                &Environment {
                    gpu: Some(gpu),
                    ..tag.environment(&index.target)
                },
            )
        })
        .unique_by(|build| build.id)
        .collect_vec();
    std::iter::once(first)
        .chain(
            others
                .into_iter()
                .map(|build| Offer::new(site, build, tag, true)),
        )
        .collect()
}

impl<'s> Offer<'s> {
    fn new(site: &Site<'_>, build: &'s Build<'s>, tag: Tag, is_direct: bool) -> Self {
        let verdict = |gpu| match fit(
            &build.name().tags,
            &crate::compat::Needs {
                torch: crate::compat::Need::Free,
                container: None,
                ..build.needs.clone()
            },
            &Environment {
                gpu: Some(gpu),
                accel: build.needs.only_accel(),
                variant: Some(build.needs.variant.clone()),
                ..Environment::default()
            },
        ) {
            Fit::Fits => 'y',
            Fit::Unproven(_) => '?',
            Fit::Fails(_) => 'n',
        };
        Self {
            project: build.listing.name.project.as_str(),
            version: build.listing.name.public_version(),
            gpus: Gpu::named().map(verdict).collect(),
            floor: tag
                .system
                .and_then(|system| build.needs.lowest_floor(&build.name().tags, system))
                .map(|floor| floor.to_string()),
            cautions: cautions(build),
            url: Address::direct(build, site.address())
                .filter(|_| is_direct)
                .map(|address| address.with_hash(build).to_string()),
        }
    }
}

fn shape(pin: Option<&TorchPin>) -> &'static str {
    pin.map_or("none", |pin| match pin.source {
        TorchSource::PyPi => "pypi",
        TorchSource::Index(_) => "index",
        TorchSource::Elsewhere => "elsewhere",
    })
}

fn recipes() -> BTreeMap<&'static str, [Vec<Snippet>; 2]> {
    let sources = [
        TorchSource::PyPi,
        TorchSource::Index("__INDEX__".to_owned()),
        TorchSource::Elsewhere,
    ];
    let pins = sources.map(|source| {
        Some(TorchPin {
            version: "__PIN__".to_owned(),
            source,
        })
    });
    let snippets = |torch: Option<&TorchPin>, folder: Option<&str>| {
        let libraries = vec![Wanted {
            project: "__PROJECT__",
            version: "__VERSION__",
            url: "__URL__".to_owned(),
        }];
        Recipe {
            folder: folder.map(str::to_owned),
            torch,
            libraries,
            brackets: ["«", "»"],
        }
        .snippets()
    };
    let pins = pins.iter().map(Option::as_ref).chain([None]);
    pins.map(|pin| {
        (
            shape(pin),
            [snippets(pin, Some("__FOLDER__")), snippets(pin, None)],
        )
    })
    .collect()
}
