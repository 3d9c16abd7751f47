//! `doctor` and the pages' `readPaste`, which runs in node, must read a log alike.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{Log, setup_shown};
use crate::python::Os;
use crate::signs::signs_json;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

type Reading = Map<String, Value>;

fn read_by_page(pastes: &[String]) -> Vec<Reading> {
    let signs: Value = serde_json::from_str(&signs_json()).unwrap();
    let input = tempfile::NamedTempFile::new().unwrap();
    fs_err::write(
        input.path(),
        json!({ "signs": signs, "pastes": pastes }).to_string(),
    )
    .unwrap();
    let output = Command::new("node")
        .arg(format!("{TESTS}/browser/read-pastes.js"))
        .arg(input.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The environment of `doctor --json` and what it leaves out, in the page's spelling.
fn read_by_doctor(paste: &str) -> Reading {
    let setup = setup_shown(&Log::read(paste.as_bytes()).unwrap());
    let printed = setup.to_json();
    let torch = setup.torch.as_ref();
    let version = torch
        .map(|torch| torch.version.to_string())
        .unwrap_or_default();
    let container = torch.and_then(|torch| torch.container);
    let fields = json!({
        "torch": printed["torch"],
        "local": version.split_once('+').map(|(_, local)| local),
        "accel": setup.accel().map(|accel| accel.to_minor().local_version()),
        "container": container.map(|it| format!("{}.{:02}", it.major(), it.minor().unwrap())),
        "python": printed["python"],
        "os": setup.os.map(|os| match os {
            Os::Linux => "linux",
            Os::Windows => "win",
            Os::Mac => "macosx",
        }),
        "cpu": setup.cpu.map(<&str>::from),
        "gpu": printed["gpu"],
        "cxx11abi": printed["cxx11abi"],
    });
    let mut reading: Reading = serde_json::from_value(fields).unwrap();
    reading.retain(|_, value| !value.is_null());
    reading
}

fn assert_read_alike(pastes: &[String]) {
    for (paste, mut by_page) in pastes.iter().zip_eq(read_by_page(pastes)) {
        // `doctor` has no use for a name, and drops leading zeros from a version as PEP 440 does.
        by_page.remove("gpu_name");
        if let Some(Value::String(local)) = by_page.get_mut("local") {
            let version: crate::python::Version = format!("0+{local}").parse().unwrap();
            *local = version.to_string().replacen("0+", "", 1);
        }
        assert_eq!(by_page, read_by_doctor(paste), "{paste}");
    }
}

/// Each paste of `pastes.toml`, with what it shows.
fn pastes() -> (Vec<String>, Vec<Reading>) {
    #[derive(serde::Deserialize)]
    struct Paste {
        text: String,
        shows: Reading,
    }
    let file = fs_err::read_to_string(format!("{TESTS}/fixtures/pastes.toml")).unwrap();
    let named: std::collections::BTreeMap<String, Paste> = toml::from_str(&file).unwrap();
    named
        .into_values()
        .map(|paste| (paste.text, paste.shows))
        .unzip()
}

fn logs_and_pastes() -> Vec<String> {
    let (mut texts, _) = pastes();
    let folder = fs_err::read_dir(format!("{TESTS}/fixtures/logs")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()).sorted() {
        if path.extension().unwrap() == "log" {
            texts.push(fs_err::read_to_string(path).unwrap());
        }
    }
    texts
}

#[test]
fn each_paste_shows_its_environment() {
    let (texts, expected) = pastes();
    for (text, by_page, shows) in itertools::izip!(&texts, read_by_page(&texts), expected) {
        assert_eq!(by_page, shows, "{text}");
    }
    assert_read_alike(&texts);
}

#[test]
fn every_log_is_read_alike_however_it_was_pasted() {
    let line_breaks = [
        "\n",
        " ",
        "",
        "\r\n",
        "\x1b[0m\n#8 0.31 ␛[1;31m",
        "\u{a0}│\n> ",
    ];
    let texts = logs_and_pastes();
    let ways = texts.iter().cartesian_product(line_breaks);
    assert_read_alike(
        &ways
            .map(|(text, with)| text.replace('\n', with))
            .collect_vec(),
    );
}

#[test]
fn logs_that_follow_each_other_are_read_alike() {
    let texts = logs_and_pastes();
    let pairs = texts.iter().cartesian_product(&texts).step_by(11);
    assert_read_alike(
        &pairs
            .map(|(first, second)| format!("{first}\n{second}"))
            .collect_vec(),
    );
}

#[test]
fn the_page_reads_the_end_of_a_huge_paste() {
    let paste = format!("Python 3.9.1\n{}\ntorch 2.8.0", "x".repeat(2_000_000));
    assert_eq!(json!(read_by_page(&[paste])), json!([{ "torch": "2.8.0" }]));
}
