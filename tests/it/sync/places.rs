//! Inputs find their lock however they are ordered or named, and leave the locks of others alone.

use super::{GITHUB, HUB, LOCK, World, demo, demos};

fn with_catalogs() -> World {
    let world = World::new(GITHUB);
    world.write("a.txt", world.upload(&demos(0..2)));
    world.write("b.txt", world.upload(&demos(2..3)));
    world
}

fn rename(world: &World, from: &str, to: &str) {
    fs_err::rename(world.path(from), world.path(to)).unwrap();
}

#[test]
fn the_order_of_catalogs_does_not_choose_their_lock() {
    let world = with_catalogs();
    world.sync(&["a.txt"]).exits(0);
    world.sync(&["b.txt"]).exits(0);
    world.sync(&["b.txt", "a.txt"]).exits(0);
    assert_eq!(world.hashed(&["a.txt", "b.txt"]), 3);
    world.write("b.txt", world.upload(&demos(2..5)));
    world.sync(&["a.txt", "b.txt"]).exits(0);
    assert_eq!(world.hashed(&["b.txt", "a.txt"]), 5);
}

#[test]
fn syncing_one_of_two_catalogs_loses_no_hash_of_the_other() {
    let world = with_catalogs();
    world.sync(&["a.txt", "b.txt"]).exits(0);
    world.sync(&["a.txt"]).exits(0);
    assert_eq!(world.hashed(&["b.txt", "a.txt"]), 3);
    assert_eq!(world.hashed(&["b.txt"]), 1);
}

#[test]
fn a_renamed_catalog_starts_from_its_old_lock() {
    let world = with_catalogs();
    world.sync(&["a.txt"]).exits(0);
    world.sync(&["b.txt"]).exits(0);
    rename(&world, "a.txt", "c.txt");
    let run = world.run(&["build", "c.txt", "--strict"]).exits(0);
    run.says("note[lock-borrowed]").says("lock/a/wheels.jsonl");
    assert_eq!(world.hashed(&["c.txt"]), 2);

    world.take_reads();
    world.sync(&["c.txt", "--strict"]).exits(0);
    assert_eq!(world.take_reads(), 0);
    assert_eq!(
        world.files("lock/c/metadata"),
        world.files("lock/a/metadata")
    );
    fs_err::remove_dir_all(world.path("lock/a")).unwrap();
    world.run(&["list", "c.txt"]).never_says("lock");
    assert_eq!(world.hashed(&["c.txt"]), 2);
}

#[test]
fn two_configs_in_one_folder_keep_their_own_wheels() {
    let configs = ["catalogs/nightly.toml", "catalogs/wheelgrid.toml"];
    for first in 0..2 {
        let world = World::new(GITHUB);
        world.write(configs[0], HUB);
        world.github.edit().upload("v1", &demo(0));
        world.hub.edit().upload("w", &demo(1));
        for turn in 0..4 {
            world.sync(&[configs[(first + turn) % 2]]).exits(0);
        }
        assert_eq!(world.take_reads(), 2);
        assert_eq!(configs.map(|config| world.hashed(&[config])), [1, 1]);

        rename(&world, configs[0], "catalogs/beta.toml");
        world.sync(&["catalogs/beta.toml"]).exits(0);
        assert_eq!((world.take_reads(), world.hashed(&[])), (0, 1));
    }
}

#[test]
fn a_lone_config_of_any_name_has_the_lock_beside_it() {
    let world = World::new(GITHUB);
    world.github.edit().upload("v1", &demo(0));
    world.sync(&[]).exits(0);
    rename(&world, "catalogs/wheelgrid.toml", "catalogs/site.toml");
    world.write("catalogs/ruff.toml", "line-length = 100");
    world.github.edit().upload("v1", &demo(1));
    world
        .sync(&["catalogs/site.toml"])
        .never_says("lock-borrowed");
    assert!(world.read(LOCK).contains("demo-1.1"));
}
