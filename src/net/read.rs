//! The ways to read a URL: as a document, by its headers, by a range, or into a file.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use jiff::Timestamp;
use reqwest::StatusCode;
use sha2::Digest;
use tempfile::NamedTempFile;

use super::client::{Part, Response};
use super::{Client, Error, Request, headers};
use crate::model::Sha256;

pub(crate) struct Document {
    /// Where redirects led, which is what its relative links mean. It may be signed.
    pub url: String,
    /// In lower case and without parameters; empty when the host gives none.
    pub content_type: String,
    pub next_page: Option<String>,
    pub bytes: Vec<u8>,
}

/// What a host says of a file without sending it.
#[derive(Debug, Default)]
pub(crate) struct Head {
    pub size: Option<u64>,
    /// Changes when the bytes do: its entity tag, or else its time of change.
    pub validator: Option<String>,
    pub modified: Option<Timestamp>,
    /// Only the Hub gives it. An entity tag that looks like a hash is something else.
    pub sha256: Option<Sha256>,
    pub is_web_page: bool,
}

impl Head {
    fn of(response: &Response) -> Self {
        let headers = response.headers();
        if let Some((sha256, size)) = headers::linked_file(headers) {
            return Self {
                size: Some(size),
                sha256: Some(sha256),
                ..Self::default()
            };
        }
        let size = match response.status() {
            StatusCode::PARTIAL_CONTENT => headers::content_range(headers).map(|(_, size)| size),
            // Some servers give every answer to HEAD the length of its empty body.
            _ => headers::number(headers, "content-length").filter(|size| *size > 0),
        };
        let modified = headers::date(headers, "last-modified");
        let tag = headers::text(headers, "etag")
            .map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned());
        let is_web_page = headers::text(headers, "content-type")
            .is_some_and(|kind| kind.starts_with("text/html"));
        Self {
            size,
            validator: tag.or(modified.map(|time| time.to_string())),
            modified,
            sha256: None,
            is_web_page,
        }
    }
}

impl Client {
    pub(crate) fn get(&self, request: &Request, limit: u64) -> Result<Document, Error> {
        self.exchange(request, Part::Whole, async |response| {
            let content_type =
                headers::text(response.headers(), "content-type").unwrap_or_default();
            let next_page = headers::next_page(response.headers())
                .and_then(|next| response.url().join(next).ok());
            let mut document = Document {
                url: response.url().to_string(),
                content_type: content_type
                    .split(';')
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .to_ascii_lowercase(),
                next_page: next_page.map(String::from),
                bytes: Vec::new(),
            };
            response.copy_to(&mut document.bytes, limit).await?;
            Ok(document)
        })
    }

    /// Only a GET is believed when it is refused: a signed URL or a plain server may not take HEAD.
    pub(crate) fn head(&self, request: &Request) -> Result<Head, Error> {
        let ask = |part| self.exchange(request, part, async |response| Ok(Head::of(&response)));
        match ask(Part::Headers) {
            Ok(Head { size: None, .. }) => ask(Part::Bytes(0, 0)),
            Err(error) if error.status().is_some() && !error.is_transient() => {
                ask(Part::Bytes(0, 0))
            }
            result => result,
        }
    }

    /// Some bytes of a file that has `size` of them.
    pub(crate) fn range(
        &self,
        request: &Request,
        range: Range<u64>,
        size: u64,
    ) -> Result<Vec<u8>, Error> {
        let length = range.end - range.start;
        self.exchange(
            request,
            Part::Bytes(range.start, range.end - 1),
            async |response| {
                if response.status() != StatusCode::PARTIAL_CONTENT {
                    if length < size {
                        return Err(Error::NoRanges);
                    }
                } else if headers::content_range(response.headers()) != Some((range.clone(), size))
                {
                    return Err(Error::Unexpected(
                        "sent another range, or has a file of another size",
                    ));
                }
                let mut bytes = Vec::new();
                if response.copy_to(&mut bytes, length).await? < length {
                    return Err(Error::Unreachable("the answer was cut short".to_owned()));
                }
                Ok(bytes)
            },
        )
    }

    pub(crate) fn download(&self, request: &Request, limit: u64) -> Result<NamedTempFile, Error> {
        self.exchange(request, Part::Whole, async |response| {
            let mut file = BufWriter::with_capacity(
                1 << 18,
                tempfile::Builder::new().prefix("wheelgrid-").tempfile()?,
            );
            response.copy_to(&mut file, limit).await?;
            Ok(file.into_inner().map_err(io::IntoInnerError::into_error)?)
        })
    }

    /// The hash of a file, which is not kept.
    pub(crate) fn sha256(&self, request: &Request, limit: u64) -> Result<Sha256, Error> {
        self.exchange(request, Part::Whole, async |response| {
            let mut hasher = Hasher::default();
            response.copy_to(&mut hasher, limit).await?;
            Ok(Sha256(hasher.0.finalize().into()))
        })
    }
}

#[derive(Default)]
struct Hasher(sha2::Sha256);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
