//! Locks of format 1, read as today's.
//!
//! Format 1 knew a source by a `location` that held its filters and its address as the config
//! spelled it, credentials included. It did not say which inspector read a wheel.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::Deserialize;

use super::Lock;
use super::line::Line;
use super::source::{LockedGap, LockedKernel, LockedSource};
use super::wheel::{LockedContents, LockedWheel};
use crate::config::{Filters, HubRepository, SourceKind};
use crate::model::{Contents, Link, Sha256};

/// The only inspector that ever wrote format 1.
const INSPECTOR: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum OldLine {
    Source(OldSource),
    Gap(LockedGap),
    Kernel(LockedKernel),
    Wheel(LockedWheel),
    Contents(Sha256, Arc<Contents>),
}

#[derive(Deserialize)]
pub(super) struct OldSource {
    name: CompactString,
    location: String,
    #[serde(default)]
    private: bool,
}

impl From<OldLine> for Line<'static> {
    fn from(line: OldLine) -> Self {
        match line {
            OldLine::Source(source) => Self::Source(Cow::Owned(source.upgrade())),
            OldLine::Gap(gap) => Self::Gap(Cow::Owned(gap)),
            OldLine::Kernel(kernel) => Self::Kernel(Cow::Owned(kernel)),
            OldLine::Wheel(wheel) => Self::Wheel(Cow::Owned(wheel)),
            OldLine::Contents(sha256, found) => Self::Contents(Cow::Owned(LockedContents {
                sha256,
                inspector: INSPECTOR,
                found,
            })),
        }
    }
}

impl OldSource {
    /// A location is `<address>[ with <wheel-url>][ for <project>, <project>]`.
    fn upgrade(self) -> LockedSource {
        let mut filters = Filters::default();
        let mut place = self.location.as_str();
        // A Hub folder may have " for " in its own name, and then so has the source's default name.
        let is_only_address = place.split_once(':').map(|(_, rest)| rest) == Some(&self.name);
        if !is_only_address
            && let Some((before, names)) = place.rsplit_once(" for ")
            && let Ok(projects) = names.split(", ").map(str::parse).collect()
        {
            place = before;
            filters.projects = Some(projects);
        }
        let kind = if let Some(address) = place.strip_prefix("github:") {
            without_secrets(address)
                .parse()
                .ok()
                .map(SourceKind::GitHub)
        } else if let Some(address) = place.strip_prefix("huggingface:") {
            let repository: Option<HubRepository> = without_secrets(address).parse().ok();
            filters.tree = repository.as_ref().and_then(HubRepository::tree);
            repository.map(SourceKind::HuggingFace)
        } else {
            let (url, template) = place.split_once(" with ").unwrap_or((place, ""));
            filters.wheel_url = template.parse().ok();
            let link = url
                .parse::<Link>()
                .or_else(|_| without_secrets(url).parse());
            link.ok().map(SourceKind::Url)
        };
        LockedSource {
            name: self.name,
            // No config can name an address that does not parse, so the next sync removes it.
            identity: kind.map(|kind| kind.identity()).unwrap_or_default(),
            filters,
            private: self.private,
            ..LockedSource::default()
        }
    }
}

/// The address as it will be once its user has taken the credential out of the config.
fn without_secrets(address: &str) -> String {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let Some((scheme, rest)) = address.split_once("://") else {
        return address.to_owned();
    };
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    format!("{scheme}://{host}/{path}")
}

/// A source's default name was its address, with any credential that it held.
pub(super) fn rename_sources_with_secrets(lock: &mut Lock) {
    let mut new_names = HashMap::new();
    for (position, source) in lock.sources.iter_mut().enumerate() {
        if Link::hide_secrets(&source.name) != source.name {
            let name = format_compact!("{} {position}", source.identity);
            new_names.insert(std::mem::replace(&mut source.name, name.clone()), name);
        }
    }
    for listed in lock.wheels.iter_mut().flat_map(|wheel| &mut wheel.listed) {
        if let Some(name) = new_names.get(&listed.source) {
            listed.source.clone_from(name);
        }
    }
}
