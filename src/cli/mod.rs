//! The command line: one file for each command, and all printing.

mod output;
mod schema;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};

use crate::config::{Overrides, Settings};
use crate::model::UrlTemplate;

/// Turns catalogs of prebuilt GPU wheels into pip indexes that install the build that fits.
#[derive(Parser)]
#[command(name = "wheelgrid", version)]
enum Command {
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
}

impl Inputs {
    fn settings(self, overrides: Overrides) -> Result<Settings> {
        Ok(Settings::resolve(&self.paths, Overrides { wheel_url: self.wheel_url, ..overrides })?)
    }
}

/// Runs the command that this process's arguments name.
pub fn run() -> ExitCode {
    let result = match Command::parse() {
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
