//! From the cells that give only a status to the gaps of a build matrix.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::collector::{Mention, StatusCell, WrittenLibrary};
use crate::formats::reference;
use crate::label::Label;
use crate::model::{Gap, Link, Listing, Status};
use crate::python::{ProjectName, Version, WheelName};
use crate::report::{Code, Report};

#[derive(Clone)]
struct Library {
    project: ProjectName,
    version: Option<String>,
}

/// A catalog's own words for its libraries, in lower case, as the rows that have a file show them.
#[derive(Default)]
pub(super) struct Aliases(FxHashMap<String, Library>);

impl Aliases {
    pub(super) fn of(mentions: &[Mention]) -> Self {
        let mut aliases = FxHashMap::<String, Library>::default();
        for mention in mentions {
            let Some(alias) = &mention.library else {
                continue;
            };
            let Some(name) = wheel_name(&mention.reference) else {
                continue;
            };
            // `flash_attn_283` stands for a version; plain `flash_attn` does not.
            let is_plain = alias
                .parse()
                .is_ok_and(|it: ProjectName| it == name.project);
            let version = (!is_plain).then_some(name.public_version());
            let library = aliases
                .entry(alias.as_str().to_lowercase())
                .or_insert_with(|| Library {
                    project: name.project.clone(),
                    version: version.map(str::to_owned),
                });
            // An alias that is used for two versions stands for neither.
            if library.version.as_deref() != version {
                library.version = None;
            }
        }
        Self(aliases)
    }

    fn library(&self, written: &WrittenLibrary) -> Option<Library> {
        let known = self.0.get(&written.name.as_str().to_lowercase()).cloned();
        let mut library = known.or_else(|| parse_library(&written.name))?;
        if let Some(version) = written.version.as_deref().and_then(parse_version) {
            library.version = Some(version);
        }
        Some(library)
    }
}

/// Reports the cells that are marked as built and have no file, and returns the other cells.
pub(super) fn of_cells(
    cells: Vec<StatusCell>,
    wheels: &[Listing],
    aliases: &Aliases,
    report: &mut Report,
) -> Vec<Gap> {
    if cells.is_empty() {
        return Vec::new();
    }
    let listed = ListedBuilds::of(wheels);
    let mut gaps = Vec::new();
    for cell in cells.into_iter().filter(is_about_a_build) {
        let Some(library) = library_of(&cell, aliases, &listed, report) else {
            continue;
        };
        if cell.status != Status::Built {
            let mut gap = Gap::new(cell.context, cell.status, library.project, library.version);
            if let Some(file) = &cell.file {
                gap.file_name = wheel_name(file);
                gap.folder = folders_of(file);
            }
            gaps.push(gap);
        } else if !listed.has_file(&library, cell.context.tag.as_deref()) {
            let project = Some(library.project.as_str());
            let parts = [
                project,
                library.version.as_deref(),
                cell.context.tag.as_deref(),
            ];
            let build = parts.into_iter().flatten().join(" ");
            let message = format!("{build} is marked as built, and no file is listed for it");
            report.push(Code::BuiltWithoutFile, &cell.context.origin, message);
        }
    }
    without_repeats(gaps)
}

/// Ticks in a table of features, say, are about no build.
fn is_about_a_build(cell: &StatusCell) -> bool {
    let names_build = |row: &Label| row.names_a_build() || row.python.one().is_some();
    cell.file.is_some()
        || cell.context.tag.is_some()
        || cell.context.row_label().is_some_and(names_build)
}

/// A cell that names no library is about the catalog's only one.
fn library_of(
    cell: &StatusCell,
    aliases: &Aliases,
    listed: &ListedBuilds<'_>,
    report: &mut Report,
) -> Option<Library> {
    let origin = &cell.context.origin;
    let Some(written) = &cell.library else {
        if cell.status == Status::Built && listed.projects.is_empty() {
            let message = "this cell is marked as built, and names no file";
            report.push(Code::BuiltWithoutFile, origin, message);
        }
        let project = listed.projects.values().exactly_one().ok()?;
        return Some(Library {
            project: ProjectName::clone(project),
            version: None,
        });
    };
    let Some(mut library) = aliases.library(written) else {
        let message = format!("`{}` is not a library's name", written.name);
        report.push(Code::BadRow, origin, message);
        return None;
    };
    if let Some(project) = listed.projects.get(&without_dashes(&library.project)) {
        library.project = ProjectName::clone(project);
    }
    Some(library)
}

