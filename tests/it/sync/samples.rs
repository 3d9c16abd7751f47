//! Wheels that the budget has no room to download.

use serde_json::json;

use super::{GITHUB, LOCK, World, noise};
use crate::harness::Wheel;
use crate::harness::extension::extension_with_gpu_code;
use crate::harness::mock::{Fault, Seen};

const MIB: usize = 1 << 20;

/// A wheel of 2 MiB for torch 2.9, with the GPU code of `fixture`.
fn large(stem: &str, fixture: &str) -> Wheel {
    let library = [extension_with_gpu_code(fixture), noise(2 * MIB)].concat();
    Wheel::new(&format!("{stem}-cp312-cp312-linux_x86_64.whl"), "").member("demo/_C.so", library)
}

fn versions(count: usize) -> Vec<Wheel> {
    let version = |number| large(&format!("demo-1.{number}+cu128"), "extension.so");
    (0..count).map(version).collect()
}

/// GitHub gives no hash for these, as for its older assets.
fn world_with(wheels: &[Wheel]) -> World {
    let world = World::new(GITHUB);
    for wheel in wheels {
        world.github.edit().upload("v1", wheel).digest = None;
    }
    world
}

/// Syncs within a budget of `kib`, and returns the summary.
fn sync(world: &World, kib: u64) -> serde_json::Value {
    let summary = world
        .sync(&["--json", "--budget", &format!("{kib}KiB")])
        .exits(0)
        .json();
    assert!(
        summary["downloaded_bytes"].as_u64() <= Some(kib << 10),
        "{summary}"
    );
    summary
}

#[test]
fn a_sample_places_a_wheel_until_a_download_replaces_it() {
    let wheels = versions(3);
    let world = world_with(&wheels);
    assert_eq!(sync(&world, 2000)["sampled"], 3);
    assert!(
        !world
            .github
            .take_requests()
            .iter()
            .any(Seen::is_whole_download)
    );
    let facts = |row: serde_json::Value| {
        json!([row["sampled"], row["targets"], row["archs"], row["sha256"]])
    };
    assert_eq!(
        facts(world.row(&wheels[0])),
        json!([true, ["cu128-torch2.9"], ["sm80"], null])
    );

    world.run(&["build"]).exits(0);
    let page = world.read("site/libraries/demo/index.html");
    for text in [
        "sm80 ptx80, from a sample",
        "Only the start of its libraries was read",
    ] {
        assert!(page.contains(text), "{page}");
    }

    let lock = world.read(LOCK);
    assert_eq!(sync(&world, 2000)["downloaded_bytes"], 0);
    assert_eq!(world.read(LOCK), lock);

    assert_eq!(sync(&world, 9000)["sampled"], 0);
    let whole = json!([false, ["cu128-torch2.9"], ["sm80"], wheels[0].sha256()]);
    assert_eq!(facts(world.row(&wheels[0])), whole);
    assert!(!world.read(LOCK).contains("sample"));
}

#[test]
fn a_budget_that_covers_every_download_takes_no_sample() {
    let world = world_with(&versions(2));
    sync(&world, 5000);
    let requests = world.github.take_requests();
    assert!(
        requests
            .iter()
            .filter(|it| it.is_read())
            .all(Seen::is_whole_download)
    );
}

#[test]
fn a_small_budget_samples_some_wheels_in_each_run() {
    let world = world_with(&versions(6));
    assert_eq!(sync(&world, 0)["sampled"], 0);
    let mut sampled = 0;
    while sampled < 6 {
        let now = sync(&world, 1000)["sampled"].as_u64().unwrap();
        assert!(now > sampled, "stuck at {sampled}");
        sampled = now;
    }
}

#[test]
fn a_sample_that_is_larger_than_the_budget_starves_no_other_wheel() {
    let mut costly = Wheel::new("demo-2-cp312-cp312-linux_x86_64.whl", "");
    for number in 0..8 {
        costly = costly.member(
            &format!("demo/{number}.so"),
            [&b"\x7fELF"[..], &noise(MIB / 2)].concat(),
        );
    }
    let world = world_with(&[versions(1).remove(0), costly]);
    for _ in 0..3 {
        sync(&world, 2200);
    }
    assert_eq!(world.hashed(&[]), 1);
    assert_eq!(sync(&world, 2200)["downloaded_bytes"], 0);
}

