//! What `init` writes for a new repository.

use std::process::Command;

use crate::harness::{Run, Sandbox, Wheel};

#[test]
fn what_init_writes_builds_at_once_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".github/workflows/wheelgrid.yml", "mine")
        .run(&["init"])
        .exits(0);
    sandbox.run(&["build", "--strict"]).exits(0);
    assert_eq!(sandbox.read(".github/workflows/wheelgrid.yml"), "mine");
    sandbox
        .run(&["init", "--source", "acme/wheels"])
        .exits(2)
        .says("overwrites nothing");

    let sandbox = Sandbox::new();
    sandbox.write(
        "README.md",
        "- a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl",
    );
    sandbox
        .run(&[
            "init",
            "--source",
            "README.md",
            "--wheel-url",
            "https://h.example/{filename}",
        ])
        .exits(0);
    assert!(
        sandbox
            .run(&["build", "--strict"])
            .exits(0)
            .stdout
            .starts_with("Published 1 wheel")
    );
    assert!(
        sandbox
            .read(".github/workflows/wheelgrid.yml")
            .starts_with("# TO FILL IN")
    );
}

/// The line that `init` writes for `source`.
fn line_for(source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "new", "--source", source]).exits(0);
    // The config is valid, and only waits for its first sync.
    sandbox
        .run(&["build", "new/catalogs"])
        .exits(2)
        .says("run `wheelgrid sync`");
    let config = sandbox.read("new/catalogs/wheelgrid.toml");
    config
        .split_once("[[source]]\n")
        .unwrap()
        .1
        .trim_end()
        .to_owned()
}

#[test]
fn every_page_of_a_repository_s_releases_names_that_repository() {
    for source in [
        "acme/wheels",
        "acme/wheels/releases",
        "github.com/acme/wheels",
        "git@github.com:acme/wheels.git",
        "https://github.com/acme/wheels.git",
        "https://www.github.com/acme/wheels/?tab=readme-ov-file#install",
        "https://github.com/acme/wheels/tags",
        "https://github.com/acme/wheels/releases?page=2",
        "https://github.com/acme/wheels/releases/latest",
        "https://github.com/acme/wheels/releases/tag/v1.0+cu128",
        "https://github.com/acme/wheels/releases/download/v1/a-1-py3-none-any.whl",
    ] {
        assert_eq!(line_for(source), r#"github = "acme/wheels""#, "{source}");
    }
}

#[test]
fn a_hub_address_keeps_its_kind_revision_and_folder() {
    for name in [
        "acme/wheels/tree/main",
        "acme/wheels/tree/refs%2Fpr%2F1/cu128",
        "datasets/acme/wheels",
        "spaces/acme/wheels/tree/v2/dist",
        "kernels/acme/relu",
    ] {
        for start in [
            "",
            "https://huggingface.co/",
            "https://hf.co/",
            "hf.co/",
            "hf://",
        ] {
            let source = format!("{start}{name}");
            assert_eq!(
                line_for(&source),
                format!(r#"huggingface = "{name}""#),
                "{source}"
            );
        }
    }
    assert_eq!(
        line_for("https://hf.co/acme/wheels/"),
        r#"huggingface = "acme/wheels""#
    );
}

#[test]
fn a_file_in_a_repository_is_a_catalog_on_the_web() {
    for (source, url) in [
        (
            "https://github.com/o/r/blob/main/README.md",
            "https://github.com/o/r/raw/main/README.md",
        ),
        (
            "github.com/o/r/releases/download/v1/list.csv",
            "https://github.com/o/r/releases/download/v1/list.csv",
        ),
        (
            "https://hf.co/o/r/blob/main/README.md",
            "https://hf.co/o/r/resolve/main/README.md",
        ),
    ] {
        assert_eq!(line_for(source), format!(r#"url = "{url}""#));
    }
}

#[test]
fn a_bad_source_writes_nothing_and_a_credential_is_not_repeated() {
    for source in [
        "docs/typo.md",
        "https://bot:hunter2@github.com/acme/wheels",
        "https://hunter2@huggingface.co/acme/wheels/tree/main",
        "hunter2@github.com/acme/wheels",
        "github.com/acme/wheels?access_token=hunter2",
        "acme/wheels?hunter2",
        "datasets/acme/wheels#hunter2",
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.run(&["init", "--source", source]).exits(2);
        assert_eq!(run.never_says("hunter2").stdout, "");
        assert!(sandbox.files("").is_empty(), "{source}");
    }
}

#[test]
fn a_path_is_written_from_the_config_s_folder() {
    let sandbox = Sandbox::new();
    let wheel = Wheel::new("a-1+cu128torch2.8-py3-none-any.whl", "");
    sandbox.add_wheel("repo/dist/linux", &wheel).write(
        "repo/catalogs/list.txt",
        "https://h.example/b-1+cu128torch2.8-py3-none-any.whl",
    );
    let sources = ["repo/dist/linux/", "dist/linux", "catalogs/list.txt"]
        .map(|path| format!("--source={path}"));
    sandbox
        .run(&["init", "repo", &sources[0], &sources[1], &sources[2]])
        .exits(0);
    assert_eq!(
        sandbox.read("repo/catalogs/wheelgrid.toml"),
        "title = \"GPU wheels\"\n\n[[source]]\npath = \"../dist/linux\"\n\n[[source]]\npath = \"list.txt\"\n"
    );
    let built = sandbox.run(&["build", "repo/catalogs"]).exits(0);
    assert!(built.stdout.starts_with("Published 2 wheels"));
}

#[test]
fn there_is_no_example_beside_a_real_source() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--source", "acme/wheels"]).exits(0);
    assert!(sandbox.files("catalogs").keys().eq(["wheelgrid.toml"]));
}

#[test]
fn git_ignores_the_site_and_whatever_it_ignored_before() {
    for (before, after) in [
        (None, "/site/\n"),
        (Some("*.log"), "*.log\n/site/\n"),
        (Some("website/\n"), "website/\n/site/\n"),
        (Some("site/*\r\n"), "site/*\r\n"),
    ] {
        let sandbox = Sandbox::new();
        if let Some(before) = before {
            sandbox.write(".gitignore", before);
        }
        for _ in 0..2 {
            sandbox.run(&["init"]).exits(0);
            assert_eq!(sandbox.read(".gitignore"), after);
        }
        sandbox.run(&["build"]).exits(0);
        let script = "git init -q && git check-ignore site/index.html";
        Run::of(
            Command::new("sh")
                .args(["-c", script])
                .current_dir(sandbox.path("")),
        )
        .exits(0);
    }
}
