//! `wheelgrid init`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Outcome, Result, output};
use crate::config::CONFIG_FILE;
use crate::model::{Link, UrlTemplate};

/// This repository's own workflow, which calls the Action beside it.
const WORKFLOW: &str = include_str!("../../.github/workflows/publish.yml");

const FILL_IN: &str = "\
# TO FILL IN: replace OWNER/wheelgrid@REF, in both places below, with a repository that holds wheelgrid's
# source (your own copy will do) and a tag or commit of it.
";

/// Its one row is no wheel, so the site builds and holds no dead link.
const STARTER: &str = "\
# One row for each wheel: replace the example. The status is ok, failed or skipped.
tag,library,status,url
pt28-cu128-cp312,example,skipped,
";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The root of the repository that will publish the index
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where wheels are listed: a catalog file, a folder, a URL, a Hugging Face repository's URL, or GitHub's OWNER/REPO
    #[arg(long)]
    source: Vec<String>,
    /// Where bare file names are downloaded from, such as `https://host/{tag}/{filename}`
    #[arg(long, value_name = "TEMPLATE")]
    wheel_url: Option<UrlTemplate>,
}

pub(super) fn run(
    Arguments {
        dir,
        source,
        wheel_url,
    }: Arguments,
) -> Result {
    let config_path = dir.join("catalogs").join(CONFIG_FILE);
    if config_path.exists() && !source.is_empty() {
        return Err(format!(
            "{} exists, and init overwrites nothing\nhelp: add a [[source]] to it",
            config_path.display()
        )
        .into());
    }
    let mut sources = source
        .iter()
        .map(|source| source_key(source, &dir))
        .collect::<Result<Vec<_>>>()?;
    let mut files = vec![(
        dir.join(".github/workflows/wheelgrid.yml"),
        FILL_IN.to_owned() + &WORKFLOW.replace("uses: ./", "uses: OWNER/wheelgrid@REF"),
    )];
    // A remote source lists nothing until its first sync.
    if sources.iter().all(|(key, _)| *key != "path") && !config_path.exists() {
        sources.push(("path", "wheels.csv".to_owned()));
        files.push((dir.join("catalogs/wheels.csv"), STARTER.to_owned()));
    }
    let mut config = "title = \"GPU wheels\"\n".to_owned();
    for (key, value) in sources {
        config.extend([
            "\n[[source]]\n",
            key,
            " = ",
            &toml::Value::from(value).to_string(),
            "\n",
        ]);
        config.extend(
            wheel_url.iter().map(|template| {
                format!("wheel-url = {}\n", toml::Value::from(template.to_string()))
            }),
        );
    }
    files.push((config_path, config));

    for (path, text) in files.iter().rev() {
        let is_new = path.symlink_metadata().is_err();
        if is_new {
            fs_err::create_dir_all(path.with_file_name(""))?;
            fs_err::File::create_new(path)?.write_all(text.as_bytes())?;
        }
        output::lines([format!(
            "{} {}",
            if is_new { "wrote" } else { "kept " },
            path.display()
        )])?;
    }
    output::say(
        "Next: run `wheelgrid sync` and `wheelgrid build` there, fill in the top of the workflow, and push.",
    );
    Ok(Outcome::Done)
}

/// The key and value that name `source` in the config.
fn source_key(source: &str, dir: &Path) -> Result<(&'static str, String)> {
    if let Ok(path) = Path::new(source)
        .canonicalize()
        .or_else(|_| dir.join(source).canonicalize())
    {
        let inside = dir
            .canonicalize()
            .ok()
            .and_then(|dir| Some(Path::new("..").join(path.strip_prefix(dir).ok()?)));
        return Ok((
            "path",
            inside.unwrap_or(path).to_string_lossy().into_owned(),
        ));
    }
    let is_repo = |name: &str| name.split('/').count() == 2;
    let bare = source.trim_end_matches('/');
    let on_github = bare
        .strip_prefix("https://github.com/")
        .map(|repo| repo.trim_end_matches("/releases").trim_end_matches(".git"));
    let on_hub = bare
        .strip_prefix("https://huggingface.co/")
        .or(Some(bare).filter(|bare| bare.starts_with("datasets/") || bare.starts_with("spaces/")));
    let names_a_catalog = Path::new(bare).extension().is_some_and(|extension| {
        ["md", "csv", "txt", "json", "html"]
            .iter()
            .any(|known| extension == *known)
    });
    match (on_github, on_hub) {
        (Some(repo), _) if is_repo(repo) => Ok(("github", repo.to_owned())),
        (_, Some(repo))
            if is_repo(
                repo.trim_start_matches("datasets/")
                    .trim_start_matches("spaces/"),
            ) =>
        {
            Ok(("huggingface", repo.to_owned()))
        }
        _ if source.contains("://") => Ok((
            "url",
            source
                .parse::<Link>()
                .map_err(|reason| format!("the source's URL cannot be used: {reason}"))?
                .to_string(),
        )),
        _ if is_repo(bare) && !names_a_catalog && !bare.starts_with(['.', '/']) => {
            Ok(("github", bare.to_owned()))
        }
        _ => Err(format!("`{source}` is no file or folder, URL or OWNER/REPO").into()),
    }
}
