//! An inspection as users are told of it. These fields are the keys of `wheelgrid inspect --json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Inspection;
use super::against::{TorchLibraries, Verdict};
use super::member::{Format, Member};
use crate::model::{Sha256, TorchTraces};
use crate::python::{Dotted, Metadata, RequiresPython, WheelName};
use crate::pytorch::{Accel, Arch, Coverage, Gpu};

#[derive(Serialize)]
pub(crate) struct WheelDescription<'a> {
    pub filename: &'a str,
    /// A sample has none.
    pub sha256: Option<Sha256>,
    pub size: u64,
    /// For a sample, how many bytes were read.
    pub sampled: Option<u64>,
    pub metadata: MetadataDescription<'a>,
    pub native: bool,
    #[serde(flatten)]
    pub archs: Archs,
    /// The named GPUs for which every source file has code.
    pub gpus: Option<Vec<Gpu>>,
    /// Those for which only some source files have.
    pub gpus_in_part: Option<Vec<Gpu>>,
    pub uses_accel: Option<bool>,
    pub cuda_runtimes: &'a [u16],
    pub toolkits: &'a [Dotted],
    pub other_accels: &'a [Accel],
    pub links_torch: Option<bool>,
    pub stable_abi: bool,
    pub torch: Option<TorchDescription<'a>>,
    pub cxx11abi: Option<bool>,
    pub glibc: Option<Dotted>,
    pub glibc_by_accel: &'a BTreeMap<Accel, Dotted>,
    pub glibcxx: Option<Dotted>,
    pub members: Vec<MemberDescription<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<VerdictDescription>,
}

/// How much of a wheel was read.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Whole(Sha256),
    /// So many bytes of it.
    Sample(u64),
}

impl<'a> WheelDescription<'a> {
    pub(crate) fn new(
        filename: &'a str,
        wheel: &'a Inspection,
        extent: Extent,
        torch: Option<&TorchLibraries>,
    ) -> Self {
        let contents = &wheel.contents;
        let own_members = wheel.members.iter().filter(|member| !member.is_vendored());
        let (sha256, sampled) = match extent {
            Extent::Whole(sha256) => (Some(sha256), None),
            Extent::Sample(bytes) => (None, Some(bytes)),
        };
        // A sample's list of targets does not prove which GPUs the wheel runs on.
        let proven_code = if contents.is_sample {
            &[]
        } else {
            &contents.gpu_code[..]
        };
        Self {
            filename,
            sha256,
            size: wheel.size,
            sampled,
            metadata: MetadataDescription::new(filename, &wheel.metadata.fields),
            native: contents.native,
            archs: Archs::of(own_members),
            gpus: gpus_with(Coverage::All, proven_code),
            gpus_in_part: gpus_with(Coverage::Some, proven_code),
            uses_accel: contents.uses_accel,
            cuda_runtimes: &contents.cuda_runtimes,
            toolkits: &contents.toolkits,
            other_accels: &contents.other_accels,
            links_torch: contents.links_torch,
            stable_abi: contents.stable_abi,
            torch: contents.torch.as_ref().map(TorchDescription::new),
            cxx11abi: contents.cxx11abi,
            glibc: contents.glibc,
            glibc_by_accel: &contents.glibc_by_accel,
            glibcxx: contents.glibcxx,
            members: wheel.members.iter().map(MemberDescription::new).collect(),
            against: torch.map(|torch| torch.check(&wheel.members).into()),
        }
    }

    pub(crate) fn will_not_load(&self) -> bool {
        let against = self.against.as_ref();
        against.is_some_and(|against| !against.members.is_empty())
    }
}

/// None when no GPU code was read.
fn gpus_with(coverage: Coverage, gpu_code: &[Vec<Arch>]) -> Option<Vec<Gpu>> {
    if gpu_code.is_empty() {
        return None;
    }
    let of_amd = gpu_code
        .iter()
        .flatten()
        .filter(|arch| matches!(arch, Arch::Gfx(_)));
    let of_amd: BTreeSet<_> = of_amd.map(Arch::gpu).collect();
    let gpus = Gpu::named().chain(of_amd);
    Some(
        gpus.filter(|gpu| gpu.coverage(gpu_code) == coverage)
            .collect(),
    )
}

/// Which torch built a wheel, and the evidence.
#[derive(Serialize)]
pub(crate) struct TorchDescription<'a> {
    /// The minor that built it, if that is decided.
    pub minor: Option<Dotted>,
    /// For the stable ABI, the oldest minor that has all its imports.
    pub floor: Option<Dotted>,
    #[serde(flatten)]
    pub traces: &'a TorchTraces,
}

