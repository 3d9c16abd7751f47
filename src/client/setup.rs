//! A user's environment, as far as a probe, a log or flags have shown it.

use std::fmt;

use itertools::Itertools;

use crate::compat::Environment;
use crate::label::TorchInstall;
use crate::python::{Baseline, Cpu, Os, Python, System};
use crate::pytorch::{Accel, Gpu, TorchBuilds, Variant};

#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub python: Option<Python>,
    /// With the version that its METADATA has, which is the one that installers compare.
    pub torch: Option<TorchInstall>,
    pub os: Option<Os>,
    pub cpu: Option<Cpu>,
    pub baseline: Option<Baseline>,
    pub gpu: Option<Gpu>,
    /// The newest CUDA major that NVIDIA's driver runs.
    pub driver_cuda: Option<u16>,
    /// Torch's C++ ABI, where it was seen and need not be looked up.
    pub cxx11abi: Option<bool>,
    pub variant: Option<Variant>,
    pub uses_uv: bool,
}

impl Setup {
    pub(crate) fn system(&self) -> Option<System> {
        Some(System {
            os: self.os?,
            cpu: self.cpu?,
        })
    }

    pub(crate) fn accel(&self) -> Option<Accel> {
        self.torch.as_ref()?.accel
    }

    pub(crate) fn has_cpu_torch(&self) -> bool {
        self.accel() == Some(Accel::CPU)
    }

    /// What `fit` judges. A torch that names no build is PyPI's, and has the ABI of PyTorch's own.
    pub(crate) fn environment(&self, builds: &TorchBuilds) -> Environment {
        let torch = self.torch.as_ref();
        let release =
            torch.filter(|torch| !torch.torch().is_nightly() && torch.container.is_none());
        let on_pypi = || {
            builds.on_pypi(
                release
                    .filter(|torch| !torch.version.is_local())?
                    .torch()
                    .version,
                self.system()?,
            )
        };
        let accel = self.accel().or_else(on_pypi);
        let stock_abi = || {
            TorchBuilds::cxx11abi(
                release?.torch().version,
                accel,
                self.cpu.unwrap_or(Cpu::X86_64),
            )
        };
        Environment {
            python: self.python,
            system: self.system(),
            baseline: self.baseline,
            torch: torch.map(TorchInstall::torch),
            accel,
            container: torch.and_then(|torch| torch.container),
            cxx11abi: self.cxx11abi.or_else(stock_abi),
            gpu: self.gpu.clone(),
            variant: self.variant.clone(),
        }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        serde_json::json!({
            "python": self.python,
            "torch": self.torch.as_ref().map(|torch| torch.version.clone().without_local().to_string()),
            "accel": self.accel(),
            "cxx11abi": self.cxx11abi,
            "platform": self.system(),
            "gpu": self.gpu,
        })
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.python.map(|python| format!("Python {python}")),
            self.torch
                .as_ref()
                .map(|torch| format!("torch {}", torch.version)),
            self.accel().map(Accel::title),
            self.system().map(System::title),
            self.baseline.map(|baseline| baseline.to_string()),
            self.gpu.as_ref().map(|gpu| format!("GPU {gpu}")),
        ];
        parts
            .into_iter()
            .flatten()
            .pad_using(1, |_| "not shown".into())
            .format(", ")
            .fmt(f)
    }
}
