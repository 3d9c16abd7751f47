//! How many bytes a run may take from hosts.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The bytes that the samples and downloads of one run may take, failed ones included.
pub(crate) struct Budget {
    /// What nothing has reserved.
    spare: AtomicU64,
    received: AtomicU64,
}

impl Budget {
    pub(crate) fn new(bytes: u64) -> Self {
        Self {
            spare: bytes.into(),
            received: 0.into(),
        }
    }

    pub(crate) fn spare(&self) -> u64 {
        self.spare.load(Relaxed)
    }

    pub(crate) fn received(&self) -> u64 {
        self.received.load(Relaxed)
    }

    /// Returns false, and reserves nothing, when so many bytes are not spare.
    pub(crate) fn reserve(&self, bytes: u64) -> bool {
        let less = |spare: u64| spare.checked_sub(bytes);
        self.spare.try_update(Relaxed, Relaxed, less).is_ok()
    }

    /// Returns what was reserved and not used.
    pub(super) fn give_back(&self, bytes: u64) {
        self.spare.fetch_add(bytes, Relaxed);
    }

    pub(super) fn count_received(&self, bytes: u64) {
        self.received.fetch_add(bytes, Relaxed);
    }

    /// Reserves `bytes` for work whose cost is not known beforehand. None when they are not spare.
    pub(crate) fn allow(&self, bytes: u64) -> Option<Allowance<'_>> {
        self.reserve(bytes).then(|| Allowance {
            budget: self,
            unused: bytes.into(),
        })
    }
}

/// A part of a budget, which grows while the budget has bytes to spare. What is not used goes back.
pub(crate) struct Allowance<'a> {
    budget: &'a Budget,
    unused: Cell<u64>,
}

impl Allowance<'_> {
    /// Returns false, and spends nothing, when the budget is used up.
    pub(super) fn spend(&self, bytes: u64) -> bool {
        if !self.budget.reserve(bytes.saturating_sub(self.unused.get())) {
            return false;
        }
        self.unused.set(self.unused.get().saturating_sub(bytes));
        self.budget.count_received(bytes);
        true
    }
}

impl Drop for Allowance<'_> {
    fn drop(&mut self) {
        self.budget.give_back(self.unused.get());
    }
}
