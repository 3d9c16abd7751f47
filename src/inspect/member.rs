//! One compiled file of a wheel.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

use itertools::Itertools;
use rawzip::ReaderAt;

use super::excerpt::Excerpt;
use super::fatbin::{self, Container};
use super::stream::Stream;
use super::{cubin, elf, names, pe};
use crate::python::Dotted;
use crate::pytorch::{Accel, Arch, Backend};

/// Enough of a file's start to tell its format and where its tables are.
const HEAD: usize = 4096;
/// How many more times a member is read for tables that were not where they usually are.
const MAX_PASSES: usize = 6;
/// Names may overlap in their table, so a small one could cost without bound.
const MAX_NAMES_MIB: usize = 96;
/// Linkers align containers. A larger gap between two is something else.
const MAX_PADDING: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Format {
    Elf,
    Pe,
    MachO,
    Wasm,
}

impl Format {
    /// By the first bytes, since libraries have names such as `libnvjpeg.8dd2b5e6.so.12`.
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x7f, b'E', b'L', b'F', ..] => Some(Self::Elf),
            // Text can begin with "MZ" too.
            [b'M', b'Z', ..] if head.iter().take(64).contains(&0) => Some(Self::Pe),
            // A Java class has the magic of a fat file, with a version of 45 or more for the count.
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
            | [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, ..45, ..] => Some(Self::MachO),
            [0, b'a', b's', b'm', ..] => Some(Self::Wasm),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Member {
    /// Its path in the wheel.
    pub path: String,
    pub size: u64,
    pub format: Format,
    /// None when its format is not one that we read, or it is damaged.
    pub linkage: Option<Linkage>,
    pub gpu: GpuCode,
    /// What could not be understood of an ELF or PE file.
    pub problem: Option<String>,
}

/// What a library's tables say.
#[derive(Debug, Default)]
pub(crate) struct Linkage {
    /// The CPU, as its format numbers it.
    pub machine: u16,
    pub needed: Vec<Box<str>>,
    pub torch_imports: Vec<Box<str>>,
    pub torch_exports: Vec<Box<str>>,
    pub glibc: Option<Dotted>,
    pub glibcxx: Option<Dotted>,
    /// It holds GPU code whose targets we do not read: ROCm's, or a cubin outside the usual sections.
    pub other_gpu_code: Option<Backend>,
    pub(super) fatbins: Vec<Range<u64>>,
    pub(super) relocatable_fatbins: Vec<Range<u64>>,
    name_bytes: usize,
}

/// The CUDA code in a library's fatbin sections.
#[derive(Debug, Default)]
pub(crate) struct GpuCode {
    pub archs: BTreeSet<Arch>,
    /// The number of cubins and PTX texts.
    pub images: usize,
    /// Each distinct set of targets that a source file with kernels was compiled for.
    pub pieces: BTreeSet<Vec<Arch>>,
    pub is_relocatable: bool,
    pub toolkit: Option<Dotted>,
}

/// Why a library's tables were not understood.
pub(crate) struct Unread(pub String);

impl From<object::Error> for Unread {
    fn from(error: object::Error) -> Self {
        Self(error.to_string())
    }
}

impl Linkage {
    pub(super) fn for_machine(machine: u16) -> Self {
        Self {
            machine,
            ..Self::default()
        }
    }

    /// Counts a name against the limit. One that is not UTF-8 is none that we look for.
    pub(super) fn name<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a str, Unread> {
        self.name_bytes += bytes.len() + size_of::<Box<str>>();
        if self.name_bytes > MAX_NAMES_MIB << 20 {
            return Err(Unread(format!(
                "its names are past the limit of {MAX_NAMES_MIB} MiB"
            )));
        }
        Ok(str::from_utf8(bytes).unwrap_or_default())
    }
}

impl Member {
    pub(crate) fn is_vendored(&self) -> bool {
        names::is_vendored(&self.path)
    }

    pub(crate) fn needed(&self) -> impl Iterator<Item = &str> {
        self.linkage
            .iter()
            .flat_map(|linkage| &linkage.needed)
            .map(|library| &**library)
    }

    pub(crate) fn torch_imports(&self) -> impl Iterator<Item = &str> {
        self.linkage
            .iter()
            .flat_map(|linkage| &linkage.torch_imports)
            .map(|symbol| &**symbol)
    }

