use super::*;
use crate::compat::{Accels, Evidence};
use crate::python::{Baseline, Dotted, Python, System};
use crate::pytorch::Torch;

fn machine() -> Environment {
    Environment {
        python: Some(Python::regular(12)),
        system: Some(System::LINUX_X86_64),
        baseline: Some(Baseline::Glibc(Dotted::new(&[2, 31]))),
        torch: "2.9.1".parse().ok(),
        accel: "cu128".parse().ok(),
        cxx11abi: Some(true),
        ..Environment::default()
    }
}

fn known<T>(value: T) -> Need<T> {
    Need::Known(value, Evidence::Rule)
}

fn built_for(torch: &str, accel: &str) -> Needs {
    let accel: Accel = accel.parse().unwrap();
    Needs {
        torch: known(torch.parse().unwrap()),
        accel: known(accel.into()),
        ..Needs::default()
    }
}

fn verdict_on(platform: &str, needs: &Needs, environment: &Environment) -> String {
    let tags = WheelTags::parse("cp39", "abi3", platform);
    let fit = fit(&tags, needs, environment);
    let reasons = fit.reasons().join(" / ");
    match fit {
        Fit::Fits => "fits".to_owned(),
        Fit::Unproven(_) => format!("unproven: {reasons}"),
        Fit::Fails(_) => format!("fails: {reasons}"),
    }
}

fn verdict(needs: &Needs) -> String {
    verdict_on("linux_x86_64", needs, &machine())
}

#[test]
fn a_neighbouring_minor_fails() {
    for (torch, accel, expected) in [
        ("2.9.0", "cu12", "fits"),
        (">=2.8", "cuda12.8.1", "fits"),
        ("2.8", "cu128", "fails: built for torch 2.8; you have 2.9.1"),
        (
            "2.9",
            "cu126",
            "fails: built for CUDA 12.6; your torch is for CUDA 12.8",
        ),
        (
            "2.9.0.dev20250801",
            "cu128",
            "fails: built for torch 2.9.0.dev20250801; you have 2.9.1",
        ),
    ] {
        assert_eq!(verdict(&built_for(torch, accel)), expected);
    }
}

#[test]
fn an_exact_release_and_a_range_in_metadata_fit_nothing_else() {
    let pinning = |patch| Needs {
        torch: known(Torch::exactly(Dotted::new(&[2, 9, patch]))),
        ..built_for("2.9", "cu128")
    };
    assert_eq!(verdict(&pinning(1)), "fits");
    assert_eq!(
        verdict(&pinning(0)),
        "fails: built for torch 2.9.0 only; you have 2.9.1"
    );
    let limited = Needs {
        requires_torch: "<2.9.1".parse().ok(),
        ..built_for("2.9", "cu128")
    };
    assert_eq!(
        verdict(&limited),
        "fails: requires torch<2.9.1; you have 2.9.1"
    );
}

#[test]
fn the_unknown_is_unproven_and_the_free_fits() {
    let with_torch = |torch| Needs {
        torch,
        ..built_for("2.9", "cu128")
    };
    assert_eq!(
        verdict(&with_torch(Need::Unknown)),
        "unproven: nothing says which torch it was built for"
    );
    assert_eq!(verdict(&with_torch(Need::Free)), "fits");
}

#[test]
fn any_one_of_several_accelerators_will_do() {
    let with_libraries = |names: [&str; 2]| Needs {
        accel: known(Accels(
            names.iter().map(|name| name.parse().unwrap()).collect(),
        )),
        ..built_for("2.9", "cpu")
    };
    assert_eq!(verdict(&with_libraries(["cu12", "cu13"])), "fits");
    assert_eq!(
        verdict(&with_libraries(["cu11", "cu13"])),
        "fails: built for CUDA 11 or CUDA 13; your torch is for CUDA 12.8"
    );
}

#[test]
fn an_unknown_abi_is_taken_for_that_of_pytorchs_own_build() {
    let needs = built_for("2.9", "cu128");
    let old_abi = Needs {
        cxx11abi: known(false),
        ..needs.clone()
    };
    assert!(verdict(&old_abi).starts_with("fails: built with the pre-C++11 ABI"));
    let custom_torch = Environment {
        cxx11abi: Some(false),
        ..machine()
    };
    assert_eq!(verdict_on("linux_x86_64", &old_abi, &custom_torch), "fits");
    assert!(
        verdict_on("linux_x86_64", &needs, &custom_torch)
            .starts_with("unproven: nothing says which C++ ABI")
    );
}

#[test]
fn the_binary_raises_the_glibc_floor_of_the_tag() {
    let needs = built_for("2.9", "cu128");
    let newer = Needs {
        glibc: "2.32".parse().ok(),
        ..needs.clone()
    };
    let on = |platform, needs| verdict_on(platform, needs, &machine());
    assert_eq!(on("manylinux_2_28_x86_64", &needs), "fits");
    assert_eq!(
        on("manylinux_2_28_x86_64", &newer),
        "fails: needs glibc 2.32; you have glibc 2.31"
    );
    assert_eq!(
        on("musllinux_1_2_x86_64", &needs),
        "fails: needs musl 1.2; you have glibc 2.31"
    );
}

#[test]
fn a_gpu_is_judged_piece_by_piece() {
    let on = |gpu: &str, needs| {
        verdict_on(
            "linux_x86_64",
            needs,
            &Environment {
                gpu: gpu.parse().ok(),
                ..machine()
            },
        )
    };
    let unread = built_for("2.9", "cu128");
    let pieces = serde_json::from_str(r#"[["sm80", "ptx80"], ["sm90a"]]"#).unwrap();
    let two_pieces = Needs {
        gpu_code: known(pieces),
        ..unread.clone()
    };
    let hopper = Needs {
        variant: "hopper".parse().unwrap(),
        ..unread.clone()
    };
    assert_eq!(on("sm90", &two_pieces), "fits");
    assert_eq!(
        on("sm120", &two_pieces),
        "unproven: only part of its GPU code runs on sm120"
    );
    assert_eq!(
        on("sm89", &hopper),
        "fails: has GPU code for sm90; yours is sm89"
    );
    assert_eq!(on("sm90", &hopper), "fits");
    assert_eq!(
        on("sm90", &unread),
        "unproven: nothing says which GPUs it has code for"
    );
}

#[test]
fn a_sample_neither_proves_a_gpu_nor_rules_one_out() {
    let on = |gpu: &str, needs| {
        let gpu = gpu.parse().ok();
        verdict_on("linux_x86_64", needs, &Environment { gpu, ..machine() })
    };
    let sampled = Needs {
        sampled_gpu_code: serde_json::from_str(r#"[["sm80", "sm90"]]"#).unwrap(),
        ..built_for("2.9", "cu128")
    };
    let labelled = Needs {
        gpu_code: known(serde_json::from_str(r#"[["sm90", "sm120"]]"#).unwrap()),
        ..sampled.clone()
    };
    assert!(on("sm90", &sampled).starts_with("unproven: a sample of it has code for sm90"));
    assert!(on("sm120", &sampled).starts_with("unproven: a sample of it has no code for sm120"));
    assert_eq!(
        on("gfx942", &sampled),
        "fails: built for another maker's GPUs; yours is gfx942"
    );
    assert_eq!(on("sm90", &labelled), "fits");
    assert!(on("sm120", &labelled).starts_with("unproven: a sample of it has no code for sm120"));
    assert!(on("sm80", &labelled).starts_with("fails: has GPU code for sm90, sm120"));
}
