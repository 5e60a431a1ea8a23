//! Holds every place that a recipe's values reach to its pairs.

use std::collections::{HashMap, HashSet};

use crate::checks::case::{Findings, quoted, rows};
use crate::finding::Rule;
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

pub fn check(recipe: &Recipe, spot: Spot, found: &mut Findings) {
    let mut paired: HashMap<&str, HashSet<&str>> = HashMap::new();
    for pair in &recipe.pairs {
        paired.entry(&pair.to).or_default().insert(&pair.value);
    }
    let flows = RecipeFlows::of(spot);
    for step in &flows.steps {
        let paired = paired.get(step.to);
        // A misplaced substitution is refused with the call.
        for used in step.uses.iter().filter(|used| used.way != Way::Misplaced) {
            check_use(used, step.to, paired.is_some_and(|values| values.contains(used.name)), found);
        }
    }
    for (pair, spot) in rows(spot, "pair", &recipe.pairs) {
        check_pair(pair, flows.values.get(pair.value.as_str()).map(|value| value.hold), spot, found);
    }
}

fn check_use(used: &Use, to: &str, is_paired: bool, found: &mut Findings) {
    let (name, spot) = (quoted(used.name), used.spot);
    let verb = if used.way == Way::Guard { "decides a call to" } else { "is sent to" };
    let flow = format!("{name} {verb} {}", quoted(to));
    match used.hold {
        None => found.add(&UNKNOWN_NAME, spot, format!("{name} is neither an input nor an earlier step's capture")),
        Some(Hold::Credential(of)) if of != to => {
            found.add(&CREDENTIAL_ESCAPES, spot, format!("{flow}, but is held to {}", quoted(of)));
        }
        // Whether that pair needs a release is judged with the pair.
        Some(_) if is_paired => {}
        Some(_) if used.way == Way::Carried => {
            let (value, to) = (clip(used.name, 80), clip(to, 253));
            let remedy = format!("Add a `[[recipe.pair]]` with value = \"{value}\" and to = \"{to}\".");
            let finding = UNDECLARED_FLOW.found(format!("{flow}, and no `[[recipe.pair]]` declares that"));
            found.push(spot.mark(finding.fix(remedy)));
        }
        Some(Hold::Answer(from)) if from != to => {
            found.add(&UNRELEASED_VALUE, spot, format!("{flow}, and no pair releases it from {}", quoted(from)));
        }
        Some(_) => {}
    }
}

fn check_pair(pair: &Pair, hold: Option<Hold>, spot: Spot, found: &mut Findings) {
    let mut refuse = |rule: &Rule, key: &str, fault: &str| {
        found.add(rule, spot.key(key), format!("the pair of {} and {} {fault}", quoted(&pair.value), quoted(&pair.to)));
    };
    match hold {
        None => refuse(&UNKNOWN_NAME, "value", "names a value that the recipe does not have"),
        Some(Hold::Credential(of)) if of != pair.to => {
            refuse(&CREDENTIAL_ESCAPES, "to", &format!("moves a value that is held to {}", quoted(of)));
        }
        Some(Hold::Answer(from)) if from != pair.to => {
            if pair.release.as_ref().is_none_or(|reason| reason.trim().is_empty()) {
                let fault = format!("takes an answer out of {} with no reason in `release`", quoted(from));
                refuse(&UNRELEASED_VALUE, "release", &fault);
            }
        }
        Some(_) if pair.release.is_some() => {
            refuse(&NEEDLESS_RELEASE, "release", "has a `release`, but takes no answer out of its service");
        }
        Some(_) => {}
    }
}
