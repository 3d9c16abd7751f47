//! A pip requirements file, read as far as a plan needs it. The installer is given the file itself,
//! so its options, URLs, hashes and editable projects mean what they always do.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::python::{ProjectName, Requirement};
use crate::report::Origin;

/// A frozen environment with hashes takes under a megabyte.
const MAX_BYTES: u64 = 4 << 20;
const MAX_FILES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}: it is larger than the limit of {limit} MiB", limit = MAX_BYTES >> 20)]
    TooLarge(Origin),
    #[error("{0}: it is not UTF-8 or UTF-16 text")]
    NotText(Origin),
    #[error("{0}: the files include each other, or are more than {MAX_FILES}")]
    TooManyFiles(Origin),
    #[error(
        "{0}: this includes a file on the web, which may name libraries too\nhelp: download it, and include the copy"
    )]
    Remote(Origin),
    #[error("{0}: `{1}` is not a requirement such as flash-attn or xformers>=0.0.30")]
    BadLine(Origin, String),
}

/// Some files, with all that they include.
#[derive(Default)]
pub(crate) struct RequirementsFiles {
    /// As the user named them.
    pub paths: Vec<PathBuf>,
    pub requirements: Vec<Requirement>,
    /// From the files that `-c` includes.
    pub constraints: Vec<Requirement>,
    /// The projects that a line gives a URL of its own, each with that line's marker.
    pub located: Vec<Requirement>,
    /// The lines that no project file can hold: options, URLs and paths.
    pub other_lines: Vec<(Origin, String)>,
    files_read: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Requirements,
    Constraints,
}

impl RequirementsFiles {
    pub(crate) fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Self {
            paths: paths.to_vec(),
            ..Self::default()
        };
        for path in paths {
            files.add_file(path, Role::Requirements)?;
        }
        Ok(files)
    }

    fn add_file(&mut self, path: &Path, role: Role) -> Result<(), Error> {
        let file = Origin::file(path.display().to_string());
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            return Err(Error::TooManyFiles(file));
        }
        let mut bytes = Vec::new();
        if fs_err::File::open(path)?
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)? as u64
            > MAX_BYTES
        {
            return Err(Error::TooLarge(file));
        }
        // PowerShell's `pip freeze > requirements.txt` writes UTF-16 with a BOM, which this obeys.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(Error::NotText(file));
        }
        for (number, line) in logical_lines(&text) {
            let origin = file.at(number);
            match included(&line) {
                Some((target, _)) if target.contains("://") => return Err(Error::Remote(origin)),
                Some((target, inner)) => {
                    let included = path.with_file_name(target);
                    self.add_file(&included, inner)?;
                    if (role, inner) == (Role::Requirements, Role::Constraints) {
                        self.other_lines
                            .push((origin, format!("-c {}", included.display())));
                    }
                }
                None => self.add_line(line, origin, role)?,
            }
        }
        Ok(())
    }

    fn add_line(&mut self, line: String, origin: Origin, role: Role) -> Result<(), Error> {
        // Options such as `--hash` follow a requirement on its line.
        let without_options = line.split(" --").next().unwrap_or(&line);
        let is_path = without_options.starts_with('.')
            || without_options.contains(['/', '\\'])
            || is_archive(without_options);
        if line.starts_with('-') || is_path || line.contains("${") {
            self.located.extend(located(without_options));
            self.other_lines.push((origin, line));
            return Ok(());
        }
        let Ok(requirement) = without_options.parse() else {
            return Err(Error::BadLine(origin, without_options.to_owned()));
        };
        match role {
            Role::Requirements => self.requirements.push(requirement),
            Role::Constraints => self.constraints.push(requirement),
        }
        Ok(())
    }
}

fn is_archive(text: &str) -> bool {
    [".whl", ".tar.gz", ".zip"]
        .iter()
        .any(|extension| text.trim_end().ends_with(extension))
}

fn located(line: &str) -> Option<Requirement> {
    // pip wants white space after the semicolon, since a URL can hold one too.
    match line.split_once("; ") {
        Some((place, marker)) => format!("{} ; {marker}", located_project(place)?)
            .parse()
            .ok(),
        None => located_project(line).map(Requirement::from),
    }
}

/// The project of `name @ URL`, or of a wheel's path or URL.
fn located_project(line: &str) -> Option<ProjectName> {
    if let Some((name, _)) = line.split_once('@')
        && let Ok(requirement) = name.parse::<Requirement>()
    {
        return Some(requirement.project);
    }
    let (before, _) = line.split_once(".whl")?;
    before
        .rsplit(['/', '\\'])
        .next()?
        .split('-')
        .next()?
        .parse()
        .ok()
}

/// Each line that says something, with its number: without its comment, and joined to the next
/// where it ends in a backslash.
fn logical_lines(text: &str) -> Vec<(u32, String)> {
    let mut lines: Vec<(u32, String)> = Vec::new();
    let mut is_continued = false;
    for (number, raw) in (1..).zip(text.lines()) {
        let line = without_comment(raw);
        let start = line.strip_suffix('\\').unwrap_or(line);
        match lines.last_mut() {
            Some((_, last)) if is_continued => last.push_str(start),
            _ => lines.push((number, start.to_owned())),
        }
        is_continued = start.len() < line.len();
    }
    for (_, line) in &mut lines {
        *line = line.trim().replace('\t', " ");
    }
    lines.retain(|(_, line)| !line.is_empty());
    lines
}

/// A `#` starts a comment only after white space, since a URL can hold one.
fn without_comment(line: &str) -> &str {
    let starts_comment = |at: &usize| {
        line[..*at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    };
    let start = line
        .match_indices('#')
        .map(|(at, _)| at)
        .find(starts_comment);
    &line[..start.unwrap_or(line.len())]
}

/// The file that a line such as `-r base.txt` includes.
fn included(line: &str) -> Option<(&str, Role)> {
    let options = [
        ("--requirement", Role::Requirements),
        ("-r", Role::Requirements),
        ("--constraint", Role::Constraints),
        ("-c", Role::Constraints),
    ];
    options.into_iter().find_map(|(option, role)| {
        let target = line.strip_prefix(option)?.trim_start_matches([' ', '=']);
        Some((target.trim_matches(['"', '\'']), role))
    })
}
