//! `wheelgrid sync`

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::output::{self, count};
use super::{Inputs, Outcome, Result};
use crate::config::Overrides;
use crate::report::{Level, Report};
use crate::sources::sync::{self, Options, Progress, Summary};

/// How many wheels of each kind of change are named before the rest are counted.
const SHOWN: usize = 20;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(super) struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How much to download in whole wheels, to hash and inspect them; later runs go on from there
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_size)]
    budget: u64,
    /// Believe a source that has lost most of its files
    #[arg(long)]
    accept_removals: bool,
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
        budget: arguments.budget,
        accept_removals: arguments.accept_removals,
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
        output::lines(describe(
            &summary,
            if arguments.inputs.verbose {
                usize::MAX
            } else {
                SHOWN
            },
        ))?;
    }
    if summary.uninspected > 0 {
        let Summary {
            uninspected,
            without_hash,
            without_metadata,
            ..
        } = summary;
        output::say(format!(
            "{} still to download, {without_hash} without a hash and {without_metadata} without METADATA: \
             sync again, or raise --budget",
            count(uninspected, "wheel")
        ));
    }
    Ok(Outcome::findings_if(report.has(if arguments.strict {
        Level::Warning
    } else {
        Level::Error
    })))
}

fn describe(summary: &Summary, shown: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for (sign, links) in [
        ('+', &summary.added),
        ('~', &summary.changed),
        ('-', &summary.removed),
    ] {
        lines.extend(
            links
                .iter()
                .take(shown)
                .map(|link| format!("{sign} {link}")),
        );
        if links.len() > shown {
            lines.push(format!(
                "{sign} and {} more (--verbose shows all)",
                links.len() - shown
            ));
        }
    }
    lines.push(format!(
        "{} added, {} changed, {} removed; {} in the lock; {} downloaded",
        summary.added.len(),
        summary.changed.len(),
        summary.removed.len(),
        count(summary.wheels, "wheel"),
        HumanBytes(summary.downloaded_bytes)
    ));
    lines
}

/// `0`, `500MB` or `1.5GiB`.
pub(super) fn parse_size(text: &str) -> std::result::Result<u64, String> {
    let wrong = || format!("`{text}` is not a size such as 0, 500MB or 4GiB");
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let unit = unit.trim().to_ascii_lowercase();
    let prefix = unit.strip_suffix('b').unwrap_or(&unit);
    let (prefix, base) = prefix
        .strip_suffix('i')
        .map_or((prefix, 1000_u128), |prefix| (prefix, 1024));
    let (_, power) = ["", "k", "m", "g", "t"]
        .into_iter()
        .zip(0..)
        .find(|(name, _)| *name == prefix)
        .ok_or_else(wrong)?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = format!("{whole}{fraction}").parse().map_err(|_| wrong())?;
    let bytes = fraction
        .bytes()
        .fold(u128::from(digits) * base.pow(power), |bytes, _| bytes / 10);
    bytes.try_into().map_err(|_| wrong())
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

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_decimal_and_binary_units() {
        for (text, bytes) in [
            ("0", 0),
            ("12b", 12),
            ("500MB", 500_000_000),
            ("1.5 GiB", 3 << 29),
            ("2k", 2000),
        ] {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
        }
        for wrong in ["", "GB", "-1", "1.2.3", "4 gigs", "99999999999TB"] {
            assert!(parse_size(wrong).is_err(), "{wrong}");
        }
    }
}
