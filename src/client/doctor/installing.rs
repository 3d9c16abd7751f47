//! Rules for what pip and uv report: a wheel that was refused, or a build that should not have been needed.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::finding::{Cause, Finding};
use super::log::{Hit, Log, pattern};
use super::shown::WHEEL;
use super::{Case, Rule};
use crate::python::{ProjectName, WheelName};

pub(super) const RULES: &[Rule] = &[
    refused_wheel,
    inconsistent_version,
    wrong_hash,
    failed_build,
    needless_build,
    cached_wheel,
    foreign_packages,
    other_label,
];

/// The project of a wheel's name or of a requirement.
fn project_of(text: &str) -> Option<ProjectName> {
    match text.parse::<WheelName>() {
        Ok(wheel) => Some(wheel.project),
        Err(_) => text
            .split_once(".whl")
            .and(text.split('-').next())
            .unwrap_or(text)
            .parse()
            .ok(),
    }
}

/// Where each package was last reported as installed.
pub(super) fn successes(log: &Log) -> BTreeMap<ProjectName, usize> {
    let by_pip = log
        .find(pattern!(r"Successfully installed ((?:[\w.-]+-\d\S* ?)+)"))
        .flat_map(|hit| {
            let at = hit.start();
            hit.value()
                .split(' ')
                .filter_map(move |entry| Some((entry.rsplit_once('-')?.0, at)))
        });
    let by_uv = log
        .all(pattern!(r"[+~] ([\w.-]+)=="))
        .map(|hit| (hit.value(), hit.start()));
    by_pip
        .chain(by_uv)
        .filter_map(|(name, at)| Some((name.parse().ok()?, at)))
        .into_grouping_map()
        .max()
        .into_iter()
        .collect()
}

/// As `Case::each`. A failure that a later install got past is only a warning.
fn each_failure(
    case: &Case,
    message: &regex::bytes::Regex,
    explain: impl Fn(&Hit) -> Option<Finding>,
) -> Vec<Finding> {
    case.each(message, |hit| {
        let finding = explain(hit)?;
        let is_past = finding
            .package
            .as_ref()
            .is_some_and(|package| case.is_installed_after(package, hit.end()));
        Some(if is_past { finding.warning() } else { finding })
    })
}

fn refused_wheel(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        WHEEL,
        r"(?: is not a supported wheel|\S* dependency is incompatible with the current platform)",
        r"|dependency is incompatible with the current platform: (?:\S*/)?",
        WHEEL,
        r"|([\w.-]+)(?:[=<>][^ ]+)? (?:has|have) no wheels with a matching",
        r"|Distribution `([\w.-]+)[^`]*` can't be installed because it doesn't have a source distribution or wheel",
        r"|Package '([\w.-]+)' requires a different Python",
        // The line of a constraints file for a machine that has no build.
        r"|(?:\(constraint\)|[Yy]ou require|requirement|depends on) ([\w.-]+)(?:\{[^}]*\})?<0\b(?:[^.]|\.\D|\.?$)",
    );
    let python = case
        .setup
        .python
        .map(|python| format!("; this is Python {python}"))
        .unwrap_or_default();
    each_failure(case, message, |hit| {
        let predicate = match hit.value().parse::<WheelName>() {
            Ok(WheelName { tags, .. }) => {
                format!(
                    "is built for Python {} on {}{python}",
                    tags.python_text(),
                    tags.system_text()
                )
            }
            Err(_) if hit.value().contains(".whl") => {
                "has a file name that installers cannot read".to_owned()
            }
            Err(_) => format!("has no wheel for this Python and platform{python}"),
        };
        Some(Finding::new(
            Cause::WrongPythonOrPlatform,
            project_of(hit.value()),
            predicate,
        ))
    })
}

fn inconsistent_version(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(has inconsistent version|has different version in metadata)|Wheel version does not match filename",
        r"|metadata version `[^`]*` does not match|with inconsistent version",
    );
    let subject = pattern!(
        r"Requested ([\w.-]+)|(?:download|install|read|package):? `([\w.-]+)[=` ]|",
        WHEEL
    );
    each_failure(case, message, |hit| {
        let subject = case.log.before(hit.start(), 1000, subject);
        // Old sdists with this fault are skipped in passing, and no wheel is lost by it.
        if case
            .log
            .before(
                hit.start(),
                200,
                pattern!(r"\.(?:tar\.gz|zip)\S* (?:\(from .*\) )?$"),
            )
            .is_some()
        {
            return None;
        }
        let package = subject.and_then(|subject| project_of(subject.value()));
        let finding = Finding::new(
            Cause::VersionMismatch,
            package,
            "has one version in its file name and another in its METADATA",
        );
        Some(match hit.value() {
            "" => finding.advising(
                "Install it by its URL with pip, or set UV_SKIP_WHEEL_FILENAME_CHECK=1 for uv.",
            ),
            _ => finding,
        })
    })
}

fn wrong_hash(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"Expected sha\d+ [0-9a-f]+|DO NOT MATCH THE HASHES|Hash mismatch for `?([\w.-]+)|Hash for ([\w.-]+) \S+ from archive"
    );
    let subject = pattern!(
        r"([\w.-]+)(?:\[\S*\])?(?:[=<>~!]\S*)? from (?:https?|file):\S+|",
        WHEEL
    );
    each_failure(case, message, |hit| {
        let named = project_of(hit.value());
        let nearby = || {
            let is_heading = hit.group(0).starts_with("DO NOT");
            let subject = if is_heading {
                case.log.after(hit.end(), 600, subject)
            } else {
                case.log.before(hit.start(), 2000, subject)
            };
            project_of(subject?.value())
        };
        Some(Finding::new(
            Cause::HashMismatch,
            named.or_else(nearby),
            "was downloaded with another hash than expected",
        ))
    })
}

