//! Installing, enabling and launching tools.

use super::{answers, move_within};
use crate::diff::FileChange;
use crate::report::marks::Mark;
use crate::tools::{COMPANIONS, Input, Managed, Takes, Tool};
use crate::tui::keys::Action;
use crate::tui::message::{Answer, Effect};
use crate::tui::state::{Dialog, Install, State};

pub(super) fn show_panel(state: &mut State) {
    state.dialog = Some(Dialog::Tools { cursor: 0 });
    look(state);
}

pub(super) fn install_judge(state: &mut State) {
    match state.tools.judge() {
        _ if state.install.is_some() => cancel(state),
        Some((tool, Managed::Yes)) => state.notify(Mark::DONE, format!("{tool} is installed")),
        Some((tool, managed)) => install(state, tool.clone(), *managed != Managed::Absent, false),
        None => state.notify(Mark::WARNING, "There is nothing to install: targets.toml names no valid lemonfiber"),
    }
}

pub(super) fn in_panel(state: &mut State, action: Action) {
    let Some(Dialog::Tools { cursor }) = &mut state.dialog else { return };
    move_within(state.tools.0.len(), cursor, action, 1);
    let facts = state.tools.0.get(*cursor).map(|facts| (facts.tool.clone(), facts.status.managed.clone()));
    match (action, facts) {
        (Action::Cancel, _) => {
            state.dialog = None;
            if state.install.as_ref().is_some_and(|install| install.in_panel) {
                cancel(state);
            }
        }
        (Action::Confirm, _) if state.install.is_some() => cancel(state),
        (Action::Repair, Some((tool, _))) if state.install.is_none() => install(state, tool, true, true),
        (Action::Confirm, Some((tool, Managed::Absent))) => install(state, tool, false, true),
        (Action::Confirm, Some((tool, Managed::Unmanaged(_)))) => {
            let key = state.keymap.label(Action::Repair);
            state.notify(Mark::REFUSED, format!("{tool} cannot run until it is repaired; press {key}"));
        }
        (Action::Confirm | Action::Disable, Some((Tool::Companion(companion), _))) => {
            // An install that finished later would enable it again.
            if let Some(install) = state.install.as_mut().filter(|install| install.tool == Tool::Companion(companion)) {
                install.enables = false;
            }
            let enabled = action == Action::Confirm;
            state.start_untracked(Effect::SetEnabled(companion, enabled, state.queue.catalogue.clone()));
        }
        (Action::Disable, Some((Tool::Judge(_), _))) => {
            state.notify(Mark::WARNING, "targets.toml chooses the judge, so it cannot be disabled")
        }
        _ => {}
    }
}

fn install(state: &mut State, tool: Tool, afresh: bool, in_panel: bool) {
    let job_id = state.start_job(Effect::Install { tool: tool.clone(), afresh });
    state.install = Some(Install { job_id, tool, in_panel, enables: !afresh });
}

fn cancel(state: &mut State) {
    if let Some(install) = state.install.take() {
        state.start_job(Effect::CancelInstall);
        state.notify(Mark::NOTE, format!("Cancelled the install of {}", install.tool));
    }
}

fn look(state: &mut State) {
    state.start_untracked(Effect::LookAtTools(state.queue.catalogue.clone()));
}

pub(super) fn installed(state: &mut State, answer: Answer) {
    let Some(install) = state.install.take() else { return };
    if let Answer::Failed(error) = answer {
        answers::failed(state, &error);
        return look(state);
    }
    state.notify(Mark::DONE, format!("Installed {}", install.tool));
    match install.tool {
        Tool::Companion(companion) if install.enables => {
            state.start_untracked(Effect::SetEnabled(companion, true, state.queue.catalogue.clone()))
        }
        Tool::Companion(_) => look(state),
        Tool::Judge(_) => {
            state.list.judge_again();
            look(state);
        }
    }
}

pub(super) fn launch(state: &mut State, action: Action) {
    let takes = if action == Action::Explore { Takes::Json } else { Takes::Change };
    let Some(companion) = COMPANIONS.iter().find(|companion| companion.takes == takes) else { return };
    if !state.tools.0.iter().any(|facts| facts.tool == Tool::Companion(companion) && facts.status.enabled) {
        let key = state.keymap.label(Action::Tools);
        return state.notify(Mark::WARNING, format!("{} is not enabled; press {key} to open Tools", companion.name));
    }
    let Some(open) = state.pane.file() else { return state.notify(Mark::WARNING, "Open a file first") };
    let FileChange { path, old, new, .. } = open.file.clone();
    let input = match takes {
        Takes::Json => Input::Json(new.or(old).unwrap_or_default()),
        Takes::Change => Input::Change { path, old: old.unwrap_or_default(), new: new.unwrap_or_default() },
    };
    state.start_untracked(Effect::Launch(companion, input));
}
