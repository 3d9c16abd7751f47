//! Catalogs as people really write them: each shape, and each trap.

use crate::harness::{Listed, Sandbox};

fn hash(digit: char) -> String {
    digit.to_string().repeat(64)
}

// Identity

#[test]
fn one_name_in_two_folders_is_two_wheels() {
    Listed::of("a.txt", "https://h.example/whl/cu126/a-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/whl/rocm6.4/a-1-cp312-cp312-linux_x86_64.whl\n")
        .has("targets", &["cu126", "rocm6.4"])
        .says_nothing();
}

#[test]
fn one_name_in_two_releases_is_indexed_once() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "https://h.example/v2/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\nhttps://h.example/v1/a-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\n");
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
    let csv = "tag,url\npt28-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\npt29-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n";
    Listed::of("a.csv", csv)
        .has("targets", &["cu128"])
        .says("claims-disagree");
}

#[test]
fn a_post_release_inside_the_label_is_not_the_version_or_the_torch() {
    let table = "| Version | Link |\n|-|-|\n| 2.2.post3 | [x](https://h.example/a-2.2+cu128torch2.9.0.post3-cp312-cp312-linux_x86_64.whl) |";
    Listed::of("a.md", table)
        .has("version", &["2.2+cu128torch2.9.0.post3"])
        .has("torch", &["2.9.0"])
        .says_nothing();
}

// Links

#[test]
fn links_are_spelled_as_downloads() {
    let text = "https://huggingface.co/o/r/blob/main/a-1+cpu-cp312-cp312-linux_x86_64.whl?download=true\nhttps://github.com/o/r/blob/main/b-1%2Bcpu-cp312-cp312-linux_x86_64.whl\n";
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
    let table = "| torch | Wheel |\n|-|-|\n| 2.8 | [Wheel](https://h.example/file/d/123/view) |\n| 2.9 | [Wheel](https://h.example/a-1-cp312-cp312-linux_x86_64.whl) |";
    Listed::of("a.md", table)
        .has("targets", &["torch2.9"])
        .says("invalid-url")
        .says("a.md:3");
}

