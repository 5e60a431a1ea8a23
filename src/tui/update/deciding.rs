//! Keys that lead to a decision. Each ends in a dialog that must be confirmed.

use super::dialogs::await_preview;
use super::{forms, merging};
use crate::catalogue::Commit;
use crate::report::marks::Mark;
use crate::review::Listed;
use crate::review::draft::{ChangeRequest, Revision};
use crate::review::queue::{Item, Source};
use crate::tui::keys::Action;
use crate::tui::message::{Effect, Intent, Proposing};
use crate::tui::rows::Link;
use crate::tui::state::{Dialog, Field, FieldName, Form, Purpose, State};

pub(super) fn begin(state: &mut State, action: Action) {
    let form = match action {
        Action::Add => Form::new("Review a new plugin", Purpose::Add, [Field::blank(FieldName::Origin)]),
        Action::OpenPlugin => Form::new("Open a listed plugin", Purpose::OpenPlugin, [Field::blank(FieldName::Id)]),
        Action::NewPin => {
            Form::new("Pin a new plugin, at its latest commit", Purpose::NewPin, [Field::blank(FieldName::Origin)])
        }
        Action::MoveTarget => {
            let now =
                state.queue.catalogue.target.as_ref().map(|target| format!(" from lemonfiber {}", target.short()));
            Form::new(
                format!("Move the target{}", now.unwrap_or_default()),
                Purpose::MoveTarget,
                [Field::blank(FieldName::Target)],
            )
        }
        _ => return await_preview(state, Intent::Release, "Checking every listed plugin"),
    };
    state.dialog = Some(Dialog::Form(form));
}

pub(super) fn about_current(state: &mut State, action: Action) {
    if action == Action::Accept && merging::begin_selected(state) {
        return;
    }
    let selected =
        state.list.rows.iter().filter(|row| row.selected && row.item.source.is_origin()).map(|row| &row.item);
    let batch: Vec<ChangeRequest> = selected.filter_map(|item| request(item, item.subject.to()?)).collect();
    if action == Action::Bump && !batch.is_empty() {
        return await_preview(state, Intent::Write(batch), "Judging the selection");
    }
    let Some(row) = state.list.current() else { return };
    let item = row.item.clone();
    match (action, &item.source) {
        (Action::Accept, Source::Origin { .. }) | (Action::Bump, _) => bump(state, &item),
        (Action::Accept, _) => merging::begin(state, item),
        _ => match &item.subject.old {
            Some(Listed::Entry(entry)) => {
                await_preview(state, Intent::Write(vec![ChangeRequest::Remove { id: entry.id.to_string() }]), "Judging")
            }
            Some(Listed::Pin(pin)) => {
                await_preview(state, Intent::Write(vec![ChangeRequest::Unpin { id: pin.id.to_string() }]), "Judging")
            }
            None => state.notify(Mark::WARNING, "The default branch does not list this, so there is nothing to remove"),
        },
    }
}

/// To the commit under the cursor in the log, and elsewhere to the revision under review.
fn bump(state: &mut State, item: &Item) {
    let in_log = state.pane.rows.get(state.pane.cursor()).and_then(|row| match row.link {
        Some(Link::Commit(commit)) => Some(commit),
        _ => None,
    });
    let Some(to) = in_log.or(item.subject.to()) else {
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
            None => state.notify(
                Mark::WARNING,
                format!("This pin is new; press {} to pin a plugin", state.keymap.label(Action::NewPin)),
            ),
        },
    }
}

fn request(item: &Item, to: Commit) -> Option<ChangeRequest> {
    match (&item.subject.old, &item.subject.new) {
        (Some(listed), _) => Some(ChangeRequest::moving(listed, Revision::Commit(to))),
        (None, Some(Listed::Entry(entry))) => {
            Some(ChangeRequest::Add { origin: entry.origin.clone(), to: Revision::Commit(to) })
        }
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
