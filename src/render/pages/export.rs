//! The matrix as CSV for a spreadsheet, and as a Markdown table for a README.

use itertools::Itertools;

use super::Site;
use super::grid::{Grid, Row};
use crate::matrix::{Build, Cell};
use crate::model::{Gap, Status};
use crate::python::Python;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Markdown,
}

impl Format {
    /// In a spreadsheet, a bare `2.10` would become a number.
    fn version(self, version: &str) -> String {
        match self {
            Self::Csv => format!("v{}", version.trim_start_matches('v')),
            Self::Markdown => version.to_owned(),
        }
    }

    fn build(self, build: &Build<'_>) -> String {
        let version = self.version(build.name().public_version());
        match (build.withheld, build.yanked, self) {
            (Some(reason), ..) => format!("{version} (withheld: {reason})"),
            (None, Some(_), Self::Csv) => format!("{version} (yanked)"),
            (None, Some(_), Self::Markdown) => format!("~~{version}~~"),
            (None, None, _) => version,
        }
    }

    fn gap(self, gap: &Gap) -> String {
        let status = match self {
            Self::Csv => gap.status.name(),
            Self::Markdown if gap.status == Status::Failed => "❌",
            Self::Markdown => "—",
        };
        match (&gap.version, self) {
            (None, _) => status.to_owned(),
            (Some(version), Self::Csv) => format!("{} ({status})", self.version(version)),
            (Some(version), Self::Markdown) => format!("{status} {version}"),
        }
    }

    fn cell(self, cell: &Cell<'_>) -> String {
        let builds = cell.builds.iter().chain(&cell.withheld);
        let mut parts = builds.map(|build| self.build(build)).collect_vec();
        if !cell.kernels.is_empty() {
            parts.push("kernel".to_owned());
        }
        parts.extend(cell.empty_cells.iter().map(|empty| self.gap(empty.gap)));
        parts.join(", ")
    }

    /// A text for each library of the site.
    fn cells(self, site: &Site<'_>, grid: &Grid<'_>, row: &Row<'_>) -> Vec<String> {
        let libraries = &site.matrix.libraries;
        let cells = grid.cells(row, libraries.iter().map(|library| library.id));
        let mut texts = Vec::new();
        for (cell, library) in cells.zip(libraries) {
            texts.push(match cell {
                Some(cell) if !cell.is_empty() => self.cell(cell),
                _ if library.is_pure => "pure Python".to_owned(),
                _ => String::new(),
            });
        }
        texts
    }
}

/// Every row of the matrix, the newest torch first.
fn rows<'s>(site: &'s Site<'s>) -> impl Iterator<Item = (&'s Grid<'s>, &'s Row<'s>)> {
    let grids = site.grids.iter().rev();
    grids.flat_map(|grid| grid.rows.iter().map(move |row| (grid, row)))
}

fn tag_fields(row: &Row<'_>) -> [String; 2] {
    let any = || "any".to_owned();
    [
        row.tag.python.map_or_else(any, Python::tag),
        row.tag.system.map_or_else(any, |system| system.to_string()),
    ]
}

/// No field starts with a sign that begins a formula, or is a number that could lose its zeros.
pub(super) fn csv(site: &Site<'_>) -> std::io::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        ["target", "python", "platform", "tag"].into_iter().chain(
            site.matrix
                .libraries
                .iter()
                .map(|library| library.name.as_str()),
        ),
    )?;
    for (grid, row) in rows(site) {
        let labels = row.labels.iter().join(" ");
        let labels = if labels.starts_with(|c: char| !c.is_ascii_alphabetic()) {
            format!("'{labels}")
        } else {
            labels
        };
        // Some spreadsheets also split at a semicolon or a tab, which would start a new cell.
        let labels = labels.replace([';', '\t', '\n', '\r'], " ");
        writer.write_record(
            std::iter::once(grid.index.name.clone())
                .chain(tag_fields(row))
                .chain([labels])
                .chain(Format::Csv.cells(site, grid, row)),
        )?;
    }
    let bytes = writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?;
    String::from_utf8(bytes).map_err(std::io::Error::other)
}

/// It holds only names, versions and tags that were parsed, so nothing in it needs escaping.
pub(super) fn markdown(site: &Site<'_>) -> String {
    let libraries = &site.matrix.libraries;
    let names = libraries.iter().map(|library| library.name).join(" | ");
    let body = rows(site).map(|(grid, row)| {
        let name = &grid.index.name;
        let target = site.matrix.settings.site_url.as_ref().map_or_else(
            || name.clone(),
            |url| format!("[{name}]({url}{})", grid.page()),
        );
        format!(
            "| {target} | {} | {} |\n",
            tag_fields(row).join(" | "),
            Format::Markdown.cells(site, grid, row).join(" | ")
        )
    });
    let rule = "---|".repeat(3 + libraries.len());
    format!(
        "| Target | Python | Platform | {names} |\n|{rule}\n{}\n❌ failed · — skipped · ~~yanked~~ · empty: never built\n",
        body.format("")
    )
}
