//! Which torch built a wheel, told from the assertions in its libraries and the symbols that they import.

pub(super) mod assertion;
mod tables;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use assertion::Assertion;

use self::tables::Minors;
use super::names;
use crate::model::TorchTraces;
use crate::python::Dotted;

/// From this minor on, PyPI's torch for Linux has the C++11 ABI.
const FIRST_WITH_CXX11_ABI: u16 = 7;

/// What one library has of torch.
pub(super) struct Library<'a> {
    pub path: &'a str,
    pub is_for_windows: bool,
    pub assertions: &'a BTreeSet<Assertion>,
    /// The symbols that it needs torch to define.
    pub imports: &'a [&'a str],
}

/// The newest minor that a wheel is compared with.
pub(crate) fn newest_known_torch() -> Option<Dotted> {
    Minors::all().iter().last()
}

/// What `libraries` that use torch's C++ show.
pub(super) fn traces(libraries: &[Library<'_>]) -> Option<TorchTraces> {
    // Some wheels have a build for each minor, at paths that differ only in a number.
    let mut alternatives = BTreeMap::<String, Vec<Minors>>::new();
    for library in libraries {
        let pattern = library.path.replace(|c: char| c.is_ascii_digit(), "");
        alternatives
            .entry(pattern)
            .or_default()
            .push(library.minors());
    }
    let mut candidates = Minors::all();
    for builds in alternatives.values() {
        // A build that matches nothing is for some other torch, which the list would then lack.
        if builds.contains(&Minors::NONE) {
            candidates = Minors::NONE;
        }
        candidates = candidates & builds.iter().fold(Minors::NONE, |any, build| any | *build);
    }
    summed_up(libraries, candidates.iter().collect())
}

/// What `libraries` that use only the stable ABI show: they load from the first minor that has all
/// their imports.
pub(super) fn stable_traces(libraries: &[Library<'_>]) -> Option<TorchTraces> {
    let imports = libraries.iter().flat_map(|library| library.imports);
    // A function that the tables lack is newer than they are, or is another accelerator's. The
    // floor holds either way.
    let first_minor = |symbol| tables::LINUX.minors_with(symbol).iter().next();
    let (floor, newest_import) = imports
        .filter_map(|symbol| Some((first_minor(symbol)?, *symbol)))
        .max()?;
    let candidates = Minors::all().iter().filter(|minor| *minor >= floor);
    Some(TorchTraces {
        newest_import: Some(newest_import.to_owned()),
        ..summed_up(libraries, candidates.collect())?
    })
}

fn summed_up(libraries: &[Library<'_>], candidates: Vec<Dotted>) -> Option<TorchTraces> {
    let assertions: BTreeSet<_> = libraries.iter().flat_map(|it| it.assertions).collect();
    let symbols: BTreeSet<_> = libraries.iter().flat_map(|it| it.imports).collect();
    Some(TorchTraces {
        compared: [Minors::all().iter().next()?, newest_known_torch()?],
        candidates,
        assertions: assertions.len(),
        symbols: symbols.len(),
        newest_import: None,
    })
}

impl Library<'_> {
    /// The minors that have all of its assertions and imports.
    fn minors(&self) -> Minors {
        let mut minors = Minors::all();
        for assertion in self.assertions {
            minors = minors & tables::minors_asserting_at(assertion.header, assertion.line);
        }
        for symbol in self.imports {
            if let Some(exporting) = self.minors_exporting(symbol) {
                minors = minors & exporting;
            }
        }
        minors
    }

    /// None when the tables cannot tell, since PyPI has no build of torch that would export it.
    fn minors_exporting(&self, symbol: &str) -> Option<Minors> {
        // The C functions are alike on both systems, and only the Linux torch has those for CUDA.
        let table = if self.is_for_windows && !names::is_stable_abi(symbol) {
            tables::WINDOWS
        } else {
            tables::LINUX
        };
        let exporting = table.minors_with(symbol);
        if symbol.contains("cxx11") {
            // PyTorch's own index has builds of the earlier minors with this ABI too.
            return Some(exporting | Minors::all().before(FIRST_WITH_CXX11_ABI));
        }
        let lower = symbol.to_ascii_lowercase();
        let is_of_other_build = lower.contains("hip")
            || lower.contains("xpu")
            || (self.is_for_windows && lower.contains("cuda"));
        if is_of_other_build {
            return None;
        }
        Some(exporting)
    }
}
