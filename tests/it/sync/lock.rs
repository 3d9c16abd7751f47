use std::process::Stdio;
use std::time::Duration;

use super::{GITHUB, LOCK, World, demo};
use crate::harness::mock::{Fault, Seen};

fn with_wheels(count: usize) -> World {
    let world = World::new(GITHUB);
    (0..count).for_each(|number| world.github.edit().upload("v1", &demo(number)).digest = None);
    world
}

#[test]
fn a_run_that_is_killed_keeps_what_it_had_read() {
    let world = with_wheels(3);
    world.github.fail(&demo(1).name, usize::MAX, Fault::Hang);
    let mut run = world
        .sync_command(&[])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let hashes = || {
        fs_err::read_to_string(world.path(LOCK))
            .unwrap_or_default()
            .matches("\"computed\"")
            .count()
    };
    while hashes() < 2 {
        assert!(
            run.try_wait().unwrap().is_none(),
            "it ended before it could be killed"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(world.index().len(), 3);

    world.github.recover();
    world.github.take_requests();
    world.sync(&[]).exits(0);
    assert_eq!(
        (
            hashes(),
            world
                .github
                .take_requests()
                .iter()
                .filter(|request| request.is_read())
                .count()
        ),
        (3, 1)
    );
}

#[test]
fn runs_at_the_same_time_take_turns() {
    let world = with_wheels(20);
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| world.sync(&[]).exits(0)))));
    assert_eq!(
        world
            .github
            .take_requests()
            .into_iter()
            .filter(Seen::is_read)
            .count(),
        20
    );
    assert_eq!(world.index().len(), 20);
}

#[test]
fn a_newer_or_damaged_lock_is_refused_and_left_alone() {
    let world = with_wheels(1);
    for (lock, message) in [
        (
            "{\"version\":3}\n{\"novelty\":1}\n",
            "use a newer wheelgrid",
        ),
        (
            "{\"version\":1}\n<<<<<<< HEAD\n",
            "wheels.jsonl:2: the lock is damaged",
        ),
    ] {
        world.write(LOCK, lock);
        world.sync(&[]).exits(2).says(message);
        world.run(&["build"]).exits(2).says(message);
        assert_eq!(world.read(LOCK), lock);
    }
}

#[test]
fn builds_share_one_metadata_text_which_is_read_again_when_it_is_changed() {
    let world = with_wheels(3);
    world.sync(&[]).exits(0);
    let (lock, texts) = (
        world.files("catalogs/lock"),
        world.files("catalogs/lock/metadata"),
    );
    assert_eq!(texts.len(), 1);
    world.write(
        &format!("catalogs/lock/metadata/{}", texts.keys().next().unwrap()),
        "Name: demo\r\nVersion: \r\n",
    );
    world.run(&["build"]).exits(0).says("not-synced");
    world.sync(&[]).exits(0);
    assert_eq!(world.files("catalogs/lock"), lock);
}

#[test]
fn a_source_can_be_renamed_without_a_sync() {
    let world = with_wheels(1);
    world.sync(&[]).exits(0);
    world.configure(&format!("{GITHUB}name = \"renamed\""));
    assert_eq!(world.row(&demo(0))["source"], "renamed");
}

#[test]
fn the_file_that_was_locked_first_keeps_its_name_in_the_index() {
    let world = with_wheels(1);
    world.sync(&[]).exits(0);
    world
        .github
        .edit()
        .upload("a-newer-release", &super::rebuilt(0, "other"));
    world.sync(&[]).exits(0);
    assert!(matches!(&world.index()[..], [only] if only["hashes"]["sha256"] == demo(0).sha256()));
}

#[test]
fn no_more_than_32_requests_wait_on_one_host() {
    let world = with_wheels(100);
    world.github.fail(".whl", usize::MAX, Fault::Hang);
    let mut run = world
        .sync_command(&[])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // Once every worker has its redirect, each is either at the CDN or waiting its turn.
    let (mut redirected, mut at_cdn) = (0, 0);
    while redirected < 64 || at_cdn < 32 {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
        for request in world
            .github
            .take_requests()
            .iter()
            .filter(|request| request.path.contains("/download/"))
        {
            *(if request.is_at_cdn {
                &mut at_cdn
            } else {
                &mut redirected
            }) += 1;
        }
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(at_cdn, 32);
}

#[test]
fn syncing_a_lone_catalog_leaves_the_lock_of_the_config_beside_it() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0));
    world.sync(&[]).exits(0);
    let lock = world.read(LOCK);
    world.write(
        "catalogs/other.txt",
        format!("{}/{}", world.web.url, demo(1).name),
    );
    world
        .sync(&["catalogs/other.txt"])
        .exits(0)
        .says("dead-link");
    assert_eq!(world.read(LOCK), lock);
    world.run(&["list", "catalogs/other.txt"]).exits(0);
    assert!(world.path("catalogs/lock/other/wheels.jsonl").exists());
}
