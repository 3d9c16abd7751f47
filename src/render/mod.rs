//! The matrix as files. Rendering reads no clock, network or environment, and each file is
//! rendered only when it is written.

mod constraints;
mod example;
mod hosts;
mod links;
mod manifest;
mod pages;
#[cfg(test)]
mod properties;
mod simple;

use std::path::Path;

pub(crate) use example::example;
pub(crate) use hosts::REDIRECTS_FILE;
pub(crate) use links::Redirect;

use crate::matrix::Matrix;
use crate::report::Report;

/// Room for most pages, so that their buffers are not copied as they grow.
const USUAL_SIZE: usize = 32 << 10;

/// The order of publishing: whatever a file links to is in place before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Wheels,
    Projects,
    Roots,
    Entry,
}

pub(crate) struct File<'a> {
    /// Relative to the site, with `/` between folders.
    pub path: String,
    pub stage: Stage,
    pub body: Body<'a>,
}

pub(crate) enum Body<'a> {
    Bytes(Box<dyn Fn() -> std::io::Result<Vec<u8>> + Send + Sync + 'a>),
    Copy(LocalWheel<'a>),
}

/// A wheel on this machine, with the size and hash that the site states for it.
#[derive(Clone, Copy)]
pub(crate) struct LocalWheel<'a> {
    pub path: &'a Path,
    pub size: u64,
    pub sha256: crate::model::Sha256,
}

impl<'a> File<'a> {
    pub(crate) fn new(
        path: String,
        stage: Stage,
        render: impl Fn() -> std::io::Result<Vec<u8>> + Send + Sync + 'a,
    ) -> Self {
        Self {
            path,
            stage,
            body: Body::Bytes(Box::new(render)),
        }
    }

    pub(crate) fn fixed(
        path: impl Into<String>,
        stage: Stage,
        bytes: impl AsRef<[u8]> + Send + Sync + 'a,
    ) -> Self {
        Self::new(path.into(), stage, move || Ok(bytes.as_ref().to_vec()))
    }

    fn html<T: askama::Template>(
        path: String,
        stage: Stage,
        page: impl Fn() -> T + Send + Sync + 'a,
    ) -> Self {
        Self::new(path, stage, move || {
            let mut text = String::with_capacity(USUAL_SIZE);
            page()
                .render_into(&mut text)
                .map_err(askama::Error::into_io_error)?;
            Ok(text.into_bytes())
        })
    }

    fn json<T: serde::Serialize>(
        path: String,
        stage: Stage,
        value: impl Fn() -> T + Send + Sync + 'a,
    ) -> Self {
        Self::new(path, stage, move || {
            let mut bytes = Vec::with_capacity(USUAL_SIZE);
            serde_json::to_writer(&mut bytes, &value())?;
            Ok(bytes)
        })
    }
}

/// Every file of the site.
pub(crate) fn site<'a>(matrix: &'a Matrix<'a>, report: &mut Report) -> Vec<File<'a>> {
    let mut files = links::files(matrix);
    files.extend(simple::files(matrix));
    files.extend(constraints::files(matrix));
    files.extend(manifest::files(matrix));
    files.extend(pages::files(matrix));
    let rules = hosts::files(matrix.settings, &links::redirects(matrix), &files, report);
    files.extend(rules);
    files
}
