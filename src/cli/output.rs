//! Everything that reaches the terminal. Results go to stdout and all else to stderr, and text
//! from a catalog, site or log never carries a control character there.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::eprintln;
use clap::builder::styling::{AnsiColor, Style};
use itertools::Itertools;
use rayon::iter::ParallelIterator;

use crate::report::{Diagnostic, Level, Report};

/// How many diagnostics of one code are shown before the rest are counted.
const SHOWN: usize = 3;

/// `text` on one line, with nothing in it that a terminal would obey.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Writes to stdout. A reader that has closed the pipe, such as `head`, is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// A result for people, line by line.
pub(super) fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    to_stdout(|stdout| {
        lines
            .into_iter()
            .try_for_each(|line| writeln!(stdout, "{}", plain(line.as_ref())))
    })
}

/// A result for programs.
pub(super) fn json(value: &impl serde::Serialize) -> io::Result<()> {
    to_stdout(|stdout| {
        serde_json::to_writer_pretty(BufWriter::new(&mut *stdout), value)?;
        writeln!(stdout)
    })
}

/// A long result for programs, with one item on each line.
pub(super) fn json_array(
    items: impl ParallelIterator<Item = impl serde::Serialize>,
) -> io::Result<()> {
    let items: Vec<_> = items
        .map(|item| serde_json::to_string(&item))
        .collect::<Result<_, _>>()?;
    to_stdout(|stdout| writeln!(stdout, "[\n{}\n]", items.iter().format(",\n")))
}

/// Rows with their columns lined up.
pub(super) fn aligned<const N: usize>(rows: &[[String; N]]) -> impl Iterator<Item = String> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(100)
    });
    rows.iter().map(move |row| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .join("  ")
            .trim_end()
            .to_owned()
    })
}

/// A line on stderr: progress, a summary or advice.
pub(super) fn say(line: impl AsRef<str>) {
    eprintln!("{}", plain(line.as_ref()));
}

pub(super) fn error(error: &dyn Display) {
    let style = style_of(Level::Error);
    eprintln!(
        "{style}error{style:#}: {}",
        error.to_string().lines().map(plain).join("\n")
    );
}

/// The diagnostics of a run, with the repeats of each code folded unless `all` is set.
pub(super) fn report(report: &Report, all: bool) {
    for (code, diagnostics) in report.by_code() {
        let shown = if all || diagnostics.len() == SHOWN + 1 {
            diagnostics.len()
        } else {
            SHOWN
        };
        let style = style_of(code.level());
        for diagnostic in diagnostics.iter().take(shown) {
            let (message, origin) = (plain(&diagnostic.message), diagnostic.origin.to_string());
            eprintln!(
                "{style}{}[{}]{style:#}: {message}\n --> {}",
                code.level(),
                code.name(),
                plain(&origin)
            );
        }
        if diagnostics.len() > shown {
            eprintln!(
                "  and {} more like these (--verbose shows all)",
                diagnostics.len() - shown
            );
        }
        eprintln!("help: {}\n", code.help());
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            // GitHub shows ten annotations of each level for a step.
            diagnostics
                .iter()
                .take(10)
                .for_each(|diagnostic| eprintln!("{}", annotation(diagnostic)));
        }
    }
}

/// The workflow command that shows a diagnostic on its catalog's line.
fn annotation(
    Diagnostic {
        code,
        origin,
        message,
    }: &Diagnostic,
) -> String {
    let data = |text: &str| plain(text).replace('%', "%25");
    let file = data(origin.file.trim_start_matches("./"))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let line = origin
        .line
        .map(|line| format!(",line={line}"))
        .unwrap_or_default();
    let command = if code.level() == Level::Note {
        "notice".to_owned()
    } else {
        code.level().to_string()
    };
    format!(
        "::{command} file={file}{line},title={}::{}%0Ahelp: {}",
        code.name(),
        data(message),
        data(code.help())
    )
}

fn style_of(level: Level) -> Style {
    let colour = match level {
        Level::Note => AnsiColor::Cyan,
        Level::Warning => AnsiColor::Yellow,
        Level::Error => AnsiColor::Red,
    };
    colour.on_default().bold()
}

/// `1 wheel`, `2 wheels`.
pub(super) fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}
