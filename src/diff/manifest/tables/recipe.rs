//! `[[recipe]]`.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::assertion::EXPECT;
use super::words::{instruction, reason};
use crate::diff::change::Change;
use crate::diff::change::Rank::{High, Low, Top, Usual};
use crate::diff::effect::Effect::{Narrows, Unknown, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::Rule::{Custom, Grant, Guard, Ladder};
use crate::diff::manifest::field::{Field, Rows, custom, flag, identity, map, rows, table, undirected, value, word};
use crate::diff::nodes::{bounded, name, text};
use crate::diff::routine::Routine::{MaskedInput, PrivilegeGivenUp};
use crate::diff::wording::{BRIEF, on_one_line};
use crate::plugin::document::{Node, Spot};
use crate::plugin::flows::{Use, Way, is_outside, uses_of};
use crate::plugin::manifest::recipe::substitutions;
use crate::text::{clip, listed};

pub const RECIPES: Rows = Rows {
    who: Some(|edit| edit.fill("Recipe {.id}")),
    whole: Some(Custom(recipe)),
    fields: &[
        identity("id"),
        value("on", Ladder(TRIGGERS)).or(|_| word("install")).announced(),
        rows("pair", &PAIRS).routine(&[PrivilegeGivenUp]),
        rows("step", &STEPS),
        rows("input", &INPUTS).ranked(Low),
        reason("title"),
        reason("why"),
    ],
    ordered: true,
    ..Rows::BY_ID
};

const TRIGGERS: &[(&str, &str)] = &[("demand", "{who} runs only on demand"), ("install", "{who} runs on install")];

const PAIRS: Rows = Rows {
    identity: &["value", "to"],
    whole: Some(Custom(pair)),
    fields: &[identity("value"), identity("to"), custom("release", release)],
    ..Rows::BY_ID
};

#[rustfmt::skip]
const INPUTS: Rows = Rows {
    identity: &["name"],
    whole: Some(Custom(input)),
    fields: &[
        identity("name"),
        value("origin", Grant("{who} takes {.name} from the {it}", "{who} takes {.name} from nowhere")).announced().ranked(High),
        value("of", Grant("{who} reads {it}'s credential as {.name}", "{who} no longer reads {it}'s credential")).announced().ranked(High),
        flag("secret", Guard("{who} treats {.name} as a secret", "{who} no longer treats {.name} as a secret")).routine(&[MaskedInput]),
        // The question decides what the operator types, and so what is sent.
        custom("ask", |edit| Some(instruction(edit, "{who} asks the operator for {.name}:"))).announced(),
    ],
    ..Rows::BY_ID
};

const STEPS: Rows = Rows {
    who: Some(|edit| format!("Step {}.{}", recipe_id(edit), edit.sibling("id"))),
    whole: Some(Custom(step)),
    fields: &[
        identity("id"),
        table("call", CALL).announced(),
        custom("when", guard).announced(),
        rows("capture", &CAPTURES).ranked(Low),
        // A stricter one can stop the recipe before the step that locks a service down.
        table("expect", EXPECT),
        custom("retry", retry).announced(),
    ],
    ordered: true,
    ..Rows::BY_ID
};

const CALL: &[Field] = &[
    custom("to", destination),
    custom("method", method),
    custom("path", |edit| Some(content(edit, "path"))),
    custom("body", |edit| Some(content(edit, "body"))),
    map("headers", Custom(|edit| Some(content(edit, "{key} header")))),
];

#[rustfmt::skip]
const CAPTURES: Rows = Rows {
    identity: &["name"],
    whole: Some(Grant("{who} keeps {.from} of its answer as {.name}", "{who} no longer keeps {.name}")),
    fields: &[
        identity("name"),
        value("from", Grant("{who} keeps {it} of its answer as {.name}", "{who} keeps nothing as {.name}")).announced().ranked(High),
        undirected("origin").announced(),
    ],
    ..Rows::BY_ID
};

fn recipe_id<'a>(edit: &Edit<'a>) -> &'a str {
    edit.scope.outer.as_deref().unwrap_or_default()
}

