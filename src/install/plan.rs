//! The install plan: a torch, and for each project of the site that is needed, who supplies it.

use itertools::Itertools;

use super::{Offer, TorchPin, TorchSource};
use crate::compat::{Needs, open_questions};
use crate::python::{Dotted, ProjectName, Requirement};
use crate::pytorch::{Coverage, Gpu, projects};

pub(crate) struct InstallPlan<'a> {
    pub torch: TorchStep<'a>,
    /// The requests first, and then their dependencies. Their files all agree with `torch`.
    pub items: Vec<Item<'a>>,
    /// The URL of the folder that holds the machine's index and constraints.
    pub folder: Option<&'a str>,
    /// That index and its constraints are sure to give these very files, so a command can ask for
    /// them by name.
    pub is_through_index: bool,
}

#[derive(Clone)]
pub(crate) enum TorchStep<'a> {
    /// The installed torch stays, or the command fails. With a pin, it must be that one.
    Keep(Option<&'a TorchPin<'a>>),
    /// There is no torch to keep, and this one is installed first.
    Install(&'a TorchPin<'a>, TorchSource),
    /// There is no torch to keep, and the site's own file of this one is among the items.
    FromSite(&'a TorchPin<'a>),
    /// There is no torch, and no file needs one.
    Absent,
}

/// One project, and who supplies it.
pub(crate) struct Item<'a> {
    /// The first requirement that asked for it.
    pub requirement: Requirement,
    /// None for one that the user asked for.
    pub required_by: Option<&'a ProjectName>,
    pub supplier: Supplier<'a>,
}

#[derive(Clone)]
pub(crate) enum Supplier<'a> {
    /// This very file, which the command names.
    File(Offer<'a>),
    /// A plain dependency that the index has. The installer takes it unless one is installed.
    Index(Offer<'a>),
    /// What is installed already.
    Installed,
    /// torchvision or torchaudio in this version, from where PyTorch publishes the plan's torch.
    PyTorch(Dotted, TorchSource),
    PyPi {
        only_wheels: bool,
    },
}

impl<'a> TorchStep<'a> {
    pub(crate) fn pin(&self) -> Option<&'a TorchPin<'a>> {
        match self {
            Self::Keep(pin) => *pin,
            Self::Install(pin, _) | Self::FromSite(pin) => Some(pin),
            Self::Absent => None,
        }
    }
}

impl<'a> Supplier<'a> {
    /// The site's wheel, if that is what will be installed.
    pub(crate) fn offer(&self) -> Option<Offer<'a>> {
        match self {
            Self::File(offer) | Self::Index(offer) => Some(*offer),
            Self::Installed | Self::PyTorch(..) | Self::PyPi { .. } => None,
        }
    }
}

impl Item<'_> {
    pub(crate) fn project(&self) -> &ProjectName {
        &self.requirement.project
    }

    /// `name` or `name[extra]`.
    pub(super) fn name_with_extras(&self) -> String {
        match &self.requirement.extras[..] {
            [] => self.project().to_string(),
            extras => format!("{}[{}]", self.project(), extras.join(",")),
        }
    }
}

impl<'a> InstallPlan<'a> {
    /// The items whose file the plan names, each with that file.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&Item<'a>, Offer<'a>)> {
        self.items.iter().filter_map(|item| match item.supplier {
            Supplier::File(offer) => Some((item, offer)),
            _ => None,
        })
    }

    /// Whether it says where a project comes from, and does not leave that to the installer.
    pub(crate) fn supplies(&self, project: &ProjectName) -> bool {
        let is_decided =
            |item: &Item<'_>| !matches!(item.supplier, Supplier::PyPi { .. } | Supplier::Installed);
        self.items
            .iter()
            .any(|item| item.project() == project && is_decided(item))
    }

    /// What must be said beside any form of this plan, with the projects that it is about.
    pub(crate) fn cautions(&self) -> Vec<String> {
        let mut said = Vec::new();
        for (item, offer) in self
            .files()
            .filter(|(item, _)| !projects::is_torch(item.project()))
        {
            said.extend(
                cautions(offer.candidate.needs)
                    .into_iter()
                    .map(|text| (text, item.project())),
            );
        }
        said.sort();
        let by_text = said.chunk_by(|(first, _), (second, _)| first == second);
        let sentence = |alike: &[(String, &ProjectName)]| {
            format!(
                "{}: {}.",
                alike.iter().map(|(_, project)| project).format(", "),
                alike[0].0
            )
        };
        by_text.map(sentence).collect()
    }
}

/// What installers cannot check of a build, and a command's reader therefore must.
pub(crate) fn cautions(needs: &Needs) -> Vec<String> {
    let mut cautions = Vec::new();
    if is_for_some_gpus(needs) {
        let archs = needs.archs().iter().join(", ");
        let mut caution = if needs.has_only_sampled_gpus() {
            format!("probably for some GPUs only (a sample of it has {archs})")
        } else {
            format!("for some GPUs only ({archs})")
        };
        let cards = cards_that_run(needs);
        if !cards.is_empty() {
            caution.extend([", such as ", &cards.join(", ")]);
        }
        cautions.push(caution);
    }
    cautions.extend(open_questions(needs).iter().map(ToString::to_string));
    cautions
}

/// Whether some of its GPU code is known, and not every GPU is sure to run it.
pub(crate) fn is_for_some_gpus(needs: &Needs) -> bool {
    let pieces = needs.gpu_pieces();
    let misses_some = Gpu::named().any(|gpu| gpu.coverage(&pieces) != Coverage::All);
    needs.has_only_sampled_gpus() || !pieces.is_empty() && misses_some
}

/// One well-known card of each kind that runs it.
fn cards_that_run(needs: &Needs) -> Vec<&'static str> {
    let pieces = needs.gpu_pieces();
    let running = Gpu::with_names().filter(|(gpu, _)| gpu.coverage(&pieces) == Coverage::All);
    running.map(|(_, names)| names[0]).collect()
}
