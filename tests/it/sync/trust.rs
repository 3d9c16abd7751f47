//! A later source supplies only what it is trusted for, and cannot touch an earlier one's wheels.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{GITHUB, HUB, LIST, LOCAL, LOCK, World, demo, rebuilt, wheel_of};
use crate::harness::Wheel;
use crate::harness::mock::Fault;

const THEM: &str = "[[source]]\nname = \"them\"\nurl = \"WEB/them.txt\"\n";

/// The projects of which the site offers a wheel of `source`.
fn supplied_by(world: &World, source: &str) -> Vec<String> {
    world.run(&["build"]);
    let mut pages = world.files("site");
    pages.retain(|path, _| path.contains("simple/"));
    let pages = String::from_utf8(pages.into_values().concat()).unwrap();
    let rows = world.rows().into_iter();
    let is_offered = |row: &Value| row["url"].as_str().is_some_and(|url| pages.contains(url));
    rows.filter(|row| row["source"] == source && is_offered(row))
        .map(|row| row["project"].as_str().unwrap().to_owned())
        .sorted()
        .dedup()
        .collect()
}

#[test]
fn a_later_source_takes_over_no_project_until_the_printed_line_is_added() {
    let world = World::new(&format!("{GITHUB}{THEM}"));
    let ours = demo(1).header("Requires-Dist: NumPy; extra == 'all'");
    world.github.edit().upload("v1", &ours);
    let theirs = ["demo", "extra", "numpy", "torch", "triton"];
    world.publish_catalog("them.txt", &theirs.map(wheel_of));
    let line = r#"projects = ["demo", "extra", "numpy", "torch", "triton"]"#;
    let run = world.sync(&[]).exits(0).says("warning[untrusted]");
    let run = run.says(line).says("demo (acme/wheels has it)");
    run.says("numpy (acme/wheels requires it)");
    world.run(&["build"]).exits(0).says(line);
    assert_eq!(supplied_by(&world, "them"), ["extra"]);

    for line in [line, r#"projects = ["*"]"#] {
        world.configure(&format!("{GITHUB}{THEM}{line}"));
        world.run(&["list"]).never_says("untrusted");
        assert_eq!(supplied_by(&world, "them"), theirs);
    }
    world.configure(&format!("{GITHUB}{THEM}projects = [\"extra\"]"));
    world.sync(&["--strict"]).exits(0);
    assert_eq!(supplied_by(&world, "them"), ["extra"]);
}

#[test]
fn a_project_that_appears_later_is_withheld_and_costs_no_request() {
    let world = World::new(&format!("{GITHUB}{THEM}"));
    world.github.edit().upload("v1", &demo(0));
    world.publish_catalog("them.txt", &[wheel_of("extra")]);
    world.sync(&["--strict"]).exits(0);
    world.publish_catalog("them.txt", &["extra", "requests"].map(wheel_of));
    world
        .github
        .edit()
        .upload("v1", &wheel_of("ours_is_trusted"));
    for _ in 0..2 {
        let run = world.sync(&[]).exits(0);
        run.says("requests (new since its first sync");
        assert_eq!(supplied_by(&world, "them"), ["extra"]);
    }
    assert_eq!(supplied_by(&world, "acme/wheels").len(), 2);
    let asked = world.web.take_requests();
    assert!(asked.iter().all(|it| !it.path.contains("requests")));

    // Neither another name nor another spelling makes it a first sync.
    let respelled = THEM.replace("\"them\"", "\"renamed\"");
    world.configure(&format!("{GITHUB}{respelled}wheel-url = \"WEB/x/\""));
    world.sync(&[]).exits(0).says("warning[untrusted]");
}

#[test]
fn a_later_source_does_not_inherit_what_an_earlier_one_drops() {
    for theirs in [&["demo", "numpy"][..], &["demo", "extra", "numpy"]] {
        let world = World::new(&format!("{LOCAL}{THEM}"));
        let ours = [wheel_of("own"), demo(1).header("Requires-Dist: numpy")];
        world.publish_catalog(
            "them.txt",
            &theirs.iter().map(|it| wheel_of(it)).collect_vec(),
        );
        let mut supplied = Vec::new();
        for rows in [2, 1, 1] {
            world.write(LIST, world.upload(&ours[..rows]));
            world.sync(&[]).exits(0).says("is not trusted for demo");
            supplied.extend(supplied_by(&world, "them"));
        }
        assert!(supplied.iter().all(|it| it == "extra"), "{supplied:?}");
        assert_eq!(supplied.is_empty(), !theirs.contains(&"extra"));
    }
}

#[test]
fn a_source_that_has_never_answered_keeps_the_projects_that_the_config_gives_it() {
    let world = World::new(&format!("{GITHUB}projects = [\"demo\"]\n{THEM}"));
    world.github.fail("", usize::MAX, Fault::Status(403, &[]));
    world.publish_catalog("them.txt", &[demo(99), wheel_of("extra")]);
    world.sync(&[]).exits(1).says("demo (acme/wheels has it)");
    assert_eq!(supplied_by(&world, "them"), ["extra"]);
}

