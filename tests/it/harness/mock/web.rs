//! Any other host: it serves pages itself, redirects for files, and lists nothing.

use std::collections::BTreeMap;

use axum::body::Bytes;

use super::{Answer, Seen, Service, respond};
use crate::harness::Wheel;

#[derive(Default)]
pub(crate) struct Web {
    /// By path, without the leading slash. A page has a content type.
    pub files: BTreeMap<String, (Option<&'static str>, Bytes)>,
    pub refuses_head: bool,
}

impl Web {
    pub(crate) fn upload(&mut self, folder: &str, wheel: &Wheel) {
        self.files.insert(
            format!("{folder}/{}", wheel.name),
            (None, wheel.bytes().into()),
        );
    }

    pub(crate) fn page(&mut self, path: &str, content_type: &'static str, text: impl Into<Bytes>) {
        self.files
            .insert(path.to_owned(), (Some(content_type), text.into()));
    }
}

impl Service for Web {
    fn answer(&self, request: &Seen) -> Answer {
        let plain =
            |status, kind, bytes| Answer::Now(respond(status, [("content-type", kind)], bytes));
        match self.files.get(&request.path[1..]) {
            _ if self.refuses_head && request.method == "HEAD" => {
                plain(405, "text/plain", Bytes::new())
            }
            None => plain(404, "text/plain", Bytes::new()),
            Some((Some(content_type), text)) => plain(200, content_type, text.clone()),
            Some((None, bytes)) => Answer::Download(Vec::new(), bytes.clone()),
        }
    }
}
