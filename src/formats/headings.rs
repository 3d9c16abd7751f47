//! The headings above the current place in a document, and what they claim together.

use super::finds::nested;
use crate::label::Label;
use crate::model::Context;

/// Outermost first: a heading ends every open one of its own rank or a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The `<summary>` of `<details>`.
    Summary,
    Heading(u8),
    /// A paragraph that is all bold.
    Bold,
    /// A paragraph that ends in a colon. It heads only what follows it directly.
    LeadIn,
    /// A list item, by its depth. It heads the items inside it.
    Item(usize),
}

pub(super) struct Headings {
    root: Context,
    /// Each with the depth of the `<details>` that it is in, and ends with.
    open: Vec<((usize, Rank), Context)>,
    pub details: usize,
}

impl Headings {
    pub(super) fn new(root: Context) -> Self {
        Self {
            root,
            open: Vec::new(),
            details: 0,
        }
    }

    pub(super) fn context(&self) -> &Context {
        self.open.last().map_or(&self.root, |(_, context)| context)
    }

    pub(super) fn close(&mut self, rank: Rank) {
        self.open.retain(|(open, _)| *open < (self.details, rank));
    }

    pub(super) fn open(&mut self, rank: Rank, text: &str) {
        self.close(rank);
        let text = text.trim().trim_end_matches(':');
        let mut context = self.context().clone();
        // A heading of one word, such as `pt28-cu128-cp310`, is the tag of all below it.
        let is_word = !text.contains(char::is_whitespace);
        let label = match rank {
            _ if is_word => Label::of_tag(text),
            Rank::LeadIn | Rank::Item(_) => Label::of_note(text),
            _ => Label::of_heading(text),
        };
        if is_word && label.names_a_build() {
            context.tag = Some(text.into());
        }
        context.heading = nested(label, context.heading.as_ref());
        self.open.push(((self.details, rank), context));
    }
}
