//! From all that a document mentions to one listing for each file, and one for each empty cell.

mod gaps;
mod location;
mod mention;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::gaps::Aliases;
use super::collector::{Collector, MentionKind};
use crate::model::{Catalog, Context, Link, Listing};
use crate::report::{Code, Report};

pub(super) fn join(collector: Collector<'_>, text: &str) -> Catalog {
    let Collector {
        document,
        report,
        mut base,
        mut mentions,
        status_cells,
        ..
    } = collector;
    let aliases = if status_cells.is_empty() {
        Aliases::default()
    } else {
        Aliases::of(&mentions)
    };
    let own_url = base.clone();
    // Bare names lie beside a document on the web only when no template says where they are.
    if base.is_some() && (document.wheel_url.is_some() || location::has_template(text)) {
        base = None;
    }
    let in_passing = mentions
        .extract_if(.., |mention| mention.kind == MentionKind::InPassing)
        .collect_vec();
    let mut wheels = mention::into_listings(mentions, base.as_ref(), report);
    let mut examples = mention::into_listings(in_passing, base.as_ref(), report);
    drop_bare_examples(&mut examples, &wheels, report);

    let first_example = wheels.len();
    wheels.append(&mut examples);
    match document.wheel_url {
        Some(template) => location::apply_template(template, &mut wheels),
        None => location::infer_urls(&mut wheels, first_example, text, &document.origin, report),
    }
    let mut gaps = gaps::of_cells(status_cells, &wheels, &aliases, report);
    let of_wheels = wheels.iter_mut().map(|listing| &mut listing.context);
    for context in of_wheels.chain(gaps.iter_mut().map(|gap| &mut gap.context)) {
        link_log(context, own_url.as_ref(), report);
    }
    let mut catalog = Catalog {
        wheels,
        gaps,
        kernels: Vec::new(),
    };
    catalog.join_same_files(report);
    catalog
}

/// A relative path to a log starts from the catalog, so only one on the web can link to it.
fn link_log(context: &mut Context, own_url: Option<&Link>, report: &mut Report) {
    let Some(audit) = &mut context.audit else {
        return;
    };
    let Some(path) = audit.log_path.take() else {
        return;
    };
    audit.log = own_url.and_then(|url| url.join(&path).ok());
    if audit.log.is_none() {
        let message = format!("the pages cannot link to the log at {path}");
        report.push(Code::LogWithoutUrl, &context.origin, message);
    }
}

/// In a document that lists its wheels, a bare name in prose or code is only an example.
fn drop_bare_examples(examples: &mut Vec<Listing>, listed: &[Listing], report: &mut Report) {
    if listed.is_empty() || examples.is_empty() {
        return;
    }
    let bare = examples
        .extract_if(.., |example| example.link.is_none())
        .collect_vec();
    let kept: FxHashSet<_> = listed
        .iter()
        .chain(examples.iter())
        .map(|listing| listing.name.as_str())
        .collect();
    for example in bare {
        if !kept.contains(example.name.as_str()) {
            let message = format!("{} is named only in passing, and is left out", example.name);
            report.push(Code::MentionOnly, &example.context.origin, message);
        }
    }
}
