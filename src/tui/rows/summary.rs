//! The Summary tab: the verdict, then the changes with the most dangerous first.

use super::{Row, conversation, missing, section, unready};
use crate::finding::Outcome;
use crate::forge::CiState;
use crate::report::marks::Mark;
use crate::report::summary::{summary, verdict};
use crate::report::{Line, Weight};
use crate::review::queue::{ItemKey, Source};
use crate::review::{CommitStatus, Review, SinceRead};
use crate::text::{age, listed};
use crate::tui::state::{QueueRow, State};

pub(super) fn rows(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let mut rows = conversation::leading(state, queue_row);
    rows.extend(unready(queue_row));
    if let Some(review) = &queue_row.review {
        rows.push(Row::new(verdict(review)));
        let (to_fix, rest): (Vec<_>, Vec<_>) =
            summary(review).into_iter().partition(|group| group.weight == Weight::ToFix);
        rows.extend(to_fix.into_iter().flat_map(|group| group.lines).map(Row::new));
        rows.extend(conversation::failed_checks(queue_row));
        if let Some(since) = &queue_row.since_read {
            section(&mut rows, format!("New since you read {}", since.head.short()), since_read(since));
        }
        section(&mut rows, "Accepted together with", telling_partners(state, &queue_row.key));
        for group in rest {
            section(&mut rows, group.title, group.lines.into_iter().flat_map(Line::in_parts).map(Row::new));
        }
    }
    section(&mut rows, "Where it comes from", source(state, queue_row));
    section(&mut rows, "In its author's words", conversation::description(state, queue_row));
    rows.extend(missing(state));
    rows
}

fn since_read(since: &SinceRead) -> Vec<Row> {
    let mut rows = Vec::new();
    if !since.others.is_empty() {
        rows.push(Row::said(Mark::WARNING, format!("It has new changes to {}", listed(&since.others, 8))));
    }
    match since.changes.as_deref() {
        None => rows.push(Row::said(Mark::WARNING, "What you read is gone from its history, so read it whole")),
        Some([]) => rows.push(Row::said(Mark::NOTE, "This plugin is as it was; any other file that changed is unread")),
        Some(changes) => rows.extend(changes.iter().map(Line::from).flat_map(Line::in_parts).map(Row::new)),
    }
    rows
}

/// The contribution's other plugins that pass and are not routine. One that does not pass holds this one back.
fn telling_partners(state: &State, key: &ItemKey) -> Vec<Row> {
    let partners = state.list.rows.iter().filter(|other| other.goes_with(key) && other.key != *key && !other.routine);
    let mut reviews: Vec<_> = partners.filter_map(|other| other.review.as_ref()).collect();
    reviews.retain(|review| review.verdict.outcome == Outcome::Passed);
    reviews.sort_by_key(|review| review.comparison.worst());
    let worst = |review: &Review| match review.comparison.most_telling() {
        Some(change) => Line::new(change.effect, &change.summary),
        None => verdict(review),
    };
    reviews.into_iter().map(|review| Row::new(worst(review).aside(&review.subject.key.id))).collect()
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
