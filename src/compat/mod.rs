//! What a build needs, whether that fits an environment, and which of several builds is best.

mod environment;
mod fit;
mod needs;
mod rank;
mod reason;

pub(crate) use environment::Environment;
pub(crate) use fit::{Axis, Fit, fit, open_questions};
pub(crate) use needs::{Accels, Evidence, Need, Needs};
pub(crate) use rank::{AxisVerdict, Candidate, Certainty, Rank, Seniority, best};
pub(crate) use reason::{Doubt, Mismatch};
