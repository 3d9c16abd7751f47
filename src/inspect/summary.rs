//! From the facts of each member to those of the wheel.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Member, names};
use crate::model::Contents;
use crate::pytorch::Backend;

/// Sums up the members of one wheel, or of one installed package.
pub(crate) fn contents(members: &[Member]) -> Contents {
    let own = || members.iter().filter(|member| !member.is_vendored());
    let linkages = || members.iter().filter_map(|member| member.linkage.as_ref());
    let all_read = linkages().count() == members.len();
    // One member proves a need, but only all of them prove that there is none.
    let known = |found: bool| (found || all_read).then_some(found);
    let users = torch_users(members);
    let imports = || users.iter().flat_map(|(_, imports)| imports);
    let other_accels = own()
        .flat_map(Member::accels)
        .filter(|accel| accel.backend != Backend::Cuda);
    let other_accels = sorted(other_accels)
        .into_iter()
        .rev()
        .dedup_by(|a, b| a.backend == b.backend);
    Contents {
        native: !members.is_empty(),
        links_torch: known(!users.is_empty()),
        stable_abi: all_read
            && imports()
                .map(|symbol| names::is_shim(symbol))
                .all_equal_value()
                == Ok(true),
        cxx11abi: members
            .iter()
            .filter_map(Member::cxx11abi)
            .all_equal_value()
            .ok(),
        uses_accel: known(
            members
                .iter()
                .any(|member| member.accels().next().is_some()),
        ),
        cuda_runtimes: sorted(own().filter_map(Member::cuda_runtime)),
        other_accels: sorted(other_accels),
        toolkits: sorted(own().filter_map(|member| member.gpu.toolkit)),
        gpu_code: if own().all(|member| member.problem.is_none()) {
            sorted(own().flat_map(|member| member.gpu.pieces.iter().cloned()))
        } else {
            Vec::new()
        },
        glibc: linkages().filter_map(|linkage| linkage.glibc).max(),
        glibcxx: linkages().filter_map(|linkage| linkage.glibcxx).max(),
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The members that link to torch, each with the symbols that it needs torch to define.
pub(crate) fn torch_users(members: &[Member]) -> Vec<(&Member, Vec<&str>)> {
    let imported: FxHashSet<_> = members.iter().flat_map(Member::torch_imports).collect();
    let mut definers = FxHashMap::<_, Vec<_>>::default();
    for member in members {
        for symbol in member
            .torch_exports()
            .filter(|symbol| imported.contains(symbol))
        {
            definers
                .entry(symbol)
                .or_default()
                .push(names::file_name(&member.path));
        }
    }
    let users = members.iter().map(|member| {
        // A library that it needs may define names in torch's namespaces, as `torch.ops` plugins do.
        let needed: FxHashSet<_> = member.needed().collect();
        let is_own = |symbol: &&str| {
            definers
                .get(symbol)
                .is_some_and(|files| files.iter().any(|f| needed.contains(f)))
        };
        (
            member,
            member
                .torch_imports()
                .filter(|symbol| !is_own(symbol))
                .collect_vec(),
        )
    });
    users
        .filter(|(member, imports)| {
            !imports.is_empty() || member.needed().any(names::is_torch_library)
        })
        .collect()
}
