//! Whether compiled code can load with one build of torch.
//!
//! Code whose symbols all resolve may still crash, since names say nothing of struct layouts or
//! inlined code. So no verdict is "works", and none places a wheel in an index.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::Archive;
use super::file::SharedFile;
use super::member::Member;
use super::summary::{TorchUser, torch_users};
use super::{Error, names, read};

/// Where a torch wheel has its libraries.
const LIBRARIES: &str = "torch/lib/";

/// What one build of torch offers to an extension.
#[derive(Debug)]
pub(crate) struct TorchLibraries(Vec<Member>);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// With the path of each member that cannot load, and what stops it.
    WillNotLoad(Vec<(String, Vec<Obstacle>)>),
    NoMissingSymbols,
    /// Nothing is missing from the members that were read, but some were not.
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// It is for another operating system or CPU.
    System,
    /// One of torch's libraries, such as `libc10_cuda.so`, that this build lacks.
    Library(String),
    /// A CUDA runtime library, and the major of the one that this torch brings in its place.
    Runtime {
        needed: String,
        brought: Option<u16>,
    },
    /// Demangled.
    Symbol(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System => write!(f, "is for another operating system or CPU than this torch"),
            Self::Library(library) => write!(f, "needs {library}, which this torch lacks"),
            Self::Runtime {
                needed,
                brought: Some(major),
            } => {
                write!(f, "needs {needed}; this torch brings CUDA {major}")
            }
            Self::Runtime {
                needed,
                brought: None,
            } => write!(f, "needs {needed}; this torch brings no CUDA"),
            Self::Symbol(symbol) => write!(f, "needs the missing symbol {symbol}"),
        }
    }
}

impl TorchLibraries {
    /// Reads a torch wheel, or the torch in an environment, a `site-packages` or a `torch` folder.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let libraries = if path.is_dir() {
            installed(path)?
        } else {
            in_wheel(path)?
        };
        if libraries.is_empty() {
            return Err(Error::Corrupt("it holds no torch".into()));
        }
        if let Some(unread) = libraries.iter().find(|library| library.linkage.is_none()) {
            let reason = unread.problem.as_deref();
            let reason = reason.unwrap_or("only Linux and Windows libraries are");
            return Err(Error::Corrupt(format!(
                "{} was not read: {reason}",
                unread.path
            )));
        }
        Ok(Self(libraries))
    }

    /// Judges the members of one wheel, or of one installed package.
    pub(crate) fn check(&self, members: &[Member]) -> Verdict {
        let exports = self.0.iter().flat_map(Member::torch_exports).collect();
        let shipped = members.iter().map(|it| lower_name(&it.path)).collect();
        let mut failing = Vec::new();
        for user in torch_users(members) {
            let obstacles = self.obstacles(&user, &exports, &shipped);
            if !obstacles.is_empty() {
                failing.push((user.member.path.clone(), obstacles));
            }
        }
        if !failing.is_empty() {
            Verdict::WillNotLoad(failing)
        } else if members.iter().any(|member| member.linkage.is_none()) {
            Verdict::Unknown
        } else {
            Verdict::NoMissingSymbols
        }
    }

    /// `exports` are this torch's symbols, and `shipped` the libraries that come with `user`.
    fn obstacles(
        &self,
        user: &TorchUser<'_>,
        exports: &FxHashSet<&str>,
        shipped: &FxHashSet<String>,
    ) -> Vec<Obstacle> {
        if !self
            .0
            .iter()
            .any(|own| is_for_same_system(own, user.member))
        {
            return vec![Obstacle::System];
        }
        let mut obstacles = Vec::new();
        for library in user.member.needed() {
            if !shipped.contains(&lower_name(library)) {
                obstacles.extend(self.missing_library(library));
                obstacles.extend(self.missing_runtime(library));
            }
        }
        let missing = user.imports.iter().filter(|it| !exports.contains(*it));
        let missing: BTreeSet<_> = missing.map(|symbol| names::demangle(symbol)).collect();
        obstacles.extend(missing.into_iter().map(Obstacle::Symbol));
        obstacles
    }

    /// An obstacle, if `needed` is one of torch's libraries and this build lacks it.
    fn missing_library(&self, needed: &str) -> Option<Obstacle> {
        let is_needed_one = |own: &Member| own.file_name().eq_ignore_ascii_case(needed);
        if !names::is_torch_library(needed) || self.0.iter().any(is_needed_one) {
            return None;
        }
        Some(Obstacle::Library(needed.into()))
    }

    /// An obstacle, if `needed` is a CUDA runtime and this build brings another or none.
    fn missing_runtime(&self, needed: &str) -> Option<Obstacle> {
        let major = names::cuda_runtime(needed)?;
        let mut torch_needs = self.0.iter().flat_map(Member::needed);
        let brought = torch_needs.find_map(names::cuda_runtime);
        // A CUDA torch that needs no runtime has one linked in, and leaves an extension to find its own.
        let is_cuda_build = self.0.iter().any(|own| own.path.contains("torch_cuda"));
        if brought == Some(major) || (brought.is_none() && is_cuda_build) {
            return None;
        }
        let needed = needed.into();
        Some(Obstacle::Runtime { needed, brought })
    }
}

fn is_for_same_system(first: &Member, second: &Member) -> bool {
    let cpu = |member: &Member| member.linkage.as_ref().map(|linkage| linkage.machine);
    first.format == second.format && cpu(first) == cpu(second)
}

/// Windows ignores the case of a library's name.
fn lower_name(path: &str) -> String {
    names::file_name(path).to_ascii_lowercase()
}

fn in_wheel(path: &Path) -> Result<Vec<Member>, Error> {
    let file = SharedFile::open(path)?;
    Archive::with(&file.reader, file.size, |archive| {
        read::members(archive, file.size, |path| {
            path.strip_prefix(LIBRARIES)
                .is_some_and(names::is_torch_library)
        })
    })
}

fn installed(root: &Path) -> io::Result<Vec<Member>> {
    let Some(folder) = library_folder(root) else {
        return Ok(Vec::new());
    };
    let mut libraries = Vec::new();
    for entry in fs_err::read_dir(&folder)? {
        if let Ok(name) = entry?.file_name().into_string()
            && names::is_torch_library(&name)
        {
            libraries.push(name);
        }
    }
    libraries.sort();
    let read = |name: String| {
        let file = SharedFile::open(&folder.join(&name))?;
        read::tables_only(&format!("{LIBRARIES}{name}"), file.size, &file.reader)
    };
    let members = libraries.into_par_iter().map(read);
    members.filter_map(Result::transpose).collect()
}

fn library_folder(root: &Path) -> Option<PathBuf> {
    // `root` may be a site-packages folder,
    let mut candidates = vec![root.join(LIBRARIES)];
    // an environment, with `lib/python3.X` or, on Windows, `Lib`,
    let entries = fs_err::read_dir(root.join("lib")).into_iter().flatten();
    let pythons = entries.filter_map(|entry| Some(entry.ok()?.path()));
    for python in pythons.sorted().chain([root.join("Lib")]) {
        candidates.push(python.join("site-packages").join(LIBRARIES));
    }
    // or torch's own folder.
    candidates.push(root.join("lib"));
    candidates.into_iter().find(|folder| folder.is_dir())
}
