//! Listings: what one catalog says about one file or one cell.

use std::path::Path;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{Contents, Kernel, Link, MetadataFile, Sha256};
use crate::python::{ProjectName, RequiresPython, WheelName};
use crate::report::{Code, Origin, Report};
use crate::target::Label;

/// Everything that some sources list.
#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub wheels: Vec<Listing>,
    pub gaps: Vec<Gap>,
    pub kernels: Vec<Kernel>,
}

impl Catalog {
    pub(crate) fn is_empty(&self) -> bool {
        self.wheels.is_empty() && self.gaps.is_empty() && self.kernels.is_empty()
    }

    /// Leaves one listing for each URL, in the place of the first. A file name is not an identity.
    pub(crate) fn join_same_files(&mut self, report: &mut Report) {
        let mut firsts = FxHashMap::with_capacity_and_hasher(self.wheels.len(), FxBuildHasher);
        let firsts: Vec<usize> = (self.wheels.iter().enumerate())
            .map(|(position, listing)| {
                let Listing {
                    link,
                    local,
                    name,
                    folder,
                    context,
                    ..
                } = listing;
                let unlocated = link.is_none().then(|| {
                    Box::new((local, name.as_str(), folder, &context.tag, context.source))
                });
                *firsts.entry((link, unlocated)).or_insert(position)
            })
            .collect();
        let mut position = 0..;
        let repeats: Vec<_> = self
            .wheels
            .extract_if(.., |_| {
                position
                    .next()
                    .is_some_and(|position| firsts[position] != position)
            })
            .collect();
        let (kept, repeated): (Vec<_>, Vec<_>) =
            (0..firsts.len()).partition(|position| firsts[*position] == *position);
        for (repeat, position) in repeats.into_iter().zip(repeated) {
            self.wheels[kept.partition_point(|kept| *kept < firsts[position])]
                .absorb(repeat, report);
        }
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.wheels.append(&mut other.wheels);
            self.gaps.append(&mut other.gaps);
            self.kernels.append(&mut other.kernels);
        }
    }
}

/// Where something is listed, and what the text around it claims.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    /// The position of its source in the settings. Earlier sources win ties.
    pub source: usize,
    pub origin: Origin,
    /// The source's own name for its row, such as `pt212-cu130-cp313`.
    pub tag: Option<CompactString>,
    pub row: Option<Arc<Label>>,
    pub heading: Option<Arc<Label>>,
    pub audit: Option<Box<Audit>>,
}

impl Context {
    pub(crate) fn new(source: usize, origin: Origin) -> Self {
        Self {
            source,
            origin,
            tag: None,
            row: None,
            heading: None,
            audit: None,
        }
    }
}

/// Links that show how a build was made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Audit {
    pub log: Option<Link>,
    /// A file that names the commit or tag that was built.
    pub reference: Option<Link>,
}

/// A wheel that was built.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub context: Context,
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
            name,
            link,
            folder: None,
            local: None,
            file: FileFacts::default(),
        }
    }

    /// The folders of its path, or else of its URL.
    pub(crate) fn folders(&self) -> std::borrow::Cow<'_, str> {
        self.folder
            .as_deref()
            .map(Into::into)
            .or_else(|| self.link.as_ref().map(Link::folders))
            .unwrap_or_default()
    }

    /// Takes from a later listing of the same file whatever this one does not say. Where the two
    /// contradict each other, neither is believed.
    fn absorb(&mut self, later: Self, report: &mut Report) {
        let (context, file) = (&mut self.context, &mut self.file);
        let mut disagree = |what: &str| {
            let message = format!(
                "{}: its URL is also listed at {}, with another {what}",
                self.name, context.origin
            );
            report.push(Code::ClaimsDisagree, &later.context.origin, message);
        };
        if context
            .row
            .as_ref()
            .zip(later.context.row.as_ref())
            .is_some_and(|(ours, theirs)| ours.contradicts(theirs))
        {
            disagree("torch or accelerator");
        }
        file.sha256 = match (file.sha256, later.file.sha256) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                disagree("hash");
                None
            }
            (ours, theirs) => ours.or(theirs),
        };
        let joined = |ours: Option<Arc<Label>>, theirs: Option<Arc<Label>>| match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                Some(Arc::new(Label::clone(&ours).and(&theirs)))
            }
            (ours, theirs) => ours.or(theirs),
        };
        context.row = joined(context.row.take(), later.context.row);
        context.heading = joined(context.heading.take(), later.context.heading);
        context.tag = context.tag.take().or(later.context.tag);
        context.audit = context.audit.take().or(later.context.audit);
        self.local = self.local.take().or(later.local);
        file.size = file.size.or(later.file.size);
        file.uploaded = file.uploaded.or(later.file.uploaded);
        file.requires_python = file.requires_python.take().or(later.file.requires_python);
        file.yanked = file.yanked.take().or(later.file.yanked);
        file.metadata = file.metadata.take().or(later.file.metadata);
        file.contents = file.contents.take().or(later.file.contents);
    }
}

/// What is known of a wheel's bytes: declared by its catalog, or seen by us.
#[derive(Clone, Debug, Default)]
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Built,
    Failed,
    Skipped,
}

impl Status {
    pub(crate) fn name(self) -> &'static str {
        ["built", "failed", "skipped"][self as usize]
    }
}

/// A cell of a build matrix that failed or was skipped.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub context: Context,
    pub status: Status,
    pub project: ProjectName,
    pub version: Option<String>,
}
