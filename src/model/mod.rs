//! What catalogs say and what wheels hold, before any of it is weighed.

mod catalog;
mod contents;
mod context;
mod digest;
mod kernel;
mod link;
mod listing;
mod traces;

pub(crate) use catalog::Catalog;
pub(crate) use contents::{Contents, INSPECTOR_VERSION, MetadataFile};
pub(crate) use context::{Audit, Context, SourceId};
pub(crate) use digest::Sha256;
pub(crate) use kernel::{Kernel, KernelOrigin, version_of_branch};
pub(crate) use link::{Link, UrlTemplate};
pub(crate) use listing::{FileFacts, Gap, Listing, Status};
pub(crate) use traces::TorchTraces;
