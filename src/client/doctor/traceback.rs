//! The frames of Python's tracebacks in a log.

use super::log::{Hit, Log, pattern};

/// How far apart two frames of one traceback can be. A notebook shows several lines for each.
const FRAME_GAP: usize = 1500;
/// How many frames are searched for the package at fault.
const MAX_FRAMES: usize = 12;
/// How far a traceback's first line can be from its error.
const TRACEBACK_LENGTH: usize = 16 << 10;

pub(super) struct Frame<'a> {
    log: &'a Log,
    hit: Hit<'a>,
    /// Where the traceback's error stands.
    error_at: usize,
}

impl<'a> Frame<'a> {
    /// The Python file that was running.
    pub(super) fn path(&self) -> &'a str {
        self.hit.group("path")
    }

    /// Whether it is in code that only passes on a call or a load, and so is never at fault.
    pub(super) fn is_go_between(&self) -> bool {
        let go_between = pattern!(
            r"/(?:importlib|ctypes)/|/torch/(?:_ops|_classes|_compile|_library/|library|_dynamo/|autograd/",
            r"|nn/modules/module|utils/(?:_contextlib|_device|cpp_extension)|amp/)",
        );
        go_between.is_match(self.path().as_bytes())
    }

    /// The top-level module that its statement imports.
    pub(super) fn imported_module(&self) -> Option<&'a str> {
        let import_or_next_frame = pattern!(
            r#"(?:(?:<module> ?|in \w+ |(?:-> |(?u:❱) )\d+ )(?:from|import) |import_module\(["'])"#,
            r#"(?<module>[A-Za-z]\w*)|File ""#
        );
        let span = self.hit.start()..self.error_at.min(self.hit.end() + FRAME_GAP);
        let imports = self.log.within(span, import_or_next_frame);
        let last_import = imports.take_while(|hit| hit.has("module")).last()?;
        Some(last_import.group("module"))
    }
}

/// The frames of the traceback whose error stands at `error_at`, innermost first.
pub(super) fn frames(log: &Log, error_at: usize) -> impl Iterator<Item = Frame<'_>> {
    let innermost = frame_before(log, error_at);
    std::iter::successors(innermost, |inner| frame_before(log, inner.start()))
        .take(MAX_FRAMES)
        .map(move |hit| Frame { log, hit, error_at })
}

/// None once the traceback's first line is reached.
fn frame_before(log: &Log, at: usize) -> Option<Hit<'_>> {
    let start_or_frame = pattern!(
        r"Traceback \(most recent",
        // As Python, notebooks, pytest and Rich write a frame.
        r#"|(?<path>[\w./+-]+\.py)(?:", line \d+|:\d+(?:,? in |: in | \d| -+> )| in \S)"#,
    );
    log.before(at, FRAME_GAP, start_or_frame)
        .filter(|hit| hit.has("path"))
}

/// Where the error stands that directly caused the one at `error_at`, or else `error_at` itself.
pub(super) fn original_error(log: &Log, error_at: usize) -> usize {
    let first_line = pattern!(
        r"(?<has_cause>direct cause of the following exception: ?)?Traceback \(most recent"
    );
    match log.before(error_at, TRACEBACK_LENGTH, first_line) {
        Some(first_line) if first_line.has("has_cause") => first_line.start(),
        _ => error_at,
    }
}
