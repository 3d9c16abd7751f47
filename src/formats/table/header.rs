//! The rows of a table that are not data: titles, headers and dividers.

use itertools::Itertools;

use super::Table;
use crate::formats::cell::Cell;
use crate::formats::column::Column;
use crate::label::{Excerpt, Quote};

/// How much `cells` look like a header: a known column's name counts double.
pub(in crate::formats) fn header_score<'c>(cells: impl Iterator<Item = &'c str>) -> usize {
    let score = |cell: &str| match Column::named(cell) {
        Column::Other(_) => 0,
        Column::Matrix(_) => 1,
        _ => 2,
    };
    cells.map(score).sum()
}

impl Table {
    pub(in crate::formats) fn set_header<'c>(&mut self, names: impl Iterator<Item = &'c str>) {
        self.columns = names.map(Column::named).collect();
        self.split_corner();
    }

    /// A corner such as "Python \ CUDA" names the rows, then the columns.
    fn split_corner(&mut self) {
        let Some(Column::Other(corner)) = self.columns.first() else {
            return;
        };
        let Some((down, across)) = corner.split_once(['\\', '/']) else {
            return;
        };
        let (Some(down), Some(across)) = (Column::known(down.trim()), Column::known(across.trim()))
        else {
            return;
        };
        self.columns[0] = down;
        let Column::Build(_, across) = across else {
            return;
        };
        for column in &mut self.columns[1..] {
            if let Column::Other(name) = column
                && let Some(build) = Quote::Cell(across.clone(), name.as_str().into()).read()
                && !build.is_empty()
            {
                *column = Column::Matrix(build);
            }
        }
    }

    /// Takes a row without wheels as a title, a divider or a header, and says whether it is one.
    pub(super) fn take_as_heading(&mut self, cells: &[Cell]) -> bool {
        // A cell that spans columns is repeated in each.
        let filled = cells.iter().filter(|cell| !cell.is_blank());
        if let Ok(text) = filled.map(Cell::trimmed).all_equal_value()
            && (self.take_as_title(text) || self.take_as_divider(text))
        {
            return true;
        }
        self.take_as_header(cells)
    }

    /// A lone cell above the header labels the whole table.
    fn take_as_title(&mut self, text: &str) -> bool {
        let has_header = self.header_score.is_some_and(|score| score > 0);
        if has_header || Column::known(text).is_some() {
            return false;
        }
        self.title = Excerpt::nested(Quote::Heading(text.into()).read(), self.title.as_ref());
        self.context.heading.clone_from(&self.title);
        true
    }

    /// A lone cell that names a build labels the rows down to the next such cell.
    fn take_as_divider(&mut self, text: &str) -> bool {
        // In a matrix, one word alone is the tag of a row whose cells are all blank.
        let may_be_tag =
            self.column(0).is_tag() || !text.contains(' ') && !self.columns.contains(&Column::File);
        if may_be_tag {
            return false;
        }
        let divider = Quote::Heading(text.into()).read();
        let is_about_build = divider.as_ref().is_some_and(|label| {
            label.names_a_build() || label.torch.is_vague() || label.accel.is_vague()
        });
        if is_about_build {
            self.context.heading = Excerpt::nested(divider, self.title.as_ref());
        }
        is_about_build
    }

    fn take_as_header(&mut self, cells: &[Cell]) -> bool {
        let names = cells.iter().map(Cell::trimmed);
        let has_status = cells
            .iter()
            .any(|cell| cell.status().is_some() && Column::known(cell.trimmed()).is_none());
        let may_be_header = !has_status && !self.has_data;
        if may_be_header && self.refine_header(cells) {
            return true;
        }
        let score = Some(header_score(names.clone()));
        if may_be_header && score > self.header_score {
            self.set_header(names);
            self.header_score = score;
            return true;
        }
        // A long table may repeat its header.
        score == self.header_score && names.map(Column::named).eq(self.columns.iter().cloned())
    }

    /// A second row of headers refines the first: "torch 2.8" above "cu126" and "cu128".
    fn refine_header(&mut self, cells: &[Cell]) -> bool {
        if !self.columns.iter().skip(1).any(Column::is_matrix) {
            return false;
        }
        let lower = cells
            .iter()
            .skip(1)
            .map(|cell| Column::named(cell.trimmed()))
            .collect_vec();
        for (upper, lower) in self.columns.iter_mut().skip(1).zip(&lower) {
            if let (Column::Matrix(upper), Column::Matrix(lower)) = (upper, lower)
                && let Some(refined) = Excerpt::nested(Some(lower.clone()), Some(upper))
            {
                *upper = refined;
            }
        }
        lower.iter().any(Column::is_matrix)
    }
}
