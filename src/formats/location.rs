//! Where a document says that the files it names can be downloaded.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::lines::pattern;
use crate::label::Label;
use crate::model::{Link, Listing, UrlTemplate};

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"https?://(?:[^\s"'`|)<>\]]|<[\w .-]{1,40}>)+"#));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<[^>]+>|\$?\{[^}]+\}+|\$[A-Za-z_]+"));

pub(super) struct Location {
    pub template: UrlTemplate,
    /// What the example's folder says of the example alone: a label, or its version.
    label: Label,
    version: Option<String>,
}

impl Location {
    /// The distinct locations that a document's URL templates show, or else its install examples.
    pub(super) fn all_in(text: &str, examples: &[&Listing], unlocated: &[&Listing]) -> Vec<Self> {
        let templates = URL
            .find_iter(text)
            .filter_map(|url| Self::of_template(url.as_str()))
            .collect_vec();
        let tags: FxHashSet<_> = unlocated
            .iter()
            .filter_map(|listing| listing.context.tag.as_deref())
            .collect();
        let folders: FxHashSet<_> = unlocated
            .iter()
            .filter_map(|listing| listing.folder.as_deref())
            .collect();
        let projects: FxHashSet<_> = unlocated
            .iter()
            .map(|listing| &listing.name.project)
            .collect();
        // An example that installs torch, say, tells nothing about the other files.
        let examples = examples
            .iter()
            .filter(|example| templates.is_empty() && projects.contains(&example.name.project));
        let of_examples = examples
            .filter_map(|example| Self::of_example(example, &tags, &folders))
            .collect_vec();
        templates
            .into_iter()
            .chain(of_examples)
            .unique_by(|location| location.template.to_string())
            .collect()
    }

    /// Reads `https://host/<TAG>/<wheel-filename>` and the like.
    fn of_template(url: &str) -> Option<Self> {
        let (folder, file) = super::reference::without_suffix(url)
            .trim_end_matches(['.', ','])
            .rsplit_once('/')?;
        let placeholder = PLACEHOLDER.find(file)?.as_str();
        let names_a_file = placeholder == file
            && ["file", "wheel", "whl"]
                .iter()
                .any(|word| file.to_lowercase().contains(word));
        let folder = PLACEHOLDER.replace_all(folder, |found: &regex::Captures<'_>| {
            if ["tag", "cell"]
                .iter()
                .any(|word| found[0].to_lowercase().contains(word))
            {
                "{tag}"
            } else {
                "<unknown>"
            }
        });
        let template = format!("{folder}/{{path}}")
            .parse()
            .ok()
            .filter(|_| names_a_file || file.strip_suffix(".whl").is_some())?;
        Some(Self {
            template,
            label: Label::default(),
            version: None,
        })
    }

    fn of_example(
        example: &Listing,
        tags: &FxHashSet<&str>,
        folders: &FxHashSet<&str>,
    ) -> Option<Self> {
        let link = example.link.as_ref()?;
        let (mut folder, _) = link.as_str().rsplit_once('/')?;
        folder = folder
            .match_indices('/')
            .find(|(slash, _)| folders.contains(&folder[slash + 1..]))
            .map_or(folder, |(slash, _)| &folder[..slash]);
        let is_tag = |segment: &str| {
            tags.contains(&*percent_encoding::percent_decode_str(segment).decode_utf8_lossy())
        };
        let folder = folder
            .split('/')
            .map(|segment| if is_tag(segment) { "{tag}" } else { segment })
            .join("/");
        let fixed = format!("{}/file", folder.replace("{tag}", "tag"))
            .parse::<Link>()
            .ok()?
            .folders()
            .into_owned();
        let version = Some(example.name.public_version())
            .filter(|version| version.contains('.') && fixed.contains(version));
        Some(Self {
            template: format!("{folder}/{{path}}").parse().ok()?,
            label: Label::of_path(&fixed),
            version: version.map(Into::into),
        })
    }

    /// An example's `cu128/` or `v1.2/` folder does not hold the `cu126` or 1.3 files.
    pub(super) fn holds(&self, listing: &Listing) -> bool {
        let is_contradicted = || {
            self.label
                .contradicts(&Label::of_version(listing.name.local_version()))
                || listing
                    .context
                    .row
                    .as_ref()
                    .is_some_and(|row| self.label.contradicts(row))
        };
        self.version
            .as_ref()
            .is_none_or(|version| version == listing.name.public_version())
            && (self.label.is_empty() || !is_contradicted())
    }
}
