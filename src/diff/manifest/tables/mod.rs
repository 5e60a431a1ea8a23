//! What a change to each field means, and which rows of the allow-list it may fall under.
//!
//! A field with no `.routine(…)` always needs a reader.

pub mod assertion;
mod capabilities;
mod disclosure;
mod environment;
mod image;
mod ports;
mod recipe;
mod service;
mod words;

use std::collections::HashSet;

use self::words::{label, prose, reason};
use super::edit::Edit;
use super::field::Rule::{Ceiling, Custom, Grant};
use super::field::{Field, Rows, custom, flag, identity, rows, set, table, undirected, value};
use crate::diff::Both;
use crate::diff::change::Change;
use crate::diff::change::Rank::{High, Low, Top};
use crate::diff::effect::Effect::{Narrows, Neutral, Unknown, Widens};
use crate::diff::nodes::{bare, entries, text};
use crate::diff::routine::Routine::{Label, PrivilegeGivenUp, StricterAssertion, VersionLabel};
use crate::diff::tags::TagStep;
use crate::plugin::document::Node;

pub const MANIFEST: &[Field] = &[
    undirected("schema_version").announced(),
    table("plugin", ABOUT),
    rows("service", &service::SERVICES).ranked(High),
    rows("secret", &SECRETS).ranked(High),
    rows("recipe", &recipe::RECIPES),
    rows("reach", &REACHES).ranked(Low),
    rows("override", &OVERRIDES).ranked(High),
    rows("ask", &ASKS).routine(&[PrivilegeGivenUp]),
    rows("wiring", &WIRINGS),
    table("requires", REQUIRES),
    rows("proof", &assertion::PROOFS).routine(&[StricterAssertion]),
    rows("claim", &assertion::CLAIMS),
    rows("contribution", &assertion::CONTRIBUTIONS).routine(&[StricterAssertion]),
];

const ABOUT: &[Field] = &[
    undirected("id").announced().ranked(Top),
    custom("version", version).announced().routine(&[VersionLabel]),
    undirected("upstream").announced(),
    undirected("license").announced(),
    set("forms", Grant("Is installed in the forms: {it}", "Is no longer installed in the forms: {it}")).ranked(Low),
    label("name"),
    prose("description"),
    prose("without_it"),
];

const REQUIRES: &[Field] =
    &[set("capabilities", Grant("Needs lemonfiber's {it}", "No longer needs lemonfiber's {it}")).ranked(Low)];

const SECRETS: Rows = Rows {
    who: Some(|edit| edit.fill("Secret {.id}")),
    whole: Some(Custom(secret)),
    fields: &[
        identity("id"),
        value("of", Grant("{who} is now {it}'s", "{who} is no longer {it}'s")).announced().ranked(Top),
        value("carried_from", Grant("{who} is read from {it}", "{who} is no longer read from a file")),
        value("lapses_s", Ceiling("{who} lapses after {it} s", "{who} no longer lapses")),
        undirected("minted").announced(),
        undirected("needs").announced(),
        undirected("recorded_with").announced(),
        undirected("for"),
        undirected("was"),
        reason("why"),
    ],
    ..Rows::BY_ID
};

const REACHES: Rows = Rows {
    identity: &["host"],
    who: Some(|edit| edit.fill("The reach to {.host}")),
    whole: Some(Grant("Declares that it reaches {.host}", "No longer declares that it reaches {.host}")),
    fields: &[identity("host"), reason("stops")],
    ..Rows::BY_ID
};

const OVERRIDES: Rows = Rows {
    who: Some(|edit| edit.fill("Override {.id}")),
    whole: Some(Grant("Overrides the stack's setting {.id}", "No longer overrides {.id}")),
    fields: &[identity("id"), reason("why")],
    ..Rows::BY_ID
};

#[rustfmt::skip]
const ASKS: Rows = Rows {
    identity: &["service", "capability"],
    who: Some(|edit| edit.sibling("service")),
    whole: Some(Custom(|edit| asked(edit, "{who} can reach whatever provides {.capability}", "{who} no longer asks for {.capability}"))),
    fields: &[
        identity("service"),
        identity("capability"),
        flag("each", Custom(|edit| asked(edit, "{who} reaches every provider of {.capability}", "{who} reaches one provider of {.capability}"))).routine(&[PrivilegeGivenUp]),
        set("native", Custom(|edit| asked(edit, "{who} uses {.capability}'s own API: {it}", "{who} no longer uses {.capability}'s {it} API"))).routine(&[PrivilegeGivenUp]),
        custom("media_types", media_types).announced().routine(&[PrivilegeGivenUp]),
    ],
    ..Rows::BY_ID
};

