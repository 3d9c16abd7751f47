//! A Python and a platform: with a target, one row of the matrix.

use crate::compat::Environment;
use crate::python::{Baseline, Dotted, Os, Python, System, WheelTags};
use crate::pytorch::Target;

/// `None` stands for any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tag {
    pub system: Option<System>,
    pub python: Option<Python>,
}

impl Tag {
    /// `Linux x86_64, Python 3.12`.
    pub(crate) fn title(self) -> String {
        let system = self
            .system
            .map_or_else(|| "any platform".to_owned(), System::title);
        match self.python {
            Some(python) => format!("{system}, Python {python}"),
            None => system,
        }
    }

    /// Markers cannot tell a free-threaded Python from a regular one, so constraints are no use to it.
    pub(crate) fn needs_direct_urls(self) -> bool {
        self.python.is_some_and(|python| python.free_threaded)
    }

    /// Its machines in `target`. On Linux they have a glibc that is new enough for anything, and so
    /// they have no musl.
    pub(crate) fn environment(self, target: &Target) -> Environment {
        let is_linux = self.system.is_some_and(|system| system.os == Os::Linux);
        Environment {
            python: self.python,
            baseline: is_linux.then(|| Baseline::Glibc(Dotted::new(&[u16::MAX]))),
            ..Environment::of_target(target, self.system)
        }
    }

    /// Whether a wheel with these tags belongs in its row. A row for any Python or platform holds
    /// only wheels that are for any.
    pub(crate) fn shows(self, tags: &WheelTags) -> bool {
        let has_system = self
            .system
            .map_or(tags.is_pure(), |system| tags.runs_on(system));
        has_system
            && self
                .python
                .map_or_else(|| tags.has_open_python(), |python| tags.accepts(python))
    }
}
