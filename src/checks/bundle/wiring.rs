//! The bundle's wirings join services that exist, in ways that their manifests allow.

use std::collections::{HashMap, HashSet};

use super::{Part, offered};
use crate::catalogue::bundle::{BUNDLE_FILE, Bundle, Link};
use crate::checks::case::quoted;
use crate::finding::{Finding, Rule};

crate::rules! {
    UNKNOWN_SERVICE = Error in Bundle, "wiring-unknown-service",
        why: "A wiring joins two services of the stack, and names them by service id, not by plugin id.",
        fix: "Name a service of a pinned plugin, or remove the wiring.";
    UNASKED = Error in Bundle, "wiring-unasked",
        why: "A wiring chooses the one filler of an `[[ask]]`, so there must be an ask that takes only one.",
        fix: "Remove the wiring, or pin a revision whose service asks for the capability without `each`.";
    UNOFFERED = Error in Bundle, "wiring-unoffered",
        why: "The asking service would be wired to one that does not answer in the stack as it ships.",
        fix: "Name the default plugin's service that `provides` or `speaks` the capability; it is often an adapter.";
}

/// `every_part` says that no manifest is missing from `parts`, so that a service not found there is in none.
pub(super) fn check(bundle: &Bundle, parts: &[Part<'_>], every_part: bool) -> Vec<Finding> {
    let mut owners = HashMap::new();
    let mut offers = HashSet::new();
    let mut asks_each = HashMap::new();
    for part in parts {
        for service in &part.manifest.services {
            owners.insert(service.id.as_str(), part.pin);
            offers.extend(offered(service).map(|capability| (service.id.as_str(), capability)));
        }
        let own: HashSet<_> = part.manifest.services.iter().map(|service| service.id.as_str()).collect();
        let only = part.manifest.service(None).map(|service| service.id.as_str());
        for ask in &part.manifest.asks {
            let Some(service) = ask.service.as_deref().or(only).filter(|id| own.contains(id)) else { continue };
            *asks_each.entry((service, ask.capability.as_str())).or_default() |= ask.each;
        }
    }

    let mut findings = Vec::new();
    for wiring in &bundle.wirings {
        let mut refuse = |rule: &Rule, service: &str, fault: String| {
            findings.push(rule.found(format!("{} {fault}", quoted(service))).at(BUNDLE_FILE, wiring.line));
        };
        let (Link::To(other) | Link::Asks { filled_by: other, .. }) = &wiring.link;
        let (by, other) = (wiring.by.as_str(), other.as_str());
        for service in [by, other].into_iter().filter(|service| every_part && !owners.contains_key(service)) {
            refuse(&UNKNOWN_SERVICE, service, "is not a service of any pinned plugin".to_owned());
        }

        let Link::Asks { capability, .. } = &wiring.link else { continue };
        let shown = quoted(capability);
        match asks_each.get(&(by, capability.as_str())) {
            Some(true) => refuse(&UNASKED, by, format!("asks for every filler of {shown}, so there is none to choose")),
            None if owners.contains_key(by) => refuse(&UNASKED, by, format!("has no [[ask]] for {shown}")),
            _ => {}
        }
        match owners.get(other) {
            Some(_) if !offers.contains(&(other, capability.as_str())) => {
                refuse(&UNOFFERED, other, format!("does not offer {shown}"));
            }
            Some(pin) if pin.stage().is_none() => {
                refuse(&UNOFFERED, other, format!("belongs to `{}`, which is offered and fills nothing", pin.id));
            }
            _ => {}
        }
    }
    findings
}
