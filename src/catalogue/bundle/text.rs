//! The one way that pins are written, and rewriting them without touching what is above.

use std::collections::HashSet;

use super::pin::{PIN_TABLES, Pin};
use super::{BUNDLE_FILE, Bundle, TOP_LEVEL};
use crate::catalogue::index::ascii_only;
use crate::error::{Error, Result};
use crate::finding::{Finding, Stage};
use crate::plugin::document::{Document, Node, Value};
use crate::text::clip;

/// A pin's fields, in the order that they are written.
const FIELDS: [&str; 10] =
    ["id", "origin", "release", "revision", "manifest", "tree", "fills", "stage", "profile", "last_release"];

crate::rules! {
    NOT_CANONICAL = Error in Bundle, "bundle-not-canonical",
        why: "Pins are written one way only, so that a move by the release train or by a person changes no other line.",
        fix: "Put the pins last, sorted by id, with no comments among them; `lfreview pin` writes them so.";
    CRLF = Error in Bundle, "bundle-crlf",
        why: "Pins are compared byte for byte with their rendering, whose lines end in LF.",
        fix: "Save the file with LF line endings.";
}

/// Whether the pins can be rewritten, and below what.
#[derive(Clone, Debug)]
pub(super) enum Layout {
    /// `gap` sets the first pin off from a file that had none.
    Below {
        head: String,
        gap: &'static str,
    },
    Stuck(Error),
}

impl Default for Layout {
    fn default() -> Self {
        Self::Below { head: "schema = 2\n".to_owned(), gap: "\n" }
    }
}

impl Layout {
    pub fn stuck(fault: &Finding) -> Self {
        Self::Stuck(Error::from(fault.clone()).about("the pins cannot be rewritten until this is mended"))
    }

    /// For a file whose pins are all well formed.
    pub fn of(document: &Document, canonical: &str) -> Self {
        let (head, pins) = split(&document.text);
        let rest =
            document.root.as_table().into_iter().flatten().filter(|(key, _)| !PIN_TABLES.contains(&key.as_str()));
        let rest = rest.map(|(key, node)| (key.clone(), node.clone())).collect();
        let above = Document::parse(BUNDLE_FILE, head.as_bytes(), Stage::Bundle);
        let cleanly_split = above.is_ok_and(|above| above.root.value == Value::Table(rest));
        // Any `#` beyond those inside the values starts a comment.
        let commented = pins.matches('#').count() > canonical.matches('#').count();
        if !cleanly_split || commented {
            let fault = NOT_CANONICAL.found("a comment or another table is mixed in with the pins");
            return Self::stuck(&fault.at(BUNDLE_FILE, document.line_at(head.len())));
        }
        let gap = match head {
            _ if !pins.is_empty() || head.ends_with("\n\n") => "",
            _ if head.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        Self::Below { head: head.to_owned(), gap }
    }
}

impl Bundle {
    /// The whole file with these pins instead of its own, and every byte above them kept.
    ///
    /// Refused if that would lose anything: a malformed pin, an unknown field, or a table or comment among the pins.
    pub fn with_pins<'a>(&self, pins: impl IntoIterator<Item = &'a Pin>) -> Result<String> {
        let (head, gap) = match &self.layout {
            Layout::Below { head, gap } => (head, *gap),
            Layout::Stuck(why) => return Err(why.clone()),
        };
        let pins: Vec<_> = pins.into_iter().collect();
        let mut ids = HashSet::new();
        if let Some(pin) = pins.iter().find(|pin| !ids.insert(&pin.id)) {
            return Err(Error::refused(format!("`{}` would be pinned twice", pin.id)).hint("Name each plugin once."));
        }
        // The rendering would spell these as surrogate pairs, which TOML does not have.
        let mut names = pins.iter().flat_map(|pin| pin.fills().iter().chain([&pin.profile]));
        if let Some(name) = names.find(|name| name.chars().any(|c| c.len_utf16() > 1)) {
            return Err(Error::refused(format!("`{}` holds a character that a pin cannot", clip(name, 60)))
                .hint("Name capabilities and profiles in ASCII."));
        }
        let gap = if pins.is_empty() { "" } else { gap };
        Ok(format!("{head}{gap}{}", render(pins.into_iter().map(PinText::of).collect())))
    }
}

