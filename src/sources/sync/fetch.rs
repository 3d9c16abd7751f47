//! Reads one wheel from its host, whole or by ranges.

use super::Run;
use super::plan::lacks_metadata;
use super::wanted::Wanted;
use crate::inspect;
use crate::lock::{LockedWheel, MetadataKey};
use crate::model::{Contents, MetadataFile, Sha256};
use crate::net::{self, Allowance, Client, RemoteFile, Request};

/// How every zip archive that holds a file starts.
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// What one read found.
#[derive(Default)]
pub(super) struct Reading {
    pub metadata: Option<MetadataKey>,
    pub whole: Option<WholeFile>,
    pub sample: Option<Contents>,
    /// Why the bytes are not a wheel that installs.
    pub corrupt: Option<String>,
    /// Whether `<url>.metadata` holds its METADATA; unknown while the host is failing.
    pub sidecar: Option<bool>,
}

pub(super) struct WholeFile {
    pub sha256: Sha256,
    pub size: u64,
    pub contents: Contents,
}

/// Whether the URL had a wheel, now or before its host showed a change.
pub(super) fn has_served_wheel(wheel: &LockedWheel) -> bool {
    wheel.was_read() || wheel.earlier.is_some()
}

/// Fails unless the file is a wheel, as far as can be seen without downloading it.
pub(super) fn require_wheel(
    client: &Client,
    request: &Request,
    size: Option<u64>,
) -> Result<(), net::Error> {
    let metadata = match size {
        Some(size) => metadata_by_ranges(client, request, size)?,
        None => None,
    };
    let is_wheel = match metadata {
        Some(metadata) => metadata.is_ok(),
        None => client.starts_with(request, ZIP_SIGNATURE)?,
    };
    if is_wheel {
        Ok(())
    } else {
        Err(net::Error::NoLongerWheel)
    }
}

/// None when the host ignores ranges.
fn metadata_by_ranges(
    client: &Client,
    request: &Request,
    size: u64,
) -> Result<Option<Result<MetadataFile, inspect::Error>>, net::Error> {
    match RemoteFile::read(client, request, size, None, |file| {
        inspect::metadata(file, size)
    }) {
        Err(net::Error::NoRanges) => Ok(None),
        metadata => metadata.map(Some),
    }
}

/// One wheel, with what the lock knows of it.
pub(super) struct Fetch<'a> {
    pub run: &'a Run<'a>,
    pub wanted: &'a Wanted,
    pub wheel: &'a LockedWheel,
}

