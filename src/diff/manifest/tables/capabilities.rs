//! What a service offers to the rest of the stack.

use super::ports;
use crate::diff::change::Change;
use crate::diff::effect::Effect::{Code, Narrows, Neutral, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::nodes::{bounded, rows, text};
use crate::plugin::document::Node;
use crate::text::listed;

/// Only a core name draws other services to it. A plugin's own, `<plugin>:<name>`, is inert.
pub fn provides(edit: &Edit<'_>) -> Option<Change> {
    let stayed: Vec<&str> = names(edit).filter(|name| handover(edit, name).is_none()).collect();
    let core = listed(stayed.iter().filter(|name| !name.contains(':')), 8);
    let who = &edit.scope.who;
    Some(match (core.is_empty(), edit.new) {
        _ if stayed.is_empty() => return None,
        (true, Some(_)) => edit.state(Neutral, format!("{who} adds {} to provides", listed(stayed, 8))),
        (true, None) => edit.state(Neutral, format!("{who} drops {} from provides", listed(stayed, 8))),
        (false, Some(_)) => edit.state(Widens, format!("{who} provides {core} to the stack")),
        (false, None) => edit.state(Narrows, format!("{who} no longer provides {core}")),
    })
}

/// Capabilities that pass from one of the plugin's services to another, told where they arrive.
pub fn moved(edit: &Edit<'_>) -> Option<Change> {
    let row = edit.new.and(edit.row())?;
    let moves: Vec<_> = names(edit).filter_map(|name| Some((name, handover(edit, name)?))).collect();
    let mut sources: Vec<&str> = moves.iter().map(|(_, from)| *from).collect();
    sources.dedup();
    let adapter = if text(row, "fronts") == Some(sources.first()?) { "its adapter " } else { "" };
    let (what, verb) = (listed(moves.iter().map(|(name, _)| name), 8), if moves.len() == 1 { "moves" } else { "move" });
    Some(edit.state(Code, format!("{what} {verb} from {} to {adapter}{}", listed(sources, 8), edit.scope.who)))
}

/// The service that gave up a capability, where exactly one other took it over.
fn handover<'a>(edit: &Edit<'a>, capability: &str) -> Option<&'a str> {
    match (&edit.index.old.providers.get(capability)?[..], &edit.index.new.providers.get(capability)?[..]) {
        ([old], [new]) if old != new => Some(old),
        _ => None,
    }
}

fn names<'a>(edit: &Edit<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    edit.new.or(edit.old).and_then(Node::as_array).into_iter().flatten().filter_map(Node::as_str).map(bounded)
}

pub fn speaks(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.new {
        None => edit.say(Narrows, "{who} no longer answers the contract {it}"),
        Some(_) if ports::contract_goes_with_speaks(edit) => {
            edit.say(Widens, "{who} answers the contract {it}, on container port {.contract}, kept to loopback")
        }
        Some(_) => edit.say(Widens, "{who} answers the contract {it}"),
    })
}

/// An ask reaches the provider that has its media type.
pub fn media_types(edit: &Edit<'_>) -> Option<Change> {
    let service = edit.row()?;
    let provides = !rows(service, "provides").is_empty() || !rows(service, "speaks").is_empty();
    Some(match (provides, edit.new) {
        (true, Some(_)) => edit.say(Widens, "{who} is reached by services that ask for {it}"),
        (true, None) => edit.say(Narrows, "{who} is no longer reached by services that ask for {it}"),
        (false, Some(_)) => edit.say(Neutral, "{who} adds {it} to {key}"),
        (false, None) => edit.say(Neutral, "{who} drops {it} from {key}"),
    })
}