#[test]
fn paths_keep_their_folders_as_evidence_and_in_the_url() {
    let sandbox = Sandbox::new();
    sandbox.write(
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
    let text = "Names look like `a-<V>+cu130-cp3XX-cp3XX-linux_x86_64.whl`, https://h.example/a-1-cp3XX-cp3XX-any.whl or https://h.example/${V}/a-1-cp312-cp312-linux_x86_64.whl; get a .whl file.\n\nhttps://h.example/b-1-cp312-cp312-linux_x86_64.whl";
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
        "https://me:hunter2@h.example/a-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/b-1-cp312-cp312-linux_x86_64.whl?token=hunter2\nftp://h.example/c-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/d-1-cp312-cp312-linux_x86_64.whl",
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

// Contradictions

#[test]
fn a_column_does_not_change_the_tags_of_a_file() {
    let table = "| Python | OS | File |\n|-|-|-|\n| 3.9+ | Linux | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |\n| 3.12 | Windows | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |";
    Listed::of("a.md", table)
        .says("it is for Python 3.12, but its table row says 3.9+")
        .says("its table row says Windows");
}

#[test]
fn the_file_name_outranks_its_folder_release_tag_and_project_name() {
    let text = "https://h.example/cu129/a-1+cu128-cp312-cp312-linux_x86_64.whl\nhttps://h.example/cu128/b_cu126-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/releases/download/v9/c_cuda-1+rocm5.5.1-cp312-cp312-linux_x86_64.whl\n";
    Listed::of("a.txt", text)
        .has("accel", &["cuda12.8", "cuda12.6", "rocm5.5.1"])
        .has("version", &["1+cu128", "1", "1+rocm5.5.1"])
        .says("its file name says accel cuda12.8, which overrules cuda12.9 from its folder or release tag");
}

#[test]
fn an_abi_flag_means_nothing_on_windows_and_sets_a_build_apart_on_linux() {
    let text = "https://h.example/a-1+cu128torch2.9cxx11abiFALSE-cp312-cp312-win_amd64.whl\nhttps://h.example/a-1+cu128torch2.9cxx11abiFALSE-cp312-cp312-linux_x86_64.whl\n";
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
        "https://h.example/cuda-10.1/a-1-py3-none-any.whl\nhttps://h.example/cuda-11.1/a-1-py3-none-any.whl",
    )
    .has("targets", &["cu101", "cu111"]);
}

#[test]
fn an_ambiguous_label_is_reported_with_both_readings_until_a_row_or_rule_settles_it() {
    let name = "https://h.example/a-1+torch210cpu-cp310-cp310-linux_x86_64.whl";
    Listed::of("a.txt", name)
        .has("torch", &["-"])
        .says("means torch 2.1.0 or 2.10; a [[rule]] with match = \"a-1+torch210cpu-*\"");
    Listed::of("a.csv", &format!("torch,url\n2.10,{name}"))
        .has("targets", &["cpu-torch2.10"])
        .says_nothing();
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", name);
    sandbox.write(
        "wheelgrid.toml",
        "[[source]]\npath = 'a.txt'\n[[rule]]\nmatch = 'a-1+torch210cpu-*'\ntorch = '2.1.0'",
    );
    Listed::in_sandbox(&sandbox, &["."])
        .has("targets", &["cpu-torch2.1"])
        .says_nothing();
}

#[test]
fn builds_that_differ_by_an_unknown_word_are_named_with_the_rule_that_separates_them() {
    let text = "https://h.example/a-1+cu128-cp312-cp312-linux_x86_64.whl\nhttps://h.example/a-1+cu128.tensorcores-cp312-cp312-linux_x86_64.whl\nhttps://h.example/a-1+cu128.hopper-cp312-cp312-linux_x86_64.whl\nhttps://h.example/nano/b-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/xavier/b-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/c-1+d20250101-cp312-cp312-linux_x86_64.whl\nhttps://h.example/c-1+g1a2b3c4-cp312-cp312-linux_x86_64.whl";
    let listed = Listed::of("a.txt", text)
        .says("match = \"a-*+*tensorcores*\" and variant = \"tensorcores\"")
        .says("match = \"*nano*/b-*\"");
    assert_eq!(listed.run.stderr.matches("[unknown-variant]").count(), 2);

    let sandbox = Sandbox::new();
    let rules = "[[rule]]\nmatch = 'a-*+*tensorcores*'\nvariant = 'tensorcores'\n[[rule]]\nmatch = '*nano*/b-*'\nvariant = 'nano'";
    sandbox.write("a.txt", text).write(
        "wheelgrid.toml",
        format!("[[source]]\npath = 'a.txt'\n{rules}"),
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

// Tables

#[test]
fn leading_blanks_repeat_the_row_above_and_other_blanks_do_not() {
    let table = "| Module | Hardware | Python | Link |\n|-|-|-|-|\n| A | GPU CUDA 11.8 | 3.12 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |\n| | | 3.12 | https://h.example/a-2-cp312-cp312-linux_x86_64.whl |\n\
                 | | Ascend<br>CPU | 3.12 | https://h.example/a-3-cp312-cp312-linux_x86_64.whl |\n| B | CUDA 12.1 | 3.12 | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |\n| C | | 3.12 | https://h.example/c-1-cp312-cp312-linux_x86_64.whl |";
    Listed::of("a.md", table).has("accel", &["cuda11.8", "cuda11.8", "-", "cuda12.1", "-"]);
    Listed::of("a.csv", "tag,url\npt28-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n,https://h.example/b-1-cp312-cp312-linux_x86_64.whl").has("targets", &["cu128-torch2.8", "simple"]);
}

#[test]
fn lists_in_cells_promise_no_combination() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.md",
        "| Lib | Python | CUDA |\n|-|-|-|\n| 2.8, 3.0 | 3.10, 3.11 | 12.6, 13.0 |",
    );
    sandbox
        .run(&["build", "a.md"])
        .exits(2)
        .says("lists no wheel");
    Listed::of("a.md", "| CUDA | torch | File |\n|-|-|-|\n| 12.6, 12.8 | 2.7–2.9 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |")
        .has("targets", &["simple"]);
}

#[test]
fn versions_are_not_numbers() {
    let csv = "torch,rocm,url\n2.10,7.0,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n2.1,3.10,https://h.example/b-1-cp310-cp310-linux_x86_64.whl";
    Listed::of("a.csv", csv).has("targets", &["rocm7.0-torch2.10", "rocm3.10-torch2.1"]);
}

#[test]
fn a_spreadsheet_that_dropped_a_zero_is_named_as_the_cause() {
    let listed = Listed::of(
        "a.csv",
        "torch,cuda,url\n2.1,12.8,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n2.1,12.8,https://h.example/b-1+torch2.10-cp312-cp312-linux_x86_64.whl\n2.9,13,https://h.example/c-1-cp312-cp312-linux_x86_64.whl\n2.8,12,https://h.example/d-1+cu12-cp312-cp312-linux_x86_64.whl",
    );
    let listed = listed
        .has("torch", &["-", "2.10", "2.9", "2.8"])
        .has("accel", &["cuda12.8", "cuda12.8", "cuda13.0", "cuda12"]);
    assert_eq!(listed.run.stderr.matches("[spreadsheet-number]").count(), 3);
}

#[test]
fn stray_letters_in_names_and_folders_are_no_labels() {
    Listed::of("a.txt", "https://h.example/script2/pytorch3d-1+custom.20-cp312-cp312-linux_x86_64.whl\nhttps://h.example/torchvision/a-1+cu130ptxas-cp312-cp312-linux_x86_64.whl")
        .has("accel", &["-", "cuda13.0"])
        .has("torch", &["-", "-"]);
}

#[test]
fn rows_with_only_a_release_are_passed_over() {
    Listed::of("a.csv", "version,name,cuda,download_url\r\nv2,a-2-cp312-cp312-linux_x86_64.whl,cu118,https://h.example/a-2-cp312-cp312-linux_x86_64.whl\r\nv1,,,\r\n")
        .has("url", &["https://h.example/a-2-cp312-cp312-linux_x86_64.whl"])
        .says_nothing();
}

#[test]
fn loose_html_is_read_as_a_browser_reads_it() {
    let page = "<H2>torch 2.8</H2><TABLE><th>CUDA<th>File<tr><td rowspan=2>12.6<td><A\n HREF='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'\n data-yanked>a</A><tr><td><a href=https://h.example/b-1%2Bx-cp312-cp312-linux_x86_64.whl>b</TABLE>\
                <base href='https://h.example/w/'><a href='../c-1-cp312-cp312-linux_x86_64.whl' data-requires-python='&gt;=3.9' data-size=1234>c</a>";
    Listed::of("a.html", page)
        .has(
            "url",
            &[
                "https://h.example/a-1-cp312-cp312-linux_x86_64.whl",
                "https://h.example/b-1%2Bx-cp312-cp312-linux_x86_64.whl",
                "https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
            ],
        )
        .has("targets", &["cu126-torch2.8", "cu126-torch2.8", "torch2.8"])
        .has("yanked", &["", "-", "-"])
        .has("size", &["-", "-", "1234"]);
}

#[test]
fn requirements_lines_end_in_markers_comments_and_hashes() {
    let text = format!(
        "# --extra-index-url=https://h.example/cu118\ntorch==2.8.0\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl ; sys_platform == 'linux' #egg2.8.0\nb @ https://h.example/b-1-cp312-cp312-linux_x86_64.whl \\\n  --hash=sha256:{}\n\n# CUDA 12.6\nc[x]@https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
        hash('b')
    );
    Listed::of("requirements.txt", &text)
        .has(
            "url",
            &[
                "https://h.example/a-1-cp312-cp312-linux_x86_64.whl",
                "https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
                "https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
            ],
        )
        .has("sha256", &["-", &hash('b'), "-"])
        .has("accel", &["-", "-", "cuda12.6"]);
}

#[test]
fn invalid_names_are_reported_and_the_rest_is_listed() {
    Listed::of("a.txt", "https://h.example/a-1-hopper-cp312-cp312-linux_x86_64.whl\nhttps://h.example/b-nightly-cp312-cp312-linux_x86_64.whl\nhttps://h.example/c-1-cp312-cp312-linux_x86_64.whl")
        .has("project", &["c"])
        .says("[invalid-name]")
        .says("a.txt:2");
}

#[test]
fn markdown_takes_context_from_headings_details_and_cells_with_several_links() {
    let text = "# Wheels\n## CUDA 12.8\n<details>\n<summary>torch 2.8</summary>\n\n| Python | package |\n|-|-|\n| 3.12 | [1](https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl), [2](https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl) |\n\n</details>\n\n\
                - [b](https://h.example/b-1-cp312-cp312-linux_x86_64.whl)\n\n**ROCm 6.4**\n\n- torch 2.9\n  - `https://h.example/c-1-cp312-cp312-linux_x86_64.whl`\n- [d][d]\n\n## Other\n\nSee https://h.example/e-1-cp312-cp312-linux_x86_64.whl.\n\n[d]: https://h.example/d-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.md", text)
        .has(
            "targets",
            &[
                "cu128-torch2.8",
                "cu128-torch2.8",
                "cu128",
                "rocm6.4-torch2.9",
                "rocm6.4",
                "simple",
            ],
        )
        .says_nothing();
}

