//! The lock: what `sync` saw, so that `build` needs no network.
//!
//! It holds observations, never conclusions or times of checking. So a sync that finds nothing new
//! leaves every byte as it was, and a newer wheelgrid weighs the same evidence by its own rules.

mod context;
mod format_1;
mod line;
mod metadata;
mod source;
mod store;
mod wheel;
mod writer;

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub(crate) use metadata::MetadataKey;
pub(crate) use source::{LockedGap, LockedKernel, LockedLocal, LockedSource};
pub(crate) use store::{Error, Store};
pub(crate) use wheel::{Listed, LockedContents, LockedSample, LockedWheel};
pub(crate) use writer::Writer;

use crate::config::Source;
use crate::model::{Contents, Link, Sha256};

#[derive(Debug, Default)]
pub(crate) struct Lock {
    /// The file name of the config that last synced it.
    pub config: Option<String>,
    pub local: Vec<LockedLocal>,
    /// The remote sources.
    pub sources: Vec<LockedSource>,
    /// Sorted by URL, with each URL once.
    pub wheels: Vec<LockedWheel>,
    pub contents: BTreeMap<Sha256, LockedContents>,
    /// How many lines of the file were left out, because their URLs may hold a secret.
    pub refused_urls: usize,
}

impl Lock {
    fn position_of(&self, url: &Link) -> Option<usize> {
        let position = self.wheels.binary_search_by(|wheel| wheel.url.cmp(url));
        position.ok()
    }

    pub(crate) fn wheel(&self, url: &Link) -> Option<&LockedWheel> {
        Some(&self.wheels[self.position_of(url)?])
    }

    /// Puts the wheels back in order. Of two with one URL, the first stays.
    pub(crate) fn sort_wheels(&mut self) {
        if !self.wheels.is_sorted_by(|a, b| a.url < b.url) {
            self.wheels.sort_by(|a, b| a.url.cmp(&b.url));
            self.wheels.dedup_by(|a, b| a.url == b.url);
        }
    }

    /// For each of a config's `sources`, what the lock has of it.
    ///
    /// A source is found by its identity, so it may be renamed, moved in the config, or given other
    /// filters. Where several share an identity, the most alike are paired first.
    pub(crate) fn entries_for(&self, sources: &[Source]) -> Vec<Option<&LockedSource>> {
        let mut pairs = Vec::new();
        for (position, source) in sources.iter().enumerate() {
            let (identity, filters) = (source.identity(), source.filters());
            for entry in &self.sources {
                if entry.identity == identity {
                    let likeness = Likeness {
                        has_same_filters: entry.filters == filters,
                        has_same_name: entry.name == source.name,
                        covers_it: entry.filters.covers(&filters),
                    };
                    pairs.push((likeness, position, entry));
                }
            }
        }
        pairs.sort_by_key(|(likeness, ..)| std::cmp::Reverse(*likeness));

        let mut entries = vec![None; sources.len()];
        for (likeness, position, entry) in pairs {
            // An entry serves a second source only if it has all that the second would list.
            let is_free = !entries.contains(&Some(entry)) || likeness.covers_it;
            if entries[position].is_none() && is_free {
                entries[position] = Some(entry);
            }
        }
        entries
    }

    /// Each wheel that a source lists, with what the source says of it.
    pub(crate) fn listed_by<'a>(
        &'a self,
        source: &'a LockedSource,
    ) -> impl Iterator<Item = (&'a LockedWheel, &'a Listed)> {
        self.wheels.iter().filter_map(|wheel| {
            let listed = wheel.listed.iter().find(|by| by.source == source.name)?;
            Some((wheel, listed))
        })
    }

    pub(crate) fn contents_of(&self, wheel: &LockedWheel) -> Option<&LockedContents> {
        self.contents.get(&wheel.sha256()?)
    }

    /// Whether this program would find no more in `wheel` by reading all of it.
    pub(crate) fn is_inspected(&self, wheel: &LockedWheel) -> bool {
        self.contents_of(wheel)
            .is_some_and(|contents| !contents.is_outdated())
    }

    /// The most that is known of what `wheel` holds. What an older inspector found is better than
    /// nothing, and its GPUs are surer than a sample's.
    pub(crate) fn known_contents(&self, wheel: &LockedWheel) -> Option<Arc<Contents>> {
        match (self.contents_of(wheel), &wheel.sample) {
            (Some(whole), Some(sample)) if whole.is_outdated() => Some(Arc::new(Contents {
                torch: sample.found.torch.clone(),
                ..Contents::clone(&whole.found)
            })),
            (Some(whole), _) => Some(Arc::clone(&whole.found)),
            (None, sample) => Some(Arc::clone(&sample.as_ref()?.found)),
        }
    }
}

/// The wheel at a URL that is known to be in the lock.
impl Index<&Link> for Lock {
    type Output = LockedWheel;

    fn index(&self, url: &Link) -> &LockedWheel {
        self.wheel(url).expect("the URL is in the lock")
    }
}

impl IndexMut<&Link> for Lock {
    fn index_mut(&mut self, url: &Link) -> &mut LockedWheel {
        let position = self.position_of(url).expect("the URL is in the lock");
        &mut self.wheels[position]
    }
}

/// How well a locked source matches a configured one. Fields compare in order, and the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_filters: bool,
    has_same_name: bool,
    covers_it: bool,
}
