//! Reading the lock's folder: `wheels.jsonl`, with one record on each line, and `metadata/`.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lock;
use super::format_1::{self, OldLine};
use super::line::{self, FORMAT, Header, Line};
use super::metadata::{MetadataKey, TextName};
use crate::model::MetadataFile;
use crate::report::Origin;

/// Lines are parsed in parallel, this many at a time, so that the text is never all in memory.
const BATCH: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "{0} is a lock of version {1}, and this wheelgrid reads up to version {FORMAT}\nhelp: use a newer wheelgrid"
    )]
    Newer(PathBuf, u32),
    #[error(
        "{0}: the lock is damaged: {1}\nhelp: restore it from version control, or delete it and sync again"
    )]
    Damaged(Origin, String),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Store {
    pub(super) folder: PathBuf,
    /// Another lock's folder, in which a text is looked for when this one lacks it.
    lender: Option<PathBuf>,
}

impl Store {
    pub(crate) fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            lender: None,
        }
    }

    /// For a lock that has taken some wheels from `lender`'s.
    pub(crate) fn borrowing_from(self, lender: Self) -> Self {
        let lender = Some(lender.folder);
        Self { lender, ..self }
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.join("wheels.jsonl")
    }

    pub(crate) fn exists(&self) -> bool {
        self.file().exists()
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin::file(self.file().display().to_string())
    }

    /// Where there is no lock, it is empty.
    pub(crate) fn read(&self) -> Result<Lock, Error> {
        let file = match fs_err::File::open(self.file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Lock::default()),
            file => file?,
        };
        let mut lines = BufReader::with_capacity(1 << 18, file).split(b'\n');
        let first_line = lines.next().transpose()?.unwrap_or_default();
        let Header { version, config } =
            serde_json::from_slice(&first_line).map_err(|error| self.damaged(1, &error))?;
        if version > FORMAT {
            return Err(Error::Newer(self.file(), version));
        }

        let mut lock = Lock {
            config,
            ..Lock::default()
        };
        let mut line_number = 1;
        for batch in &lines.chunks(BATCH) {
            let batch: Vec<_> = batch.try_collect()?;
            let parsed: Vec<_> = batch.par_iter().map(|line| parse(line, version)).collect();
            for line in parsed {
                line_number += 1;
                match line.map_err(|error| self.damaged(line_number, &error))? {
                    Some(line) => line
                        .add_to(&mut lock)
                        .map_err(|error| self.damaged(line_number, &error))?,
                    None => lock.refused_urls += 1,
                }
            }
        }
        if version < FORMAT {
            format_1::rename_sources_with_secrets(&mut lock);
        }
        // A merge of two branches may have left them out of order.
        lock.sort_wheels();
        Ok(lock)
    }

    fn damaged(&self, line: u32, reason: &dyn Display) -> Error {
        Error::Damaged(self.origin().at(line), reason.to_string())
    }

    /// None when it is missing or was changed.
    pub(super) fn text(&self, name: TextName) -> Option<Vec<u8>> {
        let folders = std::iter::once(&self.folder).chain(&self.lender);
        folders
            .filter_map(|folder| fs_err::read(name.path_in(folder)).ok())
            .find(|text| TextName::of(text) == name)
    }

    /// None when its text is missing or was changed.
    pub(crate) fn metadata(&self, key: &MetadataKey) -> Option<Vec<u8>> {
        Some(key.join(&self.text(key.text)?))
    }

    /// Every distinct METADATA of the lock, less those whose text is missing or was changed.
    pub(crate) fn all_metadata<'a>(
        &self,
        lock: &'a Lock,
    ) -> FxHashMap<&'a MetadataKey, Arc<MetadataFile>> {
        let keys = lock.wheels.iter().filter_map(|it| it.metadata.as_ref());
        let keys: FxHashSet<_> = keys.collect();
        let keys_by_text = keys.into_iter().into_group_map_by(|key| key.text);
        keys_by_text
            .into_par_iter()
            .filter_map(|(name, keys)| Some((self.text(name)?, keys)))
            .flat_map(|(text, keys)| {
                keys.into_par_iter().filter_map(move |key| {
                    let file = MetadataFile::parse(key.join(&text)).ok()?;
                    Some((key, Arc::new(file)))
                })
            })
            .collect()
    }

    /// The METADATA of `keys`, with one standing for all that differ only in their version.
    pub(crate) fn metadata_but_for_versions(&self, keys: &[&MetadataKey]) -> Vec<MetadataFile> {
        let distinct = keys.iter().unique_by(|key| key.text).collect_vec();
        distinct
            .into_par_iter()
            .filter_map(|key| MetadataFile::parse(self.metadata(key)?).ok())
            .collect()
    }
}

fn parse(line: &[u8], format: u32) -> serde_json::Result<Option<Line<'static>>> {
    if format == FORMAT {
        line::parse(line)
    } else {
        Ok(line::parse::<OldLine>(line)?.map(Line::from))
    }
}
