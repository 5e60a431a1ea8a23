//! Names that must lead to a service or a secret of the same manifest.

use std::collections::HashSet;

use crate::checks::case::{Case, Findings, quoted, rows};
use crate::plugin::document::Spot;
use crate::plugin::manifest::TableOr;
use crate::plugin::manifest::assertion::CHECK_POINT;
use crate::text::{clip, counted, listed};

crate::rules! {
    UNSETTLED_SERVICE = Error in Schema, "unsettled-service",
        why: "A row may leave out its service only where the plugin has exactly one, and may name only the plugin's own.",
        fix: "Name one of the plugin's own services.";
    pub(super) UNDECLARED_SECRET = Error in Schema, "undeclared-secret",
        why: "An operator is told of every secret that a plugin holds, and why.",
        fix: "Add a `[[secret]]` with that id, or correct the name.";
}

pub fn check(case: &Case, found: &mut Findings) {
    owners(case, found);
    siblings(case, found);
    secrets(case, found);
}

fn owners(case: &Case, found: &mut Findings) {
    let Case { manifest, top, .. } = *case;
    let asks = rows(top, "ask", &manifest.asks).map(|(row, spot)| ("ask", &row.service, spot));
    let wirings = rows(top, "wiring", &manifest.wirings).map(|(row, spot)| ("wiring", &row.service, spot));
    let proofs = rows(top, "proof", &manifest.proofs).map(|(row, spot)| ("proof", &row.service, spot));
    let checks = rows(top, "contribution", &manifest.contributions).filter(|(row, _)| row.at == CHECK_POINT);
    let checks = checks.map(|(row, spot)| ("check", &row.service, spot));
    for (what, named, spot) in asks.chain(wirings).chain(proofs).chain(checks) {
        let message = match (named, manifest.services.len()) {
            (Some(id), _) if case.services.contains_key(id.as_str()) => continue,
            (None, 1) => continue,
            (Some(id), _) => format!("this {what} names {}, which is not a service of the plugin", quoted(id)),
            (None, count) => format!("this {what} names no service, and the plugin has {}", counted(count, "service")),
        };
        unsettled(case, spot.key("service"), message, found);
    }
}

fn siblings(case: &Case, found: &mut Findings) {
    for (service, spot) in rows(case.top, "service", &case.manifest.services) {
        let egress_for = service.network.as_ref().and_then(|network| network.egress_for.as_ref());
        let named = [("fronts", service.fronts.as_ref(), spot), ("egress_for", egress_for, spot.key("network"))];
        for (key, id, table) in named {
            if let Some(id) = id.filter(|id| **id == service.id || !case.services.contains_key(id.as_str())) {
                let message = format!("`{key}` names {}, which is not another service of the plugin", quoted(id));
                unsettled(case, table.key(key), message, found);
            }
        }
    }
}

fn unsettled(case: &Case, spot: Spot, message: String, found: &mut Findings) {
    let ids = listed(case.manifest.services.iter().take(8).map(|service| clip(&service.id, 63)), 8);
    let remedy = if ids.is_empty() { "Add a `[[service]]`.".to_owned() } else { format!("Name one of: {ids}.") };
    found.push(spot.mark(UNSETTLED_SERVICE.found(message).fix(remedy)));
}

fn secrets(case: &Case, found: &mut Findings) {
    let declared: HashSet<_> = case.manifest.secrets.iter().map(|secret| secret.id.as_str()).collect();
    for (service, spot) in rows(case.top, "service", &case.manifest.services) {
        let env = service.env.iter().filter_map(|(name, value)| match value {
            TableOr::Table(source) => Some(("env", name, source.secret.as_ref()?)),
            TableOr::Constant(_) => None,
        });
        let upstream = service.upstream.iter().map(|(name, source)| ("upstream", name, &source.secret));
        for (table, name, id) in env.chain(upstream).filter(|(_, _, id)| !declared.contains(id.as_str())) {
            let message = format!("{} is given the secret {}, which is not declared", quoted(name), quoted(id));
            found.add(&UNDECLARED_SECRET, spot.key(table).key(name), message);
        }
    }
}
