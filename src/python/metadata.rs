//! The few fields of a wheel's METADATA that decide where it goes and whether pip takes it.

use mailparse::MailHeaderMap;

use super::{ProjectName, Requirement, RequiresPython, Version};

#[derive(Clone, Debug)]
pub(crate) struct Metadata {
    pub project: ProjectName,
    pub version: Version,
    /// Absent also when it does not parse: uv would skip a link that carried such a value.
    pub requires_python: Option<RequiresPython>,
    /// Every `Requires-Dist` on torch.
    pub torch: Vec<Requirement>,
    /// Every `Requires-Dist`, as text. Parsing markers is slow, and most commands never need them.
    requires_dist: Vec<String>,
}

impl Metadata {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (headers, _) = mailparse::parse_headers(bytes).map_err(|error| error.to_string())?;
        let field = |name| {
            headers
                .get_first_value(name)
                .ok_or_else(|| format!("it has no {name}"))
        };
        let version = field("Version")?;
        let requires_dist = headers.get_all_values("Requires-Dist");
        let may_be_torch = |text: &&String| text.to_ascii_lowercase().starts_with("torch");
        let parsed = requires_dist
            .iter()
            .filter(may_be_torch)
            .filter_map(|text| text.parse::<Requirement>().ok());
        let torch = parsed
            .filter(|requirement| requirement.project.as_str() == "torch")
            .collect();
        Ok(Self {
            project: field("Name")?.trim().parse()?,
            version: version
                .parse()
                .map_err(|_| format!("`{version}` is not a version"))?,
            requires_python: field("Requires-Python")
                .ok()
                .and_then(|text| text.parse().ok()),
            torch,
            requires_dist,
        })
    }

    /// What it requires, with or without a condition. A line that does not parse is left out.
    pub(crate) fn requirements(&self) -> impl Iterator<Item = Requirement> {
        self.requires_dist
            .iter()
            .filter_map(|text| text.parse().ok())
    }

    /// Its requirements on the projects that matter, found without the cost of parsing the rest.
    pub(crate) fn requirements_on(
        &self,
        matters: impl Fn(&ProjectName) -> bool,
    ) -> impl Iterator<Item = Requirement> {
        self.requires_dist
            .iter()
            .filter(move |text| project_of(text).is_some_and(|project| matters(&project)))
            .filter_map(|text| text.parse().ok())
    }

    /// Whether, with no extra, it requires a project that is not `known`.
    pub(crate) fn requires_more_than(&self, known: impl Fn(&ProjectName) -> bool) -> bool {
        let is_unknown = |text: &String| project_of(text).is_some_and(|project| !known(&project));
        let is_for_an_extra = |text: &String| {
            text.split_once(';')
                .is_some_and(|(_, marker)| marker.contains("extra"))
        };
        self.requires_dist
            .iter()
            .any(|text| is_unknown(text) && !is_for_an_extra(text))
    }

    /// The requirement on torch that holds everywhere.
    pub(crate) fn required_torch(&self) -> Option<&Requirement> {
        self.torch
            .iter()
            .find(|requirement| !requirement.is_conditional())
    }
}

fn project_of(requirement: &str) -> Option<ProjectName> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.');
    requirement.split(ends_name).next()?.parse().ok()
}
