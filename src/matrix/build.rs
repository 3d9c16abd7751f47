//! One wheel with its needs, and whether and under which name it can be published.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{BuildId, IndexId};
use crate::compat::{Candidate, Needs, Seniority};
use crate::config::{Host, MatchedRules, Settings};
use crate::model::Listing;
use crate::python::{Metadata, Python, Requirement, Version, WheelName};
use crate::pytorch::projects;
use crate::report::{Code, Level};
use crate::resolve::{Claims, Remark, Resolved, resolve};

pub(crate) struct Build<'a> {
    pub id: BuildId,
    /// Its position among its library's builds.
    pub place_in_library: usize,
    pub listing: &'a Listing,
    pub rules: MatchedRules<'a>,
    /// Many builds have the same, and share them.
    pub needs: Arc<Needs>,
    /// The Python of the row that lists it.
    pub listed_for: Option<Python>,
    /// Its own name, METADATA or binary names a torch or hardware; a folder or row does not count.
    has_own_label: bool,
    /// With its reason, which may be empty.
    pub yanked: Option<&'a str>,
    pub withheld: Option<Withheld>,
    /// The version in METADATA, where it is not the one in the file name.
    pub other_version: Option<&'a Version>,
    /// The name that agrees with its METADATA, when the site serves it under that one.
    pub true_name: Option<Box<str>>,
    /// What it requires of the site's other projects, apart from torch.
    pub requires: Box<[Requirement]>,
    /// It also requires a project that the site does not have, and that could require anything.
    pub requires_from_pypi: bool,
    pub indexes: SmallVec<[IndexId; 2]>,
    /// Each of its indexes lists another file in its place.
    pub is_alternative: bool,
    pub remarks: Vec<Remark>,
}

/// Why a wheel is in no index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub(crate) enum Withheld {
    #[strum(to_string = "excluded by a rule")]
    Excluded,
    #[strum(to_string = "its source is not trusted for this project")]
    Untrusted,
    #[strum(to_string = "no download URL")]
    NoUrl,
    #[strum(to_string = "dead link")]
    Dead,
    #[strum(to_string = "corrupt file")]
    Corrupt,
    #[strum(to_string = "no compiled code")]
    NoCompiledCode,
    #[strum(to_string = "METADATA names another project")]
    WrongProject,
    #[strum(to_string = "METADATA names another version")]
    WrongVersion,
    #[strum(to_string = "its binary is for another torch")]
    WrongTorch,
}

impl<'a> Build<'a> {
    /// `seen` has the needs of some earlier builds.
    pub(super) fn new(
        id: BuildId,
        listing: &'a Listing,
        settings: &'a Settings,
        seen: &mut FxHashSet<Arc<Needs>>,
    ) -> Self {
        let rules = settings.rules.for_wheel(listing);
        let claims = Claims::of_wheel(listing, &rules, settings);
        let Resolved {
            needs,
            listed_for,
            has_wrong_torch,
            remarks,
        } = resolve(&claims);
        let needs = seen.get(&needs).cloned().unwrap_or_else(|| {
            let first = Arc::new(needs);
            seen.insert(Arc::clone(&first));
            first
        });
        let in_metadata = listing
            .file
            .metadata
            .as_ref()
            .map(|metadata| &metadata.fields.version);
        let mut build = Self {
            id,
            place_in_library: 0,
            listing,
            needs,
            listed_for,
            has_own_label: claims.has_own_label(),
            yanked: rules.yank().or(listing.file.yanked.as_deref()),
            rules,
            withheld: None,
            other_version: in_metadata.filter(|version| **version != listing.name.version()),
            true_name: None,
            requires: Box::default(),
            requires_from_pypi: false,
            indexes: SmallVec::new(),
            is_alternative: false,
            remarks,
        };
        build.withheld = build
            .reason_to_withhold()
            .or(has_wrong_torch.then_some(Withheld::WrongTorch));
        if build.is_disowned() {
            build.remarks.clear();
        }
        build
    }

    /// The readers and `sync` have already reported the faults that get no remark here.
    fn reason_to_withhold(&mut self) -> Option<Withheld> {
        let Listing {
            name,
            link,
            local,
            file,
            ..
        } = self.listing;
        let needs_code = self
            .rules
            .compiled()
            .unwrap_or_else(|| projects::needs_compiled_code(&name.project));
        if self.rules.exclude() {
            Some(Withheld::Excluded)
        } else if file.is_untrusted {
            Some(Withheld::Untrusted)
        } else if link.is_none() && local.is_none() {
            self.remark(Code::NoUrl, "there is no way to form its URL");
            Some(Withheld::NoUrl)
        } else if file.is_dead {
            Some(Withheld::Dead)
        } else if file.is_corrupt {
            Some(Withheld::Corrupt)
        } else if needs_code && !self.has_compiled_code() {
            let message = format!(
                "{} needs its compiled extension, and this wheel holds none",
                name.project
            );
            self.remark(Code::NotCompiled, message);
            Some(Withheld::NoCompiledCode)
        } else if let Some(metadata) = self.metadata()
            && metadata.project != name.project
        {
            self.remark(
                Code::WrongProject,
                format!("its METADATA is that of {}", metadata.project),
            );
            Some(Withheld::WrongProject)
        } else {
            None
        }
    }

