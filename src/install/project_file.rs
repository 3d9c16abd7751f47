//! Plans as files for an empty environment: `requirements.txt`, and `pyproject.toml`.
//!
//! One file covers several machines. It names each wheel by its hashed URL under a marker, so it
//! means the same on the day that the site gains a newer wheel.

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;

use super::markers::{self, Machines};
use super::{InstallPlan, Supplier, TorchSource, TorchStep};
use crate::matrix::Tag;
use crate::python::{ProjectName, Requirement};
use crate::pytorch::projects;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum FileFormat {
    /// requirements.txt
    Requirements,
    /// pyproject.toml for uv
    Uv,
    /// pyproject.toml for Poetry
    Poetry,
}

/// A plan for each of some machines, in the order of their tags.
pub(crate) struct MachinePlans<'a> {
    pub plans: Vec<(Tag, InstallPlan<'a>)>,
    /// What the user also requires, and the site does not supply.
    pub others: Vec<Requirement>,
}

/// How a file asks for one project on some machines.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    Url(String),
    Version {
        /// As Poetry takes it: `2.9.1+cu126`, `*`.
        version: String,
        /// As pip and uv take it.
        requirement: String,
        /// PyTorch's index, where it is not to come from PyPI.
        index: Option<String>,
    },
}

/// One line of a file.
struct Dependency {
    project: String,
    extras: Vec<String>,
    wanted: Wanted,
    marker: String,
    /// Whether it holds for every machine of the file.
    is_everywhere: bool,
}

impl MachinePlans<'_> {
    pub(crate) fn write(&self, format: FileFormat) -> String {
        let dependencies = self.dependencies();
        let machines = Machines::runs(self.plans.iter().map(|(tag, _)| *tag));
        let file = ProjectFile {
            dependencies: &dependencies,
            others: &self.others,
            machines: &machines,
        };
        match format {
            FileFormat::Requirements => file.requirements(self.first_library()),
            FileFormat::Uv => UvProject { file }.to_string(),
            FileFormat::Poetry => PoetryProject { file }.to_string(),
        }
    }

    fn first_library(&self) -> Option<&ProjectName> {
        let mut files = self
            .plans
            .first()?
            .1
            .files()
            .map(|(item, _)| item.project());
        files.find(|project| !projects::is_torch(project))
    }

    /// PDM locks one file of a project for all machines, so it is given the index and no URLs.
    pub(crate) fn pdm_sources(&self) -> Option<String> {
        let folder = self.plans.first()?.1.folder?;
        let dependencies = self.dependencies();
        let from_site = dependencies
            .iter()
            .filter(|line| matches!(line.wanted, Wanted::Url(_)));
        let bound = dependencies.iter().filter(|line| line.index().is_some());
        let sources = PdmSources {
            index: format!("{folder}simple/"),
            from_site: from_site.map(|line| &*line.project).dedup().collect(),
            torch_index: dependencies.iter().find_map(Dependency::index),
            from_pytorch: bound.map(|line| &*line.project).dedup().collect(),
            torch: self.plans[0]
                .1
                .torch
                .pin()
                .map(|torch| torch.requirement(true)),
        };
        Some(sources.to_string())
    }

    /// Sorted by project.
    fn dependencies(&self) -> Vec<Dependency> {
        let mut machines = BTreeMap::<_, Vec<Tag>>::new();
        for (tag, plan) in &self.plans {
            for line in wanted_by(plan, *tag) {
                machines.entry(line).or_default().push(*tag);
            }
        }
        let dependency = |((project, extras, wanted), tags): (Line, Vec<Tag>)| {
            let is_everywhere = tags.len() == self.plans.len();
            let runs = Machines::runs(tags)
                .iter()
                .map(Machines::marker)
                .collect_vec();
            Dependency {
                project,
                extras,
                wanted,
                marker: markers::any_of(&runs),
                is_everywhere,
            }
        };
        machines.into_iter().map(dependency).collect()
    }
}

/// A project, its extras, and how it is asked for.
type Line = (String, Vec<String>, Wanted);

fn wanted_by(plan: &InstallPlan<'_>, tag: Tag) -> Vec<Line> {
    let has_own_torch = matches!(plan.torch, TorchStep::FromSite(_));
    let mut lines = Vec::new();
    for item in &plan.items {
        let project = item.project().as_str();
        let wanted = match &item.supplier {
            // A torch from elsewhere pins its own dependencies, perhaps to other versions.
            Supplier::Index(_)
                if projects::is_torch_dependency(item.project()) && !has_own_torch =>
            {
                continue;
            }
            Supplier::File(offer) | Supplier::Index(offer) => Wanted::Url(offer.url.to_string()),
            Supplier::PyTorch(version, source) => Wanted::from_pytorch(
                &version.to_string(),
                format!("{project}=={version}"),
                Some(source),
            ),
            Supplier::Installed | Supplier::PyPi { .. } => continue,
        };
        lines.push((project.to_owned(), item.requirement.extras.clone(), wanted));
    }
    if let Some(torch) = plan.torch.pin()
        && !has_own_torch
    {
        let source = torch.source(tag.python, None);
        let wanted = Wanted::from_pytorch(
            &torch.version,
            torch.requirement(true).to_owned(),
            source.as_ref(),
        );
        lines.push(("torch".to_owned(), Vec::new(), wanted));
        // uv and Poetry look on an explicit index only for what the project itself names.
        if let Some(triton) = torch.triton() {
            let wanted = Wanted::from_pytorch("*", triton.to_string(), source.as_ref());
            lines.push((triton.to_string(), Vec::new(), wanted));
        }
    }
    lines
}

