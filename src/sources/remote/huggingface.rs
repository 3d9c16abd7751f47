//! The files of a model, dataset or space on the Hugging Face Hub.
//!
//! A wheel's link names a commit, so its bytes cannot change. It keeps the commit at which it was
//! first seen for as long as that exists, so a push changes no link but those of the files in it.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::files::{self, File};
use super::{Error, Found, Remote, is_name, kernels, split_repository};
use crate::lock::{LockedKernel, LockedWheel};
use crate::model::Link;
use crate::net::{self, HUB, Request};
use crate::report::{Code, Report};

/// With dates, the Hub answers for this many files at a time.
const DATED_PAGE: usize = 50;

#[derive(Debug, PartialEq, Eq)]
struct Repository {
    /// `owner/repo`
    id: String,
    /// `https://huggingface.co/api/datasets/owner/repo`
    api: String,
    /// `https://huggingface.co/datasets/owner/repo/resolve/`
    resolve: String,
    /// These two are encoded as one segment each. The folder may be empty.
    revision: String,
    folder: String,
}

impl Repository {
    /// Reads `[https://host/][datasets/|spaces/|kernels/]owner/repo[/tree/revision[/folder]]`.
    fn parse(text: &str) -> Option<Self> {
        let (site, names) = split_repository(text);
        let site = site.filter(|site| *site != "https://hf.co").unwrap_or(HUB);
        let (kind, names) = match &names[..] {
            [
                kind @ ("models" | "datasets" | "spaces" | "kernels"),
                rest @ ..,
            ] => (*kind, rest),
            names => ("models", names),
        };
        let (owner, name, revision, folders) = match names {
            [owner, name] => (owner, name, "main", &[][..]),
            [owner, name, "tree", revision, folders @ ..] => (owner, name, *revision, folders),
            _ => return None,
        };
        let encoded =
            |text: &str| Link::segment(&percent_decode_str(text).decode_utf8_lossy()).to_string();
        let prefix = if kind == "models" {
            String::new()
        } else {
            format!("/{kind}")
        };
        (is_name(owner) && is_name(name)).then(|| Self {
            id: format!("{owner}/{name}"),
            api: format!("{site}/api/{kind}/{owner}/{name}"),
            resolve: format!("{site}{prefix}/{owner}/{name}/resolve/"),
            revision: encoded(revision),
            folder: encoded(&folders.join("/")),
        })
    }

    fn link(&self, revision: &str, path: &str) -> Result<Link, Error> {
        let link = format!(
            "{}{revision}/{}",
            self.resolve,
            path.split('/').map(Link::segment).join("/")
        );
        link.parse()
            .map_err(|reason| Error::Invalid(format!("`{path}` gets no link: {reason}")))
    }

    /// The revision and the path in one of its links.
    fn split<'a>(&self, link: &'a Link) -> Option<(&'a str, String)> {
        let (revision, path) = link.as_str().strip_prefix(&self.resolve)?.split_once('/')?;
        Some((
            revision,
            percent_decode_str(path).decode_utf8_lossy().into_owned(),
        ))
    }

    fn info(&self, remote: &Remote, revision: &str) -> Result<Info, Error> {
        remote.json(&request(&format!("{}/revision/{revision}", self.api))?)
    }
}

