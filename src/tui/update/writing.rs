//! Replies, notes and reviews: drafting them, keeping the drafts, and what follows once one is sent.

use std::sync::Arc;

use super::{conversation, merging};
use crate::actions::demo::CANNOT_SEND;
use crate::actions::remark::Remark;
use crate::forge::Turn;
use crate::report::marks::Mark;
use crate::report::message::{self, Quotation};
use crate::review::queue::{Item, Source};
use crate::tui::keys::Action;
use crate::tui::message::{Decision, Effect};
use crate::tui::rows::Row;
use crate::tui::state::{Dialog, Field, FieldName, Purpose, State, draft_key, drafts_of, kind_of};
use crate::user::{DraftKey, DraftKind};

pub(super) fn begin(state: &mut State, action: Action) {
    let Some(item) = state.list.current().map(|row| row.item.clone()) else { return };
    if !state.has_conversation(&item) {
        return say_there_is_no_conversation(state, &item.source);
    }
    let remark = match action {
        Action::Note => return begin_note(state, item, super::quoting::under_cursor(state), false),
        Action::RequestChanges => return show_review(state, item),
        Action::Reply => Remark::Reply,
        Action::Approve => Remark::Approve,
        Action::Close => Remark::Close,
        _ => match item.source.pull().and_then(|pull| pull.activity.objections.first()) {
            Some(objection) => Remark::Dismiss(objection.by.clone()),
            None => return state.notify(Mark::NOTE, "Nobody else has asked for changes"),
        },
    };
    let text = draft(state, &item, kind_of(&remark)).to_owned();
    // A form holds one line.
    if text.trim().contains('\n') {
        return show(state, item, remark, text);
    }
    let name = if needs_a_reason(&remark) { FieldName::Reason } else { FieldName::Message };
    state.show_form(title(&item, &remark), Purpose::Remark(item, remark), [Field::text(name, text.trim())]);
}

fn say_there_is_no_conversation(state: &mut State, source: &Source) {
    let Source::Branch(branch) = source else {
        return state.notify(Mark::WARNING, "This is not a pull request, so there is nobody to write to");
    };
    let delete =
        branch.remote.as_ref().map_or("git branch -D".to_owned(), |remote| format!("git push {remote} --delete"));
    let text = format!("This branch has no pull request to comment on. To turn it down: {delete} {}", branch.name);
    state.notify(Mark::WARNING, text);
}

pub(super) fn needs_a_reason(remark: &Remark) -> bool {
    matches!(remark, Remark::Close | Remark::Dismiss(_))
}

fn title(item: &Item, remark: &Remark) -> String {
    let label = item.source.label();
    match remark {
        Remark::Reply => format!("Reply on {label}"),
        Remark::Notes | Remark::RequestChanges => format!("Ask for changes on {label}"),
        Remark::Approve => format!("Approve {label} without merging"),
        Remark::Close => format!("Close {label}"),
        Remark::Dismiss(login) => format!("Dismiss {login}'s request for changes on {label}"),
    }
}

fn draft<'a>(state: &'a State, item: &Item, kind: DraftKind) -> &'a str {
    state.drafts.get(&draft_key(item, kind)).unwrap_or_default()
}

pub(super) fn save(state: &mut State, key: DraftKey, text: String) {
    if state.drafts.get(&key).unwrap_or_default().trim() != text.trim() {
        state.drafts.set(key.clone(), text.clone());
        state.start_untracked(Effect::SaveDraft(key, text));
        state.pane.stale = true;
    }
}

/// After each key, so that a crash loses none.
pub(super) fn save_what_is_typed(state: &mut State) {
    let Some(Dialog::Form(form)) = &state.dialog else { return };
    let key = match &form.purpose {
        Purpose::Remark(item, remark) => draft_key(item, kind_of(remark)),
        Purpose::Note { item, .. } => draft_key(item, DraftKind::Note),
        _ => return,
    };
    let text = form.fields.first().and_then(|field| form.value(field.name));
    save(state, key, text.unwrap_or_default());
}

/// The text, to be confirmed.
pub(super) fn show(state: &mut State, item: Item, remark: Remark, text: String) {
    let mut rows = Vec::new();
    if state.is_demo {
        rows.push(Row::said(Mark::WARNING, format!("You can draft here, but {CANNOT_SEND}")));
    }
    if text.trim().is_empty() {
        let how = format!("Press {} to write in your editor", state.keymap.label(Action::Edit));
        rows.push(Row::said(Mark::NOTE, format!("Nothing is written. {how}.")));
    }
    rows.extend(text.trim_end().lines().map(Row::plain));
    let title = title(&item, &remark);
    let decision = Some(Decision::Send(item, remark, text));
    state.dialog = Some(Dialog::Sheet { title, rows, cursor: 0, decision, has_remote: true });
}

