//! A table's cell, or a block of prose: its text and its links, whatever the format.

use super::reference;
use crate::label::Label;
use crate::model::{FileFacts, Status};

#[derive(Clone, Default)]
pub(super) struct Cell {
    /// Without the text of its links to wheels.
    pub text: String,
    pub wheels: Vec<Anchor>,
    pub other_links: Vec<String>,
}

/// A link to a wheel.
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
        self.declared.get_or_insert_default().yanked = Some("crossed out in its catalog".into());
    }

    /// What its text says. The href outranks it, so it counts only for a file without a label.
    pub(super) fn label(&self) -> Label {
        let file = reference::without_suffix(&self.href)
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let text = self.text.trim();
        match text.strip_suffix(".whl") {
            _ if file.contains(['+', '%']) => Label::default(),
            Some(name) => Label::of_version(
                name.split_once('+')
                    .and_then(|(_, rest)| rest.split('-').next())
                    .unwrap_or_default(),
            ),
            None if reference::is_url(text) => Label::default(),
            None => Label::of_heading(text),
        }
    }
}

impl Cell {
    pub(super) fn of(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }

    /// Without padding, and without the apostrophe or `="…"` that keeps a spreadsheet from reading a number.
    pub(super) fn trimmed(&self) -> &str {
        let text = self
            .text
            .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
        text.strip_prefix("=\"")
            .unwrap_or(text)
            .trim_matches(['"', '\'', '`'])
    }

    pub(super) fn is_blank(&self) -> bool {
        self.wheels.is_empty() && self.trimmed().is_empty()
    }

    pub(super) fn has_wheel(&self) -> bool {
        !self.wheels.is_empty()
            || self.text.contains(".whl") && reference::find(&self.text).next().is_some()
    }

    pub(super) fn status(&self) -> Option<Status> {
        status_of(self.trimmed())
    }
}

/// The status that `text` starts with, as in "✅ 2.8.3" or "failed: out of memory".
pub(super) fn status_of(text: &str) -> Option<Status> {
    let by_symbol = match text.chars().next()? {
        '✅' | '✔' | '✓' | '☑' | '🟢' | '🟩' | '👍' | '√' => Some(Status::Built),
        '❌' | '✗' | '✘' | '✖' | '✕' | '×' | '❎' | '🔴' | '🟥' | '💥' => {
            Some(Status::Failed)
        }
        '⏭' | '➖' | '⚪' | '⬜' | '🚫' | '⏳' | '🚧' => Some(Status::Skipped),
        _ => text
            .chars()
            .all(|dash| "-–—−".contains(dash))
            .then_some(Status::Skipped),
    };
    by_symbol.or_else(|| {
        let words = text
            .get(..text.len().min(40))?
            .trim_start_matches(':')
            .split([':', '(', ',', '!'])
            .next()?;
        let words = words
            .trim_end_matches([' ', '.'])
            .to_ascii_lowercase()
            .replace(['_', '-'], " ");
        match words.strip_prefix("build ").unwrap_or(&words) {
            "ok" | "okay" | "built" | "success" | "successful" | "succeeded" | "pass"
            | "passed" | "passing" | "yes" | "y" | "true" | "1" | "done" | "complete"
            | "completed" | "present" | "available" | "ready" | "published" | "released"
            | "uploaded" | "stable" | "tested" | "untested" | "latest" | "new" | "current"
            | "beta" | "alpha" | "preview" | "nightly" | "legacy" | "deprecated" | "active"
            | "recommended" | "supported" | "verified" | "working" | "works" | "experimental"
            | "white check mark" | "heavy check mark" => Some(Status::Built),
            "failed" | "fail" | "failure" | "failing" | "error" | "errored" | "broken"
            | "timeout" | "timed out" | "oom" | "no" | "n" | "false" | "0" | "ko" => {
                Some(Status::Failed)
            }
            // GitHub's `:x:` is a cross. A bare `x` may as well be a tick.
            "x" if text.starts_with(':') => Some(Status::Failed),
            "skipped" | "skip" | "n/a" | "na" | "none" | "missing" | "not built"
            | "unsupported" | "cancelled" | "canceled" | "pending" | "queued" | "planned"
            | "todo" | "building" => Some(Status::Skipped),
            _ => None,
        }
    })
}
