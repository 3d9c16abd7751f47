//! From all that is claimed of a wheel, or of a cell without a file, to what it needs.
//!
//! Compatible claims merge to the most precise. Of two that conflict the stronger wins, and a
//! remark names both. A rule replaces the weaker claims, so it can also widen them.

mod accel;
mod claims;
mod gpu;
mod remark;
mod tags;
mod torch;
mod traces;
mod weigh;

pub(crate) use claims::Claims;
pub(crate) use remark::Remark;

use std::sync::Arc;

use self::torch::TorchNeed;
use crate::compat::{Evidence, Need, Needs};
use crate::model::{Contents, Kernel};
use crate::python::{Os, Python};
use crate::pytorch::Accel;

pub(crate) struct Resolved {
    pub needs: Needs,
    /// The Python of the row that lists it.
    pub listed_for: Option<Python>,
    /// Its binary contradicts the only torch that it could be published for.
    pub has_wrong_torch: bool,
    pub remarks: Vec<Remark>,
}

pub(crate) fn resolve(claims: &Claims<'_>) -> Resolved {
    let mut remarks = Vec::new();
    let TorchNeed {
        need: torch,
        traces,
        is_refuted,
    } = torch::need(claims, &mut remarks);
    let accel = accel::need(claims, torch.value().copied(), &mut remarks);
    let uses_no_gpu = accel.is_free() || accel.value() == Some(&Accel::CPU.into());
    let needs = Needs {
        requires_torch: torch::required_range(claims, &torch, &mut remarks),
        torch,
        torch_traces: traces.cloned().map(Arc::new),
        accel,
        gpu_code: gpu::code(claims, &mut remarks).or_free_if(uses_no_gpu || claims.tags.is_pure()),
        sampled_gpu_code: gpu::sampled_code(claims),
        cxx11abi: cxx11abi(claims, &mut remarks),
        container: claims.labels().find_map(|(_, label)| label.container),
        variant: gpu::variant(claims),
        glibc: claims.contents.and_then(Contents::shared_glibc),
        glibc_by_accel: claims
            .contents
            .map(|it| it.glibc_by_accel.clone())
            .unwrap_or_default(),
        requires_python: claims.requires_python.cloned(),
    };
    let listed_for = tags::listed_python(claims, &mut remarks);
    tags::compare_system(claims, &mut remarks);
    Resolved {
        needs,
        listed_for,
        has_wrong_torch: is_refuted,
        remarks,
    }
}

fn cxx11abi(claims: &Claims<'_>, remarks: &mut Vec<Remark>) -> Need<bool> {
    // The flag belongs to GCC's library, which only Linux builds of torch use.
    if claims.tags.is_for(Os::Windows) || claims.tags.is_for(Os::Mac) {
        return Need::Free;
    }
    let weighed = weigh::merge(claims.on(|label| label.cxx11abi), "cxx11abi", remarks);
    let passes_no_cxx_types = claims.tags.is_pure() || claims.has_stable_abi();
    weigh::into_need(weighed, claims, "cxx11abi", remarks).or_free_if(passes_no_cxx_types)
}

/// A compiled build that uses no accelerator goes with any build of its torch, unless its project
/// also has builds for a GPU. Then it is the CPU build, and of no use beside a GPU's torch.
pub(crate) fn as_cpu_build(needs: &Needs) -> Option<Needs> {
    (needs.torch.is_known() && needs.accel.is_free()).then(|| Needs {
        accel: Need::Known(Accel::CPU.into(), Evidence::Binary),
        ..needs.clone()
    })
}

/// The name of a kernel's folder has one fixed form, so there is nothing to weigh.
pub(crate) fn kernel_needs(kernel: &Kernel) -> Needs {
    let label = &kernel.label;
    let has_gpu_code = !label.archs.is_empty();
    Needs {
        torch: Need::from_option(label.torch.one(), Evidence::Folder)
            .or_free_if(kernel.works_with_any_torch),
        accel: Need::from_option(label.accel.one().map(Into::into), Evidence::Folder)
            .or_free_if(kernel.works_with_any_torch),
        cxx11abi: Need::from_option(label.cxx11abi.one(), Evidence::Folder),
        gpu_code: Need::from_option(
            has_gpu_code.then(|| vec![label.archs.clone()]),
            Evidence::Metadata,
        ),
        ..Needs::default()
    }
}
