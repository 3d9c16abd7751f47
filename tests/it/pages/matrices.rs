//! The matrices, their exports, and the libraries' pages.

use itertools::Itertools;

use super::{from_disk, large_site, over_http, site_of, small_site};
use crate::harness::world::unescape;
use crate::harness::{Sandbox, Server, Wheel};

/// The text of each row of a page's tables, with `|` before each cell.
fn rows_of(sandbox: &Sandbox, page: &str) -> Vec<String> {
    let html = sandbox.read(&format!("base/path/{page}"));
    let row = regex::Regex::new("(?s)<tr.*?</tr>").unwrap();
    let text = |found: regex::Match<'_>| {
        unescape(
            &found
                .as_str()
                .replace("<td", "|<td")
                .replace("<a", " <a")
                .replace("<small", " <small"),
        )
    };
    row.find_iter(&html)
        .map(|found| text(found).split_whitespace().join(" "))
        .collect()
}

#[test]
fn links_and_commands_are_there_without_the_script() {
    over_http(&small_site(), "pages", "withoutScript");
}

#[test]
fn every_build_of_a_large_site_can_be_reached_without_the_script() {
    over_http(&large_site(), "pages", "largeSiteWithoutScript");
}

#[test]
fn a_small_librarys_page_opens_the_linked_build_and_filters_in_place() {
    over_http(&small_site(), "pages", "smallLibrary");
}

#[test]
fn a_large_librarys_filters_narrow_its_coverage_and_reach_all_its_pages() {
    from_disk(&large_site(), "pages", "largeLibrary");
}

#[test]
fn a_librarys_data_is_loaded_only_when_it_is_ticked() {
    over_http(&large_site(), "pages", "loadsLittle");
}

#[test]
fn headings_stay_in_view_and_never_cover_the_focus() {
    over_http(&small_site(), "pages", "stickyEdges");
}

#[test]
fn no_select_clips_its_text() {
    over_http(&small_site(), "pages", "selectsShowTheirText");
}

#[test]
fn the_404_page_finds_the_site_under_any_base_path() {
    over_http(&small_site(), "pages", "notFound");
}

#[test]
fn no_page_has_a_serious_accessibility_fault_or_overflows_a_phone() {
    over_http(&small_site(), "pages", "accessible");
}

#[test]
fn a_large_site_keeps_its_pages_small_and_loses_no_build() {
    let files = large_site().files("base/path");
    let is_on_front = |path: &str| {
        ["index.html", "wheelgrid.css"].contains(&path) || path.starts_with("scripts/")
    };
    let front = files.iter().filter(|(path, _)| is_on_front(path));
    assert!(front.map(|(_, bytes)| bytes.len()).sum::<usize>() < 200_000);
    let mut entries = 0;
    for (path, bytes) in files
        .iter()
        .filter(|(path, _)| path.starts_with("libraries/a/page-"))
    {
        assert!(bytes.len() < 500_000, "{path}");
        entries += str::from_utf8(bytes).unwrap().matches("<details").count();
    }
    assert_eq!(entries, 2160);
}

#[test]
fn a_target_with_very_many_versions_links_to_the_older_ones() {
    let mut urls = (0..3100).map(|version| {
        format!("https://h.example/a-{version}+cu126torch2.8-cp312-cp312-linux_x86_64.whl")
    });
    let page = site_of("a.txt", &urls.join("\n")).read("base/path/cu126-torch2.8/index.html");
    let link =
        "a/index.html?torch=2.8&accel=cu126&platform=linux_x86_64&python=3.12#builds\">3097 more";
    assert!(page.replace("&#38;", "&").contains(link), "{page}");
}

#[test]
fn the_matrix_is_also_csv_and_markdown_and_dated_by_its_data() {
    let sandbox = small_site();
    assert!(
        sandbox
            .read("base/path/index.html")
            .contains("<time>2026-03-04</time>")
    );
    let csv = sandbox.read("base/path/matrix.csv");
    let row = "cu126-torch2.8,cp312,linux_x86_64,pt28-cu126-cp312,\"v2.0, v1.0\",pure Python,\"v1.0, v1.1 (yanked)\"\n";
    assert!(csv.contains(row), "{csv}");
    let markdown = sandbox.read("base/path/matrix.md");
    let row = "| cu126-torch2.8 | cp311 | linux_x86_64 | ❌ | pure Python | 1.0, ~~1.1~~ |";
    assert!(markdown.contains(row), "{markdown}");
    let rows = rows_of(&sandbox, "index.html");
    assert!(
        rows.contains(&"any platform|| 1.0|".to_owned()),
        "{rows:#?}"
    );
}

