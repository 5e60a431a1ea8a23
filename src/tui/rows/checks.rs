//! The Checks tab: every finding and assertion, stage by stage.

use super::{Row, section};
use crate::checks::{AssertionOutcome, Judged};
use crate::finding::{Outcome, Stage};
use crate::plugin::MANIFEST_FILE;
use crate::report::marks::Mark;
use crate::report::{Line, Place};
use crate::review::Review;
use crate::tui::state::QueueRow;

/// Each stage in the order that it runs, with its title and what a pass means.
pub const STAGES: [(Stage, &str, &str); 7] = [
    (Stage::Catalogue, "Catalogue", "The catalogue's own rules hold"),
    (Stage::Fetch, "Fetch", "The commit is on a branch of the plugin's repository, and its files can be read"),
    (Stage::Schema, "Schema", "The manifest fits the format"),
    (Stage::Proofs, "Proofs", ""),
    (Stage::Reach, "Reach", "Its recipes send values only where the manifest declares"),
    (Stage::Bundle, "Bundle", "The pin and its copy in bundle/ match the plugin's repository"),
    (Stage::Image, "Image", "Each image is at its registry, under its digest"),
];

pub(super) fn rows(queue_row: &QueueRow, review: &Review) -> Vec<Row> {
    let verdict = &review.verdict;
    let mut rows = vec![Row::said(verdict.outcome, format!("Judged by {}: {}", review.judge, verdict.outcome))];
    for (stage, title, when_passed) in STAGES {
        let mut body = Vec::new();
        match (stage, queue_row.stage_outcome(stage)) {
            (Stage::Proofs, Some(Outcome::Undecided)) if verdict.assertions.is_empty() => {
                body.push(Row::said(Mark::UNSURE, "No proof has a verdict"));
            }
            (Stage::Proofs, _) => body.extend(verdict.assertions.iter().flat_map(assertion)),
            (_, Some(Outcome::Passed)) => body.push(Row::said(Mark::DONE, when_passed)),
            _ => {}
        }
        body.extend(verdict.findings.iter().filter(|finding| finding.stage == stage).map(Row::new));
        section(&mut rows, title, body);
    }
    let digests = [("manifest", verdict.manifest), ("files   ", verdict.tree)];
    let digests = digests.map(|(name, digest)| Some(Row::said(Mark::NOTE, format!("{name} {}", digest?))));
    section(&mut rows, "Hashes of what was judged", digests.into_iter().flatten());
    rows
}

/// The assertion, which leads to the manifest; then its faults, which lead to the recording.
fn assertion(judged: &Judged) -> Vec<Row> {
    let mut rows = vec![Row::new(Line::from(judged).about(MANIFEST_FILE, None, judged.line))];
    for fault in &judged.faults {
        // The finding below says a failure's only fault already.
        let text = match &judged.fixture {
            Some(path) if judged.faults.len() == 1 && judged.outcome == AssertionOutcome::Failed => {
                format!("Its recording is {path}")
            }
            _ => fault.to_string(),
        };
        let place = judged.fixture.clone().map(|path| Place { path, line: None });
        rows.push(Row::new(Line { place, ..Line::new(Mark::NOTE, text) }));
    }
    rows
}
