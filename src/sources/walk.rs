//! Walking a folder of the user's: through links, past what is hidden, and never in a circle.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::report::{Code, Origin, Report};

/// The folder `root` and everything under it, in the order of their paths.
pub(super) struct Walk {
    entries: walkdir::IntoIter,
    /// The root, with its symbolic links resolved.
    real_root: PathBuf,
    /// Where each link that was followed really lies.
    followed: FxHashSet<PathBuf>,
}

impl Walk {
    /// Fails if `root` itself cannot be listed.
    pub(super) fn new(root: &Path) -> io::Result<Self> {
        fs_err::read_dir(root)?;
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        Ok(Self {
            entries: walk.into_iter(),
            real_root: fs_err::canonicalize(root)?,
            followed: FxHashSet::default(),
        })
    }

    /// The root's own name, also when it was given as `.`.
    pub(super) fn root_name(&self) -> String {
        name_of(&self.real_root)
    }

    /// The next file or folder. Whatever cannot be read on the way there is reported.
    pub(super) fn next(&mut self, report: &mut Report) -> Option<DirEntry> {
        loop {
            match self.entries.next()? {
                Ok(entry) if self.is_wanted(&entry) => return Some(entry),
                Ok(entry) if entry.file_type().is_dir() => self.skip_folder(),
                Ok(_) => {}
                // A loop has no `io_error`, and needs no report: all that it leads to is read anyway.
                Err(error) => {
                    let path = error.path().unwrap_or(&self.real_root);
                    if let Some(cause) = error.io_error()
                        && !is_hidden(path)
                    {
                        report_unreadable(path, cause, report);
                    }
                }
            }
        }
    }

    /// Leaves out what is in the folder that `next` has just given.
    pub(super) fn skip_folder(&mut self) {
        self.entries.skip_current_dir();
    }

    fn is_wanted(&mut self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 {
            return true;
        }
        if is_hidden(entry.path()) {
            return false;
        }
        let is_linked_folder = entry.path_is_symlink() && entry.file_type().is_dir();
        !is_linked_folder || self.leads_somewhere_new(entry.path()).unwrap_or(false)
    }

    fn leads_somewhere_new(&mut self, link: &Path) -> io::Result<bool> {
        let target = link.canonicalize()?;
        let real_link = link.with_file_name("").canonicalize()?.join(name_of(link));
        let leads_up = real_link.starts_with(&target) || self.real_root.starts_with(&target);
        // A link such as `latest` leads to a folder that the walk reaches under its own name.
        let is_alias = target
            .strip_prefix(&self.real_root)
            .is_ok_and(|inside| !inside.ancestors().any(is_hidden));
        // Folders that link to each other can be reached in very many ways, so a link counts once.
        Ok(!leads_up && !is_alias && self.followed.insert(real_link))
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(super) fn report_unreadable(path: &Path, cause: &dyn Display, report: &mut Report) {
    let message = match path.read_link() {
        Ok(target) if !path.exists() => format!(
            "it is left out: it links to {}, which cannot be found",
            target.display()
        ),
        _ => format!("it is left out: {cause}"),
    };
    report.push(Code::UnreadablePath, &origin_of(path), message);
}

pub(super) fn origin_of(path: &Path) -> Origin {
    Origin::file(path.display().to_string())
}

/// The last part of `path`. It is empty for a root.
pub(super) fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// `path` below `root`, with `/` between its parts on every system.
pub(super) fn relative(path: &Path, root: &Path) -> String {
    let parts = path.strip_prefix(root).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).join("/")
}