#[test]
fn a_matrix_takes_its_facts_from_row_column_and_corner() {
    let text = "| PyTorch 2.8 | `cpu` | `cu126` | `cu128` |\n|-|-|-|-|\n| Linux | [✅](https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl) | [❌](https://h.example/a.log) | [✅](https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl) |\n\n\
                | torch \\ CUDA | 12.6 | 13.0 |\n|-|-|-|\n| 2.9 | | [x](https://h.example/3/a-1-cp312-cp312-linux_x86_64.whl) |\n\n| Feature | Here |\n|-|-|\n| Magic | ❌ |";
    Listed::of("a.md", text)
        .has("accel", &["cpu", "cuda12.8", "cuda13.0", "cuda12.6"])
        .has("torch", &["2.8", "2.8", "2.9", "2.8"])
        .has("status", &["built", "built", "built", "failed"])
        .has("log", &["-", "-", "-", "https://h.example/a.log"])
        .says_nothing();
}

const BUILD_README: &str = "# Wheels for Ada (sm_89)\n\nFetch from:\n\n```\nhttps://h.example/w/<TAG>/<wheel-filename>\n```\n\n## Matrix\n\n\
    | tag | one | two 2.0 | three |\n|---|---|---|---|\n| `pt28-cu126-cp312` | ✅ | ❌ | — |\n| `pt210-cu130-cp312` | ✅ | ✅ | ✅ |\n\n## Files\n\n\
    ### `pt28-cu126-cp312`\n\n- **one** — `one-1-cp312-cp312-linux_x86_64.whl`\n\n### `pt210-cu130-cp312`\n\n- **one** — `one-1-cp312-cp312-linux_x86_64.whl`\n- **two 2.0** — `two-2.0-cp312-cp312-linux_x86_64.whl`\n\n## Data\n\n\
    ```csv\ntag,lib,status,wheel_filename\npt28-cu126-cp312,one,ok,one-1-cp312-cp312-linux_x86_64.whl\npt28-cu126-cp312,two_20,failed,\npt210-cu130-cp312,two_20,ok,two-2.0-cp312-cp312-linux_x86_64.whl\n```";

