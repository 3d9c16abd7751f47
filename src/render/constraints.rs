//! `constraints.txt`: the one route that gives the right file on any host, in pip and uv.
//!
//! For each project, every machine matches exactly one line: a file, or `name<0`, which no
//! version meets. So an installer never falls back to PyPI's build.

use std::fmt::Write;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::links::Address;
use super::{File, Stage};
use crate::matrix::{Build, Index, IndexedLibrary, Library, Matrix, Tag};
use crate::model::Link;
use crate::python::{Cpu, Os, Python, System};
use crate::pytorch::projects::comes_with_torch;

/// Stands for every system that none of a project's wheels names.
const ELSEWHERE: Option<System> = None;

pub(super) fn files<'a>(matrix: &'a Matrix<'_>) -> Vec<File<'a>> {
    let guarded: std::sync::Arc<[bool]> = matrix
        .libraries
        .iter()
        .map(|library| needs_guard(matrix, library))
        .collect();
    let file = |index: &'a Index<'_>| {
        let guarded = guarded.clone();
        File::new(
            format!("{}constraints.txt", index.folder()),
            Stage::Roots,
            move || {
                let mut text = String::new();
                write_all(&mut text, matrix, index, &guarded).map_err(std::io::Error::other)?;
                Ok(text.into_bytes())
            },
        )
    };
    matrix.indexes_with_wheels().map(file).collect()
}

/// Whether PyPI's build of this project could be a wrong one. A pure wheel that merely lies in a
/// target's folder is an ordinary dependency, which must stay installable elsewhere.
fn needs_guard(matrix: &Matrix<'_>, library: &Library<'_>) -> bool {
    !library.empty_cells.is_empty()
        || matrix
            .builds_at(&library.builds)
            .filter(|build| !build.is_disowned())
            .any(|build| {
                let (needs, name) = (&build.needs, build.name());
                let is_targeted =
                    needs.torch.is_known() || needs.accel.is_known() || needs.gpu_code.is_known();
                is_targeted && !(name.tags.is_pure() && name.local_version().is_empty())
                    || build.is_known_extension()
            })
}

fn write_all(
    out: &mut String,
    matrix: &Matrix<'_>,
    index: &Index<'_>,
    guarded: &[bool],
) -> std::fmt::Result {
    writeln!(
        out,
        "# Constraints for {}, written by wheelgrid. Pass this file to pip or uv with -c.",
        index.name
    )?;
    writeln!(
        out,
        "# A conflict with `name<0` means that there is no build for your Python and platform."
    )?;
    if let Some(torch) = index.target.torch {
        writeln!(out, "torch=={torch}.*")?;
    }
    for (position, library) in matrix
        .libraries
        .iter()
        .enumerate()
        .filter(|(_, library)| !comes_with_torch(library.name))
    {
        match index
            .library(library.id)
            .filter(|held| !held.builds.is_empty())
        {
            Some(held) if held.is_only_a_dependency => {}
            Some(held) => write_project(out, matrix, index, held)?,
            None if guarded[position] => writeln!(out, "{}<0", library.name)?,
            None => {}
        }
    }
    Ok(())
}

fn write_project(
    out: &mut String,
    matrix: &Matrix<'_>,
    index: &Index<'_>,
    held: &IndexedLibrary<'_>,
) -> std::fmt::Result {
    let project = matrix[held.id].name;
    let tags = matrix
        .builds_at(&held.builds)
        .map(|build| &build.listing.name.tags);
    let systems = tags
        .flat_map(|tags| tags.platforms().iter().map(|platform| platform.system))
        .dedup()
        .sorted()
        .dedup()
        .collect_vec();
    let mut uncovered = Vec::new();
    for system in systems.iter().copied().map(Some).chain([ELSEWHERE]) {
        let on_system = system.map_or_else(
            || {
                systems
                    .iter()
                    .map(|system| system_marker(*system, false))
                    .join(" and ")
            },
            |system| system_marker(system, true),
        );
        for (minors, build) in python_ranges(matrix, index, held, system) {
            let marker = [python_marker(&minors), on_system.clone()]
                .into_iter()
                .filter(|part| !part.is_empty())
                .join(" and ");
            let Some(build) = build else {
                uncovered.push(marker);
                continue;
            };
            let site = matrix.settings.site_url.as_ref().map(Link::as_str);
            match Address::direct(build, site.unwrap_or_default()) {
                Some(address) if site.is_some() || matches!(address, Address::Remote(_)) => {
                    write!(out, "{project} @ {}", address.with_hash(build))?;
                }
                // Installers refuse a relative URL here.
                _ => write!(out, "{project}=={}", build.served_version())?,
            }
            writeln!(
                out,
                "{}{marker}",
                if marker.is_empty() { "" } else { " ; " }
            )?;
        }
    }
    match &uncovered[..] {
        [] => Ok(()),
        [everywhere] if everywhere.is_empty() => writeln!(out, "{project}<0"),
        markers => writeln!(out, "{project}<0 ; ({})", markers.iter().format(") or (")),
    }
}

