//! A published site, read through its manifest from a URL or a folder. Nothing in it is trusted.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use url::Url;

use crate::install::manifest::{self, BuildEntry, LibraryEntry, Manifest};
use crate::model::Link;
use crate::net;

const MAX_FILE: u64 = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SiteError {
    #[error("cannot read the site's {path}: {reason}")]
    Unreadable { path: String, reason: String },
    #[error("the site has format {0}, and this wheelgrid reads format {known}: upgrade wheelgrid", known = manifest::FORMAT)]
    Newer(u32),
    #[error("the site lists a wheel at an address that cannot be used")]
    Address,
}

pub(crate) struct Site {
    /// Ends in a slash.
    pub root: Url,
    pub folder: Option<PathBuf>,
    pub manifest: Manifest,
}

impl Site {
    /// `place` is the site, or its `wheelgrid.json` or front page.
    pub(crate) fn open(place: &str) -> Result<Self, SiteError> {
        #[derive(serde::Deserialize)]
        struct Header {
            format: u32,
        }
        let (root, folder) = locate(place).map_err(|reason| unreadable(manifest::PATH, reason))?;
        let bytes = read(&root, folder.as_deref(), manifest::PATH)?;
        match parse::<Header>(&bytes, manifest::PATH)?.format {
            newer if newer > manifest::FORMAT => Err(SiteError::Newer(newer)),
            _ => Ok(Self {
                manifest: parse(&bytes, manifest::PATH)?,
                root,
                folder,
            }),
        }
    }

    pub(crate) fn builds(
        &self,
        library: &LibraryEntry,
    ) -> Result<Vec<BuildEntry<'static>>, SiteError> {
        parse(
            &read(&self.root, self.folder.as_deref(), &library.builds)?,
            &library.builds,
        )
    }

    /// The file at `url`, which starts with the site's root.
    pub(crate) fn text(&self, url: &str) -> Result<String, SiteError> {
        let path = url
            .strip_prefix(self.root.as_str())
            .ok_or(SiteError::Address)?;
        let bytes = read(&self.root, self.folder.as_deref(), path)?;
        String::from_utf8(bytes).map_err(|error| unreadable(path, error))
    }

    /// The absolute form of a URL in the manifest. It holds nothing that a shell or an installer would act on.
    pub(crate) fn absolute(&self, url: &str) -> Result<String, SiteError> {
        if is_inside(url.trim_end_matches('/')) {
            return Ok(format!("{}{url}", self.root));
        }
        url.parse::<Link>()
            .map(|link| link.to_string())
            .map_err(|_| SiteError::Address)
    }
}

fn locate(place: &str) -> Result<(Url, Option<PathBuf>), String> {
    let place = place
        .trim_end_matches(manifest::PATH)
        .trim_end_matches("index.html");
    let folder = if place.contains("://") {
        let mut url =
            Url::parse(place).map_err(|error| format!("its URL is not valid: {error}"))?;
        url.set_query(None);
        url.set_fragment(None);
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        match url.to_file_path() {
            Ok(folder) if url.scheme() == "file" => folder,
            _ => return Ok((url, None)),
        }
    } else {
        PathBuf::from(if place.is_empty() { "." } else { place })
    };
    let absolute = fs_err::canonicalize(&folder).map_err(|error| error.to_string())?;
    Ok((
        Url::from_directory_path(absolute).map_err(|()| "its folder has no URL")?,
        Some(folder),
    ))
}

/// Whether `path` is a plain way down from the site's root.
fn is_inside(path: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.%+".contains(c);
    path.split('/').all(|part| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(is_plain)
    })
}

fn read(root: &Url, folder: Option<&Path>, path: &str) -> Result<Vec<u8>, SiteError> {
    if !is_inside(path) {
        return Err(unreadable(path, "that path leads out of the site"));
    }
    let Some(folder) = folder else {
        return net::fetch(&format!("{root}{path}"), MAX_FILE)
            .map_err(|error| unreadable(path, error));
    };
    let mut bytes = Vec::new();
    let file = fs_err::File::open(folder.join(path));
    file.and_then(|file| file.take(MAX_FILE).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    Ok(bytes)
}

fn parse<T: DeserializeOwned>(bytes: &[u8], path: &str) -> Result<T, SiteError> {
    serde_json::from_slice(bytes).map_err(|error| {
        unreadable(
            path,
            format!("wheelgrid did not write it ({:.300})", error.to_string()),
        )
    })
}

fn unreadable(path: &str, reason: impl std::fmt::Display) -> SiteError {
    SiteError::Unreadable {
        path: path.to_owned(),
        reason: reason.to_string(),
    }
}
