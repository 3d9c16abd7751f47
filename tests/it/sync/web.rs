use itertools::Itertools;
use serde_json::json;

use super::{LOCK, World, demo, rebuilt};
use crate::harness::Wheel;
use crate::harness::mock::{Fault, Seen};

const JSON: &str = "application/vnd.pypi.simple.v1+json";

/// A local catalog that links to wheels on the plain host.
fn with_links(count: usize) -> World {
    let world = World::new("[[source]]\npath = \"list.txt\"");
    (0..count).for_each(|number| world.web.edit().upload("w", &demo(number)));
    world.write(
        "catalogs/list.txt",
        (0..count)
            .map(|at| format!("{}/w/{}", world.web.url, demo(at).name))
            .join("\n"),
    );
    world
}

#[test]
fn a_local_catalogs_links_are_read_once_and_then_only_asked_about() {
    let world = with_links(2);
    world.sync(&["--strict"]).exits(0);
    assert_eq!(world.row(&demo(1))["sha256"], demo(1).sha256());
    let lock = world.files("catalogs/lock");
    world.web.take_requests();
    world.sync(&[]).exits(0);
    assert!(!world.web.take_requests().iter().any(Seen::is_read));
    assert_eq!(world.files("catalogs/lock"), lock);
    world.sync(&["--recheck"]).exits(0);
    assert_eq!(
        world
            .web
            .take_requests()
            .iter()
            .filter(|request| request.is_whole_download())
            .count(),
        2
    );
    assert_eq!(world.files("catalogs/lock"), lock);
}

#[test]
fn new_bytes_of_the_same_size_are_noticed_even_where_head_is_refused() {
    for refuses_head in [false, true] {
        let (world, new) = (with_links(1), rebuilt(0, "tsrif"));
        world.web.edit().refuses_head = refuses_head;
        world.sync(&[]).exits(0);
        assert_eq!(new.bytes().len(), demo(0).bytes().len());
        world.web.edit().upload("w", &new);
        world.sync(&[]).exits(0).says("warning[hash-changed]");
        assert_eq!(world.index()[0]["hashes"]["sha256"], new.sha256());
    }
}

#[test]
fn a_hash_in_a_catalog_is_a_pin_that_other_bytes_do_not_replace() {
    let world = with_links(1);
    let pin = |wheel: &Wheel| {
        format!(
            "{}/w/{}#sha256={}",
            world.web.url,
            wheel.name,
            wheel.sha256()
        )
    };
    world.write("catalogs/list.txt", pin(&demo(0)));
    world.sync(&["--strict"]).exits(0);
    world.web.edit().upload("w", &rebuilt(0, "other"));
    world.sync(&[]).exits(0).says("warning[wrong-hash]");
    assert!(world.index().is_empty());
    world.write("catalogs/list.txt", pin(&rebuilt(0, "other")));
    world.sync(&["--strict"]).exits(0);
    assert_eq!(
        world.index()[0]["hashes"]["sha256"],
        rebuilt(0, "other").sha256()
    );
}

