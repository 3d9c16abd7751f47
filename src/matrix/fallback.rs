//! What PyPI may supply of a project, on a machine for which the site has no build of it.

use serde::{Deserialize, Serialize};

use super::Build;
use crate::compat::Environment;
use crate::python::ProjectName;
use crate::pytorch::{TorchBuilds, projects};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fallback {
    /// Whatever it has, as if the site were not there.
    Anything,
    /// A wheel, so that nothing compiles.
    Wheel,
    /// A wheel, beside PyPI's own torch alone. The project pins its torch, so an installer finds
    /// the right release, but each wheel on PyPI is built for PyPI's torch.
    WheelForPypiTorch,
    /// Nothing, since its wheel there may be for another torch.
    Nothing,
}

impl Fallback {
    /// The strictest that any of its builds calls for, unless a rule decides.
    pub(super) fn of(project: &ProjectName, builds: &[&Build<'_>], has_empty_cells: bool) -> Self {
        let ruled = builds.iter().find_map(|build| build.rules.fallback());
        let is_pinned = builds.iter().any(|build| build.rules.pin() == Some(true));
        match ruled {
            Some(true) => return Self::Anything,
            Some(false) => return Self::Nothing,
            None if is_pinned => return Self::Nothing,
            None => {}
        }
        if projects::comes_with_torch(project) || projects::is_torch_companion(project) {
            return Self::Anything;
        }
        let accepted = builds.iter().filter(|build| !build.is_disowned());
        match accepted.map(|build| Self::of_build(build)).max() {
            // Only a failed or skipped cell is known of it, which shows that it is built for each torch.
            None if has_empty_cells => Self::Nothing,
            strictest => strictest.unwrap_or(Self::Anything),
        }
    }

    fn of_build(build: &Build<'_>) -> Self {
        let needs = &build.needs;
        let names_a_build =
            needs.is_for_a_torch() || needs.accel.is_known() || needs.has_known_gpu_code();
        // Nothing ties it to a torch or a GPU: it is pure, or unread and unlabelled.
        let is_untied = !names_a_build
            && !build.is_known_extension()
            && (build.name().tags.is_pure() || !build.requires_torch());
        if build.is_ordinary() || is_untied {
            Self::Anything
        } else if needs.torch.is_free()
            && (build.has_compiled_code() || !build.is_known_extension())
        {
            Self::Wheel
        } else if build.pins_torch() {
            Self::WheelForPypiTorch
        } else {
            Self::Nothing
        }
    }

    /// What it comes to on one kind of machine.
    pub(crate) fn on(self, machine: &Environment, builds: &TorchBuilds) -> Self {
        self.beside(machine.has_pypi_torch(builds))
    }

    /// Whether PyPI may supply only a wheel. None when it may supply nothing.
    pub(crate) fn only_wheels(self) -> Option<bool> {
        match self {
            Self::Anything => Some(false),
            Self::Wheel => Some(true),
            Self::WheelForPypiTorch | Self::Nothing => None,
        }
    }

    pub(crate) fn beside(self, has_pypi_torch: bool) -> Self {
        match self {
            Self::WheelForPypiTorch if has_pypi_torch => Self::Wheel,
            Self::WheelForPypiTorch => Self::Nothing,
            other => other,
        }
    }
}