const WIRINGS: Rows = Rows {
    identity: &["service"],
    who: Some(|edit| edit.sibling("service")),
    whole: Some(Custom(wiring)),
    fields: &[
        identity("service"),
        value("hostname", Grant("{who} gets the proxy hostname {it}", "{who} loses the proxy hostname {it}"))
            .or(|wiring| Some(wiring.get("service")?.value.clone()))
            .announced(),
        label("dashboard_group"),
        label("dashboard_icon"),
        // To hide a running service from the operator is to withdraw a disclosure.
        flag("dashboard_hidden", Custom(|edit| Some(edit.plainly(Neutral).needs_reading_if(edit.new.is_some()))))
            .routine(&[Label]),
        prose("dashboard_description"),
    ],
    ..Rows::BY_ID
};

fn version(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.texts() {
        (Some(old), Some(new)) if falls(old, new) => edit.say_was(Unknown, "The version falls to {it}").ranked(Top),
        (_, Some(_)) => edit.say_was(Neutral, "The version is {it}").ranked(High),
        _ => edit.unclassified(),
    })
}

fn falls(old: &str, new: &str) -> bool {
    match (semver::Version::parse(old), semver::Version::parse(new)) {
        (Ok(old), Ok(new)) => new.cmp_precedence(&old).is_lt(),
        _ => TagStep::between(old, new) == TagStep::Falls,
    }
}

fn asked(edit: &Edit<'_>, gained: &'static str, lost: &'static str) -> Option<Change> {
    Some(Grant(gained, lost).judge(edit)?.needs_reading_if(relies_on_the_ask(edit)))
}

/// Whether the service is tunnelled through what it asks for, or is still handed its address.
fn relies_on_the_ask(edit: &Edit<'_>) -> bool {
    let capability = edit.sibling("capability");
    let Some(service) = edit.index.new.services.get(edit.scope.who.as_str()) else { return true };
    capability == "network.egress-guard"
        || service.get("network").and_then(|network| text(network, "via")) == Some(&capability)
        || entries(service, "env").any(|(_, source)| text(source, "url_of") == Some(&capability))
}

fn secret(edit: &Edit<'_>) -> Option<Change> {
    let Some(secret) = edit.new else { return Some(edit.say(Narrows, "No longer holds {.of}'s secret {.id}")) };
    let minted = secret.get("minted").is_some_and(|minted| minted.as_bool() != Some(false));
    Some(match (edit.index.new.services.contains_key(edit.sibling("of").as_str()), minted) {
        (false, _) => edit.say(Widens, "Takes {.of}'s credential, from outside the plugin, as {.id}").ranked(Top),
        (true, true) => edit.say(Widens, "Adds the secret {.id}, minted for {.of}"),
        (true, false) => edit.say(Widens, "Adds the secret {.id}, for {.of}"),
    })
}

/// No list, or an empty one, asks for every type.
fn media_types(edit: &Edit<'_>) -> Option<Change> {
    let lists = Both { old: edit.old, new: edit.new }.map(|list| list.map_or(Some(&[][..]), Node::as_array));
    let Both { old: Some(old), new: Some(new) } = lists else { return Some(edit.unclassified()) };
    let [old, new] = [old, new].map(|types| types.iter().map(bare).collect::<HashSet<_>>());
    let effect = if old.is_empty() || new.is_subset(&old) { Narrows } else { Widens };
    Some(match new.len() {
        _ if old == new => return None,
        0 => edit.say(Widens, "{who} asks for {.capability} for every media type"),
        _ => edit.say_was(effect, "{who} asks for {.capability} for {it}").needs_reading_if(relies_on_the_ask(edit)),
    })
}

/// A service without wiring may still be served under its id, so to drop another name can be to gain that one.
fn wiring(edit: &Edit<'_>) -> Option<Change> {
    let named = edit.row()?.get("hostname").is_some_and(|hostname| hostname.as_str() != Some(&edit.scope.who));
    let stays = edit.index.new.services.contains_key(edit.scope.who.as_str());
    Some(match (edit.new.is_some(), named) {
        (true, true) => edit.say(Widens, "{who} gets the proxy hostname {.hostname}"),
        (true, false) => edit.say(Widens, "{who} gets the proxy hostname {who}"),
        (false, true) if stays => {
            edit.say(Unknown, "{who} drops the proxy hostname {.hostname}, and may get its default")
        }
        (false, _) => edit.say(Narrows, "{who} is no longer wired to the proxy and the dashboard"),
    })
}
