//! The grammar, case by case.

use itertools::Itertools;

use super::*;

fn said(label: &Label) -> String {
    let python = |claim: PythonClaim| {
        format!(
            "py{}{}",
            claim.python,
            if claim.and_later { "+" } else { "" }
        )
    };
    let parts = [
        label.accel.readings().join("|"),
        label.torch.readings().join("|"),
        label.cxx11abi.readings().join(""),
        label
            .container
            .map(|release| format!("nv{release}"))
            .unwrap_or_default(),
        label.archs.iter().join(","),
        label
            .variant
            .words()
            .map(|word| format!("[{word}]"))
            .join(""),
        label.python.readings().map(python).join(""),
        label.os.readings().map(|os| format!("{os:?}")).join(""),
        label.cpu.readings().map(|cpu| format!("{cpu:?}")).join(""),
    ];
    parts.iter().filter(|part| !part.is_empty()).join(" ")
}

#[test]
fn local_versions_in_every_spelling() {
    for (text, wanted) in [
        ("cu126torch2.7", "cuda12.6 2.7"),
        ("cu11torch2.2cxx11abiFALSE", "cuda11 2.2 false"),
        ("cu90", "cuda9.0"),
        ("cu1241", "cuda12.4.1"),
        ("cu.12.6.torch.2.12", "cuda12.6 2.12"),
        (
            "cuda11.7.torch2.0.1.dev20230101",
            "cuda11.7 2.0.1.dev20230101",
        ),
        ("torch2.8c129", "cuda12.9 2.8"),
        ("d20250101cu128torch2.7.1cxx11abi0", "cuda12.8 2.7.1 false"),
        ("abc12dept2.4.1cu121", "cuda12.1 2.4.1"),
        ("cu126torch2.11git0a1b2c3", "cuda12.6 2.11"),
        ("cu126torch2.8.0andhigher.post2", "cuda12.6 >=2.8"),
        ("cu126torch2.6.0.post2", "cuda12.6 2.6.0"),
        ("cu128torch2110cxx11abitrue.1234ab", "cuda12.8 2.11.0 true"),
        ("pt24cpu", "cpu 2.4"),
        ("torch212", "2.1.2|2.12"),
        ("torch201", "2.0.1"),
        ("cu13torch26.01cxx11abiTRUE", "cuda13 true nv26.1"),
        ("rocm6.2.9f8e7d6c5b", "rocm6.2"),
        ("rocm6.3.1avx2", "rocm6.3.1 [avx2]"),
        ("rocm62", "rocm6.2"),
        ("rocm602", "rocm6.0.2"),
        ("rocmsdk20250101", "rocm"),
        ("rocm_git1234abc", "rocm"),
        ("cpuavx512", "cpu [avx512]"),
        ("cpu.cxx11.abi", "cpu true"),
        ("musa41", "musa4.1"),
        ("cuda12.4.sm86.ampere", "cuda12.4 sm86 [sm86]"),
        ("sm120.sm89", "sm89,sm120 [sm89][sm120]"),
        ("gfx110x.rocm7.1", "rocm7.1 gfx110x [gfx110x]"),
        ("cu130.gb200", "cuda13.0 [gb200]"),
        ("cu128ptxas", "cuda12.8"),
    ] {
        assert_eq!(said(&Label::of_version(text)), wanted, "{text}");
    }
}

#[test]
fn stray_letters_are_not_labels() {
    for text in [
        "custom.20",
        "pytorch3d",
        "torchvision0.20",
        "script21",
        "1ada200",
        "3a100f2",
        "c128",
        "cudnn9",
        "metallic",
        "window",
    ] {
        assert_eq!(said(&Label::of_version(text)), "", "{text}");
    }
}

