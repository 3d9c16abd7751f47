//! What a user asks of a site, and for which machine.

use std::collections::BTreeMap;

use super::{Libraries, RequirementsFiles};
use crate::client::Setup;
use crate::install::{Asker, Request};
use crate::python::{ProjectName, Requirement, Version, VersionRange};
use crate::pytorch::projects;

#[derive(Default)]
pub(crate) struct Question {
    pub setup: Setup,
    /// The version of each project that is known to be installed.
    pub installed: BTreeMap<ProjectName, Version>,
    /// Whether the version of `setup`'s torch was read from its METADATA, and not typed or logged.
    pub is_torch_version_exact: bool,
    /// The installed torch is CPU-only and was found to be the fault, so a GPU build is to replace it.
    pub replaces_cpu_torch: bool,
    pub named: Vec<Requirement>,
    pub files: RequirementsFiles,
}

impl Question {
    /// The files' requirements that hold on this machine.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &Requirement> {
        self.files
            .requirements
            .iter()
            .filter(|requirement| self.holds(requirement))
    }

    /// Whether a line gives the project a URL of its own on this machine.
    pub(super) fn is_located(&self, project: &ProjectName) -> bool {
        self.files
            .located
            .iter()
            .any(|line| line.project == *project && self.holds(line))
    }

    pub(super) fn holds(&self, requirement: &Requirement) -> bool {
        requirement.applies(self.setup.python, self.setup.system(), &[])
    }

    /// A file is for an environment that has nothing yet. It still gets the torch that this one has.
    pub(crate) fn describe_an_empty_environment(&mut self) {
        self.installed.clear();
        self.is_torch_version_exact = false;
    }

    /// The projects whose builds must be read to answer it.
    pub(crate) fn projects(&self) -> Vec<ProjectName> {
        let mut projects: Vec<_> = self
            .named
            .iter()
            .chain(self.listed())
            .map(|requirement| requirement.project.clone())
            .collect();
        if self.setup.torch.is_none() {
            projects.push(projects::torch());
        }
        projects
    }

    /// The versions of a project that everything which was asked allows.
    pub(super) fn versions_of(&self, project: &ProjectName) -> VersionRange {
        let constraints = self
            .files
            .constraints
            .iter()
            .filter(|constraint| self.holds(constraint));
        let all = self.named.iter().chain(self.listed()).chain(constraints);
        let own = all.filter(|requirement| requirement.project == *project);
        own.fold(VersionRange::default(), |range, requirement| {
            range.and(&requirement.versions)
        })
    }

    pub(super) fn wants_torch(&self) -> bool {
        let is_pytorchs = |project: &ProjectName| {
            projects::is_torch(project) || projects::is_torch_companion(project)
        };
        self.replaces_cpu_torch
            || self
                .named
                .iter()
                .chain(self.listed())
                .any(|requirement| is_pytorchs(&requirement.project))
    }

    /// One for each project that the site could supply. Torch is no request: it is kept, or chosen
    /// for the libraries.
    pub(super) fn requests<'a>(&self, libraries: &Libraries<'_>) -> Vec<Request<'a>> {
        let is_sites = |requirement: &&Requirement| {
            let project = &requirement.project;
            let is_known =
                libraries.builds(project).is_some() || projects::is_torch_companion(project);
            is_known && !self.is_located(project)
        };
        let named = self
            .named
            .iter()
            .map(|requirement| (requirement, Asker::User));
        let listed = self
            .listed()
            .filter(is_sites)
            .map(|requirement| (requirement, Asker::RequirementsFile));
        let mut requests: Vec<Request<'a>> = Vec::new();
        for (requirement, asker) in named.chain(listed) {
            let project = &requirement.project;
            if let Some(earlier) = requests
                .iter_mut()
                .find(|request| request.requirement.project == *project)
            {
                earlier
                    .requirement
                    .extras
                    .extend_from_slice(&requirement.extras);
            } else if !projects::is_torch(project) {
                let mut merged = Requirement::from(project.clone());
                (merged.extras, merged.versions) =
                    (requirement.extras.clone(), self.versions_of(project));
                requests.push(Request {
                    requirement: merged,
                    asker,
                    file: None,
                });
            }
        }
        requests
    }
}
