//! Compares what a log says that a package was built for with the torch that it shows.

use super::{Case, Cause, Finding};
use crate::compat::{Environment, Evidence, Fit, Mismatch, Need, Needs, fit};
use crate::label::Label;

use crate::python::{Dotted, ProjectName, WheelTags};
use crate::pytorch::Accel;

impl Case<'_> {
    /// A finding about a GPU build that does not suit torch. If torch is CPU-only, that is the cause.
    pub(super) fn against_torch(
        &self,
        cause: Cause,
        package: Option<ProjectName>,
        predicate: &str,
    ) -> Finding {
        match &self.setup.torch {
            Some(torch) if self.setup.has_cpu_torch() => Finding::new(
                Cause::CpuTorch,
                package,
                format!("{predicate}, and torch {} is CPU-only", torch.version),
            ),
            Some(torch) => Finding::new(
                cause,
                package,
                format!("{predicate}, and torch is {}", torch.version),
            ),
            None => Finding::new(cause, package, predicate),
        }
    }

    /// Why a build with this label cannot load here, if the log shows enough to tell.
    pub(super) fn compare(&self, package: &ProjectName, label: &Label) -> Option<Finding> {
        let torch = self.setup.torch.as_ref()?;
        let accel = label.accel.one().filter(|accel| *accel != Accel::CPU);
        let needs = Needs {
            torch: Need::from_option(label.torch.one(), Evidence::FileName),
            accel: Need::from_option(accel.map(Into::into), Evidence::FileName),
            ..Needs::default()
        };
        let environment = Environment {
            torch: Some(torch.torch()),
            accel: torch.accel,
            ..Environment::default()
        };
        let tags = WheelTags::default();
        let Fit::Fails(mismatches) = fit(&tags, &needs, &environment) else {
            return None;
        };
        // A neighbouring CUDA minor has the same runtime library, and loads.
        let runtime = |accel: &Accel| (accel.backend, accel.version.map(Dotted::major));
        let findings = mismatches.iter().filter_map(|mismatch| match mismatch {
            Mismatch::Torch(built, _) => {
                let predicate = format!(
                    "was built for torch {built}, and torch is {}",
                    torch.version
                );
                Some(Finding::new(
                    Cause::TorchAbiMismatch,
                    Some(package.clone()),
                    predicate,
                ))
            }
            Mismatch::Accel(built, has)
                if built.iter().all(|built| runtime(&built) != runtime(has)) =>
            {
                let predicate = format!("was built for {}", built.title());
                Some(self.against_torch(
                    Cause::CudaRuntimeMissing,
                    Some(package.clone()),
                    &predicate,
                ))
            }
            _ => None,
        });
        findings.min_by_key(|finding| finding.cause != Cause::CpuTorch)
    }
}
