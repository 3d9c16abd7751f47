//! Linux libraries: what they need, import and export, and where their GPU code lies.

use std::ops::Range;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, FileKind};

use super::excerpt::Excerpt;
use super::linkage::{Linkage, Unread};
use super::names;
use crate::python::Dotted;
use crate::pytorch::Backend;

/// The most that is kept of a segment that may hold tables.
const MAX_TABLES: u64 = 16 << 20;
/// Room for the names of the sections, which lie just before the section table.
const SECTION_NAMES: u64 = 64 << 10;
/// The size of an entry of the section table in a 64-bit file. It is less in a 32-bit one.
const SECTION_HEADER: u64 = 64;

/// Where the tables probably are, judged by the first bytes of a file of `size`.
pub(super) fn likely_tables(head: &[u8], size: u64) -> Vec<Range<u64>> {
    let ranges = if is_32_bit(head) {
        table_ranges::<FileHeader32<_>>(head, size)
    } else {
        table_ranges::<FileHeader64<_>>(head, size)
    };
    ranges.unwrap_or_default()
}

pub(super) fn read(file: &Excerpt) -> Result<Linkage, Unread> {
    if is_32_bit(file) {
        linkage::<FileHeader32<_>>(file)
    } else {
        linkage::<FileHeader64<_>>(file)
    }
}

fn is_32_bit<'a>(file: impl object::ReadRef<'a>) -> bool {
    FileKind::parse(file) == Ok(FileKind::Elf32)
}

fn table_ranges<Elf: FileHeader<Endian = Endianness>>(
    head: &[u8],
    size: u64,
) -> object::Result<Vec<Range<u64>>> {
    let header = Elf::parse(head)?;
    let endian = header.endian()?;
    let mut ranges = Vec::new();

    let table_start: u64 = header.e_shoff(endian).into();
    let table_size = SECTION_HEADER * u64::from(header.e_shnum(endian));
    ranges.push(table_start.saturating_sub(SECTION_NAMES)..table_start.saturating_add(table_size));

    // Linkers put the tables at the start of the first loaded segment, where they take a small share
    // of the file. patchelf moves them to new segments, after the one with the writable data.
    let usual_tables = (size / 16 + (1 << 20)).min(MAX_TABLES);
    let mut is_first_load = true;
    let mut is_past_data = false;
    for segment in header.program_headers(endian, head)? {
        let kind = segment.p_type(endian);
        let kept = match kind {
            elf::PT_DYNAMIC => MAX_TABLES,
            elf::PT_LOAD if is_first_load => usual_tables,
            elf::PT_LOAD if is_past_data => MAX_TABLES,
            _ => 0,
        };
        if kept > 0 {
            let (start, length) = segment.file_range(endian);
            ranges.push(start..start.saturating_add(length.min(kept)));
        }
        if kind == elf::PT_LOAD {
            is_first_load = false;
            is_past_data |= segment.p_flags(endian).contains(elf::PF_W);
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
        _ => {
            let library = Library::open(header, endian, file)?;
            library.add_gpu_sections(&mut linkage)?;
            library.add_needed_libraries(&mut linkage)?;
            library.add_needed_versions(&mut linkage)?;
            library.add_torch_symbols(&mut linkage)?;
        }
    }
    Ok(linkage)
}

/// A library for a CPU, whose tables are all at hand.
struct Library<'a, Elf: FileHeader> {
    file: &'a Excerpt,
    endian: Elf::Endian,
    sections: SectionTable<'a, Elf, &'a Excerpt>,
}

