//! Requirements files and project files: those that users bring, and those that the pages give.

use crate::harness::world::{extension, pure, torch};
use crate::harness::{Installer, Venv, Wheel, World, tool};

const TARGET: &str = "cu126-torch2.9";
const OLD: &str = "ext-1.0+cu126torch2.9";
const NEW: &str = "ext-2.0+cu126torch2.9";

/// The Windows build has the highest local version, which a lock must not take for Linux.
fn for_two_platforms() -> World {
    let world = World::new();
    let windows = |name: &str| {
        Wheel::new(
            &format!("{name}-{0}-{0}-win_amd64.whl", Venv::python_tag()),
            "windows",
        )
    };
    world.upload("pytorch/cu126", &torch("2.9.1+cu126", "pytorch"));
    world.upload("pytorch/cu126", &windows("torch-2.9.1+cu126"));
    world.upload("main", &pure("plain-1.0", "pypi"));
    let wheels = [
        extension(OLD, &["torch"]),
        windows("ext-1.0+d2026.cu126torch2.9"),
    ];
    world.publish_folder(&wheels, "");
    world
}

#[test]
fn the_pages_requirements_file_means_the_same_after_the_site_gains_a_wheel() {
    let world = for_two_platforms();
    let copied = world.snippet(TARGET, "requirements.txt");
    world.publish_folder(&[extension(NEW, &["torch"])], "");
    for installer in Installer::ALL {
        let venv = world.venv();
        venv.write("r.txt", &copied)
            .install(installer, "-r r.txt")
            .exits(0);
        assert_eq!(venv.markers(["ext", "torch"]), [OLD, "pytorch"]);
    }
    let on_a_mac = "-r r.txt --python-platform aarch64-apple-darwin";
    world
        .venv()
        .write("r.txt", &copied)
        .install(Installer::Uv, on_a_mac)
        .exits(1);
}

#[test]
fn the_uv_project_locks_as_copied_and_serves_both_platforms() {
    let (world, other_platform) = (
        for_two_platforms(),
        "--python-platform x86_64-pc-windows-msvc",
    );
    let venv = world.venv();
    venv.write(
        "pyproject.toml",
        world.snippet(TARGET, "pyproject.toml for uv"),
    );
    venv.shell(Installer::Uv, "uv sync --active").exits(0);
    assert_eq!(venv.markers(["ext", "torch"]), [OLD, "pytorch"]);
    venv.shell(
        Installer::Uv,
        &format!("uv sync --active --frozen {other_platform}"),
    )
    .exits(0);
    assert_eq!(venv.markers(["ext", "torch"]), ["windows", "windows"]);
}

#[test]
fn the_poetry_project_installs_as_copied() {
    let world = for_two_platforms();
    let venv = world.venv();
    venv.write(
        "pyproject.toml",
        world.snippet(TARGET, "pyproject.toml for Poetry"),
    );
    venv.shell(
        Installer::Pip,
        &format!("{} install", tool("poetry/bin/poetry").display()),
    )
    .exits(0);
    assert_eq!(venv.markers(["ext", "torch"]), [OLD, "pytorch"]);
}

#[test]
fn the_pdm_snippet_serves_an_existing_project() {
    let world = for_two_platforms();
    let (venv, snippet) = (
        world.venv(),
        world.snippet(TARGET, "To add to a PDM project"),
    );
    let project = format!(
        "[project]\nname = 'app'\nversion = '1'\nrequires-python = '==3.{}.*'\ndependencies = ['plain']\n[tool.pdm]\ndistribution = false\n",
        Venv::python_minor()
    );
    venv.write("pyproject.toml", project + &snippet);
    let command = snippet
        .lines()
        .next()
        .unwrap()
        .strip_prefix("# Then: ")
        .unwrap();
    let settings = format!(
        "PDM_CHECK_UPDATE=false PDM_PYPI_URL=$PIP_INDEX_URL PATH=$PATH:{}",
        tool("pdm/bin").display()
    );
    venv.shell(
        Installer::Pip,
        &format!("{settings} {command} && {settings} pdm sync"),
    )
    .exits(0);
    assert_eq!(
        venv.markers(["ext", "torch", "plain"]),
        [OLD, "pytorch", "pypi"]
    );
}

