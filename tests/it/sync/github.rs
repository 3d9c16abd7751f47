use serde_json::json;

use super::{GITHUB, HUB, LOCK, World, demo, noise, rebuilt};
use crate::harness::Wheel;
use crate::harness::mock::{Fault, Seen, TOKEN};

fn with_releases(count: usize) -> World {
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
fn an_asset_that_is_uploaded_again_gets_its_new_hash_and_a_warning() {
    for has_digest in [true, false] {
        let world = World::new(GITHUB);
        let upload = |wheel: &Wheel| {
            drop(
                world
                    .github
                    .edit()
                    .upload("v1", wheel)
                    .digest
                    .take_if(|_| !has_digest),
            );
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
        assert_eq!(
            world
                .github
                .take_requests()
                .iter()
                .filter(|request| request.is_whole_download())
                .count(),
            1
        );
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
    assert_eq!(
        world
            .github
            .take_requests()
            .iter()
            .filter(|request| request.is_whole_download())
            .count(),
        1
    );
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
        }
    }
}
