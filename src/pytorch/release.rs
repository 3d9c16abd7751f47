//! One row of the table of PyTorch's builds.
//!
//! `build.rs` compiles this file too, and fails the build on a row that it refuses.

use std::ops::RangeInclusive;

use super::Accel;
use crate::python::Dotted;

/// One PyTorch release, and what was published of it for Linux.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub version: Dotted,
    /// Its GPU builds. A CPU build always exists.
    pub builds: Vec<Accel>,
    /// The build that PyPI has for Linux on x86-64.
    pub pypi: Option<Accel>,
    /// The Python 3 minors that it supports.
    pub pythons: RangeInclusive<u16>,
}

impl Release {
    pub(crate) fn new(
        version: &str,
        builds: &[&str],
        pypi: Option<&str>,
        pythons: Option<&str>,
    ) -> Result<Self, String> {
        let version: Dotted = version.parse()?;
        if version.patch().is_none() {
            return Err(format!("torch {version} needs its patch number"));
        }
        let builds = builds
            .iter()
            .map(|build| build.parse())
            .collect::<Result<Vec<Accel>, _>>()?;
        if let Some(vague) = builds
            .iter()
            .find(|build| build.version.is_some_and(|number| number.minor().is_none()))
        {
            return Err(format!("the build {vague} needs its minor version"));
        }
        let pypi = pypi.map(str::parse).transpose()?;
        if pypi.is_some_and(|pypi| !builds.contains(&pypi)) {
            return Err(format!(
                "PyPI's build of torch {version} is not among its builds"
            ));
        }
        let pythons = pythons.map_or(Ok(0..=u16::MAX), python_range)?;
        Ok(Self {
            version,
            builds,
            pypi,
            pythons,
        })
    }

    /// Reads `torch-builds.tsv`, whose rows must ascend.
    pub(crate) fn table(text: &str) -> Result<Vec<Self>, String> {
        let mut releases = Vec::<Self>::new();
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.starts_with('#'))
        {
            let release = match line.split('\t').collect::<Vec<_>>()[..] {
                [version, pythons, pypi, builds] => {
                    let builds: Vec<_> = builds.split(' ').collect();
                    Self::new(
                        version,
                        &builds,
                        Some(pypi).filter(|pypi| *pypi != "-"),
                        Some(pythons),
                    )
                }
                _ => Err("a row has four columns".to_owned()),
            };
            let ascends = |release: Self| match releases.last() {
                Some(last) if last.version >= release.version => Err("rows must ascend".to_owned()),
                _ => Ok(release),
            };
            releases.push(
                release
                    .and_then(ascends)
                    .map_err(|reason| format!("line {}: {reason}", index + 1))?,
            );
        }
        Ok(releases)
    }
}

fn python_range(text: &str) -> Result<RangeInclusive<u16>, String> {
    let minor = |text: &str| text.strip_prefix("3.")?.parse().ok();
    let range = text
        .split_once('-')
        .and_then(|(first, last)| Some(minor(first)?..=minor(last)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or_else(|| format!("`{text}` is not a range such as 3.10-3.14"))
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn a_bad_row_is_refused_with_its_line() {
        let error = |row: &str| {
            Release::table(&format!("2.8.0\t3.9-3.13\tcu128\tcu128\n{row}")).unwrap_err()
        };
        assert_eq!(
            error("2.7.0\t3.9-3.13\t-\tcu128"),
            "line 2: rows must ascend"
        );
        assert!(error("2.9\t3.9-3.13\t-\tcu128").contains("patch"));
        assert!(error("2.9.0\t3.13-3.9\t-\tcu128").contains("range"));
        assert!(error("2.9.0\t3.9-3.13\tcu130\tcu128").contains("not among"));
        assert!(error("2.9.0\t3.9-3.13\t-\tcu12").contains("minor"));
    }
}
