//! Keys and answers for the dialog that is open.

use super::{answers, forms, links, merging, moved, tools, writing};
use crate::actions::write::Reach;

use crate::report::Line;

use crate::tui::keys::Action;
use crate::tui::message::{Answer, Decision, Effect, Intent};
use crate::tui::rows;
use crate::tui::state::{Dialog, State};

pub(super) fn await_preview(state: &mut State, intent: Intent, doing: &'static str) {
    state.dialog = Some(Dialog::Waiting { job_id: state.start_job(Effect::Preview(intent)), doing });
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
                return forms::reopen(
                    state,
                    form,
                    preview.page.conclusion.clone().into_iter().chain(reasons).collect(),
                );
            }
            let rows = rows::of_preview(&preview, &state.marks);
            state.dialog = Some(Dialog::Sheet {
                title: preview.title,
                rows,
                cursor: 0,
                decision: preview.decision,
                has_remote: preview.has_remote,
            });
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
    // A sheet stays scrollable, and what it decides takes the other keys.
    if let Some(Dialog::Sheet { decision: Some(decision @ (Decision::Accept(_) | Decision::Send(..))), .. }) =
        &state.dialog
        && action != Action::Cancel
        && moved(action, 0, page).is_none()
    {
        let confirmed = match decision.clone() {
            Decision::Accept(requests) => merging::in_sheet(state, action, requests),
            Decision::Send(item, remark, text) => writing::in_sheet(state, action, item, remark, text),
            _ => None,
        };
        return confirmed.into_iter().for_each(|decision| carry_out(state, decision));
    }
    match (&mut state.dialog, action) {
        (Some(Dialog::Links { .. }), _) => links::in_dialog(state, action),
        (Some(Dialog::Tools { .. }), _) => tools::in_panel(state, action),
        (_, Action::Cancel) | (Some(Dialog::Sheet { decision: None, .. }), Action::Confirm | Action::Help) => {
            state.dialog = state.form_behind_dialog.take().map(Dialog::Form);
        }
        (Some(Dialog::Sheet { decision: Some(Decision::Write(plan, _)), has_remote: true, .. }), Action::Publish) => {
            let decision = Decision::Write(plan.clone(), Reach::PullRequest);
            carry_out(state, decision);
        }
        (Some(Dialog::Sheet { decision: Some(decision), .. }), Action::Confirm) => {
            let decision = decision.clone();
            carry_out(state, decision);
        }
        (Some(Dialog::Sheet { rows, cursor, .. }), _) => {
            *cursor = moved(action, *cursor, page).unwrap_or(*cursor).min(rows.len().saturating_sub(1))
        }
        _ => {}
    }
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
            Decision::Accept(merging::join_the_line(state, requests))
        }
        other => other,
    };
    if state.start_task(Effect::Act(decision), doing) {
        let form = state.form_behind_dialog.take();
        state.remember_form_with_task(form);
        state.dialog = None;
    }
}
