//! The GPU and its driver, as `nvidia-smi` reports them.

use itertools::Itertools;

use super::program::output_of;
use crate::pytorch::Gpu;

pub(super) struct Nvidia {
    pub gpu: Gpu,
    /// The newest CUDA major that the driver runs.
    pub driver_cuda: u16,
}

/// One line of `nvidia-smi`'s answer.
struct Device<'a> {
    index: &'a str,
    uuid: &'a str,
    capability: &'a str,
    driver: &'a str,
}

impl<'a> Device<'a> {
    const QUERY: &'static str = "--query-gpu=index,uuid,compute_cap,driver_version";

    fn parse(line: &'a str) -> Option<Self> {
        let (index, uuid, capability, driver) = line.split(',').map(str::trim).collect_tuple()?;
        Some(Self {
            index,
            uuid,
            capability,
            driver,
        })
    }
}

/// The GPU that torch would use: the first in `CUDA_VISIBLE_DEVICES`, or else the first of all.
pub(super) fn first_visible() -> Option<Nvidia> {
    let answer = output_of(
        "nvidia-smi".as_ref(),
        &[Device::QUERY, "--format=csv,noheader"],
    )
    .ok()?;
    let devices = answer.lines().filter_map(Device::parse).collect_vec();
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_default();
    let wanted = visible.split(',').next().unwrap_or_default();
    let chosen = devices
        .iter()
        .find(|it| it.index == wanted || it.uuid == wanted);
    let device = chosen.or(devices.first())?;
    Some(Nvidia {
        gpu: device.capability.parse().ok()?,
        driver_cuda: newest_cuda(device.driver)?,
    })
}

/// The bounds are those of NVIDIA's CUDA Compatibility guide.
fn newest_cuda(driver_version: &str) -> Option<u16> {
    let branch: u16 = driver_version.split('.').next()?.parse().ok()?;
    Some(match branch {
        ..525 => 11,
        525..580 => 12,
        580.. => 13,
    })
}
