//! The placement table, rules, and the choice among files of one name.

use crate::harness::{Listed, REPOSITORY, Sandbox};

fn configured(config: &str, catalog: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "catalogs/wheelgrid.toml",
        format!("[[source]]\npath = 'a.csv'\n{config}"),
    );
    sandbox.write("catalogs/a.csv", catalog);
    sandbox
}

#[test]
fn each_label_leads_to_exactly_its_targets() {
    let cases = [
        (
            "x-1+cu126torch2.7.1-cp312-cp312-linux_x86_64.whl",
            "cu126-torch2.7",
        ),
        (
            "x-1+rocm6.3.4.torch2.7-cp312-cp312-linux_x86_64.whl",
            "rocm6.3-torch2.7",
        ),
        (
            "x-1+cpu.torch2.7-cp312-cp312-linux_x86_64.whl",
            "cpu-torch2.7",
        ),
        (
            "x-1+cu12torch2.7-cp312-cp312-linux_x86_64.whl",
            "cu126-torch2.7 cu128-torch2.7",
        ),
        (
            "x-1+cu13torch2.7-cp312-cp312-linux_x86_64.whl",
            "cu13-torch2.7",
        ),
        (
            "x-1+cu128torch2.9.0andhigher-cp312-cp312-linux_x86_64.whl",
            "cu128-torch2.9 cu128-torch2.10 cu128-torch2.11",
        ),
        (
            "x-1+cu128torch2.13andhigher-cp312-cp312-linux_x86_64.whl",
            "cu128-torch2.13",
        ),
        (
            "x-1+cu124torch2.6cxx11abiTRUE-cp312-cp312-linux_x86_64.whl",
            "cu124-torch2.6-cxx11",
        ),
        (
            "x-1+cu124torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl",
            "cu124-torch2.6",
        ),
        (
            "x-1+cu128torch2.6cxx11abiTRUE-cp312-cp312-linux_x86_64.whl",
            "cu128-torch2.6-cxx11",
        ),
        (
            "x-1+cu124torch2.6cxx11abiTRUE-cp312-cp312-linux_aarch64.whl",
            "cu124-torch2.6",
        ),
        ("x-1+cu130.sm89-cp312-cp312-linux_x86_64.whl", "cu130-sm89"),
        ("x-1+cpuavx512-cp312-cp312-linux_x86_64.whl", "cpu-avx512"),
        (
            "x-1+cu130torch2.13.0.dev20260101-cp312-cp312-linux_x86_64.whl",
            "cu130-torch2.13-nightly",
        ),
        (
            "x-1+cu13torch25.09cxx11abiTRUE-cp312-cp312-linux_x86_64.whl",
            "cu13-nv25.09",
        ),
        ("x-1+cu13-cp312-cp312-linux_x86_64.whl", "cu13"),
        ("x-1+torch2.7-cp312-cp312-linux_x86_64.whl", "torch2.7"),
        ("x-1+hopper-cp312-cp312-linux_x86_64.whl", "simple-hopper"),
        ("x-1-cp312-cp312-linux_x86_64.whl", "simple"),
        ("x-1-py3-none-any.whl", "simple"),
        (
            "torch-2.9.1+cu130-cp312-cp312-linux_x86_64.whl",
            "cu130-torch2.9",
        ),
        (
            "cu128-torch2.8/triton-3.4.0-cp312-cp312-linux_x86_64.whl",
            "simple",
        ),
        (
            "cu128-torch2.8/nvidia_cublas_cu12-12.8-cp312-cp312-linux_x86_64.whl",
            "cu12",
        ),
        ("flash_attn-2.8.3+cu128torch2.8-py3-none-any.whl", ""),
    ];
    for (name, targets) in cases {
        Listed::of("a.txt", &format!("https://h.example/{name}")).has("targets", &[targets]);
    }
}

#[test]
fn a_wheel_that_names_no_target_is_reported_when_its_siblings_do() {
    let listed = Listed::of(
        "a.txt",
        "https://h.example/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/a-1-py3-none-any.whl\nhttps://h.example/plain-1-cp312-cp312-linux_x86_64.whl",
    );
    assert_eq!(
        listed
            .says("a.txt:2")
            .run
            .stderr
            .matches("[target-unknown]")
            .count(),
        1
    );
}

#[test]
fn a_variant_gets_the_other_projects_of_its_base_that_run_on_its_gpu() {
    let csv = "gpu,url\n,https://h.example/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\n,https://h.example/a-1+cu128torch2.8.sm120-cp312-cp312-linux_x86_64.whl\n,https://h.example/b-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\n8.0;9.0,https://h.example/c-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.csv", csv).has(
        "targets",
        &[
            "cu128-torch2.8",
            "cu128-torch2.8-sm120",
            "cu128-torch2.8 cu128-torch2.8-sm120",
            "cu128-torch2.8",
        ],
    );
}

