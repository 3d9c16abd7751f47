//! The one command that installs a choice.

use std::path::Path;

use itertools::Itertools;

use super::{Choice, Pick};
use crate::client::{Probe, Setup};
use crate::install::command::{TorchPin, TorchSource, install, quote};
use crate::label::TorchInstall;
use crate::pytorch::TorchBuilds;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Installer {
    Pip,
    Uv,
}

/// How and where the command will be run.
pub(crate) struct Invocation<'a> {
    pub installer: Installer,
    /// The interpreter to install for, when it is not the active one.
    pub python: Option<&'a Path>,
    /// None when it is another machine, which may have anything installed.
    pub probe: Option<&'a Probe>,
}

impl Choice {
    /// None unless every library has a build.
    pub(crate) fn command(&self, setup: &Setup, invocation: &Invocation<'_>) -> Option<String> {
        if !self.missing.is_empty() {
            return None;
        }
        // In an environment without pip, a bare `pip` is another Python's.
        let lacks_pip = invocation
            .probe
            .filter(|probe| invocation.installer == Installer::Pip && !probe.has("pip"));
        let python = invocation
            .python
            .or(lacks_pip.map(|probe| &*probe.executable));
        let python = python.map(|python| quote(&python.to_string_lossy()).into_owned());
        let (installer, ending) = match (invocation.installer, python) {
            (Installer::Pip, None) => ("pip".to_owned(), String::new()),
            (Installer::Pip, Some(python))
                if invocation.probe.is_some_and(|probe| probe.has("pip")) =>
            {
                (format!("{python} -m pip"), String::new())
            }
            (Installer::Pip, Some(python)) => (format!("pip --python {python}"), String::new()),
            (Installer::Uv, python) => (
                "uv pip".to_owned(),
                python
                    .map(|python| format!(" --python {python}"))
                    .unwrap_or_default(),
            ),
        };
        let brings_torch = self
            .picks
            .iter()
            .any(|pick| pick.project.as_str() == "torch");
        let new_torch = self.new_torch.as_ref().filter(|_| !brings_torch);
        let kept = setup
            .torch
            .as_ref()
            .filter(|_| !brings_torch)
            .map(|torch| kept_torch(torch, setup, invocation));
        let requirements = self.picks.iter().map(Pick::requirement).collect_vec();
        // pip keeps an installed build whose version is the same. This step comes last, so that a
        // conflict stops the command before it has changed anything.
        let is_there = |pick: &&Pick| {
            invocation
                .probe
                .is_none_or(|probe| probe.installed.contains_key(&pick.project))
        };
        let replaced = self
            .picks
            .iter()
            .filter(is_there)
            .filter(|_| invocation.installer == Installer::Pip)
            .map(Pick::requirement)
            .collect_vec();
        let steps = [
            new_torch.and_then(|torch| torch.install(&installer)),
            (!requirements.is_empty())
                .then(|| install(&installer, &requirements, new_torch.or(kept.as_ref()), None)),
            (!replaced.is_empty()).then(|| {
                install(&installer, &replaced, None, None) + " --force-reinstall --no-deps"
            }),
        ];
        Some(
            steps
                .into_iter()
                .flatten()
                .map(|step| step + &ending)
                .join(" && "),
        )
    }
}

/// PyPI's torch calls itself 2.8.0+cu128 and its METADATA says 2.8.0, so a version that was not
/// read from METADATA is pinned without that label.
fn kept_torch(torch: &TorchInstall, setup: &Setup, invocation: &Invocation<'_>) -> TorchPin {
    let is_read = invocation
        .probe
        .is_some_and(|probe| probe.setup.torch.as_ref() == Some(torch));
    let on_pypi = setup
        .system()
        .and_then(|system| TorchBuilds::default().on_pypi(torch.torch().version, system));
    let may_be_unlabelled = !is_read && on_pypi.is_some() && on_pypi == torch.accel;
    let version = if may_be_unlabelled {
        torch.version.clone().without_local()
    } else {
        torch.version.clone()
    };
    let version = if version.release().len() < 3 {
        format!("{}.*", version.without_local())
    } else {
        version.to_string()
    };
    TorchPin {
        version,
        source: TorchSource::Elsewhere,
    }
}

impl Pick {
    fn requirement(&self) -> String {
        let extras = if self.extras.is_empty() {
            String::new()
        } else {
            format!("[{}]", self.extras.join(","))
        };
        let hash = self
            .sha256
            .map(|sha256| format!("#sha256={sha256}"))
            .unwrap_or_default();
        format!("{}{extras} @ {}{hash}", self.project, self.url)
    }
}
