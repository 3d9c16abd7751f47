//! Gathers what each piece of evidence claims of one wheel, or of one cell without a file.

use std::borrow::Cow;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::compat::Evidence;
use crate::config::{MatchedRules, Settings};
use crate::label::{Claim, Label, Merge};
use crate::model::{Contents, Context, Gap, Listing, SourceId};
use crate::python::{
    Dotted, Metadata, Os, ProjectName, RequiresPython, Version, VersionRange, WheelName, WheelTags,
};
use crate::pytorch::{Accel, Backend, Torch, TorchBuilds, projects};

pub(crate) struct Claims<'a> {
    pub(super) project: &'a ProjectName,
    pub(super) name: Option<&'a WheelName>,
    /// For a cell without a file name, as much of them as its row says.
    pub tags: Cow<'a, WheelTags>,
    pub(super) contents: Option<&'a Contents>,
    pub(super) metadata: Option<&'a Metadata>,
    pub(super) requires_python: Option<&'a RequiresPython>,
    pub(super) builds: &'a TorchBuilds,
    /// Strongest first, and none that is empty.
    labels: SmallVec<[(Evidence, Cow<'a, Label>); 4]>,
}

impl<'a> Claims<'a> {
    pub(crate) fn of_wheel(
        listing: &'a Listing,
        rules: &MatchedRules<'a>,
        settings: &'a Settings,
    ) -> Self {
        let Listing {
            context,
            name,
            file,
            ..
        } = listing;
        let metadata = file.metadata.as_ref().map(|metadata| &metadata.fields);
        let python_in_metadata = metadata.and_then(|metadata| metadata.requires_python.as_ref());
        let mut claims = Self {
            contents: file.contents.as_deref(),
            metadata,
            requires_python: python_in_metadata.or(file.requires_python.as_ref()),
            ..Self::with_rules(&name.project, Some(name), rules, settings)
        };
        // Torch's dependencies are listed beside wheels for many targets, and belong to none.
        if projects::is_torch_dependency(&name.project) {
            claims.add_file_name();
            return claims;
        }
        claims.add_sources(listing.sources(), settings);
        if let Some(contents) = claims.contents {
            claims.add(Evidence::Binary, Cow::Owned(binary_label(contents)));
        }
        if let Some(metadata) = metadata {
            claims.add(
                Evidence::Metadata,
                Cow::Owned(metadata_label(metadata, name)),
            );
        }
        claims.add_file_name();
        let in_url = listing.link.as_ref().map(|link| link.folders());
        claims.add_context(context, [listing.folder.as_deref(), in_url.as_deref()]);
        claims
    }

    pub(crate) fn of_gap(gap: &'a Gap, rules: &MatchedRules<'a>, settings: &'a Settings) -> Self {
        let mut claims = Self::with_rules(&gap.project, gap.file_name.as_ref(), rules, settings);
        claims.add_sources([gap.context.source], settings);
        claims.add_file_name();
        let folders = gap.folder.as_deref().or(gap.context.tag.as_deref());
        claims.add_context(&gap.context, [folders, None]);
        if gap.file_name.is_none() {
            let said = claims
                .labels()
                .fold(Label::default(), |said, (_, label)| said.within(label));
            let python = said.python.one().map(|claim| claim.python);
            claims.tags = Cow::Owned(WheelTags::of(python, said.system()));
        }
        claims
    }

    fn with_rules(
        project: &'a ProjectName,
        name: Option<&'a WheelName>,
        rules: &MatchedRules<'a>,
        settings: &'a Settings,
    ) -> Self {
        let mut claims = Self {
            project,
            name,
            tags: name
                .map(|name| Cow::Borrowed(&name.tags))
                .unwrap_or_default(),
            contents: None,
            metadata: None,
            requires_python: None,
            builds: &settings.builds,
            labels: SmallVec::new(),
        };
        for rule in rules.latest_first() {
            claims.add(Evidence::Rule, Cow::Borrowed(&rule.claims));
        }
        claims
    }

    fn add(&mut self, evidence: Evidence, mut label: Cow<'a, Label>) {
        // A Mac wheel that is listed under "CUDA 12.8" is not for it.
        let names_pc_gpu = |accel: Accel| matches!(accel.backend, Backend::Cuda | Backend::Rocm);
        if evidence > Evidence::FileName
            && self.tags.is_for(Os::Mac)
            && label.accel.readings().any(names_pc_gpu)
        {
            label.to_mut().accel = Claim::Silent;
        }
        if !label.is_empty() {
            self.labels.push((evidence, label));
        }
    }

    fn add_sources(&mut self, sources: impl IntoIterator<Item = SourceId>, settings: &'a Settings) {
        for source in sources {
            self.add(
                Evidence::Source,
                Cow::Borrowed(&settings.source(source).claims),
            );
        }
    }

    fn add_file_name(&mut self) {
        if let Some(name) = self.name {
            self.add(Evidence::FileName, Cow::Owned(self.name_label(name)));
        }
    }

    fn name_label(&self, name: &WheelName) -> Label {
        let in_project = Label::of_project(name.project.as_str());
        let mut label = Label::of_version(name.local_version()).within(&in_project);
        if projects::is_torch(&name.project) && name.public.release().len() >= 2 {
            label.torch = Claim::One(Torch::pinned(&name.public));
        } else if projects::is_torch_companion(&name.project) && label.torch.is_silent() {
            label.torch = self.torch_of_companion(name).into();
        }
        label
    }

    /// Each release of torchvision and torchaudio was made for one of torch, until they came to use
    /// the stable ABI.
    fn torch_of_companion(&self, name: &WheelName) -> Option<Torch> {
        if self.has_stable_abi() || name.public.any_prerelease() {
            return None;
        }
        let release = self
            .builds
            .torch_of_companion(&name.project, (&name.public).into())?;
        Some(Torch::release(release))
    }

    /// `paths` are the folders or release tags that it lies in.
    fn add_context(&mut self, context: &'a Context, paths: [Option<&str>; 2]) {
        if let Some(row) = context.row_label() {
            self.add(Evidence::Row, Cow::Borrowed(row));
        }
        for path in paths.into_iter().flatten() {
            self.add(Evidence::Folder, Cow::Owned(Label::of_path(path)));
        }
        if let Some(heading) = context.heading_label() {
            self.add(Evidence::Heading, Cow::Borrowed(heading));
        }
    }

    /// Strongest first.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (Evidence, &Label)> {
        self.labels
            .iter()
            .map(|(evidence, label)| (*evidence, &**label))
    }

    /// Whether its own name or METADATA, or its binary, names a torch, an accelerator or a GPU.
    pub(crate) fn has_own_label(&self) -> bool {
        let own = [Evidence::Binary, Evidence::Metadata, Evidence::FileName];
        self.labels().any(|(evidence, label)| {
            let names_hardware = !label.archs.is_empty() || !label.variant.is_empty();
            own.contains(&evidence) && (label.names_a_build() || names_hardware)
        })
    }

    /// The claims that name a value on one axis, strongest first.
    pub(super) fn on<T: Merge>(
        &self,
        axis: impl Fn(&Label) -> Claim<T>,
    ) -> SmallVec<[(Evidence, Claim<T>); 4]> {
        let mut claims = SmallVec::new();
        for (evidence, label) in self.labels() {
            let claim = axis(label);
            if claim.readings().next().is_some() {
                claims.push((evidence, claim));
            }
        }
        // A row that gives a list or a limit may be an exception to its heading.
        if self
            .labels()
            .any(|(evidence, label)| evidence == Evidence::Row && axis(label).is_vague())
        {
            claims.retain(|(evidence, _)| *evidence != Evidence::Heading);
        }
        claims
    }

    /// Whether its binary reaches torch through the stable C ABI alone.
    pub(super) fn has_stable_abi(&self) -> bool {
        self.contents.is_some_and(|contents| contents.stable_abi)
    }

    /// The versions of torch that its METADATA allows everywhere.
    pub(super) fn required_torch(&self) -> Option<&'a VersionRange> {
        Some(&self.metadata?.required_torch()?.versions)
    }

    /// A `match` for a rule about this release.
    pub(super) fn rule_pattern(&self) -> String {
        match self.name {
            Some(name) => format!("{}-{}-*", name.spelled_project(), name.spelled_version()),
            None => format!("{}-*", self.project.as_str().replace('-', "_")),
        }
    }
}

