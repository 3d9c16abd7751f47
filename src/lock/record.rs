//! The lines of the lock. What is unknown or false is left out of them.

use std::ops::Not;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{LockedContext, MetadataKey};
use crate::model::{Gap, Link, Sha256, SourceId, Status};
use crate::python::{ProjectName, RequiresPython};
use crate::report::Origin;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedSource {
    pub name: CompactString,
    /// What the config says to read.
    pub location: String,
    /// Its host says that its downloads need a token.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub private: bool,
    /// Each is a line of its own.
    #[serde(skip)]
    pub gaps: Vec<LockedGap>,
    #[serde(skip)]
    pub kernels: Vec<LockedKernel>,
}

/// A folder `build/<variant>/` of a Hub repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedKernel {
    /// `owner/name`
    pub repo: String,
    pub variant: String,
    /// The folder's page.
    pub url: Link,
    /// The git id of its `metadata.json`, which the oldest builds lack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// That file, without its digest.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub metadata: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedWheel {
    pub url: Link,
    /// Empty for a wheel that only local catalogs link to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<Listed>,
    /// The number of the sync that added it.
    pub sync: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uploaded: Option<Timestamp>,
    /// The hash that its source or its host gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Sha256>,
    /// The hash of the bytes that were downloaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub computed: Option<Sha256>,
    /// The hash that it had before its host showed a change, until the new bytes are downloaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Sha256>,
    /// What GitHub or the Hub calls these bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What a plain host calls these bytes: its entity tag, or else its time of change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<MetadataKey>,
    /// `<url>.metadata` holds the bytes of its METADATA.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sidecar: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub dead: bool,
    /// Why its bytes are not a wheel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrupt: Option<String>,
}

impl LockedWheel {
    pub(crate) fn new(url: Link, sync: u32) -> Self {
        Self {
            url,
            listed: Vec::new(),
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
        }
    }

    pub(crate) fn sha256(&self) -> Option<Sha256> {
        self.computed.or(self.declared)
    }

    /// The declared and the computed hash, when they differ.
    pub(crate) fn wrong_hash(&self) -> Option<(Sha256, Sha256)> {
        self.declared
            .zip(self.computed)
            .filter(|(declared, computed)| declared != computed)
    }
}

/// What one remote source says of a wheel, beyond its bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub source: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<Box<LockedContext>>,
    /// The folders above it in the source's own relative path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires_python: Option<RequiresPython>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yanked: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedGap {
    pub project: ProjectName,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<Box<LockedContext>>,
}

impl LockedGap {
    pub(crate) fn of(gap: Gap) -> Self {
        let Gap {
            context,
            status,
            project,
            version,
            ..
        } = gap;
        Self {
            project,
            version,
            status,
            under: LockedContext::of(context),
        }
    }

    pub(crate) fn gap(&self, source: SourceId, origin: Origin) -> Gap {
        let context = LockedContext::context(self.under.as_deref(), source, origin);
        Gap::new(
            context,
            self.status,
            self.project.clone(),
            self.version.clone(),
        )
    }
}
