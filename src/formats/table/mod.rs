//! The one interpreter of tables, whether they came as CSV, Markdown, HTML or JSON.
//!
//! A table lists files, one or more in a row, or is a matrix of marks. Either way a cell's
//! meaning is what its row, its column and the corner say together.

mod header;
mod row;

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

pub(super) use self::header::header_score;
use self::row::Row;
use super::cell::Cell;
use super::column::Column;
use super::finds::{Finds, Mark, Mention, Standing, at_line, nested, shared};
use super::{lines, reference};
use crate::label::Label;
use crate::model::{Audit, Context, Status};
use crate::report::Code;

/// Who wrote a table, which decides what its blanks and numbers can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// For readers: blank cells at the start of a row repeat those above.
    Printed,
    /// It may have passed through a spreadsheet, which drops the zeros of versions.
    Spreadsheet,
    Data,
}

pub(super) struct Table {
    style: Style,
    /// With what a divider row says. `titled` is the same without it.
    context: Context,
    titled: Option<Arc<Label>>,
    columns: Vec<Column>,
    /// How much the row that gave `columns` looked like a header.
    score: Option<usize>,
    above: Vec<String>,
}

impl Table {
    pub(super) fn new(style: Style, context: Context) -> Self {
        Self {
            style,
            titled: context.heading.clone(),
            context,
            columns: Vec::new(),
            score: None,
            above: Vec::new(),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Takes the next row of a table whose header may come after a title, or never.
    pub(super) fn push(&mut self, cells: &[Cell], line: u32, finds: &mut Finds<'_>) {
        // A cell that spans columns is repeated in each.
        let filled: SmallVec<[_; 2]> = cells
            .iter()
            .filter(|cell| !cell.is_blank())
            .map(Cell::trimmed)
            .dedup()
            .take(2)
            .collect();
        if filled.is_empty()
            || !cells.iter().any(Cell::has_wheel) && self.take_as_heading(cells, &filled)
        {
            return;
        }
        self.read(cells, line, finds);
    }

    /// Reads a row of data, and returns the context that it gives.
    pub(super) fn read(&mut self, cells: &[Cell], line: u32, finds: &mut Finds<'_>) -> Context {
        let has_wheel = cells.iter().any(Cell::has_wheel);
        let mut leading_blanks = cells.iter().take_while(|cell| cell.is_blank()).count();
        // A blank CUDA cell beside a ROCm one is no merged cell.
        if self.column(leading_blanks) == &Column::Versions("rocm") {
            leading_blanks = self
                .columns
                .iter()
                .position(|column| *column == Column::Versions("cuda"))
                .map_or(leading_blanks, |cuda| cuda.min(leading_blanks));
        }
        if self.style == Style::Printed || self.above.is_empty() {
            self.above.truncate(leading_blanks);
            self.above.resize(leading_blanks, String::new());
            let own = cells[leading_blanks..]
                .iter()
                .map(|cell| if cell.has_wheel() { "" } else { cell.trimmed() });
            self.above.extend(own.map(|text| {
                if self.style == Style::Printed {
                    text.to_owned()
                } else {
                    String::new()
                }
            }));
        }
        let context = at_line(&self.context, line);
        let mut row = self.describe(cells, leading_blanks, &context, finds);
        let mut context = Context {
            tag: row.tag.map(Into::into).or(context.tag.clone()),
            row: shared(std::mem::take(&mut row.label)),
            audit: audit(row.log),
            ..context
        };
        let status = row
            .status
            .filter(|cell| !cell.is_blank() && !cell.has_wheel())
            .map(|cell| (cell.status(), cell.trimmed()));
        match status {
            Some((None, text)) if text.eq_ignore_ascii_case("yanked") => {
                row.declared.get_or_insert_default().yanked = Some("".into());
            }
            // A column named "Built" may hold dates, and people's tables any word of praise.
            Some((None, text))
                if text.starts_with(|c: char| c.is_ascii_digit()) || self.style == Style::Data => {}
            Some((None, text)) if has_wheel && self.style == Style::Printed => {
                finds.report.push(
                    Code::InvalidValue,
                    &context.origin,
                    format!("`{text}` is not a status, so this row counts as built"),
                );
            }
            Some((None, text)) if has_wheel || context.row.is_some() => {
                finds.report.push(
                    Code::BadRow,
                    &context.origin,
                    format!("`{text}` is not a status; use ok, failed or skipped"),
                );
                return context;
            }
            Some((Some(status), _)) if status != Status::Built || !has_wheel => {
                if status != Status::Built || !self.refuse_links(cells, &context, finds) {
                    context.audit = context
                        .audit
                        .or_else(|| audit(row.status?.other_links.first().map(String::as_str)));
                    finds.mark(Mark {
                        context: context.clone(),
                        status,
                        library: row.library_of(cells),
                    });
                }
                return context;
            }
            _ => {}
        }
        if has_wheel {
            self.list_files(cells, &row, &context, finds);
        } else {
            self.refuse_links(cells, &context, finds);
        }
        if row.status.is_none()
            && !(has_wheel && self.columns.contains(&Column::File))
            && self.style != Style::Data
        {
            self.list_marks(cells, &row, &context, finds);
        }
        context
    }

    fn column(&self, index: usize) -> &Column {
        const UNNAMED: &Column = &Column::Other(String::new());
        self.columns.get(index).unwrap_or(UNNAMED)
    }

    /// The context of one cell of a matrix.
    fn context_of(&self, index: usize, row: &Context) -> Context {
        match self.column(index) {
            Column::Build(label) if index > 0 => Context {
                row: nested(Label::clone(label), row.row.as_ref()),
                ..row.clone()
            },
            _ => row.clone(),
        }
    }

    fn list_files(&self, cells: &[Cell], row: &Row<'_>, context: &Context, finds: &mut Finds<'_>) {
        let has_own_file = cells.iter().enumerate().any(|(index, cell)| {
            !matches!(self.column(index), Column::Other(_)) && cell.has_wheel()
        });
        let mut mentions: SmallVec<[Mention; 2]> = SmallVec::new();
        for (index, cell) in cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.has_wheel())
        {
            // A note such as "replaces old.whl" is not about this row's build.
            if has_own_file
                && matches!(self.column(index), Column::Other(_))
                && cell.wheels.is_empty()
                && cell.trimmed().contains(' ')
            {
                lines::references(
                    &cell.text,
                    at_line(&self.context, context.origin.line.unwrap_or(1)),
                    Standing::Passing,
                    finds,
                );
                continue;
            }
            let context = self.context_of(index, context);
            for anchor in &cell.wheels {
                let row = match (anchor.label(), &context.row) {
                    (text, Some(row)) if !text.is_empty() => shared(Label::clone(row).and(&text)),
                    (text, row) => row.clone().or_else(|| shared(text)),
                };
                mentions.push(Mention {
                    declared: anchor.declared.clone(),
                    ..Mention::new(
                        &anchor.href,
                        Context {
                            row,
                            ..context.clone()
                        },
                        Standing::Listed,
                    )
                });
            }
            let text = cell.trimmed();
            let mut found = reference::find(text)
                .map(|range| &text[range])
                .collect::<SmallVec<[_; 1]>>();
            // A cell that is one URL or name is taken whole, spaces and all.
            if found.len() == 1
                && reference::is_wheel(text)
                && (reference::has_scheme(text) || text.ends_with(").whl"))
            {
                found[0] = text;
            }
            mentions.extend(
                found
                    .into_iter()
                    .map(|found| Mention::new(found, context.clone(), Standing::Listed)),
            );
        }
        // A name beside a link is the name of that link.
        let is_located = |mention: &Mention| mention.reference.contains('/');
        if mentions.iter().any(is_located)
            && self
                .columns
                .iter()
                .skip(1)
                .all(|column| !matches!(column, Column::Build(_)))
        {
            mentions.retain(|mention| is_located(mention));
        }
        let file_name = |mention: &Mention| {
            reference::without_suffix(&mention.reference)
                .rsplit('/')
                .next()
                .map(str::to_owned)
        };
        let is_one_file = mentions.len() == 1 || mentions.iter().map(file_name).all_equal();
        let folder = self
            .links_in_file_columns(cells)
            .find(|link| link.ends_with('/'));
        for mut mention in mentions {
            if let Some(folder) = folder.filter(|_| !is_located(&mention)) {
                mention.reference = format!("{folder}{}", mention.reference).into();
            }
            mention.declared = mention
                .declared
                .or_else(|| row.declared.clone().filter(|_| is_one_file));
            mention.library = row.library.map(Into::into);
            finds.mention(mention);
        }
    }

    fn list_marks(&self, cells: &[Cell], row: &Row<'_>, context: &Context, finds: &mut Finds<'_>) {
        for (index, cell) in cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.has_wheel())
        {
            let library = match self.column(index) {
                Column::Other(library)
                    if !library.is_empty()
                        && !cells
                            .iter()
                            .any(|cell| cell.has_wheel() && row.library.is_some()) =>
                {
                    Some(library.clone())
                }
                Column::Build(_) if index > 0 => row.library_of(cells),
                _ => continue,
            };
            if let Some(status) = cell.status() {
                let context = Context {
                    audit: audit(cell.other_links.first().map(String::as_str)),
                    ..self.context_of(index, context)
                };
                finds.mark(Mark {
                    context,
                    status,
                    library,
                });
            }
        }
    }