    pub(crate) fn torch_exports(&self) -> impl Iterator<Item = &str> {
        self.linkage
            .iter()
            .flat_map(|linkage| &linkage.torch_exports)
            .map(|symbol| &**symbol)
    }

    /// Only torch's symbols count: a library can use both ABIs with libstdc++.
    pub(crate) fn cxx11abi(&self) -> Option<bool> {
        // libc10 imports nothing of torch, and its old builds export some names of the new ABI too.
        let is_torch = names::is_torch_library(names::file_name(&self.path));
        let telling = self
            .torch_exports()
            .filter(|symbol| is_torch && symbol.starts_with("_ZN3c105ErrorC"));
        self.torch_imports()
            .chain(telling)
            .filter_map(names::cxx11abi)
            .max()
    }

    /// The major of its CUDA runtime. GPU code that needs none has its toolkit's linked in.
    pub(crate) fn cuda_runtime(&self) -> Option<u16> {
        self.needed()
            .find_map(names::cuda_runtime)
            .or(self.gpu.toolkit.map(Dotted::major))
    }

    /// It calls torch, through the stable C functions alone.
    pub(crate) fn uses_stable_abi(&self) -> bool {
        self.torch_imports().map(names::is_shim).all_equal_value() == Ok(true)
    }

    /// The accelerators that it links to or has code for, with repeats.
    pub(crate) fn accels(&self) -> impl Iterator<Item = Accel> {
        let own_code = (self.gpu.images > 0).then_some(Backend::Cuda);
        let code = own_code.into_iter().chain(
            self.linkage
                .as_ref()
                .and_then(|linkage| linkage.other_gpu_code),
        );
        self.needed()
            .filter_map(names::accelerator)
            .chain(code.map(|backend| Accel {
                backend,
                version: None,
            }))
    }
}

/// Reads to its end the file that `open` gives. None when it is not compiled code.
pub(crate) fn read<R: Read>(
    path: &str,
    size: u64,
    open: impl Fn() -> io::Result<R>,
) -> io::Result<Option<Member>> {
    let mut stream = Stream::new(open()?, Excerpt::new(size));
    let head = stream.peek(HEAD)?;
    let format = Format::of(head);
    let mut containers = Vec::new();
    if let Some(format @ (Format::Elf | Format::Pe)) = format {
        let mut tables = if format == Format::Elf {
            elf::tables(head, size)
        } else {
            pe::tables(head)
        };
        tables.push(0..HEAD as u64);
        stream.keep(tables);
        containers = fatbin::scan(&mut stream)?;
    }
    stream.skip(u64::MAX)?;
    let Some(format) = format else {
        return Ok(None);
    };
    let mut member = from_tables(path, format, stream.into_excerpt(), |excerpt, ranges| {
        let mut stream = Stream::new(open()?, excerpt);
        stream.skip(ranges.iter().map(|range| range.end).max().unwrap_or(0))?;
        Ok(stream.into_excerpt())
    })?;
    member.take_in(&containers);
    Ok(Some(member))
}

/// Reads only the tables of a file that allows seeking, and not its GPU code.
pub(crate) fn read_tables(
    path: &str,
    size: u64,
    file: &impl ReaderAt,
) -> io::Result<Option<Member>> {
    let fetch = |mut excerpt: Excerpt, ranges: Vec<Range<u64>>| {
        for range in ranges {
            let mut bytes = Vec::new();
            rawzip::RangeReader::new(file, range.clone()).read_to_end(&mut bytes)?;
            excerpt.offer(range.start, &bytes);
        }
        Ok(excerpt)
    };
    let mut head = Vec::new();
    rawzip::RangeReader::new(file, 0..size.min(HEAD as u64)).read_to_end(&mut head)?;
    Format::of(&head)
        .map(|format| from_tables(path, format, Excerpt::new(size), fetch))
        .transpose()
}

