//! Whether the site's copy of a wheel has the hash that the site states for it.
//!
//! A copy is hashed once, and then trusted for as long as the file system shows no change to it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::inspect;
use crate::model::Sha256;
use crate::render::{Body, File, LocalWheel};
use crate::sources::cache::{Cache, Stamp};

pub(super) struct VerifiedCopies<'a> {
    site: &'a Path,
    cache: Cache<Verified>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Verified {
    stamp: Stamp,
    sha256: Sha256,
}

impl Verified {
    /// What to remember of `copy`, if it is known to hold `wheel`.
    fn of(copy: &std::fs::Metadata, wheel: LocalWheel<'_>) -> Option<Self> {
        Some(Self {
            stamp: Stamp::of(copy)?,
            sha256: wheel.sha256,
        })
    }
}

impl<'a> VerifiedCopies<'a> {
    pub(super) fn of(site: &'a Path) -> Self {
        let cache = Cache::open("copies", site);
        Self { site, cache }
    }

    /// Whether the site holds `wheel` at `path`.
    pub(super) fn is_right(&self, path: &str, wheel: LocalWheel<'_>) -> bool {
        let copy = self.site.join(path);
        let Ok(file) = copy.metadata() else {
            return false;
        };
        if file.len() != wheel.size {
            return false;
        }
        let is_remembered =
            Verified::of(&file, wheel).is_some_and(|now| self.cache.get(path) == Some(&now));
        is_remembered || inspect::sha256(&copy).is_ok_and(|found| found == wheel.sha256)
    }

    /// To be called when `files` are published, and so every copy among them is verified.
    pub(super) fn remember(self, files: &[File<'_>]) {
        let mut verified = BTreeMap::new();
        for file in files {
            if let Body::Copy(wheel) = file.body
                && let Ok(copy) = self.site.join(&file.path).metadata()
                && let Some(now) = Verified::of(&copy, wheel)
            {
                verified.insert(file.path.as_str(), now);
            }
        }
        let has_news = verified
            .iter()
            .any(|(path, now)| self.cache.get(path) != Some(now));
        if has_news {
            self.cache.replace(&verified);
        }
    }
}
