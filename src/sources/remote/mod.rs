//! Asks a remote source what it lists. No wheel is read here.

mod files;
mod github;
mod huggingface;
mod kernels;
mod logs;
mod web;

use serde::de::DeserializeOwned;

use crate::config::{Source, SourceKind};
use crate::lock::{LockedKernel, LockedWheel};
use crate::model::{Gap, Link, Listing, SourceId};
use crate::net::{self, Client, Request};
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

impl Error {
    fn is_not_found(&self) -> bool {
        matches!(self, Self::Net(error) if error.is_not_found())
    }
}

/// How much of a source's list was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// A part of it may never be readable, so only a wheel's own link can tell whether it is gone.
    Partial,
    /// The host failed on the way. The next run may read the rest.
    Interrupted,
}

/// What a remote source lists today.
#[derive(Default)]
pub(crate) struct Found {
    pub offers: Vec<Offer>,
    pub gaps: Vec<Gap>,
    pub kernels: Vec<LockedKernel>,
    pub extent: Extent,
    /// Its downloads need a token.
    pub is_private: bool,
    /// What its host calls the repository, whatever its name.
    pub repository_id: Option<String>,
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
    /// Believe a page that has gone blank.
    pub accept_removals: bool,
}

impl Remote<'_> {
    pub(crate) fn list(&self, report: &mut Report) -> Result<Found, Error> {
        let mut found = match &self.source.kind {
            SourceKind::Path(_) => Found::default(),
            SourceKind::Url(url) => web::list(self, url, report)?,
            SourceKind::GitHub(repository) => github::list(self, repository, report)?,
            SourceKind::HuggingFace(repository) => huggingface::list(self, repository, report)?,
        };
        let projects = &self.source.projects;
        found
            .offers
            .retain(|offer| projects.takes(&offer.listing.name.project));
        found.gaps.retain(|gap| projects.takes(&gap.project));
        Ok(found)
    }

    /// Whether `link` leads into the source's own repository, so that its listing is the host's word.
    pub(crate) fn holds(&self, link: &Link) -> bool {
        match &self.source.kind {
            SourceKind::Path(_) | SourceKind::Url(_) => false,
            SourceKind::GitHub(repository) => github::holds(self, repository, link),
            SourceKind::HuggingFace(repository) => huggingface::holds(repository, link),
        }
    }

    /// The error, with what would help.
    pub(crate) fn explain(&self, error: &Error) -> String {
        let (api, variable) = match &self.source.kind {
            SourceKind::GitHub(repository) => (github::api_of(self, repository), "GITHUB_TOKEN"),
            SourceKind::HuggingFace(repository) => (repository.api(), "HF_TOKEN"),
            SourceKind::Path(_) | SourceKind::Url(_) => return error.to_string(),
        };
        let is_rate_limit = matches!(error, Error::Net(net::Error::RateLimited(_)));
        if is_rate_limit && !self.client.services.has_token_for(&api) {
            format!("{error}; a token in {variable} raises the limit")
        } else {
            error.to_string()
        }
    }

    fn origin(&self) -> Origin {
        origin(self.source)
    }

    fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Error> {
        let document = self.client.get(request, MAX_DOCUMENT)?;
        Ok(serde_json::from_slice(&document.bytes)?)
    }

    /// Adds the items of each page of a list to `items`, which keeps them when a later page fails.
    fn pages<T: DeserializeOwned>(&self, first: Request, items: &mut Vec<T>) -> Result<(), Error> {
        for page in self.client.pages(first, MAX_PAGES, MAX_DOCUMENT) {
            items.append(&mut serde_json::from_slice(&page?.bytes)?);
        }
        Ok(())
    }
}

/// Where a source's listings are said to come from.
pub(crate) fn origin(source: &Source) -> Origin {
    match &source.kind {
        SourceKind::Path(_) => source.origin.clone(),
        SourceKind::Url(url) => Origin::file(url.as_str()),
        SourceKind::GitHub(repository) => Origin::file(format!("github:{repository}")),
        SourceKind::HuggingFace(repository) => Origin::file(format!("huggingface:{repository}")),
    }
}
