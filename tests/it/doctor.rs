//! `doctor` on pasted logs, on an installed environment, and with a site.

use serde_json::Value;

use crate::harness::{Installer, REPOSITORY, Run, Sandbox, Venv, Wheel};

fn fixture(path: &str) -> Vec<u8> {
    fs_err::read(format!("{REPOSITORY}/tests/fixtures/{path}")).unwrap()
}

fn log(name: &str) -> String {
    String::from_utf8(fixture(&format!("logs/{name}.log"))).unwrap()
}

fn doctor(log: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    Sandbox::new()
        .write("log", log)
        .run(&[&["doctor", "log"], flags].concat())
}

fn findings(answer: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        ["level", "cause", "package"]
            .map(|key| finding[key].as_str().unwrap_or("-"))
            .join(" ")
    };
    answer["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// Every fixture must give its row of `expected.tsv`, however it was pasted.
fn explains_every_log(paste: impl Fn(&str) -> Vec<u8>) {
    let table = String::from_utf8(fixture("logs/expected.tsv")).unwrap();
    for (name, expected) in table
        .lines()
        .skip(1)
        .map(|row| row.split_once('\t').unwrap())
    {
        let answer = doctor(paste(&log(name)), &["--json"])
            .exits((!expected.starts_with('-')).into())
            .json();
        let first = answer["findings"]
            .get(0)
            .filter(|finding| finding["level"] == "error")
            .unwrap_or(&Value::Null);
        let found = [
            &first["cause"],
            &first["package"],
            &answer["environment"]["python"],
            &answer["environment"]["torch"],
        ];
        assert_eq!(
            found.map(|value| value.as_str().unwrap_or("-")).join("\t"),
            expected,
            "{name}"
        );
    }
}

#[test]
fn each_log_gets_its_cause_package_and_environment() {
    explains_every_log(|log| log.into());
}

#[test]
fn lost_line_breaks_change_nothing() {
    explains_every_log(|log| log.replace('\n', " ").into());
    explains_every_log(|log| log.replace('\n', "").into());
}

#[test]
fn colours_and_powershells_encoding_change_nothing() {
    explains_every_log(|log| {
        let coloured = format!(
            "\u{feff}\x1b[31m{}",
            log.replace('\n', "\x1b[0m\r\n\x1b[1;31m")
        );
        coloured.encode_utf16().flat_map(u16::to_le_bytes).collect()
    });
}

/// The unit tests of `doctor` hold its other fields equal to those that the pages read.
#[test]
fn each_paste_shows_its_environment() {
    let pastes: Value = toml::from_slice(&fixture("pastes.toml")).unwrap();
    for (name, paste) in pastes.as_object().unwrap() {
        let answer = doctor(paste["text"].as_str().unwrap(), &["--json"]).json();
        for field in ["torch", "python", "gpu", "cxx11abi"] {
            assert_eq!(
                answer["environment"][field], paste["shows"][field],
                "{name}"
            );
        }
    }
}

#[test]
fn a_log_without_an_error_earns_only_warnings() {
    let found = |name| findings(&doctor(log(name), &["--json"]).exits(0).json());
    assert_eq!(
        found("cached-build"),
        [
            "warning foreign-site-packages packaging",
            "warning cached-wheel causal-conv1d"
        ]
    );
    assert_eq!(found("dll-alone"), ["warning load-failed sageattention"]);
    assert_eq!(found("clean-install"), [""; 0]);
}

#[test]
fn a_piped_log_is_quoted_with_its_line_numbers() {
    let sandbox = Sandbox::new();
    sandbox.write("log", log("second-attempt"));
    let stdin = std::fs::File::open(sandbox.path("log")).unwrap();
    let said = Run::of(sandbox.command(&["doctor"]).stdin(stdin))
        .exits(1)
        .stdout;
    assert!(
        said.starts_with("Environment: Python 3.11, torch 2.8.0+cu128, CUDA 12.8, Linux x86_64\n"),
        "{said}"
    );
    assert!(
        said.contains("c10::cuda::SetDevice(signed char)\n    9 | ImportError: /opt/env/"),
        "{said}"
    );
}

#[test]
fn a_log_cannot_drive_the_terminal() {
    let said = doctor(
        "\x1b]0;title\x07\x1b[2J\u{202e}\x08 Hash mismatch for `a$(b)` \x1bc\u{9b}1m",
        &[],
    )
    .exits(1)
    .stdout;
    assert!(
        !said.contains(|c: char| c == '\u{202e}' || c.is_control() && c != '\n'),
        "{said:?}"
    );
}

#[test]
fn huge_empty_and_missing_logs_are_refused() {
    let sandbox = Sandbox::new();
    fs_err::File::create(sandbox.path("huge"))
        .unwrap()
        .set_len(100 << 20)
        .unwrap();
    sandbox
        .run(&["doctor", "huge"])
        .exits(2)
        .says("larger than 16 MiB");
    sandbox.run(&["doctor", "absent"]).exits(2).says("absent");
    doctor(" \n", &[]).exits(2).says("the log is empty");
}

/// The JSON of `doctor --site` for a site of these flash-attn builds.
fn prescribed(name: &str, builds: &[&str], flags: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    let urls: Vec<_> = builds
        .iter()
        .map(|build| format!("https://example.org/flash_attn-{build}.whl"))
        .collect();
    sandbox
        .write("wheels.txt", urls.join("\n"))
        .write("log", log(name))
        .run(&["build", "wheels.txt"])
        .exits(0);
    sandbox
        .run(&[&["doctor", "log", "--site", "site", "--json"], flags].concat())
        .exits(1)
        .json()
}

#[test]
fn with_a_site_the_fix_is_a_command() {
    let builds = [
        "2.8.3+cu12torch2.6cxx11abiTRUE-cp311-cp311-linux_x86_64",
        "2.7.4+cu12torch2.6cxx11abiFALSE-cp311-cp311-linux_x86_64",
    ];
    let command = prescribed("new-abi-wheel", &builds, &[])["command"].to_string();
    assert!(
        command.contains("2.7.4%2Bcu12torch2.6cxx11abiFALSE") && command.contains("torch==2.6.0"),
        "{command}"
    );
}

#[test]
fn too_old_a_glibc_is_cured_only_by_a_known_lower_floor() {
    let builds = [
        "3+cu128torch2.8-cp311-cp311-linux_x86_64",
        "2+cu128torch2.8-cp311-cp311-manylinux_2_32_x86_64",
        "1+cu128torch2.8-cp311-cp311-manylinux_2_28_x86_64",
    ];
    let unasked = prescribed("old-glibc-after-a-warning", &builds, &[]);
    assert!(
        unasked["command"].is_null() && unasked["notes"].to_string().contains("add --torch"),
        "{unasked}"
    );
    let command = prescribed(
        "old-glibc-after-a-warning",
        &builds,
        &["--torch", "2.8.0+cu128"],
    )["command"]
        .to_string();
    assert!(command.contains("manylinux_2_28"), "{command}");
}

#[test]
fn a_cpu_torch_is_replaced_by_a_named_build() {
    let answer = prescribed(
        "cpu-torch-library",
        &["2+cu128torch2.8-cp311-cp311-linux_x86_64"],
        &[],
    );
    // PyPI has this build, and `!=` makes pip replace the installed one.
    let torch = "pip install \"torch==2.8.0,!=2.8.0+cpu,";
    assert!(
        answer["command"].as_str().unwrap().starts_with(torch),
        "{answer}"
    );
}

#[test]
fn with_no_log_installed_extensions_are_compared_with_torch_unimported() {
    let binary = |name: &str| fixture(&format!("binaries/{name}.so"));
    let wheel = |name: &str| Wheel::new(&format!("{name}-{}.whl", Venv::tags()), "");
    let sandbox = Sandbox::new();
    let torch =
        wheel("torch-2.8.0").member("torch/version.py", "raise SystemExit(9)\ncuda = '13.0'\n");
    sandbox.add_wheel(
        ".",
        &torch.member("torch/lib/libc10.so", binary("torch-newer")),
    );
    sandbox.add_wheel(
        ".",
        &wheel("stale-1").member("stale/_C.so", binary("extension")),
    );
    sandbox.add_wheel(
        ".",
        &wheel("steady-1").member("steady/_C.so", binary("extension-stable")),
    );
    sandbox.add_wheel(".", &wheel("flash_attn-1"));
    let venv = Venv::new("file:///no-index/");
    venv.install(
        Installer::Uv,
        &format!("--no-index {}*.whl", sandbox.path("").display()),
    )
    .exits(0);
    let python = venv.python().display().to_string();
    let examine = |flags: &[&str]| {
        sandbox
            .run(&[&["doctor", "--json", "--python", &python], flags].concat())
            .exits(1)
            .json()
    };

    let answer = examine(&["--gpu", "sm80"]);
    assert_eq!(
        findings(&answer),
        [
            "error no-compiled-code flash-attn",
            "error torch-abi-mismatch stale"
        ]
    );
    assert_eq!(
        answer["findings"][1]["evidence"][0]["text"],
        "stale/_C.so needs the missing symbol c10::set_device(int)"
    );
    assert_eq!(answer["environment"]["accel"], "cuda13.0");
    let old_machine = findings(&examine(&["--gpu", "sm60", "--glibc", "2.1"]));
    for expected in [
        "error gpu-arch-missing steady",
        "error glibc-too-old steady",
    ] {
        assert!(
            old_machine.contains(&expected.to_owned()),
            "{old_machine:?}"
        );
    }
}
