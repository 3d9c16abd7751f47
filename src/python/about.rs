//! What a project says of itself in METADATA. Only the pages use it.

use mailparse::MailHeaderMap;

/// Some projects put the whole text of their licence in `License`.
const MAX_LICENSE_CHARS: usize = 80;
const MAX_SUMMARY_CHARS: usize = 300;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct About {
    pub summary: Option<String>,
    pub license: Option<String>,
    /// As it was written, and so not known to be a URL.
    pub home_page: Option<String>,
}

impl About {
    pub(crate) fn parse(metadata: &[u8]) -> Self {
        let Ok((headers, _)) = mailparse::parse_headers(metadata) else {
            return Self::default();
        };
        // Old setuptools wrote UNKNOWN for a field that was left out.
        let field = |name| {
            let value = headers.get_first_value(name)?.trim().to_owned();
            (!value.is_empty() && value != "UNKNOWN").then_some(value)
        };
        let from_classifier = || {
            let classifiers = headers.get_all_values("Classifier");
            let license = classifiers
                .iter()
                .find(|text| text.starts_with("License ::"))?;
            Some(license.rsplit("::").next()?.trim().to_owned())
        };
        let is_a_name = |license: &String| license.chars().count() <= MAX_LICENSE_CHARS;
        let license = field("License-Expression").or_else(|| field("License").filter(is_a_name));
        Self {
            summary: field("Summary").map(|text| text.chars().take(MAX_SUMMARY_CHARS).collect()),
            license: license.or_else(from_classifier),
            home_page: field("Home-page")
                .or_else(|| home_page(&headers.get_all_values("Project-URL"))),
        }
    }
}

/// Each of `urls` is `label, URL`. Labels are compared as PEP 753 says.
fn home_page(urls: &[String]) -> Option<String> {
    for wanted in ["homepage", "source", "repository", "sourcecode", "github"] {
        for (label, url) in urls.iter().filter_map(|text| text.split_once(',')) {
            let letters: String = label.chars().filter(|c| c.is_alphanumeric()).collect();
            if letters.eq_ignore_ascii_case(wanted) {
                return Some(url.trim().to_owned());
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_and_new_fields_are_read_and_a_whole_licence_is_not_a_name() {
        let metadata = format!(
            "Summary: Fast attention\nHome-page: UNKNOWN\nLicense: {}\n\
             Classifier: License :: OSI Approved :: BSD License\n\
             Project-URL: Issues, https://h.example/issues\nProject-URL: Home Page, https://h.example/\n",
            "Permission is granted. ".repeat(9)
        );
        let expected = About {
            summary: Some("Fast attention".into()),
            license: Some("BSD License".into()),
            home_page: Some("https://h.example/".into()),
        };
        assert_eq!(About::parse(metadata.as_bytes()), expected);
    }
}
