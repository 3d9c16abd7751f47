//! Goes through a site as an installer would, and reports what would stop one.
//!
//! A folder is put behind the preview server first, so both kinds of site get the same checks.

mod pages;
mod visitor;
mod wheels;

use url::Url;

use self::visitor::Visitor;
use super::serve::Preview;
use super::site::Site;
use crate::net::{self, Client};
use crate::report::Report;

/// How much was checked.
pub(crate) struct Checked {
    pub pages: usize,
    pub wheels: usize,
    pub hashes: usize,
}

/// `budget` is the bytes that may be downloaded to compare hashes, beyond a folder's own files.
pub(crate) fn check(site: &Site, budget: u64, report: &mut Report) -> Result<Checked, net::Error> {
    let mut visitor = Visitor {
        client: Client::patient(drop)?,
        root: site.root.clone(),
        folder: site.folder.as_deref(),
        future_url: None,
    };
    let preview = visitor.folder.map(|it| Preview::start(it, 0)).transpose()?;
    if let Some(preview) = &preview {
        visitor.root = Url::parse(&preview.url).map_err(|_| net::Error::NotHttp)?;
        visitor.future_url = site.manifest.site_url.as_ref();
    }
    let pages = pages::read_all(&visitor, &site.manifest, report);
    let hashes = wheels::check_all(&visitor, &pages.wheels, budget, report);
    Ok(Checked {
        pages: pages.count,
        wheels: pages.wheels.len(),
        hashes,
    })
}
