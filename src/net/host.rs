//! What all requests to one origin share: a limit on how many run, a pause, and its health.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::error::Error;

const CONCURRENT_REQUESTS: usize = 32;

pub(super) struct Host {
    slots: Arc<Semaphore>,
    /// Held by the one call of its API that is under way.
    turn: Semaphore,
    paused_until: Mutex<Instant>,
    /// Requests that ran out of tries since the last one that did not.
    failures: AtomicUsize,
}

impl Default for Host {
    fn default() -> Self {
        let slots = Arc::new(Semaphore::new(CONCURRENT_REQUESTS));
        Self {
            slots,
            turn: Semaphore::new(1),
            paused_until: Mutex::new(Instant::now()),
            failures: AtomicUsize::new(0),
        }
    }
}

impl Host {
    /// Waits for the calls before this one. After `longest_queue` it gives None, and the caller goes
    /// ahead out of turn, so that calls to a host that hangs time out together.
    pub(super) async fn turn(&self, longest_queue: Duration) -> Option<SemaphorePermit<'_>> {
        let turn = tokio::time::timeout(longest_queue, self.turn.acquire()).await;
        turn.ok()?.ok()
    }

    /// Waits for a free slot and for the end of any pause, unless that is further off than `longest_wait`.
    pub(super) async fn admit(
        &self,
        longest_wait: Duration,
    ) -> Result<OwnedSemaphorePermit, Error> {
        let slot = Arc::clone(&self.slots)
            .acquire_owned()
            .await
            .map_err(|_| Error::HostDown)?;
        let until = *self
            .paused_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let wait = until.saturating_duration_since(Instant::now());
        if wait > longest_wait {
            return Err(Error::RateLimited(wait));
        }
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        Ok(slot)
    }

    /// Returns whether this began a pause, where others only lengthen it.
    pub(super) fn pause(&self, wait: Duration) -> bool {
        let mut until = self
            .paused_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let began = *until <= now;
        *until = (now + wait).max(*until);
        began
    }

    pub(super) fn record_answer(&self) {
        self.failures.store(0, Relaxed);
    }

    /// Gives the host up after a full round of failures, so that an outage costs one round of
    /// time-outs and not one for each wheel.
    pub(super) fn record_failure(&self) {
        let failures = self.failures.fetch_add(1, Relaxed) + 1;
        if failures >= CONCURRENT_REQUESTS {
            self.slots.close();
        }
    }
}
