//! `[[source]]`: where wheels are listed.

use std::path::{Path, PathBuf};

use super::claims::table_with_claims;
use super::repository::{GitHubRepository, HubRepository};
use crate::label::Label;
use crate::model::{Link, UrlTemplate};
use crate::python::ProjectName;
use crate::report::Origin;

#[derive(Clone, Debug)]
pub(crate) enum SourceKind {
    /// A catalog file, or a folder of wheels or kernels.
    Path(PathBuf),
    /// A catalog or a simple index on the web.
    Url(Link),
    /// `owner/repo`
    GitHub(String),
    /// `owner/repo`, `datasets/owner/repo` or `spaces/owner/repo`, as the config spells it.
    HuggingFace(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// Unique. Pages show it, so it is never a path on this machine.
    pub name: String,
    pub kind: SourceKind,
    pub wheel_url: Option<UrlTemplate>,
    /// What the config claims for all of its wheels.
    pub claims: Label,
    /// The only projects to take from a remote source; all when it is empty.
    pub projects: Vec<ProjectName>,
    /// Publish it although its downloads need a token.
    pub private: bool,
    /// Where the config or the command line names it.
    pub origin: Origin,
}

/// Who publishes a remote source's wheels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Publisher {
    /// `owner/repo`, or a host.
    pub name: String,
    pub page: Link,
}

impl Source {
    /// None for a local source, whose publisher is the site's maintainer.
    pub(crate) fn publisher(&self) -> Option<Publisher> {
        let (name, page) = match &self.kind {
            SourceKind::Path(_) => return None,
            SourceKind::Url(url) => (url.host().to_owned(), url.to_string()),
            SourceKind::GitHub(address) => {
                let repository: GitHubRepository = address.parse().ok()?;
                (repository.name.clone(), repository.page())
            }
            SourceKind::HuggingFace(address) => {
                let repository: HubRepository = address.parse().ok()?;
                (repository.name.clone(), repository.page())
            }
        };
        let page = page.parse().ok()?;
        Some(Publisher { name, page })
    }

    pub(super) fn at(path: &Path, name: String) -> Self {
        Self {
            name,
            kind: SourceKind::Path(path.to_owned()),
            wheel_url: None,
            claims: Label::default(),
            projects: Vec::new(),
            private: false,
            origin: Origin::file(path.display().to_string()),
        }
    }
}

table_with_claims! {
    struct SourceTable {
        /// Shown on the pages, and used by rules and the lock.
        name: Option<String>,
        /// A catalog file or a folder of wheels, relative to this file.
        path: Option<PathBuf>,
        /// A catalog or a simple index on the web.
        #[schemars(with = "Option<String>")]
        url: Option<Link>,
        /// The releases of "owner/repo".
        github: Option<String>,
        /// The files of "owner/repo", "datasets/owner/repo" or "spaces/owner/repo".
        huggingface: Option<String>,
        /// The download URL for bare file names, with {filename}, {path}, {tag}, {project} and {version}.
        #[schemars(with = "Option<String>")]
        wheel_url: Option<UrlTemplate>,
        /// Take only these projects from a remote source.
        #[serde(default)]
        #[schemars(with = "Vec<String>")]
        projects: Vec<ProjectName>,
        /// Publish it although its downloads need a token.
        #[serde(default)]
        private: bool,
    }
}

impl SourceTable {
    pub(super) fn resolve(
        self,
        config: &Path,
        earlier: &[Source],
        origin: Origin,
    ) -> Result<Source, String> {
        let claims = self.claims();
        let (default_name, kind) = match (self.path, self.url, self.github, self.huggingface) {
            (Some(path), None, None, None) => (
                name_of(&path),
                SourceKind::Path(config.with_file_name("").join(path)),
            ),
            (None, Some(url), None, None) => (url.host().to_owned(), SourceKind::Url(url)),
            (None, None, Some(repo), None) => (repo.clone(), SourceKind::GitHub(repo)),
            (None, None, None, Some(repo)) => (repo.clone(), SourceKind::HuggingFace(repo)),
            _ => {
                return Err(
                    "a source needs exactly one of path, url, github and huggingface".to_owned(),
                );
            }
        };
        if matches!(kind, SourceKind::Path(_)) && !self.projects.is_empty() {
            return Err(
                "projects is for remote sources; leave wheels of a path out with a [[rule]]"
                    .to_owned(),
            );
        }
        let name = self
            .name
            .unwrap_or_else(|| unused_name(&default_name, earlier.iter()));
        if earlier.iter().any(|source| source.name == name) {
            return Err(format!("two sources are named `{name}`"));
        }
        Ok(Source {
            name,
            kind,
            wheel_url: self.wheel_url,
            claims,
            projects: self.projects,
            private: self.private,
            origin,
        })
    }
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_stem().map_or_else(
        || "local".to_owned(),
        |stem| stem.to_string_lossy().into_owned(),
    )
}

pub(super) fn unused_name<'a>(wanted: &str, taken: impl Iterator<Item = &'a Source>) -> String {
    let taken: Vec<_> = taken.map(|source| &source.name).collect();
    let numbered = (2..=usize::MAX).map(|number| format!("{wanted}-{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names
        .find(|name| !taken.contains(&name))
        .unwrap_or_default()
}
