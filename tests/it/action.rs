//! The Action's real steps, on a scratch repository, and `init`.

use std::process::Command;

use sha2::Digest;

use crate::harness::mock::{Fault, GitHub, Mock};
use crate::harness::{REPOSITORY, Run, Sandbox, Server, Wheel, tool};

/// A clone in `work/` of the bare `origin/`, and a server with the Action's release.
struct Runner {
    sandbox: Sandbox,
    server: Server,
    github: Mock<GitHub>,
}

const RELEASE: &str = "www/acme/wheelgrid/releases/download/v1";

impl Runner {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let binary = format!(
            "#!/bin/sh\nexec '{}' \"$@\"\n",
            env!("CARGO_BIN_EXE_wheelgrid")
        );
        let sums = format!(
            "{}  wheelgrid-x86_64-unknown-linux-gnu\n",
            hex::encode(sha2::Sha256::digest(&binary))
        );
        sandbox
            .write(
                &format!("{RELEASE}/wheelgrid-x86_64-unknown-linux-gnu"),
                binary,
            )
            .write(&format!("{RELEASE}/SHA256SUMS"), sums);
        let runner = Self {
            server: Server::files(&sandbox.path("www")),
            github: Mock::start(),
            sandbox,
        };
        runner.shell("git init -q --bare -b main origin && git clone -q origin work && mkdir temp");
        runner
            .sandbox
            .run(&["init", "work", "--source", "acme/wheels"])
            .exits(0);
        runner
            .shell("cd work && git add . && git commit -qm Start && git push -qu origin HEAD:main");
        runner.github.edit().upload(
            "v1",
            &Wheel::new("demo-1.0+cu128torch2.8-py3-none-any.whl", ""),
        );
        runner
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.sandbox.path(""));
        command
    }

    fn shell(&self, script: &str) -> String {
        let identity = "export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test";
        Run::of(
            self.command("bash")
                .args(["-ec", &format!("{identity}\n{script}")])
                .current_dir(self.sandbox.path("")),
        )
        .exits(0)
        .stdout
    }

    fn pushed(&self) -> String {
        self.shell("git -C origin log --format=%s main")
    }

    fn run(&self, inputs: &[&str]) -> Run {
        self.sandbox.write("temp/summary.md", "");
        let mut runner = self.command(tool("current/bin/python"));
        runner
            .arg(format!("{REPOSITORY}/tests/run_action.py"))
            .arg(REPOSITORY)
            .args(inputs)
            .current_dir(self.sandbox.path("work"));
        runner
            .env("RUNNER_TEMP", self.sandbox.path("temp"))
            .env("GITHUB_STEP_SUMMARY", self.sandbox.path("temp/summary.md"));
        runner.envs([
            ("GITHUB_ACTIONS", "true"),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
        ]);
        Run::of(
            runner
                .env("GITHUB_SERVER_URL", &self.server.url)
                .env("GITHUB_API_URL", &self.github.url),
        )
    }
}

#[test]
fn the_first_run_commits_the_lock_and_the_second_commits_nothing() {
    let runner = Runner::new();
    let inputs = ["commit-lock=true", "site-url=https://acme.example/wheels"];
    assert!(
        runner
            .run(&inputs)
            .exits(0)
            .stdout
            .ends_with("sync-failed=false\n")
    );
    let summary = runner.sandbox.read("temp/summary.md");
    assert!(
        summary.contains("    1 added, 0 changed, 0 removed")
            && summary.contains("    Published 1 wheel"),
        "{summary}"
    );
    assert!(
        runner
            .sandbox
            .read("work/site/cu128-torch2.8/index.html")
            .contains("https://acme.example/wheels/cu128-torch2.8/simple/")
    );
    assert_eq!(runner.pushed(), "Update the lock\nStart\n");
    assert!(
        runner
            .shell("git -C origin ls-tree -r --name-only main")
            .lines()
            .all(|path| !path.starts_with("site"))
    );

    runner.run(&inputs).exits(0);
    assert_eq!(runner.pushed(), "Update the lock\nStart\n");
}

#[test]
fn with_a_source_down_the_site_is_built_from_the_lock_and_the_output_says_so() {
    let runner = Runner::new();
    runner.run(&[]).exits(0);
    runner
        .github
        .fail("/releases", usize::MAX, Fault::Status(404, &[]));
    let run = runner
        .run(&["out=again"])
        .exits(0)
        .says("::error file=catalogs/wheelgrid.toml,line=3,title=source-failed::");
    assert!(run.stdout.ends_with("sync-failed=true\n"));
    assert!(
        runner
            .sandbox
            .path("work/again/cu128-torch2.8/simple/demo/index.html")
            .exists()
    );
}

#[test]
fn a_strict_run_fails_with_an_annotation_on_the_catalog_s_line() {
    let runner = Runner::new();
    runner.sandbox.write("work/catalogs/wheels.csv", "url\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/b-nightly-cp312-cp312-linux_x86_64.whl\n");
    runner
        .run(&["sync=false", "strict=true", "out=$(touch run); x"])
        .exits(1)
        .says("::warning file=catalogs/wheels.csv,line=3,title=invalid-name::");
    assert!(
        runner
            .sandbox
            .path("work/$(touch run); x/index.html")
            .exists()
            && !runner.sandbox.path("work/run").exists()
    );
}

#[test]
fn a_long_quiet_repository_gets_an_empty_commit_to_keep_its_schedule() {
    let runner = Runner::new();
    runner
        .shell("cd work && GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m Old && git push -q");
    runner.run(&["sync=false", "commit-lock=true"]).exits(0);
    assert_eq!(runner.pushed(), "Keep the schedule running\nOld\nStart\n");
}

#[test]
fn a_binary_with_the_wrong_hash_is_not_run() {
    let runner = Runner::new();
    runner.sandbox.write(
        &format!("{RELEASE}/wheelgrid-x86_64-unknown-linux-gnu"),
        "#!/bin/sh\ntouch ran",
    );
    assert!(
        runner
            .run(&[])
            .exits(1)
            .stdout
            .contains("does not have the hash")
    );
    assert!(!runner.sandbox.path("work/ran").exists());
}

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

#[test]
fn init_tells_the_kinds_of_source_apart() {
    for (source, line) in [
        (
            "https://github.com/acme/wheels/releases",
            "github = \"acme/wheels\"",
        ),
        (
            "https://huggingface.co/datasets/acme/wheels",
            "huggingface = \"datasets/acme/wheels\"",
        ),
        (
            "https://github.com/acme/wheels/blob/main/README.md",
            "url = \"https://github.com/acme/wheels/raw/main/README.md\"",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["init", "new", "--source", source]).exits(0);
        assert!(sandbox.read("new/catalogs/wheelgrid.toml").contains(line));
        sandbox
            .run(&["build", "new/catalogs"])
            .exits(0)
            .says("not-synced");
    }
    Sandbox::new()
        .run(&["init", "--source", "docs/typo.md"])
        .exits(2);
}
