//! Diagnostics that show only once every build is placed, and the reporting of all remarks.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Build, BuildId, Index, IndexedLibrary, Library, Matrix};
use crate::compat::Need;
use crate::config::MatchedRules;
use crate::label::Label;
use crate::pytorch::projects;
use crate::report::{Code, Report};
use crate::resolve::Remark;

/// A remark, and the build that it is about.
type Finding = (BuildId, Remark);

pub(super) fn review(matrix: &mut Matrix<'_>, report: &mut Report) {
    let of_libraries = matrix
        .libraries
        .par_iter()
        .flat_map_iter(|library| unknown_targets(matrix, library));
    let of_indexes = matrix
        .indexes
        .par_iter()
        .flat_map_iter(|index| review_index(matrix, index));
    let findings: Vec<Finding> = of_libraries.chain(of_indexes).collect();
    // A build that is in several targets is told once.
    for (id, remark) in findings
        .into_iter()
        .unique_by(|(id, remark)| (*id, remark.code.name()))
    {
        matrix.builds[id.0].remarks.push(remark);
    }
    for build in &matrix.builds {
        for Remark { code, message } in &build.remarks {
            if !build.rules.allowed_codes().contains(code) {
                report.push(
                    *code,
                    &build.listing.context.origin,
                    format!("{}: {message}", build.name()),
                );
            }
        }
    }
    report_unused_rules(matrix, report);
}

fn review_index(matrix: &Matrix<'_>, index: &Index<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for library in index.libraries_with_wheels() {
        findings.extend(unknown_variants(matrix, index, library));
        findings.extend(mixed_hashes(matrix, index, library));
    }
    findings.extend(torch_conflict(matrix, index));
    let own = index.libraries.iter().find(|library| library.has_own_build);
    if let Some(&first) = own.and_then(|library| library.builds.first()) {
        findings.extend(unpublished_torch(matrix, index).map(|remark| (first, remark)));
        findings.extend(taken_name(index).map(|remark| (first, remark)));
    }
    findings
}

fn unknown_targets(matrix: &Matrix<'_>, library: &Library<'_>) -> Vec<Finding> {
    if projects::comes_with_torch(library.name) {
        return Vec::new();
    }
    let has_labelled_build = library
        .accepted(&matrix.builds)
        .any(|build| build.needs.torch.is_known() || build.needs.accel.is_known());
    let mut findings = Vec::new();
    for build in matrix.builds_at(&library.builds) {
        let needs = &build.needs;
        if !build.is_published()
            || needs.is_for_a_torch()
            || build.name().tags.is_pure()
            || build.is_ordinary() && library.is_plain_dependency
        {
            continue;
        }
        let is_suspect = has_labelled_build
            || build.requires_torch()
            || needs.has_known_gpu_code()
            || build.is_known_extension();
        let message = match needs.accel {
            Need::Known(..) if build.links_torch() => "it links to torch, and nothing says which",
            Need::Unknown | Need::Free if is_suspect => {
                "nothing says which torch or accelerator it is for"
            }
            _ => continue,
        };
        findings.push((build.id, Remark::new(Code::TargetUnknown, message)));
    }
    findings
}

/// What sets one build apart from another that an installer cannot tell from it.
struct Difference {
    build: BuildId,
    /// How to name the other build.
    other: String,
    word: String,
    /// A rule's `match` that finds this build and not the other.
    pattern: String,
}

/// Builds that an installer cannot tell apart, although a word in their labels does.
fn unknown_variants(
    matrix: &Matrix<'_>,
    index: &Index<'_>,
    library: &IndexedLibrary<'_>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut named = FxHashSet::default();
    for of_version in matrix
        .versions(&library.builds)
        .filter(|builds| builds.len() > 1)
    {
        let by_tags = matrix
            .builds_at(of_version)
            .sorted_by_key(|build| &build.name().tags);
        for (first, second) in by_tags.tuple_windows() {
            if first.name().tags != second.name().tags {
                continue;
            }
            let found = difference(first, second).or_else(|| difference(second, first));
            if let Some(Difference {
                build,
                other,
                word,
                pattern,
            }) = found
                && named.insert(word.clone())
            {
                let message = format!(
                    "it shares {} with {other}, and differs by `{word}`; a [[rule]] with \
                     match = \"{pattern}\" and variant = \"{word}\" separates them",
                    index.name
                );
                findings.push((build, Remark::new(Code::UnknownVariant, message)));
            }
        }
    }
    findings
}

