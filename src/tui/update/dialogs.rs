//! Keys and answers for the dialog that is open.

use crossterm::event::KeyCode;

use super::{answers, deciding, moved, tools};
use crate::actions::write::Reach;
use crate::catalogue::Origin;
use crate::error::{Error, Result};
use crate::review::Listed;
use crate::review::draft::{ChangeRequest, Revision, TypedPinFields};
use crate::review::queue::Item;
use crate::tui::keys::Action;
use crate::tui::message::{Answer, Decision, Effect, Intent, Proposing};
use crate::tui::rows::{self, Row};
use crate::tui::state::{Dialog, FieldName, Form, Purpose, State};

pub(super) fn await_preview(state: &mut State, intent: Intent, doing: &'static str) {
    state.dialog = Some(Dialog::Waiting { job_id: state.start_job(Effect::Preview(intent)), doing });
}

pub(super) fn previewed(state: &mut State, answer: Answer) {
    match answer {
        Answer::Preview(preview) => {
            let rows = rows::of_preview(&preview, &state.marks);
            state.dialog = Some(Dialog::Sheet {
                title: preview.title,
                rows,
                cursor: 0,
                decision: preview.decision,
                has_remote: preview.has_remote,
            });
        }
        Answer::Comment(item, comment) => {
            state.drafts.insert(item.source.label(), comment.clone());
            state.dialog = Some(comment_sheet(item, comment));
        }
        Answer::Failed(error) => answers::failed(state, &error),
        _ => {}
    }
}

pub(super) fn comment_sheet(item: Item, comment: String) -> Dialog {
    let title = format!("Ask for changes on {}", item.source.label());
    let rows = comment.lines().map(Row::plain).collect();
    // Emptying the text in the editor calls it off, as it does a commit.
    let decision = (!comment.trim().is_empty()).then_some(Decision::RequestChanges(item, comment));
    Dialog::Sheet { title, rows, cursor: 0, decision, has_remote: true }
}

pub(super) fn scroll(state: &mut State, by: isize) {
    if let Some(Dialog::Sheet { rows, cursor, .. }) = &mut state.dialog {
        *cursor = cursor.saturating_add_signed(by).min(rows.len().saturating_sub(1));
    }
}

pub(super) fn act(state: &mut State, action: Action) {
    let page = state.page();
    match (&mut state.dialog, action) {
        (Some(Dialog::Tools { .. }), _) => tools::in_panel(state, action),
        (_, Action::Cancel) | (Some(Dialog::Sheet { decision: None, .. }), Action::Confirm | Action::Help) => {
            state.dialog = None
        }
        (Some(Dialog::Sheet { decision: Some(Decision::RequestChanges(item, comment)), .. }), Action::Edit) => {
            let edit = Effect::EditComment(item.clone(), comment.clone());
            state.dialog = Some(Dialog::Waiting { job_id: state.start_job(edit), doing: "Editing" });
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
        Decision::RequestChanges(..) | Decision::Close(..) => "telling the forge",
    };
    if state.start_task(Effect::Act(decision), doing) {
        state.dialog = None;
    }
}

pub(super) fn in_form(state: &mut State, key: KeyCode) {
    let Some(Dialog::Form(form)) = &mut state.dialog else { return };
    let count = form.fields.len().max(1);
    match key {
        KeyCode::Esc => state.dialog = None,
        KeyCode::Tab | KeyCode::Down => form.at = (form.at + 1) % count,
        KeyCode::BackTab | KeyCode::Up => form.at = (form.at + count - 1) % count,
        KeyCode::Enter => {
            let Some(Dialog::Form(form)) = state.dialog.take() else { return };
            if let Err(error) = submit(state, &form) {
                state.dialog = Some(Dialog::Form(Form { errors: vec![(&error).into()], ..form }));
            }
        }
        _ => {}
    }
}

fn submit(state: &mut State, form: &Form) -> Result<()> {
    let required = |name: FieldName| {
        form.value(name)
            .ok_or_else(|| Error::refused(format!("{} is empty", name.label())).hint("Tab moves between the fields."))
    };
    let pin_fields = |fills| {
        TypedPinFields {
            origin: form.value(FieldName::Origin),
            last_release: form.value(FieldName::LastRelease),
            stage: form.value(FieldName::Stage),
            fills,
            profile: form.value(FieldName::Profile),
        }
        .parse()
    };
    match &form.purpose {
        Purpose::Add => {
            deciding::propose(state, Proposing::Add(Origin::typed(&required(FieldName::Origin)?)?, Revision::Head))
        }
        Purpose::OpenPlugin => deciding::propose(
            state,
            Proposing::Move(Listed::named(&state.queue.catalogue, &required(FieldName::Id)?)?, Revision::Head),
        ),
        Purpose::MovePin(pin, to) => {
            // Emptying the field empties the list, except on an offered pin, which has none.
            let fields = pin_fields(form.value(FieldName::Fills).or(pin.stage().map(|_| String::new())))?;
            await_preview(
                state,
                Intent::Write(vec![ChangeRequest::Pin { id: pin.id.clone(), to: Revision::Commit(*to), fields }]),
                "Judging",
            );
        }
        Purpose::NewPin => {
            for name in [FieldName::Origin, FieldName::Stage, FieldName::Profile, FieldName::LastRelease] {
                required(name)?;
            }
            let request = ChangeRequest::Pin {
                id: Error::parsing("the id", &required(FieldName::Id)?)?,
                to: Revision::Head,
                fields: pin_fields(form.value(FieldName::Fills))?,
            };
            await_preview(state, Intent::Write(vec![request]), "Judging");
        }
        Purpose::Close(item) => {
            let reason =
                form.value(FieldName::Reason).ok_or_else(|| Error::refused("the contributor is owed a reason"))?;
            let (rows, decision) = (vec![Row::plain(&reason)], Some(Decision::Close(item.clone(), reason)));
            state.dialog = Some(Dialog::Sheet {
                title: format!("{}, saying", form.title),
                rows,
                cursor: 0,
                decision,
                has_remote: true,
            });
        }
    }
    Ok(())
}
