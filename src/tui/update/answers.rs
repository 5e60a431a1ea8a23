//! Takes in what the jobs found. An answer whose job id nothing holds is late, and is dropped.

use std::sync::Arc;

use super::{conversation, dialogs, diffs, forms, image_files, merging, polling, tools, writing};
use crate::error::Error;
use crate::report::marks::Mark;
use crate::report::{Line, Triage};
use crate::review::queue::{Item, Queue, Source};
use crate::review::{CommitStatus, Listed};
use crate::tui::message::{Answer, Decision, JobId};
use crate::tui::rows::Row;
use crate::tui::state::{Dialog, Focus, PendingTask, QueueRow, State, Step, Tab};

pub(super) fn receive(state: &mut State, job_id: JobId, answer: Answer) {
    let holds = |held: Option<JobId>| held == Some(job_id);
    if let Answer::Tools(tools, judge) = answer {
        (state.tools, state.judge) = (tools, judge);
    } else if holds(state.refresh.map(|refresh| refresh.job_id)) {
        refreshed(state, answer);
    } else if holds(state.poll) {
        if let Answer::Listed(queue) = answer {
            polling::changed(state, queue);
        }
    } else if state.conversations.values().any(|conversation| holds(conversation.job_id)) {
        conversation::arrived(state, job_id, answer);
    } else if holds(state.install.as_ref().map(|install| install.job_id)) {
        tools::installed(state, answer);
    } else if holds(state.task.as_ref().map(|task| task.job_id)) {
        task_done(state, answer);
    } else if matches!(state.dialog, Some(Dialog::Waiting { job_id: awaited, .. }) if awaited == job_id) {
        dialogs::previewed(state, answer);
    } else if state.pane.open_files.values().any(|file| file.job_id == job_id) {
        diffs::arrived(state, job_id, answer);
    } else if let Some(at) = state.list.rows.iter().position(|row| holds(row.job_id)) {
        state.pane.stale |= state.list.current.as_ref().is_some_and(|current| state.list.rows[at].goes_with(current));
        reviewed(&mut state.list.rows[at], answer);
    } else if let Some(row) = state.list.rows.iter_mut().find(|row| holds(row.image_files.job_id())) {
        state.pane.stale |= state.list.current.as_ref() == Some(&row.key);
        image_files::receive(row, answer);
    } else if state.list.rows.iter().any(|row| holds(row.commit_status_job)) {
        commit_status_arrived(state, job_id, answer);
    } else if let Answer::Failed(error) = answer
        && job_id == JobId::UNTRACKED
    {
        state.status = Some((&error).into());
    }
}

fn refreshed(state: &mut State, answer: Answer) {
    let Some(refresh) = &mut state.refresh else { return };
    match answer {
        Answer::Listed(queue) => listed(state, queue),
        Answer::Scanning(origins) => (refresh.origins, refresh.scanned, state.queue.folded) = (Some(origins), 0, 0),
        Answer::Scanned(subject, scan) => {
            refresh.scanned += 1;
            state.pane.stale |= state.list.current.as_ref().is_some_and(|current| current.subject == subject);
            let item = state.queue.absorb(scan);
            return state.list.set_origin(subject, item, state.focus == Focus::Review);
        }
        Answer::Failed(error) => {
            state.queue.gaps.push(error);
            state.refresh = None;
        }
        _ => state.refresh = None,
    }
    if state.refresh.is_none() && state.status.is_none() {
        state.status = state.queue.gaps.first().map(Into::into);
    }
    state.pane.stale = true;
}

pub(super) fn listed(state: &mut State, queue: Queue) {
    let base_moved = queue.base.tip != state.queue.base.tip;
    state.listing_gaps = queue.gaps.len();
    state.queue = queue;
    if let Some(row) = state.list.current()
        && matches!(row.item.source, Source::Pull(_))
        && state.status.is_none()
    {
        let label = row.item.source.label();
        if state.queue.items.iter().all(|item| item.source.label() != label) {
            state.notify(Mark::WARNING, format!("{label} has left the queue"));
        }
    }
    state.list.set_contributions(&state.queue.items);
    let (queue, current) = (&state.queue, &mut state.list.current);
    state.list.rows.retain(|QueueRow { item, key, .. }| {
        let listed_as_before = || Listed::in_catalogue(&queue.catalogue, &item.subject.key) == item.subject.old;
        let superseded = item.source.is_origin() && queue.proposes(&item.subject);
        if superseded && current.as_ref() == Some(key) {
            // The cursor follows a revision from its origin to the branch that was written for it.
            let written =
                queue.items.iter().find(|it| it.subject.key == key.subject && it.subject.to() == item.subject.to());
            *current = written.map(Item::key);
        }
        !superseded && (!item.source.is_origin() || !base_moved || listed_as_before())
    });
    if base_moved || state.refresh.is_some_and(|refresh| refresh.again) {
        state.list.judge_again();
        state.conversations.values_mut().for_each(|conversation| conversation.asked_at = None);
    }
}

