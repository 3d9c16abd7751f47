//! The only judge of compatibility. Indexes, constraints, pages, `pick` and `doctor` all ask it.

use itertools::Itertools;
use smallvec::SmallVec;
use strum::VariantArray;

use super::{Doubt, Environment, Mismatch, Need, Needs};
use crate::python::{Os, WheelTags};
use crate::pytorch::{Accel, Arch, Backend, Coverage, Gpu};

#[derive(Debug)]
pub(crate) enum Fit<'a> {
    Fits,
    /// Nothing rules it out, and something that could is unknown.
    Unproven(SmallVec<[Doubt<'a>; 2]>),
    Fails(SmallVec<[Mismatch<'a>; 2]>),
}

impl Fit<'_> {
    pub(crate) fn is_proven(&self) -> bool {
        matches!(self, Self::Fits)
    }

    pub(crate) fn fails(&self) -> bool {
        matches!(self, Self::Fails(_))
    }

    /// The halves of its reasons that are about the build, in one line.
    pub(crate) fn needs(&self) -> String {
        match self {
            Self::Fits => String::new(),
            Self::Unproven(doubts) => doubts.iter().map(Doubt::need).join("; "),
            Self::Fails(mismatches) => mismatches.iter().map(Mismatch::need).join("; "),
        }
    }

    /// Why it is not proven to fit, in sentences for the environment's user.
    pub(crate) fn reasons(&self) -> Vec<String> {
        match self {
            Self::Fits => Vec::new(),
            Self::Unproven(doubts) => doubts.iter().map(ToString::to_string).collect(),
            Self::Fails(mismatches) => mismatches.iter().map(ToString::to_string).collect(),
        }
    }
}

/// One thing about an environment that can rule a build out. Each is judged apart from the others.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Axis {
    Python,
    Platform,
    Abi,
    Torch,
    Accel,
    Gpu,
    Variant,
}

pub(crate) fn fit<'a>(tags: &'a WheelTags, needs: &'a Needs, environment: &Environment) -> Fit<'a> {
    fit_on(Axis::VARIANTS, tags, needs, environment)
}

pub(super) fn fit_on<'a>(
    axes: &[Axis],
    tags: &'a WheelTags,
    needs: &'a Needs,
    environment: &Environment,
) -> Fit<'a> {
    let mut judge = Judge {
        tags,
        needs,
        environment,
        mismatches: SmallVec::new(),
        doubts: SmallVec::new(),
    };
    for axis in axes {
        match axis {
            Axis::Python => judge.python(),
            Axis::Platform => judge.platform(),
            Axis::Abi => judge.cxx11abi(),
            Axis::Torch => judge.torch(),
            Axis::Accel => judge.accel(),
            Axis::Gpu => judge.gpu(),
            Axis::Variant => judge.variant(),
        }
    }
    if !judge.mismatches.is_empty() {
        Fit::Fails(judge.mismatches)
    } else if !judge.doubts.is_empty() {
        Fit::Unproven(judge.doubts)
    } else {
        Fit::Fits
    }
}

/// The doubts that stay, whatever torch and accelerator a build is installed beside.
pub(crate) fn open_questions(needs: &Needs) -> Vec<Doubt<'_>> {
    let mut doubts = Vec::new();
    if needs.torch == Need::Unknown && needs.container.is_none() {
        doubts.push(doubt_of_unknown_torch(needs));
    }
    if needs.accel == Need::Unknown {
        doubts.push(Doubt::AccelUnknown);
    }
    if !needs.variant.is_only_gpus() {
        doubts.push(Doubt::Variant(&needs.variant));
    }
    doubts
}

fn doubt_of_unknown_torch(needs: &Needs) -> Doubt<'_> {
    match &needs.torch_traces {
        Some(traces) => Doubt::TorchUndecided(traces),
        None => Doubt::TorchUnknown,
    }
}

