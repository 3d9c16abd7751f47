//! Which minors of torch have an assertion or a symbol. `scripts/torch_tables.py` writes the data.

use std::ops::{BitAnd, BitOr};
use std::sync::LazyLock;

use flate2::Crc;
use rustc_hash::FxHashMap;

use crate::python::Dotted;

/// One release a line.
const RELEASES: &str = include_str!("tables/releases.txt");
/// A header's last two names, a line, and the minors in which an assertion starts or ends on it.
const ASSERTIONS: &str = include_str!("tables/assertions.tsv");

/// The symbols that torch's libraries export on one system. Each record is the CRC-32 of a name and
/// its `Minors`, both little-endian, and the records are sorted by the CRC.
#[derive(Clone, Copy)]
pub(super) struct Symbols(&'static [u8]);

pub(super) const LINUX: Symbols = Symbols(include_bytes!("tables/linux-symbols.bin"));
pub(super) const WINDOWS: Symbols = Symbols(include_bytes!("tables/windows-symbols.bin"));

/// A set of minors of torch 2, in which bit N stands for 2.N.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Minors(u32);

impl Minors {
    pub(super) const NONE: Self = Self(0);

    /// Those that the tables were made from.
    pub(super) fn all() -> Self {
        let minor_of = |release: &'static str| release.split('.').nth(1);
        Self::numbered(RELEASES.lines().filter_map(minor_of))
    }

    fn numbered<'a>(numbers: impl Iterator<Item = &'a str>) -> Self {
        let minors = numbers.filter_map(|number| number.parse::<u32>().ok());
        Self(minors.fold(0, |mask, minor| mask | 1 << minor))
    }

    /// Those of them that come before 2.`minor`.
    pub(super) fn before(self, minor: u16) -> Self {
        Self(self.0 & !(u32::MAX << minor))
    }

    /// Oldest first.
    pub(super) fn iter(self) -> impl Iterator<Item = Dotted> {
        let numbers = (0..32_u16).filter(move |minor| self.0 & 1 << minor != 0);
        numbers.map(|minor| Dotted::new(&[2, minor]))
    }
}

impl BitAnd for Minors {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Minors {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Symbols {
    pub(super) fn minors_with(self, symbol: &str) -> Minors {
        let mut crc = Crc::new();
        crc.update(symbol.as_bytes());
        let (numbers, _) = self.0.as_chunks::<4>();
        let (records, _) = numbers.as_chunks::<2>();
        match records.binary_search_by_key(&crc.sum(), |[crc, _]| u32::from_le_bytes(*crc)) {
            Ok(position) => Minors(u32::from_le_bytes(records[position][1])),
            Err(_) => Minors::NONE,
        }
    }
}

/// For each header, the minors that have an assertion on each line.
static HEADERS: LazyLock<FxHashMap<&str, FxHashMap<u32, Minors>>> = LazyLock::new(|| {
    let mut headers = FxHashMap::<_, FxHashMap<_, _>>::default();
    for row in ASSERTIONS.lines() {
        let mut fields = row.split(['\t', ' ']);
        if let (Some(header), Some(Ok(line))) = (fields.next(), fields.next().map(str::parse)) {
            let lines = headers.entry(header).or_default();
            lines.insert(line, Minors::numbered(fields));
        }
    }
    headers
});

/// The table's own copy of a header's last two names. None for a header that is not torch's.
pub(super) fn known_header(header: &str) -> Option<&'static str> {
    HEADERS.get_key_value(header).map(|(header, _)| *header)
}

pub(super) fn minors_asserting_at(header: &str, line: u32) -> Minors {
    let minors = HEADERS.get(header).and_then(|lines| lines.get(&line));
    minors.copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_table_has_every_minor_and_none_is_left_out() {
        let numbers = Minors::all().iter().filter_map(Dotted::minor);
        assert!(numbers.tuple_windows().all(|(one, next)| next == one + 1));

        let rows = HEADERS.values().flat_map(FxHashMap::values).collect_vec();
        assert_eq!(rows.len(), ASSERTIONS.lines().count());
        assert_eq!(
            rows.into_iter().copied().reduce(BitOr::bitor),
            Some(Minors::all())
        );

        let in_every_torch = [
            (LINUX, "_ZN3c1019UndefinedTensorImpl10_singletonE"),
            (WINDOWS, "??1TensorImpl@c10@@UEAA@XZ"),
        ];
        for (symbols, symbol) in in_every_torch {
            assert_eq!(symbols.minors_with(symbol), Minors::all(), "{symbol}");
        }
    }
}
