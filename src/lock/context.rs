//! The text around a listing, as the lock stores it.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::label::{Excerpt, Format1Label, Quote};
use crate::model::{Audit, Context, Link, SourceId};
use crate::report::Origin;

/// A listing's [`Context`] without its place, which would change with every line added above it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LockedContext {
    tag: Option<CompactString>,
    row_text: Option<Excerpt>,
    heading_text: Option<Excerpt>,
    /// Format 1 stored these two readings in place of the texts.
    row: Option<Format1Label>,
    heading: Option<Format1Label>,
    log: Option<Link>,
    #[serde(rename = "ref")]
    reference: Option<Link>,
}

impl LockedContext {
    /// None when nothing around the listing says anything.
    pub(crate) fn of(context: Context) -> Option<Box<Self>> {
        let Audit { log, reference, .. } = context.audit.map(|audit| *audit).unwrap_or_default();
        let locked = Self {
            tag: context.tag.filter(|tag| !could_hold_secret(tag)),
            row_text: context.row.as_ref().map(Excerpt::redacted),
            heading_text: context.heading.as_ref().map(Excerpt::redacted),
            row: None,
            heading: None,
            log,
            reference,
        };
        if locked == Self::default() {
            return None;
        }
        Some(Box::new(locked))
    }

    pub(crate) fn context(locked: Option<&Self>, source: SourceId, origin: Origin) -> Context {
        let mut context = Context::new(source, origin);
        let Some(locked) = locked.cloned() else {
            return context;
        };
        let quoted = |label: Format1Label| Excerpt::from(Quote::Format1(label.0));
        context.tag = locked.tag;
        context.row = locked.row_text.or(locked.row.map(quoted));
        context.heading = locked.heading_text.or(locked.heading.map(quoted));
        if locked.log.is_some() || locked.reference.is_some() {
            context.audit = Some(Box::new(Audit {
                log_path: None,
                log: locked.log,
                reference: locked.reference,
            }));
        }
        context
    }
}

/// A column named "Release" may hold a URL with a password or a query.
fn could_hold_secret(tag: &str) -> bool {
    tag.contains("://") && tag.contains(['@', '?'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "torch", "PyTorch", "torch210", "CUDA", "cu128", "ROCm", "cpu", "sm89", "cxx11abiFALSE",
        "py3.12", "Linux", "2.7", "2.10", "12.8", "13", "<", ">=", "+", "before", "prior to",
        "since", "or later", "and", "not", "crashes", "for", ",", ":", "(", ")", "—", "“", "不",
        "2026-01-02", "1,234 downloads", "https://h.example/cu126/issues?key=sesame", "key=sesame",
    ];

    fn text() -> impl Strategy<Value = CompactString> {
        prop::collection::vec(prop::sample::select(WORDS), 0..9)
            .prop_map(|words| words.join(" ").into())
    }

    fn excerpt() -> impl Strategy<Value = Option<Excerpt>> {
        let header = || {
            prop::sample::select(&["torch", "CUDA", "Min torch", "ABI", "tag", "GPU"][..])
                .prop_map(CompactString::from)
        };
        let quote = prop_oneof![
            text().prop_map(Quote::Heading),
            text().prop_map(Quote::Tag),
            text().prop_map(Quote::Note),
            text().prop_map(Quote::NoteBetween),
            text().prop_map(Quote::OtherCell),
            (header(), text()).prop_map(|(header, text)| Quote::Cell(header, text)),
            (header(), text()).prop_map(|(header, text)| Quote::CsvCell(header, text)),
        ];
        quote
            .prop_map(Quote::read)
            .prop_recursive(3, 12, 3, |part| {
                let parts = || prop::collection::vec(part.clone(), 0..3);
                prop_oneof![
                    parts().prop_map(Excerpt::together),
                    (part.clone(), part.clone())
                        .prop_map(|(inner, outer)| Excerpt::nested(inner, outer.as_ref())),
                    (parts(), parts()).prop_map(|(cells, notes)| {
                        let cells = cells.into_iter().flatten().collect();
                        let notes = notes.into_iter().flatten().collect();
                        Quote::Row { cells, notes }.read()
                    }),
                ]
            })
    }

    fn open(json: &str) -> serde_json::Result<Context> {
        let locked: Option<LockedContext> = serde_json::from_str(json)?;
        let origin = Origin::file("a");
        Ok(LockedContext::context(locked.as_ref(), SourceId(0), origin))
    }

    fn store(context: Context) -> String {
        serde_json::to_string(&LockedContext::of(context)).unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn what_is_stored_reads_back_the_same(row in excerpt(), heading in excerpt()) {
            let context = Context { row, heading, ..Context::new(SourceId(0), Origin::file("a")) };
            let json = store(context.clone());
            prop_assert!(!json.contains("sesame"), "{json}");
            // A new thread remembers no excerpt, so it reads every text again.
            let opened = std::thread::spawn(move || open(&json).unwrap()).join().unwrap();
            prop_assert_eq!(opened.row_label(), context.row_label());
            prop_assert_eq!(opened.heading_label(), context.heading_label());
        }
    }

    #[test]
    fn a_label_of_format_1_keeps_its_meaning_when_it_is_stored_again() {
        let old = r#"{"row":"accel=cuda12.8 torch=2.1.2|2.12 python=3.9+ os=linux cpu=aarch64"}"#;
        let wanted =
            crate::label::Label::of_heading("CUDA 12.8, torch212, Python 3.9+, Linux arm64");
        let opened = open(old).unwrap();
        assert_eq!(opened.row_label(), Some(&wanted));
        assert_eq!(open(&store(opened)).unwrap().row_label(), Some(&wanted));
        let damaged = open(r#"{"row":"torch=two"}"#).unwrap_err();
        assert!(damaged.to_string().contains("is not a label"));
    }
}
