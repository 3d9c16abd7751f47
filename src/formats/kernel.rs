//! A Hugging Face kernel's `metadata.json`, and the name of the variant folder that holds it.
//!
//! Old builds lack most keys, so each is optional. Torch, CUDA and the platform are only in the
//! folder's name, and the GPUs only in the file.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use crate::label::Label;
use crate::model::{Context, Kernel, KernelOrigin};
use crate::python::{Dotted, System};
use crate::pytorch::{Accel, Arch, Backend, Torch};
use crate::report::{Code, Report};

pub(crate) const FILE_NAME: &str = "metadata.json";
pub(crate) const MAX_BYTES: usize = 16 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Metadata {
    name: Option<String>,
    version: Option<u32>,
    license: Option<String>,
    python_depends: Vec<String>,
    python_depends_backends: BTreeMap<String, Vec<String>>,
    backend: Option<Hardware>,
    pub digest: Option<Digest>,
    provenance: Option<BTreeMap<String, Option<Origin>>>,
}

#[derive(Debug, Deserialize)]
struct Hardware {
    r#type: String,
    archs: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Digest {
    pub algorithm: String,
    /// Each path in the variant folder, with its hash in padded standard base64.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Origin {
    version: Option<String>,
    #[serde(alias = "sha")]
    commit: Option<String>,
    dirty: bool,
}

impl Metadata {
    /// None when `bytes` are some other document.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Result<Self, serde_json::Error>> {
        // Catalogs pass through here too, and must not be parsed twice.
        let has = |key: &str| memchr::memmem::find(bytes, key.as_bytes()).is_some();
        if bytes.len() > MAX_BYTES {
            return None;
        }
        let has_backend = has("\"backend\"") && has("\"type\"") && !has(".whl");
        if !has_backend && !has("\"python-depends\"") {
            return None;
        }
        // Copied from a web page, each line can come wrapped as a table's row.
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let text = text
            .lines()
            .map(|line| line.trim().trim_matches('|'))
            .join("\n");
        if !text.trim_start().starts_with('{') {
            return None;
        }
        Some(serde_json::from_str(&text))
    }

    /// `variant` is the name of its folder. `repository` names a build that is too old to name itself.
    pub(crate) fn kernel(
        &self,
        variant: &str,
        repository: &str,
        mut context: Context,
        report: &mut Report,
    ) -> Option<Kernel> {
        let spelled = self.name.as_deref().unwrap_or(repository);
        let Ok(name) = spelled.parse() else {
            report.push(
                Code::BadRow,
                &context.origin,
                format!("`{spelled}` is not a kernel's name"),
            );
            return None;
        };
        let known = Variant::parse(variant);
        if known.is_some() {
            context.tag = Some(variant.into());
        }
        let Variant {
            mut label,
            works_with_any_torch,
            system,
        } = known.unwrap_or_else(|| self.variant_by_files());
        let mut depends = self.python_depends.iter().collect_vec();
        if let Some(hardware) = &self.backend {
            hardware.add_to(&mut label, &context, report);
            let for_backend = self.python_depends_backends.get(&hardware.r#type);
            depends.extend(for_backend.into_iter().flatten());
        }
        let depends = depends
            .into_iter()
            .map(|alias| name_on_pypi(alias).to_owned());
        Some(Kernel {
            context,
            name,
            version: self.version,
            label,
            works_with_any_torch,
            system,
            license: self.license.clone(),
            depends: depends.unique().collect(),
            origins: self.origins(),
            repo: None,
            link: None,
            verified: None,
        })
    }

    /// A digest names every file, so one without a library shows a build that is Python alone.
    fn variant_by_files(&self) -> Variant {
        let is_library = |path: &String| {
            path.split('.')
                .skip(1)
                .any(|part| ["so", "pyd", "dll", "dylib"].contains(&part))
        };
        let works_with_any_torch = self
            .digest
            .as_ref()
            .is_some_and(|digest| !digest.files.keys().any(is_library));
        Variant {
            label: Label::default(),
            works_with_any_torch,
            system: None,
        }
    }

    fn origins(&self) -> Vec<KernelOrigin> {
        let mut origins = Vec::new();
        for (part, origin) in self.provenance.iter().flatten() {
            let Some(origin) = origin else { continue };
            origins.push(KernelOrigin {
                part: match &origin.version {
                    Some(version) => format!("{part} {version}"),
                    None => part.clone(),
                },
                commit: origin.commit.clone(),
                dirty: origin.dirty,
            });
        }
        origins
    }
}

impl Hardware {
    fn add_to(&self, label: &mut Label, context: &Context, report: &mut Report) {
        // A variant's name outranks this: `torch-universal` runs anywhere, whatever its builder's
        // default backend was.
        if context.tag.is_none() {
            match self.r#type.parse() {
                Ok(accel) => label.accel = Some(accel).into(),
                Err(error) => report.push(Code::InvalidValue, &context.origin, error),
            }
        }
        for text in self.archs.iter().flatten() {
            if let Some(archs) = Arch::with_ptx(text) {
                label.archs.extend(archs);
            } else {
                let message = format!("`{text}` is not a GPU architecture");
                report.push(Code::InvalidValue, &context.origin, message);
            }
        }
        label.archs.sort();
        label.archs.dedup();
    }
}

