//! Which torch built a binary, and what that does to its labels.

use serde_json::json;

use crate::harness::extension::{COMMON_SYMBOL, LINES_OF_2_9, extension};
use crate::harness::{Listed, Run, Sandbox, Wheel};

/// The stable ABI has had it since torch 2.13.
const NEWER_C_FUNCTION: &str = "torch_exception_get_what_without_backtrace";

fn wheel(stem: &str, library: Vec<u8>) -> Wheel {
    Wheel::new(&format!("{stem}-cp312-cp312-linux_x86_64.whl"), "").member("demo/_C.so", library)
}

fn built_with_2_9(stem: &str) -> Wheel {
    wheel(stem, extension(&LINES_OF_2_9, COMMON_SYMBOL))
}

fn built_with_2_8_or_2_9(stem: &str) -> Wheel {
    wheel(stem, extension(&LINES_OF_2_9[1..], COMMON_SYMBOL))
}

/// `config` continues the source's table.
fn folder(wheels: &[Wheel], config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "catalogs/wheelgrid.toml",
        format!("[[source]]\npath = 'wheels'\n{config}"),
    );
    for wheel in wheels {
        sandbox.add_wheel("catalogs/wheels", wheel);
    }
    sandbox
}

fn listed(wheels: &[Wheel]) -> Listed {
    Listed::in_sandbox(&folder(wheels, ""), &[])
}

