//! Which wheels belong in the lock: those that sources list, and those that a failing source did.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use itertools::Itertools;
use jiff::Timestamp;

use super::{Progress, Run};
use crate::config::{Settings, Source, SourceKind};
use crate::lock::{Listed, Lock, LockedContext, LockedGap, LockedSource, LockedWheel};
use crate::model::{Catalog, Link, Listing, Sha256, SourceId};
use crate::report::{Code, Origin, Report};
use crate::sources::locked;
use crate::sources::remote::{self, Found, Offer, Remote};

/// What sources say today of one URL.
pub(super) struct Wanted {
    pub url: Link,
    /// The first of the sources whose word tells most, and where that lists it.
    pub source: SourceId,
    origin: Origin,
    pub listed: Vec<Listed>,
    pub word: Word,
    pub declared: Option<Sha256>,
    pub uploaded: Option<Timestamp>,
    pub advertises_sidecar: bool,
    pub private_url: Option<String>,
    /// The diagnostics that a rule accepts for it.
    allowed: Vec<Code>,
}

/// How much a source's word tells about the bytes, from least to most.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Word {
    /// A rule keeps it out of every index, so no request is spent on it.
    Excluded,
    /// Its source is not answering properly, so its record is left alone.
    Outage,
    /// It may be in the part of a list that could not be read. Its host will tell.
    Unlisted,
    /// A catalog links to it, and the bytes can change behind the catalog's back.
    Link,
    /// Its host lists it, so an unchanged listing means unchanged bytes.
    File { id: String, size: Option<u64> },
}

impl Wanted {
    pub(crate) fn is_left_alone(&self) -> bool {
        self.word <= Word::Outage
    }

    pub(crate) fn report(&self, report: &mut Report, code: Code, message: String) {
        if !self.allowed.contains(&code) {
            report.push(code, &self.origin, message);
        }
    }

    fn offered(offer: Offer, settings: &Settings) -> Option<Self> {
        let source = settings.source(offer.listing.context.source);
        let rules = settings.rules.for_wheel(&offer.listing);
        let Listing {
            context,
            link,
            folder,
            file,
            ..
        } = offer.listing;
        let (source_id, origin) = (context.source, context.origin.clone());
        let listed = (!matches!(source.kind, SourceKind::Path(_))).then(|| Listed {
            source: source.name.as_str().into(),
            under: LockedContext::of(context),
            folder,
            requires_python: file.requires_python,
            yanked: file.yanked,
        });
        Some(Self {
            url: link?,
            source: source_id,
            origin,
            listed: listed.into_iter().collect(),
            word: match offer.id {
                _ if rules.exclude() => Word::Excluded,
                Some(id) => Word::File {
                    id,
                    size: file.size,
                },
                None => Word::Link,
            },
            declared: file.sha256,
            uploaded: file.uploaded,
            advertises_sidecar: offer.advertises_sidecar,
            private_url: offer.private_url,
            allowed: rules.allowed_codes().collect(),
        })
    }

    /// As the lock has it, where its source says nothing today.
    fn kept(
        remote: &Remote,
        settings: &Settings,
        (wheel, listed): (&LockedWheel, &Listed),
        word: Word,
    ) -> Option<Self> {
        let listing = locked::listing(
            wheel,
            listed,
            remote.source_id,
            &remote::origin(remote.source),
        )?;
        let wanted = Self::offered(
            Offer {
                advertises_sidecar: wheel.sidecar,
                ..Offer::link(listing)
            },
            settings,
        )?;
        Some(Self {
            word: word.min(wanted.word),
            declared: wheel.declared,
            uploaded: wheel.uploaded,
            ..wanted
        })
    }

    fn add_to(mut self, all: &mut BTreeMap<Link, Self>) {
        let known = match all.entry(self.url.clone()) {
            Entry::Vacant(place) => {
                place.insert(self);
                return;
            }
            Entry::Occupied(known) => known.into_mut(),
        };
        if self.word > known.word {
            std::mem::swap(&mut self, known);
        }
        self.listed.retain(|other| {
            known
                .listed
                .iter()
                .all(|listed| listed.source != other.source)
        });
        known.listed.append(&mut self.listed);
        known
            .listed
            .sort_by(|first, second| first.source.cmp(&second.source));
        known.declared = known.declared.or(self.declared);
        known.uploaded = known.uploaded.or(self.uploaded);
        known.advertises_sidecar |= self.advertises_sidecar;
    }
}

