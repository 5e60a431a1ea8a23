//! Where recipes call, and which values they carry there.

mod calls;
mod destination;
mod flows;
mod guards;
mod values;

use std::collections::HashSet;

use super::case::{Case, Findings, quoted, rows};
use crate::plugin::document::Spot;
use crate::plugin::manifest::recipe::Recipe;

const CAPABILITY: &str = "recipe.run";

crate::rules! {
    RECIPES_NOT_REQUIRED = Error in Reach, "recipes-not-required",
        why: "`[requires]` is how a build that cannot run recipes knows to refuse the plugin.",
        fix: "Add \"recipe.run\" to `[requires] capabilities`.";
    INVALID_NAME = Error in Reach, "invalid-name",
        why: "Recipes, steps and values are followed by name, so each name is plain and means one thing.",
        fix: "Use a name of letters, digits, `_` and `-` that is not already taken.";
    UNDECLARED_CAPTURE = Error in Reach, "undeclared-capture",
        why: "What a recipe captures is kept, and an operator is told of everything that is kept.",
        fix: "Add a `[[secret]]` whose id is the capture's name.";
    UNDECLARED_OVERRIDE = Error in Reach, "undeclared-override",
        why: "A call that may change a bundled service is shown to the operator before it is made.",
        fix: "Add an `[[override]]` whose id starts with that service, such as `sonarr.tags`.";
    UNUSED_REACH = Error in Reach, "unused-reach",
        why: "`[[reach]]` says what stops when a host is switched off, so it describes each host in use once.",
        fix: "Delete the row, or correct its host.";
}

pub fn check(case: &Case, found: &mut Findings) {
    if let Some((_, spot)) = case.recipes().next()
        && !case.manifest.requires(CAPABILITY)
    {
        found.add(&RECIPES_NOT_REQUIRED, spot, format!("the plugin has a recipe, but does not require `{CAPABILITY}`"));
    }
    names("recipe", case.recipes().map(|(recipe, spot)| (&recipe.id, spot.key("id"))), found);
    for (recipe, spot) in case.recipes() {
        recipe_names(recipe, spot, found);
        calls::check(recipe, spot, found);
        guards::check(recipe, spot, found);
        values::check(case, recipe, spot, found);
        flows::check(recipe, spot, found);
    }
    destination::check(case, found);
    disclosures(case, found);
    listed_hosts(case, found);
}

fn recipe_names(recipe: &Recipe, spot: Spot, found: &mut Findings) {
    let steps = || rows(spot, "step", &recipe.steps);
    names("step", steps().map(|(step, spot)| (&step.id, spot.key("id"))), found);
    let inputs = rows(spot, "input", &recipe.inputs).map(|(input, spot)| (&input.name, spot.key("name")));
    let captures = steps().flat_map(|(step, spot)| rows(spot, "capture", &step.captures));
    names("value", inputs.chain(captures.map(|(capture, spot)| (&capture.name, spot.key("name")))), found);
}

fn names<'a>(what: &str, names: impl Iterator<Item = (&'a String, Spot<'a>)>, found: &mut Findings) {
    let names: Vec<_> = names.collect();
    for &(name, spot) in &names {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')) {
            found.add(&INVALID_NAME, spot, format!("{what} {} is not letters, digits, `_` and `-`", quoted(name)));
        }
    }
    found.repeats(&INVALID_NAME, what, names);
}

/// What the operator must be told of: each value that is kept, and each bundled service that is changed.
fn disclosures(case: &Case, found: &mut Findings) {
    let secrets: HashSet<_> = case.manifest.secrets.iter().map(|secret| &secret.id).collect();
    let overridden: HashSet<_> = case.manifest.overrides.iter().filter_map(|row| row.id.split('.').next()).collect();
    for (step, spot) in case.steps() {
        for (capture, spot) in rows(spot, "capture", &step.captures).filter(|(row, _)| !secrets.contains(&row.name)) {
            let message = format!("capture {} is not the id of a `[[secret]]`", quoted(&capture.name));
            found.add(&UNDECLARED_CAPTURE, spot.key("name"), message);
        }
        let (method, to) = (&step.call.method, step.call.to.as_str());
        let is_anothers = case.context.stack.is_bundled(to) && !case.services.contains_key(to);
        if method != "GET" && is_anothers && !overridden.contains(to) {
            let message = format!("{} to the bundled service `{to}` has no `[[override]]` of `{to}`", quoted(method));
            found.add(&UNDECLARED_OVERRIDE, spot.key("call"), message);
        }
    }
}

fn listed_hosts(case: &Case, found: &mut Findings) {
    let hosts = || rows(case.top, "reach", &case.manifest.reaches).map(|(row, spot)| (&row.host, spot.key("host")));
    let used: HashSet<_> = destination::all(case).map(|(to, _)| to).collect();
    for (host, spot) in hosts().filter(|(host, _)| !used.contains(host)) {
        found.add(&UNUSED_REACH, spot, format!("no call or pair goes to {}", quoted(host)));
    }
    found.repeats(&UNUSED_REACH, "host", hosts());
}

#[cfg(test)]
mod tests;
