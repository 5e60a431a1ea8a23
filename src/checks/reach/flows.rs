//! Holds every place that a recipe's values reach to its pairs.

use std::collections::{HashMap, HashSet};

use super::values;
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::finding::Finding;
use crate::plugin::document::Spot;
use crate::plugin::flows::{Hold, RecipeFlows, Use, Way};
use crate::plugin::manifest::recipe::{Pair, Recipe};
use crate::text::clip;

crate::rules! {
    UNKNOWN_NAME = Error in Reach, "unknown-name",
        why: "A recipe can use only its own inputs, and what its earlier steps captured.",
        fix: "Correct the name, declare the input, or capture the value in an earlier step.";
    UNDECLARED_FLOW = Error in Reach, "undeclared-flow",
        why: "The pairs are what an operator approves, so they list every value and every place that it is sent.",
        fix: "Add a `[[recipe.pair]]` with that `value` and `to`, or stop sending the value.";
    CREDENTIAL_ESCAPES = Error in Reach, "credential-escapes",
        why: "A stored credential, and whatever is obtained with it, goes only to its own service. No `release` lifts that.",
        fix: "Use the value only in calls to the service that the credential is of.";
    UNRELEASED_VALUE = Error in Reach, "unreleased-value",
        why: "What one service of the stack answered reaches another destination only with a reason that the operator reads.",
        fix: "Give the pair for that value and destination a `release` that says why.";
    NEEDLESS_RELEASE = Error in Reach, "needless-release",
        why: "A release is the reason that one service's answer leaves it. Anywhere else it would only mislead.",
        fix: "Delete `release`.";
}

pub fn check(case: &Case, recipe: &Recipe, spot: Spot, found: &mut Findings) {
    values::check(case, recipe, spot, found);
    let mut paired: HashMap<&str, HashSet<&str>> = HashMap::new();
    for pair in &recipe.pairs {
        paired.entry(&pair.to).or_default().insert(&pair.value);
    }
    let flows = RecipeFlows::of(spot);
    for step in &flows.steps {
        let paired = paired.get(step.to);
        // A misplaced substitution is refused with the call.
        for used in step.uses.iter().filter(|used| used.way != Way::Misplaced) {
            let is_paired = paired.is_some_and(|values| values.contains(used.name));
            found.extend(fault_of_use(used, step.to, is_paired).map(|fault| used.spot.mark(fault)));
        }
    }
    for (pair, spot) in rows(spot, "pair", &recipe.pairs) {
        check_pair(pair, flows.values.get(pair.value.as_str()).map(|value| value.hold), spot, found);
    }
}

fn fault_of_use(used: &Use, to: &str, is_paired: bool) -> Option<Finding> {
    let verb = if used.way == Way::Guard { "decides a call to" } else { "is sent to" };
    let flow = format!("{} {verb} {}", quoted(used.name), quoted(to));
    match used.hold {
        None => {
            Some(UNKNOWN_NAME.found(format!("{} is neither an input nor an earlier step's capture", quoted(used.name))))
        }
        Some(Hold::Credential(of)) if of != to => {
            Some(CREDENTIAL_ESCAPES.found(format!("{flow}, but is held to {}", quoted(of))))
        }
        // Whether that pair needs a release is judged with the pair.
        Some(_) if is_paired => None,
        Some(_) if used.way == Way::Carried => {
            let (value, to) = (clip(used.name, 80), clip(to, 253));
            let remedy = format!("Add a `[[recipe.pair]]` with value = \"{value}\" and to = \"{to}\".");
            Some(UNDECLARED_FLOW.found(format!("{flow}, and no `[[recipe.pair]]` declares that")).fix(remedy))
        }
        Some(Hold::Answer(from)) if from != to => {
            Some(UNRELEASED_VALUE.found(format!("{flow}, and no pair releases it from {}", quoted(from))))
        }
        Some(_) => None,
    }
}

fn check_pair(pair: &Pair, hold: Option<Hold>, spot: Spot, found: &mut Findings) {
    let (rule, key, fault) = match (hold, &pair.release) {
        (None, _) => (&UNKNOWN_NAME, "value", "names a value that the recipe does not have".to_owned()),
        (Some(Hold::Credential(of)), _) if of != pair.to => {
            (&CREDENTIAL_ESCAPES, "to", format!("moves a value that is held to {}", quoted(of)))
        }
        (Some(Hold::Answer(from)), release) if from != pair.to => {
            if release.as_ref().is_some_and(|reason| !reason.trim().is_empty()) {
                return;
            }
            (
                &UNRELEASED_VALUE,
                "release",
                format!("takes an answer out of {} with no reason in `release`", quoted(from)),
            )
        }
        (Some(_), Some(_)) => {
            (&NEEDLESS_RELEASE, "release", "has a `release`, but takes no answer out of its service".to_owned())
        }
        (Some(_), None) => return,
    };
    found.add(rule, spot.key(key), format!("the pair of {} and {} {fault}", quoted(&pair.value), quoted(&pair.to)));
}
