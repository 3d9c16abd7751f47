//! The installed torch, as its files describe it.

use std::path::Path;

use itertools::Itertools;

use crate::inspect;
use crate::label::TorchInstall;
use crate::python::Dotted;
use crate::pytorch::{Accel, Backend};

pub(super) const VERSION_FILE: &str = "version.py";

/// `declared` is the version in its METADATA, which is the one that installers compare. For PyPI's
/// and conda's torch that names no build, and only `version.py` tells.
pub(super) fn install(
    folder: Option<&Path>,
    declared: Option<&str>,
) -> Result<Option<TorchInstall>, String> {
    let source = folder.and_then(|folder| fs_err::read_to_string(folder.join(VERSION_FILE)).ok());
    let file = VersionFile(source.unwrap_or_default());
    let reported = file.value("__version__");
    let Some(version) = declared.or(reported) else {
        return Ok(None);
    };
    let mut torch: TorchInstall = version.parse()?;
    if let Some(reported) = reported.and_then(|version| version.parse::<TorchInstall>().ok()) {
        torch.accel = torch.accel.or(reported.accel);
        torch.container = torch.container.or(reported.container);
    }
    torch.accel = torch.accel.or(file.accel());
    Ok(Some(torch))
}

pub(super) fn cxx11abi(folder: &Path) -> Option<bool> {
    let library = inspect::library(&folder.join("lib/libc10.so"), "torch/lib/libc10.so");
    library.ok().flatten()?.cxx11abi()
}

/// The text of `version.py`, whose lines are such as `cuda: Optional[str] = '12.8'`.
struct VersionFile(String);

impl VersionFile {
    fn value(&self, name: &str) -> Option<&str> {
        let mut assignments = self.0.lines().filter_map(|line| line.split_once(" = "));
        let (_, value) = assignments.find(|(left, _)| left.split(':').next() == Some(name))?;
        Some(value.trim().trim_matches(['\'', '"']))
    }

    fn accel(&self) -> Option<Accel> {
        for (name, backend) in [("cuda", Backend::Cuda), ("hip", Backend::Rocm)] {
            let version = self.value(name).and_then(major_and_minor);
            if version.is_some() {
                return Some(Accel { backend, version });
            }
        }
        (self.value("cuda") == Some("None")).then_some(Accel::CPU)
    }
}

/// HIP's version goes on with a build number and a commit, as in `6.4.43482-0f2d60242`.
fn major_and_minor(version: &str) -> Option<Dotted> {
    let parts: Vec<u16> = version
        .split('.')
        .take(2)
        .map(str::parse)
        .try_collect()
        .ok()?;
    Some(Dotted::new(&parts))
}
