//! Python packaging's own vocabulary: names, versions, wheel file names, tags and METADATA.

mod dotted;
mod metadata;
mod platform;
mod project;
mod tags;
mod version;
mod wheel_name;

pub(crate) use dotted::Dotted;
pub(crate) use metadata::Metadata;
pub(crate) use platform::{Baseline, Cpu, Os, Platform, System};
pub(crate) use project::ProjectName;
pub(crate) use tags::{Python, Tags};
pub(crate) use version::{Requirement, RequiresPython, Version};
pub(crate) use wheel_name::WheelName;

serde_as_text!(
    Dotted,
    ProjectName,
    Python,
    RequiresPython,
    System,
    WheelName
);