/// The remote sources as the lock will hold them, and every wanted wheel in the order of its URL.
pub(super) fn gather(
    run: &Run,
    local: Catalog,
    old: &Lock,
    report: &mut Report,
) -> (Vec<LockedSource>, Vec<Wanted>) {
    let mut all = BTreeMap::new();
    // A wheel on this machine is read by `build`, and may not be uploaded yet.
    let offers = local
        .wheels
        .into_iter()
        .filter(|listing| listing.local.is_none())
        .map(Offer::link);
    offers
        .filter_map(|offer| Wanted::offered(offer, run.settings))
        .for_each(|wanted| wanted.add_to(&mut all));

    let remotes = run.settings.sources_with_ids();
    let remotes =
        remotes.filter_map(|(index, source)| Some((index, source, remote::location(source)?)));
    let remotes = remotes
        .unique_by(|(.., location)| location.clone())
        .collect_vec();
    (run.progress)(Progress::Stage("listing sources", remotes.len()));
    // One at a time, as GitHub asks.
    let sources = remotes.into_iter().filter_map(|(index, source, location)| {
        let locked = list(run, index, source, location, old, &mut all, report);
        (run.progress)(Progress::Step);
        locked
    });
    (sources.collect(), all.into_values().collect())
}

/// None for a source that has never answered.
fn list(
    run: &Run,
    source_id: SourceId,
    source: &Source,
    location: String,
    old: &Lock,
    all: &mut BTreeMap<Link, Wanted>,
    report: &mut Report,
) -> Option<LockedSource> {
    let before = old.source(&location);
    let listed_before = before
        .into_iter()
        .flat_map(|before| old.listed_by(before))
        .collect_vec();
    let wheels_before = listed_before.iter().map(|(wheel, _)| *wheel).collect_vec();
    let locked_kernels = before.map_or(&[][..], |before| &before.kernels);
    let remote = Remote {
        client: &run.client,
        source,
        source_id,
        locked: &wheels_before,
        locked_kernels,
    };
    let name = &source.name;
    let mut locked = LockedSource {
        name: name.into(),
        location,
        private: false,
        gaps: Vec::new(),
        kernels: Vec::new(),
    };

    // What to do with the wheels that it listed before and does not list now.
    let (found, keep) = match remote.list(report) {
        Err(error) => {
            report.push(
                Code::SourceFailed,
                &source.origin,
                format!("{name} could not be read: {error}"),
            );
            (
                Found {
                    is_private: before?.private,
                    ..Found::default()
                },
                Some(Word::Outage),
            )
        }
        Ok(found) if found.is_private && !source.private => {
            report.push(
                Code::SourcePrivate,
                &source.origin,
                format!("{name} is private or gated, so it is left out"),
            );
            (
                Found {
                    is_private: true,
                    ..Found::default()
                },
                Some(Word::Outage),
            )
        }
        // Without its listing, a private asset has no URL that takes a token.
        Ok(found) if found.is_partial && found.is_private => (found, Some(Word::Outage)),
        Ok(found) if found.is_partial => (found, Some(Word::Unlisted)),
        Ok(found) => {
            let (had, has) = (
                wheels_before.iter().filter(|wheel| !wheel.dead).count(),
                found.offers.len(),
            );
            let (had, has) = (had + locked_kernels.len(), has + found.kernels.len());
            let shrank = has * 2 < had && !run.options.accept_removals;
            if shrank {
                report.push(
                    Code::SourceShrank,
                    &source.origin,
                    format!("{name} lists {has} builds, and had {had}"),
                );
            } else if has == 0 {
                report.push(
                    Code::SourceEmpty,
                    &source.origin,
                    format!("{name} lists no wheels"),
                );
            }
            (found, shrank.then_some(Word::Outage))
        }
    };

    locked.private = found.is_private;
    locked.kernels = if keep.is_some() {
        locked_kernels.to_vec()
    } else {
        found.kernels
    };
    locked
        .gaps
        .extend(found.gaps.into_iter().map(LockedGap::of));
    found
        .offers
        .into_iter()
        .filter_map(|offer| Wanted::offered(offer, run.settings))
        .for_each(|it| it.add_to(all));
    if let Some(word) = keep {
        locked
            .gaps
            .extend(before.into_iter().flat_map(|before| before.gaps.clone()));
        let is_listed = |wanted: &Wanted| {
            wanted
                .listed
                .iter()
                .any(|listed| listed.source == locked.name)
        };
        let missing = listed_before
            .iter()
            .filter(|(wheel, _)| !all.get(&wheel.url).is_some_and(is_listed));
        let kept = missing.filter(|(wheel, _)| !wheel.dead || word == Word::Outage);
        for wanted in kept
            .filter_map(|old| Wanted::kept(&remote, run.settings, *old, word.clone()))
            .collect_vec()
        {
            wanted.add_to(all);
        }
    }
    Some(locked)
}
