//! The one order in which a review is read. Every format, screen and dialog renders these groups.

mod causes;
mod reach;
mod topics;

use super::marks::Mark;
use super::{Group, Line, Weight};
use crate::diff::{Change, Effect, FlowStatus};
use crate::finding::{Outcome, Severity};
use crate::review::Review;
use crate::text::{counted, listed};

pub const IMAGE_UNREAD: &str = "Nobody has read the image";
pub const IMAGES_LEFT_OUT: &str = "images were left out";

/// What each effect means, as a heading over changes and in the key to the signs.
pub fn effect_heading(effect: Effect) -> &'static str {
    match effect {
        Effect::Widens => "Widens what it may do",
        Effect::Unknown => "Of unknown effect",
        Effect::Weakens => "Weakens its evidence",
        Effect::Code => "Runs other code, or answers differently",
        Effect::Narrows => "Narrows what it may do",
        Effect::Neutral => "Changes no privilege",
    }
}

/// The one line that says how much attention a review needs.
pub fn verdict(review: &Review) -> Line {
    let reasons = review.why_not_routine();
    match review.verdict.outcome {
        Outcome::Passed if review.comparison.changes.is_empty() => {
            Line::new(Mark::DONE, "Passes, at the revision that is listed")
        }
        Outcome::Passed if reasons.is_empty() => Line::new(Mark::DONE, "Routine: it passes, and may do nothing new"),
        Outcome::Passed => Line::new(Mark::WARNING, format!("Passes, but is not routine: {}", reasons.join(", "))),
        Outcome::Undecided => Line::new(Mark::UNSURE, "Undecided"),
        Outcome::Refused => Line::new(Mark::REFUSED, "Refused"),
    }
}

/// What to fix, then what to read with the most dangerous first, then what is routine. No group is empty.
pub fn summary(review: &Review) -> Vec<Group> {
    let mut changes = review.comparison.folded();
    let (mut to_fix, mut warnings, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for (finding, line) in causes::one_line_each(review, &mut changes) {
        if finding.blocks() {
            to_fix.push(line);
        } else if review.doubts().any(|doubt| doubt == finding) {
            warnings.push(line);
        } else if !review.inherited.contains(finding) {
            notes.push(line);
        }
    }

    let mut groups = vec![Group::new("What to fix", Weight::ToFix, to_fix)];
    if let Some(warning) = review.history_warning()
        && let Some(at) = changes.iter().position(|change| {
            warning.path.as_ref() == Some(&change.file) && matches!(&*change.path, "origin" | "revision")
        })
    {
        let line = Line::from(&changes.remove(at)).aside(warning.code).remedy(warning.remedy.to_string());
        groups.push(Group::new("Its history", Weight::ToRead, [line]));
    }

    let (routine, to_read): (Vec<Change>, Vec<Change>) = changes.into_iter().partition(Change::is_routine);
    let (grave, lesser): (Vec<Change>, Vec<Change>) =
        to_read.into_iter().partition(|change| change.effect < Effect::Code);
    let is_new_plugin = review.evidence.old.is_none() && review.evidence.new.is_some();
    groups.extend(if is_new_plugin { topics::by_topic(review, &grave) } else { by_effect(&grave) });

    let flows = &review.comparison.flows;
    let has_new_flow = flows.iter().any(|flow| flow.status == FlowStatus::New);
    let weight = if has_new_flow { Weight::ToRead } else { Weight::Background };
    groups.push(Group { aligned: true, ..Group::new("Where values go", weight, reach::diagram(flows)) });
    groups.push(Group::new("Warnings", Weight::ToRead, warnings));
    groups.extend(by_effect(&lesser));

    let mut routine: Vec<Line> = routine.iter().map(Line::from).collect();
    for pair in &review.evidence.images.pairs {
        if !review.evidence.images.sources.iter().any(|source| source.image == pair.pinned)
            && let Some(link) = pair.comparison_link()
        {
            let service = &pair.pinned.service;
            routine.push(Line::new(Mark::NOTE, format!("Compare the source of {service}'s images: {link}")));
        }
    }
    if review.comparison.has_new_image() {
        routine.push(Line::new(Mark::NOTE, IMAGE_UNREAD));
    }
    let title = if is_new_plugin { "The rest" } else { "Routine changes" };
    groups.push(Group::new(title, Weight::Background, routine));
    groups.push(Group::new("Notes", Weight::Background, notes));
    groups.push(Group::new("From before this change", Weight::Inherited, inherited(review)));

    groups.retain(|group| !group.lines.is_empty());
    groups.sort_by_key(|group| group.weight);
    groups
}

fn by_effect(changes: &[Change]) -> Vec<Group> {
    let mut groups = Vec::new();
    for alike in changes.chunk_by(|a, b| a.effect == b.effect) {
        groups.push(Group::new(effect_heading(alike[0].effect), Weight::ToRead, alike.iter().map(Line::from)));
    }
    groups
}

/// One line for all the warnings that the change did not bring.
fn inherited(review: &Review) -> Option<Line> {
    let warnings = review.inherited.iter().filter(|finding| finding.severity == Severity::Warning);
    let codes: indexmap::IndexSet<&str> = warnings.clone().map(|finding| finding.code).collect();
    if codes.is_empty() {
        return None;
    }
    let text = format!("{} that it had already", counted(warnings.count(), "minor warning"));
    Some(Line::new(Mark::NOTE, text).aside(listed(codes, 4)))
}
