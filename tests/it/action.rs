//! The Action's real steps, on a scratch repository.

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
        runner.shell("git init -q --bare -b main origin && git clone -q origin work");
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

    /// `path` is relative to the config.
    fn set_only_source(&self, path: &str) {
        let config = format!("[[source]]\npath = '{path}'\n");
        self.sandbox.write("work/catalogs/wheelgrid.toml", config);
    }

    fn pushed(&self) -> String {
        self.shell("git -C origin log --format=%s main")
    }

    fn run(&self, inputs: &[&str]) -> Run {
        // Each run gets a new machine, and only the saved caches outlast it.
        self.shell("rm -rf temp");
        self.sandbox.write("temp/summary.md", "");
        let mut runner = self.command(tool("current/bin/python"));
        runner
            .arg(format!("{REPOSITORY}/tests/run_action.py"))
            .arg(REPOSITORY)
            .args(inputs)
            .current_dir(self.sandbox.path("work"));
        runner
            .env("SAVED_CACHES", self.sandbox.path("caches"))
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
            .ends_with("sync-failed=false\npush-failed=false\n")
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
    assert!(run.stdout.contains("sync-failed=true\n"));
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
    runner.set_only_source("wheels.csv");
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
    runner.run(&["commit-lock=true"]).exits(0);
    runner
        .shell("cd work && GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m Old && git push -q");
    runner.run(&["sync=false", "commit-lock=true"]).exits(0);
    assert_eq!(
        runner.pushed(),
        "Keep the schedule running\nOld\nUpdate the lock\nStart\n"
    );
}

#[test]
fn on_a_protected_branch_the_site_is_built_and_the_output_says_that_the_push_failed() {
    let runner = Runner::new();
    runner.shell("printf '#!/bin/sh\\nexit 1' >origin/hooks/pre-receive && chmod +x origin/hooks/pre-receive");
    let run = runner.run(&["commit-lock=true"]).exits(0);
    assert!(
        run.stdout
            .ends_with("sync-failed=false\npush-failed=true\n"),
        "{run:?}"
    );
    assert!(run.stdout.contains("Published 1 wheel"));
    assert!(
        runner
            .sandbox
            .read("temp/summary.md")
            .contains("**The lock could not be pushed")
    );
    assert_eq!(runner.pushed(), "Start\n");
}

#[test]
fn a_push_that_came_first_is_caught_up_with_unless_it_conflicts() {
    for (theirs, push_failed) in [("README.md", false), ("catalogs/lock/wheels.jsonl", true)] {
        let runner = Runner::new();
        runner.shell("git clone -q origin other");
        runner.sandbox.write(&format!("other/{theirs}"), "theirs");
        runner.shell("cd other && git add . && git commit -qm Theirs && git push -q");
        let run = runner.run(&["commit-lock=true"]).exits(0);
        assert!(
            run.stdout
                .ends_with(&format!("push-failed={push_failed}\n")),
            "{run:?}"
        );
        assert!(run.stdout.contains("Published 1 wheel"));
        assert_eq!(
            runner.pushed().starts_with("Update the lock\nTheirs"),
            !push_failed
        );
    }
}

#[test]
fn removals_wait_until_they_are_accepted() {
    let runner = Runner::new();
    let wheel = |minor| {
        Wheel::new(
            &format!("demo-2.{minor}+cu128torch2.8-py3-none-any.whl"),
            "",
        )
    };
    for minor in 0..20 {
        runner.github.edit().upload("v2", &wheel(minor));
    }
    runner.run(&[]).exits(0);
    runner
        .github
        .edit()
        .releases
        .retain(|release| release.tag != "v2");
    assert!(
        runner
            .run(&[])
            .exits(0)
            .stdout
            .contains("Published 21 wheels")
    );
    let accepted = runner.run(&["accept-removals=true"]).exits(0).stdout;
    assert!(accepted.contains("Published 1 wheel") && accepted.contains("sync-failed=false"));
}

#[test]
fn a_source_that_is_down_is_not_dropped_where_the_lock_could_never_be_pushed() {
    let runner = Runner::new();
    let config = "[[source]]\ngithub = 'acme/wheels'\n[[source]]\npath = '../dist'\n";
    runner.sandbox.write("work/catalogs/wheelgrid.toml", config);
    let own = Wheel::new("own-1.0+cu128torch2.8-py3-none-any.whl", "");
    runner.sandbox.add_wheel("work/dist", &own);
    runner.shell("cd work && git add . && git commit -qm Add && git push -q");
    runner.shell("printf '#!/bin/sh\\nexit 1' >origin/hooks/pre-receive && chmod +x origin/hooks/pre-receive");
    let run_on_new_checkout = |inputs: &[&str]| {
        runner.shell("rm -rf work && git clone -q origin work");
        runner.run(&[&["commit-lock=true"], inputs].concat())
    };
    run_on_new_checkout(&[]).exits(0);
    let site = runner.sandbox.files("work/site");
    run_on_new_checkout(&[]).exits(0);
    assert_eq!(runner.sandbox.files("work/site"), site);

    runner.github.fail("", usize::MAX, Fault::Status(404, &[]));
    let run = run_on_new_checkout(&[]);
    assert_ne!(run.code, Some(0));
    run.says("acme/wheels had 1, and would have 0");
    run_on_new_checkout(&["accept-removals=true"]).exits(0);
    run_on_new_checkout(&[]).exits(0);
}

#[test]
fn a_later_run_takes_the_binary_and_the_inspections_from_the_cache() {
    let runner = Runner::new();
    runner.set_only_source("../dist");
    let wheel = Wheel::new("demo-1.0+cu128torch2.8-py3-none-any.whl", "");
    runner.sandbox.add_wheel("work/dist", &wheel);
    runner.run(&[]).exits(0);

    // A run that downloaded the binary again would fail, and one that restored nothing would start an empty cache.
    runner.sandbox.write(&format!("{RELEASE}/SHA256SUMS"), "");
    runner.shell("cd caches/wheelgrid-inspections-*/wheels-* && touch restored");
    runner.run(&[]).exits(0);
    runner.shell("ls temp/wheelgrid/cache/wheels-*/restored");
}

#[test]
fn a_catalog_s_text_is_obeyed_neither_in_the_log_nor_in_the_summary() {
    let runner = Runner::new();
    runner.set_only_source("wheels.csv");
    let url = "https://h.example/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl";
    let text = "\"x\n::stop-commands::x\n##[error]x\n# Heading\"";
    runner.sandbox.write(
        "work/catalogs/wheels.csv",
        format!("tag,library,status,url\n{text},a,ok,{url}\npt28-cu128-cp312,{text},failed,\n"),
    );
    let run = runner.run(&["sync=false"]).exits(0).says("stop-commands");
    let summary = runner.sandbox.read("temp/summary.md");
    for line in [run.stdout, run.stderr, summary].join("\n").lines() {
        let is_obeyed = line.contains("##[")
            || line.trim_start().starts_with("::stop-commands")
            || line.starts_with("# Heading");
        assert!(!is_obeyed, "{line}");
    }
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
