//! The name of a kernel's folder `build/<variant>/`, as the `kernels` client reads it.
//!
//! The current names are like `torch-2.15-cuda-13.2-cpython-3.12-abi3-x86_64-linux`, and the legacy
//! ones like `torch210-cxx11-cu128-x86_64-linux`.

use itertools::Itertools;

use crate::label::Label;
use crate::python::{Dotted, Python, System};
use crate::pytorch::{Accel, Backend, Torch};

/// What a build with a legacy name is compiled for.
const LEGACY_PYTHON: u8 = 9;

/// What the name of a variant's folder says.
#[derive(Default)]
pub(crate) struct Variant {
    pub(super) label: Label,
    pub(super) works_with_any_torch: bool,
    pub(super) system: Option<System>,
    /// The oldest Python of a compiled build. It is free-threaded if the build loads in those too.
    pub(super) python: Option<Python>,
}

impl Variant {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        match &name.split('-').collect_vec()[..] {
            ["torch", "universal"] | ["sdk"] => Some(Self::python_alone(None)),
            ["torch" | "mlx" | "sdk", backend] => {
                Some(Self::python_alone(Some(legacy_accel(backend)?)))
            }
            [build @ .., "cpython", version, abi, cpu, os] => {
                Self::current(build)?.on(python(version, abi)?, cpu, os)
            }
            [framework @ .., backend, cpu, os] => Self::legacy(framework, legacy_accel(backend)?)?
                .on(Python::regular(LEGACY_PYTHON), cpu, os),
            _ => None,
        }
    }

    /// Whether `name` was meant as a variant's, also if it is not understood. Build tools leave
    /// folders of their own in `build/`, such as `lib.linux-x86_64-cpython-311`.
    pub(crate) fn looks_like(name: &str) -> bool {
        let frameworks = ["torch", "tvm-ffi", "mlx", "sdk"];
        let systems = ["-linux", "-darwin", "-windows"];
        let has_framework = frameworks.iter().any(|start| name.starts_with(start));
        (has_framework && name.contains('-')) || systems.iter().any(|end| name.ends_with(end))
    }

    fn python_alone(accel: Option<Accel>) -> Self {
        Self::new(None, None, accel)
    }

    fn new(torch: Option<Torch>, abi: Option<&str>, accel: Option<Accel>) -> Self {
        Self {
            label: Label {
                torch: torch.into(),
                accel: accel.into(),
                cxx11abi: abi.map(|abi| abi == "cxx11").into(),
                ..Label::default()
            },
            works_with_any_torch: torch.is_none(),
            ..Self::default()
        }
    }

    /// `words` name the framework, and then the backend.
    fn current(words: &[&str]) -> Option<Self> {
        let (torch, abi, backend) = match words {
            ["sdk"] => return Some(Self::new(None, None, None)),
            ["sdk", backend @ ..] | ["tvm", "ffi", _, backend @ ..] => (None, None, backend),
            ["torch", "stable", "abi", floor, backend @ ..] => {
                (Some(Torch::and_later(dotted(floor)?)), None, backend)
            }
            ["torch", minor, abi @ ("cxx11" | "cxx98"), backend @ ..] => {
                (Some(Torch::release(dotted(minor)?)), Some(*abi), backend)
            }
            ["torch", minor, backend @ ..] => (Some(Torch::release(dotted(minor)?)), None, backend),
            _ => return None,
        };
        let accel = match backend {
            [name] => name.parse().ok()?,
            [name, version] => format!("{name}{}", dotted(version)?).parse().ok()?,
            _ => return None,
        };
        Some(Self::new(torch, abi, Some(accel)))
    }

    fn legacy(framework: &[&str], accel: Accel) -> Option<Self> {
        let release = |word: &str| packed_torch(word.strip_prefix("torch")?).map(Torch::release);
        let (torch, abi) = match *framework {
            ["tvm", ffi] if ffi.starts_with("ffi") => (None, None),
            ["torch", "stable", abi] => (
                Some(Torch::and_later(packed_torch(abi.strip_prefix("abi")?)?)),
                None,
            ),
            [torch] => (Some(release(torch)?), None),
            [torch, abi @ ("cxx11" | "cxx98")] => (Some(release(torch)?), Some(abi)),
            _ => return None,
        };
        Some(Self::new(torch, abi, Some(accel)))
    }

    /// The same, compiled for a Python and a system.
    fn on(self, python: Python, cpu: &str, os: &str) -> Option<Self> {
        let platform = match os {
            "linux" => format!("linux_{cpu}"),
            "darwin" => format!("macosx_11_0_{cpu}"),
            "windows" => format!("win_{cpu}"),
            _ => return None,
        };
        Some(Self {
            system: Some(platform.parse().ok()?),
            python: Some(python),
            ..self
        })
    }
}

fn python(version: &str, abi: &str) -> Option<Python> {
    Some(Python {
        minor: version.strip_prefix("3.")?.parse().ok()?,
        free_threaded: match abi {
            "abi3" => false,
            "abi3t" => true,
            _ => return None,
        },
    })
}

/// A major and a minor.
fn dotted(text: &str) -> Option<Dotted> {
    text.parse()
        .ok()
        .filter(|version: &Dotted| version.parts().len() == 2)
}