#[test]
fn folders_release_tags_and_headings() {
    assert_eq!(
        said(&Label::of_path("Windows/Torch260")),
        "2.6.0|2.60 Windows"
    );
    assert_eq!(said(&Label::of_path("cu118/old/cu121")), "cuda12.1");
    assert_eq!(
        said(&Label::of_path("py39_cu113_pyt1110")),
        "cuda11.3 1.11.0 py3.9"
    );
    assert_eq!(
        said(&Label::of_path("1.0/cuda/12.4/torch/2.5/cu124/3.1")),
        "cuda12.4 2.5"
    );
    assert_eq!(said(&Label::of_path("rocm-rel-6.2/gpu")), "rocm6.2");
    assert_eq!(
        said(&Label::of_tag("torch-2.7.0+cu126.html")),
        "cuda12.6 2.7.0"
    );
    assert_eq!(
        said(&Label::of_tag("torch2.7.0a0+79aa17489c.nv25.04-cu12.9")),
        "cuda12.9 2.7.0a0 nv25.4"
    );
    assert_eq!(said(&Label::of_tag("v1-hip-radeon")), "rocm");
    for (text, wanted) in [
        ("Python 3.13t / PyTorch 2.9 / Cuda 13", "cuda13 2.9 py3.13t"),
        ("Ampere cards (sm_86), Linux arm64", "sm86 Linux Aarch64"),
        ("torch >= 2.9, Python 3.9+", ">=2.9 py3.9+"),
        ("PyTorch 2.10 or newer", ">=2.10"),
        ("torch 2.13 nightly", "2.13a0"),
        ("CUDA 12.6, 12.8 and torch 2.7-2.9", ""),
        ("CUDA 12.3+", ""),
        ("CUDA 12.x", "cuda12"),
        ("CPU and GPU wheels", ""),
        ("CUDA wheels", ""),
    ] {
        assert_eq!(said(&Label::of_heading(text)), wanted, "{text}");
    }
}

#[test]
fn notes_and_project_names_say_less() {
    assert_eq!(said(&Label::of_note("with CPU offload, torch 2.7")), "2.7");
    assert_eq!(said(&Label::of_note("doesn't load on torch 2.9")), "");
    assert_eq!(said(&Label::of_project("cupy-cuda12x")), "cuda12");
    assert_eq!(said(&Label::of_project("onnxruntime-rocm")), "");
}

#[test]
fn unknown_words_leave_out_hashes_and_dates() {
    assert_eq!(
        Label::unknown_words("cu128tensorcores.d20250101.g1a2b3c4.post2"),
        ["tensorcores"]
    );
}

fn torch_2_7() -> Dotted {
    Dotted::new(&[2, 7])
}

#[track_caller]
fn claims_torch(text: &str, wanted: Claim<Torch>) {
    assert_eq!(Label::of_heading(text).torch, wanted, "heading: {text}");
    assert_eq!(Label::of_note(text).torch, wanted, "note: {text}");
}

#[test]
fn a_bound_is_no_version_to_build_for() {
    for text in [
        "Prior to PyTorch 2.7",
        "Wheels for before the PyTorch 2.7 release",
        "older than torch 2.7",
        "up to and including torch 2.7",
        "below torch 2.7",
        "pre-PyTorch 2.7",
        "prior-to-torch2.7",
        "Maximum PyTorch version: 2.7",
        "≤ torch 2.7",
        "torch<2.7",
        "torch <= 2.7",
        "torch > 2.7",
        "PyTorch pre-2.7",
        "PyTorch versions before 2.7",
        "torch (until 2.7)",
        "PyTorch 2.7 and earlier",
        "PyTorch 2.7.x or older",
        "torch 2.7 (and before)",
        "torch 2.7 at most",
        "newer than torch 2.7",
        "PyTorch 2.7及以下",
    ] {
        claims_torch(text, Claim::Bound(Torch::release(torch_2_7())));
    }
}

#[test]
fn a_floor_in_prose_is_a_floor() {
    for text in [
        "since PyTorch 2.7",
        "From PyTorch 2.7",
        "Wheels from torch 2.7 on",
        "starting with torch 2.7",
        "at least torch 2.7",
        "Minimum: torch 2.7",
        "Min. PyTorch 2.7",
        "Minimum required version of torch: 2.7",
        "≥ torch 2.7",
        "torch from 2.7 on",
        "torch version >= 2.7",
        "torch 2.7 or above",
        "torch 2.7 (or later)",
        "torch 2.7, or newer",
        "torch 2.7 & up",
        "torch 2.7.x or greater",
        "torch 2.7.0+cu128 or later",
        "torch 2.7 onwards",
        "torch 2.7 minimum",
        "PyTorch 2.7及以上",
    ] {
        claims_torch(text, Claim::One(Torch::and_later(torch_2_7())));
    }
}

#[test]
fn a_limit_names_no_accelerator() {
    for text in [
        "prior to CUDA 12.8",
        "since ROCm 6.4",
        "CUDA 12.8 and earlier",
        "CUDA 12.x or later",
        "ROCm (at least 6.4)",
        "at least torch 2.7 and CUDA 12.8",
        "Minimum: torch 2.7, CUDA 12.8",
    ] {
        assert_eq!(Label::of_heading(text).accel, Claim::Several, "{text}");
        assert_eq!(Label::of_note(text).accel, Claim::Several, "{text}");
    }
}

