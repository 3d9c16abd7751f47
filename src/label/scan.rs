//! The label grammar: keywords with numbers, in any order, joined by anything or by nothing.

use super::{Claim, Label, PythonClaim};
use crate::python::{Cpu, Dotted, Os, Python};
use crate::pytorch::{Accel, Arch, Backend, Torch, Variant};
use crate::pytorch::{GPU_WORDS, Reach};

/// Longer text is prose, not a label. The limit also bounds the work on a huge cell.
const MAX_LENGTH: usize = 400;

#[derive(Clone, Copy)]
enum Keyword {
    /// Needs a number.
    ShortCuda,
    Backend(Backend),
    AnyGpu,
    Torch,
    Container,
    Abi,
    OldAbi,
    Arch,
    Flavour,
    Python,
    Os(Os),
    Cpu(Cpu),
}

/// The keywords that start with a letter. One that starts another comes after it.
#[rustfmt::skip]
fn keywords(first: u8) -> &'static [(&'static str, Keyword)] {
    use Keyword as K;
    match first {
        b'a' => &[("avx512", K::Flavour), ("avx2", K::Flavour), ("avx", K::Flavour), ("aarch64", K::Cpu(Cpu::Aarch64)),
                  ("arm64", K::Cpu(Cpu::Aarch64)), ("amd64", K::Cpu(Cpu::X86_64)), ("ascend", K::Backend(Backend::Cann)),
                  ("amd gpu", K::Backend(Backend::Rocm))],
        b'b' => &[("basic", K::Flavour)],
        b'c' => &[("cuda", K::Backend(Backend::Cuda)), ("cu", K::ShortCuda), ("cpu", K::Backend(Backend::Cpu)), ("cpython", K::Python),
                  ("cp", K::Python), ("cxx11", K::Abi), ("c++11", K::Abi), ("cxx98", K::OldAbi), ("cann", K::Backend(Backend::Cann))],
        b'd' => &[("directml", K::Backend(Backend::DirectMl)), ("darwin", K::Os(Os::Mac))],
        b'g' => &[("gfx", K::Arch), ("gpu", K::AnyGpu)],
        b'h' => &[("hip", K::Backend(Backend::Rocm))],
        b'i' => &[("intel gpu", K::Backend(Backend::Xpu)), ("intel arc", K::Backend(Backend::Xpu))],
        b'l' => &[("linux", K::Os(Os::Linux))],
        b'm' => &[("manylinux", K::Os(Os::Linux)), ("musllinux", K::Os(Os::Linux)), ("macosx", K::Os(Os::Mac)), ("macos", K::Os(Os::Mac)),
                  ("metal", K::Backend(Backend::Metal)), ("musa", K::Backend(Backend::Musa))],
        b'n' => &[("noavx", K::Flavour), ("npu", K::Backend(Backend::Cann)), ("neuron", K::Backend(Backend::Neuron)), ("nv", K::Container)],
        b'o' => &[("opencl", K::Backend(Backend::OpenCl))],
        b'p' => &[("pytorch", K::Torch), ("python", K::Python), ("pyt", K::Torch), ("py", K::Python), ("pt", K::Torch),
                  ("precxx11", K::OldAbi), ("pre-cxx11", K::OldAbi)],
        b'r' => &[("rocm-rel", K::Backend(Backend::Rocm)), ("rocmsdk", K::Backend(Backend::Rocm)), ("rocm", K::Backend(Backend::Rocm))],
        b's' => &[("sm", K::Arch), ("sycl", K::Backend(Backend::Sycl))],
        b't' => &[("torch", K::Torch), ("tpu", K::Backend(Backend::Tpu))],
        b'v' => &[("vulkan", K::Backend(Backend::Vulkan))],
        b'w' => &[("windows", K::Os(Os::Windows)), ("win", K::Os(Os::Windows))],
        b'x' => &[("xpu", K::Backend(Backend::Xpu)), ("x86_64", K::Cpu(Cpu::X86_64)), ("x86-64", K::Cpu(Cpu::X86_64)), ("x64", K::Cpu(Cpu::X86_64))],
        _ => &[],
    }
}

fn keywords_at(text: &str) -> impl Iterator<Item = (&'static str, Keyword)> {
    let candidates = text.bytes().next().map_or(&[][..], keywords);
    candidates
        .iter()
        .copied()
        .filter(move |(word, _)| text.starts_with(word))
}

