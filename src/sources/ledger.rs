//! The ledger: the list, kept in a site, of the files that wheelgrid wrote there.
//!
//! Publishing replaces and deletes only these files, and reading takes none of them as input.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

const HEADER: &str = "# wheelgrid wrote these files, and changes no others. Format ";
const FORMAT: &str = "1";

#[derive(Debug, thiserror::Error)]
pub(crate) enum LedgerError {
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

#[derive(Default)]
pub(crate) struct Ledger(String);

impl Ledger {
    /// Not a dotfile, since deploy tools leave those out.
    pub(crate) const FILE: &str = "wheelgrid-files.txt";

    /// A folder that is no site has an empty ledger.
    pub(crate) fn read(site: &Path) -> Result<Self, LedgerError> {
        let path = site.join(Self::FILE);
        let text = match fs_err::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text?,
        };
        let header = text.lines().next().unwrap_or_default();
        match header.strip_prefix(HEADER) {
            Some(FORMAT) => Ok(Self(text)),
            Some(_) => Err(LedgerError::Newer(path)),
            None => Err(LedgerError::NotOurs(path)),
        }
    }

    /// Relative to the site, with `/` between folders. A line that leads out of the site is ignored.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.lines().skip(1).filter(|line| stays_inside(line))
    }

    /// The text of a ledger that lists `paths`.
    pub(crate) fn text_of<'p>(paths: impl Iterator<Item = &'p str>) -> String {
        let lines = paths.sorted_unstable().format("\n");
        format!("{HEADER}{FORMAT}\n{lines}\n")
    }
}

fn stays_inside(path: &str) -> bool {
    let is_name = |part| matches!(part, Component::Normal(_));
    !path.is_empty() && Path::new(path).components().all(is_name)
}

/// The files that wheelgrid wrote, in whichever sites lie in or around an input.
#[derive(Default)]
pub(super) struct WrittenFiles {
    /// Each folder that was asked about, with its symbolic links resolved.
    real_folders: FxHashMap<PathBuf, PathBuf>,
    /// The folders in which a ledger was looked for.
    searched: FxHashSet<PathBuf>,
    /// The real paths of the ledgers found so far, and of the files that they list.
    files: FxHashSet<PathBuf>,
}

impl WrittenFiles {
    pub(super) fn contains(&mut self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return false;
        };
        if !self.real_folders.contains_key(folder) {
            let Ok(real_folder) = folder.canonicalize() else {
                return false;
            };
            for site in real_folder.ancestors() {
                self.add_ledger_of(site);
            }
            self.real_folders.insert(folder.to_owned(), real_folder);
        }
        self.files.contains(&self.real_folders[folder].join(name))
    }

    fn add_ledger_of(&mut self, site: &Path) {
        if self.searched.insert(site.to_owned())
            && let Ok(ledger) = Ledger::read(site)
        {
            let paths = ledger.paths().chain([Ledger::FILE]);
            self.files.extend(paths.map(|path| site.join(path)));
        }
    }
}
