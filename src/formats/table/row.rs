//! What the cells of one row say of every file in it.

use smallvec::SmallVec;

use super::{Table, TableFormat};
use crate::formats::cell::Cell;
use crate::formats::collector::WrittenLibrary;
use crate::formats::column::Column;
use crate::formats::field::Field;
use crate::formats::reference;
use crate::label::{BuildColumn, Excerpt, Quote};
use crate::model::{Audit, Context, FileFacts, Status};
use crate::report::{Code, Report};

pub(super) struct Row<'t> {
    pub table: &'t Table,
    pub cells: &'t [Cell],
    pub has_wheel: bool,
    /// The indexes of the cells that link to or name a wheel.
    with_wheels: SmallVec<[usize; 4]>,
    pub context: Context,
    pub library: Option<&'t str>,
    version: Option<&'t str>,
    /// Its cell in the status column.
    pub status: Option<&'t Cell>,
    pub declared: Option<Box<FileFacts>>,
}

/// The texts of a row that may describe its build.
#[derive(Default)]
struct Texts {
    cells: Vec<Excerpt>,
    notes: Vec<Excerpt>,
}

impl<'t> Row<'t> {
    /// The first `repeated` cells are blank, and stand for the text above them.
    pub(super) fn read(
        table: &'t Table,
        cells: &'t [Cell],
        repeated: usize,
        line: u32,
        report: &mut Report,
    ) -> Self {
        let mut row = Self {
            table,
            cells,
            has_wheel: false,
            with_wheels: SmallVec::new(),
            context: Context {
                audit: None,
                ..table.context.at_line(line)
            },
            library: None,
            version: None,
            status: None,
            declared: None,
        };
        let mut texts = Texts::default();
        if let Column::Matrix(corner) = table.column(0) {
            texts.cells.push(corner.clone());
        }
        for (index, cell) in cells.iter().enumerate() {
            let text = if index < repeated {
                &table.above[index]
            } else {
                cell.trimmed()
            };
            match table.column(index) {
                // The reason may name the wheel that replaces this one.
                Column::Field(Field::Yanked) => row.read_field(Field::Yanked, cell, text, report),
                column if cell.has_wheel() => {
                    row.has_wheel = true;
                    row.with_wheels.push(index);
                    if *column == Column::Status {
                        row.status = Some(cell);
                    }
                }
                Column::Status => row.status = Some(cell),
                Column::Log => row.context.audit = audit(cell.other_link().unwrap_or(text)),
                _ if text.is_empty() => {}
                Column::Field(field) => row.read_field(*field, cell, text, report),
                Column::Library => row.library = Some(text),
                Column::Version => row.version = Some(text),
                Column::File => {}
                Column::Build(kind, header) => row.read_build_cell(*kind, header, text, &mut texts),
                Column::Matrix(_) if index > 0 => {}
                Column::Matrix(_) | Column::Other(_) => {
                    row.read_other_cell(index, text, &mut texts);
                }
            }
        }
        // A name such as "flash-attn (CUDA 12.8)" or a version such as `2.8.3+cu128` has a label too.
        for text in [row.library, row.version].into_iter().flatten() {
            if text.contains([' ', '+']) {
                texts.notes.extend(Quote::Note(text.into()).read());
            }
        }
        let Texts { cells, notes } = texts;
        row.context.row = Quote::Row { cells, notes }.read();
        row
    }

    fn read_field(&mut self, field: Field, cell: &Cell, text: &str, report: &mut Report) {
        if field == Field::Yanked && cell.is_json_string && !cell.text.is_empty() {
            // PEP 691: any string that is not empty is the reason.
            self.declared.get_or_insert_default().yanked = Some(cell.text.trim().into());
        } else if !text.is_empty()
            && let Err(reason) = field.read(text, self.declared.get_or_insert_default())
        {
            report.push(Code::InvalidValue, &self.context.origin, reason);
        }
    }

    fn read_build_cell(&mut self, kind: BuildColumn, header: &str, text: &str, texts: &mut Texts) {
        let quote = match self.table.format {
            TableFormat::Csv => Quote::CsvCell(header.into(), text.into()),
            _ => Quote::Cell(header.into(), text.into()),
        };
        if kind == BuildColumn::Tag {
            self.context.tag = Some(text.into());
        }
        // "Min PyTorch" counts only where no other cell names the torch.
        if matches!(kind, BuildColumn::Limit(..)) {
            texts.notes.extend(quote.read());
        } else {
            texts.cells.extend(quote.read());
        }
    }

