//! Where something is listed, and what the text around it says.

use std::sync::Arc;

use compact_str::CompactString;

use super::Link;
use crate::label::Label;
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
    pub row: Option<Arc<Label>>,
    pub heading: Option<Arc<Label>>,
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

    /// What its row, or the text beside it, claims.
    pub(crate) fn row_label(&self) -> Option<&Label> {
        self.row.as_deref()
    }

    /// What the headings above it claim together.
    pub(crate) fn heading_label(&self) -> Option<&Label> {
        self.heading.as_deref()
    }

    /// Gives all of `contexts` one heading, such as the name of the folder that they are in.
    pub(crate) fn put_under_heading<'a>(contexts: impl Iterator<Item = &'a mut Self>, text: &str) {
        let heading = Some(Arc::new(Label::of_heading(text))).filter(|label| !label.is_empty());
        for context in contexts {
            context.heading.clone_from(&heading);
        }
    }

    /// Adds what another mention of the same file says.
    pub(super) fn absorb(&mut self, later: Self) {
        let joined = |ours: Option<Arc<Label>>, theirs: Option<Arc<Label>>| match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                Some(Arc::new(Label::clone(&ours).and(&theirs)))
            }
            (ours, theirs) => ours.or(theirs),
        };
        self.row = joined(self.row.take(), later.row);
        self.heading = joined(self.heading.take(), later.heading);
        self.tag = self.tag.take().or(later.tag);
        self.audit = self.audit.take().or(later.audit);
    }
}

/// Links that show how a build was made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audit {
    pub log: Option<Link>,
    /// A file that names the commit or tag that was built.
    pub reference: Option<Link>,
}
