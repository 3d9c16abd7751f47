//! `wheelgrid build`

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::output::{self, count};
use super::{Inputs, Outcome, Result};
use crate::config::{Host, Overrides};
use crate::matrix::Matrix;
use crate::model::Link;
use crate::publish::{Changes, publish, removals};
use crate::report::{Level, Report};
use crate::{render, sources};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder of the site
    #[arg(long, value_name = "DIR", default_value = "site")]
    out: PathBuf,
    /// Where the site will be served; the commands on its pages use it
    #[arg(long, value_name = "URL")]
    site_url: Option<Link>,
    /// The kind of server, whose own rules are written into the site [default: pages]
    #[arg(long)]
    host: Option<Host>,
    /// Exit with 1 when there are warnings
    #[arg(long)]
    strict: bool,
    /// Publish although no wheel is left, or a source has lost most of its wheels
    #[arg(long)]
    accept_removals: bool,
}

pub(super) fn run(
    Arguments {
        inputs,
        out,
        site_url,
        host,
        strict,
        accept_removals,
    }: Arguments,
) -> Result {
    let settings = inputs.settings(Overrides {
        site_url,
        host,
        wheel_url: None,
    })?;
    let mut report = Report::default();
    let catalog = inputs.read(&settings, &mut report)?;
    sources::require_urls(&catalog, &settings)
        .inspect_err(|_| output::report(&report, inputs.verbose))?;
    let matrix = Matrix::new(&catalog, &settings, &mut report);
    let files = render::site(&matrix, &mut report);
    let removal = removals::check(&out, &matrix, &mut report);
    output::report(&report, inputs.verbose);
    if !accept_removals {
        removal?;
        sources::require_whole(&report)?;
    }
    let changes = publish(&out, files)?;
    output::lines(summary(&matrix, &out, &changes))?;
    // The process is about to end, and freeing a large catalog piece by piece takes a while.
    std::mem::forget(matrix);
    std::mem::forget(catalog);
    Ok(Outcome::findings_if(report.has(if strict {
        Level::Warning
    } else {
        Level::Error
    })))
}

fn summary(matrix: &Matrix<'_>, out: &Path, changes: &Changes) -> Vec<String> {
    let withheld = matrix
        .builds
        .iter()
        .filter_map(|build| build.withheld)
        .counts();
    let published = matrix.builds.len() - withheld.values().sum::<usize>();
    let libraries = matrix.libraries.iter().filter(|library| {
        matrix
            .builds_at(&library.builds)
            .any(|build| build.withheld.is_none())
    });
    let mut lines = vec![format!(
        "Published {} of {} in {} to {} ({} written, {} removed).",
        count(published, "wheel"),
        count(libraries.count(), "library"),
        count(matrix.indexes_with_wheels().count(), "target"),
        out.display(),
        count(changes.written, "file"),
        changes.removed,
    )];
    if !matrix.catalog.kernels.is_empty() {
        lines.push(format!(
            "Listed {} on the pages.",
            count(matrix.catalog.kernels.len(), "kernel build")
        ));
    }
    lines.extend(
        withheld
            .into_iter()
            .sorted()
            .map(|(reason, number)| format!("Withheld {}: {reason}.", count(number, "wheel"))),
    );
    let folder = || {
        Some(
            url::Url::from_directory_path(out.canonicalize().ok()?)
                .ok()?
                .to_string(),
        )
    };
    let site = matrix
        .settings
        .site_url
        .as_ref()
        .map(ToString::to_string)
        .or_else(folder);
    if let Some(example) = site.and_then(|site| render::example(matrix, &site)) {
        lines.push(format!("Try it, on {}:", example.machine));
        if let Some(torch_line) = example.torch_line {
            lines.push(format!(
                "  {torch_line}  # only if you do not have this torch"
            ));
        }
        lines.push(format!("  {}", example.command));
    }
    lines
}
