//! The matrix as CSV for a spreadsheet, and as a Markdown table for a README.

use itertools::Itertools;

use super::Site;
use super::grid::{Grid, Row};
use crate::matrix::{Build, Cell, EmptyCell};
use crate::model::Status;
use crate::python::Python;

/// Every row of the matrix, with a text for each library.
fn rows<'s>(
    site: &'s Site<'s>,
    text: fn(&Cell<'_>) -> String,
) -> impl Iterator<Item = (&'s Grid<'s>, &'s Row<'s>, impl Iterator<Item = String>)> {
    site.grids.iter().rev().flat_map(move |grid| {
        let cells = move |row| {
            let libraries = &site.matrix.libraries;
            let cells = grid.cells(row, libraries.iter().map(|library| library.id));
            cells.zip(libraries).map(move |(cell, library)| match cell {
                Some(cell) if !cell.is_empty() => text(cell),
                _ if library.is_pure => "pure Python".to_owned(),
                _ => String::new(),
            })
        };
        grid.rows.iter().map(move |row| (grid, row, cells(row)))
    })
}

fn withheld_text(build: &Build<'_>) -> String {
    format!(
        "{} (withheld: {})",
        build.name().public_version(),
        build.withheld.iter().format("")
    )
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
    let text = |cell: &Cell<'_>| {
        let built = cell.builds.iter().map(|build| {
            format!(
                "v{}{}",
                build.listing.name.public_version().trim_start_matches('v'),
                if build.yanked.is_some() {
                    " (yanked)"
                } else {
                    ""
                }
            )
        });
        let gaps = cell.empty_cells.iter().map(|EmptyCell { gap, .. }| {
            gap.version
                .iter()
                .fold(gap.status.name().to_owned(), |status, version| {
                    format!("v{version} ({status})")
                })
        });
        let withheld = cell
            .withheld
            .iter()
            .map(|build| format!("v{}", withheld_text(build).trim_start_matches('v')));
        built
            .chain(cell.kernels.first().map(|_| "kernel".to_owned()))
            .chain(withheld)
            .chain(gaps)
            .join(", ")
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        ["target", "python", "platform", "tag"].into_iter().chain(
            site.matrix
                .libraries
                .iter()
                .map(|library| library.name.as_str()),
        ),
    )?;
    for (grid, row, cells) in rows(site, text) {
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
                .chain(cells),
        )?;
    }
    let bytes = writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?;
    String::from_utf8(bytes).map_err(std::io::Error::other)
}

/// It holds only names, versions and tags that were parsed, so nothing in it needs escaping.
pub(super) fn markdown(site: &Site<'_>) -> String {
    let text = |cell: &Cell<'_>| {
        let built = cell.builds.iter().map(|build| {
            let strike = if build.yanked.is_some() { "~~" } else { "" };
            format!("{strike}{}{strike}", build.listing.name.public_version())
        });
        let gaps = cell.empty_cells.iter().map(|EmptyCell { gap, .. }| {
            let mark = if gap.status == Status::Failed {
                "❌"
            } else {
                "—"
            };
            gap.version
                .iter()
                .fold(mark.to_owned(), |mark, version| format!("{mark} {version}"))
        });
        built
            .chain(cell.kernels.first().map(|_| "kernel".to_owned()))
            .chain(cell.withheld.iter().map(|build| withheld_text(build)))
            .chain(gaps)
            .join(", ")
    };
    let libraries = &site.matrix.libraries;
    let names = libraries.iter().map(|library| library.name).join(" | ");
    let body = rows(site, text).map(|(grid, row, mut cells)| {
        let name = &grid.index.name;
        let target = site.matrix.settings.site_url.as_ref().map_or_else(
            || name.clone(),
            |url| format!("[{name}]({url}{})", grid.page()),
        );
        format!(
            "| {target} | {} | {} |\n",
            tag_fields(row).join(" | "),
            cells.join(" | ")
        )
    });
    let rule = "---|".repeat(3 + libraries.len());
    format!(
        "| Target | Python | Platform | {names} |\n|{rule}\n{}\n❌ failed · — skipped · ~~yanked~~ · empty: never built\n",
        body.format("")
    )
}
