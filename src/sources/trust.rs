//! Which projects each source may supply. `docs/trust.md` explains it to users.
//!
//! The first source and every local one are the maintainer's own. Any other is trusted for the
//! projects in its `projects`. Without that key it is trusted for those that it had when it was
//! first synced, less torch, torch's dependencies, and what earlier sources have or require.
//! A project that was withheld once stays so, or a later source would inherit what an earlier one drops.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::kernels;
use crate::config::{Projects, Settings, Source};
use crate::lock::{Lock, LockedSource, MetadataKey, Store};
use crate::model::{Catalog, MetadataFile, SourceId};
use crate::python::ProjectName;
use crate::pytorch::projects::comes_with_torch;
use crate::report::{Code, Origin, Report};

/// A message gives reasons for this many projects, and counts the rest.
const EXPLAINED: usize = 8;

/// The sources whose trust the config does not state, and what each is trusted for.
#[derive(Default)]
pub(super) struct Trust {
    limits: BTreeMap<SourceId, Limits>,
}

#[derive(Default)]
struct Limits {
    trusted: BTreeSet<ProjectName>,
    withheld: BTreeMap<ProjectName, Distrust>,
}

#[derive(Clone, Copy)]
enum Distrust {
    ComesWithTorch,
    SuppliedBy(SourceId),
    RequiredBy(SourceId),
    /// The source has added it since its first sync, or it was withheld before for another reason.
    NeverGranted,
}

impl Trust {
    /// `local` is what the local sources list.
    pub(super) fn of(settings: &Settings, local: &Catalog, lock: &Lock, store: &Store) -> Self {
        let mut trust = Self::default();
        let sources = settings.sources_with_ids();
        let limited = sources.filter(|(source_id, source)| is_limited(*source_id, source));
        let Some((last_limited, _)) = limited.last() else {
            return trust;
        };
        // Only what is trusted reserves a name, or any source could take one from the next.
        let mut reserved = BTreeMap::new();
        let entries = lock.entries_for(&settings.sources);
        for ((source_id, source), entry) in settings.sources_with_ids().zip(entries) {
            let mut supply = match entry {
                Some(entry) => Supply::locked(lock, entry),
                None if source.is_local() => Supply::local(source_id, local, lock),
                None => Supply::configured(source),
            };
            supply
                .projects
                .retain(|project, _| source.projects.takes(project));
            if let Some(entry) = entry
                && is_limited(source_id, source)
            {
                let first_projects = first_projects(lock, entry).unwrap_or_default();
                let limits = Limits::of(&supply, &first_projects, &reserved);
                supply
                    .projects
                    .retain(|project, _| limits.trusted.contains(project));
                trust.limits.insert(source_id, limits);
            }
            if source_id == last_limited {
                break;
            }
            let required = supply.requirements(store);
            for project in supply.projects.into_keys() {
                let reason = Distrust::SuppliedBy(source_id);
                reserved.entry(project).or_insert(reason);
            }
            for project in required {
                let reason = Distrust::RequiredBy(source_id);
                reserved.entry(project).or_insert(reason);
            }
        }
        trust
    }

    /// For a project that the source's `projects` takes.
    pub(super) fn allows(&self, source: SourceId, project: &ProjectName) -> bool {
        let limits = self.limits.get(&source);
        limits.is_none_or(|limits| limits.trusted.contains(project))
    }

    /// Strikes what is withheld from each source's first projects. `lock` has today's source names.
    pub(super) fn record(&self, settings: &Settings, lock: &mut Lock) {
        for (source_id, limits) in &self.limits {
            let name = &settings.source(*source_id).name;
            if let Some(entry) = lock.sources.iter_mut().find(|entry| entry.name == name)
                && let Some(projects) = &mut entry.first_projects
            {
                projects.retain(|project| !limits.withheld.contains_key(project));
            }
        }
    }

    pub(super) fn report(&self, settings: &Settings, report: &mut Report) {
        for (source_id, limits) in &self.limits {
            if limits.withheld.is_empty() {
                continue;
            }
            let source = settings.source(*source_id);
            let explained = limits.withheld.iter().take(EXPLAINED);
            let mut withheld = explained
                .map(|(project, reason)| format!("{project} ({})", reason.describe(settings)))
                .collect_vec();
            if limits.withheld.len() > EXPLAINED {
                withheld.push(format!("and {} more", limits.withheld.len() - EXPLAINED));
            }
            let all = limits.trusted.iter().merge(limits.withheld.keys());
            let message = format!(
                "{} is not trusted for {}; this line would trust it: projects = [{}]",
                source.name,
                withheld.join(", "),
                all.map(|project| format!("\"{project}\"")).join(", ")
            );
            report.push_whole(Code::Untrusted, &source.origin, message);
        }
    }
}

