//! Folders as people keep them: an index is complete, and blocks nothing without a reason.

use crate::harness::world::{extension, pure, torch};
use crate::harness::{Installer, Venv, Wheel, World};

const TARGET: &str = "cu128-torch2.9";
const EXT: &str = "ext-1.0+cu128torch2.9";

/// Installs beside torch 2.9.1, through the index and through `pick`, with each installer.
#[track_caller]
fn gives<const N: usize>(world: &World, request: &str, modules: [&str; N], markers: [&str; N]) {
    let through_index = format!(
        "{request} torch==2.9.1 --no-binary torch {}",
        world.options(TARGET)
    );
    for installer in Installer::ALL {
        let [by_index, by_pick] = [(); 2].map(|()| world.venv_with_torch("2.9.1"));
        let run = by_index.install(installer, &through_index);
        let command = world.pick(&by_pick, installer, request).stdout;
        by_pick.shell(installer, &command).exits(0);
        for (venv, how) in [(by_index, run.stderr), (by_pick, command)] {
            assert_eq!(venv.markers(modules), markers, "{installer:?}: {how}");
            assert_eq!(venv.markers(["torch"]), ["own 2.9.1"]);
        }
    }
}

#[test]
fn libraries_of_every_kind_install_from_one_target() {
    let world = World::new();
    let compiled = |name: &str| Wheel::new(&format!("{name}-{}.whl", Venv::tags()), "site");
    let wheels = [
        extension(EXT, &["torch", "inhouse"]),
        compiled("ops-1.0+torch2.9").linking(&["libc10.so"]),
        compiled("quant-1.0")
            .linking(&["libcudart.so.12"])
            .linking(&["libcudart.so.13"])
            .header("Requires-Dist: torch"),
        pure("inhouse-1.0", "site"),
    ];
    world.publish_folder(&wheels, "");
    gives(
        &world,
        "ext ops quant",
        ["ext", "ops", "quant", "inhouse"],
        [EXT, "site", "site", "site"],
    );
}

#[test]
fn stray_and_excluded_wheels_and_another_torchs_torchaudio_block_nothing() {
    let world = World::new();
    world.upload("main", &pure("numbers-2.1", "pypi"));
    world.upload("main", &pure("unwanted-2.1", "pypi"));
    world.upload("main", &extension("torchaudio-2.9.1", &["torch==2.9.1"]));
    world.upload("main", &extension("torchaudio-2.11.0", &[]));
    let stray = Wheel::new("numbers-2.0-cp311-cp311-win_amd64.whl", "stray");
    world.sandbox.add_wheel("wheels/cu130-torch2.10", &stray);
    let wheels = [
        extension(EXT, &["numbers", "unwanted", "torchaudio<2.10"]),
        extension("unwanted-1+cu128torch2.8", &[]),
        extension("torchaudio-2.8.0+cu128", &["torch==2.8.0"]),
    ];
    world.publish_folder(&wheels, "[[rule]]\nmatch = 'unwanted-*'\nexclude = true");
    gives(
        &world,
        "ext",
        ["numbers", "unwanted", "torchaudio"],
        ["pypi", "pypi", "torchaudio-2.9.1"],
    );
}

#[test]
fn an_installed_dependency_is_left_alone_unless_a_rule_pins_it() {
    let wheels = [extension(EXT, &["plain"]), pure("plain-2.0", "site")];
    for (rules, marker) in [
        ("", "installed"),
        ("[[rule]]\nmatch = 'plain-*'\npin = true", "site"),
    ] {
        let world = World::new();
        world.upload("main", &pure("plain-99", "pypi"));
        world.publish_folder(&wheels, rules);
        for (installer, title) in [(Installer::Pip, "pip"), (Installer::Uv, "uv")] {
            let venv = world.venv_with_torch("2.9.1");
            venv.put(&pure("plain-1.0", "installed"));
            venv.shell(installer, &world.snippet(TARGET, title))
                .exits(0);
            assert_eq!(
                venv.markers(["plain"]),
                [marker],
                "{installer:?} with `{rules}`"
            );
        }
    }
}

