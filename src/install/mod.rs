//! How to install builds: the commands, and the manifest that clients choose from.

pub(crate) mod command;
pub(crate) mod manifest;
