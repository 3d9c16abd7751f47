//! The kernel builds in a Hub repository: one for each folder `build/<variant>/`.

use std::collections::BTreeMap;

use super::{Error, Remote};
use crate::formats::kernel;
use crate::formats::kernel_variant::Variant;
use crate::lock::LockedKernel;
use crate::model::Link;
use crate::net::Request;
use crate::report::{Code, Report};

/// Each variant among `files`, which are paths with their ids, and the id of its `metadata.json`.
pub(super) fn variants<'a>(
    files: impl Iterator<Item = (&'a str, &'a str)>,
) -> BTreeMap<&'a str, Option<&'a str>> {
    let mut variants = BTreeMap::new();
    for (path, id) in files {
        let Some((variant, file)) = path
            .strip_prefix("build/")
            .and_then(|path| path.split_once('/'))
        else {
            continue;
        };
        // One that is not understood is locked too, so that `build` reports it and a later wheelgrid reads it.
        if Variant::parse(variant).is_some() || Variant::looks_like(variant) {
            let metadata_id = variants.entry(variant).or_default();
            if file == kernel::FILE_NAME {
                *metadata_id = Some(id);
            }
        }
    }
    variants
}

/// What the `metadata.json` with this `id` says. It is fetched only if the lock lacks it.
pub(super) fn metadata(
    remote: &Remote,
    link: &Link,
    id: &str,
    report: &mut Report,
) -> Result<serde_json::Value, Error> {
    let is_same =
        |kernel: &&LockedKernel| kernel.id.as_deref() == Some(id) && kernel.metadata.is_object();
    if let Some(locked) = remote.locked_kernels.iter().find(is_same) {
        return Ok(locked.metadata.clone());
    }
    let document = remote.client.get(
        &Request::new(link.as_str())?.with_token(),
        kernel::MAX_BYTES as u64,
    )?;
    match serde_json::from_slice::<serde_json::Map<_, _>>(&document.bytes) {
        Ok(mut fields) => {
            // It is most of the file, and the files that it is about are not at hand.
            fields.shift_remove("digest");
            Ok(fields.into())
        }
        Err(error) => {
            report.push(
                Code::BadRow,
                &remote.origin(),
                format!("{link} is not a kernel's metadata: {error}"),
            );
            Ok(serde_json::Value::Null)
        }
    }
}
