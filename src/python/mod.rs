//! Python packaging's own vocabulary: names, versions, wheel file names, tags and METADATA.

mod dotted;
mod metadata;
mod platform;
mod project;
mod tags;
mod version;
mod wheel_name;

pub use dotted::Dotted;
pub use metadata::Metadata;
pub use platform::{Baseline, Cpu, Os, Platform, System};
pub use project::ProjectName;
pub use tags::{Python, Tags};
pub use version::{Requirement, RequiresPython, Version};
pub use wheel_name::WheelName;

serde_as_text!(Dotted, ProjectName, Python, RequiresPython, System, WheelName);
