//! `wheelgrid sync`

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::output::{self, count};
use super::{Inputs, Outcome, Result};
use crate::config::{Overrides, Settings};
use crate::matrix::Matrix;
use crate::model::Link;
use crate::report::{Level, Report};
use crate::sources;
use crate::sources::sync::{self, Options, Progress, Summary};

/// How many wheels of each kind of change are named before the rest are counted.
const SHOWN: usize = 20;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How much to download, first to sample wheels and then to hash and inspect them whole; later runs go on from there
    #[arg(long, value_name = "SIZE", default_value = "4GiB")]
    budget: ByteSize,
    /// Believe a source that has lost most of its files
    #[arg(long)]
    accept_removals: bool,
    /// Believe this source although its name has passed to another repository
    #[arg(long, value_name = "SOURCE")]
    accept_repository: Vec<String>,
    /// Ask again about wheels whose listing did not change, and download them as far as the budget goes
    #[arg(long)]
    recheck: bool,
    /// Exit with 1 on any warning
    #[arg(long)]
    strict: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let settings = arguments.inputs.settings(Overrides::default())?;
    let options = Options {
        budget: arguments.budget.as_u64(),
        find_pinned,
        accept_removals: arguments.accept_removals,
        accepted_repositories: arguments.accept_repository.clone(),
        recheck: arguments.recheck,
    };
    let (meter, mut report) = (Arc::new(Meter::new()), Report::default());
    let shared = Arc::clone(&meter);
    let summary = sync::sync(
        &settings,
        &options,
        Arc::new(move |progress| shared.show(progress)),
        &mut report,
    );
    meter.bar.finish_and_clear();
    output::report(&report, arguments.inputs.verbose);
    let summary = summary?;

    if arguments.json {
        output::json(&summary)?;
    } else {
        output::lines(describe(&summary, arguments.inputs.verbose))?;
    }
    say_what_is_left(&summary);
    let failing_level = if arguments.strict {
        Level::Warning
    } else {
        Level::Error
    };
    Ok(Outcome::findings_if(report.has(failing_level)))
}

/// This only orders the downloads. What is wrong with the catalog is for `build` to say.
fn find_pinned(settings: &Settings) -> HashSet<Link> {
    let mut unheard = Report::default();
    let Ok(catalog) = sources::read(settings, &mut unheard) else {
        return HashSet::new();
    };
    let matrix = Matrix::new(&catalog, settings, &mut unheard);
    let pinned = matrix.pinned_builds();
    pinned
        .filter_map(|build| build.listing.link.clone())
        .collect()
}

fn describe(summary: &Summary, is_verbose: bool) -> Vec<String> {
    let Summary {
        added,
        changed,
        removed,
        ..
    } = summary;
    let shown = if is_verbose { usize::MAX } else { SHOWN };
    let mut lines = Vec::new();
    for (sign, links) in [('+', added), ('~', changed), ('-', removed)] {
        for link in links.iter().take(shown) {
            lines.push(format!("{sign} {link}"));
        }
        if links.len() > shown {
            let more = links.len() - shown;
            lines.push(format!("{sign} and {more} more (--verbose shows all)"));
        }
    }
    let failures = match summary.failed_downloads {
        0 => String::new(),
        failed => format!("; {} failed", count(failed, "download")),
    };
    lines.push(format!(
        "{} added, {} changed, {} removed; {} in the lock; {} downloaded{failures}",
        added.len(),
        changed.len(),
        removed.len(),
        count(summary.wheels, "wheel"),
        HumanBytes(summary.downloaded_bytes)
    ));
    lines
}

fn say_what_is_left(summary: &Summary) {
    if summary.uninspected > 0 {
        output::say(format!(
            "{} still to download, {} known from a sample, {} without a hash and {} without METADATA: \
             sync again, or raise --budget",
            count(summary.uninspected, "wheel"),
            summary.sampled,
            summary.without_hash,
            summary.without_metadata
        ));
    }
    if summary.to_inspect_again > 0 {
        let wheels = count(summary.to_inspect_again, "wheel");
        output::say(format!(
            "{wheels} that an older wheelgrid inspected will be read again, as the budget allows"
        ));
    }
}

/// A bar on a terminal, and a plain line now and then anywhere else.
struct Meter {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Meter {
    const LINE_EVERY: Duration = Duration::from_secs(10);

    fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:24} {wide_bar} {pos}/{len} {elapsed}");
        let bar =
            ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(200));
        Self {
            bar,
            last_line: Mutex::new(Instant::now()),
        }
    }

    fn show(&self, progress: Progress) {
        let is_due = match progress {
            Progress::Waiting(reason) => {
                return self
                    .bar
                    .suspend(|| output::say(format!("waiting: {reason}")));
            }
            Progress::Stage(_, 0) => return,
            Progress::Stage(name, steps) => {
                self.bar.reset();
                self.bar.set_length(steps as u64);
                self.bar.set_message(name);
                true
            }
            Progress::Step => {
                self.bar.inc(1);
                false
            }
        };
        let mut last_line = self
            .last_line
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if self.bar.is_hidden() && (is_due || last_line.elapsed() >= Self::LINE_EVERY) {
            *last_line = Instant::now();
            let (name, done, steps) = (
                self.bar.message(),
                self.bar.position(),
                self.bar.length().unwrap_or(0),
            );
            output::say(format!("{name}: {done} of {steps}"));
        }
    }
}
