//! Where each wheel is fetched from: its own URL, a copy in `files/`, or a redirect from there.

use std::fmt;

use itertools::Itertools;

use super::{Body, File, Stage};
use crate::matrix::{Build, Matrix};
use crate::model::{Link, Sha256};

/// A path of the site that its host must answer with a redirect.
pub(crate) struct Redirect<'a> {
    /// Relative to the site, and not percent-encoded.
    pub path: String,
    pub to: &'a Link,
}

/// A wheel's address, without its hash.
#[derive(Clone, Copy)]
pub(super) enum Address<'a> {
    Remote(&'a Link),
    /// `files/<hash>/<name>`, after the way to the site's root.
    OnSite(&'a str, Sha256, &'a str),
}

impl<'a> Address<'a> {
    /// What an index links to.
    pub(super) fn indexed(build: &'a Build<'_>, root: &'a str) -> Option<Self> {
        let listing = build.listing;
        let folder = match &listing.link {
            Some(link) if build.true_name.is_none() => return Some(Self::Remote(link)),
            // Named after the URL, so that it does not move when the file's own hash arrives.
            Some(link) => Sha256::of(link.as_str().as_bytes()),
            None => listing
                .file
                .sha256
                .filter(|_| listing.local.is_some() && build.withheld.is_none())?,
        };
        Some(Self::OnSite(root, folder, build.served_name()))
    }

    /// What to give an installer directly. A wheel's own URL does not depend on our host's rules.
    pub(super) fn direct(build: &'a Build<'_>, root: &'a str) -> Option<Self> {
        let own = build
            .listing
            .link
            .as_ref()
            .filter(|_| build.installs_by_url());
        own.map(Self::Remote).or_else(|| Self::indexed(build, root))
    }

    pub(super) fn with_hash(self, build: &Build<'_>) -> Hashed<'a> {
        Hashed(self, build.listing.file.sha256)
    }

    fn site_path(self) -> Option<String> {
        match self {
            Self::Remote(_) => None,
            Self::OnSite(_, folder, name) => Some(format!("files/{folder}/{name}")),
        }
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote(link) => f.write_str(link.as_str()),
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
pub(super) struct Hashed<'a>(pub Address<'a>, pub Option<Sha256>);

impl fmt::Display for Hashed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.1.map_or(Ok(()), |hash| write!(f, "#sha256={hash}"))
    }
}

/// A hashed address as an HTML attribute. Only a query can hold something to escape.
pub(super) struct Href<'a>(pub Hashed<'a>);

impl askama::filters::HtmlSafe for Href<'_> {}

impl fmt::Display for Href<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.0 {
            Address::Remote(link) if link.has_query() => {
                f.write_str(&self.0.to_string().replace('&', "&amp;"))
            }
            _ => self.0.fmt(f),
        }
    }
}

/// The published builds whose address is on the site, each path once.
fn on_site<'m>(matrix: &'m Matrix<'_>) -> impl Iterator<Item = (String, &'m Build<'m>)> {
    let published = matrix
        .builds
        .iter()
        .filter(|build| build.withheld.is_none());
    published
        .filter_map(|build| Some((Address::indexed(build, "")?.site_path()?, build)))
        .unique_by(|(path, _)| path.clone())
}

/// Copies of local wheels, and a sidecar for each address on the site.
pub(super) fn files<'a>(matrix: &'a Matrix<'_>) -> Vec<File<'a>> {
    let mut files = Vec::new();
    for (path, build) in on_site(matrix) {
        let listing = build.listing;
        if let Some(metadata) = &listing.file.metadata {
            files.push(File::fixed(
                format!("{path}.metadata"),
                Stage::Wheels,
                &metadata.bytes,
            ));
        }
        if let (None, Some(local), Some(size)) = (&listing.link, &listing.local, listing.file.size)
            && let Some(sha256) = listing.file.sha256
        {
            files.push(File {
                path,
                stage: Stage::Wheels,
                body: Body::Copy(super::LocalWheel {
                    path: local,
                    size,
                    sha256,
                }),
            });
        }
    }
    files
}

pub(super) fn redirects<'a>(matrix: &'a Matrix<'_>) -> Vec<Redirect<'a>> {
    on_site(matrix)
        .filter_map(|(path, build)| {
            Some(Redirect {
                path,
                to: build.listing.link.as_ref()?,
            })
        })
        .collect()
}
