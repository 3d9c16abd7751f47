//! The promise: beside any torch, a printed command gives the build that fits, or changes nothing.

use crate::harness::world::{ext, extension, pure, torch};
use crate::harness::{Installer, Sandbox, Venv, Wheel, World};

/// PyPI's build of torch 2.9 is the one for CUDA 12.8.
const INSTALLED: [&str; 7] = [
    "2.9.1",
    "2.9.0",
    "2.9.1+cu128",
    "2.9.1+cu126",
    "2.9.1+cpu",
    "2.8.0+cu128",
    "2.10.0",
];
const FOR_CU128: &str = "ext-1.0+cu128torch2.9";
const FOR_CU126: &str = "ext-1.0+cu126torch2.9";

/// PyPI has every torch that a command names, so nothing but the command keeps it from a swap.
fn two_builds() -> World {
    let world = World::new();
    world.upload("main", &torch("2.9.1", "pypi 2.9.1"));
    world.upload("pytorch/cu126", &torch("2.9.1+cu126", "pytorch"));
    world.publish_folder(
        &[FOR_CU128, FOR_CU126].map(|name| extension(name, &["torch"])),
        "",
    );
    world
}

/// Runs `command` beside each torch. It must give `build` beside those of `fitting`, and else fail.
#[track_caller]
fn holds_beside_every_torch(
    world: &World,
    installer: Installer,
    command: &str,
    build: &str,
    fitting: &[&str],
) {
    for installed in INSTALLED {
        let venv = world.venv_with_torch(installed);
        let run = venv.shell(installer, command);
        let fits = fitting.contains(&installed);
        let expected = [if fits { build } else { "-" }, &format!("own {installed}")];
        assert_eq!(
            venv.markers(["ext", "torch"]),
            expected,
            "{installer:?}: {command}\n{}",
            run.stderr
        );
        assert_eq!(run.code == Some(0), fits, "{installed}: {command}");
    }
}

fn the_targets_pages_hold(installer: Installer, title: &str) {
    let world = two_builds();
    for (target, title, build, fitting) in [
        (
            "cu128-torch2.9",
            title.to_owned(),
            FOR_CU128,
            &["2.9.1", "2.9.1+cu128"][..],
        ),
        (
            "cu128-torch2.9",
            format!("{title}, if your torch is 2.9.0"),
            FOR_CU128,
            &["2.9.0"],
        ),
        (
            "cu126-torch2.9",
            title.to_owned(),
            FOR_CU126,
            &["2.9.1+cu126"],
        ),
    ] {
        holds_beside_every_torch(
            &world,
            installer,
            &world.snippet(target, &title),
            build,
            fitting,
        );
    }
}

#[test]
fn the_targets_pages_hold_under_pip() {
    the_targets_pages_hold(Installer::Pip, "pip");
}

#[test]
fn the_targets_pages_hold_under_old_pip() {
    the_targets_pages_hold(Installer::OldPip, "pip");
}

#[test]
fn the_targets_pages_hold_under_uv() {
    the_targets_pages_hold(Installer::Uv, "uv");
}

#[test]
fn a_builds_own_command_holds_without_constraints() {
    let world = two_builds();
    let snippets = world.snippets("libraries/ext/index.html");
    let (_, command) = snippets
        .iter()
        .find(|(_, command)| command.contains("cu128torch"))
        .unwrap();
    for installer in Installer::ALL {
        holds_beside_every_torch(
            &world,
            installer,
            command,
            FOR_CU128,
            &["2.9.1", "2.9.1+cu128"],
        );
    }
}

#[test]
fn pick_gives_each_torch_its_build_or_no_command() {
    let world = two_builds();
    let builds = [FOR_CU128, FOR_CU128, FOR_CU128, FOR_CU126, "-", "-", "-"];
    for (installed, build) in INSTALLED.into_iter().zip(builds) {
        for installer in Installer::ALL {
            let venv = world.venv_with_torch(installed);
            let picked = world
                .pick(&venv, installer, "ext")
                .exits((build == "-").into());
            venv.shell(installer, &picked.stdout).exits(0);
            assert_eq!(
                venv.markers(["ext", "torch"]),
                [build, &format!("own {installed}")]
            );
        }
    }
}

#[test]
fn in_an_empty_environment_the_command_fails_until_a_torch_line_has_run() {
    let world = two_builds();
    for (name, version) in [("torchvision", "0.24.1"), ("torchaudio", "2.9.1")] {
        world.index(
            "pytorch/cu126",
            name,
            &[&format!("{version}+cu126")],
            "pytorch",
        );
    }
    for (installer, torch_line, title, vision) in [
        (
            Installer::Pip,
            "First, if you do not have this torch",
            "pip",
            "-",
        ),
        (
            Installer::OldPip,
            "The same with torchvision and torchaudio",
            "pip",
            "pytorch 0.24.1+cu126",
        ),
        (Installer::Uv, "The same with uv", "uv", "-"),
    ] {
        let (venv, command) = (world.venv(), world.snippet("cu126-torch2.9", title));
        assert_ne!(venv.shell(installer, &command).code, Some(0));
        venv.shell(installer, &world.snippet("cu126-torch2.9", torch_line))
            .exits(0);
        venv.shell(installer, &command).exits(0);
        assert_eq!(
            venv.markers(["ext", "torch", "torchvision"]),
            [FOR_CU126, "pytorch", vision]
        );
    }
}

