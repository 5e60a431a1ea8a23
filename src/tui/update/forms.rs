//! Keys in a form, what submitting it starts, and bringing it back when that is refused.

use crossterm::event::KeyCode;

use super::dialogs::await_preview;
use super::{deciding, merging, snoozing, writing};
use crate::catalogue::Origin;
use crate::error::{Error, Result};
use crate::report::Line;
use crate::review::draft::{ChangeRequest, Revision, TypedPinFields};
use crate::review::{Listed, PinCandidate};
use crate::tui::keys::Action;
use crate::tui::message::{Effect, Intent, Proposing};
use crate::tui::state::{Dialog, Field, FieldName, Form, Input, Purpose, State};

/// Stands among the stages for a pin that has none.
const OFFERED: &str = "offered";

/// The forms that are about no row of the queue.
pub(super) fn begin(state: &mut State, action: Action) {
    let from = state.queue.catalogue.target.as_ref().map(|target| format!(" from lemonfiber {}", target.short()));
    let move_target = format!("Move the target{}", from.unwrap_or_default());
    let (title, purpose, field) = match action {
        Action::Add => ("Review a new plugin", Purpose::Add, FieldName::Origin),
        Action::OpenPlugin => ("Open a listed plugin", Purpose::OpenPlugin, FieldName::Id),
        Action::NewPin => ("Pin a new plugin, at its latest commit", Purpose::NewPin, FieldName::Origin),
        _ => (move_target.as_str(), Purpose::MoveTarget, FieldName::Target),
    };
    state.show_form(title, purpose, [Field::text(field, "")]);
}

pub(super) fn press(state: &mut State, key: KeyCode) {
    let Some(Dialog::Form(form)) = &mut state.dialog else { return };
    let count = form.fields.len().max(1);
    match key {
        KeyCode::Esc => state.dialog = None,
        KeyCode::Tab | KeyCode::Down => form.at = (form.at + 1) % count,
        KeyCode::BackTab | KeyCode::Up => form.at = (form.at + count - 1) % count,
        KeyCode::Enter => {
            let form = Form { errors: Vec::new(), ..form.clone() };
            state.dialog = None;
            // The others have nothing to come back to: what they hold is kept, or is shown on the next sheet.
            if !matches!(form.purpose, Purpose::Note { .. } | Purpose::Snooze(_) | Purpose::MergeTitle(_)) {
                state.form_behind_dialog = Some(form.clone());
            }
            if let Err(error) = submit(state, &form) {
                state.form_behind_dialog = None;
                reopen(state, form, vec![(&error).into()]);
            }
        }
        _ => {
            if let Some(input) = form.input_mut() {
                choose(input, key);
            }
        }
    }
}

fn choose(input: &mut Input, key: KeyCode) {
    let (place, count) = match input {
        Input::AnyOf { choices, cursor } if key == KeyCode::Char(' ') => {
            if let Some((_, ticked)) = choices.get_mut(*cursor) {
                *ticked = !*ticked;
            }
            return;
        }
        Input::AnyOf { choices, cursor } => (cursor, choices.len().max(1)),
        Input::OneOf { choices, chosen } => (chosen, choices.len().max(1)),
        Input::Text(_) => return,
    };
    match key {
        KeyCode::Right | KeyCode::Char('l' | ' ') => *place = (*place + 1) % count,
        KeyCode::Left | KeyCode::Char('h') => *place = (*place + count - 1) % count,
        _ => {}
    }
}

pub(super) fn reopen(state: &mut State, form: Form, errors: Vec<Line>) {
    state.dialog = Some(Dialog::Form(Form { errors, ..form }));
}

/// Reads the manifest that a pin's form starts from.
pub(super) fn begin_pin(state: &mut State, origin: Origin, to: Revision) {
    state.wait_for(Effect::ReadForPin(state.queue.catalogue.clone(), origin, to), "Reading the plugin's manifest");
}

