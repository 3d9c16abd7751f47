//! A page of a simple index as an installer sees it: links, and nothing that is inferred.

use html5gum::{Token, Tokenizer};
use serde::Deserialize;
use serde_json::Value;

use crate::model::Sha256;
use crate::python::ProjectName;

pub(crate) const SIMPLE_JSON: &str = "application/vnd.pypi.simple.v1+json";

/// A project on the root page, or a file on a project's page.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SimpleLink {
    /// Without its fragment, and perhaps relative.
    pub href: String,
    pub sha256: Option<Sha256>,
    pub size: Option<u64>,
    pub has_sidecar: bool,
    pub sidecar_sha256: Option<Sha256>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    projects: Vec<Project>,
    files: Vec<Value>,
}

#[derive(Deserialize)]
struct Project {
    name: String,
}

impl SimpleLink {
    /// The links of a page in either form. Any other document has none.
    pub(crate) fn all(page: &[u8]) -> Vec<Self> {
        if !page.trim_ascii_start().starts_with(b"{") {
            return Tokenizer::new(page)
                .flatten()
                .filter_map(Self::of_anchor)
                .collect();
        }
        let Page { projects, files } = serde_json::from_slice(page).unwrap_or_default();
        let names = projects
            .iter()
            .filter_map(|project| project.name.parse::<ProjectName>().ok());
        let projects = names.map(|name| Self {
            href: format!("{name}/"),
            ..Self::default()
        });
        projects
            .chain(files.iter().filter_map(Self::of_file))
            .collect()
    }

    /// `url`, or `url#sha256=...`.
    pub(crate) fn of_href(href: &str) -> Self {
        let (href, fragment) = href.split_once('#').unwrap_or((href, ""));
        Self {
            href: href.to_owned(),
            sha256: named_hash(fragment),
            ..Self::default()
        }
    }

    fn of_anchor(token: Token) -> Option<Self> {
        let Token::StartTag(tag) = token else {
            return None;
        };
        if *tag.name != b"a" {
            return None;
        }
        let attribute = |name: &str| str::from_utf8(tag.attributes.get(name.as_bytes())?).ok();
        let sidecar =
            attribute("data-core-metadata").or_else(|| attribute("data-dist-info-metadata"));
        Some(Self {
            size: attribute("data-size").and_then(|size| size.parse().ok()),
            has_sidecar: sidecar.is_some_and(|value| value != "false"),
            sidecar_sha256: sidecar.and_then(named_hash),
            ..Self::of_href(attribute("href")?)
        })
    }

    fn of_file(file: &Value) -> Option<Self> {
        let hash = |hashes: &Value| hashes["sha256"].as_str()?.parse().ok();
        let sidecar = file
            .get("core-metadata")
            .unwrap_or(&file["dist-info-metadata"]);
        Some(Self {
            sha256: hash(&file["hashes"]),
            size: file["size"].as_u64(),
            has_sidecar: sidecar.is_object() || *sidecar == true,
            sidecar_sha256: hash(sidecar),
            ..Self::of_href(file["url"].as_str()?)
        })
    }
}

fn named_hash(text: &str) -> Option<Sha256> {
    text.strip_prefix("sha256=")?.parse().ok()
}
