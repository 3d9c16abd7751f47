//! The pages, in real Chromium. The scenarios are in `tests/browser/pages.js`.

use std::process::Command;

use crate::harness::world::ext;
use crate::harness::{REPOSITORY, Run, Sandbox, Server, World};

const CATALOG: &str = "tag,lib,status,gpu,url,log,uploaded
pt28-cu126-cp312,exact,ok,12.0,https://h.example/exact-2.0-cp312-cp312-linux_x86_64.whl,,2026-03-04T10:00:00Z
pt28-cu126-cp312,exact,ok,8.9,https://h.example/exact-1.0-cp312-cp312-linux_x86_64.whl,,2026-01-01T10:00:00Z
pt28-cu126-cp312,stable,ok,,https://h.example/stable-1.0-cp310-abi3-manylinux_2_28_x86_64.whl,,
pt28-cu126-cp312,stable,yanked,,https://h.example/stable-1.1-cp310-abi3-manylinux_2_28_x86_64.whl,,
pt28-cu126-cp311,exact,failed,,,https://h.example/exact.log,
pt28-cu126-cp310,exact,skipped,,,,
pt29-cu128-cp312,exact,ok,,https://h.example/exact-2.0-cp312-cp312-win_amd64.whl,,
pt27-cu126-cp312,exact,ok,,https://h.example/exact-2.0+cxx98-cp312-cp312-linux_x86_64.whl,,
";

fn browse(arguments: &[&str]) -> Run {
    Run::of(
        Command::new("node")
            .arg(format!("{REPOSITORY}/tests/browser/pages.js"))
            .args(arguments),
    )
    .exits(0)
}

/// The site has no `site-url`, and lies under a base path.
fn built() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", CATALOG)
        .run(&["build", "a.csv", "--out", "base/path"])
        .exits(0);
    sandbox
}

fn scenario(name: &str) {
    let sandbox = built();
    let server = Server::files(&sandbox.path(""));
    browse(&[name, &format!("{}/base/path/", server.url)]);
}

#[test]
fn choices_narrow_each_other_and_a_shared_url_restores_them() {
    scenario("mouse");
}

#[test]
fn the_finder_works_by_keyboard_from_a_file_url() {
    let sandbox = built();
    browse(&[
        "keyboard",
        &format!("file://{}/", sandbox.path("base/path").display()),
    ]);
}

#[test]
fn pasted_text_fills_in_the_choices_and_a_dead_end_names_the_change_that_helps() {
    scenario("paste");
}

#[test]
fn a_gpu_that_the_newest_build_lacks_gets_an_older_one_by_its_url() {
    scenario("gpu");
}

#[test]
fn links_and_commands_are_there_without_the_script() {
    scenario("withoutScript");
}

#[test]
fn a_library_s_page_opens_the_linked_build_and_filters() {
    scenario("library");
}

#[test]
fn no_page_has_a_serious_accessibility_fault_or_overflows_a_phone() {
    scenario("accessible");
}

#[test]
fn the_matrix_is_also_csv_and_markdown_and_dated_by_its_data() {
    let sandbox = built();
    assert!(
        sandbox
            .read("base/path/index.html")
            .contains("<time>2026-03-04</time>")
    );
    let csv = sandbox.read("base/path/matrix.csv");
    assert!(
        csv.contains("cu126-torch2.8,cp312,linux_x86_64,pt28-cu126-cp312,\"v2.0, v1.0\",\"v1.0, v1.1 (yanked)\"\n"),
        "{csv}"
    );
    let markdown = sandbox.read("base/path/matrix.md");
    assert!(
        markdown.contains("| cu126-torch2.8 | cp311 | linux_x86_64 | ❌ | 1.0, ~~1.1~~ |"),
        "{markdown}"
    );
}

#[test]
fn a_large_catalog_opens_as_a_coverage_grid_and_keeps_its_pages_small() {
    let sandbox = Sandbox::new();
    let names = itertools::iproduct!(0..20, 4..13, [118, 126, 128], 10..14).map(
        |(version, torch, cuda, python)| {
            format!(
                "a-1.{version}+cu{cuda}torch2.{torch}-cp3{python}-cp3{python}-linux_x86_64.whl\n"
            )
        },
    );
    sandbox
        .write("a.txt", names.collect::<String>())
        .run(&["build", "a.txt", "--wheel-url", "https://h.example/"])
        .exits(0);
    let files = sandbox.files("site");
    assert!(
        sandbox
            .read("site/index.html")
            .contains("href=\"cu118-torch2.4/index.html\" title=\"cu118-torch2.4\">80</a>")
    );
    assert!(
        ["index.html", "wheelgrid.js", "wheelgrid.css"]
            .iter()
            .map(|path| files[*path].len())
            .sum::<usize>()
            < 300_000
    );
    let pages = files
        .iter()
        .filter(|(path, _)| path.starts_with("libraries/") && path.strip_suffix(".html").is_some());
    assert!(pages.clone().all(|(_, page)| page.len() < 1_000_000));
    assert_eq!(
        pages
            .map(|(_, page)| str::from_utf8(page).unwrap().matches("<details").count())
            .sum::<usize>(),
        2160
    );
}

#[test]
fn the_finder_gives_the_commands_of_the_targets_page() {
    let world = World::new();
    world.publish(
        &[
            ("pt28-cu126", ext("2.0", "")),
            ("pt28-cu129", ext("2.0", "")),
        ],
        "",
    );
    let site = format!("{}/site/", world.server.url);
    let in_finder = browse(&["commands", &site, "index.html?accel=cu126"]).json();
    let on_page = browse(&["commands", &site, "cu126-torch2.8/index.html"]).json();
    assert_eq!(in_finder.as_object().unwrap().len(), 6);
    for (title, command) in in_finder.as_object().unwrap() {
        assert_eq!(command, &on_page[title]);
    }
}
