//! The lines of `wheels.jsonl`, in today's format. What is unknown or false is left out of them.
//!
//! A key that this program does not know is skipped. So a new optional key on a line needs no new
//! format, and an older program that rewrites the lock only drops it. A new kind of line does.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Lock;
use super::source::{LockedGap, LockedKernel, LockedLocal, LockedSource};
use super::wheel::{LockedContents, LockedWheel};
use crate::model::Link;

pub(super) const FORMAT: u32 = 2;

/// The first line.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    pub config: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Line<'a> {
    Local(Cow<'a, LockedLocal>),
    Source(Cow<'a, LockedSource>),
    /// A gap or a kernel belongs to the source above it.
    Gap(Cow<'a, LockedGap>),
    Kernel(Cow<'a, LockedKernel>),
    Wheel(Cow<'a, LockedWheel>),
    Contents(Cow<'a, LockedContents>),
}

#[derive(Debug, thiserror::Error)]
#[error("no source is above it")]
pub(super) struct NoSourceAbove;

impl Line<'_> {
    pub(super) fn add_to(self, lock: &mut Lock) -> Result<(), NoSourceAbove> {
        let source_above = lock.sources.last_mut().ok_or(NoSourceAbove);
        match self {
            Self::Gap(gap) => source_above?.gaps.push(gap.into_owned()),
            Self::Kernel(kernel) => source_above?.kernels.push(kernel.into_owned()),
            Self::Local(local) => lock.local.push(local.into_owned()),
            Self::Source(source) => lock.sources.push(source.into_owned()),
            Self::Wheel(wheel) => lock.wheels.push(wheel.into_owned()),
            Self::Contents(contents) => {
                lock.contents.insert(contents.sha256, contents.into_owned());
            }
        }
        Ok(())
    }
}

/// The whole file. Its lines are sorted, so that it depends only on what the lock holds.
pub(super) fn text_of(lock: &Lock) -> serde_json::Result<String> {
    let header = Header {
        version: FORMAT,
        config: lock.config.clone(),
    };
    let mut lines = vec![serde_json::to_string(&header)?];
    for local in lock.local.iter().sorted_by_key(|local| &local.identity) {
        lines.push(serde_json::to_string(&Line::Local(Cow::Borrowed(local)))?);
    }
    for source in lock.sources.iter().sorted_by_key(|source| &source.name) {
        lines.push(serde_json::to_string(&Line::Source(Cow::Borrowed(source)))?);
        let mut gaps = Vec::new();
        for gap in &source.gaps {
            gaps.push(serde_json::to_string(&Line::Gap(Cow::Borrowed(gap)))?);
        }
        lines.extend(gaps.into_iter().sorted().dedup());
        for kernel in &source.kernels {
            lines.push(serde_json::to_string(&Line::Kernel(Cow::Borrowed(kernel)))?);
        }
    }
    for wheel in &lock.wheels {
        lines.push(serde_json::to_string(&Line::Wheel(Cow::Borrowed(wheel)))?);
    }
    let hashes: FxHashSet<_> = lock.wheels.iter().filter_map(LockedWheel::sha256).collect();
    for contents in lock.contents.values() {
        if hashes.contains(&contents.sha256) {
            let line = Line::Contents(Cow::Borrowed(contents));
            lines.push(serde_json::to_string(&line)?);
        }
    }
    Ok(lines.join("\n") + "\n")
}

/// Reads one line. An older program may have stored a link that [`Link`] now refuses, as a possible
/// secret. A refused link to a log is dropped, and a line about a refused URL gives None.
pub(super) fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<Option<T>> {
    if let Ok(parsed) = serde_json::from_slice(line) {
        return Ok(Some(parsed));
    }
    let mut value: Value = serde_json::from_slice(line)?;
    if is_refused_link(&value["wheel"]["url"]) || is_refused_link(&value["kernel"]["url"]) {
        return Ok(None);
    }
    remove_refused_logs(&mut value);
    serde_json::from_value(value).map(Some)
}

fn is_refused_link(value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    text.starts_with("http") && text.parse::<Link>().is_err()
}

fn remove_refused_logs(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields
                .retain(|key, field| !(matches!(&**key, "log" | "ref") && is_refused_link(field)));
            fields.values_mut().for_each(remove_refused_logs);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_refused_logs),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_a_later_program_are_skipped() {
        let hash = "0".repeat(64);
        for line in [
            r#"{"source":{"name":"a","identity":"github:o/r","novelty":1}}"#.to_owned(),
            r#"{"wheel":{"url":"https://h.example/a.whl","sync":1,"novelty":{"a":1}}}"#.to_owned(),
            format!(
                r#"{{"contents":{{"sha256":"{hash}","inspector":9,"novelty":1,"found":{{"novelty":[1]}}}}}}"#
            ),
        ] {
            assert!(parse::<Line>(line.as_bytes()).unwrap().is_some(), "{line}");
        }
    }
}