#[derive(Deserialize)]
struct Info {
    sha: String,
    #[serde(default)]
    private: bool,
    /// `false`, `"auto"` or `"manual"`.
    #[serde(default)]
    gated: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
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

fn request(url: &str) -> Result<Request, net::Error> {
    Ok(Request::new(url)?.with_token())
}

pub(super) fn list(remote: &Remote, text: &str, report: &mut Report) -> Result<Found, Error> {
    let repository = Repository::parse(text).ok_or_else(|| {
        Error::Invalid(format!(
            "`{text}` is not of the form owner/repo, datasets/owner/repo or spaces/owner/repo"
        ))
    })?;
    let info = match repository.info(remote, &repository.revision) {
        Err(Error::Net(net::Error::Gated(_))) if !remote.source.private => {
            return Ok(Found {
                is_private: true,
                ..Found::default()
            });
        }
        info => info?,
    };
    let is_private = info.private || info.gated.is_string() || info.gated == true;
    if is_private && !remote.source.private {
        return Ok(Found {
            is_private,
            ..Found::default()
        });
    }

    // At the commit, so that the pages agree even while someone pushes.
    let commit = Link::segment(&info.sha).to_string();
    let tree = format!("{}/tree/{commit}/{}", repository.api, repository.folder);
    let mut entries = Vec::<Entry>::new();
    remote.pages(
        format!("{}?recursive=true&expand=false", tree.trim_end_matches('/')),
        request,
        &mut entries,
    )?;
    entries.retain(|entry| entry.r#type == "file");
    let kernels = kernel_builds(remote, &repository, &commit, &entries, report)?;
    entries.retain(|entry| files::matters(&entry.path));

    let locked: HashMap<_, _> = (remote.locked.iter())
        .filter_map(|wheel| {
            repository
                .split(&wheel.url)
                .map(|(commit, path)| (path, (commit, *wheel)))
        })
        .collect();
    let mut commits = HashMap::from([(commit.as_str(), true)]);
    let (mut files, mut undated) = (Vec::new(), Vec::new());
    for entry in &entries {
        let mut file = file(&repository, &commit, entry)?;
        match locked.get(&entry.path) {
            Some((earlier, wheel)) if wheel.id.as_ref() == Some(&file.id) => {
                file.uploaded = wheel.uploaded;
                if !commits.contains_key(earlier) {
                    commits.insert(earlier, exists(remote, &repository, earlier)?);
                }
                if commits[earlier] && !wheel.dead {
                    file.link = wheel.url.clone();
                }
            }
            Some((_, wheel)) => report_replaced(remote, wheel, &file, report),
            None => {}
        }
        if file.uploaded.is_none() && entry.path.strip_suffix(".whl").is_some() {
            undated.push((entry.path.as_str(), files.len()));
        }
        files.push(file);
    }

    // Dates are slow to list, so only new wheels are asked about. A mirror may have none to give.
    let url = format!("{}/paths-info/{commit}", repository.api);
    for batch in undated.chunks(DATED_PAGE) {
        let fields = batch
            .iter()
            .map(|(path, _)| ("paths", *path))
            .chain([("expand", "true")]);
        let Ok(dated) = remote.json::<Vec<Entry>>(&request(&url)?.form(fields)) else {
            break;
        };
        for (path, index) in batch {
            let commit = dated
                .iter()
                .find(|entry| entry.path == *path)
                .and_then(|entry| entry.last_commit.as_ref());
            files[*index].uploaded = commit.map(|commit| commit.date);
        }
    }
    Ok(Found {
        kernels,
        is_private,
        ..files::found(remote, &files, report)
    })
}

fn kernel_builds(
    remote: &Remote,
    repository: &Repository,
    commit: &str,
    files: &[Entry],
    report: &mut Report,
) -> Result<Vec<LockedKernel>, Error> {
    let build = |(variant, id): (&str, Option<&str>)| {
        let file = repository.link(commit, &format!("build/{variant}/metadata.json"))?;
        let metadata = id
            .map(|id| kernels::metadata(remote, &file, id, report))
            .transpose()?
            .unwrap_or_default();
        let home = repository
            .resolve
            .strip_suffix("resolve/")
            .unwrap_or_default();
        let page = format!(
            "{home}tree/{}/build/{}",
            repository.revision,
            Link::segment(variant)
        );
        let url = page
            .parse()
            .map_err(|reason| Error::Invalid(format!("`{variant}` gets no link: {reason}")))?;
        Ok(LockedKernel {
            repo: repository.id.clone(),
            variant: variant.into(),
            url,
            id: id.map(Into::into),
            metadata,
        })
    };
    kernels::variants(files.iter().map(|file| (&*file.path, &*file.oid)))
        .into_iter()
        .map(build)
        .collect()
}

fn file(repository: &Repository, commit: &str, entry: &Entry) -> Result<File, Error> {
    let (folder, name) = entry.path.rsplit_once('/').unwrap_or(("", &entry.path));
    // No hash is published for a log, so its link may follow the branch, and then never changes.
    let revision = if name.strip_suffix(".whl").is_some() {
        commit
    } else {
        &repository.revision
    };
    Ok(File {
        folder: folder.to_owned(),
        name: name.to_owned(),
        link: repository.link(revision, &entry.path)?,
        id: entry.oid.clone(),
        size: entry.size,
        sha256: entry.lfs.as_ref().and_then(|lfs| lfs.oid.parse().ok()),
        uploaded: None,
        private_url: None,
    })
}

/// An owner who squashes the history takes its commits away.
fn exists(remote: &Remote, repository: &Repository, commit: &str) -> Result<bool, Error> {
    match repository.info(remote, commit) {
        Err(Error::Net(error)) if error.is_not_found() => Ok(false),
        info => info.map(|_| true),
    }
}

/// The link changes with the bytes here, so nothing else would notice that the name did not.
fn report_replaced(remote: &Remote, wheel: &LockedWheel, file: &File, report: &mut Report) {
    if file.link != wheel.url && (file.sha256.is_none() || file.sha256 != wheel.sha256()) {
        let message = format!("{} has new bytes, and is now {}", wheel.url, file.link);
        report.push(Code::HashChanged, &remote.origin(), message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_repository_has_its_urls() {
        let model = Repository::parse("o/r").unwrap();
        assert_eq!(model.api, "https://huggingface.co/api/models/o/r");
        assert_eq!(
            model.link("c", "a b/x+y").unwrap().as_str(),
            "https://huggingface.co/o/r/resolve/c/a%20b/x%2By"
        );
        assert_eq!(
            Repository::parse("https://hf.co/o/r/tree/main/"),
            Some(model)
        );
        let space =
            Repository::parse("https://hub.example/spaces/o/r/tree/refs%2Fpr%2F1/a/b").unwrap();
        assert_eq!(space.resolve, "https://hub.example/spaces/o/r/resolve/");
        assert_eq!(
            (&*space.revision, &*space.folder),
            ("refs%2Fpr%2F1", "a%2Fb")
        );
        for wrong in ["r", "datasets/r", "dataset/o/r", "o/.."] {
            assert_eq!(Repository::parse(wrong), None, "{wrong}");
        }
    }
}
