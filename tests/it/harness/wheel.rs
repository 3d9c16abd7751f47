//! Tiny installable wheels. Each carries a marker, so that a test can tell which bytes arrived.

use std::fmt::Write as _;
use std::io::{Cursor, Write};

use sha2::Digest;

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

    fn project(&self) -> &str {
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
