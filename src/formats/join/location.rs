//! Where the files that a document names without a URL can be downloaded.

use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::{pattern, reference};
use crate::label::Label;
use crate::model::{Link, Listing, UrlTemplate};
use crate::report::{Code, Origin, Report};

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"https?://(?:[^\s"'`|)<>\]]|<[\w .-]{1,40}>)+"#));
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<[^>]+>|\$?\{[^}]+\}+|\$[A-Za-z_]+"));

/// Gives every bare name its URL from the configured template.
pub(super) fn apply_template(template: &UrlTemplate, wheels: &mut [Listing]) {
    wheels
        .par_iter_mut()
        .filter(|listing| listing.link.is_none())
        .for_each(|listing| listing.link = expand(template, listing));
}

/// Gives bare names the URLs that the document shows for them. The listings from `first_example` on
/// were mentioned in passing.
pub(super) fn infer_urls(
    wheels: &mut [Listing],
    first_example: usize,
    text: &str,
    origin: &Origin,
    report: &mut Report,
) {
    let bare = wheels.iter().filter(|it| it.link.is_none()).collect_vec();
    if bare.is_empty() {
        return;
    }
    let mut locations = templates_in(text).collect_vec();
    if locations.is_empty() {
        locations = locations_of_examples(&wheels[first_example..], &bare);
    }
    let mut locations = locations
        .into_iter()
        .unique_by(|location| location.template.to_string());
    let mut only_location = locations.next();
    if let (Some(first), Some(second)) = (&only_location, locations.next()) {
        let message = format!(
            "its file names could be at {} or at {}, so neither is assumed",
            first.template, second.template
        );
        report.push(Code::NoUrl, origin, message);
        only_location = None;
    }
    let own_urls = own_urls(wheels, &bare);
    wheels
        .par_iter_mut()
        .filter(|listing| listing.link.is_none())
        .for_each(|listing| {
            if let Some(url) = own_urls.get(listing.name.as_str()) {
                listing.link = Some(url.clone());
            } else if let Some(location) = &only_location
                && location.holds(listing)
            {
                listing.link = expand(&location.template, listing);
            }
        });
}

/// Whether the document has a URL template, such as `https://host/<TAG>/<wheel-filename>`.
pub(super) fn has_template(text: &str) -> bool {
    templates_in(text).next().is_some()
}

fn expand(template: &UrlTemplate, listing: &Listing) -> Option<Link> {
    let tag = listing.context.tag.as_deref();
    template.expand(&listing.name, listing.folder.as_deref(), tag)
}

/// The bare names for which the document gives exactly one URL elsewhere. A name that stands under
/// several tags is several files, and is left out.
fn own_urls(wheels: &[Listing], bare: &[&Listing]) -> FxHashMap<String, Link> {
    let urls = wheels
        .iter()
        .filter_map(|listing| Some((listing.name.as_str(), listing.link.as_ref()?)))
        .into_group_map();
    let tags = bare
        .iter()
        .filter(|listing| urls.contains_key(listing.name.as_str()))
        .map(|listing| (listing.name.as_str(), &listing.context.tag))
        .into_group_map();
    let mut own_urls = FxHashMap::default();
    for (name, tags) in tags {
        if tags.iter().all_equal()
            && let Ok(url) = urls[name].iter().all_equal_value()
        {
            own_urls.insert(name.to_owned(), Link::clone(url));
        }
    }
    own_urls
}

fn templates_in(text: &str) -> impl Iterator<Item = Location> {
    URL.find_iter(text)
        .filter_map(|url| Location::of_template(url.as_str()))
}

fn locations_of_examples(examples: &[Listing], bare: &[&Listing]) -> Vec<Location> {
    let tags = bare
        .iter()
        .filter_map(|it| it.context.tag.as_deref())
        .collect();
    let folders = bare.iter().filter_map(|it| it.folder.as_deref()).collect();
    let projects: FxHashSet<_> = bare.iter().map(|it| &it.name.project).collect();
    examples
        .iter()
        // An example that installs torch, say, tells nothing about the other files.
        .filter(|example| projects.contains(&example.name.project))
        .filter_map(|example| Location::of_example(example, &tags, &folders))
        .collect()
}

struct Location {
    template: UrlTemplate,
    /// The label and the version in an example's folders, which hold only for files like it.
    label: Label,
    version: Option<String>,
}

impl Location {
    /// Reads `https://host/<TAG>/<wheel-filename>` and the like.
    fn of_template(url: &str) -> Option<Self> {
        let url = reference::without_suffix(url).trim_end_matches(['.', ',']);
        let (folder, file) = url.rsplit_once('/')?;
        let is_all_placeholder = PLACEHOLDER.find(file)?.as_str() == file;
        let stands_for_file = is_all_placeholder && contains_any(file, &["file", "wheel", "whl"]);
        if !stands_for_file && reference::strip_extension(file).is_none() {
            return None;
        }
        // Any other placeholder cannot be filled in, and makes the template invalid.
        let folder = PLACEHOLDER.replace_all(folder, |found: &Captures<'_>| {
            if contains_any(&found[0], &["tag", "cell"]) {
                "{tag}"
            } else {
                "<unknown>"
            }
        });
        Some(Self {
            template: format!("{folder}/{{path}}").parse().ok()?,
            label: Label::default(),
            version: None,
        })
    }

    /// Makes a template of an example's URL. `tags` and `folders` are those of the bare names.
    fn of_example(
        example: &Listing,
        tags: &FxHashSet<&str>,
        folders: &FxHashSet<&str>,
    ) -> Option<Self> {
        let (mut folder, _) = example.link.as_ref()?.as_str().rsplit_once('/')?;
        // The end of the URL's folder may be a relative path that the document lists.
        let mut slashes = folder.match_indices('/').map(|(slash, _)| slash);
        if let Some(slash) = slashes.find(|slash| folders.contains(&folder[slash + 1..])) {
            folder = &folder[..slash];
        }
        let is_tag =
            |segment: &str| tags.contains(&*percent_decode_str(segment).decode_utf8_lossy());
        let folder = folder
            .split('/')
            .map(|segment| if is_tag(segment) { "{tag}" } else { segment })
            .join("/");
        let any_file: Link = format!("{}/file", folder.replace("{tag}", "tag"))
            .parse()
            .ok()?;
        let fixed_folders = any_file.folders();
        let version = example.name.public_version();
        let has_folder_of_version = version.contains('.') && fixed_folders.contains(version);
        Some(Self {
            template: format!("{folder}/{{path}}").parse().ok()?,
            label: Label::of_path(&fixed_folders),
            version: has_folder_of_version.then(|| version.to_owned()),
        })
    }

    /// An example's `cu128/` or `v1.2/` folder does not hold the `cu126` or 1.3 files.
    fn holds(&self, listing: &Listing) -> bool {
        if let Some(version) = &self.version
            && version != listing.name.public_version()
        {
            return false;
        }
        if self.label.is_empty() {
            return true;
        }
        let own = Label::of_version(listing.name.local_version());
        let mut labels = std::iter::once(&own).chain(listing.context.row_label());
        !labels.any(|label| self.label.contradicts(label))
    }
}

fn contains_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}
