//! A wheel's compatibility tags, matched as `packaging.tags` matches them for CPython 3.
//!
//! A tag that we do not know (PyPy, Python 2, Android) matches nothing here. Its wheel still
//! enters the index, where the installer judges it.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Os, Platform, Python, System};

/// What a Python tag and an ABI tag allow together. Installers prefer them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Interpreters {
    /// `cp311-cp311`
    Exactly(Python),
    /// `cp39-abi3` and `cp315-abi3t`: that minor and later.
    StableFrom(Python),
    /// `cp310-none`: that minor alone.
    Minor(u8),
    /// `py39-none`, `py3-none`
    From(u8),
}

impl Interpreters {
    fn parse(python: &str, abi: &str) -> Option<Self> {
        if let Some(minor) = python.strip_prefix("py3") {
            let minor = if minor.is_empty() {
                0
            } else {
                minor.parse().ok()?
            };
            return (abi == "none").then_some(Self::From(minor));
        }
        let minor = python.strip_prefix("cp3")?.parse().ok()?;
        let threaded = Python {
            minor,
            free_threaded: true,
        };
        match (abi, abi.strip_prefix(python)) {
            ("none", _) => Some(Self::Minor(minor)),
            ("abi3", _) => Some(Self::StableFrom(Python::regular(minor))),
            ("abi3t", _) => Some(Self::StableFrom(threaded)),
            (_, Some("" | "m")) => Some(Self::Exactly(Python::regular(minor))),
            (_, Some("t")) => Some(Self::Exactly(threaded)),
            _ => None,
        }
    }

    fn lowest(self) -> Python {
        match self {
            Self::Exactly(python) | Self::StableFrom(python) => python,
            Self::Minor(minor) | Self::From(minor) => Python::regular(minor),
        }
    }

    fn is_open(self) -> bool {
        matches!(self, Self::StableFrom(_) | Self::From(_))
    }

    fn accepts(self, python: Python) -> bool {
        match self {
            Self::Exactly(only) => python == only,
            Self::StableFrom(floor) => {
                python.free_threaded == floor.free_threaded && python >= floor
            }
            Self::Minor(minor) => python.minor == minor,
            Self::From(minor) => python.minor >= minor,
        }
    }
}

/// The expanded tag set of one wheel.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WheelTags {
    interpreters: SmallVec<[Interpreters; 2]>,
    platforms: SmallVec<[Platform; 1]>,
    any_platform: bool,
}

impl WheelTags {
    /// Each argument may be a compressed set, such as `py2.py3`.
    pub(crate) fn parse(pythons: &str, abis: &str, platforms: &str) -> Self {
        let pairs = pythons
            .split('.')
            .flat_map(|python| abis.split('.').map(move |abi| (python, abi)));
        let mut tags = Self {
            interpreters: pairs
                .filter_map(|(python, abi)| Interpreters::parse(python, abi))
                .collect(),
            platforms: platforms.split('.').flat_map(Platform::all_in).collect(),
            any_platform: platforms.split('.').any(|platform| platform == "any"),
        };
        // The most lenient tag for a system is the one that decides.
        tags.platforms.sort_unstable();
        tags.platforms.dedup_by_key(|platform| {
            (
                platform.system,
                platform.baseline.map(|kind| std::mem::discriminant(&kind)),
            )
        });
        tags.interpreters.sort_unstable();
        tags
    }

    /// The tags of something that is no wheel, as far as its Python and system are known.
    pub(crate) fn of(python: Option<Python>, system: Option<System>) -> Self {
        Self {
            interpreters: python.map(Interpreters::Exactly).into_iter().collect(),
            platforms: system
                .map(|system| Platform {
                    system,
                    baseline: None,
                })
                .into_iter()
                .collect(),
            any_platform: false,
        }
    }

    /// `py3-none-any`
    pub(crate) fn pure() -> Self {
        Self::parse("py3", "none", "any")
    }

    /// How specific the best tag for `python` is, lowest first; none when no tag accepts it.
    pub(crate) fn rank_for(&self, python: Python) -> Option<u8> {
        self.interpreters
            .iter()
            .find(|tag| tag.accepts(python))
            .map(|tag| match tag {
                Interpreters::Exactly(_) => 0,
                Interpreters::StableFrom(_) => 1,
                Interpreters::Minor(_) => 2,
                Interpreters::From(_) => 3,
            })
    }

    pub(crate) fn accepts(&self, python: Python) -> bool {
        self.rank_for(python).is_some()
    }

