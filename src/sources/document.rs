//! Catalog files on this machine.

use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::ledger::WrittenFiles;
use super::walk::{name_of, origin_of, report_unreadable};
use super::{Error, folder, kernels};
use crate::config::Source;
use crate::formats::{self, Document, Fault};
use crate::model::{Catalog, SourceId};
use crate::report::Report;

const EXTENSIONS: [&str; 6] = ["csv", "tsv", "md", "html", "json", "txt"];

pub(super) fn read(
    path: &Path,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> Result<Catalog, Error> {
    let origin = origin_of(path);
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
        let kernel = kernels::described(path, metadata, source_id, report)?;
        return Ok(Catalog {
            kernels: Vec::from_iter(kernel),
            ..Catalog::default()
        });
    }
    let name = name_of(path);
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
    let mut paths: Vec<_> = fs_err::read_dir(folder)?
        .map_ok(|entry| entry.path())
        .try_collect()?;
    paths.sort();
    // A site that was built in this folder has pages and tables that would read as catalogs.
    let mut written = WrittenFiles::default();
    let mut catalog = Catalog::default();
    for path in paths {
        if !has_catalog_extension(&path) || !path.is_file() || written.contains(&path) {
            continue;
        }
        match read(&path, source_id, source, report) {
            Err(Error::Io(error)) => report_unreadable(&path, &error, report),
            listed => catalog.append(listed?),
        }
    }
    catalog.join_same_files(report);
    Ok(catalog)
}

fn has_catalog_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
