//! Plans for the machines of one target, made from the matrix for the pages and for `build`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{
    Address, Arguments, InstallPlan, Inventory, Item, Offer, Pinned, Planner, Request, Stock,
    Supplier, TorchLine, TorchPin, TorchStep,
};
use crate::compat::Environment;
use crate::matrix::{Build, Index, IndexedLibrary, Matrix, Tag};
use crate::python::{Dotted, ProjectName, System, VersionRange};
use crate::pytorch::{Torch, projects};

/// What the plans of all rows of a target share.
pub(crate) struct TargetPlanner<'a> {
    matrix: &'a Matrix<'a>,
    pub index: &'a Index<'a>,
    /// The site's address, ending in a slash.
    root: &'a str,
    folder: String,
    /// For each system, the torches that a command can name, the usual one first.
    torches: BTreeMap<Option<System>, Vec<TorchPin<'a>>>,
}

impl<'a> TargetPlanner<'a> {
    pub(crate) fn new(matrix: &'a Matrix<'a>, index: &'a Index<'a>, root: &'a str) -> Self {
        let builds = index
            .libraries
            .iter()
            .flat_map(|library| matrix.builds_at(&library.builds));
        let platforms = builds.flat_map(|build| build.name().tags.platforms());
        let of_cells = index
            .libraries
            .iter()
            .flat_map(|library| &library.empty_cells)
            .map(|cell| cell.tag.system);
        let systems = platforms
            .map(|platform| Some(platform.system))
            .chain(of_cells)
            .chain([None])
            .dedup()
            .unique();
        let named = Vec::from_iter(matrix.named_releases(index));
        Self {
            matrix,
            index,
            root,
            folder: format!("{root}{}", index.folder()),
            torches: systems
                .map(|system| (system, torches(matrix, index, system, &named)))
                .collect(),
        }
    }

    pub(crate) fn folder(&self) -> &str {
        &self.folder
    }

    /// The torches of one system, the usual one first. A target without a torch has one `None`.
    pub(crate) fn torches(&self, system: Option<System>) -> Vec<Option<&TorchPin<'a>>> {
        let torches = self
            .torches
            .get(&system)
            .or_else(|| self.torches.get(&None));
        let torches = torches.into_iter().flatten().map(Some);
        torches.pad_using(1, |_| None).collect()
    }

    pub(crate) fn row(&'a self, tag: Tag, torch: Option<&'a TorchPin<'a>>) -> RowPlanner<'a> {
        let mut environment = tag.environment(&self.index.target);
        if let Some(release) = torch.and_then(|torch| torch.release) {
            environment.torch = Some(Torch::release(release));
        }
        RowPlanner {
            target: self,
            tag,
            torch,
            environment,
        }
    }

    /// The libraries that people come for: not torch, nor what is there only for others.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &'a IndexedLibrary<'a>> {
        let matrix = self.matrix;
        let shown = self.index.shown_libraries();
        shown.filter(|library| {
            !library.builds.is_empty() && !projects::comes_with_torch(matrix[library.id].name)
        })
    }

    pub(crate) fn offer(&self, build: &'a Build<'a>) -> Option<Offer<'a>> {
        Some(Offer {
            candidate: build.candidate(),
            url: Address::direct(build, self.root)?.with_hash(build),
            size: build.listing.file.size,
            source: self.matrix.source_name(build.listing.context.source),
            requires: &build.requires,
            requires_from_pypi: build.requires_from_pypi,
            requires_torch: build.requires_torch(),
            is_indexed: build.indexes.contains(&self.index.id),
        })
    }

    /// The plan that installs this very file, beside the patch release that built it if that is known.
    pub(crate) fn plan_for_file(
        &'a self,
        build: &'a Build<'a>,
    ) -> Option<(InstallPlan<'a>, RowPlanner<'a>)> {
        let tags = &build.name().tags;
        let lowest_python = tags
            .pythons()
            .next()
            .filter(|(_, and_later)| !and_later)
            .map(|(python, _)| python);
        let tag = Tag {
            system: tags.system(),
            python: build.listed_for.or(lowest_python),
        };
        let built_with = build.needs.known_torch().and_then(Torch::patch_release);
        let mut torches = self.torches(tag.system);
        torches.sort_by_key(|torch| torch.and_then(|torch| torch.release) != built_with);
        let request = [Request::exactly(self.offer(build)?)];
        let mut rows = torches.into_iter().map(|torch| self.row(tag, torch));
        rows.find_map(|row| {
            // A musl wheel is in its row, and the constraints' machines have glibc.
            let any_libc = Environment {
                baseline: None,
                ..row.environment.clone()
            };
            if build.candidate().fit(&any_libc).fails() {
                return None;
            }
            let plan = match row.torch {
                Some(torch) if projects::is_torch(&build.name().project) => {
                    row.solve(TorchStep::FromSite(torch), &request)
                }
                _ => row.plan_by_urls(&request),
            };
            Some((plan?, row))
        })
    }
}

