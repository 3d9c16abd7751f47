//! The tables of a Linux library of which only the start was read.
//!
//! What locates them, the section table and the dynamic segment, lies after the code. But linkers
//! put the symbols and their names first, where they can be told by their form. Tables that were
//! moved after linking, as patchelf moves them, are not found.

use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{LittleEndian as LE, pod};
use rustc_hash::FxHashSet;

use super::elf::{add_symbol, add_version};
use super::excerpt::at_most_usize;
use super::linkage::{Linkage, Unread};

type Symbol = Sym64<LE>;

const SYMBOL_SIZE: usize = size_of::<Symbol>();
const SYMBOL_ALIGNMENT: usize = 8;
/// No library has an address or a size as large as this, and text that is read as one does.
const MAX_ADDRESS: u64 = 1 << 40;
/// lld puts the hash and version tables between the symbols and their names. They take less than
/// this for each symbol, and a page besides.
const MAX_GAP_PER_SYMBOL: usize = 32;
const PAGE: usize = 4096;
/// How many symbols are tried on each place where the names might start.
const TRIAL_SYMBOLS: usize = 32;

/// `start` is the first bytes of the library with `file_name`.
pub(super) fn read(start: &[u8], file_name: &str) -> Result<Linkage, Unread> {
    let not_found = || Unread("its symbol tables are not at its start".into());
    let header = FileHeader64::<LE>::parse(start)?;
    header.endian()?;
    // Past the first segment may lie the debugger's symbols, which have the same form.
    let mut segments = header.program_headers(LE, start)?.iter();
    let first = segments.find(|segment| segment.p_type(LE) == elf::PT_LOAD);
    let first_size = at_most_usize(first.map_or(0, |segment| segment.p_filesz(LE)));
    let (symbols, end) =
        find_symbols(&start[..start.len().min(first_size)]).ok_or_else(not_found)?;
    let names = find_names(&start[end..], symbols).ok_or_else(not_found)?;

    let mut linkage = Linkage::for_machine(header.e_machine(LE).0);
    for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
        let name = names.get(name_offset(symbol)..).ok_or_else(not_found)?;
        let length = memchr::memchr(0, name).ok_or_else(not_found)?;
        add_symbol(&mut linkage, symbol, LE, &name[..length])?;
    }

    // The names that are no symbol's are those of libraries and of symbol versions. The library's own
    // is among them, and passes for a needed one if the file was renamed.
    let of_symbols: FxHashSet<_> = symbols.iter().map(name_offset).collect();
    let mut offset = 0;
    for name in names.split(|byte| *byte == 0) {
        if !name.is_empty() && !of_symbols.contains(&offset) {
            let name = linkage.name(name)?;
            add_version(&mut linkage, name);
            if is_library(name) && name != file_name {
                linkage.needed.push(name.into());
            }
        }
        offset += name.len() + 1;
    }
    Ok(linkage)
}

fn is_library(name: &str) -> bool {
    let is_search_path = name.contains('/');
    !is_search_path && name.split('.').skip(1).any(|part| part == "so")
}

fn name_offset(symbol: &Symbol) -> usize {
    symbol.st_name(LE) as usize
}

/// The longest run of symbols that follows an entry of zeros, as the table does, and where it ends.
fn find_symbols(start: &[u8]) -> Option<(&[Symbol], usize)> {
    let mut longest: Option<(&[Symbol], usize)> = None;
    let mut offset = 0;
    while let Some((first, rest)) = start.get(offset..)?.split_at_checked(SYMBOL_SIZE) {
        offset += SYMBOL_ALIGNMENT;
        if first != [0; SYMBOL_SIZE] {
            continue;
        }
        let (entries, _) = pod::slice_from_bytes::<Symbol>(rest, rest.len() / SYMBOL_SIZE).ok()?;
        let count = entries.iter().take_while(|entry| is_symbol(entry)).count();
        if count > longest.map_or(0, |(symbols, _)| symbols.len()) {
            longest = Some((
                &entries[..count],
                start.len() - rest.len() + count * SYMBOL_SIZE,
            ));
        }
        offset += count * SYMBOL_SIZE;
    }
    longest
}

fn is_symbol(entry: &Symbol) -> bool {
    let (address, size) = (entry.st_value(LE), entry.st_size(LE));
    if address >= MAX_ADDRESS || size >= MAX_ADDRESS {
        return false;
    }
    match entry.st_bind() {
        elf::STB_LOCAL => !entry.is_undefined(LE),
        elf::STB_GLOBAL | elf::STB_WEAK | elf::STB_GNU_UNIQUE => name_offset(entry) > 0,
        _ => false,
    }
}

/// The table of names among the bytes that follow the `symbols`. None unless all of it was read.
fn find_names<'a>(after_symbols: &'a [u8], symbols: &[Symbol]) -> Option<&'a [u8]> {
    let named = symbols.iter().map(name_offset).filter(|offset| *offset > 0);
    let trial: Vec<_> = named.take(TRIAL_SYMBOLS).collect();
    let max_gap = (symbols.len() * MAX_GAP_PER_SYMBOL + PAGE).min(after_symbols.len());
    let mut places = (0..max_gap).map(|gap| &after_symbols[gap..]);
    let names = places.find(|place| has_names_at(place, &trial))?;
    // Zeros do not end it, since a search path that was shortened leaves some behind.
    let is_binary = |byte: &u8| *byte != 0 && byte.is_ascii_control();
    let end = names.iter().position(is_binary)?;
    Some(&names[..end])
}

fn has_names_at(place: &[u8], offsets: &[usize]) -> bool {
    let is_text = |offset: &usize| place.get(*offset).is_some_and(u8::is_ascii_graphic);
    if place[0] != 0 || offsets.is_empty() || !offsets.iter().all(is_text) {
        return false;
    }
    // Most names follow the zero that closes another. A few are the end of a longer name.
    let after_zero = offsets.iter().filter(|offset| place[**offset - 1] == 0);
    after_zero.count() * 4 >= offsets.len() * 3
}