#[test]
fn rocms_triton_is_bound_to_pytorchs_index() {
    let world = World::new();
    let torch =
        torch("2.9.1+rocm6.4", "pytorch").header("Requires-Dist: pytorch-triton-rocm==3.5.1");
    world.upload("pytorch/rocm6.4", &torch);
    world.upload(
        "pytorch/rocm6.4",
        &pure("pytorch_triton_rocm-3.5.1", "pytorch"),
    );
    let library = Wheel::new(
        &format!("ext-1+rocm6.4torch2.9-{}.whl", Venv::tags()),
        "site",
    );
    world.publish_folder(&[library.linking(&["libc10.so", "libamdhip64.so.6"])], "");
    let poetry = format!("{} install", tool("poetry/bin/poetry").display());
    for (title, command) in [
        ("pyproject.toml for uv", "uv sync --active"),
        ("pyproject.toml for Poetry", &poetry),
    ] {
        let venv = world.venv();
        venv.write("pyproject.toml", world.snippet("rocm6.4-torch2.9", title))
            .shell(Installer::Uv, command)
            .exits(0);
        assert_eq!(
            venv.markers(["ext", "pytorch_triton_rocm"]),
            ["site", "pytorch"]
        );
    }
}

fn with_two_versions() -> World {
    let world = for_two_platforms();
    world.publish_folder(&[extension(NEW, &["torch"])], "");
    world
}

