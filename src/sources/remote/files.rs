//! From the files of a repository or its releases to listings, with the logs that lie beside them.

use std::collections::{BTreeMap, HashSet};

use compact_str::CompactString;
use jiff::Timestamp;

use super::{Found, Offer, Remote};
use crate::label::Label;
use crate::model::{Audit, Context, Gap, Link, Listing, Sha256, Status};
use crate::python::{ProjectName, Version, WheelName};
use crate::report::{Code, Report};

pub(super) struct File {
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

/// Whether a file can matter to [`found`].
pub(super) fn matters(name: &str) -> bool {
    [".whl", ".whl.metadata", ".log", ".ref"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

/// A `.log` or `.ref` file, named `<project>`, `<project>-<version>` or after its wheel.
struct Record<'a> {
    stem: &'a str,
    project: Option<ProjectName>,
    version: Option<(&'a str, Version)>,
    link: &'a Link,
}

impl<'a> Record<'a> {
    fn all(files: &[&'a File], extension: &str) -> Vec<Self> {
        let record = |file: &&'a File| {
            let stem = file.name.strip_suffix(extension)?;
            let versioned = stem.match_indices(['-', '_', ' ']).find_map(|(at, _)| {
                let version = &stem[at + 1..];
                Some((&stem[..at], (version, version.parse().ok()?)))
            });
            let (project, version) =
                versioned.map_or((stem, None), |(project, version)| (project, Some(version)));
            Some(Self {
                stem,
                project: project.parse().ok(),
                version,
                link: &file.link,
            })
        };
        files.iter().filter_map(record).collect()
    }

    /// How closely it names a wheel; the lower, the closer.
    fn distance(&self, wheel: &WheelName) -> Option<u8> {
        let is_version = |version: &Version| {
            *version == wheel.version()
                || wheel.public_version().parse().ok().as_ref() == Some(version)
        };
        match &self.version {
            _ if self.stem.trim_end_matches(".whl") == wheel.as_str().trim_end_matches(".whl") => {
                Some(0)
            }
            _ if self.stem == "build" => Some(3),
            _ if self.project.as_ref() != Some(&wheel.project) => None,
            Some((_, version)) => is_version(version).then_some(1),
            None => Some(2),
        }
    }

    fn closest(records: &[Self], wheel: &WheelName) -> Option<Link> {
        let (_, link) = records
            .iter()
            .filter_map(|record| Some((record.distance(wheel)?, record.link)))
            .min()?;
        Some(link.clone())
    }
}

fn audit(log: Option<Link>, reference: Option<Link>) -> Option<Box<Audit>> {
    (log.is_some() || reference.is_some()).then(|| Box::new(Audit { log, reference }))
}

pub(super) fn found(remote: &Remote, files: &[File], report: &mut Report) -> Found {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        folders.entry(file.folder.as_str()).or_default().push(file);
    }
    let (origin, mut found) = (remote.origin(), Found::default());
    for (folder, files) in folders {
        let tag = folder
            .rsplit('/')
            .find(|name| Label::of_tag(name).names_a_build())
            .map(CompactString::from);
        let context = |audit| Context {
            tag: tag.clone(),
            audit,
            ..Context::new(remote.source_id, origin.clone())
        };
        let (logs, references) = (Record::all(&files, ".log"), Record::all(&files, ".ref"));
        let sidecars: HashSet<_> = files
            .iter()
            .filter_map(|file| file.name.strip_suffix(".metadata"))
            .collect();

        let first = found.offers.len();
        for file in files
            .iter()
            .filter(|file| file.name.strip_suffix(".whl").is_some())
        {
            let name = match file.name.parse() {
                Ok(name) => name,
                Err(reason) => {
                    report.push(
                        Code::InvalidName,
                        &origin,
                        format!("{} is left out: {reason}", file.link),
                    );
                    continue;
                }
            };
            let audit = audit(
                Record::closest(&logs, &name),
                Record::closest(&references, &name),
            );
            let mut listing = Listing::new(context(audit), name, Some(file.link.clone()));
            (listing.file.sha256, listing.file.size) = (file.sha256, Some(file.size));
            listing.file.uploaded = file.uploaded;
            let (id, private_url) = (Some(file.id.clone()), file.private_url.clone());
            found.offers.push(Offer {
                listing,
                id,
                advertises_sidecar: sidecars.contains(&*file.name),
                private_url,
            });
        }

        // In a build's folder, a log without its wheel is a build that failed.
        for log in logs.iter().filter(|_| tag.is_some()) {
            let is_built = found.offers[first..]
                .iter()
                .any(|offer| log.distance(&offer.listing.name).is_some());
            if let Some(project) = log.project.clone().filter(|_| !is_built) {
                let reference = references
                    .iter()
                    .find(|reference| reference.stem == log.stem);
                let context = context(audit(
                    Some(log.link.clone()),
                    reference.map(|record| record.link.clone()),
                ));
                let version = log
                    .version
                    .as_ref()
                    .map(|(spelled, _)| (*spelled).to_owned());
                found
                    .gaps
                    .push(Gap::new(context, Status::Failed, project, version));
            }
        }
    }
    // `docker.log` names no project.
    let projects: HashSet<_> = found
        .offers
        .iter()
        .map(|offer| &offer.listing.name.project)
        .collect();
    let has_reference = |gap: &Gap| {
        gap.context
            .audit
            .as_ref()
            .is_some_and(|audit| audit.reference.is_some())
    };
    found
        .gaps
        .retain(|gap| projects.contains(&gap.project) || has_reference(gap));
    found
}
