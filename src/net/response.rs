//! An answer whose body is still to be read.

use std::io::Write;
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::error::Error;

/// Bytes a second. A body that drips more slowly would otherwise never time out.
const SLOWEST_RATE: u64 = 16 << 10;
/// The most that is read of a redirect or a refusal.
const SMALL_BODY: u64 = 64 << 10;

pub(super) struct Response {
    inner: reqwest::Response,
    /// How far a body may fall behind the slowest rate.
    grace: Duration,
    /// It counts among its host's requests until it is dropped.
    _slot: OwnedSemaphorePermit,
}

impl Response {
    pub(super) fn new(
        inner: reqwest::Response,
        grace: Duration,
        slot: OwnedSemaphorePermit,
    ) -> Self {
        Self {
            inner,
            grace,
            _slot: slot,
        }
    }

    pub(super) fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub(super) fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    pub(super) fn url(&self) -> &Url {
        self.inner.url()
    }

    /// Returns the length of the body.
    pub(super) async fn copy_to(mut self, sink: &mut impl Write, limit: u64) -> Result<u64, Error> {
        if self.inner.content_length() > Some(limit) {
            return Err(Error::TooLarge(limit));
        }
        let start = Instant::now();
        let mut length = 0;
        while let Some(chunk) = self.inner.chunk().await? {
            sink.write_all(&chunk)?;
            length += chunk.len() as u64;
            if length > limit {
                return Err(Error::TooLarge(limit));
            }
            if start.elapsed() > self.grace + Duration::from_secs(length / SLOWEST_RATE) {
                return Err(Error::Unreachable("the host sends too slowly".to_owned()));
            }
        }
        Ok(length)
    }

    /// Reads no further than it must to tell.
    pub(super) async fn starts_with(mut self, prefix: &[u8]) -> Result<bool, Error> {
        let mut start = Vec::new();
        while start.len() < prefix.len()
            && let Some(chunk) = self.inner.chunk().await?
        {
            start.extend_from_slice(&chunk);
        }
        Ok(start.starts_with(prefix))
    }

    /// The body of a redirect or a refusal, or as much of it as came.
    pub(super) async fn small_body(self) -> Vec<u8> {
        let mut body = Vec::new();
        self.copy_to(&mut body, SMALL_BODY).await.ok();
        body
    }
}
