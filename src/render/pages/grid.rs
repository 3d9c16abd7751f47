//! Each target's part of the matrix.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::install::TargetPlanner;
use crate::matrix::{Cell, Index, LibraryId, Matrix, Tag};

pub(super) struct Grid<'a> {
    pub index: &'a Index<'a>,
    pub rows: Vec<Row<'a>>,
    pub planner: TargetPlanner<'a>,
}

pub(super) struct Row<'a> {
    pub tag: Tag,
    /// What its sources call it.
    pub labels: BTreeSet<&'a str>,
    /// One for each library that the index shows.
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(matrix: &'a Matrix<'a>, index: &'a Index<'a>, address: &'a str) -> Self {
        let cells = |tag| {
            index
                .shown_libraries()
                .map(|held| matrix.cell(index, held, tag))
                .collect()
        };
        let rows = matrix
            .tags(index)
            .into_iter()
            .map(|(tag, labels)| Row {
                tag,
                labels,
                cells: cells(tag),
            })
            .collect_vec();
        Self {
            index,
            rows,
            planner: TargetPlanner::new(matrix, index, address),
        }
    }

    /// `simple/index.html` is the installers' own, so that target's page has another name.
    pub(super) fn page(&self) -> String {
        if self.index.target.is_simple() {
            "simple.html".to_owned()
        } else {
            format!("{}/index.html", self.index.name)
        }
    }

    /// The query that sets the finder, or a library's filters, to this target and to one of its rows.
    pub(super) fn query(&self, tag: Option<Tag>) -> String {
        let target = &self.index.target;
        let fields = [
            target.torch.map(|torch| format!("torch={torch}")),
            target
                .accel
                .map(|accel| format!("accel={}", accel.local_version())),
            tag.and_then(|tag| tag.system)
                .map(|system| format!("platform={system}")),
            tag.and_then(|tag| tag.python)
                .map(|python| format!("python={python}")),
        ];
        fields.into_iter().flatten().join("&")
    }

    /// The cell of each of `libraries` in `row`; none where the library has nothing in this target.
    pub(super) fn cells<'g>(
        &'g self,
        row: &'g Row<'a>,
        libraries: impl Iterator<Item = LibraryId>,
    ) -> impl Iterator<Item = Option<&'g Cell<'a>>> {
        let mut own = self.index.shown_libraries().zip(&row.cells).peekable();
        libraries.map(move |library| {
            while own.next_if(|(here, _)| here.id < library).is_some() {}
            own.next_if(|(here, _)| here.id == library)
                .map(|(_, cell)| cell)
        })
    }
}
