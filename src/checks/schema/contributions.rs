//! Checks and remedies contributed to lemonfiber's doctor.

use std::collections::HashSet;

use super::claims::namespaced;
use super::{INVALID_VALUE, MISSING_KEY, WRONG_SHAPE, unknown_value};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::plugin::document::{Node, Spot};
use crate::plugin::manifest::assertion::{CHECK_POINT, Contribution, REMEDY_POINT};

const CAPABILITY: &str = "doctor.contribute";
const CATEGORIES: &[&str] =
    &["environment", "storage", "network", "vpn", "credentials", "services", "providers", "queue", "config"];
const LONGEST_TIMEOUT_S: u32 = 30;

/// The keys of an extension point, besides `at`, `id` and `why`.
struct Point {
    noun: &'static str,
    required: &'static [&'static str],
    optional: &'static [&'static str],
}

const CHECK: Point = Point {
    noun: "check",
    required: &["title", "category", "request", "expect", "fixture"],
    optional: &["service", "expected", "timeout_s", "fires_on"],
};
const REMEDY: Point = Point { noun: "remedy", required: &["for", "action"], optional: &["detail"] };

crate::rules! {
    UNREQUIRED_CAPABILITY = Error in Schema, "unrequired-capability",
        why: "`[requires]` is how a build that cannot take contributions knows to refuse the plugin.",
        fix: "Add \"doctor.contribute\" to `[requires] capabilities`.";
    UNMATCHED_REMEDY = Error in Schema, "unmatched-remedy",
        why: "The doctor reports no fault without saying what to do about it.",
        fix: "Give each check a `doctor.remedy` whose `for` is the check's id.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let contributions = || rows(case.top, "contribution", &case.manifest.contributions);
    let at = |point: &'static str| contributions().filter(move |(row, _)| row.at == point);
    let checks: HashSet<_> = at(CHECK_POINT).map(|(check, _)| &check.id).collect();
    let remedied: HashSet<_> = at(REMEDY_POINT).filter_map(|(remedy, _)| remedy.remedies.as_ref()).collect();

    for (row, spot) in contributions() {
        namespaced(case, &row.id, spot.key("id"), found);
        match row.at.as_str() {
            CHECK_POINT => {
                keys(&CHECK, &REMEDY, spot, found);
                values(row, spot, found);
                if !remedied.contains(&row.id) {
                    found.add(&UNMATCHED_REMEDY, spot.key("id"), format!("check {} has no remedy", quoted(&row.id)));
                }
            }
            REMEDY_POINT => {
                keys(&REMEDY, &CHECK, spot, found);
                if let Some(id) = row.remedies.as_ref().filter(|id| !checks.contains(id)) {
                    let message = format!("this remedy is for {}, which is not a check of the plugin", quoted(id));
                    found.add(&UNMATCHED_REMEDY, spot.key("for"), message);
                }
            }
            other => found.push(spot.key("at").mark(unknown_value("at", other, &[CHECK_POINT, REMEDY_POINT]))),
        }
    }
    if let Some((_, spot)) = at(CHECK_POINT).chain(at(REMEDY_POINT)).next()
        && !case.manifest.requires(CAPABILITY)
    {
        found.add(&UNREQUIRED_CAPABILITY, spot, format!("the plugin contributes, but does not require `{CAPABILITY}`"));
    }
}

fn keys(point: &Point, other: &Point, spot: Spot, found: &mut Findings) {
    for key in point.required.iter().chain(&["why"]).filter(|key| spot.key(key).node().is_none()) {
        found.add(&MISSING_KEY, spot, format!("a {} needs `{key}`", point.noun));
    }
    // An empty `expected` is what lemonfiber reads when there is none.
    let is_set = |node: &Node| node.as_array().is_none_or(|items| !items.is_empty());
    for key in other.required.iter().chain(other.optional).filter(|key| spot.key(key).node().is_some_and(is_set)) {
        let finding = WRONG_SHAPE.found(format!("`{key}` belongs to a {}, not a {}", other.noun, point.noun));
        found.push(spot.key(key).mark(finding.fix("Delete the key.")));
    }
}

fn values(check: &Contribution, spot: Spot, found: &mut Findings) {
    if let Some(category) = check.category.as_deref().filter(|category| !CATEGORIES.contains(category)) {
        found.push(spot.key("category").mark(unknown_value("category", category, CATEGORIES)));
    }
    if let Some(seconds) = check.timeout_s.filter(|seconds| !(1..=LONGEST_TIMEOUT_S).contains(seconds)) {
        let message = format!("a check's `timeout_s` is 1 to {LONGEST_TIMEOUT_S}, not {seconds}");
        found.add(&INVALID_VALUE, spot.key("timeout_s"), message);
    }
}
