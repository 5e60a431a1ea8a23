//! How an assertion is written: its request or run, its places and its declared failures.

use std::collections::BTreeSet;

use super::DUPLICATE_ID;
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::checks::syntax::{is_http_token, stray_in_path};
use crate::plugin::document::Spot;
use crate::plugin::manifest::assertion::{Assertion, AssertionKind, Constraint, Expect, Request, Run};
use crate::plugin::place::Place;

const ONLY_HEADER: &str = "Target-URL";
const MOST_ARGS: usize = 64;
const LONGEST_ARG: usize = 4096;
const LONGEST_RUN_S: u32 = 120;

crate::rules! {
    INVALID_REQUEST = Error in Schema, "invalid-request",
        why: "lemonfiber puts an assertion to a running container, so it must be one plain request or one bounded command.",
        fix: "Write either `request = { method, path }` or `run = { args }`, within the limit that the message names.";
    MISPLACED_CONSTRAINT = Error in Schema, "misplaced-constraint",
        why: "`exit` and `stdout_starts_with` read a command's result, and every other key reads an HTTP answer.",
        fix: "Delete the key from `expect`.";
    MALFORMED_PLACE = Error in Schema, "malformed-place",
        why: "A place that cannot be read names no value.",
        fix: "Write a top-level name, or a path such as `/rows/[id=7]/name`, with `~1` for `/` and `~0` for `~`.";
    INVALID_EXPECTED = Error in Schema, "invalid-expected",
        why: "A declared failure excuses exactly one constraint on one recording, and says why.",
        fix: "Name a key of this `expect`, its place as written there if it takes one, and give a reason.";
}

pub fn check(case: &Case, found: &mut Findings) {
    for assertion in &case.assertions {
        let spot = assertion.spot;
        match (assertion.request, assertion.run) {
            (Some(asked), None) => request(asked, assertion.kind, spot.key("request"), found),
            (None, Some(asked)) => run(asked, spot.key("run"), found),
            // A check's required keys are reported with the contribution.
            (None, None) if assertion.kind == AssertionKind::Check => {}
            _ => {
                let message =
                    format!("{} {} needs exactly one of `request` and `run`", assertion.kind, quoted(&assertion.id));
                found.add(&INVALID_REQUEST, spot, message);
                continue;
            }
        }
        if let Some(expect) = assertion.expect {
            expectation(expect, assertion.run.is_some(), spot.key("expect"), found);
            declared_failures(assertion, expect, found);
        }
    }
    for (step, spot) in case.steps() {
        if let Some(expect) = &step.expect {
            expectation(expect, false, spot.key("expect"), found);
        }
    }
}

fn request(request: &Request, kind: AssertionKind, spot: Spot, found: &mut Findings) {
    let path = &request.path;
    if !path.starts_with('/') {
        found.add(&INVALID_REQUEST, spot.key("path"), format!("path {} does not start with `/`", quoted(path)));
    } else if let Some(stray) = stray_in_path(path) {
        found.add(&INVALID_REQUEST, spot.key("path"), format!("path {} may not hold `{stray}`", quoted(path)));
    }
    if let Some(accept) = request.accept.as_deref().filter(|accept| !is_one_media_type(accept)) {
        let message = format!("accept {} is not one media type without `*` or `,`", quoted(accept));
        found.add(&INVALID_REQUEST, spot.key("accept"), message);
    }
    for name in request.headers.keys() {
        if kind != AssertionKind::Proof || !name.eq_ignore_ascii_case(ONLY_HEADER) {
            let message =
                format!("header {} is refused: only a proof sends one, and only `{ONLY_HEADER}`", quoted(name));
            found.add(&INVALID_REQUEST, spot.key("headers").key(name), message);
        }
    }
}

fn is_one_media_type(text: &str) -> bool {
    let essence = text.split(';').next().unwrap_or_default().trim();
    !text.contains(|c: char| c == '*' || c == ',' || c.is_control())
        && essence.split_once('/').is_some_and(|(kind, subtype)| is_http_token(kind) && is_http_token(subtype))
}

fn run(run: &Run, spot: Spot, found: &mut Findings) {
    if !(1..=MOST_ARGS).contains(&run.args.len()) {
        found.add(&INVALID_REQUEST, spot.key("args"), format!("`args` holds {}, not 1 to {MOST_ARGS}", run.args.len()));
    }
    for (arg, spot) in rows(spot, "args", &run.args).filter(|(arg, _)| arg.len() > LONGEST_ARG || arg.contains('\0')) {
        let message = format!("argument {} is over {LONGEST_ARG} bytes or holds a NUL", quoted(arg));
        found.add(&INVALID_REQUEST, spot, message);
    }
    if let Some(seconds) = run.timeout_s.filter(|seconds| !(1..=LONGEST_RUN_S).contains(seconds)) {
        let message = format!("a run's `timeout_s` is 1 to {LONGEST_RUN_S}, not {seconds}");
        found.add(&INVALID_REQUEST, spot.key("timeout_s"), message);
    }
}

fn expectation(expect: &Expect, is_run: bool, spot: Spot, found: &mut Findings) {
    for key in expect.constraints().filter(|constraint| constraint.reads_a_run() != is_run) {
        let asked = if is_run { "run" } else { "request" };
        found.add(&MISPLACED_CONSTRAINT, spot.key(key.into()), format!("`{key}` cannot be expected of a {asked}"));
    }
    for (key, place) in expect.places() {
        if let Err(why) = place.parse::<Place>() {
            found.add(&MALFORMED_PLACE, spot.key(key.into()).key(place), format!("place {} {why}", quoted(place)));
        }
    }
}

fn declared_failures(assertion: &Assertion, expect: &Expect, found: &mut Findings) {
    if assertion.expected.is_empty() {
        return;
    }
    let entries = || rows(assertion.spot, "expected", assertion.expected);
    found.repeats(&DUPLICATE_ID, "a failure on", entries().map(|(entry, spot)| (&entry.fixture, spot)));
    let places: BTreeSet<_> = expect.places().collect();
    for (entry, spot) in entries() {
        for (key, text) in [("fixture", &entry.fixture), ("reason", &entry.reason)] {
            if text.trim().is_empty() {
                found.add(&INVALID_EXPECTED, spot.key(key), format!("a declared failure's `{key}` is blank"));
            }
        }
        let key = entry.constraint;
        let message = match entry.place.as_deref() {
            _ if key == Constraint::Unknown => continue,
            _ if !expect.constraints().any(|written| written == key) => {
                format!("`{key}` is not a key of this `expect`")
            }
            None if key.takes_places() => format!("a declared failure of `{key}` needs a `place`"),
            Some(_) if !key.takes_places() => format!("`{key}` takes no `place`"),
            Some(place) if !places.contains(&(key, place)) => format!("`{key}` has no place spelled {}", quoted(place)),
            _ => continue,
        };
        found.add(&INVALID_EXPECTED, spot, message);
    }
}
