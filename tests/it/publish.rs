//! Publishing changes only what it must, only what is ours, and never leaves a broken site.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use itertools::Itertools;

use crate::harness::{Sandbox, Wheel};

fn catalog(projects: impl Iterator<Item = usize>) -> String {
    projects.fold(String::new(), |text, number| {
        text + &format!(
            "https://h.example/p{number}-1+cu128torch2.8-cp312-cp312-linux_x86_64.whl\n"
        )
    })
}

#[test]
fn the_same_input_gives_the_same_bytes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    // Each name stands in five folders, so every index and constraint has a tie to break.
    let mut text = String::new();
    for (project, folder) in (0..60).cartesian_product(0..5) {
        writeln!(
            text,
            "https://h.example/{folder}/p{project}-1+cu12torch2.8-cp39-abi3-linux_x86_64.whl"
        )
        .unwrap();
    }
    sandbox.write("a.txt", text);
    for threads in ["1", "7"] {
        crate::harness::Run::of(
            sandbox
                .command(&["build", "a.txt", "--out", threads])
                .env("RAYON_NUM_THREADS", threads),
        )
        .exits(0);
    }
    assert!(sandbox.files("1") == sandbox.files("7"));
    assert!(
        sandbox
            .read("7/cu126-torch2.8/simple/p59/index.html")
            .contains("h.example/0/p59")
    );
}

#[test]
fn only_changed_files_are_written_and_only_ours_are_removed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", catalog(0..2))
        .write("site/CNAME", "mine")
        .run(&["build", "a.txt"])
        .exits(0);
    assert!(
        sandbox
            .run(&["build", "a.txt"])
            .stdout
            .contains("(0 files written, 0 removed)")
    );

    sandbox
        .write("site/libraries/p1/notes.txt", "mine")
        .write("a.txt", catalog(0..1))
        .run(&["build", "a.txt"])
        .exits(0);
    sandbox.run(&["build", "a.txt", "--out", "fresh"]).exits(0);
    let mut expected = sandbox.files("fresh");
    expected.extend(
        ["CNAME", "libraries/p1/notes.txt"].map(|path| (path.to_owned(), b"mine".to_vec())),
    );
    assert!(sandbox.files("site") == expected);
    assert!(!sandbox.path("site/cu128-torch2.8/simple/p1").exists());
}

#[test]
fn a_file_of_the_user_s_is_never_overwritten() {
    for theirs in [
        "site/index.html",
        "site/libraries",
        "site/wheelgrid-files.txt",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("a.txt", catalog(0..1))
            .write(theirs, "mine")
            .run(&["build", "a.txt"])
            .exits(2)
            .says(theirs);
        assert_eq!(
            sandbox.files("site").into_values().collect::<Vec<_>>(),
            [b"mine"]
        );
    }
}

#[test]
fn an_edited_ledger_cannot_reach_outside_the_site() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", catalog(0..1))
        .run(&["build", "a.txt"])
        .exits(0);
    let ledger = format!(
        "{}../a.txt\n{}\n",
        sandbox.read("site/wheelgrid-files.txt"),
        sandbox.path("a.txt").display()
    );
    sandbox
        .write("site/wheelgrid-files.txt", ledger)
        .run(&["build", "a.txt"])
        .exits(0);
    assert!(sandbox.path("a.txt").exists());
}

#[test]
fn a_run_that_cannot_go_on_leaves_the_old_site() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", catalog(0..1))
        .run(&["build", "a.txt"])
        .exits(0);
    let before = sandbox.files("site");
    sandbox
        .write("a.txt", "nothing\n")
        .run(&["build", "a.txt"])
        .exits(2)
        .says("lists no wheel");
    sandbox
        .write("a.txt", "a-1-cp312-cp312-linux_x86_64.whl\n")
        .run(&["build", "a.txt"])
        .exits(2)
        .says("no way to form a URL");
    sandbox
        .run(&["build", "missing.txt"])
        .exits(2)
        .says("does not exist");
    assert!(sandbox.files("site") == before);
}

/// Every page is whole, and every project, wheel and sidecar that one links to is there.
fn assert_installs(files: &BTreeMap<String, Vec<u8>>) {
    for (path, bytes) in files.iter().filter(|(path, _)| {
        path.contains("simple/") && path.ends_with("index.html") && !path.starts_with('.')
    }) {
        let page = str::from_utf8(bytes).unwrap();
        assert!(page.trim_end().ends_with("</html>"), "{path} is cut short");
        for href in page
            .split("href=\"")
            .skip(1)
            .map(|rest| rest.split(['"', '#']).next().unwrap())
        {
            let linked = match href.strip_prefix("../../../") {
                Some(wheel) => ["", ".metadata"]
                    .map(|suffix| wheel.replace("%2B", "+") + suffix)
                    .to_vec(),
                None => vec![path.replace("index.html", &format!("{href}index.html"))],
            };
            assert!(
                linked.iter().all(|linked| files.contains_key(linked)),
                "{path} links to the missing {href}"
            );
        }
    }
}

