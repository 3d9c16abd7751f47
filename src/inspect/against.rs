//! Whether compiled code can load with one build of torch.
//!
//! Resolving is necessary and not sufficient: names say nothing of struct layouts or inlined code.
//! So no verdict is "works", and none feeds the matrix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::Archive;
use super::{Error, Member, member, names, summary};

/// Where a torch wheel has its libraries.
const LIBRARIES: &str = "torch/lib/";

/// What one build of torch offers to an extension.
#[derive(Debug)]
pub(crate) struct TorchLibraries(Vec<Member>);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// With each member that cannot, and why.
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
        match libraries.iter().find(|library| library.linkage.is_none()) {
            None => Ok(Self(libraries)),
            Some(Member { path, problem, .. }) => Err(Error::Corrupt(format!(
                "{path} was not read: {}",
                problem
                    .as_deref()
                    .unwrap_or("only Linux and Windows libraries are")
            ))),
        }
    }

    /// Judges the members of one wheel, or of one installed package.
    pub(crate) fn check(&self, members: &[Member]) -> Verdict {
        let exports: FxHashSet<_> = self.0.iter().flat_map(Member::torch_exports).collect();
        let shipped: FxHashSet<_> = members
            .iter()
            .map(|member| lower_name(&member.path))
            .collect();
        let system = |member: &Member| {
            (
                member.format,
                member.linkage.as_ref().map(|linkage| linkage.machine),
            )
        };
        let judge = |(member, imports): (&Member, Vec<&str>)| {
            let obstacles = if self
                .0
                .iter()
                .any(|library| system(library) == system(member))
            {
                let libraries = member
                    .needed()
                    .filter(|library| !shipped.contains(&lower_name(library)));
                let symbols = imports
                    .into_iter()
                    .filter(|symbol| !exports.contains(symbol))
                    .map(names::demangle);
                let symbols = symbols
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(Obstacle::Symbol);
                libraries
                    .filter_map(|library| self.lacks(library))
                    .chain(symbols)
                    .collect()
            } else {
                vec![Obstacle::System]
            };
            (!obstacles.is_empty()).then(|| (member.path.clone(), obstacles))
        };
        match summary::torch_users(members)
            .into_iter()
            .filter_map(judge)
            .collect_vec()
        {
            failing if !failing.is_empty() => Verdict::WillNotLoad(failing),
            _ if members.iter().any(|member| member.linkage.is_none()) => Verdict::Unknown,
            _ => Verdict::NoMissingSymbols,
        }
    }

    fn lacks(&self, library: &str) -> Option<Obstacle> {
        if names::is_torch_library(library) {
            let has_it = self
                .0
                .iter()
                .any(|own| lower_name(&own.path) == lower_name(library));
            return (!has_it).then(|| Obstacle::Library(library.into()));
        }
        let major = names::cuda_runtime(library)?;
        let brought = self
            .0
            .iter()
            .flat_map(Member::needed)
            .find_map(names::cuda_runtime);
        // A torch with a static runtime leaves the extension to find its own.
        let is_static =
            brought.is_none() && self.0.iter().any(|own| own.path.contains("torch_cuda"));
        (brought != Some(major) && !is_static).then(|| Obstacle::Runtime {
            needed: library.into(),
            brought,
        })
    }
}

/// Windows ignores the case of a library's name.
fn lower_name(path: &str) -> String {
    names::file_name(path).to_ascii_lowercase()
}

fn in_wheel(path: &Path) -> Result<Vec<Member>, Error> {
    let (file, size) = super::open(path)?;
    Archive::with(&file, size, |archive| {
        super::members(archive, size, |path| {
            path.strip_prefix(LIBRARIES)
                .is_some_and(names::is_torch_library)
        })
    })
}

fn installed(root: &Path) -> io::Result<Vec<Member>> {
    let Some(folder) = library_folder(root) else {
        return Ok(Vec::new());
    };
    let files: Vec<_> = fs_err::read_dir(&folder)?
        .map_ok(|file| file.file_name())
        .try_collect()?;
    let libraries = files
        .iter()
        .filter_map(|name| name.to_str())
        .filter(|name| names::is_torch_library(name));
    let read = |name: &str| {
        let (file, size) = super::open(&folder.join(name))?;
        member::read_tables(&format!("{LIBRARIES}{name}"), size, &file)
    };
    libraries
        .sorted()
        .collect_vec()
        .into_par_iter()
        .filter_map(|name| read(name).transpose())
        .collect()
}

fn library_folder(root: &Path) -> Option<PathBuf> {
    let pythons = fs_err::read_dir(root.join("lib"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|python| python.path());
    let homes = pythons
        .sorted()
        .chain([root.join("Lib")])
        .map(|python| python.join("site-packages"));
    let packages = [root.to_owned()]
        .into_iter()
        .chain(homes)
        .map(|packages| packages.join(LIBRARIES));
    packages
        .chain([root.join("lib")])
        .find(|folder| folder.is_dir())
}