impl<'a> TorchDescription<'a> {
    fn new(traces: &'a TorchTraces) -> Self {
        Self {
            minor: traces.decided(),
            floor: traces.floor(),
            traces,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct MetadataDescription<'a> {
    pub name: &'a str,
    pub version: String,
    pub requires_python: Option<&'a str>,
    pub requires_torch: Vec<String>,
    /// Whether the file name has the same project and version.
    pub agrees: bool,
    pub disagreement: Option<String>,
}

impl<'a> MetadataDescription<'a> {
    fn new(filename: &str, metadata: &'a Metadata) -> Self {
        let disagreement = match filename.parse::<WheelName>() {
            Err(reason) => Some(format!("installers refuse the file name, as {reason}")),
            Ok(name) if name.project != metadata.project => {
                Some(format!("the file name says {}", name.project))
            }
            Ok(name) if name.version() != metadata.version => {
                Some(format!("the file name says {}", name.spelled_version()))
            }
            Ok(_) => None,
        };
        let required_torch = metadata.required_torch();
        Self {
            name: metadata.project.as_str(),
            version: metadata.version.to_string(),
            requires_python: metadata
                .requires_python
                .as_ref()
                .map(RequiresPython::as_str),
            requires_torch: required_torch.iter().map(ToString::to_string).collect(),
            agrees: disagreement.is_none(),
            disagreement,
        }
    }
}

/// The architectures that there is code for. The lists are unknown when none was found and some
/// member could not be searched.
#[derive(Default, Serialize)]
pub(crate) struct Archs {
    pub sass: Option<Vec<String>>,
    pub ptx: Option<Vec<String>>,
    /// AMD's processors.
    pub gfx: Option<Vec<String>>,
}

impl Archs {
    fn of<'m>(members: impl IntoIterator<Item = &'m Member>) -> Self {
        let mut archs = BTreeSet::new();
        let mut may_have_more = false;
        for member in members {
            archs.extend(&member.gpu.archs);
            may_have_more |=
                member.is_sample || member.linkage.is_none() || member.unread_gpu_code().is_some();
        }
        if archs.is_empty() && may_have_more {
            return Self::default();
        }
        let (mut sass, mut ptx, mut gfx) = (Vec::new(), Vec::new(), Vec::new());
        for arch in archs {
            match arch {
                Arch::Sass(..) => sass.push(arch.number()),
                Arch::Ptx(..) => ptx.push(arch.number()),
                Arch::Gfx(_) => gfx.push(arch.number()),
            }
        }
        Self {
            sass: Some(sass),
            ptx: Some(ptx),
            gfx: Some(gfx),
        }
    }
}

#[derive(Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "these are keys of the JSON")]
pub(crate) struct MemberDescription<'a> {
    pub path: &'a str,
    pub size: u64,
    pub format: Format,
    pub vendored: bool,
    pub read: bool,
    /// Only its start was read.
    pub sampled: bool,
    #[serde(flatten)]
    pub archs: Archs,
    pub images: usize,
    pub relocatable: bool,
    pub toolkit: Option<Dotted>,
    pub needed: Vec<&'a str>,
    pub torch_symbols: usize,
    pub torch_assertions: usize,
    pub stable_abi: bool,
    pub cxx11abi: Option<bool>,
    pub glibc: Option<Dotted>,
    pub glibcxx: Option<Dotted>,
}

impl<'a> MemberDescription<'a> {
    fn new(member: &'a Member) -> Self {
        Self {
            path: &member.path,
            size: member.size,
            format: member.format,
            vendored: member.is_vendored(),
            read: member.linkage.is_some(),
            sampled: member.is_sample,
            archs: Archs::of([member]),
            images: member.gpu.images,
            relocatable: member.gpu.is_relocatable,
            toolkit: member.gpu.toolkit,
            needed: member.needed().collect(),
            torch_symbols: member.torch_imports().count(),
            torch_assertions: member.assertions.len(),
            stable_abi: member.uses_stable_abi(),
            cxx11abi: member.cxx11abi(),
            glibc: member.glibc(),
            glibcxx: member.linkage.as_ref().and_then(|linkage| linkage.glibcxx),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct VerdictDescription {
    pub verdict: &'static str,
    pub members: Vec<FailingMember>,
}

#[derive(Serialize)]
pub(crate) struct FailingMember {
    pub path: String,
    pub reasons: Vec<String>,
}

impl From<Verdict> for VerdictDescription {
    fn from(verdict: Verdict) -> Self {
        let (verdict, failing) = match verdict {
            Verdict::WillNotLoad(failing) => ("will not load", failing),
            Verdict::NoMissingSymbols => ("no missing symbols", Vec::new()),
            Verdict::Unknown => ("unknown", Vec::new()),
        };
        let members = failing.into_iter().map(|(path, obstacles)| FailingMember {
            path,
            reasons: obstacles.iter().map(ToString::to_string).collect(),
        });
        Self {
            verdict,
            members: members.collect(),
        }
    }
}
