//! Download links, in the one spelling that every installer, host and shell takes.

mod secrets;
mod template;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode,
};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use url::{Position, Url};

pub(crate) use template::UrlTemplate;

/// S3 refuses a raw `+`, PDM a raw `@`, and shells read much of the rest.
const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':')
    .remove(b',')
    .remove(b'=');
const IN_QUERY: &AsciiSet = &IN_SEGMENT
    .remove(b'%')
    .remove(b'&')
    .remove(b'+')
    .remove(b'/');

/// Longer URLs are refused by common servers.
const MAX_LENGTH: usize = 4096;

/// Parts of a query that the download works without. pip appends `.metadata` to the whole URL, so a
/// needless query breaks sidecars.
const NEEDLESS_IN_QUERY: [&str; 5] = ["", "download", "download=true", "download=1", "raw=true"];

/// In a path, each of these follows the name of a repository.
const AFTER_REPOSITORY: [&str; 3] = ["/releases/download/", "/resolve/", "/raw/"];

/// A public http or https URL without a fragment. Inside double quotes it is plain text in
/// HTML, JSON, a requirements file and any shell.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Link(Box<str>);

/// Why a text is no link. The messages never repeat the text, which may hold a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LinkError {
    #[error("it is not an http or https URL")]
    NotHttp,
    #[error("it holds a line break or another control character")]
    Control,
    #[error("it is longer than {MAX_LENGTH} characters")]
    Length,
    #[error("it holds a password, token or signature, which the site would publish")]
    Secret,
    #[error(
        "its query has a key that is not known to be harmless, and the site would publish a secret in it"
    )]
    UnknownQuery,
}

impl Link {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Makes a file name or folder name safe as one segment of a URL's path.
    pub(crate) fn segment(text: &str) -> impl fmt::Display {
        utf8_percent_encode(text, IN_SEGMENT)
    }

    /// `text` with the passwords and unknown query values of every address in it replaced by `***`.
    pub(crate) fn hide_secrets(text: &str) -> Cow<'_, str> {
        secrets::hide(text)
    }

    fn without_query(&self) -> &str {
        self.0.split_once('?').map_or(&self.0, |(before, _)| before)
    }

    /// The host, and the path without its leading slash.
    fn host_and_path(&self) -> (&str, &str) {
        let link = self.without_query();
        let after_scheme = link
            .strip_prefix("https://")
            .or_else(|| link.strip_prefix("http://"))
            .unwrap_or(link);
        after_scheme.split_once('/').unwrap_or((after_scheme, ""))
    }

    pub(crate) fn host(&self) -> &str {
        self.host_and_path().0
    }

    /// Without its leading slash.
    pub(crate) fn path(&self) -> &str {
        self.host_and_path().1
    }

    pub(crate) fn has_query(&self) -> bool {
        self.0.contains('?')
    }

    /// The last segment of its path, from which installers take a wheel's name.
    pub(crate) fn file_name(&self) -> Cow<'_, str> {
        let path = self.path();
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        percent_decode_str(name).decode_utf8_lossy()
    }

    /// The folders that can describe the file. A repository's name describes all of its files
    /// alike ("blackwell-wheels"), so it is left out.
    pub(crate) fn folders(&self) -> Cow<'_, str> {
        let (host, path) = self.host_and_path();
        let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
        // `contains` is much faster than `split_once`, and most paths have no marker.
        let after_marker = AFTER_REPOSITORY
            .iter()
            .filter(|marker| folders.contains(*marker))
            .find_map(|marker| folders.split_once(marker));
        let folders = if let Some((_, rest)) = after_marker {
            rest
        } else if host.ends_with(".githubusercontent.com") {
            // The path starts with OWNER/REPO.
            without_first_folder(without_first_folder(folders))
        } else if host.ends_with(".github.io") {
            // The path starts with REPO.
            without_first_folder(folders)
        } else {
            folders
        };
        percent_decode_str(folders).decode_utf8_lossy()
    }

    /// Resolves `reference` as a browser on this page would.
    pub(crate) fn join(&self, reference: &str) -> Result<Self, LinkError> {
        let url = Url::parse(&self.0)
            .and_then(|base| base.join(reference))
            .map_err(|_| LinkError::NotHttp)?;
        url.as_str().parse()
    }

    /// This link as a folder, so that paths can be appended to it.
    pub(crate) fn into_folder(self) -> Self {
        Self(format!("{}/", self.without_query().trim_end_matches('/')).into())
    }
}