/// What the reviewer has edited, or else the errors of every plugin in the contribution; then the notes.
fn show_review(state: &mut State, item: Item) {
    let key = item.key();
    let rows = state.list.rows.iter().filter(|row| row.goes_with(&key));
    let mut text = draft(state, &item, DraftKind::Review).trim().to_owned();
    if text.is_empty() {
        if rows.clone().any(|row| row.review.is_none() && row.failure.is_none()) {
            return state.notify(Mark::WARNING, "The checks have not finished, and the comment is drafted from them");
        }
        text = message::request_for_changes(rows.filter_map(|row| row.review.as_deref()));
    }
    let text = paragraphs(&text, draft(state, &item, DraftKind::Notes));
    show(state, item, Remark::RequestChanges, text);
}

fn paragraphs(first: &str, second: &str) -> String {
    format!("{}\n", format!("{}\n\n{}", first.trim(), second.trim()).trim())
}

fn begin_note(state: &mut State, item: Item, about: Option<Quotation>, then_review: bool) {
    let title = format!("A note on {}", about.as_ref().map_or(item.source.label(), Quotation::subject));
    let field = Field::text(FieldName::Note, draft(state, &item, DraftKind::Note).trim());
    state.show_form(title, Purpose::Note { item, about, then_review }, [field]);
}

pub(super) fn add_note(state: &mut State, item: &Item, about: Option<&Quotation>, words: &str, then_review: bool) {
    let notes = paragraphs(draft(state, item, DraftKind::Notes), &message::note(about, words));
    save(state, draft_key(item, DraftKind::Notes), notes);
    save(state, draft_key(item, DraftKind::Note), String::new());
    if then_review {
        return show_review(state, item.clone());
    }
    let key = state.keymap.label(Action::RequestChanges);
    state.notify(Mark::DONE, format!("Noted. Press {key} to send your notes as one review."));
}

/// Returns the decision to carry out, if the key confirms one.
pub(super) fn in_sheet(
    state: &mut State,
    action: Action,
    item: Item,
    remark: Remark,
    text: String,
) -> Option<Decision> {
    let is_review = remark == Remark::RequestChanges;
    let key = draft_key(&item, kind_of(&remark));
    match action {
        Action::Confirm | Action::SendAsComment if text.trim().is_empty() && remark != Remark::Approve => {
            state.notify(Mark::WARNING, "There is nothing to send");
        }
        Action::Confirm => return Some(Decision::Send(item, remark, text)),
        Action::SendAsComment if is_review => return Some(Decision::Send(item, Remark::Notes, text)),
        Action::AddNote if is_review => begin_note(state, item, None, true),
        Action::Edit => {
            let absorbs = if is_review { Some(draft_key(&item, DraftKind::Notes)) } else { None };
            let then = Decision::Send(item, remark, text.clone());
            edit(state, Effect::EditDraft { key, text, absorbs, then });
        }
        Action::Discard => {
            forget(state, &item, &remark, &text);
            state.dialog = None;
            state.notify(Mark::DONE, "Deleted the draft");
        }
        _ => {}
    }
    None
}

pub(super) fn edit(state: &mut State, effect: Effect) {
    // The form holds the text as it was before.
    state.form_behind_dialog = None;
    state.wait_for(effect, "Editing");
}

/// The editor has saved the draft's file, and the notes are part of it now.
pub(super) fn edited(state: &mut State, text: String, then: Decision) {
    state.pane.stale = true;
    match then {
        Decision::Send(item, remark, _) => {
            state.drafts.set(draft_key(&item, kind_of(&remark)), text.clone());
            if remark == Remark::RequestChanges {
                state.drafts.set(draft_key(&item, DraftKind::Notes), String::new());
            }
            show(state, item, remark, text);
        }
        Decision::Accept(requests) => merging::approval_edited(state, requests, &text),
        _ => {}
    }
}

fn forget(state: &mut State, item: &Item, remark: &Remark, text: &str) {
    for key in drafts_of(&state.drafts, item, remark, text) {
        save(state, key, String::new());
    }
}

pub(super) fn sent(state: &mut State, item: &Item, remark: &Remark, text: &str) {
    forget(state, item, remark, text);
    conversation::acted_on(state, item, if *remark == Remark::Close { None } else { item.source.head() });
    if matches!(remark, Remark::RequestChanges | Remark::Close) {
        merging::stop_waiting(state, item);
    }
    if matches!(remark, Remark::Reply | Remark::Notes | Remark::RequestChanges) {
        // The row moves before the forge confirms it, and the cursor stays behind, on the next row to look at.
        let key = item.key();
        for row in state.list.rows_with(&key) {
            if let Source::Pull(pull) = &mut row.item.source {
                let activity = &mut Arc::make_mut(pull).activity;
                (activity.turn, activity.news, activity.has_unanswered_remark) = (Turn::Author, None, false);
            }
        }
        state.list.current.take_if(|current| current.source == key.source);
    }
}
