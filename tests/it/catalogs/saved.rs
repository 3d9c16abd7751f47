//! Files as editors and spreadsheets save them.

use crate::harness::{Listed, Sandbox};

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
    let csv = "
        tag,status,url,sha256
        pt28,maybe,https://h.example/a-1-cp312-cp312-linux_x86_64.whl,
        pt28,\"ok,https://h.example/b-1-cp312-cp312-linux_x86_64.whl,
        pt28,ok,https://h.example/c-1-cp312-cp312-linux_x86_64.whl,xyz
        pt28,ok,https://h.example/d-1-cp312-cp312-linux_x86_64.whl,";
    Listed::of("a.csv", csv)
        .has("project", &["c", "d"])
        .says("`maybe` is not a status")
        .says("a.csv:3")
        .says("`xyz` is not a SHA-256 hash");
}

#[test]
fn a_stray_quote_in_the_header_or_the_last_row_loses_only_its_own_row() {
    Listed::of(
        "a.csv",
        "
        \"Our wheels
        url,note
        https://h.example/a-1-cp312-cp312-linux_x86_64.whl,
        https://h.example/b-1-cp312-cp312-linux_x86_64.whl,\"x
        https://h.example/c-1-cp312-cp312-linux_x86_64.whl,",
    )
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
    sandbox.write_text(
        "a.csv",
        "
        cuda,torch,url
        12.8,2.7,https://h.example/a-1+cu12torch2.8-cp312-cp312-linux_x86_64.whl
        12.6,2.8,https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
    );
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
    let table = "
        | Status | Note | File |
        |-|-|-|
        | ✨ | | <a href='https://h.example/a-1-cp312-cp312-linux_x86_64.whl'>a</a>/<a href='https://h.example/b-1-cp312-cp312-linux_x86_64.whl'>b</a> |";
    Listed::of("a.md", table)
        .has("project", &["a", "b"])
        .says("[invalid-value]");
    Listed::of(
        "a.csv",
        "
        built,url
        2026-01-02,https://h.example/a-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("project", &["a"])
    .says_nothing();
    Listed::of(
        "a.txt",
        "
        # python, cuda, torch
        # https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        https://h.example/b-1-cp312-cp312-linux_x86_64.whl",
    )
    .has("project", &["b", "a"]);
}

#[test]
fn any_declared_separator_is_obeyed() {
    for separator in ["|", "^", "¦", "\t"] {
        let csv = "
            sep=,
            torch,cuda,url
            2.8,12.8,https://h.example/a-1-cp312-cp312-linux_x86_64.whl";
        for name in ["a.csv", "a.txt"] {
            Listed::of(name, &csv.replace(',', separator))
                .has("targets", &["cu128-torch2.8"])
                .has("origin", &[&format!("{name}:3")])
                .says_nothing();
        }
    }
}

#[test]
fn curly_quotes_are_quotes() {
    let csv = "
        “tag”,“torch”,“cuda”,“status”,“url”
        “pt28-cu128”,,,“ok”,“https://h.example/a-1-cp312-cp312-linux_x86_64.whl”
        ,‘2.9’,„12.6“,ok,https://h.example/b-1-cp312-cp312-linux_x86_64.whl
        ,2.9,“12.6, 12.8”,ok,https://h.example/c-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.csv", csv)
        .has("tag", &["pt28-cu128", "-", "-"])
        .has("targets", &["cu128-torch2.8", "cu126-torch2.9", "torch2.9"]);
    let text = "
        ## PyTorch “2.8”, CUDA “12.8”
        - https://h.example/a-1-cp312-cp312-linux_x86_64.whl";
    Listed::of("a.md", text).has("targets", &["cu128-torch2.8"]);
}

#[test]
fn an_extension_in_capitals_is_reported() {
    let (bad, good) = (
        "https://h.example/a-1-py3-none-any.WHL",
        "https://h.example/b-1-py3-none-any.whl",
    );
    for (name, text) in [
        ("a.txt", format!("{bad}\n{good}")),
        ("a.csv", format!("url\n{bad}\n{good}")),
        ("a.md", format!("[a]({bad}) [b]({good})")),
        ("a.json", format!(r#"["{bad}", "{good}"]"#)),
    ] {
        Listed::of(name, &text)
            .has("project", &["b"])
            .says("any.WHL` is not a valid wheel name: it does not end in .whl");
    }
}

#[test]
fn text_that_is_not_utf_8_stops_the_run_at_its_line() {
    let sandbox = Sandbox::new();
    let latin_1 = b"url,yanked\r\nhttps://h.example/a-1-py3-none-any.whl,d\xe9fectueux\r\n";
    sandbox.write("a.csv", latin_1);
    sandbox
        .run(&["build", "a.csv"])
        .exits(2)
        .says("a.csv: line 2 is not UTF-8");
    assert!(!sandbox.path("site").exists());
}
