//! `pick`, and what real installers do with the command that it prints.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Installer, Run, Sandbox, Server, Venv, Wheel};

const CP311: &str = "cp311-cp311-linux_x86_64";

/// A site of remote wheels, each given as `name-version`, or with its own tags.
fn site(wheels: &[&str]) -> Sandbox {
    let url = |wheel: &&str| match wheel.matches('-').count() {
        1 => format!("https://example.org/{wheel}-{CP311}.whl\n"),
        _ => format!("https://example.org/{wheel}.whl\n"),
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("wheels.txt", wheels.iter().map(url).collect::<String>())
        .run(&["build", "wheels.txt"])
        .exits(0);
    sandbox
}

/// Picks for Python 3.11 on another Linux machine.
fn pick(site: &Sandbox, arguments: &str) -> Run {
    let line =
        format!("pick --site site --python-version 3.11 --platform linux_x86_64 {arguments}");
    site.run(&line.split(' ').collect::<Vec<_>>())
}

fn picked(site: &Sandbox, arguments: &str) -> String {
    let answer = pick(site, &format!("--json {arguments}")).exits(0).json();
    answer["picks"][0]["filename"]
        .as_str()
        .unwrap()
        .split('-')
        .nth(1)
        .unwrap()
        .to_owned()
}

fn script(sandbox: &Sandbox, path: &str, body: &str) {
    sandbox.write(path, format!("#!/bin/sh\n{body}\n"));
    fs_err::set_permissions(sandbox.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_command_replaces_a_wrong_build_of_the_same_version_and_keeps_torch() {
    let wheel = |name: &str, marker| Wheel::new(&format!("{name}-{}.whl", Venv::tags()), marker);
    let build = |label, marker| {
        wheel(&format!("lib-1.0+{label}"), marker)
            .metadata_version("1.0")
            .header("Requires-Dist: torch")
    };
    let (right, wrong) = (
        build("cu128torch2.8", "right").header("Requires-Dist: helper"),
        build("cu128torch2.9", "wrong"),
    );
    // As on PyPI, only version.py names the build. Importing this torch would fail.
    let torch =
        wheel("torch-2.8.0", "kept").member("torch/version.py", "__version__ = '2.8.0+cu128'\n");
    let torch = torch.member("torch/__init__.py", "raise SystemExit(9)");
    let sandbox = Sandbox::new();
    sandbox
        .add_wheel("wheels", &right)
        .add_wheel("wheels", &wrong)
        .add_wheel("had", &torch)
        .add_wheel("had", &wrong);
    for (project, wheel) in [
        ("torch", wheel("torch-2.9.0", "newer")),
        ("helper", wheel("helper-1", "dependency")),
    ] {
        sandbox.add_wheel(&format!("main/{project}"), &wheel);
        sandbox.write(
            &format!("main/{project}/index.html"),
            format!("<a href=\"{0}\">{0}</a>", wheel.name),
        );
    }
    sandbox.run(&["build", "wheels"]).exits(0);
    let server = Server::files(&sandbox.path(""));
    for (installer, site) in [
        (Installer::Pip, format!("{}/site", server.url)),
        (
            Installer::OldPip,
            sandbox.path("site").display().to_string(),
        ),
        (Installer::Uv, format!("{}/site/", server.url)),
    ] {
        let venv = Venv::new(&format!("{}/main/", server.url));
        venv.install(
            Installer::Uv,
            &format!("--no-deps {}/*.whl", sandbox.path("had").display()),
        )
        .exits(0);
        let flag = if installer == Installer::Uv {
            ""
        } else {
            "--installer pip"
        };
        let command = venv
            .shell(
                installer,
                &format!(
                    "{} pick lib --site {site} {flag}",
                    env!("CARGO_BIN_EXE_wheelgrid")
                ),
            )
            .exits(0)
            .stdout;
        assert_eq!(
            command.starts_with("uv pip"),
            installer == Installer::Uv,
            "{command}"
        );
        assert_eq!(
            venv.marker("lib").unwrap(),
            "wrong",
            "pick itself changes nothing"
        );
        venv.shell(installer, &command).exits(0);
        let markers = ["lib", "torch", "helper"].map(|module| venv.marker(module).unwrap());
        assert_eq!(markers, ["right", "kept", "dependency"], "{command}");
    }
}

#[test]
fn only_the_manifest_and_the_named_library_are_fetched() {
    let site = site(&["a-1+cu128torch2.8", "b-1+cu128torch2.8"]);
    let server = Server::files(&site.path("site"));
    site.run(&[
        "pick",
        "a",
        "--site",
        &server.url,
        "--torch",
        "2.8.0",
        "--python-version",
        "3.11",
    ])
    .exits(0)
    .says("Assuming linux_x86_64");
    assert_eq!(
        server.take_requests(),
        ["GET /wheelgrid.json", "GET /libraries/a/builds.json"]
    );
}

#[test]
fn a_torch_without_a_local_version_is_pypis_build_for_that_platform() {
    let site = site(&[
        "a-1+cu126torch2.8",
        "a-1+cu128torch2.8",
        "a-1+cu128torch2.8-cp311-cp311-win_amd64",
    ]);
    assert_eq!(picked(&site, "a --torch 2.8.0"), "1+cu128torch2.8");
    assert_eq!(picked(&site, "a --torch 2.8.0+cu126"), "1+cu126torch2.8");
    let windows = [
        "pick",
        "a",
        "--site",
        "site",
        "--torch",
        "2.8.0",
        "--python-version",
        "3.11",
        "--platform",
        "win_amd64",
    ];
    site.run(&windows).exits(1).says("your torch is for CPU");
}

#[test]
fn the_abi_the_glibc_and_the_requirement_all_narrow_the_choice() {
    let site = site(&[
        "a-3+cu12torch2.6cxx11abiTRUE",
        "a-2+cu12torch2.6cxx11abiFALSE-cp311-cp311-manylinux_2_34_x86_64",
        "a-1+cu12torch2.6cxx11abiFALSE",
    ]);
    assert!(picked(&site, "a --torch 2.6.0+cu126").starts_with('3'));
    assert!(picked(&site, "a --torch 2.6.0+cu124 --cxx11abi true").starts_with('3'));
    assert!(picked(&site, "a --torch 2.6.0+cu124").starts_with('2'));
    assert!(picked(&site, "a --torch 2.6.0+cu124 --glibc 2.31").starts_with('1'));
    assert!(picked(&site, "a<2 --torch 2.6.0+cu124").starts_with('1'));
    pick(&site, "a>3 --torch 2.6.0")
        .exits(1)
        .says("no version satisfies a>3; the newest are 3, 2 and 1");
}

#[test]
fn a_proven_build_beats_a_newer_unproven_one() {
    let site = site(&["a-2+cu128", "a-1+cu128torch2.8"]);
    assert_eq!(picked(&site, "a --torch 2.8.0"), "1+cu128torch2.8");
    let unproven = pick(&site, "a --torch 2.9.0 --json").exits(0).json();
    assert_eq!(unproven["picks"][0]["fit"], "unproven");
    assert_eq!(
        unproven["picks"][0]["reasons"],
        json!(["nothing says which torch it was built for"])
    );
}

#[test]
fn a_variant_needs_its_gpu_or_its_name() {
    let site = site(&[
        "a-2+cu128torch2.8.sm120",
        "a-2+cu128torch2.8.avx512",
        "a-1+cu128torch2.8",
        "b-1+cu128torch2.8.sm120",
    ]);
    assert_eq!(picked(&site, "a --torch 2.8.0"), "1+cu128torch2.8");
    assert_eq!(
        picked(&site, "a --torch 2.8.0 --gpu sm89"),
        "1+cu128torch2.8"
    );
    assert_eq!(
        picked(&site, "a --torch 2.8.0 --gpu sm120"),
        "2+cu128torch2.8.sm120"
    );
    assert_eq!(
        picked(&site, "a --torch 2.8.0 --variant avx512"),
        "2+cu128torch2.8.avx512"
    );
    pick(&site, "b --torch 2.8.0")
        .exits(1)
        .says("built only as the variant sm120");
}

#[test]
fn with_no_fit_the_smallest_changes_are_named_and_nothing_is_chosen() {
    let site = site(&[
        "a-1+cu128torch2.8",
        "a-1+cu128torch2.10",
        "a-1+cu126torch2.9",
        "a-1+cu118torch2.4",
        "ab-1+cu128torch2.9",
    ]);
    let run = pick(&site, "a ab abc --torch 2.9.0+cu128").exits(1);
    let run = run
        .says("built for torch 2.8 and 2.10; you have 2.9")
        .says("built for CUDA 12.6; your torch is for CUDA 12.8");
    assert_eq!(
        run.says("near match, not chosen")
            .says("no such library; it has a and ab")
            .never_says("2.4")
            .stdout,
        ""
    );
    let answer = pick(&site, "a ab --torch 2.9.0+cu128 --json")
        .exits(1)
        .json();
    assert_eq!(
        (&answer["command"], &answer["picks"][0]["project"]),
        (&Value::Null, &json!("ab"))
    );
    assert_eq!(answer["missing"][0]["near"].as_array().unwrap().len(), 3);
}

#[test]
fn with_no_torch_the_newest_target_that_has_every_library_is_proposed() {
    let site = site(&[
        "a-1+cu130torch2.10",
        "a-1+cu126torch2.9",
        "a-1+cu128torch2.8",
        "b-1+cu126torch2.9",
        "b-1+cu128torch2.8",
        "c-1+cu130torch2.10",
        "d-1+cu124",
    ]);
    let first_step = |arguments| {
        pick(&site, arguments)
            .exits(0)
            .stdout
            .split(" && ")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        first_step("a b"),
        "pip install \"torch==2.9.1+cu126\" --index-url https://download.pytorch.org/whl/cu126"
    );
    assert_eq!(
        first_step("a b --gpu sm120 --installer uv"),
        "uv pip install \"torch==2.8.0\""
    );
    assert!(!first_step("d").contains("torch"));
    pick(&site, "b c")
        .exits(1)
        .says("this one is in cu130-torch2.10");
}

#[test]
fn the_gpu_and_driver_come_from_nvidia_smi_unless_the_machine_is_another() {
    let wheel = |label: &str| format!("a-1+{label}-{}", Venv::tags());
    let site = site(&[&wheel("cu130torch2.9"), &wheel("cu126torch2.9")]);
    script(
        &site,
        "bin/nvidia-smi",
        "echo '0, GPU-a, 7.5, 570.86.15'; echo '1, GPU-b, 8.9, 570.86.15'",
    );
    let venv = Venv::new("file:///no-index/");
    let path = format!(
        "{}:{}",
        site.path("bin").display(),
        venv.python().parent().unwrap().display()
    );
    let run = |flags: &[&str]| {
        let mut command =
            site.command(&[&["pick", "a", "--site", "site", "--json"], flags].concat());
        Run::of(command.env("PATH", &path).env("CUDA_VISIBLE_DEVICES", "1")).json()
    };
    let here = run(&[]);
    assert_eq!(
        (&here["environment"]["gpu"], &here["new_torch"]),
        (&json!("sm89"), &json!("2.9.1+cu126"))
    );
    assert_eq!(
        run(&["--python-version", "3.11"])["environment"]["gpu"],
        Value::Null
    );
}

#[test]
fn a_missing_or_broken_python_is_a_clear_error() {
    let site = site(&["a-1+cu128torch2.8"]);
    let arguments = ["pick", "a", "--site", "site"];
    Run::of(site.command(&arguments).env("PATH", site.path("nowhere")))
        .exits(2)
        .says("no Python was found");
    site.run(&[&arguments[..], &["--torch", "2.8.0"]].concat())
        .exits(2)
        .says("give its --python-version too");
    for (body, message) in [
        (
            "echo 'Fatal Python error: no encodings' >&2; exit 1",
            "Fatal Python error: no encodings",
        ),
        ("echo hello", "does not answer as Python does"),
        ("exec yes", "prints without end"),
        ("exec sleep 600", "did not answer within 10 s"),
    ] {
        script(&site, "python", body);
        site.run(&[&arguments[..], &["--python", "./python"]].concat())
            .exits(2)
            .says(message);
    }
}

#[test]
fn a_site_that_cannot_be_read_is_a_clear_error() {
    let site = site(&["a-1+cu128torch2.8"]);
    let stopped = Server::files(&site.path("site")).url.clone();
    site.run(&[
        "pick",
        "a",
        "--site",
        &format!("{stopped}/absent"),
        "--python-version",
        "3.11",
    ])
    .exits(2)
    .says("cannot read the site's wheelgrid.json");
    pick(site.write("site/wheelgrid.json", "<html>"), "a")
        .exits(2)
        .says("wheelgrid did not write it");
    pick(site.write("site/wheelgrid.json", r#"{"format": 2}"#), "a")
        .exits(2)
        .says("upgrade wheelgrid");
}

#[test]
fn a_site_cannot_inject_into_the_command_or_the_terminal() {
    let site = site(&["a-1+cu126torch2.8"]);
    let path = "site/libraries/a/builds.json";
    let with = |url: &str| {
        let mut builds: Value = serde_json::from_str(&site.read(path)).unwrap();
        (builds[0]["url"], builds[0]["source"]) = (url.into(), "\x1b[2J\nsource".into());
        pick(
            site.write(path, builds.to_string()),
            "a --torch 2.8.0+cu126 --installer uv",
        )
    };
    let run = with("https://example.org/$(id) `id`\"; id/a.whl")
        .exits(0)
        .never_says("\x1b");
    assert_eq!(
        run.stdout,
        "uv pip install \"a @ https://example.org/%24%28id%29%20%60id%60%22%3B%20id/a.whl\" \"torch==2.8.0+cu126\" --no-binary torch --reinstall-package a\n"
    );
    for url in [
        "file:///a.whl",
        "../a.whl",
        "--index-url x",
        "https://example.org/a\nid",
    ] {
        assert_eq!(with(url).exits(2).stdout, "");
    }
    let manifest = site
        .read("site/wheelgrid.json")
        .replace("libraries/a/builds.json", "../wheels.txt");
    pick(site.write("site/wheelgrid.json", manifest), "a")
        .exits(2)
        .says("leads out of the site");
}
