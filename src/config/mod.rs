//! `wheelgrid.toml` and the command line, resolved into one set of settings.

mod claims;
mod file;
mod filters;
mod host;
mod repository;
mod rule;
mod source;
mod torch;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub(crate) use file::schema;
pub(crate) use filters::{Filters, Projects};
pub(crate) use host::Host;
pub(crate) use repository::{GITHUB, GitHubRepository, HUB, HubRepository};
pub(crate) use rule::{MatchedRules, Rules};
use source::unused_name;
pub(crate) use source::{Publisher, Source, SourceKind, name_of};

use crate::model::{Link, SourceId, UrlTemplate};
use crate::pytorch::TorchBuilds;
use crate::report::Origin;

pub(crate) const CONFIG_FILE: &str = "wheelgrid.toml";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(
        "{0} does not exist\nhelp: name a catalog file or a folder of wheels, or start a catalog with `wheelgrid init`"
    )]
    NoInput(PathBuf),
    #[error("{0}: {1}")]
    Invalid(Origin, String),
    #[error(
        "{0} and {1} are both configs, and a site has one\nhelp: move the sources of one into the other"
    )]
    TwoConfigs(PathBuf, PathBuf),
}

/// Flags that replace the config's values.
#[derive(Debug, Default)]
pub(crate) struct Overrides {
    pub site_url: Option<Link>,
    pub wheel_url: Option<UrlTemplate>,
    pub host: Option<Host>,
}

#[derive(Debug)]
pub(crate) struct Settings {
    pub title: String,
    /// Ends in a slash.
    pub site_url: Option<Link>,
    pub host: Host,
    pub sources: Vec<Source>,
    pub rules: Rules,
    pub builds: TorchBuilds,
    /// The file that they were read from, if an input is a config.
    pub config: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            title: "GPU wheels".to_owned(),
            site_url: None,
            host: Host::default(),
            sources: Vec::new(),
            rules: Rules::default(),
            builds: TorchBuilds::default(),
            config: None,
        }
    }
}

impl Settings {
    /// Each input is a catalog file, a folder of wheels, or a config or its folder.
    pub(crate) fn resolve(inputs: &[PathBuf], overrides: Overrides) -> Result<Self, Error> {
        let default = [PathBuf::from("catalogs")];
        let inputs = if inputs.is_empty() { &default } else { inputs };
        if let Some(missing) = inputs.iter().find(|input| !input.exists()) {
            return Err(Error::NoInput(missing.clone()));
        }
        let configs = inputs.iter().filter_map(|input| config_in(input));
        let mut settings = match &configs.collect_vec()[..] {
            [] => Self::default(),
            [config] => file::read(config)?,
            [first, second, ..] => return Err(Error::TwoConfigs(first.clone(), second.clone())),
        };
        // The config's sources take the place that the config has among the inputs.
        let mut configured = std::mem::take(&mut settings.sources);
        for input in inputs.iter().unique() {
            if config_in(input).is_some() {
                settings.sources.append(&mut configured);
            } else {
                let name = unused_name(&name_of(input), settings.sources.iter().chain(&configured));
                settings.sources.push(Source::at(input, name));
            }
        }
        for source in &mut settings.sources {
            source.wheel_url = overrides.wheel_url.clone().or(source.wheel_url.take());
        }
        settings.site_url = overrides
            .site_url
            .or(settings.site_url)
            .map(Link::into_folder);
        settings.host = overrides.host.unwrap_or(settings.host);
        Ok(settings)
    }

    /// The config's file name, by which a lock knows whose it is.
    pub(crate) fn config_name(&self) -> Option<String> {
        let name = self.config.as_ref()?.file_name()?;
        Some(name.to_string_lossy().into_owned())
    }

    pub(crate) fn source(&self, id: SourceId) -> &Source {
        &self.sources[id.0]
    }

    pub(crate) fn sources_with_ids(&self) -> impl Iterator<Item = (SourceId, &Source)> {
        (0..).map(SourceId).zip(&self.sources)
    }
}

/// The file names of the other valid configs in the folder of `config`.
pub(crate) fn other_configs_beside(config: &Path) -> std::io::Result<Vec<String>> {
    let folder = Path::new(".").join(config.with_file_name(""));
    let mut names = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        let is_other = Some(&*name) != config.file_name();
        if is_other && is_config_name(&path) && path.is_file() && file::read(&path).is_ok() {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(names)
}

/// The config that `input` is, or has in it.
fn config_in(input: &Path) -> Option<PathBuf> {
    let path = if input.is_dir() {
        input.join(CONFIG_FILE)
    } else {
        input.to_owned()
    };
    if is_config_name(&path) && path.exists() {
        Some(path)
    } else {
        None
    }
}

fn is_config_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    // A pyproject.toml with direct URLs is a catalog.
    extension.eq_ignore_ascii_case("toml") && !path.ends_with("pyproject.toml")
}
