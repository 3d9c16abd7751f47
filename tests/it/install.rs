//! Real pip and uv against a generated site, beside a main index that has newer builds.

use serde_json::{Value, json};

use crate::harness::world::ext;
use crate::harness::{Installer, Venv, Wheel, World};

#[test]
fn each_target_gives_its_own_bytes_of_one_file_name() {
    let world = World::new();
    let renamed = ext("1.0+cu12torch2.7cxx11abiTRUE", "renamed").metadata_version("1.0");
    world.publish(
        &[
            ("pt28-cu126", ext("1.0", "for 2.8")),
            ("pt29-cu126", ext("1.0", "for 2.9")),
            ("official", renamed),
        ],
        "",
    );
    for installer in Installer::ALL {
        for (target, marker) in [
            ("cu126-torch2.8", "for 2.8"),
            ("cu126-torch2.9", "for 2.9"),
            ("cu128-torch2.7", "renamed"),
        ] {
            let venv = world.venv();
            venv.install(installer, &format!("ext {}", world.options(target)))
                .exits(0);
            assert_eq!(venv.marker("ext").unwrap(), marker, "{installer:?}");
        }
    }
}

#[test]
fn with_no_build_the_installer_fails_and_does_not_take_pypi_s() {
    let world = World::new();
    let for_windows = Wheel::new("ext-1.0-cp39-abi3-win_amd64.whl", "windows");
    let for_musl = Wheel::new(
        &format!(
            "ext-1.0-cp39-abi3-musllinux_1_2_{}.whl",
            std::env::consts::ARCH
        ),
        "musl",
    );
    world.publish(
        &[
            ("pt28-cu126", for_windows),
            ("pt28-cu126", for_musl),
            (
                "pt29-cu126",
                Wheel::new(&format!("other-1.0-{}.whl", Venv::tags()), ""),
            ),
        ],
        "",
    );
    for installer in Installer::ALL {
        for project in ["ext", "other"] {
            let venv = world.venv();
            assert_ne!(
                venv.install(
                    installer,
                    &format!("{project} {}", world.options("cu126-torch2.8"))
                )
                .code,
                Some(0)
            );
            assert_eq!(venv.marker(project), None);
        }
    }
    let venv = world.venv();
    venv.install(
        Installer::Uv,
        &format!(
            "ext --python-platform windows {}",
            world.options("cu126-torch2.8")
        ),
    )
    .exits(0);
    assert_eq!(venv.marker("ext").unwrap(), "windows");
}

#[test]
fn the_printed_command_keeps_the_right_torch_and_refuses_another() {
    let world = World::new();
    let summary = world.publish(
        &[(
            "pt28-cu126",
            ext("1.0", "ours").header("Requires-Dist: torch"),
        )],
        "",
    );
    let command = summary.lines().last().unwrap();
    assert!(command.contains("\"torch==2.8.0+cu126\""), "{summary}");
    for installer in Installer::ALL {
        for (torch, fits) in [
            ("2.8.0+cu126", true),
            ("2.8.0+cu129", false),
            ("2.9.0+cu126", false),
            ("2.8.0", false),
        ] {
            let venv = world.venv_with_torch(torch);
            assert_eq!(
                venv.shell(installer, command).code == Some(0),
                fits,
                "{installer:?} with {torch}"
            );
            assert_eq!(venv.marker("torch").unwrap(), format!("own {torch}"));
            assert_eq!(venv.marker("ext").is_some(), fits);
        }
    }
}

#[test]
fn the_constraints_hold_torch_to_its_minor() {
    let world = World::new();
    world.publish(
        &[(
            "pt28-cu128",
            ext("1.0", "ours").header("Requires-Dist: torch"),
        )],
        "",
    );
    for installer in Installer::ALL {
        let venv = world.venv();
        venv.install(
            installer,
            &format!("ext {}", world.options("cu128-torch2.8")),
        )
        .exits(0);
        assert_eq!(venv.marker("torch").unwrap(), "pypi 2.8.0");
    }
}

