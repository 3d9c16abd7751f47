//! The label grammar: keywords with numbers, in any order, joined by anything or by nothing.
//!
//! Each method that reads a token takes the text after the keyword, and returns the text after the
//! token. It returns none, and changes nothing, where the text is no such token.

use super::keyword::{Keyword, ends_word, is_hash, keywords_at, leading, skip_joiners};
use super::limit::{self, Limit};
use super::number::{Number, skip_wildcard, unpack};
use super::{Claim, Label, Merge, PythonClaim};
use crate::python::{Dotted, Python};
use crate::pytorch::{Accel, Arch, Backend, GPU_WORDS, Reach, Torch, Variant};

/// Longer text is prose, not a label. The limit also bounds the work on a huge cell.
pub(super) const MAX_LENGTH: usize = 400;

/// Reads `text`, and hands each word that means nothing to `unknown`.
///
/// A number that `text` starts with belongs to the keyword `implied`, such as that of its column.
pub(super) fn scan(implied: Option<Keyword>, text: &str, mut unknown: impl FnMut(&str)) -> Label {
    let mut scanner = Scanner::default();
    if text.is_empty() || text.len() > MAX_LENGTH {
        return scanner.label;
    }
    let text = text.to_ascii_lowercase();
    let mut rest = implied
        .and_then(|keyword| scanner.numbered(keyword, "", &text, None))
        .unwrap_or(&text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
        let (before, word_on) = text.split_at(text.len() - rest.len() + start);
        rest = scanner.word(before, word_on, &mut unknown);
    }
    scanner.finish()
}

#[derive(Default)]
struct Scanner {
    label: Label,
    names_gpu: bool,
}

impl Scanner {
    fn finish(mut self) -> Label {
        // "CPU and GPU wheels" is not about CPU builds alone.
        if self.names_gpu && self.label.accel == Claim::One(Accel::CPU) {
            self.label.accel = Claim::Several;
        }
        self.label.archs.sort();
        self.label.archs.dedup();
        self.label
    }

