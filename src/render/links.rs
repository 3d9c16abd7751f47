//! The site's `files/`: copies of local wheels, redirects to renamed ones, and their METADATA.

use std::fmt;

use itertools::Itertools;

use super::{Body, File, Stage};
use crate::install::{Address, Hashed};
use crate::matrix::{Build, Matrix};
use crate::model::Link;

/// A path of the site that its host must answer with a redirect.
pub(crate) struct Redirect<'a> {
    /// Relative to the site, and not percent-encoded.
    pub path: String,
    pub to: &'a Link,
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
