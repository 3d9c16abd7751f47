//! The keywords of the label grammar, and the small steps of reading text that its parts share.
//!
//! All text here is in lower case.

use crate::python::{Cpu, Os};
use crate::pytorch::Backend;

#[derive(Clone, Copy)]
pub(super) enum Keyword {
    /// `cu`, which is CUDA only with a number.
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

/// The keywords that start with the letter `first`. Where one starts another, the longer is first.
#[rustfmt::skip]
fn starting_with(first: u8) -> &'static [(&'static str, Keyword)] {
    use Keyword as K;
    match first {
        b'a' => &[
            ("avx512", K::Flavour), ("avx2", K::Flavour), ("avx", K::Flavour),
            ("aarch64", K::Cpu(Cpu::Aarch64)), ("arm64", K::Cpu(Cpu::Aarch64)),
            ("amd64", K::Cpu(Cpu::X86_64)),
            ("ascend", K::Backend(Backend::Cann)), ("amd gpu", K::Backend(Backend::Rocm)),
        ],
        b'b' => &[("basic", K::Flavour)],
        b'c' => &[
            ("cuda", K::Backend(Backend::Cuda)), ("cu", K::ShortCuda),
            ("cpu", K::Backend(Backend::Cpu)), ("cpython", K::Python), ("cp", K::Python),
            ("cxx11", K::Abi), ("c++11", K::Abi), ("cxx98", K::OldAbi),
            ("cann", K::Backend(Backend::Cann)),
        ],
        b'd' => &[("directml", K::Backend(Backend::DirectMl)), ("darwin", K::Os(Os::Mac))],
        b'g' => &[("gfx", K::Arch), ("gpu", K::AnyGpu)],
        b'h' => &[("hip", K::Backend(Backend::Rocm))],
        b'i' => &[("intel gpu", K::Backend(Backend::Xpu)), ("intel arc", K::Backend(Backend::Xpu))],
        b'l' => &[("linux", K::Os(Os::Linux))],
        b'm' => &[
            ("manylinux", K::Os(Os::Linux)), ("musllinux", K::Os(Os::Linux)),
            ("macosx", K::Os(Os::Mac)), ("macos", K::Os(Os::Mac)),
            ("metal", K::Backend(Backend::Metal)), ("musa", K::Backend(Backend::Musa)),
        ],
        b'n' => &[
            ("noavx", K::Flavour), ("non-cxx11", K::OldAbi), ("non-c++11", K::OldAbi),
            ("npu", K::Backend(Backend::Cann)), ("neuron", K::Backend(Backend::Neuron)),
            ("nv", K::Container),
        ],
        b'o' => &[("opencl", K::Backend(Backend::OpenCl))],
        b'p' => &[
            ("pytorch", K::Torch), ("python", K::Python), ("pyt", K::Torch), ("py", K::Python),
            ("pt", K::Torch),
            ("precxx11", K::OldAbi), ("pre-cxx11", K::OldAbi), ("pre_cxx11", K::OldAbi),
            ("pre cxx11", K::OldAbi), ("pre-c++11", K::OldAbi), ("pre c++11", K::OldAbi),
        ],
        b'r' => &[
            ("rocm-rel", K::Backend(Backend::Rocm)), ("rocmsdk", K::Backend(Backend::Rocm)),
            ("rocm", K::Backend(Backend::Rocm)),
        ],
        b's' => &[("sm", K::Arch), ("sycl", K::Backend(Backend::Sycl))],
        b't' => &[("torch", K::Torch), ("tpu", K::Backend(Backend::Tpu))],
        b'v' => &[("vulkan", K::Backend(Backend::Vulkan))],
        b'w' => &[("windows", K::Os(Os::Windows)), ("win", K::Os(Os::Windows))],
        b'x' => &[
            ("xpu", K::Backend(Backend::Xpu)), ("x86_64", K::Cpu(Cpu::X86_64)),
            ("x86-64", K::Cpu(Cpu::X86_64)), ("x64", K::Cpu(Cpu::X86_64)),
        ],
        _ => &[],
    }
}

/// The keywords that `text` starts with, each with its spelling.
pub(super) fn keywords_at(text: &str) -> impl Iterator<Item = (&'static str, Keyword)> {
    let candidates = text.bytes().next().map_or(&[][..], starting_with);
    candidates
        .iter()
        .copied()
        .filter(move |(word, _)| text.starts_with(word))
}

/// Whether a word ends where `rest` starts. In a label the next keyword may follow it directly.
pub(super) fn ends_word(rest: &str) -> bool {
    !rest.starts_with(|c: char| c.is_ascii_alphabetic()) || keywords_at(rest).next().is_some()
}

/// Skips what may stand between a keyword and its value.
pub(super) fn skip_joiners(text: &str) -> &str {
    text.trim_start_matches(|c| match c {
        '.' | '_' | '-' | ' ' | ':' | '=' | '/' | '\u{a0}' => true,
        _ => is_quote(c),
    })
}

/// Whether `c` is a quotation mark, straight or as a word processor curls it.
pub(crate) fn is_quote(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | '`' | '“' | '”' | '„' | '‘' | '’' | '‚' | '«' | '»'
    )
}

/// The longest start of `text` whose bytes are all `wanted`.
pub(super) fn leading(text: &str, wanted: impl Fn(&u8) -> bool) -> &str {
    &text[..text.bytes().take_while(wanted).count()]
}

/// Whether `word` could be a commit hash.
pub(super) fn is_hash(word: &str) -> bool {
    word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
