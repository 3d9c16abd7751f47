//! What a column means, going by its header.

use compact_str::CompactString;

use super::field::Field;
use crate::label::{BuildColumn, Excerpt, Label, Quote, Versions, find_by_header};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Library,
    Version,
    Status,
    File,
    Log,
    /// Its cells describe the build. The header is quoted with each of them.
    Build(BuildColumn, CompactString),
    /// Its cells state a fact about the file itself.
    Field(Field),
    /// A column of a matrix, headed by part of a build: `cu128`, `Python 3.12`.
    Matrix(Excerpt),
    /// Notes, or a column of a matrix that is headed by a library.
    Other(String),
}

impl Column {
    pub(super) fn named(header: &str) -> Self {
        if let Some(known) = Self::known(header) {
            return known;
        }
        // `llama-cpp-python-cpu` and `flash-attn (CUDA 12)` head libraries, not builds.
        match Quote::Tag(header.into()).read() {
            Some(build) if !build.is_empty() && Label::is_all_label(header) => Self::Matrix(build),
            _ => Self::Other(header.to_owned()),
        }
    }

    /// The column that `header` is a usual name for.
    pub(super) fn known(header: &str) -> Option<Self> {
        find_by_header(header, Self::by_key)
            .or_else(|| Some(Self::Build(BuildColumn::named(header)?, header.into())))
    }

    fn by_key(key: &str) -> Option<Self> {
        Some(match key {
            "lib" | "library" | "libraries" | "project" | "package" | "pkg" | "name" | "module"
            | "distribution" | "extension" => Self::Library,
            "version" | "ver" | "packageversion" | "libversion" | "libraryversion" => Self::Version,
            "status" | "buildstatus" | "result" | "outcome" | "state" | "built" => Self::Status,
            "file" | "wheel" | "whl" | "wheelfile" | "url" | "link" | "href" | "download"
            | "downloadurl" | "downloadlink" | "browserdownloadurl" | "wheelurl" | "fileurl"
            | "wheellink" | "path" | "asset" | "artifact" | "rfile" => Self::File,
            "log" | "logurl" | "buildlog" => Self::Log,
            "sha256" | "sha256sum" | "sha256hash" | "hash" | "checksum" | "digest" => {
                Self::Field(Field::Sha256)
            }
            "size" | "bytes" | "sizebytes" | "filesize" => Self::Field(Field::Size),
            "uploadtime" | "uploaded" | "uploadedat" | "uploadtimestamp" | "uploadtimeiso8601"
            | "createdat" => Self::Field(Field::Uploaded),
            "requirespython" | "pythonrequires" => Self::Field(Field::RequiresPython),
            "yanked" | "yankedreason" | "yank" => Self::Field(Field::Yanked),
            _ => return None,
        })
    }

    pub(super) fn is_matrix(&self) -> bool {
        matches!(self, Self::Matrix(_))
    }

    pub(super) fn is_tag(&self) -> bool {
        matches!(self, Self::Build(BuildColumn::Tag, _))
    }

    /// What its bare numbers are versions of.
    pub(super) fn versions(&self) -> Option<Versions> {
        match self {
            Self::Build(BuildColumn::Versions(versions), _) => Some(*versions),
            _ => None,
        }
    }
}
