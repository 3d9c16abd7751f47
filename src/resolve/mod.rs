//! Weighing what each piece of evidence claims into one set of facts.
//!
//! Compatible claims merge to the most precise. Of two that conflict the stronger wins, and a
//! remark names both.

use std::borrow::Cow;
use std::fmt::Display;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::config::Settings;
use crate::label::{Claim, Hints, Label, Merge};
use crate::model::{Contents, Evidence, Facts, Listing, Provenance};
use crate::python::{Dotted, Os, Python, Requirement, Version, WheelTags};
use crate::pytorch::projects;
use crate::pytorch::{Accel, Backend, Torch, TorchBuilds, Variant};
use crate::report::Code;

/// Everything that is claimed of one wheel, strongest first.
pub(crate) struct Testimony<'a> {
    listing: &'a Listing,
    builds: &'a TorchBuilds,
    claims: SmallVec<[(Evidence, Cow<'a, Label>); 4]>,
}

#[derive(Default)]
pub(crate) struct Verdict {
    pub facts: Facts,
    pub provenance: Provenance,
    pub listed_for: Option<Python>,
    pub remarks: Vec<(Code, String)>,
}

impl<'a> Testimony<'a> {
    pub(crate) fn of(listing: &'a Listing, settings: &'a Settings) -> Self {
        let Listing {
            context,
            name,
            file,
            ..
        } = listing;
        let source = settings.source(context.source);
        let mut testimony = Self {
            listing,
            builds: &settings.builds,
            claims: SmallVec::new(),
        };
        let mut add = |evidence, label: Option<Cow<'a, Label>>| {
            testimony.claims.extend(
                label
                    .filter(|label| !label.is_empty())
                    .map(|label| (evidence, label)),
            );
        };
        for rule in settings.rules.for_wheel(listing).latest_first() {
            add(Evidence::Rule, Some(Cow::Borrowed(&rule.claims)));
        }
        let own = Label::of_version(name.local_version())
            .within(&Label::of_project(name.project.as_str()));
        // Torch's dependencies are listed beside wheels for many targets, and belong to none.
        if projects::is_torch_dependency(&name.project) {
            add(Evidence::FileName, Some(Cow::Owned(own)));
            return testimony;
        }
        add(Evidence::Source, Some(Cow::Borrowed(&source.claims)));
        add(
            Evidence::Binary,
            file.contents
                .as_deref()
                .map(|contents| Cow::Owned(binary_label(contents))),
        );
        add(Evidence::Metadata, metadata_label(listing).map(Cow::Owned));
        add(Evidence::FileName, Some(Cow::Owned(own)));
        add(Evidence::Row, context.row.as_deref().map(Cow::Borrowed));
        add(
            Evidence::Folder,
            listing
                .folder
                .as_deref()
                .map(|folder| Cow::Owned(Label::of_path(folder))),
        );
        add(
            Evidence::Folder,
            listing
                .link
                .as_ref()
                .map(|link| Cow::Owned(Label::of_path(&link.folders()))),
        );
        add(
            Evidence::Heading,
            context.heading.as_deref().map(Cow::Borrowed),
        );
        if name.tags.is_for(Os::Mac) {
            testimony.forget_gpus_around();
        }
        testimony
    }

    /// A Mac wheel that is listed under "CUDA 12.8" is not for it.
    fn forget_gpus_around(&mut self) {
        for (_, label) in self
            .claims
            .iter_mut()
            .filter(|(evidence, _)| *evidence > Evidence::FileName)
        {
            if label
                .accel
                .readings()
                .any(|accel| matches!(accel.backend, Backend::Cuda | Backend::Rocm))
            {
                label.to_mut().accel = Claim::Silent;
            }
        }
    }

    pub(crate) fn claims(&self) -> impl Iterator<Item = (Evidence, &Label)> {
        self.claims
            .iter()
            .map(|(evidence, label)| (*evidence, &**label))
    }

    fn on<T: Merge>(
        &self,
        axis: impl Fn(&Label) -> Claim<T>,
    ) -> impl Iterator<Item = (Evidence, Claim<T>)> {
        // A row that lists or doubts is the exception to its heading.
        let is_exception = self
            .listing
            .context
            .row
            .as_ref()
            .is_some_and(|row| axis(row) == Claim::Several);
        let claims = self
            .claims()
            .map(move |(evidence, label)| (evidence, axis(label)));
        claims.filter(move |(evidence, claim)| {
            claim.readings().next().is_some() && !(is_exception && *evidence == Evidence::Heading)
        })
    }

    pub(crate) fn weigh(&self) -> Verdict {
        let Listing { name, file, .. } = self.listing;
        let contents = file.contents.as_deref();
        let mut verdict = Verdict::default();
        let plain_accel = decide(self.on(|label| label.accel), "", &mut Vec::new())
            .and_then(|(_, claim)| claim.one());
        if !projects::is_torch(&name.project) {
            self.weigh_torch(
                Hints {
                    accel: plain_accel,
                    tags: &name.tags,
                },
                &mut verdict,
            );
        }
        self.weigh_accel(&mut verdict);
        self.weigh_gpus(&mut verdict);
        self.compare_tags(&mut verdict);
        if !name.tags.is_for(Os::Windows) {
            let abi = decide(
                self.on(|label| label.cxx11abi),
                "cxx11abi",
                &mut verdict.remarks,
            );
            (verdict.provenance.cxx11abi, verdict.facts.cxx11abi) =
                abi.and_then(|(by, claim)| Some((by, claim.one()?))).unzip();
        }
        let facts = &mut verdict.facts;
        facts.container = self.claims().find_map(|(_, label)| label.container);
        // Finding no torch or CUDA in a binary overrules no label.
        facts.torch_free = facts.torch.is_none()
            && contents.is_some_and(|contents| contents.links_torch == Some(false));
        facts.accel_free = facts.accel.is_none()
            && contents.is_some_and(|contents| contents.uses_accel == Some(false));
        facts.glibc = contents.and_then(|contents| contents.glibc);
        let in_metadata = file
            .metadata
            .as_ref()
            .and_then(|metadata| metadata.fields.requires_python.as_ref());
        facts.requires_python = in_metadata.or(file.requires_python.as_ref()).cloned();
        verdict
    }

    fn weigh_torch(&self, hints: Hints<'_>, verdict: &mut Verdict) {
        let mut claims: SmallVec<[_; 4]> = self
            .on(|label| label.torch)
            .map(|(evidence, claim)| (evidence, self.builds.settle_torch(claim, hints)))
            .collect();
        if let Some(row) = claims
            .iter()
            .position(|(evidence, _)| *evidence == Evidence::Row)
            && let Some(meant) = self.lost_zero(claims[row].1, &claims, hints)
        {
            let said = claims.remove(row).1.readings().join("");
            verdict.remarks.push((
                Code::SpreadsheetNumber,
                format!("its row says torch {said}, which looks like {meant} after a spreadsheet dropped the zero"),
            ));
        }
        // A floor in METADATA is a fact about the binary only under the stable ABI.
        let is_stable = self
            .listing
            .file
            .contents
            .as_ref()
            .is_some_and(|contents| contents.stable_abi);
        let required = self
            .listing
            .file
            .metadata
            .as_ref()
            .and_then(|metadata| metadata.fields.required_torch());
        if let Some(floor) = required
            .and_then(Requirement::open_floor)
            .filter(|floor| is_stable && claims.is_empty() && floor.minor().is_some())
        {
            claims.push((Evidence::Metadata, Claim::One(Torch::and_later(floor))));
        }
        let decided = decide(claims.into_iter(), "torch", &mut verdict.remarks);
        (verdict.provenance.torch, verdict.facts.torch) = self
            .unless_ambiguous(decided, "torch", &mut verdict.remarks)
            .unzip();
    }

    /// Torch 2.10, where a row says 2.1 and the rest of the evidence says that it cannot be.
    fn lost_zero(
        &self,
        row: Claim<Torch>,
        all: &[(Evidence, Claim<Torch>)],
        hints: Hints<'_>,
    ) -> Option<Torch> {
        let said = row
            .one()
            .filter(|torch| !torch.is_floor() && torch.version.parts() == [2, 1])?;
        let meant = Torch::release(Dotted::new(&[2, 10]));
        let either = Claim::Either(said, meant);
        let others = all
            .iter()
            .filter(|(evidence, _)| *evidence != Evidence::Row);
        let settled = others.fold(either, |settled, (_, claim)| settled.and(*claim));
        self.builds
            .settle_torch(settled, hints)
            .one()
            .filter(|torch| meant.covers(torch.version))
    }

    fn weigh_accel(&self, verdict: &mut Verdict) {
        let is_alone = self.on(|label| label.accel).count() == 1;
        let mut remarks = Vec::new();
        let claims = self.on(|label| label.accel).map(|(evidence, claim)| match claim {
            // A spreadsheet's `13` is CUDA 13 or 13.0. The narrow reading is right under both.
            Claim::Either(major, minor) if major.covers(minor) && is_alone => {
                remarks.push((
                    Code::SpreadsheetNumber,
                    format!(
                        "its row says {}, which is read as {}; write {} if it is for every minor version",
                        major.title(),
                        minor.title(),
                        major.local_version()
                    ),
                ));
                (evidence, Claim::One(minor))
            }
            Claim::Either(major, minor) if major.covers(minor) => (evidence, Claim::One(major)),
            _ => (evidence, self.builds.settle_accel(claim, verdict.facts.torch)),
        });
        let mut decided = decide(claims, "accel", &mut verdict.remarks);
        verdict.remarks.append(&mut remarks);
        // The toolkit is not torch's CUDA, so its minor counts only when nothing else names CUDA.
        let names_cuda = |(evidence, claim): (Evidence, Claim<Accel>)| {
            evidence != Evidence::Binary
                && claim
                    .readings()
                    .any(|accel| accel.backend == Backend::Cuda && accel.version.is_some())
        };
        if let (Some((Evidence::Binary, claim)), Some(contents)) =
            (&mut decided, &self.listing.file.contents)
            && let Ok(toolkit) = contents
                .toolkits
                .iter()
                .filter(|toolkit| toolkit.minor().is_some())
                .map(|toolkit| toolkit.to_minor())
                .all_equal_value()
            && !self.on(|label| label.accel).any(names_cuda)
        {
            *claim = claim.within(Claim::One(Accel::cuda(toolkit)));
        }
        (verdict.provenance.accel, verdict.facts.accel) = self
            .unless_ambiguous(decided, "accel", &mut verdict.remarks)
            .unzip();
    }

    fn unless_ambiguous<T: Merge + Display>(
        &self,
        decided: Option<(Evidence, Claim<T>)>,
        key: &str,
        remarks: &mut Vec<(Code, String)>,
    ) -> Option<(Evidence, T)> {
        let (evidence, claim) = decided?;
        if let Claim::Either(first, second) = claim {
            let name = &self.listing.name;
            let pattern = format!("{}-*", name.as_str().split('-').take(2).join("-"));
            remarks.push((Code::AmbiguousLabel, format!(
                "its {evidence} means {key} {first} or {second}; a [[rule]] with match = \"{pattern}\" and {key} = \"{second}\" (or \"{first}\") settles it"
            )));
        }
        Some((evidence, claim.one()?))
    }

    fn weigh_gpus(&self, verdict: &mut Verdict) {
        let mut lists = self.claims().filter(|(_, label)| !label.archs.is_empty());
        if let Some((winner, label)) = lists.next() {
            let pieces = self
                .listing
                .file
                .contents
                .as_ref()
                .filter(|_| winner == Evidence::Binary);
            verdict.facts.gpu_code = pieces.map_or_else(
                || vec![label.archs.clone()],
                |contents| contents.gpu_code.clone(),
            );
            verdict.provenance.archs = Some(winner);
            let gpus_of = |label: &Label| {
                label
                    .archs
                    .iter()
                    .filter_map(|arch| arch.to_string().parse().ok())
                    .collect_vec()
            };
            let is_refuted = |weaker: &Label| {
                !gpus_of(weaker)
                    .iter()
                    .any(|gpu| label.archs.iter().any(|arch| arch.runs_on(gpu)))
            };
            if let Some((loser, weaker)) = lists.find(|(_, weaker)| is_refuted(weaker)) {
                verdict.remarks.push(disagreement(
                    "archs",
                    (winner, label.archs.iter().join(" ")),
                    (loser, weaker.archs.iter().join(" ")),
                ));
            }
        }
        let variants = || self.claims().filter(|(_, label)| !label.variant.is_empty());
        let configured = variants()
            .take(1)
            .filter(|(evidence, _)| *evidence <= Evidence::Source);
        let own = variants().filter(|(evidence, _)| *evidence > Evidence::Source);
        verdict.facts.variant = configured
            .chain(own)
            .fold(Variant::default(), |all, (_, label)| {
                all.and(&label.variant)
            });
    }

    /// The tags are what installers obey, so a row that contradicts them is only reported.
    fn compare_tags(&self, verdict: &mut Verdict) {
        let tags: &WheelTags = &self.listing.name.tags;
        let mut disagree = |evidence: Evidence, is_for: String, said: String| {
            verdict.remarks.push((
                Code::TagDisagrees,
                format!("it is for {is_for}, but its {evidence} says {said}"),
            ));
        };
        if let Some((evidence, Claim::One(claim))) = self.on(|label| label.python).next() {
            if tags.accepts(claim.python) {
                verdict.listed_for = Some(claim.python).filter(|_| !claim.and_later);
            } else if !claim.and_later || evidence == Evidence::Row {
                disagree(
                    evidence,
                    format!("Python {}", tags.python_text()),
                    claim.to_string(),
                );
            }
        }
        let systems = || tags.platforms().iter().map(|platform| platform.system);
        if systems().next().is_none() {
            return;
        }
        if let Some((evidence, Claim::One(os))) = self.on(|label| label.os).next()
            && systems().all(|system| system.os != os)
        {
            disagree(evidence, tags.system_text(), format!("{os:?}"));
        } else if let Some((evidence, Claim::One(cpu))) = self.on(|label| label.cpu).next()
            && systems().all(|system| system.cpu != cpu)
        {
            disagree(
                evidence,
                tags.system_text(),
                format!("{cpu:?}").to_lowercase(),
            );
        }
    }
}

