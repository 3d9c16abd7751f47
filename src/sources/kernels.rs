//! Builds of Hugging Face kernels and, where their files are at hand, whether those match their digests.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::{EitherOrBoth, Itertools};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use walkdir::WalkDir;

use super::walk::{name_of, origin_of, relative};
use crate::config::HUB;
use crate::formats::kernel::{self, Digest, Metadata};
use crate::formats::kernel_variant::Variant;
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
    let name = name_of(folder);
    let is_variant =
        (Variant::parse(&name).is_some() || Variant::looks_like(&name)) && is_in_build(folder);
    let metadata = match Metadata::parse(&bytes) {
        Some(metadata) => metadata,
        // The oldest builds have no such file.
        None if is_variant && bytes.is_empty() => Ok(Metadata::default()),
        None if is_variant => serde_json::from_slice(&bytes),
        None => return Ok(None),
    };
    described(&path, metadata, source, report)
}

fn is_in_build(folder: &Path) -> bool {
    folder.parent().is_some_and(|up| up.ends_with("build"))
}

/// The build that the file at `path` describes.
pub(super) fn described(
    path: &Path,
    metadata: Result<Metadata, serde_json::Error>,
    source: SourceId,
    report: &mut Report,
) -> io::Result<Option<Kernel>> {
    let origin = origin_of(path);
    let metadata = match metadata {
        Ok(metadata) => metadata,
        Err(error) => {
            let message = format!("it is not a kernel's metadata: {error}");
            report.push(Code::BadRow, &origin, message);
            return Ok(None);
        }
    };
    // In its repository the file is REPOSITORY/build/VARIANT/metadata.json. Under another name it
    // is a copy, and the folders around it say nothing.
    let path = std::path::absolute(path)?;
    let folder = if path.ends_with(kernel::FILE_NAME) {
        path.parent()
    } else {
        None
    };
    // Outside `build/`, a folder whose name is not understood was never meant as a variant.
    let is_variant =
        |folder: &&Path| is_in_build(folder) || Variant::parse(&name_of(folder)).is_some();
    let variant = folder.filter(is_variant).map(name_of).unwrap_or_default();
    let repository = match folder.and_then(Path::parent).and_then(Path::parent) {
        Some(repository) => name_of(repository),
        None => name_of(&path.with_extension("")),
    };
    let context = Context::new(source, origin);
    let Some(mut kernel) = metadata.kernel(&variant, &repository, context, report) else {
        return Ok(None);
    };
    if let (Some(folder), Some(digest)) = (folder, &metadata.digest) {
        verify(&mut kernel, folder, digest, report)?;
    }
    Ok(Some(kernel))
}

/// Compares the files in `folder` with the build's digest, unless only the metadata was fetched.
fn verify(
    kernel: &mut Kernel,
    folder: &Path,
    digest: &Digest,
    report: &mut Report,
) -> io::Result<()> {
    let is_variant_folder = kernel.context.tag.is_some();
    if !is_variant_folder && !digest.files.keys().any(|file| folder.join(file).is_file()) {
        return Ok(());
    }
    let faults = faults(folder, digest)?;
    kernel.verified = Some(faults.is_empty());
    for fault in faults {
        report.push(Code::KernelDigest, &kernel.context.origin, fault);
    }
    Ok(())
}

/// A build that `sync` saw on the Hub.
pub(super) fn locked(
    build: &LockedKernel,
    source: SourceId,
    origin: &Origin,
    report: &mut Report,
) -> Option<Kernel> {
    let metadata = match Option::<Metadata>::deserialize(&build.metadata) {
        Ok(metadata) => metadata.unwrap_or_default(),
        Err(error) => {
            let message = format!(
                "the metadata of {} is not a kernel's: {error}",
                build.variant
            );
            report.push(Code::BadRow, origin, message);
            return None;
        }
    };
    let repository = build.repo.rsplit('/').next()?;
    let context = Context::new(source, origin.clone());
    let kernel = metadata.kernel(&build.variant, repository, context, report)?;
    Some(Kernel {
        repo: Some(build.repo.clone()),
        revision: revision_for_client(build),
        link: Some(build.url.clone()),
        ..kernel
    })
}

/// The client loads only from the Hub's own kernel repositories, and no longer from a model's.
fn revision_for_client(build: &LockedKernel) -> Option<String> {
    let tree = format!("{HUB}/kernels/{}/tree/", build.repo);
    let (revision, _) = build.url.as_str().strip_prefix(&tree)?.split_once('/')?;
    Some(percent_decode_str(revision).decode_utf8().ok()?.into())
}

/// How the files in `folder` differ from `digest`. A path in the digest could lead anywhere, so only
/// the files found in the folder are opened.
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
    let listed_files = digest.files.iter();
    for pair in listed_files.merge_join_by(&files, |(listed, _), (found, _)| listed.cmp(found)) {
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

/// The files that a digest covers. Links to files count, since the Hub's cache consists of them.
fn digested_files(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "__pycache__")
    {
        let path = entry?.into_path();
        let name = relative(&path, folder);
        let is_exempt = matches!(&*name, "metadata.json" | "metadata.json.sigstore")
            || path.extension().is_some_and(|extension| extension == "pyc");
        if !is_exempt && path.is_file() {
            files.insert(name, path);
        }
    }
    Ok(files)
}

fn hash<Hasher: sha2::Digest>(path: &Path) -> io::Result<String> {
    let digest = crate::inspect::hash_file::<Hasher>(path)?;
    Ok(BASE64_STANDARD.encode(digest))
}