#[test]
fn the_config_extends_the_table_of_pytorch_builds() {
    let sandbox = configured(
        "[[torch]]\nversion = '3.0.0'\nbuilds = ['cu140', 'cu142']",
        "url\nhttps://h.example/a-1+cu14torch3.0-cp312-cp312-linux_x86_64.whl",
    );
    Listed::in_sandbox(&sandbox, &[])
        .has("targets", &["cu140-torch3.0 cu142-torch3.0"])
        .says_nothing();
}

#[test]
fn rules_claim_yank_exclude_and_accept() {
    let rules = "archs = ['sm120']\n\
        [[rule]]\nmatch = 'a-*abitrue*'\ncxx11abi = false\n\
        [[rule]]\nmatch = 'b-*'\nyank = 'crashes'\n\
        [[rule]]\nmatch = 'c-*'\nexclude = true\n\
        [[rule]]\nmatch = 'd-*'\ncompiled = true\nallow = ['no-compiled-code']";
    let sandbox = configured(
        rules,
        "url\nhttps://h.example/a-1+cu128torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl\nhttps://h.example/b-1+cpu-cp312-cp312-linux_x86_64.whl\nhttps://h.example/c-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/d-1-py3-none-any.whl",
    );
    Listed::in_sandbox(&sandbox, &[])
        .has("targets", &["cu128-torch2.8-cxx98", "cpu", "", ""])
        .has("yanked", &["-", "crashes", "-", "-"])
        .has("archs", &["sm120"; 4])
        .says("note[overruled]");
    let summary = sandbox.run(&["build", "--strict"]).exits(0).stdout;
    assert!(
        summary.contains("Published 2 wheels")
            && summary.contains("Withheld 1 wheel: no compiled code."),
        "{summary}"
    );
}

#[test]
fn a_bad_config_stops_the_run_and_names_its_line() {
    for (config, cause) in [
        ("colour = 'red'", "wheelgrid.toml:3: unknown field `colour`"),
        ("torch = 2.10", "put the version in quotes"),
        ("variant = '../up'", "is not a variant"),
        ("github = 'o/r'", "exactly one of"),
        (
            "[[rule]]\nmatch = '*'\nsource = 'b'\nexclude = true",
            "wheelgrid.toml:3: there is no source named `b`",
        ),
        (
            "[[torch]]\nversion = '3.0'\nbuilds = []",
            "needs its patch number",
        ),
    ] {
        let sandbox = configured(
            config,
            "url\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl",
        );
        sandbox.run(&["build"]).exits(2).says(cause);
        assert!(!sandbox.path("site").exists());
    }
}

#[test]
fn a_rule_that_matches_nothing_is_a_warning() {
    configured(
        "[[rule]]\nmatch = 'b-*'\nexclude = true",
        "url\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl",
    )
    .run(&["build", "--strict"])
    .exits(1)
    .says("unused-rule");
}

#[test]
fn among_files_of_one_name_more_gpus_win_and_then_the_lower_python() {
    let name = "a-1-cp39-abi3-linux_x86_64.whl";
    let csv = format!(
        "tag,gpu,url\npt28-cu128-cp312,,https://h.example/312/{name}\npt28-cu128-cp310,,https://h.example/310/{name}\n\
         pt29-cu128-cp310,12.0,https://h.example/narrow/{name}\npt29-cu128-cp312,8.0 9.0 12.0,https://h.example/wide/{name}"
    );
    let sandbox = configured("", &csv);
    sandbox.run(&["build"]).exits(0);
    assert!(
        sandbox
            .read("site/cu128-torch2.8/simple/a/index.html")
            .contains("/310/")
    );
    assert!(
        sandbox
            .read("site/cu128-torch2.9/simple/a/index.html")
            .contains("/wide/")
    );
    let constraints = sandbox.read("site/cu128-torch2.8/constraints.txt");
    assert!(
        constraints.contains(&format!("/312/{name} ; python_version == \"3.12\"")),
        "{constraints}"
    );
}

#[test]
fn the_catalogs_of_this_repository_build_without_a_warning() {
    let run = Sandbox::new()
        .run(&["build", &format!("{REPOSITORY}/catalogs"), "--strict"])
        .exits(0);
    assert!(
        run.stdout.starts_with("Published 101 wheels"),
        "{}",
        run.stdout
    );
}
