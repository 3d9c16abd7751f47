//! From the facts of each member to those of the wheel.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::member::{Format, Member};
use super::{names, torch};
use crate::model::{Contents, TorchTraces};
use crate::python::Dotted;
use crate::pytorch::{Accel, Arch, Backend};

/// Sums up the members of one wheel, or of one installed package.
pub(crate) fn contents(members: &[Member]) -> Contents {
    let own = members.iter().filter(|it| !it.is_vendored()).collect_vec();
    let linkages = members
        .iter()
        .filter_map(|it| it.linkage.as_ref())
        .collect_vec();
    let all_are_read = linkages.len() == members.len();
    let all_are_whole = all_are_read && members.iter().all(|it| !it.is_sample);
    // A sample seldom finds the tables of a vendored library, since vendoring moves them.
    let own_are_read = members
        .iter()
        .all(|it| it.linkage.is_some() || (it.is_sample && it.is_vendored()));

    let torch_users = torch_users(members);
    let torch_imports = torch_users.iter().flat_map(|user| &user.imports).copied();
    let stable_abi = own_are_read && names::are_stable_abi(torch_imports);
    let torch = torch_traces(members, &torch_users, stable_abi);
    let links_torch = !torch_users.is_empty() || torch.is_some();
    let uses_accel = members.iter().any(|it| it.accels().next().is_some());
    let mut abis = members.iter().filter_map(Member::cxx11abi);
    Contents {
        is_sample: false,
        native: !members.is_empty(),
        // One member proves a need, but only all of them prove that there is none.
        links_torch: (links_torch || all_are_read).then_some(links_torch),
        stable_abi,
        torch,
        cxx11abi: abis.all_equal_value().ok(),
        uses_accel: (uses_accel || all_are_whole).then_some(uses_accel),
        cuda_runtimes: distinct(own.iter().filter_map(|it| it.cuda_runtime())),
        other_accels: other_accels(&own),
        toolkits: distinct(own.iter().filter_map(|it| it.gpu.toolkit)),
        gpu_code: gpu_code(&own),
        glibc: linkages.iter().filter_map(|it| it.glibc).max(),
        glibc_by_accel: glibc_by_accel(members),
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
    let mut pieces = distinct(members.iter().flat_map(|it| &it.gpu.pieces).cloned());
    // AMD's targets are known only if they all are.
    if members
        .iter()
        .any(|it| it.unread_gpu_code() == Some(Backend::Rocm))
    {
        pieces.retain(|piece| !matches!(piece[..], [Arch::Gfx(_), ..]));
    }
    pieces
}

/// For a wheel with a library for each of several accelerators, the floor of those that are loaded
/// with each. Empty for any other wheel, and when the floors are all the same.
fn glibc_by_accel(members: &[Member]) -> BTreeMap<Accel, Dotted> {
    let mut floors = BTreeMap::new();
    let mut shared_floor = None;
    for member in members {
        let Some(accel) = sole_accel(member) else {
            shared_floor = shared_floor.max(member.glibc());
            continue;
        };
        let floor = floors.entry(accel).or_insert(None);
        *floor = member.glibc().max(*floor);
    }
    if floors.len() < 2 {
        return BTreeMap::new();
    }
    floors.insert(Accel::CPU, None);
    let with_shared =
        |(accel, floor): (Accel, Option<Dotted>)| Some((accel, floor.max(shared_floor)?));
    let floors: BTreeMap<_, _> = floors.into_iter().filter_map(with_shared).collect();
    if floors.values().all_equal() {
        return BTreeMap::new();
    }
    floors
}

/// The accelerator without which a member is not loaded: a major of CUDA, or another backend.
fn sole_accel(member: &Member) -> Option<Accel> {
    // Any of the wheel's own libraries may need a vendored one.
    if member.is_vendored() {
        return None;
    }
    let backend = member
        .accels()
        .map(|it| it.backend)
        .all_equal_value()
        .ok()?;
    let version = match backend {
        Backend::Cuda => Some(Dotted::new(&[member.cuda_runtime()?])),
        _ => None,
    };
    Some(Accel { backend, version })
}

fn torch_traces(
    members: &[Member],
    users: &[TorchUser<'_>],
    is_stable: bool,
) -> Option<TorchTraces> {
    // A wheel that brings its own torch does not depend on the one that is installed.
    if members
        .iter()
        .any(|member| names::is_c10(member.file_name()))
    {
        return None;
    }
    let linked = users.iter().map(|user| (user.member, &user.imports[..]));
    // A sample may have found a library's assertions and not its tables.
    let unread = members
        .iter()
        .filter(|it| it.linkage.is_none() && !it.assertions.is_empty());
    let libraries = linked
        .chain(unread.map(|member| (member, &[][..])))
        .map(|(member, imports)| torch::Library {
            path: &member.path,
            is_for_windows: member.format == Format::Pe,
            assertions: &member.assertions,
            imports,
        })
        .collect_vec();
    if is_stable {
        return torch::stable_traces(&libraries);
    }
    let uses_cxx = |library: &torch::Library<'_>| {
        !library.assertions.is_empty() || !library.imports.iter().all(|it| names::is_stable_abi(it))
    };
    if !libraries.iter().any(uses_cxx) {
        return None;
    }
    torch::traces(&libraries)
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
