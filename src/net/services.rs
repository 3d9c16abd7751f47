//! Where GitHub and the Hugging Face Hub are, and the one origin that each token belongs to.

use reqwest::header::HeaderValue;
use url::{Origin, Url};

pub(crate) const GITHUB_API: &str = "https://api.github.com";
pub(crate) const HUB: &str = "https://huggingface.co";

pub(crate) struct Services {
    /// Without a trailing slash. An Enterprise Server's has a path.
    pub github_api: String,
    /// What stands in for the Hub. It is never part of a published link.
    hub_endpoint: String,
    tokens: Vec<(Origin, HeaderValue)>,
}

impl Services {
    pub(super) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        // Actions sets a secret that does not exist to the empty string.
        let set = |name: &str| {
            variable(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let base = |name, default: &str| {
            set(name).map_or(default.to_owned(), |url| url.trim_end_matches('/').into())
        };
        let (github_api, hub_endpoint) =
            (base("GITHUB_API_URL", GITHUB_API), base("HF_ENDPOINT", HUB));
        let token = |base: &str, names: [&str; 2]| {
            let mut value =
                HeaderValue::try_from(format!("Bearer {}", names.into_iter().find_map(set)?))
                    .ok()?;
            value.set_sensitive(true);
            Some((Url::parse(base).ok()?.origin(), value))
        };
        let tokens = [
            token(&github_api, ["GITHUB_TOKEN", "GH_TOKEN"]),
            token(&hub_endpoint, ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]),
        ];
        Self {
            github_api,
            hub_endpoint,
            tokens: tokens.into_iter().flatten().collect(),
        }
    }

    pub(super) fn token_for(&self, url: &Url) -> Option<&HeaderValue> {
        self.tokens
            .iter()
            .find(|(origin, _)| *origin == url.origin())
            .map(|(_, token)| token)
    }

    pub(crate) fn has_token_for(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.token_for(&url).is_some())
    }

    /// The URL to ask in place of `url`.
    pub(super) fn route(&self, url: &Url) -> Result<Url, url::ParseError> {
        match url
            .as_str()
            .strip_prefix(HUB)
            .filter(|path| path.starts_with('/'))
        {
            Some(path) => Url::parse(&format!("{}{path}", self.hub_endpoint)),
            None => Ok(url.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn services(variables: &[(&str, &str)]) -> Services {
        Services::from_variables(|name| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|pair| pair.1.to_owned())
        })
    }

    #[test]
    fn a_token_belongs_to_one_scheme_host_and_port() {
        let services = services(&[
            ("GITHUB_API_URL", "https://git.example/api/v3/"),
            ("GITHUB_TOKEN", "t"),
            ("HF_TOKEN", ""),
        ]);
        assert_eq!(services.github_api, "https://git.example/api/v3");
        assert!(services.has_token_for("https://git.example/api/v3/repos"));
        for other in [
            "http://git.example/",
            "https://git.example:8443/",
            "https://git.example.org/",
            GITHUB_API,
            HUB,
        ] {
            assert!(!services.has_token_for(other), "{other}");
        }
    }

    #[test]
    fn a_mirror_stands_in_for_the_hub_alone() {
        let services = services(&[("HF_ENDPOINT", "https://mirror.example/hub/")]);
        let route = |url: &str| services.route(&url.parse().unwrap()).unwrap().to_string();
        assert_eq!(
            route("https://huggingface.co/o/r/a%2Bb"),
            "https://mirror.example/hub/o/r/a%2Bb"
        );
        assert_eq!(
            route("https://huggingface.co.example/o"),
            "https://huggingface.co.example/o"
        );
    }
}
