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
        let on_torch = |text: &String| {
            text.get(..5)
                .is_some_and(|name| name.eq_ignore_ascii_case("torch"))
        };
        let requirements = headers
            .get_all_values("Requires-Dist")
            .into_iter()
            .filter(on_torch);
        Ok(Self {
            project: field("Name")?.trim().parse()?,
            version: version
                .parse()
                .map_err(|_| format!("`{version}` is not a version"))?,
            requires_python: field("Requires-Python")
                .ok()
                .and_then(|text| text.parse().ok()),
            torch: requirements
                .filter_map(|text| text.parse::<Requirement>().ok())
                .filter(|requirement| requirement.project.as_str() == "torch")
                .collect(),
        })
    }

    /// The requirement on torch that holds everywhere.
    pub(crate) fn required_torch(&self) -> Option<&Requirement> {
        self.torch
            .iter()
            .find(|requirement| !requirement.is_conditional)
    }
}
