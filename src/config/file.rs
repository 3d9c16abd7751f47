//! The shape of `wheelgrid.toml`. These comments are also the descriptions in its JSON Schema.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{Error, Host, Rule, Settings, Source, SourceKind, name_of, unused_name};
use crate::model::{Link, UrlTemplate};
use crate::python::ProjectName;
use crate::report::{Code, Origin};
use crate::target::{Accel, Arch, Label, Release, Torch, TorchBuilds, Variant};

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

/// Declares a table that also takes claims. `#[serde(flatten)]` would hide unknown keys.
macro_rules! table_with_claims {
    (struct $name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        struct $name {
            $($fields)*
            /// The torch that they were built against, in quotes: "2.8", "2.9.1" or ">=2.9".
            #[schemars(with = "Option<String>")]
            torch: Option<Torch>,
            /// The accelerator: "cu128", "cuda12.8", "rocm6.4" or "cpu".
            #[schemars(with = "Option<String>")]
            accel: Option<Accel>,
            /// Whether they use the C++11 ABI.
            cxx11abi: Option<bool>,
            /// The GPUs that they were compiled for: `["sm89", "ptx90"]`.
            #[serde(default)]
            #[schemars(with = "Vec<String>")]
            archs: Vec<Arch>,
            /// A word that gives them indexes of their own.
            #[schemars(with = "Option<String>")]
            variant: Option<Variant>,
        }

        impl $name {
            fn claims(&self) -> Label {
                Label {
                    torch: self.torch.into(),
                    accel: self.accel.into(),
                    cxx11abi: self.cxx11abi.into(),
                    archs: self.archs.clone(),
                    variant: self.variant.clone().unwrap_or_default(),
                    ..Label::default()
                }
            }
        }
    };
}

table_with_claims! {
    struct SourceTable {
        /// Shown on the pages, and used by rules and the lock.
        name: Option<String>,
        /// A catalog file or a folder of wheels, relative to this file.
        path: Option<PathBuf>,
        /// A catalog or a simple index on the web.
        #[schemars(with = "Option<String>")]
        url: Option<Link>,
        /// The releases of "owner/repo".
        github: Option<String>,
        /// The files of "owner/repo", "datasets/owner/repo" or "spaces/owner/repo".
        huggingface: Option<String>,
        /// The download URL for bare file names, with {filename}, {path}, {tag}, {project} and {version}.
        #[schemars(with = "Option<String>")]
        wheel_url: Option<UrlTemplate>,
        /// Take only these projects from a remote source.
        #[serde(default)]
        #[schemars(with = "Vec<String>")]
        projects: Vec<ProjectName>,
        /// Publish it although its downloads need a token.
        #[serde(default)]
        private: bool,
    }
}

table_with_claims! {
    struct RuleTable {
        /// A glob on the file name. With a slash in it, on the folders and the file name.
        r#match: String,
        /// The name of the one source that the rule is for.
        source: Option<String>,
        /// Yank the wheels, with this reason.
        yank: Option<String>,
        /// Leave the wheels out of every index.
        #[serde(default)]
        exclude: bool,
        /// Whether a wheel without compiled code is broken, and so withheld.
        compiled: Option<bool>,
        /// Diagnostic codes not to report for these wheels: `["target-unknown"]`.
        #[serde(default)]
        allow: Vec<String>,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TorchTable {
    /// With its patch number: "2.17.0".
    version: String,
    /// Its GPU builds: `["cu132", "rocm7.14"]`.
    builds: Vec<String>,
    /// The build that PyPI has for Linux.
    pypi: Option<String>,
    /// The Pythons that it supports: "3.11-3.15".
    python: Option<String>,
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
    for table in config.rule {
        let origin = at(table.span().start);
        let rule = table
            .into_inner()
            .resolve(&settings.sources, origin.clone());
        settings
            .rules
            .push(rule.map_err(|reason| Error::Invalid(origin, reason))?);
    }
    let releases = config.torch.iter().map(|table| {
        let TorchTable {
            version,
            builds,
            pypi,
            python,
        } = table.get_ref();
        let builds: Vec<_> = builds.iter().map(String::as_str).collect();
        let release = Release::new(version, &builds, pypi.as_deref(), python.as_deref());
        release.map_err(|reason| Error::Invalid(at(table.span().start), reason))
    });
    settings.builds = TorchBuilds::with(releases.collect::<Result<_, _>>()?);
    Ok(settings)
}

impl SourceTable {
    fn resolve(self, config: &Path, earlier: &[Source], origin: Origin) -> Result<Source, String> {
        let claims = self.claims();
        let (default_name, kind) = match (self.path, self.url, self.github, self.huggingface) {
            (Some(path), None, None, None) => (
                name_of(&path),
                SourceKind::Path(config.with_file_name("").join(path)),
            ),
            (None, Some(url), None, None) => (url.host().to_owned(), SourceKind::Url(url)),
            (None, None, Some(repo), None) => (repo.clone(), SourceKind::GitHub(repo)),
            (None, None, None, Some(repo)) => (repo.clone(), SourceKind::HuggingFace(repo)),
            _ => {
                return Err(
                    "a source needs exactly one of path, url, github and huggingface".to_owned(),
                );
            }
        };
        if matches!(kind, SourceKind::Path(_)) && !self.projects.is_empty() {
            return Err(
                "projects is for remote sources; leave wheels of a path out with a [[rule]]"
                    .to_owned(),
            );
        }
        let name = self
            .name
            .unwrap_or_else(|| unused_name(&default_name, earlier.iter()));
        if earlier.iter().any(|source| source.name == name) {
            return Err(format!("two sources are named `{name}`"));
        }
        Ok(Source {
            name,
            kind,
            wheel_url: self.wheel_url,
            claims,
            projects: self.projects,
            private: self.private,
            origin,
        })
    }
}

impl RuleTable {
    fn resolve(self, sources: &[Source], origin: Origin) -> Result<Rule, String> {
        let claims = self.claims();
        if let Some(name) = self
            .source
            .as_ref()
            .filter(|name| sources.iter().all(|source| source.name != **name))
        {
            return Err(format!("there is no source named `{name}`"));
        }
        if claims.is_empty()
            && self.yank.is_none()
            && !self.exclude
            && self.compiled.is_none()
            && self.allow.is_empty()
        {
            return Err(
                "this rule does nothing: give it yank, exclude or a claim such as torch".to_owned(),
            );
        }
        let code = |name: &String| {
            Code::ALL
                .iter()
                .copied()
                .find(|code| code.name() == name)
                .ok_or(format!("`{name}` is not a diagnostic code"))
        };
        let allow = self.allow.iter().map(code).collect::<Result<_, _>>()?;
        // pip prints local versions in lower case, and people copy them from there.
        let pattern = GlobBuilder::new(&self.r#match)
            .case_insensitive(true)
            .build()
            .map_err(|error| error.to_string())?;
        let Self {
            source,
            yank,
            exclude,
            compiled,
            ..
        } = self;
        Ok(Rule {
            origin,
            pattern: pattern.compile_matcher(),
            source,
            claims,
            yank,
            exclude,
            compiled,
            allow,
        })
    }
}
