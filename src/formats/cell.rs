//! A table's cell, or a block of prose: its text and its links, whatever the format.

use super::reference;
use super::status::status_of;
use crate::label::{Excerpt, Quote, is_quote};
use crate::model::{FileFacts, Status};

pub(super) const CROSSED_OUT: &str = "crossed out in its catalog";

#[derive(Clone, Default)]
pub(super) struct Cell {
    /// Without the text of its links to wheels.
    pub text: String,
    pub wheels: Vec<Anchor>,
    pub other_links: Vec<String>,
    /// JSON tells the string `"no"` from the boolean `false`, which a table cannot.
    pub is_json_string: bool,
}

/// A link, as HTML's `<a>` or Markdown's `[text](href)` gives it.
#[derive(Clone, Default)]
pub(super) struct Anchor {
    pub href: String,
    pub text: String,
    pub line: u32,
    /// From the attributes of a simple index.
    pub declared: Option<Box<FileFacts>>,
}

impl Anchor {
    /// Keeps installers from a wheel that its catalog has crossed out.
    pub(super) fn cross_out(&mut self) {
        self.declared.get_or_insert_default().yanked = Some(CROSSED_OUT.into());
    }

    /// Its text. The href outranks it, so it counts only for a file without a local version.
    pub(super) fn excerpt(&self) -> Option<Excerpt> {
        if reference::file_name(&self.href).contains(['+', '%']) {
            return None;
        }
        let text = self.text.trim();
        if let Some(name) = reference::strip_extension(text) {
            let (_, after_plus) = name.split_once('+')?;
            return Quote::LocalVersion(after_plus.split('-').next()?.into()).read();
        }
        if reference::is_url(text) {
            return None;
        }
        Quote::LinkText(text.into()).read()
    }
}

impl Cell {
    pub(super) fn of(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Without padding and quotes, and without the `="…"` that keeps a spreadsheet from reading a
    /// number.
    pub(super) fn trimmed(&self) -> &str {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
        let text = self.text.trim_matches(is_padding);
        let text = text.strip_prefix("=\"").unwrap_or(text);
        text.trim_matches(is_quote).trim_matches(is_padding)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.wheels.is_empty() && self.trimmed().is_empty()
    }

    pub(super) fn has_wheel(&self) -> bool {
        self.references().next().is_some()
    }

    /// The wheels that it links to or names.
    pub(super) fn references(&self) -> impl Iterator<Item = &str> {
        let linked = self.wheels.iter().map(|anchor| anchor.href.as_str());
        linked.chain(reference::find(&self.text).map(|range| &self.text[range]))
    }

    /// Where its first link to something other than a wheel leads.
    pub(super) fn other_link(&self) -> Option<&str> {
        self.other_links.first().map(String::as_str)
    }

    pub(super) fn status(&self) -> Option<Status> {
        status_of(self.trimmed())
    }
}
