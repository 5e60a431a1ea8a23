//! Rewrites two manifests into one spelling, so that only meaning is left to compare.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::diff::Both;
use crate::diff::nodes::{has_only, implied, name, rows, text};
use crate::plugin::document::{Node, Value};
use crate::plugin::manifest::RETIRED_CAPABILITIES;
use crate::plugin::manifest::assertion::CHECK_POINT;

/// Answers whether the revisions differ in which older spellings they use.
pub fn unify(manifests: &mut Both<Node>) -> bool {
    let Both { old, new } = manifests;
    let respelled = modernise(old) != modernise(new);
    respelled | fires_on_as_expected(old, new) | claims_now_spoken(old, new)
}

/// Answers with the older spellings that it found.
pub fn modernise(manifest: &mut Node) -> (bool, usize) {
    let (mut lone_wiring, mut retired) = (false, 0);
    if let Some(wiring) = get_mut(manifest, "wiring")
        && wiring.as_table().is_some()
    {
        wiring.value = Value::Array(vec![wiring.clone()]);
        lone_wiring = true;
    }
    if let Some(names) = get_mut(manifest, "requires").and_then(|requires| array_mut(requires, "capabilities")) {
        retired =
            names.extract_if(.., |name| name.as_str().is_some_and(|it| RETIRED_CAPABILITIES.contains(&it))).count();
    }
    name_services(manifest);
    (lone_wiring, retired)
}

/// Writes out the service that each row means, so that a second service changes no row's meaning unseen.
fn name_services(manifest: &mut Node) {
    let services = rows(manifest, "service");
    let only = if let [only] = services { Some(name(only, "id").to_owned()) } else { None };
    let mut providers = HashMap::new();
    for service in services.iter().rev() {
        let provided = rows(service, "provides").iter().filter_map(Node::as_str);
        providers.extend(provided.map(|capability| (capability.to_owned(), name(service, "id").to_owned())));
    }

    for key in ["ask", "wiring", "proof", "contribution"] {
        let asking = rows_mut(manifest, key).filter(|row| key != "contribution" || name(row, "at") == CHECK_POINT);
        asking.for_each(|row| name_service(row, only.as_ref()));
    }
    for claim in rows_mut(manifest, "claim") {
        let provider = providers.get(name(claim, "capability"));
        for probe in rows_mut(claim, "probe") {
            // A probe has no such key, so one that is written must stay unknown, and not choose the service.
            if let Some(table) = table_mut(probe)
                && let Some(written) = table.shift_remove("service")
            {
                table.insert("\"service\"".to_owned(), written);
            }
            name_service(probe, provider);
        }
    }
}

fn name_service(row: &mut Node, service: Option<&String>) {
    let service = service.map(|id| implied(Value::String(id.clone()), row));
    if let Some((table, service)) = table_mut(row).zip(service) {
        table.entry("service".to_owned()).or_insert(service);
    }
}

/// Drops a check's `fires_on` from `older`, with the `expected` entry that says the same in `newer`.
fn fires_on_as_expected(older: &mut Node, newer: &mut Node) -> bool {
    let newer = rows_mut(newer, "contribution").filter(|check| check.get("fires_on").is_none());
    let mut newer: HashMap<_, _> = newer.map(|check| (name(check, "id").to_owned(), check)).collect();
    let mut respelled = false;
    for check in rows_mut(older, "contribution") {
        let Some(fixture) = text(check, "fires_on") else { continue };
        let Some(expected) = newer.remove(name(check, "id")).and_then(|check| array_mut(check, "expected")) else {
            continue;
        };
        if let Some((index, check)) = expected.iter().position(|it| only_names(it, fixture)).zip(table_mut(check)) {
            expected.remove(index);
            check.shift_remove("fires_on");
            respelled = true;
        }
    }
    respelled
}

/// Whether an entry of `expected` is about this recording, and has no key that is unknown.
fn only_names(entry: &Node, fixture: &str) -> bool {
    text(entry, "fixture") == Some(fixture) && has_only(entry, &["fixture", "verdict", "constraint", "place", "reason"])
}

/// Drops a claim that is gone because the same service speaks the contract, whose cases stand in for probes.
fn claims_now_spoken(old: &mut Node, new: &Node) -> bool {
    let claimed: HashSet<_> = rows(new, "claim").iter().map(|claim| name(claim, "capability")).collect();
    let mut spoken = HashSet::new();
    for service in rows(new, "service") {
        let contracts = rows(service, "speaks").iter().filter_map(|contract| contract.as_str()?.split('@').next());
        spoken.extend(contracts.filter(|name| !claimed.contains(name)).map(|contract| (name(service, "id"), contract)));
    }
    let is_spoken = |claim: &mut Node| {
        let asked = rows(claim, "probe").first().map(|probe| name(probe, "service"));
        asked.is_some_and(|service| spoken.contains(&(service, name(claim, "capability"))))
    };
    array_mut(old, "claim").is_some_and(|claims| claims.extract_if(.., is_spoken).count() > 0)
}

fn table_mut(node: &mut Node) -> Option<&mut IndexMap<String, Node>> {
    if let Value::Table(table) = &mut node.value { Some(table) } else { None }
}

fn get_mut<'a>(table: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    table_mut(table)?.get_mut(key)
}

pub fn array_mut<'a>(table: &'a mut Node, key: &str) -> Option<&'a mut Vec<Node>> {
    if let Value::Array(items) = &mut get_mut(table, key)?.value { Some(items) } else { None }
}

pub fn rows_mut<'a>(table: &'a mut Node, key: &str) -> impl Iterator<Item = &'a mut Node> + use<'a> {
    array_mut(table, key).into_iter().flatten()
}
