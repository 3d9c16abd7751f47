//! `build` takes most of a source off a site only when it is told to.

use itertools::Itertools;

use crate::harness::{Sandbox, Wheel};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

fn wheel(project: &str, number: usize) -> Wheel {
    let name = format!("{project}-1.{number}+cu128torch2.8-cp312-cp312-linux_x86_64.whl");
    Wheel::new(&name, "")
}

fn links(project: &str, count: usize) -> String {
    let link = |number| format!("https://h.example/{}", wheel(project, number).name);
    (0..count).map(link).join("\n")
}

/// The build stops with `message` and changes nothing, until it is given the flag.
#[track_caller]
fn assert_stops(sandbox: &Sandbox, inputs: &[&str], message: &str) {
    let build = [&["build"], inputs].concat();
    let site = sandbox.files("site");
    sandbox.run(&build).exits(2).says(message);
    assert_eq!(sandbox.files("site"), site);
    let accepting = [&build[..], &["--accept-removals"]].concat();
    sandbox.run(&accepting).exits(0);
    assert_ne!(sandbox.files("site"), site);
}

#[test]
fn a_truncated_catalog_stops_the_build_and_an_accepted_removal_stays_accepted() {
    let sandbox = Sandbox::new();
    let inputs = ["build", "a.txt", "b.txt"];
    sandbox.write("b.txt", links("b", 50));
    for count in [10, 5] {
        sandbox.write("a.txt", links("a", count));
        sandbox.run(&inputs).exits(0);
    }
    sandbox.write("a.txt", links("a", 2));
    assert_stops(&sandbox, &inputs[1..], "a had 5, and would have 2");
    sandbox.run(&inputs).exits(0);
}

#[test]
fn sources_may_be_renamed_and_reordered_but_not_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("big/w.txt", links("a", 9));
    sandbox.write("small/w.txt", links("b", 2));
    sandbox.write("renamed.txt", links("a", 9));
    for [first, second] in [
        ["big/w.txt", "small/w.txt"],
        ["small/w.txt", "big/w.txt"],
        ["renamed.txt", "small/w.txt"],
    ] {
        sandbox.run(&["build", first, second]).exits(0);
    }
    let message = "renamed had 9, and would have 0";
    assert_stops(&sandbox, &["small/w.txt"], message);
}

#[test]
fn a_folder_that_is_unmounted_or_holds_pointers_deletes_no_copy() {
    let sandbox = Sandbox::new();
    sandbox.add_wheel("w", &wheel("own", 0));
    for number in 0..4 {
        sandbox.add_wheel("w/mount", &wheel("a", number));
    }
    sandbox.run(&["build", "w"]).exits(0);
    fs_err::rename(sandbox.path("w/mount"), sandbox.path("away")).unwrap();
    assert_stops(&sandbox, &["w"], "w had 5, and would have 1");

    fs_err::rename(sandbox.path("away"), sandbox.path("w/mount")).unwrap();
    sandbox.run(&["build", "w"]).exits(0);
    for number in 0..4 {
        sandbox.write(&format!("w/mount/{}", wheel("a", number).name), POINTER);
    }
    assert_stops(&sandbox, &["w"], "w had 5, and would have 1");
}

#[test]
fn a_first_site_is_not_written_when_every_wheel_is_withheld() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("w/{}", wheel("a", 0).name), POINTER);
    let run = sandbox.run(&["build", "w"]).exits(2);
    run.says("Git LFS").says("every wheel that is listed");
    assert!(!sandbox.path("site").exists());
    sandbox.run(&["build", "w", "--accept-removals"]).exits(0);
}

#[test]
fn a_missing_lock_takes_no_remote_source_off_the_site() {
    let sandbox = Sandbox::with_fixture("format-1-whole");
    sandbox.run(&["build", "."]).exits(0);
    fs_err::remove_dir_all(sandbox.path("lock")).unwrap();
    assert_stops(&sandbox, &["."], "and would have 0");
}

#[test]
fn a_site_whose_manifest_names_no_source_is_guarded_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", links("a", 4));
    sandbox.run(&["build", "a.txt"]).exits(0);
    // The first release did not write that key.
    let mut manifest: serde_json::Value = sandbox.read("site/wheelgrid.json").parse().unwrap();
    manifest.as_object_mut().unwrap().remove("sources").unwrap();
    sandbox.write("site/wheelgrid.json", manifest.to_string());
    sandbox.write("a.txt", links("a", 1));
    assert_stops(&sandbox, &["a.txt"], "a had 4, and would have 1");
}

#[test]
fn a_damaged_site_can_be_built_again() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", links("a", 4));
    sandbox.run(&["build", "a.txt"]).exits(0);
    let site = sandbox.files("site");
    for path in ["site/wheelgrid.json", "site/libraries/a/builds.json"] {
        sandbox.write(path, "{").run(&["build", "a.txt"]).exits(0);
        assert_eq!(sandbox.files("site"), site);
    }
}
