//! `wheelgrid init`

mod source;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::source::{CATALOGS, NewSource};
use super::{Outcome, Result, output};
use crate::config::CONFIG_FILE;
use crate::model::UrlTemplate;

/// This repository's own workflow, which calls the Action beside it.
const WORKFLOW: &str = include_str!("../../../.github/workflows/publish.yml");

const FILL_IN: &str = "\
# TO FILL IN: replace OWNER/wheelgrid@REF, in both places below, with a repository that holds wheelgrid's
# source (your own copy will do) and a tag or commit of it.
";

const STARTER_FILE: &str = "wheels.csv";

/// The catalog of a repository that has no source yet. Its one row is no wheel, so the site builds and holds no dead link.
const STARTER: &str = "\
# One row for each wheel: replace the example. The status is ok, failed or skipped.
tag,library,status,url
pt28-cu128-cp312,example,skipped,
";

/// The line of `.gitignore` for the folder that `build` writes by default.
const IGNORED_SITE: &str = "/site/";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The root of the repository that will publish the index
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where wheels are listed: a catalog file, a folder, a URL, or a repository on GitHub or Hugging Face
    #[arg(long)]
    source: Vec<String>,
    /// Where bare file names are downloaded from, such as `https://host/{tag}/{filename}`
    #[arg(long, value_name = "TEMPLATE")]
    wheel_url: Option<UrlTemplate>,
}

pub(super) fn run(arguments: Arguments) -> Result {
    let Arguments {
        dir,
        source,
        wheel_url,
    } = arguments;
    let config_path = dir.join(CATALOGS).join(CONFIG_FILE);
    if config_path.exists() && !source.is_empty() {
        return Err(format!(
            "{} exists, and init overwrites nothing\nhelp: add a [[source]] to it",
            config_path.display()
        )
        .into());
    }
    let sources = source.iter().map(|text| NewSource::parse(text, &dir));
    let mut sources: Vec<_> = sources.try_collect()?;
    if sources.is_empty() && !config_path.exists() {
        write_new(&dir.join(CATALOGS).join(STARTER_FILE), STARTER)?;
        sources.push(NewSource::Path(STARTER_FILE.to_owned()));
    }
    write_new(&config_path, &config(&sources, wheel_url.as_ref()))?;
    let workflow = FILL_IN.to_owned() + &WORKFLOW.replace("uses: ./", "uses: OWNER/wheelgrid@REF");
    write_new(&dir.join(".github/workflows/wheelgrid.yml"), &workflow)?;
    ignore_site(&dir.join(".gitignore"))?;
    output::say(
        "Next: run `wheelgrid sync` and `wheelgrid build` there, fill in the top of the workflow, and push.",
    );
    Ok(Outcome::Done)
}

fn config(sources: &[NewSource], wheel_url: Option<&UrlTemplate>) -> String {
    let mut lines = vec![r#"title = "GPU wheels""#.to_owned()];
    for source in sources.iter().unique() {
        lines.push("\n[[source]]".to_owned());
        lines.push(source.line());
        if let Some(template) = wheel_url {
            lines.push(format!(
                "wheel-url = {}",
                toml::Value::from(template.to_string())
            ));
        }
    }
    lines.join("\n") + "\n"
}

/// Writes the file, unless there already is one.
fn write_new(path: &Path, text: &str) -> io::Result<()> {
    fs_err::create_dir_all(path.with_file_name(""))?;
    match fs_err::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => tell("kept", path),
        file => {
            // Half a file would be kept by the next run, as if it were the user's.
            if let Err(error) = file?.write_all(text.as_bytes()) {
                fs_err::remove_file(path)?;
                return Err(error);
            }
            tell("wrote", path)
        }
    }
}

/// Adds the site's folder to the `.gitignore` at `path`, unless a line there already names it.
fn ignore_site(path: &Path) -> io::Result<()> {
    let bytes = match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return write_new(path, &format!("{IGNORED_SITE}\n"));
        }
        bytes => bytes?,
    };
    let text = String::from_utf8_lossy(&bytes);
    // `site`, `/site/`, `site/*` and the like. After `!site` the user has decided to commit it.
    let names_site = |line: &str| line.trim().trim_matches(['!', '/', '*']) == "site";
    if text.lines().any(names_site) {
        return tell("kept", path);
    }
    let mut file = fs_err::OpenOptions::new().append(true).open(path)?;
    if !text.is_empty() && !text.ends_with('\n') {
        writeln!(file)?;
    }
    writeln!(file, "{IGNORED_SITE}")?;
    tell("added to", path)
}

fn tell(what_happened: &str, path: &Path) -> io::Result<()> {
    output::lines([format!("{what_happened:5} {}", path.display())])
}