impl Fetch<'_> {
    /// Reads its METADATA, if the lock lacks that, and looks for its sidecar.
    pub(super) fn in_part(&self) -> Result<Reading, net::Error> {
        let mut reading = Reading::default();
        if let Some(size) = self.wheel.size
            && lacks_metadata(self.wheel)
        {
            match metadata_by_ranges(&self.run.client, &self.wanted.wheel_request()?, size)? {
                Some(Ok(metadata)) => reading.metadata = Some(self.store(&metadata)?),
                Some(Err(inspect::Error::Io(error))) => return Err(error.into()),
                Some(Err(inspect::Error::Corrupt(_))) if self.should_be_wheel() => {
                    return Err(net::Error::NoLongerWheel);
                }
                Some(Err(inspect::Error::Corrupt(reason))) => reading.corrupt = Some(reason),
                // It waits for its turn to be downloaded.
                None => {}
            }
        }
        Ok(self.with_sidecar(reading))
    }

    /// Reads its METADATA and the start of its libraries.
    pub(super) fn sample(&self, allowance: Allowance<'_>) -> Result<Reading, net::Error> {
        let (request, size) = (self.wanted.wheel_request()?, self.wheel.size.unwrap_or(0));
        let sample = RemoteFile::read(&self.run.client, &request, size, Some(allowance), |file| {
            inspect::sample(file, size)
        });
        let mut reading = Reading::default();
        match sample {
            Ok(Ok(inspection)) => {
                reading.metadata = Some(self.store(&inspection.metadata)?);
                reading.sample = Some(inspection.contents);
            }
            Ok(Err(inspect::Error::Io(error))) => return Err(error.into()),
            Ok(Err(inspect::Error::Corrupt(_))) if self.should_be_wheel() => {
                return Err(net::Error::NoLongerWheel);
            }
            Ok(Err(inspect::Error::Corrupt(reason))) => reading.corrupt = Some(reason),
            // It waits for its turn to be downloaded.
            Err(net::Error::NoRanges) => return Ok(reading),
            Err(error) => return Err(error),
        }
        Ok(self.with_sidecar(reading))
    }

    /// Downloads and inspects it. `limit` must be reserved in the budget.
    pub(super) fn whole(&self, limit: u64) -> Result<Reading, net::Error> {
        let Run { client, budget, .. } = self.run;
        let file = client.download(&self.wanted.wheel_request()?, limit, budget)?;
        if self.wheel.size.is_some_and(|size| size != file.size) {
            return Err(net::Error::Unexpected(
                "sent less than the size that it gave",
            ));
        }
        let mut reading = Reading::default();
        match inspect::wheel(file.path()) {
            Ok((inspection, sha256)) => {
                reading.metadata = Some(self.store(&inspection.metadata)?);
                reading.whole = Some(WholeFile {
                    sha256,
                    size: inspection.size,
                    contents: inspection.contents,
                });
            }
            Err(inspect::Error::Io(error)) => return Err(error.into()),
            Err(inspect::Error::Corrupt(reason)) => {
                // A wheel with a damaged member is corrupt. Anything without METADATA is no wheel.
                let archive =
                    rawzip::FileReader::from(fs_err::File::open(file.path())?.into_file());
                if self.should_be_wheel() && inspect::metadata(archive, file.size).is_err() {
                    return Err(net::Error::NoLongerWheel);
                }
                reading.corrupt = Some(reason);
            }
        }
        Ok(self.with_sidecar(reading))
    }

    /// Whether bytes that are no wheel would be an outage. They are not when GitHub or the Hub lists
    /// a new upload, which may really be broken.
    fn should_be_wheel(&self) -> bool {
        if self.wanted.is_hosted() {
            return self.wheel.was_read();
        }
        let before = self.run.old.wheel(&self.wanted.url);
        before.is_some_and(has_served_wheel)
    }

    fn store(&self, metadata: &MetadataFile) -> std::io::Result<MetadataKey> {
        self.run.writer.add_metadata(&metadata.bytes)
    }

    fn with_sidecar(&self, reading: Reading) -> Reading {
        // pip and uv disagree about where the sidecar of a URL with a query is.
        let may_have_one = self.wanted.advertises_sidecar && !self.wanted.url.has_query();
        let was_compared = self.wheel.sidecar && reading.metadata.is_none();
        let key = reading.metadata.as_ref().or(self.wheel.metadata.as_ref());
        let sidecar = match key {
            Some(key) if may_have_one => self.has_sidecar(key, was_compared),
            _ => Some(false),
        };
        Reading { sidecar, ..reading }
    }

    fn has_sidecar(&self, key: &MetadataKey, was_compared: bool) -> Option<bool> {
        let metadata = self.run.writer.store.metadata(key)?;
        let size = metadata.len() as u64;
        let (client, request) = (&self.run.client, self.wanted.sidecar_request().ok()?);
        let answer = if was_compared && !self.run.options.recheck {
            let head = client.head(&request);
            head.map(|head| head.size.is_none_or(|found| found == size))
        } else {
            let document = client.get(&request, size);
            document.map(|document| document.bytes == metadata)
        };
        match answer {
            Ok(is_same) => Some(is_same),
            Err(error) if error.is_outage() => None,
            Err(_) => Some(false),
        }
    }
}
