//! Writing a site so that it installs at every moment, and so that nothing of the user's is lost.
//!
//! Every file that differs is first written to a draft, a hidden folder with the site's layout.
//! Whatever fails there, such as a full disk, leaves the site as it was. The drafts are then renamed
//! into place, stage by stage, and the files that are no longer needed go last.

mod copies;
mod draft;
pub(crate) mod removals;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::copies::VerifiedCopies;
use self::draft::Draft;
use crate::render::{Body, File, LocalWheel, Stage};
use crate::sources::ledger::{Ledger, LedgerError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
    #[error(
        "{0} changed while the site was being built, and the site was left as it was\nhelp: build again once the wheel is whole"
    )]
    WheelChanged(PathBuf),
    #[error(
        "two files of the site would have the path {0}, so nothing was written\nhelp: this is a bug in wheelgrid; please report it with your catalog"
    )]
    SamePath(String),
}

/// How many files a run changed.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub written: usize,
    pub removed: usize,
}

/// A rename from the draft into the site.
#[derive(Clone, Copy)]
struct Move<'a> {
    stage: Stage,
    /// A changed file, or the highest folder above it that the site does not have yet.
    path: &'a str,
}

pub(crate) fn publish(folder: &Path, mut files: Vec<File<'_>>) -> Result<Changes, Error> {
    files.sort_by_key(|file| file.stage);
    let planned = unique_paths(&files)?;
    fs_err::create_dir_all(folder)?;
    let _turn = wait_for_turn(folder);
    let ledger = Ledger::read(folder)?;
    let site = Site {
        folder,
        owned: ledger.paths().collect(),
        copies: VerifiedCopies::of(folder),
    };

    let draft = Draft::new(folder)?;
    let drafted: Vec<_> = files
        .par_iter()
        .map(|file| site.draft_if_changed(file, &draft))
        .collect::<Result<_, _>>()?;
    let moves = drafted.into_iter().flatten().collect_vec();

    // The ledger names a file before it exists, so that a killed run leaves nothing unclaimed.
    if !planned.is_subset(&site.owned) {
        write_ledger(&draft, planned.union(&site.owned).copied())?;
    }
    move_into_site(&draft, &moves)?;
    let stale = site.owned.difference(&planned).copied().collect_vec();
    if !stale.is_empty() {
        remove(folder, &stale)?;
        write_ledger(&draft, planned.iter().copied())?;
    }
    site.copies.remember(&files);
    Ok(Changes {
        written: moves.len(),
        removed: stale.len(),
    })
}

fn unique_paths<'f>(files: &'f [File<'_>]) -> Result<FxHashSet<&'f str>, Error> {
    let mut paths = FxHashSet::default();
    for file in files {
        if file.path == Ledger::FILE || !paths.insert(file.path.as_str()) {
            return Err(Error::SamePath(file.path.clone()));
        }
    }
    Ok(paths)
}

/// Waits until no other run is writing the site, and keeps others waiting until the result is dropped.
/// Windows cannot open a folder and some file systems have no locks, so there runs do not take turns.
fn wait_for_turn(site: &Path) -> Option<std::fs::File> {
    let folder = std::fs::File::open(site).ok()?;
    folder.lock().ok()?;
    Some(folder)
}

/// The site as it was before this run.
struct Site<'a> {
    folder: &'a Path,
    /// The paths in its ledger.
    owned: FxHashSet<&'a str>,
    copies: VerifiedCopies<'a>,
}

/// A planned file, once it is rendered.
enum Content<'a> {
    Bytes(Vec<u8>),
    Copy(LocalWheel<'a>),
}

