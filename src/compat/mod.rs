//! Whether a build fits an environment, and which of several is the best.

mod fit;
mod rank;

pub(crate) use fit::{Doubt, Environment, Fit, Mismatch, Needs, fit};
pub(crate) use rank::{Candidate, choose};
