//! `wheelgrid serve`

use std::path::PathBuf;

use super::{Result, output};
use crate::hosting::serve::Preview;
use crate::install::manifest;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder that `build` wrote
    #[arg(default_value = "site")]
    site: PathBuf,
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, default_value_t = 8000)]
    port: u16,
}

pub(super) fn run(arguments: &Arguments) -> Result {
    if !arguments.site.join(manifest::PATH).is_file() {
        return Err(format!(
            "{} is not a built site\nhelp: run `wheelgrid build` first",
            arguments.site.display()
        )
        .into());
    }
    let preview = Preview::start(&arguments.site, arguments.port)?;
    output::lines([&preview.url])?;
    output::say(format!(
        "serving {}; Ctrl-C stops it",
        arguments.site.display()
    ));
    loop {
        std::thread::park();
    }
}
