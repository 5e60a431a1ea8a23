//! What a changed recording says, in a few lines however much of it differs.

use super::change::{Change, Kin, Rank};
use super::effect::Effect;
use super::files::whole_file;
use super::routine::Routine;
use super::structure::{Readers, flaw, is_decisive, places};
use super::wording::file_name;
use super::{Difference, FileChange, Places, RawReason};
use crate::plugin::Role;
use crate::plugin::recording::Recording;
use crate::text::{clip, counted, listed};

/// How many of a recording's differences get a line of their own.
const MOST_LINES: usize = 3;

pub fn changes(file: &FileChange, readers: &Readers<'_>) -> Vec<Change> {
    let subject = match file.role {
        Role::Conformance => format!("Conformance recording {}", file.path.trim_start_matches("conformance/")),
        _ => format!("Recording {}", file_name(&file.path)),
    };
    let says = |effect, what: &str| whole_file(file, effect, format!("{subject} {what}"));
    let routine = |what: &str| says(Effect::Neutral, what).routine_as(Routine::RecordingFile);
    let conformance = file.role == Role::Conformance;
    let Some(new) = &file.new else {
        return vec![match conformance {
            true => says(Effect::Weakens, "is removed"),
            false => routine("is no longer used").akin(Kin::Unused),
        }];
    };

    let mut changes = Vec::new();
    if let Some(old_path) = &file.old_path {
        let moved = format!("is moved here from {old_path}");
        changes.push(match (conformance, file.old == file.new) {
            // Its path says which case it answers.
            (true, _) => says(Effect::Weakens, &moved),
            (false, true) => routine(&moved).akin(Kin::Moved),
            (false, false) => routine(&moved),
        });
        if file.old == file.new {
            return changes;
        }
    }
    if let Err(unreadable) = Recording::parse(new) {
        let change = says(Effect::Code, &format!("cannot be read: {}", clip(&unreadable.why, 120)));
        changes.push(change.on_lines(None, Some(unreadable.line)).ranked(Rank::Top));
        return changes;
    }
    match places(file, readers) {
        Ok((places, hidden)) => changes.extend(differences(file, &subject, &places, hidden)),
        Err(reason) => changes.push(match flaw(new) {
            Some(flaw) => says(Effect::Unknown, &format!("may be read two ways: {flaw}")),
            None if file.old.is_some() => {
                says(Effect::Code, &format!("replaces one that cannot be compared: {reason}"))
            }
            None => routine("is new").akin(if conformance { Kin::NewConformance } else { Kin::NewRecording }),
        }),
    }
    changes
}

fn differences(file: &FileChange, subject: &str, places: &Places, hidden: Option<RawReason>) -> Vec<Change> {
    let says = |effect, what: &str| whole_file(file, effect, format!("{subject} {what}"));
    let (notes, mut answers): (Vec<_>, Vec<_>) = places.differences.iter().partition(|it| it.place == "/note");
    if answers.is_empty() {
        let same = |what| says(Effect::Neutral, what).ranked(Rank::Low).routine_as(Routine::RecordingFile);
        return vec![match (hidden, notes.is_empty()) {
            (Some(reason), _) => same(&format!("is respelled: {reason}")),
            (None, false) => same("has a new note, and the same answer"),
            (None, true) if places.is_layout_only() => same("is only reformatted").akin(Kin::Reformatted),
            (None, true) if !places.varying.is_empty() => {
                same("differs only where it is declared to vary").akin(Kin::Varying)
            }
            // Nothing shows whether it was recorded again, or only edited.
            (None, true) => same("names another image, and holds the same answer").akin(Kin::SameAnswer),
        }];
    }

    // A well-formed refusal conforms, so no judge notices an answer that became one.
    let is_outcome = |difference: &Difference| file.role == Role::Conformance && is_decisive(&difference.place);
    answers.sort_by_key(|difference| !is_outcome(difference));
    // Places that nothing reads get lines of their own only while that is no longer than counting them.
    let telling = answers.iter().take_while(|it| is_outcome(it) || !it.readers.is_empty()).take(MOST_LINES).count();
    let (told, rest) = answers.split_at(if answers.len() == telling + 1 { telling + 1 } else { telling });

    let line = |difference: &&Difference| {
        let readers = listed(difference.readers.iter().map(|reader| &reader.id), 2);
        let (read_by, rank) =
            if readers.is_empty() { (readers, Rank::Low) } else { (format!(", read by {readers}"), Rank::Usual) };
        let effect = if is_outcome(difference) { Effect::Weakens } else { Effect::Code };
        let summary = format!("{subject}: {}{read_by}", difference.sentence());
        let change = Change::new(&file.path, &difference.place, effect, summary).ranked(rank);
        change.between(value(&difference.old), value(&difference.new)).on_lines(difference.old_line, difference.line)
    };
    let mut changes: Vec<_> = told.iter().map(line).collect();
    if let Some(first) = rest.first() {
        let count = counted(rest.len() + places.more, if told.is_empty() { "place" } else { "more place" });
        let unread =
            if first.readers.is_empty() && file.role == Role::Recording { " that no assertion reads" } else { "" };
        let change = says(Effect::Code, &format!("differs in {count}{unread}")).ranked(Rank::Low);
        changes.push(change.on_lines(first.old_line, first.line));
    }
    // Evidence is re-recorded with every new image. Whether it still holds is for the checks to say.
    changes.into_iter().map(|change| change.routine_as(Routine::RecordedAnswer)).collect()
}

/// The value itself where it was short enough to keep whole, and otherwise the excerpt.
fn value(written: &Option<String>) -> Option<serde_json::Value> {
    written.as_deref().map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into()))
}