    fn links_in_file_columns<'c>(&'c self, cells: &'c [Cell]) -> impl Iterator<Item = &'c str> {
        let files = cells
            .iter()
            .enumerate()
            .filter(|(index, _)| *self.column(*index) == Column::File)
            .map(|(_, cell)| cell);
        files.map(|cell| {
            cell.other_links
                .first()
                .map_or(cell.trimmed(), String::as_str)
        })
    }

    /// Reports what stands where a wheel should, and says whether there was anything.
    fn refuse_links(&self, cells: &[Cell], context: &Context, finds: &mut Finds<'_>) -> bool {
        let mut links = self
            .links_in_file_columns(cells)
            .filter(|link| super::cell::status_of(link).is_none() && link.contains('.'));
        let Some(link) = links.next() else {
            return false;
        };
        // Records and other tables link to many things that were never meant as wheels.
        let is_about_a_build = context
            .row
            .as_ref()
            .is_some_and(|label| label.names_a_build())
            && self.style != Style::Data;
        if !finds.leave_out_sdist(link, context) && is_about_a_build {
            if reference::has_scheme(link) {
                finds.report.push(
                    Code::InvalidUrl,
                    &context.origin,
                    "this row's link does not end in a wheel's file name",
                );
            } else {
                finds.report.push(
                    Code::InvalidName,
                    &context.origin,
                    format!("`{link}` is not a wheel's name"),
                );
            }
        }
        true
    }
}

fn audit(log: Option<&str>) -> Option<Box<Audit>> {
    Some(Box::new(Audit {
        log: Some(log?.parse().ok()?),
        reference: None,
    }))
}
