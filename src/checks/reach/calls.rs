//! How a step's call is written, and what it captures from.

use crate::checks::case::{Findings, quoted, rows};
use crate::checks::syntax::{is_http_token, stray_in_path};
use crate::plugin::document::Spot;
use crate::plugin::manifest::recipe::{Call, Recipe, query, substitutions};
use crate::plugin::place::Place;

const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE"];
/// `/`, `\`, `@`, `#` and `.`, which a server may decode after the path was judged.
const DISGUISES: &[&str] = &["%2F", "%5C", "%40", "%23", "%2E"];

crate::rules! {
    INVALID_METHOD = Error in Reach, "invalid-method",
        why: "A recipe reads and changes settings, and needs no other kind of request.",
        fix: "Use GET, POST, PUT, PATCH or DELETE, in capitals.";
    UNPLAIN_PATH = Error in Reach, "unplain-path",
        why: "Joined to its host, such a path could name another host or another resource than it seems to.",
        fix: "Write a plain absolute path, and move anything that needs escaping into the body or a header.";
    MISPLACED_SUBSTITUTION = Error in Reach, "misplaced-substitution",
        why: "Where a call goes is fixed by the manifest, not by a value that arrives later.",
        fix: "Substitute only in a query's value, a header's value or the body.";
    INVALID_CAPTURE = Error in Reach, "invalid-capture",
        why: "A capture takes one value from the answer's JSON or from one header.",
        fix: "Write a place such as `/data/token`, or `header.<name>`.";
}

pub fn check(recipe: &Recipe, spot: Spot, found: &mut Findings) {
    for (step, spot) in rows(spot, "step", &recipe.steps) {
        call(&step.call, spot.key("call"), found);
        for (capture, spot) in rows(spot, "capture", &step.captures) {
            let fault = match capture.from.strip_prefix("header.") {
                Some(name) if is_http_token(name) => None,
                Some(_) => Some("does not name a header"),
                None => capture.from.parse::<Place>().err(),
            };
            if let Some(fault) = fault {
                found.add(&INVALID_CAPTURE, spot.key("from"), format!("from {} {fault}", quoted(&capture.from)));
            }
        }
    }
}

fn call(call: &Call, spot: Spot, found: &mut Findings) {
    if !METHODS.contains(&call.method.as_str()) {
        let message = format!("{} is not a method that a recipe may use", quoted(&call.method));
        found.add(&INVALID_METHOD, spot.key("method"), message);
    }
    let route = call.path.split('?').next().unwrap_or_default();
    if let Some(fault) = path_fault(&call.path, route) {
        let message = format!("{} is not a plain absolute path: it {fault}", quoted(&call.path));
        found.add(&UNPLAIN_PATH, spot.key("path"), message);
    }
    let mut fixed = vec![("the path", route, spot.key("path"))];
    fixed.extend(query(&call.path).map(|(name, _)| ("a query's name", name, spot.key("path"))));
    fixed.extend(call.headers.keys().map(|name| ("a header's name", name.as_str(), spot.key("headers").key(name))));
    for (part, text, spot) in fixed {
        if let Some(name) = substitutions(text).next() {
            found.add(&MISPLACED_SUBSTITUTION, spot, format!("{} is substituted into {part}", quoted(name)));
        }
    }
}

fn path_fault(path: &str, route: &str) -> Option<String> {
    if !path.starts_with('/') || path.starts_with("//") {
        return Some("does not start with exactly one `/`".to_owned());
    }
    if let Some(stray) = stray_in_path(path) {
        return Some(format!("holds `{stray}`"));
    }
    let capitals = path.to_ascii_uppercase();
    if let Some(disguise) = DISGUISES.iter().find(|disguise| capitals.contains(*disguise)) {
        return Some(format!("holds `{disguise}`"));
    }
    route.split('/').find(|segment| matches!(*segment, "." | "..")).map(|dots| format!("has a `{dots}` segment"))
}
