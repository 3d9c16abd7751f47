//! One wheel with its evidence weighed, and whether and under which name it can be published.

use std::cmp::Reverse;
use std::fmt;

use smallvec::SmallVec;

use crate::compat::{Candidate, Needs};
use crate::config::{Host, Settings};
use crate::model::{Facts, Listing, Provenance};
use crate::python::{Python, Version, WheelName};
use crate::pytorch::projects;
use crate::report::{Code, Level};
use crate::resolve::Testimony;

pub(crate) struct Build<'a> {
    /// Its own in `Matrix::builds`.
    pub position: usize,
    pub listing: &'a Listing,
    pub facts: Facts,
    pub provenance: Provenance,
    pub listed_for: Option<Python>,
    /// With its reason, which may be empty.
    pub yanked: Option<&'a str>,
    pub withheld: Option<Withheld>,
    /// The version in METADATA, where it is not the one in the file name.
    pub other_version: Option<&'a Version>,
    /// The name that agrees with its METADATA, when the site serves it under that one.
    pub true_name: Option<Box<str>>,
    /// Positions in `Matrix::indexes`.
    pub indexes: SmallVec<[usize; 2]>,
    /// Another file of its name is the one in each of its indexes.
    pub is_alternative: bool,
    /// Its diagnostics, which its page shows too.
    pub remarks: Vec<(Code, String)>,
}

/// Why a wheel is in no index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Withheld {
    Excluded,
    NoUrl,
    Dead,
    Corrupt,
    NoCompiledCode,
    WrongProject,
    WrongVersion,
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Excluded => "excluded by a rule",
            Self::NoUrl => "no download URL",
            Self::Dead => "dead link",
            Self::Corrupt => "corrupt file",
            Self::NoCompiledCode => "no compiled code",
            Self::WrongProject => "METADATA names another project",
            Self::WrongVersion => "METADATA names another version",
        })
    }
}

impl<'a> Build<'a> {
    pub(super) fn new(position: usize, listing: &'a Listing, settings: &'a Settings) -> Self {
        let verdict = Testimony::of(listing, settings).weigh();
        let in_metadata = listing
            .file
            .metadata
            .as_ref()
            .map(|metadata| &metadata.fields.version);
        let mut build = Self {
            position,
            listing,
            facts: verdict.facts,
            provenance: verdict.provenance,
            listed_for: verdict.listed_for,
            yanked: listing.file.yanked.as_deref(),
            withheld: None,
            other_version: in_metadata.filter(|version| **version != listing.name.version()),
            true_name: None,
            indexes: SmallVec::new(),
            is_alternative: false,
            remarks: verdict.remarks,
        };
        let rules = settings.rules.for_wheel(listing);
        build.yanked = rules.yank().or(build.yanked);
        let is_excluded = rules.exclude();
        let needs_code = rules
            .compiled()
            .unwrap_or_else(|| projects::needs_compiled_code(&listing.name.project));
        if is_excluded {
            build.remarks.clear();
            build.withheld = Some(Withheld::Excluded);
        } else {
            build.withheld = build.fault(needs_code);
        }
        build
    }

    /// The readers and `sync` have already reported the faults that get no remark here.
    fn fault(&mut self, needs_code: bool) -> Option<Withheld> {
        let Listing {
            name,
            link,
            local,
            file,
            ..
        } = self.listing;
        let has_code = file
            .contents
            .as_ref()
            .map_or(!name.tags.is_pure(), |contents| contents.native);
        let other_project = file
            .metadata
            .as_ref()
            .map(|metadata| &metadata.fields.project)
            .filter(|project| **project != name.project);
        if link.is_none() && local.is_none() {
            self.remarks
                .push((Code::NoUrl, "there is no way to form its URL".to_owned()));
            Some(Withheld::NoUrl)
        } else if file.is_dead {
            Some(Withheld::Dead)
        } else if file.is_corrupt {
            Some(Withheld::Corrupt)
        } else if needs_code && !has_code {
            self.remarks.push((
                Code::NotCompiled,
                format!(
                    "{} needs its compiled extension, and this wheel holds none",
                    name.project
                ),
            ));
            Some(Withheld::NoCompiledCode)
        } else {
            self.remarks.push((
                Code::WrongProject,
                format!("its METADATA is that of {}", other_project?),
            ));
            Some(Withheld::WrongProject)
        }
    }

    /// Whether installers take the file under its published name when given its URL. uv allows
    /// a name to add a local version, and nothing else.
    pub(crate) fn installs_by_url(&self) -> bool {
        self.other_version
            .is_none_or(|version| *version == self.listing.name.version().without_local())
    }

    /// Whether its project, or its binary, is known to be tied to a torch.
    pub(crate) fn is_known_extension(&self) -> bool {
        let links_torch = self
            .listing
            .file
            .contents
            .as_ref()
            .is_some_and(|contents| contents.links_torch == Some(true));
        links_torch || projects::needs_compiled_code(&self.listing.name.project)
    }

    pub(crate) fn has_warning(&self) -> bool {
        self.remarks
            .iter()
            .any(|(code, _)| code.level() >= Level::Warning)
    }

    /// The file name that indexes show.
    pub(crate) fn served_name(&self) -> &str {
        self.true_name
            .as_deref()
            .unwrap_or(self.listing.name.as_str())
    }

    /// The version that installers see in an index.
    pub(crate) fn served_version(&self) -> Version {
        self.other_version
            .filter(|_| self.true_name.is_some())
            .map_or_else(|| self.listing.name.version(), Version::clone)
    }

    /// Orders files of one name; the lowest is indexed.
    pub(super) fn preference(&self) -> impl Ord + Send + use<> {
        let file = &self.listing.file;
        (
            self.yanked.is_some(),
            // So that a published hash changes only when that URL's bytes do.
            file.locked_in.unwrap_or(u32::MAX),
            self.other_version.is_some(),
            Reverse(self.needs().gpu_breadth()),
            self.listing.context.source,
            self.listed_for,
            Reverse(file.uploaded),
        )
    }
}

impl Candidate for Build<'_> {
    fn name(&self) -> &WheelName {
        &self.listing.name
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            tags: &self.listing.name.tags,
            facts: &self.facts,
        }
    }

    fn listed_for(&self) -> Option<Python> {
        self.listed_for
    }
}

/// Gives renamed wheels back the name in their METADATA, where the site holds the file or its
/// host can redirect to it. The newest versions get a host's redirects first.
pub(super) fn serve_under_true_names(builds: &mut [Build<'_>], host: Host) {
    let mut renamed: Vec<_> = builds
        .iter_mut()
        .filter(|build| build.withheld.is_none() && build.other_version.is_some())
        .collect();
    renamed.sort_by_key(|build| Reverse(build.other_version));
    let mut redirects_left = host.max_redirects();
    for build in renamed {
        let (Some(version), Listing { name, link, .. }) = (build.other_version, build.listing)
        else {
            continue;
        };
        if link
            .as_ref()
            .is_none_or(|link| redirects_left > 0 && host.can_redirect_to(link))
        {
            redirects_left -= usize::from(link.is_some());
            build.true_name = Some(name.with_version(version).into());
        } else if build.installs_by_url() {
            build.remarks.push((
                Code::VersionDisagrees,
                format!("its METADATA says {version}, so pip discards it from an index"),
            ));
        } else {
            build.remarks.push((
                Code::VersionRefused,
                format!("its METADATA says {version}, so pip discards it and uv refuses it"),
            ));
            build.withheld = Some(Withheld::WrongVersion);
        }
    }
}
