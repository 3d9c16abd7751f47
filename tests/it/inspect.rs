//! What `inspect` says of real, tiny libraries, and what their facts do to a folder of wheels.

use serde_json::{Value, json};

use crate::harness::{Installer, REPOSITORY, Sandbox, Server, Venv, Wheel};

const TAGS: &str = "cp312-cp312-linux_x86_64";

fn library(name: &str) -> Vec<u8> {
    fs_err::read(format!("{REPOSITORY}/tests/fixtures/binaries/{name}")).unwrap()
}

/// `stem` is a project and a version.
fn wheel(stem: &str, fixture: &str) -> Wheel {
    Wheel::new(&format!("{stem}-{TAGS}.whl"), "").member("demo/_C.so", library(fixture))
}

fn inspect(wheel: &Wheel) -> Value {
    Sandbox::new()
        .add_wheel(".", wheel)
        .run(&["inspect", &wheel.name, "--json"])
        .exits(0)
        .json()[0]
        .take()
}

#[track_caller]
fn assert_has(record: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(record.get(key), Some(value), "{key} of {record:#}");
    }
}

fn folder(wheels: &[Wheel]) -> Sandbox {
    let sandbox = Sandbox::new();
    for wheel in wheels {
        sandbox.add_wheel("wheels", wheel);
    }
    sandbox
}

