//! What the readers find in one document, before it is joined into listings.

use std::sync::Arc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::{Document, Fault, MAX_ROWS, reference};
use crate::label::Label;
use crate::model::{Context, FileFacts, Link, Status};
use crate::report::{Code, Report};

/// How firmly a document stands behind a mention.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// In a table, in a list, or as a link.
    Listed,
    /// In prose, a comment or a code block: a bare name there may be only an example.
    Passing,
}

/// A wheel's name, path or URL as the document spells it.
pub(super) struct Mention {
    pub reference: Box<str>,
    pub context: Context,
    pub standing: Standing,
    pub declared: Option<Box<FileFacts>>,
    /// The catalog's own word for the library, such as `flash_attn_283`.
    pub library: Option<CompactString>,
}

impl Mention {
    pub(super) fn new(reference: &str, context: Context, standing: Standing) -> Self {
        Self {
            reference: reference.into(),
            context,
            standing,
            declared: None,
            library: None,
        }
    }
}

/// A cell that has a status and no file.
pub(super) struct Mark {
    pub context: Context,
    pub status: Status,
    /// As written, perhaps with a version: `flash_attn 2.8.3`.
    pub library: Option<String>,
}

pub(super) struct Finds<'a> {
    pub document: &'a Document<'a>,
    pub report: &'a mut Report,
    /// What relative links are resolved against.
    pub base: Option<Link>,
    pub mentions: Vec<Mention>,
    pub marks: Vec<Mark>,
    /// The shell variables that its install examples have set so far.
    pub variables: FxHashMap<String, String>,
    /// The label in its own name, as in `torch-2.8.0+cu128.html`.
    title: Option<Arc<Label>>,
}

impl<'a> Finds<'a> {
    pub(super) fn new(document: &'a Document<'a>, report: &'a mut Report) -> Self {
        let folders = document
            .base
            .map(|base| Label::of_path(&base.folders()))
            .unwrap_or_default();
        let title = shared(Label::of_heading(document.name).within(&folders));
        let base = document.base.cloned();
        Self {
            document,
            report,
            base,
            mentions: Vec::new(),
            marks: Vec::new(),
            variables: FxHashMap::default(),
            title,
        }
    }

    /// The context of a line that is under no heading.
    pub(super) fn context(&self, line: u32) -> Context {
        Context {
            heading: self.title.clone(),
            ..Context::new(self.document.source, self.document.origin.at(line))
        }
    }

    /// Past the limit nothing more is kept, so one huge line cannot fill the memory.
    pub(super) fn mention(&mut self, mention: Mention) {
        if self.within_limit().is_ok() {
            self.mentions.push(mention);
        }
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        if self.within_limit().is_ok() {
            self.marks.push(mark);
        }
    }

    pub(super) fn within_limit(&self) -> Result<(), Fault> {
        if self.mentions.len() + self.marks.len() > MAX_ROWS {
            Err(Fault::TooManyRows)
        } else {
            Ok(())
        }
    }

    /// Reports `text` if it names an sdist, and says whether it did.
    pub(super) fn leave_out_sdist(&mut self, text: &str, context: &Context) -> bool {
        let is_sdist = reference::is_sdist(text);
        if is_sdist {
            let name = reference::without_suffix(text)
                .rsplit('/')
                .next()
                .unwrap_or_default();
            self.report.push(
                Code::SdistLeftOut,
                &context.origin,
                format!("{name} is not a wheel, and is left out"),
            );
        }
        is_sdist
    }
}

/// A label that many listings can share; none if it says nothing.
pub(super) fn shared(label: Label) -> Option<Arc<Label>> {
    (!label.is_empty()).then(|| Arc::new(label))
}

/// `inner`, with what it leaves open taken from `outer`.
pub(super) fn nested(inner: Label, outer: Option<&Arc<Label>>) -> Option<Arc<Label>> {
    match outer {
        Some(outer) if inner.is_empty() => Some(outer.clone()),
        Some(outer) => shared(inner.within(outer)),
        None => shared(inner),
    }
}

/// `context`, for another line.
pub(super) fn at_line(context: &Context, line: u32) -> Context {
    Context {
        origin: context.origin.at(line),
        ..context.clone()
    }
}
