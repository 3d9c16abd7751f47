//! Catalogs that disagree with their files.

use crate::harness::{Listed, Sandbox};

#[test]
fn a_column_does_not_change_the_tags_of_a_file() {
    let table = "
        | Python | OS | File |
        |-|-|-|
        | 3.9+ | Linux | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |
        | 3.12 | Windows | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |";
    Listed::of("a.md", table)
        .says("it is for Python 3.12, but its table row says 3.9+")
        .says("its table row says Windows");
}

#[test]
fn the_file_name_outranks_its_folder_release_tag_and_project_name() {
    let text = "
        https://h.example/cu129/a-1+cu128-cp312-cp312-linux_x86_64.whl
        https://h.example/cu128/b_cu126-1-cp312-cp312-linux_x86_64.whl
        https://h.example/releases/download/v9/c_cuda-1+rocm5.5.1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.txt", text)
        .has("accel", &["cuda12.8", "cuda12.6", "rocm5.5.1"])
        .has("version", &["1+cu128", "1", "1+rocm5.5.1"])
        .says("its file name says accel cuda12.8, which overrules cuda12.9 from its folder or release tag");
}

#[test]
fn an_abi_flag_means_nothing_on_windows_and_sets_a_build_apart_on_linux() {
    let text = "
        https://h.example/a-1+cu128torch2.9cxx11abiFALSE-cp312-cp312-win_amd64.whl
        https://h.example/a-1+cu128torch2.9cxx11abiFALSE-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.txt", text)
        .has("cxx11abi", &["-", "false"])
        .has("targets", &["cu128-torch2.9", "cu128-torch2.9-cxx98"]);
}

#[test]
fn a_pair_that_pytorch_never_published_is_kept_with_a_note() {
    Listed::of(
        "a.txt",
        "https://h.example/a-1+cu122torch2.2-cp312-cp312-linux_x86_64.whl",
    )
    .has("targets", &["cu122-torch2.2"])
    .says("note[unpublished-torch]");
}

#[test]
fn a_pure_tag_does_not_mean_free_of_an_accelerator() {
    Listed::of(
        "a.txt",
        "
        https://h.example/cuda-10.1/a-1-py3-none-any.whl
        https://h.example/cuda-11.1/a-1-py3-none-any.whl",
    )
    .has("targets", &["cu101", "cu111"]);
}

#[test]
fn an_ambiguous_label_is_reported_with_both_readings_until_a_row_or_rule_settles_it() {
    let name = "https://h.example/a-1+torch210cpu-cp310-cp310-linux_x86_64.whl";
    Listed::of("a.txt", name)
        .has("torch", &["-"])
        .says("means torch 2.1.0 or 2.10; a [[rule]] with match = \"a-1+torch210cpu-*\"");
    Listed::of(
        "a.csv",
        &format!(
            "
        torch,url
        2.10,{name}"
        ),
    )
    .has("targets", &["cpu-torch2.10"])
    .says_nothing();
    let sandbox = Sandbox::new();
    sandbox.write_text("a.txt", name);
    sandbox.write_text(
        "wheelgrid.toml",
        "
        [[source]]
        path = 'a.txt'
        [[rule]]
        match = 'a-1+torch210cpu-*'
        torch = '2.1.0'",
    );
    Listed::in_sandbox(&sandbox, &["."])
        .has("targets", &["cpu-torch2.1"])
        .says_nothing();
}

#[test]
fn builds_that_differ_by_an_unknown_word_are_named_with_the_rule_that_separates_them() {
    let text = "
        https://h.example/a-1+cu128-cp312-cp312-linux_x86_64.whl
        https://h.example/a-1+cu128.tensorcores-cp312-cp312-linux_x86_64.whl
        https://h.example/a-1+cu128.hopper-cp312-cp312-linux_x86_64.whl
        https://h.example/nano/b-1-cp312-cp312-linux_x86_64.whl
        https://h.example/xavier/b-1-cp312-cp312-linux_x86_64.whl
        https://h.example/c-1+d20250101-cp312-cp312-linux_x86_64.whl
        https://h.example/c-1+g1a2b3c4-cp312-cp312-linux_x86_64.whl";
    let listed = Listed::of("a.txt", text)
        .says("match = \"a-*+*tensorcores*\" and variant = \"tensorcores\"")
        .says("match = \"*nano*/b-*\"");
    assert_eq!(listed.run.stderr.matches("[unknown-variant]").count(), 2);

    let sandbox = Sandbox::new();
    sandbox.write_text("a.txt", text).write_text(
        "wheelgrid.toml",
        "
        [[source]]
        path = 'a.txt'
        [[rule]]
        match = 'a-*+*tensorcores*'
        variant = 'tensorcores'
        [[rule]]
        match = '*nano*/b-*'
        variant = 'nano'",
    );
    assert_eq!(
        Listed::in_sandbox(&sandbox, &["."])
            .says_nothing()
            .column("targets")[..5],
        [
            "cu128",
            "cu128-tensorcores",
            "cu128-hopper",
            "simple-nano",
            "simple"
        ]
    );
}
