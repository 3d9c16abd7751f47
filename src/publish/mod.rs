//! Writing a site so that it installs at every moment, and so that nothing of the user's is lost.
//!
//! Only files whose bytes differ are replaced, each by a rename, stage by stage. A folder that
//! does not exist yet is filled out of sight and renamed whole, which halves the system calls of
//! a first build.

mod ledger;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::ledger::Ledger;
use crate::render::{Body, File, Stage};

/// Holds files until they are whole. Each run clears what a killed one left there.
const SCRATCH: &str = ".wheelgrid-tmp";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "{0} was not written by wheelgrid, and the site needs its place\nhelp: choose another folder with --out, or move the file away"
    )]
    NotOurs(PathBuf),
    #[error(
        "{0} was written by a newer wheelgrid\nhelp: upgrade wheelgrid, or choose another folder with --out"
    )]
    Newer(PathBuf),
}

/// How many files a run changed.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub written: usize,
    pub removed: usize,
}

pub(crate) fn publish(site: &Path, mut files: Vec<File<'_>>) -> Result<Changes, Error> {
    fs_err::create_dir_all(site)?;
    // Two runs take turns. Windows cannot open a folder, and gets no such lock.
    let _turn = std::fs::File::open(site).inspect(|folder| drop(folder.lock()));
    files.sort_by_key(|file| file.stage);
    let ledger = Ledger::read(site)?;
    let owned: FxHashSet<&str> = ledger.paths().collect();
    let present: FxHashSet<_> = fs_err::read_dir(site)?
        .map_ok(|entry| entry.file_name())
        .try_collect()?;
    let is_fresh = |file: &File<'_>| !present.contains(std::ffi::OsStr::new(top_of(&file.path)));
    files
        .par_iter()
        .filter(|file| !owned.contains(&*file.path) && !is_fresh(file))
        .try_for_each(|file| ensure_free(site, file))?;

    let scratch = site.join(SCRATCH);
    if present.contains(std::ffi::OsStr::new(SCRATCH)) {
        fs_err::remove_dir_all(&scratch)?;
    }
    let planned: FxHashSet<&str> = files.iter().map(|file| &*file.path).collect();
    let stale = owned.difference(&planned).copied().collect_vec();
    // The ledger names a file before it exists, so that a killed run leaves nothing unclaimed.
    if planned.len() + stale.len() > owned.len() {
        Ledger::write(site, &scratch, planned.iter().chain(&stale).copied())?;
    }
    let last_stages: FxHashMap<&str, Stage> = files
        .iter()
        .filter(|file| is_fresh(file))
        .map(|file| (top_of(&file.path), file.stage))
        .collect();
    let mut changes = Changes {
        written: 0,
        removed: stale.len(),
    };
    for stage in files.chunk_by(|first, second| first.stage == second.stage) {
        let written = stage.par_iter().enumerate().map(|(number, file)| {
            if is_fresh(file) {
                write(&scratch.join(&file.path), &file.content()?).map(|()| 1)
            } else {
                replace(site, &scratch.join(number.to_string()), file)
            }
        });
        changes.written += written.sum::<io::Result<usize>>()?;
        for (top, _) in last_stages
            .iter()
            .filter(|(_, last)| **last == stage[0].stage)
        {
            fs_err::rename(scratch.join(top), site.join(top))?;
        }
    }
    if !stale.is_empty() {
        remove(site, stale)?;
        Ledger::write(site, &scratch, planned.into_iter())?;
    }
    ignore(ErrorKind::NotFound, fs_err::remove_dir(&scratch))?;
    Ok(changes)
}

fn top_of(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

enum Content<'a> {
    Bytes(Vec<u8>),
    Copy(&'a Path, u64),
}

impl<'a> File<'a> {
    fn content(&self) -> io::Result<Content<'a>> {
        Ok(match &self.body {
            Body::Bytes(render) => Content::Bytes(render()?),
            Body::Copy(wheel) => Content::Copy(wheel.path, wheel.size),
        })
    }
}

impl Content<'_> {
    /// A wheel's path holds its hash, so its size is enough to tell a whole copy.
    fn is_at(&self, path: &Path) -> bool {
        match self {
            Self::Bytes(bytes) => std::fs::read(path).is_ok_and(|found| found == *bytes),
            Self::Copy(_, size) => path.metadata().is_ok_and(|found| found.len() == *size),
        }
    }
}

/// Someone else's file may stay in our place only if it already is what we would write.
fn ensure_free(site: &Path, file: &File<'_>) -> Result<(), Error> {
    let path = site.join(&file.path);
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(_) if file.content()?.is_at(&path) => Ok(()),
        _ => Err(Error::NotOurs(
            path.ancestors()
                .find(|blocker| blocker.symlink_metadata().is_ok())
                .unwrap_or(&path)
                .to_owned(),
        )),
    }
}

/// Returns how many files it wrote.
fn replace(site: &Path, temporary: &Path, file: &File<'_>) -> io::Result<usize> {
    let (path, content) = (site.join(&file.path), file.content()?);
    if content.is_at(&path) {
        return Ok(0);
    }
    write(temporary, &content)?;
    with_folder(&path, || fs_err::rename(temporary, &path))?;
    Ok(1)
}

fn write(path: &Path, content: &Content<'_>) -> io::Result<()> {
    with_folder(path, || match content {
        Content::Bytes(bytes) => fs_err::write(path, bytes),
        // `fs::copy` would carry over a mode that hides the wheel from a web server.
        Content::Copy(wheel, _) => {
            let mut copy = fs_err::File::create(path)?;
            io::copy(fs_err::File::open(wheel)?.file_mut(), copy.file_mut()).map(drop)
        }
    })
}

/// Runs `create`, and makes the folder of `path` only if that turns out to be missing.
fn with_folder(path: &Path, create: impl Fn() -> io::Result<()>) -> io::Result<()> {
    match (create(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs_err::create_dir_all(folder).and_then(|()| create())
        }
        (result, _) => result,
    }
}

/// Pages go before the wheels that they link to. A folder goes once it is empty.
fn remove(site: &Path, mut stale: Vec<&str>) -> io::Result<()> {
    stale.sort_unstable_by_key(|path| {
        (path.starts_with("files/"), path.matches('/').count(), *path)
    });
    for relative in stale.into_iter().map(Path::new) {
        ignore(
            ErrorKind::NotFound,
            fs_err::remove_file(site.join(relative)),
        )?;
        for folder in relative
            .ancestors()
            .skip(1)
            .filter(|folder| !folder.as_os_str().is_empty())
        {
            if std::fs::remove_dir(site.join(folder))
                .is_err_and(|error| error.kind() != ErrorKind::NotFound)
            {
                break;
            }
        }
    }
    Ok(())
}

fn ignore(kind: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == kind {
            Ok(())
        } else {
            Err(error)
        }
    })
}
