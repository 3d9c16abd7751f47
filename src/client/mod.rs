//! What runs on a user's machine: choosing a build for it, and explaining why one failed.

pub(crate) mod check;
pub(crate) mod doctor;
pub(crate) mod pick;
mod probe;
pub(crate) mod serve;
mod setup;
mod site;

pub(crate) use probe::Probe;
pub(crate) use setup::Setup;
pub(crate) use site::{Site, SiteError};
