//! An AMD GPU, as Linux's compute driver shows it. That needs no ROCm beside the one that torch brings.

use std::path::Path;

use itertools::Itertools;

use crate::python::Dotted;
use crate::pytorch::Gpu;

/// A container sees the host's topology, and has this only if it was given the GPU.
const DEVICE: &str = "dev/kfd";
/// One numbered folder for each CPU and GPU.
const NODES: &str = "sys/class/kfd/kfd/topology/nodes";

/// The GPU that torch would use.
pub(super) fn first_visible() -> Option<Gpu> {
    first_visible_in(Path::new("/"), |name| std::env::var(name).ok())
}

fn first_visible_in(root: &Path, variable: impl Fn(&str) -> Option<String>) -> Option<Gpu> {
    if !root.join(DEVICE).exists() {
        return None;
    }
    let mut devices = all_devices(&root.join(NODES));
    // ROCm's runtime applies its own list, and HIP then chooses among what is left.
    let of_hip = variable("HIP_VISIBLE_DEVICES").or_else(|| variable("CUDA_VISIBLE_DEVICES"));
    for list in [variable("ROCR_VISIBLE_DEVICES"), of_hip]
        .into_iter()
        .flatten()
    {
        let indexes = list
            .split(',')
            .map_while(|index| index.trim().parse::<usize>().ok());
        let visible = indexes
            .filter_map(|index| devices.get(index).copied())
            .collect_vec();
        if !visible.is_empty() {
            devices = visible;
        }
    }
    // Owners of a card that ROCm lacks have it run the code of a close relative.
    let pretended = variable("HSA_OVERRIDE_GFX_VERSION").and_then(|text| text.parse().ok());
    let actual = *devices.first()?;
    match *pretended.unwrap_or(actual).parts() {
        [major, minor, stepping] => format!("gfx{major}{minor:x}{stepping:x}").parse().ok(),
        _ => None,
    }
}

/// The version of each GPU's instruction set, in the order in which ROCm numbers the GPUs.
fn all_devices(nodes: &Path) -> Vec<Dotted> {
    let mut devices = Vec::new();
    for node in (0_u32..)
        .map(|number| nodes.join(number.to_string()))
        .take_while(|node| node.is_dir())
    {
        // The driver refuses to describe a GPU that this container was not given.
        let properties = fs_err::read_to_string(node.join("properties")).unwrap_or_default();
        devices.extend(instruction_set(&properties));
    }
    devices
}

/// The driver writes 9.0.10, which is gfx90a, as 90010. For a CPU it writes 0.
fn instruction_set(properties: &str) -> Option<Dotted> {
    let mut lines = properties.lines();
    let value = lines.find_map(|line| line.strip_prefix("gfx_target_version "))?;
    let version: u32 = value.trim().parse().ok().filter(|version| *version > 0)?;
    let major = u16::try_from(version / 10_000).ok()?;
    let rest = u16::try_from(version % 10_000).ok()?;
    Some(Dotted::new(&[major, rest / 100, rest % 100]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_visible_gpu_is_read_from_the_drivers_topology() {
        let root = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90_010, 110_001, 100_306].into_iter().enumerate() {
            let folder = root.path().join(NODES).join(node.to_string());
            fs_err::create_dir_all(&folder).unwrap();
            let properties =
                format!("simd_count 4\ngfx_target_version {version}\nvendor_id 4098\n");
            fs_err::write(folder.join("properties"), properties).unwrap();
        }
        let gpu_with = |variables: &[(&str, &str)]| {
            let variable = |name: &str| {
                let (_, value) = variables.iter().find(|(set, _)| *set == name)?;
                Some((*value).to_owned())
            };
            first_visible_in(root.path(), variable).map(|gpu| gpu.to_string())
        };
        assert_eq!(gpu_with(&[]), None, "a container without the device");

        fs_err::create_dir(root.path().join("dev")).unwrap();
        fs_err::write(root.path().join(DEVICE), "").unwrap();
        for (variables, gpu) in [
            (&[][..], "gfx90a"),
            (&[("HIP_VISIBLE_DEVICES", "1,0")], "gfx1101"),
            (
                &[
                    ("ROCR_VISIBLE_DEVICES", "1,2"),
                    ("HIP_VISIBLE_DEVICES", "1"),
                ],
                "gfx1036",
            ),
            (&[("HSA_OVERRIDE_GFX_VERSION", "10.3.0")], "gfx1030"),
        ] {
            assert_eq!(gpu_with(variables).as_deref(), Some(gpu), "{variables:?}");
        }
    }
}