/// All Python 3 minors, split into runs that get the same build.
fn python_ranges<'m>(
    matrix: &'m Matrix<'_>,
    index: &Index<'_>,
    held: &'m IndexedLibrary<'_>,
    system: Option<System>,
) -> Vec<(RangeInclusive<u8>, Option<&'m Build<'m>>)> {
    // The choice can change only at a minor that some wheel names, or just after it.
    let mut starts = [false; 256];
    starts[0] = true;
    for build in matrix.builds_at(&held.builds) {
        for python in build
            .listing
            .name
            .tags
            .pythons()
            .map(|(python, _)| python)
            .chain(build.listed_for)
        {
            starts[usize::from(python.minor)] = true;
            starts[usize::from(python.minor.saturating_add(1))] = true;
        }
    }
    for range in matrix
        .builds_at(&held.builds)
        .filter_map(|build| build.needs.requires_python.as_ref())
        .dedup()
    {
        for minor in range.turning_points() {
            starts[usize::from(minor)] = true;
        }
    }
    let starts = (0..=u8::MAX).filter(|minor| starts[usize::from(*minor)]);
    let choices = starts.map(|minor| {
        (
            minor,
            matrix.pinned(
                index,
                held,
                Tag {
                    system,
                    python: Some(Python::regular(minor)),
                },
            ),
        )
    });
    let runs = choices
        .dedup_by(|(_, first), (_, second)| {
            first.map(std::ptr::from_ref) == second.map(std::ptr::from_ref)
        })
        .collect_vec();
    let ends = runs
        .iter()
        .skip(1)
        .map(|(start, _)| start - 1)
        .chain([u8::MAX]);
    runs.iter()
        .zip(ends)
        .map(|(&(start, build), end)| (start..=end, build))
        .collect()
}

fn python_marker(minors: &RangeInclusive<u8>) -> String {
    match (*minors.start(), *minors.end()) {
        (0, u8::MAX) => String::new(),
        (0, last) => format!("python_version <= \"3.{last}\""),
        (first, u8::MAX) => format!("python_version >= \"3.{first}\""),
        (first, last) if first == last => format!("python_version == \"3.{first}\""),
        (first, last) => {
            format!("python_version >= \"3.{first}\" and python_version <= \"3.{last}\"")
        }
    }
}

/// The marker that holds on `system`, or its negation. Markers have no `not`.
fn system_marker(system: System, holds: bool) -> String {
    let platform = match system.os {
        Os::Linux => "linux",
        Os::Windows => "win32",
        Os::Mac => "darwin",
    };
    let machine = match (system.os, system.cpu) {
        (Os::Windows, Cpu::X86) => "x86".to_owned(),
        (Os::Windows, _) => system.cpu_name().to_uppercase(),
        _ => system.cpu_name().to_owned(),
    };
    if holds {
        format!("sys_platform == \"{platform}\" and platform_machine == \"{machine}\"")
    } else {
        format!("(sys_platform != \"{platform}\" or platform_machine != \"{machine}\")")
    }
}

#[cfg(test)]
mod tests {
    use pep508_rs::{
        MarkerEnvironment, MarkerEnvironmentBuilder, Requirement, VerbatimUrl, VersionOrUrl,
    };
    use proptest::prelude::*;

    use super::*;
    use crate::config::{Overrides, Settings};
    use crate::model::{Catalog, Context, Listing};
    use crate::python::WheelName;
    use crate::report::{Origin, Report};

