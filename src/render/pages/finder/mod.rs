//! What the pages' scripts are given. `templates/scripts/builds.js` has the same types in JSDoc.
//!
//! A visitor can describe more machines than could be listed. So each build gets a verdict for each
//! value of each axis, and the script puts together those of one machine. The data are scripts and
//! not JSON, because a page that was opened from `file://` can load nothing else.

mod axes;
mod form;
mod library;
mod pieces;
mod requirement;
mod torches;
mod urls;

use std::hash::Hash;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub(super) use axes::Axes;
pub(super) use form::Form;

use super::{Site, page};
use crate::render::{File, Stage};
use crate::signs::signs_json;

pub(super) fn files<'a>(site: &Arc<Site<'a>>) -> Vec<File<'a>> {
    let mut files = vec![
        page(site, "finder/torches.js".to_owned(), Stage::Roots, |site| {
            script(&torches::Torches::new(site))
        }),
        File::new("finder/signs.js".to_owned(), Stage::Wheels, || {
            Ok(as_script(&signs_json()).into_bytes())
        }),
    ];
    for library in &site.matrix.libraries {
        let (id, folder) = (library.id, format!("libraries/{}", library.name));
        files.push(page(
            site,
            format!("{folder}/verdicts.js"),
            Stage::Projects,
            move |site| script(&library::LibraryData::new(site, &site.matrix[id])),
        ));
        let pages = site.pagination.pages(id).len();
        if pages == 1 {
            continue;
        }
        for number in 0..pages {
            files.push(page(
                site,
                format!("{folder}/urls-{}.js", number + 1),
                Stage::Projects,
                move |site| script(&urls::Urls::new(site, id, number)),
            ));
        }
    }
    files
}

fn script(data: &impl Serialize) -> askama::Result<String> {
    let json = serde_json::to_string(data).map_err(askama::Error::custom)?;
    Ok(as_script(&json))
}

fn as_script(json: &str) -> String {
    format!("receive({json});")
}

/// Numbers values as they first appear, and is written as their list.
struct Table<T>(FxHashMap<T, usize>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Hash + Eq> Table<T> {
    fn position(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }
}

impl<T> Table<T> {
    fn values(&self) -> impl Iterator<Item = &T> {
        self.0
            .iter()
            .sorted_by_key(|(_, position)| **position)
            .map(|(value, _)| value)
    }
}

impl<T: Serialize> Serialize for Table<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.values())
    }
}