fn write_project(venv: &Venv) {
    let requirements = "# a project\r\ntorch>=2.4  # any\r\n-r more/base.txt\r\n\
        winonly ; sys_platform == 'win32'\r\next>=2 ; python_version < '3'\r\n";
    // PowerShell saves UTF-16.
    let utf_16 = "\u{feff}".encode_utf16().chain(requirements.encode_utf16());
    venv.write(
        "requirements.txt",
        utf_16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .write("more/base.txt", "-c pins.txt\nExt >=0.5\nplain\n")
    .write("more/pins.txt", "ext==1.0\n");
}

#[test]
fn pick_takes_a_projects_requirements_with_their_pins_markers_and_includes() {
    let world = with_two_versions();
    for installer in Installer::ALL {
        let venv = world.venv_with_torch("2.9.1+cu126");
        write_project(&venv);
        world.pick_and_run(&venv, installer, "-r requirements.txt");
        assert_eq!(
            venv.markers(["ext", "plain", "torch"]),
            [OLD, "pypi", "own 2.9.1+cu126"]
        );
    }
}

#[test]
fn pick_writes_its_plan_as_a_file_for_an_empty_environment() {
    let world = with_two_versions();
    let here = world.venv_with_torch("2.9.1+cu126");
    here.write("r.txt", "torch\next<2\nplain\n");
    for (format, file, command) in [
        ("requirements", "r.txt", "pip install -r r.txt"),
        ("uv", "pyproject.toml", "uv sync --active"),
    ] {
        let text = world
            .pick(
                &here,
                Installer::Pip,
                &format!("-r r.txt --format {format}"),
            )
            .exits(0)
            .stdout;
        let elsewhere = world.venv();
        elsewhere
            .write(file, text)
            .shell(Installer::Pip, command)
            .exits(0);
        assert_eq!(
            elsewhere.markers(["ext", "plain", "torch"]),
            [OLD, "pypi", "pytorch"]
        );
    }
}

#[test]
fn a_requirements_file_that_cannot_be_followed_names_the_cause() {
    let world = with_two_versions();
    let venv = world.venv_with_torch("2.9.1+cu126");
    for (text, code, cause) in [
        (
            "ext\ntorch==2.8.0",
            1,
            "torch 2.9.1+cu126 is installed, which is never replaced",
        ),
        ("ext==3", 1, "no version satisfies ext==3"),
        ("ext\n\next = 1", 2, "r.txt:3"),
        ("-r r.txt", 2, "include each other"),
        ("-r absent.txt", 2, "absent.txt"),
    ] {
        let picked = world.pick(venv.write("r.txt", text), Installer::Pip, "-r r.txt");
        assert_eq!(picked.exits(code).says(cause).stdout, "");
    }
}

/// Runs `pick` with each installer beside PyPI's torch and `had`, with these files in its folder.
#[track_caller]
fn picks<const N: usize>(
    world: &World,
    had: &[Wheel],
    files: &[(&str, &str)],
    arguments: &str,
    expected: [(&str, &str); N],
) {
    for installer in Installer::ALL {
        let venv = world.venv_with_torch("2.9.1");
        for wheel in had {
            venv.put(wheel);
        }
        for (path, text) in files {
            venv.write(path, text);
        }
        world.pick_and_run(&venv, installer, arguments);
        assert_eq!(
            venv.markers(expected.map(|(module, _)| module)),
            expected.map(|(_, marker)| marker),
            "{installer:?}"
        );
    }
}

const EXT: &str = "ext-1.0+cu128torch2.9";

#[test]
fn a_library_that_only_a_package_from_pypi_requires_comes_from_the_site() {
    let world = World::new();
    world.upload("main", &pure("app-1", "pypi").header("Requires-Dist: ext"));
    world.publish_folder(
        &[
            extension(EXT, &[]),
            extension("top-1+cu128torch2.9", &[]),
            extension("top-2+cu128torch2.9", &["app"]),
        ],
        "",
    );
    picks(
        &world,
        &[],
        &[("r.txt", "app\ntop")],
        "-r r.txt",
        [("ext", EXT)],
    );
    picks(&world, &[], &[], "top", [("ext", EXT)]);

    let venv = world.venv_with_torch("2.9.1");
    let picked = world.pick(
        venv.write("r.txt", "app\ntop==1"),
        Installer::Pip,
        "-r r.txt",
    );
    picked
        .exits(0)
        .says("name that one too: the site's constraints would give another top");
}

#[test]
fn constraints_and_markers_reach_dependencies_and_lines_with_urls() {
    let world = World::new();
    world.publish_folder(
        &[
            extension(EXT, &[]),
            extension("ext-2.0+cu128torch2.9", &[]),
            extension("top-1+cu128torch2.9", &["ext"]),
        ],
        "",
    );
    picks(
        &world,
        &[],
        &[("r.txt", "-c c.txt\ntop"), ("c.txt", "ext==1.0")],
        "-r r.txt",
        [("ext", EXT)],
    );
    let by_platform = "ext @ https://h.example/ext-1-py3-none-win_amd64.whl ; sys_platform == 'win32'\next<2 ; sys_platform == 'linux'";
    picks(
        &world,
        &[],
        &[("r.txt", by_platform)],
        "-r r.txt",
        [("ext", EXT)],
    );
}

#[test]
fn installed_packages_and_extras_hide_no_dependency() {
    let world = World::new();
    let lib = pure("lib-1", "site")
        .header("Provides-Extra: gpu")
        .header("Requires-Dist: ext ; extra == 'gpu'");
    let acme = pure("acme-1", "site").header("Requires-Dist: ext");
    let wheels = [
        extension(EXT, &[]),
        extension("top-1+cu128torch2.9", &["lib[gpu]"]),
        extension("user-1+cu128torch2.9", &["acme"]),
        lib,
        acme.clone(),
    ];
    world.publish_folder(&wheels, "");
    picks(&world, &[], &[], "lib top", [("ext", EXT)]);
    picks(
        &world,
        &[acme, extension("ext-1.0+cu128torch2.8", &[])],
        &[],
        "user",
        [("ext", EXT)],
    );
}

#[test]
fn without_torch_a_file_that_needs_none_installs_none() {
    let (world, plain) = (with_two_versions(), "plain");
    let venv = world.venv();
    world.pick_and_run(venv.write("r.txt", plain), Installer::Pip, "-r r.txt");
    assert_eq!(venv.markers([plain, "torch"]), ["pypi", "-"]);
}
