//! From what someone pastes after `--source` to a `[[source]]` of the config.

use std::path::Path;

use itertools::Itertools;

use crate::config::{GitHubRepository, HubRepository};
use crate::model::Link;

/// The folder of the config, in the repository.
pub(super) const CATALOGS: &str = "catalogs";

const GITHUB_HOSTS: [&str; 2] = ["github.com", "www.github.com"];
const HUB_HOSTS: [&str; 3] = ["huggingface.co", "www.huggingface.co", "hf.co"];

/// `docs/typo.md` looks like `OWNER/REPO`, and is a file that is not there.
const FILE_EXTENSIONS: [&str; 8] = ["md", "csv", "tsv", "txt", "json", "html", "toml", "whl"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum NewSource {
    /// Relative to the config if it is in the repository, and with forward slashes.
    Path(String),
    GitHub(String),
    HuggingFace(String),
    Url(Link),
}

impl NewSource {
    /// `repository` is the folder that `init` writes to.
    pub(super) fn parse(text: &str, repository: &Path) -> Result<Self, String> {
        for path in [Path::new(text), &repository.join(text)] {
            if path.exists() {
                return Self::of_path(path, repository).map_err(|error| error.to_string());
            }
        }
        let address = with_scheme(text);
        if address.contains("://") {
            let link = address
                .parse()
                .map_err(|reason| format!("the source's URL cannot be used: {reason}"))?;
            return Ok(Self::of_link(link));
        }
        if let Some(source) = Self::of_repository_name(text.trim_end_matches('/')) {
            return Ok(source);
        }
        let may_hold_secret = text.contains(['@', '?', '#']);
        let subject = if may_hold_secret {
            "the source".to_owned()
        } else {
            format!("`{text}`")
        };
        Err(format!("{subject} is no file or folder, URL or OWNER/REPO"))
    }

    /// Its line in the config.
    pub(super) fn line(&self) -> String {
        let (key, value) = match self {
            Self::Path(path) => ("path", path.as_str()),
            Self::GitHub(name) => ("github", name.as_str()),
            Self::HuggingFace(name) => ("huggingface", name.as_str()),
            Self::Url(link) => ("url", link.as_str()),
        };
        format!("{key} = {}", toml::Value::from(value))
    }

    /// A config that was written on Windows is read on Linux, by the workflow.
    fn of_path(path: &Path, repository: &Path) -> std::io::Result<Self> {
        let real_path = fs_err::canonicalize(path)?;
        let inside = match repository.canonicalize() {
            Ok(repository) => real_path.strip_prefix(repository).ok(),
            Err(_) => None,
        };
        let from_config = match inside {
            Some(inside) => match inside.strip_prefix(CATALOGS) {
                Ok(beside) if beside != Path::new("") => beside.to_owned(),
                _ => Path::new("..").join(inside),
            },
            None => std::path::absolute(path)?,
        };
        let text = from_config.to_string_lossy();
        Ok(Self::Path(text.replace(std::path::MAIN_SEPARATOR, "/")))
    }

    fn of_link(link: Link) -> Self {
        let path = link.path().trim_end_matches('/');
        if HUB_HOSTS.contains(&link.host()) && path.parse::<HubRepository>().is_ok() {
            return Self::HuggingFace(path.to_owned());
        }
        if GITHUB_HOSTS.contains(&link.host())
            && let Some(repository) = github_repository(path)
        {
            return Self::GitHub(repository.name);
        }
        Self::Url(link)
    }

    /// A bare `OWNER/REPO` is GitHub's. Only the Hub has longer names, such as `kernels/OWNER/REPO`.
    fn of_repository_name(name: &str) -> Option<Self> {
        let extension = Path::new(name).extension().unwrap_or_default();
        if name.starts_with(['.', '/']) || FILE_EXTENSIONS.iter().any(|it| extension == *it) {
            return None;
        }
        if let Ok(repository) = name.parse::<GitHubRepository>() {
            return Some(Self::GitHub(repository.name));
        }
        name.parse::<HubRepository>().ok()?;
        Some(Self::HuggingFace(name.to_owned()))
    }
}

/// `text` as a web address, if it is one of the short forms that browsers and tools show.
fn with_scheme(text: &str) -> String {
    if let Some(path) = text.strip_prefix("git@github.com:") {
        return format!("https://github.com/{path}");
    }
    if let Some(path) = text.strip_prefix("hf://") {
        return format!("https://huggingface.co/{path}");
    }
    let host = text.split('/').next().unwrap_or_default();
    if GITHUB_HOSTS.contains(&host) || HUB_HOSTS.contains(&host) {
        return format!("https://{text}");
    }
    text.to_owned()
}

/// The repository whose releases the GitHub page at `path` shows. A file there is a catalog.
fn github_repository(path: &str) -> Option<GitHubRepository> {
    let segments = path.split('/').collect_vec();
    let [owner, name, page @ ..] = segments.as_slice() else {
        return None;
    };
    let shows_releases = match page {
        ["releases", "download", ..] | ["releases", "latest", "download", ..] => {
            path.strip_suffix(".whl").is_some()
        }
        [] | ["releases" | "tags", ..] => true,
        _ => false,
    };
    if !shows_releases {
        return None;
    }
    format!("{owner}/{name}").parse().ok()
}
