//! The place where a build would be installed: a user's machine, or all machines of a target.

use crate::python::{Baseline, Cpu, Dotted, Os, Python, System};
use crate::pytorch::{Accel, Gpu, Target, Torch, TorchBuilds, Variant};

/// A machine, or as much of one as a question names. What is `None` rules no build out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    pub python: Option<Python>,
    pub system: Option<System>,
    pub baseline: Option<Baseline>,
    /// Without a patch number, it stands for any release of that minor.
    pub torch: Option<Torch>,
    /// What its torch is built for.
    pub accel: Option<Accel>,
    /// The NVIDIA container that its torch came with.
    pub container: Option<Dotted>,
    pub cxx11abi: Option<bool>,
    pub gpu: Option<Gpu>,
    /// The variant that was asked for. An empty one asks for a build that is no variant.
    pub variant: Option<Variant>,
}

impl Environment {
    /// The machines of one `system` that have the torch of `target`.
    pub(crate) fn of_target(target: &Target, system: Option<System>) -> Self {
        let is_prerelease = target.nightly || target.container.is_some();
        let torch = target.torch.map(if is_prerelease {
            Torch::nightly
        } else {
            Torch::release
        });
        let mut environment = Self {
            system,
            torch,
            accel: target.accel,
            container: target.container,
            variant: Some(target.variant.clone().unwrap_or_default()),
            ..Self::default()
        };
        environment.cxx11abi = target.cxx11abi.or_else(|| environment.stock_cxx11abi());
        environment
    }

    /// The target that its torch belongs to, leaving aside any variant.
    pub(crate) fn target(&self) -> Target {
        let is_linux = self.system.is_none_or(|system| system.os == Os::Linux);
        let has_unusual_abi =
            is_linux && self.container.is_none() && self.cxx11abi != self.stock_cxx11abi();
        Target {
            torch: self.torch.map(|torch| torch.version.to_minor()),
            accel: self.accel.map(Accel::to_minor),
            nightly: self.container.is_none() && self.torch.is_some_and(Torch::is_nightly),
            container: self.container,
            cxx11abi: if has_unusual_abi { self.cxx11abi } else { None },
            variant: None,
        }
    }

    /// Whether its torch is the build that PyPI has for its system.
    pub(crate) fn has_pypi_torch(&self, builds: &TorchBuilds) -> bool {
        let (Some(torch), Some(system), Some(accel)) = (self.torch, self.system, self.accel) else {
            return false;
        };
        let has_stock_abi = self.cxx11abi.is_none() || self.cxx11abi == self.stock_cxx11abi();
        !torch.is_nightly()
            && has_stock_abi
            && builds.on_pypi(torch.version, system) == Some(accel.to_minor())
    }

    /// The C++ ABI that PyTorch's own build of its torch has on Linux. A container's torch is
    /// NVIDIA's own build.
    pub(crate) fn stock_cxx11abi(&self) -> Option<bool> {
        if self.container.is_some() {
            return None;
        }
        let cpu = self.system.map_or(Cpu::X86_64, |system| system.cpu);
        TorchBuilds::cxx11abi(self.torch?.version, self.accel, cpu)
    }
}
