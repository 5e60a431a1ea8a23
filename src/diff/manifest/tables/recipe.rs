//! `[[recipe]]`.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::assertion::EXPECT;
use super::words::{instruction, reason};
use crate::diff::change::Rank::{High, Low, Top, Usual};
use crate::diff::effect::Effect::{Narrows, Unknown, Widens};
use crate::diff::flows::{carried, is_outside};
use crate::diff::manifest::edit::{Edit, Said};
use crate::diff::manifest::field::Rule::{Custom, Grant, Guard, Ladder};
use crate::diff::manifest::field::{Field, Rows, custom, flag, identity, map, rows, table, undirected, value, word};
use crate::diff::nodes::{bounded, name, text};
use crate::diff::routine::Routine::{MaskedInput, PrivilegeGivenUp};
use crate::diff::wording::{BRIEF, on_one_line};
use crate::plugin::document::Node;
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
        undirected("retry").announced(),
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
    is_outside(to) && !edit.cast.old.destinations.contains(to)
}

/// Values of the new revision's recipe, each with its source.
fn described<'a>(edit: &Edit<'_>, values: impl Iterator<Item = &'a str>) -> String {
    let values: IndexSet<_> = values.collect();
    listed(values.iter().map(|value| edit.cast.new.value(recipe_id(edit), value).describe(value)), 3)
}

fn recipe(edit: &Edit<'_>) -> Option<Said> {
    Some(match edit.new.map(|recipe| text(recipe, "on")) {
        Some(Some("demand")) => edit.say(Widens, "Adds the recipe {.id}, which runs on demand"),
        Some(_) => edit.say(Widens, "Adds the recipe {.id}, which runs on install"),
        None => edit.say(Narrows, "Removes the recipe {.id}"),
    })
}

fn pair(edit: &Edit<'_>) -> Option<Said> {
    let (recipe, value, to) = (recipe_id(edit), name(edit.row()?, "value"), name(edit.row()?, "to"));
    if edit.new.is_none() {
        let what = edit.cast.old.value(recipe, value).describe(value);
        let said = edit.state(Narrows, format!("May no longer send {what} to {to}"));
        return Some(said.needs_reading_if(edit.cast.new.sends(recipe, value, to)));
    }
    let what = edit.cast.new.value(recipe, value).describe(value);
    let sends = if edit.cast.new.sends(recipe, value, to) { "Sends" } else { "May send" };
    Some(match (is_new_host(edit, to), is_outside(to)) {
        (true, _) => edit.state(Widens, format!("{sends} {what} to a new host, {to}")).ranked(Top),
        (false, true) => edit.state(Widens, format!("{sends} {what} to a known host, {to}")).ranked(High),
        (false, false) => edit.state(Widens, format!("{sends} {what} to {to}")),
    })
}

/// The operator approves the flow on this reason.
fn release(edit: &Edit<'_>) -> Option<Said> {
    Some(match edit.new {
        Some(_) => edit.reworded(Widens, "Lets {.value} leave its service for {.to}:"),
        None => edit.say(Narrows, "No longer lets {.value} leave for {.to}"),
    })
}

fn input(edit: &Edit<'_>) -> Option<Said> {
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

fn step(edit: &Edit<'_>) -> Option<Said> {
    let Some(call) = edit.row()?.get("call") else { return Some(edit.unclassified()) };
    let (who, to) = (&edit.scope.who, name(call, "to"));
    let request = format!("{} {}", name(call, "method"), clip(name(call, "path"), BRIEF));
    if edit.new.is_none() {
        return Some(edit.state(Narrows, format!("{who} is removed, with its {request} to {to}")));
    }
    let (host, rank) = if is_new_host(edit, to) { ("a new host, ", Top) } else { ("", Usual) };
    Some(edit.state(Widens, format!("{who} calls {host}{to}: {request}{}", cargo(edit, call))).ranked(rank))
}

fn cargo(edit: &Edit<'_>, call: &Node) -> String {
    let values = described(edit, carried(call));
    if values.is_empty() { values } else { format!(", with {values}") }
}

fn destination(edit: &Edit<'_>) -> Option<Said> {
    let (old, Some(to)) = edit.texts() else { return Some(edit.unclassified()) };
    let (who, to, call) = (&edit.scope.who, bounded(to), edit.beside("call").new?);
    let (host, rank) = if is_new_host(edit, to) { ("a new host, ", Top) } else { ("", High) };
    let sentence = format!("{who} calls {host}{to}{} (was {})", cargo(edit, call), bounded(old.unwrap_or("nothing")));
    Some(edit.state(Widens, sentence).ranked(rank))
}

fn method(edit: &Edit<'_>) -> Option<Said> {
    Some(match edit.texts().1 {
        Some("GET") => edit.say_was(Narrows, "{who} only reads, with GET"),
        Some("POST" | "PUT" | "PATCH" | "DELETE") => edit.say_was(Widens, "{who} writes, with {it}"),
        _ => edit.unclassified(),
    })
}

/// What a call says is never harmless, and it widens when it carries a value that it did not.
fn content(edit: &Edit<'_>, part: &str) -> Said {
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

/// A new guard is no narrowing: it can skip the step that locks a service down, or signal a value by calling or not.
fn guard(edit: &Edit<'_>) -> Option<Said> {
    Some(match edit.new {
        Some(_) => edit.say_was(Unknown, "{who} runs only when {value}"),
        None => edit.say(Widens, "{who} always runs (was only when {value})"),
    })
}
