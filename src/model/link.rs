//! Download links, in the one spelling that every installer, host and shell takes.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode, utf8_percent_encode,
};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use url::{Position, Url};

use crate::python::WheelName;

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
}

impl Link {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Makes a file name or folder name safe as one segment of a URL's path.
    pub(crate) fn segment(text: &str) -> impl fmt::Display {
        utf8_percent_encode(text, IN_SEGMENT)
    }

    /// The host, and the path without its leading slash.
    fn host_and_path(&self) -> (&str, &str) {
        let after_scheme = &self.0[if self.0.starts_with("https") {
            "https://"
        } else {
            "http://"
        }
        .len()..];
        let without_query = after_scheme
            .split_once('?')
            .map_or(after_scheme, |(before, _)| before);
        without_query.split_once('/').unwrap_or((without_query, ""))
    }

    pub(crate) fn host(&self) -> &str {
        self.host_and_path().0
    }

    pub(crate) fn has_query(&self) -> bool {
        self.0.contains('?')
    }

    /// The last segment of its path, from which installers take a wheel's name.
    pub(crate) fn file_name(&self) -> Cow<'_, str> {
        percent_decode_str(
            self.host_and_path()
                .1
                .rsplit('/')
                .next()
                .unwrap_or_default(),
        )
        .decode_utf8_lossy()
    }

    /// The folders that can describe the file. A repository's name describes all of its files
    /// alike ("blackwell-wheels"), so it is left out.
    pub(crate) fn folders(&self) -> Cow<'_, str> {
        let (host, path) = self.host_and_path();
        let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
        let after_repository = ["/releases/download/", "/resolve/", "/raw/"]
            .iter()
            .filter(|marker| folders.contains(*marker))
            .find_map(|marker| folders.split_once(marker));
        let folders = match after_repository {
            Some((_, rest)) => rest,
            None if host.ends_with(".githubusercontent.com") => {
                folders.splitn(3, '/').nth(2).unwrap_or_default()
            }
            None if host.ends_with(".github.io") => {
                folders.split_once('/').map_or("", |(_, rest)| rest)
            }
            None => folders,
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
        let (host_and_path, _) = self.0.split_once('?').unwrap_or((&self.0, ""));
        Self(format!("{}/", host_and_path.trim_end_matches('/')).into())
    }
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
        let is_plain = |host: &str| {
            host.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
        };
        let host = url
            .host_str()
            .filter(|host| is_plain(host) && matches!(url.scheme(), "http" | "https"));
        let host = host.ok_or(LinkError::NotHttp)?;
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(key, _)| is_secret(&key))
        {
            return Err(LinkError::Secret);
        }
        let mut link = String::with_capacity(text.len() + 8);
        link.push_str(&url[..Position::BeforePath]);
        for (index, segment) in url.path().split('/').enumerate().skip(1) {
            link.push('/');
            push_segment(
                &mut link,
                download_view(host, url.path(), index, segment).unwrap_or(segment),
            );
        }
        // pip appends `.metadata` to the whole URL, so a needless query breaks sidecars.
        let is_needed = |pair: &&str| {
            !["", "download", "download=true", "download=1", "raw=true"].contains(pair)
        };
        for (index, pair) in url
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(is_needed)
            .enumerate()
        {
            link.push(if index == 0 { '?' } else { '&' });
            // Dropbox serves its preview page for `dl=0`.
            link.extend(utf8_percent_encode(
                if pair == "dl=0" { "dl=1" } else { pair },
                IN_QUERY,
            ));
        }
        Ok(Self(link.into()))
    }
}

fn push_segment(link: &mut String, segment: &str) {
    // Nearly every segment is plain, or is a wheel's name with one `%2B` in it.
    let is_plain = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'))
    };
    let (before, after) = segment.split_once('%').unwrap_or((segment, "2B"));
    if is_plain(before) && after.strip_prefix("2B").is_some_and(is_plain) {
        return link.push_str(segment);
    }
    // A `+` that someone encoded twice names no file.
    let segment = segment.replace("%252B", "+").replace("%252b", "+");
    link.extend(percent_encode(
        &Cow::from(percent_decode_str(&segment)),
        IN_SEGMENT,
    ));
}

/// The segment that turns the web page of a file into the file.
fn download_view(host: &str, path: &str, index: usize, segment: &str) -> Option<&'static str> {
    let is_typed = || path.starts_with("/datasets/") || path.starts_with("/spaces/");
    let is_file = || segment == "blob" || path.strip_suffix(".whl").is_some();
    match (segment, host) {
        ("blob" | "tree", "huggingface.co" | "hf.co" | "hf-mirror.com")
            if index == 3 + usize::from(is_typed()) && is_file() =>
        {
            Some("resolve")
        }
        ("blob", "github.com" | "www.github.com") | ("src", "codeberg.org") if index == 3 => {
            Some("raw")
        }
        ("blob", _) if path.contains("/-/blob/") => Some("raw"),
        _ => None,
    }
}