#[test]
fn a_matrix_its_lists_and_its_csv_join_into_one_listing_each_with_or_without_line_breaks() {
    let flattened = BUILD_README
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for text in [BUILD_README, &flattened] {
        let listed = Listed::of("README.md", text)
            .has(
                "url",
                &[
                    "https://h.example/w/pt28-cu126-cp312/one-1-cp312-cp312-linux_x86_64.whl",
                    "https://h.example/w/pt210-cu130-cp312/one-1-cp312-cp312-linux_x86_64.whl",
                    "https://h.example/w/pt210-cu130-cp312/two-2.0-cp312-cp312-linux_x86_64.whl",
                    "-",
                    "-",
                ],
            )
            .has("status", &["built", "built", "built", "failed", "skipped"])
            .has(
                "targets",
                &[
                    "cu126-torch2.8",
                    "cu130-torch2.10",
                    "cu130-torch2.10",
                    "",
                    "",
                ],
            )
            .says("three pt210-cu130-cp312 is marked as built, and no file is listed");
        assert_eq!(listed.column("archs")[0], "sm89");
        assert_eq!(
            listed.run.stderr.contains("lines-restored"),
            text == flattened
        );
    }
}

#[test]
fn bare_names_take_the_one_location_that_install_examples_show() {
    let readme = |examples: &str| {
        format!(
            "Such as `z-9-cp312-cp312-linux_x86_64.whl`.\n\n| File |\n|-|\n| a-1-cp312-cp312-linux_x86_64.whl |\n| b-1-cp312-cp312-linux_x86_64.whl |\n| c-1-cp312-cp312-linux_x86_64.whl |\n| d-1-cp312-cp312-linux_x86_64.whl |\n| e-1-cp312-cp312-linux_x86_64.whl |\n\n```\n{examples}\n```"
        )
    };
    let one = readme(
        "pip install https://h.example/pytorch/torch-2.8.0-cp312-cp312-linux_x86_64.whl\n$base = \"https://h.example/w\"\npip install \"$base/a-1-cp312-cp312-linux_x86_64.whl\"",
    );
    assert_eq!(
        Listed::of("a.md", &one).says("mention-only").column("url")[..2],
        [
            "https://h.example/w/a-1-cp312-cp312-linux_x86_64.whl",
            "https://h.example/w/b-1-cp312-cp312-linux_x86_64.whl"
        ]
    );

    let sandbox = Sandbox::new();
    sandbox.write("a.md", readme("pip install https://h.example/x/a-1-cp312-cp312-linux_x86_64.whl\npip install https://h.example/y/b-1-cp312-cp312-linux_x86_64.whl"));
    sandbox
        .run(&["build", "a.md"])
        .exits(2)
        .says("neither is assumed")
        .says("--wheel-url");
}

