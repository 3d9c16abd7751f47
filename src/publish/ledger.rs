//! The list of the files in a site that wheelgrid wrote, and so may replace or delete.

use std::io::{self, ErrorKind};
use std::path::{Component, Path};

use itertools::Itertools;

use super::Error;

/// Not a dotfile, since deploy tools leave those out.
const FILE: &str = "wheelgrid-files.txt";
const HEADER: &str = "# wheelgrid wrote these files, and changes no others. Format ";
const FORMAT: &str = "1";

pub(super) struct Ledger(String);

impl Ledger {
    pub(super) fn read(site: &Path) -> Result<Self, Error> {
        let path = site.join(FILE);
        let text = match fs_err::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self(String::new())),
            text => text?,
        };
        match text
            .lines()
            .next()
            .and_then(|header| header.strip_prefix(HEADER))
        {
            Some(FORMAT) => Ok(Self(text)),
            Some(_) => Err(Error::Newer(path)),
            None => Err(Error::NotOurs(path)),
        }
    }

    /// A line that would lead out of the site is not one of ours.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        let is_inside = |line: &&str| {
            !line.is_empty()
                && Path::new(line)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_)))
        };
        self.0.lines().skip(1).filter(is_inside)
    }

    pub(super) fn write<'p>(
        site: &Path,
        scratch: &Path,
        paths: impl Iterator<Item = &'p str>,
    ) -> io::Result<()> {
        fs_err::create_dir_all(scratch)?;
        fs_err::write(
            scratch.join(FILE),
            format!(
                "{HEADER}{FORMAT}\n{}\n",
                paths.sorted_unstable().format("\n")
            ),
        )?;
        fs_err::rename(scratch.join(FILE), site.join(FILE))
    }
}
