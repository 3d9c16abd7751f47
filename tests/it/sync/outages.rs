//! Nothing that the lock knows is lost to an outage, an edit or a truncated catalog.

use serde_json::json;

use super::{GITHUB, HUB, LIST, LOCAL, LOCK, World, demo, demos, noise, rebuilt, wheel_of};
use crate::harness::mock::Fault;

const EXCUSES: [Fault; 4] = [
    Fault::Excuse("application/json", r#"{"error":"quota exceeded"}"#),
    Fault::Excuse("text/html", "<h1>Sign in</h1>"),
    Fault::Excuse("application/octet-stream", ""),
    Fault::Zeros,
];

#[test]
fn status_200_with_no_wheel_is_an_outage_however_the_url_was_read() {
    let wheels = [demo(0), demo(1).member("demo/data", noise(200_000))];
    for budget in ["0", "1GB"] {
        let world = World::new(LOCAL);
        world.write(LIST, world.upload(&wheels));
        world.sync(&["--budget", budget]).exits(0);
        let lock = world.files("catalogs/lock");
        for excuse in EXCUSES {
            world.web.fail("", usize::MAX, excuse);
            let run = world.sync(&["--accept-removals"]).exits(1);
            run.says("error[wheel-unreachable]").never_says("corrupt");
            assert_eq!(world.files("catalogs/lock"), lock);
            world.web.recover();
        }
    }
}

#[test]
fn a_download_that_is_no_wheel_takes_nothing_from_a_listed_file() {
    for excuse in EXCUSES {
        let world = World::new(GITHUB);
        world.github.edit().upload("v1", &demo(0));
        world.sync(&["--budget", "0"]).exits(0);
        let index = world.index();
        world.github.fail(".whl", usize::MAX, excuse);
        world.sync(&[]).exits(1).never_says("corrupt");
        assert_eq!(world.index(), index);
        world.github.recover();
        let summary = world.sync(&["--strict", "--json"]).exits(0).json();
        assert_eq!(summary["uninspected"], 0);
    }
}

#[test]
fn half_a_wheel_on_a_host_without_ranges_is_an_outage_too() {
    let world = World::new(LOCAL);
    let wheel = demo(0).member("demo/data", noise(400_000));
    world.write(LIST, world.upload(std::slice::from_ref(&wheel)));
    world.web.fail(".whl", usize::MAX, Fault::IgnoreRange);
    world.sync(&[]).exits(0);
    let index = world.index();
    let half = wheel.bytes()[..200_000].to_vec();
    let path = format!("w/{}", wheel.name);
    world.web.edit().files.insert(path, (None, half.into()));
    world.sync(&[]).exits(1).says("no wheel in its place");
    assert_eq!(world.index(), index);
}

#[test]
fn a_link_that_is_first_seen_during_such_an_outage_recovers() {
    for excuse in EXCUSES {
        let world = World::new(LOCAL);
        world.write(LIST, world.upload(&[demo(0)]));
        world.web.fail("", usize::MAX, excuse);
        world.sync(&[]);
        world.web.recover();
        world.sync(&["--strict"]).exits(0);
        assert_eq!(world.index()[0]["hashes"]["sha256"], demo(0).sha256());
    }
}

#[test]
fn a_broken_upload_that_its_host_lists_is_withheld() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0));
    world.github.edit().upload("v1", &demo(1));
    world.sync(&[]).exits(0);
    world.github.edit().upload_file("v1", &demo(0).name, "oops");
    world.sync(&[]).exits(0).says("warning[corrupt-wheel]");
    assert_eq!(world.index().len(), 1);
}

#[test]
fn editing_a_source_during_its_outage_keeps_its_wheels() {
    let url = "[[source]]\nurl = \"WEB/list/\"\n";
    for (config, edited) in [
        (GITHUB, "github = \"Acme/Wheels.git\"\nname = \"new\""),
        (
            GITHUB,
            "github = \"acme/wheels\"\nprojects = [\"demo\", \"more\"]",
        ),
        (
            HUB,
            "huggingface = \"https://hf.co/datasets/acme/wheels/tree/main/w\"",
        ),
        (
            url,
            "url = \"WEB/list/index.html\"\nwheel-url = \"WEB/elsewhere/\"",
        ),
    ] {
        let world = World::new(&format!("{config}projects = [\"demo\", \"other\"]"));
        let wheels = [demo(0), wheel_of("other")];
        for wheel in &wheels {
            world.github.edit().upload("v1", wheel);
            world.hub.edit().upload("w", wheel);
        }
        world.publish_catalog("list/", &wheels);
        world.sync(&[]).exits(0);
        let index = world.index();

        let down = Fault::Status(403, &[]);
        world.github.fail("", usize::MAX, down);
        world.hub.fail("", usize::MAX, down);
        world.web.fail("", usize::MAX, down);
        world.configure(&format!("[[source]]\n{edited}"));
        world.sync(&[]).exits(1).says("error[source-failed]");
        assert_eq!(world.index(), index, "{edited}");
        world.configure(config);
        assert_eq!(world.hashed(&[]), 2, "{edited}");
    }
}

