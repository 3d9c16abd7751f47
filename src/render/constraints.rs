//! `constraints.txt`: the one route that gives the right file on any host, in pip and uv.
//!
//! For a project that PyPI must not supply, every machine matches exactly one line: a file, or
//! `name<0`, which no version meets.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::{File, Stage};
use crate::install::{Address, markers, other_builds};
use crate::matrix::{Build, Fallback, Index, IndexedLibrary, Library, Matrix, Tag};
use crate::python::{Python, System};
use crate::pytorch::projects;

pub(super) fn files<'a>(matrix: &'a Matrix<'_>) -> Vec<File<'a>> {
    let file = |index: &'a Index<'_>| {
        let path = format!("{}constraints.txt", index.folder());
        File::new(path, Stage::Roots, move || {
            Ok(constraints(matrix, index).into_bytes())
        })
    };
    matrix.indexes_with_wheels().map(file).collect()
}

fn constraints(matrix: &Matrix<'_>, index: &Index<'_>) -> String {
    let mut lines = vec![
        format!(
            "# Constraints for {}, written by wheelgrid. Pass this file to pip or uv with -c.",
            index.name
        ),
        "# A conflict with `name<0` means that there is no build for your Python and platform."
            .to_owned(),
    ];
    if let Some(minor) = index.target.torch {
        // `torch==2.9.1` is also met by `2.9.1+cpu`, so the other builds are ruled out by name.
        let others = other_builds(&index.target, None, &matrix.settings.builds);
        lines.push(format!(
            "torch=={minor}.*{}",
            others.iter().map(|other| format!(",!={other}")).join("")
        ));
    }
    let pypi_systems = pypi_systems(matrix, index);
    for library in matrix
        .libraries
        .iter()
        .filter(|library| !projects::is_torch(library.name))
    {
        let here = index
            .library(library.id)
            .filter(|here| matrix.is_constrained(here));
        add_project(&mut lines, matrix, index, library, here, &pypi_systems);
    }
    lines.push(String::new());
    lines.join("\n")
}

/// The systems on which the target's torch is the one that PyPI has.
fn pypi_systems(matrix: &Matrix<'_>, index: &Index<'_>) -> Vec<System> {
    let published = matrix.settings.builds.of_target(&index.target);
    let on_pypi = published.filter(|build| build.on_pypi.has(None));
    on_pypi.map(|build| build.system).sorted().dedup().collect()
}

fn add_project(
    lines: &mut Vec<String>,
    matrix: &Matrix<'_>,
    index: &Index<'_>,
    library: &Library<'_>,
    here: Option<&IndexedLibrary<'_>>,
    pypi_systems: &[System],
) {
    let project = library.name;
    let builds = here
        .into_iter()
        .flat_map(|here| matrix.builds_at(&here.builds));
    let platforms = builds.flat_map(|build| build.name().tags.platforms());
    let mut systems = platforms
        .map(|platform| platform.system)
        .dedup()
        .collect_vec();
    if library.fallback == Fallback::WheelForPypiTorch {
        systems.extend(pypi_systems);
    }
    systems.sort();
    systems.dedup();

    let (mut blocked, mut wants_only_wheels) = (Vec::new(), false);
    // `None` stands for every system that is not named.
    for system in systems.iter().copied().map(Some).chain([None]) {
        let on_system = match system {
            Some(system) => markers::system(system),
            None => markers::all_of(systems.iter().copied().map(markers::other_system)),
        };
        let runs = match here {
            Some(here) => python_runs(matrix, index, here, system),
            None => vec![(markers::ALL_MINORS, None)],
        };
        for (minors, build) in runs {
            let marker = markers::all_of([markers::python(&minors), on_system.clone()]);
            if let Some(build) = build {
                lines.push(markers::conditional(&pin(matrix, build), &marker));
                continue;
            }
            let machine = Tag {
                system,
                python: None,
            }
            .environment(&index.target);
            match library.fallback.on(&machine, &matrix.settings.builds) {
                Fallback::Anything => {}
                Fallback::Wheel => wants_only_wheels = true,
                Fallback::WheelForPypiTorch | Fallback::Nothing => blocked.push(marker),
            }
        }
    }
    if wants_only_wheels {
        lines.push(format!("--only-binary {project}"));
    }
    if !blocked.is_empty() {
        lines.push(markers::conditional(
            &format!("{project}<0"),
            &markers::any_of(&blocked),
        ));
    }
}

fn pin(matrix: &Matrix<'_>, build: &Build<'_>) -> String {
    let project = &build.name().project;
    match Address::constraint(build, matrix.settings) {
        Some(address) => format!("{project} @ {}", address.with_hash(build)),
        None => format!("{project}=={}", build.served_version()),
    }
}

/// All Python 3 minors, split into runs that get the same build.
fn python_runs<'m>(
    matrix: &'m Matrix<'_>,
    index: &Index<'_>,
    library: &'m IndexedLibrary<'_>,
    system: Option<System>,
) -> Vec<(RangeInclusive<u8>, Option<&'m Build<'m>>)> {
    // The choice can change only at a minor that some wheel names, or just after it.
    let mut starts = vec![0];
    for build in matrix.builds_at(&library.builds) {
        let named = build.name().tags.pythons().map(|(python, _)| python);
        for python in named.chain(build.listed_for) {
            starts.extend([python.minor, python.minor.saturating_add(1)]);
        }
        if let Some(range) = &build.needs.requires_python {
            starts.extend(range.turning_points());
        }
    }
    starts.sort_unstable();
    starts.dedup();

    let mut runs: Vec<(RangeInclusive<u8>, Option<&Build<'_>>)> = Vec::new();
    for start in starts {
        let build = matrix.pinned(
            index,
            library,
            Tag {
                system,
                python: Some(Python::regular(start)),
            },
        );
        match runs.last_mut() {
            Some((_, same)) if same.map(|same| same.id) == build.map(|build| build.id) => continue,
            Some((minors, _)) => *minors = *minors.start()..=start - 1,
            None => {}
        }
        runs.push((start..=u8::MAX, build));
    }
    runs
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
        let name = "[ab]-[12](rc1)?\\+cputorch2\\.8-(cp39-cp39|cp311-cp311|cp313-cp313t|cp310-abi3|py3-none|py312-none|cp312-none)-\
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
            let matrix = Matrix::new(&catalog, &settings, &mut Report::default());
            let text = constraints(&matrix, &matrix.indexes[0]);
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
