//! All that users see of one small site, `tests/fixtures/sample`, word for word.
//!
//! After a change that is meant, `INSTA_UPDATE=always scripts/test snapshots` writes them again.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::harness::world::unescape;
use crate::harness::{Run, Sandbox};

fn sample() -> Sandbox {
    Sandbox::with_fixture("sample")
}

fn built_sample() -> Sandbox {
    let sandbox = sample();
    sandbox.run(&["build", "wheelgrid.toml"]).exits(0);
    sandbox
}

fn transcript(run: &Run) -> String {
    format!(
        "exit code: {:?}\n--- stdout\n{}--- stderr\n{}",
        run.code, run.stdout, run.stderr
    )
}

/// The site's files whose paths end in `ending`, each under its path.
fn files_ending_in(sandbox: &Sandbox, ending: &str) -> String {
    let files = sandbox.files("site");
    let chosen = files.iter().filter(|(path, _)| path.ends_with(ending));
    chosen
        .map(|(path, bytes)| format!("--- {path}\n{}", String::from_utf8_lossy(bytes)))
        .join("\n")
}

/// The text of each `<pre>` of a page, as a user would copy it.
fn commands_on(sandbox: &Sandbox, page: &str) -> String {
    let html = sandbox.read(&format!("site/{page}"));
    let blocks = regex::Regex::new("(?s)<pre>(.*?)</pre>").unwrap();
    let escaped = blocks
        .captures_iter(&html)
        .map(|block| block[1].to_owned())
        .join("\n---\n");
    unescape(&escaped)
}

#[test]
fn build_reports_and_sums_up() {
    assert_snapshot!(transcript(&sample().run(&["build", "wheelgrid.toml"])));
}

#[test]
fn list_shows_each_wheel() {
    assert_snapshot!(sample().run(&["list", "wheelgrid.toml"]).exits(0).stdout);
}

#[test]
fn list_json_keeps_its_keys() {
    assert_snapshot!(
        sample()
            .run(&["list", "wheelgrid.toml", "--json"])
            .exits(0)
            .stdout
    );
}

#[test]
fn explain_gives_evidence_and_verdicts() {
    assert_snapshot!(transcript(&sample().run(&[
        "list",
        "wheelgrid.toml",
        "--explain",
        "scan-1"
    ])));
}

#[test]
fn constraints() {
    assert_snapshot!(files_ending_in(&built_sample(), "constraints.txt"));
}

#[test]
fn index_pages() {
    let sandbox = built_sample();
    let pages = ["index.html", "attention/index.html", "attention/index.json"];
    let texts =
        pages.map(|page| files_ending_in(&sandbox, &format!("cu128-torch2.8/simple/{page}")));
    assert_snapshot!(texts.join("\n"));
}

#[test]
fn commands_on_a_targets_page() {
    assert_snapshot!(commands_on(&built_sample(), "cu126-torch2.9/index.html"));
}

#[test]
fn commands_on_a_librarys_page() {
    assert_snapshot!(commands_on(
        &built_sample(),
        "libraries/attention/index.html"
    ));
}

#[test]
fn pick_prints_a_command_or_says_why_not() {
    let sandbox = built_sample();
    let questions = [
        "attention scatter --torch 2.8.0+cu128",
        "attention --torch 2.9.1+cu126 --installer uv",
        "attention",
        "raster --torch 2.8.0+cu128 --gpu sm89",
        "scatter --torch 2.9.1+cu126",
    ];
    let mut answers = Vec::new();
    for question in questions {
        let line =
            format!("pick {question} --site site --python-version 3.12 --platform linux_x86_64");
        let run = sandbox.run(&line.split(' ').collect_vec());
        answers.push(format!("$ wheelgrid {line}\n{}", transcript(&run)));
    }
    assert_snapshot!(answers.join("\n"));
}
