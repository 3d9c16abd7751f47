//! The ways to read a URL: as a document, as pages, by its headers, by a range, or for its hash.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;

use jiff::Timestamp;
use reqwest::StatusCode;
use sha2::Digest;
use url::Url;

use super::client::Client;
use super::error::Error;
use super::headers;
use super::request::{Part, Request};
use super::response::Response;
use crate::model::Sha256;

pub(crate) struct Document {
    /// Where redirects led, which is what its relative links mean. It may be signed.
    pub url: String,
    /// In lower case and without parameters; empty when the host gives none.
    pub content_type: String,
    next_page: Option<Url>,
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
        Self {
            size,
            validator: tag.or(modified.map(|time| time.to_string())),
            modified,
            sha256: None,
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
                next_page,
                bytes: Vec::new(),
            };
            response.copy_to(&mut document.bytes, limit).await?;
            Ok(document)
        })
    }

    /// Each page of a list, following the `Link` headers. An error is the last item.
    pub(crate) fn pages(
        &self,
        first: Request,
        max_pages: usize,
        page_limit: u64,
    ) -> impl Iterator<Item = Result<Document, Error>> {
        let mut seen = HashSet::new();
        let mut next = Some(first);
        std::iter::from_fn(move || {
            let request = next.take()?;
            if !seen.insert(request.url.clone()) {
                return Some(Err(Error::Unexpected("lists its pages in a circle")));
            }
            if seen.len() > max_pages {
                return Some(Err(Error::TooManyPages(max_pages)));
            }
            let page = self.get(&request, page_limit);
            if let Ok(page) = &page {
                next = page.next_page.clone().map(|url| Request { url, ..request });
            }
            Some(page)
        })
    }

    /// Only a GET is believed when it is refused: a signed URL or a plain server may not take HEAD.
    pub(crate) fn head(&self, request: &Request) -> Result<Head, Error> {
        const FIRST_BYTE: Part = Part::Bytes { first: 0, last: 0 };
        let ask = |part| self.exchange(request, part, async |response| Ok(Head::of(&response)));
        match ask(Part::Headers) {
            Ok(Head { size: None, .. }) => ask(FIRST_BYTE),
            Err(error) if error.status().is_some() && !error.is_transient() => ask(FIRST_BYTE),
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
        let part = Part::Bytes {
            first: range.start,
            last: range.end - 1,
        };
        self.exchange(request, part, async |response| {
            if response.status() == StatusCode::PARTIAL_CONTENT {
                if headers::content_range(response.headers()) != Some((range.clone(), size)) {
                    return Err(Error::Unexpected(
                        "sent another range, or has a file of another size",
                    ));
                }
            } else if headers::number(response.headers(), "content-length")
                .is_some_and(|sent| sent != size)
            {
                return Err(Error::Unexpected("sent something of another size"));
            } else if length < size {
                return Err(Error::NoRanges);
            }
            let mut bytes = Vec::new();
            if response.copy_to(&mut bytes, length).await? < length {
                return Err(Error::Unreachable("the answer was cut short".to_owned()));
            }
            Ok(bytes)
        })
    }

    /// Whether a file starts with `prefix`. This is cheap even where the host ignores ranges.
    pub(crate) fn starts_with(&self, request: &Request, prefix: &[u8]) -> Result<bool, Error> {
        let part = Part::Bytes {
            first: 0,
            last: (prefix.len() as u64).saturating_sub(1),
        };
        self.exchange(request, part, async |response| {
            response.starts_with(prefix).await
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
