//! Lists every source, and decides what to keep of one that does not answer properly.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::wanted::{Mention, Presence};
use super::{Progress, Run};
use crate::config::Source;
use crate::lock::{LockedGap, LockedLocal, LockedSource};
use crate::model::{Catalog, Gap, Link, SourceId};
use crate::net;
use crate::report::{Code, Report};
use crate::sources::remote::{self, Extent, Found, Offer, Remote};
use crate::sources::shrinking::{self, has_lost_most};
use crate::sources::{locked, trust};

/// Each holds one catalog, or a few pages of an index, in memory.
const SOURCES_AT_ONCE: usize = 16;

/// What all sources say today.
#[derive(Default)]
pub(super) struct Listings {
    pub local: Vec<LockedLocal>,
    /// The remote sources that have ever answered.
    pub remote: Vec<LockedSource>,
    /// For each URL, one mention for each source that lists it, in the order of the sources.
    pub mentions: BTreeMap<Link, Vec<Mention>>,
}

pub(super) fn sources(run: &Run, local: &Catalog, report: &mut Report) -> Listings {
    let mut listings = Listings {
        local: measure_local(run, local, report),
        ..Listings::default()
    };
    let mut mentions = local.wheels.iter().map(Mention::local).collect_vec();

    let entries = run.old.entries_for(&run.settings.sources);
    let sources = run.settings.sources_with_ids();
    let remote = sources.filter(|(_, it)| !it.is_local()).collect_vec();
    (run.progress)(Progress::Stage("listing sources", remote.len()));
    let answers = net::concurrently(&remote, SOURCES_AT_ONCE, |(source_id, source)| {
        let mut report = Report::default();
        let listed = list(run, *source_id, source, entries[source_id.0], &mut report);
        (run.progress)(Progress::Step);
        (listed, report)
    });
    for (listed, source_report) in answers {
        report.append(source_report);
        if let Some((entry, source_mentions)) = listed {
            listings.remote.push(entry);
            mentions.extend(source_mentions);
        }
    }

    mentions.sort_by_cached_key(Mention::source);
    for mention in mentions {
        let Some(url) = mention.offer.listing.link.clone() else {
            continue;
        };
        let earlier = listings.mentions.entry(url).or_default();
        if earlier.last().map(Mention::source) != Some(mention.source()) {
            earlier.push(mention);
        }
    }
    // A wheel on this machine is read by `build`, and may not be uploaded yet.
    listings.mentions.retain(|_, mentions| {
        let mut presences = mentions.iter().map(|mention| &mention.presence);
        presences.any(|presence| *presence != Presence::OnDisk)
    });
    listings
}

fn measure_local(run: &Run, local: &Catalog, report: &mut Report) -> Vec<LockedLocal> {
    let sizes = shrinking::local_sizes(run.settings, local);
    let is_only_one = sizes.len() == 1;
    let mut entries = Vec::new();
    for (identity, size) in sizes {
        let has = size.wheels;
        let had = match run.old.local.iter().find(|old| old.identity == identity) {
            Some(old) => old.wheels,
            // Format 1 has no sizes, but only local catalogs leave a wheel without a remote listing.
            None if is_only_one && run.old.local.is_empty() => {
                let live = run.old.wheels.iter().filter(|wheel| wheel.is_live());
                live.filter(|wheel| wheel.listed.is_empty()).count()
            }
            None => 0,
        };
        let shrank = has_lost_most(has, had) && !run.options.accept_removals;
        if shrank {
            report_shrunken(run.settings.source(size.first_source), has, had, report);
        }
        entries.push(LockedLocal {
            identity,
            wheels: if shrank { had } else { has },
            shrank,
        });
    }
    entries
}

fn report_shrunken(source: &Source, has: usize, had: usize, report: &mut Report) {
    let message = shrinking::describe(source, has, had);
    report.push(Code::SourceShrank, &source.origin, message);
}

/// A remote source's entry for the new lock, and its wheels. None if it has never answered.
fn list(
    run: &Run,
    source_id: SourceId,
    source: &Source,
    before: Option<&LockedSource>,
    report: &mut Report,
) -> Option<(LockedSource, Vec<Mention>)> {
    let never_listed = LockedSource::of(source);
    let listed_before = before.into_iter().flat_map(|it| run.old.listed_by(it));
    let wheels_before = listed_before.map(|(wheel, _)| wheel).collect_vec();
    let lister = Lister {
        run,
        before: before.unwrap_or(&never_listed),
        remote: Remote {
            client: &run.client,
            source,
            source_id,
            locked: &wheels_before,
            locked_kernels: before.map_or(&[], |before| &before.kernels),
            accept_removals: run.options.accept_removals,
        },
    };
    let (mut entry, mentions) = match lister.remote.list(report) {
        Ok(found) => lister.weigh(found, report),
        Err(error) => {
            let reason = lister.remote.explain(&error);
            let message = format!("{} could not be read: {reason}", source.name);
            report.push(Code::SourceFailed, &source.origin, message);
            before?;
            lister.unchanged(&Presence::Kept)
        }
    };
    if let Some(before) = before {
        entry.first_projects = trust::first_projects(run.old, before);
    }
    Some((entry, mentions))
}

/// Compares what one remote source says today with what the lock has of it.
struct Lister<'a> {
    run: &'a Run<'a>,
    before: &'a LockedSource,
    remote: Remote<'a>,
}

