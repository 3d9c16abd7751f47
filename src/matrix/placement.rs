//! Fills the indexes: first with the builds that proposed each target, then with those that join it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::admission::{fit_to_target, may_join};
use super::{
    Build, BuildId, EmptyCell, Index, IndexId, IndexedLibrary, Library, LibraryId, Matrix,
    Membership, Tag, targets,
};
use crate::compat::{Environment, Needs, Rank};
use crate::model::SourceId;
use crate::python::{System, WheelTags};
use crate::pytorch::Target;

/// All that decides which targets a build proposes and fits. Many builds share one, so each is
/// judged once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Profile<'m> {
    needs: &'m Needs,
    system: Option<System>,
    is_pure: bool,
}

impl<'m> Profile<'m> {
    fn of(needs: &'m Needs, tags: &WheelTags) -> Self {
        Self {
            needs,
            system: tags.system(),
            is_pure: tags.is_pure(),
        }
    }
}

/// The builds that have one profile.
struct Alike<'m> {
    needs: &'m Needs,
    tags: &'m WheelTags,
    proposed: Vec<Target>,
    /// Not if the maintainer excluded them all, or does not trust them.
    makes_targets: bool,
}

impl Alike<'_> {
    /// The position of each target that they fit.
    fn fitted(&self, targets: &[Target]) -> Vec<(usize, Membership)> {
        let mut fitted = Vec::new();
        for (position, target) in targets.iter().enumerate() {
            if !fit_to_target(self.tags, self.needs, target).is_proven() {
                continue;
            }
            if self.proposed.contains(target) {
                fitted.push((position, Membership::Own));
            } else {
                fitted.push((position, Membership::Joined));
            }
        }
        fitted
    }
}

/// The builds that fit one target, in the libraries' order and then in each library's own.
#[derive(Clone, Default)]
struct Fitting {
    own: Vec<(LibraryId, BuildId)>,
    others: Vec<(LibraryId, BuildId)>,
    withheld: Vec<(LibraryId, BuildId)>,
}

pub(super) fn place_all(matrix: &mut Matrix<'_>) {
    let (targets, fitting) = propose_and_judge(matrix);
    let names = targets::names(&targets);
    let all = targets.into_par_iter().zip(names).zip(fitting).enumerate();
    let fill = |(position, ((target, name), fitting))| {
        filled_index(matrix, IndexId(position), target, name, &fitting)
    };
    let mut indexes: Vec<_> = all.map(fill).collect();
    // A range in METADATA can keep a build out of a target that only it proposed.
    indexes.retain(|index| !index.libraries.is_empty());

    for (position, index) in indexes.iter_mut().enumerate() {
        index.id = IndexId(position);
        for id in index.libraries.iter().flat_map(|library| &library.builds) {
            matrix.builds[id.0].indexes.push(index.id);
            matrix.builds[id.0].is_alternative = true;
        }
    }
    for library in indexes.iter().flat_map(|index| &index.libraries) {
        for id in &library.listed {
            matrix.builds[id.0].is_alternative = false;
        }
    }
    matrix.indexes = indexes;
}

