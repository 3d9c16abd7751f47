//! JSON of any shape, and JSON lines. Each object is a table of one row, with its keys as the
//! header, and is the context of the objects inside it.

use serde_json::{Map, Value};

use super::cell::Cell;
use super::column::Column;
use super::finds::{Finds, Standing, at_line, nested};
use super::table::{Style, Table};
use super::{Fault, LineStarts, limit_marks, lines, reference};
use crate::label::Label;
use crate::model::Context;

pub(super) fn read(text: &str, finds: &mut Finds<'_>) -> Result<(), Fault> {
    limit_marks(text, b",[{")?;
    let root = finds.context(1);
    let mut walk = Walk {
        finds,
        text,
        lines: LineStarts::of(text),
        searched: Some(0),
        line: 1,
    };
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        let value = value.map_err(|error| {
            if error.to_string().starts_with("recursion limit") {
                Fault::TooDeep
            } else {
                Fault::Json(error)
            }
        })?;
        walk.value(&value, None, &root);
    }
    Ok(())
}

struct Walk<'w, 'a> {
    finds: &'w mut Finds<'a>,
    text: &'w str,
    lines: LineStarts,
    /// How far the text has been searched for lines; none once an escape has made a search fail.
    searched: Option<usize>,
    line: u32,
}

impl Walk<'_, '_> {
    /// `key` is the key that the value stands under, which may be a label or a wheel's name.
    fn value(&mut self, value: &Value, key: Option<&str>, outer: &Context) {
        let mut context = outer.clone();
        let wheel = key.filter(|key| reference::is_wheel(key));
        if let Some(key) = key.filter(|_| wheel.is_none()) {
            let label = Label::of_tag(key);
            context.tag = if label.names_a_build() {
                Some(key.into())
            } else {
                context.tag
            };
            context.heading = nested(label, outer.heading.as_ref());
        }
        match value {
            Value::Object(object) => match key.and_then(Column::known) {
                // In {"cuda": {"12.4": …}}, two keys make one word.
                Some(Column::Versions(keyword))
                    if object
                        .keys()
                        .all(|key| key.starts_with(|c: char| c.is_ascii_digit())) =>
                {
                    object.iter().for_each(|(number, value)| {
                        self.value(value, Some(&format!("{keyword}{number}")), &context)
                    });
                }
                _ => self.object(object, wheel, &context),
            },
            Value::Array(items) => items
                .iter()
                .for_each(|item| self.value(item, None, &context)),
            Value::String(text) => {
                let context = at_line(&context, self.line_of(text));
                lines::references(text, context, Standing::Listed, self.finds);
            }
            _ => {}
        }
    }

    fn object(&mut self, object: &Map<String, Value>, wheel: Option<&str>, outer: &Context) {
        // GitHub lists drafts and unfinished uploads, which nobody can download.
        let is_unfinished = object.contains_key("browser_download_url")
            && object.get("state").is_some_and(|state| state != "uploaded");
        if is_unfinished || object.get("draft") == Some(&Value::Bool(true)) {
            return;
        }
        let mut fields: Vec<(&str, Cell)> = wheel
            .map(|name| ("file", Cell::of(name)))
            .into_iter()
            .collect();
        let mut inner = Vec::new();
        for (key, value) in object {
            match (as_text(value), own_hash(key, value)) {
                (_, Some(hash)) => fields.push(("sha256", Cell::of(hash))),
                (Some(text), _) if reference::is_wheel(key) => {
                    self.object(&beside_name(&text), Some(key), outer)
                }
                (Some(text), _)
                    if Column::known(key).is_some()
                        || reference::is_wheel(&text)
                            && !text.contains(' ')
                            && !matches!(Column::named(key), Column::Build(_)) =>
                {
                    fields.push((
                        key,
                        Cell {
                            text,
                            ..Cell::default()
                        },
                    ));
                }
                // Release notes name wheels in passing.
                (Some(text), _) if text.contains(' ') => {
                    lines::read(
                        &text,
                        self.line,
                        Standing::Passing,
                        &self.finds.context(self.line),
                        self.finds,
                    );
                }
                _ => inner.push((key, value)),
            }
        }
        let located = fields
            .iter()
            .find(|(_, cell)| cell.has_wheel())
            .map(|(_, cell)| cell.text.as_str());
        let line = located.map_or(self.line, |text| self.line_of(text));
        let mut table = Table::new(Style::Data, outer.clone());
        table.set_header(fields.iter().map(|(key, _)| *key));
        let cells: Vec<_> = fields.into_iter().map(|(_, cell)| cell).collect();
        let row = table.read(&cells, line, self.finds);
        let heading = nested(
            row.row.as_deref().cloned().unwrap_or_default(),
            outer.heading.as_ref(),
        );
        let context = Context {
            heading,
            tag: row.tag,
            ..outer.clone()
        };
        for (key, value) in inner {
            self.value(value, Some(key), &context);
        }
    }

    /// The parser keeps no positions, but it keeps the order, so the search only moves forward.
    fn line_of(&mut self, text: &str) -> u32 {
        let Some(name) = reference::find(text)
            .next()
            .and_then(|found| text[found].rsplit('/').next())
        else {
            return self.line;
        };
        self.searched = self
            .searched
            .and_then(|from| Some(from + self.text[from..].find(name)?));
        self.line = self
            .searched
            .map_or(self.line, |offset| self.lines.line(offset));
        self.line
    }
}

/// A scalar, or a list of them, as a cell would hold it. `["3.9", null]` is an open range.
fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Null => Some(String::new()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Array(items) => match &items[..] {
            [Value::String(floor), Value::Null] => Some(format!("{floor}+")),
            [first, second] if first == second => as_text(first),
            _ => items
                .iter()
                .map(|item| as_text(item).filter(|_| !item.is_array()))
                .collect::<Option<Vec<_>>>()
                .map(|items| items.join("\n")),
        },
        Value::Object(_) => None,
    }
}

/// The hash of the file itself, where PEP 691, PyPI and Hugging Face nest it.
fn own_hash<'v>(key: &str, value: &'v Value) -> Option<&'v str> {
    match key {
        "hashes" | "digests" | "checksums" => value.get("sha256")?.as_str(),
        "lfs" => value.get("oid").or_else(|| value.get("sha256"))?.as_str(),
        _ => None,
    }
}

/// What a map from file names holds for each: its URL or its hash.
fn beside_name(text: &str) -> Map<String, Value> {
    let key = if text.parse::<crate::model::Sha256>().is_ok() {
        "sha256"
    } else {
        "url"
    };
    Map::from_iter([(key.to_owned(), text.into())])
}