    const MACHINES: [(&str, &str, &str); 6] = [
        ("linux_x86_64", "linux", "x86_64"),
        ("linux_aarch64", "linux", "aarch64"),
        ("linux_s390x", "linux", "s390x"),
        ("win_amd64", "win32", "AMD64"),
        ("macosx_arm64", "darwin", "arm64"),
        ("macosx_x86_64", "darwin", "x86_64"),
    ];

    fn markers(minor: u8, sys_platform: &str, platform_machine: &str) -> MarkerEnvironment {
        let (python_version, full) = (&format!("3.{minor}"), &format!("3.{minor}.1"));
        let builder = MarkerEnvironmentBuilder {
            implementation_name: "cpython",
            implementation_version: full,
            os_name: "",
            platform_machine,
            platform_python_implementation: "CPython",
            platform_release: "",
            platform_system: "",
            platform_version: "",
            python_full_version: full,
            python_version,
            sys_platform,
        };
        builder.try_into().unwrap()
    }

    fn listing() -> impl Strategy<Value = Listing> {
        let name = "[ab]-[12](rc1)?\\+cpu-(cp39-cp39|cp311-cp311|cp313-cp313t|cp310-abi3|py3-none|py312-none|cp312-none)-\
            (any|linux_x86_64|manylinux_2_28_x86_64|musllinux_1_2_aarch64|linux_aarch64|win_amd64|macosx_11_0_universal2)\\.whl";
        (
            name,
            prop::option::weighted(0.2, ">=3\\.11|<3\\.13|!=3\\.12\\.\\*"),
            prop::bool::weighted(0.15),
        )
            .prop_map(|(name, range, is_yanked)| {
                let link = format!(
                    "https://h.example/{}/{is_yanked}/{name}",
                    range.as_ref().map_or(0, String::len)
                )
                .parse()
                .ok();
                let mut listing = Listing::new(
                    Context::new(crate::model::SourceId(0), Origin::file("a")),
                    name.parse().unwrap(),
                    link,
                );
                listing.file.requires_python = range.map(|range| range.parse().unwrap());
                listing.file.yanked = is_yanked.then(|| "".into());
                listing
            })
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn every_machine_matches_one_line_and_gets_the_newest_wheel_that_fits(wheels in prop::collection::vec(listing(), 1..10)) {
            let (catalog, settings) = (Catalog { wheels, ..Catalog::default() }, Settings::resolve(&["src".into()], Overrides::default()).unwrap());
            let (matrix, mut text) = (Matrix::new(&catalog, &settings, &mut Report::default()), String::new());
            write_all(&mut text, &matrix, &matrix.indexes[0], &[true; 2]).unwrap();
            let lines: Vec<Requirement<VerbatimUrl>> = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.parse().unwrap()).collect();
            for (library, minor, (system, platform, machine)) in itertools::iproduct!(&matrix.libraries, 8..16, MACHINES) {
                let (python, system, markers) = (Python::regular(minor), system.parse().unwrap(), markers(minor, platform, machine));
                let matching = lines.iter().filter(|line| line.name.as_ref() == library.name.as_str() && line.evaluate_markers(&markers, &[]));
                let line = matching.exactly_one().map_err(|_| TestCaseError::fail(format!("3.{minor} {system}:\n{text}")))?;
                let fitting = catalog.wheels.iter().filter(|Listing { name, file, .. }| {
                    name.project == *library.name && name.tags.accepts(python) && name.tags.runs_on(system) && !name.as_str().contains("musl")
                        && file.yanked.is_none() && file.requires_python.as_ref().is_none_or(|range| range.allows(python))
                });
                let rank = |name: &WheelName| (!name.version().any_prerelease(), name.version());
                let given = match &line.version_or_url {
                    Some(VersionOrUrl::Url(url)) => fitting.clone().find(|wheel| wheel.link.as_ref().unwrap().as_str() == url.as_str()),
                    _ => None,
                };
                prop_assert_eq!(given.map(|wheel| rank(&wheel.name)), fitting.map(|wheel| rank(&wheel.name)).max(), "3.{} {}:\n{}", minor, system, text);
            }
        }
    }
}
