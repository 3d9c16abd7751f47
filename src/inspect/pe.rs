//! Windows libraries: what they need, import and export, and where their GPU code lies.

use std::ops::Range;

use object::pe::{self, ImageDosHeader, ImageImportDescriptor, ImageNtHeaders32, ImageNtHeaders64};
use object::read::pe::{DataDirectories, ImageNtHeaders, ImageThunkData, SectionTable};
use object::{FileKind, LittleEndian as LE, ReadRef};

use super::excerpt::Excerpt;
use super::member::{Linkage, Unread};
use super::names;
use crate::pytorch::Backend;

/// The most that is kept for one table.
const TABLE: u32 = 16 << 20;

/// Where the tables probably are, judged by the first bytes of a file.
pub(crate) fn tables(head: &[u8]) -> Vec<Range<u64>> {
    let headers = if is_32_bit(head) {
        headers::<ImageNtHeaders32>(head)
    } else {
        headers::<ImageNtHeaders64>(head)
    };
    let Ok((_, directories, sections)) = headers else {
        return Vec::new();
    };
    // Names follow their table, to the end of its section.
    let tables = [
        pe::IMAGE_DIRECTORY_ENTRY_EXPORT,
        pe::IMAGE_DIRECTORY_ENTRY_IMPORT,
    ]
    .into_iter();
    let places = tables.filter_map(|index| {
        sections.pe_file_range_at(directories.get(index)?.virtual_address.get(LE))
    });
    places
        .map(|(start, length)| file_range(start, length.min(TABLE)))
        .collect()
}

/// Exports are read only from one of torch's own libraries.
pub(crate) fn read(file: &Excerpt, is_torch: bool) -> Result<Linkage, Unread> {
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

fn headers<'a, Pe: ImageNtHeaders>(
    file: impl ReadRef<'a>,
) -> object::Result<(u16, DataDirectories<'a>, SectionTable<'a>)> {
    let mut offset = ImageDosHeader::parse(file)?.nt_headers_offset().into();
    let (headers, directories) = Pe::parse(file, &mut offset)?;
    Ok((
        headers.file_header().machine.get(LE).0,
        directories,
        headers.sections(file, offset)?,
    ))
}

fn linkage<Pe: ImageNtHeaders>(file: &Excerpt, is_torch: bool) -> Result<Linkage, Unread> {
    let (machine, directories, sections) = headers::<Pe>(file)?;
    // The loader's own limit.
    if sections.len() > 96 {
        return Err(Unread("it has too many sections".into()));
    }
    let mut linkage = Linkage::for_machine(machine);
    for section in sections.iter() {
        let (start, length) = section.pe_file_range();
        // Section names are cut to eight characters.
        match section.raw_name() {
            b".nv_fatb" => linkage.fatbins.push(file_range(start, length)),
            b"__nv_rel" => linkage.relocatable_fatbins.push(file_range(start, length)),
            b".hip_fat" => linkage.other_gpu_code = Some(Backend::Rocm),
            _ => {}
        }
    }

    // `object`'s own readers want the whole section of a table, which can be hundreds of megabytes.
    let cut_off = |()| Unread("its import or export table is cut off".into());
    let place = |address| {
        sections
            .pe_file_range_at(address)
            .map(|(start, length)| file_range(start, length))
            .ok_or(())
    };
    let offset = |address| place(address).map(|range| range.start).map_err(cut_off);
    let text = |address| {
        place(address)
            .and_then(|range| file.read_bytes_at_until(range, 0))
            .map_err(cut_off)
    };

    if let Some(imports) = directories.get(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) {
        let mut next = offset(imports.virtual_address.get(LE))?;
        loop {
            let descriptor: &ImageImportDescriptor = file.read(&mut next).map_err(cut_off)?;
            if descriptor.is_null() {
                break;
            }
            let library = linkage.name(text(descriptor.name.get(LE))?)?;
            linkage.needed.push(library.into());
            if !names::is_torch_library(library) {
                continue;
            }
            let lookup =
                Some(descriptor.original_first_thunk.get(LE)).filter(|address| *address != 0);
            let mut next = offset(lookup.unwrap_or(descriptor.first_thunk.get(LE)))?;
            loop {
                let thunk: &Pe::ImageThunkData = file.read(&mut next).map_err(cut_off)?;
                if thunk.raw() == 0 {
                    break;
                }
                // A name follows its two-byte hint.
                let symbol = linkage.name(if thunk.is_ordinal() {
                    b""
                } else {
                    text(thunk.address() + 2)?
                })?;
                linkage
                    .torch_imports
                    .extend(Some(symbol.into()).filter(|_| !symbol.is_empty()));
            }
        }
    }
    if let Some(exports) = directories
        .get(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)
        .filter(|_| is_torch)
    {
        let (start, length) = exports.file_range(&sections)?;
        let bytes = file
            .read_bytes_at(start.into(), length.into())
            .map_err(cut_off)?;
        let table = object::read::pe::ExportTable::parse(bytes, exports.virtual_address.get(LE))?;
        for pointer in table.name_pointers() {
            let symbol = linkage.name(table.name_from_pointer(pointer.get(LE))?)?;
            linkage.torch_exports.push(symbol.into());
        }
    }
    Ok(linkage)
}
