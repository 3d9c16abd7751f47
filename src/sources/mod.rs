//! Where listings come from: files and folders here, and remote sources by way of the lock.

pub(crate) mod cache;
mod document;
mod folder;
mod kernels;
pub(crate) mod ledger;
mod lock_place;
mod locked;
mod remote;
pub(crate) mod shrinking;
pub(crate) mod sync;
mod trust;
mod walk;

use std::path::Path;

use crate::config::{Settings, SourceKind};
use crate::formats;
use crate::lock;
use crate::model::{Catalog, SourceId};
use crate::report::{Code, Origin, Report};
use lock_place::Inputs;
use trust::Trust;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Format(#[from] formats::Error),
    #[error(transparent)]
    Lock(#[from] lock::Error),
    #[error("the lock has no wheel of any source\nhelp: run `wheelgrid sync`")]
    NothingLocked,
    #[error(
        "{0} lists no wheel\nhelp: a catalog needs wheels' URLs or file names; see docs/catalogs.md"
    )]
    Empty(Origin),
    #[error(
        "a local source has lost most of its wheels\nhelp: restore it, or pass --accept-removals if the removal is real"
    )]
    Shrunken,
    #[error(
        "{origin}: there is no way to form a URL for {unlocated} of its file names, such as {example}\nhelp: {help}"
    )]
    NoUrl {
        origin: Origin,
        unlocated: usize,
        example: String,
        help: &'static str,
    },
}

/// Everything that the settings' sources list, with one listing for each URL. Uses no network.
pub(crate) fn read(settings: &Settings, report: &mut Report) -> Result<Catalog, Error> {
    let mut catalog = read_local(settings, report)?;
    let inputs = Inputs {
        settings,
        local: &catalog,
    };
    let (store, lock) = inputs.read_lock(inputs.own_store()?, report)?;
    let trust = Trust::of(settings, &catalog, &lock, &store);
    trust.report(settings, report);
    shrinking::report_still_shrunken(settings, &catalog, &lock, report);

    locked::add_remote_sources(&mut catalog, &lock, settings, &trust, report);
    if catalog.is_empty() {
        return Err(Error::NothingLocked);
    }
    locked::add_observations(&mut catalog, &lock, &store, report);
    if settings.sources.len() > 1 {
        // The first listing of a URL describes it, and joining may give that role to a later source.
        catalog.sort_by_source();
        catalog.join_same_files(report);
        catalog.sort_by_source();
    }
    Ok(catalog)
}

/// A remote source that shrank is published from the lock. A local one cannot be, so it stops a
/// build, also where there is no old site to compare with. `report` is the one that [`read`] filled.
pub(crate) fn require_whole(report: &Report) -> Result<(), Error> {
    if report.iter().any(|found| found.code == Code::StillShrunken) {
        return Err(Error::Shrunken);
    }
    Ok(())
}

/// The sources that are on this machine.
pub(crate) fn read_local(settings: &Settings, report: &mut Report) -> Result<Catalog, Error> {
    let mut catalog = Catalog::default();
    for (source_id, source) in settings.sources_with_ids() {
        let SourceKind::Path(path) = &source.kind else {
            continue;
        };
        let listed = read_path(path, source_id, settings, report)?;
        if listed.is_empty() {
            return Err(Error::Empty(Origin::file(path.display().to_string())));
        }
        catalog.append(listed);
    }
    Ok(catalog)
}

fn read_path(
    path: &Path,
    source_id: SourceId,
    settings: &Settings,
    report: &mut Report,
) -> Result<Catalog, Error> {
    let source = settings.source(source_id);
    let mut catalog = Catalog::default();
    if path.is_dir() {
        // A README or a requirements.txt beside wheels is no catalog of them.
        catalog = folder::read(path, source_id, source, report)?;
        if catalog.is_empty() {
            catalog = document::read_all_in(path, source_id, source, report)?;
        }
    } else if folder::is_wheel(path) {
        catalog
            .wheels
            .extend(folder::listing(path, None, source_id, source, report));
    } else {
        catalog = document::read(path, source_id, source, report)?;
    }
    folder::look_inside(&mut catalog.wheels, path, report);
    Ok(catalog)
}

/// A few names without a URL are bad rows. A source that mostly has none would be published hollow.
pub(crate) fn require_urls(catalog: &Catalog, settings: &Settings) -> Result<(), Error> {
    for listings in catalog
        .wheels
        .chunk_by(|first, second| first.context.source == second.context.source)
    {
        let mut unlocated = listings
            .iter()
            .filter(|listing| listing.link.is_none() && listing.local.is_none());
        let Some(example) = unlocated.next() else {
            continue;
        };
        let unlocated = unlocated.count() + 1;
        if 2 * unlocated > listings.len() {
            let help = match &settings.source(example.context.source).wheel_url {
                Some(template) if template.needs_tag() => {
                    "the URL template needs a {tag}, and these have none"
                }
                _ => Code::NoUrl.help(),
            };
            let origin = Origin::file(example.context.origin.file.clone());
            return Err(Error::NoUrl {
                origin,
                unlocated,
                example: example.name.to_string(),
                help,
            });
        }
    }
    Ok(())
}
