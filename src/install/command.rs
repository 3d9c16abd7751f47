//! The commands that the pages, `build` and `pick` print.

use std::borrow::Cow;

use crate::python::{Dotted, System};
use crate::pytorch::{Accel, Backend, Target, TorchBuilds};

/// One argument, quoted so that bash, zsh and PowerShell all pass it on unchanged.
///
/// Names, versions and links need no more than double quotes. A path that holds `$` or the like
/// gets POSIX single quotes, which PowerShell reads alike unless the path holds one itself.
pub(crate) fn quote(argument: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | b':' | b'%')
    };
    if !argument.is_empty() && argument.bytes().all(is_plain) {
        argument.into()
    } else if !argument
        .bytes()
        .any(|byte| matches!(byte, b'"' | b'$' | b'`' | b'\\' | b'!'))
    {
        ["\"", argument, "\""].concat().into()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''")).into()
    }
}

/// The torch of a target, as a command must name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TorchPin {
    /// What follows `torch==`. It names the build, so that another installed build is an error.
    pub version: String,
    pub source: TorchSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TorchSource {
    PyPi,
    /// One of PyTorch's own indexes.
    Index(String),
    /// PyTorch is not known to publish it, so the user must already have it.
    Elsewhere,
}

impl TorchPin {
    /// `release` is the patch release that the target's wheels name, if they name one.
    pub(crate) fn of(
        target: &Target,
        release: Option<Dotted>,
        system: Option<System>,
        builds: &TorchBuilds,
    ) -> Option<Self> {
        let minor = target.torch?;
        let names_a_build = |accel: &Accel| match accel.backend {
            Backend::Cuda | Backend::Rocm => accel
                .version
                .is_some_and(|version| version.minor().is_some()),
            backend => matches!(backend, Backend::Cpu | Backend::Xpu),
        };
        let Some(accel) = target
            .accel
            .filter(names_a_build)
            .filter(|_| target.is_stock())
        else {
            let is_any_build = target.is_stock()
                && target
                    .accel
                    .is_none_or(|accel| accel.backend == Backend::Metal);
            return Some(Self {
                version: format!("{minor}.*"),
                source: if is_any_build {
                    TorchSource::PyPi
                } else {
                    TorchSource::Elsewhere
                },
            });
        };
        let published = release
            .and_then(|release| builds.newest(release, accel))
            .or_else(|| builds.newest(minor, accel));
        let Some((published, build)) = published else {
            let newest = builds
                .releases()
                .iter()
                .map(|release| release.version)
                .rfind(|version| minor.covers(*version));
            let version = release
                .or(newest)
                .map_or_else(|| format!("{minor}.0"), |version| version.to_string());
            return Some(Self {
                version: format!("{version}+{}", accel.local_version()),
                source: TorchSource::Elsewhere,
            });
        };
        // PyPI's own build has no local version in its METADATA.
        Some(
            if system.is_some_and(|system| builds.on_pypi(published.version, system) == Some(build))
            {
                Self {
                    version: published.version.to_string(),
                    source: TorchSource::PyPi,
                }
            } else {
                let build = build.local_version();
                let index = format!("https://download.pytorch.org/whl/{build}");
                Self {
                    version: format!("{}+{build}", published.version),
                    source: TorchSource::Index(index),
                }
            },
        )
    }

    pub(crate) fn requirement(&self) -> String {
        ["torch==", &self.version].concat()
    }

    /// The command that installs this torch, given `pip` or `uv pip`.
    pub(crate) fn install(&self, installer: &str) -> Option<String> {
        let command = format!("{installer} install {}", quote(&self.requirement()));
        match &self.source {
            TorchSource::PyPi => Some(command),
            TorchSource::Index(index) => Some(format!("{command} --index-url {index}")),
            TorchSource::Elsewhere => None,
        }
    }
}

/// The command that installs `requirements` beside `torch`: through the index and constraints in
/// `folder` (a URL ending in a slash), or, with no folder, as the direct URLs that they are.
pub(crate) fn install(
    installer: &str,
    requirements: &[String],
    torch: Option<&TorchPin>,
    folder: Option<&str>,
) -> String {
    let mut command = String::with_capacity(256);
    command.extend([installer, " install"]);
    for requirement in requirements {
        command.extend([" ", &quote(requirement)]);
    }
    with_options(command, torch, folder)
}

/// Ends a command that has named its libraries.
pub(crate) fn with_options(
    mut command: String,
    torch: Option<&TorchPin>,
    folder: Option<&str>,
) -> String {
    let options = folder.into_iter().flat_map(|folder| {
        [
            "--extra-index-url".to_owned(),
            format!("{folder}simple/"),
            "-c".to_owned(),
            format!("{folder}constraints.txt"),
        ]
    });
    for argument in torch.map(TorchPin::requirement).into_iter().chain(options) {
        command.extend([" ", &quote(&argument)]);
    }
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pin(accel: &str, torch: &str, release: &str, system: &str) -> (String, Option<String>) {
        let target = Target {
            accel: accel.parse().ok(),
            torch: torch.parse().ok(),
            ..Target::default()
        };
        let pin = TorchPin::of(
            &target,
            release.parse().ok(),
            system.parse().ok(),
            &TorchBuilds::default(),
        )
        .unwrap();
        (pin.version.clone(), pin.install("pip"))
    }

    #[test]
    fn torch_is_named_as_its_metadata_names_it() {
        assert_eq!(
            pin("cu128", "2.8", "", "linux_x86_64"),
            ("2.8.0".into(), Some("pip install \"torch==2.8.0\"".into()))
        );
        assert_eq!(pin("cu128", "2.8", "", "win_amd64").0, "2.8.0+cu128");
        assert_eq!(pin("cu126", "2.9", "", "linux_x86_64").0, "2.9.1+cu126");
        assert_eq!(
            pin("cu126", "2.9", "2.9.0", "linux_x86_64").0,
            "2.9.0+cu126"
        );
        assert_eq!(pin("cpu", "2.8", "", "macosx_arm64").0, "2.8.0");
        assert_eq!(
            pin("cu131", "2.9", "", "linux_x86_64"),
            ("2.9.1+cu131".into(), None)
        );
        assert_eq!(pin("", "2.8", "", "linux_x86_64").0, "2.8.*");
        let (version, command) = pin("rocm6.2", "2.7", "", "linux_x86_64");
        assert_eq!(version, "2.7.1+rocm6.2.4");
        assert!(
            command
                .unwrap()
                .ends_with("--index-url https://download.pytorch.org/whl/rocm6.2.4")
        );
    }
}
