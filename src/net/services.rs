//! Where GitHub and the Hugging Face Hub are, and the one origin that each token belongs to.

use reqwest::header::HeaderValue;
use url::{Origin, Url};

use crate::config::HUB;

pub(crate) const GITHUB_API: &str = "https://api.github.com";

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
        let first_set = |names: &[&str]| {
            let values = names.iter().filter_map(|name| variable(name));
            values
                .map(|value| value.trim().to_owned())
                .find(|value| !value.is_empty())
        };
        let github_api = base_url(first_set(&["GITHUB_API_URL"]), GITHUB_API);
        let hub_endpoint = base_url(first_set(&["HF_ENDPOINT"]), HUB);
        let github_token = first_set(&["GITHUB_TOKEN", "GH_TOKEN"]);
        let hub_token = first_set(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]);
        let tokens = [
            github_token.and_then(|token| authorization(&github_api, &token)),
            hub_token.and_then(|token| authorization(&hub_endpoint, &token)),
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

    /// Whether a request for `url` can carry a token.
    pub(crate) fn has_token_for(&self, url: &str) -> bool {
        let routed = Url::parse(url).and_then(|url| self.route(&url));
        routed.is_ok_and(|url| self.token_for(&url).is_some())
    }

    /// The URL to ask in place of `url`.
    pub(super) fn route(&self, url: &Url) -> Result<Url, url::ParseError> {
        match url.as_str().strip_prefix(HUB) {
            Some(path) if path.starts_with('/') => {
                Url::parse(&format!("{}{path}", self.hub_endpoint))
            }
            _ => Ok(url.clone()),
        }
    }
}

fn base_url(given: Option<String>, default: &str) -> String {
    let url = given.unwrap_or_else(|| default.to_owned());
    url.trim_end_matches('/').to_owned()
}

/// The header for `token`, and the one origin that it is sent to.
fn authorization(base: &str, token: &str) -> Option<(Origin, HeaderValue)> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}")).ok()?;
    value.set_sensitive(true);
    Some((Url::parse(base).ok()?.origin(), value))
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
