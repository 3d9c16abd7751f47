//! The flags with which `pick` and `doctor` are told about an environment, and what both print of a choice.

use std::path::PathBuf;

use super::output;
use crate::client::pick::{Choice, Installer, Invocation};
use crate::client::{Probe, Setup};
use crate::label::TorchInstall;
use crate::python::{Baseline, Cpu, Dotted, Os, Platform, Python};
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

    pub(crate) fn command(
        &self,
        choice: &Choice,
        setup: &Setup,
        probe: Option<&Probe>,
    ) -> Option<String> {
        let installer = self.installer.unwrap_or(if setup.uses_uv {
            Installer::Uv
        } else {
            Installer::Pip
        });
        choice.command(
            setup,
            &Invocation {
                installer,
                python: self.python.as_deref(),
                probe,
            },
        )
    }
}

/// Installers refuse a wheel for another platform, so this guess cannot install a wrong build.
pub(super) fn assume_platform(setup: &Setup) -> Setup {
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

pub(super) fn describe(choice: &Choice) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(choice.new_torch.iter().map(|torch| {
        format!(
            "torch: {}, the newest that has these libraries",
            torch.version
        )
    }));
    for pick in &choice.picks {
        lines.push(format!(
            "{}: {} from {} ({})",
            pick.project, pick.filename, pick.source, pick.fit
        ));
        lines.extend(pick.reasons.iter().map(|reason| format!("  {reason}")));
    }
    for missing in &choice.missing {
        lines.push(format!("{}: no build fits", missing.project));
        lines.extend(missing.reasons.iter().map(|reason| format!("  {reason}")));
        lines.extend(missing.near.iter().map(|near| {
            format!(
                "  near match, not chosen: {} ({})",
                near.filename,
                near.reasons.join(", and ")
            )
        }));
    }
    lines
}
