//! Where listings come from: files and folders here, and remote sources by way of the lock.

pub(crate) mod cache;
mod document;
mod folder;
mod kernels;
pub(crate) mod ledger;
mod locked;
mod remote;
pub(crate) mod sync;
mod walk;

use std::path::Path;

use crate::config::{Settings, SourceKind};
use crate::formats;
use crate::lock::{self, Store};
use crate::model::{Catalog, SourceId};
use crate::report::{Code, Origin, Report};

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
    let store = Store::at(&settings.lock_dir);
    let lock = store.read()?;
    locked::add_remote_sources(&mut catalog, &lock, settings, report);
    if catalog.is_empty() {
        return Err(Error::NothingLocked);
    }
    if settings.sources.len() > 1 {
        catalog.join_same_files(report);
    }
    locked::add_observations(&mut catalog, &lock, &store, report);
    Ok(catalog)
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
