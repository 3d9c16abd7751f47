//! What a wheel needs when its evidence is mixed, and which indexes that leads to.

use crate::harness::{Listed, Sandbox, Wheel};

const LINUX: &str = "cp312-cp312-linux_x86_64.whl";

fn wheel(name_and_version: &str) -> Wheel {
    Wheel::new(&format!("{name_and_version}-{LINUX}"), "")
}

/// Lists a folder of wheels, each given with the subfolder that it lies in.
fn folder_of(wheels: &[(&str, Wheel)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, wheel) in wheels {
        sandbox.add_wheel(&format!("wheels/{folder}"), wheel);
    }
    sandbox
}

fn listed(wheels: &[(&str, Wheel)]) -> Listed {
    Listed::in_sandbox(&folder_of(wheels), &["wheels"])
}

/// Lists one remote wheel under a config, of which `config` continues the source's table.
fn configured(name_and_version: &str, config: &str) -> Listed {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.txt",
        format!("https://h.example/{name_and_version}-{LINUX}"),
    );
    sandbox.write(
        "wheelgrid.toml",
        format!("[[source]]\npath = 'a.txt'\n{config}"),
    );
    Listed::in_sandbox(&sandbox, &["wheelgrid.toml"])
}

#[test]
fn an_exact_claim_narrows_a_floor_whichever_is_stronger() {
    let rows = format!(
        "cuda,torch,url
12.8,>=2.7,https://h.example/torch2.7/a-1-{LINUX}
12.8,>=2.7,https://h.example/torch2.9/a-1-{LINUX}
12.8,2.10,https://h.example/a-2+torch2.9andhigher-{LINUX}"
    );
    Listed::of("a.csv", &rows)
        .has(
            "targets",
            &["cu128-torch2.7", "cu128-torch2.9", "cu128-torch2.10"],
        )
        .says_nothing();
    configured("a-1+cu128torch2.10", "torch = '>=2.9'").has("targets", &["cu128-torch2.10"]);
}

