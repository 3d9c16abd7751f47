//! What makes two mentions the same wheel.

use super::hash;
use crate::harness::{Listed, Sandbox};

#[test]
fn one_name_in_two_folders_is_two_wheels() {
    Listed::of(
        "a.txt",
        "
        https://h.example/whl/cu126/a-1-cp312-cp312-linux_x86_64.whl
        https://h.example/whl/rocm6.4/a-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("targets", &["cu126", "rocm6.4"])
    .says_nothing();
}

#[test]
fn one_name_in_two_releases_is_indexed_once() {
    let sandbox = Sandbox::new();
    sandbox.write_text(
        "a.txt",
        "
        https://h.example/v2/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl
        https://h.example/v1/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl",
    );
    sandbox.run(&["build", "a.txt", "--strict"]).exits(0);
    let page = sandbox.read("site/cu128-torch2.8/simple/a/index.html");
    assert!(page.contains("/v2/") && !page.contains("/v1/"), "{page}");
    assert!(sandbox.read("site/libraries/a/index.html").contains("/v1/"));
}

#[test]
fn one_url_with_two_hashes_gets_neither() {
    let page = format!(
        "<a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl#sha256={}'>a</a><a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl#sha256={}'>a</a>",
        hash('1'),
        hash('2')
    );
    Listed::of("a.html", &page)
        .has("sha256", &["-"])
        .says("with another hash");
}

#[test]
fn one_url_under_two_torches_is_believed_for_neither() {
    let csv = "
        tag,url
        pt28-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        pt29-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.csv", csv)
        .has("targets", &["cu128"])
        .says("claims-disagree");
}

#[test]
fn a_post_release_inside_the_label_is_not_the_version_or_the_torch() {
    let table = "
        | Version | Link |
        |-|-|
        | 2.2.post3 | [x](https://h.example/a-2.2+cu128torch2.9.0.post3-cp312-cp312-linux_x86_64.whl) |";
    Listed::of("a.md", table)
        .has("version", &["2.2+cu128torch2.9.0.post3"])
        .has("torch", &["2.9.0"])
        .says_nothing();
}
