//! The Hugging Face Hub with the one repository `acme/wheels`, as a model, a dataset, a space and a kernel.

use std::collections::{BTreeMap, BTreeSet};

use axum::body::Bytes;
use serde_json::{Value, json};

use super::{Answer, Seen, Service, json, respond, sha256, time};
use crate::harness::Wheel;

/// The real one holds 1,000.
const PAGE: usize = 3;

#[derive(Default)]
pub(crate) struct Hub {
    pub is_gated: bool,
    pub is_private: bool,
    /// How often the name has passed to another repository.
    pub takeovers: usize,
    /// The files at each commit. Those before `first_commit` were squashed away.
    commits: Vec<BTreeMap<String, File>>,
    first_commit: usize,
    /// The commit of each branch other than `main`, which is at the last one.
    branches: BTreeMap<String, usize>,
}

#[derive(Clone)]
struct File {
    bytes: Bytes,
    is_in_lfs: bool,
    commit: usize,
}

impl Hub {
    pub(crate) fn upload(&mut self, folder: &str, wheel: &Wheel) {
        self.commit(&format!("{folder}/{}", wheel.name), wheel.bytes(), true);
    }

    /// A file that git itself holds, for which the Hub gives no hash.
    pub(crate) fn upload_plain(&mut self, path: &str, bytes: impl Into<Bytes>) {
        self.commit(path, bytes, false);
    }

    fn commit(&mut self, path: &str, bytes: impl Into<Bytes>, is_in_lfs: bool) {
        let mut files = self.commits.last().cloned().unwrap_or_default();
        files.insert(
            path.to_owned(),
            File {
                bytes: bytes.into(),
                is_in_lfs,
                commit: self.commits.len(),
            },
        );
        self.commits.push(files);
    }

    /// Moves all files from `main` to a branch of their own.
    pub(crate) fn move_to_branch(&mut self, name: &str) {
        self.branches
            .insert(name.to_owned(), self.commits.len() - 1);
        self.commits.push(BTreeMap::new());
    }

    fn refs(&self) -> Answer {
        let branches = ["main"]
            .into_iter()
            .chain(self.branches.keys().map(String::as_str));
        let describe = |name: &str| {
            let (commit, _) = self.find(name).unwrap();
            json!({"name": name, "ref": format!("refs/heads/{name}"), "targetCommit": commit})
        };
        let branches: Vec<_> = branches.map(describe).collect();
        json(
            200,
            None,
            &json!({"branches": branches, "tags": [], "converts": []}),
        )
    }

    pub(crate) fn squash(&mut self) {
        self.first_commit = self.commits.len();
        self.commits.push(self.commits.last().unwrap().clone());
    }

    pub(crate) fn head(&self) -> String {
        commit_id(self.commits.len() - 1)
    }

    fn find(&self, revision: &str) -> Option<(String, &BTreeMap<String, File>)> {
        let id = if revision == "main" {
            self.head()
        } else if let Some(index) = self.branches.get(revision) {
            commit_id(*index)
        } else {
            revision.to_owned()
        };
        let index =
            (self.first_commit..self.commits.len()).find(|index| commit_id(*index) == id)?;
        Some((id, &self.commits[index]))
    }
}

fn commit_id(index: usize) -> String {
    sha256(index.to_string())[..40].to_owned()
}

impl File {
    /// As long as a SHA-256, as in newer repositories, and not the file's.
    fn git_id(&self) -> String {
        sha256([b"blob ", &self.bytes[..]].concat())
    }

    fn describe(&self, path: &str, request: &Seen) -> Value {
        let size = self.bytes.len();
        let mut entry = json!({"type": "file", "path": path, "size": size, "oid": self.git_id()});
        if self.is_in_lfs {
            entry["lfs"] = json!({"oid": sha256(&self.bytes), "size": size, "pointerSize": 134});
            entry["xetHash"] = sha256(self.git_id()).into();
        }
        if request
            .field("expand")
            .is_some_and(|expand| expand.eq_ignore_ascii_case("true"))
        {
            let date = time(self.commit).replace('Z', ".000Z");
            entry["lastCommit"] =
                json!({"id": commit_id(self.commit), "title": "Upload", "date": date});
        }
        entry
    }
}

