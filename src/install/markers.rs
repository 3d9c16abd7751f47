//! Environment markers that pick out some Pythons on some systems.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::matrix::Tag;
use crate::python::{System, platform_machine, sys_platform};

/// Every Python 3 minor.
pub(crate) const ALL_MINORS: RangeInclusive<u8> = 0..=u8::MAX;

/// Empty for all minors.
pub(crate) fn python(minors: &RangeInclusive<u8>) -> String {
    match (*minors.start(), *minors.end()) {
        (0, u8::MAX) => String::new(),
        (0, last) => format!("python_version <= \"3.{last}\""),
        (first, u8::MAX) => format!("python_version >= \"3.{first}\""),
        (first, last) if first == last => format!("python_version == \"3.{first}\""),
        (first, last) => {
            format!("python_version >= \"3.{first}\" and python_version <= \"3.{last}\"")
        }
    }
}

pub(crate) fn system(system: System) -> String {
    let (platform, machine) = (sys_platform(system.os), platform_machine(system));
    format!("sys_platform == \"{platform}\" and platform_machine == \"{machine}\"")
}

/// Markers have no `not`.
pub(crate) fn other_system(system: System) -> String {
    let (platform, machine) = (sys_platform(system.os), platform_machine(system));
    format!("(sys_platform != \"{platform}\" or platform_machine != \"{machine}\")")
}

/// Joins the parts that are not empty.
pub(crate) fn all_of(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .join(" and ")
}

/// Empty, and so true everywhere, if one of the markers is.
pub(crate) fn any_of(markers: &[String]) -> String {
    match markers {
        [only] => only.clone(),
        _ if markers.iter().any(String::is_empty) => String::new(),
        _ => format!("({})", markers.join(") or (")),
    }
}

/// A requirement with its marker, if it has one.
pub(crate) fn conditional(requirement: &str, marker: &str) -> String {
    if marker.is_empty() {
        requirement.to_owned()
    } else {
        format!("{requirement} ; {marker}")
    }
}

/// Some Pythons in a row, on one system or on any.
pub(crate) struct Machines {
    system: Option<System>,
    pub minors: RangeInclusive<u8>,
}

impl Machines {
    /// The same machines as `tags`, which are sorted, in as few runs as possible.
    pub(crate) fn runs(tags: impl IntoIterator<Item = Tag>) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for Tag { system, python } in tags {
            let minors = python.map_or(ALL_MINORS, |python| python.minor..=python.minor);
            match runs.last_mut() {
                Some(last)
                    if last.system == system
                        && last.minors.end().saturating_add(1) >= *minors.start() =>
                {
                    last.minors = *last.minors.start()..=*minors.end().max(last.minors.end());
                }
                _ => runs.push(Self { system, minors }),
            }
        }
        runs
    }

    pub(crate) fn marker(&self) -> String {
        all_of([
            python(&self.minors),
            self.system.map(system).unwrap_or_default(),
        ])
    }

    /// The marker of every other machine. None when there is no other.
    pub(crate) fn opposite_marker(&self) -> Option<String> {
        let mut others = Vec::new();
        if let Some(older) = self.minors.start().checked_sub(1) {
            others.push(python(&(0..=older)));
        }
        if let Some(newer) = self.minors.end().checked_add(1) {
            others.push(python(&(newer..=u8::MAX)));
        }
        others.extend(self.system.map(other_system));
        (!others.is_empty()).then(|| format!("({})", others.join(" or ")))
    }
}