fn failed_build(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"Failed building (?:wheel|editable) for ([\w.-]+)",
        r"|Failed to (?:download and )?build:? `([\w.-]+)|Could not build wheels for ([\w.-]+)",
        r"|Failed to build (?:installable wheels for some pyproject\.toml based projects \(|')([\w.-]+)",
        r"|(?:Building wheel for ([\w.-]+) \S+|setup\.py install for ([\w.-]+)) (?:did not run|\.\.\. error)",
        r"|(?:egg_info|to build wheel|metadata \(\S+\)) (?:did not run successfully|\.\.\. error)",
        r"|metadata-generation-failed|Error compiling objects for extension",
        r"|Failed to fetch wheel: ([\w.-]+)\S* Caused by: (?:Build backend|Failed to build)",
    );
    let collected = pattern!(
        r"Collecting ([\w.-]+)|pip-install-\w+/+([\w.-]+)_[0-9a-f]{32}|build/lib\.[\w.-]+/(\w+)"
    );
    each_failure(case, message, |hit| {
        let package = project_of(hit.value())
            .or_else(|| project_of(case.log.before(hit.start(), 1 << 16, collected)?.value()));
        Some(Finding::new(
            Cause::SourceBuild,
            package,
            "was not installed from a wheel, and building it from source failed",
        ))
    })
}

/// A build that the log ends in, or one that compiled what an extra index was meant to provide.
fn needless_build(case: &Case) -> Vec<Finding> {
    let started = pattern!(
        r"Building wheel for ([\w.-]+) \(|Building ([\w.-]+)==|",
        WHEEL,
        r" ?[\w ]*not found\. Building from source"
    );
    let ended = pattern!(
        r"Created wheel for ([\w.-]+): filename=(\S+)|Built ([\w.-]+)==|Successfully built ([\w.-]+)",
        r"|Building wheel for ([\w.-]+) \S+ (?:\.\.\. done|finished with status 'done')",
    );
    let extra_index = case.log.last(pattern!(
        r"(?:--extra-index-url|--find-links|Looking in links:|Looking in indexes: \S+,)[ =](\S+)"
    ));
    let dependencies = case
        .log
        .find(pattern!(r"Collecting ([\w.-]+)\S* \(from [^-]"));
    let dependencies: Vec<_> = dependencies
        .filter_map(|hit| project_of(hit.value()))
        .collect();
    let ends: Vec<_> = case
        .log
        .find(ended)
        .map(|end| (project_of(end.value()), end))
        .collect();
    case.each(started, |hit| {
        let package = project_of(hit.value())?;
        let ends = ends
            .iter()
            .filter(|(name, end)| name.as_ref() == Some(&package) && end.end() > hit.start());
        let wheel = ends.map(|(_, end)| end.group(2)).max();
        let finding = |predicate| {
            Finding::new(Cause::SourceBuild, Some(package.clone()), predicate).survived()
        };
        if wheel.is_none() && !case.is_installed_after(&package, hit.end()) {
            return Some(finding("is being built from source, which can take hours"));
        }
        let is_compiled =
            wheel.is_some_and(|wheel| !wheel.is_empty() && !wheel.contains("-none-any"));
        let is_meant = |index: &Hit| {
            index.value().contains(package.as_str())
                || is_compiled && !dependencies.contains(&package)
        };
        if extra_index.as_ref().is_some_and(is_meant) {
            return Some(finding(
                "was built from source, although an index of wheels was given",
            ));
        }
        is_compiled
            .then(|| finding("was built from source, for whichever torch the build saw").warning())
    })
}

/// pip caches what it builds under a name that says nothing of torch or CUDA, and shows no size for it.
fn cached_wheel(case: &Case) -> Vec<Finding> {
    case.each(
        pattern!("Using cached ", WHEEL, r"(\.metadata| \(\d)?"),
        |hit| {
            let wheel: WheelName = hit.group(1).parse().ok()?;
            let is_portable = wheel.tags.is_pure()
                || wheel
                    .tags
                    .platforms()
                    .iter()
                    .any(|platform| platform.baseline.is_some());
            let is_bare_linux = hit.group(1).contains("-linux_");
            let is_own_build = !is_portable
                && wheel.local_version().is_empty()
                && (is_bare_linux || hit.group(2).is_empty());
            let predicate = "came from a cached wheel that was built for an unknown torch and CUDA";
            is_own_build
                .then(|| Finding::new(Cause::CachedWheel, Some(wheel.project), predicate).warning())
        },
    )
}

fn foreign_packages(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r#"(?:satisfied: ([\w.-]+)\S* in |File ")[^" ]*/python3\.(\d+)t?/\w+-packages(?:/(\w+))?"#
    );
    let mut findings = case.each(message, |hit| {
        let python = case
            .setup
            .python
            .filter(|python| python.minor.to_string() != hit.group(2))?;
        let predicate = format!(
            "comes from the site-packages of Python 3.{}, and this is Python {python}",
            hit.group(2)
        );
        let package = project_of(hit.group(1)).or_else(|| project_of(hit.group(3)));
        Some(Finding::new(Cause::ForeignSitePackages, package, predicate).warning())
    });
    findings.truncate(1);
    findings
}

/// A build that installed without complaint, although its label names another torch.
fn other_label(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r"(?:Downloading|Using cached|Processing) (?:\S*/)?",
        WHEEL,
        r"|([\w.-]+)(?:==| )\d[\w.]*\+\w"
    );
    case.each(message, |hit| {
        let package = project_of(hit.value())
            .filter(|package| !["torch", "pytorch"].contains(&package.as_str()))?;
        case.compare(&package, &case.packages.label(&package))
            .map(Finding::warning)
    })
}