/// Every proposed target, sorted, and the builds that fit each.
fn propose_and_judge(matrix: &Matrix<'_>) -> (Vec<Target>, Vec<Fitting>) {
    let mut groups: Vec<Alike<'_>> = Vec::new();
    let mut positions = FxHashMap::default();
    let mut members = Vec::with_capacity(matrix.builds.len());
    for library in &matrix.libraries {
        for build in matrix.builds_at(&library.builds) {
            let (needs, tags) = (&*build.needs, &build.name().tags);
            let position = *positions
                .entry(Profile::of(needs, tags))
                .or_insert_with(|| {
                    let proposed = proposed(matrix, needs, tags.system());
                    groups.push(Alike {
                        needs,
                        tags,
                        proposed,
                        makes_targets: false,
                    });
                    groups.len() - 1
                });
            groups[position].makes_targets |= !build.is_disowned();
            members.push((library, build, position));
        }
    }
    let proposing = groups.iter().filter(|group| group.makes_targets);
    let mut targets: BTreeSet<_> = proposing
        .flat_map(|group| &group.proposed)
        .cloned()
        .collect();
    for library in &matrix.libraries {
        for cell in &library.empty_cells {
            targets.extend(proposed(matrix, &cell.needs, cell.tag.system));
        }
        for kernel in library.placed_kernels() {
            targets.extend(proposed(matrix, &kernel.needs, kernel.tags.system()));
        }
    }
    let targets = Vec::from_iter(targets);

    let fitted: Vec<_> = groups
        .par_iter()
        .map(|group| group.fitted(&targets))
        .collect();
    let mut fitting = vec![Fitting::default(); targets.len()];
    for (library, build, group) in members {
        for &(position, membership) in &fitted[group] {
            match membership {
                Membership::Own if !build.is_published() => {
                    fitting[position].withheld.push((library.id, build.id));
                }
                Membership::Joined if !build.is_published() => {}
                Membership::Own => fitting[position].own.push((library.id, build.id)),
                // A universal wheel fits every target, and a remote source can list very many
                // that `may_join` would refuse one by one.
                Membership::Joined
                    if build.needs.is_universal() && !library.supporting.contains(&build.id) => {}
                Membership::Joined => fitting[position].others.push((library.id, build.id)),
            }
        }
    }
    (targets, fitting)
}

fn proposed(matrix: &Matrix<'_>, needs: &Needs, system: Option<System>) -> Vec<Target> {
    targets::proposed(needs, system, &matrix.settings.builds)
}

fn filled_index<'a>(
    matrix: &Matrix<'a>,
    id: IndexId,
    target: Target,
    name: String,
    fitting: &Fitting,
) -> Index<'a> {
    let mut index = Index::new(id, target, name);
    for &(library, build) in &fitting.own {
        let entry = entry_for(&mut index.libraries, library);
        entry.builds.push(build);
        entry.has_own_build = true;
    }
    index.tags_to_serve = tags_to_serve(matrix, &index);

    let joins = |(library, build): &&(LibraryId, BuildId)| {
        may_join(matrix, &matrix[*library], &matrix[*build], &index).is_ok()
    };
    let joining = fitting.others.iter().filter(joins).collect_vec();
    for of_library in joining.chunk_by(|(first, _), (second, _)| first == second) {
        let library = &matrix[of_library[0].0];
        let entry = entry_for(&mut index.libraries, library.id);
        entry
            .builds
            .extend(of_library.iter().map(|(_, build)| build));
        entry
            .builds
            .sort_by_key(|build| matrix[*build].place_in_library);
        entry.is_only_a_dependency = library.is_plain_dependency && !entry.has_own_build;
    }
    for &(library, build) in &fitting.withheld {
        entry_for(&mut index.libraries, library)
            .withheld
            .push(build);
    }
    for library in &matrix.libraries {
        add_cells_and_kernels(matrix, library, &mut index);
    }

    for library in &mut index.libraries {
        library.listed = listed(matrix, &library.builds, &index.target);
    }
    index.torch_release = matrix.main_release(&index);
    index
}

/// The entry of a library among entries that are sorted by library. It is added if it is new.
fn entry_for<'e, 'a>(
    entries: &'e mut Vec<IndexedLibrary<'a>>,
    id: LibraryId,
) -> &'e mut IndexedLibrary<'a> {
    let position = entries.partition_point(|entry| entry.id < id);
    if entries.get(position).is_none_or(|entry| entry.id != id) {
        entries.insert(position, IndexedLibrary::new(id));
    }
    &mut entries[position]
}

/// The rows of the target's own wheels. Where the site has the target's torch, it is meant for the
/// machines that can install that torch.
fn tags_to_serve(matrix: &Matrix<'_>, index: &Index<'_>) -> Vec<Tag> {
    let torch = matrix.torch.and_then(|torch| index.library(torch));
    let builds = match torch {
        Some(torch) => matrix.builds_at(&torch.builds).collect_vec(),
        None => index
            .libraries
            .iter()
            .flat_map(|library| matrix.builds_at(&library.builds))
            .collect(),
    };
    matrix
        .tags_of_builds(&index.target, &builds)
        .into_keys()
        .collect()
}

