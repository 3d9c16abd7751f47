//! Wheels with a library for each accelerator, and AMD's GPUs.

use crate::harness::{REPOSITORY, Run, Sandbox, Wheel};

fn site(wheel: &Wheel) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .add_wheel("wheels", wheel)
        .run(&["build", "wheels"])
        .exits(0);
    sandbox
}

fn wheel(stem: &str) -> Wheel {
    Wheel::new(&format!("{stem}-py3-none-linux_x86_64.whl"), "")
}

fn pick(site: &Sandbox, flags: &str) -> Run {
    let line = format!("pick a --site site --python-version 3.12 {flags}");
    site.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn an_amd_gpu_is_judged_by_the_targets_in_the_binary() {
    let site = site(&wheel("a-1+rocm6.4torch2.9").with_binary("rocm-compressed.so"));
    let on = |gpu: &str| pick(&site, &format!("--torch 2.9.1+rocm6.4 --gpu {gpu}"));
    assert_eq!(
        on("gfx942 --json").exits(0).json()["picks"][0]["fit"],
        "fits"
    );
    on("gfx1101")
        .exits(0)
        .says("only part of its GPU code runs on gfx1101");
    on("gfx1201")
        .exits(1)
        .says("has GPU code for gfx110x, gfx115x, gfx90a, gfx942; yours is gfx1201");
}

#[test]
fn code_for_one_makers_gpus_casts_no_doubt_on_the_others() {
    let site = site(
        &wheel("a-1")
            .with_binary("rocm-plain.so")
            .with_binary("plain.so"),
    );
    let answer = pick(&site, "--torch 2.9.1+cu130 --gpu sm80 --json")
        .exits(0)
        .json();
    assert_eq!(answer["picks"][0]["fit"], "fits");
    pick(&site, "--torch 2.9.1+rocm6.4 --gpu gfx1201")
        .exits(1)
        .says("yours is gfx1201");
}

#[test]
fn the_glibc_floor_is_that_of_the_libraries_that_the_machine_loads() {
    // The fixture for CUDA is made to need a newer glibc than the one for ROCm.
    let mut for_cuda =
        fs_err::read(format!("{REPOSITORY}/tests/fixtures/binaries/extension.so")).unwrap();
    let version = memchr::memmem::find(&for_cuda, b"GLIBC_2.14").unwrap();
    for_cuda[version..][..10].copy_from_slice(b"GLIBC_2.38");
    let wheel = wheel("a-1+torch2.9")
        .member("a/cuda.so", for_cuda)
        .with_binary("rocm-plain.so");
    let site = site(&wheel);
    pick(&site, "--torch 2.9.1+rocm6.4 --glibc 2.28").exits(0);
    pick(&site, "--torch 2.9.1+cu130 --glibc 2.38").exits(0);
    pick(&site, "--torch 2.9.1+cu130 --glibc 2.28")
        .exits(1)
        .says("needs glibc 2.38; you have glibc 2.28");
}
