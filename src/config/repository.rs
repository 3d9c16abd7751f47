//! The addresses of repositories on GitHub and the Hugging Face Hub.
//!
//! An address reaches the lock, the site and the terminal, so one that holds a credential does not
//! parse. The errors never repeat the text.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;

use crate::model::Link;

pub(crate) const GITHUB: &str = "https://github.com";
pub(crate) const HUB: &str = "https://huggingface.co";
const MAIN_BRANCH: &str = "main";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum AddressError {
    #[error(
        "the address has a user name, a password or a query, which the site would publish; remove it, and give the token in {0}"
    )]
    Secret(&'static str),
    #[error("the address is not of the form {0}")]
    Malformed(&'static str),
}

/// `owner/repo`, or the web address of a repository on any GitHub.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GitHubRepository {
    /// The scheme and host, if the address has them. Otherwise `GITHUB_API_URL` names the server.
    pub site: Option<String>,
    /// `owner/repo`
    pub name: String,
}

impl GitHubRepository {
    pub(crate) fn page(&self) -> String {
        format!("{}/{}", self.site.as_deref().unwrap_or(GITHUB), self.name)
    }
}

/// The shortest address that names it.
impl fmt::Display for GitHubRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = self.page();
        f.write_str(relative_to(GITHUB, &page))
    }
}

impl FromStr for GitHubRepository {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        const MALFORMED: AddressError = AddressError::Malformed("owner/repo");
        if may_hold_secret(text) {
            return Err(AddressError::Secret("GITHUB_TOKEN"));
        }
        let Address { site, segments } = Address::split(text).ok_or(MALFORMED)?;
        let ([owner, name] | [owner, name, "releases"]) = segments[..] else {
            return Err(MALFORMED);
        };
        let site = match site.as_deref() {
            Some("https://www.github.com") => Some(GITHUB.to_owned()),
            _ => site,
        };
        let name = full_name(owner, name.trim_end_matches(".git")).ok_or(MALFORMED)?;
        Ok(Self { site, name })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum HubKind {
    Models,
    Datasets,
    Spaces,
    Kernels,
}

/// `[https://host/][datasets/|spaces/|kernels/]owner/repo[/tree/revision[/folder]]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HubRepository {
    /// The scheme and host.
    site: String,
    kind: HubKind,
    /// `owner/repo`
    pub name: String,
    /// Encoded as one segment of a URL.
    pub revision: String,
    /// Encoded as one segment of a URL, slashes included. It is empty for the whole repository.
    pub folder: String,
}

impl HubRepository {
    /// `https://huggingface.co/datasets/owner/repo`
    pub(crate) fn page(&self) -> String {
        let Self { site, name, .. } = self;
        match self.kind {
            HubKind::Models => format!("{site}/{name}"),
            kind => format!("{site}/{}/{name}", <&str>::from(kind)),
        }
    }

    /// `https://huggingface.co/api/datasets/owner/repo`
    pub(crate) fn api(&self) -> String {
        let kind = <&str>::from(self.kind);
        format!("{}/api/{kind}/{}", self.site, self.name)
    }

    /// Whether the address means all of a kernel's repository, whose builds lie on other branches than `main`.
    pub(crate) fn is_whole_kernel(&self) -> bool {
        self.kind == HubKind::Kernels && self.tree().is_none()
    }

    /// `revision/folder`, unless the address means all of the main branch.
    pub(crate) fn tree(&self) -> Option<String> {
        if self.revision == MAIN_BRANCH && self.folder.is_empty() {
            return None;
        }
        Some(format!("{}/{}", self.revision, self.folder))
    }
}

/// The shortest address that names the whole repository.
impl fmt::Display for HubRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = self.page();
        f.write_str(relative_to(HUB, &page))
    }
}

/// The path of `page` if it is on `site`, and otherwise all of it.
fn relative_to<'a>(site: &str, page: &'a str) -> &'a str {
    page.strip_prefix(&format!("{site}/")).unwrap_or(page)
}