fn refuse(status: u16, code: &str) -> Answer {
    Answer::Now(respond(
        status,
        [("x-error-code", code), ("x-error-message", code)],
        (),
    ))
}

fn tree(request: &Seen, files: &BTreeMap<String, File>, folder: &str) -> Answer {
    let files = files
        .iter()
        .filter(|(path, _)| folder.is_empty() || path.starts_with(&format!("{folder}/")));
    let folders: BTreeSet<_> = files
        .clone()
        .filter_map(|(path, _)| Some(path.rsplit_once('/')?.0))
        .collect();
    let folders = folders
        .into_iter()
        .map(|path| json!({"type": "directory", "path": path, "oid": commit_id(0), "size": 0}));
    let start: usize = request
        .field("cursor")
        .map_or(0, |cursor| cursor.parse().unwrap());
    let mut rest = folders
        .chain(files.map(|(path, file)| file.describe(path, request)))
        .skip(start);
    let entries = rest.by_ref().take(PAGE).collect();
    let expand = request.field("expand").unwrap_or("false");
    let next = format!(
        "{}{}?recursive=true&expand={expand}&cursor={}",
        request.base,
        request.path,
        start + PAGE
    );
    json(200, rest.next().map(|_| next), &Value::Array(entries))
}

impl Service for Hub {
    fn answer(&self, request: &Seen) -> Answer {
        let names: Vec<_> = request.path.split('/').skip(1).collect();
        let (action, revision, path) = match &names[..] {
            _ if self.is_private && !request.has_token() => return refuse(401, "RepoNotFound"),
            ["api", "kernels", "acme", "wheels", "refs"] => return self.refs(),
            [
                "api",
                "models" | "datasets" | "spaces" | "kernels",
                "acme",
                "wheels",
                action,
                revision,
                path @ ..,
            ]
            | [
                "datasets" | "spaces" | "kernels",
                "acme",
                "wheels",
                action @ "resolve",
                revision,
                path @ ..,
            ]
            | ["acme", "wheels", action @ "resolve", revision, path @ ..] => {
                (*action, *revision, path.join("/"))
            }
            _ => return refuse(401, "RepoNotFound"),
        };
        let Some((commit, files)) = self.find(revision) else {
            return refuse(404, "RevisionNotFound");
        };
        match (action, files.get(&path)) {
            ("revision", _) => {
                let gated = if self.is_gated {
                    json!("manual")
                } else {
                    json!(false)
                };
                json(
                    200,
                    None,
                    &json!({
                        "_id": commit_id(self.takeovers)[..24], "id": "acme/wheels", "sha": commit,
                        "private": self.is_private, "gated": gated,
                    }),
                )
            }
            ("tree", _) => tree(request, files, &path),
            ("paths-info", _) => {
                let paths = request.fields.iter().filter(|(name, _)| name == "paths");
                json(
                    200,
                    None,
                    &paths
                        .filter_map(|(_, path)| Some(files.get(path)?.describe(path, request)))
                        .collect(),
                )
            }
            _ if self.is_gated && !request.has_token() => refuse(401, "GatedRepo"),
            ("resolve", Some(file)) => {
                let id = if file.is_in_lfs {
                    sha256(&file.bytes)
                } else {
                    file.git_id()
                };
                let mut headers = vec![
                    ("x-repo-commit", commit),
                    ("x-linked-etag", format!("\"{id}\"")),
                ];
                headers.extend(
                    file.is_in_lfs
                        .then(|| ("x-linked-size", file.bytes.len().to_string())),
                );
                Answer::Download(headers, file.bytes.clone())
            }
            _ => refuse(404, "EntryNotFound"),
        }
    }
}