#[test]
fn another_build_of_the_same_version_is_replaced() {
    let world = World::new();
    let build = |label| extension(&format!("ext-1.0+{label}"), &["torch"]).metadata_version("1.0");
    world.publish_folder(&[build("cu126torch2.9")], "");
    let over = "pip, over another build of the same version";
    for (installer, title) in [
        (Installer::Pip, over),
        (Installer::OldPip, over),
        (Installer::Uv, "uv"),
    ] {
        let venv = world.venv_with_torch("2.9.1+cu126");
        venv.put(&extension("ext-1.0", &[]));
        venv.shell(installer, &world.snippet("cu126-torch2.9", title))
            .exits(0);
        assert_eq!(
            venv.markers(["ext", "torch"]),
            [FOR_CU126, "own 2.9.1+cu126"]
        );
    }
}

#[test]
fn a_wheel_that_was_replaced_at_its_url_is_installed_again() {
    let world = World::new();
    let venvs = Installer::ALL.map(|installer| (installer, world.venv_with_torch("2.9.1")));
    for marker in ["first", "second"] {
        let wheel = Wheel::new(&format!("{FOR_CU128}-{}.whl", Venv::tags()), marker);
        world.publish(&[("release", wheel)], "");
        for (installer, venv) in &venvs {
            world.pick_and_run(venv, *installer, "ext");
            assert_eq!(venv.markers(["ext"]), [marker], "{installer:?}");
        }
    }
}

#[test]
fn without_a_site_url_no_command_takes_pypis_wheel_of_the_same_version() {
    let world = World::new();
    let manylinux = format!(
        "{0}-{0}-manylinux_2_17_{1}",
        Venv::python_tag(),
        std::env::consts::ARCH
    );
    world.upload(
        "main",
        &Wheel::new(&format!("ext-1.0-{manylinux}.whl"), "pypi"),
    );
    let built = world
        .sandbox
        .add_wheel("wheels/cu126-torch2.9", &extension("ext-1.0", &[]))
        .run(&["build", "wheels"])
        .exits(0);
    let site = format!("{}/site/", world.server.url);
    // The page's script puts its own address there.
    let on_page = world
        .snippet("cu126-torch2.9", "pip")
        .replace("https://this-site.invalid/", &site);
    for command in [built.stdout.lines().last().unwrap(), &on_page] {
        for installer in Installer::ALL {
            let venv = world.venv_with_torch("2.9.1+cu126");
            venv.shell(installer, command).exits(0);
            assert_eq!(
                venv.markers(["ext"]),
                ["ext-1.0"],
                "{installer:?}: {command}"
            );
        }
    }
}

#[test]
fn an_extension_that_the_chosen_one_requires_comes_from_the_site() {
    let world = World::new();
    let wheels = [
        extension(FOR_CU128, &["other", "plain"]),
        extension("other-1.0+cu128torch2.9", &[]),
        extension("ext-1.0+cu128torch2.8", &["other"]),
    ];
    world.upload("main", &pure("plain-1", "pypi"));
    world.publish_folder(&wheels, "");
    for installer in Installer::ALL {
        let venv = world.venv_with_torch("2.9.1");
        world.pick_and_run(&venv, installer, "ext");
        assert_eq!(
            venv.markers(["other", "plain"]),
            ["other-1.0+cu128torch2.9", "pypi"]
        );
    }
    let picked = world.pick(&world.venv_with_torch("2.8.0"), Installer::Pip, "ext");
    picked.exits(1).says("ext requires other");
}

#[test]
fn each_patch_release_gets_the_wheel_that_pins_it() {
    let world = World::new();
    let wheels = [
        extension("vision-0.24.0+cu128", &["torch==2.9.0"]),
        extension("vision-0.24.1+cu128", &["torch==2.9.1"]),
    ];
    world.publish_folder(&wheels, "");
    for (installed, title, build) in [
        (
            "2.9.0",
            "pip, if your torch is 2.9.0",
            "vision-0.24.0+cu128",
        ),
        ("2.9.1", "pip", "vision-0.24.1+cu128"),
    ] {
        for installer in Installer::ALL {
            let [by_page, by_pick] = [(); 2].map(|()| world.venv_with_torch(installed));
            by_page
                .shell(installer, &world.snippet("cu128-torch2.9", title))
                .exits(0);
            world.pick_and_run(&by_pick, installer, "vision");
            for venv in [by_page, by_pick] {
                assert_eq!(
                    venv.markers(["vision", "torch"]),
                    [build, &format!("own {installed}")]
                );
            }
        }
    }
}