fn is_new_host(edit: &Edit<'_>, to: &str) -> bool {
    is_outside(to) && !edit.index.old.destinations.contains(to)
}

/// Values of the new revision's recipe, each with its source.
fn described<'a>(edit: &Edit<'_>, values: impl Iterator<Item = &'a str>) -> String {
    let values: IndexSet<_> = values.collect();
    listed(values.iter().map(|value| edit.index.new.value(recipe_id(edit), value).describe(value)), 3)
}

fn recipe(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.new.map(|recipe| text(recipe, "on")) {
        Some(Some("demand")) => edit.say(Widens, "Adds the recipe {.id}, which runs on demand"),
        Some(_) => edit.say(Widens, "Adds the recipe {.id}, which runs on install"),
        None => edit.say(Narrows, "Removes the recipe {.id}"),
    })
}

fn pair(edit: &Edit<'_>) -> Option<Change> {
    let (recipe, value, to) = (recipe_id(edit), name(edit.row()?, "value"), name(edit.row()?, "to"));
    if edit.new.is_none() {
        let what = edit.index.old.value(recipe, value).describe(value);
        let change = edit.state(Narrows, format!("May no longer send {what} to {to}"));
        return Some(change.needs_reading_if(edit.index.new.sends(recipe, value, to).is_some()));
    }
    let what = edit.index.new.value(recipe, value).describe(value);
    let is_carried = edit.index.new.sends(recipe, value, to).is_some_and(|sent| !sent.only_by_a_guard);
    let sends = if is_carried { "Sends" } else { "May send" };
    Some(match (is_new_host(edit, to), is_outside(to)) {
        (true, _) => edit.state(Widens, format!("{sends} {what} to a new host, {to}")).ranked(Top),
        (false, true) => edit.state(Widens, format!("{sends} {what} to a known host, {to}")).ranked(High),
        (false, false) => edit.state(Widens, format!("{sends} {what} to {to}")),
    })
}

/// The operator approves the flow on this reason.
fn release(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.new {
        Some(_) => edit.reworded(Widens, "Lets {.value} leave its service for {.to}:"),
        None => edit.say(Narrows, "No longer lets {.value} leave for {.to}"),
    })
}

fn input(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.new.map(|input| name(input, "origin")) {
        Some("operator") => {
            let question = on_one_line(text(edit.new?, "ask").unwrap_or_default());
            edit.state(Widens, format!("{} \"{question}\"", edit.fill("{who} asks the operator for {.name}:")))
        }
        Some("credential-store") => edit.say(Widens, "{who} reads {.of}'s credential as {.name}").ranked(High),
        Some(_) => edit.say(Unknown, "{who} takes {.name} from {.origin}"),
        None => edit.say(Narrows, "{who} no longer takes {.name}"),
    })
}

fn step(edit: &Edit<'_>) -> Option<Change> {
    let Some(call) = edit.row()?.get("call") else { return Some(edit.unclassified()) };
    let (who, to) = (&edit.scope.who, name(call, "to"));
    let request = format!("{} {}", name(call, "method"), clip(name(call, "path"), BRIEF));
    if edit.new.is_none() {
        return Some(edit.state(Narrows, format!("{who} is removed, with its {request} to {to}")));
    }
    let (host, rank) = if is_new_host(edit, to) { ("a new host, ", Top) } else { ("", Usual) };
    Some(edit.state(Widens, format!("{who} calls {host}{to}: {request}{}", values_used(edit))).ranked(rank))
}

/// What the new revision of a step depends on.
fn uses<'a>(edit: &Edit<'a>) -> Vec<Use<'a>> {
    edit.scope.row.new.map(|step| uses_of(Spot::in_manifest(step))).unwrap_or_default()
}

