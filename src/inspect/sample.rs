//! Reading only the start of each library, which has its tables, its assertions and its first GPU code.

use std::io::{self, Read};

use rawzip::ReaderAt;

use super::archive::{Archive, ZipEntry};
use super::excerpt::Excerpt;
use super::gpu::GpuCode;
use super::member::{Format, Member};
use super::scan::{Until, scan};
use super::stream::Stream;
use super::{elf_start, names, read};

/// A library that is stored in fewer bytes is read whole, which also finds tables that were moved.
const SMALL: u64 = 1 << 20;
/// Of a larger one, one part in so many may be read in the search for its first GPU code.
const SHARE: u64 = 6;
/// That part is raised or cut to these sizes.
const MIN_PART: u64 = 4 << 20;
const MAX_PART: u64 = 64 << 20;
/// The most that a part may inflate to.
const MAX_INFLATED: u64 = 512 << 20;

/// The members that are named as libraries are, by path. To look at the first bytes of every
/// other member would take a request each.
pub(super) fn members<R: ReaderAt>(archive: &Archive<R>) -> Vec<Member> {
    let mut members = Vec::new();
    // They are read in the order of the archive, so that one range can serve several small ones.
    for entry in archive.entries() {
        if !names::is_named_as_compiled(&entry.path) {
            continue;
        }
        let member = if entry.stored_size() <= SMALL && entry.size() <= MAX_INFLATED {
            read::member(&entry.path, entry.size(), || archive.open(entry))
        } else {
            let start = archive.open_start(entry, most_to_read(entry));
            start.and_then(|start| member(&entry.path, entry.size(), start.take(MAX_INFLATED)))
        };
        match member {
            Ok(member) => members.extend(member),
            // Only a download, whose hash can be checked, calls a wheel corrupt for this.
            Err(reason) => members.push(Member {
                problem: Some(format!("it is damaged: {reason}")),
                ..Member::unread(&entry.path, entry.size(), Format::Unknown)
            }),
        }
    }
    members.sort_by(|one, other| one.path.cmp(&other.path));
    members
}

/// In stored bytes.
fn most_to_read(entry: &ZipEntry) -> u64 {
    // The GPU code of another project's library does not count, so only its tables are wanted.
    if names::is_vendored(&entry.path) {
        return SMALL / 4;
    }
    (entry.stored_size() / SHARE).clamp(MIN_PART, MAX_PART)
}

/// Reads a file of `size` as far as its first GPU code, or as far as `start` goes. None when it is
/// not compiled code.
pub(crate) fn member(path: &str, size: u64, start: impl Read) -> io::Result<Option<Member>> {
    let mut stream = Stream::new(start, Excerpt::new(size));
    let Some(format) = read::keep_likely_tables(&mut stream)? else {
        return Ok(None);
    };
    let mut member = Member {
        is_sample: true,
        ..Member::unread(path, size, format)
    };
    if !format.has_readable_tables() {
        return Ok(Some(member));
    }
    let findings = scan(&mut stream, Until::FirstKernels)?;
    if findings.containers.is_empty() {
        stream.skip(u64::MAX)?;
    }
    let has_no_gpu_code = findings.containers.is_empty() && stream.left() == 0;
    let excerpt = stream.into_excerpt();
    // All of it went by, so it is known as well as after a download.
    if has_no_gpu_code && let Some(whole) = read::from_one_pass(path, format, &excerpt) {
        return Ok(Some(Member {
            assertions: findings.assertions,
            ..whole
        }));
    }
    // Tables that lie further on are not damaged, so this is no problem to report.
    member.linkage = match format {
        Format::Pe => read::tables(path, format, &excerpt).and_then(Result::ok),
        _ => elf_start::read(excerpt.start(), member.file_name()).ok(),
    };
    member.assertions = findings.assertions;
    if findings.containers.iter().all(|it| !it.has_unknown_entries) {
        let containers: Vec<_> = findings.containers.iter().collect();
        member.gpu = GpuCode::new(&containers, &[], &findings.containers);
    }
    Ok(Some(member))
}