/// What a document has files for.
struct ListedBuilds<'w> {
    /// By their names without dashes, since a header may write `SageAttention` for `sage-attention`.
    projects: FxHashMap<String, &'w ProjectName>,
    /// Each build is here with its version, and without.
    builds: FxHashSet<Build<'w>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Build<'w> {
    project: &'w ProjectName,
    version: Option<&'w str>,
    tag: Option<&'w str>,
}

impl<'w> ListedBuilds<'w> {
    fn of(wheels: &'w [Listing]) -> Self {
        let projects = wheels.iter().map(|wheel| &wheel.name.project).dedup();
        let mut builds = FxHashSet::default();
        for wheel in wheels {
            for version in [None, Some(wheel.name.public_version())] {
                builds.insert(Build {
                    project: &wheel.name.project,
                    version,
                    tag: wheel.context.tag.as_deref(),
                });
            }
        }
        Self {
            projects: projects.map(|name| (without_dashes(name), name)).collect(),
            builds,
        }
    }

    /// A file that is listed under no tag may be that of any cell.
    fn has_file(&self, library: &Library, tag: Option<&str>) -> bool {
        [tag, None].into_iter().any(|tag| {
            self.builds.contains(&Build {
                project: &library.project,
                version: library.version.as_deref(),
                tag,
            })
        })
    }
}

/// What makes two gaps the same cell of a matrix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CellId<'g> {
    project: &'g ProjectName,
    version: Option<&'g str>,
    status: Status,
    tag: Option<&'g str>,
    row: Option<&'g Label>,
    /// None beside a tag, which names the cell under any heading.
    heading: Option<&'g Label>,
    file_name: Option<&'g str>,
    folder: Option<&'g str>,
}

impl<'g> CellId<'g> {
    fn of(gap: &'g Gap) -> Self {
        let tag = gap.context.tag.as_deref();
        Self {
            project: &gap.project,
            version: gap.version.as_deref(),
            status: gap.status,
            tag,
            row: gap.context.row_label(),
            heading: match tag {
                Some(_) => None,
                None => gap.context.heading_label(),
            },
            file_name: gap.file_name.as_ref().map(WheelName::as_str),
            folder: gap.folder.as_deref(),
        }
    }
}

/// A matrix and its CSV appendix give each cell twice. The one that names its file is kept.
fn without_repeats(gaps: Vec<Gap>) -> Vec<Gap> {
    let mut seen = FxHashSet::default();
    for gap in gaps.iter().filter(|gap| gap.file_name.is_some()) {
        let without_file = CellId {
            file_name: None,
            folder: None,
            ..CellId::of(gap)
        };
        seen.insert(without_file);
        seen.insert(CellId {
            version: None,
            ..without_file
        });
    }
    let is_first = gaps
        .iter()
        .map(|gap| seen.insert(CellId::of(gap)))
        .collect_vec();
    let mut distinct = Vec::new();
    for (gap, is_first) in gaps.into_iter().zip(is_first) {
        if is_first {
            distinct.push(gap);
        }
    }
    distinct
}

fn without_dashes(project: &ProjectName) -> String {
    project.as_str().replace('-', "")
}

fn wheel_name(reference: &str) -> Option<WheelName> {
    reference::decoded_file_name(reference).parse().ok()
}

fn folders_of(reference: &str) -> Option<Box<str>> {
    if !reference::has_scheme(reference) {
        return super::mention::relative_folder(reference);
    }
    let link: Link = reference.parse().ok()?;
    match &*link.folders() {
        "" => None,
        folders => Some(folders.into()),
    }
}

/// `flash_attn 2.8.3`, `Flash Attention` or `xformers==0.0.30`.
fn parse_library(text: &str) -> Option<Library> {
    let text = text.replace("==", " ").replace(['(', ')'], " ");
    let mut words = text.split_whitespace().collect_vec();
    // The 3 of "Flash Attention 3" is part of its name.
    let version = match words[..] {
        [_, .., last] if last.contains('.') => parse_version(last),
        _ => None,
    };
    if version.is_some() {
        words.pop();
    }
    let project = words.join("-").parse().ok()?;
    Some(Library { project, version })
}

fn parse_version(text: &str) -> Option<String> {
    text.parse::<Version>().ok()?;
    Some(text.trim_start_matches('v').to_owned())
}
