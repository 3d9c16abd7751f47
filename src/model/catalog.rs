//! Everything that some sources list, with one listing for each file.

use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Gap, Kernel, Link, Listing, SourceId};
use crate::report::Report;

/// Everything that some sources list.
#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub wheels: Vec<Listing>,
    pub gaps: Vec<Gap>,
    pub kernels: Vec<Kernel>,
}

impl Catalog {
    pub(crate) fn is_empty(&self) -> bool {
        self.wheels.is_empty() && self.gaps.is_empty() && self.kernels.is_empty()
    }

    /// The wheels of one source keep their order.
    pub(crate) fn sort_by_source(&mut self) {
        let source = |listing: &Listing| listing.context.source;
        if !self.wheels.is_sorted_by_key(source) {
            self.wheels.sort_by_cached_key(source);
        }
    }

    /// Leaves one listing for each URL, in the place of the first. A file name is not an identity.
    pub(crate) fn join_same_files(&mut self, report: &mut Report) {
        let files = number_files(&self.wheels);
        let has_repeats = files.iter().enumerate().any(|(place, file)| place != *file);
        if !has_repeats {
            return;
        }
        let listings = std::mem::take(&mut self.wheels);
        for (listing, file) in listings.into_iter().zip(files) {
            match self.wheels.get_mut(file) {
                Some(first) => first.join(listing, report),
                None => self.wheels.push(listing),
            }
        }
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.wheels.append(&mut other.wheels);
            self.gaps.append(&mut other.gaps);
            self.kernels.append(&mut other.kernels);
        }
    }
}

/// What makes two listings the same file.
#[derive(PartialEq, Eq, Hash)]
enum FileId<'a> {
    Url(&'a Link),
    /// Without a URL, a name is the same file only in the same place of the same source.
    Place(Box<Place<'a>>),
}

#[derive(PartialEq, Eq, Hash)]
struct Place<'a> {
    source: SourceId,
    local: Option<&'a Path>,
    folder: Option<&'a str>,
    tag: Option<&'a str>,
    name: &'a str,
}

impl<'a> FileId<'a> {
    fn of(listing: &'a Listing) -> Self {
        match &listing.link {
            Some(link) => Self::Url(link),
            None => Self::Place(Box::new(Place {
                source: listing.context.source,
                local: listing.local.as_deref(),
                folder: listing.folder.as_deref(),
                tag: listing.context.tag.as_deref(),
                name: listing.name.as_str(),
            })),
        }
    }
}

/// For each listing, the number of its file. Files are numbered as they first appear.
fn number_files(listings: &[Listing]) -> Vec<usize> {
    let mut numbers = FxHashMap::with_capacity_and_hasher(listings.len(), FxBuildHasher);
    let mut files = Vec::with_capacity(listings.len());
    for listing in listings {
        let next = numbers.len();
        files.push(*numbers.entry(FileId::of(listing)).or_insert(next));
    }
    files
}
