//! The assets of a GitHub repository's releases.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::files::{self, File};
use super::{Error, Found, Remote, is_name, split_repository};
use crate::net::{self, GITHUB_API, Request};
use crate::report::{Code, Report};

/// Pages of releases with many assets time out, and smaller ones then work.
const PAGE_SIZES: [u8; 5] = [100, 30, 10, 3, 1];

#[derive(Deserialize)]
struct Repository {
    #[serde(default)]
    private: bool,
}

#[derive(Deserialize)]
struct Release {
    id: u64,
    tag_name: String,
    #[serde(default)]
    draft: bool,
    assets_url: Option<String>,
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    id: u64,
    name: String,
    state: String,
    size: u64,
    /// Null for what was uploaded before June 2025.
    digest: Option<String>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    url: Option<String>,
    browser_download_url: String,
}

fn request(url: &str) -> Result<Request, net::Error> {
    Ok(Request::new(url)?
        .accept("application/vnd.github+json")
        .with_token())
}

/// The API's URL for `owner/repo`, or for a repository's web address on any GitHub.
fn api_url(repository: &str, default_api: &str) -> Option<String> {
    let (site, names) = split_repository(repository);
    let ([owner, name] | [owner, name, "releases"]) = names[..] else {
        return None;
    };
    let api = match site {
        None => default_api.to_owned(),
        Some("https://github.com" | "https://www.github.com") => GITHUB_API.to_owned(),
        Some(site) if site.ends_with(".ghe.com") => site.replacen("://", "://api.", 1),
        Some(site) => format!("{site}/api/v3"),
    };
    (is_name(owner) && is_name(name))
        .then(|| format!("{api}/repos/{owner}/{}", name.trim_end_matches(".git")))
}

pub(super) fn list(remote: &Remote, repository: &str, report: &mut Report) -> Result<Found, Error> {
    let url = api_url(repository, &remote.client.services.github_api)
        .ok_or_else(|| Error::Invalid(format!("`{repository}` is not of the form owner/repo")))?;
    // What can be listed without a token is public.
    let is_private = remote.client.services.has_token_for(&url)
        && match remote.json::<Repository>(&request(&url)?) {
            Err(Error::Net(error)) if error.is_not_found() => false,
            repository => repository?.private,
        };

    let mut releases = Vec::new();
    let is_partial = match read_releases(remote, &url, &mut releases) {
        Err(Error::Net(error)) if error.status() == Some(422) && !releases.is_empty() => {
            let message = format!("GitHub does not list all releases of {repository}: {error}");
            report.push(Code::SourceCutShort, &remote.source.origin, message);
            true
        }
        result => result.map(|()| false)?,
    };

    let mut files = Vec::new();
    for mut release in releases
        .into_iter()
        .filter(|release| !release.draft)
        .unique_by(|release| release.id)
    {
        // Nothing promises that a release holds all of its assets, so a round number is checked.
        if let (Some(url), 30 | 100 | 1000..) = (&release.assets_url, release.assets.len()) {
            remote.pages(format!("{url}?per_page=100"), request, &mut release.assets)?;
        }
        let assets = release.assets.into_iter().unique_by(|asset| asset.id);
        for asset in assets.filter(|asset| asset.state == "uploaded" && files::matters(&asset.name))
        {
            match asset.browser_download_url.parse() {
                Ok(link) => files.push(File {
                    folder: release.tag_name.clone(),
                    name: asset.name,
                    link,
                    id: format!(
                        "{} {}",
                        asset.id,
                        asset.updated_at.unwrap_or_default().as_second()
                    ),
                    size: asset.size,
                    sha256: asset
                        .digest
                        .filter(|digest| digest.starts_with("sha256:"))
                        .and_then(|it| it.parse().ok()),
                    uploaded: asset.created_at.or(asset.updated_at),
                    private_url: asset.url.filter(|_| is_private),
                }),
                Err(reason) => {
                    report.push(
                        Code::InvalidUrl,
                        &remote.origin(),
                        format!("{} is left out: {reason}", asset.name),
                    );
                }
            }
        }
    }
    Ok(Found {
        is_partial,
        is_private,
        ..files::found(remote, &files, report)
    })
}

/// Every page, since an old release can gain or lose assets. A release may be added twice.
fn read_releases(remote: &Remote, url: &str, releases: &mut Vec<Release>) -> Result<(), Error> {
    let mut result = Ok(());
    for size in PAGE_SIZES {
        let request = |url: &str| Ok(request(url)?.retry_timeouts(size == 1));
        result = remote.pages(format!("{url}/releases?per_page={size}"), request, releases);
        let is_too_large = |error: &net::Error| {
            matches!(error, net::Error::TooLarge(_)) || error.status() == Some(504)
        };
        if !matches!(&result, Err(Error::Net(error)) if is_too_large(error)) {
            break;
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_web_address_names_its_own_api() {
        let url = |repository| api_url(repository, "https://git.example/api/v3");
        assert_eq!(url("o/r").unwrap(), "https://git.example/api/v3/repos/o/r");
        assert_eq!(
            url("https://github.com/o/r/releases/").unwrap(),
            "https://api.github.com/repos/o/r"
        );
        assert_eq!(
            url("https://acme.ghe.com/o/r.git").unwrap(),
            "https://api.acme.ghe.com/repos/o/r"
        );
        assert_eq!(
            url("https://other.example/o/r").unwrap(),
            "https://other.example/api/v3/repos/o/r"
        );
        for wrong in ["r", "o/r/s", "../r", "o/r?x=1", "https://github.com"] {
            assert_eq!(url(wrong), None, "{wrong}");
        }
    }
}