impl Lister<'_> {
    fn weigh(&self, found: Found, report: &mut Report) -> (LockedSource, Vec<Mention>) {
        let source = self.remote.source;
        if let (Some(before), Some(now)) = (&self.before.repository_id, &found.repository_id)
            && before != now
        {
            if self
                .run
                .options
                .accepted_repositories
                .contains(&source.name)
            {
                return self.combine(found, None);
            }
            let name = &source.name;
            let message = format!(
                "{name} is another repository than it was: its id was {before}, and is {now}; \
                 if you trust it, run `wheelgrid sync --accept-repository '{name}'`"
            );
            report.push(Code::SourceReplaced, &source.origin, message);
            return self.unchanged(&Presence::Orphaned);
        }
        if found.is_private && !source.private {
            locked::report_private(source, report);
            let (mut entry, mentions) = self.unchanged(&Presence::Kept);
            entry.private = true;
            return (entry, mentions);
        }
        let missing_are = match found.extent {
            Extent::Interrupted => Some(Presence::Kept),
            // Without its listing, a private asset has no URL that takes a token.
            Extent::Partial if found.is_private => Some(Presence::Kept),
            Extent::Partial => Some(Presence::Unconfirmed),
            Extent::Whole if self.has_shrunk(&found, report) => Some(Presence::Kept),
            Extent::Whole => None,
        };
        self.combine(found, missing_are.as_ref())
    }

    /// Reports it if so, and also a source that is empty.
    fn has_shrunk(&self, found: &Found, report: &mut Report) -> bool {
        let source = self.remote.source;
        let live = self.remote.locked.iter().filter(|wheel| wheel.is_live());
        let projects = live.filter_map(|wheel| wheel.project());
        let wheels = projects.filter(|it| source.projects.takes(it)).count();
        let had = wheels + self.before.kernels.len();
        let has = found.offers.len() + found.kernels.len();
        // Another folder or revision of a repository may rightly hold less.
        let is_same_tree = self.before.filters.tree == source.filters().tree;
        if has_lost_most(has, had) && is_same_tree && !self.run.options.accept_removals {
            report_shrunken(source, has, had, report);
            return true;
        }
        if has == 0 {
            let message = format!("{} lists no wheels", source.name);
            report.push(Code::SourceEmpty, &source.origin, message);
        }
        false
    }

    /// All that the lock has of it, whatever its filters are now.
    fn unchanged(&self, presence: &Presence) -> (LockedSource, Vec<Mention>) {
        let entry = LockedSource {
            name: self.remote.source.name.as_str().into(),
            ..self.before.clone()
        };
        (entry, self.locked_mentions(presence).collect())
    }

    /// What was `found`. With `missing_are`, what the lock has besides is kept in that way.
    fn combine(
        &self,
        found: Found,
        missing_are: Option<&Presence>,
    ) -> (LockedSource, Vec<Mention>) {
        let mut entry = LockedSource::of(self.remote.source);
        let mut kept = Vec::new();
        entry.kernels.clone_from(&found.kernels);
        if let Some(presence) = missing_are {
            let listed = found.offers.iter().map(|offer| &offer.listing.link);
            let listed: HashSet<_> = listed.collect();
            let locked = self.locked_mentions(presence);
            kept.extend(locked.filter(|it| !listed.contains(&it.offer.listing.link)));
            entry.gaps = self.gaps_not_read_again(&found);
            entry.kernels.clone_from(&self.before.kernels);
        }
        entry.private = found.is_private;
        entry.repository_id = found.repository_id.or(self.before.repository_id.clone());
        entry.gaps.extend(found.gaps.into_iter().map(LockedGap::of));
        let offers = found.offers.into_iter();
        let mentions = offers.map(|offer| Mention::offered(offer, &self.remote));
        (entry, mentions.chain(kept).collect())
    }

    fn locked_mentions(&self, presence: &Presence) -> impl Iterator<Item = Mention> {
        let origin = remote::origin(self.remote.source);
        let locked = self.run.old.listed_by(self.before);
        locked.filter_map(move |(wheel, listed)| {
            // Its host has already said that it is gone.
            if wheel.dead && *presence == Presence::Unconfirmed {
                return None;
            }
            let mut listing = listed.listing(wheel, self.remote.source_id, &origin)?;
            listing.file.sha256 = wheel.declared;
            listing.file.uploaded = wheel.uploaded;
            let offer = Offer {
                advertises_sidecar: wheel.sidecar,
                ..Offer::link(listing)
            };
            Some(Mention {
                presence: presence.clone(),
                ..Mention::offered(offer, &self.remote)
            })
        })
    }

    /// The locked gaps, less those whose project and tag today's partial listing tells about.
    fn gaps_not_read_again(&self, found: &Found) -> Vec<LockedGap> {
        let wheels = found.offers.iter().map(|offer| &offer.listing);
        let wheels = wheels.map(|listing| (&listing.name.project, &listing.context.tag));
        let gaps = found
            .gaps
            .iter()
            .map(|gap| (&gap.project, &gap.context.tag));
        let read: HashSet<_> = wheels.chain(gaps).collect();
        let was_read = |gap: Gap| {
            gap.context.tag.is_some() && read.contains(&(&gap.project, &gap.context.tag))
        };
        let (source_id, origin) = (self.remote.source_id, &self.remote.source.origin);
        let mut gaps = self.before.gaps.clone();
        gaps.retain(|locked| !was_read(locked.gap(source_id, origin)));
        gaps
    }
}
