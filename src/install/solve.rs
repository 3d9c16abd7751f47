//! From requests to a plan: the best file for each, and for each dependency that the site supplies.
//!
//! Projects that the site does not have are the installer's business, and are not followed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{InstallPlan, Inventory, Item, Offer, Stock, Supplier, TorchStep};
use crate::compat::{Certainty, Environment, Rank};
use crate::label::Label;
use crate::matrix::Fallback;
use crate::python::{ProjectName, Requirement, Version, VersionRange};
use crate::pytorch::{TorchBuilds, projects};

/// After this many dead ends, the best files are all that is tried. Real plans meet a handful.
const MAX_DEAD_ENDS: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub requirement: Requirement,
    pub asker: Asker<'a>,
    /// The one file that will do, when a page is about that file.
    pub file: Option<Offer<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asker<'a> {
    /// The user named it, and wants the site's build.
    User,
    /// A requirements file lists it, and any source that is safe will do.
    RequirementsFile,
    Project(&'a ProjectName),
}

impl<'a> Request<'a> {
    pub(crate) fn named(requirement: impl Into<Requirement>) -> Self {
        Self {
            requirement: requirement.into(),
            asker: Asker::User,
            file: None,
        }
    }

    pub(crate) fn exactly(file: Offer<'a>) -> Self {
        Self {
            file: Some(file),
            ..Self::named(file.candidate.name.project.clone())
        }
    }

    fn required_by(&self) -> Option<&'a ProjectName> {
        match self.asker {
            Asker::Project(project) => Some(project),
            Asker::User | Asker::RequirementsFile => None,
        }
    }
}

/// A request that nothing could meet.
pub(crate) struct Unmet<'a> {
    pub requirement: Requirement,
    pub required_by: Option<&'a ProjectName>,
    /// Another requirement on the same project, which no one version meets together with this.
    pub rival: Option<Requirement>,
    /// The projects for which another choice might have helped.
    culprits: Vec<ProjectName>,
}

pub(crate) struct Planner<'p, 'a> {
    pub inventory: &'p dyn Inventory<'a>,
    /// The machine, with the torch that it will have.
    pub environment: &'p Environment,
    pub torch: TorchStep<'a>,
    /// The version of each project that is known to be installed.
    pub installed: &'p BTreeMap<ProjectName, Version>,
    /// The versions that the user allows of a project, whoever requires it.
    pub allowed: &'p dyn Fn(&ProjectName) -> VersionRange,
    pub builds: &'p TorchBuilds,
}

/// A plan while it is being made.
#[derive(Default)]
struct Draft<'a> {
    items: Vec<Item<'a>>,
    dead_ends: usize,
}