fn difference(build: &Build<'_>, other: &Build<'_>) -> Option<Difference> {
    if build.name() == other.name() {
        return difference_in_folders(build, other);
    }
    let name = build.name();
    let project = name.spelled_project();
    let (word, pattern) =
        if let Some(word) = word_only_in(name.local_version(), other.name().local_version()) {
            let pattern = format!("{project}-*+*{word}*");
            (word, pattern)
        } else if build.needs.known_cxx11abi() == Some(false)
            && other.needs.known_cxx11abi() == Some(true)
        {
            // Without a torch in the target's name, the ABI does not split it.
            (
                "cxx98".to_owned(),
                format!("{project}-{}-*", name.spelled_version()),
            )
        } else {
            return None;
        };
    Some(Difference {
        build: build.id,
        other: other.name().to_string(),
        word,
        pattern,
    })
}

fn difference_in_folders(build: &Build<'_>, other: &Build<'_>) -> Option<Difference> {
    if build.listing.context.source != other.listing.context.source {
        return None;
    }
    let other_folders = other.listing.folders();
    let word = word_only_in(&build.listing.folders(), &other_folders)?;
    Some(Difference {
        build: build.id,
        other: format!("the file of that name in {other_folders}"),
        pattern: format!("*{word}*/{}-*", build.name().spelled_project()),
        word,
    })
}

/// A word of `ours` that means nothing to the grammar, and that `theirs` lacks.
fn word_only_in(ours: &str, theirs: &str) -> Option<String> {
    let shared = Label::unknown_words(theirs);
    Label::unknown_words(ours)
        .into_iter()
        .find(|word| !shared.contains(word))
}

/// uv compares an unhashed file with the hashes of the others of its version.
fn mixed_hashes(
    matrix: &Matrix<'_>,
    index: &Index<'_>,
    library: &IndexedLibrary<'_>,
) -> Vec<Finding> {
    let is_hashed = |build: &Build<'_>| build.listing.file.sha256.is_some();
    let mut findings = Vec::new();
    for of_version in matrix.versions(&library.listed) {
        if matrix.builds_at(of_version).any(is_hashed)
            && let Some(unhashed) = matrix.builds_at(of_version).find(|build| !is_hashed(build))
        {
            let message = format!(
                "it has no hash, unlike others of its version in {}",
                index.name
            );
            findings.push((unhashed.id, Remark::new(Code::MixedHashes, message)));
        }
    }
    findings
}

fn unpublished_torch(matrix: &Matrix<'_>, index: &Index<'_>) -> Option<Remark> {
    let (target, builds) = (&index.target, &matrix.settings.builds);
    let (torch, accel) = (target.torch?, target.accel?);
    let is_in_table = builds
        .releases()
        .first()
        .is_some_and(|oldest| torch.at_least(oldest.version));
    if accel.version.is_none()
        || !target.is_stock()
        || !is_in_table
        || builds.of_target(target).next().is_some()
    {
        return None;
    }
    let message = format!(
        "PyTorch is not known to have published torch {torch} for {}",
        accel.title()
    );
    Some(Remark::new(Code::UnpublishedTorch, message))
}

fn torch_conflict(matrix: &Matrix<'_>, index: &Index<'_>) -> Option<Finding> {
    let (tag, builds) = matrix.release_conflict(index)?;
    let pins = builds.iter().filter_map(|build| {
        let (name, torch) = (build.name(), build.needs.known_torch()?);
        Some(format!(
            "{} {} pins torch {torch}",
            name.project,
            name.public_version()
        ))
    });
    let message = format!(
        "in {} for {}, {}",
        index.name,
        tag.title(),
        pins.format(", and ")
    );
    Some((
        builds.first()?.id,
        Remark::new(Code::TorchConflict, message),
    ))
}

fn taken_name(index: &Index<'_>) -> Option<Remark> {
    let wanted = index.target.to_string();
    if wanted == index.name {
        return None;
    }
    let message = format!(
        "{wanted} is another target's name, so its variant is in {}",
        index.name
    );
    Some(Remark::new(Code::TargetNameTaken, message))
}

fn report_unused_rules(matrix: &Matrix<'_>, report: &mut Report) {
    let of_wheels = matrix.builds.iter().map(|build| &build.rules);
    let cells = matrix
        .libraries
        .iter()
        .flat_map(|library| &library.empty_cells);
    let matched = of_wheels.chain(cells.map(|cell| &cell.rules));
    let used: BTreeSet<_> = matched
        .flat_map(MatchedRules::latest_first)
        .map(|rule| (&rule.origin, &rule.pattern))
        .collect();
    for rule in matrix.settings.rules.iter() {
        if !used.contains(&(&rule.origin, &rule.pattern)) {
            report.push(
                Code::UnusedRule,
                &rule.origin,
                format!("`{}` matches no wheel", rule.pattern),
            );
        }
    }
}
