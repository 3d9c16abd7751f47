//! A package from PyPI can require one of the site's libraries, and no plan can see that. The
//! target's constraints then give the site's build, so a command that may reach PyPI has them
//! unless they contradict its plan.

use super::Question;
use crate::hosting::{Site, SiteError};
use crate::install::manifest::LibraryEntry;
use crate::install::{InstallPlan, Supplier, TorchStep};
use crate::matrix::Fallback;
use crate::python::Requirement;
use crate::pytorch::projects;

pub(super) enum Guard<'a> {
    Needless,
    /// With the URL of the folder that holds them.
    Constraints(&'a str),
    /// Why the command must do without.
    Lacking(String),
}

/// One line of a constraints file that holds on this machine.
struct Line<'t> {
    requirement: Requirement,
    url: Option<&'t str>,
}

impl<'a> Guard<'a> {
    pub(super) fn of(
        site: &Site,
        plan: &InstallPlan<'a>,
        question: &Question,
        is_for_here: bool,
    ) -> Result<Self, SiteError> {
        let mut offers = plan.items.iter().filter_map(|item| item.supplier.offer());
        let reaches_pypi =
            !question.files.paths.is_empty() || offers.any(|offer| offer.requires_from_pypi);
        let is_at_risk = |library: &LibraryEntry| {
            library.fallback != Some(Fallback::Anything) && !plan.supplies(&library.name)
        };
        if !reaches_pypi || !site.manifest.libraries.iter().any(is_at_risk) {
            return Ok(Self::Needless);
        }
        if site.root.scheme() == "file" && !is_for_here {
            return Ok(Self::lacking(
                "the other machine cannot read this folder's constraints",
            ));
        }
        if matches!(plan.torch, TorchStep::Absent) {
            return Ok(Self::lacking("there is no torch to choose a build for"));
        }
        let Some(folder) = plan.folder else {
            return Ok(Self::lacking("the site has no target for this torch"));
        };
        let text = site.text(&format!("{folder}constraints.txt"))?;
        let lines = text.lines().filter_map(Line::parse);
        for line in lines.filter(|line| question.holds(&line.requirement)) {
            let project = &line.requirement.project;
            if !projects::is_torch(project) && line.contradicts(plan, question) {
                return Ok(Self::lacking(&format!(
                    "the site's constraints would give another {project}"
                )));
            }
        }
        Ok(Self::Constraints(folder))
    }

    fn lacking(reason: &str) -> Self {
        Self::Lacking(format!(
            "If a package from PyPI requires another of the site's libraries, name that one too: {reason}, so nothing else keeps it from coming from PyPI."
        ))
    }
}

impl<'t> Line<'t> {
    /// None for a comment or an option.
    fn parse(text: &'t str) -> Option<Self> {
        let (wanted, marker) = text.split_at(text.find(" ; ").unwrap_or(text.len()));
        let (name, url) = match wanted.split_once(" @ ") {
            Some((name, url)) => (name, Some(url)),
            None => (wanted, None),
        };
        Some(Self {
            requirement: format!("{name}{marker}").parse().ok()?,
            url,
        })
    }

    fn contradicts(&self, plan: &InstallPlan<'_>, question: &Question) -> bool {
        let Requirement {
            project, versions, ..
        } = &self.requirement;
        let Some(item) = plan.items.iter().find(|item| item.project() == project) else {
            let installed = question.installed.get(project);
            return question.is_located(project)
                || installed.is_some_and(|version| !versions.allows(version));
        };
        match (&item.supplier, self.url) {
            // Old pip fails on an extra of a project that a constraint gives a URL.
            (Supplier::File(offer) | Supplier::Index(offer), Some(url)) => {
                offer.url.to_string() != url || !item.requirement.extras.is_empty()
            }
            (Supplier::File(offer) | Supplier::Index(offer), None) => {
                !versions.allows(&offer.candidate.name.version())
            }
            (Supplier::Installed | Supplier::PyTorch(..) | Supplier::PyPi { .. }, _) => true,
        }
    }
}
