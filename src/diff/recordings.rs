//! What a changed recording says, in a few lines however much of it differs.

use super::change::{Change, Kin, Rank};
use super::effect::Effect;
use super::files::whole_file;
use super::routine::Routine;
use super::structure::{Readers, flaw, is_decisive, places};
use super::wording::file_name;
use super::{Difference, FileChange, Places};
use crate::plugin::Role;
use crate::plugin::recording::Recording;
use crate::text::{clip, counted, listed};

/// How many of a recording's differences get a line of their own.
const MOST_LINES: usize = 3;

pub fn changes(file: &FileChange, readers: &Readers<'_>) -> Vec<Change> {
    let conformance = file.role == Role::Conformance;
    let Some(new) = &file.new else {
        return vec![match conformance {
            true => says(file, Effect::Weakens, "is removed"),
            false => routine(file, "is no longer used").akin(Kin::Unused),
        }];
    };

    let mut changes = Vec::new();
    if let Some(old_path) = &file.old_path {
        let moved = format!("is moved here from {old_path}");
        changes.push(match (conformance, file.old == file.new) {
            // Its path says which case it answers.
            (true, _) => says(file, Effect::Weakens, &moved),
            (false, true) => routine(file, &moved).akin(Kin::Moved),
            (false, false) => routine(file, &moved),
        });
        if file.old == file.new {
            return changes;
        }
    }
    if let Err(unreadable) = Recording::parse(new) {
        let change = says(file, Effect::Code, &format!("cannot be read: {}", clip(&unreadable.why, 120)));
        changes.push(change.on_lines(None, Some(unreadable.line)).ranked(Rank::Top));
        return changes;
    }
    match places(file, readers) {
        Ok(places) => changes.extend(differences(file, &places)),
        Err(reason) => changes.push(match flaw(new) {
            Some(flaw) => says(file, Effect::Unknown, &format!("may be read two ways: {flaw}")),
            None if file.old.is_some() => {
                says(file, Effect::Code, &format!("replaces one that cannot be compared: {reason}"))
            }
            None => routine(file, "is new").akin(if conformance { Kin::NewConformance } else { Kin::NewRecording }),
        }),
    }
    changes
}

fn differences(file: &FileChange, places: &Places) -> Vec<Change> {
    let (notes, mut answers): (Vec<_>, Vec<_>) = places.differences.iter().partition(|it| it.place == "/note");
    if answers.is_empty() {
        let change = match &places.hidden {
            Some(reason) => routine(file, &format!("is respelled: {reason}")),
            None if !notes.is_empty() => routine(file, "has a new note, and the same answer"),
            None if places.is_layout_only() => routine(file, "is only reformatted").akin(Kin::Reformatted),
            // Nothing shows whether it was recorded again, or only edited.
            None if places.varying.is_empty() => {
                routine(file, "names another image, and holds the same answer").akin(Kin::SameAnswer)
            }
            None => routine(file, "differs only where it is declared to vary").akin(Kin::Varying),
        };
        return vec![change.ranked(Rank::Low)];
    }

    // A well-formed refusal conforms, so no judge notices an answer that became one.
    let is_outcome = |difference: &Difference| file.role == Role::Conformance && is_decisive(&difference.place);
    answers.sort_by_key(|difference| !is_outcome(difference));
    // Places that nothing reads get lines of their own only while that is no longer than counting them.
    let telling = answers.iter().take_while(|it| is_outcome(it) || !it.readers.is_empty()).take(MOST_LINES).count();
    let (told, rest) = answers.split_at(if answers.len() == telling + 1 { telling + 1 } else { telling });

    let mut changes = Vec::new();
    for difference in told {
        let readers = listed(difference.readers.iter().map(|reader| &reader.id), 2);
        let (read_by, rank) =
            if readers.is_empty() { (readers, Rank::Low) } else { (format!(", read by {readers}"), Rank::Usual) };
        let effect = if is_outcome(difference) { Effect::Weakens } else { Effect::Code };
        let summary = format!("{}: {}{read_by}", subject(file), difference.sentence());
        let change = Change::new(&file.path, &difference.place, effect, summary).ranked(rank);
        let change = change.between(value(&difference.old), value(&difference.new));
        changes.push(change.on_lines(difference.old_line, difference.line));
    }
    if let Some(first) = rest.first() {
        let count = counted(rest.len() + places.more, if told.is_empty() { "place" } else { "more place" });
        let unread =
            if first.readers.is_empty() && file.role == Role::Recording { " that no assertion reads" } else { "" };
        let change = says(file, Effect::Code, &format!("differs in {count}{unread}")).ranked(Rank::Low);
        changes.push(change.on_lines(first.old_line, first.line));
    }
    // Evidence is re-recorded with every new image. Whether it still holds is for the checks to say.
    changes.into_iter().map(|change| change.routine_as(Routine::RecordedAnswer)).collect()
}

fn subject(file: &FileChange) -> String {
    match file.role {
        Role::Conformance => format!("Conformance recording {}", file.path.trim_start_matches("conformance/")),
        _ => format!("Recording {}", file_name(&file.path)),
    }
}

fn says(file: &FileChange, effect: Effect, what: &str) -> Change {
    whole_file(file, effect, format!("{} {what}", subject(file)))
}

fn routine(file: &FileChange, what: &str) -> Change {
    says(file, Effect::Neutral, what).routine_as(Routine::RecordingFile)
}

/// The value itself where it was short enough to keep whole, and otherwise the excerpt.
fn value(written: &Option<String>) -> Option<serde_json::Value> {
    written.as_deref().map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into()))
}
