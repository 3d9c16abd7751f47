use std::process::Command;

use serde_json::json;

use super::{HUB, LOCK, World, demo, rebuilt};
use crate::harness::mock::{Fault, Seen};
use crate::harness::{Run, Wheel, tool};

fn with_wheels(count: usize) -> World {
    let world = World::new(HUB);
    (0..count).for_each(|number| world.hub.edit().upload("my wheels", &demo(number)));
    world
}

#[test]
fn the_real_client_takes_the_mock_for_the_hub() {
    let world = with_wheels(5);
    let script = r#"
import hashlib, json, huggingface_hub as hub
repo = {"repo_id": "acme/wheels", "repo_type": "dataset"}
files = [entry for entry in hub.list_repo_tree(**repo, recursive=True) if isinstance(entry, hub.RepoFile)]
path = files[0].path
try:
    hub.repo_info(**repo, revision="gone")
except hub.errors.RevisionNotFoundError:
    print(json.dumps({
        "commit": hub.repo_info(**repo, revision="main").sha,
        "hashes": [file.lfs.sha256 for file in files],
        "date": hub.get_paths_info(**repo, paths=[path], expand=True)[0].last_commit.date.isoformat(),
        "etag": hub.get_hf_file_metadata(hub.hf_hub_url(**repo, filename=path)).etag,
        "download": hashlib.sha256(open(hub.hf_hub_download(**repo, filename=path), "rb").read()).hexdigest(),
    }))
"#;
    let mut python = Command::new(tool("hub/bin/python"));
    python
        .args(["-c", script])
        .env_clear()
        .env("HOME", world.path("home"))
        .env("HF_ENDPOINT", &world.hub.url);
    let seen = Run::of(
        python
            .env("HF_HUB_DISABLE_TELEMETRY", "1")
            .env("HF_HUB_DISABLE_XET", "1"),
    )
    .exits(0)
    .json();
    let hashes: Vec<_> = (0..5).map(|number| demo(number).sha256()).collect();
    let (commit, date) = (world.hub.edit().head(), "2025-06-15T15:06:40+00:00");
    assert_eq!(
        seen,
        json!({"commit": commit, "hashes": hashes, "date": date, "etag": hashes[0], "download": hashes[0]})
    );
}

#[test]
fn each_kind_of_repository_is_linked_at_its_commit_on_the_hub_and_not_the_mirror() {
    for repository in ["acme/wheels", "datasets/acme/wheels", "spaces/acme/wheels"] {
        let world = with_wheels(5);
        world.configure(&format!("[[source]]\nhuggingface = \"{repository}\""));
        world.sync(&["--strict"]).exits(0);
        let (files, commit) = (world.index(), world.hub.edit().head());
        let file = files
            .iter()
            .find(|file| file["filename"] == demo(1).name)
            .unwrap();
        let name = demo(1).name.replace('+', "%2B");
        assert_eq!(
            file["url"],
            format!("https://huggingface.co/{repository}/resolve/{commit}/my%20wheels/{name}")
        );
        assert_eq!(
            (files.len(), &file["upload-time"]),
            (5, &json!("2025-06-15T15:07:40Z"))
        );
        assert!(!world.read(LOCK).contains(&world.hub.url));
    }
}

#[test]
fn a_source_may_name_its_own_hub_and_one_folder() {
    let world = with_wheels(1);
    world.hub.edit().upload("a/b", &demo(1));
    world.configure(&format!(
        "[[source]]\nhuggingface = \"{}/acme/wheels/tree/main/a/b\"",
        world.hub.url
    ));
    world.sync(&[]).exits(0);
    assert!(
        matches!(&world.index()[..], [only] if only["url"].as_str().unwrap().starts_with(&world.hub.url))
    );
}

#[test]
fn only_the_lfs_id_is_taken_for_a_hash() {
    let world = with_wheels(1);
    world
        .hub
        .edit()
        .upload_plain(&demo(1).name, demo(1).bytes());
    world.sync(&["--budget", "0"]).exits(0);
    assert_eq!(world.row(&demo(0))["sha256"], demo(0).sha256());
    assert_eq!(world.row(&demo(1))["sha256"], json!(null));
    world.sync(&[]).exits(0);
    assert_eq!(world.row(&demo(1))["sha256"], demo(1).sha256());
}

