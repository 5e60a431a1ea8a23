//! The Summary tab: the verdict, then the changes with the most dangerous first.

use unicode_width::UnicodeWidthStr;

use super::{EFFECTS, Row, missing, section, unready};
use crate::diff::{Change, Effect, Flow, FlowStatus};
use crate::finding::{Outcome, Severity};
use crate::forge::CiState;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::review::queue::Source;
use crate::review::{CommitStatus, Review};
use crate::text::{age, listed};
use crate::tui::state::{LastRead, QueueRow, State};

const DESCRIPTION_LINES: usize = 8;

pub(super) fn rows(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let mut rows = Vec::from_iter(unready(queue_row));
    if let Some(review) = &queue_row.review {
        rows.push(Row::new(verdict(review)));
        let findings = |severity: fn(Severity) -> bool| {
            review.verdict.findings.iter().filter(move |finding| severity(finding.severity)).map(Row::of_finding)
        };
        rows.extend(findings(|severity| severity < Severity::Warning));
        if let Some(read) = &queue_row.last_read {
            section(&mut rows, format!("New since you read {}", read.head.short()), since_read(queue_row, read));
        }
        section(&mut rows, "Accepted together with", telling_partners(state, queue_row));
        let (grave, lesser) = review.comparison.grave_and_lesser();
        let (mut flows, mut warnings) = (Vec::new(), Vec::new());
        section(&mut flows, "Reach", reach(&review.comparison.flows));
        section(&mut warnings, "Worth a look", findings(|severity| severity == Severity::Warning));
        rows.extend(by_effect(review, &grave));
        // These two come before the lesser changes only when they hold something to weigh.
        if review.comparison.flows.iter().any(|flow| flow.status == FlowStatus::New) {
            rows.append(&mut flows);
        }
        if review.doubts().next().is_some() {
            rows.append(&mut warnings);
        }
        rows.extend([by_effect(review, &lesser), flows, warnings].concat());
    }
    section(&mut rows, "Where it comes from", source(state, queue_row));
    section(&mut rows, "In its author's words", description(&queue_row.item.source));
    rows.extend(missing(state));
    rows
}

fn by_effect(review: &Review, changes: &[Change]) -> Vec<Row> {
    let is_new = review.evidence.old.is_none() && review.evidence.new.is_some();
    let mut rows = Vec::new();
    for alike in changes.chunk_by(|a, b| a.effect == b.effect) {
        let heading = match EFFECTS.into_iter().find(|(effect, _)| *effect == alike[0].effect) {
            Some((Effect::Widens, _)) if is_new => "What it may do",
            found => found.map_or("", |(_, heading)| heading),
        };
        section(&mut rows, heading, alike.iter().map(Row::of_change));
    }
    rows
}

fn since_read(queue_row: &QueueRow, read: &LastRead) -> Vec<Row> {
    let others = queue_row.item.proposal.subjects.iter().filter(|subject| subject.key != queue_row.key.subject);
    let unread = others.filter(|subject| read.proposal.subject(&subject.key) != Some(subject));
    let unread = listed(unread.map(|subject| &subject.key.id), 8);
    let mut rows = Vec::from_iter(
        (!unread.is_empty()).then(|| Row::said(Mark::WARNING, format!("It has new changes to {unread}"))),
    );
    rows.extend(queue_row.since_read.iter().map(Row::of_change));
    if queue_row.since_read.is_empty() {
        rows.push(Row::said(Mark::NOTE, "This plugin is as it was; any other file that changed is unread"));
    }
    rows
}

/// The contribution's other plugins that pass and are not routine. One that does not pass holds this one back.
fn telling_partners(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let partners = state.list.rows.iter().filter(|other| other.is_partner_of(queue_row) && !other.routine);
    let mut reviews: Vec<_> = partners.filter_map(|other| other.review.as_ref()).collect();
    reviews.retain(|review| review.verdict.outcome == Outcome::Passed);
    reviews.sort_by_key(|review| review.comparison.worst());
    let worst = |review: &Review| match review.comparison.most_telling() {
        Some(change) => Line::new(change.effect, &change.summary),
        None => verdict(review),
    };
    reviews.into_iter().map(|review| Row::new(worst(review).aside(&review.subject.key.id))).collect()
}