pub(super) fn is_hash(word: &str) -> bool {
    word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads `text`, and hands each word that means nothing to `unknown`.
pub(super) fn scan(text: &str, mut unknown: impl FnMut(&str)) -> Label {
    let mut found = Found::default();
    if text.is_empty() || text.len() > MAX_LENGTH {
        return found.label;
    }
    let lower = text.to_ascii_lowercase();
    let mut rest = lower.as_str();
    while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
        rest = &rest[start..];
        let word = leading(rest, u8::is_ascii_alphanumeric);
        if GPU_WORDS.iter().any(|(name, _)| *name == word) {
            found.label.variant = found.label.variant.and(&Variant::word(word));
            rest = &rest[word.len()..];
            continue;
        }
        // A keyword may follow a digit or a commit hash directly, but not the letters of a word.
        let may_start = |&at: &usize| {
            at == 0 || word.as_bytes()[at - 1].is_ascii_digit() || is_hash(&word[..at])
        };
        let token = (0..word.len())
            .filter(may_start)
            .find_map(|at| Some((at, found.token(&rest[at..])?)));
        let (skipped, after) = token.unwrap_or((word.len(), &rest[word.len()..]));
        if skipped > 0 {
            unknown(&word[..skipped]);
        }
        rest = after;
    }
    if found.names_gpu && found.label.accel == Claim::One(Accel::CPU) {
        found.label.accel = Claim::Several;
    }
    found.label.archs.sort();
    found.label.archs.dedup();
    found.label
}

#[derive(Default)]
struct Found {
    label: Label,
    names_gpu: bool,
}

