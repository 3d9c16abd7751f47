//! Tables, matrices and lists.

use super::hash;
use crate::harness::{Listed, Sandbox};

#[test]
fn leading_blanks_repeat_the_row_above_and_other_blanks_do_not() {
    let table = "
        | Module | Hardware | Python | Link |
        |-|-|-|-|
        | A | GPU CUDA 11.8 | 3.12 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |
        | | | 3.12 | https://h.example/a-2-cp312-cp312-linux_x86_64.whl |
        | | Ascend<br>CPU | 3.12 | https://h.example/a-3-cp312-cp312-linux_x86_64.whl |
        | B | CUDA 12.1 | 3.12 | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |
        | C | | 3.12 | https://h.example/c-1-cp312-cp312-linux_x86_64.whl |";
    Listed::of("a.md", table).has("accel", &["cuda11.8", "cuda11.8", "-", "cuda12.1", "-"]);
    Listed::of(
        "a.csv",
        "
        tag,url
        pt28-cu128,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        ,https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("targets", &["cu128-torch2.8", "simple"]);
}

#[test]
fn lists_in_cells_promise_no_combination() {
    let sandbox = Sandbox::new();
    sandbox.write_text(
        "a.md",
        "
        | Lib | Python | CUDA |
        |-|-|-|
        | 2.8, 3.0 | 3.10, 3.11 | 12.6, 13.0 |",
    );
    sandbox
        .run(&["build", "a.md"])
        .exits(2)
        .says("lists no wheel");
    Listed::of(
        "a.md",
        "
        | CUDA | torch | File |
        |-|-|-|
        | 12.6, 12.8 | 2.7–2.9 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |",
    )
    .has("targets", &["simple"]);
}

#[test]
fn versions_are_not_numbers() {
    let csv = "
        torch,rocm,url
        2.10,7.0,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        2.1,3.10,https://h.example/b-1-cp310-cp310-linux_x86_64.whl";
    Listed::of("a.csv", csv).has("targets", &["rocm7.0-torch2.10", "rocm3.10-torch2.1"]);
}

#[test]
fn a_spreadsheet_that_dropped_a_zero_is_named_as_the_cause() {
    let listed = Listed::of(
        "a.csv",
        "
        torch,cuda,url
        2.1,12.8,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        2.1,12.8,https://h.example/b-1+torch2.10-cp312-cp312-linux_x86_64.whl
        2.9,13,https://h.example/c-1-cp312-cp312-linux_x86_64.whl
        2.8,12,https://h.example/d-1+cu12-cp312-cp312-linux_x86_64.whl",
    );
    let listed = listed
        .has("torch", &["-", "2.10", "2.9", "2.8"])
        .has("accel", &["cuda12.8", "cuda12.8", "cuda13.0", "cuda12"]);
    assert_eq!(listed.run.stderr.matches("[spreadsheet-number]").count(), 3);
}

#[test]
fn stray_letters_in_names_and_folders_are_no_labels() {
    Listed::of(
        "a.txt",
        "
        https://h.example/script2/pytorch3d-1+custom.20-cp312-cp312-linux_x86_64.whl
        https://h.example/torchvision/a-1+cu130ptxas-cp312-cp312-linux_x86_64.whl",
    )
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
    let page = "
        <H2>torch 2.8</H2><TABLE><th>CUDA<th>File<tr><td rowspan=2>12.6<td><A
         HREF='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'
         data-yanked>a</A><tr><td><a href=https://h.example/b-1%2Bx-cp312-cp312-linux_x86_64.whl>b</TABLE><base href='https://h.example/w/'><a href='../c-1-cp312-cp312-linux_x86_64.whl' data-requires-python='&gt;=3.9' data-size=1234>c</a>";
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
        "
        # --extra-index-url=https://h.example/cu118
        torch==2.8.0
        https://h.example/a-1-cp312-cp312-linux_x86_64.whl ; sys_platform == 'linux' #egg2.8.0
        b @ https://h.example/b-1-cp312-cp312-linux_x86_64.whl \\
          --hash=sha256:{}

        # CUDA 12.6
        c[x]@https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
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
    Listed::of(
        "a.txt",
        "
        https://h.example/a-1-hopper-cp312-cp312-linux_x86_64.whl
        https://h.example/b-nightly-cp312-cp312-linux_x86_64.whl
        https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("project", &["c"])
    .says("[invalid-name]")
    .says("a.txt:2");
}

#[test]
fn markdown_takes_context_from_headings_details_and_cells_with_several_links() {
    let text = "
        # Wheels
        ## CUDA 12.8
        <details>
        <summary>torch 2.8</summary>

        | Python | package |
        |-|-|
        | 3.12 | [1](https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl), [2](https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl) |

        </details>

        - [b](https://h.example/b-1-cp312-cp312-linux_x86_64.whl)

        **ROCm 6.4**

        - torch 2.9
          - `https://h.example/c-1-cp312-cp312-linux_x86_64.whl`
        - [d][d]

        ## Other

        See https://h.example/e-1-cp312-cp312-linux_x86_64.whl.

        [d]: https://h.example/d-1-cp312-cp312-linux_x86_64.whl";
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
    let text = "
        | PyTorch 2.8 | `cpu` | `cu126` | `cu128` |
        |-|-|-|-|
        | Linux | [✅](https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl) | [❌](https://h.example/a.log) | [✅](https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl) |

        | torch \\ CUDA | 12.6 | 13.0 |
        |-|-|-|
        | 2.9 | | [x](https://h.example/3/a-1-cp312-cp312-linux_x86_64.whl) |

        | Feature | Here |
        |-|-|
        | Magic | ❌ |";
    Listed::of("a.md", text)
        .has("accel", &["cpu", "cuda12.8", "cuda13.0", "cuda12.6"])
        .has("torch", &["2.8", "2.8", "2.9", "2.8"])
        .has("status", &["built", "built", "built", "failed"])
        .has("log", &["-", "-", "-", "https://h.example/a.log"])
        .says_nothing();
}

#[test]
fn an_abi_cell_is_not_a_status() {
    let table = "
        | torch | CUDA | C++ ABI   | Wheel |
        |-------|------|-----------|-------|
        | 2.6   | 12.6 | legacy    | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |
        | 2.6   | 12.6 | pre-C++11 | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |
        | 2.6   | 12.6 | new       | https://h.example/c-1-cp312-cp312-linux_x86_64.whl |
        | 2.6   | 12.6 | stable    | https://h.example/d-1-cp312-cp312-linux_x86_64.whl |";
    Listed::of("a.md", table).has("cxx11abi", &["false", "false", "true", "-"]);
}

#[test]
fn a_yanked_cell_is_a_reason_unless_it_says_yes_or_no() {
    let csv = "
        url,yanked
        https://h.example/a-1-py3-none-any.whl,error
        https://h.example/a-2-py3-none-any.whl,unsupported
        https://h.example/a-3-py3-none-any.whl,use a-9-py3-none-any.whl
        https://h.example/a-4-py3-none-any.whl,Yes
        https://h.example/a-5-py3-none-any.whl,FALSE
        https://h.example/a-6-py3-none-any.whl,—";
    let reasons = [
        "error",
        "unsupported",
        "use a-9-py3-none-any.whl",
        "",
        "-",
        "-",
    ];
    Listed::of("a.csv", csv).has("yanked", &reasons);
}

#[test]
fn failed_cells_that_differ_only_by_their_file_stay_apart() {
    let text = "
        | tag        | a 1.0 |
        |------------|-------|
        | pt28-cu128 | ❌    |

        | tag        | status | file |
        |------------|--------|------|
        | pt28-cu128 | failed | a-1.0-cp312-cp312-linux_x86_64.whl |
        | pt28-cu128 | failed | a-1.0-cp312-cp312-win_amd64.whl |
        | pt28-cu128 | failed | a-1.0-cp312-cp312-win_amd64.whl |

        | Python | cu126 | cu128 |
        |--------|-------|-------|
        | 3.12   | ❌ a-1.0+torch2.9-cp312-cp312-win_amd64.whl | https://h.example/a-1.0-cp312-cp312-win_amd64.whl |";
    Listed::of("a.md", text)
        .has("status", &["built", "failed", "failed", "failed"])
        .has("accel", &["cuda12.8", "cuda12.8", "cuda12.8", "cuda12.6"])
        .has("torch", &["-", "2.8", "2.8", "2.9"]);
}
