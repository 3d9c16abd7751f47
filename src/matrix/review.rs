//! Diagnostics that show only once every build is placed.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Build, Index, Library, Matrix, Shelf};
use crate::label::Label;
use crate::pytorch::projects;
use crate::report::{Code, Report};

/// A build's position, and what to say of it.
type Remark = (usize, Code, String);

pub(super) fn review(matrix: &mut Matrix<'_>) {
    let unknown = matrix
        .libraries
        .par_iter()
        .flat_map_iter(|library| unknown_targets(matrix, library));
    let in_indexes = matrix.indexes.par_iter().flat_map_iter(|index| {
        let on_shelves = index.shelves.iter().flat_map(|shelf| {
            [
                rivals(matrix, index, shelf),
                mixed_hashes(matrix, index, shelf),
            ]
        });
        on_shelves.flatten().chain(unpublished(matrix, index))
    });
    let remarks: Vec<Remark> = unknown.chain(in_indexes).collect();
    // A build that is in several targets is told once.
    for (build, code, message) in remarks
        .into_iter()
        .unique_by(|(build, code, _)| (*build, code.name()))
    {
        matrix.builds[build].remarks.push((code, message));
    }
}

fn unknown_targets(matrix: &Matrix<'_>, library: &Library<'_>) -> Vec<Remark> {
    let has_labelled_build = matrix
        .builds_at(&library.builds)
        .any(|build| build.facts.torch.is_some() || build.facts.accel.is_some());
    let lack = |build: &Build<'_>| {
        let (facts, file) = (&build.facts, &build.listing.file);
        if build.withheld.is_some()
            || facts.torch.is_some()
            || facts.container.is_some()
            || build.listing.name.tags.is_pure()
        {
            return None;
        }
        let links_torch = file
            .contents
            .as_ref()
            .is_some_and(|contents| contents.links_torch == Some(true));
        if facts.accel.is_some() {
            return links_torch.then_some("it links to torch, and nothing says which");
        }
        let requires_torch = file
            .metadata
            .as_ref()
            .is_some_and(|metadata| metadata.fields.required_torch().is_some());
        let is_suspect = has_labelled_build
            || requires_torch
            || !facts.gpu_code.is_empty()
            || build.is_known_extension();
        is_suspect.then_some("nothing says which torch or accelerator it is for")
    };
    let builds = library
        .builds
        .iter()
        .filter(|_| !projects::comes_with_torch(library.name));
    builds
        .filter_map(|&build| {
            Some((
                build,
                Code::TargetUnknown,
                lack(&matrix.builds[build])?.to_owned(),
            ))
        })
        .collect()
}

/// Builds that an installer cannot tell apart, although a word in their labels does.
fn rivals(matrix: &Matrix<'_>, index: &Index<'_>, shelf: &Shelf<'_>) -> Vec<Remark> {
    let listing = |build: usize| matrix.builds[build].listing;
    let mut remarks = Vec::new();
    let mut named = FxHashSet::default();
    for of_version in matrix
        .versions(&shelf.builds)
        .filter(|builds| builds.len() > 1)
    {
        let sorted = of_version
            .iter()
            .copied()
            .sorted_by_key(|build| &listing(*build).name.tags)
            .collect_vec();
        for group in
            sorted.chunk_by(|first, second| listing(*first).name.tags == listing(*second).name.tags)
        {
            for (&first, &second) in group.iter().tuple_windows() {
                let Some((odd, other, pattern, word)) =
                    difference(matrix, first, second).or_else(|| difference(matrix, second, first))
                else {
                    continue;
                };
                if named.insert(word.clone()) {
                    remarks.push((odd, Code::UnknownVariant, format!(
                        "it shares {} with {}, and differs by `{word}`; a [[rule]] with match = \"{pattern}\" and variant = \"{word}\" separates them",
                        index.name, other
                    )));
                }
            }
        }
    }
    remarks
}

/// A word that `odd` has and `other` lacks, with how to name `other` and a glob that finds `odd`.
fn difference(
    matrix: &Matrix<'_>,
    odd: usize,
    other: usize,
) -> Option<(usize, String, String, String)> {
    let (ours, theirs) = (&matrix.builds[odd], &matrix.builds[other]);
    let only_in = |ours: &str, theirs: &str| {
        let shared = BTreeSet::from_iter(Label::unknown_words(theirs));
        Label::unknown_words(ours)
            .into_iter()
            .find(|word| !shared.contains(word))
    };
    let (name, rival) = (&ours.listing.name, &theirs.listing.name);
    let project = name.as_str().split('-').next()?;
    if name != rival {
        // Without a torch in the target's name, the ABI does not split it either.
        let abi = (ours.facts.cxx11abi == Some(false) && theirs.facts.cxx11abi == Some(true)).then(
            || {
                (
                    format!("{project}-{}-*", name.spelled_version()),
                    "cxx98".to_owned(),
                )
            },
        );
        let word = only_in(name.local_version(), rival.local_version())
            .map(|word| (format!("{project}-*+*{word}*"), word));
        return word
            .or(abi)
            .map(|(pattern, word)| (odd, rival.to_string(), pattern, word));
    }
    let (folders, rival_folders) = (ours.listing.folders(), theirs.listing.folders());
    let word = only_in(&folders, &rival_folders)
        .filter(|_| ours.listing.context.source == theirs.listing.context.source)?;
    Some((
        odd,
        format!("the file of that name in {rival_folders}"),
        format!("*{word}*/{project}-*"),
        word,
    ))
}

/// uv compares an unhashed file with the hashes of the others of its version.
fn mixed_hashes(matrix: &Matrix<'_>, index: &Index<'_>, shelf: &Shelf<'_>) -> Vec<Remark> {
    let is_hashed = |build: &&usize| matrix.builds[**build].listing.file.sha256.is_some();
    let mixed = matrix
        .versions(&shelf.listed)
        .filter(|builds| builds.iter().any(|build| is_hashed(&build)));
    let unhashed = mixed.filter_map(|builds| builds.iter().find(|build| !is_hashed(build)));
    unhashed
        .map(|build| {
            (
                *build,
                Code::MixedHashes,
                format!(
                    "it has no hash, unlike others of its version in {}",
                    index.name
                ),
            )
        })
        .collect()
}

fn unpublished(matrix: &Matrix<'_>, index: &Index<'_>) -> Option<Remark> {
    let (target, builds) = (&index.target, &matrix.settings.builds);
    let (torch, accel) = (
        target.torch?,
        target.accel.filter(|accel| accel.version.is_some())?,
    );
    let is_in_table = builds
        .releases()
        .first()
        .is_some_and(|oldest| torch.at_least(oldest.version));
    let first = *index.stocked().next()?.builds.first()?;
    (target.is_stock() && is_in_table && builds.newest(torch, accel).is_none()).then(|| {
        (
            first,
            Code::UnpublishedTorch,
            format!(
                "PyTorch is not known to have published torch {torch} for {}",
                accel.title()
            ),
        )
    })
}

pub(super) fn unused_rules(matrix: &Matrix<'_>, report: &mut Report) {
    let rules = &matrix.settings.rules;
    let used: BTreeSet<_> = matrix
        .catalog
        .wheels
        .iter()
        .flat_map(|listing| rules.for_wheel(listing).latest_first().collect_vec())
        .map(|rule| &rule.origin)
        .collect();
    for rule in rules.iter().filter(|rule| !used.contains(&rule.origin)) {
        report.push(
            Code::UnusedRule,
            &rule.origin,
            format!("`{}` matches no wheel", rule.pattern),
        );
    }
}
