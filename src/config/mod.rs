//! `wheelgrid.toml` and the command line, resolved into one set of settings.

mod claims;
mod file;
mod host;
mod repository;
mod rule;
mod source;
mod torch;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub(crate) use file::schema;
pub(crate) use host::Host;
pub(crate) use repository::{GitHubRepository, HubRepository};
pub(crate) use rule::{MatchedRules, Rules};
pub(crate) use source::{Publisher, Source, SourceKind};
use source::{name_of, unused_name};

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
    /// `lock/` beside the config, or `lock/<name>/` beside the first input when there is no config.
    pub lock_dir: PathBuf,
}

impl Settings {
    /// Each input is a catalog file, a folder of wheels, or a config or its folder.
    pub(crate) fn resolve(inputs: &[PathBuf], overrides: Overrides) -> Result<Self, Error> {
        let default = [PathBuf::from("catalogs")];
        let inputs = if inputs.is_empty() {
            &default[..]
        } else {
            inputs
        };
        if let Some(missing) = inputs.iter().find(|input| !input.exists()) {
            return Err(Error::NoInput(missing.clone()));
        }
        let mut settings = match &inputs
            .iter()
            .filter_map(|input| config_in(input))
            .collect_vec()[..]
        {
            // A folder of its own, so that syncing one catalog cannot empty the lock of its neighbour.
            [] => Self::locked_in(inputs[0].with_file_name("lock").join(name_of(&inputs[0]))),
            [config] => file::read(config)?,
            [first, second, ..] => return Err(Error::TwoConfigs(first.clone(), second.clone())),
        };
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

    pub(crate) fn source(&self, id: SourceId) -> &Source {
        &self.sources[id.0]
    }

    pub(crate) fn sources_with_ids(&self) -> impl Iterator<Item = (SourceId, &Source)> {
        (0..).map(SourceId).zip(&self.sources)
    }

    fn locked_in(lock_dir: PathBuf) -> Self {
        Self {
            title: "GPU wheels".to_owned(),
            site_url: None,
            host: Host::default(),
            sources: Vec::new(),
            rules: Rules::default(),
            builds: TorchBuilds::default(),
            lock_dir,
        }
    }
}

fn config_in(input: &Path) -> Option<PathBuf> {
    if input.is_dir() {
        return Some(input.join(CONFIG_FILE)).filter(|config| config.exists());
    }
    // A pyproject.toml with direct URLs is a catalog.
    let is_config = input
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        && !input.ends_with("pyproject.toml");
    is_config.then(|| input.to_owned())
}
