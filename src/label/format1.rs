//! Labels as a lock of format 1 stored them: `accel=cuda12.8 torch=2.1.2|2.12 python=3.9+`.
//!
//! That format kept the reading of a row or heading, and not its text. Such a label keeps its
//! meaning until a sync sees the text again.

use std::str::FromStr;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Claim, Label, PythonClaim};
use crate::python::{Cpu, Os, System};

/// Text that is known to be such a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "CompactString")]
pub(crate) struct Format1Label(pub CompactString);

impl TryFrom<CompactString> for Format1Label {
    type Error = String;

    fn try_from(text: CompactString) -> Result<Self, String> {
        match read(&text) {
            Some(_) => Ok(Self(text)),
            None => Err(format!("`{text}` is not a label")),
        }
    }
}

pub(super) fn read(text: &str) -> Option<Label> {
    let mut label = Label::default();
    for field in text.split_whitespace() {
        let (key, value) = field.split_once('=')?;
        match key {
            "accel" => label.accel = claim(value, parsed)?,
            "torch" => label.torch = claim(value, parsed)?,
            "cxx11abi" => label.cxx11abi = claim(value, parsed)?,
            "container" => label.container = Some(parsed(value)?),
            "archs" => label.archs = value.split(',').map(parsed).collect::<Option<_>>()?,
            "variant" => label.variant = parsed(value)?,
            "python" => label.python = claim(value, python)?,
            "os" => label.os = claim(value, os)?,
            "cpu" => label.cpu = claim(value, cpu)?,
            _ => return None,
        }
    }
    Some(label)
}

fn claim<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<Claim<T>> {
    Some(match text.split_once('|') {
        Some((first, second)) => Claim::Either(parse(first)?, parse(second)?),
        None if text == "several" => Claim::Several,
        None => Claim::One(parse(text)?),
    })
}

fn parsed<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn python(text: &str) -> Option<PythonClaim> {
    Some(PythonClaim {
        python: parsed(text.trim_end_matches('+'))?,
        and_later: text.ends_with('+'),
    })
}

fn os(name: &str) -> Option<Os> {
    match name {
        "linux" => Some(Os::Linux),
        "windows" => Some(Os::Windows),
        "macos" => Some(Os::Mac),
        _ => None,
    }
}

/// Format 1 spelled every CPU as Linux does.
fn cpu(name: &str) -> Option<Cpu> {
    Some(parsed::<System>(&format!("linux_{name}"))?.cpu)
}
