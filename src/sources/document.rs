//! Catalog files on this machine.

use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::{Error, folder, kernels};
use crate::config::Source;
use crate::formats::{self, Document, Fault};
use crate::model::{Catalog, SourceId};
use crate::report::{Origin, Report};

pub(super) fn read(
    path: &Path,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> Result<Catalog, Error> {
    let origin = Origin::file(path.display().to_string());
    let file = fs_err::File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    if size > formats::MAX_BYTES {
        return Err(formats::Error(origin, Fault::TooLarge).into());
    }
    // A pipe has no size, so the read is bounded too.
    let mut bytes = Vec::with_capacity(size);
    file.take(formats::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if let Some(metadata) = formats::kernel::Metadata::parse(&bytes) {
        let kernels = kernels::described(path, metadata, source_id, report)?
            .into_iter()
            .collect();
        return Ok(Catalog {
            kernels,
            ..Catalog::default()
        });
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let document = Document {
        source: source_id,
        origin,
        name: &name,
        base: None,
        wheel_url: source.wheel_url.as_ref(),
    };
    let mut catalog = formats::read(&bytes, &document, report)?;
    folder::find_named(&mut catalog.wheels, &path.with_file_name(""), source);
    Ok(catalog)
}

/// The catalogs that lie directly in a folder.
pub(super) fn read_all_in(
    folder: &Path,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> Result<Catalog, Error> {
    let is_catalog = |path: &Path| {
        path.extension().is_some_and(|extension| {
            ["csv", "tsv", "md", "html", "json", "txt"]
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        })
    };
    let paths: Vec<_> = fs_err::read_dir(folder)?
        .map_ok(|entry| entry.path())
        .try_collect()?;
    let mut catalog = Catalog::default();
    for path in paths.iter().filter(|path| is_catalog(path)).sorted() {
        catalog.append(read(path, source_id, source, report)?);
    }
    catalog.join_same_files(report);
    Ok(catalog)
}