#[test]
fn an_untrusted_project_reserves_nothing_and_does_not_describe_a_trusted_url() {
    let world = World::new(&format!("{LOCAL}{THEM}{HUB}"));
    world.write(LIST, world.upload(&[wheel_of("own")]));
    world.publish_catalog("them.txt", &[wheel_of("extra")]);
    world.hub.edit().upload("w", &demo(0));
    world.sync(&["--strict"]).exits(0);
    let before = world.index();

    let (url, extra) = (&before[0]["url"], world.upload(&[wheel_of("extra")]));
    let wrong = "0".repeat(64);
    let table = format!("url,yanked,sha256\n{extra}{url},use mine,{wrong}\n");
    world.web.edit().page("them.txt", "text/csv", table);
    world
        .sync(&[])
        .exits(0)
        .says("them is not trusted for demo");
    assert_eq!(world.index(), before);
}

#[test]
fn untrusted_failed_cells_and_kernels_put_no_name_on_the_site() {
    let world = World::new(&format!("{GITHUB}{THEM}{HUB}"));
    let ours = demo(0).header("Requires-Dist: einops\nRequires-Dist: wheels");
    world.github.edit().upload("v1", &ours);
    let url = world.upload(&[wheel_of("extra")]);
    let table = format!("tag,lib,status,url\n,extra,built,{url}pt28-cu128-cp312,einops,failed,\n");
    world.web.edit().page("them.txt", "text/csv", table);
    let kernel = "build/torch28-cxx11-cu128-x86_64-linux/wheels/__init__.py";
    world.hub.edit().upload_plain(kernel, "");
    let run = world
        .sync(&[])
        .exits(0)
        .says("einops (acme/wheels requires");
    run.says("wheels (acme/wheels requires");
    let projects = world.rows().into_iter().map(|row| row["project"].clone());
    assert_eq!(projects.collect_vec(), ["demo", "extra"]);
}

#[test]
fn a_later_catalog_cannot_yank_move_or_withhold_an_earlier_ones_url() {
    let wheel = Wheel::new("demo-1.0-cp312-cp312-linux_x86_64.whl", "");
    let wrong = "0".repeat(64);
    let catalogs = [
        "url,yanked\nURL,use mine\n",
        "url,tag\nURL,cu126-torch2.9\n",
        "url,torch,cuda\nURL,2.9,12.6\n",
        "url,requires_python\nURL,<3\n",
        "# Torch 2.9, CUDA 12.6\nURL\n",
        &format!("url,sha256,size\nURL,{wrong},1\n"),
    ];
    let later_sources = [
        &format!("{THEM}projects = [\"*\"]"),
        "[[source]]\npath = \"them.txt\"",
    ];
    for budget in ["0", "1GB"] {
        let world = World::new(LOCAL);
        let url = world.upload(std::slice::from_ref(&wheel));
        world.write(LIST, format!("# Torch 2.8, CUDA 12.8\n{url}"));
        world.sync(&["--budget", budget]).exits(0);
        let alone = world.index();
        assert_eq!(alone.len(), 1);
        for (catalog, later) in catalogs.iter().cartesian_product(later_sources) {
            let text = catalog.replace("URL", url.trim());
            world.write("catalogs/them.txt", &text);
            world.web.edit().page("them.txt", "text/plain", text);
            world.configure(&format!("{LOCAL}{later}"));
            fs_err::remove_dir_all(world.path("catalogs/lock")).unwrap();
            world.sync(&["--budget", budget]).exits(0);
            assert_eq!(world.index(), alone, "{later}\n{catalog}");
        }
    }
}

#[test]
fn a_later_catalog_cannot_withhold_a_wheel_on_this_machine_or_of_a_source_that_is_down() {
    let folder = "[[source]]\npath = \"w\"\nwheel-url = \"WEB/not-uploaded/\"\n";
    let world = World::new(&format!("{folder}{GITHUB}{THEM}projects = [\"*\"]"));
    world.add_wheel("catalogs/w", &wheel_of("own"));
    world.github.edit().upload("v1", &demo(0));
    world.sync(&[]);
    let hosted = world.row(&demo(0))["url"].clone();
    let on_disk = world.row(&wheel_of("own"))["url"].clone();
    let wrong = "0".repeat(64);
    let table = format!("url,sha256\n{hosted},{wrong}\n{on_disk},{wrong}\n");
    world.web.edit().page("them.txt", "text/csv", table);
    world.github.edit().releases.clear();
    world.sync(&[]).exits(1).never_says("dead-link");
    assert_eq!(world.index()[0]["hashes"]["sha256"], demo(0).sha256());
    assert_eq!(supplied_by(&world, "w"), ["own"]);
}

