//! A scratch folder in which to write catalogs and wheels, and to run `wheelgrid`.

pub(crate) mod extension;
pub(crate) mod installer;
pub(crate) mod listed;
pub(crate) mod mock;
pub(crate) mod server;
pub(crate) mod wheel;
pub(crate) mod world;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) use installer::{Installer, Venv};
pub(crate) use listed::Listed;
pub(crate) use server::Server;
pub(crate) use wheel::Wheel;
pub(crate) use world::World;

pub(crate) const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// A program in one of the private environments that `scripts/test` makes.
pub(crate) fn tool(path: &str) -> PathBuf {
    let tool = Path::new(REPOSITORY).join("target/tools").join(path);
    assert!(
        tool.exists(),
        "{} is missing: run the tests with scripts/test",
        tool.display()
    );
    tool
}

pub(crate) struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of a folder of `tests/fixtures`.
    pub(crate) fn with_fixture(name: &str) -> Self {
        let sandbox = Self::new();
        let fixture = format!("{REPOSITORY}/tests/fixtures/{name}/.");
        Run::of(
            Command::new("cp")
                .arg("-r")
                .arg(fixture)
                .arg(sandbox.path("")),
        )
        .exits(0);
        sandbox
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, bytes).unwrap();
        self
    }

    pub(crate) fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    pub(crate) fn add_wheel(&self, folder: &str, wheel: &Wheel) -> &Self {
        self.write(&format!("{folder}/{}", wheel.name), wheel.bytes())
    }

    /// Every file under a folder, by its relative path.
    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let files = walkdir::WalkDir::new(&root)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file());
        let relative = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
        files
            .map(|entry| (relative(entry.path()), fs_err::read(entry.path()).unwrap()))
            .collect()
    }

    /// `wheelgrid` in this folder, cut off from this machine's tokens, cache and CI.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wheelgrid"));
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path(".home"));
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

/// A finished process.
#[derive(Debug)]
pub(crate) struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that stderr holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "stderr lacks `{text}`:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text),
            "stderr has `{text}`:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}