    fn remark(&mut self, code: Code, message: impl Into<String>) {
        self.remarks.push(Remark::new(code, message));
    }

    pub(crate) fn name(&self) -> &'a WheelName {
        &self.listing.name
    }

    pub(crate) fn metadata(&self) -> Option<&'a Metadata> {
        Some(&self.listing.file.metadata.as_ref()?.fields)
    }

    pub(crate) fn candidate(&self) -> Candidate<'_> {
        let file = &self.listing.file;
        Candidate {
            name: self.name(),
            needs: &self.needs,
            source: self.listing.context.source,
            is_yanked: self.yanked.is_some(),
            listed_for: self.listed_for,
            seniority: Seniority {
                locked_in: file.locked_in.map(Reverse),
                agrees_with_metadata: self.other_version.is_none(),
                row_python: Reverse(self.listed_for),
                uploaded: file.uploaded,
            },
        }
    }

    pub(crate) fn is_published(&self) -> bool {
        self.withheld.is_none()
    }

    /// Whether the maintainer wants no part of it, so that it must not shape the site at all.
    pub(crate) fn is_disowned(&self) -> bool {
        matches!(
            self.withheld,
            Some(Withheld::Excluded | Withheld::Untrusted)
        )
    }

    /// Whether installers take the file under its published name when given its URL. uv allows
    /// a name to add a local version, and nothing else.
    pub(crate) fn installs_by_url(&self) -> bool {
        self.other_version
            .is_none_or(|version| *version == self.name().public)
    }

    pub(super) fn has_compiled_code(&self) -> bool {
        match &self.listing.file.contents {
            Some(contents) => contents.native,
            None => !self.name().tags.is_pure(),
        }
    }

    pub(super) fn links_torch(&self) -> bool {
        let contents = self.listing.file.contents.as_ref();
        contents.is_some_and(|contents| contents.links_torch == Some(true))
    }

    pub(crate) fn requires_torch(&self) -> bool {
        self.metadata()
            .is_some_and(|metadata| metadata.required_torch().is_some())
    }

    pub(super) fn pins_torch(&self) -> bool {
        let required = self.metadata().and_then(Metadata::required_torch);
        required.is_some_and(|torch| torch.versions.pin().is_some())
    }

    /// Whether its project, or its binary, is known to be tied to a torch.
    pub(super) fn is_known_extension(&self) -> bool {
        self.links_torch() || projects::needs_compiled_code(&self.name().project)
    }

    /// Whether it is known to have nothing to do with torch or a GPU, as numpy's wheels are. The
    /// folder or row that it is listed under does not change that.
    pub(super) fn is_ordinary(&self) -> bool {
        let has_plain_contents = match &self.listing.file.contents {
            Some(contents) => {
                contents.links_torch == Some(false) && contents.uses_accel == Some(false)
            }
            None => self.name().tags.is_pure(),
        };
        has_plain_contents
            && !self.has_own_label
            && !self.requires_torch()
            && !self.is_known_extension()
    }

    pub(crate) fn has_warning(&self) -> bool {
        self.remarks
            .iter()
            .any(|remark| remark.code.level() >= Level::Warning)
    }

    /// The file name that indexes show.
    pub(crate) fn served_name(&self) -> &str {
        self.true_name.as_deref().unwrap_or(self.name().as_str())
    }

    /// The version that installers see in an index.
    pub(crate) fn served_version(&self) -> Version {
        match (self.other_version, &self.true_name) {
            (Some(version), Some(_)) => version.clone(),
            _ => self.name().version(),
        }
    }
}

/// Gives renamed wheels back the name in their METADATA, where the site holds the file or its
/// host can redirect to it. The newest versions get a host's redirects first.
pub(super) fn serve_under_true_names(builds: &mut [Build<'_>], host: Host) {
    let published = builds.iter_mut().filter(|build| build.is_published());
    let mut renamed: Vec<_> = published
        .filter_map(|build| Some((build.other_version?, build)))
        .collect();
    renamed.sort_by_key(|(version, _)| Reverse(*version));
    let mut redirects_left = host.max_redirects();
    for (version, build) in renamed {
        let can_serve = match &build.listing.link {
            None => true,
            Some(link) if redirects_left > 0 && host.can_redirect_to(link) => {
                redirects_left -= 1;
                true
            }
            Some(_) => false,
        };
        if can_serve {
            build.true_name = Some(build.name().with_version(version).into());
        } else if build.installs_by_url() {
            let message = format!("its METADATA says {version}, so pip discards it from an index");
            build.remark(Code::VersionDisagrees, message);
        } else {
            let message =
                format!("its METADATA says {version}, so pip discards it and uv refuses it");
            build.remark(Code::VersionRefused, message);
            build.withheld = Some(Withheld::WrongVersion);
        }
    }
}
