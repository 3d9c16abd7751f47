//! Locks of every format open whole.
//!
//! Each fixture was written by the program that introduced its format, against loopback mocks, and
//! is never written again. Between them its lines have every key of that format.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{GITHUB, LOCK, World, demo, noise};
use crate::harness::mock::Fault;
use crate::harness::{Run, Sandbox};

/// The port of the host that the fixtures of format 1 were synced with.
const OLD_HOST: &str = "http://127.0.0.1:38747";

/// One line for each row of `list`.
fn describe(sandbox: &Sandbox, input: &str) -> String {
    let rows = sandbox.run(&["list", input, "--json"]).json();
    let line = |row: &Value| {
        let hash = row["sha256"].as_str().map_or("-", |hash| &hash[..8]);
        let keys = ["project", "version", "status", "size", "yanked"];
        format!("{} {hash}", keys.map(|key| &row[key]).iter().join(" "))
    };
    rows.as_array()
        .unwrap()
        .iter()
        .map(line)
        .sorted()
        .join("\n")
}

/// A copy of a fixture in which every host is a mock that refuses all requests.
fn with_hosts_down(fixture: &str) -> World {
    let world = World::new("");
    for (path, bytes) in Sandbox::with_fixture(fixture).files("") {
        let text = String::from_utf8(bytes).unwrap();
        let host = world.web.url.trim_start_matches("http://");
        let text = text.replace(OLD_HOST.trim_start_matches("http://"), host);
        world.write(&format!("catalogs/{path}"), text);
    }
    let down = Fault::Status(403, &[]);
    world.github.fail("", usize::MAX, down);
    world.hub.fail("", usize::MAX, down);
    world.web.fail("", usize::MAX, down);
    world
}

/// A lock's lines of one kind.
fn lines_of(lock: &str, kind: &str) -> Vec<Value> {
    let lines = lock.lines().map(|line| line.parse::<Value>().unwrap());
    lines.filter_map(|line| line.get(kind).cloned()).collect()
}

/// As the release that wrote the lock listed them.
const ROWS_OF_FORMAT_1: &str = r#""alpha" "1.0" "built" 14949 null 0fdaae49
"alpha" "1.1" "built" 2304 null 67fed2c4
"alpha" "1.2" "built" 9 null a3989126
"beta" "1.0+cu128torch2.8" "built" 2403 null c78d77e1
"delta" "1.0+cu128torch2.8" "built" 2417 null 68cf005c
"epsilon" "1.0" "built" 2330 null 97e08480
"epsilon" "1.0" "failed" null null -
"epsilon" "1.0" "skipped" null null -
"epsilon" "1.1" "built" 2327 "crashes" 168e6a97
"gamma" null "failed" null null -
"inner" "1.0+cu128torch2.8" "built" 2415 null a8a67ba8
"own" "1.0+cu128torch2.8" "built" 2394 null 0deaf884
"own" "1.1+cu128torch2.8" "built" 2395 null c226221f
"own" "1.2+cu128torch2.8" "built" 2411 null -
"own" "1.3+cu128torch2.8" "built" 2394 null 0953f163
"own" "1.4+cu128torch2.8" "built" 2394 null 59464398
"relu" "1" "built" null null -
"relu" null "built" null null -
"zeta" "1.0" "built" 2293 null 67d2cbef"#;

#[test]
fn a_lock_of_format_1_builds_as_it_is() {
    let sandbox = Sandbox::with_fixture("format-1-whole");
    assert_eq!(describe(&sandbox, "."), ROWS_OF_FORMAT_1);
    let run = sandbox.run(&["build", "."]).exits(0);
    run.never_says("not-synced").never_says("untrusted");
    for (target, file) in [
        ("cu128-torch2.8", "alpha/index.html"),
        ("cu128-torch2.8", "epsilon/index.html"),
        ("cu126-torch2.7", "zeta/index.html"),
    ] {
        assert!(
            sandbox
                .path(&format!("site/{target}/simple/{file}"))
                .exists()
        );
    }
}

