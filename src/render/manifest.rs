//! Writes the manifest, and each library's file of builds.

use std::borrow::Cow;

use super::{File, Stage};
use crate::install::manifest::{
    BuildEntry, FORMAT, LibraryEntry, Manifest, PATH, ReleaseEntry, TargetEntry,
};
use crate::install::{Address, PublishedNeeds};
use crate::matrix::{Build, Library, Matrix};
use crate::python::System;

pub(super) fn files<'a>(matrix: &'a Matrix<'_>) -> Vec<File<'a>> {
    let builds = matrix.libraries.iter().map(|library| {
        File::json(builds_path(library), Stage::Projects, move || {
            matrix
                .builds_at(&library.builds)
                .filter_map(|build| BuildEntry::new(matrix, build))
                .collect::<Vec<_>>()
        })
    });
    builds
        .chain([File::json(PATH.to_owned(), Stage::Entry, || {
            Manifest::new(matrix)
        })])
        .collect()
}

fn builds_path(library: &Library<'_>) -> String {
    format!("libraries/{}/builds.json", library.name)
}

impl Manifest {
    fn new(matrix: &Matrix<'_>) -> Self {
        let settings = matrix.settings;
        let targets = matrix.indexes_with_wheels().map(|index| TargetEntry {
            name: index.name.clone(),
            target: index.target.clone(),
            torch_release: index.torch_release,
            index: format!("{}simple/", index.folder()),
            constraints: format!("{}constraints.txt", index.folder()),
        });
        let libraries = matrix.libraries.iter().map(|library| LibraryEntry {
            name: library.name.clone(),
            builds: builds_path(library),
            kernel: !library.kernels.is_empty(),
            plain_dependency: library.takes_any_copy(),
            fallback: Some(library.fallback),
        });
        let releases = settings
            .builds
            .releases()
            .iter()
            .map(|release| ReleaseEntry {
                version: release.version,
                builds: release.gpu_builds.clone(),
                pypi: settings
                    .builds
                    .on_pypi(release.version, System::LINUX_X86_64),
                python_minors: (
                    (*release.python_minors.start()).into(),
                    (*release.python_minors.end()).into(),
                ),
            });
        Self {
            format: FORMAT,
            title: settings.title.clone(),
            site_url: settings.site_url.clone(),
            host: settings.host,
            sources: settings.sources.iter().map(|it| it.name.clone()).collect(),
            targets: targets.collect(),
            libraries: libraries.collect(),
            torch_releases: releases.collect(),
            torch_builds: settings.builds.all().to_vec(),
            torch_companions: settings.builds.all_companions().to_vec(),
        }
    }
}

impl<'a> BuildEntry<'a> {
    fn new(matrix: &'a Matrix<'_>, build: &'a Build<'_>) -> Option<Self> {
        let listing = build.listing;
        if !build.is_published() {
            return None;
        }
        let url = match Address::direct(build, "")? {
            Address::Remote(link) => link.as_str().into(),
            on_site @ (Address::OnSite(..) | Address::Resolved(_)) => on_site.to_string().into(),
        };
        Some(Self {
            filename: Cow::Borrowed(&listing.name),
            url,
            sha256: listing.file.sha256,
            size: listing.file.size,
            installs_as: build.other_version.map(ToString::to_string),
            needs: PublishedNeeds::of(&build.needs),
            requires: Cow::Borrowed(&build.requires),
            depends_on_torch: build.requires_torch(),
            depends_on_pypi: build.requires_from_pypi,
            listed_for: build.listed_for,
            yanked: build.yanked.map(Into::into),
            targets: matrix
                .indexes_of(build)
                .map(|index| index.name.as_str().into())
                .collect(),
            source: matrix.source_name(listing.context.source).into(),
            source_position: Some(listing.context.source.0).filter(|position| *position > 0),
        })
    }
}