    /// Reads the word that `text` starts with, and returns what follows it.
    fn word<'a>(&mut self, before: &str, text: &'a str, unknown: &mut impl FnMut(&str)) -> &'a str {
        let word = leading(text, u8::is_ascii_alphanumeric);
        if GPU_WORDS.iter().any(|(name, _)| *name == word) {
            self.add_variant(word);
            return &text[word.len()..];
        }
        if let Some(rest) = self.token(text, limit::sign_at_end(before)) {
            return rest;
        }
        if let Some(rest) = self.limited_tokens(before, text) {
            return rest;
        }
        // A keyword may follow a digit or a commit hash directly, but not the letters of a word.
        for at in 1..word.len() {
            let may_start = word.as_bytes()[at - 1].is_ascii_digit() || is_hash(&word[..at]);
            if may_start && let Some(rest) = self.token(&text[at..], None) {
                unknown(&word[..at]);
                return rest;
            }
        }
        unknown(word);
        &text[word.len()..]
    }

    /// Reads a limit in words, with the versions that it governs: "since torch 2.4 and CUDA 12.1".
    fn limited_tokens<'a>(&mut self, before: &str, text: &'a str) -> Option<&'a str> {
        let (limit, first) = limit::before_keyword(before, text)?;
        // After "Minimum:", the limit governs a whole list.
        let heads_list = text[..text.len() - first.len()].contains(':');
        let separators: &[&str] = if heads_list {
            &[", and ", " and ", " or ", " & ", " + ", "/", " / ", ", "]
        } else {
            &[" and ", " or ", " & ", " + ", "/"]
        };
        let mut rest = self.numbered_token(first, limit)?;
        while let Some(next) = separators.iter().find_map(|it| rest.strip_prefix(it))
            && let Some(after_next) = self.numbered_token(next, limit)
        {
            rest = after_next;
        }
        Some(rest)
    }

    fn numbered_token<'a>(&mut self, text: &'a str, limit: Limit) -> Option<&'a str> {
        keywords_at(text).find_map(|(word, keyword)| {
            self.numbered(keyword, word, &text[word.len()..], Some(limit))
        })
    }

    /// Reads the token that `text` starts with. `lead` is the limit that stands before it.
    fn token<'a>(&mut self, text: &'a str, lead: Option<Limit>) -> Option<&'a str> {
        keywords_at(text).find_map(|(word, keyword)| {
            let rest = &text[word.len()..];
            self.numbered(keyword, word, rest, lead)
                .or_else(|| self.bare(keyword, word, rest))
        })
    }

    /// A keyword with a number, such as `cu128`.
    fn numbered<'a>(
        &mut self,
        keyword: Keyword,
        word: &str,
        rest: &'a str,
        lead: Option<Limit>,
    ) -> Option<&'a str> {
        let number = || Number::after_keyword(rest, lead);
        match keyword {
            Keyword::ShortCuda => self.accel(Backend::Cuda, &number()?),
            Keyword::Backend(backend) => self.accel(backend, &number()?),
            Keyword::Torch => self.torch(&number()?),
            Keyword::Container => self.container(&number()?),
            Keyword::Python => self.python(&number()?),
            Keyword::Arch => self.arch(word, rest, lead),
            _ => None,
        }
    }

    /// A keyword without a number, such as `cpu`.
    fn bare<'a>(&mut self, keyword: Keyword, word: &str, rest: &'a str) -> Option<&'a str> {
        match keyword {
            Keyword::Abi => return Some(self.abi(rest)),
            _ if !ends_word(rest) => return None,
            Keyword::Backend(backend) => {
                let version = None;
                add(
                    &mut self.label.accel,
                    Claim::One(Accel { backend, version }),
                );
            }
            Keyword::AnyGpu => self.names_gpu = true,
            Keyword::OldAbi => add(&mut self.label.cxx11abi, Claim::One(false)),
            Keyword::Flavour => self.add_variant(word),
            Keyword::Os(os) => add(&mut self.label.os, Claim::One(os)),
            Keyword::Cpu(cpu) => add(&mut self.label.cpu, Claim::One(cpu)),
            _ => return None,
        }
        Some(rest)
    }

    fn add_variant(&mut self, word: &str) {
        self.label.variant = self.label.variant.and(&Variant::word(word));
    }

    fn accel<'a>(&mut self, backend: Backend, number: &Number<'a>) -> Option<&'a str> {
        let accel_of = |parts: &[u16]| Accel {
            backend,
            version: Some(Dotted::new(parts)),
        };
        // Each backend takes only the majors that it could have.
        let claim = match (backend, number.version.parts()) {
            (Backend::Cuda, &[digits]) => Claim::One(Accel::packed_cuda(digits)?),
            (Backend::Cuda, parts @ [7..30, ..])
            | (Backend::Rocm | Backend::Musa | Backend::Cann, parts @ [1..10, ..])
            | (Backend::Rocm, parts @ [10..30, _, ..]) => Claim::One(accel_of(parts)),
            (Backend::Rocm | Backend::Musa | Backend::Cann, &[digits]) => unpack(digits, accel_of)?,
            _ => return None,
        };
        // "CUDA 12.3+" is a requirement on the driver, and names no build.
        if number.is_exact() {
            add(&mut self.label.accel, claim);
        } else {
            add(&mut self.label.accel, Claim::Several);
        }
        Some(skip_wildcard(number.rest))
    }

    fn torch<'a>(&mut self, number: &Number<'a>) -> Option<&'a str> {
        if let Some(rest) = self.container(number) {
            return Some(rest);
        }
        let (reach, rest) = nightly(number.rest).unwrap_or((Reach::Release, number.rest));
        let torch_of = |parts: &[u16]| Torch {
            version: Dotted::new(parts),
            reach,
        };
        let named = match number.version.parts() {
            // "Before PyTorch 2" means before 2.0.
            &[major @ 1..10] if number.limit.is_some() => Claim::One(torch_of(&[major, 0])),
            &[digits] => unpack(digits, torch_of)?,
            parts @ [0..10, ..] => Claim::One(torch_of(parts)),
            _ => return None,
        };
        let claim = match number.limit {
            _ if number.is_one_of_several => Claim::Several,
            Some(limit) => limited(named, limit),
            None => named,
        };
        add(&mut self.label.torch, claim);
        Some(self.cuda_after_torch(rest).unwrap_or(rest))
    }

    /// `c128` is CUDA only right after torch's version. Elsewhere it could be part of a hash.
    fn cuda_after_torch<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let digits = text.strip_prefix('c')?;
        if leading(digits, u8::is_ascii_alphanumeric).len() != 3 {
            return None;
        }
        self.accel(Backend::Cuda, &Number::after_keyword(digits, None)?)
    }

    /// NVIDIA numbers its containers by year and month.
    fn container<'a>(&mut self, number: &Number<'a>) -> Option<&'a str> {
        let [19..50, 1..=12] = number.version.parts() else {
            return None;
        };
        self.label.container = Some(number.version);
        Some(number.rest)
    }

    /// `cxx11abiFALSE`, `cxx11 ABI: no`, or `cxx11` alone, which means the new ABI.
    fn abi<'a>(&mut self, text: &'a str) -> &'a str {
        const VALUES: [(&str, bool); 6] = [
            ("true", true),
            ("false", false),
            ("1", true),
            ("0", false),
            ("yes", true),
            ("no", false),
        ];
        let text = skip_joiners(text).strip_prefix("abi").unwrap_or(text);
        for (word, value) in VALUES {
            let Some(rest) = skip_joiners(text).strip_prefix(word) else {
                continue;
            };
            // The short values also start other words, such as `noavx` and `128`.
            let is_long = matches!(word, "true" | "false");
            if is_long || !rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                add(&mut self.label.cxx11abi, Claim::One(value));
                return rest;
            }
        }
        add(&mut self.label.cxx11abi, Claim::One(true));
        text
    }

    fn arch<'a>(&mut self, word: &str, text: &'a str, lead: Option<Limit>) -> Option<&'a str> {
        let text = text.strip_prefix(['_', '-', ' ']).unwrap_or(text);
        let digits = leading(text, u8::is_ascii_digit).len();
        if digits == 0 {
            return None;
        }
        // The letter of `sm90a` or `gfx120x` belongs to it; the `c` of `sm90cu128` does not.
        let letters = leading(&text[digits..], u8::is_ascii_alphabetic).len();
        let (number, rest) = text.split_at(digits + usize::from(letters == 1));
        let arch: Arch = format!("{word}{number}").parse().ok()?;
        // "sm80+" sets a floor, and is no list of what was compiled.
        if lead.is_none() && limit::after_number(rest).is_none() {
            self.add_variant(&arch.to_string());
            self.label.archs.push(arch);
        }
        Some(rest)
    }

    fn python<'a>(&mut self, number: &Number<'a>) -> Option<&'a str> {
        let minor = match *number.version.parts() {
            [3, minor, ..] => minor,
            [digits @ 32..40] => digits - 30,
            [digits @ 310..340] => digits - 300,
            _ => return None,
        };
        let after_t = number
            .rest
            .strip_prefix('t')
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()));
        let python = Python {
            minor: minor.try_into().ok()?,
            free_threaded: after_t.is_some(),
        };
        let rest = after_t.unwrap_or(number.rest);
        let is_abi3 = rest.trim_start_matches(['-', ' ', '(']).starts_with("abi3");
        let claim = if number.is_one_of_several || number.limit == Some(Limit::Bound) {
            Claim::Several
        } else {
            let and_later = is_abi3 || number.limit == Some(Limit::Floor);
            Claim::One(PythonClaim { python, and_later })
        };
        add(&mut self.label.python, claim);
        Some(rest)
    }
}