#[test]
fn a_floor_in_a_cell_folder_or_heading_places_nothing_and_names_the_rule_that_would() {
    for (name, text) in [
        (
            "a.csv",
            format!("cuda,torch,url\n12.8,2.9+,https://h.example/a-1-{LINUX}"),
        ),
        (
            "a.txt",
            format!("https://h.example/cu128-torch2.9andhigher/a-1-{LINUX}"),
        ),
        (
            "a.md",
            format!("# For PyTorch 2.9+\n\n- https://h.example/a-1+cu128-{LINUX}"),
        ),
    ] {
        Listed::of(name, &text)
            .has("targets", &["cu128"])
            .says("warning[torch-range]")
            .says(r#"match = "a-1"#)
            .says(r#"torch = ">=2.9""#);
    }
    configured("a-1+cu128", "[[rule]]\nmatch = 'a-1*'\ntorch = '>=2.10'")
        .has("targets", &["cu128-torch2.10 cu128-torch2.11"])
        .says_nothing();
}

#[test]
fn a_floor_in_a_row_keeps_a_heading_that_contradicts_it_from_placing_the_wheel() {
    let text = format!(
        "## torch 2.7

| torch | file |
|-|-|
| 2.9+ | https://h.example/a-1+cu128-{LINUX} |
| 2.5+ | https://h.example/b-1+cu128-{LINUX} |"
    );
    Listed::of("a.md", &text).has("targets", &["cu128", "cu128-torch2.7"]);
}

#[test]
fn the_binary_decides_what_a_floor_is_worth() {
    let floor = "torch>=2.12";
    listed(&[
        (
            "",
            wheel("a-1+cu130torch2.12andhigher").with_binary("extension.so"),
        ),
        (
            "",
            wheel("b-1+cu130")
                .with_binary("extension.so")
                .header(&format!("Requires-Dist: {floor}")),
        ),
        (
            "",
            wheel("c-1+cu130")
                .with_binary("extension-stable.so")
                .header(&format!("Requires-Dist: {floor}")),
        ),
        (
            "torch2.13andhigher",
            wheel("d-1+cu130").with_binary("extension-stable.so"),
        ),
    ])
    .has("torch", &["2.12", "-", ">=2.12", ">=2.13"]);
}

#[test]
fn a_pin_in_metadata_is_an_exact_release_and_a_wildcard_is_a_minor() {
    let requiring = |name, range| {
        (
            "",
            wheel(name)
                .extension()
                .header(&format!("Requires-Dist: torch{range}")),
        )
    };
    listed(&[
        requiring("a-1+cu128torch2.9.0", "==2.9.1"),
        requiring("b-1+cu128", "==2.9"),
        requiring("c-1+cu128", "==2.9.*"),
        requiring("d-1+cu128", "~=2.9.0"),
    ])
    .has("torch", &["2.9.1", "2.9.0", "2.9", "2.9.0"])
    .has("torch_exact", &["true", "true", "false", "false"])
    .has("targets", &["cu128-torch2.9"; 4]);
}

#[test]
fn a_rule_widens_what_a_source_claim_only_refines() {
    let wide = "cu130-torch2.12 cu132-torch2.12";
    configured(
        "a-1+cu130torch2.12",
        "[[rule]]\nmatch = 'a-*'\naccel = 'cuda13'",
    )
    .has("targets", &[wide])
    .says_nothing();
    configured("a-1+cu130torch2.12", "accel = 'cuda13'").has("targets", &["cu130-torch2.12"]);
    configured(
        "a-1+cu128torch2.10",
        "[[rule]]\nmatch = 'a-*'\ntorch = '>=2.10'",
    )
    .has("targets", &["cu128-torch2.10 cu128-torch2.11"]);
}

#[test]
fn only_the_nvidia_projects_that_torch_requires_ignore_their_row() {
    let rows = [
        "nvidia_apex",
        "nvidia_cublas_cu12",
        "nvidia_cublas",
        "nvidia_dali_cuda120",
    ]
    .map(|name| format!("pt28-cu128,https://h.example/{name}-1-{LINUX}"));
    Listed::of("a.csv", &format!("tag,url\n{}", rows.join("\n")))
        .has("torch", &["2.8", "-", "-", "2.8"]);
}

#[test]
fn a_variant_never_shares_a_folder_with_the_target_whose_name_it_spells() {
    for (variant, other_label, target) in [
        (
            "nightly",
            "cu130torch2.13.0.dev20260101",
            "cu130-torch2.13-nightly",
        ),
        (
            "cxx98",
            "cu130torch2.13cxx11abiFALSE",
            "cu130-torch2.13-cxx98",
        ),
    ] {
        let sandbox = Sandbox::new();
        let urls = format!(
            "https://h.example/a-1+cu130torch2.13-{LINUX}\nhttps://h.example/a-2+{other_label}-{LINUX}"
        );
        let config =
            format!("[[source]]\npath = 'a.txt'\n[[rule]]\nmatch = 'a-1*'\nvariant = '{variant}'");
        sandbox.write("a.txt", urls).write("wheelgrid.toml", config);
        sandbox
            .run(&["build", "wheelgrid.toml"])
            .exits(0)
            .says("warning[target-name-taken]");
        for (folder, has, lacks) in [
            (target, "a-2", "a-1"),
            (&format!("{target}-variant"), "a-1", "a-2"),
        ] {
            for file in ["simple/a/index.html", "constraints.txt"] {
                let text = sandbox.read(&format!("site/{folder}/{file}"));
                assert!(
                    text.contains(has) && !text.contains(lacks),
                    "{folder}/{file}:\n{text}"
                );
            }
        }
    }
}

#[test]
fn a_url_in_two_sources_has_the_claims_and_rules_of_both() {
    let sandbox = Sandbox::new();
    let url = format!("https://h.example/a-1-{LINUX}");
    sandbox
        .write("first.txt", &url)
        .write("second.txt", &url)
        .write(
            "wheelgrid.toml",
            "[[source]]
path = 'first.txt'
accel = 'cu128'

[[source]]
path = 'second.txt'
torch = '2.8'

[[rule]]
source = 'second'
match = '*'
yank = 'broken'",
        );
    Listed::in_sandbox(&sandbox, &["wheelgrid.toml"])
        .has("targets", &["cu128-torch2.8"])
        .has("yanked", &["broken"])
        .says_nothing();
}

#[test]
fn a_failed_cell_follows_the_rules_of_its_wheels() {
    let sandbox = Sandbox::new();
    let rows = format!(
        "tag,library,status,url\npt28-cu128,a,ok,https://h.example/a-1-{LINUX}\npt29-cu128,a,failed,"
    );
    let config = "[[source]]\npath = 'a.csv'\n[[rule]]\nmatch = 'a-*'\nvariant = 'sm120'";
    sandbox
        .write("a.csv", rows)
        .write("wheelgrid.toml", config)
        .run(&["build", "wheelgrid.toml"])
        .exits(0);
    assert!(
        sandbox
            .read("site/matrix.csv")
            .contains("cu128-torch2.9-sm120,any,linux_x86_64,pt29-cu128,failed")
    );
}

#[test]
fn a_wheel_joins_every_target_that_it_is_proven_to_fit() {
    let targets = [
        ("", wheel("a-1+cu124torch2.9").extension()),
        ("", wheel("a-1+cu128torch2.8").extension()),
        ("", wheel("a-1+cputorch2.9").linking(&["libc10.so"])),
    ];
    let joined = |extra: &[(&str, Wheel)]| {
        listed(&[&targets, extra].concat())
            .column("targets")
            .pop()
            .unwrap()
    };
    let without_gpu_code = ("torch2.9", wheel("z-1").linking(&["libc10.so"]));
    assert_eq!(
        joined(std::slice::from_ref(&without_gpu_code)),
        "torch2.9 cpu-torch2.9 cu124-torch2.9"
    );
    // Beside a GPU build of its own project, it is the CPU build.
    assert_eq!(
        joined(&[
            ("gpu", wheel("z-1+cu128torch2.8").extension()),
            without_gpu_code
        ]),
        "cpu-torch2.9"
    );

    let several_cudas = wheel("z-1")
        .linking(&["libcudart.so.12"])
        .linking(&["libcudart.so.13"]);
    assert_eq!(
        joined(&[("", several_cudas.clone())]),
        "simple cu128-torch2.8 cu124-torch2.9"
    );
    let for_newer_torch = several_cudas.header("Requires-Dist: torch>=2.9");
    assert_eq!(joined(&[("", for_newer_torch)]), "simple cu124-torch2.9");
}

#[test]
fn a_dependency_joins_only_where_it_hides_nothing_from_uv() {
    let for_windows = Wheel::new("a-1+cu128torch2.8-cp312-cp312-win_amd64.whl", "").extension();
    let sandbox = folder_of(&[
        ("", for_windows),
        ("", wheel("a-1+cu128torch2.9").extension()),
        ("", wheel("compiled-1").linking(&[])),
        (
            "",
            Wheel::new("pure-1-py3-none-any.whl", "").header("Requires-Dist: torch"),
        ),
    ]);
    let targets = Listed::in_sandbox(&sandbox, &["wheels"])
        .says_nothing()
        .column("targets");
    assert_eq!(
        targets[2..],
        [
            "simple cu128-torch2.9",
            "simple cu128-torch2.8 cu128-torch2.9"
        ]
    );
    let explained = sandbox
        .run(&["list", "wheels", "--explain", "compiled"])
        .stdout;
    assert!(
        explained.contains(
            "not in    cu128-torch2.8: its project has no wheel for Windows amd64, Python 3.12"
        ),
        "{explained}"
    );
    assert!(
        explained.contains("in        cu128-torch2.9, which it also fits"),
        "{explained}"
    );
}

#[test]
fn at_one_version_the_earlier_source_wins_whatever_the_labels() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "first.txt",
        format!("https://first.example/a-1+cu128torch2.8-{LINUX}"),
    );
    sandbox.write(
        "second.txt",
        "https://second.example/a-1+cu128torch2.8.9-cp39-abi3-linux_x86_64.whl
https://second.example/a-1+cu128torch2.8.9-cp39-abi3-win_amd64.whl",
    );
    sandbox.run(&["build", "first.txt", "second.txt"]).exits(0);
    let page = sandbox.read("site/cu128-torch2.8/simple/a/index.html");
    assert!(
        page.contains("win_amd64") && !page.contains("abi3-linux"),
        "{page}"
    );
    let pick = |python| {
        let line = format!("pick a --site site --torch 2.8.0 --python-version {python}");
        sandbox
            .run(&line.split(' ').collect::<Vec<_>>())
            .exits(0)
            .stdout
    };
    assert!(pick("3.12").contains("first.example") && pick("3.11").contains("second.example"));
}
