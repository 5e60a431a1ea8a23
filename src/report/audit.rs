//! The report of `--ci` and `check`.

use serde::Serialize;

use super::marks::Mark;
use super::summary::{IMAGES_LEFT_OUT, summary};
use super::{Group, Line, Page, Report, Section, Weight, lists_plugins, next_steps};
use crate::catalogue::Commit;
use crate::diff::{Change, Effect, Flow};
use crate::finding::{Finding, Outcome, Severity, Stage};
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
    from: Option<Commit>,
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
        Data {
            outcome: self.outcome(),
            judge: &self.judge,
            images_left_out: self.left_images_out(),
            subjects: subjects.collect(),
            omissions: self.commits.as_ref().map(CommitStatus::omissions),
        }
    }

    fn page(&self) -> Page {
        let mut judged = format!("judged by {}", self.judged_by());
        if self.reviews.is_empty() {
            judged = format!("{} was not needed", self.judge);
        }
        if self.left_images_out() {
            judged += &format!("; {IMAGES_LEFT_OUT}");
        }
        let conclusion = Line::new(self.outcome(), counts(&self.reviews)).aside(judged);
        let commits = self.commits.as_ref().and_then(next_steps::for_commits);
        Page {
            annotations: self.reviews.iter().flat_map(annotations).collect(),
            ..Page::new(self.reviews.iter().map(section).chain(commits), conclusion)
        }
    }
}

fn counts(reviews: &[Review]) -> String {
    let mut counts = Vec::new();
    for outcome in [Outcome::Refused, Outcome::Undecided, Outcome::Passed] {
        let count = reviews.iter().filter(|review| review.verdict.outcome == outcome).count();
        if count > 0 {
            counts.push(format!("{count} {outcome}"));
        }
    }
    let to_read = reviews.iter().filter(|review| passes_but_needs_reading(review)).count();
    if to_read > 0 {
        counts.push(format!("{to_read} to read closely"));
    }
    if counts.is_empty() { "Passed, with no plugin to judge".to_owned() } else { counts.join(", ") }
}

fn is_change(review: &Review) -> bool {
    !review.comparison.changes.is_empty()
}

fn passes_but_needs_reading(review: &Review) -> bool {
    review.verdict.outcome == Outcome::Passed && is_change(review) && !review.is_routine()
}

/// One subject: its verdict, what is wrong with it, and what it changes.
pub(super) fn section(review: &Review) -> Section {
    let Review { subject, verdict, .. } = review;
    let change = if subject.change == ChangeKind::Other { String::new() } else { subject.change.to_string() };
    let mut title = vec![subject.key.id.clone(), change, subject.movement()];
    title.retain(|part| !part.is_empty());
    let mut asides = Vec::new();
    if !verdict.assertions.is_empty() {
        asides.push(format!("proofs {}", verdict.tally()));
    }
    let needs_reading = passes_but_needs_reading(review);
    if needs_reading {
        asides.push(format!("not routine: {}", review.why_not_routine().join(", ")));
    } else if is_change(review) && verdict.outcome == Outcome::Passed {
        asides.push("routine".to_owned());
    }
    let heading =
        Line::new(verdict.outcome, format!("{}: {}", title.join(" "), verdict.outcome)).aside(asides.join("; "));

    let mut groups = summary(review);
    groups.extend(next_steps::for_review(review));
    groups.sort_by_key(|group| group.weight);
    if subject.key.kind == SubjectKind::Plugin && !verdict.assertions.is_empty() {
        groups.push(Group::new("Assertions", Weight::Background, verdict.assertions.iter().map(Line::from)));
    }
    if let (SubjectKind::Plugin, Some(manifest)) = (subject.key.kind, verdict.manifest) {
        let mut digests = vec![Line::new(Mark::NOTE, format!("manifest {manifest}"))];
        digests.extend(verdict.tree.map(|tree| Line::new(Mark::NOTE, format!("tree {tree}"))));
        groups.push(Group::new("Digests", Weight::Background, digests));
    }
    Section { urgent: verdict.outcome != Outcome::Passed || needs_reading, groups, ..Section::new(heading, []) }
}

/// A plugin's files are not in the catalogue, so what is found in them is pinned to the line that lists it.
fn annotations(review: &Review) -> Vec<(String, Finding)> {
    let verdict = &review.verdict;
    let listed_in = verdict.key.file();
    let mut found = Vec::new();
    for finding in verdict.findings.iter().filter(|finding| finding.severity != Severity::Note) {
        let mut finding = finding.clone();
        if let Some(file) = &listed_in
            && !finding.path.as_deref().is_some_and(lists_plugins)
        {
            if let Some(at) = finding.location() {
                finding.message = format!("{at}: {}", finding.message);
            }
            finding = finding.at(file, verdict.line.unwrap_or(1));
        }
        found.push(finding);
    }
    let telling: Vec<&Change> =
        review.comparison.changes.iter().filter(|change| change.effect <= Effect::Weakens).collect();
    if let (Some(worst), Some(file)) = (telling.first(), &listed_in) {
        let message = match telling.len() - 1 {
            0 => worst.summary.clone(),
            more => format!("{} (and {})", worst.summary, counted(more, "more such change")),
        };
        found.push(Finding {
            code: worst.effect.into(),
            severity: Severity::Note,
            stage: Stage::Catalogue,
            message,
            remedy: "The step summary lists them.".into(),
            path: Some(file.clone()),
            line: verdict.line,
        });
    }
    found.into_iter().map(|finding| (verdict.key.id.clone(), finding)).collect()
}