#[test]
fn a_link_that_dies_leaves_the_index_and_returns_with_its_file() {
    let world = with_links(2);
    world.sync(&[]).exits(0);
    world.web.edit().files.pop_last();
    assert_eq!(
        world
            .sync(&["--json"])
            .exits(0)
            .says("warning[dead-link]")
            .json()["removed"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(world.index().len(), 1);
    world.web.edit().upload("w", &demo(1));
    world.sync(&["--strict"]).exits(0);
    assert_eq!(world.index().len(), 2);
}

#[test]
fn a_host_that_fails_in_any_way_for_every_link_deletes_nothing() {
    let world = with_links(3);
    world.sync(&[]).exits(0);
    let lock = world.files("catalogs/lock");
    let maintenance = Fault::Status(200, &[("content-type", "text/html")]);
    for fault in [
        Fault::Status(503, &[]),
        Fault::Status(403, &[]),
        maintenance,
        Fault::Status(404, &[]),
    ] {
        world.web.recover();
        world.web.fail("", usize::MAX, fault);
        world.sync(&[]).exits(1);
        assert_eq!(world.files("catalogs/lock"), lock);
    }
    assert_eq!(
        world.sync(&["--accept-removals", "--json"]).exits(0).json()["wheels"],
        0
    );
}

#[test]
fn a_host_that_is_down_is_not_asked_about_every_wheel() {
    let world = with_links(400);
    world.web.fail("", usize::MAX, Fault::Status(503, &[]));
    world
        .sync(&["--verbose"])
        .exits(1)
        .says("has stopped answering");
    assert!(
        world
            .web
            .take_requests()
            .iter()
            .map(|request| &request.path)
            .unique()
            .count()
            < 200
    );
}

#[test]
fn a_remote_catalog_builds_as_it_would_locally_without_the_network() {
    let world = World::new(
        "[[source]]\nname = \"s\"\nurl = \"WEB/builds.csv\"\nwheel-url = \"WEB/{tag}/{filename}\"",
    );
    let wheel = Wheel::new("demo-1.0-cp312-cp312-linux_x86_64.whl", "");
    let table = format!(
        "tag,lib,status,wheel_filename\npt28-cu128-cp312,demo,built,{}\npt28-cu128-cp311,demo,failed,\n",
        wheel.name
    );
    world
        .web
        .edit()
        .page("builds.csv", "text/csv", table.clone());
    world.web.edit().upload("pt28-cu128-cp312", &wheel);
    world.run(&["list"]).says("not-synced");
    world.sync(&[]).exits(0);
    world.web.take_requests();
    let summary = || {
        world
            .rows()
            .iter()
            .map(|row| ["url", "tag", "status", "targets", "sha256"].map(|key| row[key].clone()))
            .collect_vec()
    };
    let remote = summary();
    assert!(remote.len() == 2 && world.web.take_requests().is_empty());

    world.write("catalogs/builds.csv", table);
    world.configure(
        "[[source]]\nname = \"s\"\npath = \"builds.csv\"\nwheel-url = \"WEB/{tag}/{filename}\"",
    );
    assert_eq!(summary(), remote);
}

/// An index of `demo`, yanked and with a sidecar, and of `other`.
fn with_index(is_json: bool) -> World {
    let world = World::new("[[source]]\nurl = \"WEB/simple/\"");
    let other = Wheel::new("other-1.0-py3-none-any.whl", "");
    let mut web = world.web.edit();
    web.page(
        &format!("w/{}.metadata", demo(0).name),
        "text/plain",
        demo(0).metadata(),
    );
    for (project, wheel) in [("demo", demo(0)), ("other", other)] {
        web.upload("w", &wheel);
        let (path, url, hash) = (
            format!("simple/{project}/"),
            format!("../../w/{}", wheel.name),
            wheel.sha256(),
        );
        if is_json {
            let file = json!({"filename": wheel.name, "url": url, "hashes": {"sha256": hash}, "yanked": "broken", "core-metadata": true});
            web.page(
                &path,
                JSON,
                json!({"meta": {"api-version": "1.0"}, "name": project, "files": [file]})
                    .to_string(),
            );
            web.page(
                "simple/",
                JSON,
                r#"{"meta": {"api-version": "1.0"}, "projects": [{"name": "Demo"}, {"name": "other"}]}"#,
            );
        } else {
            web.page(
                &path,
                "text/html",
                format!("<a href='{url}#sha256={hash}' data-yanked=broken data-core-metadata=true>{}</a>", wheel.name),
            );
            web.page(
                "simple/",
                "text/html",
                "<a href=../>up</a><a href=demo/>demo</a><a href='/simple/other/'>other</a><a href=/about/>about</a>",
            );
        }
    }
    drop(web);
    world
}

#[test]
fn a_whole_simple_index_is_read_with_its_hashes_and_yanks() {
    for is_json in [false, true] {
        let world = with_index(is_json);
        world.sync(&["--budget", "0", "--strict"]).exits(0);
        assert_eq!(world.rows().len(), 2);
        let file = &world.index()[0];
        assert_eq!(
            (&file["yanked"], &file["hashes"]["sha256"]),
            (&json!("broken"), &json!(demo(0).sha256()))
        );
        assert_eq!(world.read(LOCK).matches("\"sidecar\":true").count(), 1);
    }
}

#[test]
fn a_sidecar_that_goes_is_no_longer_advertised() {
    let world = with_index(false);
    world.sync(&[]).exits(0);
    assert!(world.index()[0]["core-metadata"].is_object());
    world
        .web
        .fail(".metadata", usize::MAX, Fault::Status(403, &[]));
    world.sync(&[]).exits(0);
    assert!(!world.index()[0]["core-metadata"].is_object());
}

#[test]
fn a_project_page_that_fails_keeps_its_wheels() {
    let world = with_index(false);
    world.sync(&[]).exits(0);
    let lock = world.read(LOCK);
    world
        .web
        .fail("simple/demo/", usize::MAX, Fault::Status(403, &[]));
    world.sync(&[]).exits(1).says("error[source-cut-short]");
    assert_eq!(world.read(LOCK), lock);
}

#[test]
fn only_the_projects_that_the_config_asks_for_are_read_and_published() {
    let world = with_index(false);
    world.sync(&[]).exits(0);
    world.configure("[[source]]\nurl = \"WEB/simple/\"\nprojects = [\"Demo\"]");
    world.web.take_requests();
    world.sync(&["--strict"]).exits(0);
    assert!(
        world
            .web
            .take_requests()
            .iter()
            .all(|request| !request.path.contains("other") && !request.is_read())
    );
    assert!(matches!(&world.rows()[..], [only] if only["project"] == "demo"));
}

#[test]
fn a_rule_spares_an_excluded_wheel_its_requests_and_can_accept_a_dead_link() {
    let world = with_links(3);
    let rules = "[[rule]]\nmatch = \"demo-1.0*\"\nexclude = true\n[[rule]]\nmatch = \"demo-1.2*\"\nallow = [\"dead-link\"]";
    world.configure(&format!("[[source]]\npath = \"list.txt\"\n{rules}"));
    world.web.edit().files.pop_last();
    assert_eq!(
        world.sync(&["--strict", "--json"]).exits(0).json()["uninspected"],
        0
    );
    assert!(
        world
            .web
            .take_requests()
            .iter()
            .all(|request| !request.path.contains("demo-1.0"))
    );
    assert_eq!(world.index().len(), 1);
}

#[test]
fn a_catalog_that_never_arrives_or_is_no_catalog_keeps_its_wheels() {
    let world = with_index(true);
    world.sync(&[]).exits(0);
    let lock = world.read(LOCK);
    for (fault, message) in [
        (
            Fault::Status(302, &[("location", "/simple/")]),
            "redirects in a circle",
        ),
        (
            Fault::Status(302, &[("location", "file:///simple/")]),
            "not https",
        ),
        (
            Fault::Status(200, &[("content-type", "text/html")]),
            "fell from 2 to 0",
        ),
    ] {
        world.web.recover();
        world.web.fail("/simple/", usize::MAX, fault);
        world.sync(&[]).exits(1).says(message);
        assert_eq!(world.read(LOCK), lock);
    }
}

#[test]
fn a_secret_in_a_remote_catalogs_text_reaches_neither_the_lock_nor_the_site() {
    let world = World::new("[[source]]\nurl = \"WEB/builds.csv\"");
    let url = world.upload(&[demo(0)]);
    let secret = "https://h.example/a?key=hunter2";
    let table = format!("yanked,tag,log,url\nsee {secret},{secret},{secret},{url}");
    world.web.edit().page("builds.csv", "text/csv", table);
    world.sync(&[]).exits(0).never_says("hunter2");
    assert_eq!(
        world.index()[0]["yanked"],
        "see https://h.example/a?key=***"
    );
    for (path, bytes) in world.files("") {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("hunter2"),
            "{path}"
        );
    }
}

#[test]
fn a_failed_cell_keeps_its_file_name_through_the_lock() {
    let world = World::new("[[source]]\nname = \"s\"\nurl = \"WEB/builds.csv\"");
    let failed = "demo-1.1+cu126torch2.7-cp311-cp311-win_amd64.whl";
    let built = world.upload(&[demo(0)]);
    let table = format!("status,wheel\nbuilt,{built}failed,{failed}\n");
    world.write("catalogs/builds.csv", &table);
    world.web.edit().page("builds.csv", "text/csv", table);
    world.sync(&[]).exits(0);
    let failed_cell = || {
        let row = world
            .rows()
            .into_iter()
            .find(|row| row["status"] == "failed");
        let mut row = row.unwrap();
        row["origin"].take();
        row
    };
    let remote = failed_cell();
    assert_eq!([&remote["accel"], &remote["torch"]], ["cuda12.6", "2.7"]);
    world.run(&["build"]).exits(0);
    let matrix = world.read("site/matrix.csv");
    assert!(
        matrix.contains("cu126-torch2.7,cp311,win_amd64"),
        "{matrix}"
    );
    world.configure("[[source]]\nname = \"s\"\npath = \"builds.csv\"");
    assert_eq!(failed_cell(), remote);
}

#[test]
fn an_index_with_too_many_projects_is_refused_unless_some_are_named() {
    let world = with_index(false);
    let links = (0..10_000).map(|number| format!("<a href=p{number}/>p</a>"));
    let root = links.chain(["<a href=demo/>demo</a>".to_owned()]).join("");
    world.web.edit().page("simple/", "text/html", root);
    world.sync(&[]).exits(1).says("more than 10000 projects");
    assert_eq!(world.web.take_requests().len(), 1);
    world.configure("[[source]]\nurl = \"WEB/simple/\"\nprojects = [\"demo\"]");
    world.sync(&[]).exits(0);
}

#[test]
fn a_project_page_that_goes_blank_keeps_its_wheels_until_that_is_accepted() {
    let world = with_index(false);
    world.sync(&[]).exits(0);
    let excuse = Fault::Excuse("text/html", "<p>Back soon</p>");
    world.web.fail("simple/demo/", usize::MAX, excuse);
    world.sync(&[]).exits(1).says("error[source-shrank]");
    assert_eq!(world.rows().len(), 2);
    world.sync(&["--accept-removals"]).exits(0);
    assert_eq!(world.rows().len(), 1);
}
