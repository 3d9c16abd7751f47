//! Stops a build that would take most of a source off the site, since an accident is the likelier
//! cause: a truncated catalog, an unmounted folder, Git LFS pointers or a missing lock.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::install::manifest::{self, Manifest};
use crate::matrix::Matrix;
use crate::model::Listing;
use crate::report::{Code, Origin, Report};
use crate::sources::shrinking::has_lost_most;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Removal {
    #[error(
        "every wheel that is listed would be withheld, so nothing was written\nhelp: `wheelgrid list` says why; to publish a site without wheels, pass --accept-removals"
    )]
    NoWheel,
    #[error(
        "most wheels of a source would leave the site, so it was left as it was: {}\nhelp: restore the source or its lock; if the removal is real, pass --accept-removals",
        .0.iter().format("; ")
    )]
    Shrunken(Vec<Loss>),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{source_name} had {had}, and would have {has}")]
pub(crate) struct Loss {
    source_name: String,
    had: usize,
    has: usize,
}

/// What cannot be read of it is passed over, because building again is the way to mend a damaged site.
struct OldSite {
    sources: Vec<String>,
    /// The JSON of each library's builds.
    libraries: Vec<String>,
}

impl OldSite {
    fn read(site: &Path) -> Option<Self> {
        let json = fs_err::read(site.join(manifest::PATH)).ok()?;
        let Manifest {
            sources, libraries, ..
        } = serde_json::from_slice(&json).ok()?;
        let paths = libraries
            .par_iter()
            .map(|library| site.join(&library.builds));
        let libraries = paths
            .filter_map(|path| fs_err::read_to_string(path).ok())
            .collect();
        Some(Self { sources, libraries })
    }

    fn builds(&self) -> Vec<OldBuild<'_>> {
        let lists = self
            .libraries
            .par_iter()
            .map(|json| serde_json::from_str::<Vec<OldBuild>>(json));
        let mut builds: Vec<_> = lists.filter_map(Result::ok).flatten_iter().collect();
        // The manifest is written last, so builds of a source that it lacks are from a killed run.
        if !self.sources.is_empty() {
            builds.retain(|build| self.sources.iter().any(|name| *name == build.source));
        }
        builds
    }
}

/// The part of a [`manifest::BuildEntry`] that is compared.
#[derive(Deserialize)]
struct OldBuild<'a> {
    #[serde(borrow)]
    filename: Cow<'a, str>,
    #[serde(borrow)]
    source: Cow<'a, str>,
    sha256: Option<IgnoredAny>,
}

/// The wheels that one source has on a site.
#[derive(Default)]
struct Share<'a> {
    source_name: &'a str,
    size: usize,
    /// How many have each file name. Names outlast a move to another host, and URLs do not.
    files: FxHashMap<&'a str, usize>,
}

impl<'a> Share<'a> {
    fn named(source_name: &'a str) -> Self {
        Self {
            source_name,
            ..Self::default()
        }
    }

    fn add(&mut self, file_name: &'a str) {
        self.size += 1;
        *self.files.entry(file_name).or_default() += 1;
    }

    fn count(&self, file_name: &str) -> usize {
        self.files.get(file_name).copied().unwrap_or(0)
    }

    fn in_common_with(&self, other: &Self) -> usize {
        if other.files.len() < self.files.len() {
            return other.in_common_with(self);
        }
        let files = self.files.iter();
        files.map(|(name, ours)| other.count(name).min(*ours)).sum()
    }
}

/// Fails if publishing `matrix` would empty the site in the folder `site`, or most of a source there.
pub(crate) fn check(site: &Path, matrix: &Matrix<'_>, report: &mut Report) -> Result<(), Removal> {
    let builds = matrix.builds.iter();
    let published = builds.filter(|build| build.withheld.is_none());
    let published = published.map(|build| build.listing).collect_vec();
    if published.is_empty() && !matrix.builds.is_empty() {
        return Err(Removal::NoWheel);
    }
    let Some(old_site) = OldSite::read(site) else {
        return Ok(());
    };
    let old_builds = old_site.builds();
    let mut old = FxHashMap::default();
    for OldBuild {
        filename, source, ..
    } in &old_builds
    {
        let share = old.entry(source).or_insert_with(|| Share::named(source));
        share.add(filename);
    }
    let old = old.into_values().sorted_by_key(|share| share.source_name);

    let sources = matrix.settings.sources.iter();
    let mut new = sources.map(|it| Share::named(&it.name)).collect_vec();
    for listing in &published {
        new[listing.context.source.0].add(listing.name.as_str());
    }

    let losses = losses(old.as_slice(), &new);
    if !losses.is_empty() {
        return Err(Removal::Shrunken(losses));
    }
    report_lost_hashes(site, &old_builds, &published, report);
    Ok(())
}

