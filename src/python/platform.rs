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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cpu {
    X86_64,
    Aarch64,
    X86,
    Armv7l,
    Ppc64le,
    S390x,
    Riscv64,
    Loongarch64,
}

/// Each CPU under its Linux name.
const CPUS: [(&str, Cpu); 8] = [
    ("x86_64", Cpu::X86_64),
    ("aarch64", Cpu::Aarch64),
    ("i686", Cpu::X86),
    ("armv7l", Cpu::Armv7l),
    ("ppc64le", Cpu::Ppc64le),
    ("s390x", Cpu::S390x),
    ("riscv64", Cpu::Riscv64),
    ("loongarch64", Cpu::Loongarch64),
];

impl Cpu {
    fn named(name: &str) -> Option<Self> {
        match name {
            "amd64" => Some(Self::X86_64),
            "arm64" => Some(Self::Aarch64),
            _ => CPUS
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, cpu)| *cpu),
        }
    }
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
            (_, cpu) => CPUS[cpu as usize].0,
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
        let universal = tag
            .strip_suffix("universal2")
            .map(|start| ["x86_64", "arm64"].map(|cpu| Self::parse(&format!("{start}{cpu}"))));
        universal
            .unwrap_or_else(|| [Self::parse(tag), None])
            .into_iter()
            .flatten()
    }

    fn parse(tag: &str) -> Option<Self> {
        let glibc = |minor| Some(Baseline::Glibc(Dotted::new(&[2, minor])));
        let (family, rest) = if tag == "win32" {
            ("win", "i686")
        } else {
            tag.split_once('_')?
        };
        let versioned = |os, baseline: fn(Dotted) -> Baseline| {
            let (major, rest) = rest.split_once('_')?;
            let (minor, cpu) = rest.split_once('_')?;
            let version = Dotted::new(&[major.parse().ok()?, minor.parse().ok()?]);
            Some((os, Some(baseline(version)), cpu))
        };
        // The three old manylinux names are aliases (PEP 600).
        let (os, baseline, cpu) = match family {
            "linux" => (Os::Linux, None, rest),
            "win" => (Os::Windows, None, rest),
            "manylinux1" => (Os::Linux, glibc(5), rest),
            "manylinux2010" => (Os::Linux, glibc(12), rest),
            "manylinux2014" => (Os::Linux, glibc(17), rest),
            "manylinux" => versioned(Os::Linux, Baseline::Glibc)?,
            "musllinux" => versioned(Os::Linux, Baseline::Musl)?,
            "macosx" => versioned(Os::Mac, Baseline::Mac).unwrap_or((Os::Mac, None, rest)),
            _ => return None,
        };
        Some(Self {
            system: System {
                os,
                cpu: Cpu::named(cpu)?,
            },
            baseline,
        })
    }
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
