//! Where a recipe's values come from, which settles where each may go.

use super::destination::{BUNDLED_NOT_JUDGED, Destination};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::plugin::document::Spot;
use crate::plugin::manifest::recipe::{Capture, Input, Recipe, ValueOrigin};

crate::rules! {
    INVALID_INPUT = Error in Reach, "invalid-input",
        why: "An input is either asked of the operator or taken from a bundled service's stored credential.",
        fix: "Give an `operator` input an `ask`, and a `credential-store` input only the `of` of a bundled service.";
    WRONG_ORIGIN = Error in Reach, "wrong-origin",
        why: "An operator decides about a value by where it came from.",
        fix: "Write `stack-service` for an answer from the stack, and `external-response` for one from outside.";
    UNKNOWN_ORIGIN = Undecided in Reach, "unknown-origin",
        why: "Where a value may go depends on its origin, and this version of lfreview does not know that one.",
        fix: "Correct the spelling, or use a newer lfreview.";
}

pub fn check(case: &Case, recipe: &Recipe, spot: Spot, found: &mut Findings) {
    for (row, spot) in rows(spot, "input", &recipe.inputs) {
        input(case, row, spot, found);
    }
    for (step, spot) in rows(spot, "step", &recipe.steps) {
        let destination = Destination::of(case, &step.call.to).ok();
        for (row, spot) in rows(spot, "capture", &step.captures) {
            capture(row, destination, spot, found);
        }
    }
}

fn input(case: &Case, input: &Input, spot: Spot, found: &mut Findings) {
    let mut refuse = |key: &str, fault: &str| {
        found.add(&INVALID_INPUT, spot.key(key), format!("input {} {fault}", quoted(&input.name)));
    };
    match (input.origin, input.of.as_deref()) {
        (ValueOrigin::Operator, of) => {
            if input.ask.as_deref().is_none_or(|ask| ask.trim().is_empty()) {
                refuse("ask", "comes from the operator, but has nothing to `ask`");
            }
            if of.is_some() {
                refuse("of", "comes from the operator, so it is `of` no service");
            }
        }
        (ValueOrigin::CredentialStore, None) => refuse("origin", "is a stored credential, but does not say `of` what"),
        (ValueOrigin::CredentialStore, Some(of)) => {
            if input.ask.is_some() {
                refuse("ask", "is a stored credential, so it takes no `ask`");
            }
            if input.secret {
                refuse("secret", "is a stored credential, so it takes no `secret`");
            }
            match case.context.stack.holds_a_credential(of) {
                _ if !case.context.stack.is_bundled(of) => {
                    refuse("of", &format!("is of {}, which is not a bundled service", quoted(of)))
                }
                Some(false) => refuse("of", &format!("is of `{of}`, which has no credential")),
                Some(true) => {}
                None => {
                    let message =
                        format!("whether `{of}` holds a credential is not judged: no copy of its manifest says");
                    found.add(&BUNDLED_NOT_JUDGED, spot.key("of"), message);
                }
            }
        }
        (ValueOrigin::Unknown, _) => unknown(&input.name, spot, found),
        (answer, _) => refuse("origin", &format!("has the origin `{answer}`, which only a capture can have")),
    }
}

/// `destination` is that of the capturing step, unless it was refused.
fn capture(capture: &Capture, destination: Option<Destination>, spot: Spot, found: &mut Findings) {
    let (origin, side) = match destination {
        _ if capture.origin == ValueOrigin::Unknown => return unknown(&capture.name, spot, found),
        Some(Destination::InStack) => (ValueOrigin::StackService, "the stack"),
        Some(Destination::Outside) => (ValueOrigin::ExternalResponse, "outside"),
        None => return,
    };
    if capture.origin != origin {
        let name = quoted(&capture.name);
        let message =
            format!("capture {name} comes from {side}, so its origin is `{origin}`, not `{}`", capture.origin);
        found.add(&WRONG_ORIGIN, spot.key("origin"), message);
    }
}

fn unknown(name: &str, spot: Spot, found: &mut Findings) {
    let message = format!("where {} may go is not judged: its origin is unknown", quoted(name));
    found.add(&UNKNOWN_ORIGIN, spot.key("origin"), message);
}
