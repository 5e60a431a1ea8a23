//! Accepting one contribution or several, and going on with those that wait for their checks.

use super::dialogs::await_preview;
use super::{answers, conversation, writing};
use crate::actions::decide::Merges;
use crate::actions::merge_pull::AcceptRequest;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::review::queue::Item;
use crate::text::listed;
use crate::tui::keys::Action;
use crate::tui::message::{Decision, Effect, Intent};
use crate::tui::state::{Field, FieldName, Focus, Purpose, State, draft_key};
use crate::user::DraftKind;

/// Whether there were selected pull requests to preview.
pub(super) fn begin_selected(state: &mut State) -> bool {
    let mut requests: Vec<AcceptRequest> = Vec::new();
    for row in state.list.rows.iter().filter(|row| row.selected && row.item.source.pull().is_some()) {
        if requests.iter().all(|request| request.item.source != row.item.source) {
            let mut request = AcceptRequest::new(row.item.clone());
            (request.only_if_routine, request.may_update, request.when_checks_pass) = (true, true, true);
            requests.push(request);
        }
    }
    let any = !requests.is_empty();
    if any {
        await_preview(state, Intent::AcceptAll(requests), "Judging the selection");
    }
    any
}

pub(super) fn begin(state: &mut State, item: Item) {
    if stop_waiting(state, &item) {
        let when = if state.task.is_some() { "unless its approval is on its way" } else { "when its checks pass" };
        return state.notify(Mark::DONE, format!("{} will not be merged {when}", item.source.label()));
    }
    let mut request = AcceptRequest::new(item);
    request.approval = state.drafts.get(&draft_key(&request.item, DraftKind::Approval)).map(str::to_owned);
    preview(state, request);
}

pub(super) fn preview(state: &mut State, request: AcceptRequest) {
    await_preview(state, Intent::Accept(Box::new(request)), "Judging the whole contribution");
}

/// Whether it was waiting to be merged.
pub(super) fn stop_waiting(state: &mut State, item: &Item) -> bool {
    let Some(place) = state.place_in_merges(item) else { return false };
    // A job may be trying its own copy of the request just now.
    state.merges.remove(place).call_off.cancel();
    true
}

/// Returns the decision to carry out, if the key confirms one.
pub(super) fn in_sheet(state: &mut State, action: Action, mut requests: Vec<AcceptRequest>) -> Option<Decision> {
    match (action, &mut requests[..]) {
        (Action::Confirm, _) => return Some(Decision::Accept(requests)),
        (Action::WhenChecksPass, [request]) if request.item.source.pull().is_some() => {
            request.when_checks_pass = true;
            return Some(Decision::Accept(requests));
        }
        (Action::EditTitle, [request]) if request.title.is_some() => {
            let field = Field::text(FieldName::Title, request.title.as_deref()?);
            let title = format!("The title of the merge of {}", request.item.source.label());
            state.show_form(title, Purpose::MergeTitle(Box::new(request.clone())), [field]);
        }
        (Action::Edit, [request]) if request.approval.is_some() => {
            let (key, text) = (draft_key(&request.item, DraftKind::Approval), request.approval.clone()?);
            writing::edit(state, Effect::EditDraft { key, text, absorbs: None, then: Decision::Accept(requests) });
        }
        _ => {}
    }
    None
}

pub(super) fn approval_edited(state: &mut State, mut requests: Vec<AcceptRequest>, text: &str) {
    let Some(mut request) = requests.pop() else { return };
    state.drafts.set(draft_key(&request.item, DraftKind::Approval), text.to_owned());
    request.approval = Some(text.to_owned());
    preview(state, request);
}

/// Those that were accepted earlier stay ahead, so that no branch is updated only to fall behind again.
pub(super) fn add_to_waiting(state: &mut State, requests: Vec<AcceptRequest>) -> Vec<AcceptRequest> {
    for request in &requests {
        stop_waiting(state, &request.item);
    }
    state.merges.extend(requests);
    state.merges.clone()
}

/// Not while the reviewer is in a dialog, whose confirmation would have to wait for it.
pub(super) fn try_again(state: &mut State) {
    if !state.merges.is_empty() && state.task.is_none() && state.dialog.is_none() {
        state.start_task(Effect::Act(Decision::Accept(state.merges.clone())), "merging what has passed its checks");
    }
}

/// `was_asked_for` is false for a later try, which leaves the reviewer's place and selection alone.
pub(super) fn tried(state: &mut State, merges: Merges, was_asked_for: bool) {
    let Merges { ended, mut waiting } = merges;
    // The reviewer may have called one off meanwhile.
    waiting.retain(|request| state.place_in_merges(&request.item).is_some());
    let mut updated = false;
    for request in &waiting {
        if state.merges.iter().all(|before| before.item.source.head() != request.item.source.head()) {
            conversation::acted_on(state, &request.item, request.item.source.head());
            updated = true;
        }
    }
    state.merges = waiting;

    let (mut merged, mut failures) = (Vec::new(), Vec::new());
    for (item, result) in ended {
        match result {
            Ok(done) => {
                writing::save(state, draft_key(&item, DraftKind::Approval), String::new());
                conversation::acted_on(state, &item, None);
                merged.push((item.source.label(), done));
            }
            Err(error) => failures.push(Line::from(&error).aside(item.source.label())),
        }
    }
    if was_asked_for && failures.is_empty() {
        state.focus = Focus::Queue;
        state.list.clear_selection();
        state.list.current.take_if(|current| state.merges.iter().any(|it| it.item.key().source == current.source));
    }
    if was_asked_for || !merged.is_empty() {
        report(state, &merged);
    }
    if updated || !merged.is_empty() || !failures.is_empty() {
        state.start_refresh(!failures.is_empty());
    }
    if !failures.is_empty() {
        answers::not_done(state, failures);
    }
    state.pane.stale = true;
}

fn report(state: &mut State, merged: &[(String, String)]) {
    let mut parts = match merged {
        [] => Vec::new(),
        [(_, done)] => vec![done.clone()],
        _ => vec![format!("Merged {}", listed(merged.iter().map(|(label, _)| label), 8))],
    };
    match &state.merges[..] {
        [] => {}
        [only] => parts.push(format!("{} will be merged when its checks pass", only.item.source.label())),
        several => parts.push(format!("{} pull requests will be merged as their checks pass", several.len())),
    }
    if !parts.is_empty() {
        state.notify(Mark::DONE, parts.join("; "));
    }
}
