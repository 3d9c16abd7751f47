//! What runs on a user's machine: choosing a build for it, and explaining why one failed.

pub(crate) mod doctor;
pub(crate) mod pick;
mod probe;
mod setup;

pub(crate) use probe::Probe;
pub(crate) use setup::Setup;
