//! Reading members, with as few passes over their bytes as their layout allows.

use std::cmp::Reverse;
use std::io::{self, Read};
use std::ops::Range;

use itertools::Itertools;
use rawzip::{RangeReader, ReaderAt};
use rayon::prelude::*;

use super::archive::{Archive, ZipEntry};
use super::excerpt::Excerpt;
use super::gpu::{self, Container, GpuCode};
use super::linkage::{Linkage, Unread};
use super::member::{Format, Member};
use super::scan::{Findings, Until, scan};
use super::stream::Stream;
use super::{elf, names, pe};
use crate::pytorch::Backend;

/// A smaller wheel is read sooner than its work could be shared out among threads.
pub(super) const WORTH_THREADS: u64 = 256 << 10;
/// Enough of a file's start to tell its format and where its tables are.
const HEAD: usize = 4096;
/// How many more times a member is read for tables that were not where they usually are.
const MAX_EXTRA_PASSES: usize = 6;

/// The compiled members among those that `is_wanted` picks, by path. `size` is that of the wheel.
pub(super) fn members<R: ReaderAt + Sync>(
    archive: &Archive<R>,
    size: u64,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Member>, String> {
    let wanted = archive.entries().iter().filter(|it| is_wanted(&it.path));
    // One library is often most of a wheel, so it must not be the last to start.
    let largest_first = wanted.sorted_by_key(|entry| Reverse(entry.size()));
    let read = |entry: &ZipEntry| member(&entry.path, entry.size(), || archive.open(entry));
    let mut results: Vec<_> = if size < WORTH_THREADS {
        largest_first.map(|entry| (entry, read(entry))).collect()
    } else {
        let shared_out = largest_first.par_bridge();
        shared_out.map(|entry| (entry, read(entry))).collect()
    };
    // Threads finish in any order, and the result must not depend on that.
    results.sort_by_key(|(entry, _)| &entry.path);

    let mut members = Vec::new();
    for (entry, result) in results {
        match result {
            Ok(member) => members.extend(member),
            Err(reason) => return Err(format!("its member {} is damaged: {reason}", entry.path)),
        }
    }
    Ok(members)
}

/// Reads to its end the file that `open` gives. None when it is not compiled code.
pub(crate) fn member<R: Read>(
    path: &str,
    size: u64,
    open: impl Fn() -> io::Result<R>,
) -> io::Result<Option<Member>> {
    let mut stream = Stream::new(open()?, Excerpt::new(size));
    let format = keep_likely_tables(&mut stream)?;
    let mut findings = Findings::default();
    if format.is_some_and(Format::has_readable_tables) {
        findings = scan(&mut stream, Until::End)?;
    }
    // Only a read to the end checks the CRC, so every member gets one.
    stream.skip(u64::MAX)?;
    let Some(format) = format else {
        return Ok(None);
    };

    let read_again = |excerpt: Excerpt, ranges: Vec<Range<u64>>| {
        let mut stream = Stream::new(open()?, excerpt);
        stream.skip(ranges.iter().map(|range| range.end).max().unwrap_or(0))?;
        Ok(stream.into_excerpt())
    };
    let mut member = from_tables(path, format, stream.into_excerpt(), read_again)?;
    add_gpu_code(&mut member, &findings.containers);
    member.assertions = findings.assertions;
    Ok(Some(member))
}

/// Tells the format of the file that `stream` is at the start of, and has it keep the file's tables.
pub(super) fn keep_likely_tables(stream: &mut Stream<impl Read>) -> io::Result<Option<Format>> {
    let size = stream.size();
    let head = stream.peek(HEAD)?;
    let format = Format::of(head);
    let mut ranges = match format {
        Some(Format::Elf) => elf::likely_tables(head, size),
        Some(Format::Pe) => pe::likely_tables(head),
        _ => return Ok(format),
    };
    ranges.push(0..HEAD as u64);
    stream.keep(ranges);
    Ok(format)
}

/// Reads only the tables of a file that allows seeking, and not its GPU code.
pub(super) fn tables_only(
    path: &str,
    size: u64,
    file: &impl ReaderAt,
) -> io::Result<Option<Member>> {
    let Some(format) = Format::of(&bytes_at(file, 0..size.min(HEAD as u64))?) else {
        return Ok(None);
    };
    let fetch = |mut excerpt: Excerpt, ranges: Vec<Range<u64>>| {
        for range in ranges {
            excerpt.offer(range.start, &bytes_at(file, range)?);
        }
        Ok(excerpt)
    };
    from_tables(path, format, Excerpt::new(size), fetch).map(Some)
}

fn bytes_at(file: &impl ReaderAt, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    RangeReader::new(file, range).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// None for a format whose tables we do not read.
pub(super) fn tables(
    path: &str,
    format: Format,
    excerpt: &Excerpt,
) -> Option<Result<Linkage, Unread>> {
    match format {
        Format::Elf => Some(elf::read(excerpt)),
        Format::Pe => Some(pe::read(
            excerpt,
            names::is_torch_library(names::file_name(path)),
        )),
        Format::MachO | Format::Wasm | Format::Unknown => None,
    }
}

/// A member in which a pass over all of it found no GPU code. None if that pass missed a table.
pub(super) fn from_one_pass(path: &str, format: Format, excerpt: &Excerpt) -> Option<Member> {
    let mut member = Member {
        linkage: Some(tables(path, format, excerpt)?.ok()?),
        ..Member::unread(path, excerpt.size(), format)
    };
    add_gpu_code(&mut member, &[]);
    Some(member)
}

/// Parses the tables, and has `fetch` add the ranges that turn out to be missing from `excerpt`.
fn from_tables(
    path: &str,
    format: Format,
    mut excerpt: Excerpt,
    fetch: impl Fn(Excerpt, Vec<Range<u64>>) -> io::Result<Excerpt>,
) -> io::Result<Member> {
    let mut member = Member::unread(path, excerpt.size(), format);
    let mut extra_passes = 0;
    let linkage = loop {
        let Some(linkage) = tables(path, format, &excerpt) else {
            return Ok(member);
        };
        let missed = excerpt.expect_missed();
        if linkage.is_ok() || missed.is_empty() || extra_passes == MAX_EXTRA_PASSES {
            break linkage;
        }
        excerpt = fetch(excerpt, missed)?;
        extra_passes += 1;
    };
    match linkage {
        Ok(linkage) => member.linkage = Some(linkage),
        Err(Unread(reason)) => member.problem = Some(reason),
    }
    Ok(member)
}

/// Sorts the `containers` that the pass found into the sections that the tables name.
fn add_gpu_code(member: &mut Member, containers: &[Container]) {
    let Some(linkage) = &mut member.linkage else {
        return;
    };
    let linked = gpu::in_sections(&linkage.fatbins, containers);
    let relocatable = gpu::in_sections(&linkage.relocatable_fatbins, containers);
    let (Some(mut linked), Some(relocatable)) = (linked, relocatable) else {
        // A list of only the targets that were understood would say that there are no others.
        linkage.other_gpu_code = Some(Backend::Cuda);
        member.problem = Some("its GPU code is in a layout that wheelgrid does not know".into());
        return;
    };
    let amd_containers = containers.iter().filter(|it| it.is_amd).count();
    let nvidia_containers = containers.len() - amd_containers;
    if linked.len() + relocatable.len() < nvidia_containers {
        linkage.other_gpu_code = Some(Backend::Cuda);
    }
    // ROCm has several ways to store code that are not read here, so the unknown is no problem.
    match gpu::in_sections(&linkage.hip_fatbins, containers) {
        Some(bundles) if bundles.len() == amd_containers => linked.extend(bundles),
        _ => linkage.other_gpu_code = Some(Backend::Rocm),
    }
    let has_empty_section = !linkage.hip_fatbins.is_empty() && amd_containers == 0;
    if has_empty_section {
        linkage.other_gpu_code = Some(Backend::Rocm);
    }
    member.gpu = GpuCode::new(&linked, &relocatable, containers);
}
