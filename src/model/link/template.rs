//! `wheel-url`: where the files that a catalog only names can be downloaded.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Link, LinkError};
use crate::python::WheelName;

const PLACEHOLDERS: [&str; 5] = ["{filename}", "{path}", "{tag}", "{project}", "{version}"];

/// The placeholders whose value ends in the wheel's file name.
const FILE_PLACEHOLDERS: [&str; 2] = ["{filename}", "{path}"];

/// A URL with placeholders, whose path ends in the wheel's file name.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct UrlTemplate(String);

/// Why a text is no template. The messages never repeat the text, which may hold a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TemplateError {
    #[error("the URL template cannot be used: {0}")]
    Link(#[from] LinkError),
    #[error("the URL template has an unknown placeholder; there are {}", PLACEHOLDERS.join(", "))]
    UnknownPlaceholder,
    #[error(
        "the path of the URL template must end in {{filename}}: installers take a wheel's name from there"
    )]
    NoFileName,
}

impl UrlTemplate {
    /// None when the template needs a tag and the listing has none that could be a folder.
    pub(crate) fn expand(
        &self,
        name: &WheelName,
        folder: Option<&str>,
        tag: Option<&str>,
    ) -> Option<Link> {
        let mut url = String::with_capacity(self.0.len() + name.as_str().len() + 16);
        let mut rest = self.0.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            let (placeholder, after) = after.split_once('}')?;
            url.push_str(before);
            match placeholder {
                "filename" => push_path(&mut url, name.as_str())?,
                "path" => {
                    if let Some(folder) = folder {
                        push_path(&mut url, folder)?;
                        url.push('/');
                    }
                    push_path(&mut url, name.as_str())?;
                }
                "tag" => push_path(&mut url, tag?)?,
                "project" => push_path(&mut url, name.project.as_str())?,
                "version" => push_path(&mut url, name.public_version())?,
                _ => return None,
            }
            rest = after;
        }
        url.push_str(rest);
        url.parse().ok()
    }

    pub(crate) fn needs_tag(&self) -> bool {
        self.0.contains("{tag}")
    }
}

/// Appends `path`, with each segment encoded. None when it could lead out of the template's folder.
fn push_path(url: &mut String, path: &str) -> Option<()> {
    for (position, segment) in path.split('/').enumerate() {
        if matches!(segment, "." | "..") {
            return None;
        }
        if position > 0 {
            url.push('/');
        }
        write!(url, "{}", Link::segment(segment)).ok()?;
    }
    Some(())
}

impl FromStr for UrlTemplate {
    type Err = TemplateError;

    /// A URL that does not end in the file is the folder that holds the files.
    fn from_str(text: &str) -> Result<Self, TemplateError> {
        let mut sample = text.to_owned();
        for placeholder in PLACEHOLDERS {
            sample = sample.replace(placeholder, "x");
        }
        sample.parse::<Link>()?;
        if sample.contains(['{', '}', '<', '>']) {
            return Err(TemplateError::UnknownPlaceholder);
        }

        let path = text.split(['?', '#']).next().unwrap_or_default();
        let file = FILE_PLACEHOLDERS.iter().find(|file| text.contains(*file));
        let is_folder = path == text && !path.contains(".whl");
        match file {
            Some(file) if path.ends_with(file) => Ok(Self(text.to_owned())),
            None if is_folder => Ok(Self(format!("{}/{{path}}", text.trim_end_matches('/')))),
            _ => Err(TemplateError::NoFileName),
        }
    }
}

impl fmt::Display for UrlTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_fill_in_and_stay_in_their_folder() {
        let name = "A_b-1+cu128-py3-none-any.whl".parse().unwrap();
        let expand = |template: &str, tag| {
            template
                .parse::<UrlTemplate>()
                .unwrap()
                .expand(&name, Some("x/y"), tag)
                .map(|link| link.to_string())
        };
        assert_eq!(
            expand("https://h.example/w", None).unwrap(),
            "https://h.example/w/x/y/A_b-1%2Bcu128-py3-none-any.whl"
        );
        assert_eq!(
            expand(
                "https://h.example/{project}/v{version}/{tag}/{filename}",
                Some("t 1")
            )
            .unwrap(),
            "https://h.example/a-b/v1/t%201/A_b-1%2Bcu128-py3-none-any.whl"
        );
        assert_eq!(
            expand("https://h.example/{tag}/{filename}", Some("../up")),
            None
        );
        assert_eq!(
            "https://h.example/{file}".parse::<UrlTemplate>(),
            Err(TemplateError::UnknownPlaceholder)
        );
    }
}