#[test]
fn libraries_that_share_no_patch_release_are_reported_and_never_in_one_command() {
    let world = World::new();
    let wheels = [
        extension("a-1+cu128", &["torch==2.9.0"]),
        extension("b-1+cu128", &["torch==2.9.1"]),
    ];
    world.publish_folder(&wheels, "").says("torch-conflict");
    assert!(
        world
            .snippet("cu128-torch2.9", "pip")
            .starts_with("pip install b \"torch==2.9.1\"")
    );
    assert!(
        world
            .sandbox
            .read("site/cu128-torch2.9/index.html")
            .contains("a is only for torch 2.9.0")
    );
    world
        .pick(&world.venv(), Installer::Pip, "a b")
        .exits(1)
        .says("no one torch has all");
    world
        .pick(&world.venv_with_torch("2.9.1"), Installer::Pip, "a b")
        .exits(1)
        .says("built for torch 2.9.0");
}

/// What `pick` prints for another machine, with a site of these wheels and this config.
fn torch_line(names: &[&str], config: &str, machine: &str) -> Option<String> {
    let sandbox = Sandbox::new();
    let urls = names
        .iter()
        .map(|name| format!("https://h.example/{name}.whl"));
    sandbox
        .write("a.txt", urls.collect::<Vec<_>>().join("\n"))
        .write(
            "wheelgrid.toml",
            format!("[[source]]\npath = 'a.txt'\n{config}"),
        )
        .run(&["build", "wheelgrid.toml"])
        .exits(0);
    let line = format!("pick a --site site --python-version 3.12 --json {machine}");
    let answer = sandbox.run(&line.split(' ').collect::<Vec<_>>()).json();
    Some(answer["new_torch"].as_str()?.to_owned())
}

#[test]
fn nobody_is_told_to_install_a_torch_that_is_not_published_for_their_machine() {
    let windows = "--platform win_amd64";
    let for_windows = ["a-1+cu129torch2.9.1-cp312-cp312-win_amd64"];
    assert_eq!(
        torch_line(&for_windows, "", windows).unwrap(),
        "2.9.0+cu129"
    );
    let for_no_torch = ["a-1+cu124torch2.9-cp312-cp312-win_amd64"];
    assert_eq!(torch_line(&for_no_torch, "", windows), None);
    let added = "[[torch]]\nversion = '2.9.1'\nbuilds = ['cu129']\nplatforms = ['win_amd64']";
    assert_eq!(
        torch_line(&for_windows, added, windows).unwrap(),
        "2.9.1+cu129"
    );

    let for_linux = [
        "a-1+cu129torch2.8-cp312-cp312-linux_x86_64",
        "a-1+cu126torch2.8-cp312-cp312-linux_x86_64",
    ];
    for (gpu, torch) in [("GTX1080", "2.8.0+cu126"), ("RTX5090", "2.8.0+cu129")] {
        let machine = format!("--platform linux_x86_64 --gpu {gpu}");
        assert_eq!(torch_line(&for_linux, "", &machine).unwrap(), torch);
    }
}

#[test]
fn a_builds_own_command_names_the_patch_release_that_built_it() {
    let world = World::new();
    let wheels = ["k2-1+cu126torch2.7.0", "k2-1+cu126torch2.7.1"].map(|name| extension(name, &[]));
    world.publish_folder(&wheels, "");
    let snippets = world.snippets("libraries/k2/index.html");
    assert_eq!(snippets.len(), 2);
    for (_, command) in snippets {
        let release = if command.contains("torch2.7.0") {
            "2.7.0"
        } else {
            "2.7.1"
        };
        assert!(
            command.contains(&format!("\"torch=={release},")),
            "{command}"
        );
    }
}

#[test]
fn pypis_windows_torchvision_fits_only_the_cpu_torch() {
    let sandbox = Sandbox::new();
    let wheel = Wheel::new("torchvision-0.24.0-cp312-cp312-win_amd64.whl", "")
        .header("Requires-Dist: torch==2.9.0");
    sandbox
        .add_wheel("wheels", &wheel.linking(&["libc10.so"]))
        .run(&["build", "wheels"])
        .exits(0);
    for (torch, code) in [("2.9.0", 0), ("2.9.0+cu128", 1)] {
        let line = format!(
            "pick torchvision --site site --python-version 3.12 --platform win_amd64 --torch {torch}"
        );
        sandbox
            .run(&line.split(' ').collect::<Vec<_>>())
            .exits(code);
    }
}

#[test]
fn the_command_for_another_abi_refuses_pytorchs_own_build() {
    let world = World::new();
    world.publish(
        &[("release", ext("1+cu126torch2.8cxx11abiFALSE", "site"))],
        "",
    );
    let command = world.snippet("cu126-torch2.8-cxx98", "pip");
    for (installed, marker) in [("2.8.0+cu126", "-"), ("2.8.0+own", "site")] {
        let venv = world.venv_with_torch(installed);
        venv.shell(Installer::Pip, &command);
        assert_eq!(venv.markers(["ext"]), [marker], "{command}");
    }
}
