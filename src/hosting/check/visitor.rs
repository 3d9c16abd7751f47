//! Asking a site for its files, and naming them in diagnostics.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::model::Link;
use crate::net::{self, Client, Request};
use crate::report::{Origin, Report};

/// The client of one site.
pub(super) struct Visitor<'a> {
    pub client: Client,
    /// Ends in a slash. For a folder it is the address of the preview server.
    pub root: Url,
    pub folder: Option<&'a Path>,
    /// Where a folder will be published. Its constraints link there.
    pub future_url: Option<&'a Link>,
}

impl Visitor<'_> {
    pub(super) fn get(
        &self,
        url: &str,
        accept: &'static str,
        max_size: u64,
    ) -> Result<net::Document, net::Error> {
        self.client
            .get(&Request::new(url)?.accept(accept), max_size)
    }

    /// Where a link on `page` leads. A folder stands in for the site that it will become.
    pub(super) fn resolve(&self, page: &Url, href: &str) -> Option<Url> {
        match self
            .future_url
            .and_then(|site| href.strip_prefix(site.as_str()))
        {
            Some(path) => self.root.join(path).ok(),
            None => page.join(href).ok(),
        }
    }

    /// The path of `url`, if it lies in the folder that is being checked.
    pub(super) fn local_path(&self, url: &str) -> Option<PathBuf> {
        let relative = percent_decode_str(url.strip_prefix(self.root.as_str())?);
        Some(self.folder?.join(&*relative.decode_utf8_lossy()))
    }

    /// `url` as the user knows it: a folder's files by their paths, and without the site's password.
    pub(super) fn shown(&self, url: &str) -> String {
        if let Some(path) = self.local_path(url) {
            return path.display().to_string();
        }
        let credential = &self.root[Position::BeforeUsername..Position::BeforeHost];
        url.replacen(credential, "", 1)
    }

    pub(super) fn origin(&self, url: &str) -> Origin {
        Origin::file(self.shown(url))
    }
}

/// Runs `work` on all items at once. The results and the diagnostics keep the items' order.
pub(super) fn each<T: Sync, R: Send>(
    items: &[T],
    report: &mut Report,
    work: impl Fn(&T, &mut Report) -> R + Sync,
) -> Vec<R> {
    let finished = net::concurrently(items, net::WORKERS, |item| {
        let mut own_report = Report::default();
        (work(item, &mut own_report), own_report)
    });
    let mut results = Vec::new();
    for (result, own_report) in finished {
        results.push(result);
        report.append(own_report);
    }
    results
}
