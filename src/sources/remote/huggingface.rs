//! The files of a model, dataset or space on the Hugging Face Hub.
//!
//! A wheel's link names a commit, so its bytes cannot change. It keeps the commit at which it was
//! first seen for as long as that exists, so a push changes no link but those of the files in it.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::files::{self, HostedFile};
use super::{Error, Found, Remote, kernels};
use crate::config::HubRepository;
use crate::lock::{LockedKernel, LockedWheel};
use crate::model::{Link, version_of_branch};
use crate::net::{self, Request};
use crate::report::{Code, Report};

/// With dates, the Hub answers for this many files at a time.
const DATED_PAGE: usize = 50;

/// What the Hub says of a repository at one revision.
#[derive(Deserialize)]
struct About {
    /// It stays the same when the repository is renamed.
    #[serde(rename = "_id")]
    id: Option<String>,
    /// The commit.
    sha: String,
    #[serde(default)]
    private: bool,
    /// `false`, `"auto"` or `"manual"`.
    #[serde(default)]
    gated: serde_json::Value,
}

#[derive(Deserialize)]
struct Refs {
    branches: Vec<Branch>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Branch {
    name: String,
    target_commit: String,
}

/// A file or a folder.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TreeItem {
    r#type: String,
    path: String,
    /// The git object's id, which is no hash of the file, whatever its length.
    oid: String,
    #[serde(default)]
    size: u64,
    lfs: Option<Lfs>,
    last_commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Lfs {
    /// The file's SHA-256, or asterisks in a gated repository.
    oid: String,
}

#[derive(Deserialize)]
struct Commit {
    date: Timestamp,
}

pub(super) fn holds(repository: &HubRepository, link: &Link) -> bool {
    split_link(repository, link).is_some()
}

/// The revision and the path in a link to one of the repository's files.
fn split_link<'a>(repository: &HubRepository, link: &'a Link) -> Option<(&'a str, String)> {
    let root = format!("{}/resolve/", repository.page());
    let (start, rest) = link.as_str().split_at_checked(root.len())?;
    if !start.eq_ignore_ascii_case(&root) {
        return None;
    }
    let (revision, path) = rest.split_once('/')?;
    Some((
        revision,
        percent_decode_str(path).decode_utf8_lossy().into(),
    ))
}

fn about(remote: &Remote, repository: &HubRepository, revision: &str) -> Result<About, Error> {
    let url = format!("{}/revision/{revision}", repository.api());
    remote.json(&Request::to_api(&url)?)
}

pub(super) fn list(
    remote: &Remote,
    repository: &HubRepository,
    report: &mut Report,
) -> Result<Found, Error> {
    let left_out = Found {
        is_private: true,
        ..Found::default()
    };
    let about = match about(remote, repository, &repository.revision) {
        Err(Error::Net(net::Error::Gated(_))) if !remote.source.private => return Ok(left_out),
        about => about?,
    };
    let is_private = about.private || about.gated.is_string() || about.gated == true;
    if is_private && !remote.source.private {
        return Ok(left_out);
    }

    let snapshot = Snapshot {
        remote,
        repository,
        revision: &repository.revision,
        commit: Link::segment(&about.sha).to_string(),
    };
    let items = snapshot.tree()?;
    let mut kernels = Vec::new();
    if repository.is_whole_kernel() {
        kernels = on_version_branches(remote, repository, report)?;
    }
    if kernels.is_empty() {
        kernels = snapshot.kernel_builds(&items, report)?;
    }
    let mut files = Vec::new();
    for item in items.iter().filter(|item| files::matters(&item.path)) {
        files.push(snapshot.file(item)?);
    }
    snapshot.keep_locked_links(&mut files, report)?;
    snapshot.add_dates(&mut files)?;
    Ok(Found {
        kernels,
        is_private,
        repository_id: about.id,
        ..files::found(remote, &files, report)
    })
}

/// The builds of each version of a kernel, newest first.
fn on_version_branches(
    remote: &Remote,
    repository: &HubRepository,
    report: &mut Report,
) -> Result<Vec<LockedKernel>, Error> {
    let url = format!("{}/refs", repository.api());
    let Refs { mut branches } = remote.json(&Request::to_api(&url)?)?;
    branches.retain(|branch| version_of_branch(&branch.name).is_some());
    branches.sort_by_key(|branch| Reverse(version_of_branch(&branch.name)));
    let mut builds = Vec::new();
    for branch in &branches {
        let snapshot = Snapshot {
            remote,
            repository,
            revision: &branch.name,
            commit: Link::segment(&branch.target_commit).to_string(),
        };
        builds.extend(snapshot.kernel_builds(&snapshot.tree()?, report)?);
    }
    Ok(builds)
}

/// A repository at one commit, so that the pages of its list agree even while someone pushes.
struct Snapshot<'a> {
    remote: &'a Remote<'a>,
    repository: &'a HubRepository,
    /// The branch or tag that is at the commit.
    revision: &'a str,
    commit: String,
}

