//! What the readers find in one document, before it is joined into listings.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::headings::Headings;
use super::{Document, Fault, MAX_ROWS, reference};
use crate::label::{Excerpt, Quote};
use crate::model::{Context, FileFacts, Link, Status};
use crate::report::{Code, Report};

/// A wheel's name, path or URL as the document spells it.
pub(super) struct Mention {
    pub reference: Box<str>,
    pub context: Context,
    pub kind: MentionKind,
    pub declared: Option<Box<FileFacts>>,
    /// The catalog's own word for the library, such as `flash_attn_283`.
    pub library: Option<CompactString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MentionKind {
    /// In a table, in a list, or as a link.
    Listed,
    /// In prose, a comment or a code block, where a bare name may be only an example.
    InPassing,
}

impl Mention {
    pub(super) fn new(reference: &str, context: Context, kind: MentionKind) -> Self {
        Self {
            reference: reference.into(),
            context,
            kind,
            declared: None,
            library: None,
        }
    }
}

/// A cell or row that gives a build's status, and no wheel to publish.
pub(super) struct StatusCell {
    pub context: Context,
    pub status: Status,
    pub library: Option<WrittenLibrary>,
    /// The name, path or URL that the file of a failed or skipped build would have had.
    pub file: Option<Box<str>>,
}

/// A library as a catalog writes it.
#[derive(Clone)]
pub(super) struct WrittenLibrary {
    /// It may hold the version too, as the header `flash_attn 2.8.3` does.
    pub name: CompactString,
    pub version: Option<CompactString>,
}

impl WrittenLibrary {
    pub(super) fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            version: None,
        }
    }

    /// The library and the public version in a wheel's name, which need not be a valid one.
    pub(super) fn of_file(reference: &str) -> Option<Self> {
        let mut parts = reference::file_name(reference).split('-');
        let name = parts.next()?.into();
        let version = parts.next()?.split(['+', '%']).next().map(Into::into);
        Some(Self { name, version })
    }
}

/// The text of an HTML comment, or of several that follow each other.
pub(super) struct Comment {
    pub text: String,
    pub line: u32,
    last_line: u32,
    /// The headings that were open where it starts.
    pub headings: Headings,
}

impl Comment {
    pub(super) fn new(line: u32, headings: Headings) -> Self {
        Self {
            text: String::new(),
            line,
            last_line: line,
            headings,
        }
    }

    /// Appends `text` on its own `line`, so that every line keeps its number.
    pub(super) fn push(&mut self, text: &str, line: u32) {
        self.text.extend((self.last_line..line).map(|_| '\n'));
        self.text.push_str(text);
        let line_breaks = u32::try_from(text.matches('\n').count()).unwrap_or(u32::MAX);
        self.last_line = line.saturating_add(line_breaks);
    }
}

pub(super) struct Collector<'a> {
    pub document: &'a Document<'a>,
    pub report: &'a mut Report,
    /// What relative links are resolved against.
    pub base: Option<Link>,
    pub mentions: Vec<Mention>,
    pub status_cells: Vec<StatusCell>,
    /// The comments that are still to be read.
    pub comments: Vec<Comment>,
    /// The shell variables that its install examples have set so far.
    pub variables: FxHashMap<String, String>,
    /// The document's own name and folders, as in `torch-2.8.0+cu128.html`.
    title: Option<Excerpt>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(document: &'a Document<'a>, report: &'a mut Report) -> Self {
        let name = Quote::Heading(document.name.into()).read();
        let folders = document
            .base
            .and_then(|base| Quote::Path(base.folders().into()).read());
        Self {
            document,
            report,
            base: document.base.cloned(),
            mentions: Vec::new(),
            status_cells: Vec::new(),
            comments: Vec::new(),
            variables: FxHashMap::default(),
            title: Excerpt::nested(name, folders.as_ref()),
        }
    }

    /// The context of a line that is under no heading.
    pub(super) fn root_context(&self, line: u32) -> Context {
        Context {
            heading: self.title.clone(),
            ..Context::new(self.document.source, self.document.origin.at(line))
        }
    }

    /// Past the limit nothing more is kept, so one huge line cannot fill the memory.
    pub(super) fn add_mention(&mut self, mention: Mention) {
        if self.check_limit().is_ok() {
            self.mentions.push(mention);
        }
    }

    pub(super) fn add_status_cell(&mut self, cell: StatusCell) {
        if self.check_limit().is_ok() {
            self.status_cells.push(cell);
        }
    }

    pub(super) fn check_limit(&self) -> Result<(), Fault> {
        if self.mentions.len() + self.status_cells.len() > MAX_ROWS {
            return Err(Fault::TooManyRows);
        }
        Ok(())
    }

    pub(super) fn report_sdist(&mut self, reference: &str, context: &Context) {
        let name = reference::file_name(reference);
        let message = format!("{name} is not a wheel, and is left out");
        self.report
            .push(Code::SdistLeftOut, &context.origin, message);
    }
}