#[test]
fn libraries_are_the_rows_when_they_outnumber_the_tags_and_none_is_dropped_silently() {
    let mut urls = (0..10).map(|number| {
        format!("https://h.example/lib{number}-1+cu126torch2.8-cp312-cp312-linux_x86_64.whl")
    });
    let sandbox = site_of("a.txt", &urls.join("\n"));
    let rows = rows_of(&sandbox, "cu126-torch2.8/index.html");
    assert_eq!(rows[..2], ["LibraryLinux x86_64, Python 3.12", "lib0| 1"]);
    let page = sandbox.read("base/path/cu126-torch2.8/index.html");
    assert!(page.contains("not in these commands: lib8, lib9."));
}

#[test]
fn a_failure_and_a_withheld_wheel_show_everywhere() {
    let catalog = "tag,lib,status,file
        pt28-cu126-cp312,a,ok,https://h.example/a-1-cp312-cp312-linux_x86_64.whl
        pt28-cu126-cp312-linux-x86_64,a,failed,
        pt28-cu126-cp312,a,failed,a-2-cp312-cp312-win_amd64.whl
        pt28-cu126-cp312,xformers,ok,https://h.example/xformers-1-py3-none-any.whl";
    let sandbox = site_of("a.csv", catalog);
    let rows = rows_of(&sandbox, "cu126-torch2.8/index.html");
    assert!(
        rows[1].starts_with("Linux")
            && rows[1].ends_with("| 1 failed| 1 withheld: no compiled code"),
        "{rows:#?}"
    );
    assert!(
        rows[2].starts_with("Windows") && rows[2].contains("| 2 failed|"),
        "{rows:#?}"
    );
    assert_eq!(
        rows_of(&sandbox, "libraries/a/index.html")[1],
        "2.8| 1 2 failed"
    );
    for (file, texts) in [
        ("index.html", [">2 failed<", ">1 withheld<"]),
        (
            "matrix.csv",
            [
                "\"v1, failed\",v1 (withheld: no compiled code)",
                "v2 (failed)",
            ],
        ),
        (
            "matrix.md",
            ["| 1, ❌ | 1 (withheld: no compiled code) |", "❌ 2"],
        ),
    ] {
        let text = sandbox.read(&format!("base/path/{file}"));
        assert!(texts.iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_relative_log_is_linked_from_a_remote_catalog_and_reported_from_a_local_one() {
    let sandbox = Sandbox::new();
    let server = Server::files(&sandbox.path(""));
    let wheel = Wheel::new("a-1-cp312-cp312-linux_x86_64.whl", "");
    let catalog = format!(
        "tag,lib,status,url,log\npt28-cu126-cp312,a,ok,{}/w/{},\npt28-cu126-cp311,a,failed,,logs/a.log",
        server.url, wheel.name
    );
    sandbox.add_wheel("w", &wheel).write("w/a.csv", catalog);
    sandbox
        .run(&["list", "w/a.csv", "--verbose"])
        .says("cannot link to the log at logs/a.log");

    sandbox.write(
        "catalogs/wheelgrid.toml",
        format!("[[source]]\nurl = '{}/w/a.csv'", server.url),
    );
    sandbox.run(&["sync"]).exits(0);
    sandbox.run(&["build"]).exits(0);
    assert!(
        sandbox
            .read("site/cu126-torch2.8/index.html")
            .contains(&format!("{}/w/logs/a.log", server.url))
    );
}

#[test]
fn a_variant_has_no_row_without_a_build_of_its_own() {
    let urls = "https://h.example/a-1+cu128torch2.8.sm120-cp312-cp312-linux_x86_64.whl
        https://h.example/b-1+cu128torch2.8-cp310-abi3-linux_x86_64.whl
        https://h.example/c-1+cu128torch2.8-cp312-cp312-win_amd64.whl";
    let rows = rows_of(&site_of("a.txt", urls), "cu128-torch2.8-sm120/index.html");
    assert_eq!(rows, ["LibraryLinux x86_64, Python 3.12", "a| 1", "b| 1"]);
}

#[test]
fn a_librarys_page_says_what_it_is_as_text() {
    let sandbox = Sandbox::new();
    let described = |name: &str, home_page: &str| {
        Wheel::new(&format!("{name}-1-py3-none-any.whl"), "")
            .header("Summary: Fast <b>attention</b>")
            .header("License-Expression: BSD-3-Clause")
            .header(&format!("Home-page: {home_page}"))
    };
    sandbox
        .add_wheel("w", &described("a", "https://h.example/a"))
        .add_wheel("w", &described("b", "javascript:alert(1)"));
    sandbox.run(&["build", "w"]).exits(0);
    let page = unescape(&sandbox.read("site/libraries/a/index.html"));
    for text in [
        "Fast <b>attention</b>",
        "LicenceBSD-3-Clause",
        "Home pagehttps://h.example/a",
        "Wheels fromw",
    ] {
        assert!(page.contains(text), "{text}: {page}");
    }
    assert!(
        !sandbox
            .read("site/libraries/b/index.html")
            .contains("javascript:")
    );
}
