//! Python packaging's own vocabulary: names, versions, wheel file names, tags and METADATA.

mod about;
mod dotted;
mod interpreter;
mod metadata;
mod parse_error;
mod platform;
mod project;
mod requirement;
mod tags;
mod version;
mod wheel_name;

pub(crate) use about::About;
pub(crate) use dotted::Dotted;
pub(crate) use interpreter::Python;
pub(crate) use metadata::Metadata;
pub(crate) use parse_error::ParseError;
pub(crate) use platform::{Baseline, Cpu, Os, Platform, System};
pub(crate) use project::ProjectName;
pub(crate) use requirement::{Requirement, platform_machine, sys_platform};
pub(crate) use tags::WheelTags;
pub(crate) use version::{LocalVersion, RequiresPython, Version, VersionRange};
pub(crate) use wheel_name::WheelName;
