//! The simple repository API: PEP 503 HTML and PEP 691 JSON, both from one value.

use askama::Template;
use itertools::Itertools;
use serde::Serialize;

use super::links::Href;
use super::{File, Stage};
use crate::install::{Address, Hashed};
use crate::matrix::{Build, Index, IndexedLibrary, Matrix};
use crate::model::Sha256;
use crate::python::{ProjectName, RequiresPython};

pub(super) fn files<'a>(matrix: &'a Matrix<'_>) -> Vec<File<'a>> {
    let mut files = Vec::new();
    for index in matrix.indexes_with_wheels() {
        let folder = format!("{}simple", index.folder());
        for held in index.libraries_with_wheels() {
            let project = matrix[held.id].name;
            let page = move || ProjectPage::new(matrix, index, held);
            files.push(File::html(
                format!("{folder}/{project}/index.html"),
                Stage::Projects,
                page,
            ));
            files.push(File::json(
                format!("{folder}/{project}/index.json"),
                Stage::Projects,
                page,
            ));
        }
        let projects = move || {
            index
                .libraries_with_wheels()
                .map(|held| Project {
                    name: matrix[held.id].name,
                })
                .collect()
        };
        let root = move || RootPage {
            meta: Meta { api_version: "1.0" },
            target: &index.name,
            projects: projects(),
        };
        files.push(File::html(
            format!("{folder}/index.html"),
            Stage::Roots,
            root,
        ));
        files.push(File::json(
            format!("{folder}/index.json"),
            Stage::Roots,
            root,
        ));
    }
    files
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Meta {
    api_version: &'static str,
}

#[derive(Template, Serialize)]
#[template(path = "simple/root.html")]
struct RootPage<'a> {
    meta: Meta,
    #[serde(skip)]
    target: &'a str,
    projects: Vec<Project<'a>>,
}

#[derive(Serialize)]
struct Project<'a> {
    name: &'a ProjectName,
}

#[derive(Template, Serialize)]
#[template(path = "simple/project.html")]
struct ProjectPage<'a> {
    meta: Meta,
    name: &'a ProjectName,
    #[serde(skip_serializing_if = "Option::is_none")]
    versions: Option<Vec<String>>,
    files: Vec<FileLink<'a>>,
}

impl<'a> ProjectPage<'a> {
    fn new(matrix: &'a Matrix<'_>, index: &Index<'_>, held: &'a IndexedLibrary<'_>) -> Self {
        let root = if index.target.is_simple() {
            "../../"
        } else {
            "../../../"
        };
        let builds = matrix.builds_at(&held.listed);
        // Version 1.1 requires the size of every file (PEP 700).
        let has_sizes = builds
            .clone()
            .all(|build| build.listing.file.size.is_some());
        Self {
            meta: Meta {
                api_version: if has_sizes { "1.1" } else { "1.0" },
            },
            name: matrix[held.id].name,
            versions: has_sizes.then(|| {
                builds
                    .clone()
                    .map(Build::served_version)
                    .unique()
                    .map(|version| version.to_string())
                    .collect()
            }),
            files: builds
                .filter_map(|build| FileLink::new(build, root))
                .collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct FileLink<'a> {
    filename: &'a str,
    url: Address<'a>,
    hashes: Hashes,
    #[serde(skip_serializing_if = "Option::is_none")]
    requires_python: Option<&'a RequiresPython>,
    #[serde(skip_serializing_if = "Option::is_none")]
    core_metadata: Option<Hashes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    yanked: Option<Yanked<'a>>,
}

#[derive(Serialize)]
struct Hashes {
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<Sha256>,
}

/// The reason for a yank. JSON takes `true` in place of an empty one.
struct Yanked<'a>(&'a str);

impl Serialize for Yanked<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_empty() {
            serializer.serialize_bool(true)
        } else {
            serializer.serialize_str(self.0)
        }
    }
}

impl<'a> FileLink<'a> {
    fn new(build: &'a Build<'_>, root: &'a str) -> Option<Self> {
        let (url, file) = (Address::indexed(build, root)?, &build.listing.file);
        // A sidecar that is advertised and missing stops pip and uv, and pip appends
        // `.metadata` even to a query.
        let has_sidecar = match url {
            Address::Remote(link) => file.has_sidecar && !link.has_query(),
            Address::OnSite(..) => true,
            Address::Resolved(_) => false,
        };
        Some(Self {
            filename: build.served_name(),
            url,
            hashes: Hashes {
                sha256: file.sha256,
            },
            requires_python: build.needs.requires_python.as_ref(),
            core_metadata: match &file.metadata {
                Some(metadata) if has_sidecar => Some(Hashes {
                    sha256: Some(metadata.sha256),
                }),
                _ => None,
            },
            size: file.size,
            upload_time: file.uploaded.map(|time| format!("{time:.0}")),
            yanked: build.yanked.map(Yanked),
        })
    }

    fn href(&self) -> Href<'a> {
        Href(Hashed(self.url, self.hashes.sha256))
    }
}
