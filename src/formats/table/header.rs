//! The rows of a table that are not data: titles, headers and dividers.

use std::sync::Arc;

use super::Table;
use crate::formats::cell::Cell;
use crate::formats::column::Column;
use crate::formats::finds::{nested, shared};
use crate::label::Label;

/// How much `cells` look like a header: a known column's name counts double.
pub(in crate::formats) fn header_score<'c>(cells: impl Iterator<Item = &'c str>) -> usize {
    let score = |cell: &str| match Column::named(cell) {
        Column::Other(_) => 0,
        Column::Build(_) => 1,
        _ => 2,
    };
    cells.map(score).sum()
}

impl Table {
    pub(in crate::formats) fn set_header<'c>(&mut self, names: impl Iterator<Item = &'c str>) {
        self.columns = names.map(Column::named).collect();
        // A corner such as "Python \ CUDA" names the rows, then the columns.
        if let Some(Column::Other(corner)) = self.columns.first()
            && let Some((rows, across)) = corner.split_once(['\\', '/'])
            && let (Some(rows), Some(across)) = (Column::known(rows), Column::known(across))
        {
            self.columns[0] = rows;
            for column in &mut self.columns[1..] {
                if let Column::Other(name) = column
                    && let Some(label) = across.label(name, false).and_then(shared)
                {
                    *column = Column::Build(Box::new(Arc::unwrap_or_clone(label)));
                }
            }
        }
    }

    /// Takes a row without wheels as a title, a header or a divider, and says whether it is one.
    pub(super) fn take_as_heading(&mut self, cells: &[Cell], filled: &[&str]) -> bool {
        let names = || cells.iter().map(Cell::trimmed);
        let (score, columns) = (header_score(names()), || names().map(Column::named));
        let is_marked = cells
            .iter()
            .any(|cell| cell.status().is_some() && Column::known(cell.trimmed()).is_none());
        let may_be_header = !is_marked && self.above.is_empty();
        let is_build = |column: &Column| matches!(column, Column::Build(_));
        match (filled, self.score) {
            ([title], None | Some(0)) if Column::known(title).is_none() => {
                self.titled = nested(Label::of_heading(title), self.titled.as_ref());
                self.context.heading.clone_from(&self.titled);
            }
            ([divider], _)
                if *self.column(0) != Column::Tag
                    && Label::of_heading(divider).names_a_build()
                    && (divider.contains(' ') || self.columns.contains(&Column::File)) =>
            {
                self.context.heading = nested(Label::of_heading(divider), self.titled.as_ref());
            }
            // A second row of headers refines the first: "torch 2.8" above "cu126" and "cu128".
            _ if may_be_header
                && self.columns.iter().skip(1).any(is_build)
                && columns().skip(1).any(|column| is_build(&column)) =>
            {
                for (upper, lower) in self.columns.iter_mut().zip(columns()).skip(1) {
                    if let (Column::Build(upper), Column::Build(lower)) = (upper, lower) {
                        **upper = lower.within(upper);
                    }
                }
            }
            _ if may_be_header && Some(score) > self.score => {
                self.set_header(names());
                self.score = Some(score);
            }
            _ => return Some(score) == self.score && columns().eq(self.columns.iter().cloned()),
        }
        true
    }
}