/// The end of a sentence about a call: what it carries, and what decides whether it is made.
fn values_used(edit: &Edit<'_>) -> String {
    let (guards, carried): (Vec<_>, Vec<_>) = uses(edit).into_iter().partition(|used| used.way == Way::Guard);
    let mut clauses = String::new();
    for (lead, uses) in [("with", carried), ("which tells it about", guards)] {
        if !uses.is_empty() {
            clauses += &format!(", {lead} {}", described(edit, uses.iter().map(|used| bounded(used.name))));
        }
    }
    clauses
}

fn destination(edit: &Edit<'_>) -> Option<Change> {
    let (old, Some(to)) = edit.texts() else { return Some(edit.unclassified()) };
    let (who, to) = (&edit.scope.who, bounded(to));
    let (host, rank) = if is_new_host(edit, to) { ("a new host, ", Top) } else { ("", High) };
    let sentence = format!("{who} calls {host}{to}{} (was {})", values_used(edit), bounded(old.unwrap_or("nothing")));
    Some(edit.state(Widens, sentence).ranked(rank))
}

fn method(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.texts().1 {
        Some("GET") => edit.say_was(Narrows, "{who} only reads, with GET"),
        Some("POST" | "PUT" | "PATCH" | "DELETE") => edit.say_was(Widens, "{who} writes, with {it}"),
        _ => edit.unclassified(),
    })
}

/// What a call says is never harmless, and it widens when it carries a value that it did not.
fn content(edit: &Edit<'_>, part: &str) -> Change {
    let (old, new) = edit.texts();
    let before: HashSet<_> = old.into_iter().flat_map(substitutions).collect();
    let added = new.into_iter().flat_map(substitutions).filter(|value| !before.contains(value));
    let values = described(edit, added.map(bounded));
    let to = edit.beside("call").new.map_or("", |call| name(call, "to"));
    match edit.new {
        None => edit.say(Unknown, &format!("{{who}} no longer sends its {part}")),
        Some(_) if values.is_empty() => edit.say_was(Unknown, &format!("{{who}}'s {part} becomes {{value}}")),
        Some(_) => {
            let sentence = format!("{} sends {values} to {to} in its {}", edit.scope.who, edit.fill(part));
            edit.state(Widens, sentence).ranked(if is_outside(to) { High } else { Usual })
        }
    }
}

/// A new guard is no narrowing: it can skip the step that locks a service down.
fn guard(edit: &Edit<'_>) -> Option<Change> {
    Some(match edit.new {
        Some(when) => revealing(edit, Some(when), "it runs only when")
            .unwrap_or_else(|| edit.say_was(Unknown, "{who} runs only when {value}")),
        None => edit.say(Widens, "{who} always runs (was only when {value})"),
    })
}

fn retry(edit: &Edit<'_>) -> Option<Change> {
    let until = edit.new.and_then(|retry| retry.get("until"));
    Some(revealing(edit, until, "it is repeated until").unwrap_or_else(|| edit.plainly(Unknown)))
}

/// The line for a condition that reads a value, since the destination sees whether the call is made.
fn revealing(edit: &Edit<'_>, condition: Option<&Node>, lead: &str) -> Option<Change> {
    let read = text(condition?, "value")?;
    let value = bounded(uses(edit).iter().find(|used| used.way == Way::Guard && used.name == read)?.name);
    let to = name(edit.beside("call").new?, "to");
    let effect = if edit.index.old.sends(recipe_id(edit), value, to).is_some() { Unknown } else { Widens };
    let (what, equals) = (described(edit, [value].into_iter()), name(condition?, "equals"));
    let sentence = format!("{} tells {to} about {what}: {lead} that is \"{equals}\"", edit.scope.who);
    // Any other key that changed with it must show too.
    let whole = edit.say_was(effect, " ({key} is {value})").summary;
    let detail = if edit.old.is_some() { whole.as_str() } else { "" };
    Some(edit.state(effect, sentence + detail).ranked(if is_outside(to) { High } else { Usual }))
}