#[test]
fn a_push_changes_only_the_links_of_its_own_files() {
    let world = with_wheels(2);
    world.hub.edit().upload_plain("my wheels/demo.log", "built");
    world.sync(&[]).exits(0);
    let (lock, link) = (world.read(LOCK), world.row(&demo(0))["url"].clone());
    world.hub.edit().upload_plain("README.md", "hello");
    world.hub.take_requests();
    world.sync(&[]).exits(0);
    assert_eq!(world.read(LOCK), lock);
    assert!(
        world
            .hub
            .take_requests()
            .iter()
            .all(|request| request.path.starts_with("/api/"))
    );

    world.hub.edit().upload("my wheels", &rebuilt(1, "other"));
    world.sync(&[]).exits(0).says("warning[hash-changed]");
    assert_eq!(world.row(&demo(1))["sha256"], rebuilt(1, "other").sha256());
    assert_eq!(world.row(&demo(0))["url"], link);
}

#[test]
fn links_move_on_when_their_commit_is_squashed_away() {
    let world = with_wheels(2);
    world.sync(&[]).exits(0);
    world.hub.edit().squash();
    world.hub.take_requests();
    world.sync(&["--strict"]).exits(0);
    assert!(
        world.row(&demo(0))["url"]
            .as_str()
            .unwrap()
            .contains(&world.hub.edit().head())
    );
    assert!(!world.hub.take_requests().iter().any(Seen::is_read));
}

#[test]
fn the_hubs_rate_limit_is_waited_out() {
    let world = with_wheels(1);
    world.hub.fail(
        "/tree/",
        1,
        Fault::Status(429, &[("ratelimit", "\"api\";r=0;t=0")]),
    );
    world.sync(&[]).exits(0).says("asks to wait 1 s");
}

#[test]
fn gated_and_private_repositories_are_published_only_when_the_config_says_so() {
    for is_gated in [true, false] {
        let world = with_wheels(1);
        world.hub.edit().is_gated = is_gated;
        world.hub.edit().is_private = !is_gated;
        world
            .sync_with_tokens()
            .exits(1)
            .says("error[source-private]");
        assert!(!world.read(LOCK).contains("demo"));
        world.configure(&format!("{HUB}private = true"));
        world.sync_with_tokens().exits(0);
        assert_eq!(world.index().len(), 1);
        assert!(
            world
                .hub
                .take_requests()
                .iter()
                .all(|request| request.has_token() != request.is_at_cdn)
        );
    }
}

#[test]
fn a_catalogs_link_to_the_hub_gets_its_hash_without_a_download_unless_it_is_gated() {
    let world = with_wheels(1);
    world.configure("[[source]]\npath = \"list.txt\"");
    world.write(
        "catalogs/list.txt",
        format!(
            "https://huggingface.co/acme/wheels/resolve/main/my%20wheels/{}",
            demo(0).name
        ),
    );
    world.sync(&["--budget", "0"]).exits(0);
    assert_eq!(world.row(&demo(0))["sha256"], demo(0).sha256());
    world.hub.edit().upload("my wheels", &rebuilt(0, "other"));
    world.sync(&["--budget", "0"]).exits(0).says("hash-changed");
    assert_eq!(world.row(&demo(0))["sha256"], rebuilt(0, "other").sha256());
    world.hub.edit().is_gated = true;
    world
        .sync_with_tokens()
        .exits(1)
        .says("error[source-private]");
    assert!(world.index().is_empty());
}

#[test]
fn logs_are_linked_from_their_cells_and_a_log_alone_is_a_failed_build() {
    let (world, wheel) = (
        World::new(HUB),
        Wheel::new("my_lib-1.0-cp312-cp312-linux_x86_64.whl", ""),
    );
    world.hub.edit().upload("wheels/pt28-cu128-cp312", &wheel);
    for file in [
        "pt28-cu128-cp312/my_lib.log",
        "pt28-cu128-cp312/my_lib.ref",
        "pt28-cu128-cp311/my_lib.log",
        "pt28-cu128-cp311/docker.log",
    ] {
        world
            .hub
            .edit()
            .upload_plain(&format!("wheels/{file}"), "text");
    }
    world.sync(&[]).exits(0);
    let mut cells: Vec<_> = world
        .rows()
        .iter()
        .map(|row| format!("{} {}", row["tag"], row["status"]))
        .collect();
    cells.sort();
    assert_eq!(
        cells,
        [
            r#""pt28-cu128-cp311" "failed""#,
            r#""pt28-cu128-cp312" "built""#
        ]
    );
    world.run(&["build"]).exits(0);
    let pages = String::from_utf8_lossy(
        &world
            .files("site")
            .into_values()
            .flatten()
            .collect::<Vec<_>>(),
    )
    .into_owned();
    for file in ["cp312/my_lib.log", "cp312/my_lib.ref", "cp311/my_lib.log"] {
        assert!(
            pages.contains(&format!("resolve/main/wheels/pt28-cu128-{file}")),
            "no page links to {file}"
        );
    }
}
