//! `[[torch]]`: additions to the table of PyTorch's builds.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::python::{Dotted, Os, Python, System};
use crate::pytorch::{Accel, Backend, Companions, Pythons, Rows, TorchBuild, TorchBuilds, table};

/// The platforms of a table that names none.
const USUAL_PLATFORMS: [&str; 4] = ["linux_x86_64", "linux_aarch64", "win_amd64", "macosx_arm64"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TorchTable {
    /// With its patch number: "2.17.0".
    version: String,
    /// Its GPU builds: `["cu132", "rocm7.14"]`.
    builds: Vec<String>,
    /// The platforms that have these builds: `["linux_x86_64"]`. By default, each build is taken to
    /// exist wherever PyTorch usually publishes its kind.
    #[schemars(with = "Option<Vec<String>>")]
    platforms: Option<Vec<System>>,
    /// The build that PyPI has for Linux.
    pypi: Option<String>,
    /// The Pythons that it supports: "3.11-3.15 3.15t".
    python: Option<String>,
    /// The GPU code of each build: `{ cu132 = ["7.5", "8.0", "12.0+PTX"] }`.
    #[serde(default)]
    gpus: BTreeMap<String, Vec<String>>,
    /// The version of torchvision that goes with it.
    #[schemars(with = "Option<String>")]
    torchvision: Option<Dotted>,
    /// The version of torchaudio that goes with it.
    #[schemars(with = "Option<String>")]
    torchaudio: Option<Dotted>,
}

impl TorchTable {
    pub(super) fn resolve(self) -> Result<Rows, String> {
        let mut rows = Rows::default();
        let release = table::release(&self.version)?;
        let gpu_builds: Vec<_> = self
            .builds
            .iter()
            .map(|build| table::accel(build))
            .try_collect()?;
        let among_builds = |key: &str, name: &str| match name.parse() {
            Ok(accel) if gpu_builds.contains(&accel) => Ok(accel),
            _ => Err(format!(
                "{key} names `{name}`, which is not among the builds of torch {release}"
            )),
        };
        let pypi = self
            .pypi
            .as_ref()
            .map(|name| among_builds("pypi", name))
            .transpose()?;
        let mut gpu_code = BTreeMap::new();
        for (name, archs) in &self.gpus {
            gpu_code.insert(
                among_builds("gpus", name)?,
                table::gpu_code(archs.iter().map(String::as_str))?,
            );
        }
        let pythons = self.pythons()?;

        for system in self.systems()? {
            let on_pypi = if system.os == Os::Linux {
                pypi
            } else {
                Some(Accel::CPU)
            };
            for accel in gpu_builds.iter().copied().chain([Accel::CPU]).unique() {
                if self.platforms.is_none() && !is_usual(accel, system) {
                    continue;
                }
                rows.builds.push(TorchBuild {
                    release,
                    system,
                    accel,
                    has_local_version: system.os != Os::Mac,
                    on_index: pythons.clone(),
                    on_pypi: if on_pypi == Some(accel) {
                        pythons.clone()
                    } else {
                        Pythons::default()
                    },
                    gpu_code: gpu_code.get(&accel).cloned().unwrap_or_default(),
                });
            }
        }
        if self.torchvision.is_some() || self.torchaudio.is_some() {
            let built_in = TorchBuilds::default();
            // Triton's projects are seldom renamed, so those of the release before will do.
            let before = built_in
                .all_companions()
                .iter()
                .rfind(|row| row.release <= release && row.rocm_triton.is_some());
            rows.companions.push(Companions {
                release,
                torchvision: self.torchvision,
                torchaudio: self.torchaudio,
                rocm_triton: before.and_then(|row| row.rocm_triton.clone()),
                xpu_triton: before.and_then(|row| row.xpu_triton.clone()),
            });
        }
        Ok(rows)
    }

    fn systems(&self) -> Result<Vec<System>, String> {
        match &self.platforms {
            Some(platforms) => Ok(platforms.clone()),
            None => Ok(USUAL_PLATFORMS
                .iter()
                .map(|name| name.parse())
                .try_collect()?),
        }
    }

    /// A table that names no Pythons has those of the last ten releases, and the next one.
    fn pythons(&self) -> Result<Pythons, String> {
        if let Some(text) = &self.python {
            return Ok(text.parse()?);
        }
        let recent = TorchBuilds::default().python_minors(None);
        let minors = *recent.start()..=recent.end().saturating_add(1);
        let all = minors.cartesian_product([false, true]);
        Ok(Pythons(
            all.map(|(minor, free_threaded)| Python {
                minor,
                free_threaded,
            })
            .collect(),
        ))
    }
}

/// Whether PyTorch publishes builds of this kind for `system`.
fn is_usual(accel: Accel, system: System) -> bool {
    match accel.backend {
        Backend::Cpu => true,
        Backend::Cuda => system.os != Os::Mac,
        Backend::Xpu => system == System::LINUX_X86_64 || system.os == Os::Windows,
        _ => system == System::LINUX_X86_64,
    }
}
