//! What a plugin contributes at lemonfiber's extension points, such as checks and remedies for its doctor.

use std::collections::HashSet;

use super::claims::namespaced;
use super::points::{self, Point};
use super::{INVALID_VALUE, MISSING_KEY, WRONG_SHAPE, examples, known, unknown_value};
use crate::checks::Context;
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::finding::Severity;
use crate::plugin::Plugin;
use crate::plugin::document::{Node, Spot};
use crate::plugin::manifest::assertion::{CHECK_POINT, REMEDY_POINT};

crate::rules! {
    UNREQUIRED_CAPABILITY = Error in Schema, "unrequired-capability",
        why: "`[requires]` is how a build that cannot take contributions knows to refuse the plugin.",
        fix: "Add \"doctor.contribute\" to `[requires] capabilities`.";
    UNMATCHED_REMEDY = Error in Schema, "unmatched-remedy",
        why: "The doctor reports no fault without saying what to do about it.",
        fix: "Give each check a `doctor.remedy` whose `for` is the check's id.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let is_published = case.context.format().is_some_and(|format| format.points.is_some());
    let points = known_points(case.context);
    // A word that the target's own list lacks is refused. One that only lfreview's lacks may be new.
    let unknown_weight = if is_published { Severity::Error } else { Severity::Undecided };

    let mut reported = HashSet::new();
    for (row, spot) in rows(case.top, "contribution", &case.manifest.contributions) {
        namespaced(case, &row.id, spot.key("id"), found);
        let Some(point) = points.iter().find(|point| point.name == row.at) else {
            let names: Vec<&str> = points.iter().map(|point| point.name.as_str()).collect();
            found.push(spot.key("at").mark(unknown_value("at", &row.at, &names).weighing(unknown_weight)));
            continue;
        };
        misplaced_keys(point, points, spot, found);
        values(point, spot, unknown_weight, found);
        if let Some(capability) = &point.requires
            && !case.manifest.requires(capability)
            && reported.insert(capability)
        {
            let finding =
                UNREQUIRED_CAPABILITY.found(format!("the plugin contributes, but does not require `{capability}`"));
            found.push(spot.mark(finding.fix(format!("Add \"{capability}\" to `[requires] capabilities`."))));
        }
    }
    remedies(case, found);
}

/// The keys that each row's extension point requires. This reads the document, so that it reports together with the
/// other missing keys.
pub fn check_required(plugin: &Plugin, context: &Context, found: &mut Findings) {
    let Some(document) = plugin.document() else { return };
    for row in document.top().key("contribution").items() {
        let at = row.key("at").as_str();
        let Some(point) = known_points(context).iter().find(|point| at == Some(&point.name)) else { continue };
        // The model requires `id` of every row, and has said so already.
        for key in point.row.required.iter().filter(|key| *key != "id" && row.key(key).node().is_none()) {
            let finding = row.mark(MISSING_KEY.found(format!("a {} needs `{key}`", point.noun())));
            found.push(examples::illustrated(finding, known::table_at("contribution"), key));
        }
    }
}

fn known_points<'a>(context: &'a Context<'a>) -> &'a [Point] {
    &context.format().and_then(|format| format.points.as_ref()).unwrap_or(&points::BUILT_IN).points
}

fn misplaced_keys(point: &Point, all: &[Point], spot: Spot, found: &mut Findings) {
    // An empty `expected` is what lemonfiber reads when there is none.
    let is_set = |node: &Node| node.as_array().is_none_or(|items| !items.is_empty());
    for other in all {
        for key in other.keys().filter(|key| point.keys().all(|own| own != *key)) {
            if spot.key(key).node().is_some_and(is_set) {
                let finding =
                    WRONG_SHAPE.found(format!("`{key}` belongs to a {}, not a {}", other.noun(), point.noun()));
                found.push(spot.key(key).mark(finding.fix("Delete the key.")));
            }
        }
    }
}

fn values(point: &Point, spot: Spot, unknown_weight: Severity, found: &mut Findings) {
    for (key, words) in &point.row.enums {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if let Some(word) = spot.key(key).as_str()
            && !words.contains(&word)
        {
            found.push(spot.key(key).mark(unknown_value(key, word, &words).weighing(unknown_weight)));
        }
    }
    for (key, points::Bounds { min, max }) in &point.row.bounds {
        if let Some(number) = spot.key(key).node().and_then(Node::as_integer)
            && !(*min..=*max).contains(&number)
        {
            let message = format!("a {}'s `{key}` is {min} to {max}, not {number}", point.noun());
            found.add(&INVALID_VALUE, spot.key(key), message);
        }
    }
}

/// Each check has a remedy, and each remedy a check.
fn remedies(case: &Case, found: &mut Findings) {
    let at =
        |point| rows(case.top, "contribution", &case.manifest.contributions).filter(move |(row, _)| row.at == point);
    let checks: HashSet<_> = at(CHECK_POINT).map(|(check, _)| &check.id).collect();
    let remedied: HashSet<_> = at(REMEDY_POINT).filter_map(|(remedy, _)| remedy.remedies.as_ref()).collect();
    for (check, spot) in at(CHECK_POINT).filter(|(check, _)| !remedied.contains(&check.id)) {
        found.add(&UNMATCHED_REMEDY, spot.key("id"), format!("check {} has no remedy", quoted(&check.id)));
    }
    for (remedy, spot) in at(REMEDY_POINT) {
        if let Some(id) = remedy.remedies.as_ref().filter(|id| !checks.contains(id)) {
            let message = format!("this remedy is for {}, which is not a check of the plugin", quoted(id));
            found.add(&UNMATCHED_REMEDY, spot.key("for"), message);
        }
    }
}