fn without_first_folder(folders: &str) -> &str {
    folders.split_once('/').map_or("", |(_, rest)| rest)
}

impl FromStr for Link {
    type Err = LinkError;

    fn from_str(text: &str) -> Result<Self, LinkError> {
        if text.len() > MAX_LENGTH {
            return Err(LinkError::Length);
        }
        // The URL parser would drop a line break, and so join two lines into one link.
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return Err(LinkError::Control);
        }
        let url = Url::parse(text).map_err(|_| LinkError::NotHttp)?;
        let host = url.host_str().unwrap_or_default();
        if !matches!(url.scheme(), "http" | "https") || !is_plain_host(host) {
            return Err(LinkError::NotHttp);
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(LinkError::Secret);
        }
        if url
            .query()
            .is_some_and(|query| !secrets::is_harmless(host, query))
        {
            return Err(LinkError::UnknownQuery);
        }

        let mut link = String::with_capacity(text.len() + 8);
        link.push_str(&url[..Position::BeforePath]);
        for (position, segment) in url.path().split('/').skip(1).enumerate() {
            let for_download = download_segment(host, url.path(), position, segment);
            link.push('/');
            push_segment(&mut link, for_download.unwrap_or(segment));
        }
        if let Some(query) = url.query() {
            push_query(&mut link, query);
        }
        Ok(Self(link.into()))
    }
}

/// The URL parser lets through characters that a shell would read, such as `$(`.
fn is_plain_host(host: &str) -> bool {
    host.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
}

fn push_segment(link: &mut String, segment: &str) {
    if is_in_final_spelling(segment) {
        link.push_str(segment);
        return;
    }
    // `%252B` is a `+` that was encoded twice, and the host has no file of that name.
    let segment = segment.replace("%252B", "+").replace("%252b", "+");
    let decoded = Cow::from(percent_decode_str(&segment));
    link.extend(percent_encode(&decoded, IN_SEGMENT));
}

/// Nearly every segment is a plain word, or two that an encoded `+` joins. Those need no decoding.
fn is_in_final_spelling(segment: &str) -> bool {
    let is_plain = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'))
    };
    match segment.split_once('%') {
        None => is_plain(segment),
        Some((before, after)) => is_plain(before) && after.strip_prefix("2B").is_some_and(is_plain),
    }
}

fn push_query(link: &mut String, query: &str) {
    let mut separator = '?';
    for pair in query.split('&') {
        if NEEDLESS_IN_QUERY.contains(&pair) {
            continue;
        }
        // Dropbox serves its preview page for `dl=0`.
        let pair = if pair == "dl=0" { "dl=1" } else { pair };
        link.push(separator);
        link.extend(utf8_percent_encode(pair, IN_QUERY));
        separator = '&';
    }
}

