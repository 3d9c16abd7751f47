//! The little that wheelgrid knows about particular projects.

use crate::python::ProjectName;

/// Projects that cannot work without their extension. Those with a pure or JIT fallback, such as
/// sageattention and gsplat, do not belong here. A rule's `compiled` adds or removes one.
const NEED_COMPILED_CODE: &[&str] = &[
    "causal-conv1d",
    "detectron2",
    "diff-gaussian-rasterization",
    "flash-attn",
    "flash-attn-3",
    "k2",
    "llama-cpp-python",
    "mamba-ssm",
    "nunchaku",
    "pyg-lib",
    "pytorch3d",
    "sgl-kernel",
    "simple-knn",
    "tinycudann",
    "torch-cluster",
    "torch-scatter",
    "torch-sparse",
    "torch-spline-conv",
    "torchmcubes",
    "torchvision",
    "xformers",
];

const TORCH_DEPENDENCIES: &[&str] = &[
    "cuda-bindings",
    "cuda-pathfinder",
    "cuda-toolkit",
    "filelock",
    "fsspec",
    "jinja2",
    "markupsafe",
    "mpmath",
    "networkx",
    "setuptools",
    "sympy",
    "triton",
    "triton-rocm",
    "triton-xpu",
    "typing-extensions",
];

pub(crate) fn needs_compiled_code(project: &ProjectName) -> bool {
    NEED_COMPILED_CODE.contains(&project.as_str())
}

pub(crate) fn is_torch(project: &ProjectName) -> bool {
    project.as_str() == "torch"
}

/// Torch pins these itself, so an index or a constraint that moved them would break it.
pub(crate) fn is_torch_dependency(project: &ProjectName) -> bool {
    let name = project.as_str();
    TORCH_DEPENDENCIES.contains(&name)
        || name.starts_with("nvidia-")
        || name.starts_with("pytorch-triton")
}

/// Torch, or one of its dependencies.
pub(crate) fn comes_with_torch(project: &ProjectName) -> bool {
    is_torch(project) || is_torch_dependency(project)
}