impl Site<'_> {
    /// Writes `file` to the draft, unless the site already has these very bytes.
    fn draft_if_changed<'f>(
        &self,
        file: &'f File<'_>,
        draft: &Draft<'_>,
    ) -> Result<Option<Move<'f>>, Error> {
        let path = file.path.as_str();
        let content = match &file.body {
            Body::Bytes(render) => Content::Bytes(render()?),
            Body::Copy(wheel) => Content::Copy(*wheel),
        };
        let is_ours = self.owned.contains(path);
        if is_ours && self.has(path, &content) {
            return Ok(None);
        }
        let moved = match self.first_missing_part(path)? {
            Some(missing) => missing,
            None if is_ours => path,
            None if self.can_adopt(path, &content) => return Ok(None),
            None => return Err(self.in_the_way(path)),
        };
        match content {
            Content::Bytes(bytes) => draft.write(path, &bytes)?,
            Content::Copy(wheel) => draft.copy(path, wheel)?,
        }
        Ok(Some(Move {
            stage: file.stage,
            path: moved,
        }))
    }

    fn has(&self, path: &str, content: &Content<'_>) -> bool {
        match content {
            Content::Bytes(bytes) => {
                std::fs::read(self.folder.join(path)).is_ok_and(|found| found == *bytes)
            }
            Content::Copy(wheel) => self.copies.is_right(path, *wheel),
        }
    }

    /// Someone else's file becomes ours if it already is what we would write. The original of a
    /// wheel never does, since a later run would delete it as a copy.
    fn can_adopt(&self, path: &str, content: &Content<'_>) -> bool {
        if let Content::Copy(wheel) = content
            && wheel.path.canonicalize().ok() == self.folder.join(path).canonicalize().ok()
        {
            return false;
        }
        self.has(path, content)
    }

    /// The shortest of `a`, `a/b` and `a/b/c` that the site lacks. None if it has them all.
    fn first_missing_part<'p>(&self, path: &'p str) -> Result<Option<&'p str>, Error> {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        let mut above = "";
        for part in folders.chain([path]) {
            match fs_err::symlink_metadata(self.folder.join(part)) {
                Ok(_) => above = part,
                Err(error) => {
                    return match error.kind() {
                        ErrorKind::NotFound => Ok(Some(part)),
                        ErrorKind::NotADirectory => Err(self.in_the_way(above)),
                        _ => Err(error.into()),
                    };
                }
            }
        }
        Ok(None)
    }

    fn in_the_way(&self, path: &str) -> Error {
        LedgerError::NotOurs(self.folder.join(path)).into()
    }
}

fn write_ledger<'p>(draft: &Draft<'_>, paths: impl Iterator<Item = &'p str>) -> Result<(), Error> {
    draft.write(Ledger::FILE, Ledger::text_of(paths).as_bytes())?;
    draft.move_into_site(Ledger::FILE)
}

/// `moves` is in the order of stages. A new folder moves whole, with the first stage that it holds.
/// That is safe for an index: it links only to its own pages and to wheels, which come before all.
fn move_into_site(draft: &Draft<'_>, moves: &[Move<'_>]) -> Result<(), Error> {
    let moves = moves.iter().unique_by(|it| it.path).collect_vec();
    for stage in moves.chunk_by(|first, second| first.stage == second.stage) {
        stage
            .par_iter()
            .try_for_each(|it| draft.move_into_site(it.path))?;
    }
    Ok(())
}

/// Deletes the `stale` files, and the folders that they leave empty.
fn remove(site: &Path, stale: &[&str]) -> io::Result<()> {
    // A page goes before what it links to: wheels last, and a root before its projects.
    let in_order = stale.iter().sorted_by_key(|path| {
        let is_wheel = path.starts_with("files/");
        let depth = path.matches('/').count();
        (is_wheel, depth)
    });
    for path in in_order {
        match fs_err::remove_file(site.join(path)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => remove_empty_folders_above(site, path),
        }
    }
    Ok(())
}

fn remove_empty_folders_above(site: &Path, path: &str) {
    for (slash, _) in path.rmatch_indices('/') {
        let removed = std::fs::remove_dir(site.join(&path[..slash]));
        if removed.is_err_and(|error| error.kind() != ErrorKind::NotFound) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_files_with_one_path_are_refused_before_anything_is_written() {
        for (first, second) in [("a/b", "a/b"), ("a", Ledger::FILE), ("a", "a/b")] {
            let site = tempfile::tempdir().unwrap();
            let files = vec![
                File::fixed(first, Stage::Wheels, "first"),
                File::fixed(second, Stage::Entry, "second"),
            ];
            assert!(publish(site.path(), files).is_err(), "{first}, {second}");
            assert_eq!(site.path().read_dir().unwrap().count(), 0);
        }
    }
}
