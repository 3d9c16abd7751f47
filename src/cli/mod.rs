//! The command line: one file for each command, and all printing.

mod build;
mod check;
mod completions;
mod doctor;
mod explain;
mod init;
mod inspect;
mod list;
mod machine;
mod output;
mod pick;
mod schema;
mod serve;
mod sync;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};

use crate::config::{Overrides, Settings};
use crate::model::{Catalog, UrlTemplate};
use crate::report::Report;
use crate::sources;

/// Turns catalogs of prebuilt GPU wheels into pip indexes that install the build that fits.
#[derive(Parser)]
#[command(name = "wheelgrid", version)]
enum Command {
    /// Write the site: one index for each PyTorch build, and the pages
    Build(build::Arguments),
    /// Show what was understood of each wheel, and from what evidence
    List(list::Arguments),
    /// Read remote sources and wheels, and update the lock
    Sync(sync::Arguments),
    /// Verify a built or deployed site: links, sizes, hashes and content types
    Check(check::Arguments),
    /// Preview a built site on loopback
    Serve(serve::Arguments),
    /// Choose the builds for an environment, and print the command that installs them
    Pick(pick::Arguments),
    /// Explain a failed install or import
    Doctor(doctor::Arguments),
    /// Say what is inside wheels: GPU code, CUDA runtime, C++ ABI and glibc
    Inspect(inspect::Arguments),
    /// Start a catalog, and the workflow that publishes it
    Init(init::Arguments),
    /// Print the completion script for a shell
    Completions(completions::Arguments),
    /// Print the JSON Schema of wheelgrid.toml
    Schema,
}

/// How a command that could run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    /// Findings, no match, or warnings under `--strict`.
    Findings,
}

impl Outcome {
    fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Done }
    }
}

/// An `Err` means that the command could not run, and changed nothing.
type Result<T = Outcome> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What `build`, `list` and `sync` read.
#[derive(Args)]
struct Inputs {
    /// Catalog files, folders of wheels, or a wheelgrid.toml or its folder [default: catalogs]
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
    /// Where bare file names are downloaded from, such as `https://host/{tag}/{filename}`
    #[arg(long, value_name = "TEMPLATE")]
    wheel_url: Option<UrlTemplate>,
    /// Show every diagnostic, without folding repeats
    #[arg(long, short)]
    verbose: bool,
}

impl Inputs {
    fn settings(&self, overrides: Overrides) -> Result<Settings> {
        Ok(Settings::resolve(
            &self.paths,
            Overrides {
                wheel_url: self.wheel_url.clone(),
                ..overrides
            },
        )?)
    }

    /// When nothing can be listed, the diagnostics are printed, since they say why.
    fn read(&self, settings: &Settings, report: &mut Report) -> Result<Catalog> {
        Ok(
            sources::read(settings, report)
                .inspect_err(|_| output::report(report, self.verbose))?,
        )
    }
}

/// Runs the command that this process's arguments name.
#[must_use]
pub fn run() -> ExitCode {
    let command = Command::try_parse().unwrap_or_else(|usage| output::exit_with_usage(&usage));
    let result = match command {
        Command::Build(arguments) => build::run(arguments),
        Command::List(arguments) => list::run(arguments),
        Command::Sync(arguments) => sync::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Serve(arguments) => serve::run(&arguments),
        Command::Pick(arguments) => pick::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::Schema => schema::run(),
    };
    match result {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            output::error(&error);
            ExitCode::from(2)
        }
    }
}
