//! Platform tags: the system that a wheel is for, and the oldest C library or macOS that will do.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Dotted, ParseError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Os {
    Linux,
    Windows,
    Mac,
}

/// As text, a CPU has its Linux name. The names that Windows and macOS use are read too.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Cpu {
    #[strum(to_string = "x86_64", serialize = "amd64")]
    X86_64,
    #[strum(to_string = "aarch64", serialize = "arm64")]
    Aarch64,
    #[strum(to_string = "i686")]
    X86,
    Armv7l,
    Ppc64le,
    S390x,
    Riscv64,
    Loongarch64,
}

/// An operating system on a CPU: the platform of one row of the matrix.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct System {
    pub os: Os,
    pub cpu: Cpu,
}

impl System {
    pub(crate) const LINUX_X86_64: Self = Self {
        os: Os::Linux,
        cpu: Cpu::X86_64,
    };

    /// The CPU as this system's wheel tags spell it.
    pub(crate) fn cpu_name(self) -> &'static str {
        match (self.os, self.cpu) {
            (Os::Windows, Cpu::X86_64) => "amd64",
            (Os::Windows | Os::Mac, Cpu::Aarch64) => "arm64",
            (_, cpu) => cpu.into(),
        }
    }

    /// The name that people use.
    pub(crate) fn title(self) -> String {
        let os = match self.os {
            Os::Linux => "Linux",
            Os::Windows => "Windows",
            Os::Mac => "macOS",
        };
        format!("{os} {}", self.cpu_name())
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.os, self.cpu) {
            (Os::Windows, Cpu::X86) => f.write_str("win32"),
            (Os::Windows, _) => write!(f, "win_{}", self.cpu_name()),
            (Os::Linux, _) => write!(f, "linux_{}", self.cpu_name()),
            (Os::Mac, _) => write!(f, "macosx_{}", self.cpu_name()),
        }
    }
}

impl FromStr for System {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse::<Platform>().map(|platform| platform.system)
    }
}

/// What the system itself provides: for a wheel the oldest that will do, for a machine what it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Baseline {
    Glibc(Dotted),
    Musl(Dotted),
    Mac(Dotted),
}

impl Baseline {
    pub(crate) fn satisfies(self, floor: Self) -> bool {
        match (self, floor) {
            (Self::Glibc(has), Self::Glibc(needs))
            | (Self::Musl(has), Self::Musl(needs))
            | (Self::Mac(has), Self::Mac(needs)) => has.at_least(needs),
            _ => false,
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Glibc(version) => write!(f, "glibc {version}"),
            Self::Musl(version) => write!(f, "musl {version}"),
            Self::Mac(version) => write!(f, "macOS {version}"),
        }
    }
}

/// One platform tag. `linux_x86_64` and the Windows tags promise no baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Platform {
    pub system: System,
    pub baseline: Option<Baseline>,
}

impl Platform {
    /// The platforms that a tag stands for: two for a universal Mac wheel, none for an unknown tag.
    pub(super) fn all_in(tag: &str) -> impl Iterator<Item = Self> {
        let platforms = match tag.strip_suffix("universal2") {
            Some(start) => ["x86_64", "arm64"].map(|cpu| Self::parse(&format!("{start}{cpu}"))),
            None => [Self::parse(tag), None],
        };
        platforms.into_iter().flatten()
    }

    fn parse(tag: &str) -> Option<Self> {
        if tag == "win32" {
            return Self::on(Os::Windows, "i686", None);
        }
        let (family, rest) = tag.split_once('_')?;
        match family {
            "linux" => Self::on(Os::Linux, rest, None),
            "win" => Self::on(Os::Windows, rest, None),
            // PEP 600 gives the glibc that each of the three old names stands for.
            "manylinux1" => Self::on(Os::Linux, rest, Some(glibc_2(5))),
            "manylinux2010" => Self::on(Os::Linux, rest, Some(glibc_2(12))),
            "manylinux2014" => Self::on(Os::Linux, rest, Some(glibc_2(17))),
            "manylinux" => {
                let (version, cpu) = version_and_cpu(rest)?;
                Self::on(Os::Linux, cpu, Some(Baseline::Glibc(version)))
            }
            "musllinux" => {
                let (version, cpu) = version_and_cpu(rest)?;
                Self::on(Os::Linux, cpu, Some(Baseline::Musl(version)))
            }
            "macosx" => match version_and_cpu(rest) {
                Some((version, cpu)) => Self::on(Os::Mac, cpu, Some(Baseline::Mac(version))),
                // No wheel has such a tag. It is how a `System` is written.
                None => Self::on(Os::Mac, rest, None),
            },
            _ => None,
        }
    }

    /// None for a CPU that we do not know.
    fn on(os: Os, cpu: &str, baseline: Option<Baseline>) -> Option<Self> {
        let cpu = cpu.parse().ok()?;
        let system = System { os, cpu };
        Some(Self { system, baseline })
    }
}

fn glibc_2(minor: u16) -> Baseline {
    Baseline::Glibc(Dotted::new(&[2, minor]))
}

/// Splits the end of a tag, such as `2_28_x86_64`.
fn version_and_cpu(text: &str) -> Option<(Dotted, &str)> {
    let (major, rest) = text.split_once('_')?;
    let (minor, cpu) = rest.split_once('_')?;
    let version = Dotted::new(&[major.parse().ok()?, minor.parse().ok()?]);
    Some((version, cpu))
}

impl FromStr for Platform {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(&text.to_ascii_lowercase().replace(['-', '.'], "_")).ok_or_else(|| {
            ParseError::new(
                text,
                "a platform such as linux_x86_64, manylinux_2_28_aarch64 or win_amd64",
            )
        })
    }
}
