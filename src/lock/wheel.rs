//! What the lock knows of one URL, and of the bytes behind one hash.

use std::ops::Not;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::context::LockedContext;
use super::metadata::MetadataKey;
use crate::inspect::newest_known_torch;
use crate::model::{Contents, INSPECTOR_VERSION, Link, Listing, Sha256, SourceId};
use crate::python::{ProjectName, RequiresPython};
use crate::report::Origin;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an observation of its own"
)]
pub(crate) struct LockedWheel {
    pub url: Link,
    /// What remote sources say of it. Local catalogs speak for themselves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<Listed>,
    /// No source lists it any more. It is remembered in case its row comes back.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unlisted: bool,
    /// The number of the sync that added it.
    pub sync: u32,
    pub size: Option<u64>,
    pub uploaded: Option<Timestamp>,
    /// The hash that its source or its host gives.
    pub declared: Option<Sha256>,
    /// The hash of the bytes that were downloaded.
    pub computed: Option<Sha256>,
    /// The hash that it had before its host showed a change, until the new bytes are downloaded.
    pub earlier: Option<Sha256>,
    /// What GitHub or the Hub calls these bytes.
    pub id: Option<String>,
    /// What a plain host calls these bytes: its entity tag, or else its time of change.
    pub validator: Option<String>,
    pub metadata: Option<MetadataKey>,
    /// `<url>.metadata` holds the bytes of its METADATA.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sidecar: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub dead: bool,
    /// Why its bytes are not a wheel.
    pub corrupt: Option<String>,
    /// The last try to download it did not get all of its bytes.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub download_failed: bool,
    /// What the start of its libraries shows, until all of it is read. It may have no hash to be kept under.
    pub sample: Option<LockedSample>,
    /// A sample was broken off, and takes more than so many bytes.
    pub sample_exceeds: Option<u64>,
}

impl LockedWheel {
    pub(crate) fn new(url: Link, sync: u32) -> Self {
        Self {
            url,
            listed: Vec::new(),
            unlisted: false,
            sync,
            size: None,
            uploaded: None,
            declared: None,
            computed: None,
            earlier: None,
            id: None,
            validator: None,
            metadata: None,
            sidecar: false,
            dead: false,
            corrupt: None,
            download_failed: false,
            sample: None,
            sample_exceeds: None,
        }
    }

    pub(crate) fn project(&self) -> Option<ProjectName> {
        self.url.file_name().split('-').next()?.parse().ok()
    }

    /// Some source lists it, and its host has not said that it is gone.
    pub(crate) fn is_live(&self) -> bool {
        !self.unlisted && !self.dead
    }

    pub(crate) fn sha256(&self) -> Option<Sha256> {
        self.computed.or(self.declared)
    }

    /// Its bytes were read, in whole or in part, and were a wheel.
    pub(crate) fn was_read(&self) -> bool {
        self.corrupt.is_none() && (self.metadata.is_some() || self.computed.is_some())
    }

    /// The declared and the computed hash, when they differ.
    pub(crate) fn wrong_hash(&self) -> Option<(Sha256, Sha256)> {
        match (self.declared, self.computed) {
            (Some(declared), Some(computed)) if declared != computed => Some((declared, computed)),
            _ => None,
        }
    }
}

/// What one remote source says of a wheel, beyond its bytes.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listed {
    /// The name that the source has in this lock.
    pub source: CompactString,
    under: Option<Box<LockedContext>>,
    /// The folders above it in the source's own relative path.
    folder: Option<Box<str>>,
    requires_python: Option<RequiresPython>,
    yanked: Option<Box<str>>,
}

impl Listed {
    pub(crate) fn of(listing: &Listing, source: &str) -> Self {
        Self {
            source: source.into(),
            under: LockedContext::of(listing.context.clone()),
            folder: listing.folder.clone(),
            requires_python: listing.file.requires_python.clone(),
            yanked: listing.file.yanked.clone(),
        }
    }

    /// The listing as its source gave it, with nothing of what was read from its bytes.
    pub(crate) fn listing(
        &self,
        wheel: &LockedWheel,
        source: SourceId,
        origin: &Origin,
    ) -> Option<Listing> {
        let context = LockedContext::context(self.under.as_deref(), source, origin.clone());
        let name = wheel.url.file_name().parse().ok()?;
        let mut listing = Listing::new(context, name, Some(wheel.url.clone()));
        let file = &mut listing.file;
        file.requires_python.clone_from(&self.requires_python);
        file.yanked.clone_from(&self.yanked);
        listing.folder.clone_from(&self.folder);
        Some(listing)
    }

    /// Whether the two mean the same. A row that is worded differently may still do so.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        let [ours, theirs] = [self, other].map(|listed| {
            let under = listed.under.as_deref();
            LockedContext::context(under, SourceId::default(), Origin::file(""))
        });
        self.yanked == other.yanked
            && self.requires_python == other.requires_python
            && self.folder == other.folder
            && ours.tag == theirs.tag
            && ours.row_label() == theirs.row_label()
            && ours.heading_label() == theirs.heading_label()
    }
}

/// What an inspector found in the bytes with one hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedContents {
    pub sha256: Sha256,
    /// The [`INSPECTOR_VERSION`] of the program that read them.
    pub inspector: u32,
    pub found: Arc<Contents>,
}

impl LockedContents {
    /// This program might find more in the same bytes.
    pub(crate) fn is_outdated(&self) -> bool {
        is_outdated(self.inspector, &self.found)
    }
}

/// What an inspector found in a part of a wheel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedSample {
    pub inspector: u32,
    pub found: Arc<Contents>,
}

impl LockedSample {
    pub(crate) fn is_outdated(&self) -> bool {
        is_outdated(self.inspector, &self.found)
    }
}

fn is_outdated(inspector: u32, found: &Contents) -> bool {
    // The tables of torch gain a minor every few months. That matters to few of the wheels.
    let may_be_for_newer_torch = match (&found.torch, newest_known_torch()) {
        (Some(traces), Some(newest)) => traces.may_change_with(newest),
        _ => false,
    };
    inspector < INSPECTOR_VERSION || may_be_for_newer_torch
}