fn add<T: Merge>(slot: &mut Claim<T>, claim: Claim<T>) {
    *slot = slot.and(claim);
}

/// What `named` claims when it is one end of a range.
pub(super) fn limited(named: Claim<Torch>, limit: Limit) -> Claim<Torch> {
    let floor = |torch: Torch| Torch::and_later(torch.version);
    match (named, limit) {
        (Claim::One(torch), Limit::Floor) => Claim::One(floor(torch)),
        (Claim::Either(first, second), Limit::Floor) => Claim::Either(floor(first), floor(second)),
        (Claim::One(torch) | Claim::Either(torch, _), Limit::Bound) => {
            Claim::Bound(Torch::release(torch.version))
        }
        _ => named,
    }
}

/// Reads the `a0`, `.dev20250101` or `nightly` after torch's number.
fn nightly(text: &str) -> Option<(Reach, &str)> {
    if let Some(rest) = text.strip_prefix("a0")
        && !is_hash(leading(text, u8::is_ascii_alphanumeric))
    {
        return Some((Reach::Nightly(None), rest));
    }
    let text = text.trim_start_matches(['.', '_', '-', ' ', '(']);
    let rest = text.strip_prefix("dev").or(text.strip_prefix("nightly"))?;
    if !ends_word(rest) {
        return None;
    }
    let date = leading(rest, u8::is_ascii_digit);
    Some((Reach::Nightly(date.parse().ok()), &rest[date.len()..]))
}
