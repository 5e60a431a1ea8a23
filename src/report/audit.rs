//! The report of `--ci` and `check`.

use serde::Serialize;

use super::marks::Mark;
use super::summary::{IMAGES_LEFT_OUT, summary};
use super::{Group, Line, Page, Report, Section, Weight, next_steps};
use crate::catalogue::layout::Part;
use crate::diff::{Change, Effect, Flow};
use crate::finding::{Finding, Outcome, Severity};
use crate::review::{Audit, ChangeKind, CommitStatus, JudgeName, Review, SubjectKind, Verdict};
use crate::text::counted;

#[derive(Serialize)]
struct Data<'a> {
    outcome: Outcome,
    judge: &'a JudgeName,
    images_left_out: bool,
    subjects: Vec<Subject<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omissions: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Subject<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    #[serde(flatten)]
    change: Option<Changed<'a>>,
}

#[derive(Serialize)]
struct Changed<'a> {
    change: ChangeKind,
    from: Option<crate::catalogue::Commit>,
    routine: bool,
    changes: &'a [Change],
    flows: &'a [Flow],
}

impl Report for Audit {
    fn data(&self) -> impl Serialize {
        let subjects = self.reviews.iter().map(|review| Subject {
            verdict: &review.verdict,
            change: is_change(review).then(|| Changed {
                change: review.subject.change,
                from: review.subject.from(),
                routine: review.is_routine(),
                changes: &review.comparison.changes,
                flows: &review.comparison.flows,
            }),
        });
        let omissions = self.commits.as_ref().map(CommitStatus::omissions);
        Data {
            outcome: self.outcome(),
            judge: &self.judge,
            images_left_out: self.left_images_out(),
            subjects: subjects.collect(),
            omissions,
        }
    }

    fn page(&self) -> Page {
        let count = |outcome| self.reviews.iter().filter(|review| review.verdict.outcome == outcome).count();
        let counts = [Outcome::Refused, Outcome::Undecided, Outcome::Passed].map(|outcome| (count(outcome), outcome));
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, outcome)| format!("{count} {outcome}"))
            .collect();
        let counts = if counts.is_empty() { "Passed, with no plugin to judge".to_owned() } else { counts.join(", ") };
        let telling = |review: &&Review| review.verdict.outcome == Outcome::Passed && needs_close_reading(review);
        let counts = match self.reviews.iter().filter(telling).count() {
            0 => counts,
            telling => format!("{counts}, {telling} to read closely"),
        };
        let judged = if self.reviews.is_empty() {
            format!("{} was not needed", self.judge)
        } else {
            format!("judged by {}", self.judged_by())
        };
        let judged = if self.left_images_out() { format!("{judged}; {IMAGES_LEFT_OUT}") } else { judged };
        let conclusion = Line::new(self.outcome(), counts).aside(judged);
        let commits = self.commits.as_ref().and_then(next_steps::for_commits);
        Page {
            annotations: self.reviews.iter().flat_map(annotations).collect(),
            ..Page::new(self.reviews.iter().map(section).chain(commits), conclusion)
        }
    }
}

fn is_change(review: &Review) -> bool {
    !review.comparison.changes.is_empty()
}

fn needs_close_reading(review: &Review) -> bool {
    is_change(review) && !review.is_routine()
}

/// One subject: its verdict, what is wrong with it, and what it changes.
pub(super) fn section(review: &Review) -> Section {
    let Review { subject, verdict, .. } = review;
    let change = if subject.change == ChangeKind::Other { String::new() } else { subject.change.to_string() };
    let title = [subject.key.id.clone(), change, subject.movement()]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let mut asides = Vec::from_iter((!verdict.assertions.is_empty()).then(|| format!("proofs {}", verdict.tally())));
    if is_change(review) && verdict.outcome == Outcome::Passed {
        let reasons = review.why_not_routine();
        asides.push(if reasons.is_empty() {
            "routine".to_owned()
        } else {
            format!("not routine: {}", reasons.join(", "))
        });
    }
    let heading = Line::new(verdict.outcome, format!("{title}: {}", verdict.outcome)).aside(asides.join("; "));

    let mut groups = summary(review);
    if let Some(next_steps) = next_steps::for_review(review) {
        groups.insert(1, next_steps);
    }
    if subject.key.kind == SubjectKind::Plugin && !verdict.assertions.is_empty() {
        let assertions = verdict.assertions.iter();
        let lines = assertions.map(|it| Line::new(it.outcome, &it.id).aside(format!("{}, {}", it.kind, it.outcome)));
        groups.push(Group::new("Assertions", Weight::Background, lines));
    }
    if let (SubjectKind::Plugin, Some(manifest)) = (subject.key.kind, verdict.manifest) {
        let mut digests = vec![Line::new(Mark::NOTE, format!("manifest {manifest}"))];
        digests.extend(verdict.tree.map(|tree| Line::new(Mark::NOTE, format!("tree {tree}"))));
        groups.push(Group::new("Digests", Weight::Background, digests));
    }
    Section {
        urgent: verdict.outcome != Outcome::Passed || needs_close_reading(review),
        groups,
        ..Section::new(heading, [])
    }
}

/// A plugin's files are not in the catalogue, so what is found in them is pinned to the line that lists it.
fn annotations(review: &Review) -> Vec<(String, Finding)> {
    let verdict = &review.verdict;
    let listed_in = verdict.key.file();
    let relocate = |finding: &Finding| {
        let in_catalogue = finding
            .path
            .as_deref()
            .is_some_and(|path| matches!(Part::of(path), Part::Entry(_) | Part::Bundle | Part::Copy(_)));
        let Some(file) = listed_in.as_ref().filter(|_| !in_catalogue) else { return finding.clone() };
        let message =
            finding.location().map_or_else(|| finding.message.clone(), |at| format!("{at}: {}", finding.message));
        Finding { message, ..finding.clone().at(file, verdict.line.unwrap_or(1)) }
    };
    let mut found: Vec<Finding> =
        verdict.findings.iter().filter(|finding| finding.severity != Severity::Note).map(relocate).collect();
    let telling: Vec<&Change> =
        review.comparison.changes.iter().filter(|change| change.effect <= Effect::Weakens).collect();
    if let (Some(worst), Some(file)) = (telling.first(), &listed_in) {
        let message = match telling.len() - 1 {
            0 => worst.summary.clone(),
            more => format!("{} (and {})", worst.summary, counted(more, "more such change")),
        };
        let notice = Finding {
            code: worst.effect.into(),
            severity: Severity::Note,
            stage: crate::finding::Stage::Catalogue,
            message,
            remedy: "The step summary lists them.".into(),
            path: Some(file.clone()),
            line: verdict.line,
        };
        found.push(notice);
    }
    found.into_iter().map(|finding| (verdict.key.id.clone(), finding)).collect()
}
