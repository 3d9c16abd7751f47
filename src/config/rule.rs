//! `[[rule]]`: the maintainer's last word on some wheels.

use globset::{Glob, GlobBuilder, GlobSet};
use itertools::Itertools;

use super::Source;
use super::claims::table_with_claims;
use crate::label::Label;
use crate::model::{Gap, Listing, SourceId};
use crate::report::{Code, Origin};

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
        /// Whether every target's constraints hold this plain dependency to the site's own file.
        pin: Option<bool>,
        /// Whether PyPI may supply the project where the site has no build of it.
        fallback: Option<bool>,
        /// Diagnostic codes not to report for these wheels: `["target-unknown"]`.
        #[serde(default)]
        allow: Vec<String>,
    }
}

impl RuleTable {
    pub(super) fn resolve(self, sources: &[Source], origin: Origin) -> Result<Rule, String> {
        let claims = self.claims();
        let has_effect = !claims.is_empty()
            || self.yank.is_some()
            || self.exclude
            || self.compiled.is_some()
            || self.pin.is_some()
            || self.fallback.is_some()
            || !self.allow.is_empty();
        if !has_effect {
            return Err(
                "this rule does nothing: give it yank, exclude or a claim such as torch".to_owned(),
            );
        }
        let source = self
            .source
            .map(|name| source_named(&name, sources))
            .transpose()?;
        let allow = self
            .allow
            .iter()
            .map(|name| code_named(name))
            .try_collect()?;
        // pip prints local versions in lower case, and people copy them from there.
        let glob = GlobBuilder::new(&self.r#match.to_lowercase())
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Rule {
            origin,
            pattern: self.r#match,
            glob,
            source,
            claims,
            yank: self.yank,
            exclude: self.exclude,
            compiled: self.compiled,
            pin: self.pin,
            fallback: self.fallback,
            allow,
        })
    }
}

fn source_named(name: &str, sources: &[Source]) -> Result<SourceId, String> {
    let position = sources.iter().position(|source| source.name == name);
    position
        .map(SourceId)
        .ok_or_else(|| format!("there is no source named `{name}`"))
}

fn code_named(name: &str) -> Result<Code, String> {
    let code = Code::ALL.iter().copied().find(|code| code.name() == name);
    code.ok_or_else(|| format!("`{name}` is not a diagnostic code"))
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub origin: Origin,
    /// Its `match`, as the config spells it.
    pub pattern: String,
    /// The same in lower case, as names are when they are matched.
    glob: Glob,
    /// The one source that it is for.
    source: Option<SourceId>,
    pub claims: Label,
    yank: Option<String>,
    exclude: bool,
    compiled: Option<bool>,
    pin: Option<bool>,
    fallback: Option<bool>,
    allow: Vec<Code>,
}

/// The config's rules, in its order, with their patterns compiled together.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    all: Vec<Rule>,
    globs: GlobSet,
    /// Whether some pattern holds a slash, and so needs a wheel's folders.
    sees_folders: bool,
}

impl Rules {
    pub(super) fn new(all: Vec<Rule>) -> Result<Self, globset::Error> {
        let globs = GlobSet::new(all.iter().map(|rule| &rule.glob))?;
        let sees_folders = all.iter().any(Rule::sees_folders);
        Ok(Self {
            all,
            globs,
            sees_folders,
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.all.iter()
    }

    pub(crate) fn for_wheel(&self, listing: &Listing) -> MatchedRules<'_> {
        if self.all.is_empty() {
            return MatchedRules::default();
        }
        self.matching(
            listing.name.as_str(),
            &listing.folders(),
            &listing.sources().collect_vec(),
        )
    }

    /// A cell without a file name is matched as the start of one: `flash_attn-2.8.3-`.
    pub(crate) fn for_gap(&self, gap: &Gap) -> MatchedRules<'_> {
        let name = match &gap.file_name {
            Some(name) => name.to_string(),
            None => format!(
                "{}-{}-",
                gap.project.as_str().replace('-', "_"),
                gap.version.as_deref().unwrap_or_default()
            ),
        };
        let folders = gap.folder.as_deref().or(gap.context.tag.as_deref());
        self.matching(&name, folders.unwrap_or_default(), &[gap.context.source])
    }

    fn matching(&self, name: &str, folders: &str, sources: &[SourceId]) -> MatchedRules<'_> {
        let mut positions = self.globs.matches(name.to_lowercase());
        positions.retain(|position| !self.all[*position].sees_folders());
        if self.sees_folders {
            // Both `v1/*` and `*/v1/*` match a wheel whose outermost folder is `v1`.
            let path = format!("/{folders}/{name}").to_lowercase();
            for spelling in [&path[..], &path[1..]] {
                let matches = self.globs.matches(spelling).into_iter();
                positions.extend(matches.filter(|position| self.all[*position].sees_folders()));
            }
        }
        let rules = positions
            .into_iter()
            .sorted_unstable()
            .dedup()
            .map(|position| &self.all[position]);
        MatchedRules(
            rules
                .filter(|rule| rule.source.is_none_or(|only| sources.contains(&only)))
                .collect(),
        )
    }
}

impl Rule {
    /// A pattern with a slash in it also sees the folders, which may be all that sets two files apart.
    fn sees_folders(&self) -> bool {
        self.pattern.contains('/')
    }
}

/// The rules that match one wheel or cell. Where two of them set one key, the later wins.
#[derive(Clone, Debug, Default)]
pub(crate) struct MatchedRules<'a>(Box<[&'a Rule]>);

impl<'a> MatchedRules<'a> {
    pub(crate) fn latest_first(&self) -> impl Iterator<Item = &'a Rule> {
        self.0.iter().rev().copied()
    }

    /// The reason for a yank, which may be empty.
    pub(crate) fn yank(&self) -> Option<&'a str> {
        self.latest_first().find_map(|rule| rule.yank.as_deref())
    }

    pub(crate) fn exclude(&self) -> bool {
        self.latest_first().any(|rule| rule.exclude)
    }

    /// Whether the wheel is broken without compiled code.
    pub(crate) fn compiled(&self) -> Option<bool> {
        self.latest_first().find_map(|rule| rule.compiled)
    }

    pub(crate) fn pin(&self) -> Option<bool> {
        self.latest_first().find_map(|rule| rule.pin)
    }

    pub(crate) fn fallback(&self) -> Option<bool> {
        self.latest_first().find_map(|rule| rule.fallback)
    }

    /// The diagnostics that the maintainer has seen and accepts.
    pub(crate) fn allowed_codes(&self) -> impl Iterator<Item = Code> {
        self.latest_first()
            .flat_map(|rule| rule.allow.iter().copied())
    }
}
