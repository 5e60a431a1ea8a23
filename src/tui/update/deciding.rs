//! Keys that lead to a decision. Each ends in a dialog that must be confirmed.

use super::dialogs::await_preview;
use super::{forms, merging};
use crate::catalogue::Commit;
use crate::report::marks::Mark;
use crate::review::Listed;
use crate::review::draft::{ChangeRequest, Revision};
use crate::review::queue::Item;
use crate::tui::keys::Action;
use crate::tui::message::{Effect, Intent, Proposing};
use crate::tui::rows::Link;
use crate::tui::state::State;

pub(super) fn accept(state: &mut State) {
    match state.list.current().map(|row| row.item.clone()) {
        _ if merging::begin_selected(state) => {}
        Some(item) if item.source.is_origin() => bump_one(state, &item),
        Some(item) => merging::begin(state, item),
        None => {}
    }
}

pub(super) fn bump(state: &mut State) {
    let selected = state.list.rows.iter().filter(|row| row.selected && row.item.source.is_origin());
    let batch: Vec<ChangeRequest> = selected.filter_map(|row| request(&row.item, row.item.subject.to()?)).collect();
    if !batch.is_empty() {
        await_preview(state, Intent::Write(batch), "Judging the selection");
    } else if let Some(item) = state.list.current().map(|row| row.item.clone()) {
        bump_one(state, &item);
    }
}

pub(super) fn remove(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let request = match &row.item.subject.old {
        Some(Listed::Entry(entry)) => ChangeRequest::Remove { id: entry.id.to_string() },
        Some(Listed::Pin(pin)) => ChangeRequest::Unpin { id: pin.id.to_string() },
        None => {
            return state.notify(Mark::WARNING, "The default branch does not list this, so there is nothing to remove");
        }
    };
    await_preview(state, Intent::Write(vec![request]), "Judging");
}

/// To the commit under the cursor in the log, and elsewhere to the revision under review.
fn bump_one(state: &mut State, item: &Item) {
    let link = state.pane.rows.get(state.pane.cursor()).and_then(|row| row.link.as_ref());
    let to = if let Some(Link::Commit(commit)) = link { Some(*commit) } else { item.subject.to() };
    let Some(to) = to else {
        return state.notify(Mark::WARNING, "This change names no revision to move to");
    };
    match &item.subject.old {
        Some(Listed::Pin(pin)) if item.is_the_trains() || item.proposal.before.moves_by_train(&pin.id) => {
            state.notify(Mark::REFUSED, format!("{} builds an image, so only the release train moves its pin", pin.id));
        }
        Some(Listed::Pin(pin)) => forms::begin_pin(state, pin.origin.clone(), Revision::Commit(to)),
        _ if item.source.is_origin() && item.subject.to() == Some(to) && !item.proposal.files.is_empty() => {
            await_preview(state, Intent::WriteReviewed(item.proposal.clone()), "Judging");
        }
        _ => match request(item, to) {
            Some(request) => await_preview(state, Intent::Write(vec![request]), "Judging"),
            None => {
                let key = state.keymap.label(Action::NewPin);
                state.notify(Mark::WARNING, format!("This pin is new; press {key} to pin a plugin"));
            }
        },
    }
}

fn request(item: &Item, to: Commit) -> Option<ChangeRequest> {
    let to = Revision::Commit(to);
    match (&item.subject.old, &item.subject.new) {
        (Some(listed), _) => Some(ChangeRequest::moving(listed, to)),
        (None, Some(Listed::Entry(entry))) => Some(ChangeRequest::Add { origin: entry.origin.clone(), to }),
        (None, _) => None,
    }
}

pub(super) fn review_commit(state: &mut State, commit: Commit) {
    let Some(subject) = state.list.current().map(|row| &row.item.subject) else { return };
    let to = Revision::Commit(commit);
    match (subject.old.clone(), &subject.new) {
        (Some(listed), _) => propose(state, Proposing::Move(listed, to)),
        (None, Some(new)) => propose(state, Proposing::Add(new.origin().clone(), to)),
        (None, None) => {}
    }
}

pub(super) fn propose(state: &mut State, proposing: Proposing) {
    state.start_task(Effect::Propose(state.queue.catalogue.clone(), proposing), "asking the origin");
}
