//! HTML: simple indexes, find-links pages, tables, and the tags inside Markdown.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::cell::Anchor;
use super::collector::{Collector, MentionKind};
use super::field::Field;
use super::headings::{Headings, Level};
use super::outline::Outline;
use super::{Fault, LineStarts, lines};
use crate::model::FileFacts;
use crate::report::Code;

pub(super) fn read(text: &str, collector: &mut Collector<'_>) -> Result<(), Fault> {
    let mut outline = Outline::new(Headings::new(collector.root_context(1)), collector);
    feed(text, 0, &LineStarts::of(text, 1), &mut outline);
    outline.finish()
}

/// Passes a piece of HTML that starts at `offset` in its document to the outline.
pub(super) fn feed(html: &str, offset: usize, lines: &LineStarts, outline: &mut Outline<'_, '_>) {
    let mut tag = Tag::default();
    let mut is_bold = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let text = |bytes| String::from_utf8_lossy(bytes);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                outline.line = lines.line(offset + span.start);
                tag = Tag {
                    name: text(name).into_owned(),
                    attributes: Vec::new(),
                };
            }
            CallbackEvent::AttributeName { name } => {
                let name = text(name).into_owned();
                tag.attributes.push((name, String::new()));
            }
            CallbackEvent::AttributeValue { value } => {
                if let Some((_, last_value)) = tag.attributes.last_mut() {
                    *last_value = text(value).into_owned();
                }
            }
            CallbackEvent::CloseStartTag { .. } => {
                if matches!(&*tag.name, "b" | "strong") {
                    is_bold = true;
                }
                tag.open(outline);
            }
            CallbackEvent::EndTag { name } => {
                if matches!(name, b"b" | b"strong") {
                    is_bold = false;
                }
                close(name, outline);
            }
            CallbackEvent::String { value } => {
                outline.line = lines.line(offset + span.start);
                outline.text(&text(value), is_bold);
            }
            CallbackEvent::Comment { value } => {
                outline.comment(&text(value), lines.line(offset + span.start));
            }
            CallbackEvent::Doctype { .. } | CallbackEvent::Error(_) => {}
        }
        outline.has_failed().then_some(())
    });
    emitter.naively_switch_states(true);
    // The only token that the callback yields is the one that says to stop.
    Tokenizer::new_with_emitter(html, emitter).next();
}

#[derive(Default)]
struct Tag {
    name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    fn attribute(&self, wanted: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value.trim())
    }

    fn open(&self, outline: &mut Outline<'_, '_>) {
        let span = |name| {
            self.attribute(name)
                .and_then(|count| count.parse().ok())
                .unwrap_or(1)
        };
        match &*self.name {
            "a" => {
                let anchor = Anchor {
                    href: self.attribute("href").unwrap_or_default().to_owned(),
                    declared: self.declared(outline),
                    ..Anchor::default()
                };
                outline.open_link(anchor);
            }
            "base" => set_base(
                self.attribute("href").unwrap_or_default(),
                outline.collector,
            ),
            "table" => outline.open_table(),
            "tr" => outline.end_row(),
            "td" | "th" => outline.open_cell(span("colspan"), span("rowspan")),
            "ul" | "ol" => outline.open_list(),
            "li" => outline.open_item(),
            "caption" => outline.open_cell(1, 1),
            "hr" => outline.rule(),
            "del" | "s" | "strike" => outline.is_struck = true,
            // A footnote's number must not run into the version before it.
            "sup" => outline.text(" ^", false),
            "details" => outline.open_details(),
            "img" => outline.text(self.attribute("alt").unwrap_or_default(), false),
            name if ends_block(name.as_bytes()) || heading_level(name.as_bytes()).is_some() => {
                outline.end_block();
            }
            _ => {}
        }
        // Buttons and scripts keep their downloads in other attributes.
        for (_, value) in &self.attributes {
            if self.name != "a" && value.contains("://") {
                let context = outline.context();
                lines::add_references(value, context, MentionKind::InPassing, outline.collector);
            }
        }
    }

    /// The attributes of a simple index (PEP 503 and 592, and those that uv reads).
    fn declared(&self, outline: &mut Outline<'_, '_>) -> Option<Box<FileFacts>> {
        let mut file = None::<Box<FileFacts>>;
        for (name, value) in &self.attributes {
            let field = match &**name {
                "data-requires-python" => Field::RequiresPython,
                "data-size" => Field::Size,
                "data-upload-time" => Field::Uploaded,
                // It counts by its presence, whatever its value.
                "data-yanked" => {
                    file.get_or_insert_default().yanked = Some(value.trim().into());
                    continue;
                }
                _ => continue,
            };
            if let Err(reason) = field.read(value.trim(), file.get_or_insert_default()) {
                outline.collector.report.push(
                    Code::InvalidValue,
                    &outline.context().origin,
                    reason,
                );
            }
        }
        file
    }
}

/// `<base>` changes what the page's relative links are resolved against.
fn set_base(href: &str, collector: &mut Collector<'_>) {
    collector.base = match &collector.base {
        Some(base) => base.join(href).ok(),
        None => href.parse().ok(),
    };
}

fn close(name: &[u8], outline: &mut Outline<'_, '_>) {
    match (name, heading_level(name)) {
        (_, Some(level)) => outline.end_heading(Level::Heading(level)),
        (b"a", _) => outline.close_link(),
        (b"table", _) => outline.close_table(),
        (b"del" | b"s" | b"strike", _) => outline.is_struck = false,
        (b"dt", _) => outline.end_heading(Level::Bold),
        (b"dl", _) => outline.rule(),
        (b"tr" | b"thead" | b"caption", _) => outline.end_row(),
        (b"td" | b"th", _) => outline.end_cell(),
        (b"ul" | b"ol", _) => outline.close_list(),
        (b"summary", _) => outline.end_heading(Level::Summary),
        (b"details", _) => outline.close_details(),
        _ if ends_block(name) => outline.end_block(),
        _ => {}
    }
}

fn heading_level(name: &[u8]) -> Option<u8> {
    if let [b'h', digit @ b'1'..=b'6'] = name {
        Some(digit - b'0')
    } else {
        None
    }
}

fn ends_block(name: &[u8]) -> bool {
    #[rustfmt::skip]
    const BLOCKS: [&str; 13] = [
        "br", "p", "div", "li", "pre", "dt", "dd", "title", "script", "style", "section", "summary",
        "option",
    ];
    BLOCKS.iter().any(|block| block.as_bytes() == name)
}
