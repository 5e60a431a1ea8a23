//! What a service publishes on the host. Each of these fields depends on the others.

use crate::diff::Both;
use crate::diff::change::Change;
use crate::diff::effect::Effect::{Narrows, Neutral, Unknown, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::Rule::{Grant, Ladder};
use crate::diff::manifest::field::{Rows, identity, value};
use crate::diff::nodes::rows;

const TIERS: &[(&str, &str)] = &[
    ("loopback", "{who} listens on loopback only"),
    ("proxied", "{who} is reachable through the proxy"),
    ("lan", "{who} listens on the LAN"),
];

pub const PUBLISHED: Rows = Rows {
    identity: &["port"],
    whole: Some(Grant("{who} also opens port {.port}", "{who} closes port {.port}")),
    fields: &[
        identity("port"),
        value(
            "listens",
            Grant("{who} points port {.port} at container port {it}", "{who} points port {.port} nowhere"),
        )
        .or(|published| Some(published.get("port")?.value.clone()))
        .announced(),
    ],
    ..Rows::BY_ID
};

pub fn port(edit: &Edit<'_>) -> Option<Change> {
    let local = edit.sibling("bind") == "loopback";
    let opens = if local { "{who} opens port {it} on loopback" } else { "{who} opens port {it}" };
    Some(Grant(opens, "{who} closes port {it}").judge(edit)?.needs_reading_if(edit.is_called_by_a_recipe()))
}

/// A tier that comes or goes with its port is part of the port's sentence, unless it is more than loopback.
pub fn bind(edit: &Edit<'_>) -> Option<Change> {
    let port = edit.beside("port");
    match edit.texts() {
        _ if edit.new.is_none() && port.new.is_some() => Some(edit.plainly(Unknown)),
        _ if edit.new.is_none() && port.old.is_some() => None,
        _ if edit.new.is_none() => Some(edit.plainly(Narrows)),
        (None, Some("loopback")) if port.old.is_none() && port.new.is_some() => None,
        _ => Ladder(TIERS).judge(edit),
    }
}

pub fn listens(edit: &Edit<'_>) -> Option<Change> {
    let port = edit.beside("port");
    let target = Both { old: edit.old.or(port.old), new: edit.new.or(port.new) };
    let retargeted = port.old.is_some() && port.new.is_some() && target.old != target.new;
    let edit = Edit { old: target.old, new: target.new, ..*edit };
    Some(match edit.numbers() {
        _ if edit.holds_a_table() => edit.unclassified(),
        _ if retargeted => edit.say_was(Widens, "{who} points port {.port} at container port {it}"),
        (_, None) => edit.say(Neutral, "{who} no longer names its container port, {it}").needs_reading_if(true),
        (old, new) if old == new => {
            Edit { old: None, ..edit }.say(Neutral, "{who} still listens on {it} in its container")
        }
        _ => edit.say_was(Neutral, "{who} listens on {it} in its container").needs_reading_if(true),
    })
}

/// A contract on a port of its own stays on loopback, whatever the service's tier.
pub fn contract(edit: &Edit<'_>) -> Option<Change> {
    let apart = contract_is_apart(edit);
    Some(match (apart.old, apart.new) {
        _ if edit.holds_a_table() => edit.unclassified(),
        _ if contract_goes_with_speaks(edit) => return None,
        (_, true) if contract_is_published(edit) => {
            edit.say_was(Widens, "{who} answers its contract on {it}, which it also publishes")
        }
        (true, false) => edit.say(Widens, "{who} answers its contract on its main port, not on one kept to loopback"),
        (true, true) => edit.say_was(Widens, "{who} answers its contract on container port {it}"),
        // With no contract to keep apart, this only opens another of the container's ports.
        (false, true) => edit
            .say(Narrows, "{who} keeps its contract to loopback, on container port {it}")
            .needs_reading_if(rows(edit.row()?, "speaks").is_empty()),
        (false, false) => edit.plainly(Neutral),
    })
}

/// Whether a port kept to loopback comes with the service's first contract, or goes with its last.
pub fn contract_goes_with_speaks(edit: &Edit<'_>) -> bool {
    let speaks = edit.row_is(|service| !rows(service, "speaks").is_empty());
    let apart = contract_is_apart(edit);
    speaks.old != speaks.new && (apart.old, apart.new) == (speaks.old, speaks.new) && !contract_is_published(edit)
}

fn contract_is_apart(edit: &Edit<'_>) -> Both<bool> {
    edit.row_is(|service| service.get("contract").is_some_and(|port| Some(port) != service.get("listens")))
}

fn contract_is_published(edit: &Edit<'_>) -> bool {
    let Some(contract) = edit.beside("contract").new else { return false };
    let published = edit.row().map_or(&[][..], |service| rows(service, "publish"));
    published.iter().any(|port| port.get("listens").or(port.get("port")) == Some(contract))
}
