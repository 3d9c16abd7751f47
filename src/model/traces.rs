//! What a wheel's binaries show of the torch that built them.

use serde::{Deserialize, Serialize};

use crate::python::Dotted;

/// With fewer assertions than this, a library for a torch that the tables lack matches a
/// neighbouring minor too often.
const ENOUGH_ASSERTIONS: usize = 10;

/// The result of comparing a wheel's assertions and imports with those of each minor of torch.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TorchTraces {
    /// The oldest and the newest minor that it was compared with. It says nothing of any other.
    pub compared: [Dotted; 2],
    /// The minors that match, oldest first. When there is none, some other torch built it.
    pub candidates: Vec<Dotted>,
    /// How many lines of torch's headers its assertions name.
    pub assertions: usize,
    /// How many symbols it imports from torch.
    pub symbols: usize,
    /// For a binary with the stable ABI, an import that came only with the first candidate.
    pub newest_import: Option<String>,
}

impl TorchTraces {
    /// The minor that built it, if the evidence is enough to say so.
    pub(crate) fn decided(&self) -> Option<Dotted> {
        match self.candidates[..] {
            [only] if self.assertions >= ENOUGH_ASSERTIONS && self.floor().is_none() => Some(only),
            _ => None,
        }
    }

    /// The oldest minor in which a binary with the stable ABI loads.
    pub(crate) fn floor(&self) -> Option<Dotted> {
        self.newest_import.as_ref()?;
        self.candidates.first().copied()
    }

    /// Whether it rules out any minor at all.
    pub(crate) fn is_telling(&self) -> bool {
        let ends = [self.candidates.first(), self.candidates.last()];
        let has_gap = self.candidates.chunk_by(is_followed_by).count() > 1;
        !self.candidates.is_empty() && (has_gap || ends != self.compared.each_ref().map(Some))
    }

    pub(crate) fn was_compared_with(&self, torch: Dotted) -> bool {
        (self.compared[0]..=self.compared[1]).contains(&torch.to_minor())
    }

    /// Whether it shows that the wheel is not for PyTorch's releases of the minor of `torch`.
    pub(crate) fn rules_out(&self, torch: Dotted) -> bool {
        let minor = torch.to_minor();
        if let Some(floor) = self.floor() {
            return minor < floor && self.compared[0] < floor;
        }
        self.was_compared_with(minor)
            && !self.candidates.is_empty()
            && !self.candidates.contains(&minor)
    }

    /// Whether a comparison with minors up to `newest` might give another result.
    pub(crate) fn may_change_with(&self, newest: Dotted) -> bool {
        let last_compared = self.compared[1];
        let last_candidate = self.candidates.last();
        last_compared < newest && last_candidate.is_none_or(|last| *last == last_compared)
    }

    /// The candidates as a phrase: `2.9`, `2.7 or 2.8`, `2.4 to 2.9` or `2.13 or later`.
    pub(crate) fn candidates_text(&self) -> String {
        if let Some(floor) = self.floor() {
            return format!("{floor} or later");
        }
        let mut phrases = Vec::new();
        for run in self.candidates.chunk_by(is_followed_by) {
            match run {
                [first, _, .., last] => phrases.push(format!("{first} to {last}")),
                _ => phrases.extend(run.iter().map(Dotted::to_string)),
            }
        }
        phrases.join(" or ")
    }

    /// What was found in the binary: "its 23 assertion lines and 149 imported symbols".
    pub(crate) fn evidence(&self) -> String {
        if let Some(import) = &self.newest_import {
            return format!("its import of {import}");
        }
        let count = |number: usize, noun: &str| match number {
            1 => format!("1 {noun}"),
            _ => format!("{number} {noun}s"),
        };
        let assertions = count(self.assertions, "assertion line");
        format!(
            "its {assertions} and {}",
            count(self.symbols, "imported symbol")
        )
    }

    /// What follows from the evidence, as a sentence about the wheel without its subject.
    pub(crate) fn finding(&self) -> String {
        let (candidates, evidence) = (self.candidates_text(), self.evidence());
        let [oldest, newest] = self.compared;
        if self.floor().is_some() {
            format!("needs torch {candidates}, by {evidence}")
        } else if self.decided().is_some() {
            format!("was built with torch {candidates}, by {evidence}")
        } else if self.candidates.is_empty() {
            format!("matches no release of torch {oldest} to {newest}, by {evidence}")
        } else {
            format!("matches torch {candidates}, by {evidence}, which is too little to decide")
        }
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "it is given to chunk_by")]
fn is_followed_by(minor: &Dotted, next: &Dotted) -> bool {
    minor.minor().and_then(|number| number.checked_add(1)) == next.minor()
}
