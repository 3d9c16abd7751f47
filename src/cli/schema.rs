//! `wheelgrid schema`

use super::{Outcome, Result, output};

pub(super) fn run() -> Result {
    output::json(&crate::config::schema())?;
    Ok(Outcome::Done)
}
