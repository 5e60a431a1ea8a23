//! `bundle/bundle.toml`: the stack that lemonfiber ships, and the plugins pinned into it.

mod fence;
mod pin;
mod row;
mod stack;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::civil::Date;

pub use self::fence::FenceBuild;
pub use self::pin::{Pin, PinStage, Placement, is_commit_tag, parse_date};
use self::row::{Row, UNKNOWN_KEY};
pub use self::stack::{Link, Profile, Wiring};
use self::text::Layout;
use super::{PluginId, shown};
use crate::error::Result;
use crate::finding::{Finding, Stage};
use crate::image::PinnedImage;
use crate::limits::{self, MIB};
use crate::plugin::document::{Document, Node};
use crate::plugin::walk::TOO_LARGE;
use crate::text::clip;

pub const BUNDLE_FILE: &str = "bundle/bundle.toml";
/// Holds one folder a pin, named as its id.
pub const COPIES_FOLDER: &str = "bundle/plugins";

const TOP_LEVEL: [&str; 8] = ["schema", "profile", "form", "wiring", "removed", "fence", "plugin", "offered"];

crate::rules! {
    BUNDLE_SCHEMA = Error in Bundle, "bundle-schema",
        why: "The schema number says how the rest of the bundle is to be read.",
        fix: "Write `schema = 2` above the first table.";
    BUNDLE_SCHEMA_1 = Undecided in Bundle, "bundle-schema-1",
        why: "A schema 1 bundle copies manifests alone, so its copies cannot be held to a tree digest.",
        fix: "Move the bundle to schema 2, where each pin has a `tree` digest and a copy in bundle/plugins/<id>/.";
}

/// As much of the file as is well formed. The default is a bundle that holds nothing.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub profiles: BTreeMap<String, Profile>,
    forms: BTreeSet<Arc<str>>,
    pub wirings: Vec<Wiring>,
    /// Whether there is a `[fence]` table.
    pub has_fence: bool,
    /// Its image, if the table is well formed.
    pub fence: Option<PinnedImage>,
    pins: BTreeMap<PluginId, (Pin, Node)>,
    /// The id of every pin, well formed or not.
    named: BTreeSet<String>,
    /// Some pin is in the file but not in `pins`.
    partial: bool,
    layout: Layout,
}

impl Bundle {
    /// Reads the file, and reports every rule that it breaks by itself. `today` is the date in UTC.
    pub fn read(bytes: &[u8], today: Date) -> (Self, Vec<Finding>) {
        let document = match parse(bytes) {
            Ok(document) => document,
            Err(fault) => {
                return (Self { partial: true, layout: Layout::stuck(&fault), ..Self::default() }, vec![fault]);
            }
        };
        let mut findings = Vec::from_iter(document.portability());
        if document.root.get("schema").and_then(Node::as_integer) != Some(2) {
            findings.push(wrong_schema(&document));
        }
        for (key, node) in document.root.as_table().into_iter().flatten() {
            if !TOP_LEVEL.contains(&key.as_str()) {
                let message = format!("this version does not know the table or key `{}`", clip(key, 80));
                findings.push(UNKNOWN_KEY.found(message).at(BUNDLE_FILE, node.line));
            }
        }

        let mut bundle = Self::default();
        bundle.read_profiles(&document.root, &mut findings);
        bundle.read_forms(&document.root, &mut findings);
        bundle.read_wirings(&document.root, &mut findings);
        bundle.read_fence(&document.root, &mut findings);
        let lost = bundle.read_pins(&document.root, today, &mut findings);
        bundle.read_removals(&document.root, &mut findings);
        let canonical = text::canonical_pins(&document);
        findings.extend(text::uncanonical(&document, &canonical));
        bundle.layout = lost.as_ref().map_or_else(|| Layout::of(&document, &canonical), Layout::stuck);

        findings.sort_by_key(|finding| finding.line);
        (bundle, findings)
    }

    /// The well-formed pins, default and offered, in the order of their ids.
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.pins.values().map(|(pin, _)| pin)
    }

    pub fn pin(&self, id: &PluginId) -> Option<&Pin> {
        self.pins.get(id).map(|(pin, _)| pin)
    }

    /// Whether any pin has this id, even one too malformed to be among [`pins`](Self::pins).
    pub fn names(&self, id: &str) -> bool {
        self.named.contains(id)
    }

    /// Whether [`pins`](Self::pins) holds every pin of the file.
    pub fn has_every_pin(&self) -> bool {
        !self.partial
    }

    /// The line of one field of a pin, such as `revision`, or of the pin's header if it has no such field.
    pub fn line_of(&self, id: &PluginId, field: &str) -> Option<u32> {
        self.pins.get(id).map(|(_, row)| row.get(field).unwrap_or(row).line)
    }

    /// Points a finding at one field of a pin.
    pub fn mark(&self, id: &PluginId, field: &str, finding: Finding) -> Finding {
        Finding { line: self.line_of(id, field), ..finding.in_file(BUNDLE_FILE) }
    }

    /// The forms that a plugin in this profile belongs to, if the profile is declared.
    pub fn forms_of(&self, profile: &str) -> Option<&BTreeSet<Arc<str>>> {
        self.profiles.get(profile).map(|profile| if profile.beside { &self.forms } else { &profile.forms })
    }
}

/// The file, if it is one whose tables are worth reading.
fn parse(bytes: &[u8]) -> Result<Document, Finding> {
    if bytes.len() as u64 > limits::BUNDLE_FILE {
        let fault = TOO_LARGE.found(format!("the bundle is over the limit of {} MiB", limits::BUNDLE_FILE / MIB));
        return Err(fault.in_file(BUNDLE_FILE).during(Stage::Bundle).fix("Make the file smaller."));
    }
    let document = Document::parse(BUNDLE_FILE, bytes, Stage::Bundle)?;
    match document.root.get("schema").and_then(Node::as_integer) {
        Some(1) => {
            let fault = BUNDLE_SCHEMA_1.found("this is a schema 1 bundle, and this version reads only schema 2");
            Err(document.top().key("schema").mark(fault))
        }
        Some(2) | None => Ok(document),
        Some(_) => Err(wrong_schema(&document)),
    }
}

fn wrong_schema(document: &Document) -> Finding {
    let spot = document.top().key("schema");
    let found = spot.node().map_or_else(|| "missing".to_owned(), shown);
    spot.mark(BUNDLE_SCHEMA.found(format!("`schema` is {found}, and a bundle's is the number 1 or 2")))
}

/// The rows of one `[[table]]`.
fn rows<'a>(root: &'a Node, table: &'static str, findings: &mut Vec<Finding>) -> Vec<Row<'a>> {
    let Some(node) = root.get(table) else { return Vec::new() };
    let rows = node.as_array().and_then(|rows| rows.iter().map(|row| Row::of(table, row)).collect());
    if rows.is_none() {
        let fault = row::BAD_VALUE.found(format!("`{table}` is not an array of tables")).at(BUNDLE_FILE, node.line);
        findings.push(fault.fix(format!("Start each with the line `[[{table}]]`.")));
    }
    rows.unwrap_or_default()
}