    /// Each Python that a tag names, and whether later ones will do too.
    pub(crate) fn pythons(&self) -> impl Iterator<Item = (Python, bool)> + Clone {
        self.interpreters
            .iter()
            .map(|tag| (tag.lowest(), tag.is_open()))
    }

    /// Whether it is also for Pythons that are not released yet, as an abi3 wheel is.
    pub(crate) fn has_open_python(&self) -> bool {
        self.interpreters.iter().any(|tag| tag.is_open())
    }

    pub(crate) fn platforms(&self) -> &[Platform] {
        &self.platforms
    }

    /// The system that it is for, or the first of several.
    pub(crate) fn system(&self) -> Option<System> {
        self.platforms.first().map(|platform| platform.system)
    }

    /// Whether a platform tag names `os`.
    pub(crate) fn is_for(&self, os: Os) -> bool {
        self.platforms
            .iter()
            .any(|platform| platform.system.os == os)
    }

    /// Tagged `any`, as a wheel without compiled code is.
    pub(crate) fn is_pure(&self) -> bool {
        self.any_platform
    }

    pub(crate) fn runs_on(&self, system: System) -> bool {
        self.any_platform
            || self
                .platforms
                .iter()
                .any(|platform| platform.system == system)
    }

    /// Whether some machine takes both wheels.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let shares_system = self.is_pure()
            || other.is_pure()
            || self
                .platforms
                .iter()
                .any(|platform| other.runs_on(platform.system));
        let mut lowest = self.pythons().chain(other.pythons());
        shares_system && lowest.any(|(python, _)| self.accepts(python) && other.accepts(python))
    }

    /// `3.11`, `3.9+` or `3.10, 3.11`.
    pub(crate) fn python_text(&self) -> String {
        let text = |(python, open): (Python, bool)| match (python.minor, open) {
            (0, _) => "3".to_owned(),
            (_, true) => format!("{python}+"),
            (_, false) => python.to_string(),
        };
        or_other(self.pythons().map(text))
    }

    /// `linux_x86_64` or `any`.
    pub(crate) fn system_text(&self) -> String {
        if self.any_platform {
            return "any".to_owned();
        }
        or_other(
            self.platforms
                .iter()
                .map(|platform| platform.system.to_string()),
        )
    }
}

fn or_other(texts: impl Iterator<Item = String>) -> String {
    texts
        .dedup()
        .reduce(|all, next| all + ", " + &next)
        .unwrap_or_else(|| "other".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::python::{Baseline, Dotted};

    fn accepted(python: &str, abi: &str) -> String {
        let tags = WheelTags::parse(python, abi, "any");
        let all = ["3.8", "3.9", "3.10", "3.13", "3.13t", "3.15t"];
        let accepted = all
            .into_iter()
            .filter(|python| tags.accepts(python.parse().unwrap()));
        accepted.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn python_and_abi_tags_match_as_installers_match_them() {
        assert_eq!(accepted("cp313", "cp313"), "3.13");
        assert_eq!(accepted("cp313", "cp313t"), "3.13t");
        assert_eq!(accepted("cp39", "abi3"), "3.9 3.10 3.13");
        assert_eq!(accepted("cp315", "abi3.abi3t"), "3.15t");
        assert_eq!(accepted("py39", "none"), "3.9 3.10 3.13 3.13t 3.15t");
        assert_eq!(accepted("cp39", "none"), "3.9");
        assert_eq!(accepted("py2.py3", "none"), "3.8 3.9 3.10 3.13 3.13t 3.15t");
        assert_eq!(accepted("cp38.cp310", "cp38.cp310"), "3.8 3.10");
        assert_eq!(accepted("py3", "60301"), "");
        assert_eq!(accepted("pp310", "pypy310_pp73"), "");
    }

    #[test]
    fn a_platform_set_keeps_its_lowest_floor_in_any_order() {
        let parse = |platforms| WheelTags::parse("cp311", "cp311", platforms);
        let tags = parse("manylinux_2_28_x86_64.manylinux2014_x86_64");
        assert_eq!(tags, parse("manylinux_2_17_x86_64.manylinux_2_28_x86_64"));
        assert_eq!(
            tags.platforms()[0].baseline,
            Some(Baseline::Glibc(Dotted::new(&[2, 17])))
        );
        assert_eq!(
            parse("macosx_11_0_universal2").system_text(),
            "macosx_x86_64, macosx_arm64"
        );
        assert_eq!(
            parse("musllinux_1_2_aarch64").platforms()[0]
                .baseline
                .unwrap()
                .to_string(),
            "musl 1.2"
        );
    }
}
