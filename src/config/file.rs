//! The shape of `wheelgrid.toml`. These comments are also the descriptions in its JSON Schema.

use std::fmt::Display;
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
    /// Where wheels are listed. The first is your own, and an earlier one wins over a later one.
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

/// A config's text, and the places in it.
struct ConfigText {
    file: Origin,
    text: String,
}

impl ConfigText {
    fn read(path: &Path) -> Result<Self, Error> {
        let bytes = fs_err::read(path)?;
        let file = Origin::file(path.display().to_string());
        // This also takes UTF-16 that starts with a byte order mark, as PowerShell writes it.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            let reason = "it is not UTF-8; save it in that encoding";
            return Err(Error::Invalid(file, reason.to_owned()));
        }
        let text = text.into_owned();
        Ok(Self { file, text })
    }

    fn origin_at(&self, offset: usize) -> Origin {
        let before = self.text.bytes().take(offset);
        let line_breaks = before.filter(|byte| *byte == b'\n').count();
        self.file
            .at(u32::try_from(line_breaks + 1).unwrap_or(u32::MAX))
    }

    /// The error names a line and does not quote it, since the line may hold a credential.
    fn parse(&self) -> Result<ConfigFile, Error> {
        toml::from_str(&self.text).map_err(|error| {
            let origin = match error.span() {
                Some(span) => self.origin_at(span.start),
                None => self.file.clone(),
            };
            let mut message = error.message().to_owned();
            // TOML reads 2.10 as the number 2.1, so a version must be a string.
            if message.contains("floating point") {
                message.push_str("; put the version in quotes");
            }
            Error::Invalid(origin, message)
        })
    }

    /// Resolves each table in turn. `resolve` is also given the results so far, and the table's place.
    fn resolve_each<Table, Resolved, Reason: Display>(
        &self,
        tables: Vec<Spanned<Table>>,
        resolve: impl Fn(Table, &[Resolved], Origin) -> Result<Resolved, Reason>,
    ) -> Result<Vec<Resolved>, Error> {
        let mut all = Vec::new();
        for table in tables {
            let origin = self.origin_at(table.span().start);
            match resolve(table.into_inner(), &all, origin.clone()) {
                Ok(resolved) => all.push(resolved),
                Err(reason) => return Err(Error::Invalid(origin, reason.to_string())),
            }
        }
        Ok(all)
    }
}

pub(super) fn read(path: &Path) -> Result<Settings, Error> {
    let text = ConfigText::read(path)?;
    let config = text.parse()?;
    let sources = text.resolve_each(config.source, |table, earlier, origin| {
        table.resolve(path, earlier, origin)
    })?;
    if sources.is_empty() {
        return Err(Error::Invalid(text.file, "it has no [[source]]".to_owned()));
    }
    let rules = text.resolve_each(config.rule, |table, _, origin| {
        table.resolve(&sources, origin)
    })?;
    let releases = text.resolve_each(config.torch, |table, _, _| table.resolve())?;
    let defaults = Settings::default();
    Ok(Settings {
        title: config.title.unwrap_or(defaults.title),
        site_url: config.site_url,
        host: config.host.unwrap_or(defaults.host),
        sources,
        rules: Rules::new(rules).map_err(|error| Error::Invalid(text.file, error.to_string()))?,
        builds: TorchBuilds::with(releases),
        config: Some(path.to_owned()),
    })
}
