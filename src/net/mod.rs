//! Requests: time-outs, retries, rate limits, ranges and credentials.
//!
//! Every call blocks, and any number of threads may share one [`Client`]. Every body has a limit,
//! and no error holds a URL, since the last of a chain of redirects is usually signed.

mod budget;
mod client;
mod download;
mod error;
mod headers;
mod host;
mod pool;
mod read;
mod remote;
mod request;
mod response;
mod services;

#[cfg(test)]
mod tests;

pub(crate) use budget::{Allowance, Budget};
pub(crate) use client::Client;
pub(crate) use download::Download;
pub(crate) use error::Error;
pub(crate) use pool::{WORKERS, concurrently, concurrently_by_host, stream};
pub(crate) use read::{Document, Head};
pub(crate) use remote::RemoteFile;
pub(crate) use request::Request;
pub(crate) use services::GITHUB_API;

/// A small public document, for someone who is waiting: one try, for a few seconds.
pub(crate) fn fetch(url: &str, limit: u64) -> Result<Vec<u8>, Error> {
    Ok(Client::quick()?.get(&Request::new(url)?, limit)?.bytes)
}

/// A file of up to `limit` bytes, with retries, and with the token of its host if there is one.
pub(crate) fn download(url: &str, limit: u64) -> Result<Download, Error> {
    let request = Request::new(url)?.with_token();
    let endless = Budget::new(u64::MAX - limit);
    Client::patient(drop)?.download(&request, limit, &endless)
}

/// Lends `read` a zip archive to read by ranges, as `download` would fetch it. Also returns the
/// number of bytes that were fetched.
pub(crate) fn sample<T>(
    url: &str,
    read: impl FnOnce(&RemoteFile<'_>) -> T,
) -> Result<(T, u64), Error> {
    let (client, request) = (Client::patient(drop)?, Request::new(url)?.with_token());
    let size = client.head(&request)?.size.ok_or(Error::NoRanges)?;
    let endless = Budget::new(u64::MAX);
    let result = RemoteFile::read(&client, &request, size, endless.allow(0), read)?;
    Ok((result, endless.received()))
}
