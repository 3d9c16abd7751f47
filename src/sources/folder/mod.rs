//! Wheels on this machine: in a folder, given singly, or named by a catalog beside them.

mod inspections;

use std::io;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::inspections::{Inspected, WheelFacts};
use super::kernels;
use super::ledger::WrittenFiles;
use super::walk::{Walk, name_of, origin_of, relative, report_unreadable};
use crate::config::Source;
use crate::model::{Catalog, Context, Link, Listing, SourceId};
use crate::python::WheelName;
use crate::report::{Code, Report};

/// `.WHL` counts too, so that the user hears that installers refuse such a name.
pub(super) fn is_wheel(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("whl"))
}

/// The kernels and the wheels, not yet opened, under `root`, in the order of their paths.
pub(super) fn read(
    root: &Path,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> io::Result<Catalog> {
    let mut catalog = Catalog::default();
    // A site that was built in this folder holds copies of the same wheels.
    let mut written = WrittenFiles::default();
    let mut walk = Walk::new(root)?;
    while let Some(entry) = walk.next(report) {
        let path = entry.path();
        if entry.file_type().is_dir() || entry.depth() == 0 {
            match kernels::in_folder(path, source_id, report) {
                Ok(None) => {}
                Ok(Some(kernel)) => {
                    catalog.kernels.push(kernel);
                    walk.skip_folder();
                }
                Err(error) => report_unreadable(path, &error, report),
            }
        } else if is_wheel(path) && !written.contains(path) {
            let folder = relative(path.parent().unwrap_or(root), root);
            let folder = (!folder.is_empty()).then_some(folder);
            let wheel = listing(path, folder, source_id, source, report);
            catalog.wheels.extend(wheel);
        }
    }
    let contexts = catalog.wheels.iter_mut().map(|wheel| &mut wheel.context);
    Context::put_under_heading(contexts, &walk.root_name());
    Ok(catalog)
}

/// The listing of one file, not yet opened. Its `folder` below the input is also its tag.
pub(super) fn listing(
    path: &Path,
    folder: Option<String>,
    source_id: SourceId,
    source: &Source,
    report: &mut Report,
) -> Option<Listing> {
    let origin = origin_of(path);
    let spelled = name_of(path);
    let name: WheelName = match spelled.parse() {
        Ok(name) => name,
        Err(reason) => {
            let message = format!("`{spelled}` is not a valid wheel name: {reason}");
            report.push(Code::InvalidName, &origin, message);
            return None;
        }
    };
    let context = Context {
        tag: folder.as_deref().map(Into::into),
        ..Context::new(source_id, origin)
    };
    let mut listing = Listing {
        folder: folder.map(Into::into),
        local: Some(path.into()),
        ..Listing::new(context, name, None)
    };
    listing.link = link_by_template(&listing, source);
    Some(listing)
}

fn link_by_template(listing: &Listing, source: &Source) -> Option<Link> {
    let template = source.wheel_url.as_ref()?;
    let (folder, tag) = (listing.folder.as_deref(), listing.context.tag.as_deref());
    template.expand(&listing.name, folder, tag)
}

/// Finds the files that a catalog in `base` names by a relative path.
pub(super) fn find_named(wheels: &mut [Listing], base: &Path, source: &Source) {
    // Each folder is listed once, since a catalog may name many files of which none is here.
    let mut names_by_folder = FxHashMap::default();
    for listing in wheels {
        let folder = listing.folder.as_deref().unwrap_or_default();
        let names = names_by_folder
            .entry(listing.folder.clone())
            .or_insert_with(|| file_names_in(&base.join(folder)));
        // A URL of its own may lead to other bytes under the same name.
        if names.contains(listing.name.as_str())
            && listing.link == link_by_template(listing, source)
        {
            listing.local = Some(base.join(folder).join(listing.name.as_str()).into());
        }
    }
}

/// A folder that is not there has none. An empty path is the current folder.
fn file_names_in(folder: &Path) -> FxHashSet<String> {
    let Ok(entries) = fs_err::read_dir(Path::new(".").join(folder)) else {
        return FxHashSet::default();
    };
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    names.collect()
}

/// Gives each local wheel of `input` the facts that its bytes show, or withholds it.
pub(super) fn look_inside(wheels: &mut [Listing], input: &Path, report: &mut Report) {
    let paths = wheels.iter().filter_map(|wheel| wheel.local.as_deref());
    let results = inspections::of_all(input, &paths.collect_vec());
    let local_wheels = wheels.iter_mut().filter(|wheel| wheel.local.is_some());
    for (listing, result) in local_wheels.zip(results) {
        match result {
            Ok(Inspected::Wheel(facts)) => add_facts(listing, facts, report),
            Ok(Inspected::Corrupt { reason }) => {
                withhold(listing, Code::CorruptWheel, &reason, report);
            }
            Err(error) => withhold(listing, Code::UnreadablePath, &error.to_string(), report),
        }
    }
}

fn add_facts(listing: &mut Listing, facts: WheelFacts, report: &mut Report) {
    let found = facts.sha256;
    if let Some(declared) = listing.file.sha256
        && declared != found
    {
        let reason = format!("its source declares the hash {declared}, and it has {found}");
        withhold(listing, Code::WrongHash, &reason, report);
    }
    for problem in facts.problems {
        report.push(Code::UnreadBinary, &listing.context.origin, problem);
    }
    listing.file.sha256 = Some(found);
    listing.file.size = Some(facts.size);
    listing.file.metadata = Some(facts.metadata);
    listing.file.contents = Some(facts.contents);
}

fn withhold(listing: &mut Listing, code: Code, reason: &str, report: &mut Report) {
    let message = format!("{} is withheld: {reason}", listing.name);
    report.push(code, &listing.context.origin, message);
    listing.file.is_corrupt = true;
}