fn reviewed(row: &mut QueueRow, answer: Answer) {
    match answer {
        Answer::Documents(documents) => row.documents = documents,
        Answer::Fetched => row.step = Step::Checking,
        Answer::Reviewed { review, documents, since_read, last } => {
            row.step = if last { Step::Done } else { Step::Provisional };
            row.routine = review.is_routine();
            row.triage = Some(Triage::of(&row.item, &review));
            (row.documents, row.since_read) = (documents, since_read);
            row.documents.extend_from_slice(row.image_files.documents());
            (row.review, row.failure) = (Some(Arc::new(*review)), None);
            row.selected &= !last || row.routine;
        }
        Answer::Failed(error) => {
            (row.step, row.routine, row.selected) = (Step::Done, false, false);
            row.triage = Some(Triage::of_failure(&error));
            (row.review, row.failure) = (None, Some(error));
        }
        _ => {}
    }
}

fn commit_status_arrived(state: &mut State, job_id: JobId, answer: Answer) {
    let commit_status = match answer {
        Answer::CommitStatus(commit_status) => commit_status,
        Answer::Failed(error) => CommitStatus::unknown(error),
        _ => return,
    };
    for row in state.list.rows.iter_mut().filter(|row| row.commit_status_job == Some(job_id)) {
        state.pane.stale |= state.list.current.as_ref() == Some(&row.key);
        row.commit_status = Some(commit_status.clone());
    }
}

fn task_done(state: &mut State, answer: Answer) {
    let Some(PendingTask { decision, form, .. }) = state.task.take() else { return };
    match answer {
        Answer::Proposed(item) => {
            let picked_from = match state.list.current() {
                Some(_) if form.is_some() || state.pane.tab != Tab::Log => None,
                Some(row) if row.item.source.is_origin() => row.picked_from.clone(),
                row => row.map(|row| row.key.clone()),
            };
            state.list.show(item, true);
            if let Some(row) = state.list.current_mut() {
                row.picked_from = picked_from;
            }
            (state.focus, state.pane.stale) = (Focus::Review, true);
        }
        Answer::Acted(done) => {
            state.notify(Mark::DONE, done);
            match &decision {
                Some(Decision::Send(item, remark, text)) => writing::sent(state, item, remark, text),
                _ => state.list.clear_selection(),
            }
            state.focus = Focus::Queue;
            state.start_refresh(false);
        }
        Answer::Merges(merges) => {
            let tried = if let Some(Decision::Accept(tried)) = decision { tried } else { Vec::new() };
            merging::tried(state, merges, tried.iter().any(|request| request.waiting_for.is_none()));
        }
        Answer::Failed(error) => {
            if matches!(decision, Some(Decision::Accept(_))) {
                state.merges.clear();
            }
            match form {
                Some(form) if state.dialog.is_none() && !state.typing => {
                    forms::reopen(state, form, vec![(&error).into()])
                }
                _ => failed(state, &error),
            }
            // The usual cause is that something moved, which the reviewer should see next.
            // Only a decision looks at the origins again, and so can have overturned a verdict.
            state.start_refresh(decision.is_some());
        }
        _ => {}
    }
}

pub(super) fn failed(state: &mut State, error: &Error) {
    not_done(state, vec![error.into()]);
}

/// In a dialog, so that it is read whole; unless that would throw away what is being typed.
pub(super) fn not_done(state: &mut State, reasons: Vec<Line>) {
    if matches!(state.dialog, None | Some(Dialog::Waiting { .. })) && !state.typing {
        state.dialog = Some(Dialog::sheet("Not done", reasons.into_iter().map(Row::new).collect()));
    } else {
        state.status = reasons.into_iter().next();
    }
}