#[test]
fn a_sync_turns_format_1_into_format_2_and_loses_nothing() {
    let world = with_hosts_down("format-1-whole");
    let old = world.read(LOCK);
    let texts = world.files("catalogs/lock/metadata");
    let summary = world.sync(&["--json"]).exits(1).json();
    for change in ["added", "changed", "removed"] {
        assert_eq!(summary[change], json!([]), "{change}");
    }
    let new = world.read(LOCK);
    assert!(new.starts_with("{\"version\":2"));
    for kind in ["gap", "kernel"] {
        assert_eq!(lines_of(&new, kind), lines_of(&old, kind));
    }
    let without_names = |lock: &str| {
        let mut wheels = lines_of(lock, "wheel");
        for wheel in &mut wheels {
            if let Some(name) = wheel.pointer_mut("/listed/0/source") {
                name.take();
            }
        }
        wheels
    };
    // Format 1 kept no text of a row or heading, so its reading of one stands in for the text.
    let reading = regex::Regex::new(r#""(row|heading)":("[^"]*")"#).unwrap();
    let quoted = reading.replace_all(&old, r#""${1}_text":{"format-1":$2}"#);
    assert_eq!(without_names(&new), without_names(&quoted));
    let upgraded = lines_of(&old, "contents").into_iter();
    let upgraded = upgraded.map(|old| json!({"sha256": old[0], "inspector": 1, "found": old[1]}));
    assert_eq!(lines_of(&new, "contents"), upgraded.collect_vec());
    assert_eq!(world.files("catalogs/lock/metadata"), texts);
    assert_eq!(describe(&world, "catalogs"), ROWS_OF_FORMAT_1);
}

/// Rewrites a lock of one GitHub source as the first release would have written it.
fn downgrade(world: &World, source: &Value) {
    let lock = world.read(LOCK);
    let mut lines = vec![json!({"version": 1}), json!({"source": source})];
    lines.extend(
        lines_of(&lock, "wheel")
            .iter()
            .map(|it| json!({"wheel": it})),
    );
    for contents in lines_of(&lock, "contents") {
        lines.push(json!({"contents": [contents["sha256"], contents["found"]]}));
    }
    world.write(LOCK, lines.iter().join("\n"));
}

#[test]
fn a_source_of_format_1_needs_no_download_and_is_trusted_for_what_it_had() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0)).digest = None;
    world.sync(&[]).exits(0);
    downgrade(
        &world,
        &json!({"name": "acme/wheels", "location": "github:acme/wheels"}),
    );

    world.add_wheel("catalogs/w", &super::wheel_of("own"));
    world.configure(&format!("[[source]]\npath = \"w\"\n{GITHUB}"));
    world.github.edit().upload("v1", &super::wheel_of("new"));
    world.take_reads();
    world
        .sync(&["--budget", "0"])
        .exits(0)
        .says("not trusted for new (new since");
    assert_eq!(world.take_reads(), 0);
    assert_eq!(world.index()[0]["hashes"]["sha256"], demo(0).sha256());
}

#[test]
fn a_second_config_does_not_claim_a_lock_of_format_1() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0));
    world.hub.edit().upload("w", &demo(1));
    world.sync(&[]).exits(0);
    downgrade(
        &world,
        &json!({"name": "acme/wheels", "location": "github:acme/wheels"}),
    );
    let lock = world.read(LOCK);
    world.write("catalogs/nightly.toml", super::HUB);
    world.sync(&["catalogs/nightly.toml"]).exits(0);
    assert_eq!(world.read(LOCK), lock);
    world.sync(&[]).exits(0).never_says("lock-borrowed");
    assert_ne!(world.read(LOCK), lock);
}

#[test]
fn secrets_in_a_lock_of_format_1_are_dropped_and_the_rest_is_kept() {
    let world = with_hosts_down("format-1-secrets");
    assert!(world.read(LOCK).contains("hunter2"));
    let never_prints = |run: Run| assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    never_prints(world.run(&["build"]).exits(0).says("1 of its URLs"));
    never_prints(world.run(&["list", "--json"]));
    never_prints(world.sync(&["--verbose"]).exits(1));
    for (path, bytes) in world.files("") {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("hunter2"),
            "{path}"
        );
    }
    assert_eq!(world.hashed(&[]), 2);
}

#[test]
fn contents_of_an_older_inspector_are_used_and_read_again_last() {
    let world = World::new(GITHUB);
    let name = "flash_attn-2.8.3+cu128torch2.8-cp312-cp312-linux_x86_64.whl";
    let hollow = crate::harness::Wheel::new(name, "").member("data", noise(10_000));
    world.github.edit().upload("v1", &hollow);
    world.sync(&[]).exits(0);
    let inspector = regex::Regex::new(r#""inspector":\d+"#).unwrap();
    let set_inspector = |version| {
        let key = format!("\"inspector\":{version}");
        world.write(LOCK, &*inspector.replace(&world.read(LOCK), key));
    };
    set_inspector(999);
    world.take_reads();
    world.sync(&[]).exits(0);
    assert_eq!(world.take_reads(), 0);

    set_inspector(0);
    world.run(&["list"]).says("no-compiled-code");
    let new = demo(0).member("demo/data", noise(10_000));
    world.github.edit().upload("v1", &new);
    for left in [1, 0] {
        let summary = world.sync(&["--budget", "15kB", "--json"]).exits(0).json();
        assert_eq!(summary["uninspected"], 0);
        assert_eq!(summary["to_inspect_again"], left);
    }
}
