//! Many requests at once. Their threads mostly wait, so there are far more of them than cores.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};

/// Enough to keep two hosts busy.
pub(crate) const WORKERS: usize = 64;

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
                let mut mine = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                    .take_while(|at| *at < items.len());
                mine.try_for_each(|index| sender.send((index, work(&items[index]))))
                    .ok();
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
    let mut results = stream(items, workers, work, Vec::from_iter);
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
