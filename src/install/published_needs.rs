//! [`Needs`] as a site publishes them. A key that is left out is unknown or false.

use std::collections::BTreeMap;
use std::ops::Not;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::compat::{Accels, Evidence, Need, Needs};
use crate::model::TorchTraces;
use crate::python::{Dotted, RequiresPython, VersionRange, WheelTags};
use crate::pytorch::{Accel, Arch, Torch, Variant};

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "these are keys of the JSON")]
pub(crate) struct PublishedNeeds {
    accel: Option<Accel>,
    /// In place of `accel`, for a wheel with libraries for several.
    accels: Option<Vec<Accel>>,
    torch: Option<Torch>,
    #[serde(skip_serializing_if = "Not::not")]
    torch_exact: bool,
    #[serde(skip_serializing_if = "Not::not")]
    torch_free: bool,
    torch_traces: Option<Arc<TorchTraces>>,
    #[serde(skip_serializing_if = "Not::not")]
    accel_free: bool,
    container: Option<Dotted>,
    cxx11abi: Option<bool>,
    #[serde(skip_serializing_if = "Not::not")]
    cxx11abi_free: bool,
    variant: Option<Variant>,
    gpu_code: Option<Vec<Vec<Arch>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sampled_gpu_code: Vec<Vec<Arch>>,
    glibc: Option<Dotted>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    glibc_by_accel: BTreeMap<Accel, Dotted>,
    requires_python: Option<RequiresPython>,
    requires_torch: Option<VersionRange>,
}

impl PublishedNeeds {
    pub(crate) fn of(needs: &Needs) -> Self {
        let several = needs.accel.value().filter(|accels| accels.only().is_none());
        Self {
            accel: needs.only_accel(),
            accels: several.map(|accels| accels.iter().collect()),
            torch: needs.known_torch(),
            torch_exact: needs.known_torch().is_some_and(Torch::is_exact),
            torch_free: needs.torch.is_free(),
            torch_traces: needs.torch_traces.clone(),
            accel_free: needs.accel.is_free(),
            container: needs.container,
            cxx11abi: needs.known_cxx11abi(),
            cxx11abi_free: needs.cxx11abi.is_free(),
            variant: (!needs.variant.is_empty()).then(|| needs.variant.clone()),
            gpu_code: needs.gpu_code.value().cloned(),
            sampled_gpu_code: needs.sampled_gpu_code.clone(),
            glibc: needs.glibc,
            glibc_by_accel: needs.glibc_by_accel.clone(),
            requires_python: needs.requires_python.clone(),
            requires_torch: needs.requires_torch.clone(),
        }
    }

    /// Older sites say nothing of a pure wheel's freedom, so that is read from its `tags`.
    pub(crate) fn into_needs(self, tags: &WheelTags) -> Needs {
        let is_pure = tags.is_pure();
        let torch = match self.torch {
            Some(torch) if self.torch_exact => Some(Torch::exactly(torch.version)),
            torch => torch,
        };
        let accels = self
            .accel
            .map(Accels::from)
            .or(self.accels.map(|accels| Accels(accels.into())));
        let uses_no_gpu = self.accel_free || is_pure || self.accel == Some(Accel::CPU);
        Needs {
            torch: Need::from_option(torch, Evidence::Site).or_free_if(self.torch_free || is_pure),
            torch_traces: self.torch_traces,
            accel: Need::from_option(accels, Evidence::Site).or_free_if(self.accel_free || is_pure),
            cxx11abi: Need::from_option(self.cxx11abi, Evidence::Site)
                .or_free_if(self.cxx11abi_free || is_pure),
            gpu_code: Need::from_option(self.gpu_code, Evidence::Site).or_free_if(uses_no_gpu),
            sampled_gpu_code: self.sampled_gpu_code,
            container: self.container,
            variant: self.variant.unwrap_or_default(),
            glibc: self.glibc,
            glibc_by_accel: self.glibc_by_accel,
            requires_python: self.requires_python,
            requires_torch: self.requires_torch,
        }
    }
}