/// A pin that exists keeps what it has, as far as the new manifest allows.
pub(super) fn show_pin(state: &mut State, candidate: PinCandidate) {
    let PinCandidate { id, origin, revision, choices } = candidate;
    let bundle = &state.queue.catalogue.bundle;
    let old = bundle.pin(&id);

    let mut stages: Vec<String> = choices.stages.iter().map(ToString::to_string).collect();
    if old.is_some_and(|pin| pin.stage().is_none()) {
        stages.insert(0, OFFERED.to_owned());
    }
    let mut fills = Vec::new();
    for capability in choices.fills {
        let ticked = match old {
            Some(pin) => pin.fills().contains(&capability),
            None => bundle.pins().all(|other| !other.fills().contains(&capability)),
        };
        fills.push((capability, ticked));
    }
    let last_release = old.map(|pin| pin.last_release.to_string()).unwrap_or_default();
    let stage = old.and_then(|pin| pin.stage()).map(|stage| stage.to_string());
    let mut fields = vec![
        Field::text(FieldName::LastRelease, &last_release),
        Field::one_of(FieldName::Stage, stages, stage.as_deref()),
        Field::one_of(FieldName::Profile, choices.profiles, old.map(|pin| pin.profile.as_str())),
        Field { name: FieldName::Fills, input: Input::AnyOf { choices: fills, cursor: 0 } },
    ];
    if choices.needs_fence {
        fields.push(Field::text(FieldName::Fence, ""));
    }
    let title = format!("Pin {id} at {}", revision.short());
    state.form_behind_dialog = None;
    state.show_form(title, Purpose::Pin { id, origin, to: revision }, fields);
}

fn required(form: &Form, name: FieldName) -> Result<String> {
    form.value(name).ok_or_else(|| Error::refused(format!("\"{name}\" needs a value")))
}

fn submit(state: &mut State, form: &Form) -> Result<()> {
    let only_drafts = matches!(form.purpose, Purpose::Remark(..) | Purpose::Note { .. } | Purpose::Snooze(_));
    if !only_drafts && let Some(task) = &state.task {
        return Err(Error::undecided(format!("still {}", task.doing)).hint("Try again when that has ended."));
    }
    match &form.purpose {
        Purpose::Add => {
            let origin = Origin::typed(&required(form, FieldName::Origin)?)?;
            deciding::propose(state, Proposing::Add(origin, Revision::Head));
        }
        Purpose::OpenPlugin => {
            let listed = Listed::named(&state.queue.catalogue, &required(form, FieldName::Id)?)?;
            deciding::propose(state, Proposing::Move(listed, Revision::Head));
        }
        Purpose::NewPin => begin_pin(state, Origin::typed(&required(form, FieldName::Origin)?)?, Revision::Head),
        Purpose::Pin { id, origin, to } => {
            let mut typed = TypedPinFields {
                origin: Some(origin.to_string()),
                last_release: Some(required(form, FieldName::LastRelease)?),
                profile: Some(required(form, FieldName::Profile)?),
                fence: form.value(FieldName::Fence),
                ..TypedPinFields::default()
            };
            let (stage, fills) = (required(form, FieldName::Stage)?, form.value(FieldName::Fills));
            if stage != OFFERED {
                (typed.stage, typed.fills) = (Some(stage), Some(fills.unwrap_or_default()));
            } else if fills.is_some() {
                return Err(Error::refused("an offered plugin fills nothing").hint("Untick Fills, or choose a stage."));
            }
            let request = ChangeRequest::Pin { id: id.clone(), to: Revision::Commit(*to), fields: typed.parse()? };
            await_preview(state, Intent::Write(vec![request]), "Checking the pin");
        }
        Purpose::MoveTarget => {
            let target = Error::parsing("the target", &required(form, FieldName::Target)?)?;
            await_preview(state, Intent::MoveTarget(target), "Judging every plugin with the old target and the new");
        }
        Purpose::Remark(item, remark) => {
            let text = form.value(FieldName::Reason).or(form.value(FieldName::Message));
            if text.is_none() && writing::needs_a_reason(remark) {
                return Err(Error::refused("they are owed a reason"));
            }
            writing::show(state, item.clone(), remark.clone(), text.unwrap_or_default());
        }
        Purpose::Note { item, about, then_review } => {
            writing::add_note(state, item, about.as_ref(), &required(form, FieldName::Note)?, *then_review);
        }
        Purpose::MergeTitle(request) => {
            let mut request = (**request).clone();
            request.title = Some(required(form, FieldName::Title)?);
            merging::preview(state, request);
        }
        Purpose::Snooze(row) => snoozing::snooze(state, *row, &required(form, FieldName::For)?)?,
    }
    Ok(())
}
