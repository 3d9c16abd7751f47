//! Python packaging's own vocabulary: names, versions, wheel file names, tags and METADATA.

mod dotted;
mod metadata;
mod parse_error;
mod platform;
mod project;
mod tags;
mod version;
mod wheel_name;

pub(crate) use dotted::Dotted;
pub(crate) use metadata::Metadata;
pub(crate) use parse_error::ParseError;
pub(crate) use platform::{Baseline, Cpu, Os, Platform, System};
pub(crate) use project::ProjectName;
pub(crate) use tags::{Python, WheelTags};
pub(crate) use version::{LocalVersion, Requirement, RequiresPython, Version, VersionRange};
pub(crate) use wheel_name::WheelName;