impl Wanted {
    fn from_pytorch(version: &str, requirement: String, source: Option<&TorchSource>) -> Self {
        let index = match source {
            Some(TorchSource::Index(url)) => Some(url.clone()),
            Some(TorchSource::PyPi) | None => None,
        };
        Self::Version {
            version: version.to_owned(),
            requirement,
            index,
        }
    }
}

impl Dependency {
    fn requirement(&self) -> String {
        match &self.wanted {
            Wanted::Url(url) if self.extras.is_empty() => format!("{} @ {url}", self.project),
            Wanted::Url(url) => format!("{}[{}] @ {url}", self.project, self.extras.join(",")),
            Wanted::Version { requirement, .. } => requirement.clone(),
        }
    }

    fn index(&self) -> Option<&str> {
        match &self.wanted {
            Wanted::Version { index, .. } => index.as_deref(),
            Wanted::Url(_) => None,
        }
    }

    /// A version that all machines share needs no marker.
    fn needed_marker(&self) -> &str {
        let is_shared = self.is_everywhere && matches!(self.wanted, Wanted::Version { .. });
        if is_shared { "" } else { &self.marker }
    }

    fn line(&self) -> String {
        markers::conditional(&self.requirement(), self.needed_marker())
    }

    fn poetry_table(&self) -> String {
        let mut keys = vec![match &self.wanted {
            Wanted::Url(url) => format!("url = {}", toml_string(url)),
            Wanted::Version { version, .. } => format!("version = {}", toml_string(version)),
        }];
        if self.index().is_some() {
            keys.push("source = \"pytorch\"".to_owned());
        }
        if !self.extras.is_empty() {
            keys.push(format!(
                "extras = {}",
                toml::Value::from(self.extras.clone())
            ));
        }
        if !self.needed_marker().is_empty() {
            keys.push(format!("markers = {}", toml_string(&self.marker)));
        }
        format!("{{ {} }}", keys.join(", "))
    }
}

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// What all formats are written from.
#[derive(Clone, Copy)]
struct ProjectFile<'f> {
    dependencies: &'f [Dependency],
    others: &'f [Requirement],
    machines: &'f [Machines],
}

impl<'f> ProjectFile<'f> {
    fn torch_index(&self) -> Option<&'f str> {
        self.dependencies.iter().find_map(Dependency::index)
    }

    fn by_project(&self) -> impl Iterator<Item = &'f [Dependency]> {
        self.dependencies
            .chunk_by(|first, second| first.project == second.project)
    }

    /// A marker for each run of machines. None when the file is for all machines.
    fn environments(&self) -> Vec<String> {
        let markers = self.machines.iter().map(Machines::marker).collect_vec();
        if markers.iter().any(String::is_empty) {
            Vec::new()
        } else {
            markers
        }
    }

    /// The projects that come from PyTorch's index, each with the machines on which it does.
    fn bound_to_pytorch(&self) -> Vec<(&'f str, String)> {
        let mut bound = Vec::new();
        for lines in self.by_project() {
            let from_index = lines.iter().filter(|line| line.index().is_some());
            let markers = from_index
                .map(|line| line.needed_marker().to_owned())
                .collect_vec();
            if !markers.is_empty() {
                bound.push((&*lines[0].project, markers::any_of(&markers)));
            }
        }
        bound
    }

    /// `>=3.11,<3.13`
    fn requires_python(&self) -> String {
        let first = self
            .machines
            .iter()
            .map(|run| *run.minors.start())
            .min()
            .unwrap_or(0);
        let last = self
            .machines
            .iter()
            .map(|run| *run.minors.end())
            .max()
            .unwrap_or(u8::MAX);
        // A lock must serve the oldest Python that it allows, so "any" means any that is still in use.
        let floor = if first == 0 {
            ">=3.10".to_owned()
        } else {
            format!(">=3.{first}")
        };
        match last.checked_add(1) {
            Some(after) => format!("{floor},<3.{after}"),
            None => floor,
        }
    }

    /// `library` is the one that fails on a machine that the file is not for.
    fn requirements(&self, library: Option<&ProjectName>) -> String {
        let mut lines = Vec::new();
        lines.extend(
            self.torch_index()
                .map(|url| format!("--extra-index-url {url}")),
        );
        lines.extend(self.dependencies.iter().map(Dependency::line));
        lines.extend(self.others.iter().map(Requirement::to_string));
        let elsewhere: Option<Vec<_>> = self
            .machines
            .iter()
            .map(Machines::opposite_marker)
            .collect();
        if let (Some(library), Some(elsewhere)) = (library, elsewhere) {
            lines.push("# On a machine that has no build, this line stops the install.".to_owned());
            lines.push(format!("{library}<0 ; {}", markers::all_of(elsewhere)));
        }
        lines.join("\n")
    }
}

#[derive(Template)]
#[template(path = "install/uv.toml", escape = "none")]
struct UvProject<'f> {
    file: ProjectFile<'f>,
}

#[derive(Template)]
#[template(path = "install/poetry.toml", escape = "none")]
struct PoetryProject<'f> {
    file: ProjectFile<'f>,
}

#[derive(Template)]
#[template(path = "install/pdm.toml", escape = "none")]
struct PdmSources<'f> {
    index: String,
    from_site: Vec<&'f str>,
    torch_index: Option<&'f str>,
    from_pytorch: Vec<&'f str>,
    torch: Option<&'f str>,
}