fn add_cells_and_kernels<'a>(matrix: &Matrix<'a>, library: &Library<'a>, index: &mut Index<'a>) {
    for cell in &library.empty_cells {
        if proposed(matrix, &cell.needs, cell.tag.system).contains(&index.target) {
            let mut cell = cell.clone();
            cell.tag.system = cell
                .tag
                .system
                .or_else(|| system_beside(matrix, &cell, index));
            entry_for(&mut index.libraries, library.id)
                .empty_cells
                .push(cell);
        }
    }
    for kernel in library.placed_kernels() {
        let is_own = proposed(matrix, &kernel.needs, kernel.tags.system()).contains(&index.target);
        // A kernel is loaded into a torch, so it joins only targets that name one.
        let fits = index.target.torch.is_some()
            && fit_to_target(&kernel.tags, &kernel.needs, &index.target).is_proven();
        if is_own || fits {
            entry_for(&mut index.libraries, library.id)
                .kernels
                .push(kernel.clone());
        }
    }
}

/// Few matrices name a platform, so a cell without one takes that of its source's wheels: those
/// in the same target, or else any.
fn system_beside(matrix: &Matrix<'_>, cell: &EmptyCell<'_>, index: &Index<'_>) -> Option<System> {
    let source = cell.gap.context.source;
    let in_target = index
        .libraries
        .iter()
        .flat_map(|library| matrix.builds_at(&library.builds));
    let first_of_source = matrix
        .builds
        .partition_point(|build| build.listing.context.source < source);
    let nearby = in_target.chain(matrix.builds.get(first_of_source));
    nearby
        .filter(|build| build.listing.context.source == source)
        .find_map(|build| build.name().tags.system())
}

/// The builds that an index's page lists, out of those of one library that are in the target.
fn listed(matrix: &Matrix<'_>, builds: &[BuildId], target: &Target) -> Vec<BuildId> {
    let mut holders = FxHashMap::default();
    for build in matrix.builds_at(builds) {
        let holder = holders.entry(build.served_name()).or_insert(build);
        if holder.id != build.id && claim_to_name(build, target) > claim_to_name(holder, target) {
            *holder = build;
        }
    }
    let holds_its_name = |id: &BuildId| holders[matrix[*id].served_name()].id == *id;
    let mut listed = Vec::new();
    for of_version in matrix.versions(builds) {
        let is_listed = |id: &BuildId| {
            holds_its_name(id) && !yields_to_earlier_source(matrix, &matrix[*id], of_version)
        };
        listed.extend(of_version.iter().copied().filter(is_listed));
    }
    listed
}

/// An installer takes the highest label that it is shown. So that the earlier source wins at one
/// version, it is not shown a later source's file for any machine that the earlier one serves.
fn yields_to_earlier_source(
    matrix: &Matrix<'_>,
    build: &Build<'_>,
    of_version: &[BuildId],
) -> bool {
    let source = build.listing.context.source;
    source != SourceId(0)
        && matrix.builds_at(of_version).any(|other| {
            other.listing.context.source < source
                && other.yanked.is_none()
                && other.name().tags.overlaps(&build.name().tags)
        })
}

/// An index lists each file name once. Among one source's files, the one that was locked first keeps
/// the name even from a better one, so that a published hash changes only when that URL's bytes do.
fn claim_to_name<'b>(build: &'b Build<'_>, target: &Target) -> impl Ord + use<'b> {
    let candidate = build.candidate();
    let environment = Environment::of_target(target, build.name().tags.system());
    let rank = Rank::of(candidate, &environment);
    (
        !candidate.is_yanked,
        Reverse(candidate.source),
        candidate.seniority.locked_in,
        candidate.seniority.agrees_with_metadata,
        rank,
    )
}
