//! Labels in text that people wrote for people, which can name a version in order to deny it.
//!
//! A mention that cannot be trusted claims `Several`. That says nothing itself, and keeps an outer
//! heading from speaking for a wheel that may be its exception.

use super::{Claim, Label, Merge};
use crate::pytorch::{Accel, Variant};

/// Words that turn a mention around, or put it in the past.
const DOUBTS: &[&str] = &[
    "after",
    "before",
    "broken",
    "bug",
    "crash",
    "crashes",
    "drop",
    "dropped",
    "drops",
    "except",
    "excluding",
    "fails",
    "fix",
    "fixes",
    "incompatible",
    "instead",
    "issue",
    "issues",
    "migrating",
    "migration",
    "never",
    "no",
    "not",
    "removed",
    "t",
    "than",
    "unlike",
    "unsupported",
    "upgrading",
    "without",
];

/// Words that leave a label's meaning as it is.
const FILLERS: &[&str] = &[
    "a",
    "abi3",
    "against",
    "and",
    "bit",
    "build",
    "builds",
    "built",
    "compiled",
    "download",
    "for",
    "have",
    "here",
    "if",
    "install",
    "is",
    "latest",
    "link",
    "needs",
    "nvidia",
    "on",
    "only",
    "please",
    "prebuilt",
    "rebuilt",
    "recommended",
    "release",
    "requires",
    "run",
    "stable",
    "the",
    "this",
    "to",
    "use",
    "users",
    "using",
    "version",
    "versions",
    "wheel",
    "wheels",
    "with",
    "x",
    "you",
];

impl Label {
    /// A heading or a column, which may hold any other words. The GPUs that it names inform `fit`,
    /// and make no variant.
    pub(crate) fn of_heading(text: &str) -> Self {
        let label = Self {
            variant: Variant::default(),
            ..Self::of_tag(text)
        };
        // An aside such as "(no AVX)" does not deny the rest.
        let denies = |part: &str| {
            has_doubt(part) && !Self::of_version(part).is_empty() && !is_only_flavour(part)
        };
        if text.contains([' ', '不']) && text.split(['(', ')']).any(denies) {
            Self::of_version(text).distrusted()
        } else {
            label
        }
    }

    /// Free text, of which a clause counts only when it holds nothing but a label.
    pub(crate) fn of_note(text: &str) -> Self {
        if text.contains("://") || Self::of_version(text).is_empty() {
            return Self::default();
        }
        let is_denied = has_doubt(text);
        let said = text.split([',', ';', ':', '(', ')', '|', '—']).fold(
            Self::default(),
            |said, clause| {
                let label = Self::of_heading(clause);
                let is_trusted = !is_denied && Self::is_all_label(clause);
                // A bare "CPU" among other words is as likely to be about offloading.
                said.and(&if is_trusted {
                    label
                } else {
                    Self {
                        accel: versioned(label.accel),
                        ..label
                    }
                    .distrusted()
                })
            },
        );
        // The clauses of "CUDA 12.6, 12.8" must not read as the first alone.
        let whole = Self::of_heading(text);
        Self {
            accel: unless_list(said.accel, whole.accel),
            torch: unless_list(said.torch, whole.torch),
            cxx11abi: said.cxx11abi,
            ..Self::default()
        }
    }

    /// What is left of it when it may not be about this wheel.
    pub(crate) fn distrusted(&self) -> Self {
        fn blur<T: Merge>(claim: Claim<T>) -> Claim<T> {
            if claim.is_silent() {
                claim
            } else {
                Claim::Several
            }
        }
        Self {
            accel: blur(self.accel),
            torch: blur(self.torch),
            cxx11abi: blur(self.cxx11abi),
            ..Self::default()
        }
    }

    /// Whether `text` has no word that could change what its label means.
    pub(crate) fn is_all_label(text: &str) -> bool {
        Self::unknown_words(text)
            .iter()
            .all(|word| FILLERS.contains(&word.as_str()))
    }

    /// A project's name counts only for a versioned accelerator, as in `spconv-cu126`.
    pub(crate) fn of_project(name: &str) -> Self {
        let accel = name
            .split_once('-')
            .map(|(_, rest)| versioned(Self::of_version(rest).accel));
        Self {
            accel: accel.unwrap_or_default(),
            ..Self::default()
        }
    }
}

fn has_doubt(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.contains(['不', '无'])
        || words.any(|word| DOUBTS.iter().any(|doubt| word.eq_ignore_ascii_case(doubt)))
}

fn is_only_flavour(text: &str) -> bool {
    Label {
        variant: Variant::default(),
        ..Label::of_version(text)
    }
    .is_empty()
}

fn unless_list<T: Merge>(said: Claim<T>, whole: Claim<T>) -> Claim<T> {
    if whole == Claim::Several && !said.is_silent() {
        whole
    } else {
        said
    }
}

fn versioned(claim: Claim<Accel>) -> Claim<Accel> {
    if claim.one().is_some_and(|accel| accel.version.is_none()) {
        Claim::Silent
    } else {
        claim
    }
}
