//! Takes in what the jobs found. An answer whose ticket nothing holds is late, and is dropped.

use std::sync::Arc;

use super::{dialogs, reading, tools};
use crate::error::Error;
use crate::report::marks::Mark;
use crate::review::queue::{Queue, Source};
use crate::review::{Listed, Submission};
use crate::tui::message::{Answer, Deed, Ticket};
use crate::tui::rows::Row;
use crate::tui::state::{Dialog, Dossier, Focus, State, Step};

pub(super) fn receive(state: &mut State, ticket: Ticket, answer: Answer) {
    let holds = |held: Option<Ticket>| held == Some(ticket);
    if let Answer::Tools(found, judge) = answer {
        tools::looked(state, found, judge);
    } else if holds(state.refresh.map(|refresh| refresh.ticket)) {
        refreshed(state, answer);
    } else if holds(state.install.as_ref().map(|install| install.ticket)) {
        tools::installed(state, answer);
    } else if holds(state.errand.as_ref().map(|errand| errand.ticket)) {
        errand_done(state, answer);
    } else if matches!(state.dialog, Some(Dialog::Waiting { ticket: awaited, .. }) if awaited == ticket) {
        dialogs::previewed(state, answer);
    } else if state.pane.loaded.values().any(|loaded| loaded.ticket == ticket) {
        reading::loaded(state, ticket, answer);
    } else if let Some(at) = state.board.dossiers.iter().position(|dossier| holds(dossier.ticket)) {
        let dossier = &state.board.dossiers[at];
        state.pane.stale |=
            state.board.current().is_some_and(|current| current.key == dossier.key || current.is_partner_of(dossier));
        reviewed(&mut state.board.dossiers[at], answer);
    } else if state.board.dossiers.iter().any(|dossier| holds(dossier.submission_ticket)) {
        submitted(state, ticket, answer);
    } else if let Answer::Failed(error) = answer
        && ticket == Ticket::CHORE
    {
        state.status = Some((&error).into());
    }
}

fn refreshed(state: &mut State, answer: Answer) {
    let Some(refresh) = &mut state.refresh else { return };
    match answer {
        Answer::Listed(queue) => listed(state, queue),
        Answer::Scanning(origins) => refresh.origins = Some(origins),
        Answer::Scanned(subject, scan) => {
            refresh.scanned += 1;
            state.pane.stale |= state.board.current.as_ref().is_some_and(|current| current.subject == subject);
            let item = state.queue.absorb(scan);
            return state.board.set_origin(subject, item, state.focus == Focus::Review);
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

fn listed(state: &mut State, queue: Queue) {
    let base_moved = queue.base.tip != state.queue.base.tip;
    state.queue = queue;
    let open =
        state.board.current().map(|dossier| &dossier.item.source).filter(|source| matches!(source, Source::Pull(_)));
    let gone =
        open.map(Source::label).filter(|label| state.queue.items.iter().all(|item| item.source.label() != *label));
    if let Some(label) = gone.filter(|_| state.status.is_none()) {
        state.say(Mark::WARNING, format!("{label} has left the queue"));
    }
    state.board.set_contributions(&state.queue.items);
    let (queue, current) = (&state.queue, &mut state.board.current);
    state.board.dossiers.retain(|Dossier { item, key, .. }| {
        let listed_as_before = || Listed::in_catalogue(&queue.catalogue, &item.subject.key) == item.subject.old;
        let superseded = item.source.is_origin() && queue.proposes(&item.subject);
        if superseded && current.as_ref() == Some(key) {
            // The cursor follows a revision from its origin to the branch that was written for it.
            *current = queue
                .items
                .iter()
                .find(|other| other.subject.key == item.subject.key && other.subject.to() == item.subject.to())
                .map(|other| other.key());
        }
        !superseded && (!item.source.is_origin() || !base_moved || listed_as_before())
    });
    if base_moved || state.refresh.is_some_and(|refresh| refresh.again) {
        state.board.judge_again();
    }
}

fn reviewed(dossier: &mut Dossier, answer: Answer) {
    match answer {
        Answer::Documents(documents) => dossier.documents = documents,
        Answer::Fetched => dossier.step = Step::Checking,
        Answer::Reviewed { review, documents, since_read, last } => {
            dossier.step = if last { Step::Done } else { Step::AskingPinnedJudge };
            (dossier.routine, dossier.headline) = (review.is_routine(), review.headline());
            (dossier.documents, dossier.since_read) = (documents, since_read);
            (dossier.review, dossier.failure) = (Some(Arc::new(*review)), None);
            dossier.selected &= !last || dossier.routine;
        }
        Answer::Failed(error) => {
            (dossier.step, dossier.routine, dossier.selected) = (Step::Done, false, false);
            (dossier.review, dossier.headline, dossier.failure) = (None, error.outcome.to_string(), Some(error));
        }
        _ => {}
    }
}

fn submitted(state: &mut State, ticket: Ticket, answer: Answer) {
    let submission = match answer {
        Answer::Submission(submission) => submission,
        Answer::Failed(error) => Submission::unknown(error),
        _ => return,
    };
    for dossier in state.board.dossiers.iter_mut().filter(|dossier| dossier.submission_ticket == Some(ticket)) {
        state.pane.stale |= state.board.current.as_ref() == Some(&dossier.key);
        dossier.submission = Some(submission.clone());
    }
}

fn errand_done(state: &mut State, answer: Answer) {
    let deed = state.errand.take().and_then(|errand| errand.deed);
    match answer {
        Answer::Proposed(item) => {
            state.board.show(item, true);
            (state.focus, state.pane.stale) = (Focus::Review, true);
        }
        Answer::Acted(done) => {
            state.say(Mark::DONE, done);
            if let Some(Deed::RequestChanges(item, _)) = deed {
                state.drafts.remove(&item.source.label());
            }
            state.board.dossiers.iter_mut().for_each(|dossier| dossier.selected = false);
            state.focus = Focus::Queue;
            state.start_refresh(false);
        }
        Answer::Failed(error) => {
            failed(state, &error);
            // The usual cause is that something moved, which the reviewer should see next.
            // Only a deed looks at the origins again, and so can have overturned a verdict.
            state.start_refresh(deed.is_some());
        }
        _ => {}
    }
}

/// In a dialog, so that it is read whole; unless that would throw away what is being typed.
pub(super) fn failed(state: &mut State, error: &Error) {
    if matches!(state.dialog, None | Some(Dialog::Waiting { .. })) && !state.typing {
        state.dialog = Some(Dialog::sheet("Not done", vec![Row::new(error)]));
    } else {
        state.status = Some(error.into());
    }
}
