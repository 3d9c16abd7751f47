//! The hashed URL of each entry of one page. They are most of a library's bytes, and a visitor
//! needs few of them.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use serde::Serialize;

use crate::install::Address;
use crate::matrix::LibraryId;
use crate::model::Link;
use crate::render::pages::Site;
use crate::render::pages::paths::Entry;

#[derive(Serialize)]
pub(super) struct Urls {
    stamp: String,
    urls: Vec<Option<String>>,
}

impl Urls {
    pub(super) fn new(site: &Site<'_>, library: LibraryId, page: usize) -> Self {
        let entries = &site.pagination.pages(library)[page];
        let url = |entry: &Entry| {
            let Entry::Build(id) = entry else { return None };
            let build = &site.matrix[*id];
            if !build.is_published() {
                return None;
            }
            let address = Address::direct(build, site.address())?;
            Some(address.with_hash(build).to_string())
        };
        Self {
            stamp: stamp(site, entries),
            urls: entries.iter().map(url).collect(),
        }
    }
}

/// Tells a page that was open while the site changed that its numbers now mean other files.
pub(super) fn stamp(site: &Site<'_>, entries: &[Entry]) -> String {
    let mut hasher = FxHasher::default();
    for entry in entries {
        if let Entry::Build(id) = entry {
            let listing = site.matrix[*id].listing;
            listing.name.as_str().hash(&mut hasher);
            match listing.file.sha256 {
                Some(sha256) => sha256.hash(&mut hasher),
                None => listing.link.as_ref().map(Link::as_str).hash(&mut hasher),
            }
        }
    }
    format!("{:x}", hasher.finish())
}
