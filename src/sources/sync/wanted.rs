//! From what each source says of a URL to what this run believes of it.
//!
//! As in a build, the first trusted source that lists a URL describes it. A later one is heard only
//! about a file in its own repository, and only where that cannot take the wheel away.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Run;
use crate::lock::LockedWheel;
use crate::model::{Link, Listing, Sha256, SourceId};
use crate::net::{self, Request};
use crate::report::{Code, Origin, Report};
use crate::sources::remote::{Offer, Remote};
use crate::sources::trust::Trust;

/// What one source says of one URL.
pub(super) struct Mention {
    pub offer: Offer,
    pub presence: Presence,
    /// The URL leads into the source's own repository.
    pub is_own_file: bool,
}

/// Why a URL is in the lock today, and so how to find out whether its bytes have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// Its host lists it, so an unchanged listing means unchanged bytes.
    Hosted { id: String, size: Option<u64> },
    /// A catalog links to it, and the bytes can change without the catalog knowing.
    Linked,
    /// It may be in the part of a list that could not be read. Its host will tell.
    Unconfirmed,
    /// Its source is not answering properly, so what the lock has is left alone.
    Kept,
    /// The name of its repository has passed to another, so nothing that is served there counts.
    Orphaned,
    /// It is a file on this machine, which `build` reads.
    OnDisk,
}

impl Mention {
    pub(super) fn local(listing: &Listing) -> Self {
        Self {
            presence: match listing.local {
                Some(_) => Presence::OnDisk,
                None => Presence::Linked,
            },
            offer: Offer::link(listing.clone()),
            is_own_file: false,
        }
    }

    pub(super) fn offered(offer: Offer, remote: &Remote) -> Self {
        let Listing { link, file, .. } = &offer.listing;
        Self {
            presence: match offer.id.clone() {
                Some(id) => Presence::Hosted {
                    id,
                    size: file.size,
                },
                None => Presence::Linked,
            },
            is_own_file: link.as_ref().is_some_and(|link| remote.holds(link)),
            offer,
        }
    }

    pub(super) fn source(&self) -> SourceId {
        self.offer.listing.context.source
    }

    fn declared(&self) -> Option<Sha256> {
        self.offer.listing.file.sha256
    }
}

/// One URL, and what this run has learnt of it beyond what the lock stores.
pub(super) struct Task {
    pub wanted: Wanted,
    /// Why its host did not serve it.
    pub trouble: Option<net::Error>,
}

/// What the sources say today of one URL.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(super) struct Wanted {
    pub url: Link,
    /// The source that describes it, and where that lists it.
    pub source: SourceId,
    origin: Origin,
    pub presence: Presence,
    /// No index will have it, by a rule or for lack of trust, so no request is spent on it.
    pub is_withheld: bool,
    pub declared: Option<Sha256>,
    /// `declared` is from a later source, so the wheel is not withheld if its bytes differ.
    pub is_hash_from_later_source: bool,
    pub uploaded: Option<Timestamp>,
    pub advertises_sidecar: bool,
    /// The config says that the site's users have a token for it.
    pub is_private: bool,
    private_url: Option<String>,
    /// The diagnostics that a rule accepts for it.
    allowed: Vec<Code>,
}

pub(super) fn tasks(run: &Run, mentions: BTreeMap<Link, Vec<Mention>>, trust: &Trust) -> Vec<Task> {
    let tasks = mentions.into_iter().map(|(url, mentions)| Task {
        wanted: Wanted::of(run, url, &mentions, trust),
        trouble: None,
    });
    tasks.collect()
}

impl Wanted {
    fn of(run: &Run, url: Link, mentions: &[Mention], trust: &Trust) -> Self {
        let first_trusted = mentions.iter().find(|mention| {
            let project = &mention.offer.listing.name.project;
            let projects = &run.settings.source(mention.source()).projects;
            projects.takes(project) && trust.allows(mention.source(), project)
        });
        let first = first_trusted.unwrap_or(&mentions[0]);
        let known = run.old.wheel(&url);
        let mut hosts = mentions.iter().filter(|mention| mention.is_own_file);
        let believed = hosts
            .find(|host| knows_better(host, first, known))
            .unwrap_or(first);

        let mut listing = first.offer.listing.clone();
        listing.also_listed_by = mentions.iter().map(Mention::source).collect();
        listing
            .also_listed_by
            .retain(|other| *other != first.source());
        let rules = run.settings.rules.for_wheel(&listing);

        let Offer {
            listing: believed_listing,
            advertises_sidecar,
            private_url,
            ..
        } = &believed.offer;
        Self {
            url,
            source: first.source(),
            origin: listing.context.origin.clone(),
            presence: believed.presence.clone(),
            is_withheld: first_trusted.is_none() || rules.exclude(),
            declared: first.declared().or(believed.declared()),
            is_hash_from_later_source: first.declared().is_none() && believed.declared().is_some(),
            uploaded: believed_listing.file.uploaded.or(listing.file.uploaded),
            advertises_sidecar: first.offer.advertises_sidecar || *advertises_sidecar,
            is_private: run.settings.source(believed.source()).private,
            private_url: private_url.clone(),
            allowed: rules.allowed_codes().collect(),
        }
    }

    /// No request is made for it in this run.
    pub(super) fn is_left_alone(&self) -> bool {
        use Presence::{Kept, OnDisk, Orphaned};
        self.is_withheld || matches!(self.presence, Kept | Orphaned | OnDisk)
    }

    pub(super) fn is_hosted(&self) -> bool {
        matches!(self.presence, Presence::Hosted { .. })
    }

    pub(super) fn report(&self, report: &mut Report, code: Code, message: String) {
        if !self.allowed.contains(&code) {
            report.push(code, &self.origin, message);
        }
    }

    pub(super) fn wheel_request(&self) -> Result<Request, net::Error> {
        match &self.private_url {
            Some(url) => Ok(self.request(url)?.accept("application/octet-stream")),
            None => self.request(self.url.as_str()),
        }
    }

    pub(super) fn sidecar_request(&self) -> Result<Request, net::Error> {
        self.request(&format!("{}.metadata", self.url))
    }

    /// Anonymous, like the site's users, unless the config says that they have tokens too.
    fn request(&self, url: &str) -> Result<Request, net::Error> {
        let request = Request::new(url)?;
        Ok(if self.is_private {
            request.with_token()
        } else {
            request
        })
    }
}

/// Whether to believe `host`, whose repository holds the file, in place of `first`, which lists it
/// earlier. That saves a request, and often a download.
fn knows_better(host: &Mention, first: &Mention, known: Option<&LockedWheel>) -> bool {
    let id = match (&host.presence, &first.presence) {
        (_, Presence::OnDisk | Presence::Hosted { .. }) => return false,
        (Presence::Orphaned, _) => return true,
        (Presence::Hosted { id, .. }, _) => id,
        _ => return false,
    };
    let differs = |hash: Option<Sha256>| hash.is_some() && hash != host.declared();
    // The earlier source's hash is a pin, which only the bytes themselves can refute.
    if differs(first.declared()) {
        return false;
    }
    let is_refuted = known.is_some_and(|wheel| {
        let is_same_upload = wheel.id.as_ref().is_none_or(|known| known == id);
        host.declared().is_some() && differs(wheel.computed) && is_same_upload
    });
    !is_refuted
}
