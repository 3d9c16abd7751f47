//! Tiny installable wheels. Each carries a marker, so that a test can tell which bytes arrived.

use std::fmt::Write as _;
use std::io::{Cursor, Write};
use std::process::Command;

use sha2::Digest;

use super::{REPOSITORY, Run, Sandbox};

#[derive(Clone)]
pub(crate) struct Wheel {
    pub name: String,
    version: String,
    headers: String,
    members: Vec<(String, Vec<u8>)>,
}

impl Wheel {
    /// `marker` becomes `<project>/marker.txt`.
    pub(crate) fn new(name: &str, marker: &str) -> Self {
        let parts: Vec<_> = name.split('-').collect();
        let members = vec![(format!("{}/marker.txt", parts[0]), marker.into())];
        Self {
            name: name.to_owned(),
            version: parts[1].to_owned(),
            headers: String::new(),
            members,
        }
    }

    /// Gives METADATA another version than the file name, as renamed wheels have.
    pub(crate) fn metadata_version(mut self, version: &str) -> Self {
        version.clone_into(&mut self.version);
        self
    }

    /// Adds a line to METADATA.
    pub(crate) fn header(mut self, line: &str) -> Self {
        writeln!(self.headers, "{line}").unwrap();
        self
    }

    pub(crate) fn member(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.members.push((path.to_owned(), bytes.into()));
        self
    }

    /// Adds a compiled library that needs these others, such as `libc10.so` and `libcudart.so.12`.
    pub(crate) fn linking(self, needed: &[&str]) -> Self {
        let path = format!("{}/_C{}.so", self.project(), self.members.len());
        self.member(&path, shared_library("int nothing;", needed))
    }

    /// Makes it an extension of torch for CUDA 12.
    pub(crate) fn extension(self) -> Self {
        self.linking(&["libc10.so", "libcudart.so.12"])
    }

    /// Adds a library of `tests/fixtures/binaries`.
    pub(crate) fn with_binary(self, name: &str) -> Self {
        let bytes = fs_err::read(format!("{REPOSITORY}/tests/fixtures/binaries/{name}")).unwrap();
        let path = format!("{}/{name}", self.project());
        self.member(&path, bytes)
    }

    pub(crate) fn project(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    pub(crate) fn metadata(&self) -> String {
        format!(
            "Metadata-Version: 2.1\nName: {}\nVersion: {}\n{}",
            self.project(),
            self.version,
            self.headers
        )
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let info = format!("{}-{}.dist-info", self.project(), self.version);
        let parts: Vec<_> = self.name.trim_end_matches(".whl").split('-').collect();
        let tag = parts[parts.len() - 3..].join("-");
        let mut members = self.members.clone();
        members.push((format!("{info}/METADATA"), self.metadata().into()));
        members.push((
            format!("{info}/WHEEL"),
            format!("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n").into(),
        ));
        let record = members
            .iter()
            .fold(format!("{info}/RECORD,,\n"), |record, (path, _)| {
                record + path + ",,\n"
            });
        members.push((format!("{info}/RECORD"), record.into()));

        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in members {
            archive
                .start_file(path, zip::write::SimpleFileOptions::default())
                .unwrap();
            archive.write_all(&bytes).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    pub(crate) fn sha256(&self) -> String {
        hex::encode(sha2::Sha256::digest(self.bytes()))
    }
}

/// A real shared library, compiled from C and not stripped, that needs the named ones.
pub(crate) fn shared_library(source: &str, needed: &[&str]) -> Vec<u8> {
    let folder = Sandbox::new();
    folder
        .write("empty.c", "int nothing;")
        .write("own.c", source);
    let compile = |source: &str, name: &str, needed: &[&str]| {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-nostdlib", source, "-o", name]);
        cc.arg(format!("-Wl,--no-as-needed,-soname,{name}"))
            .args(needed);
        Run::of(cc.current_dir(folder.path(""))).exits(0);
    };
    for name in needed {
        compile("empty.c", name, &[]);
    }
    compile("own.c", "own.so", needed);
    fs_err::read(folder.path("own.so")).unwrap()
}
