//! One cause gets one line. A recording's new answer would otherwise show as a failing proof,
//! as the old proof failing, and as a change.

use crate::checks::AssertionOutcome;
use crate::diff::{Change, Effect, NO_LONGER_HOLDS};
use crate::finding::{Finding, Stage};
use crate::plugin::recording_path;
use crate::report::Line;
use crate::review::Review;
use crate::text::{clip, counted};

/// Each finding with its line. The changes that such a line accounts for are taken out of `changes`.
pub(super) fn one_line_each<'a>(review: &'a Review, changes: &mut Vec<Change>) -> Vec<(&'a Finding, Line)> {
    let mut lines = Vec::new();
    let mut failing = Vec::new();
    // Errors come first, so a failing proof is met before the warning that repeats it.
    for finding in &review.verdict.findings {
        if review.history_warning() == Some(finding) {
            continue;
        }
        let mut recording = None;
        if finding.is(&NO_LONGER_HOLDS) {
            recording.clone_from(&finding.path);
            let is_told =
                |(id, path): &(String, String)| Some(path) == recording.as_ref() && finding.message.contains(id);
            if failing.iter().any(is_told) {
                continue;
            }
        } else if let Some((id, path)) = failing_assertion(review, finding) {
            recording = Some(path.clone());
            failing.push((format!("`{id}`"), path));
        }
        let mut line = Line { quote: review.verdict.quote(finding).cloned(), ..Line::from(finding) };
        if let Some(what_changed) = recording.and_then(|path| take_answer_changes(changes, &path)) {
            line.text = format!("{}. {what_changed}", line.text);
        }
        lines.push((finding, line));
    }
    lines
}

/// The assertion that an error is about, and the recording on which it fails.
fn failing_assertion<'a>(review: &'a Review, finding: &Finding) -> Option<(&'a str, String)> {
    if !finding.blocks() || finding.stage != Stage::Proofs {
        return None;
    }
    let mut failed = review.verdict.assertions.iter().filter(|judged| judged.outcome == AssertionOutcome::Failed);
    let judged = failed.find(|judged| judged.line == finding.line && finding.message.contains(&judged.id))?;
    Some((&judged.id, recording_path(judged.fixture.as_deref()?)?))
}

/// Removes the changes to one recording's answer, and says them in a sentence.
fn take_answer_changes(changes: &mut Vec<Change>, path: &str) -> Option<String> {
    let is_at_a_place =
        |change: &mut Change| change.file == path && change.effect == Effect::Code && !change.path.is_empty();
    let taken: Vec<Change> = changes.extract_if(.., is_at_a_place).collect();
    let first = taken.first()?;
    let before = if first.old.is_null() { "no".to_owned() } else { format!("{} at", clip(&first.old.to_string(), 80)) };
    let others = match taken.len() - 1 {
        0 => String::new(),
        more => format!(", and differed in {}", counted(more, "more place")),
    };
    Some(format!("The old recording had {before} {}{others}", first.path))
}
