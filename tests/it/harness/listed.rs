//! What `wheelgrid list` makes of a catalog.

use serde_json::Value;

use super::{Run, Sandbox};

pub(crate) struct Listed {
    pub rows: Vec<Value>,
    pub run: Run,
}

impl Listed {
    #[track_caller]
    pub(crate) fn of(name: &str, text: &str) -> Self {
        Self::in_sandbox(Sandbox::new().write(name, text), &[name])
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
