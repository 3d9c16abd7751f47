//! Asks a remote source what it lists. No wheel is read here.

mod files;
mod github;
mod huggingface;
mod kernels;
mod web;

use std::collections::HashSet;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use crate::config::{Source, SourceKind};
use crate::lock::{LockedKernel, LockedWheel};
use crate::model::{Gap, Listing, SourceId};
use crate::net::{self, Client, Request};
use crate::python::ProjectName;
use crate::report::{Origin, Report};

/// Of one catalog, or one page of a list.
const MAX_DOCUMENT: u64 = 128 << 20;
const MAX_PAGES: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Net(#[from] net::Error),
    #[error("its answer is not what the API describes: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Invalid(String),
}

/// What a remote source lists today.
#[derive(Default)]
pub(crate) struct Found {
    pub offers: Vec<Offer>,
    pub gaps: Vec<Gap>,
    pub kernels: Vec<LockedKernel>,
    /// Some of its list could not be read, so a wheel that is not here may still exist.
    pub is_partial: bool,
    /// Its downloads need a token.
    pub is_private: bool,
}

pub(crate) struct Offer {
    pub listing: Listing,
    /// Changes whenever the bytes do. Only a host that lists its own files can give one.
    pub id: Option<String>,
    pub advertises_sidecar: bool,
    /// Where a token opens the file, if not at its link.
    pub private_url: Option<String>,
}

impl Offer {
    /// A wheel that a catalog links to.
    pub(crate) fn link(listing: Listing) -> Self {
        Self {
            listing,
            id: None,
            advertises_sidecar: false,
            private_url: None,
        }
    }
}

/// One source, and what is needed to ask it.
pub(crate) struct Remote<'a> {
    pub client: &'a Client,
    pub source: &'a Source,
    pub source_id: SourceId,
    /// What it listed at the last sync.
    pub locked: &'a [&'a LockedWheel],
    pub locked_kernels: &'a [LockedKernel],
}

impl Remote<'_> {
    pub(crate) fn list(&self, report: &mut Report) -> Result<Found, Error> {
        let mut found = match &self.source.kind {
            SourceKind::Path(_) => Ok(Found::default()),
            SourceKind::Url(url) => web::list(self, url, report),
            SourceKind::GitHub(repository) => github::list(self, repository, report),
            SourceKind::HuggingFace(repository) => huggingface::list(self, repository, report),
        }?;
        found
            .offers
            .retain(|offer| self.takes(&offer.listing.name.project));
        found.gaps.retain(|gap| self.takes(&gap.project));
        Ok(found)
    }

    fn takes(&self, project: &ProjectName) -> bool {
        self.source.projects.is_empty() || self.source.projects.contains(project)
    }

    fn origin(&self) -> Origin {
        origin(self.source)
    }

    fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Error> {
        Ok(serde_json::from_slice(
            &self.client.get(request, MAX_DOCUMENT)?.bytes,
        )?)
    }

    /// Adds the items of each page of a list to `items`, which keeps them when a later page fails.
    fn pages<T: DeserializeOwned>(
        &self,
        first: String,
        request: impl Fn(&str) -> Result<Request, net::Error>,
        items: &mut Vec<T>,
    ) -> Result<(), Error> {
        let (mut next, mut seen) = (Some(first), HashSet::new());
        while let Some(url) = next {
            let request = request(&url)?;
            if !seen.insert(url) || seen.len() > MAX_PAGES {
                return Err(Error::Invalid(format!(
                    "its pages go round in a circle, or past {MAX_PAGES}"
                )));
            }
            let page = self.client.get(&request, MAX_DOCUMENT)?;
            items.append(&mut serde_json::from_slice(&page.bytes)?);
            next = page.next_page;
        }
        Ok(())
    }
}

/// How the lock knows a source; none for a local one.
pub(crate) fn location(source: &Source) -> Option<String> {
    let place = match (&source.kind, &source.wheel_url) {
        (SourceKind::Path(_), _) => return None,
        (SourceKind::Url(url), None) => url.to_string(),
        (SourceKind::Url(url), Some(template)) => format!("{url} with {template}"),
        (SourceKind::GitHub(repository), _) => format!("github:{repository}"),
        (SourceKind::HuggingFace(repository), _) => format!("huggingface:{repository}"),
    };
    let projects = source.projects.iter().sorted().join(", ");
    Some(if projects.is_empty() {
        place
    } else {
        format!("{place} for {projects}")
    })
}

/// Where a remote source's listings are said to come from.
pub(crate) fn origin(source: &Source) -> Origin {
    match &source.kind {
        SourceKind::Url(url) => Origin::file(url.as_str()),
        _ => location(source).map_or_else(|| source.origin.clone(), Origin::file),
    }
}

/// Splits `https://host/a/b` or `a/b` into the site, if there is one, and the names in the path.
fn split_repository(text: &str) -> (Option<&str>, Vec<&str>) {
    let path = text.split_once("://").map_or(text, |(_, rest)| {
        rest.find('/').map_or("", |slash| &rest[slash..])
    });
    let site = Some(&text[..text.len() - path.len()]).filter(|site| !site.is_empty());
    (
        site,
        path.split('/').filter(|name| !name.is_empty()).collect(),
    )
}

/// Whether `text` could name an owner or a repository, and so needs no encoding.
fn is_name(text: &str) -> bool {
    !matches!(text, "." | "..")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
