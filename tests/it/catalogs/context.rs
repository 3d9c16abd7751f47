//! Headings and notes, which must not reach too far.

use crate::harness::Listed;
use crate::harness::listed::unindent;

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
                "
                ## CUDA 12.8, torch 2.8

                | torch | File |
                |-|-|
                | {range} | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |"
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
            "
            - CPU: https://h.example/a-1-cp312-cp312-linux_x86_64.whl
            - https://h.example/b-1-cp312-cp312-linux_x86_64.whl (ROCm)",
            &["cpu-torch2.8", "rocm-torch2.8"],
        ),
        (
            "
            ```
            # CPU only
            pip install https://h.example/a-1-cp312-cp312-linux_x86_64.whl

            pip install https://h.example/b-1-cp312-cp312-linux_x86_64.whl
            ```",
            &["cpu-torch2.8", "cu128-torch2.8"],
        ),
        (
            "
            | Python | File |
            |-|-|
            | **torch 2.4, CUDA 12.1** | |
            | 3.12 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |",
            &["cu121-torch2.4"],
        ),
        (
            "<table><caption>torch 2.6 cu126</caption><tr><th>File<tr><td>https://h.example/a-1-cp312-cp312-linux_x86_64.whl</table>",
            &["cu126-torch2.6"],
        ),
        (
            "
            | CUDA | File |
            |-|-|
            | 12.6 | [cu118](https://h.example/a-1-cp312-cp312-linux_x86_64.whl) |
            | none | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |",
            &["torch2.8"; 2],
        ),
        (
            "
            | CUDA | ROCm | File |
            |-|-|-|
            | 12.6<sup>2</sup> | - | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |
            | | 6.4 | https://h.example/b-1-cp312-cp312-linux_x86_64.whl |
            | - | 6.3 | https://h.example/c-1-cp312-cp312-linux_x86_64.whl |",
            &["cu126-torch2.8", "rocm6.4-torch2.8", "rocm6.3-torch2.8"],
        ),
        (
            "
            | File | Notes |
            |-|-|
            | https://h.example/a-1-cp312-cp312-linux_x86_64.whl | crashes on torch 2.9 |
            | https://h.example/b-1-cp312-cp312-linux_x86_64.whl | Faster, with CPU offload |",
            &["cu128", "cu128-torch2.8"],
        ),
        (
            "
            ### Without CUDA
            - https://h.example/a-1-cp312-cp312-linux_x86_64.whl
            ### torch < 2.5
            - https://h.example/b-1-cp312-cp312-linux_x86_64.whl
            ### Intel GPU
            - https://h.example/c-1-cp312-cp312-linux_x86_64.whl",
            &["torch2.8", "cu128", "xpu-torch2.8"],
        ),
        (
            "
            ### Known issues with CUDA 13.0
            - https://h.example/a-1-cp312-cp312-linux_x86_64.whl
            ### CUDA 12.6 (no AVX)
            - https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
            &["torch2.8", "cu126-torch2.8"],
        ),
        (
            "
            **CUDA 12.6**

            - https://h.example/a-1-cp312-cp312-linux_x86_64.whl

            ---

            - https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
            &["cu126-torch2.8", "cu128-torch2.8"],
        ),
        (
            "- https://h.example/a-1-cp312-cp312-macosx_11_0_arm64.whl",
            &["torch2.8"],
        ),
    ] {
        Listed::of("a.md", &format!("{HEADING}{}", unindent(text))).has("targets", targets);
    }
}

