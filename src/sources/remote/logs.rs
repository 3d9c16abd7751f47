//! The `.log` and `.ref` files that lie beside wheels, and which build each is about.

use crate::model::Link;
use crate::python::{ProjectName, Version, WheelName};

/// A `.log` or `.ref` file.
pub(super) struct Note<'a> {
    /// Its name without the extension.
    pub stem: &'a str,
    pub subject: Subject<'a>,
    pub link: &'a Link,
}

/// What a file's name says that it is about.
pub(super) enum Subject<'a> {
    /// `<wheel name>.log`, with or without `.whl`.
    Wheel(WheelName),
    /// `<project>-<version>.log`
    Release {
        project: ProjectName,
        version: Version,
        spelled: &'a str,
    },
    /// `<project>.log`. This may also be the name of a tool, as in `docker.log`.
    Project(ProjectName),
    /// `build.log`
    Folder,
}

/// How exactly a name fits a wheel. The earlier is the better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Wheel,
    Release,
    Project,
    Folder,
}

impl<'a> Note<'a> {
    /// None unless `name` has this extension and could be about a build.
    pub(super) fn new(name: &'a str, extension: &str, link: &'a Link) -> Option<Self> {
        let stem = name.strip_suffix(extension)?;
        let subject = Subject::of(stem)?;
        Some(Self {
            stem,
            subject,
            link,
        })
    }

    pub(super) fn is_about(&self, wheel: &WheelName) -> bool {
        self.subject.closeness(wheel).is_some()
    }

    /// The one of `notes` that names `wheel` most exactly.
    pub(super) fn closest(notes: &[Self], wheel: &WheelName) -> Option<Link> {
        let fitting = notes
            .iter()
            .filter_map(|note| Some((note.subject.closeness(wheel)?, note.link)));
        fitting.min().map(|(_, link)| link.clone())
    }
}

impl<'a> Subject<'a> {
    fn of(stem: &'a str) -> Option<Self> {
        if stem == "build" {
            return Some(Self::Folder);
        }
        if let Ok(wheel) = format!("{}.whl", stem.trim_end_matches(".whl")).parse() {
            return Some(Self::Wheel(wheel));
        }
        for (separator, _) in stem.match_indices(['-', '_', ' ']) {
            let spelled = &stem[separator + 1..];
            if let Ok(version) = spelled.parse() {
                return Some(Self::Release {
                    project: stem[..separator].parse().ok()?,
                    version,
                    spelled,
                });
            }
        }
        stem.parse().ok().map(Self::Project)
    }

    fn closeness(&self, wheel: &WheelName) -> Option<Closeness> {
        match self {
            Self::Wheel(name) if name.as_str() == wheel.as_str() => Some(Closeness::Wheel),
            Self::Release {
                project, version, ..
            } if *project == wheel.project && is_version_of(version, wheel) => {
                Some(Closeness::Release)
            }
            Self::Project(project) if *project == wheel.project => Some(Closeness::Project),
            Self::Folder => Some(Closeness::Folder),
            _ => None,
        }
    }
}

/// With or without the wheel's local label.
fn is_version_of(version: &Version, wheel: &WheelName) -> bool {
    let full = wheel.version();
    *version == full || *version == full.without_local()
}
