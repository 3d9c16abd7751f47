//! `wheelgrid completions`

use clap::CommandFactory;

use super::{Command, Outcome, Result, output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: clap_complete::Shell,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut Command::command(),
        "wheelgrid",
        &mut script,
    );
    output::lines(String::from_utf8(script)?.lines())?;
    Ok(Outcome::Done)
}
