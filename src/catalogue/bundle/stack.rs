//! The tables above the pins, which describe the whole stack.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::fence::{FENCE_IMAGE, check_tag};
use super::row::{BAD_VALUE, Row};
use super::{BUNDLE_FILE, Bundle, rows};
use crate::finding::Finding;
use crate::image::{PinnedImage, Reference};
use crate::plugin::Digest;
use crate::plugin::document::Node;
use crate::text::clip;

crate::rules! {
    pub(super) UNKNOWN_PROFILE = Error in Bundle, "bundle-unknown-profile",
        why: "A service in a profile that is not declared is never started.",
        fix: "Name a declared profile, or add a `[[profile]]` with this id.";
    BESIDE_IN_FORM = Error in Bundle, "bundle-beside-in-form",
        why: "A profile with `beside = true` runs beside every form, so no form lists it.",
        fix: "Take the profile out of the form's list.";
    BAD_WIRING = Error in Bundle, "bundle-bad-wiring",
        why: "A wiring joins one service to one other, by capability or by name.",
        fix: "Give it either `asks` with `filled_by`, or `to`, naming a service other than `by`.";
    BAD_REMOVAL = Error in Bundle, "bundle-bad-removal",
        why: "A removal tells operators that a plugin is gone, and which pinned one took its job.",
        fix: "List only ids that are no longer pinned, and name a pinned id in `replaced_by`.";
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// It runs beside every form rather than in some.
    pub(super) beside: bool,
    /// The forms that list it.
    pub(super) forms: BTreeSet<Arc<str>>,
}

/// A link from the service `by` to another service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wiring {
    pub by: String,
    pub link: Link,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Asks { capability: String, filled_by: String },
    To(String),
}

impl Bundle {
    pub(super) fn read_profiles(&mut self, root: &Node, findings: &mut Vec<Finding>) {
        let (mut ids, mut protocols) = (HashSet::new(), HashSet::new());
        for mut row in rows(root, "profile", findings) {
            let id = described(&mut row, &mut ids);
            match row.optional_text("protocol") {
                Some(protocol @ ("usenet" | "torrent")) => drop(row.once("protocol", protocol, &mut protocols)),
                Some(_) => row.refuse(&BAD_VALUE, "protocol", "is neither \"usenet\" nor \"torrent\""),
                None => {}
            }
            let beside = row.optional_flag("beside").unwrap_or(false);
            self.profiles.extend(id.map(|id| (id.to_owned(), Profile { beside, forms: BTreeSet::new() })));
            findings.extend(row.finish());
        }
    }

    pub(super) fn read_forms(&mut self, root: &Node, findings: &mut Vec<Finding>) {
        let mut ids = HashSet::new();
        for mut row in rows(root, "form", findings) {
            let id = described(&mut row, &mut ids).map(Arc::<str>::from);
            row.optional_flag("composable");
            let profiles: BTreeSet<_> = row.texts("profiles").into_iter().flatten().collect();
            for name in profiles {
                let (rule, why) = match self.profiles.get_mut(name) {
                    None => (&UNKNOWN_PROFILE, "is not declared"),
                    Some(Profile { beside: true, .. }) => (&BESIDE_IN_FORM, "runs beside every form"),
                    Some(profile) => {
                        profile.forms.extend(id.clone());
                        continue;
                    }
                };
                let message = format!("{} lists the profile `{}`, which {why}", row.name(), clip(name, 60));
                findings.push(rule.found(message).at(BUNDLE_FILE, row.node.get("profiles").unwrap_or(row.node).line));
            }
            self.forms.extend(id);
            findings.extend(row.finish());
        }
    }

    pub(super) fn read_wirings(&mut self, root: &Node, findings: &mut Vec<Finding>) {
        let (mut asked, mut named) = (HashSet::new(), HashSet::new());
        for mut row in rows(root, "wiring", findings) {
            let (by, line) = (row.text("by"), row.node.line);
            row.text("why");
            let shape = match ["asks", "filled_by", "to"].map(|key| row.has(key)) {
                [true, true, false] | [false, false, true] => None,
                [true, _, true] => Some("both `asks` and `to`"),
                [false, _, false] => Some("neither `asks` nor `to`"),
                [true, false, false] => Some("`asks` but no `filled_by`"),
                [false, true, true] => Some("`filled_by` but no `asks`"),
            };
            findings.extend(shape.map(|has| BAD_WIRING.found(format!("this wiring has {has}")).at(BUNDLE_FILE, line)));

            let [asks, filled_by, to] = ["asks", "filled_by", "to"].map(|key| row.optional_text(key));
            for (key, other) in [("filled_by", filled_by), ("to", to)] {
                if other.is_some() && other == by {
                    row.refuse(&BAD_WIRING, key, "is the service in `by` itself");
                }
            }
            let link = match (by, asks, filled_by, to) {
                (Some(by), Some(capability), Some(filler), None) if row.once("asks", (by, capability), &mut asked) => {
                    Some(Link::Asks { capability: capability.to_owned(), filled_by: filler.to_owned() })
                }
                (Some(by), None, None, Some(to)) if row.once("to", (by, to), &mut named) => {
                    Some(Link::To(to.to_owned()))
                }
                _ => None,
            };
            self.wirings.extend(by.zip(link).map(|(by, link)| Wiring { by: by.to_owned(), link, line }));
            findings.extend(row.finish());
        }
    }

    pub(super) fn read_removals(&self, root: &Node, findings: &mut Vec<Finding>) {
        let mut ids = HashSet::new();
        for mut row in rows(root, "removed", findings) {
            if row.text("id").is_some_and(|id| row.once("id", id, &mut ids) && self.names(id)) {
                row.refuse(&BAD_REMOVAL, "id", "is still pinned");
            }
            row.text("removed_in");
            row.text("reason");
            if row.optional_text("replaced_by").is_some_and(|id| !self.names(id)) {
                row.refuse(&BAD_REMOVAL, "replaced_by", "is not pinned");
            }
            findings.extend(row.finish());
        }
    }

    pub(super) fn read_fence(&mut self, root: &Node, findings: &mut Vec<Finding>) {
        let Some(node) = root.get("fence") else { return };
        self.has_fence = true;
        let Some(mut row) = Row::of("fence", node) else {
            let fault = BAD_VALUE.found("`fence` is not a table").fix("Start it with the line `[fence]`.");
            return findings.push(fault.at(BUNDLE_FILE, node.line));
        };
        let repository = row.parsed("image", |image| {
            if image == FENCE_IMAGE { image.parse() } else { Err("is not ghcr.io/lemonfiber/fence") }
        });
        let digest = row.parsed("digest", str::parse::<Digest>);
        let tag = row.parsed("tag", |tag| check_tag(tag).map(|()| tag));
        if let (Some(repository), Some(digest), Some(tag)) = (repository, digest, tag) {
            self.fence = Some(PinnedImage {
                service: "fence".to_owned(),
                reference: Reference { repository, digest, tag: tag.to_owned() },
                built_on: None,
                file: BUNDLE_FILE,
                table: "fence".to_owned(),
                line: node.get("digest").unwrap_or(node).line,
            });
        }
        findings.extend(row.finish());
    }
}

/// Reads what profiles and forms share, and gives the id if it is a new one.
fn described<'a>(row: &mut Row<'a>, ids: &mut HashSet<&'a str>) -> Option<&'a str> {
    let id = row.text("id").filter(|id| row.once("id", *id, ids));
    row.text("name");
    row.text("description");
    id
}