impl<'a, Elf: FileHeader> Library<'a, Elf> {
    fn open(header: &Elf, endian: Elf::Endian, file: &'a Excerpt) -> Result<Self, Unread> {
        let sections = header.sections(endian, file)?;
        if sections.is_empty() {
            return Err(Unread("it has no section table".into()));
        }
        // Every table is tried, also after one has failed. The excerpt notes each that it lacks, and
        // so one more pass fetches them all.
        let mut lacks_a_table = false;
        for kind in [elf::SHT_DYNAMIC, elf::SHT_DYNSYM, elf::SHT_GNU_VERNEED] {
            let Some(table) = sections.iter().find(|it| it.sh_type(endian) == kind) else {
                continue;
            };
            lacks_a_table |= table.data(endian, file).is_err();
            if let Ok(strings) = sections.section(table.link(endian)) {
                lacks_a_table |= strings.data(endian, file).is_err();
            }
        }
        if lacks_a_table {
            return Err(Unread("its symbol tables are cut off or too large".into()));
        }
        Ok(Self {
            file,
            endian,
            sections,
        })
    }

    fn add_gpu_sections(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        for section in self.sections.iter() {
            let (start, length) = section.file_range(self.endian).unwrap_or_default();
            let range = start..start.saturating_add(length);
            match linkage.name(self.sections.section_name(self.endian, section)?)? {
                ".nv_fatbin" => linkage.fatbins.push(range),
                "__nv_relfatbin" => linkage.relocatable_fatbins.push(range),
                ".hip_fatbin" => linkage.hip_fatbins.push(range),
                // Its GPU code is in another wheel.
                ".rocm_kpack_ref" => linkage.other_gpu_code = Some(Backend::Rocm),
                _ => {}
            }
        }
        Ok(())
    }

    fn add_needed_libraries(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        let Some((entries, strings)) = self.sections.dynamic(self.endian, self.file)? else {
            return Ok(());
        };
        let strings = self.sections.strings(self.endian, self.file, strings)?;
        for entry in entries {
            match entry.tag(self.endian) {
                elf::DT_NULL => break,
                elf::DT_NEEDED => {
                    let library = linkage.name(entry.string(self.endian, strings)?)?;
                    linkage.needed.push(library.into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The newest symbol versions that it needs of the C and C++ libraries.
    fn add_needed_versions(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        let Some((mut needs, strings)) = self.sections.gnu_verneed(self.endian, self.file)? else {
            return Ok(());
        };
        let strings = self.sections.strings(self.endian, self.file, strings)?;
        while let Some((_, mut versions)) = needs.next()? {
            while let Some(version) = versions.next()? {
                let name = linkage.name(version.name(self.endian, strings)?)?;
                add_version(linkage, name);
            }
        }
        Ok(())
    }

    fn add_torch_symbols(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        let symbols = self
            .sections
            .symbols(self.endian, self.file, elf::SHT_DYNSYM)?;
        for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
            let name = symbols.symbol_name(self.endian, symbol)?;
            add_symbol(linkage, symbol, self.endian, name)?;
        }
        Ok(())
    }
}

/// Notes a symbol as an import or an export, if it is torch's.
pub(super) fn add_symbol<S: Sym>(
    linkage: &mut Linkage,
    symbol: &S,
    endian: S::Endian,
    name: &[u8],
) -> Result<(), Unread> {
    let name = linkage.name(name)?;
    if !names::is_torch_symbol(name) {
        return Ok(());
    }
    if !symbol.is_undefined(endian) {
        linkage.torch_exports.push(name.into());
    } else if !symbol.is_weak() {
        // A weak import may stay unresolved, so it is no need.
        linkage.torch_imports.push(name.into());
    }
    Ok(())
}

/// Notes a symbol version that the library needs, if it is one of the C or C++ library.
pub(super) fn add_version(linkage: &mut Linkage, name: &str) {
    linkage.glibc = linkage.glibc.max(glibc(name));
    linkage.glibcxx = linkage.glibcxx.max(glibcxx(name));
}

fn glibc(symbol_version: &str) -> Option<Dotted> {
    match symbol_version.strip_prefix("GLIBC_")? {
        // This name stands for packed relocations, which came with glibc 2.36.
        "ABI_DT_RELR" => Some(Dotted::new(&[2, 36])),
        version => version.parse().ok(),
    }
}

fn glibcxx(symbol_version: &str) -> Option<Dotted> {
    symbol_version.strip_prefix("GLIBCXX_")?.parse().ok()
}
