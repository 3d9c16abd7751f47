//! What runs on a user's machine: choosing a build for it, and explaining why one failed.

pub mod check;
pub mod doctor;
pub mod pick;
mod probe;
pub mod serve;
mod setup;
mod site;

pub use probe::Probe;
pub use setup::Setup;
pub use site::{Site, SiteError};
