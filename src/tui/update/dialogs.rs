//! Keys and answers for the dialog that is open.

use super::{answers, forms, links, merging, move_within, tools, writing};
use crate::actions::write::Extent;
use crate::report::Line;
use crate::tui::keys::Action;
use crate::tui::message::{Answer, Decision, Effect, Intent, Preview};
use crate::tui::rows;
use crate::tui::state::{Dialog, State};

pub(super) fn await_preview(state: &mut State, intent: Intent, doing: &'static str) {
    state.wait_for(Effect::Preview(intent), doing);
}

pub(super) fn previewed(state: &mut State, answer: Answer) {
    match answer {
        Answer::PinCandidate(candidate) => forms::show_pin(state, *candidate),
        Answer::Preview(preview) => {
            if preview.decision.is_none()
                && let Some(form) = state.form_behind_dialog.take()
            {
                let findings = preview.reviews.iter().flat_map(|review| &review.verdict.findings);
                let reasons = findings.filter(|finding| finding.blocks()).map(Line::from);
                return forms::reopen(state, form, preview.page.conclusion.into_iter().chain(reasons).collect());
            }
            let rows = rows::of_preview(&preview, &state.marks);
            let Preview { title, decision, has_remote, .. } = *preview;
            state.dialog = Some(Dialog::Sheet { title, rows, cursor: 0, decision, has_remote });
        }
        Answer::Edited(text, then) => writing::edited(state, text, then),
        Answer::Failed(error) => match state.form_behind_dialog.take() {
            Some(form) => forms::reopen(state, form, vec![(&error).into()]),
            None => answers::failed(state, &error),
        },
        _ => {}
    }
}

pub(super) fn scroll(state: &mut State, by: isize) {
    if let Some(Dialog::Sheet { rows, cursor, .. }) = &mut state.dialog {
        *cursor = cursor.saturating_add_signed(by).min(rows.len().saturating_sub(1));
    }
}

pub(super) fn act(state: &mut State, action: Action) {
    let page = state.page();
    match &mut state.dialog {
        Some(Dialog::Links { .. }) => links::in_dialog(state, action),
        Some(Dialog::Tools { .. }) => tools::in_panel(state, action),
        _ if action == Action::Cancel => close(state),
        Some(Dialog::Sheet { rows, cursor, decision, has_remote, .. }) => {
            if move_within(rows.len(), cursor, action, page) {
                return;
            }
            let confirmed = match (decision.clone(), action) {
                (None, Action::Confirm | Action::Help) => return close(state),
                (Some(Decision::Accept(requests)), _) => merging::in_sheet(state, action, requests),
                (Some(Decision::Send(item, remark, text)), _) => writing::in_sheet(state, action, item, remark, text),
                (Some(Decision::Write(plan, _)), Action::Publish) if *has_remote => {
                    Some(Decision::Write(plan, Extent::PullRequest))
                }
                (decision, Action::Confirm) => decision,
                _ => None,
            };
            if let Some(decision) = confirmed {
                carry_out(state, decision);
            }
        }
        _ => {}
    }
}

fn close(state: &mut State) {
    state.dialog = state.form_behind_dialog.take().map(Dialog::Form);
}

fn carry_out(state: &mut State, decision: Decision) {
    let doing = match decision {
        Decision::Write(..) => "writing the branch",
        Decision::Accept(_) => "accepting",
        Decision::Tag(_) => "creating the tag",
        Decision::Send(..) => "telling the forge",
    };
    let decision = match decision {
        Decision::Accept(requests) if state.task.is_none() => {
            state.form_behind_dialog = None;
            Decision::Accept(merging::add_to_waiting(state, requests))
        }
        other => other,
    };
    if state.start_task(Effect::Act(decision), doing) {
        state.dialog = None;
    }
}
