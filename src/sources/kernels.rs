//! Builds of Hugging Face kernels and, where their files are at hand, whether those match their digests.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::{EitherOrBoth, Itertools};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::formats::kernel::{self, Digest, Metadata, Variant};
use crate::lock::LockedKernel;
use crate::model::{Context, Kernel, SourceId};
use crate::report::{Code, Origin, Report};

/// The build in `folder`, if that is a variant folder.
pub(super) fn in_folder(
    folder: &Path,
    source: SourceId,
    report: &mut Report,
) -> io::Result<Option<Kernel>> {
    let path = folder.join(kernel::FILE_NAME);
    let mut bytes = Vec::new();
    if path.is_file() {
        fs_err::File::open(&path)?
            .take(kernel::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
    }
    let is_variant = Variant::parse(&name_of(folder)).is_some()
        && folder.parent().is_some_and(|up| up.ends_with("build"));
    let metadata = match Metadata::parse(&bytes) {
        Some(metadata) => metadata,
        // The oldest builds have no such file.
        None if is_variant && bytes.is_empty() => Ok(Metadata::default()),
        None if is_variant => serde_json::from_slice(&bytes),
        None => return Ok(None),
    };
    described(&path, metadata, source, report)
}

/// The build that the file at `path` describes.
pub(super) fn described(
    path: &Path,
    metadata: Result<Metadata, serde_json::Error>,
    source: SourceId,
    report: &mut Report,
) -> io::Result<Option<Kernel>> {
    let origin = Origin::file(path.display().to_string());
    let metadata = metadata.map_err(|error| format!("it is not a kernel's metadata: {error}"));
    let Ok(metadata) = metadata.map_err(|reason| report.push(Code::BadRow, &origin, reason)) else {
        return Ok(None);
    };
    // A copy under another name has left its folder and its files behind.
    let folder = Some(std::path::absolute(path)?).filter(|path| path.ends_with(kernel::FILE_NAME));
    let folder = folder.as_deref().and_then(Path::parent);
    let variant = folder.map(name_of).unwrap_or_default();
    let repository = name_of(
        folder
            .and_then(|folder| folder.ancestors().nth(2))
            .unwrap_or(&path.with_extension("")),
    );
    let Some(mut kernel) =
        metadata.kernel(&variant, &repository, Context::new(source, origin), report)
    else {
        return Ok(None);
    };
    if let (Some(folder), Some(digest)) = (folder, &metadata.digest)
        && (kernel.context.tag.is_some()
            || digest.files.keys().any(|file| folder.join(file).is_file()))
    {
        let faults = faults(folder, digest)?;
        kernel.verified = Some(faults.is_empty());
        for fault in faults {
            report.push(Code::KernelDigest, &kernel.context.origin, fault);
        }
    }
    Ok(Some(kernel))
}

/// A build that `sync` saw on the Hub.
pub(super) fn locked(
    build: &LockedKernel,
    source: SourceId,
    origin: &Origin,
    report: &mut Report,
) -> Option<Kernel> {
    let LockedKernel {
        repo,
        variant,
        url,
        metadata,
        ..
    } = build;
    let invalid = |error| {
        report.push(
            Code::BadRow,
            origin,
            format!("the metadata of {variant} is not a kernel's: {error}"),
        )
    };
    let metadata = Option::<Metadata>::deserialize(metadata)
        .map_err(invalid)
        .ok()?
        .unwrap_or_default();
    let kernel = metadata.kernel(
        variant,
        repo.rsplit('/').next()?,
        Context::new(source, origin.clone()),
        report,
    )?;
    Some(Kernel {
        repo: Some(repo.clone()),
        link: Some(url.clone()),
        ..kernel
    })
}

fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Only the files found in `folder` are opened, never a path that the digest names.
fn faults(folder: &Path, digest: &Digest) -> io::Result<Vec<String>> {
    let hash = match &*digest.algorithm.to_ascii_lowercase() {
        "sha256" => hash::<sha2::Sha256>,
        "sha512" => hash::<sha2::Sha512>,
        other => {
            return Ok(vec![format!(
                "its digest uses `{other}`, and not sha256 or sha512"
            )]);
        }
    };
    let files = digested_files(folder)?;
    let mut faults = Vec::new();
    for pair in digest
        .files
        .iter()
        .merge_join_by(&files, |(listed, _), (found, _)| listed.cmp(found))
    {
        match pair {
            EitherOrBoth::Left((name, _)) => faults.push(format!("{name} is missing")),
            EitherOrBoth::Right((name, _)) => faults.push(format!("{name} is extra")),
            EitherOrBoth::Both((name, recorded), (_, path)) if hash(path)? != *recorded => {
                faults.push(format!("{name} is changed"));
            }
            EitherOrBoth::Both(..) => {}
        }
    }
    Ok(faults)
}

/// The files that a digest covers. The Hub's cache holds links to them.
fn digested_files(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "__pycache__")
    {
        let path = entry?.into_path();
        let name = super::folder::relative(&path, folder);
        let is_exempt = matches!(&*name, "metadata.json" | "metadata.json.sigstore")
            || path.extension().is_some_and(|extension| extension == "pyc");
        if !is_exempt && path.is_file() {
            files.insert(name, path);
        }
    }
    Ok(files)
}

fn hash<Hasher: sha2::Digest>(path: &Path) -> io::Result<String> {
    Ok(BASE64_STANDARD.encode(crate::inspect::hash::<Hasher>(
        fs_err::File::open(path)?,
        fs_err::metadata(path)?.len(),
    )?))
}