fn rows(sandbox: &Sandbox, input: &str) -> Vec<Value> {
    sandbox
        .run(&["list", input, "--json"])
        .exits(0)
        .json()
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn an_extension_shows_its_gpus_runtime_abi_and_floors() {
    let wheel = wheel("demo-1.0", "extension.so")
        .member("demo.libs/libother-1a2b.so.12", library("zstd.so"));
    let record = inspect(&wheel);
    assert_has(
        &record,
        &json!({
            "sha256": wheel.sha256(), "size": wheel.bytes().len(), "native": true, "sass": ["80"], "ptx": ["80"],
            "cuda_runtimes": [13], "toolkits": ["13.5"], "links_torch": true, "stable_abi": false, "cxx11abi": true,
            "glibc": "2.14", "glibcxx": "3.4.21", "gpus_in_part": [],
        }),
    );
    assert_has(
        &record["members"][0],
        &json!({"vendored": true, "sass": ["80", "90a", "100f", "120"], "ptx": ["90a", "120"]}),
    );
}

#[test]
fn each_kind_of_library_is_told_apart() {
    for (fixture, expected) in [
        (
            "extension-old-abi.so",
            json!({"cxx11abi": false, "stable_abi": false}),
        ),
        (
            "extension-stable.so",
            json!({"cxx11abi": null, "stable_abi": true, "links_torch": true}),
        ),
        (
            "extension.dll",
            json!({"sass": ["80"], "cuda_runtimes": [12], "stable_abi": true, "glibc": null}),
        ),
        (
            "plain.so",
            json!({"links_torch": false, "gpus": ["sm80", "sm86", "sm89", "sm90", "sm100", "sm103", "sm120", "sm121"]}),
        ),
        (
            "cpu.so",
            json!({"native": true, "sass": [], "uses_accel": false, "gpus": null}),
        ),
        (
            "rocm.so",
            json!({"uses_accel": true, "other_accels": ["rocm6"], "gpus": null}),
        ),
        ("kernel.cu", json!({"native": false, "members": []})),
    ] {
        assert_has(&inspect(&wheel("demo-1.0", fixture)), &expected);
    }
}

#[test]
fn a_url_is_read_like_a_file_and_people_see_what_disagrees() {
    let wheel = wheel("demo-1.0+cu130", "plain.so")
        .metadata_version("1.0")
        .header("Requires-Dist: torch==2.9.0");
    let sandbox = folder(std::slice::from_ref(&wheel));
    let server = Server::files(&sandbox.path("wheels"));
    let text = sandbox
        .run(&[
            "inspect",
            &format!("{}/{}", server.url, wheel.name.replace('+', "%2B")),
        ])
        .exits(0)
        .stdout;
    assert_eq!(
        text,
        sandbox
            .run(&["inspect", &format!("wheels/{}", wheel.name)])
            .stdout
    );
    for part in [
        "demo 1.0: the file name says 1.0+cu130",
        "torch==2.9.0",
        "SASS 80 90a 100f 120, PTX 90a 120",
    ] {
        assert!(text.contains(part), "{text}");
    }
    sandbox
        .run(&[
            "inspect",
            &format!("{}/gone-1-py3-none-any.whl", server.url),
        ])
        .exits(2)
        .says("404");
    sandbox
        .run(&["inspect", "gone.whl"])
        .exits(2)
        .says("gone.whl");
}

#[test]
fn against_names_what_is_missing_in_a_wheel_or_an_environment() {
    let verdict = |extension: &str, torch_library: &str, torch: &str| {
        let (sandbox, wheel) = (Sandbox::new(), wheel("demo-1.0", extension));
        let (path, bytes) = (format!("torch/lib/{torch_library}"), library(torch));
        let torch = Wheel::new(&format!("torch-2.9.0-{TAGS}.whl"), "").member(&path, bytes.clone());
        sandbox
            .add_wheel(".", &wheel)
            .add_wheel(".", &torch)
            .write(&format!("venv/lib/python3.12/site-packages/{path}"), bytes);
        let run =
            |torch: &str| sandbox.run(&["inspect", &wheel.name, "--json", "--against", torch]);
        let (by_wheel, by_environment) = (run(&torch.name), run("venv"));
        assert_eq!(by_wheel.stdout, by_environment.stdout);
        let against = by_wheel.json()[0]["against"].take();
        by_wheel.exits(i32::from(against["verdict"] == "will not load"));
        format!(
            "{} {}",
            against["verdict"], against["members"][0]["reasons"]
        )
        .replace('"', "")
    };
    for (extension, torch_library, torch, expected) in [
        (
            "extension.so",
            "libc10.so",
            "torch-older.so",
            "no missing symbols null",
        ),
        (
            "extension-stable.so",
            "libc10.so",
            "torch-newer.so",
            "no missing symbols null",
        ),
        (
            "plain.so",
            "libc10.so",
            "torch-cpu.so",
            "no missing symbols null",
        ),
        (
            "extension.so",
            "libc10.so",
            "torch-newer.so",
            "will not load [needs the missing symbol c10::set_device(int)]",
        ),
        (
            "extension-old-abi.so",
            "libc10.so",
            "torch-older.so",
            "will not load [needs the missing symbol c10::warn(std::string)]",
        ),
        (
            "extension.so",
            "libc10.so",
            "torch-cpu.so",
            "will not load [needs libcudart.so.13; this torch brings no CUDA]",
        ),
        (
            "extension.so",
            "libtorch.so",
            "torch-older.so",
            "will not load [needs libc10.so, which this torch lacks]",
        ),
        (
            "extension.dll",
            "c10.dll",
            "c10.dll",
            "will not load [needs cudart64_12.dll; this torch brings no CUDA]",
        ),
        (
            "extension.dll",
            "libc10.so",
            "torch-older.so",
            "will not load [is for another operating system or CPU than this torch]",
        ),
    ] {
        assert_eq!(
            verdict(extension, torch_library, torch),
            expected,
            "{extension} against {torch}"
        );
    }
    Sandbox::new()
        .run(&["inspect", "any.whl", "--against", "."])
        .exits(2)
        .says("holds no torch");
}

#[test]
fn a_corrupt_wheel_is_named_and_the_others_go_on() {
    let good = wheel("good-1.0", "cpu.so");
    let bytes = wheel("demo-1.0", "plain.so").bytes();
    let record = bytes
        .windows(4)
        .position(|window| window == b"PK\x01\x02")
        .unwrap();
    let patched = |offset: usize, value: u32| {
        let mut bytes = bytes.clone();
        bytes[offset..][..4].copy_from_slice(&value.to_le_bytes());
        bytes
    };
    let second = record
        + 4
        + bytes[record + 4..]
            .windows(4)
            .position(|window| window == b"PK\x01\x02")
            .unwrap();
    for (bytes, reason) in [
        (bytes[..bytes.len() / 2].to_vec(), "it is truncated"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n".to_vec(),
            "Git LFS pointer",
        ),
        (Vec::new(), "it is empty"),
        (patched(1000, 0), "demo/_C.so is damaged"),
        (patched(second + 16, 1), "its CRC is wrong"),
        (patched(second + 24, 100), "inflates past its declared size"),
        (
            wheel("demo-1.0", "cpu.so")
                .member("other-1.dist-info/METADATA", "")
                .bytes(),
            "installers take one",
        ),
        (
            wheel("demo-1.0", "cpu.so")
                .member("../outside.py", "")
                .bytes(),
            "outside the environment",
        ),
        (
            wheel("demo-1.0", "cpu.so")
                .header(&" ".repeat(17 << 20))
                .bytes(),
            "past the limit of 16 MiB",
        ),
    ] {
        let (sandbox, bad) = (
            folder(std::slice::from_ref(&good)),
            format!("wheels/demo-1.0-{TAGS}.whl"),
        );
        sandbox.write(&bad, bytes);
        let run = sandbox
            .run(&["inspect", &bad, &format!("wheels/{}", good.name), "--json"])
            .exits(1)
            .says(reason);
        assert_eq!(run.json()[0]["filename"], good.name);
        sandbox
            .run(&["build", "wheels"])
            .exits(0)
            .says("warning[corrupt-wheel]")
            .says(reason);
        let published: Vec<_> = sandbox.files("site/files").into_keys().collect();
        assert!(
            !published.is_empty() && published.iter().all(|path| path.contains("good")),
            "{published:?}"
        );
    }
}

#[test]
fn a_member_past_the_limit_is_refused_unread() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file(
            "demo/zeros",
            zip::write::SimpleFileOptions::default().large_file(true),
        )
        .unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    // The size in the Zip64 field of the directory.
    let size = bytes
        .windows(10)
        .rposition(|window| window == b"demo/zeros")
        .unwrap()
        + 14;
    bytes[size..][..8].copy_from_slice(&(9_u64 << 30).to_le_bytes());
    Sandbox::new()
        .write("bomb.whl", bytes)
        .run(&["inspect", "bomb.whl"])
        .exits(1)
        .says("past the limit of 8 GiB");
}

