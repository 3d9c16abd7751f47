//! The shape of `wheelgrid.toml`. These comments are also the descriptions in its JSON Schema.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::rule::{RuleTable, Rules};
use super::source::SourceTable;
use super::torch::TorchTable;
use super::{Error, Host, Settings};
use crate::model::Link;
use crate::pytorch::TorchBuilds;
use crate::report::Origin;

/// The catalogs of a wheelgrid site, and how to publish them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "wheelgrid.toml")]
struct ConfigFile {
    /// The heading of the site.
    title: Option<String>,
    /// Where the site will be served; commands on the pages use it.
    #[schemars(with = "Option<String>")]
    site_url: Option<Link>,
    /// The kind of server, whose own rules are written into the site.
    host: Option<Host>,
    /// Where wheels are listed. Earlier sources win ties.
    #[serde(default)]
    #[schemars(with = "Vec<SourceTable>")]
    source: Vec<Spanned<SourceTable>>,
    /// Corrections for some wheels. Later rules win.
    #[serde(default)]
    #[schemars(with = "Vec<RuleTable>")]
    rule: Vec<Spanned<RuleTable>>,
    /// PyTorch releases to add to the built-in table, or to replace in it.
    #[serde(default)]
    #[schemars(with = "Vec<TorchTable>")]
    torch: Vec<Spanned<TorchTable>>,
}

/// The JSON Schema of `wheelgrid.toml`.
pub(crate) fn schema() -> schemars::Schema {
    schemars::schema_for!(ConfigFile)
}

pub(super) fn read(path: &Path) -> Result<Settings, Error> {
    let bytes = fs_err::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let file = Origin::file(path.display().to_string());
    let at = |offset: usize| {
        file.at(text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .fold(1, |line, _| line + 1))
    };
    let config: ConfigFile = toml::from_str(&text).map_err(|error| {
        let origin = error
            .span()
            .map_or_else(|| file.clone(), |span| at(span.start));
        // TOML reads 2.10 as the number 2.1, so a version must be a string.
        let hint = if error.message().contains("floating point") {
            "; put the version in quotes"
        } else {
            ""
        };
        Error::Invalid(origin, format!("{}{hint}", error.message()))
    })?;

    let mut settings = Settings::locked_in(path.with_file_name("lock"));
    settings.title = config.title.unwrap_or(settings.title);
    settings.site_url = config.site_url;
    settings.host = config.host.unwrap_or_default();
    for table in config.source {
        let origin = at(table.span().start);
        let source = table
            .into_inner()
            .resolve(path, &settings.sources, origin.clone());
        settings
            .sources
            .push(source.map_err(|reason| Error::Invalid(origin, reason))?);
    }
    if settings.sources.is_empty() {
        return Err(Error::Invalid(file, "it has no [[source]]".to_owned()));
    }
    let mut rules = Vec::new();
    for table in config.rule {
        let origin = at(table.span().start);
        let rule = table
            .into_inner()
            .resolve(&settings.sources, origin.clone());
        rules.push(rule.map_err(|reason| Error::Invalid(origin, reason))?);
    }
    settings.rules =
        Rules::new(rules).map_err(|error| Error::Invalid(file.clone(), error.to_string()))?;
    let mut releases = Vec::new();
    for table in config.torch {
        let origin = at(table.span().start);
        let release = table.into_inner().resolve();
        releases.push(release.map_err(|reason| Error::Invalid(origin, reason))?);
    }
    settings.builds = TorchBuilds::with(releases);
    Ok(settings)
}
