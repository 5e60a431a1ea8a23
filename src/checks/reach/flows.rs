//! Follows each value through a recipe, and holds every place that it reaches to the pairs.

use std::collections::{HashMap, HashSet};

use super::destination::Destination;
use super::values::{self, Hold};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::plugin::document::Spot;
use crate::plugin::manifest::recipe::{Carrier, Condition, Pair, Recipe, Step};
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
    let mut flows = Flows { holds: HashMap::new(), pairs: HashMap::new(), found };
    for pair in &recipe.pairs {
        flows.pairs.entry(&pair.to).or_default().insert(&pair.value);
    }
    for (input, spot) in rows(spot, "input", &recipe.inputs) {
        let hold = values::input(case, input, spot, flows.found);
        flows.holds.entry(&input.name).or_insert(hold);
    }
    for (step, spot) in rows(spot, "step", &recipe.steps) {
        flows.step(step, Destination::of(case, &step.call.to).ok(), spot);
    }
    for (pair, spot) in rows(spot, "pair", &recipe.pairs) {
        flows.pair(pair, spot);
    }
}

struct Flows<'a, 'f> {
    /// The values that exist so far.
    holds: HashMap<&'a str, Hold<'a>>,
    /// The values paired with each destination.
    pairs: HashMap<&'a str, HashSet<&'a str>>,
    found: &'f mut Findings,
}

/// A call carries a value, or a guard reads it: whether the call is made then tells its destination as much.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Carried,
    Guarded,
}

impl<'a> Flows<'a, '_> {
    fn step(&mut self, step: &'a Step, destination: Option<Destination>, spot: Spot<'a>) {
        let to = step.call.to.as_str();
        let paired = self.pairs.get(to);
        let mut credential = None;
        let mut seen = HashSet::new();
        for (name, how, spot) in uses(step, spot).filter(|&(name, how, _)| seen.insert((name, how))) {
            let is_paired = paired.is_some_and(|values| values.contains(name));
            let hold = self.holds.get(name).copied();
            if let Some(Hold::Credential(of)) = hold {
                credential = credential.or(Some(of));
            }
            let verb = if how == Use::Carried { "is sent to" } else { "decides a call to" };
            let flow = || format!("{} {verb} {}", quoted(name), quoted(to));
            match hold {
                None => {
                    let message = format!("{} is neither an input nor an earlier step's capture", quoted(name));
                    self.found.add(&UNKNOWN_NAME, spot, message);
                }
                Some(Hold::Credential(of)) if of != to => {
                    self.found.add(&CREDENTIAL_ESCAPES, spot, format!("{}, but is held to {}", flow(), quoted(of)));
                }
                // Whether that pair needs a release is judged with the pair.
                Some(_) if is_paired => {}
                Some(_) if how == Use::Carried => {
                    let remedy = format!(
                        "Add a `[[recipe.pair]]` with value = \"{}\" and to = \"{}\".",
                        clip(name, 80),
                        clip(to, 253)
                    );
                    let finding = UNDECLARED_FLOW.found(format!("{}, and no `[[recipe.pair]]` declares that", flow()));
                    self.found.push(spot.mark(finding.fix(remedy)));
                }
                Some(Hold::Answer(from)) if from != to => {
                    self.found.add(
                        &UNRELEASED_VALUE,
                        spot,
                        format!("{}, and no pair releases it from `{from}`", flow()),
                    );
                }
                Some(_) => {}
            }
        }
        let hold = match (credential, destination) {
            (Some(of), _) => Hold::Credential(of),
            (None, Some(Destination::InStack)) => Hold::Answer(to),
            (None, _) => Hold::Free,
        };
        for (capture, spot) in rows(spot, "capture", &step.captures) {
            values::capture(capture, destination, spot, self.found);
            self.holds.entry(&capture.name).or_insert(hold);
        }
    }

    fn pair(&mut self, pair: &Pair, spot: Spot) {
        let flow = || format!("the pair of {} and {}", quoted(&pair.value), quoted(&pair.to));
        let (rule, key, fault) = match (self.holds.get(pair.value.as_str()), &pair.release) {
            (None, _) => (&UNKNOWN_NAME, "value", "names a value that the recipe does not have".to_owned()),
            (Some(&Hold::Credential(of)), _) if of != pair.to => {
                (&CREDENTIAL_ESCAPES, "to", format!("moves a value that is held to {}", quoted(of)))
            }
            (Some(&Hold::Answer(from)), release) if from != pair.to => match release {
                Some(reason) if !reason.trim().is_empty() => return,
                _ => (
                    &UNRELEASED_VALUE,
                    "release",
                    format!("takes an answer out of `{from}` with no reason in `release`"),
                ),
            },
            (Some(_), Some(_)) => {
                (&NEEDLESS_RELEASE, "release", "has a `release`, but takes no answer out of its service".to_owned())
            }
            (Some(_), None) => return,
        };
        self.found.add(rule, spot.key(key), format!("{} {fault}", flow()));
    }
}

/// Each value from before a step that the step depends on.
fn uses<'a, 's>(step: &'a Step, spot: Spot<'s>) -> impl Iterator<Item = (&'a str, Use, Spot<'s>)> {
    let call = spot.key("call");
    // A header is looked up once, however many values it carries.
    let mut last: Option<(&str, Spot)> = None;
    let carried = step.call.carried().map(move |(name, carrier)| {
        let spot = match carrier {
            Carrier::Query => call.key("path"),
            Carrier::Body => call.key("body"),
            Carrier::Header(header) => {
                last.take_if(|(before, _)| !std::ptr::eq(*before, header));
                last.get_or_insert_with(|| (header, call.key("headers").key(header))).1
            }
        };
        (name, Use::Carried, spot)
    });
    let read = |condition: Option<&'a Condition>| condition?.value.as_deref();
    let when = read(step.when.as_ref()).map(|name| (name, Use::Guarded, spot.key("when")));
    let until = read(step.retry.as_ref().map(|retry| &retry.until))
        .filter(|name| step.captures.iter().all(|own| own.name != *name))
        .map(|name| (name, Use::Guarded, spot.key("retry").key("until")));
    carried.chain(when).chain(until)
}
