//! Listing the releases of a GitHub repository.

use serde_json::json;

use super::{GITHUB, HUB, LOCK, World, demo};
use crate::harness::Wheel;
use crate::harness::mock::{Fault, TOKEN};

pub(super) fn with_releases(count: usize) -> World {
    let world = World::new(GITHUB);
    for number in 0..count {
        world
            .github
            .edit()
            .upload(&format!("v{number}"), &demo(number));
    }
    world
}

#[test]
fn every_page_of_releases_and_of_assets_is_read() {
    let world = with_releases(105);
    for number in 200..310 {
        world.github.edit().upload("v0", &demo(number));
    }
    assert_eq!(
        world.sync(&["--json"]).exits(0).json()["added"]
            .as_array()
            .unwrap()
            .len(),
        215
    );
    assert_eq!(world.index().len(), 215);
}

#[test]
fn the_index_has_each_wheels_own_hash_size_time_and_python() {
    let (world, wheel) = (
        World::new(GITHUB),
        demo(0).header("Requires-Python: >=3.10"),
    );
    world.github.edit().upload("v1", &wheel).digest = None;
    world.sync(&["--strict"]).exits(0);
    let file = &world.index()[0];
    assert_eq!(file["hashes"]["sha256"], wheel.sha256());
    assert_eq!(file["size"], wheel.bytes().len());
    assert_eq!(file["upload-time"], "2025-06-15T15:07:40Z");
    assert_eq!(file["requires-python"], ">=3.10");
    assert_eq!(
        file["url"],
        format!(
            "{}/acme/wheels/releases/download/v1/{}",
            world.github.url,
            wheel.name.replace('+', "%2B")
        )
    );
    assert!(
        world
            .read(LOCK)
            .contains(&format!("\"computed\":\"{}\"", wheel.sha256()))
    );
}

#[test]
fn drafts_and_unfinished_uploads_wait_until_an_old_release_is_completed() {
    let world = with_releases(3);
    world.github.edit().release("v1").is_draft = true;
    world.github.edit().upload("v0", &demo(9)).state = "starter";
    world.sync_with_tokens().exits(0);
    assert_eq!(world.index().len(), 2);
    world.github.edit().upload("v0", &demo(9));
    world.sync_with_tokens().exits(0);
    assert_eq!(world.index().len(), 3);
}

#[test]
fn an_unchanged_sync_reads_no_wheel_and_changes_no_byte() {
    let world = with_releases(3);
    world.github.edit().upload("v0", &demo(9)).digest = None;
    world.sync(&[]).exits(0);
    let lock = world.files("catalogs/lock");
    world.github.take_requests();
    let summary = world.sync(&["--json"]).exits(0).json();
    assert_eq!(
        [&summary["added"], &summary["changed"], &summary["removed"]],
        [&json!([]); 3]
    );
    assert_eq!(summary["lock_changed"], false);
    // One for the repository's id, and one for its releases.
    assert_eq!(world.github.take_requests().len(), 2);
    assert_eq!(world.files("catalogs/lock"), lock);
}

#[test]
fn a_rate_limit_is_waited_out() {
    let world = with_releases(1);
    world
        .github
        .fail("/releases", 1, Fault::Status(403, &[("retry-after", "1")]));
    world.github.fail(
        "/releases",
        1,
        Fault::Status(
            429,
            &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1")],
        ),
    );
    world.sync(&[]).exits(0).says("asks to wait 1 s");
    assert_eq!(world.index().len(), 1);
}

#[test]
fn a_rate_limit_that_lasts_is_not_waited_for_or_asked_again() {
    let world = with_releases(1);
    let spent = &[
        ("x-ratelimit-remaining", "0"),
        ("x-ratelimit-reset", "99999999999"),
    ];
    world.github.fail("", usize::MAX, Fault::Status(403, spent));
    let run = world.sync(&[]).exits(1).says("rate limit is used up");
    run.says("a token in GITHUB_TOKEN");
    assert_eq!(world.github.take_requests().len(), 1);
    world.sync_with_tokens().exits(1).never_says("GITHUB_TOKEN");
}

#[test]
fn pages_that_were_read_before_the_rate_limit_are_kept_and_so_is_the_rest() {
    let world = with_releases(2);
    world.sync(&[]).exits(0);
    for number in 2..102 {
        world.github.edit().release(&format!("v{number}"));
    }
    world.github.edit().upload("v101", &demo(2));
    let spent = Fault::Status(403, &[("retry-after", "3600")]);
    world.github.fail("/repositories/", usize::MAX, spent);
    let run = world.sync(&[]).exits(1).says("error[source-cut-short]");
    run.says("a token in GITHUB_TOKEN");
    assert_eq!(world.index().len(), 3);
}

#[test]
fn pages_that_time_out_are_asked_for_in_smaller_sizes() {
    for status in [502, 504] {
        let world = with_releases(12);
        world.github.edit().largest_page = Some((10, status));
        world.sync(&[]).exits(0);
        assert_eq!(world.index().len(), 12);
    }
}

#[test]
fn wheels_beyond_the_thousandth_release_stay_until_their_links_die() {
    let world = with_releases(3);
    world.sync(&[]).exits(0);
    for number in 0..1000 {
        world.github.edit().release(&format!("empty-{number}"));
    }
    world.github.edit().upload("empty-999", &demo(3));
    world
        .sync(&["--accept-removals", "--strict"])
        .exits(0)
        .says("note[source-capped]")
        .says("first 1000 results");
    assert_eq!(world.index().len(), 4);
    world.github.edit().release("v0").assets.clear();
    world.sync(&[]).exits(0).says("dead-link");
    assert_eq!(world.index().len(), 3);
}

