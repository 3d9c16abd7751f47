//! Everything that reaches the terminal. Results go to stdout, and all else to stderr.
//!
//! Text from a catalog, site or log is never obeyed there: not by a terminal, and not by the runner
//! of GitHub Actions. Messages quote bad input, so they also hide the secrets in its addresses.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::eprintln;
use clap::builder::styling::{AnsiColor, Style};
use clap::error::ErrorKind;
use itertools::Itertools;
use rayon::iter::ParallelIterator;

use crate::model::Link;
use crate::report::{Diagnostic, Level, Report};

/// How many diagnostics of one code are shown before the rest are counted.
const SHOWN: usize = 3;

/// GitHub shows ten annotations of each level for a step.
const ANNOTATED: usize = 10;

/// One long cell must not push the next column off the screen in every row.
const MAX_COLUMN_WIDTH: usize = 100;

/// GitHub's runner takes this for a workflow command anywhere in a line.
const COMMAND_ANYWHERE: &str = "##[";
/// It takes this for one at the start of a line, also after spaces.
const COMMAND_AT_START: &str = "::";

/// `text` on one line, with nothing in it that a terminal or GitHub's runner would obey.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    if text.contains(moves_the_cursor) {
        let mut escaped = String::new();
        for c in text.chars() {
            if moves_the_cursor(c) {
                escaped.extend(c.escape_default());
            } else {
                escaped.push(c);
            }
        }
        text = escaped.into();
    }
    if text.contains(COMMAND_ANYWHERE) {
        text = text.replace(COMMAND_ANYWHERE, r"##\[").into();
    }
    if text.trim_start().starts_with(COMMAND_AT_START) {
        text = text.replacen(COMMAND_AT_START, r"\::", 1).into();
    }
    text
}

/// Control characters, and the marks that change the direction of writing.
fn moves_the_cursor(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of a message on stderr.
fn message(text: &str) -> String {
    plain(&Link::hide_secrets(text)).into_owned()
}

/// The same JSON value, spelled so that it holds no workflow command.
fn plain_json(json: String) -> String {
    if json.contains(COMMAND_ANYWHERE) {
        json.replace(COMMAND_ANYWHERE, r"##\u005b")
    } else {
        json
    }
}

/// Writes to stdout. A reader that has closed the pipe, such as `head`, is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(io::Error::new(
            error.kind(),
            format!("cannot write to standard output: {error}"),
        )),
        _ => Ok(()),
    }
}

/// A result for people, line by line.
pub(super) fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    to_stdout(|stdout| {
        for line in lines {
            writeln!(stdout, "{}", plain(line.as_ref()))?;
        }
        Ok(())
    })
}

/// A result for programs.
pub(super) fn json(value: &impl serde::Serialize) -> io::Result<()> {
    let json = plain_json(serde_json::to_string_pretty(value)?);
    to_stdout(|stdout| writeln!(stdout, "{json}"))
}

/// A long result for programs, with one item on each line.
pub(super) fn json_array(
    items: impl ParallelIterator<Item = impl serde::Serialize>,
) -> io::Result<()> {
    let items: Vec<_> = items
        .map(|item| serde_json::to_string(&item).map(plain_json))
        .collect::<Result<_, _>>()?;
    to_stdout(|stdout| writeln!(stdout, "[\n{}\n]", items.iter().format(",\n")))
}

/// Rows with their columns lined up.
pub(super) fn aligned<const N: usize>(rows: &[[String; N]]) -> impl Iterator<Item = String> {
    let mut widths = [0; N];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, MAX_COLUMN_WIDTH);
        }
    }
    rows.iter().map(move |row| {
        let mut cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"));
        cells.join("  ").trim_end().to_owned()
    })
}

/// A line on stderr: progress, a summary or advice.
pub(super) fn say(line: impl AsRef<str>) {
    eprintln!("{}", message(line.as_ref()));
}

pub(super) fn error(error: &dyn Display) {
    let style = style_of(Level::Error);
    let text = error.to_string().lines().map(message).join("\n");
    eprintln!("{style}error{style:#}: {text}");
}

/// Prints the help or the mistake that clap found, and exits.
pub(super) fn exit_with_usage(usage: &clap::Error) -> ! {
    if let ErrorKind::DisplayHelp
    | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    | ErrorKind::DisplayVersion = usage.kind()
    {
        usage.exit();
    }
    // clap would print the bad argument as it is, and that may be an address with a password.
    error(&usage.to_string().trim_start_matches("error: "));
    std::process::exit(usage.exit_code())
}

/// The diagnostics of a run, with the repeats of each code folded unless `all` is set.
pub(super) fn report(report: &Report, all: bool) {
    let is_on_github = std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    for (code, diagnostics) in report.by_code() {
        // A single further diagnostic is shown, since counting it would save next to nothing.
        let shown = if all || diagnostics.len() <= SHOWN + 1 {
            diagnostics.len()
        } else {
            SHOWN
        };
        let style = style_of(code.level());
        for diagnostic in &diagnostics[..shown] {
            eprintln!(
                "{style}{}[{}]{style:#}: {}\n --> {}",
                code.level(),
                code.name(),
                message(&diagnostic.message),
                message(&diagnostic.origin.to_string())
            );
        }
        let folded = diagnostics.len() - shown;
        if folded > 0 {
            eprintln!("  and {folded} more like these (--verbose shows all)");
        }
        eprintln!("help: {}\n", code.help());
        if is_on_github {
            for diagnostic in diagnostics.iter().take(ANNOTATED) {
                eprintln!("{}", annotation(diagnostic));
            }
        }
    }
}

/// The workflow command that shows a diagnostic on its catalog's line.
fn annotation(diagnostic: &Diagnostic) -> String {
    let Diagnostic { code, origin, .. } = diagnostic;
    let command = match code.level() {
        Level::Note => "notice",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    let file = command_property(origin.file.trim_start_matches("./"));
    let line = match origin.line {
        Some(line) => format!(",line={line}"),
        None => String::new(),
    };
    format!(
        "::{command} file={file}{line},title={}::{}%0Ahelp: {}",
        code.name(),
        command_data(&diagnostic.message),
        command_data(code.help())
    )
}

/// The runner decodes `%0A` and the like in a workflow command.
fn command_data(text: &str) -> String {
    message(text).replace('%', "%25")
}

fn command_property(text: &str) -> String {
    command_data(text).replace(':', "%3A").replace(',', "%2C")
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(1024))]

        #[test]
        fn no_text_becomes_a_workflow_command(text in "(#|##\\[|\\[|::|:| |\u{a0}|\n|\r|\\\\|error\\]){0,8}") {
            let line = plain(&text);
            prop_assert!(!line.contains("##[") && !line.contains(['\n', '\r']));
            prop_assert!(!line.trim_start().starts_with("::"));

            let json = plain_json(serde_json::to_string(&text).unwrap());
            prop_assert!(!json.contains("##["));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