fn is_limited(source_id: SourceId, source: &Source) -> bool {
    let is_own = source_id == SourceId(0) || source.is_local();
    !is_own && matches!(source.projects, Projects::Unstated)
}

/// The projects that a source had when it was first synced. None until it has listed any.
pub(super) fn first_projects(lock: &Lock, entry: &LockedSource) -> Option<BTreeSet<ProjectName>> {
    if entry.first_projects.is_some() {
        return entry.first_projects.clone();
    }
    let projects: BTreeSet<_> = Supply::locked(lock, entry).projects.into_keys().collect();
    if projects.is_empty() {
        None
    } else {
        Some(projects)
    }
}

impl Limits {
    fn of(
        supply: &Supply,
        first_projects: &BTreeSet<ProjectName>,
        reserved: &BTreeMap<ProjectName, Distrust>,
    ) -> Self {
        let mut limits = Self::default();
        for project in supply.projects.keys() {
            let reason = if comes_with_torch(project) {
                Distrust::ComesWithTorch
            } else if let Some(reason) = reserved.get(project) {
                *reason
            } else if first_projects.contains(project) {
                limits.trusted.insert(project.clone());
                continue;
            } else {
                Distrust::NeverGranted
            };
            limits.withheld.insert(project.clone(), reason);
        }
        limits
    }
}

impl Distrust {
    fn describe(self, settings: &Settings) -> String {
        match self {
            Self::ComesWithTorch => "torch or one of its dependencies".to_owned(),
            Self::SuppliedBy(source) => format!("{} has it", settings.source(source).name),
            Self::RequiredBy(source) => format!("{} requires it", settings.source(source).name),
            Self::NeverGranted => "new since its first sync, or withheld before".to_owned(),
        }
    }
}

/// The projects that one source has a wheel, a failed cell or a kernel of.
#[derive(Default)]
struct Supply<'a> {
    projects: BTreeMap<ProjectName, KnownMetadata<'a>>,
}

/// The METADATA of one project's wheels.
#[derive(Default)]
struct KnownMetadata<'a> {
    locked: Vec<&'a MetadataKey>,
    on_disk: Vec<&'a MetadataFile>,
}

impl<'a> Supply<'a> {
    fn add(&mut self, project: &ProjectName) -> &mut KnownMetadata<'a> {
        self.projects.entry(project.clone()).or_default()
    }

    fn locked(lock: &'a Lock, entry: &'a LockedSource) -> Self {
        let mut supply = Self::default();
        for (wheel, _) in lock.listed_by(entry) {
            if let Some(project) = wheel.project() {
                supply.add(&project).locked.extend(&wheel.metadata);
            }
        }
        for gap in &entry.gaps {
            supply.add(&gap.project);
        }
        // Only the names matter here. What is wrong with a kernel is reported when it is published.
        let (source, origin, mut ignored) = (SourceId(0), Origin::file(""), Report::default());
        for build in &entry.kernels {
            if let Some(kernel) = kernels::locked(build, source, &origin, &mut ignored) {
                supply.add(&kernel.name);
            }
        }
        supply
    }

    /// Of a source that has never answered, only the config can tell.
    fn configured(source: &Source) -> Self {
        let mut supply = Self::default();
        if let Projects::Only(projects) = &source.projects {
            for project in projects {
                supply.add(project);
            }
        }
        supply
    }

    fn local(source: SourceId, local: &'a Catalog, lock: &'a Lock) -> Self {
        let mut supply = Self::default();
        for listing in local.wheels.iter().filter(|it| it.context.source == source) {
            let known = supply.add(&listing.name.project);
            if let Some(metadata) = &listing.file.metadata {
                known.on_disk.push(metadata);
            } else if let Some(wheel) = listing.link.as_ref().and_then(|link| lock.wheel(link)) {
                known.locked.extend(&wheel.metadata);
            }
        }
        for gap in local.gaps.iter().filter(|it| it.context.source == source) {
            supply.add(&gap.project);
        }
        for kernel in local
            .kernels
            .iter()
            .filter(|it| it.context.source == source)
        {
            supply.add(&kernel.name);
        }
        supply
    }

    /// Every project that one of its wheels requires, even only for an extra or on some systems.
    fn requirements(&self, store: &Store) -> BTreeSet<ProjectName> {
        let keys = self.projects.values().flat_map(|known| &known.locked);
        let locked = store.metadata_but_for_versions(&keys.copied().collect_vec());
        let on_disk = self.projects.values().flat_map(|known| &known.on_disk);
        let files = on_disk.copied().chain(&locked).collect_vec();
        files
            .into_par_iter()
            .flat_map_iter(|file| file.fields.requirements())
            .map(|requirement| requirement.project)
            .collect()
    }
}
