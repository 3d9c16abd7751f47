//! The libraries of a site that some requests can lead to, read from its manifest.

use std::collections::BTreeMap;

use crate::compat::{Candidate, Environment, Needs, Seniority};
use crate::hosting::{Site, SiteError};
use crate::install::manifest::{BuildEntry, LibraryEntry, TargetEntry};
use crate::install::{Address, Hashed, Inventory, Offer, Stock};
use crate::matrix::Fallback;
use crate::model::{Sha256, SourceId};
use crate::python::{ProjectName, Python, Requirement, WheelName};
use crate::pytorch::projects;

pub(crate) struct Libraries<'s> {
    pub site: &'s Site,
    read: BTreeMap<&'s ProjectName, (&'s LibraryEntry, Vec<SiteBuild>)>,
    /// For each of the manifest's targets, the URL of its folder.
    folders: Vec<String>,
}

/// One wheel of a site.
pub(crate) struct SiteBuild {
    pub name: WheelName,
    pub needs: Needs,
    pub yanked: Option<String>,
    pub url: String,
    sha256: Option<Sha256>,
    size: Option<u64>,
    requires: Vec<Requirement>,
    requires_torch: bool,
    requires_from_pypi: bool,
    listed_for: Option<Python>,
    targets: Vec<String>,
    source: String,
    source_id: SourceId,
}

impl<'s> Libraries<'s> {
    /// Reads the builds of `projects`, and of all that those require.
    pub(crate) fn read(
        site: &'s Site,
        projects: impl IntoIterator<Item = ProjectName>,
    ) -> Result<Self, SiteError> {
        let entries: BTreeMap<_, _> = site
            .manifest
            .libraries
            .iter()
            .map(|entry| (&entry.name, entry))
            .collect();
        let mut read = BTreeMap::new();
        let mut wanted = Vec::from_iter(projects);
        while let Some(project) = wanted.pop() {
            let Some(&entry) = entries.get(&project) else {
                continue;
            };
            if read.contains_key(&project) {
                continue;
            }
            let mut builds = Vec::new();
            for build in site
                .builds(entry)?
                .into_iter()
                .filter(|build| build.filename.project == project)
            {
                wanted.extend(
                    build
                        .requires
                        .iter()
                        .map(|required| required.project.clone()),
                );
                builds.push(SiteBuild::new(build, site)?);
            }
            read.insert(&entry.name, (entry, builds));
        }
        let folder = |target: &TargetEntry| match target.index.strip_suffix("simple/") {
            Some("") => Ok(site.root.to_string()),
            Some(folder) if !folder.contains(':') => site.absolute(folder),
            _ => Err(SiteError::Address),
        };
        let folders = site
            .manifest
            .targets
            .iter()
            .map(folder)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            site,
            read,
            folders,
        })
    }

    /// None when the site has no such library.
    pub(crate) fn builds(&self, project: &ProjectName) -> Option<&[SiteBuild]> {
        self.read.get(project).map(|(_, builds)| &builds[..])
    }

    pub(crate) fn retain(&mut self, project: &ProjectName, keep: impl Fn(&SiteBuild) -> bool) {
        if let Some((_, builds)) = self.read.get_mut(project) {
            builds.retain(keep);
        }
    }

    /// The libraries as one machine sees them, which is through the index of its own target.
    pub(super) fn seen_from(&self, machine: &Environment) -> MachineInventory<'_> {
        let own = machine.target();
        let mut targets = self.site.manifest.targets.iter().zip(&self.folders);
        let index = targets.find(|(entry, _)| entry.target == own);
        MachineInventory {
            libraries: self,
            index: index.map(|(entry, folder)| (&*entry.name, &**folder)),
        }
    }
}

impl SiteBuild {
    fn new(entry: BuildEntry<'_>, site: &Site) -> Result<Self, SiteError> {
        Ok(Self {
            url: site.absolute(&entry.url)?,
            needs: entry.needs.into_needs(&entry.filename.tags),
            name: entry.filename.into_owned(),
            yanked: entry.yanked.map(Into::into),
            sha256: entry.sha256,
            size: entry.size,
            requires: entry.requires.into_owned(),
            requires_torch: entry.depends_on_torch,
            requires_from_pypi: entry.depends_on_pypi,
            listed_for: entry.listed_for,
            targets: entry.targets.into_iter().map(Into::into).collect(),
            source: entry.source.into_owned(),
            source_id: SourceId(entry.source_position.unwrap_or(0)),
        })
    }

    pub(crate) fn candidate(&self) -> Candidate<'_> {
        Candidate {
            name: &self.name,
            needs: &self.needs,
            source: self.source_id,
            is_yanked: self.yanked.is_some(),
            listed_for: self.listed_for,
            seniority: Seniority::default(),
        }
    }

    /// `index` is the name of the machine's target.
    pub(super) fn offer(&self, index: Option<&str>) -> Offer<'_> {
        Offer {
            candidate: self.candidate(),
            url: Hashed(Address::Resolved(&self.url), self.sha256),
            size: self.size,
            source: &self.source,
            requires: &self.requires,
            requires_from_pypi: self.requires_from_pypi,
            requires_torch: self.requires_torch,
            is_indexed: index
                .is_some_and(|index| self.targets.iter().any(|target| target == index)),
        }
    }
}

pub(super) struct MachineInventory<'a> {
    libraries: &'a Libraries<'a>,
    /// The name and the folder of the machine's target, if the site has that.
    index: Option<(&'a str, &'a str)>,
}

impl<'a> Inventory<'a> for MachineInventory<'a> {
    fn stock(&self, project: &ProjectName) -> Option<Stock<'a>> {
        let (entry, builds) = self.libraries.read.get(project)?;
        let index = self.index.map(|(name, _)| name);
        let comes_with_torch =
            projects::comes_with_torch(project) || projects::is_torch_companion(project);
        let of_older_site = if comes_with_torch {
            Fallback::Anything
        } else {
            Fallback::Nothing
        };
        Some(Stock {
            offers: builds.iter().map(|build| build.offer(index)).collect(),
            is_plain_dependency: entry.plain_dependency,
            fallback: entry.fallback.unwrap_or(of_older_site),
        })
    }

    fn folder(&self) -> Option<&'a str> {
        self.index.map(|(_, folder)| folder)
    }
}