#[test]
fn an_example_s_folder_is_not_used_for_another_build() {
    let text = "- a-1+cu128-cp312-cp312-linux_x86_64.whl\n- b-1+cu128-cp312-cp312-linux_x86_64.whl\n- a-1+cu126-cp312-cp312-linux_x86_64.whl\n\n```\npip install https://h.example/cu128/a-1+cu128-cp312-cp312-linux_x86_64.whl\n```";
    Listed::of("a.md", text)
        .has(
            "url",
            &[
                "https://h.example/cu128/a-1%2Bcu128-cp312-cp312-linux_x86_64.whl",
                "https://h.example/cu128/b-1%2Bcu128-cp312-cp312-linux_x86_64.whl",
                "-",
            ],
        )
        .says("[no-url]");
}

// JSON

#[test]
fn json_of_any_shape_gives_urls_with_what_stands_beside_them() {
    let (a, b) = (hash('a'), hash('b'));
    let text = format!(
        r#"{{"releases": [
          {{"tag_name": "v1-cu126", "assets": [
            {{"name": "a-1-cp312-cp312-linux_x86_64.whl", "size": 1234, "digest": "sha256:{a}", "state": "uploaded", "url": "https://h.example/api/1", "browser_download_url": "https://h.example/a-1-cp312-cp312-linux_x86_64.whl"}},
            {{"name": "x-1-cp312-cp312-linux_x86_64.whl", "state": "starter", "browser_download_url": "https://h.example/x-1-cp312-cp312-linux_x86_64.whl"}}]}},
          {{"draft": true, "assets": [{{"browser_download_url": "https://h.example/y-1-cp312-cp312-linux_x86_64.whl"}}]}}],
         "cu128": {{"torch2.8": ["https://h.example/b-1-cp312-cp312-linux_x86_64.whl"]}},
         "builds": [{{"cuda": "13.0", "torch": ["2.12", null], "files": [{{"url": "https://h.example/c-1-cp312-cp312-linux_x86_64.whl", "hashes": {{"sha256": "{b}"}}, "yanked": "bad"}}]}}]}}"#
    );
    let listed = Listed::of("a.json", &text)
        .has("project", &["a", "b", "c"])
        .has("sha256", &[&a, "-", &b])
        .has("size", &["1234", "-", "-"]);
    listed
        .has("accel", &["cuda12.6", "cuda12.8", "cuda13.0"])
        .has("torch", &["-", "2.8", ">=2.12"])
        .has("yanked", &["-", "-", "bad"])
        .has("origin", &["a.json:3", "a.json:6", "a.json:7"]);
}