impl Found {
    /// Takes the token that `text` starts with, and returns what follows it.
    fn token<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        keywords_at(text).find_map(|(word, keyword)| {
            let rest = &text[word.len()..];
            let alone = (!rest.starts_with(|c: char| c.is_ascii_alphabetic())
                || keywords_at(rest).next().is_some())
            .then_some(rest);
            let label = &mut self.label;
            match keyword {
                Keyword::ShortCuda => self.accel(Backend::Cuda, rest),
                Keyword::Backend(backend) => self.accel(backend, rest).or_else(|| {
                    alone.inspect(|_| {
                        add(
                            &mut self.label.accel,
                            Claim::One(Accel {
                                backend,
                                version: None,
                            }),
                        )
                    })
                }),
                Keyword::AnyGpu => alone.inspect(|_| self.names_gpu = true),
                Keyword::Torch => self.torch(rest),
                Keyword::Container => self.container(&Number::after_keyword(rest)?),
                Keyword::Abi => Some(self.abi(rest)),
                Keyword::OldAbi => alone.inspect(|_| add(&mut label.cxx11abi, Claim::One(false))),
                Keyword::Arch => self.arch(word, rest),
                Keyword::Flavour => {
                    alone.inspect(|_| label.variant = label.variant.and(&Variant::word(word)))
                }
                Keyword::Python => self.python(rest),
                Keyword::Os(os) => alone.inspect(|_| add(&mut label.os, Claim::One(os))),
                Keyword::Cpu(cpu) => alone.inspect(|_| add(&mut label.cpu, Claim::One(cpu))),
            }
        })
    }

    fn accel<'a>(&mut self, backend: Backend, text: &'a str) -> Option<&'a str> {
        let number = Number::after_keyword(text)?;
        let of = |parts: &[u16]| Accel {
            backend,
            version: Some(Dotted::new(parts)),
        };
        let claim = match (backend, number.version.parts()) {
            (Backend::Cuda, &[digits]) => Claim::One(Accel::packed_cuda(digits)?),
            (Backend::Cuda, [7..30, ..])
            | (Backend::Rocm | Backend::Musa | Backend::Cann, [1..10, ..]) => {
                Claim::One(of(number.version.parts()))
            }
            (Backend::Rocm | Backend::Musa | Backend::Cann, &[digits]) => unpack(digits, of)?,
            (Backend::Rocm, [10..30, ..]) => Claim::One(of(number.version.parts())),
            _ => return None,
        };
        // "CUDA 12.3+" is a requirement on the driver, and names no build.
        let is_one = !number.is_floor && !number.is_one_of_several();
        add(
            &mut self.label.accel,
            if is_one { claim } else { Claim::Several },
        );
        Some(number.rest.strip_prefix(".x").unwrap_or(number.rest))
    }

    fn torch<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let number = Number::after_keyword(text)?;
        if let Some(rest) = self.container(&number) {
            return Some(rest);
        }
        let (reach, rest) = nightly(number.rest).unwrap_or((Reach::Release, number.rest));
        let of = |parts: &[u16]| match Dotted::new(parts) {
            version if number.is_floor => Torch::and_later(version),
            version => Torch { version, reach },
        };
        let claim = match number.version.parts() {
            &[digits] => unpack(digits, of)?,
            parts @ [0..10, ..] => Claim::One(of(parts)),
            _ => return None,
        };
        add(
            &mut self.label.torch,
            if number.is_one_of_several() {
                Claim::Several
            } else {
                claim
            },
        );
        // `c128` is CUDA only here, since elsewhere it could be part of a hash.
        let short_cuda = rest
            .strip_prefix('c')
            .filter(|digits| leading(digits, u8::is_ascii_alphanumeric).len() == 3);
        Some(
            short_cuda
                .and_then(|digits| self.accel(Backend::Cuda, digits))
                .unwrap_or(rest),
        )
    }

    /// NVIDIA numbers its containers by year and month.
    fn container<'a>(&mut self, number: &Number<'a>) -> Option<&'a str> {
        matches!(number.version.parts(), [19..50, 1..=12]).then(|| {
            self.label.container = Some(number.version);
            number.rest
        })
    }

    fn abi<'a>(&mut self, text: &'a str) -> &'a str {
        let text = skip_joiners(text).strip_prefix("abi").unwrap_or(text);
        let values = [
            ("true", true),
            ("false", false),
            ("1", true),
            ("0", false),
            ("yes", true),
            ("no", false),
        ];
        let stated = values.iter().find_map(|(word, value)| {
            let rest = skip_joiners(text).strip_prefix(word)?;
            (word.len() > 3 || !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
                .then_some((*value, rest))
        });
        let (value, rest) = stated.unwrap_or((true, text));
        add(&mut self.label.cxx11abi, Claim::One(value));
        rest
    }

    fn arch<'a>(&mut self, word: &str, text: &'a str) -> Option<&'a str> {
        let text = text.strip_prefix(['_', '-', ' ']).unwrap_or(text);
        let digits = leading(text, u8::is_ascii_digit).len();
        // The letter of `sm90a` or `gfx120x` belongs to it; the `c` of `sm90cu128` does not.
        let letters = leading(&text[digits..], u8::is_ascii_alphabetic).len();
        let (number, rest) = text.split_at(digits + usize::from(letters == 1));
        let arch: Arch = format!("{word}{number}")
            .parse()
            .ok()
            .filter(|_| digits > 0)?;
        // "sm80+" sets a floor, and is no list of what was compiled.
        if floor_mark(rest).is_none() {
            self.label.variant = self.label.variant.and(&Variant::word(&arch.to_string()));
            self.label.archs.push(arch);
        }
        Some(rest)
    }

    fn python<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let number = Number::after_keyword(text)?;
        let minor = match *number.version.parts() {
            [3, minor, ..] => minor,
            [digits @ 32..40] => digits - 30,
            [digits @ 310..340] => digits - 300,
            _ => return None,
        };
        let threaded = number
            .rest
            .strip_prefix('t')
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()));
        let python = Python {
            minor: minor.try_into().ok()?,
            free_threaded: threaded.is_some(),
        };
        let rest = threaded.unwrap_or(number.rest);
        let and_later =
            number.is_floor || rest.trim_start_matches(['-', ' ', '(']).starts_with("abi3");
        let claim = if number.is_one_of_several() {
            Claim::Several
        } else {
            Claim::One(PythonClaim { python, and_later })
        };
        add(&mut self.label.python, claim);
        Some(rest)
    }
}

fn add<T: super::Merge>(slot: &mut Claim<T>, claim: Claim<T>) {
    *slot = slot.and(claim);
}

/// Digits without their dots. Three have two readings: `211` is 2.1.1 or 2.11.
fn unpack<T>(digits: u16, of: impl Fn(&[u16]) -> T) -> Option<Claim<T>> {
    let (tens, ones) = (digits / 10 % 10, digits % 10);
    Some(match digits {
        10..100 => Claim::One(of(&[tens, ones])),
        100..1000 if tens == 0 => Claim::One(of(&[digits / 100, 0, ones])),
        100..1000 => Claim::Either(
            of(&[digits / 100, tens, ones]),
            of(&[digits / 100, digits % 100]),
        ),
        1000..10000 if digits / 100 % 10 == 1 || digits / 100 % 10 == 2 => {
            Claim::One(of(&[digits / 1000, digits / 10 % 100, ones]))
        }
        _ => return None,
    })
}

