//! The lock: what `sync` saw, so that `build` needs no network.
//!
//! It holds observations, never conclusions or times of checking. So a sync that finds nothing new
//! leaves every byte as it was, and a newer wheelgrid weighs the same evidence by its own rules.

mod context;
mod metadata;
mod record;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use context::LockedContext;
pub(crate) use metadata::MetadataKey;
pub(crate) use record::{Listed, LockedGap, LockedKernel, LockedSource, LockedWheel};
pub(crate) use store::{Error, Store, Writer};

use crate::model::{Contents, Link, Sha256};

#[derive(Debug, Default)]
pub(crate) struct Lock {
    /// The remote sources.
    pub sources: Vec<LockedSource>,
    /// Sorted by URL, with each URL once.
    pub wheels: Vec<LockedWheel>,
    pub contents: BTreeMap<Sha256, Arc<Contents>>,
}

impl Lock {
    pub(crate) fn wheel(&self, url: &Link) -> Option<&LockedWheel> {
        self.wheels.get(
            self.wheels
                .binary_search_by(|wheel| wheel.url.cmp(url))
                .ok()?,
        )
    }

    /// A source is known by where it is, so that it may be renamed.
    pub(crate) fn source(&self, location: &str) -> Option<&LockedSource> {
        self.sources
            .iter()
            .find(|source| source.location == location)
    }

    /// Each wheel that a source lists, with what the source says of it.
    pub(crate) fn listed_by<'a>(
        &'a self,
        source: &'a LockedSource,
    ) -> impl Iterator<Item = (&'a LockedWheel, &'a Listed)> {
        self.wheels.iter().filter_map(|wheel| {
            Some((
                wheel,
                wheel.listed.iter().find(|by| by.source == source.name)?,
            ))
        })
    }

    pub(crate) fn contents_of(&self, wheel: &LockedWheel) -> Option<&Arc<Contents>> {
        self.contents.get(&wheel.sha256()?)
    }
}
