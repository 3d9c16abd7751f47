//! What a label says on one axis, which may be nothing, one thing, or too much.

use crate::python::{Cpu, Dotted, Os};
use crate::pytorch::{Accel, Torch};

/// Values of which two can be compatible without being equal.
pub(crate) trait Merge: Copy + PartialEq {
    /// The more precise of two compatible values; none when they conflict.
    fn merge(self, weaker: Self) -> Option<Self> {
        (self == weaker).then_some(self)
    }

    /// Whether it stands for many builds of torch, as `cuda12` and `>=2.9` do.
    fn is_range(self) -> bool {
        false
    }
}

impl Merge for bool {}
impl Merge for Os {}
impl Merge for Cpu {}

impl Merge for Dotted {
    fn merge(self, weaker: Self) -> Option<Self> {
        if weaker.covers(self) {
            Some(self)
        } else {
            self.covers(weaker).then_some(weaker)
        }
    }
}

impl Merge for Accel {
    fn is_range(self) -> bool {
        self.version
            .is_some_and(|version| version.minor().is_none())
    }

    fn merge(self, weaker: Self) -> Option<Self> {
        let version = match (self.version, weaker.version) {
            (Some(ours), Some(theirs)) => Some(
                ours.merge(theirs)
                    .or_else(|| (ours.to_minor() == theirs.to_minor()).then_some(ours))?,
            ),
            (ours, theirs) => ours.or(theirs),
        };
        (self.backend == weaker.backend).then_some(Self { version, ..self })
    }
}

impl Merge for Torch {
    fn is_range(self) -> bool {
        self.is_floor()
    }

    fn merge(self, weaker: Self) -> Option<Self> {
        match (self.is_floor(), weaker.is_floor()) {
            (true, true) => return Some(self.max(weaker)),
            // A claim of one minor narrows a floor, whichever of the two is stronger.
            (true, false) => return self.covers(weaker.version).then_some(weaker),
            (false, true) => return weaker.covers(self.version).then_some(self),
            (false, false) => {}
        }
        if !self.covers(weaker.version) {
            return None;
        }
        // Installers enforce an exact pin, whatever patch a label names.
        if let Some(exact) = [self, weaker].into_iter().find(|torch| torch.is_exact()) {
            return Some(exact);
        }
        let version = self.version.merge(weaker.version).unwrap_or(self.version);
        Some(Self {
            version,
            reach: self.reach.max(weaker.reach),
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Claim<T> {
    #[default]
    Silent,
    One(T),
    /// A spelling with two readings, such as `torch210`.
    Either(T, T),
    /// A list, such as "CUDA 12.6, 12.8". It says nothing about any one wheel.
    Several,
    /// A limit, such as "prior to 2.7". It too says nothing about any one wheel.
    Bound(T),
}

impl<T: Merge> Claim<T> {
    pub(crate) fn one(self) -> Option<T> {
        if let Self::One(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub(crate) fn is_silent(self) -> bool {
        matches!(self, Self::Silent)
    }

    /// Whether it speaks of the axis, and yet names no value for a wheel.
    pub(crate) fn is_vague(self) -> bool {
        matches!(self, Self::Several | Self::Bound(_))
    }

    pub(crate) fn readings(self) -> impl Iterator<Item = T> {
        match self {
            Self::One(only) => [Some(only), None],
            Self::Either(first, second) => [Some(first), Some(second)],
            Self::Silent | Self::Several | Self::Bound(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// What two parts of one text say together.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Silent, only) | (only, Self::Silent) => return only,
            (Self::Bound(_), _) => return self,
            (_, Self::Bound(_)) => return other,
            _ => {}
        }
        let mut shared = self
            .readings()
            .filter_map(|ours| other.readings().find_map(|theirs| ours.merge(theirs)));
        match (shared.next(), shared.next()) {
            (Some(first), Some(second)) if first != second => Self::Either(first, second),
            (Some(only), _) => Self::One(only),
            _ => Self::Several,
        }
    }

    pub(crate) fn contradicts(self, other: Self) -> bool {
        !self.is_vague() && !other.is_vague() && self.and(other) == Self::Several
    }

    /// What an inner heading or folder says within an outer one. The inner wins a conflict.
    pub(crate) fn within(self, outer: Self) -> Self {
        let merged = self.and(outer);
        if merged.is_vague() && !self.is_silent() {
            self
        } else {
            merged
        }
    }
}

impl<T> From<Option<T>> for Claim<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Silent, Self::One)
    }
}
