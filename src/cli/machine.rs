//! The flags with which `pick` and `doctor` are told about an environment, and what both print of a choice.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::output;
use crate::client::pick::{Answer, Question};
use crate::client::{Probe, Setup};
use crate::install::{Installer, Invocation, TorchLine, TorchStep, quote};
use crate::label::TorchInstall;
use crate::python::{Baseline, Cpu, Dotted, Os, Platform, ProjectName, Python, Version};
use crate::pytorch::{Gpu, Variant};

#[derive(clap::Args)]
#[command(next_help_heading = "Environment")]
pub(super) struct Machine {
    /// The interpreter to look at and install for [default: the active one]
    #[arg(long, value_name = "EXE")]
    pub python: Option<PathBuf>,
    /// The torch that is installed, as in 2.8.0+cu128
    #[arg(long, value_name = "VERSION")]
    torch: Option<TorchInstall>,
    /// As in 3.11 or 3.13t
    #[arg(long, value_name = "VERSION")]
    python_version: Option<Python>,
    #[arg(long, help = "As in linux_x86_64, manylinux_2_28_aarch64 or win_amd64")]
    platform: Option<Platform>,
    /// As in sm120, 8.9, "RTX 4090" or gfx1100
    #[arg(long)]
    gpu: Option<Gpu>,
    /// As in 2.31
    #[arg(long, value_name = "VERSION")]
    glibc: Option<Dotted>,
    /// Whether torch has the C++11 ABI [default: as PyTorch's own build]
    #[arg(long, value_name = "BOOL")]
    cxx11abi: Option<bool>,
    /// Take the builds of this variant, as in avx512
    #[arg(long)]
    variant: Option<Variant>,
    /// Which installer the command is for [default: the one that the environment uses]
    #[arg(long)]
    installer: Option<Installer>,
}

impl Machine {
    /// Whether the flags describe a machine of which this one says nothing.
    pub(crate) fn is_elsewhere(&self) -> bool {
        self.python.is_none()
            && (self.torch.is_some() || self.python_version.is_some() || self.platform.is_some())
    }

    /// `setup`, with what the flags replace.
    pub(crate) fn apply(&self, mut setup: Setup) -> Setup {
        if let Some(Platform { system, baseline }) = self.platform {
            (setup.os, setup.cpu, setup.baseline) = (Some(system.os), Some(system.cpu), baseline);
        }
        if self.torch.is_some() {
            (setup.torch, setup.cxx11abi) = (self.torch.clone(), None);
        }
        Setup {
            python: self.python_version.or(setup.python),
            baseline: self.glibc.map(Baseline::Glibc).or(setup.baseline),
            cxx11abi: self.cxx11abi.or(setup.cxx11abi),
            gpu: self.gpu.clone().or(setup.gpu),
            variant: self.variant.clone(),
            ..setup
        }
    }

    /// A question about this machine, with nothing asked yet.
    pub(crate) fn question(setup: &Setup, probe: Option<&Probe>) -> Question {
        Question {
            setup: assume_platform(setup),
            installed: probe.map(installed_versions).unwrap_or_default(),
            is_torch_version_exact: probe.is_some_and(|probe| probe.setup.torch == setup.torch),
            ..Question::default()
        }
    }

    /// The one command that carries out a plan. With no probe, anything may be installed already.
    pub(crate) fn command(
        &self,
        answer: &Answer<'_>,
        question: &Question,
        probe: Option<&Probe>,
    ) -> Option<String> {
        let plan = answer.plan.as_ref()?;
        let usual = if question.setup.uses_uv {
            Installer::Uv
        } else {
            Installer::Pip
        };
        let invocation = self.invocation(self.installer.unwrap_or(usual), probe);
        let torch_line = if question.replaces_cpu_torch {
            TorchLine::Alone
        } else {
            TorchLine::Short
        };
        let mut arguments = plan
            .arguments(|project| probe.is_none_or(|probe| probe.installed.contains_key(project)));
        for path in &question.files.paths {
            arguments.add_requirements_file(&path.to_string_lossy());
        }
        if let Some(folder) = answer.guard {
            arguments.add_index(&format!("{folder}simple/"));
            arguments.add_constraints(folder);
        }
        let libraries = arguments.install_and_replace(&invocation);
        Some(match plan.torch_step(torch_line) {
            Some(torch) if arguments.libraries.is_empty() => torch.install(&invocation),
            Some(torch) => invocation
                .shell
                .chain(&torch.install(&invocation), &libraries),
            None => libraries,
        })
    }

    fn invocation(&self, installer: Installer, probe: Option<&Probe>) -> Invocation<'static> {
        let mut invocation = Invocation::plain(installer);
        let has_pip = probe.is_some_and(|probe| probe.has("pip"));
        let mut python = self.python.as_deref();
        if let (Installer::Pip, Some(probe), false) = (installer, probe, has_pip) {
            // In an environment without pip, a bare `pip` is another Python's.
            python.get_or_insert(&probe.executable);
        }
        let Some(python) = python else {
            return invocation;
        };
        let python = quote(&python.to_string_lossy()).into_owned();
        match installer {
            Installer::Pip if has_pip => invocation.program = format!("{python} -m pip").into(),
            Installer::Pip => invocation.program = format!("pip --python {python}").into(),
            Installer::Uv => invocation.ending = format!(" --python {python}"),
        }
        invocation
    }
}

fn installed_versions(probe: &Probe) -> BTreeMap<ProjectName, Version> {
    let version_of = |dist_info: &PathBuf| {
        dist_info
            .file_stem()?
            .to_str()?
            .rsplit('-')
            .next()?
            .parse()
            .ok()
    };
    probe
        .installed
        .iter()
        .filter_map(|(project, info)| Some((project.clone(), version_of(info)?)))
        .collect()
}

/// Installers refuse a wheel for another platform, so this guess cannot install a wrong build.
fn assume_platform(setup: &Setup) -> Setup {
    let assumed = Setup {
        os: setup.os.or(Some(Os::Linux)),
        cpu: setup.cpu.or(Some(Cpu::X86_64)),
        ..setup.clone()
    };
    if let (None, Some(system)) = (setup.system(), assumed.system()) {
        output::say(format!("Assuming {system}; --platform names another."));
    }
    assumed
}

pub(super) fn describe(answer: &Answer<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(TorchStep::Install(torch, _)) = answer.plan.as_ref().map(|plan| &plan.torch) {
        lines.push(format!(
            "torch: {}, the newest that has these libraries",
            torch.version
        ));
    }
    for pick in &answer.picks {
        let mut line = format!(
            "{}: {} from {} ({})",
            pick.project, pick.filename, pick.source, pick.fit
        );
        line.extend(
            pick.required_by
                .iter()
                .map(|project| format!(", which {project} requires")),
        );
        lines.push(line);
        lines.extend(pick.reasons.iter().map(|reason| format!("  {reason}")));
    }
    lines.extend_from_slice(&answer.notes);
    for missing in &answer.missing {
        lines.push(format!("{}: no build fits", missing.project));
        lines.extend(missing.reasons.iter().map(|reason| format!("  {reason}")));
        for near in &missing.near {
            lines.push(format!(
                "  near match, not chosen: {} ({})",
                near.filename,
                near.reasons.join(", and ")
            ));
        }
    }
    lines
}
