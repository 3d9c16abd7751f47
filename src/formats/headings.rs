//! The headings above the current place in a document, and what they claim together.

use crate::label::{Excerpt, Quote};
use crate::model::Context;

/// The kinds of heading, outermost first. Each ends the open ones of its own level or a deeper one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// The `<summary>` of `<details>`.
    Summary,
    /// `<h1>` to `<h6>`, by its number.
    Heading(u8),
    /// A paragraph that is all bold.
    Bold,
    /// A paragraph that ends in a colon. It heads only what follows it directly.
    LeadIn,
    /// A list item, by its depth. It heads the items inside it.
    Item(usize),
}

/// Fields compare in order, so everything inside `<details>` is deeper than everything outside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Depth {
    open_details: usize,
    level: Level,
}

#[derive(Clone)]
pub(super) struct Headings {
    root: Context,
    /// Outermost first, each with the context that it gives.
    open: Vec<(Depth, Context)>,
    /// How many `<details>` elements are open.
    pub open_details: usize,
}

impl Headings {
    pub(super) fn new(root: Context) -> Self {
        Self {
            root,
            open: Vec::new(),
            open_details: 0,
        }
    }

    pub(super) fn context(&self) -> &Context {
        self.open.last().map_or(&self.root, |(_, context)| context)
    }

    fn depth(&self, level: Level) -> Depth {
        Depth {
            open_details: self.open_details,
            level,
        }
    }

    pub(super) fn close(&mut self, level: Level) {
        let closed = self.depth(level);
        self.open.retain(|(depth, _)| *depth < closed);
    }

    pub(super) fn open(&mut self, level: Level, text: &str) {
        self.close(level);
        let text = text.trim().trim_end_matches(':');
        let outer = self.context();
        let context = if text.contains(char::is_whitespace) {
            let quote = match level {
                Level::LeadIn | Level::Item(_) => Quote::Note(text.into()),
                _ => Quote::Heading(text.into()),
            };
            Context {
                heading: Excerpt::nested(quote.read(), outer.heading.as_ref()),
                ..outer.clone()
            }
        } else {
            under_word(text, outer)
        };
        self.open.push((self.depth(level), context));
    }
}

/// The context under a heading or a key of one word. One that names a build, such as
/// `pt28-cu128-cp310`, is the tag of all below it.
pub(super) fn under_word(word: &str, outer: &Context) -> Context {
    let word = word.trim_matches(crate::label::is_quote);
    let excerpt = Quote::Tag(word.into()).read();
    let mut context = outer.clone();
    if excerpt.as_ref().is_some_and(|it| it.names_a_build()) {
        context.tag = Some(word.into());
    }
    context.heading = Excerpt::nested(excerpt, outer.heading.as_ref());
    context
}

/// The level and the text of a line that is a Markdown heading, such as `## CUDA 12.8`.
pub(super) fn markdown_heading(line: &str) -> Option<(u8, &str)> {
    let line = line.trim_start();
    let text = line.trim_start_matches('#');
    let level = u8::try_from(line.len() - text.len()).ok()?;
    ((1..=6).contains(&level) && text.starts_with(' ')).then_some((level, text))
}