#[test]
fn a_killed_run_leaves_a_site_that_installs_and_the_next_run_completes_it() {
    let sandbox = Sandbox::new();
    for (folder, numbers) in [("old", 0..60), ("new", 30..120)] {
        for number in numbers {
            sandbox.add_wheel(
                folder,
                &Wheel::new(
                    &format!(
                        "p{number}-1+cu128torch2.{}-py3-none-any.whl",
                        7 + number / 40
                    ),
                    folder,
                ),
            );
        }
    }
    sandbox.run(&["build", "new", "--out", "expected"]).exits(0);
    let expected = sandbox.files("expected");
    // Each of these appears at another stage of the run.
    for sign in [
        ".wheelgrid-tmp",
        "libraries/p119",
        "cu128-torch2.8/simple/p79",
    ] {
        // A run can end before the kill reaches it, and that proves nothing.
        let half_written = (0..50)
            .map(|_| site_after_a_kill(&sandbox, sign))
            .find(|site| *site != expected);
        assert_installs(
            &half_written.unwrap_or_else(|| panic!("no kill at {sign} came in mid-run")),
        );
        sandbox.run(&["build", "new"]).exits(0);
        assert!(sandbox.files("site") == expected, "killed at {sign}");
    }
}

/// Builds `new` over the site of `old`, and kills that run as soon as `sign` exists.
fn site_after_a_kill(sandbox: &Sandbox, sign: &str) -> BTreeMap<String, Vec<u8>> {
    sandbox.run(&["build", "old"]).exits(0);
    let mut run = sandbox
        .command(&["build", "new"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path("site").join(sign).exists() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    sandbox.files("site")
}

#[test]
fn repeats_of_one_code_are_folded() {
    let sandbox = Sandbox::new();
    let text = (0..9).fold(catalog(0..1), |mut text, number| {
        writeln!(text, "https://h.example/bad{number}-x.whl").unwrap();
        text
    });
    let run = sandbox
        .write("a.txt", text)
        .run(&["build", "a.txt"])
        .exits(0)
        .says("and 6 more like these");
    assert_eq!(run.stderr.matches("help:").count(), 1);
    sandbox
        .run(&["build", "a.txt", "--strict", "--verbose"])
        .exits(1)
        .says("a.txt:10");
}

#[test]
fn a_link_with_a_query_is_escaped_in_html_and_not_in_json() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "a.txt",
            "https://h.example/a-1-cp312-cp312-linux_x86_64.whl?ref=x&page=1",
        )
        .run(&["build", "a.txt"])
        .exits(0);
    assert!(
        sandbox
            .read("site/simple/a/index.html")
            .contains(".whl?ref=x&amp;page=1\"")
    );
    assert!(
        sandbox
            .read("site/simple/a/index.json")
            .contains(".whl?ref=x&page=1\"")
    );
}

#[test]
fn a_catalog_s_text_stays_text() {
    let sandbox = Sandbox::new();
    let csv = "tag,lib,status,url,yanked\n\"=cmd|</script><b>pt28-cu128-cp312\",a,ok,https://h.example/$(x)`y`/a-1-cp312-cp312-linux_x86_64.whl,\"\"\"><b>\u{1b}[2J\"\n../../up,<b>\u{1b}[2J,failed,,";
    sandbox.write(
        "a.csv",
        csv.replace("`y`", "%60y%60").replace("$(x)", "%24(x)"),
    );
    sandbox.write(
        "wheelgrid.toml",
        "title = '<b>'\n[[source]]\npath = 'a.csv'\nname = '<b>'",
    );
    sandbox.run(&["build", "."]).exits(0).never_says("\u{1b}");
    assert!(
        !sandbox
            .run(&["list", ".", "--explain", "a-1"])
            .exits(0)
            .stdout
            .contains('\u{1b}')
    );
    for (path, bytes) in sandbox.files("site") {
        let text = String::from_utf8(bytes).unwrap().replace("<b>1</b>", "");
        assert!(
            !(path.strip_suffix(".html").is_some() && text.contains("<b>")),
            "markup in {path}"
        );
        assert!(!text.contains("$(x)"), "a shell substitution in {path}");
    }
    assert!(sandbox.read("site/matrix.csv").contains(",'=cmd|"));
}
