//! The lock's part in a build: the listings of remote sources, and what was seen of every link.

use rayon::prelude::*;

use super::{kernels, remote};
use crate::config::Settings;
use crate::lock::{Listed, Lock, LockedContext, LockedWheel, Store};
use crate::model::{Catalog, Listing, SourceId};
use crate::report::{Code, Origin, Report};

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
    let lost = lock.wheels.iter().filter(|wheel| {
        wheel
            .metadata
            .as_ref()
            .is_some_and(|key| !metadata.contains_key(key))
    });
    if let lost @ 1.. = lost.count() {
        let message =
            format!("the lock's metadata folder lacks what was read from {lost} of its wheels");
        report.push(
            Code::NotSynced,
            &Origin::file(store.file().display().to_string()),
            message,
        );
    }
    let apply = |listing: &mut Listing| {
        let wheel = lock
            .wheel(listing.link.as_ref()?)
            .filter(|wheel| describes(wheel, listing))?;
        let file = &mut listing.file;
        file.sha256 = wheel.sha256().or(file.sha256);
        // A size from a catalog may be rounded or old, and uv refuses a wrong one.
        file.size = wheel.size.or(file.size);
        file.uploaded = file.uploaded.or(wheel.uploaded);
        file.metadata = file
            .metadata
            .take()
            .or_else(|| metadata.get(wheel.metadata.as_ref()?).cloned());
        file.contents = file
            .contents
            .take()
            .or_else(|| lock.contents_of(wheel).cloned());
        file.locked_in = Some(wheel.sync);
        file.has_sidecar = wheel.sidecar;
        file.is_dead = wheel.dead;
        file.is_corrupt |= wheel.corrupt.is_some() || wheel.wrong_hash().is_some();
        describe_wrong_hash(wheel).map(|message| (message, listing.context.origin.clone()))
    };
    for (message, origin) in catalog
        .wheels
        .par_iter_mut()
        .filter_map(apply)
        .collect::<Vec<_>>()
    {
        report.push(Code::WrongHash, &origin, message);
    }
}

/// A catalog that was given another hash since the last sync means other bytes than the lock saw.
fn describes(wheel: &LockedWheel, listing: &Listing) -> bool {
    let Some(declared) = listing.file.sha256 else {
        return true;
    };
    wheel.sha256().is_none_or(|locked| locked == declared) || wheel.declared == Some(declared)
}

/// The wheels stay in the order of their sources.
pub(super) fn add_remote_sources(
    catalog: &mut Catalog,
    lock: &Lock,
    settings: &Settings,
    report: &mut Report,
) {
    for (source_id, source) in settings.sources_with_ids() {
        let Some(location) = remote::location(source) else {
            continue;
        };
        let (name, origin) = (&source.name, remote::origin(source));
        match lock.source(&location) {
            None => report.push(
                Code::NotSynced,
                &source.origin,
                format!("{name} is not in the lock"),
            ),
            Some(locked) if locked.private && !source.private => {
                report.push(
                    Code::SourcePrivate,
                    &source.origin,
                    format!("{name} is private or gated, so it is left out"),
                );
            }
            Some(locked) => {
                let listed: Vec<_> = lock.listed_by(locked).collect();
                let listings = listed
                    .par_iter()
                    .filter_map(|(wheel, listed)| listing(wheel, listed, source_id, &origin));
                catalog.wheels.par_extend(listings);
                catalog.gaps.extend(
                    locked
                        .gaps
                        .iter()
                        .map(|gap| gap.gap(source_id, origin.clone())),
                );
                let builds = locked
                    .kernels
                    .iter()
                    .filter_map(|kernel| kernels::locked(kernel, source_id, &origin, report));
                catalog.kernels.extend(builds.filter(|kernel| {
                    source.projects.is_empty() || source.projects.contains(&kernel.name)
                }));
            }
        }
    }
    if !catalog
        .wheels
        .is_sorted_by_key(|listing| listing.context.source)
    {
        catalog
            .wheels
            .sort_by_cached_key(|listing| listing.context.source);
    }
}

pub(super) fn listing(
    wheel: &LockedWheel,
    listed: &Listed,
    source: SourceId,
    origin: &Origin,
) -> Option<Listing> {
    let context = LockedContext::context(listed.under.as_deref(), source, origin.clone());
    let mut listing = Listing::new(
        context,
        wheel.url.file_name().parse().ok()?,
        Some(wheel.url.clone()),
    );
    listing.folder.clone_from(&listed.folder);
    listing
        .file
        .requires_python
        .clone_from(&listed.requires_python);
    listing.file.yanked.clone_from(&listed.yanked);
    Some(listing)
}

pub(super) fn describe_wrong_hash(wheel: &LockedWheel) -> Option<String> {
    let (declared, computed) = wheel.wrong_hash()?;
    Some(format!(
        "{} is withheld: its source declares the hash {declared}, and it has {computed}",
        wheel.url
    ))
}