fn pick(site: &Sandbox, flags: &str) -> Run {
    let line = format!("pick a --site site --python-version 3.12 {flags}");
    site.run(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn a_decided_minor_places_a_wheel_without_a_label_and_its_evidence_is_shown() {
    let wheel = built_with_2_9("a-1");
    let sandbox = folder(std::slice::from_ref(&wheel), "");
    Listed::in_sandbox(&sandbox, &[])
        .has("targets", &["cu126-torch2.9 cu128-torch2.9 cu129-torch2.9"])
        .says_nothing();

    let path = format!("catalogs/wheels/{}", wheel.name);
    let finding = "it was built with torch 2.9, by its 10 assertion lines and 1 imported symbol";
    for arguments in [&["inspect", &path][..], &["list", "--explain", "a-1"]] {
        let text = sandbox.run(arguments).exits(0).stdout;
        assert!(text.contains(finding), "{text}");
    }
    sandbox.run(&["build"]).exits(0);
    assert!(
        sandbox
            .read("site/libraries/a/index.html")
            .contains(&finding.replace("it was", "It was"))
    );
    let torch = sandbox.run(&["inspect", &path, "--json"]).json()[0]["torch"].take();
    assert_eq!(
        (&torch["minor"], &torch["candidates"]),
        (&json!("2.9"), &json!(["2.9"]))
    );
}

#[test]
fn too_few_assertions_decide_nothing() {
    let few = wheel("a-1+cu128", extension(&LINES_OF_2_9[..9], COMMON_SYMBOL));
    listed(&[few])
        .has("torch", &["-"])
        .has("targets", &["cu128"]);
}

#[test]
fn a_false_label_moves_the_wheel_or_withholds_it() {
    listed(&[built_with_2_9("a-1+cu128torch2.8")])
        .has("targets", &["cu128-torch2.9"])
        .says("its binary says torch 2.9, which overrules 2.8 from its file name");
    listed(&[
        built_with_2_8_or_2_9("a-1+cu128torch2.7"),
        built_with_2_8_or_2_9("b-1+cu128torch2.8"),
    ])
    .has("targets", &["", "cu128-torch2.8"])
    .has("withheld", &["its binary is for another torch", "-"])
    .says("warning[wrong-torch]")
    .says("labelled for torch 2.7, but its binary is for torch 2.8 or 2.9");
}

#[test]
fn a_wheel_that_installers_would_refuse_beside_its_own_torch_is_withheld() {
    listed(&[built_with_2_9("a-1+cu128").header("Requires-Dist: torch==2.8.0")])
        .has("targets", &[""])
        .says("its METADATA requires torch==2.8.0, but its binary is for torch 2.9");
}

#[test]
fn a_rule_overrules_the_binary() {
    let wheels = [
        built_with_2_9("a-1+cu128"),
        built_with_2_8_or_2_9("b-1+cu128"),
    ];
    Listed::in_sandbox(
        &folder(&wheels, "[[rule]]\nmatch = '*'\ntorch = '2.7'"),
        &[],
    )
    .has("targets", &["cu128-torch2.7", "cu128-torch2.7"])
    .says("overrules 2.9 from its binary")
    .says("overrules 2.8 or 2.9 from its binary");
}

#[test]
fn a_label_for_a_torch_that_the_tables_lack_stands() {
    let vendors = "Requires-Dist: torch==2.8.0+acme.1";
    listed(&[
        built_with_2_9("a-1+cu128torch2.30"),
        built_with_2_9("b-1+cu128torch2.10.0.dev20251001"),
        built_with_2_9("c-1+cu130torch25.09"),
        built_with_2_9("d-1+cu128").header(vendors),
        wheel(
            "e-1+cu128torch2.7",
            extension(&[("c10/core/TensorImpl.h", 1)], COMMON_SYMBOL),
        ),
    ])
    .has(
        "torch",
        &["2.30", "2.10.0.dev20251001", "-", "2.8.0", "2.7"],
    )
    .has("withheld", &["-"; 5]);
}

#[test]
fn candidates_settle_a_label_with_two_readings() {
    let name = "a-1+cu12torch211-cp310-cp310-linux_x86_64.whl";
    let with = |lines| Wheel::new(name, "").member("a/_C.so", extension(lines, COMMON_SYMBOL));
    // PyTorch's builds suggest 2.1.1, but of the two only 2.11 has an assertion on this line.
    listed(&[with(&[])]).has("torch", &["2.1.1"]);
    listed(&[with(&[("c10/core/Device.h", 181)])]).has("torch", &["2.11"]);
}

#[test]
fn a_decided_minor_narrows_a_floor_in_the_file_name() {
    listed(&[built_with_2_9("a-1+cu128torch2.0andhigher")]).has("targets", &["cu128-torch2.9"]);
}

#[test]
fn a_wheel_with_a_build_for_each_minor_is_neither_placed_nor_refuted() {
    let bundle = |stem: &str, older: &[(&str, u32)]| {
        Wheel::new(&format!("{stem}-cp312-cp312-linux_x86_64.whl"), "")
            .member("demo/torch-2.8/_C.so", extension(older, COMMON_SYMBOL))
            .member(
                "demo/torch-2.9/_C.so",
                extension(&LINES_OF_2_9, COMMON_SYMBOL),
            )
    };
    let (matching_both, matching_none) = (&LINES_OF_2_9[1..], [("c10/core/TensorImpl.h", 1)]);
    listed(&[
        bundle("a-1+cu128", matching_both),
        bundle("b-1+cu128torch2.8", matching_both),
        bundle("c-1+cu128torch2.8", &matching_none),
    ])
    .has("torch", &["-", "2.8", "2.8"]);
}

#[test]
fn candidates_narrow_pick() {
    let site = folder(&[built_with_2_8_or_2_9("a-1+cu128")], "");
    site.run(&["build"]).exits(0);
    pick(&site, "--torch 2.9.1+cu128")
        .exits(0)
        .says("its binary matches torch 2.8 or 2.9");
    pick(&site, "--torch 2.7.1+cu128")
        .exits(1)
        .says("its binary is for torch 2.8 or 2.9; you have 2.7.1");
}

#[test]
fn imports_of_the_stable_abi_raise_a_floor_and_place_nothing() {
    let stable = |stem| wheel(stem, extension(&[], NEWER_C_FUNCTION));
    listed(&[
        stable("a-1").header("Requires-Dist: torch>=2.11"),
        stable("b-1").header("Requires-Dist: torch>=2.14"),
        stable("c-1"),
        stable("d-1+cu128torch2.11"),
    ])
    .has("torch", &[">=2.13", ">=2.14", "-", "-"])
    .has(
        "withheld",
        &["-", "-", "-", "its binary is for another torch"],
    )
    .says(&format!(
        "says torch >=2.11, but it needs torch 2.13 or later, by its import of {NEWER_C_FUNCTION}"
    ));
}
