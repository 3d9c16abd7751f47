//! GitHub's releases API for the one repository `acme/wheels`, and its downloads.

use axum::body::Bytes;
use serde_json::{Value, json};

use super::{Answer, Seen, Service, json, sha256, time};
use crate::harness::Wheel;

/// A release holds no more of its assets than this; the rest are behind `assets_url`.
const EMBEDDED_ASSETS: usize = 30;

#[derive(Default)]
pub(crate) struct GitHub {
    /// Oldest first.
    pub releases: Vec<Release>,
    pub is_private: bool,
    /// Pages of more releases than this time out, with this status.
    pub largest_page: Option<(usize, u16)>,
    /// How often the name has passed to another repository.
    pub takeovers: usize,
    uploads: usize,
}

#[derive(Default)]
pub(crate) struct Release {
    pub tag: String,
    pub is_draft: bool,
    pub assets: Vec<Asset>,
}

pub(crate) struct Asset {
    pub name: String,
    pub state: &'static str,
    /// Null for old assets.
    pub digest: Option<String>,
    id: usize,
    bytes: Bytes,
}

impl GitHub {
    /// Makes the release if there is none.
    pub(crate) fn release(&mut self, tag: &str) -> &mut Release {
        if self.releases.iter().all(|release| release.tag != tag) {
            self.releases.push(Release {
                tag: tag.to_owned(),
                ..Release::default()
            });
        }
        self.releases
            .iter_mut()
            .find(|release| release.tag == tag)
            .unwrap()
    }

    pub(crate) fn upload(&mut self, tag: &str, wheel: &Wheel) -> &mut Asset {
        self.upload_file(tag, &wheel.name, wheel.bytes())
    }

    /// Replaces any asset of that name.
    pub(crate) fn upload_file(
        &mut self,
        tag: &str,
        name: &str,
        bytes: impl Into<Bytes>,
    ) -> &mut Asset {
        self.uploads += 1;
        let (id, bytes) = (self.uploads, bytes.into());
        let digest = Some(format!("sha256:{}", sha256(&bytes)));
        let assets = &mut self.release(tag).assets;
        assets.retain(|asset| asset.name != name);
        assets.push_mut(Asset {
            name: name.to_owned(),
            state: "uploaded",
            digest,
            id,
            bytes,
        })
    }

    fn list_releases(&self, request: &Seen) -> Answer {
        let (size, number) = paging(request);
        if let Some((largest, status)) = self.largest_page
            && size > largest
        {
            return json(
                status,
                None,
                &json!({"message": "We couldn't respond to your request in time."}),
            );
        }
        if size * (number - 1) >= 1000 {
            return json(
                422,
                None,
                &json!({"message": "Only the first 1000 results are available."}),
            );
        }
        let visible = self
            .releases
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, release)| !release.is_draft || request.has_token());
        let releases = visible.map(|(id, release)| {
            json!({
                "id": id, "tag_name": release.tag, "draft": release.is_draft, "prerelease": false, "published_at": null,
                "assets_url": format!("{}/repos/acme/wheels/releases/{id}/assets", request.base),
                "assets": release.describe(&request.base).take(EMBEDDED_ASSETS).collect::<Vec<_>>(),
            })
        });
        page(request, "/repositories/42/releases", releases)
    }
}

impl Release {
    fn describe(&self, base: &str) -> impl Iterator<Item = Value> {
        self.assets.iter().map(move |asset| {
            let name = asset.name.replace('+', "%2B");
            json!({
                "id": asset.id, "name": asset.name, "label": null, "state": asset.state, "size": asset.bytes.len(),
                "digest": asset.digest, "created_at": time(asset.id), "updated_at": time(asset.id),
                "url": format!("{base}/repos/acme/wheels/releases/assets/{}", asset.id),
                "browser_download_url": format!("{base}/acme/wheels/releases/download/{}/{name}", self.tag),
            })
        })
    }
}

fn paging(request: &Seen) -> (usize, usize) {
    let number = |name, default| {
        request
            .field(name)
            .map_or(default, |text| text.parse().unwrap())
    };
    (number("per_page", 30).min(100), number("page", 1))
}

fn page(request: &Seen, path: &str, items: impl Iterator<Item = Value>) -> Answer {
    let (size, number) = paging(request);
    let mut rest = items.skip(size * (number - 1));
    let items = rest.by_ref().take(size).collect();
    let next = rest
        .next()
        .map(|_| format!("{}{path}?per_page={size}&page={}", request.base, number + 1));
    json(200, next, &Value::Array(items))
}

impl Service for GitHub {
    fn answer(&self, request: &Seen) -> Answer {
        let not_found = || json(404, None, &json!({"message": "Not Found"}));
        let download = |asset: Option<&Asset>| {
            asset.map_or_else(not_found, |asset| {
                Answer::Download(Vec::new(), asset.bytes.clone())
            })
        };
        match request.path.split('/').skip(1).collect::<Vec<_>>()[..] {
            // A token does not open the browser's URL of a private asset.
            ["acme", "wheels", "releases", "download", tag, name] if !self.is_private => {
                let releases = self
                    .releases
                    .iter()
                    .filter(|release| release.tag == tag && !release.is_draft);
                download(
                    releases
                        .flat_map(|release| &release.assets)
                        .find(|asset| asset.name == name),
                )
            }
            _ if self.is_private && !request.has_token() => not_found(),
            ["repos", "acme", "wheels"] => json(
                200,
                None,
                &json!({"id": 42 + self.takeovers, "private": self.is_private}),
            ),
            ["repos", "acme", "wheels", "releases"] | ["repositories", "42", "releases"] => {
                self.list_releases(request)
            }
            ["repos", "acme", "wheels", "releases", "assets", id]
                if request.header("accept") == Some("application/octet-stream") =>
            {
                download(
                    self.releases
                        .iter()
                        .flat_map(|release| &release.assets)
                        .find(|it| it.id.to_string() == id),
                )
            }
            ["repos", "acme", "wheels", "releases", id, "assets"] => page(
                request,
                &request.path,
                self.releases[id.parse::<usize>().unwrap()].describe(&request.base),
            ),
            _ => not_found(),
        }
    }
}