/// Dependencies are named by aliases, of which a few are not PyPI's names.
fn name_on_pypi(alias: &str) -> &str {
    match alias {
        "tvm-ffi" => "apache-tvm-ffi",
        "onednn" => "onednn-devel",
        name => name,
    }
}

/// What the name of a `build/<variant>/` folder says.
pub(crate) struct Variant {
    label: Label,
    works_with_any_torch: bool,
    system: Option<System>,
}

impl Variant {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        match &name.split('-').collect_vec()[..] {
            ["torch", "universal"] => Some(Self::python_alone(None)),
            ["torch", backend] => Some(Self::python_alone(Some(accel(backend)?))),
            [framework @ .., backend, cpu, os] => {
                Self::compiled(framework, accel(backend)?, cpu, os)
            }
            _ => None,
        }
    }

    fn python_alone(accel: Option<Accel>) -> Self {
        Self {
            label: Label {
                accel: accel.into(),
                ..Label::default()
            },
            works_with_any_torch: true,
            system: None,
        }
    }

    fn compiled(framework: &[&str], accel: Accel, cpu: &str, os: &str) -> Option<Self> {
        let release = |word: &str| packed(word.strip_prefix("torch")?).map(Torch::release);
        let (torch, cxx11abi) = match *framework {
            ["tvm", ffi] if ffi.starts_with("ffi") => (None, None),
            ["torch", "stable", abi] => (
                Some(Torch::and_later(packed(abi.strip_prefix("abi")?)?)),
                None,
            ),
            [torch] => (Some(release(torch)?), None),
            [torch, abi @ ("cxx11" | "cxx98")] => (Some(release(torch)?), Some(abi == "cxx11")),
            _ => return None,
        };
        let platform = match (os, cpu) {
            ("linux", _) => format!("linux_{cpu}"),
            ("darwin", _) => format!("macosx_11_0_{cpu}"),
            ("windows", _) => format!("win_{cpu}"),
            _ => return None,
        };
        Some(Self {
            label: Label {
                torch: torch.into(),
                accel: Some(accel).into(),
                cxx11abi: cxx11abi.into(),
                ..Label::default()
            },
            works_with_any_torch: torch.is_none(),
            system: Some(platform.parse().ok()?),
        })
    }
}

/// Here the first digit is always the major, so `210` is 2.10.
fn packed(digits: &str) -> Option<Dotted> {
    let (major, minor) = digits.split_at_checked(1)?;
    Some(Dotted::new(&[major.parse().ok()?, minor.parse().ok()?]))
}

/// `cu128`, `rocm72`, `xpu20260` or `metal`.
fn accel(word: &str) -> Option<Accel> {
    let first_digit = word.find(|c: char| c.is_ascii_digit());
    match word.split_at(first_digit.unwrap_or(word.len())) {
        ("cu", _) => word.parse().ok(),
        ("rocm", digits) => Some(Accel {
            backend: Backend::Rocm,
            version: packed(digits),
        }),
        ("npu", _) => Some(Accel {
            backend: Backend::Cann,
            version: None,
        }),
        (backend, _) => backend.parse().ok(),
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
        ] {
            assert_eq!(read(name), None, "{name}");
        }
    }
}
