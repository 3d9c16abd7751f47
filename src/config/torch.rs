//! `[[torch]]`: additions to the table of PyTorch's builds.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::pytorch::Release;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TorchTable {
    /// With its patch number: "2.17.0".
    version: String,
    /// Its GPU builds: `["cu132", "rocm7.14"]`.
    builds: Vec<String>,
    /// The build that PyPI has for Linux.
    pypi: Option<String>,
    /// The Pythons that it supports: "3.11-3.15".
    python: Option<String>,
}

impl TorchTable {
    pub(super) fn resolve(self) -> Result<Release, String> {
        let builds: Vec<_> = self.builds.iter().map(String::as_str).collect();
        Release::new(
            &self.version,
            &builds,
            self.pypi.as_deref(),
            self.python.as_deref(),
        )
    }
}