struct Judge<'a, 'e> {
    tags: &'a WheelTags,
    needs: &'a Needs,
    environment: &'e Environment,
    mismatches: SmallVec<[Mismatch<'a>; 2]>,
    doubts: SmallVec<[Doubt<'a>; 2]>,
}

impl Judge<'_, '_> {
    fn python(&mut self) {
        let Some(python) = self.environment.python else {
            return;
        };
        if !self.tags.accepts(python) {
            self.mismatches.push(Mismatch::Python(self.tags, python));
        } else if let Some(range) = &self.needs.requires_python
            && !range.allows(python)
        {
            self.mismatches
                .push(Mismatch::RequiresPython(range, python));
        }
    }

    fn platform(&mut self) {
        let Some(system) = self.environment.system else {
            return;
        };
        if !self.tags.runs_on(system) {
            self.mismatches.push(Mismatch::System(self.tags, system));
            return;
        }
        let Some(has) = self.environment.baseline else {
            return;
        };
        let floors = || self.needs.floors(self.tags, system, self.environment.accel);
        if !floors().any(|floor| floor.is_none_or(|floor| has.satisfies(floor)))
            && let Some(floor) = floors().flatten().min()
        {
            self.mismatches.push(Mismatch::Baseline(floor, has));
        }
    }

    fn cxx11abi(&mut self) {
        let environment = self.environment;
        let is_linux = environment
            .system
            .is_none_or(|system| system.os == Os::Linux);
        if !is_linux || self.needs.torch.is_free() {
            return;
        }
        // What is built in a container has the ABI of that container's torch.
        let is_in_doubt = environment.torch.is_some() && self.needs.container.is_none();
        match (&self.needs.cxx11abi, environment.cxx11abi) {
            (&Need::Known(needed, _), Some(has)) if needed != has => {
                self.mismatches.push(Mismatch::Cxx11Abi(needed));
            }
            (&Need::Known(needed, _), None) if is_in_doubt => {
                self.doubts.push(Doubt::AbiUnstated(needed));
            }
            // A build that says nothing was made against PyTorch's own torch.
            (Need::Unknown, Some(has))
                if is_in_doubt && environment.stock_cxx11abi() != Some(has) =>
            {
                self.doubts.push(Doubt::AbiUnknown);
            }
            _ => {}
        }
    }

    fn torch(&mut self) {
        let environment = self.environment;
        let names_a_torch = environment.torch.is_some() || environment.container.is_some();
        if let Some(release) = self.needs.container {
            if environment.container != Some(release) {
                self.mismatches.push(Mismatch::Container(release));
            }
            return;
        }
        match (&self.needs.torch, environment.torch) {
            (Need::Unknown, Some(has))
                if let Some(traces) = &self.needs.torch_traces
                    && !has.is_nightly()
                    && traces.rules_out(has.version) =>
            {
                self.mismatches.push(Mismatch::TorchTraces(traces, has));
                return;
            }
            (Need::Unknown, _) if names_a_torch => {
                self.doubts.push(doubt_of_unknown_torch(self.needs));
            }
            (&Need::Known(built, _), None) => self.doubts.push(Doubt::TorchUnstated(built)),
            (&Need::Known(built, _), Some(has)) if !built.accepts(has) => {
                self.mismatches.push(Mismatch::Torch(built, has));
                return;
            }
            (&Need::Known(built, _), Some(has)) if built.is_nightly() && built != has => {
                // A nightly target stands for all nightlies of its minor, and names no patch.
                let is_one_nightly =
                    has.version.patch().is_some() || environment.container.is_some();
                if is_one_nightly {
                    self.doubts.push(Doubt::OtherNightly(built));
                }
            }
            _ => {}
        }
        if let (Some(range), Some(has)) = (&self.needs.requires_torch, environment.torch)
            && !has.is_within(range)
        {
            self.mismatches.push(Mismatch::RequiresTorch(range, has));
        }
    }

    fn accel(&mut self) {
        match (&self.needs.accel, self.environment.accel) {
            (Need::Unknown, Some(_)) => self.doubts.push(Doubt::AccelUnknown),
            (Need::Known(built, _), None) => {
                // A container has one torch, and so one accelerator.
                if built.only().is_some() && self.needs.container.is_none() {
                    self.doubts.push(Doubt::AccelUnstated(built));
                }
            }
            (Need::Known(built, _), Some(has)) => {
                // The one torch for macOS serves both the CPU and Metal.
                let is_mac = self
                    .environment
                    .system
                    .is_some_and(|system| system.os == Os::Mac);
                if is_mac && has == Accel::CPU && built.only() == Some(Accel::METAL) {
                    return;
                }
                if let Some(serving) = built.iter().find(|accel| accel.covers(has)) {
                    // `cuda12` is for every 12.x, but compiled code for a bare `rocm` is for one
                    // version that nobody named.
                    let lacks_version =
                        serving.version.is_none() && has.to_minor().version.is_some();
                    if lacks_version && !self.tags.is_pure() {
                        self.doubts.push(Doubt::AccelUnknown);
                    }
                } else if built.iter().any(|accel| has.covers(accel)) {
                    self.doubts.push(Doubt::AccelUnstated(built));
                } else {
                    self.mismatches.push(Mismatch::Accel(built, has));
                }
            }
            (Need::Unknown, None) | (Need::Free, _) => {}
        }
    }

    fn gpu(&mut self) {
        let Some(gpu) = &self.environment.gpu else {
            return;
        };
        let stated = self.needs.stated_gpu_pieces();
        let sampled = &self.needs.sampled_gpu_code;
        let is_sampled = sampled.iter().any(|piece| gpu.is_of_maker_in(piece));
        if !stated.is_empty() {
            self.gpu_in_stated_code(gpu, &stated);
        } else if !is_sampled {
            self.gpu_without_known_code(gpu);
        }
        if is_sampled {
            // Each source file may have a list of its own, so a sample proves neither fit nor failure.
            match gpu.coverage(sampled) {
                Coverage::All if stated.is_empty() => {
                    self.doubts.push(Doubt::GpuOnlySampled(gpu.clone()));
                }
                Coverage::All => {}
                Coverage::Some => self.doubts.push(Doubt::PartOfGpuCode(gpu.clone())),
                Coverage::None => self.doubts.push(Doubt::GpuNotInSample(gpu.clone())),
            }
        }
    }

    fn gpu_in_stated_code(&mut self, gpu: &Gpu, pieces: &[Vec<Arch>]) {
        let names_its_maker = pieces.iter().any(|piece| gpu.is_of_maker_in(piece));
        match gpu.coverage(pieces) {
            Coverage::All => {}
            Coverage::Some => self.doubts.push(Doubt::PartOfGpuCode(gpu.clone())),
            // A wheel for several makers may have code for this one in a form that was not read.
            Coverage::None if !names_its_maker && self.has_library_among_others(gpu) => {
                self.doubts.push(Doubt::GpusUnknown);
            }
            Coverage::None => {
                let mut archs = self.needs.archs();
                if names_its_maker {
                    archs.retain(|arch| gpu.is_of_maker_in(std::slice::from_ref(arch)));
                }
                self.mismatches.push(Mismatch::Gpu(archs, gpu.clone()));
            }
        }
    }

    fn has_library_among_others(&self, gpu: &Gpu) -> bool {
        let accels = self.needs.accel.value();
        accels.is_some_and(|accels| {
            accels.only().is_none() && accels.iter().any(|accel| can_drive(accel, gpu))
        })
    }

    fn gpu_without_known_code(&mut self, gpu: &Gpu) {
        if self.needs.gpu_code.is_free() {
            return;
        }
        let accels = self.needs.accel.value();
        if accels.is_none_or(|accels| accels.iter().any(|accel| can_drive(accel, gpu))) {
            self.doubts.push(Doubt::GpusUnknown);
        } else {
            self.mismatches.push(Mismatch::Gpu(Vec::new(), gpu.clone()));
        }
    }

    fn variant(&mut self) {
        let variant = &self.needs.variant;
        if variant.is_empty() {
            return;
        }
        if let Some(wanted) = &self.environment.variant {
            if wanted != variant {
                self.mismatches.push(Mismatch::Variant(variant));
            }
            return;
        }
        let is_chosen_by_gpu = self.environment.gpu.is_some()
            && variant.is_only_gpus()
            && !self.needs.gpu_pieces().is_empty();
        if !is_chosen_by_gpu {
            self.doubts.push(Doubt::Variant(variant));
        }
    }
}

fn can_drive(accel: Accel, gpu: &Gpu) -> bool {
    match accel.backend {
        Backend::Cuda => matches!(gpu, Gpu::Nvidia(_)),
        Backend::Rocm => matches!(gpu, Gpu::Amd(_)),
        backend => matches!(
            backend,
            Backend::Vulkan | Backend::OpenCl | Backend::DirectMl
        ),
    }
}

#[cfg(test)]
mod tests;
