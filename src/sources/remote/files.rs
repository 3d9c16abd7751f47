//! From the files of a repository or its releases to listings, with the logs that lie beside them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use jiff::Timestamp;

use super::logs::{Note, Subject};
use super::{Found, Offer, Remote};
use crate::config::Projects;
use crate::label::Label;
use crate::model::{Audit, Context, Gap, Link, Listing, Sha256, Status};
use crate::python::{ProjectName, WheelName};
use crate::pytorch::projects::needs_compiled_code;
use crate::report::{Code, Report};

pub(super) struct HostedFile {
    /// Its release's tag, or its path's folders.
    pub folder: String,
    pub name: String,
    pub link: Link,
    pub id: String,
    pub size: u64,
    pub sha256: Option<Sha256>,
    pub uploaded: Option<Timestamp>,
    pub private_url: Option<String>,
}

impl HostedFile {
    pub(super) fn path(&self) -> String {
        if self.folder.is_empty() {
            self.name.clone()
        } else {
            format!("{}/{}", self.folder, self.name)
        }
    }
}

/// Installers take no other case of the extension. Such a name is reported as invalid.
pub(super) fn is_wheel(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("whl"))
}

/// Whether a file can matter to [`found`].
pub(super) fn matters(name: &str) -> bool {
    let companions = [".whl.metadata", ".log", ".ref"];
    is_wheel(name) || companions.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn found(remote: &Remote, files: &[HostedFile], report: &mut Report) -> Found {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        by_folder.entry(&*file.folder).or_default().push(file);
    }
    let folders = by_folder
        .into_iter()
        .map(|(path, files)| Folder::new(remote, path, &files, report))
        .collect_vec();
    let wheels = folders.iter().flat_map(|folder| &folder.wheels);
    let built = wheels.map(|(name, _)| name.project.clone()).collect();

    let mut found = Found::default();
    for folder in folders {
        let gaps = folder.failed_builds(&built, &remote.source.projects);
        found.gaps.extend(gaps);
        found.offers.extend(folder.offers());
    }
    found
}

/// The files of one folder or release.
struct Folder<'a> {
    path: &'a str,
    /// It has a tag when a part of the path names a build.
    context: Context,
    wheels: Vec<(WheelName, &'a HostedFile)>,
    /// The names of the wheels that have one.
    sidecars: HashSet<&'a str>,
    logs: Vec<Note<'a>>,
    references: Vec<Note<'a>>,
}

impl<'a> Folder<'a> {
    fn new(remote: &Remote, path: &'a str, files: &[&'a HostedFile], report: &mut Report) -> Self {
        let mut folder = Self {
            path,
            context: Context::new(remote.source_id, remote.origin()),
            wheels: Vec::new(),
            sidecars: HashSet::new(),
            logs: Vec::new(),
            references: Vec::new(),
        };
        let mut innermost_first = path.rsplit('/');
        let tag = innermost_first.find(|name| Label::of_tag(name).names_a_build());
        folder.context.tag = tag.map(Into::into);
        for file in files {
            let HostedFile { name, link, .. } = file;
            folder.sidecars.extend(name.strip_suffix(".metadata"));
            folder.logs.extend(Note::new(name, ".log", link));
            folder.references.extend(Note::new(name, ".ref", link));
            if is_wheel(name) {
                match name.parse() {
                    Ok(name) => folder.wheels.push((name, file)),
                    Err(reason) => {
                        let message = format!("{link} is left out: {reason}");
                        report.push(Code::InvalidName, &folder.context.origin, message);
                    }
                }
            }
        }
        folder
    }

    fn context_with(&self, log: Option<Link>, reference: Option<Link>) -> Context {
        let mut context = self.context.clone();
        if log.is_some() || reference.is_some() {
            context.audit = Some(Box::new(Audit {
                log,
                reference,
                log_path: None,
            }));
        }
        context
    }

    fn offers(&self) -> impl Iterator<Item = Offer> {
        self.wheels.iter().map(|(name, file)| {
            let log = Note::closest(&self.logs, name);
            let context = self.context_with(log, Note::closest(&self.references, name));
            let mut listing = Listing::new(context, name.clone(), Some(file.link.clone()));
            listing.file.sha256 = file.sha256;
            listing.file.size = Some(file.size);
            listing.file.uploaded = file.uploaded;
            Offer {
                listing,
                id: Some(file.id.clone()),
                advertises_sidecar: self.sidecars.contains(&*file.name),
                private_url: file.private_url.clone(),
            }
        })
    }

    /// In a build's folder, a log without its wheel is a build that failed. `built` has the projects
    /// with a wheel anywhere in the source.
    fn failed_builds(&self, built: &BTreeSet<ProjectName>, configured: &Projects) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for log in &self.logs {
            let has_wheel = self.wheels.iter().any(|(name, _)| log.is_about(name));
            if has_wheel || self.context.tag.is_none() {
                continue;
            }
            let reference = self.references.iter().find(|note| note.stem == log.stem);
            let reference = reference.map(|note| note.link.clone());
            let has_reference = reference.is_some();
            let context = self.context_with(Some(log.link.clone()), reference);
            let Some(mut gap) = self.gap_of(log, context, built) else {
                continue;
            };
            // `docker.log` is about no project, so a name must be known to be one.
            let is_project = built.contains(&gap.project)
                || has_reference
                || gap.file_name.is_some()
                || needs_compiled_code(&gap.project)
                || matches!(configured, Projects::Only(named) if named.contains(&gap.project))
                || (self.holds_only_one_log() && (gap.version.is_some() || built.is_empty()));
            if is_project {
                gap.folder = Some(self.path.into());
                gaps.push(gap);
            }
        }
        gaps
    }

    fn holds_only_one_log(&self) -> bool {
        self.wheels.is_empty() && self.logs.len() == 1
    }

    fn gap_of(&self, log: &Note, context: Context, built: &BTreeSet<ProjectName>) -> Option<Gap> {
        let (project, version) = match &log.subject {
            Subject::Wheel(name) => (&name.project, Some(name.public_version())),
            Subject::Release {
                project, spelled, ..
            } => (project, Some(*spelled)),
            Subject::Project(project) => (project, None),
            // Only in a source with one project is it clear whose `build.log` this is.
            Subject::Folder if self.holds_only_one_log() => {
                (built.iter().exactly_one().ok()?, None)
            }
            Subject::Folder => return None,
        };
        let version = version.map(str::to_owned);
        let mut gap = Gap::new(context, Status::Failed, project.clone(), version);
        if let Subject::Wheel(name) = &log.subject {
            gap.file_name = Some(name.clone());
        }
        Some(gap)
    }
}