fn is_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    [
        "token",
        "signature",
        "credential",
        "password",
        "secret",
        "apikey",
        "api_key",
    ]
    .iter()
    .any(|word| key.ends_with(word))
        || ["sig", "jwt", "__sign"].contains(&&*key)
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A `wheel-url`: where the files that a catalog only names can be downloaded.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct UrlTemplate(String);

impl UrlTemplate {
    const PLACEHOLDERS: [&str; 5] = ["{filename}", "{path}", "{tag}", "{project}", "{version}"];

    /// None when the template needs a tag and the listing has none that could be a folder.
    pub(crate) fn expand(
        &self,
        name: &WheelName,
        folder: Option<&str>,
        tag: Option<&str>,
    ) -> Option<Link> {
        use fmt::Write;
        let mut url = String::with_capacity(self.0.len() + name.as_str().len() + 16);
        let mut rest = self.0.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            let (placeholder, after) = after.split_once('}')?;
            url.push_str(before);
            let (folders, last) = match placeholder {
                "filename" => (None, name.as_str()),
                "path" => (folder, name.as_str()),
                "tag" => tag?
                    .rsplit_once('/')
                    .map_or((None, tag?), |(folders, last)| (Some(folders), last)),
                "project" => (None, name.project.as_str()),
                _ => (None, name.public_version()),
            };
            for segment in folders
                .into_iter()
                .flat_map(|folders| folders.split('/'))
                .chain([last])
            {
                if matches!(segment, "." | "..") {
                    return None;
                }
                write!(url, "{}/", Link::segment(segment)).ok()?;
            }
            url.pop();
            rest = after;
        }
        (url + rest).parse().ok()
    }

    pub(crate) fn needs_tag(&self) -> bool {
        self.0.contains("{tag}")
    }
}

impl FromStr for UrlTemplate {
    type Err = String;

    /// A URL that does not end in the file is the folder that holds the files.
    fn from_str(text: &str) -> Result<Self, String> {
        let sample = Self::PLACEHOLDERS
            .iter()
            .fold(text.to_owned(), |text, placeholder| {
                text.replace(placeholder, "x")
            });
        sample
            .parse::<Link>()
            .map_err(|reason| format!("the URL template cannot be used: {reason}"))?;
        if sample.contains(['{', '}', '<', '>']) {
            return Err(format!(
                "`{text}` has an unknown placeholder; there are {}",
                Self::PLACEHOLDERS.join(", ")
            ));
        }
        let path = text.split(['?', '#']).next().unwrap_or_default();
        match Self::PLACEHOLDERS[..2]
            .iter()
            .find(|file| text.contains(*file))
        {
            Some(file) if path.ends_with(file) => Ok(Self(text.to_owned())),
            None if path == text && !path.contains(".whl") => {
                Ok(Self(format!("{}/{{path}}", text.trim_end_matches('/'))))
            }
            _ => Err(format!(
                "the path of `{text}` must end in {{filename}}: installers take a wheel's name from there"
            )),
        }
    }
}

impl fmt::Display for UrlTemplate {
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
        for secret in [
            "https://me:pw@x.example/a",
            "https://x.example/a?X-Amz-Signature=1",
            "https://x.example/a?token=1",
        ] {
            assert_eq!(secret.parse::<Link>(), Err(LinkError::Secret));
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

    #[test]
    fn templates_fill_in_and_stay_in_their_folder() {
        let name = "A_b-1+cu128-py3-none-any.whl".parse().unwrap();
        let expand = |template: &str, tag| {
            template
                .parse::<UrlTemplate>()
                .unwrap()
                .expand(&name, Some("x/y"), tag)
                .map(|link| link.to_string())
        };
        assert_eq!(
            expand("https://h.example/w", None).unwrap(),
            "https://h.example/w/x/y/A_b-1%2Bcu128-py3-none-any.whl"
        );
        assert_eq!(
            expand(
                "https://h.example/{project}/v{version}/{tag}/{filename}",
                Some("t 1")
            )
            .unwrap(),
            "https://h.example/a-b/v1/t%201/A_b-1%2Bcu128-py3-none-any.whl"
        );
        assert_eq!(
            expand("https://h.example/{tag}/{filename}", Some("../up")),
            None
        );
        assert!(
            "https://h.example/{file}"
                .parse::<UrlTemplate>()
                .unwrap_err()
                .contains("unknown placeholder")
        );
    }
}