#[test]
fn a_later_repository_gives_hashes_for_its_own_files_but_cannot_withhold_them() {
    let world = World::new(&format!("{LOCAL}{GITHUB}projects = [\"*\"]"));
    world.github.edit().upload("v1", &demo(0));
    let wrong = format!("sha256:{}", rebuilt(1, "other").sha256());
    world.github.edit().upload("v1", &demo(1)).digest = Some(wrong);
    let release = format!("{}/acme/wheels/releases/download/v1", world.github.url);
    let urls = [0, 1].map(|number| format!("{release}/{}", demo(number).name));
    world.write(LIST, urls.join("\n"));
    world.sync(&["--budget", "0"]).exits(0);
    assert_eq!(world.row(&demo(0))["sha256"], demo(0).sha256());
    for _ in 0..2 {
        world.sync(&["--strict"]).exits(0);
        assert_eq!(world.row(&demo(1))["sha256"], demo(1).sha256());
        assert_eq!(world.index().len(), 2);
    }
}

#[test]
fn a_url_in_two_sources_gets_the_claims_and_rules_of_both() {
    let world = World::new("");
    let wheels = ["1.0", "1.1", "1.2"]
        .map(|version| Wheel::new(&format!("demo-{version}-py3-none-linux_x86_64.whl"), ""));
    world.write(LIST, world.upload(&wheels));
    world.publish_catalog("them.txt", &wheels);
    world
        .web
        .edit()
        .files
        .remove(&format!("w/{}", wheels[2].name));
    let rules = "[[rule]]\nsource = \"them\"\nmatch = \"demo-1.1*\"\nexclude = true\n\
                 [[rule]]\nsource = \"them\"\nmatch = \"demo-1.2*\"\nallow = [\"dead-link\"]";
    let claims = "projects = [\"demo\"]\ntorch = \"2.8\"\naccel = \"cu128\"\n";
    world.configure(&format!("{LOCAL}{THEM}{claims}{rules}"));
    world.sync(&["--strict"]).exits(0);
    let asked = world.web.take_requests();
    assert!(asked.iter().all(|it| !it.path.contains("demo-1.1")));
    assert!(matches!(&world.index()[..], [only] if only["filename"] == wheels[0].name));
}

#[test]
fn a_name_that_passes_to_another_repository_gives_nothing_new_until_it_is_accepted() {
    for (config, name) in [(GITHUB, "acme/wheels"), (HUB, "datasets/acme/wheels")] {
        let world = World::new(config);
        let upload = |wheel: &Wheel| {
            world.github.edit().upload("v1", wheel);
            world.hub.edit().upload("w", wheel);
        };
        upload(&demo(0));
        world.sync(&[]).exits(0);
        let lock = world.read(LOCK);

        world.github.edit().takeovers += 1;
        world.hub.edit().takeovers += 1;
        upload(&rebuilt(0, "theirs"));
        upload(&demo(99));
        let run = world.sync(&["--accept-removals", "--recheck"]).exits(1);
        let command = format!("wheelgrid sync --accept-repository '{name}'");
        run.says("error[source-replaced]").says(&command);
        assert_eq!(world.read(LOCK), lock);

        let run = world.sync(&["--accept-repository", "other"]);
        run.exits(2).says("no source named");
        world.sync(&["--accept-repository", name]).exits(0);
        world.sync(&["--strict"]).exits(0);
        assert_eq!(world.index().len(), 2);
    }
}

#[test]
fn a_catalogs_link_into_a_repository_that_was_taken_over_keeps_its_hash() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0));
    world.sync(&[]).exits(0);
    world.write(LIST, world.row(&demo(0))["url"].as_str().unwrap());
    world.configure(&format!("{LOCAL}{GITHUB}projects = [\"demo\"]"));
    world.github.edit().takeovers += 1;
    world
        .github
        .edit()
        .upload("v1", &rebuilt(0, "a longer marker"));
    world.sync(&[]).exits(1).says("source-replaced");
    assert_eq!(
        world.index()[0]["hashes"],
        json!({"sha256": demo(0).sha256()})
    );
}

#[test]
fn a_credential_in_the_config_is_refused_and_never_printed() {
    for line in [
        "github = \"https://bot:hunter2@git.example/o/r\"",
        "github = \"https://hunter2@git.example/o/r\"",
        "github = \"hunter2@git.example:o/r.git\"",
        "github = \"o/r?hunter2\"",
        "huggingface = \"https://bot:hunter2@hub.example/o/r\"",
        "huggingface = \"o/r/tree/main?auth=hunter2\"",
        "github = https://bot:hunter2@git.example/o/r",
        "github = \"https://bot:hunter2@git.example/o/r",
        "github = \"o/r\"\nprivate = \"https://bot:hunter2@git.example/\"",
        "github = \"o/r\"\nname = \"https://bot:hunter2@git.example/o/r\"",
    ] {
        let world = World::new(&format!("[[source]]\n{line}"));
        for command in ["build", "list"] {
            let run = world.run(&[command]).exits(2).says("wheelgrid.toml:");
            run.never_says("hunter2");
        }
    }
}
