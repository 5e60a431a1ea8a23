//! The Summary tab: the verdict, then the changes with the most dangerous first.

use super::{Row, add_missing, conversation, in_parts, section, unready};
use crate::finding::Outcome;
use crate::forge::{Ci, CiState};
use crate::report::marks::Mark;
use crate::report::summary::{summary, verdict};
use crate::report::{Line, Weight};
use crate::review::SinceRead;
use crate::review::queue::{ItemKey, Source};
use crate::text::{age, listed};
use crate::tui::state::{QueueRow, State};

pub(super) fn rows(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let mut rows = conversation::leading(state, queue_row);
    if let Some(review) = &queue_row.review {
        rows.push(Row::new(verdict(review)));
        let (to_fix, rest): (Vec<_>, Vec<_>) =
            summary(review).into_iter().partition(|group| group.weight == Weight::ToFix);
        rows.extend(to_fix.into_iter().flat_map(|group| group.lines).map(Row::new));
        rows.extend(conversation::failed_checks(queue_row));
        if let Some(since) = &queue_row.since_read {
            section(&mut rows, format!("New since you read {}", since.head.short()), since_read(since));
        }
        section(&mut rows, "Accepted together with", partner_rows(state, &queue_row.key));
        for group in rest {
            section(&mut rows, group.title, in_parts(group.lines));
        }
    } else {
        rows.push(unready(queue_row));
    }
    section(&mut rows, "Where it comes from", source(state, queue_row));
    section(&mut rows, "In its author's words", conversation::description(state, queue_row));
    add_missing(&mut rows, state);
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
        Some(changes) => rows.extend(in_parts(changes.iter().map(Line::from))),
    }
    rows
}

/// The contribution's other plugins that pass and are not routine. One that does not pass holds this one back.
fn partner_rows(state: &State, key: &ItemKey) -> Vec<Row> {
    let partners = state.list.rows.iter().filter(|other| other.goes_with(key) && other.key != *key && !other.routine);
    let mut reviews: Vec<_> = partners.filter_map(|other| other.review.as_ref()).collect();
    reviews.retain(|review| review.verdict.outcome == Outcome::Passed);
    reviews.sort_by_key(|review| review.comparison.worst());
    let mut rows = Vec::new();
    for review in reviews {
        let worst = review.comparison.most_telling().map(|change| Line::new(change.effect, &change.summary));
        rows.push(Row::new(worst.unwrap_or_else(|| verdict(review)).aside(&review.subject.key.id)));
    }
    rows
}

fn source(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let item = &queue_row.item;
    let mut lines = match &item.source {
        Source::Pull(pull) => {
            let aside = format!("by {}, {} old, at {}", pull.author, age(pull.created_at), pull.head.short());
            vec![Line::new(Mark::NOTE, format!("#{} {}", pull.number, pull.title)).aside(aside)]
        }
        Source::Branch(branch) => {
            let aside = format!("at {}", branch.tip.short());
            vec![Line::new(Mark::NOTE, format!("The branch {}", branch.label())).aside(aside)]
        }
        Source::WorkTree => vec![Line::new(Mark::NOTE, "Changes in the work tree that are not committed")],
        Source::Origin { .. } => Vec::new(),
    };
    if let Some(listed) = item.subject.new.as_ref().or(item.subject.old.as_ref()) {
        lines.push(Line::new(Mark::NOTE, listed.origin().as_str()));
    }
    if let Some(status) = &queue_row.commit_status {
        lines.extend(status.ci.as_ref().map(|ci| ci.as_ref().map_or_else(Line::from, ci_line)));
        lines.extend(status.omissions().into_iter().map(|omission| Line::new(Mark::WARNING, omission)));
    }
    lines.extend(state.queue.flags(item).into_iter().map(|flag| Line::new(Mark::WARNING, flag)));
    lines.into_iter().map(Row::new).collect()
}

fn ci_line(ci: &Ci) -> Line {
    Line::new(ci.overall, format!("CI: {}", ci.overall)).aside(match ci.judge {
        CiState::None => "the pinned judge has not run there".to_owned(),
        state => format!("the pinned judge there: {state}"),
    })
}