/// The releases that were published for `system` or that wheels name, as commands must name them.
fn torches<'a>(
    matrix: &'a Matrix<'a>,
    index: &'a Index<'a>,
    system: Option<System>,
    named: &[Dotted],
) -> Vec<TorchPin<'a>> {
    let (target, builds) = (&index.target, &matrix.settings.builds);
    let Some(minor) = target.torch else {
        return Vec::new();
    };
    let on_system = builds
        .of_target(target)
        .filter(|build| build.system == system.unwrap_or(System::LINUX_X86_64));
    let mut releases = on_system.map(|build| build.release).collect_vec();
    if target.names_a_build() && releases.is_empty() && named.is_empty() {
        // Nobody published this build, so all that is known is which releases there are.
        releases.extend(builds.of(minor).iter().map(|build| build.release));
        if releases.is_empty() {
            releases.push(Torch::exactly(minor).version);
        }
    }
    releases.extend(named);
    releases.sort_by_key(|release| Reverse((Some(*release) == index.torch_release, *release)));
    releases.dedup();

    let mut releases = releases.into_iter().map(Some).collect_vec();
    if !target.names_a_build() {
        // Without a local version to spell out, one command can serve every patch release.
        let is_pinned = |build: &Build<'_>| build.needs.known_torch().is_some_and(Torch::is_exact);
        let mut all = index
            .libraries
            .iter()
            .flat_map(|library| matrix.builds_at(&library.builds));
        if !all.any(is_pinned) {
            releases.insert(0, None);
        }
    }
    let pin = |release| torch_pin(matrix, index, release, system);
    releases.into_iter().filter_map(pin).collect()
}

/// How commands name one release of a target's torch. The site's own file of it comes first.
pub(crate) fn torch_pin<'a>(
    matrix: &'a Matrix<'a>,
    index: &'a Index<'a>,
    release: Option<Dotted>,
    system: Option<System>,
) -> Option<TorchPin<'a>> {
    let on_site = site_torches(matrix, index).find(|build| {
        let is_release = build.needs.known_torch().and_then(Torch::patch_release) == release;
        is_release && system.is_none_or(|system| build.name().tags.runs_on(system))
    });
    let version = on_site.map(Build::served_version);
    TorchPin::of_target(
        &index.target,
        release,
        system,
        version.as_ref(),
        &matrix.settings.builds,
    )
}

fn site_torches<'a>(
    matrix: &'a Matrix<'a>,
    index: &'a Index<'a>,
) -> impl Iterator<Item = &'a Build<'a>> {
    let torch = matrix.torch.and_then(|torch| index.library(torch));
    let builds = torch
        .into_iter()
        .flat_map(|torch| matrix.builds_at(&torch.builds));
    builds.filter(|build| build.yanked.is_none())
}

/// Plans for one row of a target, beside one torch.
pub(crate) struct RowPlanner<'a> {
    target: &'a TargetPlanner<'a>,
    pub tag: Tag,
    pub torch: Option<&'a TorchPin<'a>>,
    pub environment: Environment,
}