/// Here the first digit is always the major, so `210` is 2.10.
fn packed_torch(digits: &str) -> Option<Dotted> {
    let (major, minor) = digits.split_at_checked(1)?;
    Some(Dotted::new(&[major.parse().ok()?, minor.parse().ok()?]))
}

/// For a backend the last digit is the minor, so `100` is 10.0. The client makes one exception.
fn packed_backend(digits: &str) -> Option<Dotted> {
    if digits == "714" {
        return Some(Dotted::new(&[7, 14]));
    }
    let number: u16 = digits.parse().ok()?;
    Some(Dotted::new(&[number / 10, number % 10]))
}

/// `cu128`, `rocm72`, `xpu20260` or `metal`.
fn legacy_accel(word: &str) -> Option<Accel> {
    let (name, digits) = word.split_at(
        word.find(|c: char| c.is_ascii_digit())
            .unwrap_or(word.len()),
    );
    match name {
        "cu" => word.parse().ok(),
        "rocm" => Some(Accel {
            backend: Backend::Rocm,
            version: packed_backend(digits),
        }),
        "npu" => Some(Accel {
            backend: Backend::Cann,
            version: None,
        }),
        backend => backend.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variants_name_gives_its_torch_accelerator_and_system() {
        let read = |name| {
            let Variant {
                label,
                works_with_any_torch,
                system,
                ..
            } = Variant::parse(name)?;
            let torch = label
                .torch
                .one()
                .map_or_else(|| "any".into(), |torch| torch.to_string());
            let rest = [
                label.accel.one().map(|a| a.to_string()),
                label.cxx11abi.one().map(|a| a.to_string()),
                system.map(|s| s.to_string()),
            ];
            assert_eq!(works_with_any_torch, label.torch.is_silent());
            Some(
                [torch]
                    .into_iter()
                    .chain(rest.into_iter().flatten())
                    .join(" "),
            )
        };
        for (name, meaning) in [
            (
                "torch210-cxx11-cu128-x86_64-linux",
                "2.10 cuda12.8 true linux_x86_64",
            ),
            (
                "torch26-cxx98-cu118-aarch64-linux",
                "2.6 cuda11.8 false linux_aarch64",
            ),
            ("torch213-metal-aarch64-darwin", "2.13 metal macosx_arm64"),
            (
                "torch213-cxx11-rocm72-x86_64-linux",
                "2.13 rocm7.2 true linux_x86_64",
            ),
            ("torch29-xpu20260-x86_64-windows", "2.9 xpu win_amd64"),
            (
                "torch-stable-abi29-cu130-x86_64-linux",
                ">=2.9 cuda13.0 linux_x86_64",
            ),
            ("tvm-ffi01-cu130-x86_64-linux", "any cuda13.0 linux_x86_64"),
            ("torch-cuda", "any cuda"),
            (
                "torch215-rocm100-x86_64-linux",
                "2.15 rocm10.0 linux_x86_64",
            ),
            (
                "torch213-rocm714-x86_64-linux",
                "2.13 rocm7.14 linux_x86_64",
            ),
            (
                "torch-2.15-cuda-13.2-cpython-3.12-abi3-x86_64-linux",
                "2.15 cuda13.2 linux_x86_64",
            ),
            (
                "torch-2.10-cxx11-cpu-cpython-3.15-abi3t-aarch64-linux",
                "2.10 cpu true linux_aarch64",
            ),
            (
                "torch-2.15-xpu-2026.0-cpython-3.9-abi3-x86_64-windows",
                "2.15 xpu2026.0 win_amd64",
            ),
            (
                "torch-stable-abi-2.11-rocm-10.0-cpython-3.9-abi3-x86_64-linux",
                ">=2.11 rocm10.0 linux_x86_64",
            ),
            (
                "tvm-ffi-0.1-metal-cpython-3.12-abi3-aarch64-darwin",
                "any metal macosx_arm64",
            ),
            (
                "sdk-cuda-12.8-cpython-3.12-abi3-x86_64-linux",
                "any cuda12.8 linux_x86_64",
            ),
            ("sdk-cpython-3.12-abi3-x86_64-linux", "any linux_x86_64"),
            ("sdk-rocm", "any rocm"),
            ("sdk", "any"),
            ("mlx-metal", "any metal"),
            ("torch-universal", "any"),
        ] {
            assert_eq!(read(name).as_deref(), Some(meaning), "{name}");
        }
        for name in [
            "",
            "torch",
            "torch-ext",
            "lib.linux-x86_64-cpython-311",
            "torch2-cpu-x86_64-linux",
            "torch-2.15-cuda-13.2-x86_64-linux",
            "torch-2.15-cuda-13.2-cpython-3.12-abi4-x86_64-linux",
        ] {
            assert_eq!(read(name), None, "{name}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(400))]

        #[test]
        fn a_name_that_is_understood_says_what_it_is_compiled_for_or_that_it_is_not(
            name in "(torch|sdk|mlx|tvm-ffi)([0-9]{0,4}|-stable-abi)(-(2\\.[0-9]{1,6}|cuda|cu128|rocm[0-9]{0,6}|cpu|é|)){0,3}\
                     (-cpython-3\\.[0-9]{1,3}-abi3t?)?(-x86_64-linux)?"
        ) {
            if let Some(variant) = Variant::parse(&name) {
                assert_eq!(variant.system.is_some(), name.ends_with("-linux"));
                assert_eq!(variant.python.is_some(), variant.system.is_some());
            }
        }
    }
}
