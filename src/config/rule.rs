//! Rules: the maintainer's last word on some wheels.

use globset::GlobMatcher;

use crate::model::Listing;
use crate::report::{Code, Origin};
use crate::target::Label;

#[derive(Debug)]
pub(crate) struct Rule {
    pub origin: Origin,
    pub pattern: GlobMatcher,
    /// The name of the one source that it is for.
    pub source: Option<String>,
    pub claims: Label,
    /// With its reason, which may be empty.
    pub yank: Option<String>,
    pub exclude: bool,
    /// Whether these wheels are broken without compiled code.
    pub compiled: Option<bool>,
    /// Diagnostics that the maintainer has seen and accepts.
    pub allow: Vec<Code>,
}

impl Rule {
    /// A pattern with a slash in it also sees the folders, which may be all that sets two files apart.
    pub(crate) fn matches(&self, listing: &Listing, source: &str) -> bool {
        if self.source.as_ref().is_some_and(|only| only != source) {
            return false;
        }
        if !self.pattern.glob().glob().contains('/') {
            return self.pattern.is_match(listing.name.as_str());
        }
        let path = format!("/{}/{}", listing.folders(), listing.name);
        self.pattern.is_match(&path) || self.pattern.is_match(&path[1..])
    }
}
