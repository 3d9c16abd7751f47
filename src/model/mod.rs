//! What catalogs say and what wheels hold, before any of it is weighed.

mod contents;
mod digest;
mod facts;
mod kernel;
mod link;
mod listing;

pub use contents::{Contents, MetadataFile};
pub use digest::Sha256;
pub use facts::{Evidence, Facts, Provenance};
pub use kernel::{Kernel, KernelOrigin};
pub use link::{Link, UrlTemplate};
pub use listing::{Audit, Catalog, Context, FileFacts, Gap, Listing, Status};

serde_as_text!(Link, Sha256, UrlTemplate);