#[test]
fn a_yanked_wheel_or_a_pre_release_comes_only_when_it_is_pinned() {
    let world = World::new();
    let wheels = ["1.0", "2.0", "3.0rc1"].map(|version| ("pt28-cu126", ext(version, version)));
    world.publish(
        &wheels,
        "[[rule]]\nmatch = 'ext-2.0-*'\nyank = 'it <crashes>'",
    );
    let alone = format!(
        "--index-url {}/site/cu126-torch2.8/simple/",
        world.server.url
    );
    for installer in Installer::ALL {
        for (arguments, marker) in [
            (format!("ext {}", world.options("cu126-torch2.8")), "1.0"),
            (format!("ext {alone}"), "1.0"),
            (format!("ext==2.0 {alone}"), "2.0"),
        ] {
            let venv = world.venv();
            let run = venv.install(installer, &arguments).exits(0);
            assert_eq!(venv.marker("ext").unwrap(), marker);
            assert_eq!(
                run.stderr.contains("it <crashes>"),
                marker == "2.0",
                "{}",
                run.stderr
            );
        }
    }
}

#[test]
fn bytes_that_differ_from_the_published_hash_are_refused() {
    let world = World::new();
    world.publish(&[("pt28-cu126", ext("1.0", "ours"))], "");
    world
        .sandbox
        .add_wheel("w/pt28-cu126", &ext("1.0", "swapped"));
    for installer in Installer::ALL {
        let venv = world.venv();
        assert_ne!(
            venv.install(
                installer,
                &format!("ext {}", world.options("cu126-torch2.8"))
            )
            .code,
            Some(0)
        );
        assert_eq!(venv.marker("ext"), None);
    }
}

#[test]
fn a_folder_is_published_with_sidecars_and_installs_over_http_and_from_file_urls() {
    let world = World::new();
    let wheel = ext("1.0+cu126torch2.8", "local")
        .metadata_version("1.0")
        .header("Requires-Python: >=3.8,<4");
    world
        .sandbox
        .add_wheel("wheels", &wheel)
        .run(&["build", "wheels", "--strict"])
        .exits(0);

    let page: Value = serde_json::from_str(
        &world
            .sandbox
            .read("site/cu126-torch2.8/simple/ext/index.json"),
    )
    .unwrap();
    let (file, served) = (
        &page["files"][0],
        format!("files/{}/ext-1.0-{}.whl", wheel.sha256(), Venv::tags()),
    );
    assert_eq!(
        (&page["meta"]["api-version"], &page["versions"]),
        (&json!("1.1"), &json!(["1.0"]))
    );
    assert_eq!(
        (&file["url"], &file["size"]),
        (
            &json!(format!("../../../{served}")),
            &json!(wheel.bytes().len())
        )
    );
    assert_eq!(file["requires-python"], ">=3.8,<4");
    assert_eq!(
        world.sandbox.read(&format!("site/{served}.metadata")),
        wheel.metadata()
    );

    for installer in Installer::ALL {
        for site in [
            format!("{}/site", world.server.url),
            format!("file://{}", world.sandbox.path("site").display()),
        ] {
            let venv = world.venv();
            world.server.take_requests();
            venv.install(
                installer,
                &format!(
                    "ext --extra-index-url {site}/cu126-torch2.8/simple/ -c {site}/cu126-torch2.8/constraints.txt"
                ),
            )
            .exits(0);
            assert_eq!(venv.marker("ext").unwrap(), "local");
            let asked_for_sidecar = world
                .server
                .take_requests()
                .iter()
                .any(|request| request.ends_with(".metadata"));
            assert_eq!(asked_for_sidecar, site.starts_with("http"), "{installer:?}");
        }
    }
}

#[test]
fn a_page_without_sizes_declares_the_api_version_that_needs_none() {
    let world = World::new();
    world.publish(&[("pt28-cu126", ext("1.0", ""))], "");
    let page: Value = serde_json::from_str(
        &world
            .sandbox
            .read("site/cu126-torch2.8/simple/ext/index.json"),
    )
    .unwrap();
    assert_eq!(page["meta"]["api-version"], "1.0");
    assert_eq!(page["files"][0].get("core-metadata"), None);
}