    /// A cell under an unknown header is a note. The first of its row heads the row, with the name
    /// of a library, a tag, or any other label.
    fn read_other_cell(&mut self, index: usize, text: &'t str, texts: &mut Texts) {
        if reference::is_url(text) {
            return;
        }
        if index > 0 || self.table.format == TableFormat::Json {
            texts.notes.extend(Quote::OtherCell(text.into()).read());
            return;
        }
        match Quote::Heading(text.into()).read() {
            Some(heading) if heading.names_a_build() && !text.contains(' ') => {
                self.context.tag = Some(text.into());
                texts.cells.extend(Quote::Tag(text.into()).read());
            }
            Some(heading) if !heading.is_empty() => texts.notes.push(heading),
            _ => self.library = Some(text),
        }
    }

    /// Each cell with its column.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&'t Column, &'t Cell)> + use<'t> {
        let table = self.table;
        let cells = self.cells.iter().enumerate();
        cells.map(move |(index, cell)| (table.column(index), cell))
    }

    /// The cells that hold the row's own files, each with its index.
    pub(super) fn file_cells(&self) -> impl Iterator<Item = (usize, &'t Cell)> {
        self.with_wheels
            .iter()
            .filter(|index| !self.is_note_with_file(**index))
            .map(|index| (*index, &self.cells[*index]))
    }

    /// The notes that name some other file than the row's own, as in "replaces old.whl".
    pub(super) fn notes_with_files(&self) -> impl Iterator<Item = &'t Cell> {
        self.with_wheels
            .iter()
            .filter(|index| self.is_note_with_file(**index))
            .map(|index| &self.cells[*index])
    }

    fn is_note_with_file(&self, index: usize) -> bool {
        let is_unknown_column = |index: usize| matches!(self.table.column(index), Column::Other(_));
        let cell = &self.cells[index];
        is_unknown_column(index)
            && cell.wheels.is_empty()
            && cell.trimmed().contains(' ')
            && !self.with_wheels.iter().copied().all(is_unknown_column)
    }

    /// Whether its status is the word "yanked".
    pub(super) fn is_marked_yanked(&self) -> bool {
        self.status
            .is_some_and(|cell| cell.trimmed().eq_ignore_ascii_case("yanked"))
    }

    /// The reason, perhaps empty, for which all of its files are yanked.
    pub(super) fn yanked(&self) -> Option<&str> {
        match self.declared.as_ref().and_then(|it| it.yanked.as_deref()) {
            None if self.is_marked_yanked() => Some(""),
            reason => reason,
        }
    }

    /// The context of one cell. In a matrix its column adds to what the row says.
    pub(super) fn context_of(&self, index: usize) -> Context {
        let mut context = self.context.clone();
        if index > 0
            && let Column::Matrix(header) = self.table.column(index)
        {
            context.row = Excerpt::nested(Some(header.clone()), self.context.row.as_ref());
        }
        context
    }

    /// The library that the row is about: that of a file in it, or else as its cells write it.
    pub(super) fn written_library(&self) -> Option<WrittenLibrary> {
        let mut files = self.file_cells().flat_map(|(_, cell)| cell.references());
        files.find_map(WrittenLibrary::of_file).or_else(|| {
            Some(WrittenLibrary {
                name: self.library?.into(),
                version: self.version.map(Into::into),
            })
        })
    }
}

/// None unless `log` is a URL that can be published, or looks like a relative path.
pub(super) fn audit(log: &str) -> Option<Box<Audit>> {
    let mut audit = Audit::default();
    let is_file = log
        .rsplit('/')
        .next()
        .is_some_and(|name| name.trim_matches('.').contains('.'));
    if let Ok(link) = log.parse() {
        audit.log = Some(link);
    } else if is_file && !log.contains([':', '?', ' ']) {
        audit.log_path = Some(log.into());
    } else {
        return None;
    }
    Some(Box::new(audit))
}

/// The status of a cell that names a file which was never built, as in "❌ a-1-….whl". A link or a
/// URL leads to a file that exists.
pub(super) fn status_of_unbuilt_file(cell: &Cell) -> Option<Status> {
    let has_words = cell.trimmed().contains([' ', '\n']);
    if !has_words || !cell.wheels.is_empty() || reference::is_url(&cell.text) {
        return None;
    }
    cell.status().filter(|status| *status != Status::Built)
}
