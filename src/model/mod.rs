//! What catalogs say and what wheels hold, before any of it is weighed.

mod contents;
mod digest;
mod facts;
mod kernel;
mod link;
mod listing;

pub(crate) use contents::{Contents, MetadataFile};
pub(crate) use digest::Sha256;
pub(crate) use facts::{Evidence, Facts, Provenance};
pub(crate) use kernel::{Kernel, KernelOrigin};
pub(crate) use link::{Link, UrlTemplate};
pub(crate) use listing::{Audit, Catalog, Context, FileFacts, Gap, Listing, Status};

serde_as_text!(Link, Sha256, UrlTemplate);
