//! Windows libraries: what they need, import and export, and where their GPU code lies.

use std::ops::Range;

use object::pe::{self, ImageDosHeader, ImageImportDescriptor, ImageNtHeaders32, ImageNtHeaders64};
use object::read::pe::{
    DataDirectories, ExportTable, ImageNtHeaders, ImageThunkData, SectionTable,
};
use object::{FileKind, LittleEndian as LE, ReadRef};

use super::excerpt::Excerpt;
use super::linkage::{Linkage, Unread};
use super::names;
use crate::pytorch::Backend;

/// The most that is kept for one table.
const MAX_TABLE: u32 = 16 << 20;
/// Windows itself loads no library with more.
const MAX_SECTIONS: usize = 96;
/// The bytes before an imported name, which hint at its place in the export table.
const HINT_SIZE: u32 = 2;

/// Where the tables probably are, judged by the first bytes of a file.
pub(super) fn likely_tables(head: &[u8]) -> Vec<Range<u64>> {
    let headers = if is_32_bit(head) {
        Headers::parse::<ImageNtHeaders32>(head)
    } else {
        Headers::parse::<ImageNtHeaders64>(head)
    };
    let Ok(headers) = headers else {
        return Vec::new();
    };
    let mut ranges = Vec::new();
    for table in [
        pe::IMAGE_DIRECTORY_ENTRY_EXPORT,
        pe::IMAGE_DIRECTORY_ENTRY_IMPORT,
    ] {
        // The range goes on to the end of the table's section, since the names follow the table.
        if let Some(directory) = headers.directories.get(table)
            && let Some((start, length)) = headers
                .sections
                .pe_file_range_at(directory.virtual_address.get(LE))
        {
            ranges.push(file_range(start, length.min(MAX_TABLE)));
        }
    }
    ranges
}

/// Exports are read only from one of torch's own libraries.
pub(super) fn read(file: &Excerpt, is_torch: bool) -> Result<Linkage, Unread> {
    if is_32_bit(file) {
        linkage::<ImageNtHeaders32>(file, is_torch)
    } else {
        linkage::<ImageNtHeaders64>(file, is_torch)
    }
}

fn is_32_bit<'a>(file: impl ReadRef<'a>) -> bool {
    FileKind::parse(file) == Ok(FileKind::Pe32)
}

fn file_range(start: u32, length: u32) -> Range<u64> {
    u64::from(start)..u64::from(start) + u64::from(length)
}

struct Headers<'a> {
    machine: u16,
    directories: DataDirectories<'a>,
    sections: SectionTable<'a>,
}

impl<'a> Headers<'a> {
    fn parse<Pe: ImageNtHeaders>(file: impl ReadRef<'a>) -> object::Result<Self> {
        let mut offset = ImageDosHeader::parse(file)?.nt_headers_offset().into();
        let (headers, directories) = Pe::parse(file, &mut offset)?;
        Ok(Self {
            machine: headers.file_header().machine.get(LE).0,
            directories,
            sections: headers.sections(file, offset)?,
        })
    }
}

fn linkage<Pe: ImageNtHeaders>(file: &Excerpt, is_torch: bool) -> Result<Linkage, Unread> {
    let headers = Headers::parse::<Pe>(file)?;
    if headers.sections.len() > MAX_SECTIONS {
        return Err(Unread("it has too many sections".into()));
    }
    let mut linkage = Linkage::for_machine(headers.machine);
    let library = Library { file, headers };
    library.add_gpu_sections(&mut linkage);
    library.add_imports::<Pe>(&mut linkage)?;
    if is_torch {
        library.add_exports(&mut linkage)?;
    }
    Ok(linkage)
}

/// Reads the tables piece by piece. The readers of `object` ask for the whole section of a table,
/// which can be hundreds of megabytes.
struct Library<'a> {
    file: &'a Excerpt,
    headers: Headers<'a>,
}

impl Library<'_> {
    fn add_gpu_sections(&self, linkage: &mut Linkage) {
        for section in self.headers.sections.iter() {
            let (start, length) = section.pe_file_range();
            // Section names are cut to eight characters.
            match section.raw_name() {
                b".nv_fatb" => linkage.fatbins.push(file_range(start, length)),
                b"__nv_rel" => linkage.relocatable_fatbins.push(file_range(start, length)),
                b".hip_fat" => linkage.hip_fatbins.push(file_range(start, length)),
                b".rocm_kp" => linkage.other_gpu_code = Some(Backend::Rocm),
                _ => {}
            }
        }
    }

    fn add_imports<Pe: ImageNtHeaders>(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        let Some(imports) = self
            .headers
            .directories
            .get(pe::IMAGE_DIRECTORY_ENTRY_IMPORT)
        else {
            return Ok(());
        };
        let mut offset = self.range_at(imports.virtual_address.get(LE))?.start;
        loop {
            let import: &ImageImportDescriptor = self.file.read(&mut offset).map_err(cut_off)?;
            if import.is_null() {
                return Ok(());
            }
            let library = linkage.name(self.text_at(import.name.get(LE))?)?;
            linkage.needed.push(library.into());
            if names::is_torch_library(library) {
                self.add_torch_symbols::<Pe>(import, linkage)?;
            }
        }
    }

    /// The symbols that it imports from one of torch's libraries.
    fn add_torch_symbols<Pe: ImageNtHeaders>(
        &self,
        import: &ImageImportDescriptor,
        linkage: &mut Linkage,
    ) -> Result<(), Unread> {
        // Some linkers write no lookup table. In a file, the address table has the same entries.
        let table = match import.original_first_thunk.get(LE) {
            0 => import.first_thunk.get(LE),
            lookup_table => lookup_table,
        };
        let mut offset = self.range_at(table)?.start;
        loop {
            let thunk: &Pe::ImageThunkData = self.file.read(&mut offset).map_err(cut_off)?;
            if thunk.raw() == 0 {
                return Ok(());
            }
            // An import by number has no name, and still counts against the limit.
            let name = if thunk.is_ordinal() {
                b""
            } else {
                self.text_at(thunk.address() + HINT_SIZE)?
            };
            let symbol = linkage.name(name)?;
            if !symbol.is_empty() {
                linkage.torch_imports.push(symbol.into());
            }
        }
    }

    fn add_exports(&self, linkage: &mut Linkage) -> Result<(), Unread> {
        let Some(exports) = self
            .headers
            .directories
            .get(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)
        else {
            return Ok(());
        };
        let (start, length) = exports.file_range(&self.headers.sections)?;
        let bytes = self.file.read_bytes_at(start.into(), length.into());
        let table = ExportTable::parse(bytes.map_err(cut_off)?, exports.virtual_address.get(LE))?;
        for pointer in table.name_pointers() {
            let symbol = linkage.name(table.name_from_pointer(pointer.get(LE))?)?;
            linkage.torch_exports.push(symbol.into());
        }
        Ok(())
    }

    /// The part of the file from a virtual `address` to the end of its section.
    fn range_at(&self, address: u32) -> Result<Range<u64>, Unread> {
        let place = self.headers.sections.pe_file_range_at(address);
        let (start, length) = place.ok_or_else(|| cut_off(()))?;
        Ok(file_range(start, length))
    }

    /// The text at a virtual `address`, up to the zero that closes it.
    fn text_at(&self, address: u32) -> Result<&[u8], Unread> {
        let range = self.range_at(address)?;
        self.file.read_bytes_at_until(range, 0).map_err(cut_off)
    }
}

/// A failed read has `()` for its error.
fn cut_off((): ()) -> Unread {
    Unread("its import or export table is cut off".into())
}
