//! What the review says about single lines of a file, and the order in which `n` visits them.

use super::{OpenFile, QueueRow};
use crate::diff::Effect;
use crate::diff::text::{Item, Row, Side, View};
use crate::report::marks::Mark;
use crate::review::Document;

/// Each is looked for on every row that is drawn. The summary has those beyond this.
const MOST_NOTES: usize = 500;

/// `n` goes down a file once for each of these, so that what matters most is seen first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    FailedChecks,
    NotRoutine(Effect),
    Routine,
    /// The differences that have no note.
    Rest,
}

/// A change or a failed check, at the line that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineNote {
    pub side: Side,
    pub number: u32,
    pub mark: Mark,
    /// Raw text.
    pub text: String,
    pub pass: Pass,
}

impl LineNote {
    /// The notes on one file of a review, the most important first.
    pub fn all(row: &QueueRow, document: &Document) -> Vec<Self> {
        let Some(review) = &row.review else { return Vec::new() };
        let mut notes = Vec::new();
        for finding in review.verdict.findings.iter().filter(|finding| finding.blocks()) {
            if let (Some(path), Some(number)) = (&finding.path, finding.line)
                && row.path_means(path, document)
            {
                let (mark, text) = (finding.severity.into(), finding.message.clone());
                notes.push(Self { side: Side::New, number, mark, text, pass: Pass::FailedChecks });
            }
        }
        for change in review.comparison.changes.iter().filter(|change| row.path_means(&change.file, document)) {
            let (side, number) = match (change.old_line, change.line) {
                (_, Some(line)) => (Side::New, line),
                (Some(line), None) => (Side::Old, line),
                (None, None) => continue,
            };
            let pass = if change.is_routine() { Pass::Routine } else { Pass::NotRoutine(change.effect) };
            notes.push(Self { side, number, mark: change.effect.into(), text: change.summary.clone(), pass });
        }
        notes.sort_by_key(|note| note.pass);
        notes.truncate(MOST_NOTES);
        notes
    }

    pub fn is_on(&self, row: &Row) -> bool {
        let line = if self.side == Side::Old { &row.old } else { &row.new };
        line.as_ref().is_some_and(|line| line.number == self.number)
    }
}

impl OpenFile {
    /// Where the reader should start: the most important note.
    pub fn first_stop(&self) -> Option<(Pass, usize)> {
        let view = self.view.as_ref()?;
        self.note_stops(view).first().copied().or_else(|| Some((Pass::Rest, view.first_change()?)))
    }

    /// Where `n` goes from the cursor. `None` once every note and difference has been visited.
    pub fn next_stop(&self) -> Option<(Pass, usize)> {
        let view = self.view.as_ref()?;
        let (stops, cursor) = (self.note_stops(view), self.text_cursor);
        if let Some(&stop) = stops.iter().find(|stop| **stop > (self.pass, cursor) && stop.1 != cursor) {
            return Some(stop);
        }
        let from_the_top = self.pass != Pass::Rest && !stops.is_empty();
        let mut row = if from_the_top { view.first_change()? } else { view.next_change(cursor)? };
        while self.starts_with_a_note(view, row) {
            row = view.next_change(row)?;
        }
        Some((Pass::Rest, row))
    }

    /// Where `N` goes from the cursor.
    pub fn previous_stop(&self) -> Option<(Pass, usize)> {
        let view = self.view.as_ref()?;
        let (stops, cursor) = (self.note_stops(view), self.text_cursor);
        if self.pass == Pass::Rest || stops.is_empty() {
            let mut row = cursor;
            while let Some(above) = view.previous_change(row) {
                if !self.starts_with_a_note(view, above) {
                    return Some((Pass::Rest, above));
                }
                row = above;
            }
        }
        stops.into_iter().rfind(|stop| *stop < (self.pass, cursor) && stop.1 != cursor)
    }

    /// Each row that has a note, once, in the order of visiting.
    fn note_stops(&self, view: &View) -> Vec<(Pass, usize)> {
        let mut stops: Vec<(Pass, usize)> = Vec::new();
        for note in &self.notes {
            if let Some(row) = view.row_of(note.side, note.number)
                && matches!(view.get(row), Some(Item::Row(_)))
                && stops.iter().all(|stop| stop.1 != row)
            {
                stops.push((note.pass, row));
            }
        }
        stops.sort();
        stops
    }

    /// Whether the difference that starts at this row has been visited already, for the note on its first line.
    fn starts_with_a_note(&self, view: &View, index: usize) -> bool {
        let Some(Item::Row(mut row)) = view.get(index) else { return false };
        row.new = row.new.or(row.counterpart.clone());
        self.notes.iter().any(|note| note.is_on(&row))
    }
}
