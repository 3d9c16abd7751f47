//! What `wheelgrid list` makes of a catalog.

use serde_json::Value;

use super::{Run, Sandbox};

/// Text that starts with a line break loses that break and its indent, so that a test can lay a
/// catalog out as it looks in a file.
pub(crate) fn unindent(text: &str) -> String {
    let Some(lines) = text.strip_prefix('\n') else {
        return text.to_owned();
    };
    let indent = &lines[..lines.len() - lines.trim_start_matches(' ').len()];
    lines
        .split_inclusive('\n')
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect()
}

impl Sandbox {
    /// Writes `text` without its indent.
    pub(crate) fn write_text(&self, relative: &str, text: impl AsRef<str>) -> &Self {
        self.write(relative, unindent(text.as_ref()))
    }
}

pub(crate) struct Listed {
    pub rows: Vec<Value>,
    pub run: Run,
}

impl Listed {
    #[track_caller]
    pub(crate) fn of(name: &str, text: &str) -> Self {
        Self::in_sandbox(Sandbox::new().write_text(name, text), &[name])
    }

    #[track_caller]
    pub(crate) fn in_sandbox(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let run = sandbox
            .run(&[&["list", "--json", "--verbose"], arguments].concat())
            .exits(0);
        Self {
            rows: run.json().as_array().unwrap().clone(),
            run,
        }
    }

    /// One key of every row, as text. A list is joined by spaces, and null is `-`.
    pub(crate) fn column(&self, key: &str) -> Vec<String> {
        fn text(value: &Value) -> String {
            match value {
                Value::Null => "-".to_owned(),
                Value::String(text) => text.clone(),
                Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
                other => other.to_string(),
            }
        }
        self.rows.iter().map(|row| text(&row[key])).collect()
    }

    #[track_caller]
    pub(crate) fn has(self, key: &str, values: &[&str]) -> Self {
        assert_eq!(self.column(key), values, "{key}\n{}", self.run.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        Self {
            run: self.run.says(text),
            ..self
        }
    }

    #[track_caller]
    pub(crate) fn says_nothing(self) -> Self {
        assert_eq!(self.run.stderr, "");
        self
    }
}
