//! JSON of any shape, and JSON lines. Each object is a table of one row, with its keys as the
//! header, and is the context of the objects inside it.

use serde_json::{Map, Value};

use super::cell::Cell;
use super::collector::{Collector, MentionKind};
use super::column::Column;
use super::headings::under_word;
use super::table::{Table, TableFormat};
use super::{Fault, LineStarts, limit_marks, lines, reference};
use crate::label::{Excerpt, Versions};
use crate::model::{Context, Sha256};

type Object = Map<String, Value>;

pub(super) fn read(text: &str, collector: &mut Collector<'_>) -> Result<(), Fault> {
    limit_marks(text, b",[{")?;
    let root = collector.root_context(1);
    let mut reader = Reader {
        collector,
        text,
        lines: LineStarts::of(text, 1),
        searched_to: Some(0),
        line: 1,
    };
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        reader.value(&value.map_err(fault)?, &root);
    }
    Ok(())
}

fn fault(error: serde_json::Error) -> Fault {
    // `serde_json` tells this error from others only by its message.
    if error.to_string().starts_with("recursion limit") {
        Fault::TooDeep
    } else {
        Fault::Json(error)
    }
}

struct Reader<'c, 'a> {
    collector: &'c mut Collector<'a>,
    text: &'c str,
    lines: LineStarts,
    /// How far the text has been searched for lines; none once an escape has made a search fail.
    searched_to: Option<usize>,
    line: u32,
}

impl Reader<'_, '_> {
    fn value(&mut self, value: &Value, context: &Context) {
        match value {
            Value::Object(object) => self.object(object, None, context),
            Value::Array(items) => {
                for item in items {
                    self.value(item, context);
                }
            }
            Value::String(text) => {
                let context = context.at_line(self.line_of(text));
                lines::add_references(text, context, MentionKind::Listed, self.collector);
            }
            _ => {}
        }
    }

    /// A key may be the name of the wheel that its value describes, or a label for all in its value.
    fn entry(&mut self, key: &str, value: &Value, outer: &Context) {
        if reference::is_wheel(key) {
            match value {
                Value::Object(object) => self.object(object, Some(key), outer),
                _ => self.value(value, outer),
            }
            return;
        }
        let context = under_word(key, outer);
        if let Value::Object(object) = value
            && let Some(versions) = versions_in_keys(key, object)
        {
            // In {"cuda": {"12.4": …}}, two keys make the one tag `cuda12.4`.
            for (number, value) in object {
                self.entry(&format!("{versions}{number}"), value, &context);
            }
        } else {
            self.value(value, &context);
        }
    }

    /// `wheel` is the file name that the object stands under.
    fn object(&mut self, object: &Object, wheel: Option<&str>, outer: &Context) {
        if is_unpublished(object) {
            return;
        }
        let mut fields = Vec::from_iter(wheel.map(|name| ("file", Cell::of(name))));
        let mut inner = Vec::new();
        for (key, value) in object {
            if let Some(hash) = own_hash(key, value) {
                fields.push(("sha256", Cell::of(hash)));
                continue;
            }
            match as_text(value) {
                Some(text) if reference::is_wheel(key) => self.name_with_text(key, text, outer),
                Some(text) if is_field(key, &text) => {
                    let mut cell = Cell::of(text);
                    cell.is_json_string = value.is_string();
                    fields.push((key, cell));
                }
                // Release notes name wheels in passing.
                Some(text) if text.contains(' ') => {
                    let context = self.collector.root_context(self.line);
                    lines::read(&text, &context, MentionKind::InPassing, self.collector);
                }
                _ => inner.push((key, value)),
            }
        }
        let row = self.row(fields, outer);
        let context = Context {
            heading: Excerpt::nested(row.row, outer.heading.as_ref()),
            tag: row.tag,
            ..outer.clone()
        };
        for (key, value) in inner {
            self.entry(key, value, &context);
        }
    }

    /// A map from file names holds the URL or the hash of each.
    fn name_with_text(&mut self, name: &str, text: String, outer: &Context) {
        let is_hash = text.parse::<Sha256>().is_ok();
        let key = if is_hash { "sha256" } else { "url" };
        self.row(vec![("file", Cell::of(name)), (key, Cell::of(text))], outer);
    }

    /// Reads `fields` as a table of one row, and returns the context that the row gives.
    fn row(&mut self, fields: Vec<(&str, Cell)>, outer: &Context) -> Context {
        let (keys, cells): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let line = match cells.iter().find(|cell| cell.has_wheel()) {
            Some(cell) => self.line_of(&cell.text),
            None => self.line,
        };
        let mut table = Table::new(TableFormat::Json, outer.clone());
        table.set_header(keys.into_iter());
        table.read(&cells, line, self.collector)
    }

    /// The line of the wheel that `text` names. The parser keeps no positions, but it keeps the
    /// order, so the search only moves forward.
    fn line_of(&mut self, text: &str) -> u32 {
        if let Some(found) = reference::find(text).next()
            && let Some(from) = self.searched_to
        {
            let name = reference::file_name(&text[found]);
            self.searched_to = self.text[from..].find(name).map(|offset| from + offset);
            if let Some(offset) = self.searched_to {
                self.line = self.lines.line(offset);
            }
        }
        self.line
    }
}

/// GitHub lists drafts and unfinished uploads, which nobody can download.
fn is_unpublished(object: &Object) -> bool {
    let is_unfinished = object.contains_key("browser_download_url")
        && object.get("state").is_some_and(|state| state != "uploaded");
    is_unfinished || object.get("draft") == Some(&Value::Bool(true))
}

/// What the keys of `object` are versions of, if they are all numbers under a `key` such as "cuda".
fn versions_in_keys(key: &str, object: &Object) -> Option<Versions> {
    let is_number = |key: &String| key.starts_with(|c: char| c.is_ascii_digit());
    if !object.keys().all(is_number) {
        return None;
    }
    Column::known(key)?.versions()
}

/// Whether an entry is a cell of its object's row: a known column, or a file under any key that is
/// not itself a label.
fn is_field(key: &str, text: &str) -> bool {
    let is_file = reference::is_wheel(text) && !text.contains(' ');
    Column::known(key).is_some() || is_file && !Column::named(key).is_matrix()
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
            _ if items.iter().any(Value::is_array) => None,
            _ => {
                let texts: Option<Vec<_>> = items.iter().map(as_text).collect();
                Some(texts?.join("\n"))
            }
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
