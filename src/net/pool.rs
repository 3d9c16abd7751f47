//! Many requests at once. Their threads mostly wait, so there are far more of them than cores.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};

use itertools::Itertools;

/// Enough to keep a host and its CDN busy.
pub(crate) const WORKERS: usize = 64;
const HOSTS_AT_ONCE: usize = 8;

/// Starts `work` on `items` in their order, and lends `consume` the results as they come, each
/// with its item's index. Once `consume` returns, no more work is started.
pub(crate) fn stream<T: Sync, R: Send, C>(
    items: &[T],
    workers: usize,
    work: impl Fn(&T) -> R + Sync,
    consume: impl FnOnce(Receiver<(usize, R)>) -> C,
) -> C {
    let (next, work) = (&AtomicUsize::new(0), &work);
    std::thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, workers.min(items.len())) {
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Relaxed);
                    let Some(item) = items.get(index) else { return };
                    if sender.send((index, work(item))).is_err() {
                        return;
                    }
                }
            });
        }
        consume(results)
    })
}

/// The results of `work`, in the order of `items`.
pub(crate) fn concurrently<T: Sync, R: Send>(
    items: &[T],
    workers: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    in_order(stream(items, workers, work, Vec::from_iter))
}

/// The same, with workers of its own for each host, so that one that hangs holds up no other.
pub(crate) fn concurrently_by_host<'a, T: Sync, R: Send, Host: Hash + Eq>(
    items: &'a [T],
    host_of: impl Fn(&'a T) -> Host,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let by_host = (0..items.len()).into_group_map_by(|index| host_of(&items[*index]));
    let by_host = by_host.into_values().collect_vec();
    let results = concurrently(&by_host, HOSTS_AT_ONCE, |indexes| {
        concurrently(indexes, WORKERS, |index| (*index, work(&items[*index])))
    });
    in_order(results.into_iter().flatten().collect())
}

fn in_order<R>(mut results: Vec<(usize, R)>) -> Vec<R> {
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
