//! `wheelgrid check`

use super::output::{self, count};
use super::{Outcome, Result};
use crate::client::check::{self, Checked};
use crate::report::Report;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A folder that `build` wrote, or the URL of a deployed site
    #[arg(default_value = "site")]
    site: String,
    /// How much to download in whole wheels, to compare their hashes; a folder's own wheels are always compared
    #[arg(long, value_name = "SIZE", default_value = "0", value_parser = super::sync::parse_size)]
    budget: u64,
    /// Show every diagnostic
    #[arg(long, short)]
    verbose: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let mut report = Report::default();
    let is_web = arguments.site.contains("://");
    let root = format!("{}/", arguments.site.trim_end_matches('/'));
    let path = format!("{root}wheelgrid.json");
    let manifest =
        serde_json::from_slice(&if is_web { crate::net::fetch(&path, 1 << 26)? } else { fs_err::read(&path)? })?;
    let place = if is_web { check::Place::Web(&root) } else { check::Place::Folder(arguments.site.as_ref()) };
    let Checked { pages, wheels, hashes } = check::check(&place, &manifest, arguments.budget, &mut report)?;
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
