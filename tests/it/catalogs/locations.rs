//! Where the files that a document names without a URL are downloaded from.

use crate::harness::listed::unindent;
use crate::harness::{Listed, Sandbox};

const BUILD_README: &str = "
    # Wheels for Ada (sm_89)

    Fetch from:

    ```
    https://h.example/w/<TAG>/<wheel-filename>
    ```

    ## Matrix

    | tag | one | two 2.0 | three |
    |---|---|---|---|
    | `pt28-cu126-cp312` | ✅ | ❌ | — |
    | `pt210-cu130-cp312` | ✅ | ✅ | ✅ |

    ## Files

    ### `pt28-cu126-cp312`

    - **one** — `one-1-cp312-cp312-linux_x86_64.whl`

    ### `pt210-cu130-cp312`

    - **one** — `one-1-cp312-cp312-linux_x86_64.whl`
    - **two 2.0** — `two-2.0-cp312-cp312-linux_x86_64.whl`

    ## Data

    ```csv
    tag,lib,status,wheel_filename
    pt28-cu126-cp312,one,ok,one-1-cp312-cp312-linux_x86_64.whl
    pt28-cu126-cp312,two_20,failed,
    pt210-cu130-cp312,two_20,ok,two-2.0-cp312-cp312-linux_x86_64.whl
    ```";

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
        unindent(
            "
            Such as `z-9-cp312-cp312-linux_x86_64.whl`.

            | File |
            |-|
            | a-1-cp312-cp312-linux_x86_64.whl |
            | b-1-cp312-cp312-linux_x86_64.whl |
            | c-1-cp312-cp312-linux_x86_64.whl |
            | d-1-cp312-cp312-linux_x86_64.whl |
            | e-1-cp312-cp312-linux_x86_64.whl |

            ```
            EXAMPLES
            ```",
        )
        .replace("EXAMPLES", &unindent(examples))
    };
    let one = readme(
        "
        pip install https://h.example/pytorch/torch-2.8.0-cp312-cp312-linux_x86_64.whl
        $base = \"https://h.example/w\"
        pip install \"$base/a-1-cp312-cp312-linux_x86_64.whl\"",
    );
    assert_eq!(
        Listed::of("a.md", &one).says("mention-only").column("url")[..2],
        [
            "https://h.example/w/a-1-cp312-cp312-linux_x86_64.whl",
            "https://h.example/w/b-1-cp312-cp312-linux_x86_64.whl"
        ]
    );

    let sandbox = Sandbox::new();
    sandbox.write_text(
        "a.md",
        readme(
            "
        pip install https://h.example/x/a-1-cp312-cp312-linux_x86_64.whl
        pip install https://h.example/y/b-1-cp312-cp312-linux_x86_64.whl",
        ),
    );
    sandbox
        .run(&["build", "a.md"])
        .exits(2)
        .says("neither is assumed")
        .says("--wheel-url");
}

#[test]
fn an_example_s_folder_is_not_used_for_another_build() {
    let text = "
        - a-1+cu128-cp312-cp312-linux_x86_64.whl
        - b-1+cu128-cp312-cp312-linux_x86_64.whl
        - a-1+cu126-cp312-cp312-linux_x86_64.whl

        ```
        pip install https://h.example/cu128/a-1+cu128-cp312-cp312-linux_x86_64.whl
        ```";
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
