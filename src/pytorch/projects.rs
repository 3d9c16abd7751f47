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

/// What torch requires, directly or not, apart from NVIDIA's libraries.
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
    "pytorch-triton",
    "pytorch-triton-rocm",
    "pytorch-triton-xpu",
    "setuptools",
    "sympy",
    "triton",
    "triton-rocm",
    "triton-xpu",
    "typing-extensions",
];

/// The `nvidia-*` projects that torch requires. Others, such as `nvidia-apex`, are its extensions.
const NVIDIA_LIBRARIES: &[&str] = &[
    "cublas",
    "cuda-cupti",
    "cuda-nvrtc",
    "cuda-runtime",
    "cudnn",
    "cufft",
    "cufile",
    "curand",
    "cusolver",
    "cusparse",
    "cusparselt",
    "nccl",
    "nvjitlink",
    "nvshmem",
    "nvtx",
];

pub(crate) fn needs_compiled_code(project: &ProjectName) -> bool {
    NEED_COMPILED_CODE.contains(&project.as_str())
}

pub(crate) fn torch() -> ProjectName {
    "torch".parse().expect("it is a valid name")
}

pub(crate) fn is_torch(project: &ProjectName) -> bool {
    project.as_str() == "torch"
}

/// Torch pins these itself, so an index or a constraint that moved them would break it.
pub(crate) fn is_torch_dependency(project: &ProjectName) -> bool {
    let name = project.as_str();
    let Some(library) = name.strip_prefix("nvidia-") else {
        return TORCH_DEPENDENCIES.contains(&name);
    };
    // Most have the CUDA major after their name, as in `nvidia-cublas-cu12`.
    let library = match library.rsplit_once("-cu") {
        Some((library, major)) if major.parse::<u8>().is_ok() => library,
        _ => library,
    };
    NVIDIA_LIBRARIES.contains(&library)
}

/// Torch, or one of its dependencies.
pub(crate) fn comes_with_torch(project: &ProjectName) -> bool {
    is_torch(project) || is_torch_dependency(project)
}

/// torchvision and torchaudio, which PyTorch publishes beside each build of torch.
pub(crate) fn is_torch_companion(project: &ProjectName) -> bool {
    matches!(project.as_str(), "torchvision" | "torchaudio")
}

/// Projects that are known to have builds for GPUs, whether or not a site lists one.
pub(crate) fn has_gpu_builds(project: &ProjectName) -> bool {
    is_torch(project) || is_torch_companion(project) || needs_compiled_code(project)
}
