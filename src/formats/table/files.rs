//! The files that a row lists.

use itertools::Itertools;
use smallvec::SmallVec;

use super::TableFormat;
use super::row::{Row, status_of_unbuilt_file};
use crate::formats::cell::{CROSSED_OUT, Cell};
use crate::formats::collector::{Collector, Mention, MentionKind};
use crate::formats::column::Column;
use crate::formats::status::status_of;
use crate::formats::{lines, reference};
use crate::label::{Excerpt, Label};
use crate::model::{Context, Status};
use crate::report::Code;

type Mentions = SmallVec<[Mention; 2]>;

pub(super) fn list(row: &Row<'_>, collector: &mut Collector<'_>) {
    for cell in row.notes_with_files() {
        let line = row.context.origin.line.unwrap_or(1);
        let context = row.table.context.at_line(line);
        lines::add_references(&cell.text, context, MentionKind::InPassing, collector);
    }
    let mut mentions = Mentions::new();
    for (index, cell) in row.file_cells() {
        if status_of_unbuilt_file(cell).is_none() {
            add_mentions(cell, &row.context_of(index), &mut mentions);
        }
    }
    // Outside a matrix, a bare name beside a link is only the name of that link.
    let is_matrix = row.table.columns.iter().skip(1).any(Column::is_matrix);
    if !is_matrix && mentions.iter().any(has_path) {
        mentions.retain(|mention| has_path(mention));
    }
    // A hash or a size can only be that of one file.
    let is_one_file = mentions
        .iter()
        .map(|mention| reference::file_name(&mention.reference))
        .all_equal();
    let folder = links_in_file_columns(row).find(|link| link.ends_with('/'));
    for mut mention in mentions {
        if let Some(folder) = folder
            && !has_path(&mention)
        {
            mention.reference = format!("{folder}{}", mention.reference).into();
        }
        if is_one_file && mention.declared.is_none() {
            mention.declared.clone_from(&row.declared);
        }
        if let Some(reason) = row.yanked() {
            let declared = mention.declared.get_or_insert_default();
            declared.yanked.get_or_insert_with(|| reason.into());
        }
        mention.library = row.library.map(Into::into);
        collector.add_mention(mention);
    }
}

fn has_path(mention: &Mention) -> bool {
    mention.reference.contains('/')
}

fn add_mentions(cell: &Cell, context: &Context, mentions: &mut Mentions) {
    for anchor in &cell.wheels {
        let mut mention = Mention::new(&anchor.href, context.clone(), MentionKind::Listed);
        mention.context.row = Excerpt::together([context.row.clone(), anchor.excerpt()]);
        mention.declared.clone_from(&anchor.declared);
        mentions.push(mention);
    }
    let text = cell.trimmed();
    let found: SmallVec<[_; 1]> = reference::find(text).collect();
    // A cell that is one URL, or one name such as `a-1-… (1).whl`, is taken whole, spaces and all.
    let is_whole = found.len() == 1
        && reference::is_wheel(text)
        && (reference::has_scheme(text) || text.ends_with(").whl"));
    let is_crossed_out = !is_whole
        && found.len() == 1
        && found[0].len() < text.len()
        && cell.status() == Some(Status::Failed);
    for range in found {
        let reference = if is_whole { text } else { &text[range] };
        let mut mention = Mention::new(reference, context.clone(), MentionKind::Listed);
        if is_crossed_out {
            mention.declared.get_or_insert_default().yanked = Some(CROSSED_OUT.into());
        }
        mentions.push(mention);
    }
}

fn links_in_file_columns<'t>(row: &Row<'t>) -> impl Iterator<Item = &'t str> {
    row.columns()
        .filter(|(column, _)| **column == Column::File)
        .map(|(_, cell)| cell.other_link().unwrap_or(cell.trimmed()))
}

/// Reports a link or a name that stands where a wheel should, and says whether there is one.
pub(super) fn report_other_link(row: &Row<'_>, collector: &mut Collector<'_>) -> bool {
    let is_link = |text: &&str| text.contains('.') && status_of(text).is_none();
    let Some(link) = links_in_file_columns(row).find(is_link) else {
        return false;
    };
    // JSON records and other tables link to many things that were never meant as wheels.
    let is_about_a_build = row.table.format != TableFormat::Json
        && row.context.row_label().is_some_and(Label::names_a_build);
    let origin = &row.context.origin;
    if reference::is_sdist(link) {
        collector.report_sdist(link, &row.context);
    } else if is_about_a_build && reference::has_scheme(link) {
        let message = "this row's link does not end in a wheel's file name";
        collector.report.push(Code::InvalidUrl, origin, message);
    } else if is_about_a_build {
        let message = format!("`{link}` is not a wheel's name");
        collector.report.push(Code::InvalidName, origin, message);
    }
    true
}
