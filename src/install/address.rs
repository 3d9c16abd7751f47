//! Where a wheel is fetched from: its own URL, or a path under the site's `files/`.

use std::fmt;

use crate::config::Settings;
use crate::matrix::Build;
use crate::model::{Link, Sha256};

/// A wheel's address, without its hash.
#[derive(Clone, Copy)]
pub(crate) enum Address<'a> {
    Remote(&'a Link),
    /// An absolute URL that a client worked out from a site's manifest.
    Resolved(&'a str),
    /// `files/<hash>/<name>`, after the way to the site's root.
    OnSite(&'a str, Sha256, &'a str),
}

impl<'a> Address<'a> {
    /// What an index links to.
    pub(crate) fn indexed(build: &'a Build<'_>, root: &'a str) -> Option<Self> {
        let listing = build.listing;
        let folder = match &listing.link {
            Some(link) if build.true_name.is_none() => return Some(Self::Remote(link)),
            // Named after the URL, so that it does not move when the file's own hash arrives.
            Some(link) => Sha256::of(link.as_str().as_bytes()),
            None if listing.local.is_some() && build.is_published() => listing.file.sha256?,
            None => return None,
        };
        Some(Self::OnSite(root, folder, build.served_name()))
    }

    /// What to give an installer directly. A wheel's own URL does not depend on our host's rules.
    pub(crate) fn direct(build: &'a Build<'_>, root: &'a str) -> Option<Self> {
        match &build.listing.link {
            Some(link) if build.installs_by_url() => Some(Self::Remote(link)),
            _ => Self::indexed(build, root),
        }
    }

    /// What a constraints file can name. Installers refuse a relative URL there, so a file on a site
    /// whose address is unknown has none.
    pub(crate) fn constraint(build: &'a Build<'_>, settings: &'a Settings) -> Option<Self> {
        match &settings.site_url {
            Some(site) => Self::direct(build, site.as_str()),
            None => Self::direct(build, "").filter(|address| matches!(address, Self::Remote(_))),
        }
    }

    pub(crate) fn with_hash(self, build: &Build<'_>) -> Hashed<'a> {
        Hashed(self, build.listing.file.sha256)
    }

    pub(crate) fn site_path(self) -> Option<String> {
        match self {
            Self::Remote(_) | Self::Resolved(_) => None,
            Self::OnSite(_, folder, name) => Some(format!("files/{folder}/{name}")),
        }
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote(link) => f.write_str(link.as_str()),
            Self::Resolved(url) => f.write_str(url),
            Self::OnSite(root, folder, name) => {
                write!(f, "{root}files/{folder}/{}", Link::segment(name))
            }
        }
    }
}

impl serde::Serialize for Address<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An address with the fragment that makes installers check the hash.
#[derive(Clone, Copy)]
pub(crate) struct Hashed<'a>(pub Address<'a>, pub Option<Sha256>);

impl fmt::Display for Hashed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.1.map_or(Ok(()), |hash| write!(f, "#sha256={hash}"))
    }
}
