//! What `sync` reads of each wheel, and what that may cost.

use serde_json::json;

use super::github::with_releases;
use super::{GITHUB, LOCK, World, demo, noise, rebuilt};
use crate::harness::Wheel;
use crate::harness::mock::{Fault, Seen};

/// How many wheels were downloaded whole since the last call.
fn take_downloads(world: &World) -> usize {
    let requests = world.github.take_requests();
    requests.iter().filter(|it| it.is_whole_download()).count()
}

#[test]
fn an_asset_that_is_uploaded_again_gets_its_new_hash_and_a_warning() {
    for has_digest in [true, false] {
        let world = World::new(GITHUB);
        let upload = |wheel: &Wheel| {
            let mut github = world.github.edit();
            let asset = github.upload("v1", wheel);
            if !has_digest {
                asset.digest = None;
            }
        };
        upload(&demo(0));
        world.sync(&[]).exits(0);
        upload(&rebuilt(0, "other"));
        let run = world
            .sync(&["--json"])
            .exits(0)
            .says("warning[hash-changed]")
            .says(&demo(0).sha256());
        assert_eq!(run.json()["changed"].as_array().unwrap().len(), 1);
        assert_eq!(
            world.index()[0]["hashes"]["sha256"],
            rebuilt(0, "other").sha256()
        );
        world.sync(&["--strict"]).exits(0);
    }
}

#[test]
fn an_old_hash_is_never_published_for_new_bytes_that_the_budget_leaves_unread() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0)).digest = None;
    world.sync(&[]).exits(0);
    world
        .github
        .edit()
        .upload("v1", &rebuilt(0, "other"))
        .digest = None;
    world.sync(&["--budget", "0"]).exits(0).says("hash-changed");
    assert_eq!(world.index()[0]["hashes"], json!({}));
    world.sync(&[]).exits(0).says(&rebuilt(0, "other").sha256());
}

#[test]
fn bytes_that_lag_behind_their_declared_hash_are_withheld_until_they_catch_up() {
    let world = with_releases(1);
    world.github.edit().upload("v1", &demo(1)).digest =
        Some(format!("sha256:{}", rebuilt(1, "other").sha256()));
    world.sync(&[]).exits(0).says("warning[wrong-hash]");
    assert_eq!(world.index().len(), 1);
    world.github.edit().upload("v1", &rebuilt(1, "other"));
    world.sync(&[]).exits(0).never_says("wrong-hash");
    assert_eq!(world.index().len(), 2);
}

#[test]
fn the_budget_goes_to_the_newest_wheels_and_later_runs_go_on_from_there() {
    let world = World::new(GITHUB);
    let wheels = [0, 1, 2].map(|number| demo(number).member("demo/data", noise(10_000)));
    for wheel in &wheels {
        world.github.edit().upload("v1", wheel).digest = None;
    }
    for hashed in 1..=3 {
        let summary = world.sync(&["--budget", "15kB", "--json"]).exits(0).json();
        assert_eq!(
            (&summary["without_hash"], &summary["without_metadata"]),
            (&json!(3 - hashed), &json!(0))
        );
        assert_eq!(take_downloads(&world), 1);
        assert_eq!(
            world.row(&wheels[3 - hashed])["sha256"],
            wheels[3 - hashed].sha256()
        );
    }
}

#[test]
fn one_hash_is_inspected_once_wherever_it_is_listed() {
    let world = World::new(GITHUB);
    for tag in ["v1", "latest"] {
        world.github.edit().upload(tag, &demo(0));
    }
    assert_eq!(world.sync(&["--json"]).exits(0).json()["uninspected"], 0);
    assert_eq!(take_downloads(&world), 1);
    assert_eq!(world.read(LOCK).matches("{\"contents\"").count(), 1);
}

#[test]
fn metadata_takes_at_most_three_ranges_however_the_archive_is_laid_out() {
    let world = World::new(GITHUB);
    let large = demo(0)
        .header("Requires-Python: >=3.10")
        .member("demo/data", noise(1 << 20));
    let many = (0..3000).fold(large, |wheel, number| {
        wheel.member(&format!("demo/{number:0>100}"), [])
    });
    world.github.edit().upload("v1", &many);
    world.sync(&["--budget", "0"]).exits(0);
    let reads: Vec<_> = world
        .github
        .take_requests()
        .into_iter()
        .filter(Seen::is_read)
        .collect();
    assert!(
        reads.len() == 3 && !reads.iter().any(Seen::is_whole_download),
        "{reads:#?}"
    );
    assert_eq!(world.index()[0]["requires-python"], ">=3.10");
}

#[test]
fn a_host_that_ignores_ranges_is_read_only_within_the_budget() {
    let world = World::new(GITHUB);
    world
        .github
        .edit()
        .upload("v1", &demo(0).member("demo/data", noise(300_000)));
    world.github.fail(".whl", usize::MAX, Fault::IgnoreRange);
    assert_eq!(
        world.sync(&["--budget", "0", "--json"]).exits(0).json()["without_metadata"],
        1
    );
    assert_eq!(
        world.sync(&["--json"]).exits(0).json()["without_metadata"],
        0
    );
}

#[test]
fn a_body_that_is_cut_short_is_tried_again_and_never_hashed() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0)).digest = None;
    world.github.fail(".whl", 5, Fault::CutShort);
    world
        .sync(&[])
        .exits(1)
        .says("error[wheel-unreachable]")
        .never_says("corrupt")
        .never_says("Signature");
    assert_eq!(world.row(&demo(0))["sha256"], json!(null));
    world.sync(&[]).exits(0);
    assert_eq!(world.row(&demo(0))["sha256"], demo(0).sha256());
}

#[test]
fn a_sidecar_is_advertised_only_when_it_can_be_fetched_and_is_right() {
    let world = with_releases(4);
    for (number, text) in [
        (0, demo(0).metadata()),
        (1, demo(0).metadata()),
        (2, demo(2).metadata()),
    ] {
        world.github.edit().upload_file(
            &format!("v{number}"),
            &format!("{}.metadata", demo(number).name),
            text,
        );
    }
    world.github.fail(
        &format!("{}.metadata", demo(2).name),
        usize::MAX,
        Fault::Status(403, &[]),
    );
    world.sync(&[]).exits(0);
    let advertised: Vec<_> = world
        .index()
        .into_iter()
        .filter(|file| file["core-metadata"].is_object())
        .collect();
    assert!(
        matches!(&advertised[..], [only] if only["filename"] == demo(0).name),
        "{advertised:?}"
    );
}

#[test]
fn what_a_download_shows_counts_also_when_the_hash_was_declared() {
    let (world, hollow) = (
        World::new(GITHUB),
        Wheel::new(
            "flash_attn-2.8.3+cu128torch2.8-cp312-cp312-linux_x86_64.whl",
            "",
        ),
    );
    world.github.edit().upload("v1", &hollow);
    world
        .sync(&["--budget", "0"])
        .exits(0)
        .says("1 wheel still to download");
    assert_eq!(world.row(&hollow)["targets"], json!(["cu128-torch2.8"]));
    world.sync(&[]).exits(0);
    assert_eq!(
        world
            .run(&["list", "--json"])
            .says("no-compiled-code")
            .json()[0]["targets"],
        json!([])
    );
}
