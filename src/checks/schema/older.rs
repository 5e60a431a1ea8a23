//! Spellings that earlier builds of lemonfiber took, and later ones may not.

use std::collections::HashSet;

use crate::checks::case::{Case, Findings, quoted, rows};
use crate::plugin::document::{Node, Spot};
use crate::plugin::manifest::RETIRED_CAPABILITIES;

crate::rules! {
    pub OLDER_SPELLING = Warning in Schema, "older-spelling",
        why: "The format changes in place, and a newer lemonfiber may refuse what an older one took.",
        fix: "Use the newer spelling.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let Case { manifest, top, .. } = *case;
    let mut older = |spot: Spot, what: &str, remedy: &'static str| {
        found.push(spot.mark(OLDER_SPELLING.found(format!("{what} is an older spelling")).fix(remedy)));
    };
    if top.key("wiring").node().and_then(Node::as_table).is_some() {
        older(top.key("wiring"), "`[wiring]` as one table", "Write `[[wiring]]`.");
    }
    for check in case.assertions.iter().filter(|assertion| assertion.fires_on.is_some()) {
        older(check.spot.key("fires_on"), "`fires_on`", "Declare the failure in `expected`.");
    }
    for (name, spot) in rows(top.key("requires"), "capabilities", &manifest.requires.capabilities) {
        if RETIRED_CAPABILITIES.contains(&name.as_str()) {
            older(spot, &format!("requiring `{name}`"), "Leave it out of `[requires]`.");
        }
    }
    let mut spoken_by_provider = HashSet::new();
    for (service, spot) in rows(top, "service", &manifest.services) {
        if service.api.is_some() {
            older(spot.key("api"), "`api`", "Add an adapter service with `speaks` and `fronts`.");
        }
        let spoken: HashSet<&str> = service.spoken().collect();
        spoken_by_provider.extend(service.provides.iter().filter(|name| spoken.contains(name.as_str())));
    }
    for (claim, spot) in rows(top, "claim", &manifest.claims) {
        if spoken_by_provider.contains(&claim.capability) {
            let what = format!("a claim to {}, which its service speaks,", quoted(&claim.capability));
            older(spot, &what, "Delete the `[[claim]]`: the contract's conformance recordings stand for it.");
        }
    }
}