#[test]
fn the_package_lists_of_dumb_pypi_are_catalogs() {
    let sandbox = Sandbox::new();
    let record = r#"{"filename": "a-1-cp312-cp312-linux_x86_64.whl", "hash": "sha256=HASH", "requires_python": ">=3.9", "upload_timestamp": 1750000000, "yanked_reason": "oops"}"#;
    sandbox.write(
        "list",
        format!(
            "{}\n{{\"filename\": \"b-1-cp312-cp312-linux_x86_64.whl\", \"hash\": \"md5=00\"}}\n{{\"filename\": \"c-1.tar.gz\"}}",
            record.replace("HASH", &hash('a'))
        ),
    );
    sandbox
        .run(&[
            "build",
            "list",
            "--wheel-url",
            "https://h.example/pool/",
            "--strict",
        ])
        .exits(0)
        .says("sdist-left-out");
    let page = sandbox.read("site/simple/a/index.html");
    for part in [
        "/pool/a-1-",
        &hash('a'),
        "data-requires-python=\"&#62;=3.9\"",
        "data-upload-time=\"2025-06-15T15:06:40Z\"",
        "data-yanked=\"oops\"",
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
}

#[test]
fn a_checksum_file_is_a_catalog() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "SHA256SUMS",
        format!("{} *cu128/a-1-cp312-cp312-linux_x86_64.whl\n", hash('c')),
    );
    Listed::in_sandbox(
        &sandbox,
        &["SHA256SUMS", "--wheel-url", "https://h.example"],
    )
    .has(
        "url",
        &["https://h.example/cu128/a-1-cp312-cp312-linux_x86_64.whl"],
    )
    .has("sha256", &[&hash('c')]);
}

// Files as they are saved

#[test]
fn a_csv_reads_alike_however_it_was_saved() {
    let clean = "tag,lib,status,url\npt28-cu128-cp312,a,ok,https://h.example/a-1-cp312-cp312-linux_x86_64.whl\npt29-cu128-cp312,a,failed,\n";
    let utf16 = |text: &str| {
        [0xfeff]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        clean.replace(',', "\t"),
        clean.replace(',', " , ").replace('\n', "\n,,,\n\n"),
        format!("Our wheels,,,\nExported,today,,\n\n{clean}"),
        clean.replace("tag,lib,status,url", "TAG,Library,Build Status,Download URL").replace("ok", "YES").replace("failed", "✗"),
        "Notes,URL,Status,Lib,Tag\n\"fine, \"\"really\"\"\nso\",https://h.example/a-1-cp312-cp312-linux_x86_64.whl,✔️,a,pt28-cu128-cp312\n,,Error,a,pt29-cu128-cp312".to_owned(),
    ];
    for bytes in texts
        .iter()
        .map(|text| text.as_bytes().to_vec())
        .chain([utf16(clean)])
    {
        let listed =
            Listed::in_sandbox(Sandbox::new().write("a.csv", bytes), &["a.csv"]).says_nothing();
        listed
            .has(
                "url",
                &["https://h.example/a-1-cp312-cp312-linux_x86_64.whl", "-"],
            )
            .has("status", &["built", "failed"])
            .has("torch", &["2.8", "2.9"]);
    }
}

#[test]
fn a_bad_row_is_reported_with_its_line_and_the_rest_is_read() {
    let csv = "tag,status,url,sha256\npt28,maybe,https://h.example/a-1-cp312-cp312-linux_x86_64.whl,\npt28,\"ok,https://h.example/b-1-cp312-cp312-linux_x86_64.whl,\npt28,ok,https://h.example/c-1-cp312-cp312-linux_x86_64.whl,xyz\npt28,ok,https://h.example/d-1-cp312-cp312-linux_x86_64.whl,\n";
    Listed::of("a.csv", csv)
        .has("project", &["c", "d"])
        .says("`maybe` is not a status")
        .says("a.csv:3")
        .says("`xyz` is not a SHA-256 hash");
}