#[test]
fn a_failing_source_keeps_its_wheels_and_the_others_go_on() {
    let world = with_releases(2);
    world.configure(&format!("{GITHUB}{HUB}projects = [\"demo\"]"));
    world.hub.edit().upload("w", &demo(5));
    world.sync(&[]).exits(0);
    world.github.fail("", usize::MAX, Fault::Status(503, &[]));
    world.hub.edit().upload("w", &demo(6));
    world
        .sync(&["--accept-removals"])
        .exits(1)
        .says("error[source-failed]");
    assert_eq!(world.index().len(), 4);
}

#[test]
fn losing_most_files_takes_a_flag_and_losing_a_few_is_reported() {
    let world = with_releases(4);
    world.sync(&[]).exits(0);
    world.github.edit().releases.pop();
    let run = world.sync(&[]).exits(0);
    assert!(
        run.stdout.starts_with("- http") && run.stdout.contains("0 added, 0 changed, 1 removed"),
        "{run:?}"
    );

    let lock = world.files("catalogs/lock");
    world.github.edit().releases.truncate(1);
    world.sync(&[]).exits(1).says("error[source-shrank]");
    world.github.edit().releases.clear();
    world.sync(&[]).exits(1).says("error[source-shrank]");
    assert_eq!(world.files("catalogs/lock"), lock);
    assert_eq!(
        world.sync(&["--accept-removals", "--json"]).exits(0).json()["wheels"],
        0
    );
    assert!(world.files("catalogs/lock/metadata").is_empty());
}

#[test]
fn one_bad_name_or_file_leaves_the_others_alone() {
    let world = with_releases(1);
    world
        .github
        .edit()
        .upload_file("v0", "demo-latest.whl", "x");
    world.github.edit().upload_file(
        "v0",
        &demo(1).name,
        "version https://git-lfs.github.com/spec/v1\n",
    );
    world.github.edit().upload_file("v0", &demo(2).name, "");
    world
        .sync(&[])
        .exits(0)
        .says("warning[invalid-name]")
        .says("warning[corrupt-wheel]");
    assert_eq!(world.index().len(), 1);
}

#[test]
fn a_token_goes_only_to_its_api_and_never_into_the_lock() {
    let world = with_releases(1);
    world.configure(&format!("{GITHUB}[[source]]\nurl = \"WEB/list.txt\""));
    world.web.edit().upload("w", &demo(1));
    world.web.edit().page(
        "list.txt",
        "text/plain",
        format!("{}/w/{}", world.web.url, demo(1).name),
    );
    world.sync_with_tokens().exits(0).never_says(TOKEN);
    for request in world
        .github
        .take_requests()
        .iter()
        .chain(&world.web.take_requests())
    {
        assert_eq!(
            request.header("authorization").is_some(),
            request.path.starts_with("/repos/"),
            "{request:?}"
        );
    }
    assert!(
        ![TOKEN, "Signature"]
            .iter()
            .any(|secret| world.read(LOCK).contains(secret))
    );
}

#[test]
fn a_private_repository_is_published_only_when_the_config_says_so() {
    let world = with_releases(1);
    world.sync(&[]).exits(0);
    world.github.edit().is_private = true;
    world
        .sync_with_tokens()
        .exits(1)
        .says("error[source-private]");
    world.run(&["list"]).says("error[source-private]");

    world.configure(&format!("{GITHUB}private = true"));
    world.github.edit().upload("v1", &demo(1)).digest = None;
    world.github.take_requests();
    world.sync_with_tokens().exits(0);
    assert_eq!(world.row(&demo(1))["sha256"], demo(1).sha256());
    assert!(
        world
            .github
            .take_requests()
            .iter()
            .all(|request| request.has_token() != request.is_at_cdn)
    );
}

#[test]
fn a_release_tag_places_its_wheels_under_their_own_project_names() {
    let world = World::new(GITHUB);
    let tags = ["cp312-cp312-linux_x86_64", "cp312-cp312-linux_aarch64"];
    for (release, tags) in itertools::iproduct!(["v1-cu126-torch2.8", "v1-cu128-torch2.8"], tags) {
        world.github.edit().upload(
            release,
            &Wheel::new(&format!("Other_Name-1.0-{tags}.whl"), release),
        );
    }
    world.sync(&[]).exits(0);
    world.run(&["build"]).exits(0);
    for target in ["cu126-torch2.8", "cu128-torch2.8"] {
        assert_eq!(
            world
                .read(&format!("site/{target}/simple/other-name/index.html"))
                .matches(&format!("v1-{target}/"))
                .count(),
            2
        );
    }
}

#[test]
fn a_release_that_holds_only_a_log_is_a_failed_build_of_its_target() {
    let named_after_wheel = "other-2.0-cp311-cp311-win_amd64.whl.log";
    for (log, project) in [
        ("demo.log", Some("demo")),
        ("build.log", Some("demo")),
        ("other-2.0.log", Some("other")),
        ("flash_attn.log", Some("flash-attn")),
        (named_after_wheel, Some("other")),
        ("docker.log", None),
    ] {
        let world = with_releases(1);
        let tag = "torch2.9/cu130-cp311";
        world.github.edit().upload_file(tag, log, "error");
        world.sync(&[]).exits(0);
        let rows = world.rows();
        let failed = rows.iter().find(|row| row["status"] == "failed");
        assert_eq!(failed.map(|row| row["project"].as_str().unwrap()), project);
        if let Some(row) = failed {
            assert_eq!([&row["accel"], &row["torch"]], ["cuda13.0", "2.9"], "{log}");
            world.run(&["build"]).exits(0);
            let matrix = world.read("site/matrix.csv");
            assert!(matrix.contains("cu130-torch2.9,cp311,"), "{matrix}");
        }
    }
}