impl<'a> RowPlanner<'a> {
    /// Through the index where that is sure to give the same files, and by their URLs otherwise.
    pub(crate) fn plan(&self, requests: &[Request<'a>]) -> Option<InstallPlan<'a>> {
        let mut plan = self.plan_by_urls(requests)?;
        plan.is_through_index = self.index_gives(&plan);
        Some(plan)
    }

    pub(crate) fn plan_by_urls(&self, requests: &[Request<'a>]) -> Option<InstallPlan<'a>> {
        self.solve(TorchStep::Keep(self.torch), requests)
    }

    /// The plan that also brings the torch: from the site if it has that, and else from PyTorch.
    /// None when neither has it for this machine.
    pub(crate) fn plan_for_empty_environment(
        &self,
        requests: &[Request<'a>],
    ) -> Option<InstallPlan<'a>> {
        let Some(torch) = self.torch else {
            return self.plan_by_urls(requests);
        };
        let mut own = site_torches(self.target.matrix, self.target.index);
        if let Some(build) = own.find(|build| {
            self.tag.shows(&build.name().tags)
                && build.candidate().fit(&self.environment).is_proven()
        }) {
            let torch_request = Request::exactly(self.target.offer(build)?);
            return self.solve(
                TorchStep::FromSite(torch),
                &[&[torch_request], requests].concat(),
            );
        }
        let source = torch.source(self.tag.python, None)?;
        self.solve(TorchStep::Install(torch, source), requests)
    }

    /// Whether it names a torch that neither PyTorch nor the site has for this machine.
    pub(crate) fn has_unpublished_torch(&self) -> bool {
        self.torch
            .is_some_and(|torch| torch.source(self.tag.python, None).is_none())
            && self.plan_for_empty_environment(&[]).is_none()
    }

    /// What gives this row's torch to someone who lacks it. None when there is nothing to give.
    pub(crate) fn torch_line(&self, line: TorchLine) -> Option<Arguments> {
        let plan = self.plan_for_empty_environment(&[])?;
        let has_companions = self.torch?.companions().next().is_some();
        match (&plan.torch, line) {
            (TorchStep::Install(..), TorchLine::WithCompanions) if !has_companions => None,
            (TorchStep::Install(torch, source), _) => {
                Some(Arguments::of_torch(torch, source, line))
            }
            (TorchStep::FromSite(_), TorchLine::WithCompanions) => None,
            _ => Some(plan.arguments(|_| false)),
        }
    }

    fn solve(&self, torch: TorchStep<'a>, requests: &[Request<'a>]) -> Option<InstallPlan<'a>> {
        let planner = Planner {
            inventory: self,
            environment: &self.environment,
            torch,
            installed: &BTreeMap::new(),
            allowed: &|_| VersionRange::default(),
            builds: &self.target.matrix.settings.builds,
        };
        planner.plan(requests).ok()
    }

    fn index_gives(&self, plan: &InstallPlan<'_>) -> bool {
        let is_pinned = |item: &Item<'_>| match &item.supplier {
            // Old pip fails on an extra of a project that a constraint gives a URL.
            Supplier::File(offer) => {
                item.requirement.extras.is_empty() && self.constraints_give(offer)
            }
            // The constraints would force the site's build, which the plan passed over.
            Supplier::PyPi { .. } | Supplier::PyTorch(..) => self.pinned(item.project()).is_none(),
            Supplier::Index(offer) => {
                self.pinned(item.project()).is_none() || self.constraints_give(offer)
            }
            Supplier::Installed => true,
        };
        !self.tag.needs_direct_urls() && plan.items.iter().all(is_pinned)
    }

    fn pinned(&self, project: &ProjectName) -> Option<Pinned<'a>> {
        let TargetPlanner { matrix, index, .. } = self.target;
        Pinned::of(matrix, index, matrix.library_named(project)?.id, self.tag)
    }

    fn constraints_give(&self, offer: &Offer<'_>) -> bool {
        let pinned = self.pinned(&offer.candidate.name.project);
        pinned.is_some_and(|pinned| {
            pinned.is_sure && std::ptr::eq(pinned.build.name(), offer.candidate.name)
        })
    }
}

impl<'a> Inventory<'a> for RowPlanner<'a> {
    fn stock(&self, project: &ProjectName) -> Option<Stock<'a>> {
        let TargetPlanner { matrix, index, .. } = self.target;
        let library = matrix.library_named(project)?;
        let builds = match index.library(library.id) {
            Some(here) if !here.builds.is_empty() => &here.builds[..],
            // It serves too few of the target's machines to join the index, and may serve this one.
            _ if library.is_plain_dependency => &library.builds,
            _ => &[],
        };
        let builds = matrix
            .builds_at(builds)
            .filter(|build| build.is_published() && self.tag.shows(&build.name().tags));
        let is_fitting =
            |build: &&Build<'_>| build.indexes.contains(&index.id) || build.needs.is_universal();
        Some(Stock {
            offers: builds
                .filter(is_fitting)
                .filter_map(|build| self.target.offer(build))
                .collect(),
            is_plain_dependency: library.takes_any_copy(),
            fallback: library.fallback,
        })
    }

    fn folder(&self) -> Option<&'a str> {
        Some(self.target.folder())
    }
}
