//! The text around a listing, as the lock stores it.

use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::label::Label;
use crate::model::{Audit, Context, Link, SourceId};
use crate::report::Origin;

/// A listing's [`Context`] without its place, which would change with every line added above it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LockedContext {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<CompactString>,
    #[serde(with = "super::label", skip_serializing_if = "Option::is_none")]
    pub row: Option<Arc<Label>>,
    #[serde(with = "super::label", skip_serializing_if = "Option::is_none")]
    pub heading: Option<Arc<Label>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Link>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<Link>,
}

impl LockedContext {
    /// None when nothing around the listing says anything.
    pub(crate) fn of(context: Context) -> Option<Box<Self>> {
        let Context {
            tag,
            row,
            heading,
            audit,
            ..
        } = context;
        let Audit { log, reference } = audit.map(|audit| *audit).unwrap_or_default();
        let [row, heading] = [row, heading].map(|label| label.filter(|label| !label.is_empty()));
        Some(Self {
            tag,
            row,
            heading,
            log,
            reference,
        })
        .filter(|it| *it != Self::default())
        .map(Box::new)
    }

    pub(crate) fn context(under: Option<&Self>, source: SourceId, origin: Origin) -> Context {
        let Self {
            tag,
            row,
            heading,
            log,
            reference,
        } = under.cloned().unwrap_or_default();
        let audit =
            (log.is_some() || reference.is_some()).then(|| Box::new(Audit { log, reference }));
        Context {
            tag,
            row,
            heading,
            audit,
            ..Context::new(source, origin)
        }
    }
}