/// The accelerators that a wheel's own libraries are linked to.
pub(super) fn linked_accels(contents: &Contents) -> impl Iterator<Item = Accel> {
    let cuda = contents
        .cuda_runtimes
        .iter()
        .map(|major| Accel::cuda(Dotted::new(&[*major])));
    // The version of another runtime's library need not be that of its toolkit.
    let others = contents.other_accels.iter().map(|accel| Accel {
        version: None,
        ..*accel
    });
    cuda.chain(others)
}

fn binary_label(contents: &Contents) -> Label {
    let mut label = Label {
        accel: linked_accels(contents).all_equal_value().ok().into(),
        cxx11abi: contents.cxx11abi.into(),
        ..Label::default()
    };
    // A sample's list is that of a few source files, so it overrules no label.
    if !contents.is_sample {
        label.archs = contents
            .gpu_code
            .iter()
            .flatten()
            .cloned()
            .sorted()
            .dedup()
            .collect();
    }
    label
}

fn metadata_label(metadata: &Metadata, name: &WheelName) -> Label {
    let label_in = |version: &Version| Label::of_version(&version.local().iter().join("."));
    // A renamed wheel may have kept its label only here.
    let mut label = Label::default();
    if metadata.version.is_local() && metadata.version != name.version() {
        label = label_in(&metadata.version);
    }
    if let Some(pin) = metadata
        .required_torch()
        .and_then(|torch| torch.versions.pin())
    {
        let torch = if pin.is_exact {
            Torch::pinned(pin.version)
        } else {
            Torch::from(pin.version)
        };
        label = Label {
            torch: Claim::One(torch),
            ..label_in(pin.version)
        }
        .within(&label);
    }
    label
}
