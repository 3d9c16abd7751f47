//! HTML: simple indexes, find-links pages, tables, and the tags inside Markdown.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::cell::Anchor;
use super::column::Field;
use super::finds::{Finds, Standing};
use super::headings::Rank;
use super::outline::Outline;
use super::{Fault, LineStarts, lines};
use crate::model::FileFacts;
use crate::report::Code;

pub(super) fn read(text: &str, finds: &mut Finds<'_>) -> Result<(), Fault> {
    let mut outline = Outline::new(finds);
    feed(text, 0, &LineStarts::of(text), &mut outline);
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
            CallbackEvent::AttributeName { name } => tag
                .attributes
                .push((text(name).into_owned(), String::new())),
            CallbackEvent::AttributeValue { value } => {
                tag.attributes.last_mut()?.1 = text(value).into_owned()
            }
            CallbackEvent::CloseStartTag { .. } => {
                is_bold |= matches!(&*tag.name, "b" | "strong");
                tag.open(outline);
            }
            CallbackEvent::EndTag { name } => {
                is_bold &= !matches!(name, b"b" | b"strong");
                close(name, outline);
            }
            CallbackEvent::String { value } => {
                outline.line = lines.line(offset + span.start);
                outline.text(&text(value), is_bold);
            }
            CallbackEvent::Comment { value } => {
                lines::read(
                    &text(value),
                    lines.line(offset + span.start),
                    Standing::Passing,
                    &outline.context(),
                    outline.finds,
                );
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
            "base" => {
                let (href, base) = (
                    self.attribute("href").unwrap_or_default(),
                    outline.finds.base.take(),
                );
                outline.finds.base = base
                    .map_or_else(|| href.parse(), |base| base.join(href))
                    .ok();
            }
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
                outline.end_block()
            }
            _ => {}
        }
        // Buttons and scripts keep their downloads in other attributes.
        for (_, value) in self
            .attributes
            .iter()
            .filter(|(_, value)| self.name != "a" && value.contains("://"))
        {
            lines::references(value, outline.context(), Standing::Passing, outline.finds);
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
                outline
                    .finds
                    .report
                    .push(Code::InvalidValue, &outline.context().origin, reason);
            }
        }
        file
    }
}

fn close(name: &[u8], outline: &mut Outline<'_, '_>) {
    match (name, heading_level(name)) {
        (_, Some(level)) => outline.end_heading(Rank::Heading(level)),
        (b"a", _) => outline.close_link(),
        (b"table", _) => outline.close_table(),
        (b"del" | b"s" | b"strike", _) => outline.is_struck = false,
        (b"dt", _) => outline.end_heading(Rank::Bold),
        (b"dl", _) => outline.rule(),
        (b"tr" | b"thead" | b"caption", _) => outline.end_row(),
        (b"td" | b"th", _) => outline.end_cell(),
        (b"ul" | b"ol", _) => outline.close_list(),
        (b"summary", _) => outline.end_heading(Rank::Summary),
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
    matches!(
        name,
        b"br"
            | b"p"
            | b"div"
            | b"li"
            | b"pre"
            | b"dt"
            | b"dd"
            | b"title"
            | b"script"
            | b"style"
            | b"section"
            | b"summary"
            | b"option"
    )
}
