//! Text quoted from a catalog, kept with its reading.
//!
//! The lock stores the [`Quote`] alone. [`Quote::label`] reads it, both when a catalog is read and
//! when the lock is opened. So the two cannot differ, and a better grammar reaches locked wheels.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use compact_str::CompactString;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize, Serializer};

use super::cell::{BuildColumn, Versions};
use super::scan::MAX_LENGTH;
use super::{Claim, Label, format1, redact};

/// No real catalog nests or repeats more labels for one file. The limit keeps the work linear.
const MAX_PARTS: usize = 32;
/// How many excerpts each thread remembers.
const MAX_REMEMBERED: usize = 1 << 14;

/// A piece of a catalog's text, named by the kind of place that it stood in.
///
/// Its JSON is part of the lock's format: `{"heading":"CUDA 12.8"}`, `{"cell":["PyTorch","2.8"]}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Quote {
    /// A heading, a title, or the cell that heads a row.
    Heading(CompactString),
    /// A name for a build, such as a one-word heading, a JSON key or a matrix's column header.
    Tag(CompactString),
    /// The folders of the catalog's own URL.
    Path(CompactString),
    /// Prose beside a file.
    Note(CompactString),
    /// Prose between two files, which could be about either.
    NoteBetween(CompactString),
    /// The text of a link to the file.
    LinkText(CompactString),
    /// The local version of the file name that a link shows as its text.
    LocalVersion(CompactString),
    /// The header of a column that describes the build, and a cell in it.
    Cell(CompactString, CompactString),
    /// The same in a CSV file, which a spreadsheet may have changed.
    CsvCell(CompactString, CompactString),
    /// A cell in any other column.
    OtherCell(CompactString),
    /// A label as a lock of format 1 stored it, whose text is lost.
    #[serde(rename = "format-1")]
    Format1(CompactString),
    /// A table's row. Its notes count only where its cells leave something open.
    Row {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cells: Vec<Excerpt>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        notes: Vec<Excerpt>,
    },
    /// Texts of equal weight.
    Together(Vec<Excerpt>),
    /// Texts inside each other, the innermost first. An inner one wins a conflict.
    Nested(Vec<Excerpt>),
}

impl Quote {
    /// Reads it. Text that could not bear on a build gives none.
    pub(crate) fn read(mut self) -> Option<Excerpt> {
        match &mut self {
            Self::Row { cells, notes } if cells.is_empty() && notes.is_empty() => return None,
            // The grammar skips so long a text, but that the cell is filled still counts.
            Self::Cell(_, text) | Self::CsvCell(_, text) if text.len() > MAX_LENGTH => {
                *text = "…".into();
            }
            Self::Path(_) => {}
            other => {
                let length = other.text_mut().map(|text| text.len());
                if length.is_some_and(|length| length == 0 || length > MAX_LENGTH) {
                    return None;
                }
            }
        }
        Some(Excerpt::from(self)).filter(|excerpt| excerpt.0.could_bear_on_build)
    }

    /// What it claims.
    fn label(&self) -> Label {
        match self {
            Self::Heading(text) | Self::LinkText(text) => Label::of_heading(text),
            Self::Tag(text) => Label::of_tag(text),
            Self::Path(text) => Label::of_path(text),
            Self::Note(text) => Label::of_note(text),
            Self::NoteBetween(text) => Label::of_note(text).distrusted(),
            Self::LocalVersion(text) => Label::of_version(text),
            Self::Cell(header, text) | Self::CsvCell(header, text) => {
                let is_spreadsheet = matches!(self, Self::CsvCell(..));
                BuildColumn::named(header)
                    .map(|column| column.read(text, is_spreadsheet))
                    .unwrap_or_default()
            }
            Self::OtherCell(text) => label_of_other_cell(text),
            Self::Format1(text) => format1::read(text).unwrap_or_default(),
            Self::Row { cells, notes } => together(cells)
                .within(&together(notes))
                .within(&unanswered(cells)),
            Self::Together(parts) => together(parts),
            Self::Nested(parts) => parts.iter().rfold(Label::default(), |outer, inner| {
                Label::clone(inner).within(&outer)
            }),
        }
    }

    /// Whether a later grammar might find a label where today's finds none.
    fn might_name_build(&self) -> bool {
        match self {
            Self::Heading(text)
            | Self::Tag(text)
            | Self::Path(text)
            | Self::Note(text)
            | Self::NoteBetween(text)
            | Self::LinkText(text)
            | Self::LocalVersion(text)
            | Self::OtherCell(text) => !text.contains("://") && redact::mentions_build(text),
            _ => true,
        }
    }

    /// The catalog's own text, unless this is made of other quotes.
    fn text_mut(&mut self) -> Option<&mut CompactString> {
        match self {
            Self::Heading(text)
            | Self::Tag(text)
            | Self::Path(text)
            | Self::Note(text)
            | Self::NoteBetween(text)
            | Self::LinkText(text)
            | Self::LocalVersion(text)
            | Self::Cell(_, text)
            | Self::CsvCell(_, text)
            | Self::OtherCell(text) => Some(text),
            Self::Format1(_) | Self::Row { .. } | Self::Together(_) | Self::Nested(_) => None,
        }
    }

