//! The report of `diff`.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::marks::Mark;
use super::summary::{IMAGES_LEFT_OUT, summary};
use super::{Line, Page, Report, Section};
use crate::diff::text::{Item, Layout, Row, RowKind, TextDiff, first_difference};
use crate::diff::{self, Difference, FileChange, FileStatus, Structure};
use crate::review::{Lookup, Review};
use crate::text::{clip, counted, listed};

const CONTEXT: usize = 3;
/// A longer line is shown around its first difference.
const LONGEST_LINE: usize = 400;

pub struct Changes<'a> {
    pub review: &'a Review,
    /// Show every file as text, recordings too.
    pub raw: bool,
}

impl Report for Changes<'_> {
    fn data(&self) -> impl Serialize {
        let Review { subject, comparison, verdict, .. } = self.review;
        let files = self.files();
        let files =
            files.iter().map(|file| json!({"path": file.path, "old_path": file.old_path, "status": file.status}));
        json!({
            "id": subject.key.id,
            "from": subject.from(),
            "to": subject.to(),
            "changes": comparison.changes,
            "flows": comparison.flows,
            "files": Vec::from_iter(files),
            "findings": verdict.findings,
            "images_left_out": verdict.images == Lookup::LeftOut,
        })
    }

    fn page(&self) -> Page {
        let Review { subject, comparison, verdict, evidence, .. } = self.review;
        let title = format!("{} {}", subject.key.id, subject.movement());
        let mut sections = vec![Section { groups: summary(self.review), ..Section::titled(title.trim_end(), []) }];
        sections.retain(|section| !section.is_bare());
        let files = self.files();
        let by_structure = if self.raw { &[][..] } else { &files };
        let mut structures =
            diff::structures(by_structure, evidence.old.as_deref(), evidence.new.as_deref()).into_iter();
        sections.extend(files.iter().map(|file| file_section(file, structures.next())));
        let conclusion = match comparison.worst() {
            None => Line::new(Mark::DONE, "No changes"),
            Some(worst) => {
                Line::new(worst, format!("{}; the worst is: {worst}", counted(comparison.changes.len(), "change")))
            }
        };
        let conclusion = if verdict.images == Lookup::LeftOut { conclusion.aside(IMAGES_LEFT_OUT) } else { conclusion };
        Page::new(sections, conclusion)
    }
}

impl Changes<'_> {
    fn files(&self) -> Vec<FileChange> {
        let mut files = diff::files(self.review.evidence.old.as_deref(), self.review.evidence.new.as_deref());
        files.retain(|file| file.status != FileStatus::Unchanged);
        files
    }
}

/// What became of a file, in a few words.
pub fn file_status(file: &FileChange) -> String {
    file.old_path.as_ref().map_or_else(|| file.status.to_string(), |old| format!("renamed from {old}"))
}

fn file_section(file: &FileChange, structure: Option<Structure>) -> Section {
    let heading = Line::new(Mark::PLAIN, &file.path).aside(file_status(file));
    if let Some(Structure::Places(places)) = structure {
        let folded = places.folded().map(|folded| Line::new(Mark::NOTE, folded));
        return Section::new(heading, places.differences.iter().map(Line::from).chain(folded));
    }
    let patch = patch(file.old.clone().unwrap_or_default(), file.new.clone().unwrap_or_default());
    Section { patch, ..Section::new(heading, []) }
}

impl From<&Difference> for Line {
    fn from(difference: &Difference) -> Self {
        let worst = difference.readers.iter().map(|reader| reader.outcome).max();
        let mark = worst.map_or(Mark::NOTE, |outcome| outcome.map_or(Mark::WARNING, Mark::from));
        let readers = difference.readers.iter().map(|reader| match reader.outcome {
            Some(outcome) => format!("read by {}: {outcome}", reader.id),
            None => format!("no longer read by {}", reader.id),
        });
        Self::new(mark, difference.sentence()).aside(listed(readers, 3))
    }
}

/// A unified diff, each line starting with its sign.
pub fn patch(old: bytes::Bytes, new: bytes::Bytes) -> Vec<String> {
    let diff = Arc::new(TextDiff::new(old, new));
    if let Some(notice) = diff.binary_notice() {
        return vec![format!("@ {notice}")];
    }
    let view = diff.view(Layout::Unified, CONTEXT);
    let lines = view.items(0).map(|item| match item {
        Item::Gap(gap) => format!("@ {}", counted(gap.lines, "unchanged line")),
        Item::Row(row) => patch_line(&diff, &row),
    });
    lines.collect()
}

fn patch_line(diff: &TextDiff, row: &Row) -> String {
    let Some(line) = row.new.as_ref().or(row.old.as_ref()) else { return String::new() };
    let text = diff.text(line);
    let differs_at = match row.pair() {
        Some((old, new)) if text.len() > LONGEST_LINE => first_difference(diff.bytes(old), diff.bytes(new)),
        _ => None,
    };
    let start = text.floor_char_boundary(differs_at.unwrap_or(0).saturating_sub(LONGEST_LINE / 4));
    let (sign, ending) = match row.kind {
        RowKind::Same => (' ', None),
        RowKind::Removed => ('-', line.ending.mark()),
        RowKind::Added | RowKind::Replaced => ('+', line.ending.mark()),
    };
    let cut = if start > 0 { "…" } else { "" };
    format!("{sign}{cut}{}{}", clip(&text[start..], LONGEST_LINE), ending.unwrap_or_default())
}