#[test]
fn two_parts_of_one_repository_keep_their_own_wheels_in_any_order() {
    let part = |folder| format!("[[source]]\nhuggingface = \"acme/wheels/tree/main/{folder}\"\n");
    let world = World::new(&(part("a") + &part("b")));
    for wheel in demos(0..5) {
        world.hub.edit().upload("a", &wheel);
    }
    world.hub.edit().upload("b", &wheel_of("other"));
    world.sync(&["--strict"]).exits(0);
    world.configure(&(part("b") + &part("a")));
    assert_eq!(world.row(&demo(0))["source"], "acme/wheels/tree/main/a");
    world.take_reads();
    world.sync(&["--strict"]).exits(0);
    assert_eq!((world.hashed(&[]), world.take_reads()), (6, 0));
}

#[test]
fn a_truncated_local_catalog_is_not_believed_until_that_is_accepted() {
    let world = World::new(LOCAL);
    let whole = world.upload(&demos(0..6));
    world.write(LIST, &whole).run(&["list"]).exits(0);
    world.sync(&[]).exits(0);
    let lock = world.read(LOCK);

    world.write(LIST, world.upload(&demos(0..2)));
    for _ in 0..2 {
        let run = world.sync(&["--json"]).exits(1).says("fell from 6 to 2");
        assert_eq!(run.json()["removed"], json!([]));
    }
    world.run(&["list"]).says("warning[still-shrunken]");
    // There is no old site to compare with, so it is the lock that stops this build.
    world.run(&["build"]).exits(2).says("--accept-removals");
    world.run(&["build", "--accept-removals"]).exits(0);

    world.write(LIST, &whole);
    world.run(&["list"]).never_says("still-shrunken");
    world.sync(&["--strict", "--budget", "0"]).exits(0);
    assert_eq!(world.read(LOCK), lock);

    world.write(LIST, world.upload(&demos(0..2)));
    world.sync(&["--accept-removals", "--strict"]).exits(0);
    world.run(&["list"]).never_says("still-shrunken");
    assert!(!world.read(LOCK).contains("demo-1.5"));
}

#[test]
fn a_site_does_not_lose_its_hashes_to_a_missing_lock_without_a_word() {
    let world = World::new(LOCAL);
    world.write(LIST, world.upload(&demos(0..3)));
    world.sync(&[]).exits(0);
    world.run(&["build", "--strict"]).exits(0);
    fs_err::remove_dir_all(world.path("catalogs/lock")).unwrap();
    let run = world.run(&["build", "--strict"]).exits(1);
    run.says("with a hash fall from 3 to 0");
}

#[test]
fn a_folder_whose_wheels_became_lfs_pointers_has_shrunk() {
    let world = World::new("[[source]]\npath = \"w\"");
    for wheel in demos(0..3) {
        world.add_wheel("catalogs/w", &wheel);
    }
    world.sync(&[]).exits(0);
    for wheel in demos(0..2) {
        let pointer = "version https://git-lfs.github.com/spec/v1\n";
        world.write(&format!("catalogs/w/{}", wheel.name), pointer);
    }
    world.sync(&[]).exits(1).says("fell from 3 to 1");
}

#[test]
fn rows_that_go_missing_come_back_with_their_hashes_and_no_download() {
    for config in [LOCAL, "[[source]]\nurl = \"WEB/list.txt\""] {
        let world = World::new(config);
        let list = |count| {
            world.write(LIST, world.upload(&demos(0..count)));
            world.publish_catalog("list.txt", &demos(0..count));
        };
        list(8);
        world.sync(&[]).exits(0);
        let lock = world.read(LOCK);
        for (count, removed) in [(5, 3), (3, 2), (3, 0)] {
            list(count);
            let summary = world.sync(&["--strict", "--json"]).exits(0).json();
            assert_eq!(summary["removed"].as_array().unwrap().len(), removed);
            assert_eq!(summary["lock_changed"], removed > 0);
            assert_eq!(world.rows().len(), count);
        }
        list(8);
        world.take_reads();
        world.sync(&["--strict"]).exits(0);
        assert_eq!((world.read(LOCK), world.take_reads()), (lock, 0));
    }
}

#[test]
fn a_row_that_comes_back_with_new_bytes_gets_their_hash() {
    let world = World::new(LOCAL);
    for wheels in [demos(0..2), demos(0..1), vec![demo(0), rebuilt(1, "other")]] {
        world.write(LIST, world.upload(&wheels));
        world.sync(&[]).exits(0);
    }
    assert_eq!(world.row(&demo(1))["sha256"], rebuilt(1, "other").sha256());
}
