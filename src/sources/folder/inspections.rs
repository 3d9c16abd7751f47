//! Inspecting local wheels, each only once for as long as its bytes stay the same.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inspect;
use crate::model::{Contents, INSPECTOR_VERSION, MetadataFile, Sha256};
use crate::sources::cache::{Cache, Stamp};

/// What a file turned out to be.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Inspected {
    Wheel(WheelFacts),
    Corrupt { reason: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WheelFacts {
    pub sha256: Sha256,
    pub size: u64,
    #[serde(serialize_with = "write_metadata", deserialize_with = "read_metadata")]
    pub metadata: Arc<MetadataFile>,
    pub contents: Arc<Contents>,
    /// What was not understood of its members.
    pub problems: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cached {
    stamp: Option<Stamp>,
    inspected: Inspected,
}

/// Inspects the wheels of one `input`, which has a cache of its own. The results are in their order.
pub(super) fn of_all(input: &Path, wheels: &[&Path]) -> Vec<io::Result<Inspected>> {
    if wheels.is_empty() {
        return Vec::new();
    }
    let cache = Cache::<Cached>::open(&format!("wheels-{INSPECTOR_VERSION}"), input);
    let keys: Vec<_> = wheels
        .iter()
        .map(|path| path.strip_prefix(input).unwrap_or(path).to_string_lossy())
        .collect();
    // Wheels differ greatly in size, so each is a task of its own.
    let results: Vec<_> = (wheels, &keys)
        .into_par_iter()
        .with_max_len(1)
        .map(|(path, key)| up_to_date(path, cache.get(key)))
        .collect();

    let mut entries = BTreeMap::new();
    let mut has_news = false;
    for (key, result) in keys.iter().zip(&results) {
        if let Ok(now) = result {
            has_news |= !is_unchanged(cache.get(key), now.stamp);
            entries.insert(key.as_ref(), now);
        }
    }
    if has_news {
        cache.replace(&entries);
    }
    let results = results.into_iter();
    results.map(|result| Ok(result?.inspected)).collect()
}

fn is_unchanged(cached: Option<&Cached>, stamp: Option<Stamp>) -> bool {
    stamp.is_some() && cached.is_some_and(|cached| cached.stamp == stamp)
}

/// What the file at `path` is now, with as little reading as `cached` allows.
fn up_to_date(path: &Path, cached: Option<&Cached>) -> io::Result<Cached> {
    let file = fs_err::metadata(path)?;
    let stamp = Stamp::of(&file);
    let inspected = match cached.map(|cached| &cached.inspected) {
        Some(earlier) if is_unchanged(cached, stamp) => earlier.clone(),
        // A fresh checkout gives every file a new stamp. Hashing is much faster than inflating.
        Some(earlier @ Inspected::Wheel(facts))
            if facts.size == file.len() && facts.sha256 == inspect::sha256(path)? =>
        {
            earlier.clone()
        }
        _ => inspect(path)?,
    };
    Ok(Cached { stamp, inspected })
}

fn inspect(path: &Path) -> io::Result<Inspected> {
    match inspect::wheel(path) {
        Ok((wheel, sha256)) => Ok(Inspected::Wheel(WheelFacts {
            problems: wheel.problems().collect(),
            sha256,
            size: wheel.size,
            metadata: wheel.metadata.into(),
            contents: wheel.contents.into(),
        })),
        Err(inspect::Error::Corrupt(reason)) => Ok(Inspected::Corrupt { reason }),
        Err(inspect::Error::Io(error)) => Err(error),
    }
}

fn write_metadata<S: serde::Serializer>(
    metadata: &MetadataFile,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(&metadata.bytes))
}

fn read_metadata<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<MetadataFile>, D::Error> {
    use serde::de::Error;
    let encoded = <&str>::deserialize(deserializer)?;
    let bytes = BASE64_STANDARD.decode(encoded).map_err(Error::custom)?;
    let metadata = MetadataFile::parse(bytes).map_err(Error::custom)?;
    Ok(Arc::new(metadata))
}