#[test]
fn a_stray_quote_in_the_header_or_the_last_row_loses_only_its_own_row() {
    Listed::of("a.csv", "\"Our wheels\nurl,note\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl,\nhttps://h.example/b-1-cp312-cp312-linux_x86_64.whl,\"x\nhttps://h.example/c-1-cp312-cp312-linux_x86_64.whl,")
        .has("project", &["a", "c"])
        .says("a.csv:4");
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (name, text, cause) in [
        ("deep.json", "[".repeat(200), "nests deeper"),
        ("deep.md", ">".repeat(200), "nests deeper"),
        ("deep.html", "<table><td>".repeat(200), "nests deeper"),
        ("wide.csv", ",".repeat(5000), "4096 columns"),
        ("long.txt", "\n".repeat(2_000_001), "2000000 rows"),
        (
            "values.json",
            format!("[{}1]", "1,".repeat(8_000_001)),
            "8000000 values",
        ),
        ("book.csv", "PK\u{3}\u{4}\0\0x".to_owned(), "it is not text"),
    ] {
        sandbox
            .write(name, text)
            .run(&["build", name])
            .exits(2)
            .says(cause);
    }
    std::fs::File::create(sandbox.path("huge.txt"))
        .unwrap()
        .set_len(1 << 33)
        .unwrap();
    sandbox.run(&["build", "huge.txt"]).exits(2).says("256 MiB");
    assert!(!sandbox.path("site").exists());
}

#[test]
fn list_explains_one_wheel() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "cuda,torch,url\n12.8,2.7,https://h.example/a-1+cu12torch2.8-cp312-cp312-linux_x86_64.whl\n12.6,2.8,https://h.example/b-1-cp312-cp312-linux_x86_64.whl");
    let explanation = sandbox
        .run(&["list", "a.csv", "--explain", "a-1+cu12"])
        .exits(0)
        .stdout;
    for part in [
        "accel     cuda12.8, from its table row",
        "file name: cuda12\n",
        "its file name says torch 2.8, which overrules 2.7 from its table row",
        "in        cu128-torch2.8\n",
        "not in    cu126-torch2.8: built for CUDA 12.8",
    ] {
        assert!(explanation.contains(part), "{part} in {explanation}");
    }
    sandbox.run(&["list", "a.csv", "--explain", "zzz"]).exits(1);
    assert!(
        sandbox
            .run(&["list", "a.csv"])
            .stdout
            .contains("cuda12.8  2.8    table row, file name  cu128-torch2.8")
    );
}

