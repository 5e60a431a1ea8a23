//! A pin: one revision of one plugin, and its place in the stack.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use jiff::civil::Date;

use super::row::{BAD_VALUE, DUPLICATE, Row};
use super::stack::UNKNOWN_PROFILE;
use super::{Bundle, rows};
use crate::catalogue::{Commit, Origin, PluginId, Release};
use crate::finding::Finding;
use crate::plugin::Digest;
use crate::plugin::digest::lowercase_hex;
use crate::plugin::document::Node;

/// The tables of default and of offered pins, in the order that they are written.
pub(super) const PIN_TABLES: [&str; 2] = ["plugin", "offered"];

crate::rules! {
    SHARED_ORIGIN = Error in Bundle, "bundle-shared-origin",
        why: "A repository holds one plugin, so one of the two pins is not what it says.",
        fix: "Correct the origin, or remove one of the pins.";
    FUTURE_RELEASE = Error in Bundle, "bundle-future-release",
        why: "`last_release` tells operators whether the packaged software is still looked after.",
        fix: "Write the date, in UTC, of the packaged software's newest release.";
}

/// One well-formed `[[plugin]]` or `[[offered]]` row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    pub id: PluginId,
    pub origin: Origin,
    /// The tag of every image that the plugin builds, where the train has cut one.
    pub release: Option<Release>,
    pub revision: Commit,
    pub manifest: Digest,
    pub tree: Digest,
    pub placement: Placement,
    pub profile: String,
    /// The packaged software's newest release, which need not be the pinned one.
    pub last_release: Date,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// `[[plugin]]`: part of the stack as it ships.
    Default { fills: Vec<String>, stage: PinStage },
    /// `[[offered]]`: carried, and filling nothing until an operator chooses it.
    Offered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum PinStage {
    /// Built into the stack that lemonfiber ships.
    Assembled,
    /// Installed as any plugin is.
    Installed,
}

impl FromStr for PinStage {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "assembled" => Ok(Self::Assembled),
            "installed" => Ok(Self::Installed),
            _ => Err("is neither \"assembled\" nor \"installed\""),
        }
    }
}

/// A date written exactly as `last_release` takes it.
pub fn parse_date(text: &str) -> Result<Date, &'static str> {
    let date = text.parse::<Date>().ok().filter(|date| date.year() > 0 && date.to_string() == text);
    date.ok_or("is not a real date written YYYY-MM-DD")
}

/// Whether a tag is that of an image built from a commit, between releases.
pub fn is_commit_tag(tag: &str) -> bool {
    tag.strip_prefix("main-").and_then(lowercase_hex::<6>).is_some()
}

impl Pin {
    pub fn fills(&self) -> &[String] {
        if let Placement::Default { fills, .. } = &self.placement { fills } else { &[] }
    }

    /// `None` for an offered pin.
    pub fn stage(&self) -> Option<PinStage> {
        if let Placement::Default { stage, .. } = self.placement { Some(stage) } else { None }
    }

    /// The folder of its copy, relative to the catalogue.
    pub fn copy_folder(&self) -> String {
        format!("{}/{}", super::COPIES_FOLDER, self.id)
    }
}

impl Bundle {
    /// Answers with the first fault that keeps some of the pins' content out of `self.pins`.
    pub(super) fn read_pins(&mut self, root: &Node, today: Date, findings: &mut Vec<Finding>) -> Option<Finding> {
        let mut origins = HashMap::new();
        let mut lost = None;
        for table in PIN_TABLES {
            let mut misshapen = Vec::new();
            let rows = rows(root, table, &mut misshapen);
            self.partial |= !misshapen.is_empty();
            lost = lost.or_else(|| misshapen.first().cloned());
            findings.extend(misshapen);

            for mut row in rows {
                let node = row.node;
                let pin = self.read_pin(&mut row, today, &mut origins);
                let noted = row.findings.len();
                let faults = row.finish();
                // Unknown fields come last, and they are all that a well-formed pin can lose.
                lost = lost.or_else(|| faults.get(if pin.is_some() { noted } else { 0 }).cloned());
                self.partial |= pin.is_none();
                self.pins.extend(pin.map(|pin| (pin.id.clone(), (pin, node.clone()))));
                findings.extend(faults);
            }
        }
        lost
    }

    /// `origins` has the name of the row that holds each origin.
    fn read_pin(&mut self, row: &mut Row<'_>, today: Date, origins: &mut HashMap<String, String>) -> Option<Pin> {
        let written_id = row.node.get("id").and_then(Node::as_str);
        let repeated = written_id.is_some_and(|id| !self.named.insert(id.to_owned()));
        if repeated {
            row.refuse(&DUPLICATE, "id", "is pinned already");
        }
        let id = row.parsed("id", str::parse);
        let origin = row.parsed("origin", str::parse::<Origin>);
        let release = if row.has("release") { row.parsed("release", str::parse).map(Some) } else { Some(None) };
        let revision = row.parsed("revision", str::parse);
        let (manifest, tree) = (row.parsed("manifest", str::parse), row.parsed("tree", str::parse));
        let placement = if row.table == "offered" { offered_placement(row) } else { default_placement(row) };
        let profile = row.text("profile");
        let last_release = row.parsed("last_release", parse_date);

        if let Some(origin) = &origin
            && let Some(other) = origins.insert(origin.identity().to_owned(), row.name())
            && !repeated
        {
            row.refuse(&SHARED_ORIGIN, "origin", &format!("is also the origin of {other}"));
        }
        if profile.is_some_and(|profile| !self.profiles.contains_key(profile)) {
            row.refuse(&UNKNOWN_PROFILE, "profile", "is not declared");
        }
        if last_release.is_some_and(|date| date > today) {
            row.refuse(&FUTURE_RELEASE, "last_release", &format!("is later than today, {today}"));
        }
        if repeated {
            return None;
        }
        Some(Pin {
            id: id?,
            origin: origin?,
            release: release?,
            revision: revision?,
            manifest: manifest?,
            tree: tree?,
            placement: placement?,
            profile: profile?.to_owned(),
            last_release: last_release?,
        })
    }
}

fn default_placement(row: &mut Row<'_>) -> Option<Placement> {
    let (fills, stage) = (row.texts("fills"), row.parsed("stage", str::parse));
    let fills = fills?;
    if fills.iter().collect::<HashSet<_>>().len() < fills.len() {
        row.refuse(&DUPLICATE, "fills", "names a capability twice");
    }
    Some(Placement::Default { fills: fills.into_iter().map(str::to_owned).collect(), stage: stage? })
}

fn offered_placement(row: &mut Row<'_>) -> Option<Placement> {
    let misplaced: Vec<_> = ["fills", "stage"].into_iter().filter(|key| row.has(key)).collect();
    for key in &misplaced {
        row.refuse(&BAD_VALUE, key, "belongs only in a [[plugin]]");
    }
    misplaced.is_empty().then_some(Placement::Offered)
}
