//! Hugging Face kernels: on the pages, and in no index.

use std::process::Command;

use base64::Engine;
use serde_json::{Value, json};
use sha2::Digest;

use crate::harness::mock::{Fault, Hub, Mock};
use crate::harness::{Listed, Run, Sandbox, tool};

const VARIANT: &str = "torch29-cxx11-cu128-x86_64-linux";

/// Each file holds its own name.
fn metadata(files: &[&str]) -> String {
    let hash =
        |name: &str| json!(base64::prelude::BASE64_STANDARD.encode(sha2::Sha256::digest(name)));
    let files: serde_json::Map<_, _> = files
        .iter()
        .map(|name| ((*name).to_owned(), hash(name)))
        .collect();
    format!(
        "{:#}",
        json!({
            "name": "fast-gelu", "id": "_fast_gelu_cuda_1234567", "version": 2, "license": "Zlib",
            "python-depends": ["einops", "tvm-ffi"],
            "backend": {"type": "cuda", "archs": ["8.0", "9.0+PTX"]},
            "digest": {"algorithm": "sha256", "files": files},
            "provenance": {"kernel": {"sha": "1234567abc", "dirty": true}},
        })
    )
}

fn summary(rows: &Value) -> Vec<String> {
    let row = |row: &Value| {
        ["kind", "project", "tag", "accel", "torch", "archs"]
            .map(|key| row[key].to_string())
            .join(" ")
    };
    rows.as_array()
        .unwrap()
        .iter()
        .map(|one| row(one).replace('"', ""))
        .collect()
}

#[test]
fn metadata_copied_from_a_web_page_gets_a_page_and_no_index() {
    let sandbox = Sandbox::new();
    let wrapped: Vec<_> = metadata(&["__init__.py"])
        .lines()
        .map(|line| format!("| {} |", line.trim()))
        .collect();
    sandbox.write("copied.json", wrapped.join("\r\n") + "\n|\n|");
    let rows = sandbox
        .run(&["list", "copied.json", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        summary(&rows),
        ["kernel fast-gelu null cuda null [sm80,sm90]"]
    );
    sandbox.run(&["build", "copied.json", "--strict"]).exits(0);
    let page = sandbox.read("site/libraries/fast-gelu/index.html");
    for part in ["Zlib", "apache-tvm-ffi", "1234567abc", "not checked"] {
        assert!(page.contains(part), "the page lacks {part}");
    }
    // It names no repository to load it from, and no platform that a matrix could claim it for.
    assert!(!page.contains("get_kernel"));
    assert!(!sandbox.read("site/matrix.csv").contains("kernel"));
    assert!(
        sandbox
            .files("site")
            .keys()
            .all(|path| !path.contains("simple/fast-gelu"))
    );
}

#[test]
fn each_missing_extra_or_changed_file_is_named() {
    let (sandbox, files) = (
        Sandbox::new(),
        ["__init__.py", "_ops.abi3.so", "layers/a.py"],
    );
    let write =
        |name: &str, text: &str| sandbox.write(&format!("repo/build/{VARIANT}/{name}"), text);
    for name in files
        .into_iter()
        .chain(["__pycache__/x", "stale.pyc", "metadata.json.sigstore"])
    {
        write(name, name);
    }
    write("metadata.json", &metadata(&files));
    for input in [
        "repo",
        "repo/build",
        &format!("repo/build/{VARIANT}"),
        &format!("repo/build/{VARIANT}/metadata.json"),
    ] {
        let rows = sandbox
            .run(&["list", input, "--json"])
            .exits(0)
            .never_says("kernel-digest")
            .json();
        assert_eq!(
            summary(&rows),
            [format!(
                "kernel fast-gelu {VARIANT} cuda12.8 2.9 [sm80,sm90]"
            )],
            "{input}"
        );
    }
    write(
        "metadata.json",
        &metadata(&["__init__.py", "_ops.abi3.so", "../outside.py"]),
    );
    write("__init__.py", "edited");
    let run = sandbox.run(&["build", "repo", "--strict"]).exits(1);
    run.says("../outside.py is missing")
        .says("layers/a.py is extra")
        .says("__init__.py is changed")
        .never_says("_ops");
}

#[test]
fn old_builds_are_named_after_their_repository_and_a_bad_one_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("rotary/build/torch-universal/rotary/__init__.py", "");
    sandbox.write(
        "rotary/build/torch-cpu/metadata.json",
        r#"{"python-depends": [], "backend": {"type": "cpu"}}"#,
    );
    sandbox.write(
        "rotary/build/torch-cuda/metadata.json",
        r#"{"python-depends": ["#,
    );
    let rows = sandbox
        .run(&["list", "rotary", "--json"])
        .exits(0)
        .says("not a kernel's metadata")
        .json();
    assert_eq!(
        summary(&rows),
        [
            "kernel rotary torch-cpu cpu null null",
            "kernel rotary torch-universal null null null"
        ]
    );
}

