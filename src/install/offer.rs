//! A wheel that a site offers, as a client has read it from the site's manifest.

use super::manifest::BuildEntry;
use crate::compat::{Candidate, Needs, Seniority};
use crate::model::{Sha256, SourceId};
use crate::python::{Python, WheelName};

pub(crate) struct Offer {
    pub name: WheelName,
    pub url: String,
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    pub needs: Needs,
    pub listed_for: Option<Python>,
    pub yanked: Option<String>,
    pub source: String,
    source_id: SourceId,
}

impl Offer {
    pub(crate) fn new(entry: BuildEntry<'_>) -> Self {
        Self {
            needs: entry.needs.into_needs(&entry.filename.tags),
            name: entry.filename.into_owned(),
            url: entry.url.into_owned(),
            sha256: entry.sha256,
            size: entry.size,
            listed_for: entry.listed_for,
            yanked: entry.yanked.map(Into::into),
            source: entry.source.into_owned(),
            source_id: SourceId(entry.source_position.unwrap_or(0)),
        }
    }

    pub(crate) fn candidate(&self) -> Candidate<'_> {
        Candidate {
            name: &self.name,
            needs: &self.needs,
            source: self.source_id,
            is_yanked: self.yanked.is_some(),
            listed_for: self.listed_for,
            seniority: Seniority::default(),
        }
    }
}
