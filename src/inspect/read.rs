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
use super::linkage::Unread;
use super::member::{Format, Member};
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
    let head = stream.peek(HEAD)?;
    let format = Format::of(head);
    let likely_tables = match format {
        Some(Format::Elf) => Some(elf::likely_tables(head, size)),
        Some(Format::Pe) => Some(pe::likely_tables(head)),
        _ => None,
    };
    let mut containers = Vec::new();
    if let Some(mut ranges) = likely_tables {
        ranges.push(0..HEAD as u64);
        stream.keep(ranges);
        containers = gpu::scan(&mut stream)?;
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
    add_gpu_code(&mut member, &containers);
    Ok(Some(member))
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

/// Parses the tables, and has `fetch` add the ranges that turn out to be missing from `excerpt`.
fn from_tables(
    path: &str,
    format: Format,
    mut excerpt: Excerpt,
    fetch: impl Fn(Excerpt, Vec<Range<u64>>) -> io::Result<Excerpt>,
) -> io::Result<Member> {
    let mut member = Member {
        path: path.to_owned(),
        size: excerpt.size(),
        format,
        linkage: None,
        gpu: GpuCode::default(),
        problem: None,
    };
    let is_torch = names::is_torch_library(member.file_name());
    let mut extra_passes = 0;
    let linkage = loop {
        let linkage = match format {
            Format::Elf => elf::read(&excerpt),
            Format::Pe => pe::read(&excerpt, is_torch),
            Format::MachO | Format::Wasm => return Ok(member),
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
    let (Some(linked), Some(relocatable)) = (linked, relocatable) else {
        // A list of only the targets that were understood would say that there are no others.
        linkage.other_gpu_code = Some(Backend::Cuda);
        member.problem = Some("its GPU code is in a layout that wheelgrid does not know".into());
        return;
    };
    let has_code_elsewhere = linked.len() + relocatable.len() < containers.len();
    if has_code_elsewhere {
        linkage.other_gpu_code = Some(Backend::Cuda);
    }
    member.gpu = GpuCode::new(&linked, &relocatable, containers);
}
