//! When a source has lost so much at once that an accident is likelier than a removal.

use std::collections::BTreeMap;

use crate::config::{Settings, Source};
use crate::lock::Lock;
use crate::model::{Catalog, SourceId};
use crate::report::{Code, Report};

pub(crate) fn has_lost_most(has: usize, had: usize) -> bool {
    has * 2 < had
}

/// The local sources that share one identity, of which there is nearly always one.
pub(super) struct LocalSize {
    pub first_source: SourceId,
    /// A Git LFS pointer, say, does not count.
    pub wheels: usize,
}

/// By their identities.
pub(super) fn local_sizes(settings: &Settings, local: &Catalog) -> BTreeMap<String, LocalSize> {
    let mut counts = vec![0; settings.sources.len()];
    for listing in local.wheels.iter().filter(|it| !it.file.is_corrupt) {
        counts[listing.context.source.0] += 1;
    }
    let mut sizes = BTreeMap::new();
    for (source_id, source) in settings.sources_with_ids() {
        if source.is_local() {
            let size = sizes.entry(source.identity()).or_insert(LocalSize {
                first_source: source_id,
                wheels: 0,
            });
            size.wheels += counts[source_id.0];
        }
    }
    sizes
}

/// Reports the local sources that the last sync did not believe, and that have not recovered since.
pub(super) fn report_still_shrunken(
    settings: &Settings,
    local: &Catalog,
    lock: &Lock,
    report: &mut Report,
) {
    let sizes = local_sizes(settings, local);
    for before in lock.local.iter().filter(|before| before.shrank) {
        if let Some(now) = sizes.get(&before.identity)
            && has_lost_most(now.wheels, before.wheels)
        {
            let source = settings.source(now.first_source);
            let message = describe(source, now.wheels, before.wheels);
            report.push(Code::StillShrunken, &source.origin, message);
        }
    }
}

pub(super) fn describe(source: &Source, has: usize, had: usize) -> String {
    format!("the builds of {} fell from {had} to {has}", source.name)
}
