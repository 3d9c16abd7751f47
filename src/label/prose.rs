//! Labels in text that people wrote for people, which can name a version in order to deny it.
//!
//! A mention that cannot be trusted claims `Several`. That names no value, and it keeps the heading
//! above from labelling a wheel that may be an exception to it.

use super::keyword::Keyword;
use super::scan::scan;
use super::{Claim, Label, Merge};
use crate::pytorch::{Accel, Torch, Variant};

/// Words that turn a mention around, or put it in the past. The `t` is the end of "doesn't".
#[rustfmt::skip]
const DENIALS: &[&str] = &[
    "broken", "bug", "crash", "crashes", "drop", "dropped", "drops", "except", "excluding", "fails",
    "fix", "fixes", "incompatible", "instead", "issue", "issues", "migrating", "migration", "never",
    "no", "not", "removed", "t", "unlike", "unsupported", "upgrading", "without",
];
const CHINESE_DENIALS: [char; 2] = ['不', '无'];

/// Words that deny a mention too, unless the grammar reads them as part of a limit.
const COMPARISONS: &[&str] = &["after", "before", "prior", "than"];

/// Words that leave a label's meaning as it is.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "a", "abi3", "against", "and", "bit", "build", "builds", "built", "compiled", "download", "for",
    "have", "here", "if", "install", "is", "latest", "link", "needs", "nvidia", "on", "only",
    "please", "prebuilt", "rebuilt", "recommended", "release", "requires", "run", "stable", "the",
    "this", "to", "use", "users", "using", "version", "versions", "wheel", "wheels", "with", "x",
    "you",
];

const CLAUSE_ENDS: [char; 7] = [',', ';', ':', '(', ')', '|', '—'];

impl Label {
    /// A heading, which may hold any other words but a denial. The GPUs that it names inform `fit`,
    /// and make no variant.
    pub(crate) fn of_heading(text: &str) -> Self {
        Self::of_heading_after(None, text)
    }

    /// A heading or a cell, whose first number may belong to the keyword `implied`.
    pub(super) fn of_heading_after(implied: Option<Keyword>, text: &str) -> Self {
        let label = scan(implied, text, |_| {}).without_variant();
        if label.is_empty() {
            return label;
        }
        // A single word, such as `fix-cu128`, is a name.
        let is_prose = implied.is_some() || text.contains([' ', '不']);
        if is_prose && is_denied(implied, text) {
            label.distrusted()
        } else {
            label.without_bare_cuda()
        }
    }

    /// Free text, of which a clause counts only when it holds nothing but a label.
    pub(crate) fn of_note(text: &str) -> Self {
        if text.contains("://") || Self::of_version(text).is_empty() {
            return Self::default();
        }
        let has_denial = has_denial(None, text);
        let mut clauses = Self::default();
        for clause in text.split(CLAUSE_ENDS) {
            let mut label = Self::of_heading(clause);
            if has_denial || !Self::is_all_label(clause) {
                // A bare "CPU" among other words is as likely to be about offloading.
                label.accel = if_versioned(label.accel);
                label = label.distrusted();
            }
            clauses = clauses.and(&label);
        }
        // A list or a limit may span clauses: "CUDA 12.6, 12.8" or "torch 2.7 (or later)".
        let whole = Self::of_heading(text);
        let accel = if whole.accel.is_vague() && !clauses.accel.is_silent() {
            whole.accel
        } else {
            clauses.accel
        };
        let is_floor = whole.torch.readings().any(Torch::is_floor);
        let torch = match clauses.torch {
            _ if matches!(whole.torch, Claim::Bound(_)) => whole.torch,
            Claim::Silent if is_floor && Self::is_all_label(text) => whole.torch,
            Claim::One(_) | Claim::Either(..) | Claim::Bound(_)
                if is_floor || whole.torch.is_vague() =>
            {
                whole.torch
            }
            in_clauses => in_clauses,
        };
        Self {
            accel,
            torch,
            cxx11abi: clauses.cxx11abi,
            ..Self::default()
        }
    }

    /// What is left of it when it may not be about this wheel.
    pub(super) fn distrusted(&self) -> Self {
        fn without_value<T: Merge>(claim: Claim<T>) -> Claim<T> {
            if claim.is_silent() || claim.is_vague() {
                claim
            } else {
                Claim::Several
            }
        }
        Self {
            accel: without_value(self.accel),
            torch: without_value(self.torch),
            cxx11abi: without_value(self.cxx11abi),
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
        let Some((_, suffix)) = name.split_once('-') else {
            return Self::default();
        };
        Self {
            accel: if_versioned(Self::of_version(suffix).accel),
            ..Self::default()
        }
    }

    fn without_variant(self) -> Self {
        Self {
            variant: Variant::default(),
            ..self
        }
    }
}

/// Whether a denial stands beside a label. An aside such as "(no AVX)" does not deny the rest.
fn is_denied(mut implied: Option<Keyword>, text: &str) -> bool {
    for part in text.split(['(', ')']) {
        let implied = implied.take();
        if has_denial(implied, part) && !scan(implied, part, |_| {}).without_variant().is_empty() {
            return true;
        }
    }
    false
}

fn has_denial(implied: Option<Keyword>, text: &str) -> bool {
    let has_any = |wanted: &[&str]| {
        text.split(|c: char| !c.is_ascii_alphanumeric())
            .any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)))
    };
    if text.contains(CHINESE_DENIALS) || has_any(DENIALS) {
        return true;
    }
    let mut has_unread_comparison = false;
    if has_any(COMPARISONS) {
        scan(implied, text, |unknown| {
            has_unread_comparison |= COMPARISONS.contains(&unknown);
        });
    }
    has_unread_comparison
}

fn if_versioned(claim: Claim<Accel>) -> Claim<Accel> {
    match claim {
        Claim::One(Accel { version: None, .. }) => Claim::Silent,
        _ => claim,
    }
}