impl<'a> Planner<'_, 'a> {
    pub(crate) fn plan(&self, requests: &[Request<'a>]) -> Result<InstallPlan<'a>, Box<Unmet<'a>>> {
        let mut draft = Draft::default();
        self.solve(requests, &mut draft)?;
        Ok(InstallPlan {
            torch: self.torch.clone(),
            items: draft.items,
            folder: self.inventory.folder(),
            is_through_index: false,
        })
    }

    /// Takes the best supplier of the first request with which all the others can be met.
    fn solve(&self, pending: &[Request<'a>], draft: &mut Draft<'a>) -> Result<(), Box<Unmet<'a>>> {
        let Some((request, later)) = pending.split_first() else {
            return Ok(());
        };
        let project = &request.requirement.project;
        if let Some(position) = draft
            .items
            .iter()
            .position(|item| item.project() == project)
        {
            let item = &draft.items[position];
            if self.meets(item, &request.requirement.versions) {
                return self.solve_with_extras(request, later, position, draft);
            }
            let mut unmet = Unmet::new(request);
            unmet.rival = Some(item.requirement.clone());
            unmet.culprits.push(project.clone());
            return Err(unmet);
        }
        let mut first_failure: Option<Box<Unmet<'a>>> = None;
        for supplier in self.suppliers(request) {
            let mut pending = later.to_vec();
            pending.extend(self.dependencies(request, &supplier));
            draft.items.push(Item {
                requirement: request.requirement.clone(),
                required_by: request.required_by(),
                supplier,
            });
            let Err(unmet) = self.solve(&pending, draft) else {
                return Ok(());
            };
            draft.items.pop();
            draft.dead_ends += 1;
            if !unmet.culprits.contains(project) || draft.dead_ends > MAX_DEAD_ENDS {
                return Err(unmet);
            }
            match &mut first_failure {
                Some(first) => first.culprits.extend(unmet.culprits),
                None => first_failure = Some(unmet),
            }
        }
        let mut unmet = first_failure.unwrap_or_else(|| Unmet::new(request));
        unmet.culprits.extend(request.required_by().cloned());
        unmet.culprits.sort();
        unmet.culprits.dedup();
        Err(unmet)
    }

    /// Goes on from a request that the item at `position` meets. It may ask for more of its extras.
    fn solve_with_extras(
        &self,
        request: &Request<'a>,
        later: &[Request<'a>],
        position: usize,
        draft: &mut Draft<'a>,
    ) -> Result<(), Box<Unmet<'a>>> {
        let item = &mut draft.items[position];
        let had = item.requirement.extras.clone();
        let mut new_extras = request.requirement.extras.clone();
        new_extras.retain(|extra| !had.contains(extra));
        if new_extras.is_empty() {
            return self.solve(later, draft);
        }
        item.requirement.extras.extend(new_extras);
        let pending = [later, &self.dependencies(request, &item.supplier)].concat();
        let solved = self.solve(&pending, draft);
        if solved.is_err() {
            draft.items[position].requirement.extras = had;
        }
        solved
    }

    /// Who could supply a request, the best first.
    fn suppliers(&self, request: &Request<'a>) -> Vec<Supplier<'a>> {
        if let Some(file) = request.file {
            return vec![Supplier::File(file)];
        }
        let Requirement {
            project, versions, ..
        } = &request.requirement;
        let stock = self.inventory.stock(project).unwrap_or(Stock {
            offers: Vec::new(),
            is_plain_dependency: false,
            fallback: Fallback::Anything,
        });
        let offers = self.ranked(&stock.offers, versions);
        if request.asker == Asker::User {
            return offers.into_iter().map(Supplier::File).collect();
        }

        let mut suppliers = Vec::new();
        // A dependency that is there already stays. An extension that a file asks for gets the
        // site's build, since the installed one may be the wrong one.
        let may_stay = request.required_by().is_some()
            || stock.is_plain_dependency
            || offers.is_empty() && stock.fallback != Fallback::Nothing;
        let is_usable =
            |version: &Version| versions.allows(version) && !self.names_another_torch(version);
        if may_stay && self.installed.get(project).is_some_and(is_usable) {
            suppliers.push(Supplier::Installed);
        }
        for offer in offers {
            if stock.is_plain_dependency && offer.is_indexed {
                suppliers.push(Supplier::Index(offer));
            } else if !projects::is_torch_dependency(project) {
                suppliers.push(Supplier::File(offer));
            }
        }
        suppliers.extend(self.outside_supplier(&request.requirement, &stock));
        suppliers
    }

    /// Whether the label in an installed version shows that it was built for another torch or accelerator.
    fn names_another_torch(&self, version: &Version) -> bool {
        let label = Label::of_version(&version.local().iter().join("."));
        let (torch, accel) = (label.torch.one(), label.accel.one());
        torch
            .zip(self.environment.torch)
            .is_some_and(|(built, has)| !built.accepts(has))
            || accel
                .zip(self.environment.accel)
                .is_some_and(|(built, has)| !built.covers(has))
    }

    /// The offers that may be chosen, the best first.
    fn ranked(&self, offers: &[Offer<'a>], versions: &VersionRange) -> Vec<Offer<'a>> {
        let mut ranked = Vec::new();
        for offer in offers {
            let name = offer.candidate.name;
            if offer.candidate.is_yanked
                || !versions.is_empty() && !versions.allows(&name.version())
                || self.lacks_torch_for(offer)
            {
                continue;
            }
            let rank = Rank::of(offer.candidate, self.environment);
            if rank.certainty > Certainty::NeverChosen {
                ranked.push((Reverse(rank), *offer));
            }
        }
        ranked.sort_by(|(first, _), (second, _)| first.cmp(second));
        ranked.into_iter().map(|(_, offer)| offer).collect()
    }

    /// A machine without torch takes no build for a torch, nor for an accelerator that nothing chose.
    fn lacks_torch_for(&self, offer: &Offer<'_>) -> bool {
        let needs = offer.candidate.needs;
        let names_accel = needs.only_accel().is_some() && self.environment.accel.is_none();
        matches!(self.torch, TorchStep::Absent) && (needs.is_for_a_torch() || names_accel)
    }

    fn outside_supplier(
        &self,
        requirement: &Requirement,
        stock: &Stock<'_>,
    ) -> Option<Supplier<'a>> {
        let only_wheels = stock
            .fallback
            .on(self.environment, self.builds)
            .only_wheels()?;
        Some(
            self.companion(requirement)
                .unwrap_or(Supplier::PyPi { only_wheels }),
        )
    }

    /// PyPI's torchvision is built for PyPI's torch, and its newest torchaudio pins no torch at all.
    fn companion(&self, requirement: &Requirement) -> Option<Supplier<'a>> {
        let torch = self.torch.pin()?;
        let (_, version) = torch
            .companions()
            .find(|(name, _)| *name == requirement.project.as_str())?;
        let source = torch.source(self.environment.python, None)?;
        requirement
            .versions
            .allows(&version.into())
            .then_some(Supplier::PyTorch(version, source))
    }

    fn dependencies(&self, request: &Request<'a>, supplier: &Supplier<'a>) -> Vec<Request<'a>> {
        let offer = match supplier {
            Supplier::Installed => self.offer_of_installed(&request.requirement.project),
            _ => supplier.offer(),
        };
        let Some(offer) = offer else {
            return Vec::new();
        };
        let Environment { python, system, .. } = *self.environment;
        let required = offer
            .requires
            .iter()
            .filter(|required| required.applies(python, system, &request.requirement.extras));
        let asker = Asker::Project(&offer.candidate.name.project);
        let mut requests = Vec::new();
        for required in required {
            let mut requirement = required.clone();
            requirement.versions = required.versions.and(&(self.allowed)(&required.project));
            requests.push(Request {
                requirement,
                asker,
                file: None,
            });
        }
        requests
    }

    /// The site's wheel of the installed version tells what that requires, and may still lack.
    fn offer_of_installed(&self, project: &ProjectName) -> Option<Offer<'a>> {
        let installed = self.installed.get(project)?.clone().without_local();
        let mut offers = self.inventory.stock(project)?.offers.into_iter();
        offers.find(|offer| offer.candidate.name.public == installed)
    }

    /// Whether what was chosen for a project also meets a second requirement on it.
    fn meets(&self, item: &Item<'_>, versions: &VersionRange) -> bool {
        match &item.supplier {
            Supplier::File(offer) | Supplier::Index(offer) => {
                versions.allows(&offer.candidate.name.version())
            }
            Supplier::Installed => self
                .installed
                .get(item.project())
                .is_some_and(|version| versions.allows(version)),
            Supplier::PyTorch(version, _) => versions.allows(&(*version).into()),
            Supplier::PyPi { .. } => true,
        }
    }
}

impl<'a> Unmet<'a> {
    fn new(request: &Request<'a>) -> Box<Self> {
        let required_by = request.required_by();
        Box::new(Self {
            requirement: request.requirement.clone(),
            required_by,
            rival: None,
            culprits: required_by.into_iter().cloned().collect(),
        })
    }
}
