//! `[[source]]`: where wheels are listed.

use std::path::{Path, PathBuf};

use super::claims::table_with_claims;
use super::filters::{Filters, Projects};
use super::repository::{AddressError, GitHubRepository, HubRepository};
use crate::label::Label;
use crate::model::{Link, UrlTemplate};
use crate::python::ParseError;
use crate::report::Origin;

#[derive(Clone, Debug)]
pub(crate) enum SourceKind {
    /// A catalog file, or a folder of wheels or kernels.
    Path(PathBuf),
    /// A catalog or a simple index on the web.
    Url(Link),
    GitHub(GitHubRepository),
    HuggingFace(HubRepository),
}

impl SourceKind {
    /// See [`Source::identity`].
    pub(crate) fn identity(&self) -> String {
        // Both services ignore the case of names.
        match self {
            Self::GitHub(repository) => format!("github:{repository}").to_lowercase(),
            Self::HuggingFace(repository) => format!("huggingface:{repository}").to_lowercase(),
            Self::Url(url) => format!("url:{}", without_spelling(url)),
            Self::Path(path) => {
                let name = path.file_name().unwrap_or(".".as_ref());
                format!("path:{}", name.display())
            }
        }
    }
}

/// `host/simple` for `http://host/simple/` and for `https://host/simple/index.html` alike.
fn without_spelling(url: &Link) -> &str {
    let url = url.as_str();
    let place = url.split_once("://").map_or(url, |(_, place)| place);
    place.trim_end_matches("/index.html").trim_end_matches('/')
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// Unique. Pages show it, so it is never a path on this machine.
    pub name: String,
    pub kind: SourceKind,
    pub wheel_url: Option<UrlTemplate>,
    /// What the config claims for all of its wheels.
    pub claims: Label,
    pub projects: Projects,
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
    pub(super) fn at(path: &Path, name: String) -> Self {
        Self {
            name,
            kind: SourceKind::Path(path.to_owned()),
            wheel_url: None,
            claims: Label::default(),
            projects: Projects::Unstated,
            private: false,
            origin: Origin::file(path.display().to_string()),
        }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.kind, SourceKind::Path(_))
    }

    /// What makes it the same source from one run to the next: `github:owner/repo`,
    /// `url:host/simple` or `path:wheels.csv`.
    ///
    /// It does not depend on the source's name, position or filters, or on how its address is
    /// spelled. It holds no folder of this machine, so it may be published. Two sources share it
    /// when they take different parts of one repository, or are files of one name.
    pub(crate) fn identity(&self) -> String {
        self.kind.identity()
    }

    pub(crate) fn filters(&self) -> Filters {
        let mut filters = Filters::default();
        if let Projects::Only(projects) = &self.projects {
            filters.projects = Some(projects.clone());
        }
        match &self.kind {
            SourceKind::Url(_) => filters.wheel_url.clone_from(&self.wheel_url),
            SourceKind::HuggingFace(repository) => filters.tree = repository.tree(),
            SourceKind::Path(_) | SourceKind::GitHub(_) => {}
        }
        filters
    }

    /// None for a local source, whose publisher is the site's maintainer.
    pub(crate) fn publisher(&self) -> Option<Publisher> {
        let (name, page) = match &self.kind {
            SourceKind::Path(_) => return None,
            SourceKind::Url(url) => (url.host(), url.clone()),
            SourceKind::GitHub(repository) => (&*repository.name, repository.page().parse().ok()?),
            SourceKind::HuggingFace(repository) => {
                (&*repository.name, repository.page().parse().ok()?)
            }
        };
        let name = name.to_owned();
        Some(Publisher { name, page })
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum SourceError {
    #[error("a source needs exactly one of path, url, github and huggingface")]
    NoSinglePlace,
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Project(#[from] ParseError),
    #[error("projects is for remote sources; leave wheels of a path out with a [[rule]]")]
    ProjectsOfPath,
    #[error("two sources are named `{0}`")]
    NameTaken(String),
    #[error("the source's name looks like an address with a secret, which the site would publish")]
    SecretName,
}

table_with_claims! {
    struct SourceTable {
        /// Shown on the pages, and used by rules.
        name: Option<String>,
        /// A catalog file or a folder of wheels, relative to this file.
        path: Option<PathBuf>,
        /// A catalog or a simple index on the web.
        #[schemars(with = "Option<String>")]
        url: Option<Link>,
        /// The releases of "owner/repo", or of a repository's web address.
        github: Option<String>,
        /// The files of "owner/repo", "datasets/owner/repo", "spaces/owner/repo" or "kernels/owner/repo".
        huggingface: Option<String>,
        /// The download URL for bare file names, with {filename}, {path}, {tag}, {project} and {version}.
        #[schemars(with = "Option<String>")]
        wheel_url: Option<UrlTemplate>,
        /// The projects to take from a remote source, and to trust it for. `["*"]` means all.
        #[serde(default)]
        projects: Vec<String>,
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
    ) -> Result<Source, SourceError> {
        let claims = self.claims();
        let (kind, default_name) = match (self.path, self.url, self.github, self.huggingface) {
            (Some(path), None, None, None) => {
                if !self.projects.is_empty() {
                    return Err(SourceError::ProjectsOfPath);
                }
                let beside_config = config.with_file_name("").join(&path);
                (SourceKind::Path(beside_config), name_of(&path))
            }
            (None, Some(url), None, None) => (SourceKind::Url(url.clone()), url.host().to_owned()),
            (None, None, Some(address), None) => (SourceKind::GitHub(address.parse()?), address),
            (None, None, None, Some(address)) => {
                (SourceKind::HuggingFace(address.parse()?), address)
            }
            _ => return Err(SourceError::NoSinglePlace),
        };
        let name = match self.name {
            Some(name) if name.contains("://") && Link::hide_secrets(&name) != name => {
                return Err(SourceError::SecretName);
            }
            Some(name) if earlier.iter().any(|source| source.name == name) => {
                return Err(SourceError::NameTaken(name));
            }
            Some(name) => name,
            None => unused_name(&default_name, earlier.iter()),
        };
        Ok(Source {
            name,
            kind,
            wheel_url: self.wheel_url,
            claims,
            projects: Projects::parse(&self.projects)?,
            private: self.private,
            origin,
        })
    }
}

/// The default name of a local source.
pub(crate) fn name_of(path: &Path) -> String {
    match path.file_stem() {
        Some(stem) => stem.to_string_lossy().into_owned(),
        None => "local".to_owned(),
    }
}

/// `wanted`, or the first of `wanted-2`, `wanted-3` and so on that no source has.
pub(super) fn unused_name<'a>(wanted: &str, sources: impl Iterator<Item = &'a Source>) -> String {
    let taken: Vec<_> = sources.map(|source| &source.name).collect();
    let mut name = wanted.to_owned();
    let mut number = 1;
    while taken.contains(&&name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(table: &str) -> Source {
        let table: SourceTable = toml::from_str(table).unwrap();
        let config = Path::new("/home/me/wheelgrid.toml");
        table.resolve(config, &[], Origin::file("")).unwrap()
    }

    #[test]
    fn an_identity_ignores_spelling_filters_and_this_machine() {
        for (table, identity) in [
            ("github = 'O/R'\nprojects = ['a']", "github:o/r"),
            ("github = 'https://github.com/o/r.git/'", "github:o/r"),
            (
                "github = 'https://h.example/o/r'",
                "github:https://h.example/o/r",
            ),
            (
                "huggingface = 'https://hf.co/models/O/r'",
                "huggingface:o/r",
            ),
            (
                "huggingface = 'spaces/o/r/tree/v1/w'",
                "huggingface:spaces/o/r",
            ),
            (
                "url = 'http://H.example:80/simple/'",
                "url:h.example/simple",
            ),
            (
                "url = 'https://h.example/simple/index.html'",
                "url:h.example/simple",
            ),
            ("path = '../secret/w.csv'\nname = 'ours'", "path:w.csv"),
        ] {
            assert_eq!(source(table).identity(), identity);
        }
    }

    #[test]
    fn a_publisher_is_a_repository_or_a_host() {
        let publisher = |table| {
            let Publisher { name, page } = source(table).publisher()?;
            Some(format!("{name} {page}"))
        };
        assert_eq!(
            publisher("huggingface = 'datasets/o/r/tree/v1'").unwrap(),
            "o/r https://huggingface.co/datasets/o/r"
        );
        assert_eq!(
            publisher("url = 'https://h.example/w.md'").unwrap(),
            "h.example https://h.example/w.md"
        );
        assert_eq!(publisher("path = 'w.csv'"), None);
    }
}