pub(super) fn verdict(review: &Review) -> Line {
    let reasons = review.why_not_routine();
    match review.verdict.outcome {
        Outcome::Passed if review.comparison.changes.is_empty() => {
            Line::new(Mark::DONE, "Passes, at the revision that is listed")
        }
        Outcome::Passed if reasons.is_empty() => {
            let unread = if review.comparison.has_new_image() { "nobody has read the new image" } else { "" };
            Line::new(Mark::DONE, "Routine: it passes, and may do nothing new").aside(unread)
        }
        Outcome::Passed => Line::new(Mark::WARNING, format!("Passes, but is not routine: {}", reasons.join(", "))),
        Outcome::Undecided => Line::new(Mark::UNSURE, "Undecided"),
        Outcome::Refused => Line::new(Mark::REFUSED, "Refused"),
    }
}

/// Each value once, with an arrow to each place that it goes.
fn reach(flows: &[Flow]) -> Vec<Row> {
    let mut by_value: indexmap::IndexMap<String, Vec<&Flow>> = indexmap::IndexMap::new();
    for flow in flows {
        by_value.entry(flow.source.describe(&flow.value)).or_default().push(flow);
    }
    let width = by_value.keys().map(|value| value.width()).max().unwrap_or(0).min(32);
    let mut rows = Vec::new();
    for (value, flows) in &by_value {
        for (index, flow) in flows.iter().enumerate() {
            let (from, arrow) = match (index, flows.len() - index) {
                (0, 1) => (value.as_str(), "───▶"),
                (0, _) => (value.as_str(), "─┬─▶"),
                (_, 1) => ("", " └─▶"),
                _ => ("", " ├─▶"),
            };
            let notes = [
                (flow.status != FlowStatus::Kept).then(|| flow.status.to_string()),
                flow.outside.then(|| "leaves the machine".to_owned()),
            ];
            let notes = notes
                .into_iter()
                .chain([(!flow.sent).then(|| "allowed, but not sent".to_owned()), Some(flow.route.to_string())]);
            let line = Line::new(flow.status, format!("{from:width$} {arrow} {}", flow.to))
                .aside(notes.flatten().collect::<Vec<_>>().join(", "));
            let gone = flow.status == FlowStatus::Gone;
            rows.push(Row::new(line).linking(&flow.file, gone.then_some(flow.line), (!gone).then_some(flow.line)));
        }
    }
    rows
}

fn source(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let item = &queue_row.item;
    let mut lines = match &item.source {
        Source::Pull(pull) => {
            let age = age(pull.created_at);
            vec![Line::new(Mark::NOTE, format!("#{} {}", pull.number, pull.title)).aside(format!(
                "by {}, {age} old, at {}",
                pull.author,
                pull.head.short()
            ))]
        }
        Source::Branch(branch) => vec![
            Line::new(Mark::NOTE, format!("The branch {}", branch.label())).aside(format!("at {}", branch.tip.short())),
        ],
        Source::WorkTree => vec![Line::new(Mark::NOTE, "Changes in the work tree that are not committed")],
        Source::Origin { .. } => Vec::new(),
    };
    lines.extend(
        item.subject
            .new
            .iter()
            .chain(&item.subject.old)
            .take(1)
            .map(|listed| Line::new(Mark::NOTE, listed.origin().as_str())),
    );
    lines.extend(queue_row.commit_status.iter().flat_map(commit_status));
    lines.extend(state.queue.flags(item).into_iter().map(|flag| Line::new(Mark::WARNING, flag)));
    lines.into_iter().map(Row::new).collect()
}

/// The first lines of a pull request's description, less what its template put there.
fn description(source: &Source) -> Vec<Row> {
    let Source::Pull(pull) = source else { return Vec::new() };
    let is_telling = |line: &&str| !line.is_empty() && !line.starts_with("<!--") && !line.starts_with("- [");
    pull.description.lines().map(str::trim).filter(is_telling).take(DESCRIPTION_LINES).map(Row::plain).collect()
}

fn commit_status(commit_status: &CommitStatus) -> Vec<Line> {
    let ci = commit_status.ci.iter().map(|ci| match ci {
        Ok(ci) => Line::new(ci.overall, format!("CI: {}", ci.overall)).aside(match ci.judge {
            CiState::None => "the pinned judge has not run there".to_owned(),
            state => format!("the pinned judge there: {state}"),
        }),
        Err(error) => error.into(),
    });
    ci.chain(commit_status.omissions().into_iter().map(|omission| Line::new(Mark::WARNING, omission))).collect()
}
