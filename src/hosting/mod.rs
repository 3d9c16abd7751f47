//! A built site from the outside: reading it, serving it, and checking that it installs.

pub(crate) mod check;
pub(crate) mod serve;
mod site;

pub(crate) use site::{Site, SiteError};