/// Parses the tables, and has `fetch` add the ranges that turn out to be missing from `excerpt`.
fn from_tables(
    path: &str,
    format: Format,
    mut excerpt: Excerpt,
    fetch: impl Fn(Excerpt, Vec<Range<u64>>) -> io::Result<Excerpt>,
) -> io::Result<Member> {
    let (size, gpu) = (excerpt.size(), GpuCode::default());
    let mut member = Member {
        path: path.to_owned(),
        size,
        format,
        linkage: None,
        gpu,
        problem: None,
    };
    for passes_left in (0..=MAX_PASSES).rev() {
        let linkage = match format {
            Format::Elf => elf::read(&excerpt),
            Format::Pe => pe::read(&excerpt, names::is_torch_library(names::file_name(path))),
            Format::MachO | Format::Wasm => break,
        };
        let missed = excerpt.expect_missed();
        match linkage {
            Err(_) if passes_left > 0 && !missed.is_empty() => {
                excerpt = fetch(excerpt, missed)?;
                continue;
            }
            Err(Unread(reason)) => member.problem = Some(reason),
            Ok(linkage) => member.linkage = Some(linkage),
        }
        break;
    }
    Ok(member)
}

impl Member {
    /// Sorts the containers that the pass found into the sections that the tables name.
    fn take_in(&mut self, containers: &[Container]) {
        let Some(linkage) = &mut self.linkage else {
            return;
        };
        let (Some(linked), Some(relocatable)) = (
            filling(&linkage.fatbins, containers),
            filling(&linkage.relocatable_fatbins, containers),
        ) else {
            // Listing only the targets that were understood would deny the others.
            linkage.other_gpu_code = Some(Backend::Cuda);
            self.problem = Some("its GPU code is in a layout that wheelgrid does not know".into());
            return;
        };
        if linked.len() + relocatable.len() < containers.len() {
            linkage.other_gpu_code = Some(Backend::Cuda);
        }
        let all = || linked.iter().chain(&relocatable);
        self.gpu = GpuCode {
            archs: all()
                .flat_map(|container| container.archs.iter().cloned())
                .collect(),
            images: all().map(|container| container.images).sum(),
            pieces: pieces(&linked, &relocatable),
            is_relocatable: !relocatable.is_empty(),
            toolkit: (containers.iter().find_map(|container| container.toolkit))
                .or_else(|| all().find_map(|container| cubin::toolkit_of_ptx(container.ptx_isa?))),
        };
    }
}

/// The containers in `sections`, if they are understood and account for all that is there.
fn filling<'a>(sections: &[Range<u64>], containers: &'a [Container]) -> Option<Vec<&'a Container>> {
    let mut found = Vec::new();
    for section in sections.iter().filter(|section| !section.is_empty()) {
        let rest = &containers
            [containers.partition_point(|container| container.range.start < section.start)..];
        let inside = &rest[..rest.partition_point(|container| container.range.end <= section.end)];
        let edges = inside
            .iter()
            .flat_map(|container| [container.range.start, container.range.end]);
        let mut gaps = [section.start]
            .into_iter()
            .chain(edges)
            .chain([section.end])
            .tuples();
        found.extend(inside);
        if inside.is_empty()
            || found.len() > containers.len()
            || gaps.any(|(start, end)| end - start > MAX_PADDING)
        {
            return None;
        }
    }
    found
        .iter()
        .all(|container: &&Container| !container.has_unknown_entries)
        .then_some(found)
}

fn pieces(linked: &[&Container], relocatable: &[&Container]) -> BTreeSet<Vec<Arch>> {
    // A device link leaves SASS alone. The driver can link again from PTX, if every object has some.
    let ptx_of = |container: &&Container| {
        container
            .archs
            .iter()
            .find(|arch| !fatbin::is_sass(arch))
            .cloned()
    };
    let objects = relocatable.iter().filter(|container| container.has_kernels);
    let relinkable = objects
        .map(ptx_of)
        .collect::<Option<Vec<_>>>()
        .and_then(|ptx| ptx.into_iter().max());
    let loaded = if linked.is_empty() {
        relocatable
    } else {
        linked
    };
    let with_kernels = loaded
        .iter()
        .filter(|container| container.has_kernels && !container.archs.is_empty());
    let piece = |container: &&Container| {
        let from_objects = relinkable.clone().filter(|_| ptx_of(container).is_none());
        container
            .archs
            .iter()
            .cloned()
            .chain(from_objects)
            .collect()
    };
    with_kernels.map(piece).collect()
}