#[test]
fn an_odd_status_or_separator_loses_no_link() {
    let table = "| Status | Note | File |\n|-|-|-|\n| ✨ | | <a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'>a</a>/<a href='https://h.example/b-1-cp312-cp312-linux_x86_64.whl'>b</a> |";
    Listed::of("a.md", table)
        .has("project", &["a", "b"])
        .says("[invalid-value]");
    Listed::of(
        "a.csv",
        "built,url\n2026-01-02,https://h.example/a-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("project", &["a"])
    .says_nothing();
    Listed::of("a.txt", "# python, cuda, torch\n# https://h.example/a-1-cp312-cp312-linux_x86_64.whl\nhttps://h.example/b-1-cp312-cp312-linux_x86_64.whl").has("project", &["b", "a"]);
}

// Context that must not reach too far

const HEADING: &str = "## CUDA 12.8, torch 2.8\n\n";

#[test]
fn a_range_of_torch_versions_is_not_a_floor() {
    for range in [
        ">=2.4,<2.7",
        ">=2.6, <=2.7",
        "2.6+ (up to 2.7)",
        "<2.5",
        "2.5 or older",
        "2.4, 2.5",
        "nightly",
    ] {
        Listed::of(
            "a.md",
            &format!(
                "{HEADING}| torch | File |\n|-|-|\n| {range} | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |"
            ),
        )
        .has("targets", &["cu128"]);
    }
}

#[test]
fn the_nearest_label_wins_and_a_doubtful_one_blocks_the_heading() {
    for (text, targets) in [
        (
            "- CUDA 11.8: [Linux](https://h.example/a-1-cp312-cp312-linux_x86_64.whl), [Windows](https://h.example/a-1-cp312-cp312-win_amd64.whl)",
            &["cu118-torch2.8"; 2][..],
        ),
        (
            "- CPU: https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n- https://h.example/b-1-cp312-cp312-linux_x86_64.whl (ROCm)",
            &["cpu-torch2.8", "rocm-torch2.8"],
        ),
        (
            "```\n# CPU only\npip install https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n\npip install https://h.example/b-1-cp312-cp312-linux_x86_64.whl\n```",
            &["cpu-torch2.8", "cu128-torch2.8"],
        ),
        (
            "| Python | File |\n|-|-|\n| **torch 2.4, CUDA 12.1** | |\n| 3.12 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |",
            &["cu121-torch2.4"],
        ),
        (
            "<table><caption>torch 2.6 cu126</caption><tr><th>File<tr><td>https://h.example/a-1-cp312-cp312-linux_x86_64.whl</table>",
            &["cu126-torch2.6"],
        ),
        (
            "| CUDA | File |\n|-|-|\n| 12.6 | [cu118](https://h.example/a-1-cp312-cp312-linux_x86_64.whl) |\n| none | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |",
            &["torch2.8"; 2],
        ),
        (
            "| CUDA | ROCm | File |\n|-|-|-|\n| 12.6<sup>2</sup> | - | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |\n| | 6.4 | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |\n| - | 6.3 | https://h.example/c-1-cp312-cp312-linux_x86_64.whl |",
            &["cu126-torch2.8", "rocm6.4-torch2.8", "rocm6.3-torch2.8"],
        ),
        (
            "| File | Notes |\n|-|-|\n| https://h.example/a-1-cp312-cp312-linux_x86_64.whl | crashes on torch 2.9 |\n| https://h.example/b-1-cp312-cp312-linux_x86_64.whl | Faster, with CPU offload |",
            &["cu128", "cu128-torch2.8"],
        ),
        (
            "### Without CUDA\n- https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n### torch < 2.5\n- https://h.example/b-1-cp312-cp312-linux_x86_64.whl\n### Intel GPU\n- https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
            &["torch2.8", "cu128", "xpu-torch2.8"],
        ),
        (
            "### Known issues with CUDA 13.0\n- https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n### CUDA 12.6 (no AVX)\n- https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
            &["torch2.8", "cu126-torch2.8"],
        ),
        (
            "**CUDA 12.6**\n\n- https://h.example/a-1-cp312-cp312-linux_x86_64.whl\n\n---\n\n- https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
            &["cu126-torch2.8", "cu128-torch2.8"],
        ),
        (
            "- https://h.example/a-1-cp312-cp312-macosx_11_0_arm64.whl",
            &["torch2.8"],
        ),
    ] {
        Listed::of("a.md", &format!("{HEADING}{text}")).has("targets", targets);
    }
}

#[test]
fn labels_are_found_in_underlined_headings_stacked_headers_and_nested_keys() {
    Listed::of("a.rst", "torch 2.8\n=====\n\nCUDA 12.6\n-----\n\nhttps://h.example/a-1-cp312-cp312-linux_x86_64.whl\n\nCPU\n---\nhttps://h.example/b-1-cp312-cp312-linux_x86_64.whl")
        .has("targets", &["cu126-torch2.8", "cpu-torch2.8"]);
    let table = "<table><tr><th rowspan=2>OS<th colspan=2>torch 2.8<tr><th>cu126<th>cu128<tr><td>Linux<td><a href=https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl>x</a><td><a href=https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl>x</a></table>";
    Listed::of("a.html", table).has("targets", &["cu126-torch2.8", "cu128-torch2.8"]);
    let json = r#"{"name": "torch 2.8", "body": "For torch 2.4 use https://h.example/b-1-cp312-cp312-linux_x86_64.whl", "cuda": {"12.6": {"url": "https://h.example/a-1-cp312-cp312-linux_x86_64.whl"}}}"#;
    Listed::of("a.json", json).has("targets", &["cu126-torch2.8", "torch2.4"]);
}

#[test]
fn a_crossed_out_wheel_is_yanked_and_a_hidden_name_is_reported() {
    let text = "| File |\n|-|\n| ~~[x](https://h.example/a-1-cp312-cp312-linux_x86_64.whl)~~ |\n| [x](https://h.example/b-1-cp312-cp312-linux_x86_64.whl) ❌ broken |\n| [x](https://h.example/c-1-cp312-cp312-linux_x86_64.whl) |\n\n[d](https://h.example/d-1-cp312-cp312-linux_x86_64.whl/download)";
    let crossed_out = "crossed out in its catalog";
    Listed::of("a.md", text)
        .has("yanked", &[crossed_out, crossed_out, "-"])
        .says("[invalid-url]");
}