#[test]
fn a_hub_repository_is_locked_once_and_outlasts_an_outage() {
    let (sandbox, hub) = (Sandbox::new(), Mock::<Hub>::start());
    sandbox.write(
        "catalogs/wheelgrid.toml",
        "[[source]]\nhuggingface = \"acme/wheels\"",
    );
    hub.edit().upload_plain(
        &format!("build/{VARIANT}/metadata.json"),
        metadata(&["_ops.abi3.so"]),
    );
    hub.edit()
        .upload_plain("build/torch-universal/wheels/__init__.py", "");
    let sync = || {
        Run::of(
            sandbox
                .command(&["sync", "--strict"])
                .env("HF_ENDPOINT", &hub.url),
        )
    };
    sync().exits(0);
    let (lock, rows) = (
        sandbox.files("catalogs/lock"),
        sandbox.run(&["list", "--json"]).exits(0).json(),
    );
    let built = format!("kernel fast-gelu {VARIANT} cuda12.8 2.9 [sm80,sm90]");
    assert_eq!(
        summary(&rows),
        ["kernel wheels torch-universal null null null", &built]
    );
    assert_eq!(
        rows[1]["url"],
        format!("https://huggingface.co/acme/wheels/tree/main/build/{VARIANT}")
    );
    sandbox.run(&["build"]).exits(0);
    // The `kernels` client loads nothing from a model's repository.
    assert!(
        !sandbox
            .read("site/libraries/fast-gelu/index.html")
            .contains("get_kernel")
    );

    hub.edit().upload_plain("README.md", "");
    hub.take_requests();
    sync().exits(0);
    assert!(
        hub.take_requests()
            .iter()
            .all(|request| request.path.starts_with("/api/"))
    );
    hub.fail("/tree/", 1, Fault::Status(400, &[]));
    sync().exits(1).says("source-failed");
    assert_eq!(sandbox.files("catalogs/lock"), lock);
}

/// A build that is Python alone, which the client loads without torch.
fn upload_build(hub: &Mock<Hub>, variant: &str, version: u32) {
    let code = format!("VERSION = {version}\n");
    let hash = base64::prelude::BASE64_STANDARD.encode(sha2::Sha256::digest(&code));
    let metadata = json!({
        "name": "wheels", "id": format!("_wheels_cpu_{version}"), "version": version, "license": "MIT",
        "python-depends": [], "backend": {"type": "cpu"},
        "digest": {"algorithm": "sha256", "files": {"__init__.py": hash}},
    });
    hub.edit()
        .upload_plain(&format!("build/{variant}/__init__.py"), code);
    hub.edit().upload_plain(
        &format!("build/{variant}/metadata.json"),
        metadata.to_string(),
    );
}

fn synced(hub: &Mock<Hub>, address: &str) -> Listed {
    let sandbox = Sandbox::new();
    sandbox.write(
        "catalogs/wheelgrid.toml",
        format!("[[source]]\nhuggingface = '{address}'"),
    );
    Run::of(sandbox.command(&["sync"]).env("HF_ENDPOINT", &hub.url)).exits(0);
    Listed::in_sandbox(&sandbox, &[])
}

#[test]
fn each_version_branch_is_read_and_the_real_client_runs_its_snippet() {
    let hub = Mock::<Hub>::start();
    for (branch, version) in [("v1", 1), ("v2", 2), ("trial", 3)] {
        upload_build(&hub, "torch-cpu", version);
        hub.edit().move_to_branch(branch);
    }
    let versions = synced(&hub, "kernels/acme/wheels").has("version", &["2", "1"]);
    let trial = synced(&hub, "kernels/acme/wheels/tree/trial").has("version", &["3"]);

    let snippets = [versions.column("get_kernel"), trial.column("get_kernel")].concat();
    let script = snippets.join("\nprint(kernel.VERSION)\n") + "\nprint(kernel.VERSION)";
    let home = Sandbox::new();
    let mut python = Command::new(tool("kernels/bin/python"));
    python
        .args(["-c", &script])
        .env_clear()
        .env("HOME", home.path(""));
    python
        .env("HF_ENDPOINT", &hub.url)
        .env("HF_HUB_DISABLE_TELEMETRY", "1")
        .env("HF_HUB_DISABLE_XET", "1");
    assert_eq!(Run::of(&mut python).exits(0).stdout, "2\n1\n3\n");
}

#[test]
fn there_is_no_snippet_where_the_client_does_not_look() {
    let hub = Mock::<Hub>::start();
    upload_build(&hub, "torch-cpu", 1);
    synced(&hub, "acme/wheels").has("get_kernel", &["-"]);
    let local = Sandbox::new();
    local.write("gelu/build/torch-cpu/__init__.py", "");
    Listed::in_sandbox(&local, &["gelu"]).has("get_kernel", &["-"]);
}

#[test]
fn a_current_variant_name_is_read_and_an_unknown_one_is_reported() {
    let (current, unknown) = (
        "torch-2.15-cuda-13.2-cpython-3.12-abi3-x86_64-linux",
        "jax-0.9-cuda-x86_64-linux",
    );
    let (hub, local) = (Mock::<Hub>::start(), Sandbox::new());
    for variant in [current, unknown, "lib.linux-x86_64-cpython-311"] {
        let path = format!("build/{variant}/__init__.py");
        hub.edit().upload_plain(&path, "");
        local.write(&format!("gelu/{path}"), "");
    }
    hub.edit().move_to_branch("v1");
    for listed in [
        synced(&hub, "kernels/acme/wheels"),
        Listed::in_sandbox(&local, &["gelu"]),
    ] {
        listed
            .has("torch", &["2.15"])
            .has("accel", &["cuda13.2"])
            .says(&format!(
                "warning[kernel-variant]: the kernel variant `{unknown}` is not understood"
            ));
    }
}
