//! Requirements and their markers (PEP 508).

use std::fmt;
use std::str::FromStr;

use pep508_rs::{
    ExtraName, MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree, VerbatimUrl, VersionOrUrl,
};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Cpu, Os, ParseError, ProjectName, Python, System, VersionRange};

/// A project, with the versions of it that will do.
#[derive(Clone, Debug, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Requirement {
    pub project: ProjectName,
    pub extras: Vec<String>,
    pub versions: VersionRange,
    marker: MarkerTree,
}

impl Requirement {
    /// Whether it holds only with an extra, or on some machines.
    pub(crate) fn is_conditional(&self) -> bool {
        !self.marker.is_true()
    }

    /// Whether it holds on a machine, when what requires it is installed with `extras`. On a
    /// machine that is not fully known, only the extras can rule it out.
    pub(crate) fn applies(
        &self,
        python: Option<Python>,
        system: Option<System>,
        extras: &[String],
    ) -> bool {
        if !self.is_conditional() {
            return true;
        }
        let extras: Vec<ExtraName> = extras
            .iter()
            .filter_map(|extra| extra.parse().ok())
            .collect();
        let machine = python
            .zip(system)
            .and_then(|(python, system)| marker_values(python, system));
        self.marker
            .evaluate_optional_environment(machine.as_ref(), &extras)
    }
}

/// What a marker's `sys_platform` is on `os`.
pub(crate) fn sys_platform(os: Os) -> &'static str {
    match os {
        Os::Linux => "linux",
        Os::Windows => "win32",
        Os::Mac => "darwin",
    }
}

/// What a marker's `platform_machine` is on `system`.
pub(crate) fn platform_machine(system: System) -> String {
    match (system.os, system.cpu) {
        (Os::Windows, Cpu::X86) => "x86".to_owned(),
        (Os::Windows, _) => system.cpu_name().to_uppercase(),
        _ => system.cpu_name().to_owned(),
    }
}

fn marker_values(python: Python, system: System) -> Option<MarkerEnvironment> {
    let python_version = format!("3.{}", python.minor);
    // The patch release is not known. Markers that name one nearly always want a recent one.
    let full_version = format!("{python_version}.99");
    let (os_name, platform_system) = match system.os {
        Os::Linux => ("posix", "Linux"),
        Os::Windows => ("nt", "Windows"),
        Os::Mac => ("posix", "Darwin"),
    };
    let values = MarkerEnvironmentBuilder {
        implementation_name: "cpython",
        implementation_version: &full_version,
        os_name,
        platform_machine: &platform_machine(system),
        platform_python_implementation: "CPython",
        platform_release: "",
        platform_system,
        platform_version: "",
        python_full_version: &full_version,
        python_version: &python_version,
        sys_platform: sys_platform(system.os),
    };
    values.try_into().ok()
}

impl From<ProjectName> for Requirement {
    fn from(project: ProjectName) -> Self {
        Self {
            project,
            extras: Vec::new(),
            versions: VersionRange::default(),
            marker: MarkerTree::TRUE,
        }
    }
}

impl FromStr for Requirement {
    type Err = ParseError;

    /// A requirement that names its own URL is refused: there is no version to choose for it.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid =
            || ParseError::new(text, "a requirement such as flash-attn or xformers>=0.0.30");
        let parsed: pep508_rs::Requirement<VerbatimUrl> = text.parse().map_err(|_| invalid())?;
        let versions = match parsed.version_or_url {
            Some(VersionOrUrl::VersionSpecifier(specifiers)) => specifiers.into(),
            Some(VersionOrUrl::Url(_)) => return Err(invalid()),
            None => VersionRange::default(),
        };
        Ok(Self {
            project: parsed.name.as_ref().parse()?,
            extras: parsed.extras.iter().map(ToString::to_string).collect(),
            versions,
            marker: parsed.marker,
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.project)?;
        if !self.extras.is_empty() {
            write!(f, "[{}]", self.extras.join(","))?;
        }
        write!(f, "{}", self.versions)?;
        self.marker
            .contents()
            .map_or(Ok(()), |marker| write!(f, " ; {marker}"))
    }
}
