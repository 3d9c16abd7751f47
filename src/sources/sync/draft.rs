//! The new lock before any wheel is asked about: today's listings, with what was known of each URL.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::Run;
use super::list::Listings;
use super::wanted::{Mention, Presence};
use crate::lock::{Listed, Lock, LockedWheel};
use crate::model::Link;
use crate::sources::trust;

/// A lock remembers as many unlisted links as it has listed wheels, and at least this many.
const REMEMBERED: usize = 1000;

pub(super) fn lock(run: &Run, listings: &Listings) -> Lock {
    let missing = run.old.wheels.iter();
    let missing = missing
        .filter(|wheel| !listings.mentions.contains_key(&wheel.url))
        .collect_vec();
    let moved = Moved::among(&missing);

    let mut wheels = Vec::new();
    for (url, mentions) in &listings.mentions {
        let known = run.old.wheel(url).cloned();
        let mut wheel = known
            .or_else(|| moved.to(url, mentions))
            .unwrap_or_else(|| LockedWheel::new(url.clone(), run.number));
        wheel.listed = listed(run, mentions);
        wheel.unlisted = false;
        wheels.push(wheel);
    }
    wheels.extend(still_known(run, listings, missing));

    let mut lock = Lock {
        config: run.settings.config_name(),
        local: listings.local.clone(),
        sources: listings.remote.clone(),
        wheels,
        contents: run.old.contents.clone(),
        refused_urls: 0,
    };
    lock.sort_wheels();
    for position in 0..lock.sources.len() {
        let projects = trust::first_projects(&lock, &lock.sources[position]);
        lock.sources[position].first_projects = projects;
    }
    lock
}

/// What the remote sources say, in the order of their names.
fn listed(run: &Run, mentions: &[Mention]) -> Vec<Listed> {
    let mut listed = Vec::new();
    for mention in mentions {
        let source = run.settings.source(mention.source());
        if !source.is_local() {
            listed.push(Listed::of(&mention.offer.listing, &source.name));
        }
    }
    listed.sort_by(|first, second| first.source.cmp(&second.source));
    listed
}

/// What stays in the lock of the wheels that no source lists today.
fn still_known(run: &Run, listings: &Listings, missing: Vec<&LockedWheel>) -> Vec<LockedWheel> {
    if run.options.accept_removals {
        return Vec::new();
    }
    let has_shrunken_local = listings.local.iter().any(|local| local.shrank);
    let mut kept = Vec::new();
    let mut remembered = Vec::new();
    for wheel in missing {
        let is_of_local_catalog = wheel.listed.is_empty();
        // A file that GitHub or the Hub no longer lists is gone. A row may be missing by accident.
        let is_worth_remembering = wheel.id.is_none() && wheel.was_read();
        if has_shrunken_local && is_of_local_catalog {
            kept.push(wheel.clone());
        } else if is_worth_remembering {
            remembered.push(LockedWheel {
                listed: Vec::new(),
                unlisted: true,
                ..wheel.clone()
            });
        }
    }
    remembered.sort_by_key(|wheel| Reverse(wheel.sync));
    remembered.truncate(REMEMBERED.max(listings.mentions.len()));
    kept.append(&mut remembered);
    kept
}

/// Hosted files that have left their URLs, by their ids and names. A file keeps its id when its
/// release or repository is renamed, or its commit is squashed away.
struct Moved<'a>(HashMap<(String, String), &'a LockedWheel>);

impl<'a> Moved<'a> {
    fn among(missing: &[&'a LockedWheel]) -> Self {
        let mut files = HashMap::new();
        for wheel in missing {
            if let Some(id) = &wheel.id {
                files.insert((id.clone(), wheel.url.file_name().into_owned()), *wheel);
            }
        }
        Self(files)
    }

    /// What was known of the file that is now at `url`.
    fn to(&self, url: &Link, mentions: &[Mention]) -> Option<LockedWheel> {
        let id = mentions
            .iter()
            .find_map(|mention| match &mention.presence {
                Presence::Hosted { id, .. } => Some(id.clone()),
                _ => None,
            })?;
        let wheel = *self.0.get(&(id, url.file_name().into_owned()))?;
        Some(LockedWheel {
            url: url.clone(),
            dead: false,
            ..wheel.clone()
        })
    }
}
