//! What a site has to offer, as the planner sees it. `build` has it in the matrix, and a client
//! reads it from the manifest.

use super::Hashed;
use crate::compat::Candidate;
use crate::matrix::Fallback;
use crate::python::{ProjectName, Requirement};

pub(crate) trait Inventory<'a> {
    /// None when the site has no such project.
    fn stock(&self, project: &ProjectName) -> Option<Stock<'a>>;

    /// The URL of the folder that holds the machine's index and constraints, if it has a target.
    fn folder(&self) -> Option<&'a str>;
}

/// What a site has of one project.
pub(crate) struct Stock<'a> {
    pub offers: Vec<Offer<'a>>,
    /// Any copy of it will do, from the site or from PyPI, as with numpy.
    pub is_plain_dependency: bool,
    pub fallback: Fallback,
}

/// One wheel that can be installed.
#[derive(Clone, Copy)]
pub(crate) struct Offer<'a> {
    pub candidate: Candidate<'a>,
    pub url: Hashed<'a>,
    pub size: Option<u64>,
    pub source: &'a str,
    /// What it requires of the site's other projects, apart from torch.
    pub requires: &'a [Requirement],
    /// Its METADATA requires torch, although it may load beside any.
    pub requires_torch: bool,
    /// It requires a project that the site does not have.
    pub requires_from_pypi: bool,
    /// Whether it is in the index of [`Inventory::folder`].
    pub is_indexed: bool,
}
