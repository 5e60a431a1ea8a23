//! Changes to the packages that an image's SBOM lists.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::side::change;
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::routine::Routine;
use crate::diff::wording::BRIEF;
use crate::image::{Build, Package, package_version};
use crate::text::{clip, counted, listed};

/// Each is a package's name and its version, or `old → new`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageChanges {
    pub downgraded: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub upgraded: Vec<String>,
}

/// A package may be there in several versions. Those that leave are matched with those that come, the newest first.
pub fn package_changes(old: &BTreeSet<Package>, new: &BTreeSet<Package>) -> PackageChanges {
    let mut by_name = BTreeMap::<_, [Vec<&str>; 2]>::new();
    for (side, packages) in [old.difference(new), new.difference(old)].into_iter().enumerate() {
        for Package { ecosystem, name, version } in packages {
            by_name.entry((name, ecosystem)).or_default()[side].push(version);
        }
    }
    let mut changes = PackageChanges::default();
    for ((name, _), mut versions) in by_name {
        for side in &mut versions {
            side.sort_by(|a, b| package_version::compare(a, b));
        }
        let [mut leaving, mut coming] = versions;
        loop {
            match (leaving.pop(), coming.pop()) {
                (Some(old), Some(new)) if package_version::compare(new, old).is_lt() => {
                    changes.downgraded.push(format!("{name} {old} → {new}"));
                }
                (Some(old), Some(new)) => changes.upgraded.push(format!("{name} {old} → {new}")),
                (Some(old), None) => changes.removed.push(format!("{name} {old}")),
                (None, Some(new)) => changes.added.push(format!("{name} {new}")),
                (None, None) => break,
            }
        }
    }
    changes
}

pub(super) fn changes(old: &Build, new: &Build) -> Vec<Change> {
    let (Some(old), Some(new)) = (&old.packages, &new.packages) else { return Vec::new() };
    let PackageChanges { downgraded, added, removed, upgraded } = package_changes(old, new);
    let mut changes = Vec::new();
    for (verb, names) in [("downgrades", downgraded), ("adds", added), ("removes", removed), ("upgrades", upgraded)] {
        if names.is_empty() {
            continue;
        }
        let count = format!("{verb} {}, by its SBOM", counted(names.len(), "package"));
        let named = format!("{count}: {}", listed(names.iter().map(|name| clip(name, 2 * BRIEF)), 6));
        let change = match verb {
            "downgrades" => change("packages", Effect::Code, named).ranked(Rank::High),
            "upgrades" => change("packages", Effect::Code, count).routine_as(Routine::ImageContents).ranked(Rank::Low),
            _ => change("packages", Effect::Code, named).routine_as(Routine::ImageContents),
        };
        changes.push(change.between((), json!(names)));
    }
    changes
}
