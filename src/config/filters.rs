//! What a config takes from a source. None of it is part of the source's identity.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::UrlTemplate;
use crate::python::{ParseError, ProjectName};

/// A source's `projects` key.
#[derive(Clone, Debug, Default)]
pub(crate) enum Projects {
    #[default]
    Unstated,
    /// `["*"]`
    All,
    Only(BTreeSet<ProjectName>),
}

impl Projects {
    pub(super) fn parse(names: &[String]) -> Result<Self, ParseError> {
        if names.is_empty() {
            return Ok(Self::Unstated);
        }
        if names.iter().any(|name| name == "*") {
            return Ok(Self::All);
        }
        let projects = names.iter().map(|name| name.parse());
        projects.collect::<Result<_, _>>().map(Self::Only)
    }

    /// Whether the project is read from the source at all. Trust is decided later.
    pub(crate) fn takes(&self, project: &ProjectName) -> bool {
        match self {
            Self::Unstated | Self::All => true,
            Self::Only(projects) => projects.contains(project),
        }
    }
}

/// The settings that decide what a listing of a remote source holds.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Filters {
    /// None takes every project.
    pub projects: Option<BTreeSet<ProjectName>>,
    /// Of a catalog on the web.
    pub wheel_url: Option<UrlTemplate>,
    /// `revision/folder` of a Hub repository, unless it is all of `main`.
    pub tree: Option<String>,
}

impl Filters {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a listing made with these filters holds all that one made with `other` would.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let has_its_projects = match (&self.projects, &other.projects) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(ours), Some(theirs)) => ours.is_superset(theirs),
        };
        has_its_projects && self.wheel_url == other.wheel_url && self.tree == other.tree
    }
}
