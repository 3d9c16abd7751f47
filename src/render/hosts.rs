//! The files that tell a host how to serve the site.

use super::{File, Redirect, Stage};
use crate::config::Settings;
use crate::report::Report;

/// `site` is every other file of the site, for hosts that limit their number or size.
pub(super) fn files(
    _settings: &Settings,
    _redirects: &[Redirect<'_>],
    _site: &[File<'_>],
    _report: &mut Report,
) -> Vec<File<'static>> {
    vec![File::fixed(".nojekyll", Stage::Wheels, "")]
}
