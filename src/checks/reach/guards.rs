//! `when` and `retry`: a recipe runs forwards, and ends.

use std::collections::HashSet;

use crate::checks::case::{Findings, quoted, rows};
use crate::checks::syntax::is_digits;
use crate::plugin::document::Spot;
use crate::plugin::manifest::recipe::{Condition, Recipe, Retry};

const MOST_TRIES: u32 = 10;
const LONGEST_PAUSE_S: u32 = 30;
const LONGEST_WAIT_S: u64 = 300;

crate::rules! {
    INVALID_GUARD = Error in Reach, "invalid-guard",
        why: "A guard asks one question about something that has already happened.",
        fix: "Write `{ step, status }` or `{ value, equals }` for `when`, and `{ status }` or `{ value, equals }` for `until`.";
    UNBOUNDED_RETRY = Error in Reach, "unbounded-retry",
        why: "An install waits for its recipes, so their retries are few and short.",
        fix: "Retry 1 to 10 times, every \"1s\" to \"30s\", for at most 300 seconds in one recipe.";
}

/// The values that guards read are followed with the other flows.
pub fn check(recipe: &Recipe, recipe_spot: Spot, found: &mut Findings) {
    let mut earlier = HashSet::new();
    let mut wait_s = 0;
    for (step, spot) in rows(recipe_spot, "step", &recipe.steps) {
        match &step.when {
            None | Some(Condition { step: None, status: None, value: Some(_), equals: Some(_) }) => {}
            Some(Condition { step: Some(id), status: Some(_), value: None, equals: None }) => {
                if !earlier.contains(id) {
                    let message = format!("`when` reads {}, which is not an earlier step", quoted(id));
                    found.add(&INVALID_GUARD, spot.key("when"), message);
                }
            }
            Some(_) => {
                let message = "`when` is neither `{ step, status }` nor `{ value, equals }`";
                found.add(&INVALID_GUARD, spot.key("when"), message);
            }
        }
        wait_s += step.retry.as_ref().map_or(0, |retry| longest_wait_s(retry, spot.key("retry"), found));
        earlier.insert(&step.id);
    }
    if wait_s > LONGEST_WAIT_S {
        let message =
            format!("recipe {} may wait {wait_s} seconds, over the limit of {LONGEST_WAIT_S}", quoted(&recipe.id));
        found.add(&UNBOUNDED_RETRY, recipe_spot, message);
    }
}

/// Zero for a retry that is refused on its own.
fn longest_wait_s(retry: &Retry, spot: Spot, found: &mut Findings) -> u64 {
    let is_one_question = matches!(
        retry.until,
        Condition { step: None, status: Some(_), value: None, equals: None }
            | Condition { step: None, status: None, value: Some(_), equals: Some(_) }
    );
    if !is_one_question {
        found.add(&INVALID_GUARD, spot.key("until"), "`until` is neither `{ status }` nor `{ value, equals }`");
    }
    let times = Some(retry.times).filter(|times| (1..=MOST_TRIES).contains(times));
    if times.is_none() {
        found.add(&UNBOUNDED_RETRY, spot.key("times"), format!("`times` is 1 to {MOST_TRIES}, not {}", retry.times));
    }
    let pause_s =
        retry.every.strip_suffix('s').filter(|digits| is_digits(digits)).and_then(|digits| digits.parse().ok());
    let pause_s = pause_s.filter(|seconds| (1..=LONGEST_PAUSE_S).contains(seconds));
    if pause_s.is_none() {
        let message = format!("`every` is `1s` to `{LONGEST_PAUSE_S}s`, not {}", quoted(&retry.every));
        found.add(&UNBOUNDED_RETRY, spot.key("every"), message);
    }
    times.zip(pause_s).map_or(0, |(times, pause_s)| u64::from(times * pause_s))
}
