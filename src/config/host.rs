//! `host`: the kind of server that a site is for, and its limits.

use serde::{Deserialize, Serialize};

use crate::model::Link;

/// The kind of server that the site is for.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Host {
    #[default]
    Pages,
    Static,
    Netlify,
    Cloudflare,
    Nginx,
    Caddy,
    Apache,
    S3,
}

impl Host {
    /// How many wheels it can serve under another name, by a redirect each.
    pub(crate) fn max_redirects(self) -> usize {
        match self {
            Self::Pages | Self::Static | Self::S3 => 0,
            Self::Cloudflare => 2000,
            // Netlify states no limit, and warns of failed deploys from here on.
            Self::Netlify => 10_000,
            Self::Nginx | Self::Caddy | Self::Apache => usize::MAX,
        }
    }

    /// Whether one of its redirect rules has room for `link`.
    pub(crate) fn can_redirect_to(self, link: &Link) -> bool {
        // A Cloudflare rule holds 1,000 characters, of which the site's own path may take 400.
        const CLOUDFLARE_LINK_LENGTH: usize = 600;
        self != Self::Cloudflare || link.as_str().len() <= CLOUDFLARE_LINK_LENGTH
    }
}
