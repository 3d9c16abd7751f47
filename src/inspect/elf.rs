//! Linux libraries: what they need, import and export, and where their GPU code lies.

use std::ops::Range;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, FileKind};

use super::excerpt::Excerpt;
use super::member::{Linkage, Unread};
use super::names;
use crate::python::Dotted;
use crate::pytorch::Backend;

/// The most that is kept for the tables at one end of a library.
const TABLES: u64 = 16 << 20;

/// Where the tables probably are, judged by the first bytes of a file of `size`.
pub(crate) fn tables(head: &[u8], size: u64) -> Vec<Range<u64>> {
    let likely = if is_32_bit(head) {
        likely::<FileHeader32<_>>(head, size)
    } else {
        likely::<FileHeader64<_>>(head, size)
    };
    likely.unwrap_or_default()
}

pub(crate) fn read(file: &Excerpt) -> Result<Linkage, Unread> {
    if is_32_bit(file) {
        linkage::<FileHeader32<_>>(file)
    } else {
        linkage::<FileHeader64<_>>(file)
    }
}

fn is_32_bit<'a>(file: impl object::ReadRef<'a>) -> bool {
    FileKind::parse(file) == Ok(FileKind::Elf32)
}

fn likely<Elf: FileHeader<Endian = Endianness>>(
    head: &[u8],
    size: u64,
) -> object::Result<Vec<Range<u64>>> {
    let header = Elf::parse(head)?;
    let endian = header.endian()?;
    // The section names lie just before the section table.
    let table: u64 = header.e_shoff(endian).into();
    let mut ranges = Vec::new();
    ranges.push(
        table.saturating_sub(1 << 16)..table.saturating_add(64 * u64::from(header.e_shnum(endian))),
    );
    let (mut loads, mut is_past_data) = (0, false);
    for segment in header.program_headers(endian, head)? {
        let (start, length) = segment.file_range(endian);
        let kept = match segment.p_type(endian) {
            elf::PT_DYNAMIC => TABLES,
            // Linkers put the tables first, and patchelf moves them to new segments after the data.
            elf::PT_LOAD if loads == 0 => TABLES.min(size / 16 + (1 << 20)),
            elf::PT_LOAD if is_past_data => TABLES,
            _ => 0,
        };
        if segment.p_type(endian) == elf::PT_LOAD {
            loads += 1;
            is_past_data |= segment.p_flags(endian).contains(elf::PF_W);
        }
        if kept > 0 {
            ranges.push(start..start.saturating_add(length.min(kept)));
        }
    }
    Ok(ranges)
}

fn linkage<Elf: FileHeader<Endian = Endianness>>(file: &Excerpt) -> Result<Linkage, Unread> {
    let header = Elf::parse(file)?;
    let endian = header.endian()?;
    let mut linkage = Linkage::for_machine(header.e_machine(endian).0);
    match header.e_machine(endian) {
        elf::EM_CUDA => linkage.other_gpu_code = Some(Backend::Cuda),
        elf::EM_AMDGPU => linkage.other_gpu_code = Some(Backend::Rocm),
        _ => read_sections(header, endian, file, &mut linkage)?,
    }
    Ok(linkage)
}

fn read_sections<Elf: FileHeader>(
    header: &Elf,
    endian: Elf::Endian,
    file: &Excerpt,
    linkage: &mut Linkage,
) -> Result<(), Unread> {
    let sections = header.sections(endian, file)?;
    if sections.is_empty() {
        return Err(Unread("it has no section table".into()));
    }
    // Asking for every table at once lets one more pass fetch all that were missed.
    let kinds = [elf::SHT_DYNAMIC, elf::SHT_DYNSYM, elf::SHT_GNU_VERNEED];
    let tables = kinds.iter().filter_map(|kind| {
        sections
            .iter()
            .find(|section| section.sh_type(endian) == *kind)
    });
    let with_strings = tables
        .flat_map(|table| [Ok(table), sections.section(table.link(endian))])
        .flatten();
    if with_strings
        .filter(|section| section.data(endian, file).is_err())
        .count()
        > 0
    {
        return Err(Unread("its symbol tables are cut off or too large".into()));
    }

    for section in sections.iter() {
        let (start, length) = section.file_range(endian).unwrap_or_default();
        let range = start..start.saturating_add(length);
        match linkage.name(sections.section_name(endian, section)?)? {
            ".nv_fatbin" => linkage.fatbins.push(range),
            "__nv_relfatbin" => linkage.relocatable_fatbins.push(range),
            ".hip_fatbin" => linkage.other_gpu_code = Some(Backend::Rocm),
            _ => {}
        }
    }
    if let Some((entries, strings)) = sections.dynamic(endian, file)? {
        let strings = sections.strings(endian, file, strings)?;
        let entries = entries
            .iter()
            .take_while(|entry| entry.tag(endian) != elf::DT_NULL);
        for entry in entries.filter(|entry| entry.tag(endian) == elf::DT_NEEDED) {
            let library = linkage.name(entry.string(endian, strings)?)?;
            linkage.needed.push(library.into());
        }
    }
    if let Some((mut needs, strings)) = sections.gnu_verneed(endian, file)? {
        let strings = sections.strings(endian, file, strings)?;
        while let Some((_, mut versions)) = needs.next()? {
            while let Some(version) = versions.next()? {
                let name = linkage.name(version.name(endian, strings)?)?;
                linkage.glibc = linkage.glibc.max(glibc(name));
                linkage.glibcxx = linkage
                    .glibcxx
                    .max(name.strip_prefix("GLIBCXX_").and_then(|n| n.parse().ok()));
            }
        }
    }
    let symbols = sections.symbols(endian, file, elf::SHT_DYNSYM)?;
    for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
        let name = linkage.name(symbols.symbol_name(endian, symbol)?)?;
        match (names::is_torch_symbol(name), symbol.is_undefined(endian)) {
            (true, false) => linkage.torch_exports.push(name.into()),
            // A weak import may stay unresolved.
            (true, true) if !symbol.is_weak() => linkage.torch_imports.push(name.into()),
            _ => {}
        }
    }
    Ok(())
}

fn glibc(need: &str) -> Option<Dotted> {
    match need.strip_prefix("GLIBC_")? {
        // Packed relocations came with 2.36.
        "ABI_DT_RELR" => Some(Dotted::new(&[2, 36])),
        version => version.parse().ok(),
    }
}