fn nightly(text: &str) -> Option<(Reach, &str)> {
    if let Some(rest) = text
        .strip_prefix("a0")
        .filter(|_| !is_hash(leading(text, u8::is_ascii_alphanumeric)))
    {
        return Some((Reach::Nightly(None), rest));
    }
    let text = text.trim_start_matches(['.', '_', '-', ' ', '(']);
    let rest = text
        .strip_prefix("dev")
        .or_else(|| text.strip_prefix("nightly"))?;
    let date = leading(rest, u8::is_ascii_digit);
    let is_word = !date.is_empty()
        || !rest.starts_with(|c: char| c.is_ascii_alphabetic())
        || keywords_at(rest).next().is_some();
    is_word.then(|| (Reach::Nightly(date.parse().ok()), &rest[date.len()..]))
}

/// The number after a keyword.
struct Number<'a> {
    version: Dotted,
    is_floor: bool,
    /// It limits a range, as in "< 2.5", and is not in it.
    is_bound: bool,
    rest: &'a str,
}

impl<'a> Number<'a> {
    fn after_keyword(text: &'a str) -> Option<Self> {
        let text = skip_joiners(text);
        let below = text
            .strip_prefix(['<', '≤', '>'])
            .filter(|_| !text.starts_with(">="))
            .map(skip_joiners);
        let text = below.unwrap_or(text);
        let after_sign = text
            .strip_prefix(">=")
            .or_else(|| text.strip_prefix('≥'))
            .map(str::trim_start);
        let text = after_sign.unwrap_or(text);
        let text = text.strip_prefix('v').unwrap_or(text);
        let first = leading(text, u8::is_ascii_digit);
        let mut parts = [first.parse().ok().filter(|_| first.len() <= 4)?, 0, 0];
        let (mut count, mut rest) = (1, &text[first.len()..]);
        while count < 3 && parts[0] < 50 {
            let Some(next) = rest.strip_prefix('.') else {
                break;
            };
            let digits = leading(next, u8::is_ascii_digit);
            // In `rocm6.1.4d510c3a44` the 4 starts a commit hash.
            if !(1..=2).contains(&digits.len()) || is_hash(leading(next, u8::is_ascii_alphanumeric))
            {
                break;
            }
            parts[count] = digits.parse().ok()?;
            (count, rest) = (count + 1, &next[digits.len()..]);
        }
        let after_mark = floor_mark(rest);
        let is_floor = after_sign.is_some() || after_mark.is_some();
        Some(Self {
            version: Dotted::new(&parts[..count]),
            is_floor,
            is_bound: below.is_some(),
            rest: after_mark.unwrap_or(rest),
        })
    }

    /// Whether it stands for several versions: "12.6, 12.8", "3.9–3.12" or ">=2.4,<2.7".
    fn is_one_of_several(&self) -> bool {
        let after = self.rest.trim_start_matches([' ', ',', ';', '(']);
        let after = after
            .strip_prefix("and ")
            .or_else(|| after.strip_prefix("or "))
            .unwrap_or(after);
        let ends = [
            "<", "≤", "!=", "up to", "until", "through", "older", "earlier", "lower", "below",
        ];
        if self.is_bound || ends.iter().any(|end| after.starts_with(end)) {
            return true;
        }
        let joiners = [
            ",", "/", "&", "-", "–", "—", "~", "to ", "and ", "or ", ";", "\n",
        ];
        let rest = self.rest.trim_start_matches([' ', 't']);
        let next = joiners.iter().find_map(|joiner| {
            rest.strip_prefix(joiner)
                .or_else(|| self.rest.trim_start().strip_prefix(joiner))
        });
        next.map(str::trim_start).is_some_and(|next| {
            let major = leading(next, u8::is_ascii_digit);
            let is_near = major
                .parse()
                .is_ok_and(|major: u16| major.abs_diff(self.version.major()) <= 2);
            is_near && next[major.len()..].starts_with('.') == self.version.minor().is_some()
        })
    }
}

/// What follows a mark that makes a version a floor.
fn floor_mark(text: &str) -> Option<&str> {
    let plus = text
        .strip_prefix('+')
        .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
    plus.or_else(|| {
        let rest = skip_joiners(text);
        let rest = skip_joiners(
            rest.strip_prefix("and")
                .or_else(|| rest.strip_prefix("or"))?,
        );
        ["higher", "later", "newer", "above", "up"]
            .iter()
            .find_map(|word| rest.strip_prefix(word))
    })
}

fn skip_joiners(text: &str) -> &str {
    text.trim_start_matches(['.', '_', '-', ' ', ':', '=', '/', '\u{a0}'])
}

fn leading(text: &str, wanted: impl Fn(&u8) -> bool) -> &str {
    &text[..text.bytes().take_while(wanted).count()]
}