    fn with_text(&self, new_text: &str) -> Self {
        let mut quote = self.clone();
        if let Some(text) = quote.text_mut() {
            *text = new_text.into();
        }
        quote
    }
}

fn together(parts: &[Excerpt]) -> Label {
    parts
        .iter()
        .fold(Label::default(), |label, part| label.and(part))
}

/// A torch or CUDA cell that names no version, such as "none", still says that the heading above
/// does not hold for its row.
fn unanswered(cells: &[Excerpt]) -> Label {
    let mut label = Label::default();
    for cell in cells {
        let (Quote::Cell(header, _) | Quote::CsvCell(header, _)) = &cell.0.quote else {
            continue;
        };
        match BuildColumn::named(header) {
            Some(BuildColumn::Versions(Versions::Torch)) if cell.torch.is_silent() => {
                label.torch = Claim::Several;
            }
            Some(BuildColumn::Versions(Versions::Cuda)) if cell.accel.is_silent() => {
                label.accel = Claim::Several;
            }
            _ => {}
        }
    }
    label
}

/// Several words are a note. One word counts only if it names torch or an accelerator.
fn label_of_other_cell(text: &str) -> Label {
    if text.contains(' ') {
        return Label::of_note(text);
    }
    let label = Label::of_heading(text);
    if label.names_a_build() || matches!(label.torch, Claim::Bound(_)) {
        label
    } else {
        Label::default()
    }
}

/// A [`Quote`] with its [`Label`], to which it dereferences. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Quote")]
pub(crate) struct Excerpt(Arc<Reading>);

#[derive(Debug, PartialEq, Eq)]
struct Reading {
    quote: Quote,
    label: Label,
    could_bear_on_build: bool,
}

impl Excerpt {
    /// `inner`, with what it leaves open taken from `outer`.
    pub(crate) fn nested(inner: Option<Self>, outer: Option<&Self>) -> Option<Self> {
        let (Some(inner), Some(outer)) = (&inner, outer) else {
            return inner.or_else(|| outer.cloned());
        };
        let mut parts = vec![inner.clone()];
        match &outer.0.quote {
            Quote::Nested(outer_parts) => parts.extend_from_slice(outer_parts),
            _ => parts.push(outer.clone()),
        }
        parts.truncate(MAX_PARTS);
        Some(Quote::Nested(parts).into())
    }

    /// What several texts about one file say together.
    pub(crate) fn together(excerpts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        excerpts.into_iter().flatten().reduce(Self::and)
    }

    fn and(self, other: Self) -> Self {
        let parts = match &self.0.quote {
            Quote::Together(parts) => parts.as_slice(),
            _ => std::slice::from_ref(&self),
        };
        let is_surplus = parts.len() >= MAX_PARTS && Label::clone(&self).and(&other) == *self;
        if is_surplus || self == other || parts.contains(&other) {
            return self;
        }
        Quote::Together([parts, &[other]].concat()).into()
    }

    /// The same reading from less text: without the URLs, dates, counts and other words that would
    /// make the lock change for nothing, or give away a secret.
    pub(crate) fn redacted(&self) -> Self {
        let all = |parts: &[Self]| parts.iter().map(Self::redacted).collect_vec();
        let original = &self.0.quote;
        let quote = match original {
            Quote::Row { cells, notes } => Quote::Row {
                cells: all(cells),
                notes: all(notes),
            },
            Quote::Together(parts) => Quote::Together(all(parts)),
            Quote::Nested(parts) => Quote::Nested(all(parts)),
            _ => {
                let mut quote = original.clone();
                if let Some(text) = quote.text_mut() {
                    let reads_the_same =
                        |shorter: &str| original.with_text(shorter).label() == **self;
                    *text = redact::redact(text, reads_the_same).into();
                }
                quote
            }
        };
        quote.into()
    }
}

impl From<Quote> for Excerpt {
    /// A catalog repeats a few texts on thousands of rows, so each is read once and then shared.
    fn from(quote: Quote) -> Self {
        thread_local! {
            static REMEMBERED: RefCell<FxHashSet<Excerpt>> = RefCell::default();
        }
        if let Some(known) = REMEMBERED.with_borrow(|known| known.get(&quote).cloned()) {
            return known;
        }
        let label = quote.label();
        let excerpt = Self(Arc::new(Reading {
            could_bear_on_build: !label.is_empty() || quote.might_name_build(),
            quote,
            label,
        }));
        REMEMBERED.with_borrow_mut(|known| {
            if known.len() >= MAX_REMEMBERED {
                known.clear();
            }
            known.insert(excerpt.clone());
        });
        excerpt
    }
}

impl Deref for Excerpt {
    type Target = Label;

    fn deref(&self) -> &Label {
        &self.0.label
    }
}

/// The rest of an excerpt follows from its quote, so a set of excerpts is searched by quote.
impl Borrow<Quote> for Excerpt {
    fn borrow(&self) -> &Quote {
        &self.0.quote
    }
}

impl Hash for Excerpt {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.quote.hash(state);
    }
}

impl Serialize for Excerpt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.quote.serialize(serializer)
    }
}
