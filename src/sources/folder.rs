//! Wheels on this machine: in a folder, given singly, or named by a catalog beside them.

use std::io;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::{cache, kernels};
use crate::config::Source;
use crate::model::{Catalog, Context, Listing, SourceId};
use crate::report::{Code, Origin, Report};

pub(super) fn is_wheel(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "whl")
}

/// The kernels and the wheels, not yet opened, under `root`, in the order of their paths.
pub(super) fn read(
    root: &Path,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> io::Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut walk = WalkDir::new(root).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry?;
        let (path, is_root) = (entry.path(), entry.depth() == 0);
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        // A site that was built here holds copies of the same wheels.
        let is_site = || path.join("wheelgrid.json").exists();
        if !is_root && !entry.file_type().is_dir() {
            if is_wheel(path) && !is_hidden {
                let folder = Some(relative(path.parent().unwrap_or(root), root))
                    .filter(|folder| !folder.is_empty());
                catalog
                    .wheels
                    .extend(listing(path, folder, source_id, source, report));
            }
        } else if !is_root && (is_hidden || is_site()) {
            walk.skip_current_dir();
        } else if let Some(kernel) = kernels::in_folder(path, source_id, report)? {
            catalog.kernels.push(kernel);
            walk.skip_current_dir();
        }
    }
    let own_name = fs_err::canonicalize(root)?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let contexts = catalog.wheels.iter_mut().map(|wheel| &mut wheel.context);
    Context::put_under_heading(contexts, &own_name);
    Ok(catalog)
}

/// The listing of one file, not yet opened.
pub(super) fn listing(
    path: &Path,
    folder: Option<String>,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> Option<Listing> {
    let (origin, spelled) = (
        Origin::file(path.display().to_string()),
        path.file_name()?.to_string_lossy(),
    );
    let invalid = |reason| {
        report.push(
            Code::InvalidName,
            &origin,
            format!("`{spelled}` is not a valid wheel name: {reason}"),
        )
    };
    let name = spelled.parse().map_err(invalid).ok()?;
    let link = source
        .wheel_url
        .as_ref()
        .and_then(|url| url.expand(&name, folder.as_deref(), folder.as_deref()));
    let context = Context {
        tag: folder.as_deref().map(Into::into),
        ..Context::new(source_id, origin)
    };
    Some(Listing {
        folder: folder.map(Into::into),
        local: Some(path.into()),
        ..Listing::new(context, name, link)
    })
}

/// Finds the files that a catalog in `base` names by a relative path.
pub(super) fn find_named(wheels: &mut [Listing], base: &Path, source: &Source) {
    // One look at each folder, since a catalog may name many files of which none is here.
    let mut folders = FxHashMap::<Option<Box<str>>, FxHashSet<_>>::default();
    for listing in wheels {
        let folder = listing.folder.as_deref();
        if !folders.contains_key(&listing.folder) {
            let files =
                fs_err::read_dir(Path::new(".").join(base).join(folder.unwrap_or_default()));
            let names = files
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|file| file.file_name().into_string().ok());
            folders.insert(listing.folder.clone(), names.collect());
        }
        // A URL of its own may lead to other bytes under the same name.
        let templated = || {
            source
                .wheel_url
                .as_ref()?
                .expand(&listing.name, folder, listing.context.tag.as_deref())
        };
        if folders[&listing.folder].contains(listing.name.as_str()) && listing.link == templated() {
            listing.local = Some(
                base.join(folder.unwrap_or_default())
                    .join(listing.name.as_str())
                    .into(),
            );
        }
    }
}

/// Gives each local wheel of `input` the facts that its bytes show.
pub(super) fn look_inside(
    wheels: &mut [Listing],
    input: &Path,
    report: &mut Report,
) -> io::Result<()> {
    let paths = wheels
        .iter()
        .filter_map(|listing| listing.local.as_deref())
        .collect_vec();
    let outcomes = cache::read_all(input, &paths)?;
    for (listing, outcome) in wheels
        .iter_mut()
        .filter(|listing| listing.local.is_some())
        .zip(outcomes)
    {
        let Listing {
            name,
            file,
            context: Context { origin, .. },
            ..
        } = listing;
        let reading = match outcome {
            Ok(reading) => reading,
            Err(reason) => {
                report.push(
                    Code::CorruptWheel,
                    origin,
                    format!("{name} is withheld: {reason}"),
                );
                file.is_corrupt = true;
                continue;
            }
        };
        if let Some(declared) = file
            .sha256
            .replace(reading.sha256)
            .filter(|declared| *declared != reading.sha256)
        {
            let message = format!(
                "{name} is withheld: its source declares the hash {declared}, and it has {}",
                reading.sha256
            );
            report.push(Code::WrongHash, origin, message);
            file.is_corrupt = true;
        }
        reading
            .problems
            .into_iter()
            .for_each(|problem| report.push(Code::UnreadBinary, origin, problem));
        (file.size, file.metadata, file.contents) = (
            Some(reading.size),
            Some(reading.metadata),
            Some(reading.contents),
        );
    }
    Ok(())
}

/// `path` below `root`, with `/` between its parts on every system.
pub(super) fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root)
        .unwrap_or(path)
        .iter()
        .map(|part| part.to_string_lossy())
        .join("/")
}
