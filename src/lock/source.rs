//! What the lock knows of a source, besides its wheels.

use std::collections::BTreeSet;
use std::ops::Not;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::context::LockedContext;
use crate::config::{Filters, Source};
use crate::model::{Gap, Link, SourceId, Status};
use crate::python::ProjectName;
use crate::report::Origin;

/// A remote source.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedSource {
    /// The name that it had at the last sync, by which the lock's wheels refer to it.
    pub name: CompactString,
    /// See [`Source::identity`].
    pub identity: String,
    /// Those that it was last listed with.
    #[serde(default, skip_serializing_if = "Filters::is_empty")]
    pub filters: Filters,
    /// What GitHub or the Hub calls the repository, whatever its name.
    pub repository_id: Option<String>,
    /// The projects in the first listing that had any, less those that a sync has withheld. Until
    /// they are recorded, those that it has in the lock stand in for them.
    pub first_projects: Option<BTreeSet<ProjectName>>,
    /// Its host says that its downloads need a token.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub private: bool,
    /// Each gap and each kernel is a line of its own.
    #[serde(skip)]
    pub gaps: Vec<LockedGap>,
    #[serde(skip)]
    pub kernels: Vec<LockedKernel>,
}

impl LockedSource {
    /// With nothing listed yet.
    pub(crate) fn of(source: &Source) -> Self {
        Self {
            name: source.name.as_str().into(),
            identity: source.identity(),
            filters: source.filters(),
            ..Self::default()
        }
    }
}

/// The size of a local source, by which a truncated catalog or an unmounted folder is noticed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedLocal {
    /// See [`Source::identity`].
    pub identity: String,
    /// How many wheels it had when a sync last believed it.
    pub wheels: usize,
    /// The last sync found less than half of them.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub shrank: bool,
}

/// A folder `build/<variant>/` of a Hub repository.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedKernel {
    /// `owner/name`
    pub repo: String,
    pub variant: String,
    /// The folder's page.
    pub url: Link,
    /// The git id of its `metadata.json`, which the oldest builds lack.
    pub id: Option<String>,
    /// That file, without its digest.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub metadata: serde_json::Value,
}

/// A cell that failed or was skipped.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LockedGap {
    pub project: ProjectName,
    version: Option<String>,
    status: Status,
    file_name: Option<String>,
    folder: Option<Box<str>>,
    under: Option<Box<LockedContext>>,
}

impl LockedGap {
    pub(crate) fn of(gap: Gap) -> Self {
        Self {
            project: gap.project,
            version: gap.version,
            status: gap.status,
            file_name: gap.file_name.map(|name| name.to_string()),
            folder: gap.folder,
            under: LockedContext::of(gap.context),
        }
    }

    pub(crate) fn gap(&self, source: SourceId, origin: &Origin) -> Gap {
        Gap {
            context: LockedContext::context(self.under.as_deref(), source, origin.clone()),
            status: self.status,
            project: self.project.clone(),
            version: self.version.clone(),
            file_name: self.file_name.as_ref().and_then(|name| name.parse().ok()),
            folder: self.folder.clone(),
        }
    }
}
