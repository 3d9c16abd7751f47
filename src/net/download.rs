//! Whole files, and where they are kept while they are read.

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::budget::Budget;
use super::client::Client;
use super::error::Error;
use super::request::{Part, Request};

impl Client {
    /// Downloads a file of up to `limit` bytes, which the caller has reserved in `budget`.
    ///
    /// What a broken try took must be reserved anew before the next, so retries never use what was
    /// reserved for other files. What is not used is given back.
    pub(crate) fn download(
        &self,
        request: &Request,
        limit: u64,
        budget: &Budget,
    ) -> Result<Download, Error> {
        let unused = Cell::new(limit);
        let result = self.exchange(request, Part::Whole, async |response| {
            let mut download = Download::new().map_err(in_temporary_folder)?;
            let mut sink = BufWriter::with_capacity(1 << 18, &mut download);
            let copied = response.copy_to(&mut sink, limit).await;
            sink.flush()?;
            drop(sink);
            let received = download.size;
            budget.count_received(received);
            unused.set(limit.saturating_sub(received));
            match copied {
                Ok(_) => Ok(download),
                Err(error) if !error.is_transient() => Err(error),
                Err(error) if budget.reserve(received) => {
                    unused.set(limit);
                    Err(error)
                }
                Err(error) => Err(Error::NoBudgetToRetry(Box::new(error))),
            }
        });
        budget.give_back(unused.get());
        result
    }
}

/// A file in the temporary folder, which is deleted when this is dropped.
pub(crate) struct Download {
    file: TemporaryFile,
    pub size: u64,
}

impl Download {
    fn new() -> io::Result<Self> {
        let file = TemporaryFile::new()?;
        Ok(Self { file, size: 0 })
    }

    /// Where this process can open it.
    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }
}

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.file.as_file_mut();
        let written = file.write(bytes).map_err(in_temporary_folder)?;
        self.size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn in_temporary_folder(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let message = format!("cannot keep a download in {}: {error}", folder.display());
    io::Error::new(error.kind(), message)
}

#[cfg(not(target_os = "linux"))]
type TemporaryFile = tempfile::NamedTempFile;

/// It has no name in any folder, so even a run that is killed leaves nothing behind.
#[cfg(target_os = "linux")]
struct TemporaryFile {
    file: std::fs::File,
    descriptor: std::path::PathBuf,
}

#[cfg(target_os = "linux")]
impl TemporaryFile {
    fn new() -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        let file = tempfile::tempfile()?;
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd()).into();
        Ok(Self { file, descriptor })
    }

    fn path(&self) -> &Path {
        &self.descriptor
    }

    fn as_file_mut(&mut self) -> &mut std::fs::File {
        &mut self.file
    }
}
