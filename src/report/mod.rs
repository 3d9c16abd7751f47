//! Diagnostics: what was wrong with the data, where, and what to do next.
//!
//! Bad data becomes a diagnostic and the run goes on. Only what stops a run is an `Err`.

mod code;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use code::{Code, Level};

/// A file or URL, and a line in it where that means something.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub file: Arc<str>,
    pub line: Option<u32>,
}

impl Origin {
    pub(crate) fn file(file: impl Into<Arc<str>>) -> Self {
        Self {
            file: file.into(),
            line: None,
        }
    }

    pub(crate) fn at(&self, line: u32) -> Self {
        Self {
            file: self.file.clone(),
            line: Some(line),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub code: Code,
    pub origin: Origin,
    pub message: String,
}

/// The diagnostics of one run, in the order in which they arose.
#[derive(Debug, Default)]
pub(crate) struct Report(Vec<Diagnostic>);

impl Report {
    pub(crate) fn push(&mut self, code: Code, origin: &Origin, message: impl Into<String>) {
        self.push_whole(code, origin, shorten(message.into()));
    }

    /// For a message that holds a line to copy, which must not be shortened.
    pub(crate) fn push_whole(&mut self, code: Code, origin: &Origin, message: String) {
        self.0.push(Diagnostic {
            code,
            origin: origin.clone(),
            message,
        });
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    pub(crate) fn has(&self, level: Level) -> bool {
        self.iter()
            .any(|diagnostic| diagnostic.code.level() >= level)
    }

    /// Grouped, so that repeats of one code can be folded.
    pub(crate) fn by_code(&self) -> BTreeMap<Code, Vec<&Diagnostic>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for diagnostic in self.iter() {
            groups.entry(diagnostic.code).or_default().push(diagnostic);
        }
        groups
    }
}

/// Messages quote their input, and one cell of a catalog can be megabytes long.
fn shorten(message: String) -> String {
    const KEPT: usize = 400;
    if message.len() <= 2 * KEPT {
        return message;
    }
    let start = &message[..message.floor_char_boundary(KEPT)];
    format!(
        "{start} … {}",
        &message[message.ceil_char_boundary(message.len() - KEPT)..]
    )
}