/// The first line at which the pins differ from their rendering.
pub(super) fn uncanonical(document: &Document, canonical: &str) -> Option<Finding> {
    let (head, found) = split(&document.text);
    let first_line = document.line_at(head.len());
    if let Some(at) = found.find("\r\n") {
        let fault = CRLF.found("the pins have CRLF line endings");
        return Some(fault.at(BUNDLE_FILE, document.line_at(head.len() + at)));
    }
    if !has_known_rendering(document, head.len()) {
        return None;
    }
    let (mut found, mut wanted) = (found.split_inclusive('\n'), canonical.split_inclusive('\n'));
    let mut pairs = (first_line..).map(|line| (line, found.next(), wanted.next()));
    let (line, found, wanted) = pairs.find(|(_, found, wanted)| found != wanted || found.is_none())?;
    let difference = match (found, wanted) {
        (None, None) => return None,
        (Some(found), Some(wanted)) if found == wanted.trim_end() => "the last line has no line break".to_owned(),
        _ => format!("expected {}, found {}", described(wanted), described(found)),
    };
    Some(NOT_CANONICAL.found(format!("the pins are not in canonical form: {difference}")).at(BUNDLE_FILE, line))
}

fn described(line: Option<&str>) -> String {
    match line.map(|line| line.trim_end_matches('\n')) {
        None => "the end of the file".to_owned(),
        Some("") => "a blank line".to_owned(),
        Some(line) => format!("`{}`", clip(line, 120)),
    }
}

/// Nothing says where an unknown field or table belongs. Each has a finding of its own.
fn has_known_rendering(document: &Document, start: usize) -> bool {
    let known_row = |row: &Node| row.as_table().is_some_and(|row| row.keys().all(|key| FIELDS.contains(&key.as_str())));
    document.root.as_table().into_iter().flatten().all(|(key, node)| match key.as_str() {
        key if PIN_TABLES.contains(&key) => node.as_array().is_some_and(|rows| rows.iter().all(known_row)),
        key => TOP_LEVEL.contains(&key) || node.span.start < start,
    })
}

/// The free text, and the pins below it.
pub(super) fn split(text: &str) -> (&str, &str) {
    let starts_pins =
        |line: &str| ["[[plugin]]", "[[offered]]", "plugin =", "offered ="].iter().any(|start| line.starts_with(start));
    text.split_at(text.split_inclusive('\n').take_while(|line| !starts_pins(line)).map(str::len).sum())
}

/// One pin with each value as TOML, in the order of [`FIELDS`]. Sorting these sorts the pins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PinText {
    offered: bool,
    id: String,
    values: [Option<String>; FIELDS.len()],
}

impl PinText {
    fn of(pin: &Pin) -> Self {
        let text = |value: &dyn ToString| Some(quoted(&value.to_string()));
        let values = [
            text(&pin.id),
            text(&pin.origin),
            pin.release.as_ref().and_then(|release| text(release)),
            text(&pin.revision),
            text(&pin.manifest),
            text(&pin.tree),
            pin.stage().map(|_| list(pin.fills().iter().map(|name| quoted(name)))),
            pin.stage().and_then(|stage| text(&stage)),
            text(&pin.profile),
            text(&pin.last_release),
        ];
        Self { offered: pin.stage().is_none(), id: pin.id.to_string(), values }
    }
}

/// The rendering of the file's own pins, well formed or not, so that a bad value does not hide a bad layout.
pub(super) fn canonical_pins(document: &Document) -> String {
    let mut pins = Vec::new();
    for table in PIN_TABLES {
        for row in document.root.get(table).and_then(Node::as_array).unwrap_or_default() {
            let id = row.get("id").and_then(Node::as_str).unwrap_or_default().to_owned();
            pins.push(PinText { offered: table == "offered", id, values: FIELDS.map(|key| row.get(key).map(written)) });
        }
    }
    render(pins)
}

fn render(mut pins: Vec<PinText>) -> String {
    pins.sort();
    let tables = pins.iter().map(|pin| {
        let fields = FIELDS.iter().zip(&pin.values);
        let lines: String =
            fields.filter_map(|(key, value)| Some(format!("{key:12} = {}\n", value.as_ref()?))).collect();
        format!("[[{}]]\n{lines}", PIN_TABLES[usize::from(pin.offered)])
    });
    tables.collect::<Vec<_>>().join("\n")
}

fn written(node: &Node) -> String {
    match &node.value {
        Value::String(text) => quoted(text),
        Value::Array(items) => list(items.iter().map(written)),
        _ => node.to_string(),
    }
}

fn quoted(text: &str) -> String {
    ascii_only(&serde_json::Value::from(text).to_string())
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
