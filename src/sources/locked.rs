//! The lock's part in a build: the listings of remote sources, and what was seen of every link.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::trust::Trust;
use super::{kernels, remote};
use crate::config::{Settings, Source};
use crate::lock::{Lock, LockedSource, LockedWheel, Store};
use crate::model::{Catalog, FileFacts, Listing, MetadataFile, SourceId};
use crate::python::ProjectName;
use crate::report::{Code, Report};

pub(super) fn add_remote_sources(
    catalog: &mut Catalog,
    lock: &Lock,
    settings: &Settings,
    trust: &Trust,
    report: &mut Report,
) {
    let entries = lock.entries_for(&settings.sources);
    for ((source_id, source), entry) in settings.sources_with_ids().zip(entries) {
        if source.is_local() {
            continue;
        }
        let Source { name, origin, .. } = source;
        let Some(entry) = entry else {
            let message = format!("{name} is not in the lock");
            report.push(Code::NotSynced, origin, message);
            continue;
        };
        if entry.private && !source.private {
            report_private(source, report);
            continue;
        }
        if !entry.filters.covers(&source.filters()) {
            let message = format!("{name} was last read with other settings, and may lack wheels");
            report.push(Code::NotSynced, origin, message);
        }
        catalog.append(listed_by(source_id, source, entry, lock, trust, report));
    }
}

pub(super) fn report_private(source: &Source, report: &mut Report) {
    let message = format!("{} is private or gated, so it is left out", source.name);
    report.push(Code::SourcePrivate, &source.origin, message);
}

/// An untrusted wheel is marked, so that it can be shown as withheld. An untrusted cell or kernel is
/// dropped, since it alone would put its project's name on the site.
fn listed_by(
    source_id: SourceId,
    source: &Source,
    entry: &LockedSource,
    lock: &Lock,
    trust: &Trust,
    report: &mut Report,
) -> Catalog {
    let origin = remote::origin(source);
    let may_supply =
        |project: &ProjectName| source.projects.takes(project) && trust.allows(source_id, project);

    let listed = lock.listed_by(entry).collect_vec();
    let wheels = listed.par_iter().filter_map(|(wheel, listed)| {
        let mut listing = listed.listing(wheel, source_id, &origin)?;
        if !source.projects.takes(&listing.name.project) {
            return None;
        }
        listing.file.is_untrusted = !trust.allows(source_id, &listing.name.project);
        Some(listing)
    });
    let gaps = entry.gaps.iter().filter(|gap| may_supply(&gap.project));
    let builds = entry.kernels.iter();
    let kernels = builds.filter_map(|build| kernels::locked(build, source_id, &origin, report));
    Catalog {
        wheels: wheels.collect(),
        gaps: gaps.map(|gap| gap.gap(source_id, &origin)).collect(),
        kernels: kernels.filter(|kernel| may_supply(&kernel.name)).collect(),
    }
}

pub(super) fn add_observations(
    catalog: &mut Catalog,
    lock: &Lock,
    store: &Store,
    report: &mut Report,
) {
    if lock.wheels.is_empty() {
        return;
    }
    let metadata = store.all_metadata(lock);
    let keys = lock.wheels.iter().filter_map(|it| it.metadata.as_ref());
    let lost = keys.filter(|key| !metadata.contains_key(key)).count();
    if lost > 0 {
        let message =
            format!("the lock's metadata folder lacks what was read from {lost} of its wheels");
        report.push(Code::NotSynced, &store.origin(), message);
    }

    let wrong_hashes = catalog.wheels.par_iter_mut().filter_map(|listing| {
        let wheel = lock.wheel(listing.link.as_ref()?)?;
        // A wheel on this machine may not be uploaded yet, and `sync` does not look after it.
        if listing.local.is_some() {
            listing.file.locked_in = Some(wheel.sync);
            return None;
        }
        if !is_about_same_bytes(wheel, listing) {
            return None;
        }
        let metadata = wheel.metadata.as_ref().and_then(|key| metadata.get(key));
        add_facts(&mut listing.file, wheel, metadata, lock);
        Some((describe_wrong_hash(wheel)?, listing.context.origin.clone()))
    });
    let wrong_hashes: Vec<_> = wrong_hashes.collect();
    for (message, origin) in wrong_hashes.iter().unique_by(|(message, _)| message) {
        report.push(Code::WrongHash, origin, message);
    }
}

/// A catalog that was given another hash since the last sync means other bytes than the lock saw.
fn is_about_same_bytes(wheel: &LockedWheel, listing: &Listing) -> bool {
    match (listing.file.sha256, wheel.sha256()) {
        (Some(declared), Some(locked)) => declared == locked || wheel.declared == Some(declared),
        _ => true,
    }
}

fn add_facts(
    file: &mut FileFacts,
    wheel: &LockedWheel,
    metadata: Option<&Arc<MetadataFile>>,
    lock: &Lock,
) {
    file.sha256 = wheel.sha256().or(file.sha256);
    // A size from a catalog may be rounded or old, and uv refuses a wrong one.
    file.size = wheel.size.or(file.size);
    file.uploaded = file.uploaded.or(wheel.uploaded);
    file.metadata = metadata.cloned();
    file.contents = lock.known_contents(wheel);
    file.locked_in = Some(wheel.sync);
    file.has_sidecar = wheel.sidecar;
    file.is_dead = wheel.dead;
    file.is_corrupt |= wheel.corrupt.is_some() || wheel.wrong_hash().is_some();
}

pub(super) fn describe_wrong_hash(wheel: &LockedWheel) -> Option<String> {
    let (declared, computed) = wheel.wrong_hash()?;
    Some(format!(
        "{} is withheld: its source declares the hash {declared}, and it has {computed}",
        wheel.url
    ))
}
