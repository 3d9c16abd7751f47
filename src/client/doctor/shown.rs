//! The environment that a log shows. What a log only asks for or refuses is not part of it.

use itertools::Itertools;

use super::log::{Log, pattern};
use super::reader::Reader;
use crate::client::Setup;
use crate::label::TorchInstall;
use crate::python::{Baseline, Os, Platform};
use crate::pytorch::Gpu;
use crate::signs::{self, SIGNS};

pub(crate) fn setup_shown(log: &Log) -> Setup {
    let reader = Reader::of(log);
    Setup {
        python: reader.surest(&SIGNS.python),
        torch: torch(&reader.since_torch_install()),
        os: os(&reader),
        cpu: reader.surest(&SIGNS.cpu),
        // A wheel's tag gives only a floor, and so says nothing here.
        baseline: glibc(log).or_else(|| platform_stated_by_uv(log)?.baseline),
        gpu: gpu(&reader),
        cxx11abi: reader
            .values(&SIGNS.cxx11abi)
            .next()
            .map(|printed| printed == "True"),
        uses_uv: log.has(pattern!(
            r"\buv (?:pip|sync|add|run)\b|Resolved \d+ packages? in|environment at: "
        )),
        ..Setup::default()
    }
}

fn platform_stated_by_uv(log: &Log) -> Option<Platform> {
    let stated = pattern!(&signs::expanded(r"{uv_platform}(\w+)`"));
    log.last(stated)?.value().parse().ok()
}

fn glibc(log: &Log) -> Option<Baseline> {
    let stated = pattern!(r"(?:with-|Libc version ?: )glibc-?(2\.\d+)|ldd \([^)]*\) (2\.\d+)");
    log.last(stated)?.value().parse().ok().map(Baseline::Glibc)
}

fn torch(reader: &Reader) -> Option<TorchInstall> {
    let mentions = reader
        .values(&SIGNS.torch)
        .filter_map(|version| version.parse::<TorchInstall>().ok())
        .collect_vec();
    let surest = mentions.first()?;
    let public = |torch: &TorchInstall| torch.version.clone().without_local();
    // pip lists PyPI's torch without the local version that torch itself reports.
    let with_accel = mentions
        .iter()
        .find(|other| public(other) == public(surest) && other.accel.is_some());
    let mut torch = with_accel.unwrap_or(surest).clone();
    if torch.accel.is_none() {
        torch.accel = reader.surest(&SIGNS.accel);
    }
    Some(torch)
}

fn os(reader: &Reader) -> Option<Os> {
    match reader.values(&SIGNS.os).next()?.as_str() {
        "linux" => Some(Os::Linux),
        "win" => Some(Os::Windows),
        "macosx" => Some(Os::Mac),
        _ => None,
    }
}

fn gpu(reader: &Reader) -> Option<Gpu> {
    let mut names = reader
        .values(&SIGNS.gpu_name)
        .chain(reader.values(&SIGNS.gpu_mention));
    names
        .find_map(|name| Gpu::named_in(&name))
        .or_else(|| reader.surest(&SIGNS.gpu))
}