/// Merges claims, strongest first. The evidence returned is that which gave the final value.
fn decide<T: Merge + Display>(
    claims: impl Iterator<Item = (Evidence, Claim<T>)>,
    key: &str,
    remarks: &mut Vec<(Code, String)>,
) -> Option<(Evidence, Claim<T>)> {
    claims.reduce(|(winner, held), (evidence, claim)| match held.and(claim) {
        Claim::Several => {
            remarks.push(disagreement(
                key,
                (winner, held.readings().join(" or ")),
                (evidence, claim.readings().join(" or ")),
            ));
            (winner, held)
        }
        merged => (if merged == held { winner } else { evidence }, merged),
    })
}

fn disagreement(
    key: &str,
    (winner, held): (Evidence, String),
    (loser, said): (Evidence, String),
) -> (Code, String) {
    // A rule is how a maintainer settles a conflict, so it must not fail `--strict`.
    let code = if winner == Evidence::Rule {
        Code::Overruled
    } else {
        Code::ClaimsDisagree
    };
    (
        code,
        format!("its {winner} says {key} {held}, which overrules {said} from its {loser}"),
    )
}

fn binary_label(contents: &Contents) -> Label {
    let cuda = contents
        .cuda_runtimes
        .iter()
        .map(|major| Accel::cuda(Dotted::new(&[*major])));
    // A wheel with a library for each CUDA major, or for each maker, is tied to none. Another
    // runtime's library version need not be that of its toolkit.
    let others = contents.other_accels.iter().map(|accel| Accel {
        version: None,
        ..*accel
    });
    Label {
        accel: cuda.chain(others).all_equal_value().ok().into(),
        cxx11abi: contents.cxx11abi.into(),
        archs: contents
            .gpu_code
            .iter()
            .flatten()
            .cloned()
            .sorted()
            .dedup()
            .collect(),
        ..Label::default()
    }
}

fn metadata_label(listing: &Listing) -> Option<Label> {
    let metadata = &listing.file.metadata.as_ref()?.fields;
    let local_label = |version: &Version| Label::of_version(&version.local().iter().join("."));
    let own = if !metadata.version.is_local() || metadata.version == listing.name.version() {
        Label::default()
    } else {
        local_label(&metadata.version)
    };
    let pin = metadata.required_torch().and_then(|torch| torch.pin());
    let pinned = pin.map(|pin| Label {
        torch: Claim::One(pin.into()),
        ..local_label(pin)
    });
    Some(pinned.unwrap_or_default().within(&own))
}
