//! The only judge of compatibility. Indexes, constraints, pages, `pick` and `doctor` all ask it.

use smallvec::SmallVec;

use super::{Doubt, Environment, Mismatch, Need, Needs};
use crate::python::{Os, WheelTags};
use crate::pytorch::{Accel, Backend, Coverage, Gpu};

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

    /// Why it is not proven to fit, in sentences for the environment's user.
    pub(crate) fn reasons(&self) -> Vec<String> {
        match self {
            Self::Fits => Vec::new(),
            Self::Unproven(doubts) => doubts.iter().map(ToString::to_string).collect(),
            Self::Fails(mismatches) => mismatches.iter().map(ToString::to_string).collect(),
        }
    }
}

pub(crate) fn fit<'a>(tags: &'a WheelTags, needs: &'a Needs, environment: &Environment) -> Fit<'a> {
    let mut judge = Judge {
        tags,
        needs,
        environment,
        mismatches: SmallVec::new(),
        doubts: SmallVec::new(),
    };
    judge.python();
    judge.platform();
    judge.cxx11abi();
    judge.torch();
    judge.accel();
    judge.gpu();
    judge.variant();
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
        doubts.push(Doubt::TorchUnknown);
    }
    if needs.accel == Need::Unknown {
        doubts.push(Doubt::AccelUnknown);
    }
    if !needs.variant.is_only_gpus() {
        doubts.push(Doubt::Variant(&needs.variant));
    }
    doubts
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
        let mut floors = self.needs.floors(self.tags, system);
        if !floors.any(|floor| floor.is_none_or(|floor| has.satisfies(floor)))
            && let Some(floor) = self.needs.lowest_floor(self.tags, system)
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
            (Need::Unknown, _) if names_a_torch => self.doubts.push(Doubt::TorchUnknown),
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
        let pieces = self.needs.gpu_pieces();
        if pieces.is_empty() {
            self.gpu_without_known_code(gpu);
            return;
        }
        match gpu.coverage(&pieces) {
            Coverage::All => {}
            Coverage::Some => self.doubts.push(Doubt::PartOfGpuCode(gpu.clone())),
            // Only NVIDIA's code is read from a binary, so a wheel for several makers may have more.
            Coverage::None
                if matches!(gpu, Gpu::Amd(_)) && self.has_library_among_others(Backend::Rocm) =>
            {
                self.doubts.push(Doubt::GpusUnknown);
            }
            Coverage::None => self
                .mismatches
                .push(Mismatch::Gpu(self.needs.archs(), gpu.clone())),
        }
    }

    fn has_library_among_others(&self, backend: Backend) -> bool {
        let accels = self.needs.accel.value();
        accels.is_some_and(|accels| {
            accels.only().is_none() && accels.iter().any(|accel| accel.backend == backend)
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
mod tests {
    use super::*;
    use crate::compat::{Accels, Evidence};
    use crate::python::{Baseline, Dotted, Python, System};
    use crate::pytorch::Torch;

    fn machine() -> Environment {
        Environment {
            python: Some(Python::regular(12)),
            system: Some(System::LINUX_X86_64),
            baseline: Some(Baseline::Glibc(Dotted::new(&[2, 31]))),
            torch: "2.9.1".parse().ok(),
            accel: "cu128".parse().ok(),
            cxx11abi: Some(true),
            ..Environment::default()
        }
    }

    fn known<T>(value: T) -> Need<T> {
        Need::Known(value, Evidence::Rule)
    }

    fn built_for(torch: &str, accel: &str) -> Needs {
        let accel: Accel = accel.parse().unwrap();
        Needs {
            torch: known(torch.parse().unwrap()),
            accel: known(accel.into()),
            ..Needs::default()
        }
    }

    fn verdict_on(platform: &str, needs: &Needs, environment: &Environment) -> String {
        let tags = WheelTags::parse("cp39", "abi3", platform);
        let fit = fit(&tags, needs, environment);
        let reasons = fit.reasons().join(" / ");
        match fit {
            Fit::Fits => "fits".to_owned(),
            Fit::Unproven(_) => format!("unproven: {reasons}"),
            Fit::Fails(_) => format!("fails: {reasons}"),
        }
    }

    fn verdict(needs: &Needs) -> String {
        verdict_on("linux_x86_64", needs, &machine())
    }

    #[test]
    fn a_neighbouring_minor_fails() {
        for (torch, accel, expected) in [
            ("2.9.0", "cu12", "fits"),
            (">=2.8", "cuda12.8.1", "fits"),
            ("2.8", "cu128", "fails: built for torch 2.8; you have 2.9.1"),
            (
                "2.9",
                "cu126",
                "fails: built for CUDA 12.6; your torch is for CUDA 12.8",
            ),
            (
                "2.9.0.dev20250801",
                "cu128",
                "fails: built for torch 2.9.0.dev20250801; you have 2.9.1",
            ),
        ] {
            assert_eq!(verdict(&built_for(torch, accel)), expected);
        }
    }

    #[test]
    fn an_exact_release_and_a_range_in_metadata_fit_nothing_else() {
        let pinning = |patch| Needs {
            torch: known(Torch::exactly(Dotted::new(&[2, 9, patch]))),
            ..built_for("2.9", "cu128")
        };
        assert_eq!(verdict(&pinning(1)), "fits");
        assert_eq!(
            verdict(&pinning(0)),
            "fails: built for torch 2.9.0 only; you have 2.9.1"
        );
        let limited = Needs {
            requires_torch: "<2.9.1".parse().ok(),
            ..built_for("2.9", "cu128")
        };
        assert_eq!(
            verdict(&limited),
            "fails: requires torch<2.9.1; you have 2.9.1"
        );
    }

    #[test]
    fn the_unknown_is_unproven_and_the_free_fits() {
        let with_torch = |torch| Needs {
            torch,
            ..built_for("2.9", "cu128")
        };
        assert_eq!(
            verdict(&with_torch(Need::Unknown)),
            "unproven: nothing says which torch it was built for"
        );
        assert_eq!(verdict(&with_torch(Need::Free)), "fits");
    }

    #[test]
    fn any_one_of_several_accelerators_will_do() {
        let with_libraries = |names: [&str; 2]| Needs {
            accel: known(Accels(
                names.iter().map(|name| name.parse().unwrap()).collect(),
            )),
            ..built_for("2.9", "cpu")
        };
        assert_eq!(verdict(&with_libraries(["cu12", "cu13"])), "fits");
        assert_eq!(
            verdict(&with_libraries(["cu11", "cu13"])),
            "fails: built for CUDA 11 or CUDA 13; your torch is for CUDA 12.8"
        );
    }

    #[test]
    fn an_unknown_abi_is_taken_for_that_of_pytorchs_own_build() {
        let needs = built_for("2.9", "cu128");
        let old_abi = Needs {
            cxx11abi: known(false),
            ..needs.clone()
        };
        assert!(verdict(&old_abi).starts_with("fails: built with the pre-C++11 ABI"));
        let custom_torch = Environment {
            cxx11abi: Some(false),
            ..machine()
        };
        assert_eq!(verdict_on("linux_x86_64", &old_abi, &custom_torch), "fits");
        assert!(
            verdict_on("linux_x86_64", &needs, &custom_torch)
                .starts_with("unproven: nothing says which C++ ABI")
        );
    }

    #[test]
    fn the_binary_raises_the_glibc_floor_of_the_tag() {
        let needs = built_for("2.9", "cu128");
        let newer = Needs {
            glibc: "2.32".parse().ok(),
            ..needs.clone()
        };
        let on = |platform, needs| verdict_on(platform, needs, &machine());
        assert_eq!(on("manylinux_2_28_x86_64", &needs), "fits");
        assert_eq!(
            on("manylinux_2_28_x86_64", &newer),
            "fails: needs glibc 2.32; you have glibc 2.31"
        );
        assert_eq!(
            on("musllinux_1_2_x86_64", &needs),
            "fails: needs musl 1.2; you have glibc 2.31"
        );
    }

    #[test]
    fn a_gpu_is_judged_piece_by_piece() {
        let on = |gpu: &str, needs| {
            verdict_on(
                "linux_x86_64",
                needs,
                &Environment {
                    gpu: gpu.parse().ok(),
                    ..machine()
                },
            )
        };
        let unread = built_for("2.9", "cu128");
        let pieces = serde_json::from_str(r#"[["sm80", "ptx80"], ["sm90a"]]"#).unwrap();
        let two_pieces = Needs {
            gpu_code: known(pieces),
            ..unread.clone()
        };
        let hopper = Needs {
            variant: "hopper".parse().unwrap(),
            ..unread.clone()
        };
        assert_eq!(on("sm90", &two_pieces), "fits");
        assert_eq!(
            on("sm120", &two_pieces),
            "unproven: only part of its GPU code runs on sm120"
        );
        assert_eq!(
            on("sm89", &hopper),
            "fails: has GPU code for sm90; yours is sm89"
        );
        assert_eq!(on("sm90", &hopper), "fits");
        assert_eq!(
            on("sm90", &unread),
            "unproven: nothing says which GPUs it has code for"
        );
    }
}
