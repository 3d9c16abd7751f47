//! Properties that hold across the readers. `tests/it/catalogs/` has the cases one by one.

use itertools::Itertools;
use proptest::prelude::*;

use super::*;

fn read_as(name: &str, text: &str) -> Result<Catalog, Error> {
    let template = "https://wheels.example/{tag}/{filename}".parse().unwrap();
    let document = Document {
        source: SourceId(0),
        origin: Origin::file(name),
        name,
        base: None,
        wheel_url: Some(&template),
    };
    read(text.as_bytes(), &document, &mut Report::default())
}

/// All that was read, apart from line numbers.
fn listings(name: &str, text: &str) -> Vec<String> {
    let catalog = read_as(name, text).unwrap();
    let wheels = catalog.wheels.iter().map(|wheel| {
        format!(
            "{:?}",
            (
                &wheel.link,
                &wheel.context.tag,
                wheel.context.row_label(),
                wheel.file.size
            )
        )
    });
    let gaps = catalog.gaps.iter().map(|gap| {
        format!(
            "{:?}",
            (
                &gap.project,
                gap.status,
                &gap.context.tag,
                gap.context.row_label()
            )
        )
    });
    wheels.chain(gaps).collect()
}

fn row() -> impl Strategy<Value = [String; 6]> {
    let status = prop::sample::select(vec!["ok", "✅", "failed", "❌", "skipped"]);
    (
        "pt2[6-9]-cu12[68]",
        "lib_[a-c]",
        9..14_u8,
        status,
        1000..9999_u32,
    )
        .prop_map(|(tag, library, python, status, size)| {
            let is_built = matches!(status, "ok" | "✅");
            let file = if is_built {
                format!("{library}-1.0+d1-cp3{python}-cp3{python}-linux_x86_64.whl")
            } else {
                String::new()
            };
            [
                tag,
                library,
                format!("3.{python}"),
                status.to_owned(),
                file,
                size.to_string(),
            ]
        })
}

/// Pieces of every format, so that random text reaches deep into each reader.
const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    " ",
    ",",
    ";",
    "\t",
    "\"",
    "|",
    "|---|---|",
    " | |-- ",
    "## ",
    " ## ",
    "- ",
    "**",
    "```",
    "```csv ",
    "[",
    "](",
    ")",
    "<table>",
    "</table>",
    "<tr>",
    "<td rowspan=2 colspan=2>",
    "</td>",
    "<a href=\"",
    "\">",
    "</a>",
    "<details>",
    "</details>",
    "<summary>",
    "</summary>",
    "<ul>",
    "<li>",
    "</ul>",
    "<h2>",
    "</h2>",
    "<!--",
    "-->",
    "<br>",
    "{",
    "}",
    "\":\"",
    "tag",
    "file",
    "status",
    "cuda",
    "torch",
    "✅",
    "❌",
    "é",
    "—",
    "cu128",
    "torch210",
    "2.1",
    "https://h.example/",
    "a-1-py3-none-any.whl",
    ".whl",
    "#sha256=",
    "?",
    "%",
    "$B/",
    "B=x ",
    "<TAG>/",
];

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_reader_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..120), noise in "\\PC{0,20}") {
        let text = pieces.concat() + &noise;
        for name in ["a.csv", "a.md", "a.html", "a.json", "a.txt"] {
            let wheels = read_as(name, &text).map(|catalog| catalog.wheels).unwrap_or_default();
            let links = wheels.iter().filter_map(|wheel| Some((wheel.link.as_ref()?, &wheel.name))).collect_vec();
            prop_assert!(links.iter().all(|(link, name)| link.file_name() == name.as_str()));
            prop_assert!(links.iter().map(|(link, _)| link).all_unique());
        }
    }

    #[test]
    fn one_matrix_reads_alike_as_csv_markdown_and_html(rows in prop::collection::vec(row(), 1..8)) {
        let header = ["Tag", "Library", "Python", "Status", "File", "Size"].map(str::to_owned);
        let all = || std::iter::once(&header).chain(&rows);
        let csv = all().map(|row| row.join(",")).join("\n");
        let markdown = all().map(|row| format!("| {} |", row.join(" | "))).join("\n").replacen('\n', "\n|-|-|-|-|-|-|\n", 1);
        let html = format!("<table>{}</table>", all().map(|row| format!("<tr><td>{}</td></tr>", row.join("</td><td>"))).join("\n"));
        let expected = listings("a.csv", &csv);
        prop_assert!(!expected.is_empty());
        prop_assert_eq!(&listings("a.md", &markdown), &expected);
        prop_assert_eq!(&listings("a.html", &html), &expected);
    }
}