#[test]
fn pypi_supplies_an_extension_for_another_torch_only_by_a_rule() {
    let wheels = [
        extension(EXT, &["other"]),
        extension("other-1.0+cu128torch2.8", &[]),
    ];
    for (rules, markers) in [
        ("", ["-", "-"]),
        (
            "[[rule]]\nmatch = 'other-*'\nfallback = true",
            [EXT, "pypi 9.0"],
        ),
    ] {
        let world = World::new();
        world.publish_folder(&wheels, rules);
        gives(&world, "ext", ["ext", "other"], markers);
    }
}

#[test]
fn a_project_that_pins_its_torch_may_come_from_pypi_as_a_wheel_beside_pypis_torch() {
    let world = World::new();
    world.upload("main", &extension("former-2.0", &["torch==2.9.1"]));
    let wheels = [
        extension(EXT, &["former"]),
        extension("ext-1.0+cu126torch2.9", &["former"]),
        extension("former-1.0+cu128", &["torch==2.8.0"]),
    ];
    world.publish_folder(&wheels, "");
    gives(&world, "ext", ["former"], ["former-2.0"]);
    assert!(
        world
            .sandbox
            .read("site/cu128-torch2.9/constraints.txt")
            .contains("\n--only-binary former\n")
    );
    assert!(
        world
            .sandbox
            .read("site/cu126-torch2.9/constraints.txt")
            .contains("\nformer<0\n")
    );
}

#[test]
fn a_whole_pip_download_serves_a_machine_with_no_network() {
    let world = World::new();
    let wheels = [
        torch("2.9.1", "site")
            .header("Requires-Dist: filelock")
            .header("Requires-Dist: nvidia-cublas-cu12==12.8.4"),
        extension(EXT, &["torch", "plain"]),
        pure("filelock-3.0", "site"),
        pure("plain-1.0", "site"),
        Wheel::new(
            &format!("nvidia_cublas_cu12-12.8.4-{}.whl", Venv::tags()),
            "site",
        ),
    ];
    world.publish_folder(&wheels, "");
    let index = format!("{}/site/{TARGET}/simple/", world.server.url);
    for installer in Installer::ALL {
        let [by_index, by_pick, by_page] = [(); 3].map(|()| Venv::new(&index));
        by_index.install(installer, "ext").exits(0);
        world.pick_and_run(&by_pick, installer, "ext");
        for title in ["First, if you do not have this torch", "pip"] {
            by_page
                .shell(installer, &world.snippet(TARGET, title))
                .exits(0);
        }
        for venv in [by_index, by_pick, by_page] {
            assert_eq!(
                venv.markers(["ext", "torch", "plain", "nvidia_cublas_cu12"]),
                [EXT, "site", "site", "site"]
            );
        }
    }
}

#[test]
fn an_old_copy_of_a_dependency_does_not_hide_pypis_newer_one() {
    let world = World::new();
    world.upload(
        "main",
        &pure("helper-1", "pypi").header("Requires-Dist: numbers>=2"),
    );
    world.upload("main", &pure("numbers-2.1", "pypi"));
    world.publish_folder(
        &[extension(EXT, &["helper"]), pure("numbers-1.0", "site")],
        "",
    );
    let venv = world.venv_with_torch("2.9.1");
    venv.shell(Installer::Uv, &world.snippet(TARGET, "uv"))
        .exits(0);
    assert_eq!(venv.markers(["ext", "numbers"]), [EXT, "pypi"]);
}

#[test]
fn a_pure_wheel_that_requires_torch_gets_the_sites_own() {
    let world = World::new();
    world.publish_folder(
        &[
            torch("2.8.0+cu126", "site"),
            pure("helper-1", "site").header("Requires-Dist: torch"),
        ],
        "",
    );
    let venv = world.venv();
    world.pick_and_run(&venv, Installer::Uv, "helper");
    assert_eq!(venv.markers(["helper", "torch"]), ["site", "site"]);
}
