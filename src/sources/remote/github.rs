//! The assets of a GitHub repository's releases.

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::files::{self, HostedFile};
use super::{Error, Extent, Found, Remote};
use crate::config::{GITHUB, GitHubRepository};
use crate::model::Link;
use crate::net::{self, GITHUB_API, Request};
use crate::report::{Code, Report};

/// Pages of releases with many assets time out, and smaller ones then work.
const PAGE_SIZES: [u8; 5] = [100, 30, 10, 3, 1];
/// The answer to a page past the first 1,000 releases.
const PAST_THE_CAP: u16 = 422;

#[derive(Default, Deserialize)]
struct About {
    id: Option<u64>,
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
    Ok(Request::to_api(url)?.accept("application/vnd.github+json"))
}

/// The root of the API that serves `repository`.
pub(super) fn api_of(remote: &Remote, repository: &GitHubRepository) -> String {
    match &repository.site {
        Some(site) => api_of_site(site),
        None => remote.client.services.github_api.clone(),
    }
}

fn api_of_site(site: &str) -> String {
    if site == GITHUB {
        GITHUB_API.to_owned()
    } else if site.ends_with(".ghe.com") {
        site.replacen("://", "://api.", 1)
    } else {
        format!("{site}/api/v3")
    }
}

/// Whether `link` is the download of one of the repository's assets.
pub(super) fn holds(remote: &Remote, repository: &GitHubRepository, link: &Link) -> bool {
    let api = api_of(remote, repository);
    let site = api
        .trim_end_matches("/api/v3")
        .replacen("://api.", "://", 1);
    let downloads = format!("{site}/{}/releases/download/", repository.name);
    let start = link.as_str().get(..downloads.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(&downloads))
}

pub(super) fn list(
    remote: &Remote,
    repository: &GitHubRepository,
    report: &mut Report,
) -> Result<Found, Error> {
    let url = format!("{}/repos/{}", api_of(remote, repository), repository.name);
    let about: About = match remote.json(&request(&url)?) {
        // A mirror may serve only the releases. If they are missing too, that is the error.
        Err(error) if error.is_not_found() => About::default(),
        about => about?,
    };

    let mut releases = Vec::new();
    let mut extent = match read_releases(remote, &url, &mut releases) {
        Ok(()) => Extent::Whole,
        Err(error) if releases.is_empty() => return Err(error),
        Err(error) => report_early_end(remote, &error, report),
    };
    let published = releases.into_iter().filter(|release| !release.draft);
    let mut files = Vec::new();
    for mut release in published.unique_by(|release| release.id) {
        if extent != Extent::Interrupted
            && let Err(error) = read_remaining_assets(remote, &mut release)
        {
            extent = report_early_end(remote, &error, report);
        }
        for asset in release.assets.into_iter().unique_by(|asset| asset.id) {
            if asset.state != "uploaded" || !files::matters(&asset.name) {
                continue;
            }
            match asset.browser_download_url.parse() {
                Ok(link) => files.push(asset.into_file(link, &release.tag_name, &about)),
                Err(reason) => {
                    let message = format!("{} is left out: {reason}", asset.name);
                    report.push(Code::InvalidUrl, &remote.origin(), message);
                }
            }
        }
    }
    Ok(Found {
        extent,
        is_private: about.private,
        repository_id: about.id.map(|id| id.to_string()),
        ..files::found(remote, &files, report)
    })
}

/// Every page, since an old release can gain or lose assets. A release may be added twice.
fn read_releases(remote: &Remote, url: &str, releases: &mut Vec<Release>) -> Result<(), Error> {
    let mut sizes = PAGE_SIZES.into_iter().peekable();
    while let Some(size) = sizes.next() {
        let has_smaller = sizes.peek().is_some();
        let first = request(&format!("{url}/releases?per_page={size}"))?;
        match remote.pages(first.can_ask_for_less(has_smaller), releases) {
            Err(Error::Net(error)) if has_smaller && error.is_too_much() => {}
            result => return result,
        }
    }
    Ok(())
}

/// Nothing promises that a release holds all of its assets, so a round number of them is checked.
fn read_remaining_assets(remote: &Remote, release: &mut Release) -> Result<(), Error> {
    let is_round = matches!(release.assets.len(), 30 | 100 | 1000..);
    match &release.assets_url {
        Some(url) if is_round => {
            let first = request(&format!("{url}?per_page=100"))?;
            remote.pages(first, &mut release.assets)
        }
        _ => Ok(()),
    }
}

fn report_early_end(remote: &Remote, error: &Error, report: &mut Report) -> Extent {
    let (name, origin) = (&remote.source.name, &remote.source.origin);
    // No later run will get further, so this is no failure.
    if matches!(error, Error::Net(error) if error.status() == Some(PAST_THE_CAP)) {
        let message = format!("GitHub lists only the newest releases of {name}: {error}");
        report.push(Code::SourceCapped, origin, message);
        return Extent::Partial;
    }
    let message = format!("{name} was read only in part: {}", remote.explain(error));
    report.push(Code::SourceCutShort, origin, message);
    Extent::Interrupted
}

impl Asset {
    fn into_file(self, link: Link, tag: &str, repository: &About) -> HostedFile {
        let updated = self.updated_at.unwrap_or_default().as_second();
        let sha256 = self.digest.filter(|digest| digest.starts_with("sha256:"));
        HostedFile {
            folder: tag.to_owned(),
            name: self.name,
            link,
            id: format!("{} {updated}", self.id),
            size: self.size,
            sha256: sha256.and_then(|digest| digest.parse().ok()),
            uploaded: self.created_at.or(self.updated_at),
            private_url: if repository.private { self.url } else { None },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_web_address_names_its_own_api() {
        for (site, api) in [
            ("https://github.com", "https://api.github.com"),
            ("https://acme.ghe.com", "https://api.acme.ghe.com"),
            ("https://other.example", "https://other.example/api/v3"),
        ] {
            assert_eq!(api_of_site(site), api);
        }
    }
}
