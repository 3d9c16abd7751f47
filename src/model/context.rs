//! Where something is listed, and what the text around it says.

use compact_str::CompactString;

use super::Link;
use crate::label::{Excerpt, Label, Quote};
use crate::report::Origin;

/// A source, by its position in the settings. Earlier sources win ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(pub usize);

/// Where something is listed, and what the text around it claims.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub source: SourceId,
    pub origin: Origin,
    /// The source's own name for its row, such as `pt212-cu130-cp313`.
    pub tag: Option<CompactString>,
    /// Its row, or the text beside it.
    pub row: Option<Excerpt>,
    /// The headings above it.
    pub heading: Option<Excerpt>,
    pub audit: Option<Box<Audit>>,
}

impl Context {
    pub(crate) fn new(source: SourceId, origin: Origin) -> Self {
        Self {
            source,
            origin,
            tag: None,
            row: None,
            heading: None,
            audit: None,
        }
    }

    /// The same surroundings, on another line.
    pub(crate) fn at_line(&self, line: u32) -> Self {
        Self {
            origin: self.origin.at(line),
            ..self.clone()
        }
    }

    /// What its row, or the text beside it, claims.
    pub(crate) fn row_label(&self) -> Option<&Label> {
        self.row.as_deref().filter(|label| !label.is_empty())
    }

    /// What the headings above it claim together.
    pub(crate) fn heading_label(&self) -> Option<&Label> {
        self.heading.as_deref().filter(|label| !label.is_empty())
    }

    /// Gives all of `contexts` one heading, such as the name of the folder that they are in.
    pub(crate) fn put_under_heading<'a>(contexts: impl Iterator<Item = &'a mut Self>, text: &str) {
        let heading = Quote::Heading(text.into()).read();
        for context in contexts {
            context.heading.clone_from(&heading);
        }
    }

    /// Adds what another mention of the same file says.
    pub(super) fn absorb(&mut self, later: Self) {
        self.row = Excerpt::together([self.row.take(), later.row]);
        self.heading = Excerpt::together([self.heading.take(), later.heading]);
        self.tag = self.tag.take().or(later.tag);
        self.audit = self.audit.take().or(later.audit);
    }
}

/// Links that show how a build was made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audit {
    pub log: Option<Link>,
    /// A relative path to its log, until the catalog's own URL has made a link of that.
    pub log_path: Option<Box<str>>,
    /// A file that names the commit or tag that was built.
    pub reference: Option<Link>,
}
