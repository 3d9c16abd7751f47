//! Links, paths and templates.

use crate::harness::{Listed, Sandbox};

#[test]
fn links_are_spelled_as_downloads() {
    let text = "
        https://huggingface.co/o/r/blob/main/a-1+cpu-cp312-cp312-linux_x86_64.whl?download=true
        https://github.com/o/r/blob/main/b-1%2Bcpu-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.txt", text).has(
        "url",
        &[
            "https://huggingface.co/o/r/resolve/main/a-1%2Bcpu-cp312-cp312-linux_x86_64.whl",
            "https://github.com/o/r/raw/main/b-1%2Bcpu-cp312-cp312-linux_x86_64.whl",
        ],
    );
}

#[test]
fn the_href_outranks_the_link_text() {
    let page = "<a href='https://h.example/a-1+cu128torch2.11-cp312-cp312-linux_x86_64.whl'>a-1+cu128torch2.7-cp312-cp312-linux_x86_64.whl</a> <a href='https://h.example/b-1-cp312-cp312-linux_x86_64.whl'>b-1+cu130torch2.10-cp312-cp312-linux_x86_64.whl</a> <a href='https://h.example/c-1-cp312-cp312-linux_x86_64.whl'>Link</a>";
    Listed::of("a.html", page)
        .has("targets", &["cu128-torch2.11", "cu130-torch2.10", "simple"])
        .says_nothing();
}

#[test]
fn a_link_that_hides_the_file_name_is_reported() {
    let table = "
        | torch | Wheel |
        |-|-|
        | 2.8 | [Wheel](https://h.example/file/d/123/view) |
        | 2.9 | [Wheel](https://h.example/a-1-cp312-cp312-linux_x86_64.whl) |";
    Listed::of("a.md", table)
        .has("targets", &["torch2.9"])
        .says("invalid-url")
        .says("a.md:3");
}

#[test]
fn paths_keep_their_folders_as_evidence_and_in_the_url() {
    let sandbox = Sandbox::new();
    sandbox.write_text(
        "a.txt",
        "wheels\\Linux\\Torch270\\a-1-cp312-cp312-linux_x86_64.whl\n",
    );
    Listed::in_sandbox(&sandbox, &["a.txt", "--wheel-url", "https://h.example/"])
        .has(
            "url",
            &["https://h.example/wheels/Linux/Torch270/a-1-cp312-cp312-linux_x86_64.whl"],
        )
        .has("torch", &["2.7.0"]);
}

#[test]
fn templates_are_not_wheels() {
    let text = "
        Names look like `a-<V>+cu130-cp3XX-cp3XX-linux_x86_64.whl`, https://h.example/a-1-cp3XX-cp3XX-any.whl or https://h.example/${V}/a-1-cp312-cp312-linux_x86_64.whl; get a .whl file.

        https://h.example/b-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.md", text)
        .has("project", &["b"])
        .says_nothing();
}

#[test]
fn an_sdist_is_reported_as_left_out() {
    Listed::of("a.html", "<a href='https://h.example/a-1.0.tar.gz'>a</a><a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'>a</a>")
        .has("project", &["a"])
        .says("sdist-left-out");
}

#[test]
fn a_url_with_a_secret_is_refused_and_not_repeated() {
    let listed = Listed::of(
        "a.txt",
        "
        https://me:hunter2@h.example/a-1-cp312-cp312-linux_x86_64.whl
        https://h.example/b-1-cp312-cp312-linux_x86_64.whl?token=hunter2
        ftp://h.example/c-1-cp312-cp312-linux_x86_64.whl
        https://h.example/d-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("project", &["d"]);
    assert_eq!(
        listed
            .run
            .never_says("hunter2")
            .stderr
            .matches("[invalid-url]")
            .count(),
        3
    );
}
