//! Rules for what pip and uv report: a wheel that was refused, or a build that should not have been needed.

use std::collections::BTreeMap;

use itertools::Itertools;
use regex::bytes::Regex;

use super::finding::{Cause, Finding};
use super::log::{Hit, Log, pattern};
use super::{Case, Rule};
use crate::python::{ProjectName, WheelName};

/// A wheel's file name.
const WHEEL: &str = r"([A-Za-z0-9][\w.]*-\d[\w.+!-]*?\.whl)";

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

/// The project that `text` names: a wheel's file name, valid or not, or a bare project name.
fn project_of(text: &str) -> Option<ProjectName> {
    let name = match text.split_once('-') {
        Some((before_version, _)) if text.contains(".whl") => before_version,
        _ => text,
    };
    name.parse().ok()
}

/// Where in the log each package was last reported as installed.
pub(super) fn last_installs(log: &Log) -> BTreeMap<ProjectName, usize> {
    let mut installs = BTreeMap::new();
    let mut add = |name: &str, at: usize| {
        if let Ok(name) = name.parse() {
            let last = installs.entry(name).or_insert(at);
            *last = at.max(*last);
        }
    };
    let by_pip = pattern!(r"Successfully installed ((?:[\w.-]+-\d\S* ?)+)");
    for hit in log.find(by_pip) {
        for (name, _version) in hit.value().split(' ').filter_map(|it| it.rsplit_once('-')) {
            add(name, hit.start());
        }
    }
    let by_uv = pattern!(r"[+~] ([\w.-]+)==");
    for hit in log.all(by_uv) {
        add(hit.value(), hit.start());
    }
    installs
}