#[test]
fn an_unlabelled_wheel_is_placed_by_its_pin_and_its_toolkit() {
    let sandbox =
        folder(&[wheel("demo-1.0", "extension.so").header("Requires-Dist: torch==2.9.0")]);
    assert_has(
        &rows(&sandbox, "wheels")[0],
        &json!({"targets": ["cu135-torch2.9"], "archs": ["sm80"], "glibc": "2.14"}),
    );
}

#[test]
fn the_binary_overrules_a_false_abi_or_cuda_major_and_never_the_minor() {
    for (label, fixture, target, is_false) in [
        (
            "cu130torch2.9cxx11abiTRUE",
            "extension-old-abi.so",
            "cu130-torch2.9-cxx98",
            true,
        ),
        ("cu128torch2.9", "extension.so", "cu130-torch2.9", true),
        ("cu130torch2.9", "extension.so", "cu130-torch2.9", false),
        ("cu128torch2.9", "cpu.so", "cu128-torch2.9", false),
    ] {
        let sandbox = folder(&[wheel(&format!("demo-1.0+{label}"), fixture)]);
        let run = sandbox.run(&["list", "wheels", "--json"]);
        assert_eq!(run.json()[0]["targets"], json!([target]), "{label}");
        assert_eq!(
            run.stderr.contains("warning[claims-disagree]"),
            is_false,
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_wheel_without_its_compiled_code_is_withheld() {
    let sandbox = folder(&[Wheel::new(
        &format!("flash_attn-2.8.3+cu128torch2.8-{TAGS}.whl"),
        "",
    )]);
    assert_eq!(
        sandbox
            .run(&["list", "wheels", "--json"])
            .says("no-compiled-code")
            .json()[0]["targets"],
        json!([])
    );
}

#[test]
fn only_a_wheel_known_to_need_no_torch_joins_the_targets_of_its_cuda() {
    let unread = Wheel::new(&format!("unread-1.0+cu130-{TAGS}.whl"), "")
        .member("_C.so", &library("plain.so")[..999]);
    let sandbox = folder(&[
        wheel("anchor-1.0+cu130torch2.9", "extension.so"),
        wheel("free-1.0+cu130", "plain.so"),
        wheel("linked-1.0+cu130", "extension.so"),
        unread,
    ]);
    let rows = sandbox
        .run(&["list", "wheels", "--json"])
        .says("warning[unread-binary]")
        .json();
    let targets: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["targets"].clone())
        .collect();
    assert_eq!(
        json!(targets),
        json!([
            ["cu130-torch2.9"],
            ["cu130", "cu130-torch2.9"],
            ["cu130"],
            ["cu130"]
        ])
    );
}

#[test]
fn a_folder_is_walked_without_its_hidden_folders_or_its_own_site() {
    let (sandbox, wheel) = (Sandbox::new(), wheel("demo-1.0", "cpu.so"));
    sandbox
        .add_wheel("torch2.8/linux/cu128", &wheel)
        .add_wheel("torch2.8/.old", &wheel)
        .write("torch2.8/bad name.whl", "");
    sandbox.write(
        "torch2.8/requirements.txt",
        "https://host.example/other-1.0-py3-none-any.whl",
    );
    sandbox
        .run(&["build", "torch2.8", "--out", "torch2.8/site"])
        .exits(0)
        .says("invalid-name");
    let listed = sandbox
        .run(&[
            "list",
            "torch2.8",
            "--json",
            "--wheel-url",
            "https://host.example/{path}",
        ])
        .json();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_has(
        &listed[0],
        &json!({
            "url": format!("https://host.example/linux/cu128/{}", wheel.name), "tag": "linux/cu128",
            "targets": ["cu128-torch2.8"], "sha256": wheel.sha256(),
        }),
    );
}

#[test]
fn a_wheel_given_singly_or_named_by_a_catalog_beside_it_installs() {
    let (sandbox, wheel) = (
        Sandbox::new(),
        Wheel::new(&format!("demo-1.0-{}.whl", Venv::tags()), "local"),
    );
    sandbox.add_wheel("in/dist", &wheel).write(
        "in/list.csv",
        format!("file,torch,cuda\ndist/{},2.8,12.8\n", wheel.name),
    );
    assert_eq!(
        rows(&sandbox, &format!("in/dist/{}", wheel.name))[0]["sha256"],
        wheel.sha256()
    );
    sandbox.run(&["build", "in/list.csv"]).exits(0);
    let server = Server::files(&sandbox.path("site"));
    let venv = Venv::new(&format!("{}/cu128-torch2.8/simple/", server.url));
    venv.install(Installer::Uv, "demo").exits(0);
    assert_eq!(venv.marker("demo").as_deref(), Some("local"));

    sandbox.write(
        "in/list.csv",
        format!("file,sha256\ndist/{},{}\n", wheel.name, "0".repeat(64)),
    );
    assert_eq!(
        sandbox
            .run(&["list", "in/list.csv", "--json"])
            .says("wrong-hash")
            .json()[0]["targets"],
        json!([])
    );
}