#[test]
fn a_limit_reaches_only_its_own_version() {
    for (text, wanted) in [
        ("CUDA 12.6, before torch 2.7", "cuda12.6"),
        ("Prior to PyTorch 2.7 (CUDA 12.6)", "cuda12.6"),
        ("torch 2.7, minimum CUDA 12.1", "2.7"),
        ("from torch 2.4 to 2.7", ""),
        ("torch since 2.4 but before 2.7", ""),
        ("Built from torch 2.7", "2.7"),
        ("See below: torch 2.7", "2.7"),
        ("Wheels > torch 2.7", "2.7"),
        ("torch 2.7 and updated kernels", "2.7"),
        ("Pre-built for torch 2.7", "2.7"),
        ("v1.0-pre-cu128", "cuda12.8"),
        ("Ryzen AI Max ROCm 7.1", "rocm7.1"),
    ] {
        assert_eq!(said(&Label::of_heading(text)), wanted, "{text}");
    }
}

fn cell(header: &str, text: &str) -> Label {
    Label::clone(&Excerpt::from(Quote::Cell(header.into(), text.into())))
}

#[test]
fn a_limit_may_stand_in_a_cell_or_in_its_header() {
    let floor = Claim::One(Torch::and_later(torch_2_7()));
    let bound = Claim::Bound(Torch::release(torch_2_7()));
    for (header, text, wanted) in [
        ("PyTorch", "since 2.7", floor),
        ("PyTorch", "from 2.7 on", floor),
        ("PyTorch", "2.7 or above", floor),
        ("Min PyTorch", "2.7", floor),
        ("Minimum supported torch version", "torch 2.7", floor),
        ("torch (min)", "2.7", floor),
        ("torch ≥", "2.7", floor),
        ("PyTorch", "pre-2.7", bound),
        ("PyTorch", "before 2.7", bound),
        ("PyTorch", "2.7 and earlier", bound),
        ("Max PyTorch", "2.7", bound),
    ] {
        assert_eq!(cell(header, text).torch, wanted, "{header}: {text}");
    }
    assert_eq!(said(&cell("Min CUDA", "12.1")), "");
    assert_eq!(said(&cell("CUDA", "up to 12.1")), "");
}

#[test]
fn an_abi_cell_has_its_own_words() {
    for (texts, wanted) in [
        (
            &[
                "legacy",
                "Old ABI",
                "pre-C++11",
                "pre-cxx11",
                "no",
                "0",
                "❌",
            ][..],
            "false",
        ),
        (
            &["new", "New (default)", "C++11", "cxx11", "TRUE", "1", "✔️"],
            "true",
        ),
        (&["stable", "latest", "error", "abi3", "n/a"], ""),
    ] {
        for text in texts {
            assert_eq!(said(&cell("C++ ABI", text)), wanted, "{text}");
        }
    }
}

#[test]
fn a_redacted_text_keeps_only_what_bears_on_the_build() {
    for (quote, wanted) in [
        (
            Quote::Note("Built for torch 2.8, 1,234 downloads (2026-01-02)".into()),
            r#"{"note":"Built for torch 2.8"}"#,
        ),
        (
            Quote::Note("crashes on torch 2.9 with token=ghp_abc123".into()),
            r#"{"note":"crashes on torch 2.9 with"}"#,
        ),
        (
            Quote::Note("torch 2.9 key=abc123".into()),
            r#"{"note":"torch 2.9 [omitted]"}"#,
        ),
        (
            Quote::Heading("CUDA 12.8 nightly of 2026-01-02".into()),
            r#"{"heading":"CUDA 12.8 nightly of"}"#,
        ),
        (
            Quote::Heading("From https://me:hunter@h.example/cu128?key=sesame".into()),
            r#"{"heading":"From [omitted]/cu128"}"#,
        ),
        (
            Quote::Cell("PyTorch".into(), "latest nightly".into()),
            r#"{"cell":["PyTorch","latest nightly"]}"#,
        ),
    ] {
        let redacted = quote.read().unwrap().redacted();
        assert_eq!(serde_json::to_string(&redacted).unwrap(), wanted);
    }
    assert_eq!(Quote::Note("1,234 downloads".into()).read(), None);
    assert_eq!(
        Quote::Note("torch 2.8, see https://h.example".into()).read(),
        None
    );
}
