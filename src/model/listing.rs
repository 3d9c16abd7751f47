//! Listings: what one catalog says about one file or one cell.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Contents, Context, Link, MetadataFile, Sha256, SourceId};
use crate::python::{ProjectName, RequiresPython, WheelName};
use crate::report::{Code, Report};

/// A wheel that was built.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub context: Context,
    /// The other sources that list the same URL.
    pub also_listed_by: SmallVec<[SourceId; 2]>,
    pub name: WheelName,
    /// Where installers fetch it. A local wheel without one is copied into the site.
    pub link: Option<Link>,
    /// The folders above it in a relative path, with `/` between them.
    pub folder: Option<Box<str>>,
    /// The file on this machine.
    pub local: Option<Box<Path>>,
    pub file: FileFacts,
}

impl Listing {
    pub(crate) fn new(context: Context, name: WheelName, link: Option<Link>) -> Self {
        Self {
            context,
            also_listed_by: SmallVec::new(),
            name,
            link,
            folder: None,
            local: None,
            file: FileFacts::default(),
        }
    }

    /// Every source that lists it, starting with the one that describes it.
    pub(crate) fn sources(&self) -> impl Iterator<Item = SourceId> + Clone {
        std::iter::once(self.context.source).chain(self.also_listed_by.iter().copied())
    }

    /// The folders of its path, or else of its URL.
    pub(crate) fn folders(&self) -> std::borrow::Cow<'_, str> {
        self.folder
            .as_deref()
            .map(Into::into)
            .or_else(|| self.link.as_ref().map(Link::folders))
            .unwrap_or_default()
    }

    /// Makes one listing of this and a later one of the same file.
    pub(super) fn join(&mut self, mut later: Self, report: &mut Report) {
        if later.context.source == self.context.source {
            return self.absorb(later, report);
        }
        if self.file.is_untrusted && !later.file.is_untrusted {
            std::mem::swap(self, &mut later);
        }
        // Only the first trusted source describes a file. The others cannot yank, move or withhold
        // it, and are noted so that the config's claims and rules for them apply.
        for source in later.sources() {
            if !self.sources().contains(&source) {
                self.also_listed_by.push(source);
            }
        }
        // A copy on this machine is the maintainer's own, and tells what no download has yet.
        let is_sound_copy = later.local.is_some() && !later.file.is_corrupt;
        let is_same_bytes = self.file.sha256.is_none() || self.file.sha256 == later.file.sha256;
        if is_sound_copy && is_same_bytes && self.local.is_none() {
            self.local = later.local;
            self.file.sha256 = later.file.sha256;
            self.file.size = later.file.size;
            self.file.metadata = later.file.metadata;
            self.file.contents = later.file.contents;
        }
    }

    /// Takes from another mention in the same source whatever this one does not say. Where the two
    /// contradict each other, neither is believed.
    fn absorb(&mut self, later: Self, report: &mut Report) {
        if let (Some(ours), Some(theirs)) = (self.context.row_label(), later.context.row_label())
            && ours.contradicts(theirs)
        {
            self.report_disagreement(&later, "torch or accelerator", report);
        }
        self.file.sha256 = match (self.file.sha256, later.file.sha256) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                self.report_disagreement(&later, "hash", report);
                None
            }
            (ours, theirs) => ours.or(theirs),
        };
        self.context.absorb(later.context);
        self.local = self.local.take().or(later.local);
        let file = &mut self.file;
        file.size = file.size.or(later.file.size);
        file.uploaded = file.uploaded.or(later.file.uploaded);
        file.requires_python = file.requires_python.take().or(later.file.requires_python);
        file.yanked = file.yanked.take().or(later.file.yanked);
        file.metadata = file.metadata.take().or(later.file.metadata);
        file.contents = file.contents.take().or(later.file.contents);
    }

    fn report_disagreement(&self, later: &Self, about: &str, report: &mut Report) {
        let message = format!(
            "{}: its URL is also listed at {}, with another {about}",
            self.name, self.context.origin
        );
        report.push(Code::ClaimsDisagree, &later.context.origin, message);
    }
}

/// What is known of a wheel's bytes: declared by its catalog, or seen by us.
#[derive(Clone, Debug, Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is an observation of its own"
)]
pub(crate) struct FileFacts {
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    pub uploaded: Option<Timestamp>,
    pub requires_python: Option<RequiresPython>,
    /// With its reason, which may be empty.
    pub yanked: Option<Box<str>>,
    pub metadata: Option<Arc<MetadataFile>>,
    pub contents: Option<Arc<Contents>>,
    /// The number of the sync that first locked it. Among files of one name the lowest wins.
    pub locked_in: Option<u32>,
    /// Its host serves `<URL>.metadata`; seen, not merely advertised.
    pub has_sidecar: bool,
    /// Its host says that it is gone.
    pub is_dead: bool,
    /// Its bytes are not a wheel that an installer could unpack.
    pub is_corrupt: bool,
    /// No source that lists it is trusted for its project.
    pub is_untrusted: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Built,
    Failed,
    Skipped,
}

impl Status {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

/// A cell of a build matrix that failed or was skipped.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub context: Context,
    pub status: Status,
    pub project: ProjectName,
    pub version: Option<String>,
    /// The name that its file would have had, where the catalog gives one.
    pub file_name: Option<WheelName>,
    /// The folders or the release tag that its log lies in.
    pub folder: Option<Box<str>>,
}

impl Gap {
    pub(crate) fn log(&self) -> Option<&Link> {
        self.context.audit.as_ref()?.log.as_ref()
    }

    pub(crate) fn new(
        context: Context,
        status: Status,
        project: ProjectName,
        version: Option<String>,
    ) -> Self {
        Self {
            context,
            status,
            project,
            version,
            file_name: None,
            folder: None,
        }
    }
}