#[test]
fn labels_are_found_in_underlined_headings_stacked_headers_and_nested_keys() {
    Listed::of(
        "a.rst",
        "
        torch 2.8
        =====

        CUDA 12.6
        -----

        https://h.example/a-1-cp312-cp312-linux_x86_64.whl

        CPU
        ---
        https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("targets", &["cu126-torch2.8", "cpu-torch2.8"]);
    let table = "<table><tr><th rowspan=2>OS<th colspan=2>torch 2.8<tr><th>cu126<th>cu128<tr><td>Linux<td><a href=https://h.example/1/a-1-cp312-cp312-linux_x86_64.whl>x</a><td><a href=https://h.example/2/a-1-cp312-cp312-linux_x86_64.whl>x</a></table>";
    Listed::of("a.html", table).has("targets", &["cu126-torch2.8", "cu128-torch2.8"]);
    let json = r#"{"name": "torch 2.8", "body": "For torch 2.4 use https://h.example/b-1-cp312-cp312-linux_x86_64.whl", "cuda": {"12.6": {"url": "https://h.example/a-1-cp312-cp312-linux_x86_64.whl"}}}"#;
    Listed::of("a.json", json).has("targets", &["cu126-torch2.8", "torch2.4"]);
}

#[test]
fn a_crossed_out_wheel_is_yanked_and_a_hidden_name_is_reported() {
    let text = "
        | File |
        |-|
        | ~~[x](https://h.example/a-1-cp312-cp312-linux_x86_64.whl)~~ |
        | [x](https://h.example/b-1-cp312-cp312-linux_x86_64.whl) ❌ broken |
        | [x](https://h.example/c-1-cp312-cp312-linux_x86_64.whl) |

        [d](https://h.example/d-1-cp312-cp312-linux_x86_64.whl/download)";
    let crossed_out = "crossed out in its catalog";
    Listed::of("a.md", text)
        .has("yanked", &[crossed_out, crossed_out, "-"])
        .says("[invalid-url]");
}

#[test]
fn a_bound_places_no_wheel_and_overrides_the_heading_above() {
    for text in [
        "
        ### Prior to PyTorch 2.7
        - https://h.example/a-1-cp312-cp312-linux_x86_64.whl",
        "- https://h.example/a-1-cp312-cp312-linux_x86_64.whl (torch 2.7 and earlier)",
        "
        ```sh
        # for torch<=2.7
        pip install https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        ```",
        "
        | PyTorch | File |
        |---------|------|
        | pre-2.7 | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |",
        "
        | Python | File |
        |--------|------|
        | **Before torch 2.7** | |
        | 3.12   | https://h.example/a-1-cp312-cp312-linux_x86_64.whl |",
    ] {
        Listed::of("a.md", &format!("{HEADING}{}", unindent(text))).has("targets", &["cu128"]);
    }
}

#[test]
fn a_column_of_minimums_yields_to_the_exact_versions() {
    let csv = "
        Min PyTorch,Min CUDA,torch,cuda,url
        2.5,12.1,2.8,12.8,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        2.5,12.1,,12.8,https://h.example/b-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.csv", csv).has("targets", &["cu128-torch2.8", "cu128"]);
}

#[test]
fn a_section_in_a_comment_keeps_its_own_heading() {
    let markdown = "
        ## CUDA 12.8, torch 2.8

        <!--
            ## CUDA 12.6

            - [get](https://h.example/b-1-cp312-cp312-linux_x86_64.whl)
        -->

        <!-- https://h.example/c-1-cp312-cp312-linux_x86_64.whl -->

        - [get](https://h.example/a-1-cp312-cp312-linux_x86_64.whl)";
    Listed::of("a.md", markdown)
        .has("targets", &["cu128-torch2.8", "cu126", "cu128-torch2.8"])
        .has("origin", &["a.md:11", "a.md:6", "a.md:9"]);
    let html = "
        <h2>CUDA 12.8, torch 2.8</h2>
        <!-- <h2>Older</h2> <a href='https://h.example/b-1-cp312-cp312-linux_x86_64.whl'>b</a> -->
        <a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'>a</a>";
    Listed::of("a.html", html).has("targets", &["cu128-torch2.8", "simple"]);
}

#[test]
fn a_comment_is_headed_by_its_first_line_or_by_the_comment_above_it() {
    let text = "
        ## CUDA 12.8, torch 2.8

        <!-- CUDA 12.4, torch 2.5
        - [get](https://h.example/a-1-cp312-cp312-linux_x86_64.whl)
        -->

        <!-- ## CUDA 12.6 -->

        <!-- - [get](https://h.example/b-1-cp312-cp312-linux_x86_64.whl) -->
        <!-- - [get](https://h.example/c-1-cp312-cp312-linux_x86_64.whl) -->

        Withdrawn for now.

        <!-- https://h.example/d-1-cp312-cp312-linux_x86_64.whl -->";
    Listed::of("a.md", text)
        .has(
            "targets",
            &["cu124-torch2.5", "cu126", "cu126", "cu128-torch2.8"],
        )
        .has("origin", &["a.md:4", "a.md:9", "a.md:10", "a.md:14"]);
}

#[test]
fn an_unclosed_fence_swallows_no_heading() {
    for (opening, later_block) in [
        ("```sh", ""),
        ("~~~", ""),
        ("```sh", "```sh\nls\n```"),
        ("```", "```\nls\n```"),
    ] {
        let text = "
            ## CUDA 12.8, torch 2.8

            OPENING
            pip install https://h.example/c-1-cp312-cp312-linux_x86_64.whl

            ## CUDA 12.6

            - [get](https://h.example/a-1-cp312-cp312-linux_x86_64.whl)

            LATER

            - [get](https://h.example/b-1-cp312-cp312-linux_x86_64.whl)";
        let text = text
            .replace("OPENING", opening)
            .replace("LATER", later_block);
        Listed::of("a.md", &text).has("targets", &["cu126", "cu126", "cu128-torch2.8"]);
    }
}

#[test]
fn a_shell_comment_is_no_heading_and_a_heading_below_a_tag_is_one() {
    let text = "
        ## CUDA 12.8, torch 2.8

        ```sh
        ## Install

        pip install https://h.example/b-1-cp312-cp312-linux_x86_64.whl
        ```

        </div>
        ## CUDA 12.6

        - https://h.example/a-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.md", text).has("targets", &["cu126", "cu128-torch2.8"]);
}