/// Code hosts show a file's web page at `OWNER/REPO/blob/…` or the like. If `segment` is that word,
/// this gives the word at which they serve the file itself.
fn download_segment(
    host: &str,
    path: &str,
    position: usize,
    segment: &str,
) -> Option<&'static str> {
    const AFTER_OWNER_AND_REPO: usize = 2;
    if !matches!(segment, "blob" | "tree" | "src") {
        return None;
    }
    match (host, segment) {
        ("huggingface.co" | "hf.co" | "hf-mirror.com", "blob" | "tree") => {
            let has_kind = path.starts_with("/datasets/") || path.starts_with("/spaces/");
            let follows_repository = position == AFTER_OWNER_AND_REPO + usize::from(has_kind);
            // `/tree/` is usually a folder's page, which has no download.
            let is_file = segment == "blob" || path.strip_suffix(".whl").is_some();
            (follows_repository && is_file).then_some("resolve")
        }
        ("github.com" | "www.github.com", "blob") | ("codeberg.org", "src")
            if position == AFTER_OWNER_AND_REPO =>
        {
            Some("raw")
        }
        // GitLab, on any host.
        (_, "blob") if path.contains("/-/blob/") => Some("raw"),
        _ => None,
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(text: &str) -> String {
        text.parse::<Link>()
            .map_or_else(|error| error.to_string(), |link| link.to_string())
    }

    #[test]
    fn a_plus_is_encoded_exactly_once() {
        for plus in ["+", "%2B", "%2b", "%252B"] {
            assert_eq!(
                link(&format!("https://x.example/a{plus}b.whl?download=true#top")),
                "https://x.example/a%2Bb.whl"
            );
        }
        assert_eq!(
            link("https://x.example/refs%2Fpr/a b@$(c)'.whl?ref=$x"),
            "https://x.example/refs%2Fpr/a%20b%40%24%28c%29%27.whl?ref=%24x"
        );
    }

    #[test]
    fn file_pages_become_downloads() {
        assert_eq!(
            link("https://huggingface.co/o/r/blob/main/a.whl"),
            "https://huggingface.co/o/r/resolve/main/a.whl"
        );
        assert_eq!(
            link("https://huggingface.co/datasets/o/blob/blob/v/a"),
            "https://huggingface.co/datasets/o/blob/resolve/v/a"
        );
        assert_eq!(
            link("https://github.com/o/r/blob/main/blob/a.whl?raw=true"),
            "https://github.com/o/r/raw/main/blob/a.whl"
        );
    }

    #[test]
    fn what_must_not_be_published_is_refused() {
        for credential in ["me:pw", "token", ":pw"] {
            let text = format!("https://{credential}@x.example/a");
            assert_eq!(text.parse::<Link>(), Err(LinkError::Secret));
        }
        for query in [
            "X-Amz-Signature=1",
            "key=1",
            "auth=1",
            "ref=main&code=1",
            "ref=main;code=1",
            "ref=main%26code%3D1",
            "path=https://me:pw@x.example/",
            "%74oken=1",
            "0123abcd",
            "rlkey=1",
        ] {
            let text = format!("https://x.example/a?{query}");
            assert_eq!(
                text.parse::<Link>(),
                Err(LinkError::UnknownQuery),
                "{query}"
            );
        }
        assert_eq!(
            "javascript:f()//a.whl".parse::<Link>(),
            Err(LinkError::NotHttp)
        );
        assert_eq!(
            "https://$(x)/a.whl".parse::<Link>(),
            Err(LinkError::NotHttp)
        );
        assert_eq!(
            "https://x.example/a\n/b.whl".parse::<Link>(),
            Err(LinkError::Control)
        );
    }

    #[test]
    fn the_queries_of_public_hosts_are_kept() {
        for text in [
            "https://gitlab.com/o/r/-/raw/main/a.whl?ref_type=heads&inline=false",
            "https://gitlab.com/o/r/-/jobs/artifacts/main/raw/a.whl?job=build",
            "https://b.s3.amazonaws.com/a.whl?versionId=3HL4kqtJ",
            "https://www.dropbox.com/scl/fi/x/a.whl?rlkey=abc&st=def&dl=1",
            "https://docs.google.com/spreadsheets/d/e/x/pub?gid=0&single=true&output=csv",
            "https://github.com/o/r/actions/runs/1/job/2?pr=3",
        ] {
            assert_eq!(link(text), text);
        }
    }

    #[test]
    fn a_repository_name_is_not_a_folder() {
        let folders = |text: &str| text.parse::<Link>().unwrap().folders().into_owned();
        assert_eq!(
            folders("https://github.com/o/rocm-wheels/releases/download/v1+cu128/a.whl"),
            "v1+cu128"
        );
        assert_eq!(
            folders("https://huggingface.co/datasets/o/hopper/resolve/main/w/a.whl"),
            "main/w"
        );
        assert_eq!(folders("https://x.example/whl/cu128/a.whl"), "whl/cu128");
    }
}