/// Without its lock a local catalog keeps every wheel, so only their hashes show that it is missing.
fn report_lost_hashes(site: &Path, old: &[OldBuild], new: &[&Listing], report: &mut Report) {
    let had = old.iter().filter(|it| it.sha256.is_some()).count();
    let has = new.iter().filter(|it| it.file.sha256.is_some()).count();
    if has_lost_most(has, had) && has < new.len() {
        let message =
            format!("the wheels with a hash fall from {had} to {has}; is the lock missing?");
        let origin = Origin::file(site.display().to_string());
        report.push(Code::NotSynced, &origin, message);
    }
}

/// A source is whole if it still has half as many wheels, even other ones as with nightly builds, or
/// if half of its wheels stay on the site, even from other sources as when a catalog is split.
fn losses(old: &[Share], new: &[Share]) -> Vec<Loss> {
    let mut losses = Vec::new();
    for (share, successor) in old.iter().zip(successors(old, new)) {
        let size_now = successor.map_or(0, |position| new[position].size);
        if !has_lost_most(size_now, share.size) {
            continue;
        }
        let has = size_now.max(count_staying(share, old, new));
        if has_lost_most(has, share.size) {
            losses.push(Loss {
                source_name: share.source_name.to_owned(),
                had: share.size,
                has,
            });
        }
    }
    losses
}

/// How many wheels of `share` stay on the site. Another source's own file of the same name is not one.
fn count_staying(share: &Share, old: &[Share], new: &[Share]) -> usize {
    let mut staying = 0;
    for (file_name, count) in &share.files {
        let on_site = |shares: &[Share]| shares.iter().map(|it| it.count(file_name)).sum::<usize>();
        let lost = on_site(old).saturating_sub(on_site(new));
        staying += count.saturating_sub(lost);
    }
    staying
}

/// How likely it is that two shares are of one source. Fields compare in order, and the greater wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    files_in_common: usize,
    has_same_name: bool,
    difference_in_size: Reverse<usize>,
}

/// For each old source, the position of the new one that it has become. Sources may be renamed and
/// reordered, so the most alike are paired first. None means that the source was taken out.
fn successors(old: &[Share], new: &[Share]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (old_position, before) in old.iter().enumerate() {
        for (new_position, now) in new.iter().enumerate() {
            let likeness = Likeness {
                files_in_common: before.in_common_with(now),
                has_same_name: before.source_name == now.source_name,
                difference_in_size: Reverse(before.size.abs_diff(now.size)),
            };
            pairs.push((likeness, old_position, new_position));
        }
    }
    pairs.sort_by_key(|(likeness, ..)| Reverse(*likeness));

    let mut successors = vec![None; old.len()];
    for (_, old_position, new_position) in pairs {
        if successors[old_position].is_none() && !successors.contains(&Some(new_position)) {
            successors[old_position] = Some(new_position);
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a:123 b:4` is a source `a` with the files 1, 2 and 3, and a source `b` with the file 4.
    fn site(text: &str) -> Vec<Share<'_>> {
        let mut shares = Vec::new();
        for (name, files) in text.split(' ').map(|it| it.split_once(':').unwrap()) {
            let mut share = Share::named(name);
            for position in 0..files.len() {
                share.add(&files[position..=position]);
            }
            shares.push(share);
        }
        shares
    }

    fn lost(old: &str, new: &str) -> String {
        losses(&site(old), &site(new)).iter().join("; ")
    }

    #[test]
    fn a_source_may_change_in_any_way_that_keeps_half_of_it() {
        for (change, old, new) in [
            ("halved", "a:1234", "a:12"),
            ("renamed", "a:1234 b:5", "c:1234 d:5"),
            ("names swapped", "a:1234 b:5", "a:5 b:1234"),
            ("all files replaced", "a:1234 b:5", "a:6789 b:5"),
            ("renamed and replaced", "a:1234 b:5", "b:5 c:6789"),
            ("split", "a:123456", "a:12 b:34 c:56"),
            ("merged", "a:123 b:456", "a:123456"),
            ("overtaken by another", "a:1234 b:5", "b:12345 a:"),
        ] {
            assert_eq!(lost(old, new), "", "{change}");
        }
    }

    #[test]
    fn a_loss_is_found_whatever_else_changes() {
        for (change, old, new, has) in [
            ("truncated", "a:1234", "a:1", 1),
            ("truncated and renamed", "a:1234", "b:1", 1),
            ("names swapped", "a:1234 b:567", "a:567 b:1", 1),
            ("another grows", "a:1234 b:5", "a: b:56789", 0),
            ("another is added", "a:1234", "a: b:6789", 0),
            ("taken out", "a:1234 b:56789", "b:56789", 0),
            ("one name in many folders", "a:1111", "a:1", 1),
            ("the same names as another", "a:1234 b:1234", "a: b:1234", 0),
        ] {
            let wanted = format!("a had 4, and would have {has}");
            assert_eq!(lost(old, new), wanted, "{change}");
        }
    }
}
