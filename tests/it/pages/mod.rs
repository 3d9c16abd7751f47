//! The pages, in real Chromium. The scenarios are in `tests/browser/`.

mod agreement;
mod finder;
mod matrices;

use std::process::Command;

use itertools::{Itertools, iproduct};

use crate::harness::{REPOSITORY, Run, Sandbox, Server};

const CATALOG: &str = "tag,lib,status,gpu,url,log,uploaded,sha256
pt28-cu126-cp312,exact,ok,12.0,https://h.example/exact-2.0-cp312-cp312-linux_x86_64.whl,,2026-03-04T10:00:00Z,
pt28-cu126-cp312,exact,ok,8.9,https://h.example/exact-1.0-cp312-cp312-linux_x86_64.whl,,2026-01-01T10:00:00Z,
pt28-cu126-cp312,stable,ok,,https://h.example/stable-1.0-cp310-abi3-manylinux_2_28_x86_64.whl,,,HASH
pt28-cu126-cp312,stable,yanked,,https://h.example/stable-1.1-cp310-abi3-manylinux_2_28_x86_64.whl,,,
pt28-cu126-cp311,exact,failed,,,https://h.example/exact.log,,
pt28-cu126-cp310,exact,skipped,,,,,
pt29-cu128-cp312,exact,ok,,https://h.example/exact-2.0-cp312-cp312-win_amd64.whl,,,
pt27-cu126-cp312,exact,ok,,https://h.example/exact-2.0+cxx98-cp312-cp312-linux_x86_64.whl,,,
,pure,ok,,https://h.example/pure-1.0-py3-none-any.whl,,,
";

fn browse(file: &str, arguments: &[&str]) -> Run {
    let script = format!("{REPOSITORY}/tests/browser/{file}.js");
    Run::of(Command::new("node").arg(script).args(arguments)).exits(0)
}

/// The site has no `site-url`, and lies under a base path.
fn site_of(file: &str, catalog: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write(file, catalog)
        .run(&["build", file, "--out", "base/path"])
        .exits(0);
    sandbox
}

fn small_site() -> Sandbox {
    site_of("a.csv", &CATALOG.replace("HASH", &"a".repeat(64)))
}

fn over_http(sandbox: &Sandbox, file: &str, scenario: &str) {
    let server = Server::files(&sandbox.path(""));
    browse(file, &[scenario, &format!("{}/base/path/", server.url)]);
}

fn from_disk(sandbox: &Sandbox, file: &str, scenario: &str) {
    browse(
        file,
        &[
            scenario,
            &format!("file://{}/", sandbox.path("base/path").display()),
        ],
    );
}

/// 2,160 builds of one library.
fn large_site() -> Sandbox {
    let mut urls = iproduct!(0..20, 4..13, [118, 126, 128], 10..14).map(|(version, torch, cuda, python)| {
        format!("https://h.example/a-1.{version}+cu{cuda}torch2.{torch}-cp3{python}-cp3{python}-linux_x86_64.whl")
    });
    site_of("a.txt", &urls.join("\n"))
}