impl FromStr for HubRepository {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        const MALFORMED: AddressError =
            AddressError::Malformed("owner/repo, datasets/owner/repo or spaces/owner/repo");
        if may_hold_secret(text) {
            return Err(AddressError::Secret("HF_TOKEN"));
        }
        let Address { site, segments } = Address::split(text).ok_or(MALFORMED)?;
        let site = match site {
            Some(site) if site != "https://hf.co" => site,
            _ => HUB.to_owned(),
        };
        let (kind, segments) = match segments.first().map(|first| first.parse()) {
            Some(Ok(kind)) => (kind, &segments[1..]),
            _ => (HubKind::Models, &segments[..]),
        };
        let (owner, name, revision, folders) = match segments {
            [owner, name] => (owner, name, MAIN_BRANCH, &[][..]),
            [owner, name, "tree", revision, folders @ ..] => (owner, name, *revision, folders),
            _ => return Err(MALFORMED),
        };
        Ok(Self {
            site,
            kind,
            name: full_name(owner, name).ok_or(MALFORMED)?,
            revision: as_segment(revision),
            folder: as_segment(&folders.join("/")),
        })
    }
}

struct Address<'a> {
    site: Option<String>,
    segments: Vec<&'a str>,
}

impl<'a> Address<'a> {
    /// Splits `https://host/a/b` or `a/b`. None when what stands before the path is no web host.
    fn split(text: &'a str) -> Option<Self> {
        let (site, path) = match text.split_once("://") {
            Some((scheme, rest)) => {
                let (host, path) = rest.split_once('/')?;
                let root: Link = format!("{scheme}://{host}/").parse().ok()?;
                (Some(root.as_str().trim_end_matches('/').to_owned()), path)
            }
            None => (None, text),
        };
        let segments = path.split('/').filter(|name| !name.is_empty()).collect();
        Some(Self { site, segments })
    }
}

/// Whether `text` has a query, a fragment or user information. A folder's name may hold an `@`.
fn may_hold_secret(text: &str) -> bool {
    let before_folders = text.split_once("/tree/").map_or(text, |(before, _)| before);
    text.contains(['?', '#']) || before_folders.contains('@')
}

/// `owner/repo`, if both are names that need no encoding.
fn full_name(owner: &str, repository: &str) -> Option<String> {
    let is_name = |text: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        !matches!(text, "" | "." | "..") && text.bytes().all(is_allowed)
    };
    if is_name(owner) && is_name(repository) {
        Some(format!("{owner}/{repository}"))
    } else {
        None
    }
}

/// Encodes `text` exactly once, whether or not it was encoded already.
fn as_segment(text: &str) -> String {
    Link::segment(&percent_decode_str(text).decode_utf8_lossy()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_github_address_has_many_spellings() {
        let page = |text: &str| text.parse::<GitHubRepository>().map(|it| it.page());
        for text in [
            "o/r",
            "o/r.git",
            "https://www.github.com/o/r/releases/",
            "HTTPS://GitHub.com:443/o/r",
        ] {
            assert_eq!(page(text).unwrap(), "https://github.com/o/r", "{text}");
        }
        for wrong in ["r", "o/r/s", "../r", "https://github.com", "ssh://h/o/r"] {
            assert_eq!(page(wrong), Err(AddressError::Malformed("owner/repo")));
        }
    }

    #[test]
    fn each_kind_of_hub_repository_has_its_urls() {
        let model: HubRepository = "o/r".parse().unwrap();
        assert_eq!(model.api(), "https://huggingface.co/api/models/o/r");
        assert_eq!(model.page(), "https://huggingface.co/o/r");
        assert_eq!("https://hf.co/o/r/tree/main/".parse(), Ok(model));
        let space: HubRepository = "https://hub.example/spaces/o/r/tree/refs%2Fpr%2F1/a/b@c"
            .parse()
            .unwrap();
        assert_eq!(space.page(), "https://hub.example/spaces/o/r");
        assert_eq!(space.revision, "refs%2Fpr%2F1");
        assert_eq!(space.folder, "a%2Fb%40c");
        for wrong in ["r", "datasets/r", "dataset/o/r", "o/.."] {
            assert!(wrong.parse::<HubRepository>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn an_address_with_a_credential_is_refused() {
        for text in [
            "https://bot:hunter2@git.example/o/r",
            "https://hunter2@git.example/o/r",
            "https://bot:hun/ter2@git.example/o/r",
            "bot:hunter2@git.example/o/r",
            "o/r?access=hunter2",
            "o/r/tree/main?key=hunter2",
            "o/r/tree/main#hunter2",
        ] {
            let github = text.parse::<GitHubRepository>();
            assert_eq!(github, Err(AddressError::Secret("GITHUB_TOKEN")));
            let hub = text.parse::<HubRepository>();
            assert_eq!(hub, Err(AddressError::Secret("HF_TOKEN")));
        }
    }
}