impl Snapshot<'_> {
    /// Every file in the source's folder.
    fn tree(&self) -> Result<Vec<TreeItem>, Error> {
        let HubRepository { folder, .. } = self.repository;
        let tree = format!("{}/tree/{}/{folder}", self.repository.api(), self.commit);
        let url = format!("{}?recursive=true&expand=false", tree.trim_end_matches('/'));
        let mut items = Vec::<TreeItem>::new();
        self.remote.pages(Request::to_api(&url)?, &mut items)?;
        items.retain(|item| item.r#type == "file");
        Ok(items)
    }

    /// `view` is `resolve` for a file's bytes, and `tree` for a folder's page.
    fn link(&self, view: &str, revision: &str, path: &str) -> Result<Link, Error> {
        let encoded = path.split('/').map(Link::segment).join("/");
        format!("{}/{view}/{revision}/{encoded}", self.repository.page())
            .parse()
            .map_err(|reason| Error::Invalid(format!("`{path}` gets no link: {reason}")))
    }

    fn file(&self, item: &TreeItem) -> Result<HostedFile, Error> {
        let (folder, name) = item.path.rsplit_once('/').unwrap_or(("", &item.path));
        // No hash is published for a log, so its link may follow the branch, and then never changes.
        let revision = if files::is_wheel(name) {
            &self.commit
        } else {
            self.revision
        };
        Ok(HostedFile {
            folder: folder.to_owned(),
            name: name.to_owned(),
            link: self.link("resolve", revision, &item.path)?,
            id: item.oid.clone(),
            size: item.size,
            sha256: item.lfs.as_ref().and_then(|lfs| lfs.oid.parse().ok()),
            uploaded: None,
            private_url: None,
        })
    }

    /// Gives each unchanged wheel the link and the date that the lock has for it.
    fn keep_locked_links(
        &self,
        files: &mut [HostedFile],
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut locked = HashMap::new();
        for wheel in self.remote.locked {
            if let Some((commit, path)) = split_link(self.repository, &wheel.url) {
                locked.insert(path, (commit, *wheel));
            }
        }
        let mut commit_exists = HashMap::from([(self.commit.as_str(), true)]);
        for file in files {
            let Some(&(commit, wheel)) = locked.get(&file.path()) else {
                continue;
            };
            if wheel.id.as_ref() != Some(&file.id) {
                self.report_replaced(wheel, file, report);
                continue;
            }
            file.uploaded = wheel.uploaded;
            if !commit_exists.contains_key(commit) {
                commit_exists.insert(commit, self.has_commit(commit)?);
            }
            if commit_exists[commit] && !wheel.dead {
                file.link = wheel.url.clone();
            }
        }
        Ok(())
    }

    /// An owner who squashes the history takes its commits away.
    fn has_commit(&self, commit: &str) -> Result<bool, Error> {
        match about(self.remote, self.repository, commit) {
            Ok(_) => Ok(true),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// New bytes get a new link here, so the check of known URLs would not notice them.
    fn report_replaced(&self, wheel: &LockedWheel, file: &HostedFile, report: &mut Report) {
        let has_same_hash = file.sha256.is_some() && file.sha256 == wheel.sha256();
        if file.link != wheel.url && !has_same_hash {
            let message = format!("{} has new bytes, and is now {}", wheel.url, file.link);
            report.push(Code::HashChanged, &self.remote.origin(), message);
        }
    }

    /// Dates are slow to list, so only new wheels are asked about.
    fn add_dates(&self, files: &mut [HostedFile]) -> Result<(), Error> {
        let url = format!("{}/paths-info/{}", self.repository.api(), self.commit);
        let is_undated =
            |file: &&mut HostedFile| file.uploaded.is_none() && files::is_wheel(&file.name);
        let mut undated = files.iter_mut().filter(is_undated).collect_vec();
        for batch in undated.chunks_mut(DATED_PAGE) {
            let paths = batch.iter().map(|file| file.path()).collect_vec();
            let fields = paths.iter().map(|path| ("paths", path.as_str()));
            let request = Request::to_api(&url)?.form(fields.chain([("expand", "true")]));
            // A mirror may have no dates to give.
            let Ok(dated) = self.remote.json::<Vec<TreeItem>>(&request) else {
                break;
            };
            for (file, path) in batch.iter_mut().zip(&paths) {
                let item = dated.iter().find(|item| item.path == *path);
                let commit = item.and_then(|item| item.last_commit.as_ref());
                file.uploaded = commit.map(|commit| commit.date);
            }
        }
        Ok(())
    }

    fn kernel_builds(
        &self,
        items: &[TreeItem],
        report: &mut Report,
    ) -> Result<Vec<LockedKernel>, Error> {
        let files = items.iter().map(|item| (&*item.path, &*item.oid));
        let mut builds = Vec::new();
        for (variant, metadata_id) in kernels::variants(files) {
            let folder = format!("build/{variant}");
            let mut metadata = serde_json::Value::Null;
            if let Some(id) = metadata_id {
                let link =
                    self.link("resolve", &self.commit, &format!("{folder}/metadata.json"))?;
                metadata = kernels::metadata(self.remote, &link, id, report)?;
            }
            builds.push(LockedKernel {
                repo: self.repository.name.clone(),
                variant: variant.into(),
                url: self.link("tree", self.revision, &folder)?,
                id: metadata_id.map(Into::into),
                metadata,
            });
        }
        Ok(builds)
    }
}
