//! `wheelgrid check`

use bytesize::ByteSize;

use super::output::{self, count};
use super::{Outcome, Result};
use crate::hosting::Site;
use crate::hosting::check::{self, Checked};
use crate::report::Report;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A folder that `build` wrote, or the URL of a deployed site
    #[arg(default_value = "site")]
    site: String,
    /// How much to download in whole wheels, to compare their hashes; a folder's own wheels are always compared
    #[arg(long, value_name = "SIZE", default_value = "0")]
    budget: ByteSize,
    /// Show every diagnostic
    #[arg(long, short)]
    verbose: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let mut report = Report::default();
    let site = Site::open(&arguments.site)?;
    let Checked {
        pages,
        wheels,
        hashes,
    } = check::check(&site, arguments.budget.as_u64(), &mut report)?;
    output::report(&report, arguments.verbose);
    let errors = report.iter().count();
    output::lines([format!(
        "{}, {}, {hashes} hashed; {}",
        count(pages, "page"),
        count(wheels, "wheel"),
        count(errors, "error")
    )])?;
    Ok(Outcome::findings_if(errors > 0))
}