#[test]
fn after_the_samples_the_pinned_wheel_is_downloaded_first() {
    // The newest version is the one that was uploaded first.
    let mut wheels = versions(3);
    wheels.reverse();
    let world = world_with(&wheels);
    assert_eq!(sync(&world, 4000)["sampled"], 2);
    assert_eq!(world.row(&wheels[0])["sha256"], wheels[0].sha256());
}

#[test]
fn new_bytes_get_a_new_sample() {
    let world = world_with(&versions(2));
    sync(&world, 2000);
    let rebuilt = large("demo-1.0+cu128", "plain.so");
    world.github.edit().upload("v1", &rebuilt);
    sync(&world, 2000);
    assert_eq!(
        world.row(&rebuilt)["archs"],
        json!(["sm80", "sm90a", "sm100f", "sm120"])
    );
}

#[test]
fn a_failing_host_leaves_no_sample_behind() {
    let wheels = versions(2);
    for (fault, code) in [(Fault::IgnoreRange, 0), (Fault::Status(403, &[]), 1)] {
        let world = world_with(&wheels);
        world.github.fail(".whl", usize::MAX, fault);
        world.sync(&["--budget", "2000KiB"]).exits(code);
        assert_eq!(world.row(&wheels[0])["archs"], json!(null));
        world.github.recover();
        assert_eq!(sync(&world, 2000)["sampled"], 2);
    }
}

#[test]
fn a_build_whose_sample_lacks_the_gpu_is_picked_last_and_with_a_warning() {
    let wheels = [
        large("demo-1+cu128", "plain.so"),
        large("demo-2+cu128", "lto.so"),
    ];
    let world = world_with(&wheels);
    sync(&world, 2000);
    world.run(&["build"]).exits(0);
    let pick = |gpu: &str| {
        let line = format!(
            "pick demo --site site --python-version 3.12 --torch 2.9.1+cu128 --json --gpu {gpu}"
        );
        let pick = world
            .run(&line.split(' ').collect::<Vec<_>>())
            .exits(0)
            .json()["picks"][0]
            .take();
        assert_eq!(pick["fit"], "unproven");
        format!(
            "{:.6}: {}",
            pick["filename"].as_str().unwrap(),
            pick["reasons"][0].as_str().unwrap()
        )
    };
    assert!(pick("sm80").starts_with("demo-2: a sample of it has code for sm80"));
    assert!(pick("sm120").starts_with("demo-1: a sample of it has code for sm120"));
    assert!(pick("sm75").starts_with("demo-2: a sample of it has no code for sm75"));
}

#[test]
fn what_an_older_inspector_read_whole_gains_its_torch_from_a_sample() {
    let wheels = versions(2);
    let world = world_with(&wheels);
    sync(&world, 5000);
    let mut older = String::new();
    for line in world.read(LOCK).lines() {
        let mut line: serde_json::Value = serde_json::from_str(line).unwrap();
        if let Some(contents) = line.get_mut("contents") {
            contents["inspector"] = 1.into();
            contents["found"].as_object_mut().unwrap().remove("torch");
        }
        older = older + &line.to_string() + "\n";
    }
    world.write(LOCK, older);
    assert_eq!(world.row(&wheels[0])["torch"], json!(null));
    assert_eq!(sync(&world, 2000)["to_inspect_again"], 2);
    let row = world.row(&wheels[0]);
    assert_eq!(
        (&row["torch"], &row["sampled"]),
        (&json!("2.9"), &json!(false))
    );
}

#[test]
fn inspect_samples_a_url() {
    let world = World::new("");
    let url = world.upload(&versions(1));
    let sample = world
        .run(&["inspect", "--sample", "--json", url.trim()])
        .exits(0)
        .json()[0]
        .take();
    assert!(
        sample["sampled"].as_u64() < Some(MIB as u64 / 2),
        "{sample}"
    );
    let facts = json!([
        sample["sha256"],
        sample["sass"],
        sample["gpus"],
        sample["torch"]["minor"],
        sample["members"][0]["needed"][1]
    ]);
    assert_eq!(facts, json!([null, ["80"], null, "2.9", "libcudart.so.12"]));
    let text = world
        .run(&["inspect", "--sample", url.trim()])
        .exits(0)
        .stdout;
    assert!(text.contains("% was read"), "{text}");
}