/// As `Case::each`, but a failure is only a warning if the package was installed later.
fn each_failure(
    case: &Case,
    message: &Regex,
    explain: impl Fn(&Hit) -> Option<Finding>,
) -> Vec<Finding> {
    case.each(message, |hit| {
        let finding = explain(hit)?;
        match &finding.package {
            Some(package) if case.is_installed_after(package, hit.end()) => Some(finding.warning()),
            _ => Some(finding),
        }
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
        // `name<0` is what a constraints file has for a library with no build for this machine.
        r"|(?:\(constraint\)|[Yy]ou require|requirement|depends on) ([\w.-]+)(?:\{[^}]*\})?<0\b(?:[^.]|\.\D|\.?$)",
    );
    let this_python = match case.setup.python {
        Some(python) => format!("; this is Python {python}"),
        None => String::new(),
    };
    each_failure(case, message, |hit| {
        let refused = hit.value();
        let predicate = if let Ok(WheelName { tags, .. }) = refused.parse() {
            let (python, system) = (tags.python_text(), tags.system_text());
            format!("is built for Python {python} on {system}{this_python}")
        } else if refused.contains(".whl") {
            "has a file name that installers cannot read".to_owned()
        } else {
            format!("has no wheel for this Python and platform{this_python}")
        };
        let package = project_of(refused);
        Some(Finding::new(
            Cause::WrongPythonOrPlatform,
            package,
            predicate,
        ))
    })
}

fn inconsistent_version(case: &Case) -> Vec<Finding> {
    /// How far before the message the package is named, and the file.
    const PACKAGE_REACH: usize = 1000;
    const FILE_REACH: usize = 200;
    let message = pattern!(
        r"(?<by_pip>has inconsistent version|has different version in metadata)",
        r"|Wheel version does not match filename",
        r"|metadata version `[^`]*` does not match|with inconsistent version",
    );
    let package = pattern!(
        r"Requested ([\w.-]+)|(?:download|install|read|package):? `([\w.-]+)[=` ]|",
        WHEEL
    );
    let sdist = pattern!(r"\.(?:tar\.gz|zip)\S* (?:\(from .*\) )?$");
    each_failure(case, message, |hit| {
        // pip skips old sdists with this fault on its way, and no wheel is lost by that.
        if case.log.before(hit.start(), FILE_REACH, sdist).is_some() {
            return None;
        }
        let package = case.log.before(hit.start(), PACKAGE_REACH, package);
        let finding = Finding::new(
            Cause::VersionMismatch,
            package.and_then(|package| project_of(package.value())),
            "has one version in its file name and another in its METADATA",
        );
        if hit.has("by_pip") {
            return Some(finding);
        }
        let for_uv =
            "Install it by its URL with pip, or set UV_SKIP_WHEEL_FILENAME_CHECK=1 for uv.";
        Some(finding.advising(for_uv))
    })
}

fn wrong_hash(case: &Case) -> Vec<Finding> {
    /// How far from the message the package is named, where the message does not name it.
    const REACH_AFTER_HEADING: usize = 600;
    const REACH_BEFORE: usize = 2000;
    let message = pattern!(
        r"Expected sha\d+ [0-9a-f]+|(?<heading>DO NOT MATCH THE HASHES)",
        r"|Hash mismatch for `?(?<package>[\w.-]+)|Hash for (?<package_2>[\w.-]+) \S+ from archive",
    );
    let download = pattern!(
        r"([\w.-]+)(?:\[\S*\])?(?:[=<>~!]\S*)? from (?:https?|file):\S+|",
        WHEEL
    );
    each_failure(case, message, |hit| {
        let package = project_of(hit.group("package")).or_else(|| {
            let download = if hit.has("heading") {
                case.log.after(hit.end(), REACH_AFTER_HEADING, download)
            } else {
                case.log.before(hit.start(), REACH_BEFORE, download)
            };
            project_of(download?.value())
        });
        let predicate = "was downloaded with another hash than expected";
        Some(Finding::new(Cause::HashMismatch, package, predicate))
    })
}

fn failed_build(case: &Case) -> Vec<Finding> {
    /// How much a compiler may print between the package's name and the failure.
    const BUILD_OUTPUT: usize = 64 << 10;
    let message = pattern!(
        r"Failed building (?:wheel|editable) for ([\w.-]+)",
        r"|Failed to (?:download and )?build:? `([\w.-]+)|Could not build wheels for ([\w.-]+)",
        r"|Failed to build (?:installable wheels for some pyproject\.toml based projects \(|')([\w.-]+)",
        r"|(?:Building wheel for ([\w.-]+) \S+|setup\.py install for ([\w.-]+)) (?:did not run|\.\.\. error)",
        r"|(?:egg_info|to build wheel|metadata \(\S+\)) (?:did not run successfully|\.\.\. error)",
        r"|metadata-generation-failed|Error compiling objects for extension",
        r"|Failed to fetch wheel: ([\w.-]+)\S* Caused by: (?:Build backend|Failed to build)",
    );
    let being_built = pattern!(
        r"Collecting ([\w.-]+)|pip-install-\w+/+([\w.-]+)_[0-9a-f]{32}|build/lib\.[\w.-]+/(\w+)"
    );
    each_failure(case, message, |hit| {
        let package = project_of(hit.value()).or_else(|| {
            let earlier = case.log.before(hit.start(), BUILD_OUTPUT, being_built)?;
            project_of(earlier.value())
        });
        let predicate = "was not installed from a wheel, and building it from source failed";
        Some(Finding::new(Cause::SourceBuild, package, predicate))
    })
}

/// A source build that ended well.
struct FinishedBuild {
    package: ProjectName,
    /// Where the log says so.
    at: usize,
    /// The log names the wheel that came of it, and that wheel is not pure Python.
    is_compiled: bool,
}

fn finished_builds(log: &Log) -> Vec<FinishedBuild> {
    let message = pattern!(
        r"Created wheel for ([\w.-]+): filename=(?<wheel>\S+)|Built ([\w.-]+)==|Successfully built ([\w.-]+)",
        r"|Building wheel for ([\w.-]+) \S+ (?:\.\.\. done|finished with status 'done')",
    );
    let builds = log.find(message).filter_map(|hit| {
        Some(FinishedBuild {
            package: project_of(hit.value())?,
            at: hit.end(),
            is_compiled: hit.has("wheel") && !hit.group("wheel").contains("-none-any"),
        })
    });
    builds.collect()
}

/// A build that the log ends in, or one that compiled what an extra index was meant to provide.
fn needless_build(case: &Case) -> Vec<Finding> {
    let started = pattern!(
        r"Building wheel for ([\w.-]+) \(|Building ([\w.-]+)==|",
        WHEEL,
        r" ?[\w ]*not found\. Building from source"
    );
    let extra_index = case.log.last(pattern!(
        r"(?:--extra-index-url|--find-links|Looking in links:|Looking in indexes: \S+,)[ =](\S+)"
    ));
    let dependencies = case
        .log
        .find(pattern!(r"Collecting ([\w.-]+)\S* \(from [^-]"))
        .filter_map(|hit| project_of(hit.value()))
        .collect_vec();
    let finished = finished_builds(case.log);
    case.each(started, |hit| {
        let package = project_of(hit.value())?;
        let ends = finished
            .iter()
            .filter(|build| build.package == package && build.at > hit.start())
            .collect_vec();
        let is_running = ends.is_empty() && !case.is_installed_after(&package, hit.end());
        let is_compiled = ends.iter().any(|build| build.is_compiled);
        // An index is meant for a package that its URL names, or that the user asked for.
        let was_asked_for = is_compiled && !dependencies.contains(&package);
        let index_was_meant = extra_index
            .as_ref()
            .is_some_and(|index| was_asked_for || index.value().contains(package.as_str()));

        let finding =
            |predicate| Finding::new(Cause::SourceBuild, Some(package), predicate).survived();
        if is_running {
            Some(finding("is being built from source, which can take hours"))
        } else if index_was_meant {
            Some(finding(
                "was built from source, although an index of wheels was given",
            ))
        } else if is_compiled {
            Some(finding("was built from source, for whichever torch the build saw").warning())
        } else {
            None
        }
    })
}

/// pip caches a wheel that it built under a name that says nothing of torch or CUDA.
fn cached_wheel(case: &Case) -> Vec<Finding> {
    // pip shows a size, or fetches the metadata, only for a wheel that came from an index.
    let message = pattern!("Using cached ", WHEEL, r"(?<from_index>\.metadata| \(\d)?");
    case.each(message, |hit| {
        let wheel: WheelName = hit.value().parse().ok()?;
        let mut platforms = wheel.tags.platforms().iter();
        let is_portable = wheel.tags.is_pure() || platforms.any(|it| it.baseline.is_some());
        let is_labelled = !wheel.local_version().is_empty();
        // PyPI takes no wheel with a bare `linux_` tag, so such a one is somebody's own build too.
        let is_own_build = !hit.has("from_index") || wheel.as_str().contains("-linux_");
        if is_portable || is_labelled || !is_own_build {
            return None;
        }
        let predicate = "came from a cached wheel that was built for an unknown torch and CUDA";
        Some(Finding::new(Cause::CachedWheel, Some(wheel.project), predicate).warning())
    })
}

/// The first package that comes from another Python's folder. The others have the same cure.
fn foreign_packages(case: &Case) -> Vec<Finding> {
    let message = pattern!(
        r#"(?:satisfied: (?<package>[\w.-]+)\S* in |File ")"#,
        r#"[^" ]*/python3\.(?<minor>\d+)t?/\w+-packages(?:/(?<folder>\w+))?"#,
    );
    let Some(python) = case.setup.python else {
        return Vec::new();
    };
    let mut findings = case.each(message, |hit| {
        let minor = hit.group("minor");
        if minor.parse() == Ok(python.minor) {
            return None;
        }
        let predicate = format!(
            "comes from the site-packages of Python 3.{minor}, and this is Python {python}"
        );
        let package = project_of(hit.group("package")).or_else(|| project_of(hit.group("folder")));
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
        let package = project_of(hit.value())?;
        if matches!(package.as_str(), "torch" | "pytorch") {
            return None;
        }
        case.compare_label(&package).map(Finding::warning)
    })
}
