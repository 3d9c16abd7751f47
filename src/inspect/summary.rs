//! From the facts of each member to those of the wheel.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::member::Member;
use super::names;
use crate::model::Contents;
use crate::pytorch::{Accel, Arch, Backend};

/// Sums up the members of one wheel, or of one installed package.
pub(crate) fn contents(members: &[Member]) -> Contents {
    let own = members.iter().filter(|it| !it.is_vendored()).collect_vec();
    let linkages = members
        .iter()
        .filter_map(|it| it.linkage.as_ref())
        .collect_vec();
    let all_are_read = linkages.len() == members.len();
    // One member proves a need, but only all of them prove that there is none.
    let if_proven = |is_needed: bool| (is_needed || all_are_read).then_some(is_needed);

    let torch_users = torch_users(members);
    let torch_imports = torch_users.iter().flat_map(|user| &user.imports).copied();
    let uses_accel = members.iter().any(|it| it.accels().next().is_some());
    let mut abis = members.iter().filter_map(Member::cxx11abi);
    Contents {
        native: !members.is_empty(),
        links_torch: if_proven(!torch_users.is_empty()),
        stable_abi: all_are_read && names::are_stable_abi(torch_imports),
        cxx11abi: abis.all_equal_value().ok(),
        uses_accel: if_proven(uses_accel),
        cuda_runtimes: distinct(own.iter().filter_map(|it| it.cuda_runtime())),
        other_accels: other_accels(&own),
        toolkits: distinct(own.iter().filter_map(|it| it.gpu.toolkit)),
        gpu_code: gpu_code(&own),
        glibc: linkages.iter().filter_map(|it| it.glibc).max(),
        glibcxx: linkages.iter().filter_map(|it| it.glibcxx).max(),
    }
}

/// Sorted, and without repeats.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each backend other than CUDA once, with the newest version that a member names.
fn other_accels(members: &[&Member]) -> Vec<Accel> {
    let mut newest = BTreeMap::new();
    for accel in members.iter().flat_map(|member| member.accels()) {
        if accel.backend != Backend::Cuda {
            let known = newest.entry(accel.backend).or_insert(accel);
            *known = accel.max(*known);
        }
    }
    newest.into_values().collect()
}

/// Empty, which means unknown, if a member was not understood: it may have code for any GPU.
fn gpu_code(members: &[&Member]) -> Vec<Vec<Arch>> {
    if members.iter().any(|member| member.problem.is_some()) {
        return Vec::new();
    }
    distinct(
        members
            .iter()
            .flat_map(|member| &member.gpu.pieces)
            .cloned(),
    )
}

/// A member that links to torch.
pub(super) struct TorchUser<'a> {
    pub member: &'a Member,
    /// The symbols that it needs torch to define.
    pub imports: Vec<&'a str>,
}

pub(super) fn torch_users(members: &[Member]) -> Vec<TorchUser<'_>> {
    // A wheel's own library may define names in torch's namespaces, as `torch.ops` plugins do.
    let definers = definers_of_imports(members);
    let mut users = Vec::new();
    for member in members {
        let needed: FxHashSet<_> = member.needed().collect();
        let mut imports = member.torch_imports().collect_vec();
        imports.retain(|symbol| match definers.get(symbol) {
            Some(libraries) => !libraries.iter().any(|library| needed.contains(library)),
            None => true,
        });
        if !imports.is_empty() || member.needed().any(names::is_torch_library) {
            users.push(TorchUser { member, imports });
        }
    }
    users
}

/// For each symbol that one member imports and others define, the file names of those others.
fn definers_of_imports(members: &[Member]) -> FxHashMap<&str, Vec<&str>> {
    let imported: FxHashSet<_> = members.iter().flat_map(Member::torch_imports).collect();
    let mut definers = FxHashMap::<_, Vec<_>>::default();
    for member in members {
        for symbol in member.torch_exports() {
            if imported.contains(symbol) {
                definers.entry(symbol).or_default().push(member.file_name());
            }
        }
    }
    definers
}
