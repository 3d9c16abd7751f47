//! How to install builds: the commands, and the manifest that clients choose from.

pub(crate) mod command;
pub(crate) mod manifest;
mod published_needs;

pub(crate) use published_needs::PublishedNeeds;
mod offer;
pub(crate) use offer::Offer;
